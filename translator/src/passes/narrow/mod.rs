//! The narrow mapping: each work-item runs as a wave of one lane, if it provably cannot tell.
//!
//! The [`view`] says what a lane knows when it runs alone. At each branch where its wave may take it
//! further than it would go, [`idle`] shows that it does nothing there. [`doubts`] shows that no
//! value from other lanes or from such an excursion matters, and [`conflicts`] that no order of
//! accesses does. Whatever cannot be shown leaves the code with the exact mapping.

mod addresses;
mod bdd;
mod conflicts;
mod doubts;
mod idle;
mod trials;
mod view;

use self::addresses::Addresses;
use self::idle::{Follower, Split};
use self::trials::Trials;
use self::view::View;
use super::coherence::is_coherent;
use super::quads::{from_quad, quad_table};
use super::rebuild::{Copy, Rewrite, rebuild, simplify};
use crate::ir::{
    Action, BlockId, Builder, Flow, Function, Incoming, Input, Node, Op, Scope, Scopes, Traits,
    Type, Value,
};
use crate::{Layout, Optimization};

/// Why code keeps the exact mapping. Each is something that it may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Observes {
    #[error("the exact mapping was asked for")]
    Nothing,
    #[error("it uses values or masks of other lanes")]
    OtherLanes,
    #[error("it branches on what other lanes do")]
    Vote,
    #[error("it turns inactive lanes on")]
    InactiveLanes,
    #[error("it has a barrier under a mask")]
    MaskedBarrier,
    #[error("its lanes may share {} with no barrier", if *.0 { "LDS" } else { "global memory" })]
    Lockstep(bool),
    #[error("its lanes may share an image with no barrier")]
    Images,
    #[error("it takes derivatives where some pixels of a quad may not be")]
    Derivatives,
    #[error("it receives data from other workgroups")]
    OtherWorkgroups,
    #[error("it has an atomic that a wave makes once")]
    Once,
    #[error("it has a loop with several entries")]
    Irreducible,
    #[error("it is too complex to analyse")]
    TooComplex,
}

/// The same code with one lane in a wave.
pub(crate) fn narrow(function: &Function, layout: &Layout) -> Result<Function, Observes> {
    let is_alone = layout.workitems() == 1;
    if layout.outputs_overlap_inputs() {
        return Err(Observes::Lockstep(false));
    }
    if !is_alone && is_coherent(function) {
        return Err(Observes::OtherWorkgroups);
    }
    if !is_alone && acts_once_for_the_wave(function) {
        return Err(Observes::Once);
    }
    // No compiler moves data between lanes for nothing, so this spares the analysis.
    let has_quads = layout.stage.is_fragment();
    let crosses = |op: Op| matches!(op, Op::Shuffle(_)) && !(has_quads && op.is_of_quad());
    if function.values().any(|(_, node)| crosses(node.op)) {
        return Err(Observes::OtherLanes);
    }
    let (flow, scopes) = (Flow::of(function), Scopes::of(function));
    if !is_alone && may_share_images(function, &flow) {
        return Err(Observes::Images);
    }
    let view = View::of(function, &flow, &scopes, layout.workitems())?;
    let proof = prove(&view);
    let narrowed = proof.map(|()| rebuild(function, &Alone(&view)));
    if view.all.is_exhausted() {
        return Err(Observes::TooComplex);
    }
    let mut narrowed = simplify(&narrowed?);
    for check in try_accesses(&narrowed, layout)? {
        narrowed.mark_done(check);
    }
    Ok(narrowed)
}

/// Looks for conflicts, and gives the checks of the LDS that no work-item can fail.
fn try_accesses(function: &Function, layout: &Layout) -> Result<Vec<Value>, Observes> {
    let flow = Flow::of(function);
    let incoming = Incoming::of(function, &flow.order);
    let addresses = Addresses::of(function, &flow, &incoming, layout);
    let mut trials = Trials::new(function, &flow, &incoming, &addresses, layout);
    if layout.workitems() > 1 {
        conflicts::check(function, &flow, layout, &addresses, &mut trials)?;
    }
    let values = flow
        .order
        .iter()
        .flat_map(|&block| function[block].body.iter().map(move |&it| (it, block)));
    let passing = values.filter(|&(value, block)| {
        layout.applies(Optimization::Accesses) && trials.always_passes(value, block)
    });
    Ok(passing.map(|(check, _)| check).collect())
}

