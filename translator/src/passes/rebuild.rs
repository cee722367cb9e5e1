//! Copies a function through a fresh builder, which folds it again. Every pass is such a copy.

use crate::ir::{BlockId, Builder, Edge, Function, Node, Terminator, Value};

/// What a pass changes while the function is copied.
pub(super) trait Rewrite {
    /// Whether a node or a parameter is copied at all.
    fn keeps(&self, _value: Value) -> bool {
        true
    }

    /// The old value that stands for this one.
    fn substitute(&self, value: Value) -> Value {
        value
    }

    /// The new value for an old one where an old block uses it, if it is not the copy.
    fn replace(&self, _ir: &Builder, _block: BlockId, _value: Value) -> Option<Value> {
        None
    }

    /// Lanes in the copy's waves.
    fn lanes(&self, old: u32) -> u32 {
        old
    }

    /// Builds a node whose arguments are already values of the new function.
    fn node(&self, ir: &Builder, node: Node) -> Value {
        ir.push(node)
    }

    /// Builds whatever goes first.
    fn start(&self, _ir: &Builder) {}

    /// Builds whatever goes just before a return.
    fn before_return(&self, _ir: &Builder) {}

    /// Changes the copy once it is complete.
    fn finish(&self, _ir: &Builder) {}
}

pub(super) fn rebuild(old: &Function, rewrite: &impl Rewrite) -> Function {
    let mut copy = Copier {
        old,
        rewrite,
        ir: Builder::new(rewrite.lanes(old.lanes)),
        current: BlockId::ENTRY,
        values: vec![Value::default(); old.value_count()],
        blocks: vec![None; old.block_count()],
        predecessors: old.predecessors(),
        waiting: Vec::new(),
    };
    rewrite.start(&copy.ir);
    copy.waiting.push((BlockId::ENTRY, copy.ir.current()));
    // A block is copied after one of its predecessors, and so after all its dominators.
    while let Some((from, to)) = copy.waiting.pop() {
        copy.ir.switch_to(to);
        let mut next = Some(from);
        while let Some(block) = next {
            next = copy.block(block);
        }
    }
    rewrite.finish(&copy.ir);
    copy.ir.finish()
}

struct Copier<'a, R> {
    old: &'a Function,
    rewrite: &'a R,
    ir: Builder,
    /// The old block that is being copied.
    current: BlockId,
    values: Vec<Value>,
    blocks: Vec<Option<BlockId>>,
    predecessors: Vec<Vec<BlockId>>,
    waiting: Vec<(BlockId, BlockId)>,
}

impl<R: Rewrite> Copier<'_, R> {
    /// Gives the block that continues this one, if only this one leads there.
    fn block(&mut self, block: BlockId) -> Option<BlockId> {
        let old = self.old;
        self.current = block;
        for &value in old[block].body.iter().filter(|&&value| self.rewrite.keeps(value)) {
            let node = old[value].map_arguments(|argument| self.value(argument));
            self.values[value.index()] = self.rewrite.node(&self.ir, node);
        }
        match &old[block].terminator {
            Terminator::Return => self.rewrite.before_return(&self.ir),
            Terminator::Stop => self.ir.terminate(Terminator::Stop),
            Terminator::Barrier(edge) => {
                let edge = self.edge(edge);
                self.ir.terminate(Terminator::Barrier(edge));
            }
            Terminator::Jump(edge) => return self.jump(edge),
            Terminator::Branch(condition, [taken, other]) => {
                let condition = self.value(*condition);
                match self.ir.as_constant(condition) {
                    Some(0) => return self.jump(other),
                    Some(_) => return self.jump(taken),
                    None => {
                        let (taken, other) = (self.edge(taken), self.edge(other));
                        self.ir.branch(condition, taken, other);
                    }
                }
            }
        }
        None
    }

    fn value(&self, value: Value) -> Value {
        let value = self.rewrite.substitute(value);
        if let Some(replacement) = self.rewrite.replace(&self.ir, self.current, value) {
            return replacement;
        }
        let node = self.old[value];
        if node.op.floats() { self.ir.push(node) } else { self.values[value.index()] }
    }

    fn jump(&mut self, edge: &Edge) -> Option<BlockId> {
        if self.predecessors[edge.target.index()].len() > 1 {
            let edge = self.edge(edge);
            self.ir.jump(edge);
            return None;
        }
        for (parameter, argument) in self.old.bindings(edge) {
            if self.rewrite.keeps(parameter) {
                self.values[parameter.index()] = self.value(argument);
            }
        }
        Some(edge.target)
    }

    fn edge(&mut self, edge: &Edge) -> Edge {
        let (old, rewrite) = (self.old, self.rewrite);
        let kept = || old.bindings(edge).filter(|&(parameter, _)| rewrite.keeps(parameter));
        let target = *self.blocks[edge.target.index()].get_or_insert_with(|| {
            let target = self.ir.new_block();
            for (parameter, _) in kept() {
                self.values[parameter.index()] = self.ir.declare(target, old[parameter]);
            }
            self.waiting.push((edge.target, target));
            target
        });
        Edge { target, arguments: kept().map(|(_, argument)| self.value(argument)).collect() }
    }
}
