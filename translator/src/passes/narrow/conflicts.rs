//! Looks for accesses whose order matters and that only the wave's lockstep puts in order: two with
//! no barrier between them, one of them a write, that different lanes may make to the same bytes.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Observes;
use super::addresses::{Addresses, Sum};
use super::trials::Trials;
use crate::Layout;
use crate::analysis::{Origin, Origins};
use crate::ir::{Atomic, BlockId, Flow, Function, Op, Space, Terminator, Value};

struct Touch {
    value: Value,
    block: BlockId,
    space: Space,
    origin: Origin,
    /// The low word of the first byte's address.
    start: Sum,
    bytes: u32,
    writes: bool,
    /// An atomic whose result is unused, of a kind that gives the same in any order.
    commutes_as: Option<Op>,
}

/// `function` has one lane.
pub(super) fn check(
    function: &Function,
    flow: &Flow,
    layout: &Layout,
    addresses: &Addresses,
    trials: &mut Trials,
) -> Result<(), Observes> {
    let (touches, ranges) =
        touches(function, flow, addresses, &Origins::of(function, flow, layout));
    // Past this, comparing each access with each other would take too long.
    let mut steps_left = 100_000 + 20 * function.value_count();
    for &block in flow.order.iter().filter(|block| !ranges[block.index()].is_empty()) {
        let before = open_before(function, flow, block);
        let own = ranges[block.index()].clone();
        for later in own.clone() {
            let others =
                before.iter().map(|&(from, in_one_lap)| (ranges[from.index()].clone(), in_one_lap));
            for (range, in_one_lap) in others.chain([(own.start..later, true)]) {
                steps_left = steps_left.checked_sub(range.len() + 1).ok_or(Observes::TooComplex)?;
                let b = &touches[later];
                let mut is_harmless = |a: &Touch| {
                    let [one, other] = [a, b].map(|it| (it.value, it.block, it.bytes));
                    !may_conflict(addresses, a, b)
                        || b.space == Space::Local && trials.are_apart(one, other, in_one_lap)
                };
                if !touches[range].iter().all(&mut is_harmless) {
                    return Err(Observes::Lockstep(b.space == Space::Local));
                }
            }
        }
    }
    Ok(())
}

/// The accesses that can conflict at all, and for each block which are its own.
fn touches(
    function: &Function,
    flow: &Flow,
    addresses: &Addresses,
    origins: &Origins,
) -> (Vec<Touch>, Vec<Range<usize>>) {
    let is_atomic = |value: &Value| matches!(function[*value].op, Op::Atomic(..));
    let used: FxHashSet<_> =
        flow.order.iter().flat_map(|&block| function.uses(block)).filter(is_atomic).collect();
    let written = origins.written(function);
    let (mut touches, mut ranges) = (Vec::new(), vec![0..0; function.block_count()]);
    for &block in &flow.order {
        let first = touches.len();
        for &value in &function[block].body {
            let node = &function[value];
            let Some(access) =
                node.op.access().filter(|it| matches!(it.space, Space::Global | Space::Local))
            else {
                continue;
            };
            let (address, is_store) = (node.arguments()[1], matches!(node.op, Op::Store(_)));
            let (origin, writes) = (origins.get(address), node.op.has_effect());
            if access.space == Space::Global && !writes && origin.is_apart_from(written) {
                continue;
            }
            let commutes = matches!(node.op, Op::Atomic(kind, _) if !matches!(kind, Atomic::Swap | Atomic::CompareSwap));
            touches.push(Touch {
                value,
                block,
                space: access.space,
                origin,
                start: addresses.sum(address).plus(access.offset.into()),
                bytes: access.width.bytes()
                    * if is_store { node.arguments().len() as u32 - 2 } else { 1 },
                writes,
                commutes_as: (commutes && !used.contains(&value)).then_some(node.op),
            });
        }
        ranges[block.index()] = first..touches.len();
    }
    (touches, ranges)
}

/// The blocks that may have run since the last barrier when this one starts, each with whether that
/// was in the same lap of every loop. One that can be either comes twice.
fn open_before(function: &Function, flow: &Flow, block: BlockId) -> Vec<(BlockId, bool)> {
    let (mut seen, mut found, mut next) = (FxHashSet::default(), vec![(block, true)], 0);
    while let Some(&(to, in_one_lap)) = found.get(next) {
        let sources = flow.predecessors[to.index()].iter();
        let sources =
            sources.filter(|&&from| !matches!(function[from].terminator, Terminator::Barrier(_)));
        found.extend(
            sources
                .map(|&from| (from, in_one_lap && !flow.leads_back(from, to)))
                .filter(|&it| seen.insert(it)),
        );
        next += 1;
    }
    found.split_off(1)
}

fn may_conflict(addresses: &Addresses, a: &Touch, b: &Touch) -> bool {
    let is_apart = || match a.space {
        Space::Global => a.origin.is_apart_from(b.origin),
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