/// Nothing is known of where lanes access an image, so only a single access is safe.
fn may_share_images(function: &Function, flow: &Flow) -> bool {
    let is_shared =
        |(_, node): &(Value, &Node)| node.op.action().is_some_and(Action::is_of_storage);
    function.values().filter(is_shared).count() > usize::from(!flow.has_loops())
}

fn acts_once_for_the_wave(function: &Function) -> bool {
    function.values().any(|(_, node)| matches!(node.op, Op::Atomic(_, it) if it.by == Scope::Wave))
}

fn prove(view: &View) -> Result<(), Observes> {
    let (function, mut follower) = (view.function, Follower::new(view));
    if !view.workitems.is_multiple_of(function.lanes()) {
        follower.absent_lane()?;
    }
    let meetings = view.flow.meeting_points(function);
    let split = |&block: &BlockId| {
        let (mut test, mut idle_edge) = (&function[function[block].terminator.condition()?], 1);
        if test.op == Op::Not {
            (test, idle_edge) = (&function[test.arguments()[0]], 0);
        }
        let condition = *test.arguments().first()?;
        let differs = test.op == Op::Any && view.can_differ(block, condition);
        differs.then_some(Split { block, condition, idle_edge, meeting: meetings[block.index()] })
    };
    let excursions =
        view.flow.order.iter().filter_map(split).map(|split| follower.idle_lane(split));
    let excursions = excursions.collect::<Result<Vec<_>, _>>()?;
    let apart = excursions.iter().flat_map(|it| &it.region).flat_map(|&it| &function[it].body);
    if apart.into_iter().any(|&it| function[it].op.is_of_quad()) {
        return Err(Observes::Derivatives);
    }
    doubts::check(view, &excursions)
}

/// Masks that the view knows become constants, which removes most selects.
struct Alone<'a>(&'a View<'a>);

impl Rewrite for Alone<'_> {
    fn traits(&self, old: Traits) -> Traits {
        Traits { lanes: 1, workitems: self.0.workitems, ..old }
    }

    fn stand_in(&self, block: BlockId, value: Value) -> Option<Value> {
        let (view, [condition, then, otherwise]) =
            (self.0, self.0.function.operands(value, Op::Select)?);
        let holds = view.all.decide(view.path(block), view.formula(condition))?;
        Some(if holds { then } else { otherwise })
    }

    fn replace(&self, ir: &Builder, block: BlockId, value: Value) -> Option<Value> {
        let (view, node) = (self.0, &self.0.function[value]);
        match node.op {
            Op::Input(Input::Lane) => Some(self.lane(ir)),
            Op::Input(Input::Wave) => {
                Some(ir.shr(ir.input(Input::Workitem), view.function.lanes().ilog2()))
            }
            _ if node.ty == Type::Bool => {
                view.all.decide(view.path(block), view.formula(value)).map(|it| ir.bool(it))
            }
            _ => None,
        }
    }

    fn node(&self, Copy { ir, .. }: &Copy, old: Value, node: Node) -> Value {
        match node.op {
            Op::Shuffle(_) => {
                let known = quad_table(self.0.function, self.0.function[old].arguments()[1]);
                from_quad(ir, node.arguments()[0], node.arguments()[1], known)
            }
            // It has been shown not to matter.
            Op::Ballot => ir.constant(node.ty, 0),
            Op::LaneBit => {
                ir.ne(ir.and(ir.words(ir.shr(node.arguments()[0], self.lane(ir)))[0], 1), 0)
            }
            _ => ir.push(node),
        }
    }
}

impl Alone<'_> {
    fn lane(&self, ir: &Builder) -> Value {
        ir.and(ir.input(Input::Workitem), self.0.function.lanes() - 1)
    }
}
