//! The low words of addresses as sums, and what those tell of two accesses.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::Layout;
use crate::analysis::{Facts, Uniformity};
use crate::ir::{Edge, Flow, Function, Incoming, Input, Op, Value};

/// Operations to look through for one sum.
const MAX_TERMS: u32 = 128;

/// The low words of some values, each times a factor, plus a constant, modulo 2^32. A loop's counter
/// stands for how far it has moved.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Sum {
    terms: BTreeMap<Value, u32>,
    constant: u32,
}

impl Sum {
    pub fn plus(self, constant: u32) -> Sum {
        Sum { constant: self.constant.wrapping_add(constant), ..self }
    }
}

pub(super) struct Addresses<'a> {
    function: &'a Function,
    layout: &'a Layout,
    pub facts: Facts,
    pub uniformity: Uniformity,
    /// Whether all work-items have the same value, whenever they compute it.
    is_fixed: Vec<bool>,
    /// For each parameter that loops only add to: its first value, and how many of the lowest bits
    /// are zero in all that they add.
    counters: FxHashMap<Value, (Value, u32)>,
}

impl<'a> Addresses<'a> {
    pub fn of(
        function: &'a Function,
        flow: &Flow,
        incoming: &Incoming,
        layout: &'a Layout,
    ) -> Self {
        // Each loop opens at its header's rank, and closes after its last block's.
        let mut opened = vec![0i32; flow.order.len() + 1];
        for &block in &flow.order {
            for header in function[block].successors().filter(|&to| flow.leads_back(block, to)) {
                opened[flow.rank(header) as usize] += 1;
                opened[flow.rank(block) as usize + 1] -= 1;
            }
        }
        (1..opened.len()).for_each(|rank| opened[rank] += opened[rank - 1]);
        let (uniformity, homes) = (Uniformity::of(function, flow), function.homes());
        let is_fixed = function.values().map(|(value, _)| {
            !uniformity.varies(value)
                && homes[value.index()].is_none_or(|home| opened[flow.rank(home) as usize] == 0)
        });
        let (facts, is_fixed) = (Facts::of(function, flow, &[]), is_fixed.collect());
        let mut this = Addresses {
            function,
            layout,
            facts,
            uniformity,
            is_fixed,
            counters: FxHashMap::default(),
        };
        let parameters = flow.order.iter().flat_map(|&block| &function[block].parameters);
        this.counters =
            parameters.filter_map(|&it| Some((it, this.counter(flow, incoming, it)?))).collect();
        this
    }

    fn counter(&self, flow: &Flow, incoming: &Incoming, parameter: Value) -> Option<(Value, u32)> {
        let (header, place) = incoming.place(parameter);
        let [(entry, first), laps @ ..] = incoming.edges(header) else { return None };
        let alignment = |&(latch, edge): &(_, &Edge)| {
            let mut step = self.sum(edge.arguments[place]);
            (flow.leads_back(latch, header) && step.terms.remove(&parameter) == Some(1)).then(
                || {
                    let terms =
                        step.terms.iter().map(|(&term, &factor)| self.alignment(term, factor));
                    terms.fold(step.constant.trailing_zeros(), u32::min)
                },
            )
        };
        let least =
            laps.iter().try_fold(u32::BITS, |least, lap| Some(least.min(alignment(lap)?)))?;
        (self.function[parameter].ty.is_integer() && !flow.leads_back(*entry, header))
            .then_some((first.arguments[place], least))
    }

    /// How many of a term's lowest bits are zero.
    fn alignment(&self, term: Value, factor: u32) -> u32 {
        factor.trailing_zeros()
            + self.counters.get(&term).map_or(self.facts.alignment(term), |it| it.1)
    }

    pub fn sum(&self, value: Value) -> Sum {
        let (mut sum, mut waiting, mut budget) = (Sum::default(), vec![(value, 1u32)], MAX_TERMS);
        while let Some((value, factor)) = waiting.pop() {
            budget = budget.saturating_sub(1);
            if let Op::Constant(bits) = self.function[value].op {
                sum = sum.plus(factor.wrapping_mul(bits as u32));
            } else if let Some(parts) = self.parts(value).filter(|_| budget > 0) {
                waiting.extend(parts.into_iter().map(|(part, by)| (part, factor.wrapping_mul(by))));
            } else {
                waiting.extend(self.counters.get(&value).map(|&(first, _)| (first, factor)));
                let term = sum.terms.entry(value).or_default();
                *term = term.wrapping_add(factor);
            }
        }
        sum.terms.retain(|_, factor| *factor != 0);
        sum
    }

    /// The values whose low words add up to this one's, each with its factor.
    fn parts(&self, value: Value) -> Option<Vec<(Value, u32)>> {
        let (node, known) = (&self.function[value], |it: Value| self.facts.known(it));
        let constant = |it| self.function.as_constant(it).map(|bits| bits as u32);
        let count = |it| constant(it).map(|count| count % node.ty.bits());
        Some(match (node.op, node.arguments()) {
            (Op::Add, &[a, b]) => vec![(a, 1), (b, 1)],
            (Op::Or, &[a, b]) if known(a).most() & known(b).most() == 0 => vec![(a, 1), (b, 1)],
            (Op::Sub, &[a, b]) => vec![(a, 1), (b, u32::MAX)],
            (Op::Mul, &[a, b]) => {
                vec![constant(b).map(|by| (a, by)).or(constant(a).map(|by| (b, by)))?]
            }
            (Op::ShiftLeft, &[a, by]) => vec![(a, 1u32.checked_shl(count(by)?).unwrap_or(0))],
            (Op::Low | Op::Pack, operands) => vec![(operands[0], 1)],
            _ => return None,
        })
    }

    /// The least and the most of a sum that cannot wrap.
    pub fn span(&self, sum: &Sum) -> Option<(u64, u64)> {
        let most =
            sum.terms.iter().try_fold(u64::from(sum.constant), |most, (&term, &factor)| {
                let part = self.facts.most(term).checked_mul(factor.into())?;
                most.checked_add(part).filter(|_| !self.counters.contains_key(&term))
            })?;
        (most <= u32::MAX.into()).then_some((sum.constant.into(), most))
    }

    /// Whether two lanes of a wave may have bytes in common, one through each access. What the
    /// sums have besides the work-item either cancels, or says modulo what they are to be compared.
    pub fn lanes_may_meet(&self, (a, a_bytes): (&Sum, u32), (b, b_bytes): (&Sum, u32)) -> bool {
        let (mut stride, mut bits) = (0, u32::BITS);
        for &term in a.terms.keys().chain(b.terms.keys()) {
            let [one, other] = [a, b].map(|sum| sum.terms.get(&term).copied().unwrap_or(0));
            if self.function[term].op == Op::Input(Input::Workitem) && one == other {
                stride = one;
            } else if self.is_fixed[term.index()] {
                bits = bits.min(self.alignment(term, one.wrapping_sub(other)));
            } else {
                bits = bits.min(self.alignment(term, one | other));
            }
        }
        let modulo = |number: u32| u64::from(number) % (1 << bits);
        let farthest = self.layout.wave.lanes().min(self.layout.workitems()) as i32 - 1;
        (-farthest..=farthest).filter(|&distance| distance != 0).any(|distance| {
            let gap = stride
                .wrapping_mul(distance as u32)
                .wrapping_add(a.constant.wrapping_sub(b.constant));
            modulo(gap) < b_bytes.into() || modulo(gap.wrapping_neg()) < a_bytes.into()
        })
    }
}
