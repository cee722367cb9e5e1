//! Packed and mixed-precision arithmetic.

use wavelift_decoder::Half::{self, High, Low};
use wavelift_decoder::Opcode::*;

use super::float::mad;
use crate::ir::Value;
use crate::lift::context::{Context, Inline, Lifted};
use crate::lift::kind::{F16, F32};
use crate::numerics::{Floats, Format};

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    Some(match cx.opcode {
        VPkAddU16 => cx.packed(VAddU16),
        VPkAddI16 => cx.packed(VAddI16),
        VPkSubU16 => cx.packed(VSubU16),
        VPkSubI16 => cx.packed(VSubI16),
        VPkMulLoU16 => cx.packed(VMulLoU16),
        VPkMadU16 => cx.packed(VMadU16),
        VPkMadI16 => cx.packed(VMadI16),
        VPkMinU16 => cx.packed(VMinU16),
        VPkMinI16 => cx.packed(VMinI16),
        VPkMaxU16 => cx.packed(VMaxU16),
        VPkMaxI16 => cx.packed(VMaxI16),
        VPkLshlrevB16 => cx.packed(VLshlrevB16),
        VPkLshrrevB16 => cx.packed(VLshrrevB16),
        VPkAshrrevI16 => cx.packed(VAshrrevI16),
        VPkAddF16 => cx.packed(VAddF16),
        VPkMulF16 => cx.packed(VMulF16),
        VPkFmaF16 => cx.packed(VFmaF16),
        VPkFmacF16 => {
            if cx.wave.generation.alu.repeats_fmac_constants {
                cx.inline = Inline::Repeated;
            }
            cx.packed(VFmacF16)
        }
        VPkMinF16 => cx.packed(VMinF16),
        VPkMaxF16 => cx.packed(VMaxF16),

        VMadMixF32 => unfused(cx).and_then(|sum| cx.write(0, F32, sum)),
        VMadMixloF16 => unfused_half(cx, Low),
        VMadMixhiF16 => unfused_half(cx, High),
        VFmaMixF32 => sources(cx, false).and_then(|[a, b, c]| {
            let sum = cx.floats(Format::Single).fma(a, b, c);
            cx.write(0, F32, sum)
        }),
        VFmaMixloF16 => fused_half(cx, Low),
        VFmaMixhiF16 => fused_half(cx, High),
        _ => return None,
    })
}

fn sources(cx: &mut Context, flushes: bool) -> Lifted<[Value; 3]> {
    Ok([cx.read_mixed(1, flushes)?, cx.read_mixed(2, flushes)?, cx.read_mixed(3, flushes)?])
}

/// It has no denormals of either width, in any mode.
fn unfused(cx: &mut Context) -> Lifted<Value> {
    Ok(mad(cx.floats(Format::Single), sources(cx, true)?))
}

fn unfused_half(cx: &mut Context, to: Half) -> Lifted {
    let fp = Floats { flush_results: true, ..cx.floats(Format::Half) };
    unfused(cx).and_then(|sum| cx.write_half(0, F16, to, fp.convert(Format::Single, sum)))
}

fn fused_half(cx: &mut Context, to: Half) -> Lifted {
    let (fp, [a, b, c]) = (cx.floats(Format::Half), sources(cx, false)?);
    cx.write_half(0, F16, to, fp.fma_of_singles(a, b, c))
}
