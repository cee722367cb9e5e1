//! Branches, waits and the end of the program.

use wavelift_decoder::Opcode::*;

use crate::Register::{ExecHi, ExecLo, Scc};
use crate::interface::FaultKind;
use crate::ir::{Fence, Terminator};
use crate::lift::context::{Context, Flow, Lifted};
use crate::lift::graph::is_fatal_trap;
use crate::lift::kind::{B32, B64};
use crate::lift::wave::{EXEC, VCC};

#[rustfmt::skip]
pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    let (ir, wave) = (cx.ir, cx.wave);
    cx.effect.flow = match cx.opcode {
        SBranch => Flow::Jump,
        SCbranchScc0 => Flow::Branch(ir.not(wave.get(Scc))),
        SCbranchScc1 => Flow::Branch(wave.get(Scc)),
        SCbranchVccz => Flow::Branch(ir.not(wave.has_any(VCC))),
        SCbranchVccnz => Flow::Branch(wave.has_any(VCC)),
        SCbranchExecz => Flow::Branch(ir.not(wave.has_any(EXEC))),
        SCbranchExecnz => Flow::Branch(wave.has_any(EXEC)),
        SSubvectorLoopBegin => return Some(begin_halves(cx)),
        SSubvectorLoopEnd => return Some(end_half(cx)),
        SEndpgm => Flow::End,
        // No debugger is attached.
        SCbranchCdbgsys | SCbranchCdbguser | SCbranchCdbgsysOrUser | SCbranchCdbgsysAndUser => {
            Flow::Branch(ir.bool(false))
        }
        SGetpcB64 => return Some(link(cx)),
        SSetpcB64 => return Some(computed(cx, 0)),
        SSwappcB64 => return Some(computed(cx, 1).and_then(|()| link(cx))),
        SCallB64 => {
            cx.effect.flow = Flow::Transfer(None);
            return Some(cx.take(1).and_then(|_| link(cx)));
        }
        STrap => return Some(trap(cx)),
        SBarrier => {
            let after = ir.new_block();
            ir.terminate(Terminator::Barrier(after.into()));
            ir.switch_to(after);
            Flow::Next
        }
        SWaitcnt | SWaitcntVscnt | SWaitcntVmcnt | SWaitcntLgkmcnt | SWaitIdle => {
            wave.fence(Fence::Wait);
            Flow::Next
        }
        // Every instruction is complete before the next one starts, so timing changes nothing.
        SWaitcntExpcnt | SWaitcntDepctr | SNop | SSleep | SWakeup | SSetprio | SClause | SInstPrefetch
        | SIcacheInv | SDelayAlu | SWaitEvent | VNop | VPipeflush => Flow::Next,
        // A wave that is about to end may give its registers back early.
        SSendmsg => match cx.structured(0).map(|it| it.word("message")) {
            Ok(Some("sendmsg(MSG_DEALLOC_VGPRS)")) => Flow::Next,
            _ => return None,
        },
        // These speak to profilers and tools, or clear flags that nothing here can read.
        SIncperflevel | SDecperflevel | STtracedata | STtracedataImm | SVersion | VClrexcp => {
            Flow::Next
        }
        _ => return None,
    };
    // The operands are durations and hints, or a target that the graph has already followed.
    cx.take_all();
    Some(Ok(()))
}

/// Saves the address of the next instruction.
fn link(cx: &mut Context) -> Lifted {
    cx.write(0, B64, cx.wave.code_address(cx.offset + cx.instruction().size() as u32))
}

fn computed(cx: &mut Context, index: usize) -> Lifted {
    cx.read_scalar(index, B64).map(|address| cx.effect.flow = Flow::Transfer(Some(address)))
}

fn trap(cx: &mut Context) -> Lifted {
    let (ir, number) = (cx.ir, cx.immediate(0)?);
    if is_fatal_trap(cx.instruction()) {
        // An active lane reports it if there is one.
        let (site, active) = ((cx.offset, FaultKind::Trap), cx.wave.active());
        ir.fault(site, ir.or(active, ir.not(ir.any(active))), ir.u64(number as u64));
        cx.effect.flow = Flow::Stop;
    }
    Ok(())
}

/// Starts a loop that runs each half of a wave in turn. The register keeps the other half's EXEC.
fn begin_halves(cx: &mut Context) -> Lifted {
    let (ir, [low, high]) = (cx.ir, EXEC.map(|half| cx.wave.get(half)));
    let (is_empty, has_low) = (ir.eq(ir.or(low, high), 0), ir.ne(low, 0));
    let saved = ir.select(is_empty, cx.read_destination(B32)?, ir.select(has_low, high, 0));
    cx.write(0, B32, saved)?;
    cx.wave.set(ExecHi, ir.select(has_low, ir.u32(0), high));
    cx.effect.flow = Flow::Branch(is_empty);
    cx.take(1).map(drop)
}

fn end_half(cx: &mut Context) -> Lifted {
    let (ir, [low, high]) = (cx.ir, EXEC.map(|half| cx.wave.get(half)));
    let (saved, was_high) = (cx.read_destination(B32)?, ir.ne(high, 0));
    let repeats = ir.and(ir.not(was_high), ir.ne(saved, 0));
    cx.write(0, B32, ir.select(repeats, low, saved))?;
    cx.wave.set(ExecLo, ir.select(was_high, saved, ir.select(repeats, ir.u32(0), low)));
    cx.wave.set(ExecHi, ir.select(repeats, saved, high));
    cx.effect.flow = Flow::Branch(repeats);
    cx.take(1).map(drop)
}
