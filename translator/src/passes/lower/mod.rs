//! The last steps of the IR: the guest's accesses, faults and floats become what one device can
//! run, or the interpreter.

mod accesses;
mod bounds;
mod floats;
mod fuel;
mod guard;
mod ledger;
mod loops;
mod pages;
mod runs;

use self::accesses::Accesses;
use self::bounds::Bounds;
use self::floats::Arithmetic;
use self::fuel::Fuel;
pub(crate) use self::fuel::count_passes;
use self::ledger::Ledger;
use self::pages::Pages;
use super::rebuild::{Copy, Rewrite, rebuild};
use super::{sequences, sweep};
use crate::analysis::Demand;
use crate::ir::{
    Builder, Compound, Flow, Footprint, Function, Node, Op, Terminator, Traits, Value,
};
use crate::numerics::{Floats, Format};
use crate::{Layout, Optimization, Optimizations, Profile};

/// What is to run a function.
#[derive(Clone, Copy)]
pub(crate) enum Executor<'a> {
    Interpreter,
    Device(&'a Profile),
}

/// What all parts of the pass go by.
#[derive(Clone, Copy)]
struct Setting<'a> {
    layout: &'a Layout,
    footprint: &'a Footprint,
    profile: &'a Profile,
    is_interpreted: bool,
    bets: Optimizations,
    /// Whether global accesses are checked. A lost bet on arithmetic can send even correct code
    /// astray, so they are while there is one.
    checks: bool,
    pages: Pages,
}

pub(crate) fn lower(
    function: &Function,
    layout: &Layout,
    footprint: &Footprint,
    executor: Executor,
) -> Function {
    let (profile, is_interpreted) = match executor {
        Executor::Device(profile) => (profile, false),
        Executor::Interpreter => (&Profile::HOST, true),
    };
    let is_float =
        |(_, node): (Value, &Node)| node.ty.is_float() || matches!(node.op, Op::Compound(_));
    let is_exact = !profile.is_fast && function.values().any(is_float);
    let needless = |it| !is_exact && matches!(it, Optimization::Normals | Optimization::Magnitudes);
    let bets = Optimizations::BETS.iter().filter(|&it| layout.applies(it) && !needless(it));
    let bets = bets.fold(Optimizations::NONE, Optimizations::with);
    let pages = Pages::of(layout);
    let checks = layout.checked || pages.translates() || bets.has(Optimization::Normals);
    let setting = Setting { layout, footprint, profile, is_interpreted, bets, checks, pages };

    let mut function = without_sequences(function.clone(), setting);
    if bets.has(Optimization::Loops) {
        function = loops::check_ahead(function, setting);
    }
    let flow = Flow::of(&function);
    let (demand, ledger) = (Demand::of(&function, &flow), Ledger::new(bets, &layout.stage));
    let bounds = Bounds::of(&function, &flow, setting);
    let lowering = Lowering {
        accesses: Accesses::new(&function, &flow, &bounds, &demand, &ledger),
        arithmetic: Arithmetic::new(&function, &flow, setting, &demand, &ledger),
        fuel: Fuel::new(&function, &flow, setting, &ledger),
        ledger: &ledger,
        has_signs: layout.applies(Optimization::Identities) && !profile.folds_zeros,
        stops_in_place: bets.has(Optimization::Bounds)
            && !(profile.cuts_loops || profile.is_processor)
            && !footprint.has_loose_barriers,
    };
    let lowered = sweep(rebuild(&function, &lowering));
    if pages.translates() { sweep(rebuild(&lowered, &pages)) } else { lowered }
}

/// Each sequence becomes one operation, or else its helpers become their parts.
fn without_sequences(mut function: Function, setting: Setting) -> Function {
    let is_root = |op| matches!(op, Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot);
    if (setting.bets.has(Optimization::Normals) || setting.profile.is_fast)
        && setting.layout.applies(Optimization::Sequences)
        && function.values().any(|(_, node)| is_root(node.op))
    {
        sequences::recognise(&mut function, setting.profile);
        function = sweep(function);
    }
    if function.values().any(|(_, node)| Helpers::among(node).is_some()) {
        function = sweep(rebuild(&function, &Helpers));
    }
    function
}

/// Expands those of division, whose parts need lowering in turn.
struct Helpers;

impl Helpers {
    fn among(node: &Node) -> Option<Compound> {
        match node.op {
            Op::Compound(
                Compound::Class | Compound::Ldexp | Compound::Fraction | Compound::Exponent,
            ) => None,
            Op::Compound(it) => Some(it),
            _ => None,
        }
    }
}

impl Rewrite for Helpers {
    fn node(&self, Copy { ir, .. }: &Copy, _: Value, node: Node) -> Value {
        let Some(helper) = Helpers::among(&node) else { return ir.push(node) };
        Floats::new(ir, Format::of(ir.type_of(node.arguments()[0])))
            .expand(helper, node.arguments())
    }
}

struct Lowering<'a> {
    accesses: Accesses<'a>,
    arithmetic: Arithmetic<'a>,
    fuel: Fuel<'a>,
    ledger: &'a Ledger,
    /// A report that is short can stand at each stop, which spares the code after it a guard.
    stops_in_place: bool,
    has_signs: bool,
}

impl Rewrite for Lowering<'_> {
    fn traits(&self, old: Traits) -> Traits {
        Traits { has_signs: self.has_signs, ..old }
    }

    fn start(&self, ir: &Builder) {
        self.fuel.start(ir);
    }

    fn node(&self, copy: &Copy, old: Value, node: Node) -> Value {
        let ir = &copy.ir;
        match (node.op, node.arguments()) {
            (Op::Check(_) | Op::GuestLoad(_) | Op::Store(_) | Op::Atomic(..) | Op::Fence(_), _) => {
                return self.accesses.lower(copy, old, node);
            }
            (Op::Fault(site), &[happens, detail]) => {
                self.ledger.fault_at(ir, site, happens, detail)
            }
            (Op::Lose(bet), &[condition]) => self.ledger.lose(ir, (bet, ir.bool(true)), condition),
            (Op::Spend, &[laps]) => self.fuel.spend(ir, laps),
            (Op::Prepaid, _) => self.fuel.mark_prepaid(ir),
            _ => return self.arithmetic.lower(copy, old, node),
        }
        ir.bool(false)
    }

    fn end_block(&self, ir: &Builder) {
        self.ledger.end_block(ir);
    }

    /// Each way out reports how the wave ended.
    fn finish(&self, ir: &Builder) {
        self.fuel.meter(ir);
        let (blocks, exit) = (ir.edit(|function| function.reverse_postorder()), ir.new_block());
        for block in blocks.into_iter().filter(|&block| !self.fuel.is_silent(block)) {
            ir.switch_to(block);
            match ir.edit(|function| {
                function[block]
                    .terminator
                    .edges()
                    .is_empty()
                    .then(|| function[block].terminator.clone())
            }) {
                Some(Terminator::Stop) if self.stops_in_place => self.ledger.report(ir),
                Some(_) => ir.jump(exit),
                None => {}
            }
        }
        ir.switch_to(exit);
        self.fuel.detect_cut_loops(ir);
        self.ledger.report(ir);
        self.ledger.state.connect(ir);
    }
}
