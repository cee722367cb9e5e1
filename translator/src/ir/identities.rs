//! Algebra that undoes what the guest's instruction set forces on a compiler: 64-bit arithmetic in
//! halves, and control flow as arithmetic on masks.

use super::{Builder, Given, Input, Node, Op, Type, Value};

/// A simpler value for the node, if there is one.
pub(super) fn simplify(ir: &Builder, node: &Node) -> Option<Value> {
    if let (Op::FloatLess, &[a, b]) = (node.op, node.arguments())
        && let Some(holds) = on_screen(ir, a, b)
    {
        return Some(ir.bool(holds));
    }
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

/// Whether one float is less than another, if that is plain because one is a pixel's X or Y.
fn on_screen(ir: &Builder, a: Value, b: Value) -> Option<bool> {
    const LARGEST_FRAME: f32 = (1 << 24) as f32;
    let is_pixel = |it| {
        let bits = ir.operands(it, Op::Bitcast).map(|[bits]| ir.node(bits).op);
        matches!(bits, Some(Op::Input(Input::Given(Given::Position(0 | 1)))))
    };
    let (other, is_first) =
        if is_pixel(a) { (b, true) } else { is_pixel(b).then_some((a, false))? };
    let limit = f32::from_bits(ir.as_constant(other)? as u32);
    (limit <= -1.0 || limit > LARGEST_FRAME).then_some((limit > 0.0) == is_first)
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

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use rustc_hash::FxHashMap;

    use crate::ir::{Builder, Input, Op, Type, Value, evaluate};

    const EDGES: [u32; 8] = [0, 1, 2, 4, 1 << 31, (1 << 31) - 1, u32::MAX - 1, u32::MAX];

    /// A value, and what it must compute in each of several runs.
    type Pair = (Value, [u64; RUNS]);
    const RUNS: usize = 8;

    struct Pool {
        ir: Builder,
        rng: Rng,
        all: Vec<Pair>,
        /// What the builder's own nodes compute.
        computed: FxHashMap<Value, [u64; RUNS]>,
    }

    impl Pool {
        fn new(seed: u64) -> Self {
            let (ir, rng) = (Builder::new(64), Rng::with_seed(seed));
            let mut pool = Pool { ir, rng, all: Vec::new(), computed: FxHashMap::default() };
            for word in 0..4 {
                let rng = &mut pool.rng;
                let bits = [(); RUNS].map(|()| *EDGES.get(rng.usize(..12)).unwrap_or(&rng.u32(..)));
                let input = (pool.ir.input(Input::UserData(word)), bits.map(u64::from));
                pool.computed.extend([input]);
                pool.all.push(input);
            }
            pool
        }

        fn constant(&self, ty: Type, bits: u64) -> Pair {
            (self.ir.constant(ty, bits), [bits & ty.all_ones(); RUNS])
        }

        /// Mostly a recent one.
        fn any(&mut self, ty: Type) -> Pair {
            let fitting = self.all.iter().rev().filter(|it| self.ir.type_of(it.0) == ty);
            let found = fitting.copied().nth(self.rng.usize(..5));
            let edge = EDGES[self.rng.usize(..EDGES.len())] as i32 as u64;
            found.filter(|_| self.rng.u8(..6) > 0).unwrap_or(self.constant(ty, edge))
        }

        fn op(&mut self, op: Op, ty: Type, operands: &[Pair]) -> Pair {
            let expected = self.apply(op, operands);
            let value = self.ir.op(op, ty, &Vec::from_iter(operands.iter().map(|it| it.0)));
            assert_eq!((self.ir.type_of(value), self.compute(value)), (ty, expected), "{op:?}");
            self.all.push((value, expected));
            (value, expected)
        }

        fn apply(&self, op: Op, operands: &[Pair]) -> [u64; RUNS] {
            std::array::from_fn(|run| {
                let bits = [0, 1, 2].map(|at| operands.get(at).map_or(0, |it| it.1[run]));
                evaluate(op, self.ir.type_of(operands[0].0), bits).unwrap()
            })
        }

        fn compute(&mut self, value: Value) -> [u64; RUNS] {
            let node = self.ir.node(value);
            if let Op::Constant(bits) = node.op {
                return [bits; RUNS];
            } else if !self.computed.contains_key(&value) {
                let operands =
                    Vec::from_iter(node.arguments().iter().map(|&it| (it, self.compute(it))));
                self.computed.insert(value, self.apply(node.op, &operands));
            }
            self.computed[&value]
        }

        /// A sum or a difference in halves, at times with one operand of the wrong kind.
        fn carry_chain(&mut self) -> Pair {
            let [a, b, c, d] = [(); 4].map(|()| self.any(Type::U32));
            let op = [Op::Add, Op::Sub][self.rng.usize(..2)];
            let low = self.op(op, Type::U32, &[a, b]);
            let mut compared =
                if op == Op::Add { [low, [a, b][self.rng.usize(..2)]] } else { [a, b] };
            let mut ops = [op; 2];
            match self.rng.u8(..10) {
                0 => compared.reverse(),
                1 => compared[1] = c,
                2 => ops[self.rng.usize(..2)] = if op == Op::Add { Op::Sub } else { Op::Add },
                _ => {}
            }
            let flag = self.op(Op::Less, Type::Bool, &compared);
            let [zero, one] = [0, 1].map(|bit| self.constant(Type::U32, bit));
            let carry = self.op(Op::Select, Type::U32, &[flag, one, zero]);
            let rest = self.op(ops[0], Type::U32, &[c, d]);
            let high = self.op(ops[1], Type::U32, &[rest, carry]);
            self.op(Op::Pack, Type::U64, &[low, high])
        }

        fn grow(&mut self) {
            use Op::*;
            let ty = [Type::U32, Type::U64][self.rng.usize(..2)];
            let ([a, b], word) = ([(); 2].map(|()| self.any(ty)), self.any(Type::U32));
            let [p, q] = [(); 2].map(|()| self.any(Type::Bool));
            let count = [1, 2, 30, 31, 32, 33][self.rng.usize(..6)];
            let (count, other) = (self.constant(Type::U32, count), self.any(Type::U32));
            let (kind, turn) = (self.rng.u8(..14), self.rng.usize(..6));
            match kind {
                0 => self.op([Add, Sub, Mul, And, Or, Xor][turn], ty, &[a, b]),
                1 => self.op([ShiftLeft, ShiftRight, ShiftRightSigned][turn % 3], ty, &[a, count]),
                2 | 3 => self.op([Equal, Less, LessSigned][turn % 3], Type::Bool, &[a, b]),
                4 => self.op(Select, ty, &[p, a, b]),
                5 => self.op(Pack, Type::U64, &[word, other]),
                6 if ty == Type::U64 => self.op([Low, High][turn % 2], Type::U32, &[a]),
                6 => self.op(Divide, ty, &[a, count]),
                7 => self.carry_chain(),
                8 | 9 => self.op(Not, Type::Bool, &[p]),
                _ => self.op([And, And, And, Or, Xor, Xor][turn], Type::Bool, &[p, q]),
            };
        }
    }

    /// Whatever the builder makes of a random expression must compute what the expression does.
    #[test]
    fn identities_keep_every_value() {
        for seed in 0..6000 {
            let mut pool = Pool::new(seed);
            (0..40).for_each(|_| pool.grow());
        }
    }

    #[test]
    fn most_carry_chains_become_one_operation() {
        let is_joined = |&seed: &u64| {
            let mut pool = Pool::new(seed);
            let (value, _) = pool.carry_chain();
            matches!(pool.ir.node(value).op, Op::Add | Op::Sub)
        };
        assert!((0..400).filter(is_joined).count() > 200);
    }
}
