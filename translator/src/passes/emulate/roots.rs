//! Correctly rounded reciprocals, square roots and reciprocal roots, which Vulkan never promises.
//!
//! Each takes the device's estimate for the significand alone, then corrects it with the exact
//! integer remainder. The remainder is small, so its low bits are all of it.

use crate::ir::{Builder, Op, Type, Value};
use crate::numerics::{Floats, Format, Unrounded};

/// `op` is one of the three, and `x` an IR float.
pub(super) fn root(floats: Floats, op: Op, x: Value) -> Value {
    let (ir, format, x) = (floats.ir, floats.format, floats.ir.bitcast(x));
    let ((normal, field), is_zero) = match format {
        Format::Double => (floats.normalised(x), floats.is_zero(x)),
        _ => ((x, floats.exponent(x)), floats.is_zero_or_denormal(x)),
    };
    let exponent = ir.sub(field, format.bias());
    let odd = if op == Op::Reciprocal { ir.u32(0) } else { ir.and(exponent, 1) };
    let equation = Equation { floats, op, operand: ir.shl(floats.significand(normal), odd) };
    let significand = equation.solve(ir.bitcast(ir.or(floats.fraction(normal), floats.power(odd))));

    let (sign, infinity) = (floats.sign(x), floats.bits(format.infinity()));
    // The significand's leading one adds to the exponent field.
    let assemble = |field| ir.add(floats.as_exponent(ir.sub(field, 1)), significand);
    let inverted = |exponent| ir.sub(ir.u32(format.bias() - 1), exponent);
    let (finite, of_zero, of_infinity) = match (op, format) {
        (Op::Reciprocal, Format::Double) => {
            (equation.rounded(sign, inverted(exponent), significand), infinity, floats.bits(0))
        }
        (Op::Reciprocal, _) => {
            let bits = assemble(inverted(exponent));
            let is_tiny = ir.lt_signed(bits, floats.bits(format.smallest_normal()));
            (ir.select(is_tiny, sign, ir.or(bits, sign)), infinity, floats.bits(0))
        }
        (Op::SquareRoot, _) => {
            (assemble(ir.add(ir.sar(exponent, 1), format.bias())), floats.bits(0), infinity)
        }
        _ => (assemble(inverted(ir.sar(exponent, 1))), infinity, floats.bits(0)),
    };
    let mut result = ir.select(floats.is_finite(x), finite, ir.or(of_infinity, sign));
    if op != Op::Reciprocal {
        result = ir.select(floats.is_negative(x), floats.bits(format.default_nan()), result);
    }
    ir.bitcast(floats.unless_nan(x, ir.select(is_zero, ir.or(of_zero, sign), result)))
}

/// What the result's significand must satisfy, for an operand in [1, 4).
struct Equation<'a> {
    floats: Floats<'a>,
    op: Op,
    /// The operand, in units of the last place of one.
    operand: Value,
}

