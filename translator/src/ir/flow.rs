//! The shape of a function's graph: order, dominators and post-dominators.

use super::{BlockId, Function, Terminator};

const NONE: u32 = u32::MAX;

/// A dominator tree over nodes that are numbered in reverse postorder, so the root is zero.
struct Tree {
    parents: Vec<u32>,
    /// Each node's subtree has the numbers from its own on, this many.
    spans: Vec<(u32, u32)>,
}

impl Tree {
    /// By the iteration of Cooper, Harvey and Kennedy.
    fn new(predecessors: &[Vec<u32>]) -> Self {
        let mut parents = vec![NONE; predecessors.len()];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut passed_for = vec![0; parents.len()];
            for (node, sources) in predecessors.iter().enumerate().skip(1) {
                let placed = sources.iter().copied().filter(|&it| parents[it as usize] != NONE);
                let parent = placed.reduce(|mut a, mut b| {
                    // What has been passed for this node is below `a` already.
                    while a != b {
                        if a < b && std::mem::replace(&mut passed_for[b as usize], node) == node {
                            break;
                        }
                        match a < b {
                            true => b = parents[b as usize],
                            false => a = parents[a as usize],
                        }
                    }
                    a
                });
                let parent = parent.unwrap_or(NONE);
                changed |= std::mem::replace(&mut parents[node], parent) != parent;
            }
        }
        let mut spans = vec![(0, 1); parents.len()];
        for node in (1..parents.len()).rev() {
            spans[parents[node] as usize].1 += spans[node].1;
        }
        let mut free = vec![1; parents.len()];
        for node in 1..parents.len() {
            let start = free[parents[node] as usize];
            free[parents[node] as usize] += spans[node].1;
            (spans[node].0, free[node]) = (start, start + 1);
        }
        Tree { parents, spans }
    }
}

pub(crate) struct Flow {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<BlockId>,
    pub predecessors: Vec<Vec<BlockId>>,
    ranks: Vec<u32>,
    dominators: Tree,
}

impl Flow {
    pub fn of(function: &Function) -> Self {
        let (order, predecessors) = (function.reverse_postorder(), function.predecessors());
        let mut ranks = vec![NONE; function.block_count()];
        (0..).zip(&order).for_each(|(rank, block)| ranks[block.index()] = rank);
        let ranked = |block: &BlockId| {
            predecessors[block.index()].iter().map(|from| ranks[from.index()]).collect()
        };
        let dominators = Tree::new(&order.iter().map(ranked).collect::<Vec<_>>());
        Flow { order, predecessors, ranks, dominators }
    }

    /// The block's place in `order`.
    pub fn rank(&self, block: BlockId) -> u32 {
        self.ranks[block.index()]
    }

    /// Whether a block could be reached when this was made.
    pub fn has(&self, block: BlockId) -> bool {
        self.ranks.get(block.index()).is_some_and(|&rank| rank != NONE)
    }

    /// Every cycle has such an edge.
    pub fn leads_back(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(to) <= self.rank(from)
    }

    pub fn has_loops(&self) -> bool {
        let closes = |&to: &BlockId| {
            self.predecessors[to.index()].iter().any(|&from| self.leads_back(from, to))
        };
        self.order.iter().any(closes)
    }

    /// The nearest other block on every way to this one; for the entry, itself.
    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.order[self.dominators.parents[self.rank(block) as usize] as usize]
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let span = |block| self.dominators.spans.get(self.rank(block) as usize);
        span(above)
            .zip(span(below))
            .is_some_and(|(&(start, size), below)| below.0.wrapping_sub(start) < size)
    }

    /// For each block, where all ways from it meet again. Ways that stop on a fault or never end do
    /// not count. `None` is the function's end.
    pub fn meeting_points(&self, function: &Function) -> Vec<Option<BlockId>> {
        let returns = |block: &&BlockId| matches!(function[**block].terminator, Terminator::Return);
        let last: Vec<_> = self.order.iter().filter(returns).copied().collect();
        // The reversed graph's postorder, from a root that stands for the end.
        let (mut order, mut seen) = (Vec::new(), vec![false; function.block_count()]);
        let mut path = vec![(None, last.iter())];
        while let Some((_, earlier)) = path.last_mut() {
            match earlier.find(|next| !std::mem::replace(&mut seen[next.index()], true)) {
                Some(&next) => path.push((Some(next), self.predecessors[next.index()].iter())),
                None => order.extend(path.pop().map(|(block, _)| block)),
            }
        }
        order.reverse();
        let mut ranks = vec![NONE; function.block_count()];
        (1..).zip(order.iter().flatten()).for_each(|(rank, block)| ranks[block.index()] = rank);
        let later = |block: &Option<BlockId>| match block {
            Some(block) if !returns(&block) => {
                let next = function[*block].successors().map(|next| ranks[next.index()]);
                next.filter(|&rank| rank != NONE).collect()
            }
            _ => vec![0],
        };
        let tree = Tree::new(&order.iter().map(later).collect::<Vec<_>>());
        let meeting = |&rank: &u32| order[*tree.parents.get(rank as usize)? as usize];
        ranks.iter().map(meeting).collect()
    }
}
