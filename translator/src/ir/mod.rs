//! A small typed SSA form that speaks of a whole wave.
//!
//! A value is either the same for the wave or has one copy a lane ([`Scopes`] says which).
//! Branches are always taken by the whole wave, and EXEC is ordinary data. Nothing here knows how
//! wide the host is.

mod builder;
mod evaluate;
mod flow;
mod fold;
mod graphics;
mod identities;
mod incoming;
mod known;
mod memory;
mod op;
mod print;
mod scopes;
mod validate;
mod variables;

use std::ops::{Index, IndexMut};

pub(crate) use builder::Builder;
pub(crate) use evaluate::evaluate;
pub(crate) use flow::Flow;
pub(crate) use graphics::{
    Action, Component, Extra, Given, ImageAccess, Lod, Missing, Neighbour, Output, QUAD, Sampling,
};
pub(crate) use incoming::Incoming;
pub(crate) use known::Known;
pub(crate) use memory::{
    Access, Atomic, Extent, Fence, Footprint, Root, Sharing, Site, Space, Width, Window,
};
pub(crate) use op::{Compound, Elementary, Input, Op, Scope, Type, Usual};
pub(crate) use scopes::Scopes;
pub(crate) use validate::validate;
pub(crate) use variables::{Excess, Variable, Variables};

/// The result of a [`Node`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BlockId(u32);

impl BlockId {
    /// Where a wave starts. No edge leads here.
    pub const ENTRY: BlockId = BlockId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    pub ty: Type,
    count: u8,
    arguments: [Value; Node::MAX_ARGUMENTS],
}

impl Node {
    /// The most that any operation takes: a store's condition, address and four words.
    pub const MAX_ARGUMENTS: usize = 6;

    /// What is left of a value that has been pruned.
    const GONE: Node = Node {
        op: Op::Parameter(Scope::Wave),
        ty: Type::Void,
        count: 0,
        arguments: [Value(0); Node::MAX_ARGUMENTS],
    };

    pub fn new(op: Op, ty: Type, arguments: &[Value]) -> Self {
        let mut node = Node { op, ty, count: arguments.len() as u8, arguments: Default::default() };
        node.arguments[..arguments.len()].copy_from_slice(arguments);
        node
    }

    pub fn arguments(&self) -> &[Value] {
        &self.arguments[..usize::from(self.count)]
    }

    pub fn map_arguments(mut self, mut map: impl FnMut(Value) -> Value) -> Self {
        for argument in &mut self.arguments[..usize::from(self.count)] {
            *argument = map(*argument);
        }
        self
    }
}

/// The offset of the guest instruction that an operation was first built for, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source(u32);

impl Source {
    pub const NONE: Source = Source(u32::MAX);

    pub fn at(offset: u32) -> Self {
        Source(offset)
    }

    pub fn offset(self) -> Option<u32> {
        (self != Source::NONE).then_some(self.0)
    }
}

/// A transfer of control, with a value for each parameter of its target.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub target: BlockId,
    pub arguments: Vec<Value>,
}

