//! Gives lane masks a boolean form across blocks.
//!
//! Masks wait in scalar registers, so they arrive at a block as integer parameters. Wherever a lane
//! asks for its own bit of one, the block gets a boolean parameter beside it. The integers and
//! their ballots then die, unless something reads their bits.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::rebuild::{Copy, Rewrite};
use crate::ir::{BlockId, Builder, Node, Op, Type, Value};

/// How far to look through logic, which bounds the stack.
const MAX_DEPTH: u32 = 64;

/// A mask's one value, or its two words.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mask {
    Whole(Value),
    Words(Value, Value),
}

impl Mask {
    fn map(self, change: impl Fn(Value) -> Value) -> Mask {
        match self {
            Mask::Whole(whole) => Mask::Whole(change(whole)),
            Mask::Words(low, high) => Mask::Words(change(low), change(high)),
        }
    }
}

#[derive(Default)]
pub(super) struct Booleans {
    built: RefCell<FxHashMap<Mask, Value>>,
    /// The new parameters in order, each as its block and the mask that it stands for.
    parameters: RefCell<Vec<(BlockId, Mask)>>,
}

impl Rewrite for Booleans {
    fn node(&self, Copy { ir, .. }: &Copy, _: Value, node: Node) -> Value {
        let (bit, is_ballot) =
            (|mask| self.bit(ir, Mask::Whole(mask), 0), |it| ir.node(it).op == Op::Ballot);
        match (node.op, node.arguments()) {
            (Op::LaneBit, &[mask]) => bit(mask),
            // The builder would fold these to booleans itself, with no regard for parameters.
            (Op::And | Op::Or | Op::Xor, &[a, b])
                if (is_ballot(a) || is_ballot(b)) && ir.is_uniform(a) && ir.is_uniform(b) =>
            {
                ir.ballot(ir.op(node.op, Type::Bool, &[bit(a), bit(b)]))
            }
            _ => ir.push(node),
        }
    }

    /// Finding an edge's argument may add a parameter to the block before, which joins the queue.
    fn finish(&self, ir: &Builder) {
        let mut predecessors = ir.edit(|function| function.predecessors());
        predecessors.iter_mut().for_each(Vec::dedup);
        for next in 0.. {
            let Some((block, mask)) = self.parameters.borrow().get(next).copied() else { break };
            for &from in &predecessors[block.index()] {
                ir.switch_to(from);
                for index in 0..ir.edit(|function| function[from].terminator.edges().len()) {
                    let passed = ir.edit(|function| {
                        let edge = &function[from].terminator.edges()[index];
                        let bound = |it| function.bindings(edge).find(|pair| pair.0 == it);
                        (edge.target == block)
                            .then(|| mask.map(|it| bound(it).map_or(it, |pair| pair.1)))
                    });
                    if let Some(bit) = passed.map(|passed| self.bit(ir, passed, 0)) {
                        ir.edit(|it| it[from].terminator.edges_mut()[index].arguments.push(bit));
                    }
                }
            }
        }
    }
}

impl Booleans {
    /// Each lane's bit. It is built once, where the mask is defined, so that all uses share it.
    fn bit(&self, ir: &Builder, mask: Mask, depth: u32) -> Value {
        if let Some(&bit) = self.built.borrow().get(&mask) {
            return bit;
        }
        let home = match mask {
            Mask::Whole(whole) => ir.home(whole),
            Mask::Words(low, high) => match (ir.home(low), ir.home(high)) {
                (Some(one), Some(other)) => Some(one).filter(|_| one == other),
                (one, other) => one.or(other),
            },
        };
        let Some(home) = home else { return as_it_is(ir, mask) };
        let through = || (depth < MAX_DEPTH).then(|| self.through(ir, mask, depth + 1)).flatten();
        let bit = ir.in_block(home, || through().unwrap_or_else(|| as_it_is(ir, mask)));
        self.built.borrow_mut().insert(mask, bit);
        bit
    }

    /// The same operation on booleans, in the mask's own block.
    fn through(&self, ir: &Builder, mask: Mask, depth: u32) -> Option<Value> {
        let (low, high) = match mask {
            Mask::Whole(whole) => (ir.node(whole), ir.node(whole)),
            Mask::Words(low, high) => (ir.node(low), ir.node(high)),
        };
        let [first, second] = [&low, &high].map(Node::arguments);
        let operand = |index: usize| {
            let operand = match mask {
                Mask::Whole(_) => Mask::Whole(first[index]),
                Mask::Words(..) => Mask::Words(first[index], second[index]),
            };
            self.bit(ir, operand, depth)
        };
        Some(match (low.op, high.op) {
            (Op::Parameter(_), Op::Parameter(_) | Op::Constant(_))
            | (Op::Constant(_), Op::Parameter(_)) => {
                self.parameters.borrow_mut().push((ir.current(), mask));
                ir.add_parameter(ir.current(), Type::Bool)
            }
            (Op::Pack, _) => self.bit(ir, Mask::Words(first[0], first[1]), depth),
            (Op::Low, Op::High) if first == second => self.bit(ir, Mask::Whole(first[0]), depth),
            (one, other) if one != other => return None,
            (Op::Not, _) => ir.not(operand(0)),
            (Op::And | Op::Or | Op::Xor, _) => ir.op(low.op, Type::Bool, &[operand(0), operand(1)]),
            (Op::Select, _) if first[0] == second[0] => ir.select(first[0], operand(1), operand(2)),
            _ => return None,
        })
    }
}

fn as_it_is(ir: &Builder, mask: Mask) -> Value {
    ir.lane_bit(match mask {
        Mask::Whole(whole) => whole,
        Mask::Words(low, high) => ir.pack(low, high),
    })
}
