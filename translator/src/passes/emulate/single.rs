//! Singles, by way of doubles, in which every single and every product of two is a normal number.

use crate::ir::{Builder, Op, Type, Value};
use crate::numerics::{Floats, Format, sum_to_odd};

/// 2^-97: the double whose last place is worth one denormal step of a single. Adding it to a tiny
/// number rounds that number as a single would, and leaves the single's bits in the low word.
const DENORMAL_CARRIER: f64 = f32::from_bits(1) as f64 / f64::EPSILON;

const SMALLEST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

/// `flushes` says whether the device loses denormal singles.
pub(super) fn widen(ir: &Builder, flushes: bool, x: Value) -> Value {
    let native = ir.op(Op::Widen, Type::F64, &[x]);
    if !flushes {
        return native;
    }
    let (single, bits, carrier) =
        (Floats::new(ir, Format::Single), ir.bitcast(x), ir.f64(DENORMAL_CARRIER));
    let carried = ir.bitcast(ir.pack(single.magnitude(bits), ir.high(ir.bitcast(carrier))));
    let magnitude = ir.bitcast(ir.normal_sub(carried, carrier));
    let tiny = ir.bitcast(ir.or(magnitude, ir.pack(ir.u32(0), single.sign(bits))));
    ir.select(single.is_zero_or_denormal(bits), tiny, native)
}

pub(super) fn narrow(ir: &Builder, flushes: bool, x: Value) -> Value {
    if !flushes {
        return ir.op(Op::Narrow, Type::F32, &[x]);
    }
    narrow_with(ir, x, |magnitude| ir.low(ir.bitcast(ir.fadd(magnitude, ir.f64(DENORMAL_CARRIER)))))
}

/// Gives zero unless rounding to full precision reaches the smallest normal number.
fn narrow_and_flush(ir: &Builder, x: Value) -> Value {
    let last_tie = SMALLEST_NORMAL * (1.0 - f64::from(f32::EPSILON) / 4.0);
    narrow_with(ir, x, |magnitude| {
        ir.select(ir.flt(magnitude, ir.f64(last_tie)), ir.u32(0), f32::MIN_POSITIVE.to_bits())
    })
}

/// `tiny` gives the bits for a magnitude below the smallest normal single.
fn narrow_with(ir: &Builder, x: Value, tiny: impl FnOnce(Value) -> Value) -> Value {
    let bits = ir.bitcast(x);
    let magnitude = ir.bitcast(Floats::new(ir, Format::Double).magnitude(bits));
    let tiny = ir.or(tiny(magnitude), Floats::new(ir, Format::Single).sign(ir.high(bits)));
    let native = ir.bitcast(ir.op(Op::Narrow, Type::F32, &[x]));
    ir.bitcast(ir.select(ir.flt(magnitude, ir.f64(SMALLEST_NORMAL)), tiny, native))
}

/// Rounding a sum or a product twice is harmless, because a double has more than twice the
/// precision. A multiply-add could land on a false tie, so its first rounding is to odd.
pub(super) fn arithmetic(ir: &Builder, flushes: bool, op: Op, operands: &[Value]) -> Value {
    let wide: Vec<_> = operands.iter().map(|&x| widen(ir, flushes, x)).collect();
    let result = match (op, &wide[..]) {
        (_, &[a, b, c]) => sum_to_odd(ir, ir.normal_mul(a, b), c),
        (Op::FlushingMul, _) => ir.op(Op::FloatMul, Type::F64, &wide),
        _ => ir.op(op, Type::F64, &wide),
    };
    match op {
        Op::FlushingMul | Op::FlushingMulAdd => narrow_and_flush(ir, result),
        _ => narrow(ir, flushes, result),
    }
}
