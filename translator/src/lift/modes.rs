//! What is known of MODE at the start of each block, and so the order in which blocks are lifted.
//!
//! A block is lifted with what holds on the edges seen so far. If a later edge breaks that, the
//! bits in question are given up for all blocks with such late edges, and lifting starts again.
//! Each round gives up a bit, so there are few, and compiled code needs one.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::Point;
use crate::ir::Known;

#[derive(Default)]
pub(super) struct Modes {
    waiting: BTreeMap<Point, Known>,
    assumed: BTreeMap<Point, Known>,
    /// The blocks that an edge has reached after they were lifted.
    late: BTreeSet<Point>,
    given_up: u64,
    /// The bits that were assumed wrongly in this round.
    broken: u64,
}

impl Modes {
    pub fn arrive(&mut self, block: Point, mode: Known) {
        match self.assumed.get(&block) {
            Some(assumed) => {
                self.broken |= assumed.common(mode).unknown() & !assumed.unknown();
                self.late.insert(block);
            }
            None => {
                _ = self.waiting.entry(block).and_modify(|it| *it = it.common(mode)).or_insert(mode)
            }
        }
    }

    pub fn next_block(&mut self) -> Option<(Point, Known)> {
        let (block, mut mode) = self.waiting.pop_first()?;
        if self.late.contains(&block) {
            mode = mode.replace(self.given_up, Known::default());
        }
        self.assumed.insert(block, mode);
        Some((block, mode))
    }

    /// Whether the round stands. If not, this prepares the next.
    pub fn settle(&mut self) -> bool {
        self.assumed.clear();
        self.given_up |= self.broken;
        std::mem::take(&mut self.broken) == 0
    }
}
