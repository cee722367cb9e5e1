//! Appends operations to a function, folding and sharing them on the way.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::fold::fold;
use super::{
    Access, Atomic, Block, BlockId, Edge, Function, Given, Input, Known, Node, Op, Scope, Scopes,
    Site, Source, Terminator, Traits, Type, Value,
};
use crate::MAX_WORKGROUP_SIZE;

/// Its methods take `&self`, so that calls nest as expressions do.
pub(crate) struct Builder {
    state: RefCell<State>,
    traits: Traits,
    /// Folds in progress.
    nesting: Cell<u32>,
}

struct State {
    function: Function,
    /// For each value.
    known: Vec<Known>,
    scopes: Scopes,
    homes: Vec<BlockId>,
    current: BlockId,
    source: Source,
    /// The constants and inputs, with their hashes.
    floating: HashTable<(u32, Value)>,
    /// Likewise the latest pure operations. Only those of one block are shared.
    built: HashTable<(u32, Value)>,
    /// A quicker way to the constants among them.
    recent: [Option<Value>; RECENT],
}

const RECENT: usize = 128;

/// Operations to remember. A table that outgrows the processor's cache makes long code slow.
const REMEMBERED: usize = 7000;

impl State {
    fn append(&mut self, node: Node, known: Known, home: BlockId) -> Value {
        self.function.nodes.push(node);
        self.function.sources.push(self.source);
        self.known.push(known);
        self.scopes.push(&node);
        self.homes.push(home);
        Value(self.homes.len() as u32 - 1)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let place = (FxBuildHasher.hash_one((ty, bits)) % RECENT as u64) as usize;
        let is_it = |it: &Value| {
            self.function[*it].ty == ty && self.function.as_constant(*it) == Some(bits)
        };
        self.recent[place].filter(is_it).unwrap_or_else(|| {
            let value = self.share(Node::new(Op::Constant(bits), ty, &[]), Known::exactly(bits));
            *self.recent[place].insert(value)
        })
    }

    /// The equal value that was built before, or else a new one.
    fn share(&mut self, node: Node, known: Known) -> Value {
        let floats = node.op.floats();
        let home = if floats { BlockId::ENTRY } else { self.current };
        if node.op.is_pure() {
            let [a, b, c, ..] = node.arguments.map(|it| u64::from(it.0));
            let operands = [a << 32 | b, c << 32 | u64::from(home.0)];
            let hash = FxBuildHasher.hash_one((node.op, operands[0], operands[1])) as u32;
            let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
            let is_it = |&(other, it): &(u32, Value)| {
                other == hash && self.homes[it.index()] == home && self.function[it] == node
            };
            let table = if floats { &mut self.floating } else { &mut self.built };
            if let Some(&(_, earlier)) = table.find(spread(hash), is_it) {
                return earlier;
            }
            let entry = (hash, Value(self.homes.len() as u32));
            if !floats && table.len() == REMEMBERED {
                table.clear();
            }
            table.insert_unique(spread(hash), entry, |&(hash, _)| spread(hash));
        }
        let value = self.append(node, known, home);
        if !floats {
            self.function[home].body.push(value);
        }
        value
    }
}

/// A value, or a number that takes the type of the value beside it.
pub(crate) trait Term: Copy {
    fn beside(self, other: Value, ir: &Builder) -> Value;
}

impl Term for Value {
    fn beside(self, _: Value, _: &Builder) -> Value {
        self
    }
}

impl Term for u32 {
    fn beside(self, other: Value, ir: &Builder) -> Value {
        ir.constant(ir.type_of(other), self.into())
    }
}

/// Blocks and nodes.
impl Builder {
    pub fn new(lanes: u32) -> Self {
        let (workitems, has_signs, is_fast) = (MAX_WORKGROUP_SIZE, false, false);
        Builder::with(Traits { lanes, workitems, has_identities: true, has_signs, is_fast }, 0)
    }

    /// With room for so many values.
    pub fn with(traits: Traits, room: usize) -> Self {
        let (nodes, blocks) = (Vec::with_capacity(room), vec![Block::default()]);
        let state = State {
            function: Function {
                traits,
                is_swept: false,
                nodes,
                sources: Vec::with_capacity(room),
                blocks,
            },
            known: Vec::with_capacity(room),
            scopes: Scopes::with_capacity(room),
            homes: Vec::with_capacity(room),
            current: BlockId::ENTRY,
            source: Source::NONE,
            floating: HashTable::with_capacity(room.min(200)),
            built: HashTable::with_capacity(room.min(REMEMBERED)),
            recent: [None; RECENT],
        };
        Builder { state: RefCell::new(state), traits, nesting: Cell::new(0) }
    }

