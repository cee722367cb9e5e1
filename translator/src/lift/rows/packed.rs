//! Packed and mixed-precision arithmetic.

use wavelift_decoder::Half::{self, High, Low};
use wavelift_decoder::Opcode::*;

use super::float::mad;
use crate::ir::Value;
use crate::lift::context::{Context, Lifted};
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
        VPkFmacF16 => cx.packed(VFmacF16),
        VPkMinF16 => cx.packed(VMinF16),
        VPkMaxF16 => cx.packed(VMaxF16),

        VMadMixF32 => into_single(cx, mad),
        VFmaMixF32 => into_single(cx, |fp, [a, b, c]| fp.fma(a, b, c)),
        VMadMixloF16 => mad_into_half(cx, Low),
        VMadMixhiF16 => mad_into_half(cx, High),
        VFmaMixloF16 => into_half(cx, Low, |fp, [a, b, c]| fp.fma_of_singles(a, b, c)),
        VFmaMixhiF16 => into_half(cx, High, |fp, [a, b, c]| fp.fma_of_singles(a, b, c)),
        _ => return None,
    })
}

fn sources(cx: &mut Context) -> Lifted<[Value; 3]> {
    Ok([cx.read_mixed(1)?, cx.read_mixed(2)?, cx.read_mixed(3)?])
}

fn into_single(cx: &mut Context, meaning: fn(Floats, [Value; 3]) -> Value) -> Lifted {
    let value = meaning(cx.floats(Format::Single), sources(cx)?);
    cx.write(0, F32, value)
}

fn into_half(cx: &mut Context, to: Half, meaning: impl Fn(Floats, [Value; 3]) -> Value) -> Lifted {
    let value = meaning(cx.floats(Format::Half), sources(cx)?);
    cx.write_half(0, F16, to, value)
}

fn mad_into_half(cx: &mut Context, to: Half) -> Lifted {
    let single = cx.floats(Format::Single);
    into_half(cx, to, |fp, sources| fp.convert(Format::Single, mad(single, sources)))
}
