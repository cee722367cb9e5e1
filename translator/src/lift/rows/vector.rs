//! Vector integer arithmetic and logic.

use wavelift_decoder::Opcode::*;

use super::bits::Order::{Signed, Unsigned};
use super::bits::{
    add_carry, chained, count_ones, field, field_mask, leading_signs, leading_zeros, reverse,
    sub_borrow, wide_product,
};
use crate::ir::{Builder, Type, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, B64, I16, I24, I32, I64, Kind, U16, U24};
use crate::lift::shapes::{Flagged, Saturation, TO_MOST, TO_ZERO};
use crate::numerics::Format;

#[rustfmt::skip]
pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    Some(match cx.opcode {
        VMovB32 => cx.bounded(B32, |_, [a]| a),
        VMovB16 => cx.refuse_inline_float(1).and_then(|()| cx.bounded(U16, |_, [a]| a)),
        VCndmaskB32 => conditional_move(cx, B32, Format::Single),
        VCndmaskB16 => [1, 2].into_iter().try_for_each(|index| cx.refuse_inline_float(index))
            .and_then(|()| conditional_move(cx, U16, Format::Half)),

        VAddU16 => cx.saturating(U16, [U16; 2], ADD),
        VAddI16 => cx.saturating(I16, [I16; 2], ADD),
        VAddU32 => cx.saturating(B32, [B32; 2], ADD),
        VAddI32 => cx.saturating(I32, [I32; 2], ADD),
        VSubU16 => cx.saturating(U16, [U16; 2], SUB),
        VSubI16 => cx.saturating(I16, [I16; 2], SUB),
        VSubU32 => cx.saturating(B32, [B32; 2], SUB),
        VSubI32 => cx.saturating(I32, [I32; 2], SUB),
        VSubrevU16 => cx.saturating(U16, [U16; 2], |ir, [a, b]| ir.sub(b, a)),
        VSubrevU32 => cx.saturating(B32, [B32; 2], |ir, [a, b]| ir.sub(b, a)),
        VAddCoU32 => cx.with_carry((B32, TO_MOST), [B32; 2], add_carry),
        VSubCoU32 => cx.with_carry((B32, TO_ZERO), [B32; 2], sub_borrow),
        VSubrevCoU32 => cx.with_carry((B32, TO_ZERO), [B32; 2], |ir, [a, b]| sub_borrow(ir, [b, a])),
        VAddcCoU32 => cx.carry_chain(TO_MOST, |ir, it| chained(ir, add_carry, it)),
        VSubbCoU32 => cx.carry_chain(TO_ZERO, |ir, it| chained(ir, sub_borrow, it)),
        VSubbrevCoU32 => {
            cx.carry_chain(TO_ZERO, |ir, [a, b, c]| chained(ir, sub_borrow, [b, a, c]))
        }
        VAdd3U32 => cx.plain(B32, |ir, [a, b, c]| ir.add(ir.add(a, b), c)),
        VLshlAddU32 => cx.plain(B32, |ir, [a, by, c]| ir.add(ir.shl(a, by), c)),
        VAddLshlU32 => cx.plain(B32, |ir, [a, b, by]| ir.shl(ir.add(a, b), by)),
        VXadU32 => cx.plain(B32, |ir, [a, b, c]| ir.add(ir.xor(a, b), c)),

        VMulLoU16 => cx.plain(U16, MUL),
        VMulLoU32 => cx.plain(B32, MUL),
        VMulU32U24 => cx.saturating(B32, [U24; 2], MUL),
        VMulI32I24 => cx.saturating(I32, [I24; 2], MUL),
        VMulHiU32 => high_product(cx, B32),
        VMulHiI32 => high_product(cx, I32),
        VMulHiU32U24 => high_product(cx, U24),
        VMulHiI32I24 => high_product(cx, I24),
        VMadU16 | VMadLegacyU16 => cx.saturating(U16, [U16; 3], MAD),
        VMadI16 | VMadLegacyI16 => cx.saturating(I16, [I16; 3], MAD),
        VMadU32U16 => cx.saturating(B32, [U16, U16, B32], MAD),
        VMadI32I16 => cx.saturating(I32, [I16, I16, I32], MAD),
        VMadU32U24 => cx.saturating(B32, [U24, U24, B32], MAD),
        VMadI32I24 => cx.saturating(I32, [I24, I24, I32], MAD),
        VMadU64U32 => cx.with_carry((B64, TO_MOST), [B32, B32, B64], |ir, [a, b, c]| {
            add_carry(ir, [wide_product(ir, a, b, false), c])
        }),
        VMadI64I32 => cx.with_carry((I64, BY_TRUE_SIGN), [I32, I32, I64], signed_wide_mad),

        VMinI16 => cx.bounded(I16, |ir, [a, b]| Signed.min(ir, a, b)),
        VMinU16 => cx.bounded(U16, |ir, [a, b]| Unsigned.min(ir, a, b)),
        VMinI32 => cx.bounded(I32, |ir, [a, b]| Signed.min(ir, a, b)),
        VMinU32 => cx.bounded(B32, |ir, [a, b]| Unsigned.min(ir, a, b)),
        VMaxI16 => cx.bounded(I16, |ir, [a, b]| Signed.max(ir, a, b)),
        VMaxU16 => cx.bounded(U16, |ir, [a, b]| Unsigned.max(ir, a, b)),
        VMaxI32 => cx.bounded(I32, |ir, [a, b]| Signed.max(ir, a, b)),
        VMaxU32 => cx.bounded(B32, |ir, [a, b]| Unsigned.max(ir, a, b)),
        VMin3I16 => cx.bounded(I16, |ir, [a, b, c]| Signed.min(ir, Signed.min(ir, a, b), c)),
        VMin3U16 => cx.bounded(U16, |ir, [a, b, c]| Unsigned.min(ir, Unsigned.min(ir, a, b), c)),
        VMin3I32 => cx.bounded(I32, |ir, [a, b, c]| Signed.min(ir, Signed.min(ir, a, b), c)),
        VMin3U32 => cx.bounded(B32, |ir, [a, b, c]| Unsigned.min(ir, Unsigned.min(ir, a, b), c)),
        VMax3I16 => cx.bounded(I16, |ir, [a, b, c]| Signed.max(ir, Signed.max(ir, a, b), c)),
        VMax3U16 => cx.bounded(U16, |ir, [a, b, c]| Unsigned.max(ir, Unsigned.max(ir, a, b), c)),
        VMax3I32 => cx.bounded(I32, |ir, [a, b, c]| Signed.max(ir, Signed.max(ir, a, b), c)),
        VMax3U32 => cx.bounded(B32, |ir, [a, b, c]| Unsigned.max(ir, Unsigned.max(ir, a, b), c)),
        VMinmaxI32 => cx.bounded(I32, |ir, [a, b, c]| Signed.max(ir, Signed.min(ir, a, b), c)),
        VMinmaxU32 => cx.bounded(B32, |ir, [a, b, c]| Unsigned.max(ir, Unsigned.min(ir, a, b), c)),
        VMaxminI32 => cx.bounded(I32, |ir, [a, b, c]| Signed.min(ir, Signed.max(ir, a, b), c)),
        VMaxminU32 => cx.bounded(B32, |ir, [a, b, c]| Unsigned.min(ir, Unsigned.max(ir, a, b), c)),
        VMed3I16 => cx.bounded(I16, |ir, sources| Signed.median(ir, sources)),
        VMed3U16 => cx.bounded(U16, |ir, sources| Unsigned.median(ir, sources)),
        VMed3I32 => cx.bounded(I32, |ir, sources| Signed.median(ir, sources)),
        VMed3U32 => cx.bounded(B32, |ir, sources| Unsigned.median(ir, sources)),

        VNotB16 => cx.bounded(U16, |ir, [a]| ir.not(a)),
        VAndB16 => cx.bounded(U16, |ir, [a, b]| ir.and(a, b)),
        VOrB16 => cx.bounded(U16, |ir, [a, b]| ir.or(a, b)),
        VXorB16 => cx.bounded(U16, |ir, [a, b]| ir.xor(a, b)),
        VNotB32 => cx.bounded(B32, |ir, [a]| ir.not(a)),
        VAndB32 => cx.bounded(B32, |ir, [a, b]| ir.and(a, b)),
        VOrB32 => cx.bounded(B32, |ir, [a, b]| ir.or(a, b)),
        VXorB32 => cx.bounded(B32, |ir, [a, b]| ir.xor(a, b)),
        VXnorB32 => cx.bounded(B32, |ir, [a, b]| ir.not(ir.xor(a, b))),
        VOr3B32 => cx.plain(B32, |ir, [a, b, c]| ir.or(ir.or(a, b), c)),
        VXor3B32 => cx.plain(B32, |ir, [a, b, c]| ir.xor(ir.xor(a, b), c)),
        VAndOrB32 => cx.plain(B32, |ir, [a, b, c]| ir.or(ir.and(a, b), c)),
        VLshlOrB32 => cx.plain(B32, |ir, [a, by, c]| ir.or(ir.shl(a, by), c)),
        VLshlrevB16 => cx.plain(U16, |ir, [by, a]| ir.shl(a, ir.and(by, 15))),
        VLshrrevB16 => cx.bounded(U16, |ir, [by, a]| ir.shr(a, ir.and(by, 15))),
        VAshrrevI16 => cx.bounded(I16, |ir, [by, a]| ir.sar(a, ir.and(by, 15))),
        VLshlrevB32 => cx.plain(B32, |ir, [by, a]| ir.shl(a, by)),
        VLshrrevB32 => cx.bounded(B32, |ir, [by, a]| ir.shr(a, by)),
        VAshrrevI32 => cx.bounded(I32, |ir, [by, a]| ir.sar(a, by)),
        VLshlrevB64 => cx.mixed(B64, [B32, B64], |ir, [by, a]| ir.shl(a, by)),
        VLshrrevB64 => cx.mixed(B64, [B32, B64], |ir, [by, a]| ir.shr(a, by)),
        VAshrrevI64 => cx.mixed(I64, [B32, I64], |ir, [by, a]| ir.sar(a, by)),
        VLshlB32 => cx.plain(B32, |ir, [a, by]| ir.shl(a, by)),
        VLshrB32 => cx.plain(B32, |ir, [a, by]| ir.shr(a, by)),
        VAshrI32 => cx.plain(I32, |ir, [a, by]| ir.sar(a, by)),
        VLshlB64 => cx.mixed(B64, [B64, B32], |ir, [a, by]| ir.shl(a, by)),
        VLshrB64 => cx.mixed(B64, [B64, B32], |ir, [a, by]| ir.shr(a, by)),
        VAshrI64 => cx.mixed(I64, [I64, B32], |ir, [a, by]| ir.sar(a, by)),

        VBfeU32 => cx.plain(B32, |ir, [a, at, width]| field(ir, a, at, ir.and(width, 31), false)),
        VBfeI32 => cx.plain(B32, |ir, [a, at, width]| field(ir, a, at, ir.and(width, 31), true)),
        VBfmB32 => cx.plain(B32, |ir, [width, at]| field_mask(ir, Type::U32, width, at)),
        VBfiB32 => cx.plain(B32, |ir, [mask, a, b]| ir.xor(b, ir.and(mask, ir.xor(a, b)))),
        VAlignbitB32 => align(cx, 1),
        VAlignbyteB32 => align(cx, 8),
        VPermB32 => cx.plain(B32, permute_bytes),
        VBfrevB32 => cx.bounded(B32, |ir, [a]| reverse(ir, a)),
        VBcntU32B32 => cx.plain(B32, |ir, [a, b]| ir.add(count_ones(ir, a), b)),
        VFfblB32 => cx.bounded(B32, |ir, [a]| ir.lowest_bit(a)),
        VFfbhU32 => cx.bounded(B32, |ir, [a]| leading_zeros(ir, a)),
        VFfbhI32 => cx.bounded(B32, |ir, [a]| leading_signs(ir, a)),
        _ => return None,
    })
}