    /// Goes on with a function, in which each value follows its operands.
    pub fn resume(mut function: Function) -> Self {
        let (ir, homes) = (Builder::with(function.traits, function.nodes.len()), function.homes());
        let nodes = std::mem::take(&mut function.nodes);
        for (node, home) in nodes.into_iter().zip(homes) {
            let known = Known::of(&node, ir.traits, |value| ir.known(value));
            let state = &mut *ir.state.borrow_mut();
            let value = Value(state.homes.len() as u32);
            // What floats is shared, so that equal constants stay one value.
            if !node.op.floats() || state.share(node, known) != value {
                state.append(node, known, home.unwrap_or(BlockId::ENTRY));
            }
        }
        ir.edit(|resumed| (resumed.blocks, resumed.sources) = (function.blocks, function.sources));
        ir
    }

    pub fn finish(self) -> Function {
        self.state.into_inner().function
    }

    pub fn lanes(&self) -> u32 {
        self.traits.lanes
    }

    /// See [`Traits::is_fast`].
    pub fn is_fast(&self) -> bool {
        self.traits.is_fast
    }

    pub fn mask_type(&self) -> Type {
        Type::mask(self.lanes())
    }

    pub fn node(&self, value: Value) -> Node {
        self.state.borrow().function[value]
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.state.borrow().function[value].ty
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.state.borrow().function.as_constant(value)
    }

    /// The operands of a value, if it is this operation.
    pub fn operands<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.state.borrow().function.operands(value, op)
    }

    pub fn known(&self, value: Value) -> Known {
        self.state.borrow().known[value.index()]
    }

    /// Whether all lanes are sure to have the same value. [`Scopes::of`] finds more that do.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.state.borrow().scopes[value] == Scope::Wave
    }

    pub(super) fn nesting(&self) -> u32 {
        self.nesting.get()
    }

    pub(super) fn traits(&self) -> Traits {
        self.traits
    }

    pub fn current(&self) -> BlockId {
        self.state.borrow().current
    }

    pub fn new_block(&self) -> BlockId {
        let blocks = &mut self.state.borrow_mut().function.blocks;
        blocks.push(Block::default());
        BlockId(blocks.len() as u32 - 1)
    }

    pub fn switch_to(&self, block: BlockId) {
        self.state.borrow_mut().current = block;
    }

    /// Says what the next operations are built for.
    pub fn credit(&self, source: Source) {
        self.state.borrow_mut().source = source;
    }

    /// Makes room for so many more operations in the current block.
    pub fn reserve(&self, operations: usize) {
        let state = &mut *self.state.borrow_mut();
        state.function[state.current].body.reserve(operations);
    }

    /// The block that defines a value; `None` for a constant or an input.
    pub fn home(&self, value: Value) -> Option<BlockId> {
        let state = self.state.borrow();
        (!state.function[value].op.floats()).then_some(state.homes[value.index()])
    }

    /// Builds at the end of another block, and comes back.
    pub fn in_block<T>(&self, block: BlockId, build: impl FnOnce() -> T) -> T {
        let from = self.current();
        self.switch_to(block);
        let built = build();
        self.switch_to(from);
        built
    }

    pub fn add_parameter(&self, block: BlockId, ty: Type) -> Value {
        self.declare(block, Node::new(Op::Parameter(Scope::Lane), ty, &[]))
    }

    /// Adds a parameter with the type and scope of `node`.
    pub fn declare(&self, block: BlockId, node: Node) -> Value {
        let state = &mut *self.state.borrow_mut();
        let value = state.append(node, Known { zeros: !node.ty.all_ones(), ones: 0 }, block);
        state.function[block].parameters.push(value);
        value
    }

    pub fn jump(&self, edge: impl Into<Edge>) {
        self.terminate(Terminator::Jump(edge.into()));
    }

    pub fn branch(&self, condition: Value, taken: impl Into<Edge>, other: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition, [taken.into(), other.into()]));
    }

    pub fn terminate(&self, terminator: Terminator) {
        let state = &mut *self.state.borrow_mut();
        state.function[state.current].terminator = terminator;
    }

    pub fn edit<T>(&self, change: impl FnOnce(&mut Function) -> T) -> T {
        change(&mut self.state.borrow_mut().function)
    }

    /// Gives the node's value, which may be an older or a simpler one.
    pub fn push(&self, node: Node) -> Value {
        self.nesting.set(self.nesting() + 1);
        let folded = fold(self, &node);
        self.nesting.set(self.nesting() - 1);
        if let Some(simpler) = folded {
            return simpler;
        }
        let mut state = self.state.borrow_mut();
        let known = Known::of(&node, self.traits, |value| state.known[value.index()]);
        match known.value().filter(|_| node.op.is_pure()) {
            Some(bits) => state.constant(node.ty, bits),
            None => state.share(node, known),
        }
    }

    pub fn op(&self, op: Op, ty: Type, arguments: &[Value]) -> Value {
        self.push(Node::new(op, ty, arguments))
    }

    /// An operation whose result has its operand's type.
    pub fn unary(&self, op: Op, a: Value) -> Value {
        self.op(op, self.type_of(a), &[a])
    }

    fn binary(&self, op: Op, a: Value, b: impl Term) -> Value {
        self.op(op, self.type_of(a), &[a, b.beside(a, self)])
    }

    fn test(&self, op: Op, a: Value, b: impl Term) -> Value {
        self.op(op, Type::Bool, &[a, b.beside(a, self)])
    }

    fn shift(&self, op: Op, a: Value, count: impl Term) -> Value {
        self.op(op, self.type_of(a), &[a, count.beside(self.u32(0), self)])
    }
}

