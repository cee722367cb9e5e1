//! Algebra that undoes what the guest's instruction set forces on a compiler: 64-bit arithmetic in
//! halves, and control flow as arithmetic on masks.

use super::{Builder, Node, Op, Type, Value};

/// A simpler value for the node, if there is one.
pub(super) fn simplify(ir: &Builder, node: &Node) -> Option<Value> {
    if ir.traits().has_signs && (node.op.is_float_arithmetic() || node.op == Op::FloatLess) {
        let signed = node.map_arguments(|x| with_sign(ir, x).unwrap_or(x));
        return (signed != *node).then(|| ir.push(signed));
    }
    let &[a, b] = node.arguments() else { return None };
    match (node.op, node.ty) {
        (Op::Pack, _) => joined(ir, a, b),
        (Op::And | Op::Or | Op::Xor, Type::Bool) => {
            logic(ir, node.op, a, b).or_else(|| logic(ir, node.op, b, a))
        }
        (Op::Equal | Op::Less | Op::LessSigned, _) => comparison(ir, node.op, a, b),
        (Op::Sub | Op::Xor, _) if a == b => Some(ir.constant(node.ty, 0)),
        (Op::Add | Op::Mul | Op::And | Op::Or, _) if ir.as_constant(a).is_some() => {
            Some(ir.op(node.op, node.ty, &[b, a]))
        }
        (_, Type::U32 | Type::U64) => with_constant(ir, node, a, ir.as_constant(b)?),
        _ => None,
    }
}

fn with_sign(ir: &Builder, x: Value) -> Option<Value> {
    let ([bits], sign) = (ir.operands(x, Op::Bitcast)?, 1 << (ir.type_of(x).bits() - 1));
    let changed =
        |op, mask| ir.operands(bits, op).filter(|&[_, it]| ir.as_constant(it) == Some(mask));
    if let Some([inner, _]) = changed(Op::Xor, sign) {
        return Some(ir.unary(Op::Negate, ir.bitcast(inner)));
    }
    changed(Op::And, sign - 1).map(|[inner, _]| ir.unary(Op::Absolute, ir.bitcast(inner)))
}

fn with_constant(ir: &Builder, node: &Node, a: Value, constant: u64) -> Option<Value> {
    let number = |bits| ir.constant(node.ty, bits);
    Some(match node.op {
        Op::Sub => ir.add(a, number(constant.wrapping_neg())),
        Op::Add => {
            let [base, first] = ir.operands(a, Op::Add)?;
            ir.add(base, number(ir.as_constant(first)?.wrapping_add(constant)))
        }
        Op::Mul if constant.is_power_of_two() => ir.shl(a, constant.ilog2()),
        Op::Divide if constant.is_power_of_two() => ir.shr(a, constant.ilog2()),
        // Compilers extend and scale an index at once, by shifting it down from a high word.
        Op::ShiftRight | Op::ShiftRightSigned if constant <= 32 => {
            let [low, index] = ir.operands(a, Op::Pack)?;
            ir.as_constant(low).filter(|&low| low == 0)?;
            ir.shl(ir.extend(index, node.op == Op::ShiftRightSigned), 32 - constant as u32)
        }
        _ => return None,
    })
}

fn comparison(ir: &Builder, op: Op, a: Value, b: Value) -> Option<Value> {
    if a == b || op == Op::Less && ir.as_constant(b) == Some(0) {
        return Some(ir.bool(op == Op::Equal));
    }
    let is_word = |value| ir.known(value).most() <= u32::MAX.into();
    if ir.type_of(a) == Type::U64 && is_word(a) && is_word(b) {
        let op = if op == Op::Equal { op } else { Op::Less };
        return Some(ir.op(op, Type::Bool, &[ir.low(a), ir.low(b)]));
    }
    // A boolean that has been through a register.
    let (choice, constant) = if ir.as_constant(a).is_some() { (b, a) } else { (a, b) };
    let [condition, x, y] = ir.operands(choice, Op::Select).filter(|_| op == Op::Equal)?;
    let constant = ir.as_constant(constant)?;
    Some(match [ir.as_constant(x)? == constant, ir.as_constant(y)? == constant] {
        [true, false] => condition,
        [false, true] => ir.not(condition),
        [both, _] => ir.bool(both),
    })
}

/// If `both` is `one` and something else, that.
fn besides(ir: &Builder, op: Op, both: Value, one: Value) -> Option<Value> {
    let [x, y] = ir.operands(both, op)?;
    if x == one { Some(y) } else { (y == one).then_some(x) }
}

