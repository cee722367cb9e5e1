//! Branches, waits and the end of the program.

use wavelift_decoder::Opcode::*;

use crate::Register::{ExecHi, ExecLo, Scc};
use crate::lift::context::{Context, Flow, Lifted};
use crate::lift::kind::B32;
use crate::lift::wave::{EXEC, VCC};

#[rustfmt::skip]
pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    let (ir, wave) = (cx.ir, cx.wave);
    cx.effect.flow = match cx.opcode {
        SBranch => Flow::Jump,
        SCbranchScc0 => Flow::Branch(ir.not(wave.get(Scc))),
        SCbranchScc1 => Flow::Branch(wave.get(Scc)),
        SCbranchVccz => Flow::Branch(ir.eq(wave.mask(VCC), 0)),
        SCbranchVccnz => Flow::Branch(ir.ne(wave.mask(VCC), 0)),
        SCbranchExecz => Flow::Branch(ir.eq(wave.mask(EXEC), 0)),
        SCbranchExecnz => Flow::Branch(ir.ne(wave.mask(EXEC), 0)),
        SSubvectorLoopBegin => return Some(begin_halves(cx)),
        SSubvectorLoopEnd => return Some(end_half(cx)),
        SEndpgm => Flow::End,
        // No debugger is attached.
        SCbranchCdbgsys | SCbranchCdbguser | SCbranchCdbgsysOrUser | SCbranchCdbgsysAndUser => {
            Flow::Branch(ir.bool(false))
        }
        // Every instruction is complete before the next one starts, so timing changes nothing.
        SWaitcnt | SWaitcntVscnt | SWaitcntVmcnt | SWaitcntExpcnt | SWaitcntLgkmcnt
        | SWaitcntDepctr | SWaitIdle | SNop | SSleep | SWakeup | SSetprio | SClause | SInstPrefetch
        | SIcacheInv | VNop | VPipeflush => Flow::Next,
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