impl Equation<'_> {
    /// The nearest significand. `x` is the operand as an IR float.
    fn solve(&self, x: Value) -> Value {
        let (ir, format) = (self.floats.ir, self.floats.format);
        let (estimate, slope) = self.estimate(x);
        let binade = format.power(if self.op == Op::SquareRoot { 0 } else { -1 });
        let rough =
            ir.sub(ir.bitcast(estimate), self.floats.bits(binade - format.smallest_normal()));

        // One Newton step, rounded down, leaves only this significand and the next to choose from.
        const MARGIN: u32 = 256;
        let excess = self.excess(ir.shl(rough, 1));
        let places = format.fraction_bits() as i32;
        let weight = match self.op {
            Op::Reciprocal => -places - 1,
            Op::SquareRoot => -places - 3,
            _ if format == Format::Double => 64 - 2 * places - 4,
            _ => -2 * places - 4,
        };
        let (word, weight) = match ir.type_of(excess) {
            Type::U64 => (ir.high(excess), weight + 32),
            _ => (excess, weight),
        };
        let slope = ir.normal_mul(slope, ir.f32(2f32.powi(weight)));
        let error = ir.normal_mul(ir.op(Op::FromSigned, Type::F32, &[word]), slope);
        let step = ir.op(Op::ToSigned, Type::U32, &[ir.normal_sub(ir.f32(MARGIN as f32), error)]);
        let below = ir.sub(ir.add(rough, ir.resize(step, format.ty())), MARGIN);
        let is_past_midpoint = ir.lt_signed(self.excess(ir.or(ir.shl(below, 1), 1)), 0);
        ir.select(is_past_midpoint, ir.add(below, 1), below)
    }

    /// The result to a few units in the last place, and the device's `F32` estimate of the
    /// reciprocal or the reciprocal root. Vulkan promises no more for doubles than for singles.
    fn estimate(&self, x: Value) -> (Value, Value) {
        let (ir, is_root) = (self.floats.ir, self.op != Op::Reciprocal);
        let op = if is_root { Op::ReciprocalRootEstimate } else { Op::ReciprocalEstimate };
        let is_double = self.floats.format == Format::Double;
        let coarse = ir.unary(op, if is_double { ir.op(Op::Narrow, Type::F32, &[x]) } else { x });
        let mut y = coarse;
        if is_double {
            y = (0..2).fold(ir.op(Op::Widen, Type::F64, &[y]), |y, _| {
                let (whole, part) = match is_root {
                    true => (1.5, ir.normal_mul(ir.normal_mul(x, ir.f64(0.5)), y)),
                    false => (2.0, x),
                };
                ir.normal_mul(y, ir.normal_sub(ir.f64(whole), ir.normal_mul(part, y)))
            });
        }
        (if self.op == Op::SquareRoot { ir.normal_mul(x, y) } else { y }, coarse)
    }

    /// A signed integer that grows with a candidate, given in halves of the last place, and is zero
    /// at the exact result. The power of two that a reciprocal aims for is out of its range.
    fn excess(&self, halves: Value) -> Value {
        let (ir, format) = (self.floats.ir, self.floats.format);
        match (self.op, format) {
            (Op::Reciprocal, _) => ir.mul(halves, self.operand),
            (Op::SquareRoot, _) => {
                ir.sub(ir.mul(halves, halves), ir.shl(self.operand, format.fraction_bits() + 2))
            }
            // The upper of two words.
            (_, Format::Double) => {
                let upper = ir.mul(upper_product(ir, halves, halves), self.operand);
                ir.add(upper, upper_product(ir, ir.mul(halves, halves), self.operand))
            }
            _ => {
                let [halves, operand] = [halves, self.operand].map(|x| ir.zero_extend(x));
                ir.mul(ir.mul(halves, halves), operand)
            }
        }
    }

    /// A reciprocal may be denormal, so it is rounded again, knowing which side the truth is on.
    fn rounded(&self, sign: Value, exponent: Value, nearest: Value) -> Value {
        let ir = self.floats.ir;
        let excess = self.excess(ir.shl(nearest, 1));
        let quarter = ir.select(ir.eq(excess, 0), excess, ir.or(ir.sar(excess, 63), 1));
        let (significand, top) =
            (ir.sub(ir.shl(nearest, 2), quarter), Format::Double.fraction_bits() + 2);
        self.floats.round(Unrounded { sign, exponent, significand, top })
    }
}

/// The upper 64 bits of a product of two `U64`.
fn upper_product(ir: &Builder, a: Value, b: Value) -> Value {
    let halves = |x| (ir.and(x, u32::MAX), ir.shr(x, 32));
    let ((a_low, a_high), (b_low, b_high)) = (halves(a), halves(b));
    let (low, high) = halves(ir.add(ir.mul(a_high, b_low), ir.shr(ir.mul(a_low, b_low), 32)));
    let carry = ir.shr(ir.add(ir.mul(a_low, b_high), low), 32);
    ir.add(ir.add(ir.mul(a_high, b_high), high), carry)
}
