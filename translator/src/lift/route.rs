//! The lane that each lane reads from, for DPP, permutes and swizzles.

use wavelift_decoder::Structured;

use super::wave::{EXEC, Wave};
pub(super) use crate::ir::QUAD;
use crate::ir::{Builder, Input, Value};

pub(super) const ROW: u32 = 16;

/// Lanes form groups, and each names a lane of its own group, modulo the group's size.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub group: u32,
    pub index: Value,
}

impl Route {
    /// `table` has an index for each lane of a group, the first in its lowest bits.
    pub fn by_table(ir: &Builder, group: u32, table: Value) -> Route {
        let start = ir.mul(ir.and(ir.input(Input::Lane), group - 1), group.ilog2());
        Route { group, index: ir.words(ir.shr(table, start))[0] }
    }

    /// From a value that is spelled with an index for each lane of a group, if it is.
    pub fn by_parts(ir: &Builder, group: u32, value: Structured) -> Option<Route> {
        let entry = |lane| Some(value.part(&format!("lane{lane}"))? << (lane * group.ilog2()));
        let table: i64 = (0..group).map(entry).sum::<Option<_>>()?;
        Some(Route::by_table(ir, group, ir.u32(table as u32)))
    }

    pub fn fetch(self, ir: &Builder, all_lanes: Value) -> Value {
        ir.shuffle(all_lanes, self.group, self.index)
    }

    pub fn is_from_active(self, wave: &Wave) -> Value {
        let (ir, within) = (&wave.ir, self.group - 1);
        // This needs no mask of the whole wave, and folds where all of a quad is active.
        if self.group == QUAD && wave.layout.stage.is_fragment() {
            return ir.ne(self.fetch(ir, ir.bit(wave.active())), 0);
        }
        let source = ir.or(ir.and(ir.input(Input::Lane), !within), ir.and(self.index, within));
        let inactive = ir.shr(ir.not(wave.mask(EXEC)), source);
        ir.eq(ir.and(ir.words(inactive)[0], 1), 0)
    }
}
