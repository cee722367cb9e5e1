//! Correctly rounded quotients and roots, for operands that are far from the ends of their format.
//!
//! A device that rounds its own correctly uses those. For one that only fuses, the refinements of
//! singles here give the right result for every significand, from any estimate within four units in
//! the last place.

use std::ops::Range;

use super::hide;
use super::usual::{Bettor, flushes, fuses_normals, least_product};
use crate::ir::{Op, Type, Usual, Value};
use crate::numerics::{Floats, Format};
use crate::profile::Profile;

/// Whether a device has the short forms that recognised sequences need.
pub(in crate::passes) fn has_usual(profile: &Profile, format: Format) -> bool {
    let is_native =
        profile.divides_exactly(format) && profile.takes_roots_exactly(format) && profile.float64;
    match format {
        // With no fusing, a reciprocal root goes by way of doubles.
        Format::Single => profile.fuses_normals || is_native && has_usual(profile, Format::Double),
        _ => is_native || profile.is_fast,
    }
}

/// The bits of the least operand of a root, apart from zero, that wins the bet.
pub(in crate::passes) fn least_radicand(format: Format) -> u64 {
    format.power(if format == Format::Single { least_product(format) } else { -767 })
}

impl Bettor<'_> {
    fn fma(&self, a: Value, b: Value, c: Value) -> Value {
        self.ir.op(Op::NormalMulAdd, self.ir.type_of(a), &[a, b, c])
    }

    /// `c - a * b`.
    fn rest(&self, fp: Floats, a: Value, b: Value, c: Value) -> Value {
        self.fma(self.ir.bitcast(fp.negated(self.ir.bitcast(a))), b, c)
    }

    fn number(&self, fp: Floats, x: f64) -> Value {
        self.ir.bitcast(fp.constant(x))
    }

    /// A driver that knew the divisor might multiply by its reciprocal.
    fn divide(&self, a: Value, b: Value) -> Value {
        let (ir, b) = (self.ir, if self.profile.is_fast { b } else { hide(self.ir, b) });
        ir.op(Op::NativeDivide, ir.type_of(a), &[a, b])
    }

    /// Takes and gives bits.
    pub(super) fn root(&self, fp: Floats, usual: Usual, bits: Value) -> Option<Value> {
        let (ir, format, x) = (self.ir, fp.format, self.ir.bitcast(bits));
        if !has_usual(self.profile, format) {
            return None;
        } else if self.profile.is_fast {
            return Some(ir.bitcast(self.fast_root(fp, usual, x)));
        }
        let (least, infinity) = (fp.bits(least_radicand(format)), fp.bits(format.infinity()));
        let is_radicand = ir.lt(ir.sub(bits, least), ir.sub(infinity, least));
        if usual == Usual::SquareRoot {
            (self.lose)(ir.not(ir.or(is_radicand, fp.is_zero(bits))));
            return Some(ir.bitcast(match self.profile.takes_roots_exactly(format) {
                true => ir.unary(Op::NativeRoot, x),
                false => self.square_root(fp, self.unknown(x), ir.select(is_radicand, bits, least)),
            }));
        }
        let (result, is_usual) = if usual == Usual::Reciprocal {
            let far = format.bias() as i32 - 2;
            (self.reciprocal(fp, x), self.is_within(fp, bits, -far..far))
        } else {
            let (result, is_sure) = self.reciprocal_root(fp, x)?;
            (result, ir.and(is_sure, is_radicand))
        };
        let is_zero = if self.is_bold { ir.bool(false) } else { fp.is_zero(bits) };
        (self.lose)(ir.not(ir.or(is_usual, is_zero)));
        Some(ir.select(is_zero, ir.or(bits, infinity), ir.bitcast(result)))
    }

    fn fast_root(&self, fp: Floats, usual: Usual, x: Value) -> Value {
        let (ir, one) = (self.ir, self.number(fp, 1.0));
        match usual {
            Usual::SquareRoot => ir.unary(Op::NativeRoot, x),
            Usual::ReciprocalRoot => ir.unary(Op::ReciprocalRootEstimate, x),
            _ if fp.format == Format::Double || self.profile.exact_division => self.divide(one, x),
            _ => {
                let estimate = ir.unary(Op::ReciprocalEstimate, x);
                let near = self.fma(estimate, self.rest(fp, x, estimate, one), estimate);
                ir.select(ir.feq(near, near), near, estimate)
            }
        }
    }

    /// Whether a magnitude is between two powers of two.
    fn is_within(&self, fp: Floats, x: Value, powers: Range<i32>) -> Value {
        let (ir, [least, most]) =
            (self.ir, [powers.start, powers.end].map(|it| fp.bits(fp.format.power(it))));
        ir.lt(ir.sub(fp.magnitude(x), least), ir.sub(most, least))
    }

    /// Two steps of Newton's method. They come from below, so a little more takes the one
    /// significand that they leave on a tie past it.
    fn reciprocal(&self, fp: Floats, x: Value) -> Value {
        let (ir, one) = (self.ir, self.number(fp, 1.0));
        if self.profile.divides_exactly(fp.format) {
            return self.divide(one, x);
        }
        let estimate = ir.unary(Op::ReciprocalEstimate, x);
        let near = self.fma(estimate, self.rest(fp, x, estimate, one), estimate);
        let error =
            ir.normal_add(self.rest(fp, x, near, one), self.number(fp, 1.125 * 2f64.powi(-48)));
        self.fma(near, error, near)
    }

    /// A step of Goldschmidt's method, and a correction by the remainder. `positive` is the bits of
    /// `x`, or of any number if that is zero.
    fn square_root(&self, fp: Floats, x: Value, positive: Value) -> Value {
        let (ir, half) = (self.ir, self.number(fp, 0.5));
        let estimate = ir.unary(Op::ReciprocalRootEstimate, ir.bitcast(positive));
        let [root, slope] = [x, half].map(|factor| ir.normal_mul(factor, estimate));
        let error = self.rest(fp, root, slope, half);
        let [root, slope] = [root, slope].map(|it| self.fma(it, error, it));
        self.fma(self.rest(fp, root, root, x), slope, root)
    }

    /// A step of Newton's method, and a second with the error of its product kept. It also gives
    /// whether that can be trusted.
    fn reciprocal_root(&self, fp: Floats, x: Value) -> Option<(Value, Value)> {
        let (ir, number) = (self.ir, |it| self.number(fp, it));
        if !fuses_normals(self.profile, fp.format) {
            // No root of a single lies so near a tie that rounding twice would matter.
            let wide = (fp.format == Format::Single).then(|| ir.op(Op::Widen, Type::F64, &[x]))?;
            let root = ir.unary(Op::NativeRoot, wide);
            return Some((
                ir.op(Op::Narrow, Type::F32, &[self.divide(ir.f64(1.0), root)]),
                ir.bool(true),
            ));
        }
        let estimate = ir.unary(Op::ReciprocalRootEstimate, x);
        let excess = self.fma(ir.normal_mul(x, estimate), estimate, number(-1.0));
        let near = self.fma(ir.normal_mul(number(-0.5), estimate), excess, estimate);
        let root = ir.normal_mul(x, near);
        let lost = self.fma(x, near, ir.bitcast(fp.negated(ir.bitcast(root))));
        let excess = self.fma(lost, near, self.fma(root, near, number(-1.0)));
        let step = ir.normal_mul(near, excess);
        if fp.format == Format::Single {
            return Some((
                self.fma(self.fma(excess, number(0.375), number(-0.5)), step, near),
                ir.bool(true),
            ));
        }
        // Doubles are too many to try, so a slightly different step has to round alike.
        let [less, more] =
            [-1.0, 1.0].map(|side| self.fma(number(side * 2f64.powi(-46) - 0.5), step, near));
        Some((less, ir.and(ir.feq(less, more), ir.not(self.is_huge(fp, ir.bitcast(excess), -50)))))
    }

    /// Takes and gives bits.
    pub(super) fn quotient(&self, fp: Floats, usual: Usual, above: Value, below: Value) -> Value {
        let (ir, format) = (self.ir, fp.format);
        let [n, d] = [above, below].map(|it| ir.bitcast(it));
        if self.profile.is_fast {
            return ir.bitcast(self.divide(n, d));
        }
        let n = self.unknown(n);
        let is_native = self.profile.divides_exactly(format) && usual == Usual::Quotient;
        let rough =
            if is_native { self.divide(n, d) } else { ir.normal_mul(n, self.reciprocal(fp, d)) };
        if is_native && !flushes(self.profile, format) {
            // The sequence says which NaN it gives. That for doubles also breaks the ties between
            // denormals as it happens to. A quotient that equals its numerator, as zero does, was
            // no tie.
            let is_sure = if format == Format::Single {
                ir.feq(rough, rough)
            } else {
                let [least, size] =
                    [fp.bits(format.smallest_normal()), fp.magnitude(ir.bitcast(rough))];
                ir.or(ir.flt(ir.bitcast(least), ir.bitcast(size)), ir.feq(rough, n))
            };
            (self.lose)(ir.not(is_sure));
            return ir.bitcast(rough);
        }
        let far = format.bias() as i32 - 2;
        let is_moderate = ir.and(
            self.is_within(fp, above, least_product(format)..far),
            self.is_within(fp, ir.bitcast(rough), 8 - far..far),
        );
        (self.lose)(ir.not(
            ir.and(self.is_within(fp, below, -far..far), ir.or(is_moderate, fp.is_zero(above))),
        ));
        if is_native || usual == Usual::LooseQuotient {
            return ir.bitcast(rough);
        }
        // Markstein showed that one correction is enough, given a correctly rounded reciprocal.
        let corrected = self.fma(self.rest(fp, d, rough, n), self.reciprocal(fp, d), rough);
        ir.bitcast(ir.select(fp.is_zero(above), rough, corrected))
    }
}
