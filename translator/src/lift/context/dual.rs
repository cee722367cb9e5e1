//! Dual-issue instructions. Each half has the row of the opcode that it is by itself, and both read
//! before either writes.

use wavelift_decoder::Opcode::{VDot2F32Bf16, VDot2cF32F16, VFmacF32};
use wavelift_decoder::{self as decoder, File};

use super::{Context, Effect, Lifted};
use crate::Reason;
use crate::lift::place::Lanes;

impl Context<'_> {
    /// `self` has the operands of both halves, and those of the second start at `second`.
    pub(super) fn lift_halves(mut self, second: usize) -> Lifted<Effect> {
        if self.ir.lanes() != 32 {
            return Err(Reason::NoMeaning("only a wave of 32 lanes can issue two at once"));
        }
        let later = self.operands.split_off(second);
        self.deferred = Some(Vec::new());
        self.lift_row(0)?;
        let banks = self.banks();

        let opcode = self.instruction.second_opcode().ok_or(Reason::Opcode)?;
        (self.operands, self.first_operand, self.sources_read) = (later, second, 0);
        self.opcode = self.wave.generation.meaning(opcode);
        self.lift_row(1)?;
        if banks.into_iter().zip(self.banks()).any(|(x, y)| x.is_some() && x == y) {
            return Err(Reason::NoMeaning(
                "its halves read from one register bank, and a card does not run that as written",
            ));
        }
        for (place, word) in self.deferred.take().into_iter().flatten() {
            self.wave.write(place, Lanes::Active, word);
        }
        self.finish()
    }

    /// The bank that each of the three source ports reads, by "Dual Issue VALU" in the RDNA 3 manual.
    fn banks(&self) -> [Option<u16>; 3] {
        let accumulates = matches!(self.opcode, VFmacF32 | VDot2cF32F16 | VDot2F32Bf16);
        [(1, 4), (2, 4), (if accumulates { 0 } else { 3 }, 2)].map(|(operand, banks)| {
            match self.operands.get(operand)?.operand.value {
                decoder::Value::Register { file: File::Vector, index, .. } => Some(index % banks),
                _ => None,
            }
        })
    }
}
