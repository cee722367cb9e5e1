//! Registers that Vulkan has no value for: above all the barycentric coordinates.
//!
//! Most interpolations fold to a parameter as they are built, and most other uses of these registers
//! are plain to see, and refused. But a compiler also reuses them under a mask, so that only the
//! lanes can tell what a register holds. Such a value gets a *tag* beside it, which says that when the
//! code runs. It is a fault for anything but a plain value to have an effect.

use super::rebuild::simplify;
use super::spread::{Parts, Spread, spread};
use crate::interface::FaultKind;
use crate::ir::{Builder, Component, Function, Given, Input, Missing, Op, Type, Value};
use crate::{Interpolation, Reason};

const WAYS: [Interpolation; 6] = {
    use Interpolation::*;
    [
        PerspectiveCenter,
        PerspectiveCentroid,
        PerspectiveSample,
        LinearCenter,
        LinearCentroid,
        LinearSample,
    ]
};

/// The tag of what is no plain value and no barycentric coordinate. Those have the tags in between.
const UNUSABLE: u32 = 15;

fn tag_of(op: Op) -> u32 {
    match op {
        Op::Input(Input::Given(Given::Barycentric(way, axis))) => coordinate(way, axis),
        Op::Input(Input::Given(Given::Missing(_))) => UNUSABLE,
        _ => 0,
    }
}

fn coordinate(way: Interpolation, axis: u8) -> u32 {
    2 * way as u32 + u32::from(axis)
}

/// The tag of the first step of an interpolation, from that of its operand.
fn partial(ir: &Builder, Component { of, index }: Component, operand: Value) -> Value {
    ir.or(ir.shl(operand, 8), UNUSABLE + 1 + 4 * u32::from(of) + u32::from(index))
}

/// The function has one lane, and has been swept. The error is an instruction's offset, and why it
/// is refused.
pub(crate) fn follow_unavailable(function: Function) -> Result<Function, (u32, Reason)> {
    let mut possible: Vec<u32> =
        function.values().map(|(_, node)| 1 << tag_of(node.op) & !1).collect();
    let is_open = |(value, node): (Value, &crate::ir::Node)| {
        possible[value.index()] != 0 || matches!(node.op, Op::Partial(_) | Op::Interpolate(_))
    };
    if !function.values().any(is_open) {
        return Ok(function);
    }
    let (order, mut changed) = (function.reverse_postorder(), true);
    while std::mem::take(&mut changed) {
        for block in order.iter().map(|&it| &function[it]) {
            for &value in &block.body {
                let node = &function[value];
                let of =
                    |values: &[Value]| values.iter().fold(0, |all, it| all | possible[it.index()]);
                possible[value.index()] = match node.op {
                    Op::Select => {
                        of(&node.arguments()[1..])
                            | u32::from(of(&node.arguments()[..1]) != 0) << UNUSABLE
                    }
                    Op::Partial(_) | Op::Interpolate(_) => 1 << UNUSABLE,
                    op => u32::from(of(node.arguments()) != 0 && !op.has_effect()) << UNUSABLE,
                };
            }
            for (to, from) in block.terminator.edges().iter().flat_map(|it| function.bindings(it)) {
                changed |= possible[from.index()] & !possible[to.index()] != 0;
                possible[to.index()] |= possible[from.index()];
            }
        }
    }
    let tags = Tags { function: &function, possible };
    let values = order.iter().flat_map(|&it| &function[it].body);
    match values.filter_map(|&it| Some((function.source(it).offset()?, tags.refusal(it)?))).next() {
        Some((offset, why)) => Err((offset, Reason::NoMeaning(why))),
        None => Ok(simplify(&spread(&function, function.traits, &tags))),
    }
}

struct Tags<'a> {
    function: &'a Function,
    /// For each value, a bit for each tag that it may have, apart from that of a plain value.
    possible: Vec<u32>,
}

