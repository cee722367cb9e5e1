//! Scalar arithmetic and logic.

use wavelift_decoder::Opcode::*;

use super::bits::Order::{self, Signed, Unsigned};
use super::bits::{
    add_carry, chained, count_ones, field, field_mask, leading_signs, leading_zeros, reverse,
    sub_borrow, wide_product,
};
use crate::Register::Scc;
use crate::ir::{Builder, Type, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, B64, I64, Kind};
use crate::lift::shapes::Flagged;

#[rustfmt::skip]
pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    let wave = cx.wave;
    let scc = || wave.get(Scc);
    Some(match cx.opcode {
        SMovB32 => cx.plain(B32, |_, [a]| a),
        SMovB64 => cx.plain(B64, |_, [a]| a),
        SMovkI32 => cx.with_constant(|_, [_, k]| k),
        SCmovB32 => update(cx, B32, B32, |ir, [old, a]| ir.select(scc(), a, old)),
        SCmovB64 => update(cx, B64, B64, |ir, [old, a]| ir.select(scc(), a, old)),
        SCmovkI32 => cx.with_constant(|ir, [old, k]| ir.select(scc(), k, old)),
        SCselectB32 => cx.plain(B32, |ir, [a, b]| ir.select(scc(), a, b)),
        SCselectB64 => cx.plain(B64, |ir, [a, b]| ir.select(scc(), a, b)),

        SAddU32 => cx.with_scc(B32, [B32; 2], add_carry),
        SSubU32 => cx.with_scc(B32, [B32; 2], sub_borrow),
        SAddcU32 => cx.with_scc(B32, [B32; 2], |ir, [a, b]| chained(ir, add_carry, [a, b, scc()])),
        SSubbU32 => cx.with_scc(B32, [B32; 2], |ir, [a, b]| chained(ir, sub_borrow, [a, b, scc()])),
        SAddI32 => cx.with_scc(B32, [B32; 2], add_overflow),
        SSubI32 => cx.with_scc(B32, [B32; 2], sub_overflow),
        SAddkI32 => cx.with_constant(|ir, sources| {
            let (sum, overflows) = add_overflow(ir, sources);
            wave.set(Scc, overflows);
            sum
        }),
        SLshl1AddU32 => shift_add(cx, 1),
        SLshl2AddU32 => shift_add(cx, 2),
        SLshl3AddU32 => shift_add(cx, 3),
        SLshl4AddU32 => shift_add(cx, 4),
        SMulI32 => cx.plain(B32, |ir, [a, b]| ir.mul(a, b)),
        SMulkI32 => cx.with_constant(|ir, [a, k]| ir.mul(a, k)),
        SMulHiU32 => cx.plain(B32, |ir, [a, b]| ir.high(wide_product(ir, a, b, false))),
        SMulHiI32 => cx.plain(B32, |ir, [a, b]| ir.high(wide_product(ir, a, b, true))),
        SAbsI32 => cx.nonzero(B32, [B32], |ir, [a]| Signed.max(ir, a, ir.neg(a))),
        SAbsdiffI32 => cx.nonzero(B32, [B32; 2], |ir, [a, b]| {
            Signed.max(ir, ir.sub(a, b), ir.sub(b, a))
        }),
        SMinI32 => minimum(cx, Signed),
        SMinU32 => minimum(cx, Unsigned),
        SMaxI32 => maximum(cx, Signed),
        SMaxU32 => maximum(cx, Unsigned),

        SNotB32 => cx.nonzero(B32, [B32], |ir, [a]| ir.not(a)),
        SNotB64 => cx.nonzero(B64, [B64], |ir, [a]| ir.not(a)),
        SAndB32 => cx.nonzero(B32, [B32; 2], AND),
        SAndB64 => cx.nonzero(B64, [B64; 2], AND),
        SOrB32 => cx.nonzero(B32, [B32; 2], OR),
        SOrB64 => cx.nonzero(B64, [B64; 2], OR),
        SXorB32 => cx.nonzero(B32, [B32; 2], XOR),
        SXorB64 => cx.nonzero(B64, [B64; 2], XOR),
        SAndn2B32 => cx.nonzero(B32, [B32; 2], AND_NOT),
        SAndn2B64 => cx.nonzero(B64, [B64; 2], AND_NOT),
        SOrn2B32 => cx.nonzero(B32, [B32; 2], OR_NOT),
        SOrn2B64 => cx.nonzero(B64, [B64; 2], OR_NOT),
        SNandB32 => cx.nonzero(B32, [B32; 2], NAND),
        SNandB64 => cx.nonzero(B64, [B64; 2], NAND),
        SNorB32 => cx.nonzero(B32, [B32; 2], NOR),
        SNorB64 => cx.nonzero(B64, [B64; 2], NOR),
        SXnorB32 => cx.nonzero(B32, [B32; 2], XNOR),
        SXnorB64 => cx.nonzero(B64, [B64; 2], XNOR),

        SAndSaveexecB32 => cx.save_exec(B32, AND),
        SAndSaveexecB64 => cx.save_exec(B64, AND),
        SOrSaveexecB32 => cx.save_exec(B32, OR),
        SOrSaveexecB64 => cx.save_exec(B64, OR),
        SXorSaveexecB32 => cx.save_exec(B32, XOR),
        SXorSaveexecB64 => cx.save_exec(B64, XOR),
        SAndn1SaveexecB32 => cx.save_exec(B32, NOT_AND),
        SAndn1SaveexecB64 => cx.save_exec(B64, NOT_AND),
        SAndn2SaveexecB32 => cx.save_exec(B32, AND_NOT),
        SAndn2SaveexecB64 => cx.save_exec(B64, AND_NOT),
        SOrn1SaveexecB32 => cx.save_exec(B32, NOT_OR),
        SOrn1SaveexecB64 => cx.save_exec(B64, NOT_OR),
        SOrn2SaveexecB32 => cx.save_exec(B32, OR_NOT),
        SOrn2SaveexecB64 => cx.save_exec(B64, OR_NOT),
        SNandSaveexecB32 => cx.save_exec(B32, NAND),
        SNandSaveexecB64 => cx.save_exec(B64, NAND),
        SNorSaveexecB32 => cx.save_exec(B32, NOR),
        SNorSaveexecB64 => cx.save_exec(B64, NOR),
        SXnorSaveexecB32 => cx.save_exec(B32, XNOR),
        SXnorSaveexecB64 => cx.save_exec(B64, XNOR),
        SAndn1WrexecB32 => cx.copy_exec(B32, NOT_AND),
        SAndn1WrexecB64 => cx.copy_exec(B64, NOT_AND),
        SAndn2WrexecB32 => cx.copy_exec(B32, AND_NOT),
        SAndn2WrexecB64 => cx.copy_exec(B64, AND_NOT),
        SWqmB32 => cx.nonzero(B32, [B32], |ir, [a]| ir.mul(used_quads(ir, a), 0xf)),
        SWqmB64 => cx.nonzero(B64, [B64], |ir, [a]| ir.mul(used_quads(ir, a), 0xf)),
        SQuadmaskB32 => cx.nonzero(B32, [B32], quad_mask),
        SQuadmaskB64 => cx.nonzero(B64, [B64], quad_mask),
        SBitreplicateB64B32 => cx.mixed(B64, [B32], replicate_bits),

        SLshlB32 => cx.nonzero(B32, [B32, B32], |ir, [a, by]| ir.shl(a, by)),
        SLshlB64 => cx.nonzero(B64, [B64, B32], |ir, [a, by]| ir.shl(a, by)),
        SLshrB32 => cx.nonzero(B32, [B32, B32], |ir, [a, by]| ir.shr(a, by)),
        SLshrB64 => cx.nonzero(B64, [B64, B32], |ir, [a, by]| ir.shr(a, by)),
        SAshrI32 => cx.nonzero(B32, [B32, B32], |ir, [a, by]| ir.sar(a, by)),
        SAshrI64 => cx.nonzero(B64, [I64, B32], |ir, [a, by]| ir.sar(a, by)),
        SBfeU32 => extract(cx, B32, false),
        SBfeI32 => extract(cx, B32, true),
        SBfeU64 => extract(cx, B64, false),
        SBfeI64 => extract(cx, I64, true),
        SBfmB32 => cx.plain(B32, |ir, [width, at]| field_mask(ir, Type::U32, width, at)),
        SBfmB64 => cx.mixed(B64, [B32; 2], |ir, [width, at]| field_mask(ir, Type::U64, width, at)),
        SSextI32I8 => cx.plain(B32, |ir, [a]| ir.piece(a, 0, 8, true)),
        SSextI32I16 => cx.plain(B32, |ir, [a]| ir.piece(a, 0, 16, true)),
        SPackLlB32B16 => cx.plain(B32, |ir, [a, b]| ir.join_halves(a, b)),
        SPackLhB32B16 => cx.plain(B32, |ir, [a, b]| ir.replace_piece(b, 0, 16, a)),
        SPackHlB32B16 => cx.plain(B32, |ir, [a, b]| ir.join_halves(ir.shr(a, 16), b)),
        SPackHhB32B16 => cx.plain(B32, |ir, [a, b]| ir.replace_piece(b, 0, 16, ir.shr(a, 16))),

        SBrevB32 => cx.plain(B32, |ir, [a]| reverse(ir, a)),
        SBrevB64 => cx.plain(B64, |ir, [a]| reverse(ir, a)),
        SBcnt0I32B32 => cx.nonzero(B32, [B32], |ir, [a]| count_ones(ir, ir.not(a))),
        SBcnt0I32B64 => cx.nonzero(B32, [B64], |ir, [a]| count_ones(ir, ir.not(a))),
        SBcnt1I32B32 => cx.nonzero(B32, [B32], |ir, [a]| count_ones(ir, a)),
        SBcnt1I32B64 => cx.nonzero(B32, [B64], |ir, [a]| count_ones(ir, a)),
        SFf0I32B32 => cx.mixed(B32, [B32], |ir, [a]| ir.lowest_bit(ir.not(a))),
        SFf0I32B64 => cx.mixed(B32, [B64], |ir, [a]| ir.lowest_bit(ir.not(a))),
        SFf1I32B32 => cx.mixed(B32, [B32], |ir, [a]| ir.lowest_bit(a)),
        SFf1I32B64 => cx.mixed(B32, [B64], |ir, [a]| ir.lowest_bit(a)),
        SFlbitI32B32 => cx.mixed(B32, [B32], |ir, [a]| leading_zeros(ir, a)),
        SFlbitI32B64 => cx.mixed(B32, [B64], |ir, [a]| leading_zeros(ir, a)),
        SFlbitI32 => cx.mixed(B32, [B32], |ir, [a]| leading_signs(ir, a)),
        SFlbitI32I64 => cx.mixed(B32, [I64], |ir, [a]| leading_signs(ir, a)),
        SBitset0B32 => update(cx, B32, B32, |ir, [old, at]| AND_NOT(ir, [old, bit(ir, old, at)])),
        SBitset0B64 => update(cx, B64, B32, |ir, [old, at]| AND_NOT(ir, [old, bit(ir, old, at)])),
        SBitset1B32 => update(cx, B32, B32, |ir, [old, at]| ir.or(old, bit(ir, old, at))),
        SBitset1B64 => update(cx, B64, B32, |ir, [old, at]| ir.or(old, bit(ir, old, at))),
        SBitcmp0B32 => test_bit(cx, B32, 0),
        SBitcmp0B64 => test_bit(cx, B64, 0),
        SBitcmp1B32 => test_bit(cx, B32, 1),
        SBitcmp1B64 => test_bit(cx, B64, 1),
        _ => return None,
    })
}

