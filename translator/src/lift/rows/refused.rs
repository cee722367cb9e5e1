//! Why an opcode has no row.

use wavelift_decoder::Opcode::{self, *};

use crate::Reason;

pub(super) fn reason(opcode: Opcode) -> Reason {
    Reason::NoMeaning(match opcode {
        Exp => return Reason::NeedsRenderTarget,
        SCbranchGFork | SCbranchIFork | SCbranchJoin => {
            "jumps through the hardware's branch stack, which holds addresses known only at run time"
        }
        SRfeB64 | SRfeRestoreB64 | SEndpgmSaved => "belongs in a trap handler, and none runs here",
        SSethalt | SSendmsghalt | SSetkill => "halts or kills the wave for a debugger or a driver",
        SSendmsg => "sends a message to hardware outside the compute unit",
        SCodeEnd | VIllegal => "is defined to raise an illegal-instruction exception",
        SEndpgmOrderedPsDone => "needs a fragment shader",
        _ if opcode.name().starts_with("v_interp_") => "needs a fragment shader's attributes",
        VScreenPartition4seB32 => {
            "looks up which of the chip's shader engines cover a rectangle, and there are none here"
        }
        _ => return Reason::Opcode,
    })
}
