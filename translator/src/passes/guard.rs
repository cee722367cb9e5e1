//! What keeps a guest from harming its host: address resolution, fault reports, and fuel.

use super::coherence::{self, is_coherent};
use super::rebuild::{Rewrite, rebuild};
use crate::interface::{self, FLAG, FaultKind, PAGE_BYTES, Parameter, Word};
use crate::ir::{
    Access, Atomic, BlockId, Builder, Edge, Extent, Flow, Footprint, Function, Input, Node, Op,
    Scope, Sharing, Space, Terminator, Type, Value, Variable, Variables,
};

/// Backward branches between two looks at the abort flag, which may lie across a bus.
const LAPS_PER_POLL: u32 = 4096;

/// How many backward branches the wave has taken.
const LAPS: Variable = Variable { id: 0, ty: Type::U32, scope: Scope::Wave };
/// Each lane's first fault, as the control block records it.
const FAULT_SITE: Variable = Variable { id: 1, ty: Type::U32, scope: Scope::Lane };
const FAULT_ADDRESS: Variable = Variable { id: 2, ty: Type::U64, scope: Scope::Lane };

/// Without `checks_bounds`, global accesses are trusted to stay in their buffers.
pub(crate) fn guard(function: &Function, footprint: &Footprint, checks_bounds: bool) -> Function {
    let (loops, is_coherent) = (Flow::of(function).has_loops(), is_coherent(function));
    let state = Variables::default();
    rebuild(function, &Guard { footprint, checks_bounds, loops, is_coherent, state })
}

struct Guard<'a> {
    footprint: &'a Footprint,
    checks_bounds: bool,
    loops: bool,
    is_coherent: bool,
    state: Variables,
}

impl Rewrite for Guard<'_> {
    /// Once a wave has given up, the rest need not start.
    fn start(&self, ir: &Builder) {
        if self.loops {
            let (skip, run) = (ir.new_block(), ir.new_block());
            ir.branch(is_set(ir, Word::Stopped.address(ir)), skip, run);
            ir.switch_to(run);
        }
    }

    fn node(&self, ir: &Builder, node: Node) -> Value {
        match (node.op, node.arguments()) {
            (Op::Check(extent), &[condition, address]) => {
                self.check(ir, extent, condition, address)
            }
            (Op::GuestLoad(access), &[allowed, address]) => self.load(ir, access, allowed, address),
            (Op::Fault(site), &[happens, detail]) => {
                self.fault(ir, ir.u32(FaultKind::site_code(site)), happens, detail)
            }
            (Op::Store(access), _) if self.is_coherent && access.space == Space::Global => {
                coherence::store(ir, access, node.arguments())
            }
            (Op::Fence(_), _) if !self.is_coherent => ir.bool(false),
            _ => ir.push(node),
        }
    }

    fn finish(&self, ir: &Builder) {
        let (flow, exit) = (ir.edit(|function| Flow::of(function)), ir.new_block());
        for &block in &flow.order {
            let mut terminator = ir.edit(|function| function[block].terminator.clone());
            if let Terminator::Return | Terminator::Stop = terminator {
                terminator = Terminator::Jump(exit.into());
            }
            for edge in terminator.edges_mut() {
                if edge.target != exit && flow.leads_back(block, edge.target) {
                    *edge = self.with_fuel(ir, edge, exit).into();
                }
            }
            ir.switch_to(block);
            ir.terminate(terminator);
        }
        ir.switch_to(exit);
        self.report_fault(ir);
        self.state.connect(ir);
    }
}

