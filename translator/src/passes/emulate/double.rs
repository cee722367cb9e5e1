//! Doubles, which have no wider format to work in.

use crate::ir::{Builder, Op, Value};
use crate::numerics::{Floats, Format, product_error, round_to_odd, two_sum};
use crate::profile::Profile;

const DOUBLE: Format = Format::Double;

/// Operands that are all below 2^-895 are scaled up. Beside any larger one, a denormal is too
/// small to change a sum. The exponent field is a power of two, so one test serves two numbers.
const SMALL: u64 = 128 << DOUBLE.fraction_bits();

pub(super) fn arithmetic(ir: &Builder, profile: &Profile, op: Op, operands: &[Value]) -> Value {
    let flush_results = matches!(op, Op::FlushingMul | Op::FlushingMulAdd);
    let floats = Floats { flush_results, ..Floats::new(ir, DOUBLE) };
    let [a, b] = [0, 1].map(|index| ir.bitcast(operands[index]));
    let c = operands.get(2).map(|&c| ir.bitcast(c));
    ir.bitcast(match (op, c) {
        (Op::FloatAdd | Op::FloatSub, _) => sum(floats, op, a, b),
        (Op::FusedMulAdd, Some(c)) if profile.keeps_denormals64 => fused(floats, [a, b, c]),
        _ if profile.fused_mul_add64 => {
            floats.fma_by_parts(([a, b], c), ir.u32(0), |ir, a, b, product| {
                ir.fused_mul_add(a, b, ir.bitcast(floats.negated(ir.bitcast(product))))
            })
        }
        _ => floats.fma_by_parts(([a, b], c), ir.u32(0), product_error),
    })
}

fn are_small(floats: Floats, a: Value, b: Value) -> Value {
    floats.is_below(floats.ir.or(a, b), SMALL)
}

/// A sum or a difference on a device that flushes. A denormal sum is exact, so scaling it back
/// down does not round it again.
fn sum(floats: Floats, op: Op, a: Value, b: Value) -> Value {
    let ir = floats.ir;
    // What scaling adds to a normal number's bits, and what it makes of the smallest one.
    let [step, carrier] = [0, DOUBLE.smallest_normal()].map(|more| ir.u64(SMALL + more));
    let are_small = are_small(floats, a, b);
    let up = |x| {
        let carried = ir.bitcast(ir.or(floats.magnitude(x), carrier));
        let denormal = ir.bitcast(ir.normal_sub(carried, ir.bitcast(carrier)));
        let denormal = ir.or(denormal, floats.sign(x));
        let scaled = ir.select(floats.is_zero_or_denormal(x), denormal, ir.add(x, step));
        ir.bitcast(ir.select(are_small, scaled, x))
    };
    let sum = ir.bitcast(ir.op(op, DOUBLE.ty().twin(), &[up(a), up(b)]));
    let carried = ir.bitcast(ir.fadd(ir.bitcast(floats.magnitude(sum)), ir.bitcast(carrier)));
    let denormal = ir.or(floats.fraction(carried), floats.sign(sum));
    let scaled = ir.select(ir.lt(floats.magnitude(sum), carrier), denormal, ir.sub(sum, step));
    ir.select(are_small, scaled, sum)
}

/// A multiply-add on a device that keeps denormals but does not fuse: the sum of the addend and
/// the two halves of the exact product, as Boldo and Melquiond do it. The larger factor and the
/// addend are scaled first, up if the result is small and else down, so that no error term that
/// matters underflows and nothing overflows unless the result does.
fn fused(floats: Floats, [a, b, c]: [Value; 3]) -> Value {
    const UP: i32 = 800;
    const DOWN: i32 = -4;
    let ir = floats.ir;
    let float = |bits| ir.bitcast(bits);
    let power = |exponent| float(floats.bits(DOUBLE.power(exponent)));
    let size = |x| float(floats.magnitude(ir.bitcast(x)));
    let zero = ir.f64(0.0);
    // Most addends in a maths library are coefficients, which need half of this.
    let is_coefficient = ir
        .as_constant(c)
        .is_some_and(|bits| (SMALL..DOUBLE.infinity()).contains(&(bits & !DOUBLE.sign())));
    let never = is_coefficient.then(|| ir.bool(false));

    let a_leads = ir.gt(floats.magnitude(a), floats.magnitude(b));
    let [large, small] = [(a, b), (b, a)].map(|(x, y)| float(ir.select(a_leads, x, y)));
    // A finite product must not overflow against an infinite addend.
    let damping = ir.select(floats.is_infinite(c), float(floats.bits(1)), power(0));
    let unscaled = ir.fmul(if is_coefficient { large } else { ir.fmul(large, damping) }, small);
    let is_small = never.unwrap_or_else(|| are_small(floats, ir.bitcast(unscaled), c));
    let scale = ir.select(is_small, power(UP), power(DOWN));
    let unscale = ir.select(is_small, power(-UP), power(-DOWN));

    // However small, the addend still breaks ties.
    let c = float(c);
    let [large, addend] = [large, c].map(|x| ir.fmul(x, scale));
    let addend = ir.select(ir.feq(addend, zero), c, addend);
    let product = ir.fmul(large, small);
    let (rough, sum_lost) = two_sum(ir, product, addend);
    let (rest, rest_lost) = two_sum(ir, sum_lost, product_error(ir, large, small, product));
    let rest = ir.select(ir.feq(rest_lost, zero), rest, round_to_odd(ir, rest, rest_lost));
    let nearest = ir.fadd(rough, rest);
    let mut result = ir.fmul(nearest, unscale);

    // Zeros, infinities and NaNs come out right with no fusing.
    let mut special = ir.fadd(unscaled, c);
    if !is_coefficient {
        // A denormal result was rounded twice. If that was from a false tie and went the wrong
        // way, what the first rounding lost has the sign of what the second did.
        let first = ir.fsub(rest, ir.fsub(nearest, rough));
        let second = ir.fsub(nearest, ir.fmul(result, scale));
        let half_step = power(UP - DOUBLE.bias() as i32 - DOUBLE.fraction_bits() as i32);
        let is_wrong =
            ir.and(ir.feq(size(second), half_step), ir.flt(zero, ir.fmul(first, second)));
        result = ir.select(is_wrong, ir.fmul(ir.fadd(nearest, second), unscale), result);
        // A product that underflows keeps its sign against a zero.
        special =
            ir.select(ir.feq(c, zero), ir.select(ir.feq(small, zero), special, unscaled), special);
    }
    ir.bitcast(ir.select(ir.flt(zero, size(nearest)), result, special))
}
