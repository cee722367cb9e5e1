//! What each operation computes in one lane, in the host's arithmetic. The interpreter and the
//! constant folder share it.

use super::{Op, Type};
use crate::numerics::Format;

/// Applies a lane-wise operation to bit patterns. `ty` is the type of its first argument. Gives
/// `None` for operations that involve other lanes, memory or the host.
#[inline]
pub(crate) fn evaluate(op: Op, ty: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
    let all = ty.all_ones();
    let count = b as u32 % ty.bits();
    let spare = 64 - ty.bits();
    let signed = |bits: u64| (bits << spare) as i64 >> spare;
    Some(match op {
        Op::Not => !a & all,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b) & all,
        Op::Sub => a.wrapping_sub(b) & all,
        Op::Mul => a.wrapping_mul(b) & all,
        Op::Divide => a.checked_div(b)?,
        Op::ShiftLeft => (a << count) & all,
        Op::ShiftRight => a >> count,
        Op::ShiftRightSigned => (signed(a) >> count) as u64 & all,
        Op::Equal => (a == b).into(),
        Op::Less => (a < b).into(),
        Op::LessSigned => (signed(a) < signed(b)).into(),
        Op::CountOnes => a.count_ones().into(),
        Op::ReverseBits => a.reverse_bits() >> spare,
        Op::HighestBit => a.checked_ilog2().map_or(all, u64::from),
        Op::LowestBit if a == 0 => all,
        Op::LowestBit => a.trailing_zeros().into(),
        Op::Pack => a | b << 32,
        Op::Low => a & Type::U32.all_ones(),
        Op::High => a >> 32,
        Op::Bitcast | Op::OrEstimate(_) => a,
        Op::Select => [c, b][usize::from(a != 0)],
        Op::Flush if f32::from_bits(a as u32).is_subnormal() => a & Format::Single.sign(),
        Op::Flush => a,
        Op::FromSigned => (a as i32 as f32).to_bits().into(),
        Op::FromUnsigned => (a as u32 as f32).to_bits().into(),
        Op::DoubleFromSigned => f64::from(a as i32).to_bits(),
        Op::DoubleFromUnsigned => f64::from(a as u32).to_bits(),
        Op::Widen => f64::from(f32::from_bits(a as u32)).to_bits(),
        Op::Narrow => (f64::from_bits(a) as f32).to_bits().into(),
        _ if ty == Type::F32 => single(op, [a, b, c])?,
        _ if ty == Type::F64 => double(op, [a, b, c])?,
        _ => return None,
    })
}

/// Declares the operations that both float types have.
macro_rules! float_operations {
    ($name:ident, $float:ty, $format:expr) => {
        fn $name(op: Op, operands: [u64; 3]) -> Option<u64> {
            let [a, b, c] = operands.map(|bits| <$float>::from_bits(bits as _));
            // Twice a result that is nearly normal has been rounded to full precision.
            let unless_tiny = |result: $float, twice: $float| {
                let is_tiny = result.is_subnormal() || twice.abs() < 2.0 * <$float>::MIN_POSITIVE;
                if is_tiny { <$float>::copysign(0.0, result) } else { result }
            };
            let flush = |x: $float| if $format == Format::Single { unless_tiny(x, 1.0) } else { x };
            let result = match op {
                Op::FloatEqual => return Some((a == b).into()),
                Op::FloatLess => return Some((a < b).into()),
                Op::ToSigned => return Some((a as i32 as u32).into()),
                Op::ToUnsigned => return Some((a as u32).into()),
                Op::FloatAdd | Op::NormalAdd => a + b,
                Op::FloatSub | Op::NormalSub => a - b,
                Op::FloatMul | Op::NormalMul => a * b,
                Op::FusedMulAdd | Op::NormalMulAdd => a.mul_add(b, c),
                Op::FlushingMul => unless_tiny(a * b, 2.0 * a * b),
                Op::FlushingMulAdd => unless_tiny(a.mul_add(b, c), (2.0 * a).mul_add(b, 2.0 * c)),
                Op::AbruptMulAdd => {
                    let flushed = [a, b, c].map(|x| flush(x).to_bits().into());
                    return $name(Op::FlushingMulAdd, flushed);
                }
                Op::NativeDivide => a / b,
                Op::NativeRoot => a.sqrt(),
                Op::Negate => -a,
                Op::Absolute => a.abs(),
                Op::Floor => a.floor(),
                Op::Ceil => a.ceil(),
                Op::Truncate => a.trunc(),
                Op::RoundEven => a.round_ties_even(),
                Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot if a.is_nan() => {
                    return Some(operands[0] | $format.quiet());
                }
                Op::SquareRoot | Op::ReciprocalRoot if flush(a) < 0.0 => {
                    return Some($format.default_nan());
                }
                Op::Reciprocal | Op::ReciprocalEstimate => flush(flush(a).recip()),
                Op::SquareRoot => flush(a).sqrt(),
                // No root of an `f32` lies so near a tie that rounding twice would matter.
                Op::ReciprocalRoot | Op::ReciprocalRootEstimate => {
                    reciprocal_root(flush(a).into()) as $float
                }
                _ => return None,
            };
            Some(result.to_bits().into())
        }
    };
}

float_operations!(single, f32, Format::Single);
float_operations!(double, f64, Format::Double);

/// The correctly rounded `1 / sqrt(x)`, which the host lacks.
fn reciprocal_root(x: f64) -> f64 {
    let guess = x.sqrt().recip();
    if !guess.is_normal() {
        return guess;
    }
    let significand = |x: f64| {
        let unit = Format::Double.smallest_normal();
        let normal = if x.is_normal() { x } else { x / f64::EPSILON };
        u128::from(normal.to_bits() % unit + unit)
    };
    // Whether `x * midpoint^2 < 1`. The two sides are close, so the low 128 bits of the product,
    // in which the one is a zero, hold their difference.
    let is_past_midpoint_above = |y: f64| {
        let midpoint = 2 * significand(y) + 1;
        (significand(x).wrapping_mul(midpoint * midpoint) as i128) < 0
    };
    let mut root = guess.next_down().next_down();
    while is_past_midpoint_above(root) {
        root = root.next_up();
    }
    root
}
