//! Local identities, applied as each node is built. None of them changes a bit of any result.

use super::{Builder, Given, Input, Node, Op, QUAD, Type, Value, evaluate, identities};

/// How far one fold may lead to another, which bounds the stack.
const MAX_NESTING: u32 = 8;

/// A simpler value for the node, if there is one.
pub(super) fn fold(ir: &Builder, node: &Node) -> Option<Value> {
    let is_off = || ir.as_constant(node.arguments()[0]) == Some(0);
    if node.op.is_conditional() && is_off() {
        return Some(ir.constant(if node.ty == Type::Void { Type::Bool } else { node.ty }, 0));
    }
    let plain = constants(ir, node).or_else(|| match *node.arguments() {
        [a] => unary(ir, node, a),
        [a, b] => binary(ir, node, a, b).or_else(|| masks(ir, node.op, a, b)),
        [condition, a, b] if node.op == Op::Select => select(ir, condition, a, b),
        _ => None,
    });
    let goes_on = ir.traits().has_identities && ir.nesting() <= MAX_NESTING;
    plain.or_else(|| goes_on.then(|| identities::simplify(ir, node))?)
}

fn constants(ir: &Builder, node: &Node) -> Option<Value> {
    let first = *node.arguments().first()?;
    let mut bits = [0; 3];
    for (bits, &argument) in bits.iter_mut().zip(node.arguments()) {
        *bits = ir.as_constant(argument)?;
    }
    Some(ir.constant(node.ty, evaluate(node.op, ir.type_of(first), bits)?))
}

fn unary(ir: &Builder, node: &Node, a: Value) -> Option<Value> {
    let inner = ir.node(a);
    Some(match (node.op, inner.op) {
        (Op::Same, _) | (Op::Flush, Op::Flush) => a,
        (Op::Any, _) if ir.lanes() == 1 || ir.is_uniform(a) => a,
        (Op::Ballot, _) if ir.lanes() == 1 => ir.bit(a),
        (Op::Quad(_), Op::Constant(_)) => a,
        (Op::Component(index), Op::Vector) => inner.arguments()[usize::from(index)],
        (Op::Discard, Op::Constant(0)) => a,
        (Op::QuadAny, _) => return whole_quads(ir, a),
        (Op::NativeHalf(half), Op::NativeHalves) => inner.arguments()[usize::from(half)],
        (Op::Not, Op::Not)
        | (Op::Bitcast, Op::Bitcast)
        | (Op::Low, Op::Pack)
        | (Op::LaneBit, Op::Ballot) => inner.arguments()[0],
        (Op::High, Op::Pack) => inner.arguments()[1],
        (Op::Ballot, Op::LaneBit) => inner.arguments()[0],
        (Op::Not, Op::Ballot) => ir.ballot(ir.not(inner.arguments()[0])),
        (Op::Ballot, Op::Constant(holds)) => ir.constant(node.ty, holds.wrapping_neg()),
        (Op::LaneBit, Op::Constant(mask)) if mask == 0 || mask == inner.ty.all_ones() => {
            ir.bool(mask != 0)
        }
        _ => return None,
    })
}

fn binary(ir: &Builder, node: &Node, a: Value, b: Value) -> Option<Value> {
    let commutes = matches!(node.op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Equal);
    let (a, b) = if commutes && ir.as_constant(a).is_some() { (b, a) } else { (a, b) };
    let all = node.ty.all_ones();
    let (left, right) = (ir.node(a), ir.node(b));
    Some(match (node.op, right.op) {
        (Op::Or | Op::Xor | Op::Add | Op::Sub, Op::Constant(0))
        | (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, Op::Constant(0))
        | (Op::Mul | Op::Divide, Op::Constant(1)) => a,
        (Op::And | Op::Mul, Op::Constant(0)) => b,
        (Op::And, Op::Constant(bits)) if bits == all => a,
        (Op::Or, Op::Constant(bits)) if bits == all => b,
        (Op::And | Op::Or, _) if a == b => a,
        (Op::Equal, Op::Constant(0)) if left.op == Op::Ballot => {
            ir.not(ir.any(left.arguments()[0]))
        }
        (Op::Pack, Op::High) if left.op == Op::Low && left.arguments() == right.arguments() => {
            left.arguments()[0]
        }
        (Op::ReadLane | Op::Shuffle(_), _) if ir.is_uniform(a) || ir.lanes() == 1 => a,
        (Op::Shuffle(..=QUAD), _) if is_same_in_quad(ir, a) => a,
        (Op::Interpolate(parameter), Op::Input(Input::Given(Given::Barycentric(way, 1)))) => {
            let [first] = ir.operands(a, Op::Partial(parameter))?;
            (first == ir.given(Given::Barycentric(way, 0))).then_some(())?;
            ir.given(Given::Parameter(parameter, way))
        }
        (_, Op::Constant(constant)) if left.ty.is_integer() => {
            return with_known_bits(ir, node.op, a, constant);
        }
        _ => return None,
    })
}

