//! The formats and rounding directions of IEEE 754.

use super::Floats;
use crate::ir::{Builder, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Half,
    Single,
    Double,
}

/// Where a result goes that lies between two floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// To the nearer one, and from halfway to the one whose last bit is zero.
    #[default]
    NearestEven,
    /// Toward positive infinity.
    Up,
    /// Toward negative infinity.
    Down,
    /// To the one of smaller magnitude.
    TowardZero,
}

impl Format {
    /// The format of an IR float, or of the integer that is as wide.
    pub fn of(ty: Type) -> Format {
        if ty.bits() == 64 { Format::Double } else { Format::Single }
    }

    /// The integer that holds the bits.
    pub const fn ty(self) -> Type {
        match self {
            Format::Half | Format::Single => Type::U32,
            Format::Double => Type::U64,
        }
    }

    pub const fn bits(self) -> u32 {
        match self {
            Format::Half => 16,
            Format::Single => 32,
            Format::Double => 64,
        }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Format::Half => 10,
            Format::Single => f32::MANTISSA_DIGITS - 1,
            Format::Double => f64::MANTISSA_DIGITS - 1,
        }
    }

    pub const fn bias(self) -> u32 {
        self.top_exponent() / 2
    }

    /// The exponent field of infinities and NaNs.
    pub const fn top_exponent(self) -> u32 {
        (self.infinity() >> self.fraction_bits()) as u32
    }

    pub const fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub const fn infinity(self) -> u64 {
        self.sign() - self.smallest_normal()
    }

    /// Set in a quiet NaN, clear in a signalling one.
    pub const fn quiet(self) -> u64 {
        self.smallest_normal() >> 1
    }

    pub const fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    /// What the guest gives for an invalid operation.
    pub const fn default_nan(self) -> u64 {
        self.sign() | self.infinity() | self.quiet()
    }

    /// A power of two that is a normal number.
    pub const fn power(self, exponent: i32) -> u64 {
        (self.bias().wrapping_add_signed(exponent) as u64) << self.fraction_bits()
    }

    /// Rounds to nearest even.
    pub fn encode(self, x: f64) -> u64 {
        match self {
            Format::Double => x.to_bits(),
            Format::Single => (x as f32).to_bits().into(),
            Format::Half => {
                let ir = Builder::new(64);
                let half = Floats::new(&ir, self).convert(Format::Double, ir.u64(x.to_bits()));
                ir.as_constant(half).expect("operations on constants fold")
            }
        }
    }
}
