//! Which blocks dominate which once they are structured. That is less than in the graph, since a
//! guard hides from the validator that its body must have run.

use std::ops::Range;

use crate::ir::BlockId;
use crate::structure::Statement;

/// For each block, its place in the order of writing and the places that it dominates.
pub(super) struct Sight(Vec<Range<u32>>);

impl Sight {
    pub fn of(statements: &[Statement], blocks: usize) -> Self {
        let mut sight = Sight(vec![0..0; blocks]);
        sight.scope(statements, &mut 0);
        sight
    }

    /// Whether `user` can name what `home` computes.
    pub fn reaches(&self, home: BlockId, user: BlockId) -> bool {
        self.0[home.index()].contains(&self.0[user.index()].start)
    }

    fn scope(&mut self, statements: &[Statement], next: &mut u32) {
        let mut members = Vec::new();
        self.sequence(statements, next, &mut members);
        members.iter().for_each(|block| self.0[block.index()].end = *next);
    }

    fn sequence(&mut self, statements: &[Statement], next: &mut u32, members: &mut Vec<BlockId>) {
        for statement in statements {
            match statement {
                Statement::Block { block, arms } => {
                    self.0[block.index()].start = *next;
                    *next += 1;
                    members.push(*block);
                    arms.iter().for_each(|arm| self.scope(arm, next));
                }
                Statement::Guard { body, .. } | Statement::Loop { body } => self.scope(body, next),
                Statement::Continue | Statement::Break | Statement::Return => {}
            }
        }
    }
}