const ADD: fn(&Builder, [Value; 2]) -> Value = |ir, [a, b]| ir.add(a, b);
const SUB: fn(&Builder, [Value; 2]) -> Value = |ir, [a, b]| ir.sub(a, b);
const MUL: fn(&Builder, [Value; 2]) -> Value = |ir, [a, b]| ir.mul(a, b);
const MAD: fn(&Builder, [Value; 3]) -> Value = |ir, [a, b, c]| ir.add(ir.mul(a, b), c);

/// A source is a float to `neg` and `abs`, and is otherwise plain bits.
fn conditional_move(cx: &mut Context, result: Kind, format: Format) -> Lifted {
    let condition = cx.read_mask(3)?;
    cx.modifiers.accept("clamp");
    cx.mixed(result, [Kind::Unflushed(format); 2], |ir, [a, b]| ir.select(condition, b, a))
}

fn high_product(cx: &mut Context, kind: Kind) -> Lifted {
    cx.modifiers.accept("clamp");
    cx.mixed(B32, [kind; 2], |ir, [a, b]| ir.high(wide_product(ir, a, b, kind.is_signed())))
}

/// The "carry" is bit 64 of the exact signed sum.
fn signed_wide_mad(ir: &Builder, [a, b, c]: [Value; 3]) -> Flagged {
    let product = wide_product(ir, a, b, true);
    let (sum, carry) = add_carry(ir, [product, c]);
    (sum, ir.xor(carry, ir.lt_signed(ir.xor(product, c), 0)))
}

