//! The exact mapping of vertices and pixels.
//!
//! A card may start a wave with a single vertex or a single quad, so here it always does: the wave is
//! one invocation, or four. Its other lanes are *spare*. They start inactive, and in nearly all code
//! whatever matters of them is a constant. Where code does turn them on, each invocation carries its
//! share of them in further slots: lane `slot * group + n` is in invocation `n`.

use super::rebuild::{Rewrite, rebuild, simplify};
use super::spread::{Parts, Spread, spread};
use crate::Error;
use crate::ir::{
    Access, BlockId, Builder, Function, Given, Incoming, Input, Neighbour, Node, Op, QUAD, Scope,
    Scopes, Space, Traits, Type, Value, evaluate,
};
use crate::lift::limits;

/// What all spare lanes have of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spare {
    Unreached,
    Constant(u64),
    Varies,
}

/// `group` lanes of the wave have work.
pub(crate) fn map_to_groups(function: &Function, group: u32) -> Result<Function, Error> {
    let mut it = Groups {
        function,
        scopes: Scopes::of(function),
        group,
        slots: (function.lanes() / group) as usize,
        spare: vec![Spare::Unreached; function.value_count()],
        is_carried: vec![false; function.value_count()],
    };
    it.find_constants();
    it.find_carried();
    limits::OPERATIONS.check(4 * it.slots * it.is_carried.iter().filter(|&&it| it).count())?;
    Ok(simplify(&spread(function, Traits { workitems: group, ..function.traits }, &it)))
}

/// For code that never turns its helpers on. Unless it reads them, they are then like the spare lanes,
/// and the host's may do as if they were covered: Vulkan drops all that they write.
pub(crate) fn without_helpers(function: &Function) -> Function {
    struct Covered<'a>(&'a Function);
    impl Rewrite for Covered<'_> {
        fn replace(&self, ir: &Builder, _: BlockId, value: Value) -> Option<Value> {
            (self.0[value].op == Op::Input(Input::Given(Given::IsHelper))).then(|| ir.u32(0))
        }
    }
    match function.values().any(|(_, node)| node.op.is_of_quad()) {
        true => function.clone(),
        false => simplify(&rebuild(function, &Covered(function))),
    }
}

struct Groups<'a> {
    function: &'a Function,
    scopes: Scopes,
    group: u32,
    slots: usize,
    spare: Vec<Spare>,
    /// For each value, whether the spare lanes have to compute it.
    is_carried: Vec<bool>,
}

