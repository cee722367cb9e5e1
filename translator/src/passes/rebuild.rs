//! Copies what is live of a function through a fresh builder, which folds it again. Most passes are
//! such a copy.

use std::cell::Cell;

use super::prune::{Pruning, sweep};
use crate::ir::{BlockId, Builder, Edge, Function, Node, Source, Terminator, Traits, Value};

/// What a pass changes while the function is copied.
pub(super) trait Rewrite {
    /// The new value for an old one where an old block uses it, if it is not the copy.
    fn replace(&self, _ir: &Builder, _block: BlockId, _value: Value) -> Option<Value> {
        None
    }

    /// An operand of an old value that equals it where an old block uses it.
    fn stand_in(&self, _block: BlockId, _value: Value) -> Option<Value> {
        None
    }

    fn traits(&self, old: Traits) -> Traits {
        old
    }

    /// Builds the node of an old value. Its arguments are already values of the new function.
    fn node(&self, copy: &Copy, _old: Value, node: Node) -> Value {
        copy.ir.push(node)
    }

    /// Builds whatever goes first.
    fn start(&self, _ir: &Builder) {}

    /// Builds whatever goes after the operations of an old block.
    fn end_block(&self, _ir: &Builder) {}

    /// Changes the copy once it is complete.
    fn finish(&self, _ir: &Builder) {}
}

impl Rewrite for () {}

/// Folds a function again, and then once more if that changed its branches or much of its code.
pub(crate) fn simplify(function: &Function) -> Function {
    let simpler = sweep(rebuild(function, &()));
    let has_settled =
        simpler.block_count() == function.block_count() && 8 * simpler.size() > 7 * function.size();
    if has_settled { simpler } else { sweep(rebuild(&simpler, &())) }
}

pub(super) fn rebuild(old: &Function, rewrite: &impl Rewrite) -> Function {
    let pruning = Pruning::of(old);
    let room = if old.is_swept() { old.size() + 64 } else { pruning.live_count() };
    let copy = Copy {
        ir: Builder::with(rewrite.traits(old.traits), room + room / 4),
        old,
        pruning,
        values: vec![Cell::new(None); old.value_count()],
    };
    rewrite.start(&copy.ir);
    let mut copier = Copier {
        copy: &copy,
        rewrite,
        current: BlockId::ENTRY,
        blocks: vec![None; old.block_count()],
        waiting: vec![(BlockId::ENTRY, copy.ir.current())],
    };
    // A block is copied after one of its predecessors, and so after all its dominators.
    while let Some((from, to)) = copier.waiting.pop() {
        copy.ir.switch_to(to);
        let mut next = Some(from);
        while let Some(block) = next {
            next = copier.block(block);
        }
    }
    rewrite.finish(&copy.ir);
    copy.ir.finish()
}

/// A copy in the making.
pub(super) struct Copy<'a> {
    pub ir: Builder,
    old: &'a Function,
    pruning: Pruning,
    values: Vec<Cell<Option<Value>>>,
}

impl Copy<'_> {
    /// The copy of a live value that dominates the place that is being copied.
    pub fn get(&self, old: Value) -> Value {
        let old = self.pruning.substitute(old);
        self.values[old.index()].get().unwrap_or_else(|| {
            debug_assert!(self.old[old].op.floats(), "{old:?} has not been copied");
            self.set(old, self.ir.push(self.old[old]))
        })
    }

    fn set(&self, old: Value, new: Value) -> Value {
        self.values[old.index()].set(Some(new));
        new
    }
}

struct Copier<'a, R> {
    copy: &'a Copy<'a>,
    rewrite: &'a R,
    /// The old block that is being copied.
    current: BlockId,
    blocks: Vec<Option<BlockId>>,
    waiting: Vec<(BlockId, BlockId)>,
}

impl<R: Rewrite> Copier<'_, R> {
    /// Gives the block that continues this one, if only this one leads there.
    fn block(&mut self, block: BlockId) -> Option<BlockId> {
        let copy @ Copy { ir, old, pruning, .. } = self.copy;
        self.current = block;
        ir.reserve(old[block].body.len());
        for &value in old[block].body.iter().filter(|&&value| pruning.keeps(value)) {
            ir.credit(old.source(value));
            let node = old[value].map_arguments(|argument| self.value(argument));
            copy.set(value, self.rewrite.node(copy, value, node));
        }
        ir.credit(Source::NONE);
        self.rewrite.end_block(ir);
        match &old[block].terminator {
            Terminator::Return => {}
            Terminator::Stop => ir.terminate(Terminator::Stop),
            Terminator::Barrier(edge) => ir.terminate(Terminator::Barrier(self.edge(edge))),
            Terminator::Jump(edge) => return self.jump(edge),
            Terminator::Branch(condition, [taken, other]) => {
                let condition = self.value(*condition);
                match ir.as_constant(condition) {
                    Some(0) => return self.jump(other),
                    Some(_) => return self.jump(taken),
                    None => ir.branch(condition, self.edge(taken), self.edge(other)),
                }
            }
        }
        None
    }

    fn value(&self, value: Value) -> Value {
        let mut value = self.copy.pruning.substitute(value);
        while let Some(operand) = self.rewrite.stand_in(self.current, value) {
            value = operand;
        }
        let replacement = self.rewrite.replace(&self.copy.ir, self.current, value);
        replacement.unwrap_or_else(|| self.copy.get(value))
    }

    fn jump(&mut self, edge: &Edge) -> Option<BlockId> {
        // A block with one entry has no parameters left.
        if self.copy.pruning.entries[edge.target.index()] == 1 {
            return Some(edge.target);
        }
        self.copy.ir.jump(self.edge(edge));
        None
    }

    fn edge(&mut self, edge: &Edge) -> Edge {
        let copy @ Copy { ir, old, pruning, .. } = self.copy;
        let kept = || old.bindings(edge).filter(|&(parameter, _)| pruning.keeps(parameter));
        let target = *self.blocks[edge.target.index()].get_or_insert_with(|| {
            let target = ir.new_block();
            for (parameter, _) in kept() {
                copy.set(parameter, ir.declare(target, old[parameter]));
            }
            self.waiting.push((edge.target, target));
            target
        });
        let mut arguments = Vec::with_capacity(edge.arguments.len());
        arguments.extend(kept().map(|(_, argument)| self.value(argument)));
        Edge { target, arguments }
    }
}