fn logic(ir: &Builder, op: Op, a: Value, b: Value) -> Option<Value> {
    if op == Op::Xor && ir.as_constant(b) == Some(1) {
        return Some(ir.not(a));
    }
    if op == Op::Xor && a == b {
        return Some(ir.bool(false));
    }
    if let Some([negated]) = ir.operands(b, Op::Not) {
        if negated == a {
            return Some(ir.bool(op != Op::And));
        }
        let rest = besides(ir, Op::And, negated, a).filter(|_| op == Op::And)?;
        return Some(ir.and(a, ir.not(rest)));
    }
    if let Some(rest) = besides(ir, Op::And, b, a) {
        return Some(match op {
            Op::And => b,
            Op::Or => a,
            _ => ir.and(a, ir.not(rest)),
        });
    }
    // The lanes of a branch's two arms.
    let ([whole, then], [other_whole, otherwise]) =
        (ir.operands(a, Op::And)?, ir.operands(b, Op::And)?);
    (whole == other_whole && ir.operands(otherwise, Op::Not) == Some([then]))
        .then(|| if op == Op::And { ir.bool(false) } else { whole })
}

/// The 64-bit operation that gave these two words.
fn joined(ir: &Builder, low: Value, high: Value) -> Option<Value> {
    if let (Some([condition, a, b]), Some([other, c, d])) =
        (ir.operands(low, Op::Select), ir.operands(high, Op::Select))
        && condition == other
    {
        return Some(ir.select(condition, ir.pack(a, c), ir.pack(b, d)));
    }
    let zero = ir.u32(0);
    let (rest, carry, op) = match (ir.operands(high, Op::Add), ir.operands(high, Op::Sub)) {
        (Some([rest, carry]), _) => (rest, carry, Op::Add),
        (_, Some([rest, borrow])) => (rest, borrow, Op::Sub),
        _ => (zero, high, Op::Add),
    };
    let flag = |carry| {
        let [flag, set, clear] = ir.operands(carry, Op::Select)?;
        (ir.as_constant(set) == Some(1) && clear == zero).then_some(ir.operands(flag, Op::Less)?)
    };
    // A constant changes places with the carry.
    let swapped = || Some((carry, flag(rest).filter(|_| op == Op::Add)?));
    let (rest, [left, right]) = flag(carry).map(|it| (rest, it)).or_else(swapped)?;
    let [a, b] = if op == Op::Add {
        let terms = ir.operands(low, Op::Add)?;
        (left == low && terms.contains(&right)).then_some(terms)?
    } else {
        (ir.operands(low, Op::Sub)? == [left, right]).then_some([left, right])?
    };
    // Either way of pairing the words gives the same sum, but only one gives back its operands.
    let fit = |[c, d]: [Value; 2]| belongs(ir, a, c) + belongs(ir, b, d);
    let halves = ir.operands(rest, op).into_iter().chain([[rest, zero]]);
    let ways =
        halves.flat_map(|[c, d]| [[c, d], [d, c]].into_iter().take(1 + usize::from(op == Op::Add)));
    let [c, d] = ways.reduce(|best, way| if fit(way) > fit(best) { way } else { best })?;
    // Two parameters look alike until the redundant ones have gone.
    let is_parameter = |it| matches!(ir.node(it).op, Op::Parameter(_));
    if op == Op::Add && is_parameter(a) && is_parameter(b) && c != d && fit([c, d]) == fit([d, c]) {
        return None;
    }
    Some(ir.op(op, Type::U64, &[ir.pack(a, c), ir.pack(b, d)]))
}

/// How much two words look like the halves of one value.
fn belongs(ir: &Builder, low: Value, high: Value) -> u32 {
    let (first, second) = (ir.node(low), ir.node(high));
    match (first.op, second.op) {
        (Op::Low, Op::High) if first.arguments() == second.arguments() => 4,
        (_, Op::ShiftRightSigned) if second.arguments()[0] == low => 4,
        (Op::Input(one), Op::Input(other)) if one.next() == Some(other) => 4,
        (Op::GuestLoad(_), Op::GuestLoad(_)) if first.arguments() == second.arguments() => 4,
        (Op::Constant(_), Op::Constant(_)) => 3,
        (Op::Parameter(one), Op::Parameter(other)) if one == other => 3,
        (Op::Add | Op::Sub | Op::Select, _) if first.op == second.op => 2,
        (_, Op::Constant(0)) => 1,
        _ => 0,
    }
}
