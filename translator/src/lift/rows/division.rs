//! The three helpers of a compiler's division sequence.

use wavelift_decoder::Opcode::*;

use crate::ir::Compound::{DivisionFixUp, DivisionFlag, DivisionScale, DivisionScaleBack};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::Kind;
use crate::lift::wave::VCC;

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    Some(match cx.opcode {
        VDivScaleF32 | VDivScaleF64 => {
            let (fp, kind) = (cx.floats(cx.format()), Kind::Float(cx.format()));
            cx.sources(2, [kind; 3]).and_then(|sources| {
                let flag = fp.compound(DivisionFlag, &sources[1..]);
                cx.write_flagged(kind, (fp.compound(DivisionScale, &sources), flag))
            })
        }
        VDivFmasF32 | VDivFmasF64 => {
            let (fp, was_scaled) = (cx.floats(cx.format()), cx.wave.active_bit(cx.wave.mask(VCC)));
            cx.mixed(Kind::Float(fp.format), [Kind::Unflushed(fp.format); 3], |_, [a, b, c]| {
                fp.compound(DivisionScaleBack, &[a, b, c, was_scaled])
            })
        }
        VDivFixupF16 | VDivFixupLegacyF16 | VDivFixupF32 | VDivFixupF64 => {
            let (fp, kind) = (cx.floats(cx.format()), Kind::Float(cx.format()));
            let kinds = [Kind::Unflushed(fp.format), kind, kind];
            cx.mixed(kind, kinds, |_, sources| fp.compound(DivisionFixUp, &sources))
        }
        _ => return None,
    })
}
