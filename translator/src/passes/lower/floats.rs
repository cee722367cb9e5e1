//! Keeps the float operations that a device does exactly. It replaces the others with emulations,
//! or under a bet with the device's own and a test of the operands.

use std::cell::OnceCell;

use super::Setting;
use super::ledger::Ledger;
use crate::Optimization;
use crate::analysis::{Demand, Singles};
use crate::ir::{Builder, Flow, Function, Input, Node, Op, Type, Value};
use crate::numerics::{Floats, Format};
use crate::passes::emulate::{self, Bettor, Operand};
use crate::passes::rebuild::Copy;
use crate::profile::{Denormals, Profile};

pub(super) struct Arithmetic<'a> {
    function: &'a Function,
    flow: &'a Flow,
    setting: Setting<'a>,
    demand: &'a Demand<'a>,
    ledger: &'a Ledger,
    singles: OnceCell<Singles>,
    /// For each value, whether the bets make sure that it is no denormal.
    is_clean: Vec<bool>,
}

impl<'a> Arithmetic<'a> {
    pub fn new(
        function: &'a Function,
        flow: &'a Flow,
        setting: Setting<'a>,
        demand: &'a Demand<'a>,
        ledger: &'a Ledger,
    ) -> Self {
        let is_tested =
            |(_, node): (Value, &Node)| emulate::tests_operands(setting.profile, node.op, node.ty);
        let is_needed = setting.bets.has(Optimization::Normals) && function.values().any(is_tested);
        let is_clean =
            if is_needed { clean_values(function, flow, setting.profile) } else { Vec::new() };
        Arithmetic { function, flow, setting, demand, ledger, singles: OnceCell::new(), is_clean }
    }

    pub fn lower(&self, copy: &Copy, old: Value, node: Node) -> Value {
        let (ir, Setting { profile, bets, is_interpreted, .. }) = (&copy.ir, self.setting);
        if let (Op::Select, &[condition, a, b]) = (node.op, node.arguments())
            && !is_interpreted
            && !profile.is_fast
            && let Some(condition) = hide_comparison(ir, condition, [a, b], 4)
        {
            return ir.select(condition, a, b);
        }
        let takes_floats = node.arguments().first().is_some_and(|&it| ir.type_of(it).is_float());
        if node.op == Op::Bitcast
            || !takes_floats && !matches!(node.op, Op::Compound(_) | Op::Usual(_))
        {
            return ir.push(node);
        }
        if node.op == Op::AbruptMulAdd {
            return if is_interpreted { ir.push(node) } else { self.abrupt(ir, old, node) };
        }
        if let Op::Usual(usual) = node.op {
            tracing::debug!("a sequence is taken for one {usual:?}");
        }
        let node = if is_interpreted { node } else { hide_from_driver(ir, profile, node) };
        if bets.has(Optimization::Normals) || profile.is_fast {
            // With one lane, a mask would only spare the rare value that a select then drops.
            let is_masked = ir.lanes() > 1 || !node.op.may_meet_denormals();
            let mask = self.demand.mask_at(old).filter(|_| is_masked).map(|mask| copy.get(mask));
            // While the bolder bet stands it takes all the blame, so that one test serves both.
            let is_bold = bets.has(Optimization::Magnitudes);
            let bet = if is_bold { Optimization::Magnitudes } else { Optimization::Normals };
            let lose = |condition| {
                if !profile.is_fast {
                    self.ledger.lose(ir, (bet, mask.unwrap_or_else(|| ir.bool(true))), condition);
                }
            };
            let operands = self.function[old].arguments();
            let is_clean = |index| {
                operands.get(index).and_then(|it: &Value| self.is_clean.get(it.index()))
                    == Some(&true)
            };
            let is_plain = is_bold && self.is_term_of_a_sum(old);
            let bettor = Bettor {
                ir,
                profile,
                lose: &lose,
                is_clean: [0, 1, 2].map(is_clean),
                is_bold,
                is_plain,
            };
            if let Some(value) = bettor.attempt(&node) {
                return value;
            }
        }
        match node.op {
            Op::Compound(it) => Floats::new(ir, Format::of(ir.type_of(node.arguments()[0])))
                .expand(it, node.arguments()),
            _ if is_interpreted => ir.push(node),
            _ => self.shorter(ir, old, node).unwrap_or_else(|| emulate::exactly(ir, profile, node)),
        }
    }

    /// An exact form that is short on this device, or for what is known of the operands.
    fn shorter(&self, ir: &Builder, old: Value, node: Node) -> Option<Value> {
        let (profile, operands) = (self.setting.profile, self.function[old].arguments());
        if self.function[*operands.first()?].ty != Type::F32 {
            return None;
        }
        let known = |x| {
            let applies = self.setting.layout.applies(Optimization::Flushes);
            let singles = || self.singles.get_or_init(|| Singles::of(self.function, self.flow));
            Operand {
                is_flushed: applies && singles().is_flushed(x),
                leaves_nan_open: applies && singles().leaves_nan_open(x),
            }
        };
        match node.op {
            Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot => emulate::single_root(
                ir,
                profile,
                node.op,
                (node.arguments()[0], known(operands[0])),
            ),
            Op::FloatEqual | Op::FloatLess if profile.denormals == Denormals::Flushed => {
                operands.iter().all(|&it| known(it).is_flushed).then(|| ir.push(node))
            }
            _ => None,
        }
    }

