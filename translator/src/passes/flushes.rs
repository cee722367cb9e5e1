//! Drops the flushes of singles that are no denormals, and leaves others to a device's own
//! multiply-add if that flushes as a card does. A NaN from arithmetic needs no quieting either.

use super::prune::sweep;
use super::rebuild::{Copy, Rewrite, rebuild};
use crate::Profile;
use crate::analysis::Singles;
use crate::ir::{Builder, Flow, Function, Node, Op, Type, Value};

/// The function has been swept. `None` if it flushes nothing.
pub(crate) fn spare_flushes(function: &Function, profile: &Profile) -> Option<Function> {
    let is_needed = function.values().any(|(_, node)| node.op == Op::Flush);
    is_needed.then(|| {
        let singles = Singles::of(function, &Flow::of(function));
        let is_abrupt = profile.abrupt_mul_add;
        sweep(rebuild(function, &Flushes { function, singles, is_abrupt }))
    })
}

struct Flushes<'a> {
    function: &'a Function,
    singles: Singles,
    is_abrupt: bool,
}

impl Rewrite for Flushes<'_> {
    fn node(&self, copy: &Copy, old: Value, node: Node) -> Value {
        let (ir, function) = (&copy.ir, self.function);
        let is_normal = |&it: &Value| {
            function.as_constant(it).is_some_and(|bits| f32::from_bits(bits as u32).is_normal())
        };
        let shorter = match (node.op, function[old].arguments()) {
            (Op::Flush, &[x]) if self.singles.is_flushed(x) => Some(node.arguments()[0]),
            (Op::Flush, &[x]) => {
                let sum = function.operands(x, Op::Bitcast).and_then(|[it]| self.abrupt(copy, it));
                sum.map(|it| ir.bitcast(it))
            }
            (Op::FlushingMul | Op::FlushingMulAdd, _) => self.abrupt(copy, old),
            // Beside a normal number, a denormal compares as a zero does.
            (Op::FloatLess | Op::FloatEqual, &[a, b])
                if function[a].ty == Type::F32 && [a, b].iter().any(is_normal) =>
            {
                Some(ir.push(node.map_arguments(|it| unflushed(ir, it))))
            }
            (Op::Select, _) => self.singles.without_quieting(function, old).map(|it| copy.get(it)),
            _ => None,
        };
        shorter.unwrap_or_else(|| ir.push(node))
    }
}

impl Flushes<'_> {
    /// An old operation on flushed operands, with its result flushed too, as one multiply-add.
    fn abrupt(&self, copy: &Copy, old: Value) -> Option<Value> {
        let (ir, node) = (&copy.ir, &self.function[old]);
        let is_flushed = |&it: &Value| self.singles.is_flushed(it);
        if !self.is_abrupt || node.ty != Type::F32 || !node.arguments().iter().all(is_flushed) {
            return None;
        }
        let operand = |index: usize| unflushed(ir, copy.get(node.arguments()[index]));
        let operands = match node.op {
            Op::FloatAdd => [operand(0), ir.f32(1.0), operand(1)],
            Op::FloatSub => [operand(1), ir.f32(-1.0), operand(0)],
            Op::FlushingMul => [operand(0), operand(1), ir.f32(-0.0)],
            Op::FlushingMulAdd => [0, 1, 2].map(operand),
            _ => return None,
        };
        Some(ir.op(Op::AbruptMulAdd, Type::F32, &operands))
    }
}

/// A float as it was before any flush.
fn unflushed(ir: &Builder, x: Value) -> Value {
    ir.operands(ir.bitcast(x), Op::Flush).map_or(x, |[whole]| ir.bitcast(whole))
}
