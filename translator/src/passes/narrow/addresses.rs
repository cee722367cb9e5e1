//! What can be told of addresses: their buffers, and their low words as sums.

use std::collections::BTreeMap;

use crate::Layout;
use crate::interface::Parameter;
use crate::ir::{Flow, Function, Input, Known, Op, Scope, Space, Value};
use crate::passes::uniformity::Uniformity;

/// Operations to look through for one sum.
const MAX_TERMS: u32 = 128;

/// The low words of some values, each times a factor, plus a constant, modulo 2^32.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Sum {
    terms: BTreeMap<Value, u32>,
    constant: u32,
}

impl Sum {
    pub fn plus(self, constant: u32) -> Sum {
        Sum { constant: self.constant.wrapping_add(constant), ..self }
    }

    /// The one value that it adds a constant to.
    fn base(&self) -> Option<Value> {
        self.terms
            .first_key_value()
            .filter(|&(_, &factor)| factor == 1 && self.terms.len() == 1)
            .map(|it| *it.0)
    }
}

/// The pointers that a value is computed from.
#[derive(Clone, Copy, PartialEq)]
struct Origin {
    /// A bit for each of the separate buffers, and `RUNTIME`.
    buffers: u64,
    /// It is one of them plus an offset, and so no pointer from elsewhere.
    is_pointer: bool,
}

/// What the user data points to, and the code's own image.
const RUNTIME: u32 = u64::BITS - 1;

pub(super) struct Addresses<'a> {
    function: &'a Function,
    layout: &'a Layout,
    known: Vec<Known>,
    /// Whether all work-items have the same value, whenever they compute it.
    is_fixed: Vec<bool>,
    origins: Vec<Origin>,
}

