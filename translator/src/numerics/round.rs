//! Takes floats apart into exponent and significand, and rounds such pairs back into floats.

use super::{Floats, Format, Rounding};
use crate::ir::Value;

/// A number with more precision and range than its format. It need not be normalised if it is
/// too small to be anything but zero or the smallest denormal.
pub(crate) struct Unrounded {
    /// The format's sign bit, in its place.
    pub sign: Value,
    /// What the exponent field would be if it had no bounds: a signed `U32`.
    pub exponent: Value,
    /// An integer whose last bit is set if anything beyond it was lost.
    pub significand: Value,
    /// The place of its leading one, with at least two spare bits above.
    pub top: u32,
}

impl Floats<'_> {
    pub fn round(&self, Unrounded { sign, exponent, significand, top }: Unrounded) -> Value {
        let (ir, format) = (self.ir, self.format);
        let mut field = exponent;
        let mut dropped = ir.u32(top - format.fraction_bits());
        if !self.flush_results {
            field = ir.max_signed(exponent, 1);
            dropped = ir.min(ir.add(ir.sub(field, exponent), dropped), top + 2);
        }
        let one = ir.constant(ir.type_of(significand), 1);
        let below = ir.sub(ir.shl(one, dropped), 1);
        let push = match self.rounding {
            Rounding::NearestEven => {
                ir.add(ir.shr(below, 1), ir.and(ir.shr(significand, dropped), 1))
            }
            _ => ir.select(self.rounds_away(sign), below, 0),
        };
        let kept = ir.resize(ir.shr(ir.add(significand, push), dropped), format.ty());

        // The leading one, and any carry, add to the exponent field.
        let base = ir.sub(ir.min_signed(field, format.top_exponent()), 1);
        let mut bits = ir.min(ir.add(self.as_exponent(base), kept), self.overflow_magnitude(sign));
        if self.flush_results {
            let is_tiny = ir.lt_signed(ir.add(base, self.exponent(kept)), 1);
            bits = ir.select(is_tiny, self.bits(0), bits);
        }
        ir.or(bits, sign)
    }

    /// The significand as an integer, given the bits of a normal number.
    pub fn significand(&self, x: Value) -> Value {
        self.ir.or(self.fraction(x), self.bits(self.format.smallest_normal()))
    }

    /// For a finite single or double that is not zero: a positive normal number with the same
    /// significand, and the exponent field as it would be with no lower bound.
    pub fn normalised(&self, x: Value) -> (Value, Value) {
        let ir = self.ir;
        let (magnitude, is_small) = (self.magnitude(x), self.is_zero_or_denormal(x));
        let one = self.bits(self.format.power(0));
        let fraction = ir.normal_sub(ir.bitcast(ir.or(magnitude, one)), ir.bitcast(one));
        let normal = ir.select(is_small, ir.bitcast(fraction), magnitude);
        let excess = ir.select(is_small, ir.u32(self.format.bias() - 1), 0);
        (normal, ir.sub(self.exponent(normal), excess))
    }

    /// Multiplies by two to any signed power. A NaN is quieted.
    pub fn ldexp(&self, x: Value, power: Value) -> Value {
        let (ir, format) = (self.ir, self.format);
        // From here on, every number overflows or vanishes.
        let limit = format.top_exponent() + format.fraction_bits() + 2;
        let power = ir.max_signed(ir.min_signed(power, limit), limit.wrapping_neg());
        if format == Format::Half {
            let factor = ir.bitcast(self.plain(Format::Single).power(power));
            let scaled = self.convert_float(ir.normal_mul(self.widened(x), factor));
            return self.unless_nan(x, scaled);
        }
        let (normal, exponent) = self.normalised(x);
        let scaled = self.round(Unrounded {
            sign: self.sign(x),
            exponent: ir.add(exponent, power),
            significand: ir.shl(self.significand(normal), 1),
            top: format.fraction_bits() + 1,
        });
        ir.select(self.is_ordinary(x), scaled, self.unless_nan(x, x))
    }

    /// A fraction in [0.5, 1) with the number's sign, and a signed exponent. A zero, an infinity
    /// or a NaN gives itself and zero.
    pub fn frexp(&self, x: Value) -> (Value, Value) {
        let (ir, format) = (self.ir, self.format);
        let (fraction, exponent) = if format == Format::Half {
            let (single, wide) = (self.plain(Format::Single), ir.bitcast(self.widened(x)));
            let extra = Format::Single.fraction_bits() - format.fraction_bits();
            let exponent = ir.sub(single.exponent(wide), Format::Single.bias() - 1);
            (ir.shr(single.fraction(wide), extra), exponent)
        } else {
            let (normal, exponent) = self.normalised(x);
            (self.fraction(normal), ir.sub(exponent, format.bias() - 1))
        };
        let fraction = ir.or(ir.or(fraction, self.bits(format.power(-1))), self.sign(x));
        let is_ordinary = self.is_ordinary(x);
        (ir.select(is_ordinary, fraction, x), ir.select(is_ordinary, exponent, 0))
    }
}
