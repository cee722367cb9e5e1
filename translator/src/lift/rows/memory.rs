//! Scalar loads, and global loads, stores and atomics.

use wavelift_decoder::Opcode::*;
use wavelift_decoder::Value as Operand;

use super::bits::Order::{self, Signed, Unsigned};
use crate::ir::Width::{self, Byte, Short, Word};
use crate::ir::{Atomic, Scope, Space, Value};
use crate::lift::access::Request;
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, B64};

/// Where a byte or a short lies in its register.
#[derive(Clone, Copy)]
enum Place {
    /// Extended over all of it.
    Whole,
    /// Extended over one half, which starts at this bit. The other half is kept.
    Half(u32),
}

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    use Place::{Half, Whole};
    Some(match cx.opcode {
        SLoadDword => scalar_load(cx, 1),
        SLoadDwordx2 => scalar_load(cx, 2),
        SLoadDwordx4 => scalar_load(cx, 4),
        SLoadDwordx8 => scalar_load(cx, 8),
        SLoadDwordx16 => scalar_load(cx, 16),

        GlobalLoadDword => load(cx, 1),
        GlobalLoadDwordx2 => load(cx, 2),
        GlobalLoadDwordx3 => load(cx, 3),
        GlobalLoadDwordx4 => load(cx, 4),
        GlobalLoadUbyte => load_piece(cx, Byte, Unsigned, Whole),
        GlobalLoadSbyte => load_piece(cx, Byte, Signed, Whole),
        GlobalLoadUshort => load_piece(cx, Short, Unsigned, Whole),
        GlobalLoadSshort => load_piece(cx, Short, Signed, Whole),
        GlobalLoadUbyteD16 => load_piece(cx, Byte, Unsigned, Half(0)),
        GlobalLoadSbyteD16 => load_piece(cx, Byte, Signed, Half(0)),
        GlobalLoadShortD16 => load_piece(cx, Short, Unsigned, Half(0)),
        GlobalLoadUbyteD16Hi => load_piece(cx, Byte, Unsigned, Half(16)),
        GlobalLoadSbyteD16Hi => load_piece(cx, Byte, Signed, Half(16)),
        GlobalLoadShortD16Hi => load_piece(cx, Short, Unsigned, Half(16)),

        GlobalStoreDword => store(cx, Word, 1, Whole),
        GlobalStoreDwordx2 => store(cx, Word, 2, Whole),
        GlobalStoreDwordx3 => store(cx, Word, 3, Whole),
        GlobalStoreDwordx4 => store(cx, Word, 4, Whole),
        GlobalStoreByte => store(cx, Byte, 1, Whole),
        GlobalStoreShort => store(cx, Short, 1, Whole),
        GlobalStoreByteD16Hi => store(cx, Byte, 1, Half(16)),
        GlobalStoreShortD16Hi => store(cx, Short, 1, Half(16)),

        GlobalAtomicSwap => atomic(cx, Atomic::Swap),
        GlobalAtomicCmpswap => atomic(cx, Atomic::CompareSwap),
        GlobalAtomicAdd => atomic(cx, Atomic::Add),
        GlobalAtomicSub => atomic(cx, Atomic::Sub),
        GlobalAtomicSmin => atomic(cx, Atomic::MinSigned),
        GlobalAtomicUmin => atomic(cx, Atomic::MinUnsigned),
        GlobalAtomicSmax => atomic(cx, Atomic::MaxSigned),
        GlobalAtomicUmax => atomic(cx, Atomic::MaxUnsigned),
        GlobalAtomicAnd => atomic(cx, Atomic::And),
        GlobalAtomicOr => atomic(cx, Atomic::Or),
        GlobalAtomicXor => atomic(cx, Atomic::Xor),
        _ => return None,
    })
}

fn scalar_load(cx: &mut Context, pieces: u32) -> Lifted {
    let ir = cx.ir;
    let offset = match cx.take(2)? {
        Operand::Immediate(bytes) => ir.u64(bytes as u64),
        _ => ir.zero_extend(cx.read_scalar(2, B32)?),
    };
    let address = ir.add(cx.read_scalar(1, B64)?, offset);
    let address = ir.add(address, ir.u64(cx.modifiers.number("offset") as u64));
    let request = Request::new(cx, Space::Global, address, Word, pieces);
    load_words(cx, Request { by: Scope::Wave, condition: ir.bool(true), ..request })
}

/// The address is a pair of vector registers, or a scalar pair plus one unsigned vector register.
/// The scalar pair, or `off`, is always the last operand.
fn request(cx: &mut Context, vector: usize, width: Width, pieces: u32) -> Lifted<Request> {
    let (ir, scalar) = (cx.ir, cx.operand_count().saturating_sub(1));
    let base = if cx.is_off(scalar)? {
        cx.read(vector, B64)?
    } else {
        ir.add(cx.read_scalar(scalar, B64)?, ir.zero_extend(cx.read(vector, B32)?))
    };
    let address = ir.add(base, ir.u64(cx.modifiers.number("offset") as u64));
    Ok(Request::new(cx, Space::Global, address, width, pieces))
}

fn load(cx: &mut Context, pieces: u32) -> Lifted {
    request(cx, 1, Word, pieces).and_then(|request| load_words(cx, request))
}

fn load_words(cx: &mut Context, request: Request) -> Lifted {
    let registers = cx.registers(0, request.pieces as usize)?;
    for (register, word) in registers.into_iter().zip(cx.wave.load(request)) {
        cx.wave.set_active(register, word);
    }
    Ok(())
}

fn load_piece(cx: &mut Context, width: Width, order: Order, place: Place) -> Lifted {
    let (ir, loaded) = (cx.ir, cx.wave.load(request(cx, 1, width, 1)?)[0]);
    let extended = ir.piece(loaded, 0, 8 * width.bytes(), order == Signed);
    let value = match place {
        Place::Whole => extended,
        Place::Half(start) => ir.replace_piece(cx.read(0, B32)?, start, 16, extended),
    };
    cx.write(0, B32, value)
}

fn data(cx: &mut Context, index: usize, count: u32) -> Lifted<Vec<Value>> {
    let registers = cx.registers(index, count as usize)?;
    Ok(registers.into_iter().map(|register| cx.wave.get_active(register)).collect())
}

fn store(cx: &mut Context, width: Width, pieces: u32, place: Place) -> Lifted {
    let (request, mut data) = (request(cx, 0, width, pieces)?, data(cx, 1, pieces)?);
    if let Place::Half(start) = place {
        data[0] = cx.ir.shr(data[0], start);
    }
    cx.wave.store(request, &data);
    Ok(())
}

/// With `glc` it returns the old word, and has a destination before its other three operands.
fn atomic(cx: &mut Context, kind: Atomic) -> Lifted {
    let returns = cx.operand_count() == 4;
    let first = usize::from(returns);
    let operands = data(cx, first + 1, if kind == Atomic::CompareSwap { 2 } else { 1 })?;
    let old = cx.wave.atomic(request(cx, first, Word, 1)?, kind, &operands);
    if returns {
        cx.modifiers.accept("glc");
        cx.write(0, B32, old)?;
    }
    Ok(())
}
