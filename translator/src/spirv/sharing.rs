//! Lets values that are never needed at the same time use the same variable.
//!
//! In code that runs in rounds, a driver cannot see which guard follows which, so it takes every
//! variable to be live all the time. Its work then grows with their number.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BlockId, Flow, Function, Scope, Scopes, Type, Value};

/// What a variable holds, and its number among those that hold the same.
pub(super) type Place = (Type, Scope, u32);

/// For each value that needs a variable, the blocks that read it from there.
pub(super) type Readers = BTreeMap<Value, Vec<BlockId>>;

/// A value has its variable throughout its own block, and every block from there to a reader.
pub(super) fn share(
    function: &Function,
    (flow, homes): (&Flow, &[Option<BlockId>]),
    scopes: &Scopes,
    readers: &Readers,
) -> FxHashMap<Value, Place> {
    let mut arriving = vec![Vec::new(); function.block_count()];
    for (&value, blocks) in readers {
        let mut waiting = blocks.clone();
        while let Some(block) = waiting.pop() {
            let live = &mut arriving[block.index()];
            if Some(block) != homes[value.index()] && live.last() != Some(&value) {
                live.push(value);
                waiting.extend(&flow.predecessors[block.index()]);
            }
        }
    }
    // Of two values that meet, one arrives in the other's block or shares it.
    let mut places = FxHashMap::default();
    for &block in &flow.order {
        let taken: FxHashSet<Place> = arriving[block.index()].iter().map(|it| places[it]).collect();
        let mut tried = FxHashMap::<_, u32>::default();
        let own = function[block].parameters.iter().chain(&function[block].body);
        for &value in own.filter(|value| readers.contains_key(value)) {
            let (ty, scope) = (function[value].ty, scopes[value]);
            let next = tried.entry((ty, scope)).or_default();
            while taken.contains(&(ty, scope, *next)) {
                *next += 1;
            }
            places.insert(value, (ty, scope, *next));
            *next += 1;
        }
    }
    places
}
