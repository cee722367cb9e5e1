//! Ordering: a wave's lockstep, the workgroup's barriers, and fences for other workgroups.

use spirv::{MemorySemantics, Op as Spv, Scope, Word};

use super::Emitter;
use super::control::NOWHERE;
use super::memory::relaxed;
use super::wave::with_constant;
use super::writer::Writer;
use crate::ir::{BlockId, Fence, Flow, Function, Op, Sharing, Space, Terminator, Type};
use crate::structure::Statement;

/// The kinds of access since the last barrier. A wave's lanes see each other's accesses in
/// program order, and invocations do so only across a barrier.
#[derive(Clone, Copy, Default)]
pub(super) struct Unordered {
    reads: bool,
    writes: bool,
    /// There is one that a wait has to order for the whole device.
    for_device: bool,
}

impl Unordered {
    pub const ALL: Self = Unordered { reads: true, writes: true, for_device: true };

    pub fn after(paths: impl Iterator<Item = Self>) -> Self {
        paths.fold(Self::default(), |a, b| Unordered {
            reads: a.reads || b.reads,
            writes: a.writes || b.writes,
            for_device: a.for_device || b.for_device,
        })
    }
}

/// For code whose waves may be at different barriers. It runs in rounds: each wave goes on to its
/// next barrier or its end, and then all meet at the host's one barrier.
#[derive(Clone, Copy)]
pub(super) struct Rounds {
    /// The variable with the block that the wave's next round starts at.
    resume: Word,
    /// The shared variable with the number of the last round that left a wave waiting.
    last_busy: Word,
}

impl Rounds {
    pub fn new(out: &mut Writer) -> Self {
        Rounds { resume: out.local(Type::U32), last_busy: out.shared(Type::U32) }
    }
}

/// Those of `among` wait for each other, and their accesses are ordered as far as `reach`.
fn barrier(out: &mut Writer, among: Scope, reach: Scope) {
    barrier_for(out, among, reach, MemorySemantics::UNIFORM_MEMORY);
}

/// `buffers` says whether it orders those, besides shared memory.
fn barrier_for(out: &mut Writer, among: Scope, reach: Scope, buffers: MemorySemantics) {
    let semantics = MemorySemantics::ACQUIRE_RELEASE
        | buffers
        | if out.has_storage_images {
            MemorySemantics::IMAGE_MEMORY
        } else {
            MemorySemantics::empty()
        }
        | if out.has_workgroups() {
            MemorySemantics::WORKGROUP_MEMORY
        } else {
            MemorySemantics::empty()
        }
        | MemorySemantics::MAKE_AVAILABLE
        | MemorySemantics::MAKE_VISIBLE;
    let operands = [among as u32, reach as u32, semantics.bits()].map(|number| out.u32(number));
    match among {
        Scope::Invocation => out.effect(Spv::MemoryBarrier, &operands[1..]),
        _ => out.effect(Spv::ControlBarrier, &operands),
    }
}

/// Buffers need no ordering at barriers if no shared access to one can come before any.
pub(super) fn ordered_at_barriers(function: &Function, flow: &Flow) -> MemorySemantics {
    let is_barrier =
        |block: &&BlockId| matches!(function[**block].terminator, Terminator::Barrier(_));
    let mut waiting: Vec<_> = flow.order.iter().filter(is_barrier).collect();
    let mut seen = vec![false; function.block_count()];
    while let Some(&block) = waiting.pop() {
        if !std::mem::replace(&mut seen[block.index()], true) {
            let mut accesses =
                function[block].body.iter().filter_map(|&it| function[it].op.access());
            if accesses.any(|it| {
                it.space != Space::Local && matches!(it.sharing, Sharing::Wave | Sharing::Device)
            }) {
                return MemorySemantics::UNIFORM_MEMORY;
            }
            waiting.extend(&flow.predecessors[block.index()]);
        }
    }
    MemorySemantics::empty()
}

