//! Fits a function to a device: keeps the operations that the device does exactly, and replaces
//! the others with emulations.

use super::rebuild::{Rewrite, rebuild};
use super::{emulate, simplify};
use crate::interface::{self, Word};
use crate::ir::{
    Builder, Edge, Flow, Footprint, Function, Input, Node, Op, Terminator, Type, Value,
};
use crate::numerics::Format;
use crate::profile::Profile;

pub(crate) fn legalize(function: &Function, footprint: &Footprint, profile: &Profile) -> Function {
    let loops = footprint.has_loose_barriers || Flow::of(function).has_loops();
    let is_padded = function.lanes == 1 && !footprint.waves.is_multiple_of(profile.subgroup_size);
    let padding_from = (is_padded && loops && profile.cuts_loops).then_some(footprint.waves);
    let legal = rebuild(function, &Legalizer { profile, loops, padding_from });
    // Estimates leave the exact computations unused.
    if profile.is_fast { simplify(legal) } else { legal }
}

struct Legalizer<'a> {
    profile: &'a Profile,
    loops: bool,
    /// The first of the invocations that only fill the last subgroup, if they have to be stopped.
    padding_from: Option<u32>,
}

impl Rewrite for Legalizer<'_> {
    /// lavapipe runs those too, on zeros for all that they load, and their loops spend its budget.
    fn start(&self, ir: &Builder) {
        if let Some(workitems) = self.padding_from {
            let (run, stop) = (ir.new_block(), ir.new_block());
            ir.branch(ir.lt(ir.input(Input::Workitem), workitems), run, stop);
            ir.switch_to(stop);
            ir.terminate(Terminator::Stop);
            ir.switch_to(run);
        }
    }

    fn node(&self, ir: &Builder, mut node: Node) -> Value {
        let Profile { folds_zeros, is_fast, .. } = *self.profile;
        let can_be_dropped =
            matches!(node.op, Op::FloatAdd | Op::FloatSub | Op::FloatMul | Op::FlushingMul);
        let must_quiet = can_be_dropped && !is_fast;
        if node.op.is_float_arithmetic() {
            node = node.map_arguments(|x| {
                let is_at_risk =
                    folds_zeros && may_be_zero(ir, x) || must_quiet && is_identity(ir, x);
                if is_at_risk { hide(ir, x) } else { x }
            });
        }
        emulate::exactly(ir, self.profile, node)
    }

    fn before_return(&self, ir: &Builder) {
        if self.loops && self.profile.cuts_loops {
            detect_cut_loops(ir);
        }
    }
}

/// Whether the driver might prove an operand to be zero. Asking only of constants would not do,
/// since the driver makes more of them when it unrolls loops.
fn may_be_zero(ir: &Builder, x: Value) -> bool {
    let infinity = Format::of(ir.type_of(x)).infinity();
    let is_normal = |bits| ![0, infinity].contains(&(bits & infinity));
    !ir.node(x).op.is_float_arithmetic() && !ir.as_constant(x).is_some_and(is_normal)
}

/// Any driver may drop a sum with zero or a product with one, and so leave a NaN signalling.
/// Compilers emit just those to quiet it.
fn is_identity(ir: &Builder, x: Value) -> bool {
    let format = Format::of(ir.type_of(x));
    ir.as_constant(x).is_some_and(|bits| [0, format.power(0)].contains(&(bits & !format.sign())))
}

/// The same float, in a form whose value the driver cannot know.
fn hide(ir: &Builder, x: Value) -> Value {
    let bits = ir.bitcast(x);
    ir.bitcast(ir.xor(bits, ir.resize(interface::opaque_zero(ir), ir.type_of(bits))))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn shows_the_factor(profile: Profile, factor: f32) -> bool {
        let ir = Builder::new(64);
        ir.fmul(ir.bitcast(ir.input(Input::Lane)), ir.f32(factor));
        let legal = rebuild(
            &ir.finish(),
            &Legalizer { profile: &profile, loops: false, padding_from: None },
        );
        let (_, product) = legal.values().find(|(_, node)| node.op == Op::FloatMul).unwrap();
        matches!(legal[product.arguments()[1]].op, Op::Constant(_))
    }

    #[test]
    fn no_driver_sees_a_product_that_it_could_drop() {
        let ideal = Profile::ideal(32);
        assert!(!shows_the_factor(ideal, 1.0) && !shows_the_factor(ideal, -1.0));
        assert!(shows_the_factor(ideal, 3.0) && shows_the_factor(ideal.fast(), 1.0));
    }
}
