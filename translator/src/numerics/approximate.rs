//! The instructions that a card only approximates. They ignore the rounding direction.
//!
//! The roots are correctly rounded. The others are series, summed in doubles to about 36 bits in a
//! fixed order and rounded once, so their error is barely over half a unit in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, SQRT_2, TAU};

use super::{Floats, Format};
use crate::ir::{Builder, Elementary, Op, Type, Value};

/// Adding this rounds a double of modest size to a whole number, which the low word then holds.
const WHOLE: f64 = 1.5 / f64::EPSILON;

impl Floats<'_> {
    pub fn reciprocal(&self, x: Value) -> Value {
        self.root(Op::Reciprocal, x)
    }

    pub fn square_root(&self, x: Value) -> Value {
        self.root(Op::SquareRoot, x)
    }

    pub fn reciprocal_root(&self, x: Value) -> Value {
        self.root(Op::ReciprocalRoot, x)
    }

    fn root(&self, op: Op, x: Value) -> Value {
        match self.format {
            Format::Single => self.native(op, [x]),
            Format::Double => self.flushed_result(self.native(op, [x])),
            // No half's result lies so near a tie that rounding twice would matter.
            Format::Half => self.finished(x, self.rounded(self.ir.unary(op, self.widened(x)))),
        }
    }

    /// Singles flush denormals, in and out.
    pub fn exp2(&self, x: Value) -> Value {
        let ir = self.ir;
        let bounded = ir.min(self.magnitude(x), self.bits(self.format.power(8)));
        let bounded = self.as_double(ir.or(bounded, self.sign(x)));
        let (whole, rest) = split(ir, bounded);
        let terms = (1..10).scan(1.0, |term, n| {
            *term *= LN_2 / f64::from(n);
            Some(*term)
        });
        let near_one = polynomial(ir, rest, std::iter::once(1.0).chain(terms));
        let scaled = ir.add(ir.bitcast(near_one), self.plain(Format::Double).as_exponent(whole));
        let result = self.without_single_denormals(self.rounded(ir.bitcast(scaled)));
        self.or_estimate(Elementary::Exp2, x, result)
    }

    /// A single that is denormal counts as zero.
    pub fn log2(&self, x: Value) -> Value {
        let (ir, format, double) = (self.ir, self.format, self.plain(Format::Double));
        // The operand is 2^whole * m, with m between the root of a half and the root of two.
        let bits = ir.bitcast(self.as_double(x));
        let above = ir.high(ir.sub(bits, double.constant(FRAC_1_SQRT_2)));
        let whole = ir.sar(above, Format::Double.fraction_bits() - 32);
        let m = ir.bitcast(ir.sub(bits, double.as_exponent(whole)));

        // ln(m) = 2 atanh(s), where s = (m - 1) / (m + 1).
        let one = ir.f64(1.0);
        let s = ir.normal_mul(ir.normal_sub(m, one), inverse_near_two(ir, ir.normal_add(m, one)));
        let terms = (0..7).map(|n| 2.0 / LN_2 / f64::from(2 * n + 1));
        let rest = ir.normal_mul(s, polynomial(ir, ir.normal_mul(s, s), terms));
        let sum = ir.normal_add(ir.op(Op::DoubleFromSigned, Type::F64, &[whole]), rest);

        let result = ir.select(self.is_finite(x), self.rounded(sum), x);
        let result = ir.select(self.is_negative(x), self.bits(format.default_nan()), result);
        let is_zero = self.is_zero(self.without_single_denormals(x));
        let result = ir.select(is_zero, self.bits(format.sign() | format.infinity()), result);
        self.or_estimate(Elementary::Log2, x, result)
    }

    /// The sine of `x` whole turns. Only that of -0 is -0.
    pub fn sin_turns(&self, x: Value) -> Value {
        let (ir, double) = (self.ir, self.plain(Format::Double));
        let turns = ir.bitcast(self.within_half_a_turn(x));
        let size = double.magnitude(turns);
        let mirrored = ir.bitcast(ir.normal_sub(ir.f64(0.5), ir.bitcast(size)));
        let size = ir.min(size, mirrored);
        let turns = ir.select(ir.eq(size, 0), size, ir.or(size, double.sign(turns)));
        let result = ir.select(self.is_zero(x), x, self.sine(x, ir.bitcast(turns)));
        self.or_estimate(Elementary::Sin, x, result)
    }

    /// The cosine of `x` whole turns.
    pub fn cos_turns(&self, x: Value) -> Value {
        let ir = self.ir;
        let size = self.plain(Format::Double).magnitude(ir.bitcast(self.within_half_a_turn(x)));
        let result = self.sine(x, ir.normal_sub(ir.f64(0.25), ir.bitcast(size)));
        self.or_estimate(Elementary::Cos, x, result)
    }

    fn within_half_a_turn(&self, x: Value) -> Value {
        let has_fraction = self.is_below(x, self.format.power(self.format.fraction_bits() as i32));
        split(self.ir, self.as_double(self.ir.select(has_fraction, x, 0))).1
    }

    /// The sine of at most a quarter of a turn, unless the instruction's operand is not finite.
    fn sine(&self, operand: Value, turns: Value) -> Value {
        let ir = self.ir;
        let terms = (1..8).scan(TAU, |term, n| {
            *term *= -TAU * TAU / f64::from(2 * n * (2 * n + 1));
            Some(*term)
        });
        let ratio = polynomial(ir, ir.normal_mul(turns, turns), std::iter::once(TAU).chain(terms));
        let sine = self.rounded(ir.normal_mul(turns, ratio));
        ir.select(self.is_finite(operand), sine, self.bits(self.format.default_nan()))
    }

    /// Rounds a wider IR float, whatever the mode is.
    fn rounded(&self, wide: Value) -> Value {
        self.plain(self.format).convert_float(wide)
    }

    fn without_single_denormals(&self, x: Value) -> Value {
        if self.format == Format::Single { self.flushed(x) } else { x }
    }

    /// Applies the mode, and passes a NaN on. Saturation takes in the infinities that a zero gives.
    fn finished(&self, x: Value, mut result: Value) -> Value {
        let ir = self.ir;
        if self.saturates && self.format == Format::Half {
            result = ir.sub(result, ir.bit(ir.and(self.is_infinite(result), self.is_finite(x))));
        }
        self.unless_nan(x, self.flushed_result(result))
    }

    fn or_estimate(&self, function: Elementary, x: Value, result: Value) -> Value {
        let result = self.finished(x, result);
        match self.format {
            Format::Single => self.native(Op::OrEstimate(function), [result, x]),
            _ => result,
        }
    }
}

