//! The lanes in which each value matters. In the others it may be anything.

use rustc_hash::FxHashMap;

use super::nesting::{Mask, Nesting};
use crate::ir::{BlockId, Flow, Function, Incoming, Node, Op, Type, Value};

pub(crate) struct Demand<'a> {
    function: &'a Function,
    nesting: Nesting<'a>,
    /// For each value, a mask with all the lanes that need it.
    needs: Vec<Mask>,
    /// For a loop's mask of the lanes that have left, its mask of those that have not.
    still_in: FxHashMap<Value, Value>,
}

impl<'a> Demand<'a> {
    pub fn of(function: &'a Function, flow: &'a Flow) -> Self {
        let incoming = Incoming::of(function, &flow.order);
        let nesting = Nesting::of(function, flow, &incoming);
        let still_in = flow
            .order
            .iter()
            .flat_map(|&block| exclusive_masks(function, &incoming, block))
            .collect();
        let mut this = Demand {
            function,
            nesting,
            needs: vec![Mask::Empty; function.value_count()],
            still_in,
        };
        // Only a loop's back edge makes a value needed after it has been looked at.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in flow.order.iter().rev() {
                if let Some(condition) = function[block].terminator.condition() {
                    this.need(condition, Mask::Full);
                }
                function[block].body.iter().rev().for_each(|&value| this.pass_on(value));
                for &parameter in &function[block].parameters {
                    for &(from, edge) in incoming.edges(block) {
                        let lanes =
                            this.along(parameter, block, |it| edge.arguments[incoming.place(it).1]);
                        let is_news = this.need(edge.arguments[incoming.place(parameter).1], lanes);
                        changed |= is_news && flow.leads_back(from, block);
                    }
                }
            }
        }
        this
    }

    /// A parameter's demand, as the block before sees it. `passed` gives a parameter's argument.
    fn along(&self, parameter: Value, block: BlockId, passed: impl Fn(Value) -> Value) -> Mask {
        let need = self.needs[parameter.index()];
        let is_sibling = |mask: &Value| self.nesting.is_parameter_of(*mask, block);
        match self.nesting.outwards(need).find(is_sibling) {
            Some(mask) => self.nesting.mask(passed(mask)),
            None => self.nesting.before(need, block),
        }
    }

    /// Whether that is news.
    fn need(&mut self, value: Value, lanes: Mask) -> bool {
        let old = self.needs[value.index()];
        self.needs[value.index()] = if old == lanes { old } else { self.nesting.union(old, lanes) };
        self.needs[value.index()] != old
    }

    fn pass_on(&mut self, value: Value) {
        let (node, lanes) = (&self.function[value], self.needs[value.index()]);
        let operands = node.arguments();
        if lanes == Mask::Empty && !node.op.has_effect() {
            return;
        }
        if let Some(other) = self.stand_in(value) {
            self.need(other, lanes);
            return;
        }
        let under = |this: &Self, condition: Value| match this.nesting.mask(condition) {
            mask if this.nesting.is_within(lanes, mask) => lanes,
            mask => mask,
        };
        let mut all = [lanes; Node::MAX_ARGUMENTS];
        match node.op {
            // A choice within one instruction's meaning says less than the mask that it runs under.
            Op::Select
                if self.function.source(operands[0]) == self.function.source(value)
                    && !self.nesting.is_within(self.nesting.mask(operands[0]), lanes) => {}
            Op::Select => all[1] = under(self, operands[0]),
            Op::And if node.ty == Type::Bool => {
                let mask = self.nesting.masking_operand(operands);
                all[1 - mask] = under(self, operands[mask]);
            }
            op if op.is_conditional() => {
                all = [self.nesting.mask(operands[0]); Node::MAX_ARGUMENTS];
                all[0] = Mask::Full;
            }
            Op::Ballot | Op::Any | Op::ReadLane | Op::Shuffle(_) | Op::Load(_) => {
                all = [Mask::Full; Node::MAX_ARGUMENTS]
            }
            op if op.is_of_quad() => all = [Mask::Full; Node::MAX_ARGUMENTS],
            op if op.has_effect() => all = [Mask::Full; Node::MAX_ARGUMENTS],
            _ => {}
        }
        operands.iter().zip(all).for_each(|(&operand, lanes)| _ = self.need(operand, lanes));
    }

    /// Whether a value matters only where a condition holds.
    pub fn is_only_under(&self, value: Value, condition: Value) -> bool {
        self.nesting.is_within(self.needs[value.index()], self.nesting.mask(condition))
    }

    /// An operand that equals the value wherever that matters.
    pub fn stand_in(&self, value: Value) -> Option<Value> {
        let (node, nesting) = (&self.function[value], &self.nesting);
        match (node.op, node.ty, node.arguments()) {
            (Op::Select, _, &[condition, new, _]) => {
                self.is_only_under(value, condition).then_some(new)
            }
            (Op::And, Type::Bool, both) => {
                let mask = nesting.masking_operand(both);
                self.is_only_under(value, both[mask]).then_some(both[1 - mask])
            }
            (Op::Or, Type::Bool, &[a, b]) => {
                let adds_nothing = |a, b| {
                    nesting.is_within(nesting.mask(a), nesting.mask(b))
                        || self
                            .still_in
                            .get(&a)
                            .is_some_and(|&lanes| self.is_only_under(value, lanes))
                };
                adds_nothing(a, b).then_some(b).or(adds_nothing(b, a).then_some(a))
            }
            _ => None,
        }
    }

    /// A boolean that is defined before a value, and holds wherever that matters.
    pub fn mask_at(&self, value: Value) -> Option<Value> {
        self.nesting
            .outwards(self.needs[value.index()])
            .find(|&it| self.nesting.precedes(it, value))
    }
}

/// Pairs of a loop's parameters that have no lane in common: the first starts empty, and each lap
/// takes its lanes out of the second.
fn exclusive_masks(
    function: &Function,
    incoming: &Incoming,
    header: BlockId,
) -> Vec<(Value, Value)> {
    let &[(_, entry), (_, back)] = incoming.edges(header) else { return Vec::new() };
    let pair = |(lanes, next): (Value, Value)| {
        let [_, rest] = function.operands(next, Op::And)?;
        let [left] = function.operands(rest, Op::Not)?;
        let place = back.arguments.iter().position(|&it| it == left)?;
        (function.as_constant(entry.arguments[place]) == Some(0))
            .then(|| (function[header].parameters[place], lanes))
    };
    function.bindings(back).filter_map(pair).collect()
}
