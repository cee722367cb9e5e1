//! Whether the waves of a workgroup may talk to each other with no barrier.

use super::Origins;
use crate::Layout;
use crate::ir::{Flow, Function, Incoming, Op, Space};

/// A card needs no instruction for that but a wait, so what shows is the receiving side: a branch, a
/// mask or an address that depends on memory which the code also writes.
pub(crate) fn waves_may_signal(function: &Function, flow: &Flow, layout: &Layout) -> bool {
    let (incoming, origins) =
        (Incoming::of(function, &flow.order), Origins::of(function, flow, layout));
    let written = origins.written(function);
    let mut waiting = Vec::new();
    for block in flow.order.iter().map(|&block| &function[block]) {
        waiting.extend(block.terminator.condition());
        let checks =
            block.body.iter().map(|&it| &function[it]).filter(|it| matches!(it.op, Op::Check(_)));
        waiting.extend(checks.flat_map(|check| check.arguments()));
    }
    let mut seen = vec![false; function.value_count()];
    while let Some(value) = waiting.pop() {
        let node = &function[value];
        match node.op {
            _ if std::mem::replace(&mut seen[value.index()], true) => {}
            Op::Atomic(..) => return true,
            Op::Image(it) if it.action.is_of_storage() => return true,
            Op::GuestLoad(it)
                if it.space == Space::Global
                    && origins.get(node.arguments()[1]).is_apart_from(written) => {}
            Op::GuestLoad(_) => return true,
            Op::Parameter(_) => waiting.extend(incoming.arguments(value)),
            _ => waiting.extend(node.arguments()),
        }
    }
    false
}
