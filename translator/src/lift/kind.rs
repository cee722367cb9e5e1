//! The types of operands.

use crate::ir::Type;
use crate::numerics::Format;

/// How an operand is read or written. In the IR each is a `U32` or a `U64`, floats included.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// One narrower than a register is extended when it is read.
    Integer { bits: u32, signed: bool },
    /// A source takes `neg` and `abs` and follows the denormal mode. A result takes `omod` and
    /// `clamp`.
    Float(Format),
    /// As `Float` for an instruction that does not ask the denormal mode: a source is never
    /// flushed, and only IEEE mode turns `omod` off.
    Unflushed(Format),
}

pub(super) const U16: Kind = Kind::Integer { bits: 16, signed: false };
pub(super) const I16: Kind = Kind::Integer { bits: 16, signed: true };
pub(super) const U24: Kind = Kind::Integer { bits: 24, signed: false };
pub(super) const I24: Kind = Kind::Integer { bits: 24, signed: true };
pub(super) const B32: Kind = Kind::Integer { bits: 32, signed: false };
pub(super) const I32: Kind = Kind::Integer { bits: 32, signed: true };
pub(super) const B64: Kind = Kind::Integer { bits: 64, signed: false };
pub(super) const I64: Kind = Kind::Integer { bits: 64, signed: true };
pub(super) const F16: Kind = Kind::Float(Format::Half);
pub(super) const F32: Kind = Kind::Float(Format::Single);
pub(super) const F64: Kind = Kind::Float(Format::Double);

impl Kind {
    pub fn bits(self) -> u32 {
        match self {
            Kind::Integer { bits, .. } => bits,
            Kind::Float(format) | Kind::Unflushed(format) => format.bits(),
        }
    }

    pub fn format(self) -> Option<Format> {
        match self {
            Kind::Integer { .. } => None,
            Kind::Float(format) | Kind::Unflushed(format) => Some(format),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Kind::Integer { signed: true, .. })
    }

    pub fn registers(self) -> usize {
        self.bits().div_ceil(32) as usize
    }

    pub fn ty(self) -> Type {
        if self.bits() == 64 { Type::U64 } else { Type::U32 }
    }

    /// The least and the most of an integer of up to 32 bits.
    pub fn range(self) -> (i64, i64) {
        let span = 1 << self.bits().min(32);
        if self.is_signed() { (-span / 2, span / 2 - 1) } else { (0, span - 1) }
    }
}
