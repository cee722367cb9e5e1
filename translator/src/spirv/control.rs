//! Writes structured statements as SPIR-V selections and loops.

use rspirv::dr::Operand;
use rspirv::spirv::{LoopControl, Op as Spv, Word};

use super::Emitter;
use super::wave::with_constant;
use super::writer::ids;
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
                Statement::Block { block, arms } => self.block(*block, arms),
                Statement::Guard { entries, body } => {
                    let (condition, merge) = (self.next_is_among(entries), self.out.id());
                    self.out.begin_selection(condition, merge, merge);
                    self.statements(body);
                    self.out.branch_and_begin(merge, merge);
                }
                Statement::Loop { entries, body } => self.repeat(entries, body),
            }
        }
    }

    fn block(&mut self, block: BlockId, arms: &[Vec<Statement>; 2]) {
        self.body(block);
        match &self.function[block].terminator {
            Terminator::Return | Terminator::Stop => {
                let nowhere = self.out.u32(NOWHERE);
                self.take(&[[self.next_block, nowhere]]);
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
            }
        }
    }

    /// Reads all of an edge's arguments, since one may be a parameter that the edge overwrites.
    fn transfer(&mut self, edge: &Edge) -> Transfer {
        let mut stores = vec![[self.next_block, self.out.u32(edge.target.index() as u32)]];
        for (parameter, argument) in self.function.bindings(edge) {
            for slot in self.slots(parameter) {
                stores.push([self.variables[&(parameter, slot)], self.get(argument, slot)]);
            }
        }
        stores
    }

    fn take(&mut self, transfer: &[[Word; 2]]) {
        transfer.iter().for_each(|store| self.out.effect(Spv::Store, store));
    }

    fn repeat(&mut self, entries: &[BlockId], body: &[Statement]) {
        self.repeat_while(|this| {
            this.statements(body);
            this.next_is_among(entries)
        });
    }

    /// A loop whose body gives the condition for another pass.
    pub(super) fn repeat_while(&mut self, body: impl FnOnce(&mut Self) -> Word) {
        let [header, start, latch, merge] = [(); 4].map(|()| self.out.id());
        self.out.branch_and_begin(header, header);
        let mut operands = ids(&[merge, latch]);
        operands.push(Operand::LoopControl(LoopControl::NONE));
        self.out.untyped(Spv::LoopMerge, operands);
        self.out.branch_and_begin(start, start);
        let again = body(self);
        self.out.effect(Spv::BranchConditional, &[again, latch, merge]);
        self.out.begin(latch);
        self.out.branch_and_begin(header, merge);
    }

    fn next_is_among(&mut self, blocks: &[BlockId]) -> Word {
        let out = &mut self.out;
        let next = out.op(Spv::Load, Type::U32, &[self.next_block]);
        blocks.iter().fold(out.constant(Type::Bool, 0), |any, block| {
            let is_it = with_constant(out, Spv::IEqual, Type::Bool, next, block.index() as u32);
            out.op(Spv::LogicalOr, Type::Bool, &[any, is_it])
        })
    }
}