type Logic = fn(&Builder, [Value; 2]) -> Value;

const AND: Logic = |ir, [a, b]| ir.and(a, b);
const OR: Logic = |ir, [a, b]| ir.or(a, b);
const XOR: Logic = |ir, [a, b]| ir.xor(a, b);
const AND_NOT: Logic = |ir, [a, b]| ir.and(a, ir.not(b));
const OR_NOT: Logic = |ir, [a, b]| ir.or(a, ir.not(b));
const NOT_AND: Logic = |ir, [a, b]| ir.and(ir.not(a), b);
const NOT_OR: Logic = |ir, [a, b]| ir.or(ir.not(a), b);
const NAND: Logic = |ir, [a, b]| ir.not(ir.and(a, b));
const NOR: Logic = |ir, [a, b]| ir.not(ir.or(a, b));
const XNOR: Logic = |ir, [a, b]| ir.not(ir.xor(a, b));

/// `ones` set bits at the start of every `period`.
fn stripes(ir: &Builder, ty: Type, ones: u32, period: u32) -> Value {
    ir.constant(ty, (0..64).filter(|bit| bit % period < ones).map(|bit| 1 << bit).sum())
}

/// The lowest bit of each four that has any set.
fn used_quads(ir: &Builder, mask: Value) -> Value {
    let pairs = ir.or(mask, ir.shr(mask, 1));
    ir.and(ir.or(pairs, ir.shr(pairs, 2)), stripes(ir, ir.type_of(mask), 1, 4))
}