impl<'a> Addresses<'a> {
    pub fn of(function: &'a Function, flow: &Flow, layout: &'a Layout) -> Self {
        let mut known = Vec::with_capacity(function.value_count());
        for (_, node) in function.values() {
            known.push(match node.op {
                Op::Input(Input::Workitem) => {
                    Known::bounded(Some((layout.workitems() - 1).into()), 0)
                }
                _ => Known::of(node, function.lanes, |it| known[it.index()]),
            });
        }
        let mut is_repeated = vec![false; flow.order.len()];
        for &block in &flow.order {
            for header in function[block].successors().filter(|&to| flow.leads_back(block, to)) {
                is_repeated[flow.rank(header) as usize..=flow.rank(block) as usize].fill(true);
            }
        }
        let (uniformity, homes) = (Uniformity::of(function, flow), function.homes());
        let is_fixed = function.values().map(|(value, _)| {
            !uniformity.varies(value)
                && homes[value.index()].is_none_or(|home| !is_repeated[flow.rank(home) as usize])
        });
        let mut this = Addresses {
            function,
            layout,
            known,
            is_fixed: is_fixed.collect(),
            origins: Vec::new(),
        };
        this.origins = this.trace_origins(flow);
        this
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
                let term = sum.terms.entry(value).or_default();
                *term = term.wrapping_add(factor);
            }
        }
        sum.terms.retain(|_, factor| *factor != 0);
        sum
    }

    /// The values whose low words add up to this one's, each with its factor.
    fn parts(&self, value: Value) -> Option<Vec<(Value, u32)>> {
        let (node, known) = (&self.function[value], |it: Value| self.known[it.index()]);
        let constant = |it| known(it).value().map(|bits| bits as u32);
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
            // Compilers extend and scale an index at once, by shifting it down from a high word.
            (Op::ShiftRight | Op::ShiftRightSigned, &[pair, by]) => match self.function[pair]
                .arguments()
            {
                &[low, high] if self.function[pair].op == Op::Pack && constant(low) == Some(0) => {
                    vec![(high, 1u32.checked_shl(32u32.checked_sub(count(by)?)?)?)]
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The least and the most of a sum that cannot wrap.
    pub fn span(&self, sum: &Sum) -> Option<(u64, u64)> {
        let most =
            sum.terms.iter().try_fold(u64::from(sum.constant), |most, (term, &factor)| {
                most.checked_add(self.known[term.index()].most().checked_mul(factor.into())?)
            })?;
        (most <= u32::MAX.into()).then_some((sum.constant.into(), most))
    }

    /// Whether two lanes of a wave may have bytes in common, one through each access.
    pub fn lanes_may_meet(&self, (a, a_bytes): (&Sum, u32), (b, b_bytes): (&Sum, u32)) -> bool {
        let is_workitem = |term: &Value| self.function[*term].op == Op::Input(Input::Workitem);
        let stride = a.terms.iter().find(|(term, _)| is_workitem(term)).map_or(0, |(_, &by)| by);
        let farthest = self.layout.wave.lanes().min(self.layout.workitems()) as i32 - 1;
        let overlaps = |distance: i32| {
            let gap = stride
                .wrapping_mul(distance as u32)
                .wrapping_add(a.constant.wrapping_sub(b.constant));
            distance != 0 && (gap < b_bytes || gap.wrapping_neg() < a_bytes)
        };
        a.terms != b.terms
            || !a.terms.keys().all(|term| is_workitem(term) || self.is_fixed[term.index()])
            || (-farthest..=farthest).any(overlaps)
    }

    pub fn are_in_different_buffers(&self, a: Value, b: Value) -> bool {
        let (a, b) = (self.origins[a.index()], self.origins[b.index()]);
        a.is_pointer && b.is_pointer && a.buffers & b.buffers == 0
    }

    /// The number of the buffer whose address has this value as its low word.
    fn root(&self, value: Value) -> Option<u32> {
        let (node, separate) = (&self.function[value], self.layout.separate_buffers.as_ref()?);
        match node.op {
            Op::Input(Input::Parameter(word)) if word == Parameter::Image as u32 => Some(RUNTIME),
            Op::Load(access) if access.by == Scope::Wave => Some(RUNTIME),
            Op::GuestLoad(access) if access.space == Space::Global => {
                let place = self.sum(node.arguments()[1]).plus(access.offset.into());
                let block = &self.function[place.base()?];
                let is_block = matches!(block.op, Op::Load(_))
                    && self.sum(block.arguments()[0]).constant / 4 == separate.user_data;
                let number = separate.offsets.iter().position(|&offset| offset == place.constant);
                number.filter(|_| is_block).map(|number| (number as u32).min(RUNTIME))
            }
            _ => None,
        }
    }

    fn trace_origins(&self, flow: &Flow) -> Vec<Origin> {
        let function = self.function;
        let start = |(value, node): (Value, &crate::ir::Node)| match self.root(value) {
            Some(buffer) => Origin { buffers: 1 << buffer, is_pointer: true },
            // The rest are hoped to be pointers until an operand says otherwise.
            None => {
                Origin { buffers: 0, is_pointer: !node.op.floats() && node.op.access().is_none() }
            }
        };
        let mut origins: Vec<_> = function.values().map(start).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut merge =
                |origins: &mut [Origin], to: Value, from: &[Value], is_pointer: bool| {
                    let old = origins[to.index()];
                    let buffers =
                        from.iter().fold(old.buffers, |all, it| all | origins[it.index()].buffers);
                    origins[to.index()] =
                        Origin { buffers, is_pointer: is_pointer && old.is_pointer };
                    changed |= origins[to.index()] != old;
                };
            for &block in &flow.order {
                for &value in
                    function[block].body.iter().filter(|&&it| function[it].op.access().is_none())
                {
                    let (node, points) =
                        (&function[value], |it: Value| origins[it.index()].is_pointer);
                    let (operands, is_pointer) = match (node.op, node.arguments()) {
                        (Op::Select, &[_, a, b]) => {
                            (&node.arguments()[1..], points(a) && points(b))
                        }
                        (Op::Add, all @ &[a, b]) => (all, points(a) || points(b)),
                        (Op::Sub, all @ &[a, b]) => {
                            (all, points(a) && origins[b.index()].buffers == 0)
                        }
                        (Op::Low | Op::Pack, all) => (&all[..1], points(all[0])),
                        (_, all) => (all, false),
                    };
                    merge(&mut origins, value, operands, is_pointer);
                }
                for (to, from) in
                    function[block].terminator.edges().iter().flat_map(|it| function.bindings(it))
                {
                    let is_pointer = origins[from.index()].is_pointer;
                    merge(&mut origins, to, &[from], is_pointer);
                }
            }
        }
        origins
    }
}