impl Groups<'_> {
    fn find_constants(&mut self) {
        let (function, mut changed) = (self.function, true);
        for (value, node) in function.values().filter(|(_, node)| node.op.floats()) {
            self.spare[value.index()] = match node.op {
                Op::Constant(bits) => Spare::Constant(bits),
                // A card leaves their registers as it finds them.
                Op::Input(Input::Given(_)) => Spare::Constant(0),
                _ => Spare::Varies,
            };
        }
        let order = function.reverse_postorder();
        while std::mem::take(&mut changed) {
            for block in order.iter().map(|&it| &function[it]) {
                block
                    .body
                    .iter()
                    .for_each(|&it| self.spare[it.index()] = self.evaluate(&function[it]));
                for (to, from) in
                    block.terminator.edges().iter().flat_map(|it| function.bindings(it))
                {
                    let old = self.spare[to.index()];
                    let is_same = old == Spare::Unreached || old == self.spare[from.index()];
                    self.spare[to.index()] =
                        if is_same { self.spare[from.index()] } else { Spare::Varies };
                    changed |= self.spare[to.index()] != old;
                }
            }
        }
    }

    fn evaluate(&self, node: &Node) -> Spare {
        use Spare::{Constant, Varies};
        let (function, operands) = (self.function, node.arguments());
        let [a, b, c] =
            [0, 1, 2].map(|at| operands.get(at).map_or(Constant(0), |it| self.spare[it.index()]));
        match (node.op, a, b, c) {
            (Op::Less, _, Constant(count), _)
                if function[operands[0]].op == Op::Input(Input::Workitem) =>
            {
                if count <= self.group.into() { Constant(0) } else { Varies }
            }
            (op, Constant(0), ..) if op.is_conditional() => Constant(0),
            (Op::And, Constant(0), ..) | (Op::And, _, Constant(0), _) => Constant(0),
            (Op::Or, Constant(1), ..) | (Op::Or, _, Constant(1), _) if node.ty == Type::Bool => {
                Constant(1)
            }
            (Op::Select, Constant(holds), ..) => {
                if holds != 0 {
                    b
                } else {
                    c
                }
            }
            (Op::Select, ..) if b == c => b,
            (Op::QuadAny | Op::Shuffle(..=QUAD), ..) if self.group == QUAD => a,
            (Op::LaneBit, Constant(mask), ..) if mask >> self.group == 0 => Constant(0),
            (op, Constant(a), Constant(b), Constant(c)) if (1..=3).contains(&operands.len()) => {
                evaluate(op, function[operands[0]].ty, [a, b, c]).map_or(Varies, Constant)
            }
            _ => Varies,
        }
    }

    /// Whether it reads its first operand in lanes beyond the group.
    fn crosses(&self, op: Op) -> bool {
        matches!(op, Op::Ballot | Op::Any | Op::ReadLane)
            || matches!(op, Op::Shuffle(size) if size > self.group)
    }

    fn find_carried(&mut self) {
        let (function, order) = (self.function, self.function.reverse_postorder());
        let (incoming, mut waiting) = (Incoming::of(function, &order), Vec::new());
        for &value in order.iter().flat_map(|&it| &function[it].body) {
            match function[value].op {
                // A card drops what a lane with no vertex or pixel exports.
                Op::Output(_) | Op::Discard => {}
                op if op.has_effect() => waiting.push(value),
                op if self.crosses(op) => waiting.push(function[value].arguments()[0]),
                _ => {}
            }
        }
        while let Some(value) = waiting.pop() {
            let is_own =
                self.scopes[value] == Scope::Lane && self.spare[value.index()] == Spare::Varies;
            if is_own && !std::mem::replace(&mut self.is_carried[value.index()], true) {
                match function[value].op {
                    Op::Parameter(_) => waiting.extend(incoming.arguments(value)),
                    _ => waiting.extend(function[value].arguments()),
                }
            }
        }
    }

    fn count(&self, value: Value) -> usize {
        if self.is_carried[value.index()] { self.slots } else { 1 }
    }

    fn lane(&self, ir: &Builder, slot: usize) -> Value {
        ir.or(ir.input(Input::Workitem), slot as u32 * self.group)
    }

    /// The value of a lane of the invocation's own group.
    fn within(&self, ir: &Builder, value: Value, index: Value, known: Option<[u8; 4]>) -> Value {
        if self.group == QUAD { from_quad(ir, value, index, known) } else { value }
    }

    /// The value of the lane that `index` names among some slots, whose count is a power of two.
    fn among(
        &self,
        copy: &Parts,
        old: Value,
        slots: std::ops::Range<usize>,
        index: Value,
    ) -> Value {
        let (ir, first) = (&copy.ir, slots.start);
        let slot = ir.and(ir.shr(index, self.group.ilog2()), slots.len() as u32 - 1);
        let fetch = |slot| self.within(ir, copy.get(old, slot), index, None);
        slots.skip(1).fold(fetch(first), |rest, it| {
            ir.select(ir.eq(slot, (it - first) as u32), fetch(it), rest)
        })
    }

    fn ballot(&self, copy: &Parts, condition: Value, ty: Type) -> Value {
        let ir = &copy.ir;
        let bit = |slot| {
            ir.select(
                copy.get(condition, slot),
                ir.constant(ty, 1 << (slot as u32 * self.group)),
                0,
            )
        };
        let own = (0..self.slots).map(bit).fold(ir.constant(ty, 0), |all, it| ir.or(all, it));
        let gathered = |word| {
            let steps = (0..self.group.ilog2()).map(|bit| Op::Quad(Neighbour::Across(1 << bit)));
            steps.fold(ir.shl(word, ir.input(Input::Workitem)), |it, step| {
                ir.or(it, ir.unary(step, it))
            })
        };
        ir.words(own)
            .into_iter()
            .map(gathered)
            .reduce(|low, high| ir.pack(low, high))
            .unwrap_or(own)
    }

    fn slot(&self, copy: &Parts, old: Value, slot: usize) -> Value {
        let (ir, node) = (&copy.ir, self.function[old]);
        let operand = |index: usize| copy.get(node.arguments()[index], slot);
        let any = |it| if self.group == QUAD { ir.quad_any(it) } else { it };
        match node.op {
            Op::Input(Input::Lane | Input::Workitem) => self.lane(ir, slot),
            Op::Input(Input::Wave) => ir.u32(0),
            Op::LaneBit => {
                ir.ne(ir.and(ir.words(ir.shr(operand(0), self.lane(ir, slot)))[0], 1), 0)
            }
            Op::Ballot => self.ballot(copy, node.arguments()[0], node.ty),
            Op::Any => {
                let all = (0..self.slots).map(|slot| copy.get(node.arguments()[0], slot));
                any(all.fold(ir.bool(false), |any, it| ir.or(any, it)))
            }
            Op::ReadLane => self.among(copy, node.arguments()[0], 0..self.slots, operand(1)),
            Op::Shuffle(QUAD) if self.group == QUAD => from_quad(
                ir,
                operand(0),
                operand(1),
                quad_table(self.function, node.arguments()[1]),
            ),
            Op::Shuffle(size) => {
                let count = (size / self.group) as usize;
                let first = slot - slot % count;
                self.among(copy, node.arguments()[0], first..first + count, operand(1))
            }
            op => {
                let mut own = node.map_arguments(|it| copy.get(it, slot));
                own.op = in_bank(op, slot as u8);
                ir.push(own)
            }
        }
    }
}

