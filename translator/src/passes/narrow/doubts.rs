//! Follows the values that may differ between a lane alone and the same lane in its wave, and
//! checks that none of them reaches an effect or a branch.
//!
//! Each value has a *doubt*: the condition under which it may differ. Compilers leave such values
//! in the lanes that a later mask leaves out, so a plain yes or no would refuse most code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Observes;
use super::bdd::{ALWAYS, Formula, NEVER};
use super::idle::Excursion;
use super::view::View;
use crate::ir::{BlockId, Op, Type, Value};

/// Each round finds the parameters of loops that doubts come back to.
const MAX_ROUNDS: usize = 32;

pub(super) fn check(view: &View, excursions: &[Excursion]) -> Result<(), Observes> {
    let mut spoiled = FxHashMap::<_, Vec<_>>::default();
    for excursion in excursions {
        excursion
            .spoiled
            .iter()
            .for_each(|&value| spoiled.entry(value).or_default().push(excursion));
    }
    let doubts = vec![NEVER; view.function.value_count()];
    let mut this = Doubts { view, spoiled, doubts, lost: FxHashSet::default() };
    for _ in 0..MAX_ROUNDS {
        view.flow.order.iter().for_each(|&block| this.follow(block));
        let mut lost = Vec::new();
        for (from, index, edge) in view.back_edges() {
            let is_wider = |&(to, passed): &(Value, Value)| {
                let doubt = view.all.and(view.edge_path(from, index), this.at(from, passed));
                !view.all.exclude_each_other(doubt, view.all.not(this.doubts[to.index()]))
            };
            lost.extend(view.function.bindings(edge).filter(is_wider).map(|(to, _)| to));
        }
        if lost.is_empty() {
            return this.verdict(excursions);
        }
        tracing::debug!("loops bring doubts back to {lost:?}");
        this.lost.extend(lost);
    }
    Err(Observes::TooComplex)
}

struct Doubts<'a> {
    view: &'a View<'a>,
    spoiled: FxHashMap<Value, Vec<&'a Excursion>>,
    doubts: Vec<Formula>,
    /// Parameters of loops that are always in doubt.
    lost: FxHashSet<Value>,
}

impl Doubts<'_> {
    /// A value's doubt where `block` uses it.
    fn at(&self, block: BlockId, value: Value) -> Formula {
        let excursions = self.spoiled.get(&value).into_iter().flatten();
        let over = excursions.filter(|excursion| !excursion.region.contains(&block));
        over.fold(self.doubts[value.index()], |doubt, it| self.view.all.or(doubt, it.was_idle))
    }

    fn of_any(&self, block: BlockId, values: &[Value]) -> Formula {
        values.iter().fold(NEVER, |doubt, &value| self.view.all.or(doubt, self.at(block, value)))
    }

    fn follow(&mut self, block: BlockId) {
        let (view, all) = (self.view, &self.view.all);
        let (back, ways): (Vec<_>, Vec<_>) =
            view.edges_into(block).partition(|&(from, ..)| view.flow.leads_back(from, block));
        for (place, &parameter) in view.function[block].parameters.iter().enumerate() {
            let mut doubt = NEVER;
            for &(from, index, edge) in &ways {
                let passed = self.at(from, edge.arguments[place]);
                if passed != NEVER {
                    doubt = all.or(doubt, all.and(view.edge_path(from, index), passed));
                }
            }
            for excursion in self.spoiled.get(&parameter).into_iter().flatten() {
                // In a loop's next pass, the split's condition no longer says what it did.
                if excursion.split.meeting == Some(block) {
                    doubt =
                        all.or(doubt, if back.is_empty() { excursion.was_idle } else { ALWAYS });
                }
            }
            self.doubts[parameter.index()] =
                if self.lost.contains(&parameter) { ALWAYS } else { doubt };
        }
        for &value in &view.function[block].body {
            self.doubts[value.index()] = self.evaluate(block, value);
        }
    }

    fn evaluate(&self, block: BlockId, value: Value) -> Formula {
        let (view, all, node) = (self.view, &self.view.all, &self.view.function[value]);
        let operands = node.arguments();
        let (doubt, holds) =
            (|n: usize| self.at(block, operands[n]), |n: usize| view.formula(operands[n]));
        match node.op {
            // The whole quad is there, since no excursion has one of these.
            op if op.is_of_quad() => {
                all.in_some_lane(all.and(view.path(block), self.of_any(block, operands)))
            }
            Op::Ballot | Op::ReadLane | Op::Shuffle(_) => ALWAYS,
            Op::Any if view.can_differ(block, operands[0]) => all.or(doubt(0), all.not(holds(0))),
            // Another lane's doubt becomes this one's.
            Op::Any => all.in_some_lane(all.and(view.path(block), doubt(0))),
            Op::Select => all.or(doubt(0), all.choose(holds(0), doubt(1), doubt(2))),
            Op::And | Op::Or if node.ty == Type::Bool => {
                let yields = |n| if node.op == Op::And { holds(n) } else { all.not(holds(n)) };
                let through = |n: usize| all.and(doubt(n), all.or(doubt(1 - n), yields(1 - n)));
                if all.or(doubt(0), doubt(1)) == NEVER {
                    NEVER
                } else {
                    all.or(through(0), through(1))
                }
            }
            op if op.is_conditional() => {
                all.or(doubt(0), all.and(holds(0), self.of_any(block, &operands[1..])))
            }
            _ => self.of_any(block, operands),
        }
    }

    fn verdict(&self, excursions: &[Excursion]) -> Result<(), Observes> {
        let (view, function) = (self.view, self.view.function);
        let is_sure = |block, doubt| view.all.exclude_each_other(view.path(block), doubt);
        let splits: FxHashMap<_, _> = excursions.iter().map(|it| (it.split.block, it)).collect();
        for &block in &view.flow.order {
            let mut effects =
                function[block].body.iter().filter(|&&it| function[it].op.has_effect());
            if !effects.all(|effect| is_sure(block, self.doubts[effect.index()])) {
                return Err(Observes::OtherLanes);
            }
            let steers = match (splits.get(&block), function[block].terminator.condition()) {
                (Some(it), _) => {
                    let relied_on = view.all.and(it.was_idle, self.of_any(block, &it.relied_on));
                    view.all.or(relied_on, self.at(block, it.split.condition))
                }
                (None, condition) => self.of_any(block, condition.as_slice()),
            };
            if !is_sure(block, steers) {
                tracing::debug!("the branch of {block} is in doubt");
                return Err(Observes::Vote);
            }
        }
        Ok(())
    }
}