/// The nearest whole number as a signed `U32`, and the rest of the double.
fn split(ir: &Builder, x: Value) -> (Value, Value) {
    let carried = ir.normal_add(x, ir.f64(WHOLE));
    (ir.low(ir.bitcast(carried)), ir.normal_sub(x, ir.normal_sub(carried, ir.f64(WHOLE))))
}

/// The coefficients start with the constant one.
fn polynomial(ir: &Builder, x: Value, coefficients: impl Iterator<Item = f64>) -> Value {
    let coefficients: Vec<_> = coefficients.map(|coefficient| ir.f64(coefficient)).collect();
    let step = |sum, coefficient| ir.normal_add(ir.normal_mul(sum, x), coefficient);
    coefficients.into_iter().rev().reduce(step).unwrap_or(x)
}

/// The reciprocal of one more than a logarithm's reduced operand, to 40 bits: the chord between
/// the ends of that range, then three of Newton's steps.
fn inverse_near_two(ir: &Builder, x: Value) -> Value {
    let (least, most) = (1.0 + FRAC_1_SQRT_2, 1.0 + SQRT_2);
    let chord = [least + most, -1.0].map(|term| term / (least * most));
    (0..3).fold(polynomial(ir, x, chord.into_iter()), |y, _| {
        ir.normal_mul(y, ir.normal_sub(ir.f64(2.0), ir.normal_mul(x, y)))
    })
}