impl Spread for Groups<'_> {
    fn types(&self, parameter: Value) -> Vec<Type> {
        vec![self.function[parameter].ty; self.count(parameter)]
    }

    fn node(&self, copy: &Parts, old: Value) -> Vec<Value> {
        (0..self.count(old)).map(|slot| self.slot(copy, old, slot)).collect()
    }

    fn missing(&self, copy: &Parts, old: Value) -> Value {
        match self.spare[old.index()] {
            Spare::Constant(bits) => copy.ir.constant(self.function[old].ty, bits),
            _ => copy.get(old, 0),
        }
    }
}

/// Each lane has scratch memory of its own, in which compilers keep their spilled scalar registers.
fn in_bank(op: Op, bank: u8) -> Op {
    match op {
        Op::GuestLoad(it) if it.space == Space::Private => Op::GuestLoad(Access { bank, ..it }),
        Op::Load(it) if it.space == Space::Private => Op::Load(Access { bank, ..it }),
        Op::Store(it) if it.space == Space::Private => Op::Store(Access { bank, ..it }),
        _ => op,
    }
}

/// Which lane of its quad each reads, if an index depends only on the lane's number.
pub(super) fn quad_table(function: &Function, index: Value) -> Option<[u8; 4]> {
    fn at(function: &Function, value: Value, lane: u64, depth: u32) -> Option<u64> {
        let node = &function[value];
        match (node.op, node.arguments()) {
            (Op::Constant(bits), _) => Some(bits),
            (Op::Input(Input::Lane), _) => Some(lane),
            (op, operands @ [first, ..]) if op.is_integer_arithmetic() && depth > 0 => {
                let mut bits = [0; 3];
                for (bits, &it) in bits.iter_mut().zip(operands) {
                    *bits = at(function, it, lane, depth - 1)?;
                }
                evaluate(op, function[*first].ty, bits)
            }
            _ => None,
        }
    }
    let entry = |lane: u32| Some(at(function, index, lane.into(), 6)? as u8 % QUAD as u8);
    let table = [entry(0)?, entry(1)?, entry(2)?, entry(3)?];
    (0..function.lanes())
        .all(|lane| entry(lane) == Some(table[(lane % QUAD) as usize]))
        .then_some(table)
}

/// The value of the invocation of the quad that `index` names. `known` is that index for each.
pub(super) fn from_quad(ir: &Builder, value: Value, index: Value, known: Option<[u8; 4]>) -> Value {
    let read = |it| if it == Neighbour::Across(0) { value } else { ir.unary(Op::Quad(it), value) };
    let known = known.or_else(|| ir.as_constant(index).map(|it| [it as u8 % QUAD as u8; 4]));
    let (key, mut ways): (_, Vec<_>) = match known {
        Some(table) if table != [table[0]; 4] => {
            let distance = ir.xor(index, ir.input(Input::Workitem));
            (
                distance,
                (0..)
                    .zip(table)
                    .map(|(lane, it): (u8, u8)| (lane ^ it, Neighbour::Across(lane ^ it)))
                    .collect(),
            )
        }
        Some([only, ..]) => return read(Neighbour::At(only)),
        None => (index, (0..QUAD as u8).map(|it| (it, Neighbour::At(it))).collect()),
    };
    ways.sort_by_key(|it| it.0);
    ways.dedup();
    let or_it = |rest, &(its, way): &(u8, _)| {
        ir.select(ir.eq(ir.and(key, QUAD - 1), u32::from(its)), read(way), rest)
    };
    ways[1..].iter().fold(read(ways[0].1), or_it)
}
