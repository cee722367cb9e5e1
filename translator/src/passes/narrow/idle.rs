//! Follows a lane through code that its wave runs only for the sake of other lanes.
//!
//! At a branch on `Any`, a lane whose own condition is false takes one edge alone, and may be taken
//! along the other by its wave. It cannot tell if nothing that it does has an effect until the two
//! ways meet. A value that may then differ between the ways is *spoiled*.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Observes;
use super::bdd::Formula;
use super::view::View;
use crate::ir::{BlockId, Edge, Op, Scope, Space, Terminator, Type, Value};

/// A branch at which a lane may have to go along with the others.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub block: BlockId,
    /// What the branch takes `Any` of.
    pub condition: Value,
    /// The index of the edge for when it holds in no lane.
    pub idle_edge: usize,
    pub meeting: Option<BlockId>,
}

/// What a split leaves for the rest of the analysis.
pub(super) struct Excursion {
    pub split: Split,
    /// Holds of a lane that went along.
    pub was_idle: Formula,
    /// The blocks between the branch and the meeting.
    pub region: FxHashSet<BlockId>,
    /// Parameters of the meeting, and values of the region as they are seen after it.
    pub spoiled: Vec<Value>,
    /// Booleans whose value at the branch was taken from the view.
    pub relied_on: Vec<Value>,
}

/// What is known of a value in an idle lane, whichever way the wave goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fact {
    Unreached,
    Bool(bool),
    /// What this value was at the branch.
    Old(Value),
    Anything,
}

impl Fact {
    fn common(self, other: Fact) -> Fact {
        match (self, other) {
            (Fact::Unreached, it) | (it, Fact::Unreached) => it,
            _ if self == other => self,
            _ => Fact::Anything,
        }
    }
}

/// Follows idle lanes, within a budget for all of a function's splits.
pub(super) struct Follower<'a> {
    view: &'a View<'a>,
    homes: Vec<Option<BlockId>>,
    steps_left: usize,
}

struct Walk<'a> {
    view: &'a View<'a>,
    homes: &'a [Option<BlockId>],
    /// With what holds of the idle lane there. `None` for a lane with no work-item, which is idle
    /// from the start.
    split: Option<(Split, Formula)>,
    facts: FxHashMap<Value, Fact>,
    /// For each block reached: some way to it runs no block again that dominates the branch and
    /// comes before this rank. So values from before that rank may still be the old ones.
    reached: FxHashMap<BlockId, u32>,
    olds: RefCell<FxHashMap<Value, Fact>>,
    changed: bool,
}

