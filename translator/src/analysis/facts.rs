//! How large and how aligned each integer is, also around loops.

use super::MAX_PASSES;
use crate::ir::{Flow, Function, Input, Known, Node, Op, Root, Value};

#[derive(Clone, Copy, PartialEq)]
struct Fact {
    known: Known,
    /// Often less than the known bits allow.
    most: u64,
}

impl Fact {
    fn new(most: u64, alignment: u32) -> Self {
        let known = Known::bounded(Some(most), alignment);
        Fact { known, most: most.min(known.most()) }
    }
}

pub(crate) struct Facts(Vec<Fact>);

impl Facts {
    /// `aligned` are roots that are multiples of [`Root::ALIGNMENT`].
    pub fn of(function: &Function, flow: &Flow, aligned: &[Root]) -> Self {
        let mut facts = Facts(Vec::with_capacity(function.value_count()));
        for (_, node) in function.values() {
            let is_root = || aligned.iter().any(|root| Op::Input(root.words()[0]) == node.op);
            facts.0.push(match node.op {
                Op::Input(_) if is_root() => Fact::new(node.ty.all_ones(), Root::ALIGNMENT.ilog2()),
                op if op.floats() => facts.of_node(function, node),
                _ => Fact::new(0, u64::BITS),
            });
        }
        // A parameter starts as zero, and loses what any argument lacks.
        for pass in 0.. {
            let mut has_settled = true;
            for &block in &flow.order {
                for &value in
                    function[block].body.iter().filter(|&&it| function[it].ty.is_integer())
                {
                    facts.0[value.index()] = facts.of_node(function, &function[value]);
                }
                for edge in function[block].terminator.edges() {
                    let repeats = flow.leads_back(block, edge.target);
                    for (to, from) in
                        function.bindings(edge).filter(|it| function[it.0].ty.is_integer())
                    {
                        let (old, all) = (facts.0[to.index()], function[to].ty.all_ones());
                        let mut most = facts.most(from).max(old.most);
                        let mut alignment = facts.alignment(from).min(old.known.alignment());
                        if repeats && most > old.most {
                            most = all;
                        }
                        if repeats
                            && (pass >= MAX_PASSES
                                || pass >= 2 && alignment < old.known.alignment())
                        {
                            (most, alignment) = (if pass >= MAX_PASSES { all } else { most }, 0);
                        }
                        facts.0[to.index()] = Fact::new(most, alignment);
                        has_settled &= !repeats || facts.0[to.index()] == old;
                    }
                }
            }
            if has_settled {
                break;
            }
        }
        facts
    }

    fn of_node(&self, function: &Function, node: &Node) -> Fact {
        let known = Known::of(node, function.traits, |it| self.0[it.index()].known);
        let most = |index: usize| self.most(node.arguments()[index]);
        let count = || Some(function.as_constant(node.arguments()[1])? as u32 % node.ty.bits());
        let bound = match node.op {
            Op::Input(Input::Workitem) => Some((function.traits.workitems - 1).into()),
            Op::Add | Op::Or => most(0).checked_add(most(1)),
            Op::Mul => most(0).checked_mul(most(1)),
            Op::And => Some(most(0).min(most(1))),
            Op::Divide => {
                function.as_constant(node.arguments()[1]).and_then(|by| most(0).checked_div(by))
            }
            Op::ShiftLeft => count().and_then(|by| most(0).checked_mul(1 << by)),
            Op::ShiftRight => Some(most(0) >> count().unwrap_or(0)),
            Op::Select => Some(most(1).max(most(2))),
            Op::Low => Some(most(0)),
            Op::Pack => Some(most(0) | most(1) << 32),
            _ => None,
        };
        Fact { known, most: bound.unwrap_or(u64::MAX).min(known.most()) }
    }

    pub fn known(&self, value: Value) -> Known {
        self.0[value.index()].known
    }

    pub fn most(&self, value: Value) -> u64 {
        self.0[value.index()].most
    }

    /// How many of its lowest bits are zero.
    pub fn alignment(&self, value: Value) -> u32 {
        self.known(value).alignment()
    }

    pub fn is_multiple(&self, value: Value, of: u32) -> bool {
        self.alignment(value) >= of.ilog2()
    }
}