/// Whether it is plain that the lanes of each quad agree on a value.
fn is_same_in_quad(ir: &Builder, value: Value) -> bool {
    let node = ir.node(value);
    match (node.op, node.arguments()) {
        (Op::Constant(_) | Op::QuadAny, _) => true,
        // With one lane, a value that counts as the wave's is only the invocation's.
        _ if ir.lanes() == 1 => false,
        (Op::Less, &[lane, count]) if ir.node(lane).op == Op::Input(Input::Workitem) => {
            ir.as_constant(count).is_some_and(|count| count.is_multiple_of(QUAD.into()))
        }
        (Op::Select, &[condition, a, b]) if ir.as_constant(a).and(ir.as_constant(b)).is_some() => {
            node.ty != Type::Bool && is_same_in_quad(ir, condition)
        }
        _ => ir.is_uniform(value),
    }
}

/// Where a condition holds somewhere in the quad. No quad has only helpers.
fn whole_quads(ir: &Builder, condition: Value) -> Option<Value> {
    if is_same_in_quad(ir, condition) {
        return Some(condition);
    }
    let [helps, zero] = [ir.given(Given::IsHelper), ir.u32(0)];
    let is_covered = |it| ir.operands(it, Op::Equal) == Some([helps, zero]);
    match ir.operands(condition, Op::And) {
        Some([lanes, pixels]) if is_covered(pixels) && is_same_in_quad(ir, lanes) => Some(lanes),
        _ => is_covered(condition).then(|| ir.bool(true)),
    }
}

/// An operation with a constant, given what is known of its other operand's bits. Above all this
/// undoes the packing of 16-bit results when they are read again.
fn with_known_bits(ir: &Builder, op: Op, a: Value, constant: u64) -> Option<Value> {
    let (inner, known) = (ir.node(a), ir.known(a));
    let count = constant as u32 % inner.ty.bits();
    let wanted = match op {
        Op::And if known.most() & !constant == 0 => return Some(a),
        Op::Less if known.most() < constant => return Some(ir.bool(true)),
        Op::Equal if constant & known.zeros | !constant & known.ones != 0 => {
            return Some(ir.bool(false));
        }
        Op::And => constant,
        Op::ShiftRight => u64::MAX << count,
        _ => return None,
    };
    let &[x, y] = inner.arguments() else { return None };
    if ir.nesting() > MAX_NESTING {
        return None;
    }
    let is_absent = |value| ir.known(value).most() & wanted == 0;
    let remaining = match inner.op {
        Op::Or if is_absent(x) => y,
        Op::Or if is_absent(y) => x,
        Op::And if ir.known(y).ones & wanted == wanted & inner.ty.all_ones() => x,
        Op::ShiftLeft if op == Op::ShiftRight && ir.as_constant(y) == Some(count.into()) => {
            return Some(ir.and(x, ir.constant(inner.ty, inner.ty.all_ones() >> count)));
        }
        _ => return None,
    };
    let operand = if op == Op::And { ir.constant(inner.ty, constant) } else { ir.u32(count) };
    Some(ir.op(op, inner.ty, &[remaining, operand]))
}

/// Keeps logic on masks in its boolean form, so that a ballot survives only where its bits are
/// really read.
fn masks(ir: &Builder, op: Op, a: Value, b: Value) -> Option<Value> {
    let is_mask = |value| ir.node(value).op == Op::Ballot;
    let is_logic = matches!(op, Op::And | Op::Or | Op::Xor);
    (is_logic && (is_mask(a) || is_mask(b)) && ir.is_uniform(a) && ir.is_uniform(b))
        .then(|| ir.ballot(ir.op(op, Type::Bool, &[ir.lane_bit(a), ir.lane_bit(b)])))
}

fn select(ir: &Builder, condition: Value, a: Value, b: Value) -> Option<Value> {
    if let Some(holds) = ir.as_constant(condition) {
        return Some(if holds != 0 { a } else { b });
    }
    if a == b {
        return Some(a);
    }
    if ir.type_of(a) == Type::Bool && [a, b].map(|it| ir.as_constant(it)) == [Some(1), Some(0)] {
        return Some(condition);
    }
    let other = ir.node(b);
    match *other.arguments() {
        [inner, _, older] if other.op == Op::Select && inner == condition => {
            Some(ir.select(condition, a, older))
        }
        _ => None,
    }
}
