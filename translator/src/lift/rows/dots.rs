//! Dot products of floats. None follows MODE's rounding or denormals.

use wavelift_decoder::Opcode::*;

use crate::Reason;
use crate::ir::Value;
use crate::lift::context::{Context, Inline, Lifted};
use crate::lift::kind::{B32, F32, Kind, U16};
use crate::mode;
use crate::numerics::{DotFormat, Floats, Format, aligned_dot};

const HALF: Kind = Kind::Unflushed(Format::Half);
const SINGLE: Kind = Kind::Unflushed(Format::Single);

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    Some(match cx.opcode {
        VDot2F32F16 | VDot2cF32F16 if !cx.wave.generation.alu.aligns_dots => unmeasured(cx),
        VDot2F32F16 | VDot2cF32F16 => into_single(cx, DotFormat::Half),
        VDot2F32Bf16 => into_single(cx, DotFormat::Brain),
        VDot2F16F16 => into_half(cx, DotFormat::Half),
        VDot2Bf16Bf16 => into_half(cx, DotFormat::Brain),
        _ => return None,
    })
}

fn factors(cx: &mut Context) -> Lifted<[[Value; 2]; 2]> {
    cx.each_half(|cx| cx.sources(1, [HALF; 2]))
}

/// AMD does not say how a card rounds between the terms, so this follows the pseudocode's order.
/// It keeps `f16` denormals and flushes `f32` ones.
fn unmeasured(cx: &mut Context) -> Lifted {
    cx.effect.is_approximate = true;
    let fp = Floats { flush_results: true, ..Floats::new(cx.ir, Format::Single) };
    let [low, high] = factors(cx)?.map(|pair| pair.map(|x| fp.convert(Format::Half, x)));
    let mut addend = fp.flushed(cx.read_addend(SINGLE)?);
    // LLVM negates the addend with `neg_lo` alone or with both.
    match ["neg_lo", "neg_hi"].map(|name| cx.modifiers.element(name, 2)) {
        [true, _] => addend = fp.negated(addend),
        [false, true] => return Err(Reason::Modifier("neg_hi".into())),
        [false, false] => {}
    }
    let products = fp.add(fp.mul(low[0], low[1]), fp.mul(high[0], high[1]));
    cx.write(0, F32, fp.add(products, addend))
}

/// The addend's `neg_hi` is its `abs`, and `clamp` does nothing.
fn into_single(cx: &mut Context, format: DotFormat) -> Lifted {
    cx.inline = match format {
        DotFormat::Brain => Inline::Brain,
        _ if cx.is_dual() => Inline::Repeated,
        _ => Inline::Plain,
    };
    let (fp, pairs) = (Floats::new(cx.ir, Format::Single), factors(cx)?);
    let addend = cx.read_addend(SINGLE)?;
    let addend = if cx.modifiers.element("neg_hi", 2) { fp.magnitude(addend) } else { addend };
    let addend = if cx.modifiers.element("neg_lo", 2) { fp.negated(addend) } else { addend };
    cx.modifiers.accept("clamp");
    cx.write(0, B32, aligned_dot(cx.ir, (format, pairs), (DotFormat::Single, addend), false))
}

/// By the manual an inline constant fills both halves of these sources, and by LLVM only one.
fn into_half(cx: &mut Context, format: DotFormat) -> Lifted {
    let last = if cx.modifiers.element("op_sel", 2) { 3 } else { 2 };
    (1..=last).try_for_each(|index| cx.refuse_inline_but_zero(index))?;
    if format == DotFormat::Brain {
        // No capture is published of its last rounding.
        (cx.inline, cx.effect.is_approximate) = (Inline::Brain, true);
    }
    let (ir, [a, b, addend]) = (cx.ir, cx.sources(1, [B32, B32, HALF])?);
    let pairs = [0, 16].map(|start| [a, b].map(|word| ir.piece(word, start, 16, false)));
    let saturates = format == DotFormat::Half && cx.mode_flag(mode::FP16_OVFL);
    cx.write(0, U16, aligned_dot(ir, (format, pairs), (format, addend), saturates))
}
