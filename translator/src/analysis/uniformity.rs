//! Finds what all the waves of a workgroup agree on, and so whether they meet at the same barriers.

use crate::ir::{BlockId, Flow, Function, Input, Op, Scope, Sharing, Space, Terminator, Value};

/// Whether some barrier may be reached by one wave and not by another. A wave that stops on a
/// fault does not count: its results are void, and devices do not wait for a wave that has ended.
pub(crate) fn has_loose_barriers(function: &Function, flow: &Flow) -> bool {
    let is_barrier =
        |block: &BlockId| matches!(function[*block].terminator, Terminator::Barrier(_));
    let barriers: Vec<_> = flow.order.iter().copied().filter(is_barrier).collect();
    !barriers.is_empty() && {
        let uniformity = Uniformity::of(function, flow);
        barriers.iter().any(|block| uniformity.is_optional[block.index()])
    }
}

pub(crate) struct Uniformity {
    /// For each value, whether it may differ within a workgroup.
    varies: Vec<bool>,
    /// For each block, whether waves may differ in how often they run it.
    is_optional: Vec<bool>,
}

impl Uniformity {
    pub fn of(function: &Function, flow: &Flow) -> Self {
        let varies = function.values().map(|(_, node)| differs_by_itself(node.op)).collect();
        let mut this = Uniformity { varies, is_optional: vec![false; function.block_count()] };
        let meetings = flow.meeting_points(function);
        let mut has_split = vec![false; function.block_count()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &flow.order {
                let (body, terminator) = (&function[block].body, &function[block].terminator);
                for &value in body {
                    let inherits = function[value].arguments().iter().any(|&it| this.varies(it));
                    changed |= inherits && this.mark(value);
                }
                for (to, from) in terminator.edges().iter().flat_map(|it| function.bindings(it)) {
                    changed |= this.varies(from) && this.mark(to);
                }
                if terminator.condition().is_some_and(|condition| this.varies(condition))
                    && !std::mem::replace(&mut has_split[block.index()], true)
                {
                    this.split(function, block, meetings[block.index()]);
                    changed = true;
                }
            }
        }
        this
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varies[value.index()]
    }

    /// Whether that is news.
    fn mark(&mut self, value: Value) -> bool {
        !std::mem::replace(&mut self.varies[value.index()], true)
    }

    /// Waves part at `branch`. Until they meet, and there, a parameter depends on the way taken.
    fn split(&mut self, function: &Function, branch: BlockId, meeting: Option<BlockId>) {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut waiting: Vec<_> = function[branch].successors().collect();
        while let Some(block) = waiting.pop() {
            if !seen.insert(block) {
                continue;
            }
            function[block].parameters.iter().for_each(|&parameter| _ = self.mark(parameter));
            if Some(block) != meeting {
                self.is_optional[block.index()] = true;
                let loads = function[block].body.iter().filter(|&&it| !function[it].op.is_pure());
                loads.for_each(|&load| _ = self.mark(load));
                waiting.extend(function[block].successors());
            }
        }
    }
}

/// Compilers use a scalar load only for memory that no wave changes before it.
fn differs_by_itself(op: Op) -> bool {
    match op {
        Op::Input(input) => input == Input::Wave || input.differs_between_lanes(),
        Op::LaneBit | Op::Shuffle(_) | Op::Atomic(..) | Op::Image(_) => true,
        Op::Load(it) | Op::GuestLoad(it) => {
            it.space != Space::Host && (it.by == Scope::Lane || it.sharing == Sharing::Device)
        }
        _ => false,
    }
}
