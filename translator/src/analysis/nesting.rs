//! Which booleans imply which. Compiled code nests its masks as its source nests its branches, so a
//! tree says nearly all.

use super::MAX_PASSES;
use crate::ir::{BlockId, Flow, Function, Incoming, Op, Type, Value};

/// How far to climb, which keeps time linear.
const MAX_CLIMB: usize = 64;

/// A set of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mask {
    Empty,
    /// Those in which a boolean holds.
    Of(Value),
    Full,
}

pub(super) struct Nesting<'a> {
    function: &'a Function,
    flow: &'a Flow,
    homes: Vec<Option<BlockId>>,
    /// For each boolean, a mask that has all its lanes and is defined before it.
    parents: Vec<Mask>,
    depths: Vec<u32>,
}

impl<'a> Nesting<'a> {
    pub fn of(function: &'a Function, flow: &'a Flow, incoming: &Incoming) -> Self {
        let count = function.value_count();
        let (homes, parents, depths) = (function.homes(), vec![Mask::Empty; count], vec![0; count]);
        let mut this = Nesting { function, flow, homes, parents, depths };
        // Each pass takes what the last found of the values that loops bring back. Once two agree,
        // that holds by induction.
        let is_boolean = |value: &&Value| function[**value].ty == Type::Bool;
        for pass in 0..=MAX_PASSES {
            let mut changed = false;
            for &block in &flow.order {
                for &parameter in function[block].parameters.iter().filter(is_boolean) {
                    let passed = incoming.arguments(parameter).map(|it| this.mask(it));
                    let fresh = passed.filter(|&it| !this.is_within(it, Mask::Of(parameter)));
                    let outer = fresh.fold(Mask::Empty, |all, it| this.union(all, it));
                    let parent =
                        if pass < MAX_PASSES { this.before(outer, block) } else { Mask::Full };
                    changed |= this.adopt(parameter, parent);
                }
                for &value in function[block].body.iter().filter(is_boolean) {
                    changed |= this.adopt(value, this.parent_of_node(value));
                }
            }
            if !changed || !flow.has_loops() {
                break;
            }
        }
        this
    }

    fn adopt(&mut self, value: Value, parent: Mask) -> bool {
        let depth = self.depth(parent) + 1;
        let old_depth = std::mem::replace(&mut self.depths[value.index()], depth);
        std::mem::replace(&mut self.parents[value.index()], parent) != parent || old_depth != depth
    }

    fn parent_of_node(&self, value: Value) -> Mask {
        let node = &self.function[value];
        let operand = |index: usize| self.mask(node.arguments()[index]);
        match node.op {
            Op::And => operand(self.masking_operand(node.arguments())),
            Op::Or | Op::Xor => self.union(operand(0), operand(1)),
            Op::Select => self.union(operand(1), operand(2)),
            Op::Check(_) => operand(0),
            _ => Mask::Full,
        }
    }

    /// Which of an `And`'s operands is the mask, as against the new condition.
    pub fn masking_operand(&self, operands: &[Value]) -> usize {
        let [first, second] = [0, 1].map(|index| self.mask(operands[index]));
        usize::from(
            second == Mask::Empty || first != Mask::Empty && self.depth(second) > self.depth(first),
        )
    }

    pub fn mask(&self, value: Value) -> Mask {
        match self.function[value].op {
            Op::Constant(1) => Mask::Full,
            _ if self.parents[value.index()] == Mask::Empty => Mask::Empty,
            _ => Mask::Of(value),
        }
    }

    fn depth(&self, mask: Mask) -> u32 {
        if let Mask::Of(value) = mask { self.depths[value.index()] } else { 0 }
    }

    /// The mask itself, and then ever wider ones, but not the full one.
    pub fn outwards(&self, mask: Mask) -> impl Iterator<Item = Value> {
        let value = |mask| if let Mask::Of(value) = mask { Some(value) } else { None };
        std::iter::successors(value(mask), move |it| value(self.parents[it.index()]))
            .take(MAX_CLIMB)
    }

    pub fn is_within(&self, inner: Mask, outer: Mask) -> bool {
        inner == Mask::Empty
            || outer == Mask::Full
            || self.outwards(inner).any(|it| Mask::Of(it) == outer)
    }

    /// The narrowest that has the lanes of both.
    pub fn union(&self, mut a: Mask, mut b: Mask) -> Mask {
        if a == Mask::Empty || b == Mask::Empty {
            return if a == Mask::Empty { b } else { a };
        }
        for _ in 0..MAX_CLIMB {
            let (Mask::Of(one), Mask::Of(other)) = (a, b) else { break };
            if one == other {
                return a;
            } else if self.depth(a) > self.depth(b) {
                a = self.parents[one.index()];
            } else {
                b = self.parents[other.index()];
            }
        }
        Mask::Full
    }

    /// The narrowest around a mask that is defined before a block, on every way there.
    pub fn before(&self, mask: Mask, block: BlockId) -> Mask {
        let precedes = |home| home != block && self.flow.dominates(home, block);
        let found = self.outwards(mask).find(|it| self.homes[it.index()].is_some_and(precedes));
        found.map_or(if mask == Mask::Empty { mask } else { Mask::Full }, Mask::Of)
    }

    pub fn is_parameter_of(&self, value: Value, block: BlockId) -> bool {
        matches!(self.function[value].op, Op::Parameter(_))
            && self.homes[value.index()] == Some(block)
    }

    /// Whether one value is defined before another, on every way there.
    pub fn precedes(&self, first: Value, second: Value) -> bool {
        match (self.homes[first.index()], self.homes[second.index()]) {
            (Some(one), Some(other)) if one == other => first < second,
            (Some(one), Some(other)) => self.flow.dominates(one, other),
            _ => false,
        }
    }
}
