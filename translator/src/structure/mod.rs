//! Arranges any control-flow graph as nested selections and loops, as SPIR-V requires.
//!
//! An edge records its target as the *next* block. One that repeats or leaves a loop says so at
//! once; any other falls out of its statement, and a block that may not be the next one stands under
//! a guard. Code shaped like `if`, `else` and loops with one exit needs no guards. A cycle with
//! several entries becomes a dispatch loop, whose body has a guard for each.

mod placement;

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashSet;

use self::placement::{Placement, Sequence, Unit};
use crate::ir::{BlockId, Function, Terminator};

#[derive(Debug)]
pub(crate) enum Statement {
    /// Runs a block and takes one of its edges, then the statements for that edge.
    Block {
        block: BlockId,
        arms: [Vec<Statement>; 2],
    },
    /// Runs the body if the next block is one of the entries.
    Guard {
        entries: Vec<BlockId>,
        body: Vec<Statement>,
    },
    /// Runs the body, which never reaches its end.
    Loop {
        body: Vec<Statement>,
    },
    Continue,
    Break,
    Return,
}

impl Statement {
    /// Whether anything in it asks for the next block.
    pub fn has_guard(&self) -> bool {
        match self {
            Statement::Block { arms, .. } => arms.iter().flatten().any(Statement::has_guard),
            Statement::Loop { body } => body.iter().any(Statement::has_guard),
            other => matches!(other, Statement::Guard { .. }),
        }
    }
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

/// A function's or a loop's blocks. Edges to the entries repeat the loop.
struct Region<'a> {
    graph: &'a Graph<'a>,
    /// Without those edges.
    inner: DiGraphMap<BlockId, ()>,
    entries: FxHashSet<BlockId>,
    is_loop: bool,
    /// The targets of the edges that leave the loop.
    exits: Pending,
}

impl Graph<'_> {
    fn is_cut(&self, block: BlockId) -> bool {
        self.cuts_at_barriers && matches!(self.function[block].terminator, Terminator::Barrier(_))
    }

    /// Whether a block ends the wave and has one way in. It then stands right there, even in a loop.
    fn is_dead_end(&self, block: BlockId) -> bool {
        let stops = matches!(self.function[block].terminator, Terminator::Stop);
        stops && !self.cuts_at_barriers && self.predecessors[block.index()].len() == 1
    }

    /// Also gives the blocks that can be next when a loop has been left.
    fn region(
        &self,
        blocks: &[BlockId],
        entries: &[BlockId],
        next: Pending,
        depth: Depth,
    ) -> (Vec<Statement>, Pending) {
        let mut region = Region {
            graph: self,
            inner: DiGraphMap::with_capacity(blocks.len(), 2 * blocks.len()),
            entries: entries.iter().copied().collect(),
            is_loop: depth.loops > 0,
            exits: Pending::new(),
        };
        blocks.iter().for_each(|&block| _ = region.inner.add_node(block));
        for &from in blocks {
            for to in self.function[from].successors() {
                if region.has(to) {
                    region.inner.add_edge(from, to, ());
                }
            }
        }
        let mut placement = Placement::new(entries, depth);
        for part in kosaraju_scc(&region.inner).into_iter().rev() {
            match *part {
                [block] if !region.inner.contains_edge(block, block) => {
                    placement.block(&region, block)
                }
                _ => placement.cycle(self, part),
            }
        }
        let (mut statements, left) = region.statements(&mut placement.sequences, 0, next);
        if region.is_loop {
            // What inner loops have left for.
            let (again, beyond): (Vec<_>, Vec<_>) =
                left.into_iter().flatten().partition(|it| region.entries.contains(it));
            if !again.is_empty() && !beyond.is_empty() {
                statements
                    .push(Statement::Guard { entries: again, body: vec![Statement::Continue] });
            }
            statements.push(if beyond.is_empty() { Statement::Continue } else { Statement::Break });
            region.exits.extend(pending(&beyond));
        }
        (statements, region.exits)
    }
}

impl Region<'_> {
    /// Whether an edge to a block stays in this lap.
    fn has(&self, block: BlockId) -> bool {
        self.inner.contains_node(block) && !self.entries.contains(&block)
    }

    /// Whether an edge to a block is the last thing that its sequence does.
    fn is_final(&self, target: BlockId) -> bool {
        self.is_loop && !self.has(target) || self.graph.is_dead_end(target)
    }

    fn statements(
        &mut self,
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
                    let (body, exits) =
                        self.graph.region(&blocks, &entries, pending(&entries), inner);
                    (entries, Statement::Loop { body }, exits)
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
        &mut self,
        sequences: &mut [Sequence],
        block: BlockId,
        nested: Option<[usize; 2]>,
    ) -> ([Vec<Statement>; 2], Pending) {
        let (mut arms, mut exits) = (<[Vec<Statement>; 2]>::default(), Pending::new());
        let targets: Vec<_> = self.graph.function[block].successors().collect();
        if targets.is_empty() && !self.graph.cuts_at_barriers {
            arms[0].push(Statement::Return);
        } else if targets.is_empty() || self.graph.is_cut(block) {
            return (arms, Pending::from([None]));
        }
        for (index, (arm, &target)) in arms.iter_mut().zip(&targets).enumerate() {
            if self.is_loop && self.entries.contains(&target) {
                arm.push(Statement::Continue);
            } else if self.is_loop && !self.has(target) {
                arm.push(Statement::Break);
                self.exits.insert(Some(target));
            } else if let Some(nested) = nested {
                let left;
                (*arm, left) = self.statements(sequences, nested[index], pending(&[target]));
                exits.extend(left);
            } else {
                exits.insert(Some(target));
            }
        }
        (arms, exits)
    }
}

#[cfg(test)]
mod tests;
