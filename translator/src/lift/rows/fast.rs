//! Arithmetic on singles as a device has it, for the vertex and fragment shaders of a fast profile.
//! Each row stands for one that has the card's special cases, and would cost a device several times as
//! much.

use wavelift_decoder::Opcode::*;

use crate::ir::{Builder, Elementary, Op, Type, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, F32};
use crate::numerics::{Format, Rounding};

#[rustfmt::skip]
pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    let ir = cx.ir;
    if !ir.is_fast() || !cx.instruction().family().starts_with("vop") || cx.floats(Format::Single).rounding != Rounding::NearestEven {
        return None;
    }
    let [min, max] = [Op::NativeMin, Op::NativeMax].map(|op| move |a, b| ir.op(op, Type::F32, &[a, b]));
    let estimate = |function, x| crate::passes::estimate(ir, function, x);
    Some(match cx.opcode {
        VMadF32 | VMadakF32 | VMadmkF32 => cx.float(|fp, [a, b, c]| fp.fma(a, b, c)),
        VMacF32 => cx.accumulate(|fp, [a, b, c]| fp.fma(a, b, c)),
        VMinF32 => native(cx, |[a, b]| min(a, b)),
        VMaxF32 => native(cx, |[a, b]| max(a, b)),
        VMin3F32 => native(cx, |[a, b, c]| min(min(a, b), c)),
        VMax3F32 => native(cx, |[a, b, c]| max(max(a, b), c)),
        VMed3F32 => native(cx, |sources| match bounds(ir, sources) {
            Some([least, x, most]) => min(max(x, least), most),
            None => max(min(sources[0], sources[1]), min(max(sources[0], sources[1]), sources[2])),
        }),
        VFloorF32 => native(cx, |[a]| ir.unary(Op::Floor, a)),
        VCeilF32 => native(cx, |[a]| ir.unary(Op::Ceil, a)),
        VTruncF32 => native(cx, |[a]| ir.unary(Op::Truncate, a)),
        VRndneF32 => native(cx, |[a]| ir.unary(Op::RoundEven, a)),
        VFractF32 => native(cx, |[a]| ir.fsub(a, ir.unary(Op::Floor, a))),
        VExpF32 => native(cx, |[a]| estimate(Elementary::Exp2, a)),
        VLogF32 => native(cx, |[a]| estimate(Elementary::Log2, a)),
        VSinF32 => native(cx, |[a]| estimate(Elementary::Sin, a)),
        VCosF32 => native(cx, |[a]| estimate(Elementary::Cos, a)),
        VCvtPkrtzF16F32 => cx.sources(1, [F32; 2]).and_then(|both| {
            cx.write(0, B32, ir.op(Op::NativeHalves, Type::U32, &both.map(|it| ir.bitcast(it))))
        }),
        _ => return None,
    })
}

fn native<const N: usize>(cx: &mut Context, meaning: impl FnOnce([Value; N]) -> Value) -> Lifted {
    cx.plain(F32, |ir, sources| ir.bitcast(meaning(sources.map(|it| ir.bitcast(it)))))
}

/// If two of three are constants, the lesser of those, the third, and the greater.
fn bounds(ir: &Builder, mut sources: [Value; 3]) -> Option<[Value; 3]> {
    let number = |it| ir.as_constant(it).map(|bits| f32::from_bits(bits as u32));
    sources.sort_by_key(|&it| number(it).is_some());
    let [x, a, b] = sources;
    Some(if number(a)? <= number(b)? { [a, x, b] } else { [b, x, a] })
}
