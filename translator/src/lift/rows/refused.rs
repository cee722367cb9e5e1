//! Why an opcode has no row.

use wavelift_decoder::ModifierValue;
use wavelift_decoder::Opcode::{self, *};

use crate::Reason;
use crate::lift::context::Context;

const ELEVENTH: &str =
    "belongs in a fragment shader of gfx11, whose graphics stages are not modelled";

pub(super) fn reason(opcode: Opcode) -> Reason {
    Reason::NoMeaning(match opcode {
        SCbranchGFork | SCbranchIFork | SCbranchJoin => {
            "jumps through the hardware's branch stack, which holds addresses known only at run time"
        }
        SRfeB64 | SRfeRestoreB64 | SEndpgmSaved => "belongs in a trap handler, and none runs here",
        SSethalt | SSendmsghalt | SSetkill => "halts or kills the wave for a debugger or a driver",
        SSendmsgRtnB32 | SSendmsgRtnB64 => "asks hardware outside the compute unit for its state",
        SSendmsg => "sends a message to hardware outside the compute unit",
        SCodeEnd | VIllegal => "is defined to raise an illegal-instruction exception",
        SEndpgmOrderedPsDone => "ends ordered pixel shading, which is not modelled",
        LdsParamLoad | LdsDirectLoad => ELEVENTH,
        VInterpP1llF16 | VInterpP1lvF16 | VInterpP2F16 | VInterpP2LegacyF16 => {
            "interpolates halves, with a rounding between the steps that Vulkan does not have"
        }
        ImageGather4h => "gathers a row of texels, which Vulkan cannot",
        DsAddGsRegRtn | DsSubGsRegRtn => "counts what a geometry shader has streamed out",
        DsBvhStackRtnB32 => "keeps the stack of a ray's traversal, and ray tracing is not modelled",
        _ if opcode.name().starts_with("v_wmma_") => {
            "multiplies matrices across a wave, and matrix instructions are not modelled"
        }
        _ if opcode.name().starts_with("v_interp_") => ELEVENTH,
        VScreenPartition4seB32 => {
            "looks up which of the chip's shader engines cover a rectangle, and there are none here"
        }
        SMemtime | SMemrealtime => "reads a clock of the card, and no time is modelled",
        SDcacheDiscard | SDcacheDiscardX2 => {
            "drops stores that the scalar cache has not written back, and no cache is modelled"
        }
        ImageBvhIntersectRay | ImageBvh64IntersectRay => {
            "intersects a ray with a tree of boxes, and ray tracing is not modelled"
        }
        _ => return Reason::Opcode,
    })
}

/// Why a memory instruction is refused, whatever its opcode.
pub(super) fn modifier(cx: &mut Context) -> Option<Reason> {
    let is_graphics = cx.wave.layout.stage.is_graphics();
    Some(Reason::NoMeaning(match cx.instruction().family() {
        "ds" if cx.modifiers.flag("gds") => match cx.opcode {
            DsOrderedCount => "counts in the GDS in the order in which the hardware launches waves",
            DsAddGsRegRtn | DsSubGsRegRtn => return Some(reason(cx.opcode)),
            _ if cx.opcode.name().starts_with("ds_gws_") => {
                "synchronizes all waves of a dispatch, which Vulkan need not run at once"
            }
            _ => "uses the GDS, which the driver allocates and no code object describes",
        },
        _ if is_graphics && uses_lds(cx) => {
            "uses the LDS, which a vertex or a pixel does not have in Vulkan"
        }
        "smem"
            if is_graphics
                && ["_store_", "_atomic_"].iter().any(|it| cx.opcode.name().contains(it)) =>
        {
            "writes once for each wave, and how many waves a draw has is up to the card"
        }
        "mimg" if cx.modifiers.flag("lwe") => {
            "reports whether a level of a sparse image is too fine, and there are none here"
        }
        "mubuf" | "mimg" if cx.modifiers.flag("tfe") => {
            "reports whether a page of a sparse resource is resident, and there are none here"
        }
        _ => return None,
    }))
}

fn uses_lds(cx: &Context) -> bool {
    let only_routes = matches!(cx.opcode, DsSwizzleB32 | DsPermuteB32 | DsBpermuteB32 | DsNop);
    cx.instruction().family() == "ds" && !only_routes
        || cx.instruction().modifier("lds").is_some_and(|it| it.value == ModifierValue::Flag(true))
}
