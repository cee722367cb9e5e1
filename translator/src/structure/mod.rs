//! Arranges any control-flow graph as nested selections and loops, as SPIR-V requires.
//!
//! Nothing jumps. An edge records its target as the *next* block and falls out of its statement,
//! and a block that may not be the next one stands under a guard. Code shaped like `if` and
//! `else` needs no guards. A cycle with several entries becomes a dispatch loop, whose body has a
//! guard for each.

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BlockId, Function, Terminator};

/// Drivers limit nesting, and lavapipe miscompiles past its limit. Deeper selections become
/// guarded sequences, and deeper loops share one dispatch loop.
const MAX_SELECTION_DEPTH: usize = 12;
const MAX_LOOP_DEPTH: usize = 6;

#[derive(Debug)]
pub(crate) enum Statement {
    /// Runs a block and takes one of its edges, then the statements for that edge.
    Block { block: BlockId, arms: [Vec<Statement>; 2] },
    /// Runs the body if the next block is one of the entries.
    Guard { entries: Vec<BlockId>, body: Vec<Statement> },
    /// Runs the body, and again while the next block is one of the entries.
    Loop { entries: Vec<BlockId>, body: Vec<Statement> },
}

/// With `cuts_at_barriers` the statements are one round of a loop. A round starts at the entry or
/// after a barrier, or with no next block, and ends at the next barrier or return.
pub(crate) fn structure(function: &Function, cuts_at_barriers: bool) -> Vec<Statement> {
    let graph = Graph { function, predecessors: function.predecessors(), cuts_at_barriers };
    let blocks = function.reverse_postorder();
    let resumed = blocks.iter().filter(|&&block| graph.is_cut(block));
    let resumed = resumed.flat_map(|&block| function[block].successors());
    let entries: Vec<_> = [BlockId::ENTRY].into_iter().chain(resumed).collect();
    let mut next = pending(&entries);
    next.extend(cuts_at_barriers.then_some(None));
    graph.region(&blocks, &entries, next, Depth::default()).0
}

struct Graph<'a> {
    function: &'a Function,
    predecessors: Vec<Vec<BlockId>>,
    cuts_at_barriers: bool,
}

#[derive(Clone, Copy, Default)]
struct Depth {
    selections: usize,
    loops: usize,
}

/// The blocks that can be next at some point. `None` stands for having returned.
type Pending = BTreeSet<Option<BlockId>>;

fn pending(blocks: &[BlockId]) -> Pending {
    blocks.iter().copied().map(Some).collect()
}

/// A strongly connected part of a region.
enum Unit {
    Block { block: BlockId, arms: Option<[usize; 2]> },
    Cycle { blocks: Vec<BlockId>, entries: Vec<BlockId> },
}

/// A list of units: the region's own, or one arm of a branch.
struct Sequence {
    parent: usize,
    depth: Depth,
    units: Vec<Unit>,
}

