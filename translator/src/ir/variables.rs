//! Mutable variables, turned into SSA values while a function is built.
//!
//! A variable that a block reads before writing becomes a parameter of that block. Most of these
//! are redundant, and the simplifier removes them.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{BlockId, Builder, Node, Op, Scope, Type, Value};

/// Starts as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variable {
    pub id: u32,
    pub ty: Type,
    pub scope: Scope,
}

#[derive(Default)]
pub(crate) struct Variables(RefCell<State>);

#[derive(Default)]
struct State {
    latest: FxHashMap<(BlockId, Variable), Value>,
    /// In the order of their creation, which is also their order within each block.
    parameters: Vec<(BlockId, Variable)>,
}

impl Variables {
    pub fn get(&self, ir: &Builder, variable: Variable) -> Value {
        self.get_in(ir, ir.current(), variable)
    }

    pub fn set(&self, ir: &Builder, variable: Variable, value: Value) {
        self.0.borrow_mut().latest.insert((ir.current(), variable), value);
    }

    fn get_in(&self, ir: &Builder, block: BlockId, variable: Variable) -> Value {
        let State { latest, parameters } = &mut *self.0.borrow_mut();
        *latest.entry((block, variable)).or_insert_with(|| {
            if block == BlockId::ENTRY {
                return ir.constant(variable.ty, 0);
            }
            parameters.push((block, variable));
            ir.declare(block, Node::new(Op::Parameter(variable.scope), variable.ty, &[]))
        })
    }

    /// Gives every edge its arguments, once all blocks are complete.
    pub fn connect(&self, ir: &Builder) {
        let mut predecessors = ir.edit(|function| function.predecessors());
        predecessors.iter_mut().for_each(Vec::dedup);
        // Reading a variable in a predecessor may add a parameter there, which joins the queue.
        for next in 0.. {
            let Some((block, variable)) = self.0.borrow().parameters.get(next).copied() else {
                break;
            };
            for &from in &predecessors[block.index()] {
                let value = self.get_in(ir, from, variable);
                ir.edit(|function| {
                    let edges = function[from].terminator.edges_mut().iter_mut();
                    edges
                        .filter(|edge| edge.target == block)
                        .for_each(|edge| edge.arguments.push(value));
                });
            }
        }
    }
}
