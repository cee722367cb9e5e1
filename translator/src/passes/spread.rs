//! Copies a function into one in which each value is several.

use std::cell::RefCell;

use crate::ir::{BlockId, Builder, Edge, Function, Source, Terminator, Traits, Type, Value};

/// How a pass divides values.
pub(super) trait Spread {
    /// The types of the parts of a block's parameter.
    fn types(&self, parameter: Value) -> Vec<Type>;

    /// Builds the parts of an operation, a constant or an input.
    fn node(&self, copy: &Parts, old: Value) -> Vec<Value>;

    /// A part of a value that has only its first.
    fn missing(&self, copy: &Parts, old: Value) -> Value;

    /// Builds whatever goes before a branch.
    fn before_branch(&self, _copy: &Parts, _condition: Value) {}
}

/// A copy in the making.
pub(super) struct Parts<'a> {
    pub ir: Builder,
    spread: &'a dyn Spread,
    built: RefCell<Vec<Vec<Value>>>,
}

impl Parts<'_> {
    pub fn get(&self, old: Value, part: usize) -> Value {
        if self.built.borrow()[old.index()].is_empty() {
            let parts = self.spread.node(self, old);
            self.built.borrow_mut()[old.index()] = parts;
        }
        let built = self.built.borrow()[old.index()].get(part).copied();
        built.unwrap_or_else(|| self.spread.missing(self, old))
    }
}

/// The function has been swept. The copy has one lane, and branches on the first part of each condition.
pub(super) fn spread(old: &Function, traits: Traits, spread: &impl Spread) -> Function {
    let built = RefCell::new(vec![Vec::new(); old.value_count()]);
    let copy =
        Parts { ir: Builder::with(Traits { lanes: 1, ..traits }, 2 * old.size()), spread, built };
    let (ir, order) = (&copy.ir, old.reverse_postorder());
    let mut blocks = vec![BlockId::ENTRY; old.block_count()];
    for &block in &order[1..] {
        let new = ir.new_block();
        blocks[block.index()] = new;
        for &parameter in &old[block].parameters {
            let parts = spread.types(parameter).into_iter().map(|ty| ir.add_parameter(new, ty));
            copy.built.borrow_mut()[parameter.index()] = parts.collect();
        }
    }
    let edge = |edge: &Edge| {
        let each = |(to, from): (Value, Value)| {
            let count = copy.built.borrow()[to.index()].len();
            Vec::from_iter((0..count).map(|part| copy.get(from, part)))
        };
        Edge {
            target: blocks[edge.target.index()],
            arguments: old.bindings(edge).flat_map(each).collect(),
        }
    };
    for &block in &order {
        ir.switch_to(blocks[block.index()]);
        for &value in &old[block].body {
            ir.credit(old.source(value));
            copy.get(value, 0);
        }
        ir.credit(Source::NONE);
        match &old[block].terminator {
            Terminator::Return => {}
            Terminator::Stop => ir.terminate(Terminator::Stop),
            // A wave has no other to wait for.
            Terminator::Jump(to) | Terminator::Barrier(to) => ir.jump(edge(to)),
            Terminator::Branch(condition, [taken, other]) => {
                spread.before_branch(&copy, *condition);
                ir.branch(copy.get(*condition, 0), edge(taken), edge(other));
            }
        }
    }
    copy.ir.finish()
}