impl<'a> Follower<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        let steps_left = 100_000 + 100 * view.function.value_count();
        Follower { view, homes: view.function.homes(), steps_left }
    }

    /// The lanes that a partly filled wave has to spare do not exist under the narrow mapping.
    pub fn absent_lane(&mut self) -> Result<(), Observes> {
        let mut walk = Walk::new(self.view, &self.homes, None);
        walk.reached.insert(BlockId::ENTRY, 0);
        walk.settle(&self.view.flow.order, &mut self.steps_left)
    }

    pub fn idle_lane(&mut self, split: Split) -> Result<Excursion, Observes> {
        let (view, function, flow) = (self.view, self.view.function, self.view.flow);
        let edges = function[split.block].terminator.edges();
        let region = self.region(edges, split.meeting);
        let mut blocks: Vec<_> = region.iter().copied().collect();
        blocks.sort_by_key(|&block| flow.rank(block));
        self.check_shape(split, &blocks, &region)?;

        let was_idle = view.all.not(view.formula(split.condition));
        let given = view.all.and(view.path(split.block), was_idle);
        let mut walk = Walk::new(view, &self.homes, Some((split, given)));
        edges.iter().for_each(|edge| walk.take(edge, u32::MAX));
        walk.settle(&blocks, &mut self.steps_left)?;

        let olds = walk.olds.take().into_iter();
        let decided = olds.filter(|(_, fact)| matches!(fact, Fact::Bool(_)));
        let relied_on = decided.map(|(value, _)| value).collect();
        let mut spoiled = Vec::new();
        if let Some(meeting) = split.meeting {
            let is_spoiled = |&value: &Value| walk.fact(value) == Fact::Anything;
            spoiled.extend(function[meeting].parameters.iter().copied().filter(is_spoiled));
            for block in
                blocks.iter().filter(|&&it| flow.dominates(it, meeting)).map(|&it| &function[it])
            {
                let is_changed =
                    |&value: &Value| walk.fact(value).common(walk.old(value)) == Fact::Anything;
                spoiled
                    .extend(block.parameters.iter().chain(&block.body).copied().filter(is_changed));
            }
        }
        Ok(Excursion { split, was_idle, region, spoiled, relied_on })
    }

    fn region(&self, edges: &[Edge], end: Option<BlockId>) -> FxHashSet<BlockId> {
        let mut region = FxHashSet::default();
        let mut waiting: Vec<_> = edges.iter().map(|edge| edge.target).collect();
        while let Some(block) = waiting.pop() {
            if Some(block) != end && region.insert(block) {
                waiting.extend(self.view.function[block].successors());
            }
        }
        region
    }

    fn check_shape(
        &self,
        split: Split,
        blocks: &[BlockId],
        region: &FxHashSet<BlockId>,
    ) -> Result<(), Observes> {
        let (function, flow) = (self.view.function, self.view.flow);
        // Alone, an idle lane must simply get to the meeting.
        let idle_edge = &function[split.block].terminator.edges()[split.idle_edge..][..1];
        let loops = |from, to| Some(to) != split.meeting && flow.leads_back(from, to);
        let may_stay = |&block: &BlockId| {
            matches!(function[block].terminator, Terminator::Stop)
                || function[block].successors().any(|next| loops(block, next))
        };
        if loops(split.block, idle_edge[0].target)
            || self.region(idle_edge, split.meeting).iter().any(may_stay)
        {
            tracing::debug!("an idle lane may not get from {} to its meeting", split.block);
            return Err(Observes::Vote);
        }
        // Whoever comes back into the region must pass all its definitions again.
        let mut above = blocks.iter().filter(|&&block| flow.dominates(block, split.block)).skip(1);
        if above
            .any(|block| flow.predecessors[block.index()].iter().any(|from| !region.contains(from)))
        {
            return Err(Observes::TooComplex);
        }
        // A barrier holds the idle lanes back too, which matters if they go on to share memory.
        if blocks.iter().any(|&block| matches!(function[block].terminator, Terminator::Barrier(_)))
        {
            let rest = self.region(&Vec::from_iter(split.meeting.map(Edge::from)), None);
            let mut accesses = rest
                .iter()
                .flat_map(|&block| &function[block].body)
                .filter_map(|&it| function[it].op.access());
            if accesses.any(|access| matches!(access.space, Space::Global | Space::Local)) {
                return Err(Observes::MaskedBarrier);
            }
        }
        Ok(())
    }
}

impl<'a> Walk<'a> {
    fn new(
        view: &'a View<'a>,
        homes: &'a [Option<BlockId>],
        split: Option<(Split, Formula)>,
    ) -> Self {
        let (facts, reached, olds) = Default::default();
        Walk { view, homes, split, facts, reached, olds, changed: true }
    }

    fn settle(&mut self, blocks: &[BlockId], steps_left: &mut usize) -> Result<(), Observes> {
        let function = self.view.function;
        while std::mem::take(&mut self.changed) {
            for &block in blocks {
                let Some(&fresh) = self.reached.get(&block) else { continue };
                let body = &function[block].body;
                *steps_left = steps_left.checked_sub(body.len() + 1).ok_or(Observes::TooComplex)?;
                for &value in body {
                    let fact = self.evaluate(value, fresh).inspect_err(|_| {
                        let split = self.split.map(|(split, _)| split.block);
                        tracing::debug!("{value:?} may act in a lane that is idle since {split:?}");
                    })?;
                    self.learn(value, fact);
                }
                function[block].terminator.edges().iter().for_each(|edge| self.take(edge, fresh));
            }
        }
        Ok(())
    }

    fn take(&mut self, edge: &Edge, fresh: u32) {
        let (function, flow) = (self.view.function, self.view.flow);
        let passed: Vec<_> =
            function.bindings(edge).map(|(to, from)| (to, self.get(from, fresh))).collect();
        passed.into_iter().for_each(|(parameter, fact)| self.learn(parameter, fact));
        let fresh = match self.split {
            Some((split, _)) if Some(edge.target) == split.meeting => return,
            Some((split, _)) if flow.dominates(edge.target, split.block) => {
                fresh.min(flow.rank(edge.target))
            }
            _ => fresh,
        };
        if self.reached.get(&edge.target).is_none_or(|&earlier| earlier < fresh) {
            self.reached.insert(edge.target, fresh);
            self.changed = true;
        }
    }

    fn fact(&self, value: Value) -> Fact {
        self.facts.get(&value).copied().unwrap_or(Fact::Unreached)
    }

    fn learn(&mut self, value: Value, fact: Fact) {
        let fact = self.fact(value).common(fact);
        self.changed |= self.facts.insert(value, fact) != Some(fact);
    }