/// Closes the gaps between those bits, doubling the length of each run in every step.
fn quad_mask(ir: &Builder, [mask]: [Value; 1]) -> Value {
    let ty = ir.type_of(mask);
    let runs = [1, 2, 4, 8].into_iter().filter(|run| 4 * run < ty.bits());
    runs.fold(used_quads(ir, mask), |bits, run| {
        ir.and(ir.or(bits, ir.shr(bits, 3 * run)), stripes(ir, ty, 2 * run, 8 * run))
    })
}

/// Opens a gap above every bit, halving the length of each run in every step, and fills it.
fn replicate_bits(ir: &Builder, [word]: [Value; 1]) -> Value {
    let spread = [16, 8, 4, 2, 1].into_iter().fold(ir.zero_extend(word), |bits, run| {
        ir.and(ir.or(bits, ir.shl(bits, run)), stripes(ir, Type::U64, run, 2 * run))
    });
    ir.mul(spread, 3)
}

fn add_overflow(ir: &Builder, [a, b]: [Value; 2]) -> Flagged {
    let sum = ir.add(a, b);
    (sum, ir.lt_signed(ir.and(ir.xor(sum, a), ir.xor(sum, b)), 0))
}

fn sub_overflow(ir: &Builder, [a, b]: [Value; 2]) -> Flagged {
    let difference = ir.sub(a, b);
    (difference, ir.lt_signed(ir.and(ir.xor(a, b), ir.xor(difference, a)), 0))
}

