//! Decides in which arm of which branch each block and each cycle stands.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Depth, Graph, Region};
use crate::ir::{BlockId, Terminator};

/// Drivers limit nesting, and lavapipe miscompiles past its limit. Deeper selections become
/// guarded sequences, and deeper loops share one dispatch loop.
const MAX_SELECTION_DEPTH: usize = 12;
const MAX_LOOP_DEPTH: usize = 6;

/// A strongly connected part of a region.
pub(super) enum Unit {
    Block { block: BlockId, arms: Option<[usize; 2]> },
    Cycle { blocks: Vec<BlockId>, entries: Vec<BlockId> },
}

/// A list of units: the region's own, or one arm of a branch.
pub(super) struct Sequence {
    parent: usize,
    pub depth: Depth,
    pub units: Vec<Unit>,
}

/// Takes units in topological order, and appends each to the innermost sequence that holds all
/// the edges into it.
pub(super) struct Placement {
    pub sequences: Vec<Sequence>,
    homes: FxHashMap<BlockId, usize>,
    /// The dead ends that have joined a cycle.
    absorbed: FxHashSet<BlockId>,
}

impl Placement {
    pub fn new(entries: &[BlockId], depth: Depth) -> Self {
        Placement {
            sequences: vec![Sequence { parent: 0, depth, units: Vec::new() }],
            homes: entries.iter().map(|&entry| (entry, 0)).collect(),
            absorbed: FxHashSet::default(),
        }
    }

    pub fn block(&mut self, region: &Region, block: BlockId) {
        if self.absorbed.contains(&block) {
            return;
        }
        let (graph, home) = (region.graph, self.home(&[block]));
        let depth = self.sequences[home].depth;
        // After an arm that does not come back, the other needs no nesting.
        let has_final_arm = graph.function[block].successors().any(|it| region.is_final(it));
        let nests = matches!(graph.function[block].terminator, Terminator::Branch(..))
            && (has_final_arm || depth.selections < MAX_SELECTION_DEPTH);
        let arms = nests.then(|| {
            let depth = Depth { selections: depth.selections + 1, ..depth };
            [(); 2].map(|()| {
                self.sequences.push(Sequence { parent: home, depth, units: Vec::new() });
                self.sequences.len() - 1
            })
        });
        for (arm, target) in graph.function[block].successors().enumerate() {
            let arms = arms.filter(|_| !has_final_arm || region.is_final(target));
            self.add_edge(arms.map_or(home, |arms| arms[arm]), target);
        }
        self.sequences[home].units.push(Unit::Block { block, arms });
    }

    pub fn cycle(&mut self, graph: &Graph, mut blocks: Vec<BlockId>) {
        blocks.sort();
        let home = self.home(&blocks);
        let is_flat = self.sequences[home].depth.loops >= MAX_LOOP_DEPTH;
        let is_outside = |block| blocks.binary_search(block).is_err();
        let is_entry =
            |block: &BlockId| is_flat || graph.predecessors[block.index()].iter().any(is_outside);
        let entries = blocks.iter().copied().filter(is_entry).collect();
        let targets: Vec<_> =
            blocks.iter().flat_map(|&block| graph.function[block].successors()).collect();
        for target in targets {
            if graph.is_dead_end(target) {
                self.absorbed.insert(target);
                blocks.push(target);
            } else {
                self.add_edge(home, target);
            }
        }
        self.sequences[home].units.push(Unit::Cycle { blocks, entries });
    }

    fn home(&self, blocks: &[BlockId]) -> usize {
        let homes = blocks.iter().filter_map(|block| self.homes.get(block).copied());
        homes.reduce(|a, b| self.enclosing(a, b)).unwrap_or(0)
    }

    fn add_edge(&mut self, from: usize, target: BlockId) {
        let home = self.homes.get(&target).map_or(from, |&home| self.enclosing(home, from));
        self.homes.insert(target, home);
    }

    /// The innermost sequence around both. A sequence's index is above its parent's.
    fn enclosing(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.sequences[a.max(b)].parent);
        }
        a
    }
}
