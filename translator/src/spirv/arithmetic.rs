//! Operations within one lane.

use spirv::{GlslStd450Op as Glsl, Op as Spv, Word};

use super::writer::{Shape, Writer};
use crate::ir::{Elementary, Function, Node, Op, Type};
use crate::numerics::Format;

enum Form {
    Core(Spv),
    Extended(Glsl),
}

pub(super) fn emit(
    out: &mut Writer,
    function: &Function,
    node: &Node,
    ids: &[Word],
    is_fast: bool,
) -> Word {
    let ty = node.ty;
    let operands: &[Word] = match node.op {
        Op::Pack => return pack(out, function, node, ids),
        Op::Flush => return flush(out, ids[0]),
        Op::Vector => return out.op(Spv::CompositeConstruct, ty, ids),
        Op::Component(index) => return out.component(ids[0], index.into()),
        Op::NativeHalves => &[out.op(Spv::CompositeConstruct, Shape::Floats(2), ids)],
        Op::NativeHalf(half) => {
            let both = out.extended(Glsl::UnpackHalf2x16, Shape::Floats(2), ids);
            return out.op(Spv::CompositeExtract, ty, &[both, half.into()]);
        }
        Op::Low => return out.op(Spv::UConvert, ty, ids),
        Op::High => {
            let pair = out.op(Spv::Bitcast, Shape::Vector(2), ids);
            return out.component(pair, 1);
        }
        // SPIR-V leaves a shift by the width or more undefined.
        Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned => {
            let count = match function[node.arguments()[1]].op {
                Op::Constant(count) => out.u32(count as u32 % ty.bits()),
                _ => {
                    let mask = out.u32(ty.bits() - 1);
                    out.op(Spv::BitwiseAnd, Type::U32, &[ids[1], mask])
                }
            };
            &[ids[0], count]
        }
        Op::ReciprocalEstimate => &[out.constant(Type::F32, 1f32.to_bits().into()), ids[0]],
        _ => ids,
    };
    let id = match form(node.op, ty) {
        Form::Core(op) => out.op(op, ty, operands),
        Form::Extended(op) => out.extended(op, ty, operands),
    };
    if node.op.is_float_arithmetic()
        || !is_fast && matches!(node.op, Op::NativeDivide | Op::NativeRoot)
    {
        out.keep_exact(id);
    }
    id
}

fn flush(out: &mut Writer, bits: Word) -> Word {
    let [exponent, sign] = [Format::Single.infinity(), Format::Single.sign()].map(|mask| {
        let mask = out.constant(Type::U32, mask);
        out.op(Spv::BitwiseAnd, Type::U32, &[bits, mask])
    });
    let zero = out.u32(0);
    let is_tiny = out.op(Spv::IEqual, Type::Bool, &[exponent, zero]);
    out.op(Spv::Select, Type::U32, &[is_tiny, sign, bits])
}

/// Drivers know more about an extension than about its words.
fn pack(out: &mut Writer, function: &Function, node: &Node, ids: &[Word]) -> Word {
    let [low, high] = [0, 1].map(|index| node.arguments()[index]);
    match function.operands(high, Op::ShiftRightSigned) {
        Some([word, count]) if word == low && function.as_constant(count) == Some(31) => {
            out.op(Spv::SConvert, Type::U64, &ids[..1])
        }
        _ if function.as_constant(high) == Some(0) => out.op(Spv::UConvert, Type::U64, &ids[..1]),
        _ => out.pack(ids[0], ids[1]),
    }
}

fn form(op: Op, ty: Type) -> Form {
    use Form::{Core, Extended};
    let logic = |boolean, bitwise| Core(if ty == Type::Bool { boolean } else { bitwise });
    match op {
        Op::Not => logic(Spv::LogicalNot, Spv::Not),
        Op::And => logic(Spv::LogicalAnd, Spv::BitwiseAnd),
        Op::Or => logic(Spv::LogicalOr, Spv::BitwiseOr),
        Op::Xor => logic(Spv::LogicalNotEqual, Spv::BitwiseXor),
        Op::Add => Core(Spv::IAdd),
        Op::Sub => Core(Spv::ISub),
        Op::Mul => Core(Spv::IMul),
        Op::Divide => Core(Spv::UDiv),
        Op::ShiftLeft => Core(Spv::ShiftLeftLogical),
        Op::ShiftRight => Core(Spv::ShiftRightLogical),
        Op::ShiftRightSigned => Core(Spv::ShiftRightArithmetic),
        Op::Equal => Core(Spv::IEqual),
        Op::Less => Core(Spv::ULessThan),
        Op::LessSigned => Core(Spv::SLessThan),
        Op::CountOnes => Core(Spv::BitCount),
        Op::ReverseBits => Core(Spv::BitReverse),
        Op::HighestBit => Extended(Glsl::FindUMsb),
        Op::LowestBit => Extended(Glsl::FindILsb),
        Op::Bitcast => Core(Spv::Bitcast),
        Op::Select => Core(Spv::Select),
        Op::FloatAdd | Op::NormalAdd => Core(Spv::FAdd),
        Op::FloatSub | Op::NormalSub => Core(Spv::FSub),
        Op::FloatMul | Op::NormalMul => Core(Spv::FMul),
        Op::FusedMulAdd | Op::NormalMulAdd => Extended(Glsl::Fma),
        Op::FloatEqual => Core(Spv::FOrdEqual),
        Op::FloatLess => Core(Spv::FOrdLessThan),
        Op::Negate => Core(Spv::FNegate),
        Op::Absolute => Extended(Glsl::FAbs),
        Op::Floor => Extended(Glsl::Floor),
        Op::Ceil => Extended(Glsl::Ceil),
        Op::Truncate => Extended(Glsl::Trunc),
        Op::RoundEven => Extended(Glsl::RoundEven),
        Op::FromSigned | Op::DoubleFromSigned => Core(Spv::ConvertSToF),
        Op::FromUnsigned | Op::DoubleFromUnsigned => Core(Spv::ConvertUToF),
        Op::ToSigned => Core(Spv::ConvertFToS),
        Op::ToUnsigned => Core(Spv::ConvertFToU),
        Op::Widen | Op::Narrow => Core(Spv::FConvert),
        Op::ReciprocalEstimate | Op::NativeDivide => Core(Spv::FDiv),
        Op::NativeMin => Extended(Glsl::NMin),
        Op::NativeMax => Extended(Glsl::NMax),
        Op::NativeHalves => Extended(Glsl::PackHalf2x16),
        Op::NativeRoot => Extended(Glsl::Sqrt),
        Op::ReciprocalRootEstimate => Extended(Glsl::InverseSqrt),
        Op::Estimate(Elementary::Exp2) => Extended(Glsl::Exp2),
        Op::Estimate(Elementary::Log2) => Extended(Glsl::Log2),
        Op::Estimate(Elementary::Sin) => Extended(Glsl::Sin),
        Op::Estimate(Elementary::Cos) => Extended(Glsl::Cos),
        other => unreachable!("{other:?} is legalized away or written elsewhere"),
    }
}