const BY_TRUE_SIGN: Saturation = |ir, (sum, is_negative)| {
    let limit = ir.select(is_negative, ir.u64(i64::MIN as u64), ir.u64(i64::MAX as u64));
    ir.select(ir.xor(is_negative, ir.lt_signed(sum, 0)), limit, sum)
};

/// A word from within a pair. The count is a 16-bit source, so `op_sel` can choose its half.
fn align(cx: &mut Context, unit: u32) -> Lifted {
    cx.modifiers.accept("clamp");
    cx.mixed(B32, [B32, B32, U16], |ir, [high, low, count]| {
        ir.low(ir.shr(ir.pack(low, high), ir.and(ir.mul(count, unit), 31)))
    })
}

/// Each byte of `selectors` picks one of the pair's eight bytes, the sign of one of its four
/// halves, zero, or all ones.
fn permute_bytes(ir: &Builder, [high, low, selectors]: [Value; 3]) -> Value {
    let from_bit = |start| ir.low(ir.shr(ir.pack(low, high), start));
    (0..4).fold(ir.u32(0), |result, index| {
        let selector = ir.piece(selectors, 8 * index, 8, false);
        let sign = ir.piece(from_bit(ir.shl(selector, 4)), 15, 1, true);
        let fixed = ir.select(ir.eq(selector, 12), ir.u32(0), u32::MAX);
        let other = ir.select(ir.lt(selector, 12), sign, fixed);
        let byte = ir.select(ir.lt(selector, 8), from_bit(ir.shl(selector, 3)), other);
        ir.replace_piece(result, 8 * index, 8, byte)
    })
}