    /// The device's sums and products may keep denormals, so its driver must not find that one of
    /// them would do, nor a result by itself.
    fn abrupt(&self, ir: &Builder, old: Value, node: Node) -> Value {
        let operands = [0, 1, 2].map(|at| node.arguments()[at]);
        let is_ordinary = operands.map(|it| is_ordinary_constant(ir, it));
        let shown = [0, 1, 2].map(|at| {
            let may_show = is_ordinary[at] && !(at == 0 && is_ordinary[1])
                || self.is_opaque(self.function[old].arguments()[at], 3);
            if may_show { operands[at] } else { hide_under_sign(ir, operands[at]) }
        });
        ir.op(Op::NormalMulAdd, Type::F32, &shown)
    }

    /// Whether no driver can know an old value, on any path.
    fn is_opaque(&self, value: Value, depth: u32) -> bool {
        let (node, sign) = (&self.function[value], Format::Single.sign());
        let is = |it, bits| self.function.as_constant(it) == Some(bits);
        let inner = |it| depth > 0 && self.is_opaque(it, depth - 1);
        match (node.op, node.arguments()) {
            (Op::AbruptMulAdd | Op::Input(Input::Hoisted(_) | Input::Argument { .. }), _) => true,
            (Op::Component(_), &[texel]) => {
                self.function[texel].op.action().is_some_and(|it| it.sampling().is_some())
            }
            (Op::Bitcast, &[x]) => self.is_opaque(x, depth),
            (Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot, &[x]) => inner(x),
            (Op::Xor, &[x, mask]) => is(mask, sign) && inner(x),
            (Op::And, &[x, mask]) => is(mask, sign - 1) && inner(x),
            (Op::Select, &[_, a, b]) => inner(a) && inner(b),
            _ => false,
        }
    }

    /// Polynomials and refinements have tiny factors as a matter of course. They show by a constant
    /// addend, or by a factor that is itself such a result.
    fn is_term_of_a_sum(&self, value: Value) -> bool {
        let &[a, b, c] = self.function[value].arguments() else { return false };
        let source = |mut value: Value| {
            while let (Op::Bitcast | Op::Xor, &[inner, ..]) =
                (self.function[value].op, self.function[value].arguments())
            {
                value = inner;
            }
            self.function[value].op
        };
        !matches!(source(c), Op::Constant(1..))
            && [a, b].map(source).iter().all(|&it| it != Op::FusedMulAdd)
    }
}

fn clean_values(function: &Function, flow: &Flow, profile: &Profile) -> Vec<bool> {
    let at_first = |(_, node): (Value, &Node)| match node.op {
        Op::Constant(bits) => {
            let format = Format::of(node.ty);
            bits & format.infinity() != 0 || bits & !format.sign() == 0
        }
        Op::Parameter(_) | Op::Bitcast | Op::Select | Op::Xor => true,
        Op::FromSigned | Op::FromUnsigned | Op::DoubleFromSigned | Op::DoubleFromUnsigned => true,
        Op::Widen | Op::Flush | Op::AbruptMulAdd => true,
        Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot => node.ty == Type::F32,
        op => emulate::tests_operands(profile, op, node.ty),
    };
    let mut is_clean: Vec<_> = function.values().map(at_first).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            for &value in &function[block].body {
                let (node, clean) = (&function[value], |it: Value| is_clean[it.index()]);
                is_clean[value.index()] = match (node.op, node.arguments()) {
                    (Op::Bitcast, &[x]) => clean(x),
                    (Op::Select, &[_, a, b]) => clean(a) && clean(b),
                    (Op::Xor, &[x, sign]) => {
                        clean(x) && function.as_constant(sign) == Some(Format::of(node.ty).sign())
                    }
                    _ => clean(value),
                };
            }
            for edge in function[block].terminator.edges() {
                for (to, _) in function
                    .bindings(edge)
                    .filter(|(_, from)| !is_clean[from.index()])
                    .collect::<Vec<_>>()
                {
                    changed |= std::mem::take(&mut is_clean[to.index()])
                        && flow.leads_back(block, edge.target);
                }
            }
        }
    }
    is_clean
}

/// Hides the operands that would lead a driver to a wrong simplification.
fn hide_from_driver(ir: &Builder, profile: &Profile, node: Node) -> Node {
    let can_be_dropped =
        matches!(node.op, Op::FloatAdd | Op::FloatSub | Op::FloatMul | Op::FlushingMul);
    let must_quiet = can_be_dropped && !profile.is_fast;
    if !node.op.is_float_arithmetic() {
        return node;
    }
    node.map_arguments(|x| {
        let is_at_risk =
            profile.folds_zeros && may_be_zero(ir, x) || must_quiet && is_identity(ir, x);
        if is_at_risk { emulate::hide(ir, x) } else { x }
    })
}