impl Emitter<'_> {
    /// Writes what has to come between the earlier accesses and `op`.
    pub(super) fn order(&mut self, unordered: &mut Unordered, op: Op) {
        if !self.has_subgroup_barriers {
            return;
        }
        let wave = if self.mapping.is_narrow() { Scope::Invocation } else { Scope::Subgroup };
        if op == Op::Fence(Fence::Invalidate)
            || op == Op::Fence(Fence::Wait) && unordered.for_device
        {
            *unordered = Unordered::default();
            return barrier(&mut self.out, wave, Scope::Device);
        }
        let is_shared = |sharing| matches!(sharing, Sharing::Wave | Sharing::Device);
        let of_image = op.action().filter(|it| it.is_of_storage()).map(|_| Sharing::Device);
        let of_memory = op.access().filter(|it| !it.is_alternative).map(|it| it.sharing);
        let Some(sharing) = of_image.or(of_memory).filter(|&it| is_shared(it)) else { return };
        let writes = op.has_effect();
        if !self.mapping.is_narrow() && (unordered.writes || (writes && unordered.reads)) {
            let reach = if self.has_signals { Scope::Workgroup } else { Scope::Subgroup };
            barrier(&mut self.out, wave, reach);
        }
        let crosses = sharing == Sharing::Device || matches!(op, Op::Atomic(..));
        *unordered =
            Unordered { reads: !writes, writes, for_device: unordered.for_device || crosses };
    }

    /// The barrier that ends `block`, whose edge has been taken.
    pub(super) fn barrier(&mut self, block: BlockId) {
        let out = &mut self.out;
        match self.rounds {
            Some(Rounds { resume, .. }) => {
                let (next, nowhere) =
                    (out.op(Spv::Load, Type::U32, &[self.next_block]), out.u32(NOWHERE));
                out.effect(Spv::Store, &[resume, next]);
                out.effect(Spv::Store, &[self.next_block, nowhere]);
            }
            None if self.waves > 1 => {
                barrier_for(out, Scope::Workgroup, Scope::Workgroup, self.barriers_order)
            }
            None => return,
        }
        let unordered = &mut self.unordered[block.index()];
        (unordered.reads, unordered.writes) = (false, false);
    }

    /// A wave that reads `last_busy` late may see a later round's number, but only if this round
    /// was busy too, so all come to the same conclusion.
    pub(super) fn in_rounds(&mut self, Rounds { resume, last_busy }: Rounds, round: &[Statement]) {
        let out = &mut self.out;
        let (count, scope, relaxed) =
            (out.local(Type::U32), out.u32(Scope::Workgroup as u32), relaxed(out));
        let [zero, entry, nowhere] =
            [0, BlockId::ENTRY.index() as u32, NOWHERE].map(|it| out.u32(it));
        out.effect(Spv::AtomicStore, &[last_busy, scope, relaxed, zero]);
        out.effect(Spv::Store, &[count, zero]);
        out.effect(Spv::Store, &[resume, entry]);
        barrier(out, Scope::Workgroup, Scope::Workgroup);
        self.repeat(|this| {
            let next = this.out.op(Spv::Load, Type::U32, &[resume]);
            this.out.effect(Spv::Store, &[this.next_block, next]);
            this.out.effect(Spv::Store, &[resume, nowhere]);
            this.statements(round);

            let out = &mut this.out;
            let [earlier, next] = [count, resume].map(|it| out.op(Spv::Load, Type::U32, &[it]));
            let number = with_constant(out, Spv::IAdd, Type::U32, earlier, 1);
            out.effect(Spv::Store, &[count, number]);
            let waits = out.op(Spv::INotEqual, Type::Bool, &[next, nowhere]);
            out.when(waits, |out| {
                out.effect(Spv::AtomicStore, &[last_busy, scope, relaxed, number])
            });
            barrier(out, Scope::Workgroup, Scope::Workgroup);
            let last = out.op(Spv::AtomicLoad, Type::U32, &[last_busy, scope, relaxed]);
            let (is_over, merge) = (out.op(Spv::IEqual, Type::Bool, &[last, earlier]), out.id());
            out.begin_selection(is_over, merge, merge);
            this.leave_lap(true);
            this.out.branch_and_begin(merge, merge);
            this.leave_lap(false);
        });
    }
}
