//! Correctly rounded quotients and roots, for operands that are far from the ends of their format.

use std::ops::Range;

use super::refinements::Refiner;
use super::usual::{Bettor, flushes, least_product};
use crate::ir::{Op, Usual, Value};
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
    /// Takes and gives bits.
    pub(super) fn root(&self, fp: Floats, usual: Usual, bits: Value) -> Option<Value> {
        let (ir, format, x) = (self.ir, fp.format, self.ir.bitcast(bits));
        let by = Refiner { fp, profile: self.profile };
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
                false => by.square_root(self.unknown(x), ir.select(is_radicand, bits, least)),
            }));
        }
        let (result, is_usual) = if usual == Usual::Reciprocal {
            let far = format.bias() as i32 - 2;
            (by.reciprocal(x), self.is_within(fp, bits, -far..far))
        } else {
            let (result, is_sure) = by.reciprocal_root(x)?;
            (result, ir.and(is_sure, is_radicand))
        };
        let is_zero = if self.is_bold { ir.bool(false) } else { fp.is_zero(bits) };
        (self.lose)(ir.not(ir.or(is_usual, is_zero)));
        Some(ir.select(is_zero, ir.or(bits, infinity), ir.bitcast(result)))
    }

    fn fast_root(&self, fp: Floats, usual: Usual, x: Value) -> Value {
        let (ir, by) = (self.ir, Refiner { fp, profile: self.profile });
        let one = by.number(1.0);
        match usual {
            Usual::SquareRoot => ir.unary(Op::NativeRoot, x),
            Usual::ReciprocalRoot => ir.unary(Op::ReciprocalRootEstimate, x),
            _ if fp.format == Format::Double || self.profile.exact_division => by.divide(one, x),
            _ => {
                let estimate = ir.unary(Op::ReciprocalEstimate, x);
                let near = by.fma(estimate, by.rest(x, estimate, one), estimate);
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

    /// Takes and gives bits.
    pub(super) fn quotient(&self, fp: Floats, usual: Usual, above: Value, below: Value) -> Value {
        let (ir, format, by) = (self.ir, fp.format, Refiner { fp, profile: self.profile });
        let [n, d] = [above, below].map(|it| ir.bitcast(it));
        if self.profile.is_fast {
            return ir.bitcast(by.divide(n, d));
        }
        let n = self.unknown(n);
        let is_native = self.profile.divides_exactly(format) && usual == Usual::Quotient;
        let rough = if is_native { by.divide(n, d) } else { ir.normal_mul(n, by.reciprocal(d)) };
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
        let corrected = by.fma(by.rest(d, rough, n), by.reciprocal(d), rough);
        ir.bitcast(ir.select(fp.is_zero(above), rough, corrected))
    }
}
