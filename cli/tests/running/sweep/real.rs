//! Floats as bits, and arithmetic on them with LLVM's APFloat.
//!
//! Operations work in binary128 and round to odd, so one more rounding gives the exact answer in
//! any narrower format and any direction.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float as _, FloatConvert, Round, Status, StatusAnd};

/// A binary format, by its width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format(pub u32);

pub const F16: Format = Format(16);
pub const F32: Format = Format(32);
pub const F64: Format = Format(64);

/// How a result is brought into its format.
#[derive(Clone, Copy)]
pub struct Rules {
    pub round: Round,
    pub flush: bool,
    /// An overflow gives the largest finite number.
    pub saturate: bool,
}

pub const NEAREST: Round = Round::NearestTiesToEven;

impl Format {
    pub fn fraction(self) -> u32 {
        match self {
            F16 => 10,
            F32 => 23,
            _ => 52,
        }
    }

    pub fn bias(self) -> i32 {
        (1 << (self.0 - self.fraction() - 2)) - 1
    }

    pub fn sign(self) -> u64 {
        1 << (self.0 - 1)
    }

    pub fn quiet(self) -> u64 {
        1 << (self.fraction() - 1)
    }

    pub fn with_bits(self, bits: u64) -> Float {
        Float { format: self, bits: bits & (u64::MAX >> (64 - self.0)) }
    }

    pub fn infinity(self) -> Float {
        self.with_bits(self.sign() - 2 * self.quiet())
    }

    /// What an invalid operation gives.
    pub fn invalid(self) -> Float {
        self.infinity().quieted().negated()
    }

    pub fn nearest(self, x: f64) -> Float {
        self.narrow(wide(x), NEAREST)
    }

    pub fn narrow(self, x: Quad, round: Round) -> Float {
        fn to<T: rustc_apfloat::Float>(x: impl FloatConvert<T>, round: Round) -> u64 {
            x.convert_r(round, &mut false).value.to_bits() as u64
        }
        match self {
            _ if x.is_nan() => self.invalid(),
            F16 => self.with_bits(to::<Half>(x, round)),
            F32 => self.with_bits(to::<Single>(x, round)),
            _ => self.with_bits(to::<Double>(x, round)),
        }
    }

    /// Cards flush what is below the least normal number after rounding to full precision.
    pub fn round(self, x: Quad, rules: Rules) -> Float {
        let mut result = self.narrow(x, rules.round);
        if rules.saturate && result.is_infinite() && x.is_finite() {
            result.bits -= 1;
        }
        let is_tiny = || self.narrow(x.scalbn(8), rules.round).exponent() <= 8;
        if rules.flush && result.exponent() <= 1 && is_tiny() { result.zeroed() } else { result }
    }

    /// What a finite number that is too large rounds to.
    pub fn overflow(self, is_negative: bool, rules: Rules) -> Float {
        self.round(wide(if is_negative { -1.0 } else { 1.0 }).scalbn(2000), rules)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Float {
    pub format: Format,
    pub bits: u64,
}

impl Float {
    pub fn is_negative(self) -> bool {
        self.bits & self.format.sign() != 0
    }

    pub fn signed(self, is_negative: bool) -> Float {
        let sign = self.format.sign();
        self.format.with_bits(self.bits & !sign | if is_negative { sign } else { 0 })
    }

    pub fn abs(self) -> Float {
        self.signed(false)
    }

    pub fn negated(self) -> Float {
        self.signed(!self.is_negative())
    }

    /// The biased field.
    pub fn exponent(self) -> i32 {
        (self.abs().bits >> self.format.fraction()) as i32
    }

    pub fn is_zero(self) -> bool {
        self.abs().bits == 0
    }

    pub fn is_infinite(self) -> bool {
        self.abs() == self.format.infinity()
    }

    pub fn is_nan(self) -> bool {
        self.abs().bits > self.format.infinity().bits
    }

    pub fn is_finite(self) -> bool {
        self.abs().bits < self.format.infinity().bits
    }

    pub fn is_signalling(self) -> bool {
        self.is_nan() && self != self.quieted()
    }

    pub fn quieted(self) -> Float {
        self.format.with_bits(self.bits | self.format.quiet())
    }

    pub fn zeroed(self) -> Float {
        self.format.with_bits(self.bits & self.format.sign())
    }

    pub fn flushed(self) -> Float {
        if self.exponent() == 0 { self.zeroed() } else { self }
    }

    /// Exact, but for a NaN's payload.
    pub fn host(self) -> f64 {
        match self.format {
            F16 => half::f16::from_bits(self.bits as u16).to_f64(),
            F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }

    pub fn wide(self) -> Quad {
        wide(self.host())
    }
}

pub fn wide(x: f64) -> Quad {
    Double::from_bits(x.to_bits().into()).convert(&mut false).value
}

fn to_odd(truncated: StatusAnd<Quad>) -> Quad {
    let is_inexact = truncated.status.contains(Status::INEXACT);
    Quad::from_bits(truncated.value.to_bits() | u128::from(is_inexact))
}

/// `round` decides only the sign of a sum that cancels.
pub fn sum(a: Quad, b: Quad, round: Round) -> Quad {
    let sum = to_odd(a.add_r(b, Round::TowardZero));
    if sum.is_zero() { a.add_r(b, round).value } else { sum }
}

pub fn product(a: Float, b: Float) -> Quad {
    (a.wide() * b.wide()).value
}

pub fn reciprocal(a: Quad) -> Quad {
    to_odd(wide(1.0).div_r(a, Round::TowardZero))
}
