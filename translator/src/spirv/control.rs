//! Writes structured statements as SPIR-V selections and loops.

use spirv::{LoopControl, Op as Spv, Word};

use super::Emitter;
use super::wave::with_constant;
use crate::ir::{BlockId, Edge, Terminator, Type};
use crate::structure::Statement;

/// The next block after a return: no guard matches it.
pub(super) const NOWHERE: u32 = u32::MAX;

/// The stores, each a variable and a value, that taking an edge makes.
type Transfer = Vec<[Word; 2]>;

impl Emitter<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                _ if !self.out.is_open() => return,
                Statement::Block { block, arms } => self.block(*block, arms),
                Statement::Guard { entries, body } => {
                    let (condition, merge) = (self.next_is_among(entries), self.out.id());
                    self.out.begin_selection(condition, merge, merge);
                    self.statements(body);
                    self.out.branch_and_begin(merge, merge);
                }
                Statement::Loop { body } => self.repeat(|this| this.statements(body)),
                Statement::Continue => self.leave_lap(false),
                Statement::Break => self.leave_lap(true),
                Statement::Return => self.ports.end(&mut self.out),
            }
        }
    }

    fn block(&mut self, block: BlockId, arms: &[Vec<Statement>; 2]) {
        self.body(block);
        match &self.function[block].terminator {
            Terminator::Return | Terminator::Stop => {
                let transfer = self.going_to(NOWHERE);
                self.take(&transfer);
            }
            Terminator::Jump(edge) => {
                let transfer = self.transfer(edge);
                self.take(&transfer);
            }
            Terminator::Barrier(edge) => {
                let transfer = self.transfer(edge);
                self.take(&transfer);
                self.barrier(block);
            }
            Terminator::Branch(condition, edges) => {
                let condition = self.get(*condition, 0);
                let transfers = edges.each_ref().map(|edge| self.transfer(edge));
                let (other, merge) = (self.out.id(), self.out.id());
                self.out.begin_selection(condition, other, merge);
                for ((transfer, arm), following) in transfers.iter().zip(arms).zip([other, merge]) {
                    self.take(transfer);
                    self.statements(arm);
                    self.out.branch_and_begin(merge, following);
                }
                return;
            }
        }
        self.statements(&arms[0]);
    }

    fn going_to(&mut self, next: u32) -> Transfer {
        Vec::from_iter(self.has_guards.then(|| [self.next_block, self.out.u32(next)]))
    }

    /// Reads all of an edge's arguments, since one may be a parameter that the edge overwrites.
    fn transfer(&mut self, edge: &Edge) -> Transfer {
        let mut stores = self.going_to(edge.target.index() as u32);
        for (parameter, argument) in self.function.bindings(edge) {
            for slot in self.slots(parameter) {
                stores.push([
                    self.variables[self.instance(parameter, slot)],
                    self.get(argument, slot),
                ]);
            }
        }
        stores
    }

    fn take(&mut self, transfer: &[[Word; 2]]) {
        transfer.iter().for_each(|store| self.out.effect(Spv::Store, store));
    }

    /// A loop whose body ends with [`Self::leave_lap`].
    pub(super) fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let [header, start, latch, merge] = [(); 4].map(|()| self.out.id());
        self.out.branch_and_begin(header, header);
        self.out.effect(Spv::LoopMerge, &[merge, latch, LoopControl::NONE.bits()]);
        self.out.branch_and_begin(start, start);
        self.loops.push([latch, merge]);
        body(self);
        self.loops.pop();
        self.out.begin_latch(latch);
        self.out.branch_and_begin(header, merge);
    }

    /// Goes on to the innermost loop's next lap, or past its end.
    pub(super) fn leave_lap(&mut self, breaks: bool) {
        let target = self.loops[self.loops.len() - 1][usize::from(breaks)];
        self.out.close(Spv::Branch, &[target]);
    }

    fn next_is_among(&mut self, blocks: &[BlockId]) -> Word {
        let out = &mut self.out;
        let next = out.op(Spv::Load, Type::U32, &[self.next_block]);
        let tests =
            Vec::from_iter(blocks.iter().map(|block| {
                with_constant(out, Spv::IEqual, Type::Bool, next, block.index() as u32)
            }));
        let any =
            tests.into_iter().reduce(|any, it| out.op(Spv::LogicalOr, Type::Bool, &[any, it]));
        any.unwrap_or_else(|| out.constant(Type::Bool, 0))
    }
}
