//! Scalar memory instructions. They run once for the wave, whatever EXEC is, and ignore the low
//! two bits of an address.

use super::buffer::Descriptor;
use super::{Operation, Part, Shape};
use crate::descriptor;
use crate::ir::{Builder, Scope, Space, Value};
use crate::lift::access::Request;
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::B64;

const OPERANDS: [&str; 2] = ["sdata"; 2];

/// `name` is the mnemonic without its first word.
pub(super) fn row(cx: &mut Context, name: &str) -> Option<Lifted> {
    Some(match name.split_once('_')? {
        ("buffer", rest) => buffered(cx, Operation::parse(rest)?),
        ("scratch", rest) => direct(cx, Operation::parse(rest)?, 64),
        _ => direct(cx, Operation::parse(name)?, 1),
    })
}

fn aligned(ir: &Builder, address: Value) -> Value {
    ir.and(address, ir.u64(!3))
}

/// The instruction's own offset, and the register's.
fn offsets(cx: &mut Context) -> Lifted<[Value; 2]> {
    let constant = match cx.position("offset") {
        Some(index) => cx.immediate(index)?,
        None => cx.modifiers.number("offset"),
    };
    let constant = constant * i64::from(cx.wave.generation.memory.scalar_offset_unit);
    Ok([cx.ir.u64(constant as u64), cx.ir.zero_extend(cx.term("soffset")?)])
}

fn once(cx: &Context, shape: Shape, address: Value, condition: Value) -> Request {
    Request { by: Scope::Wave, condition, ..shape.at(cx, Space::Global, address) }
}

/// Each term is aligned by itself. The register's offset counts in units of `scale` bytes.
fn direct(cx: &mut Context, operation: Operation, scale: u32) -> Lifted {
    let (ir, [constant, register]) = (cx.ir, offsets(cx)?);
    let base = cx.read_scalar(cx.named("sbase")?, B64)?;
    // A mask would hide from the analyses which pointer this is. Without one, an odd base is a
    // misaligned access.
    let base = if cx.wave.layout.unaligned { aligned(ir, base) } else { base };
    let address = ir.add(ir.add(base, aligned(ir, ir.mul(register, scale))), aligned(ir, constant));
    let request = once(cx, operation.shape(), address, ir.bool(true));
    operation.run(cx, &[request.into()], OPERANDS)
}

/// Of the descriptor, only the base and the size count. Each word has its own range check.
fn buffered(cx: &mut Context, operation: Operation) -> Lifted {
    let (ir, shape, it) = (cx.ir, operation.shape(), Descriptor::read(cx, "sbase")?);
    let [constant, register] = offsets(cx)?;
    let [stride, records] = [descriptor::STRIDE, descriptor::RECORDS].map(|slot| it.get(slot));
    let unit = ir.select(ir.ne(stride, 0), stride, 1);
    let size = ir.mul(ir.zero_extend(unit), ir.zero_extend(records));
    let offset = aligned(ir, ir.add(register, constant));
    let start = ir.add(aligned(ir, it.base()), offset);
    let part = |first: u32| {
        let address = ir.add(start, 4 * first);
        let is_inside = ir.lt(ir.add(offset, 4 * first + shape.width.bytes() - 4), size);
        let request = once(cx, Shape { pieces: 1, ..shape }, address, is_inside);
        Part { first: first as usize, request }
    };
    let parts: Vec<_> = (0..shape.pieces).map(part).collect();
    operation.run(cx, &parts, OPERANDS)
}