impl From<BlockId> for Edge {
    fn from(target: BlockId) -> Self {
        Edge { target, arguments: Vec::new() }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Terminator {
    #[default]
    Return,
    /// Ends a wave that has faulted.
    Stop,
    Jump(Edge),
    /// Waits until every other wave of the workgroup has ended or is at a barrier. No other edge
    /// leads to the target.
    Barrier(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Value, [Edge; 2]),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Return | Terminator::Stop => &[],
            Terminator::Jump(edge) | Terminator::Barrier(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Return | Terminator::Stop => &mut [],
            Terminator::Jump(edge) | Terminator::Barrier(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match self {
            Terminator::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    /// Every value that the terminator reads.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let passed = self.edges().iter().flat_map(|edge| edge.arguments.iter().copied());
        self.condition().into_iter().chain(passed)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub parameters: Vec<Value>,
    pub body: Vec<Value>,
    pub terminator: Terminator,
}

impl Block {
    pub fn successors(&self) -> impl Iterator<Item = BlockId> {
        self.terminator.edges().iter().map(|edge| edge.target)
    }
}

/// What holds throughout a function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    /// Lanes in a wave: 32 or 64, or one under the narrow mapping.
    pub lanes: u32,
    /// Lanes in all the waves of a workgroup, at most.
    pub workitems: u32,
    /// Whether a builder applies the [`identities`].
    pub has_identities: bool,
    /// Whether it also turns work on an operand's sign bit into [`Op::Negate`] and [`Op::Absolute`].
    pub has_signs: bool,
    /// Whether arithmetic on singles is built as a device has it, and not as a card does.
    pub is_fast: bool,
}

/// What one wave runs. Constants and inputs belong to no block and are available everywhere.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub traits: Traits,
    /// It has no dead code and no redundant parameters. Any change clears this.
    is_swept: bool,
    nodes: Vec<Node>,
    /// For each value.
    sources: Vec<Source>,
    blocks: Vec<Block>,
}

impl Function {
    pub fn mask_type(&self) -> Type {
        Type::mask(self.lanes())
    }

    pub fn is_swept(&self) -> bool {
        self.is_swept
    }

    pub fn lanes(&self) -> u32 {
        self.traits.lanes
    }

    pub fn source(&self, value: Value) -> Source {
        self.sources[value.index()]
    }

    /// Operations and parameters in blocks.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.parameters.len() + block.body.len()).sum()
    }

    /// The operands of a value, if it is this operation.
    pub fn operands<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let node = &self[value];
        if node.op == op { node.arguments().try_into().ok() } else { None }
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Gives a value another operation, of the same type.
    pub fn redefine(&mut self, value: Value, op: Op, arguments: &[Value]) {
        self.is_swept = false;
        self.nodes[value.index()] = Node::new(op, self[value].ty, arguments);
    }

    /// Makes an input another, which the function does not have yet or is about to lose.
    pub fn renumber(&mut self, value: Value, input: Input) {
        self.nodes[value.index()].op = Op::Input(input);
    }

    /// Notes of a `Check` that it cannot fail.
    pub fn mark_done(&mut self, check: Value) {
        if let Op::Check(extent) = &mut self.nodes[check.index()].op {
            extent.is_done = true;
        }
    }

    /// Moves a parameter to the start of its block's body, to be redefined. `sources` are the
    /// blocks that lead there, each once.
    pub fn demote(&mut self, block: BlockId, parameter: Value, sources: &[BlockId]) {
        let Some(place) = self[block].parameters.iter().position(|&it| it == parameter) else {
            return;
        };
        self[block].parameters.remove(place);
        self[block].body.insert(0, parameter);
        for &from in sources {
            let edges = self[from].terminator.edges_mut().iter_mut();
            edges
                .filter(|edge| edge.target == block)
                .for_each(|edge| _ = edge.arguments.remove(place));
        }
    }

    /// Gives the edges from one block to another a new target, with the same parameters.
    pub fn redirect(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        let edges = self[from].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == old).for_each(|edge| edge.target = new);
    }

    /// Sweeps the function: removes the other values, and makes each use one of its `substitute`.
    pub fn retain(&mut self, keeps: impl Fn(Value) -> bool, substitute: impl Fn(Value) -> Value) {
        for (value, node) in (0..).map(Value).zip(&mut self.nodes) {
            *node = if keeps(value) { node.map_arguments(&substitute) } else { Node::GONE };
        }
        for index in 0..self.blocks.len() {
            let mut terminator = std::mem::take(&mut self.blocks[index].terminator);
            if let Terminator::Branch(condition, _) = &mut terminator {
                *condition = substitute(*condition);
            }
            for edge in terminator.edges_mut() {
                let mut parameters = self[edge.target].parameters.iter();
                edge.arguments.retain(|_| parameters.next().is_some_and(|&it| keeps(it)));
                edge.arguments.iter_mut().for_each(|it| *it = substitute(*it));
            }
            self.blocks[index].terminator = terminator;
        }
        for block in &mut self.blocks {
            block.parameters.retain(|&it| keeps(it));
            block.body.retain(|&it| keeps(it));
        }
        self.is_swept = true;
    }

    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn value(&self, index: usize) -> Option<Value> {
        (index < self.nodes.len()).then_some(Value(index as u32))
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn values(&self) -> impl Iterator<Item = (Value, &Node)> {
        (0..).map(Value).zip(&self.nodes)
    }

    /// The reachable blocks, each before its successors except along the edges that close loops.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::new();
        let mut path = vec![(BlockId::ENTRY, self[BlockId::ENTRY].successors())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|next| !std::mem::replace(&mut seen[next.index()], true)) {
                Some(next) => path.push((next, self[next].successors())),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// For each block, the reachable blocks with an edge to it.
    pub fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for block in self.reverse_postorder() {
            for next in self[block].successors() {
                predecessors[next.index()].push(block);
            }
        }
        predecessors
    }

    /// For each value, the block that defines it.
    pub fn homes(&self) -> Vec<Option<BlockId>> {
        let mut homes = vec![None; self.nodes.len()];
        for (id, block) in (0..).map(BlockId).zip(&self.blocks) {
            for value in block.parameters.iter().chain(&block.body) {
                homes[value.index()] = Some(id);
            }
        }
        homes
    }

    /// Every value that a block reads.
    pub fn uses(&self, block: BlockId) -> impl Iterator<Item = Value> {
        let body = self[block].body.iter().flat_map(|&value| self[value].arguments());
        body.copied().chain(self[block].terminator.uses())
    }

    /// Each parameter of the edge's target, with the value that the edge gives it.
    pub fn bindings<'a>(&'a self, edge: &'a Edge) -> impl Iterator<Item = (Value, Value)> {
        self[edge.target].parameters.iter().copied().zip(edge.arguments.iter().copied())
    }
}

impl Index<Value> for Function {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        self.is_swept = false;
        &mut self.blocks[block.index()]
    }
}
