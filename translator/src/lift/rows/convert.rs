//! Conversions between floats and integers, and results packed into halves and bytes.

use wavelift_decoder::Opcode::*;

use crate::ir::{Builder, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, F16, F32, I16, I32, Kind, U16};
use crate::mode;
use crate::numerics::Format::{self, Double, Half, Single};
use crate::numerics::{Floats, Rounding};

#[rustfmt::skip]
pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    let single = Floats::new(cx.ir, Single);
    Some(match cx.opcode {
        VCvtF16F32 => between_floats(cx, Half),
        VCvtF32F16 | VCvtF32F64 => between_floats(cx, Single),
        VCvtF64F32 => between_floats(cx, Double),

        VCvtF16I16 => from_integer(cx, Half, I16),
        VCvtF16U16 => from_integer(cx, Half, U16),
        VCvtF32I32 => from_integer(cx, Single, I32),
        VCvtF32U32 => from_integer(cx, Single, B32),
        VCvtF64I32 => from_integer(cx, Double, I32),
        VCvtF64U32 => from_integer(cx, Double, B32),
        VCvtF32Ubyte0 => from_byte(cx, 0),
        VCvtF32Ubyte1 => from_byte(cx, 1),
        VCvtF32Ubyte2 => from_byte(cx, 2),
        VCvtF32Ubyte3 => from_byte(cx, 3),
        VCvtOffF32I4 => cx.mixed(F32, [B32], |ir, [a]| {
            single.mul(single.from_integer(ir.piece(a, 0, 4, true), true), single.constant(0.0625))
        }),

        VCvtI16F16 => truncating(cx, I16),
        VCvtU16F16 => truncating(cx, U16),
        VCvtI32F32 | VCvtI32F64 => truncating(cx, I32),
        VCvtU32F32 | VCvtU32F64 => truncating(cx, B32),
        VCvtFlrI32F32 => rounding(cx, |fp, x| fp.floor(x)),
        VCvtRpiI32F32 => rounding(cx, round_half_up),

        VCvtNormI16F16 => cx.integer_result(I16, [F16], |ir, [x]| normalized(ir, Half, I16, x)),
        VCvtNormU16F16 => cx.integer_result(U16, [F16], |ir, [x]| normalized(ir, Half, U16, x)),
        VCvtPknormI16F16 | VCvtPknormI16F32 => pack_normalized(cx, I16),
        VCvtPknormU16F16 | VCvtPknormU16F32 => pack_normalized(cx, U16),
        VCvtPkI16I32 => cx.plain(B32, |ir, sources| {
            let [low, high] = sources.map(|x| ir.saturate(x, i16::MIN.into(), i16::MAX.into()));
            ir.join_halves(low, high)
        }),
        VCvtPkU16U32 => cx.plain(B32, |ir, sources| {
            let [low, high] = sources.map(|x| ir.min(x, u32::from(u16::MAX)));
            ir.join_halves(low, high)
        }),
        VCvtPkI16F32 => pack_truncated(cx, I16),
        VCvtPkU16F32 => pack_truncated(cx, U16),
        VCvtI32I16 => cx.mixed(B32, [I16], |_, [a]| a),
        VCvtU32U16 => cx.mixed(B32, [U16], |_, [a]| a),
        VSatPkU8I16 => cx.integer_result(if cx.is_half(0) { U16 } else { B32 }, [B32], |ir, [a]| {
            let byte = |start| ir.saturate(ir.piece(a, start, 16, true), 0, u8::MAX.into());
            ir.or(byte(0), ir.shl(byte(16), 8))
        }),
        VCvtPkU8F32 => {
            let rounding = cx.floats(Single).rounding;
            cx.integer_result(B32, [F32, B32, B32], |_, sources| pack_byte(single, rounding, sources))
        }
        VCvtPkaccumU8F32 => cx.read_destination(B32).and_then(|old| {
            let rounding = cx.floats(Single).rounding;
            cx.integer_result(B32, [F32, B32], |_, [x, at]| pack_byte(single, rounding, [x, at, old]))
        }),
        VCvtPkrtzF16F32 => truncate_pair(cx),
        VPackB32F16 => {
            let (fp, quiets) = (Floats::new(cx.ir, Half), cx.mode_flag(mode::IEEE));
            let quieted = |x| if quiets { fp.unless_nan(x, x) } else { x };
            cx.sources(1, [F16; 2]).and_then(|both| pack_halves(cx, both.map(quieted)))
        }
        _ => return None,
    })
}

/// The opcode's name ends in the source's format.
fn between_floats(cx: &mut Context, to: Format) -> Lifted {
    let (fp, from) = (cx.floats(to), cx.format());
    let (result, sources) = (Kind::Float(to), [Kind::Float(from)]);
    if to.bits() > from.bits() {
        return cx.function(result, sources, |[x]| fp.convert(from, x));
    }
    cx.mixed(result, sources, |_, [x]| fp.convert(from, x))
}

fn from_integer(cx: &mut Context, to: Format, from: Kind) -> Lifted {
    let fp = cx.floats(to);
    cx.mixed(Kind::Float(to), [from], |_, [word]| fp.from_integer(word, from.is_signed()))
}