/// A driver may take a choice by a comparison of the same two values for a minimum or a maximum, which
/// loses a NaN's payload. This gives the condition with one of them hidden, if it has such a comparison.
fn hide_comparison(ir: &Builder, condition: Value, arms: [Value; 2], depth: u32) -> Option<Value> {
    let node = ir.node(condition);
    let is_same = |float, arm| {
        float == arm || ir.as_constant(float).is_some_and(|it| ir.as_constant(arm) == Some(it))
    };
    let is_arm = |float| arms.iter().any(|&arm| is_same(unsigned(ir, float), unsigned(ir, arm)));
    match (node.op, node.arguments()) {
        (Op::FloatLess, &[a, b]) if is_arm(a) && is_arm(b) => {
            let hidden = if ir.as_constant(a).is_some() { a } else { b };
            Some(ir.push(
                node.map_arguments(|it| if it == hidden { emulate::hide(ir, it) } else { it }),
            ))
        }
        (Op::Not | Op::And | Op::Or, _) if depth > 0 => {
            let hidden = |it| hide_comparison(ir, it, arms, depth - 1).unwrap_or(it);
            Some(node.map_arguments(hidden)).filter(|&it| it != node).map(|it| ir.push(it))
        }
        _ => None,
    }
}

/// A float or its bits, before any change of its sign.
fn unsigned(ir: &Builder, x: Value) -> Value {
    let (node, sign) = (ir.node(x), 1 << (ir.type_of(x).bits() - 1));
    match (node.op, node.arguments()) {
        (Op::Bitcast | Op::Negate | Op::Absolute, &[inner]) => unsigned(ir, inner),
        (Op::Xor, &[inner, mask]) if ir.as_constant(mask) == Some(sign) => unsigned(ir, inner),
        (Op::And, &[inner, mask]) if ir.as_constant(mask) == Some(sign - 1) => unsigned(ir, inner),
        _ => x,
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

/// A normal number, other than one.
fn is_ordinary_constant(ir: &Builder, x: Value) -> bool {
    let is_normal = |bits: u64| f32::from_bits(bits as u32).is_normal();
    ir.as_constant(x).is_some_and(is_normal) && !is_identity(ir, x)
}

/// As [`emulate::hide`], and leaves a negation outside, where it costs nothing.
fn hide_under_sign(ir: &Builder, x: Value) -> Value {
    let fp = Floats::new(ir, Format::Single);
    match ir.operands(ir.bitcast(x), Op::Xor) {
        Some([inner, sign]) if sign == fp.bits(fp.format.sign()) => {
            ir.bitcast(fp.negated(ir.bitcast(emulate::hide(ir, ir.bitcast(inner)))))
        }
        _ => emulate::hide(ir, x),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Edge;

    fn shows_the_factor(profile: Profile, factor: f32) -> bool {
        let ir = Builder::new(64);
        let product = ir.node(ir.fmul(ir.bitcast(ir.input(Input::Lane)), ir.f32(factor)));
        ir.as_constant(hide_from_driver(&ir, &profile, product).arguments()[1]).is_some()
    }

    #[test]
    fn no_driver_sees_a_product_that_it_could_drop() {
        let ideal = Profile::ideal(32);
        assert!(!shows_the_factor(ideal, 1.0) && !shows_the_factor(ideal, -1.0));
        assert!(shows_the_factor(ideal, 3.0) && shows_the_factor(ideal.fast(), 1.0));
    }

    /// Whether a loop's accumulator is clean, if it starts as `first` and each lap makes `next`.
    fn stays_clean(first: f32, next: impl Fn(&Builder, Value) -> Value) -> bool {
        let ir = Builder::new(64);
        let (lap, end) = (ir.new_block(), ir.new_block());
        // The second parameter gets the first one's value a lap later.
        let [newer, older] = [(); 2].map(|()| ir.add_parameter(lap, Type::F32));
        let edge = |arguments: [Value; 2]| Edge { target: lap, arguments: arguments.into() };
        ir.jump(edge([ir.f32(first), ir.f32(0.0)]));
        ir.switch_to(lap);
        let copy = ir.bitcast(older);
        ir.branch(ir.eq(ir.input(Input::Wave), 0), edge([next(&ir, newer), newer]), end);
        let function = ir.finish();
        let profile = Profile { fused_mul_add: false, ..Profile::ideal(32) };
        clean_values(&function, &Flow::of(&function), &profile)[copy.index()]
    }

    #[test]
    fn only_tested_results_are_taken_for_no_denormals() {
        let fma = |ir: &Builder, x| ir.fused_mul_add(x, x, x);
        let flipped =
            |bits: u32| move |ir: &Builder, x| ir.bitcast(ir.xor(ir.bitcast(fma(ir, x)), bits));
        assert!(stays_clean(1.0, fma) && stays_clean(-0.0, flipped(1 << 31)));
        assert!(!stays_clean(1e-40, fma) && !stays_clean(1.0, flipped(1 << 30)));
        // This device's products keep denormals, and so have no test.
        assert!(!stays_clean(1.0, |ir, x| ir.fmul(x, x)));
    }
}
