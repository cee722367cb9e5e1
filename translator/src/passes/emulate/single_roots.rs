//! Reciprocals and roots of all singles, for a device that has short forms of the ordinary ones.

use super::refinements::Refiner;
use super::usual_roots::{has_usual, least_radicand};
use crate::ir::{Builder, Op, Value};
use crate::numerics::{Floats, Format};
use crate::profile::Profile;

/// What is certain of an operand.
#[derive(Clone, Copy, Debug)]
pub(in crate::passes) struct Operand {
    pub is_flushed: bool,
    /// Any quiet NaN could stand for one that it holds.
    pub leaves_nan_open: bool,
}

/// `op` is one of the three, and `x` an IR float.
pub(in crate::passes) fn single_root(
    ir: &Builder,
    profile: &Profile,
    op: Op,
    (x, known): (Value, Operand),
) -> Option<Value> {
    let (fp, format) = (Floats::new(ir, Format::Single), Format::Single);
    let by = Refiner { fp, profile };
    if !has_usual(profile, format) || op == Op::Reciprocal && !profile.exact_division {
        return None;
    }
    let bits = if known.is_flushed { ir.bitcast(x) } else { ir.unary(Op::Flush, ir.bitcast(x)) };
    let (x, least, infinity) = (ir.bitcast(bits), format.smallest_normal(), format.infinity());
    let result = if op == Op::Reciprocal {
        let size = ir.bitcast(fp.magnitude(bits));
        let is_tiny = ir.flt(ir.f32(f32::MIN_POSITIVE.recip()), size);
        ir.select(is_tiny, fp.sign(bits), ir.bitcast(by.reciprocal(x)))
    } else {
        let (usual, of_an_end) = match op {
            Op::SquareRoot => (square_root(by, x), bits),
            _ => (by.reciprocal_root(x)?.0, ir.xor(bits, fp.bits(infinity))),
        };
        let is_usual = ir.lt(ir.sub(bits, fp.bits(least)), fp.bits(infinity - least));
        // A negative zero is above this too.
        let has_root = ir.flt(ir.f32(-f32::MIN_POSITIVE), x);
        let special = ir.select(has_root, of_an_end, fp.bits(format.default_nan()));
        ir.select(is_usual, ir.bitcast(usual), special)
    };
    Some(ir.bitcast(if known.leaves_nan_open { result } else { fp.unless_nan(bits, result) }))
}

/// Of a normal number. The remainder of a tiny one would be a denormal.
fn square_root(by: Refiner, x: Value) -> Value {
    let ir = by.fp.ir;
    if by.profile.exact_root {
        return ir.unary(Op::NativeRoot, x);
    }
    let is_tiny = ir.flt(x, ir.bitcast(by.fp.bits(least_radicand(Format::Single))));
    let scaled = |x, power| ir.select(is_tiny, ir.normal_mul(x, by.number(2f64.powi(power))), x);
    let x = scaled(x, 64);
    scaled(by.square_root(x, ir.bitcast(x)), -32)
}
