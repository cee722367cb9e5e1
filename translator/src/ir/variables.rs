//! Mutable variables, turned into SSA values while a function is built.
//!
//! A variable that a block reads before writing starts as a parameter of that block. Once the graph
//! is complete, it stays one only where different writes can meet.

use std::cell::RefCell;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{BlockId, Builder, Flow, Node, Op, Scope, Type, Value};

/// Starts as zero. Its id is small, and no other has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub id: u32,
    pub ty: Type,
    pub scope: Scope,
}

/// What a function has too much of.
pub(crate) enum Excess {
    Steps,
    Values,
}

#[derive(Default)]
pub(crate) struct Variables(RefCell<State>);

#[derive(Default)]
struct State {
    /// For each block, the last value of each variable that it has read or written.
    latest: Vec<FxHashMap<u32, Value>>,
    /// For each block, the variables that it writes.
    written: Vec<FixedBitSet>,
    /// In the order of their creation.
    parameters: Vec<(BlockId, Variable, Value)>,
}

impl State {
    fn latest(&mut self, block: BlockId) -> &mut FxHashMap<u32, Value> {
        if self.latest.len() <= block.index() {
            self.latest.resize_with(block.index() + 1, || {
                FxHashMap::with_capacity_and_hasher(24, Default::default())
            });
            self.written.resize_with(block.index() + 1, FixedBitSet::new);
        }
        &mut self.latest[block.index()]
    }

    fn get(&mut self, ir: &Builder, block: BlockId, variable: Variable) -> Value {
        if let Some(&value) = self.latest(block).get(&variable.id) {
            return value;
        } else if block == BlockId::ENTRY {
            return ir.constant(variable.ty, 0);
        }
        let value = ir.declare(block, Node::new(Op::Parameter(variable.scope), variable.ty, &[]));
        self.parameters.push((block, variable, value));
        self.latest(block).insert(variable.id, value);
        value
    }

    /// For each block, the variables whose value there may depend on the way in: those that are
    /// written between its dominator and it. Nested loops take steps by the square of their depth.
    fn meeting(&self, flow: &Flow, mut steps: usize) -> Option<Vec<FixedBitSet>> {
        let mut meeting = vec![FixedBitSet::new(); flow.predecessors.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut seen_for = vec![BlockId::ENTRY; meeting.len()];
            for &block in flow.order.iter().filter(|it| flow.predecessors[it.index()].len() > 1) {
                let mut all = meeting[block.index()].clone();
                for mut between in flow.predecessors[block.index()].iter().copied() {
                    while between != flow.dominator(block)
                        && std::mem::replace(&mut seen_for[between.index()], block) != block
                    {
                        self.written
                            .get(between.index())
                            .into_iter()
                            .for_each(|it| all.union_with(it));
                        all.union_with(&meeting[between.index()]);
                        between = flow.dominator(between);
                        steps = steps.checked_sub(1)?;
                    }
                }
                changed |= !all.is_subset(&meeting[block.index()]);
                meeting[block.index()] = all;
            }
        }
        Some(meeting)
    }
}

impl Variables {
    pub fn get(&self, ir: &Builder, variable: Variable) -> Value {
        self.0.borrow_mut().get(ir, ir.current(), variable)
    }

    pub fn set(&self, ir: &Builder, variable: Variable, value: Value) {
        let (state, block) = (&mut *self.0.borrow_mut(), ir.current());
        state.latest(block).insert(variable.id, value);
        state.written[block.index()].grow_and_insert(variable.id as usize);
    }

    /// Gives every edge its arguments, once all blocks are complete.
    pub fn connect(&self, ir: &Builder) {
        _ = self.connect_within(ir, usize::MAX, usize::MAX);
    }

    /// Gives up after so many steps, or once the function has `most` values and arguments.
    pub fn connect_within(&self, ir: &Builder, steps: usize, most: usize) -> Result<(), Excess> {
        let mut size = ir.edit(|function| function.value_count());
        let (state, mut flow) = (&mut *self.0.borrow_mut(), ir.edit(|function| Flow::of(function)));
        let meeting = state.meeting(&flow, steps).ok_or(Excess::Steps)?;
        flow.predecessors.iter_mut().for_each(Vec::dedup);
        let mut passed = Vec::new();
        let mut at_end = |state: &mut State, mut block: BlockId, variable: Variable| {
            while block != BlockId::ENTRY
                && !meeting[block.index()].contains(variable.id as usize)
                && !state.latest(block).contains_key(&variable.id)
            {
                passed.push(block);
                block = flow.dominator(block);
            }
            let value = state.get(ir, block, variable);
            // So that no long way is gone twice.
            for block in passed.drain(..).skip(4).step_by(8) {
                state.latest(block).insert(variable.id, value);
            }
            value
        };
        // Reading a variable in an earlier block may add a parameter there, which joins the queue.
        for next in 0.. {
            let Some(&(block, variable, parameter)) = state.parameters.get(next) else { break };
            if !flow.has(block) {
                continue;
            } else if !meeting[block.index()].contains(variable.id as usize) {
                let earlier = at_end(state, flow.dominator(block), variable);
                ir.edit(|function| function.redefine(parameter, Op::Same, &[earlier]));
                continue;
            }
            size += 1 + flow.predecessors[block.index()].len();
            if size > most {
                return Err(Excess::Values);
            }
            for &from in &flow.predecessors[block.index()] {
                let value = at_end(state, from, variable);
                ir.edit(|function| {
                    let edges = function[from].terminator.edges_mut().iter_mut();
                    edges
                        .filter(|edge| edge.target == block)
                        .for_each(|edge| edge.arguments.push(value));
                });
            }
        }
        ir.edit(|function| {
            for &block in &flow.order {
                let mut parameters = std::mem::take(&mut function[block].parameters);
                let copies: Vec<_> =
                    parameters.extract_if(.., |it| function[*it].op == Op::Same).collect();
                function[block].body.splice(0..0, copies);
                function[block].parameters = parameters;
            }
        });
        Ok(())
    }
}
