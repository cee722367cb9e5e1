//! Fits a function to a device: keeps the operations that the device does exactly, and replaces
//! the others with emulations.

use super::rebuild::{Rewrite, rebuild};
use super::{emulate, simplify};
use crate::interface::{self, Word};
use crate::ir::{Builder, Edge, Function, Node, Type, Value};
use crate::numerics::Format;
use crate::profile::Profile;

/// `loops` says whether the function has any.
pub(crate) fn legalize(function: &Function, profile: &Profile, loops: bool) -> Function {
    let legal = rebuild(function, &Legalizer { profile, loops });
    // Estimates leave the exact computations unused.
    if profile.is_fast { simplify(legal) } else { legal }
}

struct Legalizer<'a> {
    profile: &'a Profile,
    loops: bool,
}

impl Rewrite for Legalizer<'_> {
    fn node(&self, ir: &Builder, mut node: Node) -> Value {
        if self.profile.folds_zeros && node.op.is_float_arithmetic() {
            node = node.map_arguments(|operand| hide(ir, operand));
        }
        emulate::exactly(ir, self.profile, node)
    }

    fn before_return(&self, ir: &Builder) {
        if self.loops && self.profile.cuts_loops {
            detect_cut_loops(ir);
        }
    }
}

/// The same float, in a form that the driver cannot prove to be zero. Hiding only constants would
/// not do, since the driver makes more of them when it unrolls loops.
fn hide(ir: &Builder, x: Value) -> Value {
    let (node, format) = (ir.node(x), Format::of(ir.type_of(x)));
    let is_normal = |bits: u64| ![0, format.infinity()].contains(&(bits & format.infinity()));
    if node.op.is_float_arithmetic() || ir.as_constant(x).is_some_and(is_normal) {
        return x;
    }
    ir.bitcast(ir.xor(ir.bitcast(x), ir.resize(interface::opaque_zero(ir), format.ty())))
}

/// A driver that caps loops gives each invocation one budget, and once that is spent leaves every
/// loop after one pass. So a last short loop comes out wrong exactly when an earlier one may have.
fn detect_cut_loops(ir: &Builder) {
    const PASSES: u32 = 8;
    // The driver must not know the count, or it would unroll the loop.
    let passes = ir.add(interface::opaque_zero(ir), PASSES);
    let was_cut = ir.ne(count_passes(ir, passes), PASSES * (PASSES + 1) / 2);
    interface::raise(ir, Word::LoopCut, was_cut);
    interface::raise(ir, Word::Stopped, was_cut);
}

/// Builds a loop that sums the numbers from `passes` down to one, and gives the sum.
pub(crate) fn count_passes(ir: &Builder, passes: Value) -> Value {
    let (body, after) = (ir.new_block(), ir.new_block());
    let [left, sum] = [(); 2].map(|()| ir.add_parameter(body, Type::U32));
    ir.jump(Edge { target: body, arguments: vec![passes, ir.u32(0)] });
    ir.switch_to(body);
    let (left, sum) = (ir.sub(left, 1), ir.add(sum, left));
    ir.branch(ir.eq(left, 0), after, Edge { target: body, arguments: vec![left, sum] });
    ir.switch_to(after);
    sum
}