fn from_byte(cx: &mut Context, byte: u32) -> Lifted {
    cx.mixed(F32, [B32], |ir, [a]| {
        Floats::new(ir, Single).from_integer(ir.piece(a, 8 * byte, 8, false), true)
    })
}

/// Saturates. A NaN gives zero, and so does a denormal, flushed or not.
fn truncating(cx: &mut Context, to: Kind) -> Lifted {
    let (fp, (least, most)) = (Floats::new(cx.ir, cx.format()), to.range());
    cx.integer_result(to, [Kind::Unflushed(fp.format)], |_, [x]| fp.to_integer(x, least, most))
}

fn pack_truncated(cx: &mut Context, to: Kind) -> Lifted {
    let (fp, (least, most)) = (Floats::new(cx.ir, Single), to.range());
    cx.integer_result(B32, [F32; 2], |ir, sources| {
        let [low, high] = sources.map(|x| fp.to_integer(x, least, most));
        ir.join_halves(low, high)
    })
}

/// On cards these two saturate a NaN by its sign, though the manual gives zero.
fn rounding(cx: &mut Context, round: fn(Floats, Value) -> Value) -> Lifted {
    let (fp, (least, most)) = (Floats::new(cx.ir, Single), I32.range());
    cx.integer_result(I32, [F32], |ir, [x]| {
        let limit = ir.select(fp.is_negative(x), ir.u32(least as u32), most as u32);
        ir.select(fp.is_nan(x), limit, fp.to_integer(round(fp, x), least, most))
    })
}

/// Adding a half first would round, and take the number just below a half to one.
fn round_half_up(fp: Floats, x: Value) -> Value {
    let floor = fp.floor(x);
    let stays = fp.less(fp.sub(x, floor), fp.constant(0.5));
    fp.ir.select(stays, floor, fp.add(floor, fp.constant(1.0)))
}

/// [0, 1] or [-1, 1] as a 16-bit integer, with the exact product rounded to nearest even.
fn normalized(ir: &Builder, from: Format, to: Kind, x: Value) -> Value {
    let fp = Floats::new(ir, Single);
    let x = if from == Single { x } else { fp.convert(from, x) };
    to_normalized(ir, x, ir.bool(to.is_signed()), fp.constant(to.range().1 as f64))
}

/// The same for an `f32`, with the largest integer as another.
pub(super) fn to_normalized(ir: &Builder, x: Value, is_signed: Value, most: Value) -> Value {
    let fp = Floats::new(ir, Single);
    let is_zero = ir.or(fp.is_nan(x), ir.and(fp.is_negative(x), ir.not(is_signed)));
    let size = ir.select(is_zero, fp.bits(0), ir.min(fp.magnitude(x), fp.constant(1.0)));
    // A sum from 2^23 on has no fraction, and holds the integer in its low bits.
    let whole = fp.constant(f32::EPSILON.recip().into());
    let size = ir.sub(fp.fma(size, most, whole), whole);
    ir.select(fp.is_negative(x), ir.neg(size), size)
}

fn pack_normalized(cx: &mut Context, to: Kind) -> Lifted {
    let from = cx.format();
    cx.integer_result(B32, [Kind::Float(from); 2], |ir, sources| {
        let [low, high] = sources.map(|x| normalized(ir, from, to, x));
        ir.join_halves(low, high)
    })
}

/// Rounds as MODE says, and replaces one byte of a word.
fn pack_byte(fp: Floats, rounding: Rounding, [x, number, word]: [Value; 3]) -> Value {
    let whole = match rounding {
        Rounding::NearestEven => fp.round_even(x),
        Rounding::Up => fp.ceil(x),
        Rounding::Down | Rounding::TowardZero => x,
    };
    let (ir, byte) = (fp.ir, fp.to_integer(whole, 0, u8::MAX.into()));
    let start = ir.shl(number, 3);
    ir.or(ir.and(word, ir.not(ir.shl(ir.u32(u8::MAX.into()), start))), ir.shl(byte, start))
}

/// Two `f16` results, each with the output modifiers.
fn pack_halves(cx: &mut Context, [low, high]: [Value; 2]) -> Lifted {
    if !cx.wave.generation.alu.scales_pairs {
        cx.modifiers.discard("omod");
    }
    let (low, high) = (cx.with_output_modifiers(F16, low)?, cx.with_output_modifiers(F16, high)?);
    cx.write(0, B32, cx.ir.join_halves(low, high))
}

/// An export of the word will find its singles, unless a modifier changes it.
fn truncate_pair(cx: &mut Context) -> Lifted {
    let fp = Floats { rounding: Rounding::TowardZero, ..cx.floats(Format::Half) };
    // A denormal gives the zero of its sign in any mode.
    let singles = cx.sources(1, [Kind::Unflushed(Format::Single); 2])?;
    let [low, high] = singles.map(|it| fp.convert(Format::Single, it));
    if cx.wave.layout.stage.is_fragment() && !fp.flush_results {
        cx.wave.packed.borrow_mut().insert(cx.ir.join_halves(low, high), singles);
    }
    pack_halves(cx, [low, high])
}
