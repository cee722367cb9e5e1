//! Why an opcode has no row.

use wavelift_decoder::Opcode::{self, *};

use crate::Reason;
use crate::lift::context::Context;

pub(super) fn reason(opcode: Opcode) -> Reason {
    Reason::NoMeaning(match opcode {
        Exp => return Reason::NeedsRenderTarget,
        SCbranchGFork | SCbranchIFork | SCbranchJoin => {
            "jumps through the hardware's branch stack, which holds addresses known only at run time"
        }
        SRfeB64 | SRfeRestoreB64 | SEndpgmSaved => "belongs in a trap handler, and none runs here",
        SSethalt | SSendmsghalt | SSetkill => "halts or kills the wave for a debugger or a driver",
        SSendmsgRtnB32 | SSendmsgRtnB64 => "asks hardware outside the compute unit for its state",
        SSendmsg => "sends a message to hardware outside the compute unit",
        SCodeEnd | VIllegal => "is defined to raise an illegal-instruction exception",
        SEndpgmOrderedPsDone => "needs a fragment shader",
        LdsParamLoad | LdsDirectLoad => "needs a fragment shader's attributes",
        DsAddGsRegRtn | DsSubGsRegRtn => "counts what a geometry shader has streamed out",
        DsBvhStackRtnB32 => "keeps the stack of a ray's traversal, and ray tracing is not modelled",
        _ if opcode.name().starts_with("v_wmma_") => {
            "multiplies matrices across a wave, and matrix instructions are not modelled"
        }
        _ if opcode.name().starts_with("v_interp_") => "needs a fragment shader's attributes",
        VScreenPartition4seB32 => {
            "looks up which of the chip's shader engines cover a rectangle, and there are none here"
        }
        SMemtime | SMemrealtime => "reads a clock of the card, and no time is modelled",
        SDcacheDiscard | SDcacheDiscardX2 => {
            "drops stores that the scalar cache has not written back, and no cache is modelled"
        }
        _ if opcode.name().starts_with("image_") => {
            "needs an image's descriptor and tiling, which only a graphics driver sets up"
        }
        _ => return Reason::Opcode,
    })
}

/// Why a memory instruction is refused, whatever its opcode.
pub(super) fn modifier(cx: &mut Context) -> Option<Reason> {
    Some(Reason::NoMeaning(match cx.instruction().family() {
        "ds" if cx.modifiers.flag("gds") => match cx.opcode {
            DsOrderedCount => "counts in the GDS in the order in which the hardware launches waves",
            DsAddGsRegRtn | DsSubGsRegRtn => return Some(reason(cx.opcode)),
            _ if cx.opcode.name().starts_with("ds_gws_") => {
                "synchronizes all waves of a dispatch, which Vulkan need not run at once"
            }
            _ => "uses the GDS, which the driver allocates and no code object describes",
        },
        "mubuf" if cx.modifiers.flag("tfe") => {
            "reports whether a page of a sparse resource is resident, and there are none here"
        }
        _ => return None,
    }))
}