    fn old(&self, value: Value) -> Fact {
        match (&self.view.function[value], self.split) {
            (node, _) if node.ty != Type::Bool => Fact::Old(value),
            (node, Some((_, given))) if !node.op.floats() => {
                *self.olds.borrow_mut().entry(value).or_insert_with(|| {
                    self.view
                        .all
                        .decide(given, self.view.formula(value))
                        .map_or(Fact::Old(value), Fact::Bool)
                })
            }
            (node, _) => Fact::Bool(node.op == Op::Constant(1)),
        }
    }

    /// Whether the value existed at the branch.
    fn is_earlier(&self, value: Value) -> bool {
        let (home, flow) = (self.homes[value.index()], self.view.flow);
        home.is_none_or(|home| {
            self.split.is_some_and(|(split, _)| flow.dominates(home, split.block))
        })
    }

    fn get(&self, value: Value, fresh: u32) -> Fact {
        let home = self.homes[value.index()];
        match home.filter(|home| self.reached.contains_key(home)) {
            _ if !self.is_earlier(value) => self.fact(value),
            None => self.old(value),
            Some(_) if self.fact(value) == Fact::Anything => Fact::Anything,
            Some(home) if self.view.flow.rank(home) < fresh => {
                self.fact(value).common(self.old(value))
            }
            Some(_) => self.fact(value),
        }
    }

    fn evaluate(&self, value: Value, fresh: u32) -> Result<Fact, Observes> {
        use Fact::{Anything, Bool, Unreached};
        let node = &self.view.function[value];
        let operand = |index: usize| self.get(node.arguments()[index], fresh);
        let is_off = || matches!(operand(0), Bool(false) | Unreached);
        let is_recomputed = || {
            // Asking for an old value relies on it, so that comes last.
            let is_same = |&it: &Value| match self.get(it, fresh) {
                Anything => false,
                fact => fact == self.old(it),
            };
            node.op.is_pure() && self.is_earlier(value) && node.arguments().iter().all(is_same)
        };
        let simplified = match node.op {
            Op::Store(it) if it.space == Space::Private && self.split.is_none() => None,
            // A lane with no work-item leaves the wave's own outputs to the others.
            Op::Store(it) if it.by == Scope::Wave && self.split.is_none() => None,
            Op::Store(_) | Op::Atomic(..) if !is_off() => return Err(Observes::InactiveLanes),
            // A card drops what a lane with no vertex or pixel exports.
            Op::Output(_) if self.split.is_none() => None,
            Op::Output(_) | Op::Image(_) if node.op.has_effect() && !is_off() => {
                return Err(Observes::InactiveLanes);
            }
            Op::QuadAny if self.split.is_none() => Some(operand(0)),
            // A load can fault, though nothing reads its result.
            Op::Check(it) if (it.space, it.by) == (Space::Global, Scope::Lane) && !is_off() => {
                return Err(Observes::InactiveLanes);
            }
            Op::Any if !is_off() && self.view.scopes[node.arguments()[0]] == Scope::Lane => {
                return Err(Observes::InactiveLanes);
            }
            Op::Any | Op::Ballot | Op::ReadLane | Op::Shuffle(_) => Some(Anything),
            Op::Check(_) => is_off().then_some(Bool(false)),
            _ if self.split.is_none() && self.view.is_presence(node) => Some(Bool(false)),
            Op::Select => match operand(0) {
                Bool(holds) => Some(operand(if holds { 1 } else { 2 })),
                _ => Some(operand(1).common(operand(2))).filter(|&it| it != Anything),
            },
            _ if node.ty != Type::Bool => None,
            Op::Not => {
                if let Bool(holds) = operand(0) {
                    Some(Bool(!holds))
                } else {
                    None
                }
            }
            Op::And | Op::Or | Op::Xor => match (node.op, operand(0), operand(1)) {
                (Op::Xor, Bool(a), Bool(b)) => Some(Bool(a != b)),
                (Op::And, Bool(true), it) | (Op::And, it, Bool(true)) => Some(it),
                (Op::Or | Op::Xor, Bool(false), it) | (Op::Or | Op::Xor, it, Bool(false)) => {
                    Some(it)
                }
                (Op::And | Op::Or, it @ Bool(_), _) | (Op::And | Op::Or, _, it @ Bool(_)) => {
                    Some(it)
                }
                _ => None,
            },
            _ => None,
        };
        Ok(simplified.unwrap_or_else(|| if is_recomputed() { self.old(value) } else { Anything }))
    }
}
