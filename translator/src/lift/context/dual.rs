//! Dual-issue instructions. Each half has the row of the opcode that it is by itself, and both read
//! before either writes.

use wavelift_decoder::Opcode::{VDot2F32Bf16, VDot2cF32F16, VFmacF32};
use wavelift_decoder::{self as decoder, File};

use super::{Context, Effect, Inline, Lifted};
use crate::Reason;
use crate::lift::place::Lanes;

/// How many banks each of the three source ports tells apart, by "Dual Issue VALU" in the RDNA 3
/// manual.
const BANKS: [u16; 3] = [4, 4, 2];

impl Context<'_> {
    pub fn is_dual(&self) -> bool {
        self.deferred.is_some()
    }

    /// `self` has the operands of both halves, and those of the second start at `second`.
    pub(super) fn lift_halves(mut self, second: usize) -> Lifted<Effect> {
        if self.ir.lanes() != 32 {
            return Err(Reason::NoMeaning("only a wave of 32 lanes can issue two at once"));
        }
        let later = self.operands.split_off(second);
        self.deferred = Some(Vec::new());
        self.lift_row(0)?;
        let ports = self.ports();

        let opcode = self.instruction.second_opcode().ok_or(Reason::Opcode)?;
        (self.operands, self.first_operand, self.sources_read) = (later, second, 0);
        (self.opcode, self.inline) = (self.wave.generation.meaning(opcode), Inline::Plain);
        self.lift_row(1)?;
        // The manual forbids even one register for both, but tinygrad's tests run that on cards.
        let collides = |((x, y), banks): ((Option<u16>, Option<u16>), u16)| {
            x.zip(y).is_some_and(|(x, y)| x != y && x % banks == y % banks)
        };
        if ports.into_iter().zip(self.ports()).zip(BANKS).any(collides) {
            return Err(Reason::NoMeaning(
                "its halves read from one register bank, and a card does not run that as written",
            ));
        }
        for (place, word) in self.deferred.take().into_iter().flatten() {
            self.wave.write(place, Lanes::Active, word);
        }
        self.finish()
    }

    /// The vector register that each port reads.
    fn ports(&self) -> [Option<u16>; 3] {
        let accumulates = matches!(self.opcode, VFmacF32 | VDot2cF32F16 | VDot2F32Bf16);
        [1, 2, if accumulates { 0 } else { 3 }].map(|operand| {
            match self.operands.get(operand)?.operand.value {
                decoder::Value::Register { file: File::Vector, index, .. } => Some(index),
                _ => None,
            }
        })
    }
}
