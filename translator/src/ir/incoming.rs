//! The edges into each block, and so the values that each parameter receives.

use super::{BlockId, Edge, Function, Value};

pub(crate) struct Incoming<'a> {
    /// With their sources, sorted by their targets.
    edges: Vec<(BlockId, &'a Edge)>,
    /// For each block and one more, where its edges start.
    starts: Vec<u32>,
    /// For each parameter, its block and its place there.
    places: Vec<(BlockId, u32)>,
}

impl<'a> Incoming<'a> {
    /// Only edges from `blocks` count, and they keep their order.
    pub fn of(function: &'a Function, blocks: &[BlockId]) -> Self {
        let (mut edges, mut starts) = (Vec::new(), vec![0; function.block_count() + 1]);
        let mut places = vec![(BlockId::ENTRY, 0); function.value_count()];
        for &block in blocks {
            for (place, parameter) in (0..).zip(&function[block].parameters) {
                places[parameter.index()] = (block, place);
            }
            for edge in function[block].terminator.edges() {
                edges.push((block, edge));
                starts[edge.target.index() + 1] += 1;
            }
        }
        edges.sort_by_key(|(_, edge)| edge.target);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        Incoming { edges, starts, places }
    }

    pub fn edges(&self, block: BlockId) -> &[(BlockId, &'a Edge)] {
        &self.edges[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// A parameter's block, and its place there.
    pub fn place(&self, parameter: Value) -> (BlockId, usize) {
        let (block, place) = self.places[parameter.index()];
        (block, place as usize)
    }

    /// What a parameter receives along each edge.
    pub fn arguments(&self, parameter: Value) -> impl Iterator<Item = Value> + Clone {
        let (block, place) = self.place(parameter);
        self.edges(block).iter().map(move |(_, edge)| edge.arguments[place])
    }
}
