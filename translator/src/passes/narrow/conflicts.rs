//! Looks for accesses whose order matters and that only the wave's lockstep puts in order: two with
//! no barrier between them, one of them a write, that different lanes may make to the same bytes.

use std::collections::BTreeSet;

use super::Observes;
use super::addresses::{Addresses, Sum};
use crate::Layout;
use crate::ir::{Atomic, Flow, Function, Op, Space, Terminator, Value};

/// Past this, comparing each access with each other would take too long.
const MAX_ACCESSES: usize = 2048;

struct Touch {
    space: Space,
    address: Value,
    /// The low word of the first byte's address.
    start: Sum,
    bytes: u32,
    writes: bool,
    /// An atomic whose result is unused, of a kind that gives the same in any order.
    commutes_as: Option<Op>,
}

/// `function` has one lane.
pub(super) fn check(function: &Function, layout: &Layout) -> Result<(), Observes> {
    let flow = Flow::of(function);
    let addresses = Addresses::of(function, &flow, layout);
    let used: BTreeSet<_> = flow.order.iter().flat_map(|&block| function.uses(block)).collect();
    let mut touches = Vec::new();
    let mut ranges = vec![0..0; function.block_count()];
    for &block in &flow.order {
        let first = touches.len();
        for &value in &function[block].body {
            let node = &function[value];
            let is_shared = |space| matches!(space, Space::Global | Space::Local);
            let Some(access) = node.op.access().filter(|it| is_shared(it.space)) else { continue };
            let (address, is_store) = (node.arguments()[1], matches!(node.op, Op::Store(_)));
            let commutes = matches!(node.op, Op::Atomic(kind, _) if !matches!(kind, Atomic::Swap | Atomic::CompareSwap));
            touches.push(Touch {
                space: access.space,
                address,
                start: addresses.sum(address).plus(access.offset.into()),
                bytes: access.width.bytes()
                    * if is_store { node.arguments().len() as u32 - 2 } else { 1 },
                writes: node.op.has_effect(),
                commutes_as: (commutes && !used.contains(&value)).then_some(node.op),
            });
        }
        ranges[block.index()] = first..touches.len();
    }
    if touches.len() > MAX_ACCESSES {
        return Err(Observes::TooComplex);
    }

    // For each block, which accesses may have been made since the last barrier when it starts.
    let mut open = vec![[0u64; MAX_ACCESSES / 64]; function.block_count()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let mut after = open[block.index()];
            ranges[block.index()].clone().for_each(|index| after[index / 64] |= 1 << (index % 64));
            if !matches!(function[block].terminator, Terminator::Barrier(_)) {
                for next in function[block].successors() {
                    for (known, new) in open[next.index()].iter_mut().zip(after) {
                        changed |= new & !*known != 0;
                        *known |= new;
                    }
                }
            }
        }
    }
    for (open, range) in open.iter().zip(ranges) {
        let before: Vec<_> = (0..touches.len())
            .filter(|it| !range.is_empty() && open[it / 64] >> (it % 64) & 1 != 0)
            .collect();
        for later in range.clone() {
            let mut earlier = before.iter().copied().chain(range.start..later);
            if earlier.any(|earlier| may_conflict(&addresses, &touches[earlier], &touches[later])) {
                return Err(Observes::Lockstep(touches[later].space == Space::Local));
            }
        }
    }
    Ok(())
}

fn may_conflict(addresses: &Addresses, a: &Touch, b: &Touch) -> bool {
    let is_apart = || match a.space {
        Space::Global => addresses.are_in_different_buffers(a.address, b.address),
        _ => {
            addresses.span(&a.start).zip(addresses.span(&b.start)).is_some_and(|(first, second)| {
                first.1 + u64::from(a.bytes) <= second.0 || second.1 + u64::from(b.bytes) <= first.0
            })
        }
    };
    a.space == b.space
        && (a.writes || b.writes)
        && (a.commutes_as.is_none() || a.commutes_as != b.commutes_as)
        && !is_apart()
        && addresses.lanes_may_meet((&a.start, a.bytes), (&b.start, b.bytes))
}
