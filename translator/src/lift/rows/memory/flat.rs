//! Global, scratch and flat addresses.

use super::{Operation, Part, check_on_chip};
use crate::Reason;
use crate::interface::{FaultKind, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::ir::{Input, Space};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, B64};

const OPERANDS: [&str; 2] = ["vdata", "vdst"];

/// A pair of vector registers, or a scalar pair plus an unsigned word. For the `addtid` forms, that
/// word is four times the lane's number.
pub(super) fn global(cx: &mut Context, operation: Operation) -> Lifted {
    let ir = cx.ir;
    cx.take_absent();
    let base = match (cx.position("saddr"), cx.position("vaddr")) {
        (None, None) => return Err(Reason::NoMeaning("it has no register with an address")),
        (None, Some(vector)) => cx.read(vector, B64)?,
        (Some(scalar), vector) => {
            let by_lane = Ok(ir.shl(ir.input(Input::Lane), 2));
            let offset = vector.map_or(by_lane, |vector| cx.read(vector, B32))?;
            ir.add(cx.read_scalar(scalar, B64)?, ir.zero_extend(offset))
        }
    };
    let address = ir.add(base, ir.u64(cx.modifiers.number("offset") as u64));
    operation.run(cx, &[operation.shape().at(cx, Space::Global, address).into()], OPERANDS)
}

/// An offset in the lane's own memory.
pub(super) fn scratch(cx: &mut Context, operation: Operation) -> Lifted {
    let ir = cx.ir;
    cx.take_absent();
    let address = ir.add(ir.add(cx.term("vaddr")?, cx.term("saddr")?), cx.displacement());
    operation.run(cx, &[operation.shape().at(cx, Space::Private, address).into()], OPERANDS)
}

/// The register's high word chooses the space, before the offset is added.
pub(super) fn flat(cx: &mut Context, operation: Operation) -> Lifted {
    let (ir, shape, footprint) = (cx.ir, operation.shape(), cx.wave.layout.footprint());
    let (base, displacement) = (cx.read(cx.named("vaddr")?, B64)?, cx.displacement());
    if displacement != 0 && !cx.wave.generation.memory.has_flat_offsets {
        return Err(Reason::NoMeaning("this generation's cards may ignore its offset"));
    }
    let offset = ir.add(ir.low(base), displacement);
    let mut global = shape.at(cx, Space::Global, ir.add(base, displacement));
    let mut parts = Vec::<Part>::new();
    for (space, aperture, bytes) in [
        (Space::Local, SHARED_APERTURE, footprint.lds_bytes),
        (Space::Private, PRIVATE_APERTURE, footprint.scratch_bytes),
    ] {
        if bytes == 0 {
            continue;
        }
        let is_there = ir.eq(ir.high(base), aperture);
        let request = shape.at(cx, space, offset).only_if(ir, is_there);
        if space == Space::Local {
            let is_outside = ir.and(request.condition, ir.gt(offset, bytes - shape.bytes()));
            ir.fault((cx.offset, FaultKind::OutsideLds), is_outside, ir.zero_extend(offset));
        }
        global = global.only_if(ir, ir.not(is_there));
        parts.push(check_on_chip(cx, request).into());
    }
    parts.push(global.into());
    operation.run(cx, &parts, OPERANDS)
}