impl Graph<'_> {
    fn is_cut(&self, block: BlockId) -> bool {
        self.cuts_at_barriers && matches!(self.function[block].terminator, Terminator::Barrier(_))
    }

    /// Structures a function's or a loop's blocks. Edges to the entries repeat the loop, so they
    /// are no part of the region.
    fn region(
        &self,
        blocks: &[BlockId],
        entries: &[BlockId],
        next: Pending,
        depth: Depth,
    ) -> (Vec<Statement>, Pending) {
        let mut graph = DiGraphMap::<BlockId, ()>::new();
        blocks.iter().for_each(|&block| _ = graph.add_node(block));
        let repeats: FxHashSet<_> = entries.iter().collect();
        for &from in blocks {
            for to in self.function[from].successors() {
                if graph.contains_node(to) && !repeats.contains(&to) {
                    graph.add_edge(from, to, ());
                }
            }
        }
        let mut placement = Placement::new(entries, depth);
        for part in kosaraju_scc(&graph).into_iter().rev() {
            match *part {
                [block] if !graph.contains_edge(block, block) => placement.block(self, block),
                _ => placement.cycle(self, part),
            }
        }
        self.statements(&mut placement.sequences, 0, next)
    }

    fn statements(
        &self,
        sequences: &mut [Sequence],
        index: usize,
        mut next: Pending,
    ) -> (Vec<Statement>, Pending) {
        let depth = sequences[index].depth;
        let mut statements = Vec::new();
        for unit in std::mem::take(&mut sequences[index].units) {
            let (entries, statement, exits) = match unit {
                Unit::Block { block, arms } => {
                    let (arms, exits) = self.arms(sequences, block, arms);
                    (vec![block], Statement::Block { block, arms }, exits)
                }
                Unit::Cycle { blocks, entries } => {
                    let inner = Depth { loops: depth.loops + 1, ..depth };
                    let (body, exits) = self.region(&blocks, &entries, pending(&entries), inner);
                    let exits = &exits - &pending(&entries);
                    (entries.clone(), Statement::Loop { entries, body }, exits)
                }
            };
            entries.iter().for_each(|&entry| _ = next.remove(&Some(entry)));
            statements.push(if next.is_empty() {
                statement
            } else {
                Statement::Guard { entries, body: vec![statement] }
            });
            next.extend(exits);
        }
        (statements, next)
    }

    fn arms(
        &self,
        sequences: &mut [Sequence],
        block: BlockId,
        arms: Option<[usize; 2]>,
    ) -> ([Vec<Statement>; 2], Pending) {
        let targets: Vec<_> = self.function[block].successors().collect();
        match arms {
            None if targets.is_empty() || self.is_cut(block) => {
                (Default::default(), Pending::from([None]))
            }
            None => (Default::default(), pending(&targets)),
            Some(arms) => {
                let [(taken, first), (other, second)] = [0, 1]
                    .map(|arm| self.statements(sequences, arms[arm], pending(&[targets[arm]])));
                ([taken, other], &first | &second)
            }
        }
    }
}

/// Takes units in topological order, and appends each to the innermost sequence that holds all
/// the edges into it.
struct Placement {
    sequences: Vec<Sequence>,
    homes: FxHashMap<BlockId, usize>,
}

impl Placement {
    fn new(entries: &[BlockId], depth: Depth) -> Self {
        Placement {
            sequences: vec![Sequence { parent: 0, depth, units: Vec::new() }],
            homes: entries.iter().map(|&entry| (entry, 0)).collect(),
        }
    }

    fn block(&mut self, graph: &Graph, block: BlockId) {
        let home = self.home(&[block]);
        let depth = self.sequences[home].depth;
        let nests = matches!(graph.function[block].terminator, Terminator::Branch(..))
            && depth.selections < MAX_SELECTION_DEPTH;
        let arms = nests.then(|| {
            let depth = Depth { selections: depth.selections + 1, ..depth };
            [(); 2].map(|()| {
                self.sequences.push(Sequence { parent: home, depth, units: Vec::new() });
                self.sequences.len() - 1
            })
        });
        for (arm, target) in graph.function[block].successors().enumerate() {
            self.add_edge(arms.map_or(home, |arms| arms[arm]), target);
        }
        self.sequences[home].units.push(Unit::Block { block, arms });
    }

    fn cycle(&mut self, graph: &Graph, mut blocks: Vec<BlockId>) {
        blocks.sort();
        let home = self.home(&blocks);
        let is_flat = self.sequences[home].depth.loops >= MAX_LOOP_DEPTH;
        let is_outside = |block| blocks.binary_search(block).is_err();
        let is_entry =
            |block: &BlockId| is_flat || graph.predecessors[block.index()].iter().any(is_outside);
        let entries = blocks.iter().copied().filter(is_entry).collect();
        for target in blocks.iter().flat_map(|&block| graph.function[block].successors()) {
            self.add_edge(home, target);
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

#[cfg(test)]
mod tests;
