//! DPP and DPP8: the first source comes from another lane, and some lanes write nothing.

use wavelift_decoder::Structured;

use super::{Lifted, Modifiers};
use crate::Reason;
use crate::ir::{Builder, Input, Value};
use crate::lift::route::{QUAD, ROW, Route};
use crate::lift::wave::Wave;

#[derive(Clone, Copy)]
pub(super) struct Dpp {
    route: Route,
    /// Whether the lane gets its source's value. The others get zero.
    receives: Value,
    /// Whether the lane, if it is active, writes its results.
    pub writes: Value,
}

impl Dpp {
    /// `None` for a form that has neither.
    pub fn read(wave: &Wave, modifiers: &mut Modifiers) -> Lifted<Option<Dpp>> {
        let ir = &wave.ir;
        let is_readable = |route: Route, modifiers: &mut Modifiers| match modifiers.flag("fi") {
            true => ir.bool(true),
            false => route.is_from_active(wave),
        };
        if let Some(selectors) = modifiers.structured("dpp8") {
            let route = Route::by_parts(ir, 8, selectors).ok_or(Reason::Modifier("dpp8".into()))?;
            let receives = is_readable(route, modifiers);
            return Ok(Some(Dpp { route, receives, writes: ir.bool(true) }));
        }
        let Some(control) = modifiers.structured("dpp_ctrl") else { return Ok(None) };
        let (route, exists) = route(ir, control).ok_or(Reason::Modifier("dpp_ctrl".into()))?;
        let receives = ir.and(exists, is_readable(route, modifiers));

        let [rows, banks] = ["row_mask", "bank_mask"].map(|name| modifiers.number(name));
        let is_enabled = |lane: &u32| rows >> (lane / ROW) & banks >> (lane % ROW / QUAD) & 1 != 0;
        let enabled = (0..ir.lanes()).filter(is_enabled).map(|lane| 1 << lane).sum();
        let enabled = ir.lane_bit(ir.constant(ir.mask_type(), enabled));
        let writes = if modifiers.flag("bound_ctrl") { enabled } else { ir.and(enabled, receives) };
        Ok(Some(Dpp { route, receives, writes }))
    }

    pub fn fetch(self, ir: &Builder, all_lanes: Value) -> Value {
        ir.select(self.receives, self.route.fetch(ir, all_lanes), 0)
    }
}

/// Where each lane reads, and whether there is such a lane.
fn route(ir: &Builder, control: Structured) -> Option<(Route, Value)> {
    let (lane, wave) = (ir.input(Input::Lane), ir.lanes());
    let all = |group, index| Some((Route { group, index }, ir.bool(true)));
    let rotate = |group, by: i64| all(group, ir.add(lane, by as u32));
    let shift = |group: u32, by: i64| {
        let index = ir.add(ir.and(lane, group - 1), by as u32);
        Some((Route { group, index }, ir.lt(index, group)))
    };
    // The rows that have no earlier one to read keep their own values.
    let broadcast = |first: u32, source| all(wave, ir.select(ir.lt(lane, first), lane, source));
    if let Some(route) = Route::by_parts(ir, QUAD, control) {
        return all(QUAD, route.index);
    }
    let names = ["row_shl", "row_shr", "row_ror", "row_share", "row_xmask"];
    match names.into_iter().find_map(|name| Some((name, control.part(name)?))) {
        Some(("row_shl", by)) => shift(ROW, by),
        Some(("row_shr", by)) => shift(ROW, -by),
        Some(("row_ror", by)) => rotate(ROW, -by),
        Some(("row_share", source)) => all(ROW, ir.u32(source as u32)),
        Some((_, mask)) => all(ROW, ir.xor(lane, mask as u32)),
        None => match control.to_string().as_str() {
            "wave_shl:1" => shift(wave, 1),
            "wave_shr:1" => shift(wave, -1),
            "wave_rol:1" => rotate(wave, 1),
            "wave_ror:1" => rotate(wave, -1),
            "row_mirror" => all(ROW, ir.not(lane)),
            "row_half_mirror" => all(ROW / 2, ir.not(lane)),
            "row_bcast:15" => broadcast(ROW, ir.sub(ir.and(lane, !(ROW - 1)), 1)),
            "row_bcast:31" => broadcast(2 * ROW, ir.u32(2 * ROW - 1)),
            _ => None,
        },
    }
}
