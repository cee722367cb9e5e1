//! Checks the rules that the passes and back ends rely on: types, scopes and dominance.

use super::{
    Access, Action, Atomic, BlockId, Compound, Flow, Function, Node, Op, Scope, Scopes, Type,
};

/// The error describes the first broken rule.
pub(crate) fn validate(function: &Function) -> Result<(), String> {
    let scopes = Scopes::of(function);
    let order = function.reverse_postorder();
    for &block in &order {
        for &value in &function[block].body {
            let node = &function[value];
            if !is_well_typed(function, node) {
                return Err(format!("{block}: {value:?} = {:?} is ill typed", node.op));
            }
            let uniform = match node.op {
                Op::LaneBit | Op::Spend => node.arguments(),
                Op::ReadLane => &node.arguments()[1..],
                op if op.access().is_some_and(|access| access.by == Scope::Wave) => {
                    node.arguments()
                }
                _ => &[],
            };
            if scopes.widest(uniform) == Scope::Lane {
                return Err(format!("{block}: {value:?} = {:?} needs a uniform value", node.op));
            }
        }
        let is_wider = |&&it: &&super::Value| {
            (function[it].op, scopes[it]) == (Op::Parameter(Scope::Wave), Scope::Lane)
        };
        if let Some(parameter) = function[block].parameters.iter().find(is_wider) {
            return Err(format!("{block}: {parameter:?} was declared uniform"));
        }
        let terminator = &function[block].terminator;
        if let Some(condition) = terminator.condition()
            && (function[condition].ty, scopes[condition]) != (Type::Bool, Scope::Wave)
        {
            return Err(format!("{block}: the condition is not a uniform boolean"));
        }
        for edge in terminator.edges() {
            if edge.target == BlockId::ENTRY
                || edge.arguments.len() != function[edge.target].parameters.len()
                || function.bindings(edge).any(|(to, from)| function[to].ty != function[from].ty)
            {
                return Err(format!("{block}: the edge does not fit {}", edge.target));
            }
        }
    }
    definitions_dominate_uses(function)
}

