//! The three helpers of a compiler's division sequence.
//!
//! AMD's pseudocode for them does not give correct quotients. The thresholds and the direction of
//! the last scaling are those that AMD's rocjitsu project measured on cards.

use super::{Floats, Format, Rounding};
use crate::ir::Value;

struct Limits {
    /// The power of two by which operands are scaled.
    step: i32,
    /// Exponents this far apart make a quotient near the format's ends.
    far: u32,
    /// The remainder of a numerator with up to this exponent would be a denormal.
    tiny: u32,
}

fn limits(format: Format) -> Limits {
    match format {
        Format::Double => Limits { step: 128, far: 768, tiny: 53 },
        _ => Limits { step: 64, far: 96, tiny: 24 },
    }
}

/// The first of `cases` that holds, or else `otherwise`.
fn first_of(fp: Floats, cases: &[(Value, Value)], otherwise: Value) -> Value {
    cases.iter().rev().fold(otherwise, |rest, &(holds, value)| fp.ir.select(holds, value, rest))
}

/// Whether the quotient is very large, and whether it is very small. In both cases the two operands
/// are not scaled alike.
pub(super) fn extremes(fp: Floats, operands: [Value; 2]) -> [Value; 2] {
    let [below, above] = operands.map(|x| fp.exponent(x));
    let is_far = |gap| fp.ir.gt_signed(gap, limits(fp.format).far - 1);
    [is_far(fp.ir.sub(above, below)), is_far(fp.ir.sub(below, above))]
}

/// Scales `x`, which is one of the other two, so that the iteration meets no denormal and no
/// overflow.
pub(super) fn scale(fp: Floats, [x, denominator, numerator]: [Value; 3]) -> Value {
    let (ir, Limits { step, tiny, .. }) = (fp.ir, limits(fp.format));
    let (below, above) = (fp.exponent(denominator), fp.exponent(numerator));
    let [is_large, is_small] = extremes(fp, [denominator, numerator]);
    let has_tiny_reciprocal = ir.gt(below, 2 * fp.format.bias() - 2);
    let is_denominator = ir.eq(x, denominator);

    let [down, same, up] = [-step, 0, step].map(|power| fp.constant(2f64.powi(power)));
    let cases = [
        (is_large, ir.select(is_denominator, up, same)),
        (ir.eq(below, 0), up),
        (has_tiny_reciprocal, ir.select(ir.and(is_small, ir.not(is_denominator)), same, down)),
        (is_small, ir.select(is_denominator, same, up)),
        (ir.lt(above, tiny + 1), up),
    ];
    let scaled = fp.unless_nan(x, fp.mul(x, first_of(fp, &cases, same)));
    let is_trivial = ir.or(fp.is_zero(denominator), fp.is_zero(numerator));
    ir.select(is_trivial, fp.bits(fp.format.default_nan()), scaled)
}

/// A fused multiply-add that undoes the scaling before it rounds. The addend is nearly the
/// quotient, so its size tells the direction.
pub(super) fn scale_back(fp: Floats, [a, b, c]: [Value; 3], was_scaled: Value) -> Value {
    let (ir, step) = (fp.ir, limits(fp.format).step);
    let is_large = ir.gt(fp.exponent(c), fp.format.bias());
    let power = ir.select(was_scaled, ir.select(is_large, ir.u32(step as u32), -step as u32), 0);
    let result = fp.scaled_fma(a, b, c, power);

    let meets = |zero, infinite| ir.and(fp.is_zero(zero), fp.is_infinite(infinite));
    let invalid = fp.bits(fp.format.default_nan());
    let cases = [
        (fp.is_nan(a), fp.quieted(a)),
        (fp.is_nan(b), fp.quieted(b)),
        (ir.or(meets(a, b), meets(b, a)), invalid),
        (fp.is_nan(c), fp.quieted(c)),
        (fp.is_nan(result), invalid),
    ];
    first_of(fp, &cases, result)
}

/// Gives the quotient its sign, and replaces it where the iteration has no answer.
pub(super) fn fix_up(fp: Floats, [quotient, denominator, numerator]: [Value; 3]) -> Value {
    let (ir, format) = (fp.ir, fp.format);
    let sign = fp.sign(ir.xor(denominator, numerator));
    let [over_zero, of_zero] = [denominator, numerator].map(|x| fp.is_zero(x));
    let [over_infinity, of_infinity] = [denominator, numerator].map(|x| fp.is_infinite(x));
    let is_invalid = ir.or(ir.and(over_zero, of_zero), ir.and(over_infinity, of_infinity));
    let gap = ir.sub(fp.exponent(denominator), fp.exponent(numerator));
    let vanishes = match format {
        Format::Half => ir.bool(false),
        _ => ir.gt_signed(gap, format.bias() + format.fraction_bits()),
    };
    let rounds_outwards = match fp.rounding {
        Rounding::Up if !fp.flush_results => ir.eq(sign, 0),
        Rounding::Down if !fp.flush_results => ir.ne(sign, 0),
        _ => ir.bool(false),
    };
    let cases = [
        (fp.is_nan(numerator), fp.quieted(numerator)),
        (fp.is_nan(denominator), fp.quieted(denominator)),
        (is_invalid, fp.bits(format.default_nan())),
        (ir.or(over_zero, of_infinity), ir.or(sign, fp.bits(format.infinity()))),
        (ir.or(of_zero, over_infinity), sign),
        (vanishes, ir.select(rounds_outwards, ir.or(sign, 1), sign)),
        (ir.or(fp.is_nan(quotient), fp.is_infinite(quotient)), fp.overflow(sign)),
    ];
    first_of(fp, &cases, ir.or(sign, fp.magnitude(quotient)))
}
