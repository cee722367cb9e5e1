//! Scalar memory instructions. They run once for the wave, whatever EXEC is.

use super::Operation;
use crate::ir::{Scope, Space};
use crate::lift::access::Request;
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::B64;

/// `name` is the mnemonic without its first word.
pub(super) fn row(cx: &mut Context, name: &str) -> Option<Lifted> {
    Some(direct(cx, Operation::parse(name).filter(|it| matches!(it, Operation::Load(_)))?))
}

fn direct(cx: &mut Context, operation: Operation) -> Lifted {
    let ir = cx.ir;
    let constant = match cx.position("offset") {
        Some(index) => cx.immediate(index)?,
        None => cx.modifiers.number("offset"),
    };
    let address =
        ir.add(cx.read_scalar(cx.named("sbase")?, B64)?, ir.zero_extend(cx.term("soffset")?));
    let request = operation.shape().at(cx, Space::Global, ir.add(address, ir.u64(constant as u64)));
    let request = Request { by: Scope::Wave, condition: ir.bool(true), ..request };
    operation.run(cx, &[request.into()], ["sdata"; 2])
}