/// Constants and inputs.
impl Builder {
    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.all_ones();
        self.state.borrow_mut().constant(ty, bits)
    }

    pub fn bool(&self, value: bool) -> Value {
        self.constant(Type::Bool, value.into())
    }

    pub fn u32(&self, value: u32) -> Value {
        self.constant(Type::U32, value.into())
    }

    pub fn u64(&self, value: u64) -> Value {
        self.constant(Type::U64, value)
    }

    pub fn f32(&self, value: f32) -> Value {
        self.constant(Type::F32, value.to_bits().into())
    }

    pub fn f64(&self, value: f64) -> Value {
        self.constant(Type::F64, value.to_bits())
    }

    pub fn input(&self, input: Input) -> Value {
        self.op(Op::Input(input), Type::U32, &[])
    }
}

/// Declares `fn name(&self, a, b) -> Value` for operations of one shape.
macro_rules! operations {
    ($shape:ident: $($name:ident => $op:ident),*) => {
        $(pub fn $name(&self, a: Value, b: impl Term) -> Value {
            self.$shape(Op::$op, a, b)
        })*
    };
}

/// Arithmetic.
impl Builder {
    operations!(binary: and => And, or => Or, xor => Xor);
    operations!(binary: add => Add, sub => Sub, mul => Mul, div => Divide);
    operations!(binary: fadd => FloatAdd, fsub => FloatSub, fmul => FloatMul);
    operations!(binary: normal_add => NormalAdd, normal_sub => NormalSub, normal_mul => NormalMul);
    operations!(shift: shl => ShiftLeft, shr => ShiftRight, sar => ShiftRightSigned);
    operations!(test: eq => Equal, lt => Less, lt_signed => LessSigned);
    operations!(test: feq => FloatEqual, flt => FloatLess);

    pub fn not(&self, a: Value) -> Value {
        self.unary(Op::Not, a)
    }

    pub fn neg(&self, a: Value) -> Value {
        self.sub(0.beside(a, self), a)
    }

    pub fn ne(&self, a: Value, b: impl Term) -> Value {
        self.not(self.eq(a, b))
    }

    pub fn gt(&self, a: Value, b: impl Term) -> Value {
        self.lt(b.beside(a, self), a)
    }

    pub fn gt_signed(&self, a: Value, b: impl Term) -> Value {
        self.lt_signed(b.beside(a, self), a)
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: impl Term) -> Value {
        self.op(Op::Select, self.type_of(then), &[condition, then, otherwise.beside(then, self)])
    }

    pub fn min(&self, a: Value, b: impl Term) -> Value {
        self.select(self.lt(a, b), a, b)
    }

    pub fn min_signed(&self, a: Value, b: impl Term) -> Value {
        self.select(self.lt_signed(a, b), a, b)
    }

    pub fn max_signed(&self, a: Value, b: impl Term) -> Value {
        self.select(self.gt_signed(a, b), a, b)
    }

    /// One or zero, as a `U32`.
    pub fn bit(&self, condition: Value) -> Value {
        self.select(condition, self.u32(1), 0)
    }

    pub fn pack(&self, low: Value, high: impl Term) -> Value {
        self.op(Op::Pack, Type::U64, &[low, high.beside(low, self)])
    }

    pub fn low(&self, a: Value) -> Value {
        self.op(Op::Low, Type::U32, &[a])
    }

    pub fn high(&self, a: Value) -> Value {
        self.op(Op::High, Type::U32, &[a])
    }