fn is_well_typed(function: &Function, node: &Node) -> bool {
    use Type::{Bool, F32, F64, U32, U64, Void, Words};
    let types: Vec<Type> = node.arguments().iter().map(|&value| function[value].ty).collect();
    let is = |arguments: &[Type], result: Type| types == arguments && node.ty == result;
    let (ty, first) = (node.ty, types.first().copied().unwrap_or(Void));
    let floats = |count: usize| ty.is_float() && is(&[ty; 3][..count], ty);
    match node.op {
        Op::Constant(_) | Op::Input(_) | Op::Parameter(_) => false,
        Op::Same => is(&[ty], ty),
        Op::Not => !ty.is_float() && is(&[ty], ty),
        Op::And | Op::Or | Op::Xor => !ty.is_float() && is(&[ty, ty], ty),
        Op::Add | Op::Sub | Op::Mul | Op::Divide => ty.is_integer() && is(&[ty, ty], ty),
        Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned => {
            ty.is_integer() && is(&[ty, U32], ty)
        }
        Op::Equal | Op::Less | Op::LessSigned => first.is_integer() && is(&[first; 2], Bool),
        Op::CountOnes | Op::ReverseBits | Op::HighestBit | Op::LowestBit => is(&[U32], U32),
        Op::Pack => is(&[U32, U32], U64),
        Op::Low | Op::High => is(&[U64], U32),
        Op::Bitcast => ty != ty.twin() && is(&[ty.twin()], ty),
        Op::Select => is(&[Bool, ty, ty], ty),
        Op::FloatAdd | Op::FloatSub | Op::FloatMul | Op::FlushingMul => floats(2),
        Op::NormalAdd | Op::NormalSub | Op::NormalMul => floats(2),
        Op::FusedMulAdd | Op::FlushingMulAdd | Op::NormalMulAdd => floats(3),
        Op::AbruptMulAdd => is(&[F32; 3], F32),
        Op::Flush => is(&[U32], U32),
        Op::FloatEqual | Op::FloatLess => first.is_float() && is(&[first; 2], Bool),
        Op::Negate | Op::Absolute => floats(1),
        Op::Floor | Op::Ceil | Op::Truncate | Op::RoundEven => floats(1),
        Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot => floats(1),
        Op::NativeRoot | Op::ReciprocalRootEstimate => floats(1),
        Op::NativeDivide | Op::NativeMin | Op::NativeMax => floats(2),
        Op::NativeHalves => is(&[F32; 2], U32),
        Op::NativeHalf(_) => is(&[U32], F32),
        Op::ReciprocalEstimate | Op::Estimate(_) => is(&[F32], F32),
        Op::Compound(it) => {
            first.is_integer()
                && match it {
                    Compound::DivisionScale | Compound::DivisionFixUp => is(&[first; 3], first),
                    Compound::DivisionFlag => is(&[first; 2], Bool),
                    Compound::DivisionScaleBack => is(&[first, first, first, Bool], first),
                    Compound::Class => is(&[first, U32], Bool),
                    Compound::Ldexp => is(&[first, U32], first),
                    Compound::Fraction => is(&[first], first),
                    Compound::Exponent => is(&[first], U32),
                }
        }
        Op::Usual(_) => types.iter().all(|it| it.bits() == ty.bits()),
        Op::OrEstimate(_) => is(&[F32; 2], F32),
        Op::FromSigned | Op::FromUnsigned => is(&[U32], F32),
        Op::DoubleFromSigned | Op::DoubleFromUnsigned => is(&[U32], F64),
        Op::ToSigned | Op::ToUnsigned => first.is_float() && is(&[first], U32),
        Op::Widen => is(&[F32], F64),
        Op::Narrow => is(&[F64], F32),
        Op::Ballot => is(&[Bool], function.mask_type()),
        Op::LaneBit => is(&[function.mask_type()], Bool),
        Op::Any | Op::QuadAny => is(&[Bool], Bool),
        Op::Quad(_) | Op::Partial(_) | Op::Unknown => is(&[U32], U32),
        Op::Interpolate(_) => is(&[U32, U32], U32),
        Op::Output(_) => is(&[Bool, U32], Void),
        Op::Vector => is(&[U32; 4], Words),
        Op::Component(_) => is(&[Words], U32),
        Op::Image(it) => match it.action {
            Action::Write => is(&[Bool, Words, Words], Void),
            Action::Atomic(_) => is(&[Bool, Words, Words], U32),
            _ => ty == Words && types.iter().all(|&it| it == Words),
        },
        Op::ReadLane | Op::Shuffle(_) => is(&[U32, U32], U32),
        Op::Load(it) => is(&[it.space.address_type()], it.width.ty()),
        Op::GuestLoad(it) => is(&with_pieces(it, 0), it.width.ty()),
        Op::Store(it) => (1..=4).any(|count| is(&with_pieces(it, count), Void)),
        Op::Atomic(Atomic::CompareSwap, it) => is(&with_pieces(it, 2), it.width.ty()),
        Op::Atomic(_, it) => is(&with_pieces(it, 1), it.width.ty()),
        Op::Fence(_) | Op::Prepaid => is(&[], Void),
        Op::Lose(_) | Op::Discard => is(&[Bool], Void),
        Op::Spend | Op::Written(_) | Op::Note { .. } => is(&[U32], Void),
        Op::Step(_) => is(&[function.mask_type()], Void),
        Op::TableWord => is(&[U32], U32),
        Op::Check(it) => is(&[Bool, it.space.address_type()], Bool),
        Op::Fault(_) => is(&[Bool, U64], Void),
    }
}

fn with_pieces(access: Access, count: usize) -> Vec<Type> {
    [vec![Type::Bool, access.space.address_type()], vec![access.width.ty(); count]].concat()
}

fn definitions_dominate_uses(function: &Function) -> Result<(), String> {
    let (flow, homes) = (Flow::of(function), function.homes());
    for &block in &flow.order {
        let is_visible = |used: &super::Value| {
            function[*used].op.floats()
                || homes[used.index()].is_some_and(|home| flow.dominates(home, block))
        };
        if let Some(used) = function.uses(block).find(|used| !is_visible(used)) {
            return Err(format!("{block}: {used:?} is not defined on every path here"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Input};

    fn complaint(build: impl FnOnce(&Builder)) -> String {
        let ir = Builder::new(64);
        build(&ir);
        validate(&ir.finish()).unwrap_err()
    }

    #[test]
    fn mixed_types_are_rejected() {
        let message = complaint(|ir| _ = ir.add(ir.input(Input::Wave), ir.u64(5)));
        assert!(message.contains("ill typed"), "{message}");
    }

    #[test]
    fn a_divergent_branch_is_rejected() {
        let message = complaint(|ir| {
            ir.branch(ir.eq(ir.input(Input::Lane), 0), ir.new_block(), ir.new_block())
        });
        assert!(message.contains("uniform"), "{message}");
    }

    #[test]
    fn a_value_from_one_arm_is_not_visible_after_the_join() {
        let message = complaint(|ir| {
            let (arm, join) = (ir.new_block(), ir.new_block());
            ir.branch(ir.eq(ir.input(Input::Wave), 0), arm, join);
            ir.switch_to(arm);
            let sum = ir.add(ir.input(Input::Wave), 1);
            ir.jump(join);
            ir.switch_to(join);
            ir.not(sum);
        });
        assert!(message.contains("every path"), "{message}");
    }
}
