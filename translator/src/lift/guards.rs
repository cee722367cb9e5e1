//! What keeps a guest from harming its host: address resolution, fault reports, and fuel.

use super::graph::Offset;
use super::wave::{State, Wave};
use crate::interface::{self, FLAG, FaultKind, PAGE_BYTES, Parameter, Word};
use crate::ir::{Access, Atomic, BlockId, Scope, Sharing, Value};

/// Backward branches between two looks at the abort flag, which may lie across a bus.
const LAPS_PER_POLL: u32 = 4096;

/// A guest access of one or more consecutive pieces.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub instruction: Offset,
    pub address: Value,
    pub access: Access,
    pub pieces: u32,
}

/// Where a guest access goes on the host.
#[derive(Clone, Copy)]
pub(super) struct Resolved {
    pub address: Value,
    /// Whether to make it: the lane is active and the address is good.
    pub allowed: Value,
}

impl Wave<'_> {
    /// Every guest access passes through here. A lane that faults remembers that, skips the
    /// access and runs on; the wave reports it when it ends.
    pub fn resolve(&self, request: Request) -> Resolved {
        let (ir, Request { address, access, .. }) = (&self.ir, request);
        let active = if access.by == Scope::Lane { self.active() } else { ir.bool(true) };
        if !self.layout.checked {
            return Resolved { address, allowed: active };
        }
        let is_inside = self.is_inside(request);
        let is_aligned = ir.eq(ir.and(ir.low(address), access.width.bytes() - 1), 0);
        let is_good = ir.and(is_inside, is_aligned);

        let is_bad = |holds| ir.and(active, ir.not(holds));
        self.fault(is_bad(is_inside), (request.instruction, FaultKind::OutsideBuffers), address);
        self.fault(is_bad(is_aligned), (request.instruction, FaultKind::Misaligned), address);
        Resolved { address, allowed: ir.and(active, is_good) }
    }

    /// Records a fault in the lanes in which it `happens` and that have had none.
    pub fn fault(&self, happens: Value, (offset, kind): (Offset, FaultKind), detail: Value) {
        let ir = &self.ir;
        let is_first = ir.and(happens, ir.not(self.has_faulted()));
        let site = ir.u32(offset + kind as u32);
        for (state, value) in [(State::FaultSite, site), (State::FaultAddress, detail)] {
            self.set(state, ir.select(is_first, value, self.get(state)));
        }
    }

    fn is_inside(&self, Request { address, access, pieces, .. }: Request) -> Value {
        let (ir, bytes) = (&self.ir, pieces * access.width.bytes());
        let offset = ir.sub(address, Parameter::Window.address(ir));
        let pages = ir.zero_extend(Parameter::Pages.word(ir, 0));
        let page = ir.min(ir.shr(offset, PAGE_BYTES.ilog2()), pages);
        let entry = ir.add(Parameter::PageTable.address(ir), ir.shl(page, 2));
        let mut limit = ir.load(Access::word(access.by, Sharing::None), entry);
        if access.by == Scope::Wave {
            // Compilers widen a scalar load to its alignment, past the end of what they need.
            limit = ir.and(ir.add(limit, bytes - 1), !(bytes - 1));
        }
        let end = ir.add(ir.and(ir.low(offset), PAGE_BYTES as u32 - 1), bytes);
        ir.not(ir.gt(end, limit))
    }

    /// The pieces, or zeros where the access is not made. No branch is needed for that.
    pub fn load(&self, request: Request) -> Vec<Value> {
        let (ir, Resolved { address, allowed }) = (&self.ir, self.resolve(request));
        let start = ir.select(allowed, address, Word::Zeros.address(ir));
        let piece =
            |index| ir.load(request.access, ir.add(start, index * request.access.width.bytes()));
        (0..request.pieces).map(piece).collect()
    }

    fn has_faulted(&self) -> Value {
        self.ir.ne(self.get(State::FaultSite), 0)
    }

    /// The first wave to get here with a fault describes that of its lowest lane.
    pub fn report_fault(&self) {
        let ir = &self.ir;
        let (report, done) = (ir.new_block(), ir.new_block());
        ir.branch(ir.any(self.has_faulted()), report, done);
        ir.switch_to(report);
        let lane = ir.lowest_bit(ir.ballot(self.has_faulted()));
        let address = self.get(State::FaultAddress);
        let [site, low, high, workitem] =
            [self.get(State::FaultSite), ir.low(address), ir.high(address), self.workitem()]
                .map(|value| ir.read_lane(value, lane));
        let claim = (Atomic::CompareSwap, Scope::Wave);
        let earlier =
            ir.atomic(claim, ir.bool(true), Word::FaultSite.address(ir), &[site, ir.u32(0)]);
        let workgroup = [0, 1, 2].map(|axis| self.workgroup_id(axis));
        for (first, words) in
            [(Word::FaultDetails, [low, high, workitem]), (Word::FaultWorkgroup, workgroup)]
        {
            ir.store(
                Access::word(Scope::Wave, Sharing::None),
                ir.eq(earlier, 0),
                first.address(ir),
                &words,
            );
        }
        ir.jump(done);
        ir.switch_to(done);
    }

    /// Whether another wave has given up, so that this one need not start.
    pub fn is_stopped(&self) -> Value {
        self.ir.ne(self.ir.load(FLAG, Word::Stopped.address(&self.ir)), 0)
    }

    /// A block that leads to `target`, or now and then to `exit` if the host has asked for that or
    /// the wave has faulted. Vulkan cannot cancel a dispatch, so every loop has to ask.
    pub fn with_fuel(&self, target: BlockId, exit: BlockId) -> BlockId {
        let (ir, from) = (&self.ir, self.ir.current());
        let (count, poll) = (ir.new_block(), ir.new_block());
        ir.switch_to(count);
        let laps = ir.add(self.get(State::Laps), 1);
        self.set(State::Laps, laps);
        ir.branch(ir.eq(ir.and(laps, LAPS_PER_POLL - 1), 0), poll, target);

        ir.switch_to(poll);
        let is_aborted = ir.ne(ir.load(FLAG, Parameter::Abort.address(ir)), 0);
        let stops = ir.or(is_aborted, ir.any(self.has_faulted()));
        interface::raise(ir, Word::Stopped, stops);
        ir.branch(stops, exit, target);
        ir.switch_to(from);
        count
    }
}
