//! Exact float operations for devices that get them wrong, made of what those devices get right.
//!
//! Nothing here branches. A driver compiles each operation once for every lane that an invocation
//! carries, so the emulations are written to be short.

mod double;
mod refinements;
mod roots;
mod single;
mod single_roots;
#[cfg(test)]
pub(super) mod tests;
mod usual;
mod usual_roots;

use std::f32::consts::TAU;

pub(super) use self::single_roots::{Operand, single_root};
pub(super) use self::usual::{Bettor, tests_operands};
pub(super) use self::usual_roots::{has_usual, least_radicand};
use crate::ir::{Builder, Elementary, Input, Node, Op, Type, Value};
use crate::numerics::{Floats, Format};
use crate::profile::{Denormals, Profile};

/// The node's value, in operations that the device has and does exactly.
pub(super) fn exactly(ir: &Builder, profile: &Profile, node: Node) -> Value {
    let (op, operands) = (node.op, node.arguments());
    let Some(ty) = operands.first().map(|&x| ir.type_of(x)).filter(|ty| ty.is_float()) else {
        return ir.push(node);
    };
    let floats = Floats::new(ir, Format::of(ty));
    let flushes_singles = profile.denormals == Denormals::Flushed;
    let (flushes, fuses) = match ty {
        Type::F32 => (flushes_singles, profile.fused_mul_add),
        _ => (!profile.keeps_denormals64, profile.fused_mul_add64),
    };
    let is_inexact = flushes || !fuses && matches!(op, Op::FusedMulAdd | Op::FlushingMulAdd);
    let is_large = |x| ir.as_constant(x).is_some_and(|it| it & floats.format.infinity() != 0);
    match (op, operands) {
        (Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot, &[x]) => roots::root(floats, op, x),
        (Op::OrEstimate(function), &[_, x]) if profile.is_fast => estimate(ir, function, x),
        (Op::OrEstimate(_), &[exact, _]) => exact,
        (Op::Floor | Op::Ceil | Op::Truncate | Op::RoundEven, &[x]) if !floats.is_fast() => {
            whole(floats, flushes, op, x)
        }
        // Beside a normal number or beside itself, a denormal compares as a zero does.
        (Op::FloatEqual | Op::FloatLess, &[a, b])
            if flushes && a != b && !is_large(a) && !is_large(b) =>
        {
            floats.compare_bits(op, ir.bitcast(a), ir.bitcast(b))
        }
        (Op::Widen, &[x]) => single::widen(ir, flushes_singles, x),
        (Op::Narrow, &[x]) => single::narrow(ir, flushes_singles, x),
        (Op::FlushingMul | Op::FlushingMulAdd, _) if !is_inexact => {
            flushing(floats, profile.is_fast, operands)
        }
        _ if !is_inexact || !op.may_meet_denormals() => ir.push(node),
        _ if ty == Type::F32 => single::arithmetic(ir, flushes, op, operands),
        _ => double::arithmetic(ir, profile, op, operands),
    }
}

/// The same float, in a form whose value the driver cannot know.
pub(super) fn hide(ir: &Builder, x: Value) -> Value {
    let bits = ir.bitcast(x);
    ir.bitcast(ir.xor(bits, ir.resize(ir.input(Input::Zero), ir.type_of(bits))))
}

/// A product or a multiply-add that flushes its result. A result just short of the smallest normal
/// number is rounded coarsely, so twice that result decides whether it is tiny.
fn flushing(floats: Floats, is_fast: bool, operands: &[Value]) -> Value {
    let (ir, ty) = (floats.ir, floats.format.ty().twin());
    let op = if operands.len() == 2 { Op::FloatMul } else { Op::FusedMulAdd };
    let result = ir.bitcast(ir.op(op, ty, operands));
    let mut is_tiny = floats.is_zero_or_denormal(result);
    if !is_fast {
        let mut doubled = operands.to_vec();
        doubled.iter_mut().step_by(2).for_each(|x| *x = ir.fadd(*x, *x));
        let twice = ir.bitcast(ir.op(op, ty, &doubled));
        is_tiny = ir.or(is_tiny, floats.is_below(twice, 2 * floats.format.smallest_normal()));
    }
    ir.bitcast(ir.select(is_tiny, floats.sign(result), result))
}

/// Rounds to a whole number. Some drivers break `RoundEven`'s ties away from zero, drop the sign of
/// a zero, or leave a double beyond 2^24 untruncated, so most of this is an addition.
fn whole(floats: Floats, flushes: bool, op: Op, x: Value) -> Value {
    let (ir, format, bits) = (floats.ir, floats.format, floats.ir.bitcast(x));
    let signed = |rounded| ir.bitcast(ir.or(rounded, floats.sign(bits)));
    if format == Format::Single && !flushes && op != Op::RoundEven {
        return signed(ir.bitcast(ir.unary(op, x)));
    }
    // From this number on there are no fractions, so adding it rounds to nearest even.
    let limit = format.power(format.fraction_bits() as i32);
    let (magnitude, carrier) = (floats.magnitude(bits), ir.bitcast(floats.bits(limit)));
    let nearest = ir.fsub(ir.fadd(ir.bitcast(magnitude), carrier), carrier);
    let mut rounded = ir.bitcast(nearest);
    if op != Op::RoundEven {
        let goes_away = match op {
            Op::Floor => floats.is_negative(bits),
            Op::Ceil => ir.not(floats.is_negative(bits)),
            _ => ir.bool(false),
        };
        let step = ir.select(goes_away, floats.constant(1.0), floats.constant(-1.0));
        let went_wrong = ir.select(goes_away, ir.lt(rounded, magnitude), ir.gt(rounded, magnitude));
        rounded = ir.select(went_wrong, ir.bitcast(ir.fadd(nearest, ir.bitcast(step))), rounded);
    }
    signed(ir.select(floats.is_below(bits, limit), rounded, magnitude))
}

/// The device's own function. Vulkan bounds the error of a sine only within half a turn of zero.
pub(crate) fn estimate(ir: &Builder, function: Elementary, mut x: Value) -> Value {
    if matches!(function, Elementary::Sin | Elementary::Cos) {
        x = ir.fmul(ir.fsub(x, ir.unary(Op::RoundEven, x)), ir.f32(TAU));
    }
    ir.unary(Op::Estimate(function), x)
}
