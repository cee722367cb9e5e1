//! What a wave has to tell its host when it ends: faults, and lost bets.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;

use crate::fault::Culprit;
use crate::interface::{self, FLAG, FaultKind, Status, Word};
use crate::ir::{
    Access, Atomic, Builder, Given, Input, Op, Scope, Sharing, Site, Type, Value, Variable,
    Variables,
};
use crate::{Optimization, Optimizations, Stage};

/// Bits of [`Status`] that each lane has to raise. As booleans they would take a GPU's few predicate
/// registers.
const STATUS: Variable = Variable { id: 0, ty: Type::U32, scope: Scope::Lane };
/// Each lane's first fault, as the control block records it.
const FAULT_SITE: Variable = Variable { id: 1, ty: Type::U32, scope: Scope::Lane };
const FAULT_ADDRESS: Variable = Variable { id: 2, ty: Type::U64, scope: Scope::Lane };
/// How many backward branches the wave has taken since it last polled.
pub(super) const LAPS: Variable = Variable { id: 3, ty: Type::U32, scope: Scope::Wave };

/// A bet, and the lanes that it is made for.
type Stake = (Optimization, Value);

pub(super) struct Ledger {
    bets: Optimizations,
    culprit: Culprit,
    pub state: Variables,
    /// What the current block has tested, so that nothing is tested twice.
    tested: RefCell<FxHashSet<(Stake, Value)>>,
    /// Whether the last tests, all for one stake, have lost. The status lacks that as yet.
    pending: Cell<Option<(Stake, Value)>>,
}

impl Ledger {
    pub fn new(bets: Optimizations, stage: &Stage) -> Self {
        let culprit = match stage {
            Stage::Compute => Culprit::Workitem,
            Stage::Vertex(_) => Culprit::Vertex,
            Stage::Fragment(_) => Culprit::Pixel,
        };
        let (state, tested, pending) = Default::default();
        Ledger { bets, culprit, state, tested, pending }
    }

    /// A bet is lost if a condition holds in any of some lanes.
    pub fn lose(&self, ir: &Builder, stake: Stake, mut condition: Value) {
        if ir.as_constant(condition) == Some(0)
            || !self.tested.borrow_mut().insert((stake, condition))
        {
            return;
        }
        match self.pending.get() {
            Some((earlier, has_lost)) if earlier == stake => condition = ir.or(has_lost, condition),
            _ => self.settle(ir),
        }
        self.pending.set(Some((stake, condition)));
    }

    fn settle(&self, ir: &Builder) {
        if let Some(((bet, lanes), has_lost)) = self.pending.take() {
            self.note(ir, Status::lost(bet), ir.and(lanes, has_lost));
        }
    }

    /// Must come before the current block is left.
    pub fn end_block(&self, ir: &Builder) {
        self.settle(ir);
        if !self.tested.borrow().is_empty() {
            self.tested.take();
        }
    }

    pub fn fault_at(&self, ir: &Builder, site: Site, happens: Value, detail: Value) {
        self.fault(ir, ir.u32(FaultKind::site_code(site)), happens, detail);
    }

    /// A lane that faults remembers that and runs on.
    pub fn fault(&self, ir: &Builder, site: Value, happens: Value, detail: Value) {
        if self.bets.has(Optimization::Bounds) || ir.as_constant(happens) == Some(0) {
            return self.lose(ir, (Optimization::Bounds, ir.bool(true)), happens);
        }
        let is_first = ir.and(happens, ir.not(self.has_faulted(ir)));
        for (variable, value) in [(FAULT_SITE, site), (FAULT_ADDRESS, detail)] {
            self.state.set(ir, variable, ir.select(is_first, value, self.state.get(ir, variable)));
        }
    }

    /// The wave is to raise these bits if a condition holds.
    pub fn note(&self, ir: &Builder, bits: u32, condition: Value) {
        let status = self.state.get(ir, STATUS);
        self.state.set(ir, STATUS, ir.select(condition, ir.or(status, bits), status));
    }

    fn has_faulted(&self, ir: &Builder) -> Value {
        if self.bets.has(Optimization::Bounds) {
            return ir.bool(false);
        }
        ir.ne(self.state.get(ir, FAULT_SITE), 0)
    }

    /// Whether the wave's results are void.
    pub fn has_failed(&self, ir: &Builder) -> Value {
        ir.any(ir.or(self.has_faulted(ir), ir.ne(self.state.get(ir, STATUS), 0)))
    }

    pub fn report(&self, ir: &Builder) {
        raise(ir, self.state.get(ir, STATUS));
        if !self.bets.has(Optimization::Bounds) {
            self.report_fault(ir);
        }
    }

    /// The first wave to get here with a fault describes that of its lowest lane.
    fn report_fault(&self, ir: &Builder) {
        let (report, done) = (ir.new_block(), ir.new_block());
        ir.branch(ir.any(self.has_faulted(ir)), report, done);
        ir.switch_to(report);
        let lane = ir.lowest_bit(ir.ballot(self.has_faulted(ir)));
        let [site, address] = [FAULT_SITE, FAULT_ADDRESS].map(|it| self.state.get(ir, it));
        let is_misaligned = ir.eq(ir.and(site, FaultKind::MASK), FaultKind::Misaligned as u32);
        raise(ir, ir.select(ir.any(is_misaligned), ir.u32(Status::MISALIGNED), Status::STOPPED));

        let [site, low, high, workitem] =
            [site, ir.low(address), ir.high(address), ir.input(Input::Workitem)]
                .map(|value| ir.read_lane(value, lane));
        let claim = (Atomic::CompareSwap, FLAG);
        let earlier =
            ir.atomic(claim, ir.bool(true), Word::FaultSite.address(ir), &[site, ir.u32(0)]);
        let pixel =
            |axis| ir.op(Op::ToUnsigned, Type::U32, &[ir.bitcast(ir.given(Given::Position(axis)))]);
        let (zero, culprit) = (ir.u32(0), ir.u32(self.culprit as u32));
        let place: &[Value] = match self.culprit {
            Culprit::Workitem => &[0, 1, 2].map(|axis| interface::workgroup_id(ir, axis)),
            Culprit::Vertex => {
                &[ir.given(Given::VertexIndex), ir.given(Given::InstanceIndex), zero, culprit]
            }
            Culprit::Pixel => &[pixel(0), pixel(1), zero, culprit],
        };
        let access = Access::word(Scope::Wave, Sharing::None);
        for (first, words) in
            [(Word::FaultDetails, &[low, high, workitem][..]), (Word::FaultWorkgroup, place)]
        {
            ir.store(access, ir.eq(earlier, 0), first.address(ir), words);
        }
        ir.jump(done);
    }
}

/// Sets bits of the status word. Lanes differ only in the bets that they have lost, so the lowest of
/// those that have lost any speaks for all. The others will lose theirs again.
fn raise(ir: &Builder, bits: Value) {
    let has_lost = ir.gt(bits, Status::lost(Optimization::Bounds) - 1);
    let bits = ir.read_lane(bits, ir.lowest_bit(ir.ballot(has_lost)));
    ir.atomic((Atomic::Or, FLAG), ir.ne(bits, 0), Word::Status.address(ir), &[bits]);
}
