//! Code whose workgroups talk to each other while they run.
//!
//! On a card every store writes through the nearest cache, so an atomic store is a plain one and a
//! release is only a wait. The receiving side is what shows: a load past that cache, an
//! invalidation, or an atomic whose result is used. Only code with one of those pays for making
//! its stores and waits count across the device.

use crate::ir::{Access, Action, Builder, Fence, Function, Op, Sharing, Space, Value, Width};

pub(super) fn is_coherent(function: &Function) -> bool {
    let receives = |value: Value| match function[value].op {
        Op::GuestLoad(access) => access.sharing == Sharing::Device,
        Op::Atomic(_, access) => access.space == Space::Global,
        Op::Image(access) => matches!(access.action, Action::Atomic(_)),
        _ => false,
    };
    let invalidates = |&value: &Value| function[value].op == Op::Fence(Fence::Invalidate);
    let mut blocks = function.reverse_postorder().into_iter();
    blocks.any(|block| {
        function.uses(block).any(receives) || function[block].body.iter().any(invalidates)
    })
}

/// Two words at an aligned address may be a 64-bit atomic store, so they go together.
pub(super) fn store(
    ir: &Builder,
    access: Access,
    [mut condition, address]: [Value; 2],
    pieces: &[Value],
) {
    let access = Access { sharing: Sharing::Device, ..access };
    if let (Width::Word, &[low, high]) = (access.width, pieces) {
        let is_aligned = ir.eq(ir.and(ir.low(address), 4), 0);
        let whole = Access { width: Width::Double, ..access };
        ir.store(whole, ir.and(condition, is_aligned), address, &[ir.pack(low, high)]);
        condition = ir.and(condition, ir.not(is_aligned));
    }
    ir.store(access, condition, address, pieces);
}
