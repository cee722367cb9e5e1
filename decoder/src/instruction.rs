//! A decoded instruction with its typed opcode.

use std::fmt;
use std::ops::Deref;

use wavelift_encoding::table::{DUAL, operation};

use crate::{EncodeError, ModifierValue, Opcode, Operand};

/// A decoded instruction. It displays as LLVM's text, and has the methods of
/// [`wavelift_encoding::Instruction`] for its words, operands, modifiers and unexplained bits.
#[derive(Clone, Copy)]
pub struct Instruction<'t> {
    decoded: wavelift_encoding::Instruction<'t>,
    opcodes: &'static [&'static [Opcode]],
}

impl<'t> Instruction<'t> {
    #[inline]
    pub(crate) fn new(
        decoded: wavelift_encoding::Instruction<'t>,
        opcodes: &'static [&'static [Opcode]],
    ) -> Self {
        Instruction { decoded, opcodes }
    }

    /// What it does; for a dual-issue instruction, what its first half does. Only tables from
    /// elsewhere can have an instruction with no opcode.
    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        let [family, form] = self.decoded.place();
        let built_in = self.opcodes.get(family).and_then(|forms| forms.get(form));
        built_in.copied().or_else(|| self.opcode_of_half(0))
    }

    /// What the second half of a dual-issue instruction does.
    pub fn second_opcode(&self) -> Option<Opcode> {
        self.opcode_of_half(1)
    }

    fn opcode_of_half(&self, half: usize) -> Option<Opcode> {
        Opcode::from_name(operation(self.decoded.mnemonic().split(DUAL).nth(half)?))
    }

    /// The same instruction with another operand at `index`. It grows or shrinks with a literal.
    ///
    /// Only the encoding is checked. Rules between operands, such as the constant bus, are not.
    pub fn with_operand<'v>(
        &self,
        index: usize,
        operand: impl Into<Operand<'v>>,
    ) -> Result<Self, EncodeError> {
        Ok(Instruction { decoded: self.decoded.with_operand(index, operand)?, ..*self })
    }

    /// The same instruction with another value for the modifier `name`.
    pub fn with_modifier(&self, name: &str, value: ModifierValue<'_>) -> Result<Self, EncodeError> {
        Ok(Instruction { decoded: self.decoded.with_modifier(name, value)?, ..*self })
    }
}

impl<'t> Deref for Instruction<'t> {
    type Target = wavelift_encoding::Instruction<'t>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.decoded
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.decoded.fmt(f)
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.decoded.fmt(f)
    }
}