impl Guard<'_> {
    /// Every guest access passes through here. A lane that faults remembers that, skips the
    /// access and runs on; the wave reports it when it ends.
    fn check(&self, ir: &Builder, extent: Extent, condition: Value, address: Value) -> Value {
        // Where a space has no bytes, its accesses have to fold away.
        let fits = |size: u32| match size.checked_sub(extent.bytes.into()) {
            Some(last) => ir.lt(address, last + 1),
            None => ir.bool(false),
        };
        // The hardware ignores what is outside the LDS, and code relies on that.
        let (is_inside, outside) = match extent.space {
            Space::Local => (fits(self.footprint.lds_bytes), None),
            Space::Private => (fits(self.footprint.scratch_bytes), Some(FaultKind::OutsideScratch)),
            _ if self.checks_bounds => {
                (is_mapped(ir, extent, address), Some(FaultKind::OutsideBuffers))
            }
            _ => (ir.bool(true), None),
        };
        let is_aligned = ir.eq(ir.and(ir.words(address)[0], u32::from(extent.alignment) - 1), 0);
        let allowed = ir.and(condition, ir.and(is_inside, is_aligned));
        let code = |kind| ir.u32(FaultKind::site_code((extent.instruction, kind)));
        let misaligned = code(FaultKind::Misaligned);
        let (happens, site) = match outside {
            Some(kind) if ir.as_constant(is_aligned) == Some(1) => {
                (ir.and(condition, ir.not(is_inside)), code(kind))
            }
            Some(kind) => {
                (ir.xor(condition, allowed), ir.select(is_inside, misaligned, code(kind)))
            }
            None => (ir.and(ir.not(is_aligned), ir.and(condition, is_inside)), misaligned),
        };
        self.fault(ir, site, happens, ir.resize(address, Type::U64));
        allowed
    }

    /// A lane that is not to load reads some harmless place instead, so no branch is needed.
    fn load(&self, ir: &Builder, access: Access, allowed: Value, address: Value) -> Value {
        let size = match access.space {
            _ if ir.as_constant(allowed) == Some(0) => return ir.constant(access.width.ty(), 0),
            Space::Local => self.footprint.lds_bytes,
            Space::Private => self.footprint.scratch_bytes,
            _ => return ir.load(access, ir.select(allowed, address, Word::Zeros.address(ir))),
        };
        // This does not ask whether the lane is active, so that a constant address stays constant.
        let address = ir.add(address, u32::from(access.offset));
        let address = ir.select(ir.lt(address, size), address, 0);
        let address = ir.and(address, !(access.width.bytes() - 1));
        ir.select(allowed, ir.load(Access { offset: 0, ..access }, address), 0)
    }

    fn fault(&self, ir: &Builder, site: Value, happens: Value, detail: Value) -> Value {
        if ir.as_constant(happens) == Some(0) {
            return happens;
        }
        let is_first = ir.and(happens, ir.not(self.has_faulted(ir)));
        for (variable, value) in [(FAULT_SITE, site), (FAULT_ADDRESS, detail)] {
            self.state.set(ir, variable, ir.select(is_first, value, self.state.get(ir, variable)));
        }
        is_first
    }

    fn has_faulted(&self, ir: &Builder) -> Value {
        ir.ne(self.state.get(ir, FAULT_SITE), 0)
    }

    /// The first wave to get here with a fault describes that of its lowest lane.
    fn report_fault(&self, ir: &Builder) {
        let (report, done) = (ir.new_block(), ir.new_block());
        ir.branch(ir.any(self.has_faulted(ir)), report, done);
        ir.switch_to(report);
        let lane = ir.lowest_bit(ir.ballot(self.has_faulted(ir)));
        let [site, address] = [FAULT_SITE, FAULT_ADDRESS].map(|it| self.state.get(ir, it));
        let is_misaligned = ir.eq(ir.and(site, FaultKind::MASK), FaultKind::Misaligned as u32);
        interface::raise(ir, Word::Misaligned, ir.any(is_misaligned));
        interface::raise(ir, Word::Stopped, ir.bool(true));

        let [site, low, high, workitem] =
            [site, ir.low(address), ir.high(address), ir.input(Input::Workitem)]
                .map(|value| ir.read_lane(value, lane));
        let claim = (Atomic::CompareSwap, FLAG);
        let earlier =
            ir.atomic(claim, ir.bool(true), Word::FaultSite.address(ir), &[site, ir.u32(0)]);
        let workgroup = [0, 1, 2].map(|axis| interface::workgroup_id(ir, axis));
        let access = Access::word(Scope::Wave, Sharing::None);
        for (first, words) in
            [(Word::FaultDetails, [low, high, workitem]), (Word::FaultWorkgroup, workgroup)]
        {
            ir.store(access, ir.eq(earlier, 0), first.address(ir), &words);
        }
        ir.jump(done);
    }

    /// A block that takes the edge, or now and then leads to `exit` if the host has asked for that
    /// or some wave has faulted. Vulkan cannot cancel a dispatch, so every loop has to ask.
    fn with_fuel(&self, ir: &Builder, edge: &Edge, exit: BlockId) -> BlockId {
        let (count, poll) = (ir.new_block(), ir.new_block());
        ir.switch_to(count);
        let laps = ir.add(self.state.get(ir, LAPS), 1);
        self.state.set(ir, LAPS, laps);
        ir.branch(ir.eq(ir.and(laps, LAPS_PER_POLL - 1), 0), poll, edge.clone());

        ir.switch_to(poll);
        let flags = [Parameter::Abort.address(ir), Word::Stopped.address(ir)];
        let is_told = ir.or(is_set(ir, flags[0]), is_set(ir, flags[1]));
        let stops = ir.or(is_told, ir.any(self.has_faulted(ir)));
        interface::raise(ir, Word::Stopped, stops);
        ir.branch(stops, exit, edge.clone());
        count
    }
}

fn is_set(ir: &Builder, flag: Value) -> Value {
    ir.ne(ir.load(FLAG, flag), 0)
}

/// Whether the page table allows all of an access.
fn is_mapped(ir: &Builder, extent: Extent, address: Value) -> Value {
    let (bytes, offset) = (u32::from(extent.bytes), ir.sub(address, Parameter::Window.address(ir)));
    let pages = ir.zero_extend(Parameter::Pages.word(ir, 0));
    let page = ir.min(ir.shr(offset, PAGE_BYTES.ilog2()), pages);
    let entry = ir.add(Parameter::PageTable.address(ir), ir.shl(page, 2));
    let (limit, slack) =
        (ir.load(Access::word(extent.by, Sharing::None), entry), extent.granule - 1);
    let limit = ir.and(ir.add(limit, u32::from(slack)), !u32::from(slack));
    let end = ir.add(ir.and(ir.low(offset), PAGE_BYTES as u32 - 1), bytes);
    ir.not(ir.gt(end, limit))
}
