//! An image instruction's address registers, read in turn.

use wavelift_decoder::{File, Value as Operand};

use crate::ir::Value;
use crate::lift::context::{Context, Lifted};
use crate::lift::place::{Lanes, Place};
use crate::numerics::{Floats, Format};
use crate::{Reason, Register};

pub(super) struct Address {
    /// Those that the instruction lists. Before gfx10 it has only the first, and the rest follow.
    listed: Vec<u16>,
    taken: usize,
    /// `a16`.
    pub has_halves: bool,
}

impl Address {
    pub fn read(cx: &mut Context) -> Lifted<Self> {
        let mut listed = Vec::new();
        let names: Vec<_> = cx.instruction().operands().map(|it| it.name).collect();
        for index in (0..names.len()).filter(|&at| names[at].starts_with("vaddr")) {
            match cx.take(index)? {
                Operand::Register { file: File::Vector, index, count } => {
                    listed.extend(index..index + u16::from(count));
                }
                _ => return Err(cx.bad_operand(index)),
            }
        }
        Ok(Address { listed, taken: 0, has_halves: cx.modifiers.flag("a16") })
    }

    pub fn word(&mut self, cx: &Context, lanes: Lanes) -> Lifted<Value> {
        let place = self.taken.min(self.listed.len().saturating_sub(1));
        let index = self.listed.get(place).map(|&it| usize::from(it) + self.taken - place);
        let register = index.and_then(|it| it.try_into().ok()).map(Register::Vector);
        let register = register.ok_or_else(|| Reason::Operand("vaddr".into()))?;
        if !cx.wave.layout.allocates(register) {
            return Err(Reason::Unallocated(register));
        }
        self.taken += 1;
        Ok(cx.wave.read(Place::Fixed(register), lanes))
    }

    /// So many unsigned numbers, which start a register. Halves share theirs.
    pub fn integers(
        &mut self,
        cx: &Context,
        count: usize,
        are_halves: bool,
        lanes: Lanes,
    ) -> Lifted<Vec<Value>> {
        let registers = if are_halves { count.div_ceil(2) } else { count };
        let words = (0..registers).map(|_| self.word(cx, lanes)).collect::<Lifted<Vec<_>>>()?;
        let half = |at: usize| cx.ir.piece(words[at / 2], 16 * (at as u32 % 2), 16, false);
        Ok(if are_halves { (0..count).map(half).collect() } else { words })
    }

    /// Likewise, as singles.
    pub fn floats(
        &mut self,
        cx: &Context,
        count: usize,
        are_halves: bool,
        lanes: Lanes,
    ) -> Lifted<Vec<Value>> {
        let widened = |it| Floats::new(cx.ir, Format::Single).convert(Format::Half, it);
        let all = self.integers(cx, count, are_halves, lanes)?;
        Ok(if are_halves { all.into_iter().map(widened).collect() } else { all })
    }
}