/// SCC is set by a bit lost in the shift as well as by a carry.
fn shift_add(cx: &mut Context, count: u32) -> Lifted {
    cx.with_scc(B32, [B32; 2], |ir, [a, b]| {
        let sum = ir.add(ir.shl(ir.zero_extend(a), count), ir.zero_extend(b));
        (ir.low(sum), ir.ne(ir.high(sum), 0))
    })
}

fn minimum(cx: &mut Context, order: Order) -> Lifted {
    cx.with_scc(B32, [B32; 2], |ir, [a, b]| (order.min(ir, a, b), order.less(ir, a, b)))
}

fn maximum(cx: &mut Context, order: Order) -> Lifted {
    cx.with_scc(B32, [B32; 2], |ir, [a, b]| (order.max(ir, a, b), order.less(ir, b, a)))
}

/// The second source holds the field's start in its low half and its width in the high one.
fn extract(cx: &mut Context, kind: Kind, signed: bool) -> Lifted {
    cx.nonzero(kind, [kind, B32], |ir, [a, place]| {
        field(ir, a, place, ir.piece(place, 16, 7, false), signed)
    })
}

/// An instruction that reads its destination.
fn update(
    cx: &mut Context,
    kind: Kind,
    source: Kind,
    meaning: impl FnOnce(&Builder, [Value; 2]) -> Value,
) -> Lifted {
    let value = meaning(cx.ir, [cx.read_destination(kind)?, cx.read(1, source)?]);
    cx.write(0, kind, value)
}

/// One set bit, in the type of `like`.
fn bit(ir: &Builder, like: Value, number: Value) -> Value {
    ir.shl(ir.constant(ir.type_of(like), 1), number)
}

fn test_bit(cx: &mut Context, kind: Kind, wanted: u32) -> Lifted {
    let (ir, [a, number]) = (cx.ir, cx.sources(0, [kind, B32])?);
    cx.wave.set(Scc, ir.eq(ir.and(ir.shr(a, number), 1), wanted));
    Ok(())
}