impl Tags<'_> {
    fn may_be(&self, value: Value, way: Interpolation, axis: u8) -> bool {
        self.possible[value.index()] >> coordinate(way, axis) & 1 != 0
    }

    fn refusal(&self, value: Value) -> Option<&'static str> {
        const OWN: &str =
            "interpolates at a point of its own, and Vulkan gives no barycentric coordinates";
        let (node, lacks) =
            (&self.function[value], |it, axis| !WAYS.iter().any(|&way| self.may_be(it, way, axis)));
        let why = |&it: &Value| match self.function[it].op {
            Op::Input(Input::Given(Given::Barycentric(..))) => {
                Some("computes with a barycentric coordinate, which Vulkan does not give")
            }
            Op::Input(Input::Given(Given::Missing(what))) => Some(match what {
                Missing::PrimitiveId => {
                    "reads the primitive's number, which Vulkan does not give to a vertex"
                }
                Missing::UserRegister => "reads a vector register that only a driver could fill",
                Missing::PullModel => {
                    "reads the pull model's coordinates, which Vulkan does not give"
                }
                Missing::LineStipple => "reads the line's stipple, which Vulkan does not give",
                Missing::Ancillary => "reads the ancillary register, which is not modelled",
            }),
            _ => None,
        };
        match node.op {
            Op::Select => None,
            Op::Partial(_) => lacks(node.arguments()[0], 0).then_some(OWN),
            Op::Interpolate(_) => lacks(node.arguments()[1], 1).then_some(OWN),
            _ => node.arguments().iter().find_map(why),
        }
    }

    /// Whether any of some values is not plain.
    fn is_tainted(&self, copy: &Parts, values: &[Value]) -> Value {
        let ir = &copy.ir;
        values.iter().fold(ir.bool(false), |any, &it| ir.or(any, ir.ne(copy.get(it, 1), 0)))
    }

    fn fault(&self, ir: &Builder, at: Value, happens: Value) {
        let site = (self.function.source(at).offset().unwrap_or(0), FaultKind::Unavailable);
        ir.fault(site, happens, ir.u64(0));
    }

    fn interpolate(
        &self,
        copy: &Parts,
        parameter: Component,
        [first, j]: [Value; 2],
    ) -> Vec<Value> {
        let ir = &copy.ir;
        let mut result = [None, Some(ir.u32(UNUSABLE))];
        for way in WAYS.into_iter().filter(|&way| self.may_be(j, way, 1)) {
            let has_begun =
                ir.eq(copy.get(first, 1), partial(ir, parameter, ir.u32(coordinate(way, 0))));
            let is_it = ir.and(has_begun, ir.eq(copy.get(j, 1), coordinate(way, 1)));
            let own = [ir.given(Given::Parameter(parameter, way)), ir.u32(0)];
            result = [0, 1].map(|at| {
                Some(result[at].map_or(own[at], |other| ir.select(is_it, own[at], other)))
            });
        }
        result.map(|it| it.unwrap_or(ir.u32(0))).into()
    }
}

impl Spread for Tags<'_> {
    fn types(&self, parameter: Value) -> Vec<Type> {
        let tag = (self.possible[parameter.index()] != 0).then_some(Type::U32);
        [self.function[parameter].ty].into_iter().chain(tag).collect()
    }

    fn node(&self, copy: &Parts, old: Value) -> Vec<Value> {
        let (ir, node) = (&copy.ir, self.function[old]);
        let (operands, same) =
            (node.arguments(), || ir.push(node.map_arguments(|it| copy.get(it, 0))));
        let unusable = |is_tainted| ir.select(is_tainted, ir.u32(UNUSABLE), 0);
        match (node.op, operands) {
            (op, []) if tag_of(op) != 0 => vec![ir.u32(0), ir.u32(tag_of(op))],
            (Op::Partial(it), &[i]) => vec![ir.u32(0), partial(ir, it, copy.get(i, 1))],
            (Op::Interpolate(it), &[first, j]) => self.interpolate(copy, it, [first, j]),
            (Op::Select, &[condition, a, b]) if self.possible[old.index()] != 0 => {
                let tag = ir.select(copy.get(condition, 0), copy.get(a, 1), copy.get(b, 1));
                vec![same(), ir.select(self.is_tainted(copy, &[condition]), ir.u32(UNUSABLE), tag)]
            }
            (Op::And | Op::Or, &[a, b])
                if node.ty == Type::Bool && self.possible[old.index()] != 0 =>
            {
                // A plain operand may decide the result alone.
                let decides = |it| {
                    let holds =
                        if node.op == Op::Or { copy.get(it, 0) } else { ir.not(copy.get(it, 0)) };
                    ir.and(holds, ir.not(self.is_tainted(copy, &[it])))
                };
                let is_open = ir.not(ir.or(decides(a), decides(b)));
                vec![same(), unusable(ir.and(is_open, self.is_tainted(copy, operands)))]
            }
            (op, [first, rest @ ..]) if op.has_effect() => {
                let counts = if op.is_conditional() { copy.get(*first, 0) } else { ir.bool(true) };
                let later = ir.and(counts, self.is_tainted(copy, rest));
                self.fault(ir, old, ir.or(self.is_tainted(copy, &[*first]), later));
                vec![same()]
            }
            _ if self.possible[old.index()] == 0 => vec![same()],
            (Op::Quad(_), &[it]) => {
                vec![same(), ir.unary(node.op, unusable(self.is_tainted(copy, &[it])))]
            }
            (op, _) if op.is_of_quad() => {
                vec![same(), unusable(ir.quad_any(self.is_tainted(copy, operands)))]
            }
            _ => vec![same(), unusable(self.is_tainted(copy, operands))],
        }
    }

    fn missing(&self, copy: &Parts, _: Value) -> Value {
        copy.ir.u32(0)
    }

    fn before_branch(&self, copy: &Parts, condition: Value) {
        self.fault(&copy.ir, condition, self.is_tainted(copy, &[condition]));
    }
}
