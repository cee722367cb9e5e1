//! A small typed SSA form that speaks of a whole wave.
//!
//! A value is either the same for the wave or has one copy a lane ([`Scopes`] says which).
//! Branches are always taken by the whole wave, and EXEC is ordinary data. Nothing here knows how
//! wide the host is.

mod builder;
mod evaluate;
mod flow;
mod fold;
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
pub(crate) use known::Known;
pub(crate) use memory::{Access, Atomic, Extent, Fence, Footprint, Sharing, Site, Space, Width};
pub(crate) use op::{Elementary, Input, Op, Scope, Type};
pub(crate) use scopes::Scopes;
pub(crate) use validate::validate;
pub(crate) use variables::{Variable, Variables};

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

/// The most that any operation takes: a store's condition, address and four words.
const MAX_ARGUMENTS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    pub ty: Type,
    count: u8,
    arguments: [Value; MAX_ARGUMENTS],
}

impl Node {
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

/// What one wave runs. Constants and inputs belong to no block and are available everywhere.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// Lanes in a wave: 32 or 64, or one under the narrow mapping.
    pub lanes: u32,
    nodes: Vec<Node>,
    blocks: Vec<Block>,
}

impl Function {
    pub fn mask_type(&self) -> Type {
        Type::mask(self.lanes)
    }

    pub fn value_count(&self) -> usize {
        self.nodes.len()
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
        &mut self.blocks[block.index()]
    }
}
