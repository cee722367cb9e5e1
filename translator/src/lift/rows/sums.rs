//! Sums over the pieces of registers: integer dot products and absolute differences.

use wavelift_decoder::Opcode::*;

use super::bits::Order::Unsigned;
use crate::ir::{Builder, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, B64, I16, I32, Kind, U16};
use crate::lift::place::Lanes;
use crate::lift::shapes::Exact;

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    Some(match cx.opcode {
        VDot2I32I16 => dot_of_halves(cx, I16, I32),
        VDot2U32U16 => dot_of_halves(cx, U16, B32),
        VDot4I32I8 | VDot4cI32I8 => dot_of_pieces(cx, 8, I32),
        VDot4U32U8 => dot_of_pieces(cx, 8, B32),
        VDot8I32I4 => dot_of_pieces(cx, 4, I32),
        VDot8U32U4 => dot_of_pieces(cx, 4, B32),
        VDot4I32Iu8 => dot_of_any_signs(cx, 8),
        VDot8I32Iu4 => dot_of_any_signs(cx, 4),

        VSadU8 => accumulate(cx, BYTES),
        VSadHiU8 => accumulate(cx, |ir, a, b| ir.shl(BYTES(ir, a, b), 16)),
        VSadU16 => {
            accumulate(cx, |ir, a, b| sum(ir, pieces(ir, [a, b], 16, false).map(distance(ir))))
        }
        VSadU32 => accumulate(cx, |ir, a, b| distance(ir)([a, b])),
        VMsadU8 => accumulate(cx, MASKED_BYTES),
        VQsadPkU16U8 => four_into_halves(cx, BYTES),
        VMqsadPkU16U8 => four_into_halves(cx, MASKED_BYTES),
        VMqsadU32U8 => four_into_words(cx),
        VLerpU8 => cx.plain(B32, |ir, [a, b, c]| {
            let bytes = (0..).step_by(8).zip(pieces(ir, [a, b], 8, false));
            sum(
                ir,
                bytes.map(|(start, [a, b])| {
                    let total = ir.add(ir.add(a, b), ir.piece(c, start, 1, false));
                    ir.shl(ir.shr(total, 1), start)
                }),
            )
        }),
        _ => return None,
    })
}

fn pieces(
    ir: &Builder,
    words: [Value; 2],
    width: u32,
    signed: bool,
) -> impl Iterator<Item = [Value; 2]> {
    (0..32 / width).map(move |n| words.map(|word| ir.piece(word, n * width, width, signed)))
}

fn sum(ir: &Builder, terms: impl Iterator<Item = Value>) -> Value {
    terms.fold(ir.u32(0), |sum, term| ir.add(sum, term))
}

fn dot(cx: &mut Context, result: Kind, pairs: impl Iterator<Item = [Value; 2]>) -> Lifted {
    let (ir, exact) = (cx.ir, cx.exact());
    let widen = |word| exact.widen(word, result.is_signed());
    let add = |sum, [a, b]: [Value; 2]| ir.add(sum, ir.mul(widen(a), widen(b)));
    let total = pairs.fold(widen(cx.read_addend(result)?), add);
    cx.write(0, result, exact.narrow(total, result))
}

fn dot_of_halves(cx: &mut Context, half: Kind, result: Kind) -> Lifted {
    let pairs = cx.each_half(|cx| cx.sources(1, [half; 2]))?;
    dot(cx, result, pairs.into_iter())
}

fn dot_of_pieces(cx: &mut Context, width: u32, result: Kind) -> Lifted {
    let pairs = pieces(cx.ir, cx.sources(1, [B32; 2])?, width, result.is_signed());
    dot(cx, result, pairs)
}

/// `neg_lo` says which sources are signed.
fn dot_of_any_signs(cx: &mut Context, width: u32) -> Lifted {
    let (ir, words) = (cx.ir, cx.sources(1, [B32; 2])?);
    let signs = [0, 1].map(|source| cx.modifiers.element("neg_lo", source));
    let pair =
        |n: u32| [0, 1].map(|source| ir.piece(words[source], n * width, width, signs[source]));
    dot(cx, I32, (0..32 / width).map(pair))
}

fn distance(ir: &Builder) -> impl Fn([Value; 2]) -> Value {
    |[a, b]| ir.sub(Unsigned.max(ir, a, b), Unsigned.min(ir, a, b))
}

/// How far a word is from a reference.
type Difference = fn(&Builder, Value, Value) -> Value;

const BYTES: Difference = |ir, a, b| sum(ir, pieces(ir, [a, b], 8, false).map(distance(ir)));

/// Leaves out the bytes that are zero in the reference.
const MASKED_BYTES: Difference = |ir, a, b| {
    let term = |pair: [Value; 2]| ir.select(ir.ne(pair[1], 0), distance(ir)(pair), 0);
    sum(ir, pieces(ir, [a, b], 8, false).map(term))
};

fn add(ir: &Builder, exact: Exact, kind: Kind, a: Value, b: Value) -> Value {
    exact.narrow(ir.add(exact.widen(a, false), exact.widen(b, false)), kind)
}

fn accumulate(cx: &mut Context, difference: Difference) -> Lifted {
    let exact = cx.exact();
    cx.plain(B32, |ir, [a, b, c]| add(ir, exact, B32, difference(ir, a, b), c))
}

/// The differences of the words that start at the first four bytes of a pair.
fn four(cx: &mut Context, difference: Difference) -> Lifted<[Value; 4]> {
    let (ir, [bytes, reference]) = (cx.ir, cx.sources(1, [B64, B32])?);
    Ok([0, 8, 16, 24].map(|start| difference(ir, ir.low(ir.shr(bytes, start)), reference)))
}

fn four_into_halves(cx: &mut Context, difference: Difference) -> Lifted {
    let (ir, exact, differences) = (cx.ir, cx.exact(), four(cx, difference)?);
    let addends = ir.words(cx.read(3, B64)?);
    let half = |n: usize| {
        let addend = ir.piece(addends[n / 2], 16 * (n as u32 % 2), 16, false);
        add(ir, exact, U16, differences[n], addend)
    };
    cx.write(0, B64, ir.pack(ir.join_halves(half(0), half(1)), ir.join_halves(half(2), half(3))))
}

fn four_into_words(cx: &mut Context) -> Lifted {
    let (wave, exact, differences) = (cx.wave, cx.exact(), four(cx, MASKED_BYTES)?);
    let addends = cx.places(3, 4, cx.relative.sources[2])?;
    let total =
        |n: usize| add(&wave.ir, exact, B32, differences[n], wave.read(addends[n], Lanes::Active));
    let totals = [0, 1, 2, 3].map(total);
    for (place, total) in cx.places(0, 4, cx.relative.destination)?.into_iter().zip(totals) {
        wave.write(place, Lanes::Active, total);
    }
    Ok(())
}
