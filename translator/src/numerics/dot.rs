//! The sum of two products and an addend, as gfx1100 was measured to compute it.
//!
//! The three terms are cut to one fixed point, which the largest decides. A product whose sign is
//! not the addend's is complemented, not negated, and so counts one unit too much, even if it is zero.

use super::{Floats, Format, Unrounded};
use crate::ir::{Builder, Op, Value};

/// The bits kept below the place of the leading one, for a product and for the addend.
const PRODUCT_BITS: u32 = 24;
const ADDEND_BITS: u32 = 26;
/// No sum reaches beyond this bit.
const TOP: u32 = ADDEND_BITS + 2;
/// The unit of a term that decides nothing.
const NO_UNIT: u32 = -1024i32 as u32;

/// What a NaN factor gives, in `f16`, `bf16` and `f32`.
const HALF_NAN: u32 = 0xfe3d;
const BRAIN_NAN: u32 = 0xfffd;
const SINGLE_NAN: u32 = 0xffc0_0a3d;

/// The formats of a dot product's operands. Only `Half` has denormals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DotFormat {
    Half,
    /// `bf16`, the high half of an `f32`.
    Brain,
    Single,
}

/// A factor, a product or the addend.
#[derive(Clone, Copy)]
struct Term {
    is_negative: Value,
    is_infinite: Value,
    is_nan: Value,
    /// The magnitude is `digits` times two to the signed `unit`.
    digits: Value,
    unit: Value,
}

impl Term {
    fn of(ir: &Builder, format: DotFormat, bits: Value, kept: u32) -> Term {
        let (fp, x) = match format {
            DotFormat::Half => (Floats::new(ir, Format::Half), bits),
            DotFormat::Brain => (Floats::new(ir, Format::Single), ir.shl(bits, 16)),
            DotFormat::Single => (Floats::new(ir, Format::Single), bits),
        };
        let small = if format == DotFormat::Half { fp.fraction(x) } else { ir.u32(0) };
        let digits = ir.select(fp.is_zero_or_denormal(x), small, fp.significand(x));
        let fraction = fp.format.fraction_bits();
        Term {
            is_negative: fp.is_negative(x),
            is_infinite: fp.is_infinite(x),
            is_nan: fp.is_nan(x),
            digits: match kept.checked_sub(fraction) {
                Some(more) => ir.shl(digits, more),
                None => ir.shr(digits, fraction - kept),
            },
            unit: ir.sub(ir.max_signed(fp.exponent(x), 1), fp.format.bias() + kept),
        }
    }

    /// Only zero times an infinity counts as a NaN.
    fn product(ir: &Builder, [a, b]: [Term; 2]) -> Term {
        let (digits, is_infinite) =
            (ir.mul(a.digits, b.digits), ir.or(a.is_infinite, b.is_infinite));
        let is_zero = ir.eq(digits, 0);
        Term {
            is_negative: ir.xor(a.is_negative, b.is_negative),
            is_infinite,
            is_nan: ir.and(is_infinite, is_zero),
            digits,
            unit: ir.select(is_zero, ir.u32(NO_UNIT), ir.add(a.unit, b.unit)),
        }
    }

    fn cancels_infinity(self, ir: &Builder, other: Term) -> Value {
        let are_infinite = ir.and(self.is_infinite, other.is_infinite);
        ir.and(are_infinite, ir.xor(self.is_negative, other.is_negative))
    }
}

/// The result has the addend's format, is rounded to nearest even, and is never -0. `saturates` is
/// `MODE.FP16_OVFL`.
pub(crate) fn aligned_dot(
    ir: &Builder,
    (factor_format, pairs): (DotFormat, [[Value; 2]; 2]),
    (format, addend): (DotFormat, Value),
    saturates: bool,
) -> Value {
    let factors = pairs.map(|pair| pair.map(|x| Term::of(ir, factor_format, x, PRODUCT_BITS / 2)));
    let products @ [low, high] = factors.map(|pair| Term::product(ir, pair));
    let mut c = Term::of(ir, format, addend, ADDEND_BITS);
    let fp = if format == DotFormat::Half {
        Floats { saturates, ..Floats::new(ir, Format::Half) }
    } else {
        c.unit = ir.select(ir.eq(c.digits, 0), ir.u32(NO_UNIT), c.unit);
        Floats { flush_results: true, ..Floats::new(ir, Format::Single) }
    };
    let mut result = finite_sum(fp, products, c);
    for term in [low, high, c] {
        let infinity = fp.bits(fp.format.infinity());
        let infinity = ir.select(term.is_negative, fp.negated(infinity), infinity);
        result = ir.select(term.is_infinite, infinity, result);
    }
    // Of these, a later one has precedence.
    let (invalid, cut) =
        (fp.bits(fp.format.default_nan()), 16 * u32::from(format == DotFormat::Brain));
    let nans = [
        (ir.or(low.cancels_infinity(ir, c), high.cancels_infinity(ir, c)), invalid),
        (c.is_nan, fp.quieted(ir.shl(addend, cut))),
        (ir.or(ir.or(low.is_nan, high.is_nan), low.cancels_infinity(ir, high)), invalid),
    ];
    if format == DotFormat::Brain {
        result = ir.add(ir.add(result, 0x7fff), ir.and(ir.shr(result, cut), 1));
    }
    let result = nans.into_iter().fold(result, |other, (holds, nan)| ir.select(holds, nan, other));
    let has_nan = factors.as_flattened().iter().fold(ir.bool(false), |any, x| ir.or(any, x.is_nan));
    let nan = match format {
        DotFormat::Half => HALF_NAN,
        DotFormat::Brain => BRAIN_NAN,
        DotFormat::Single => SINGLE_NAN,
    };
    ir.select(has_nan, ir.u32(nan), ir.shr(result, cut))
}

fn finite_sum(fp: Floats, products: [Term; 2], addend: Term) -> Value {
    let ir = fp.ir;
    let unit = products.iter().fold(addend.unit, |unit, term| ir.max_signed(unit, term.unit));
    let aligned = |term: Term| ir.shr(term.digits, ir.min(ir.sub(unit, term.unit), 31));
    let total = products.into_iter().fold(aligned(addend), |total, term| {
        let opposes = ir.xor(term.is_negative, addend.is_negative);
        ir.add(total, ir.select(opposes, ir.not(aligned(term)), aligned(term)))
    });
    let is_turned = ir.lt_signed(total, 0);
    let size = ir.select(is_turned, ir.neg(total), total);
    let leading = ir.unary(Op::HighestBit, ir.or(size, 1));
    let rounded = fp.round(Unrounded {
        sign: ir.select(ir.xor(is_turned, addend.is_negative), fp.bits(fp.format.sign()), 0),
        exponent: ir.add(ir.add(unit, leading), fp.format.bias()),
        significand: ir.shl(size, ir.sub(ir.u32(TOP), leading)),
        top: TOP,
    });
    ir.select(ir.or(ir.eq(size, 0), fp.is_zero(rounded)), fp.bits(0), rounded)
}