    pub fn zero_extend(&self, a: Value) -> Value {
        self.pack(a, 0)
    }

    pub fn sign_extend(&self, a: Value) -> Value {
        self.pack(a, self.sar(a, 31))
    }

    /// Truncates or zero-extends an integer to a type.
    pub fn resize(&self, a: Value, ty: Type) -> Value {
        match (self.type_of(a), ty) {
            (Type::U64, Type::U32) => self.low(a),
            (Type::U32, Type::U64) => self.zero_extend(a),
            _ => a,
        }
    }

    pub fn bitcast(&self, a: Value) -> Value {
        self.op(Op::Bitcast, self.type_of(a).twin(), &[a])
    }

    pub fn fused_mul_add(&self, a: Value, b: Value, c: Value) -> Value {
        self.op(Op::FusedMulAdd, self.type_of(a), &[a, b, c])
    }
}

/// The wave, and memory.
impl Builder {
    pub fn ballot(&self, condition: Value) -> Value {
        self.op(Op::Ballot, self.mask_type(), &[condition])
    }

    pub fn lane_bit(&self, mask: Value) -> Value {
        self.op(Op::LaneBit, Type::Bool, &[mask])
    }

    pub fn any(&self, condition: Value) -> Value {
        self.op(Op::Any, Type::Bool, &[condition])
    }

    pub fn read_lane(&self, value: Value, lane: Value) -> Value {
        self.op(Op::ReadLane, Type::U32, &[value, lane])
    }

    /// See [`Op::Shuffle`].
    pub fn shuffle(&self, value: Value, group: u32, index: Value) -> Value {
        self.op(Op::Shuffle(group), Type::U32, &[value, index])
    }

    pub fn quad_any(&self, condition: Value) -> Value {
        self.op(Op::QuadAny, Type::Bool, &[condition])
    }

    pub fn given(&self, it: Given) -> Value {
        self.input(Input::Given(it))
    }

    /// `Words`, filled up with zeros.
    pub fn vector(&self, words: &[Value]) -> Value {
        let all = [0, 1, 2, 3].map(|index| words.get(index).copied().unwrap_or(self.u32(0)));
        self.op(Op::Vector, Type::Words, &all)
    }

    pub fn components(&self, vector: Value) -> [Value; 4] {
        [0, 1, 2, 3].map(|index| self.op(Op::Component(index), Type::U32, &[vector]))
    }

    pub fn load(&self, access: Access, address: Value) -> Value {
        self.op(Op::Load(access), access.width.ty(), &[address])
    }

    pub fn store(&self, access: Access, condition: Value, address: Value, pieces: &[Value]) {
        let mut all = [condition, address, address, address, address, address];
        all[2..2 + pieces.len()].copy_from_slice(pieces);
        self.op(Op::Store(access), Type::Void, &all[..2 + pieces.len()]);
    }

    pub fn atomic(
        &self,
        (kind, access): (Atomic, Access),
        condition: Value,
        address: Value,
        operands: &[Value],
    ) -> Value {
        let arguments = [&[condition, address], operands].concat();
        self.op(Op::Atomic(kind, access), access.width.ty(), &arguments)
    }

    /// An atomic that replaces a value with any function of it, and gives the old one. It tries
    /// compare-and-swap until each lane has succeeded, starting from a guess.
    pub fn update(
        &self,
        access: Access,
        (condition, address, guess): (Value, Value, Value),
        change: impl FnOnce(Value) -> Value,
    ) -> Value {
        self.retry(condition, guess, |waits, old| {
            self.atomic((Atomic::CompareSwap, access), waits, address, &[change(old), old])
        })
    }

    /// The loop of [`Self::update`]. `swap` takes the lanes that still wait and the value that they
    /// expect, and gives what they found.
    pub fn retry(
        &self,
        condition: Value,
        guess: Value,
        swap: impl FnOnce(Value, Value) -> Value,
    ) -> Value {
        let (again, done) = (self.new_block(), self.new_block());
        let [waits, old] =
            [Type::Bool, self.type_of(guess)].map(|it| self.add_parameter(again, it));
        self.jump(Edge { target: again, arguments: vec![condition, guess] });
        self.switch_to(again);
        let found = swap(waits, old);
        let (waits, old) = (self.and(waits, self.ne(found, old)), self.select(waits, found, old));
        self.branch(self.any(waits), Edge { target: again, arguments: vec![waits, old] }, done);
        self.switch_to(done);
        old
    }

    /// See [`Op::Fault`].
    pub fn fault(&self, site: Site, happens: Value, detail: Value) {
        self.op(Op::Fault(site), Type::Void, &[happens, detail]);
    }
}
