//! Gives values their true width: pairs of registers become one value, and a 64-bit result of which
//! half is read becomes a word.

use rustc_hash::FxHashSet;

use super::rebuild::{Copy, Rewrite, rebuild};
use crate::ir::{BlockId, Builder, Function, Node, Op, Type, Value};

pub(crate) fn join_pairs(function: &Function) -> Function {
    let ir = Builder::resume(rebuild(function, &Halving(read_high_words(function))));
    let mut predecessors = ir.edit(|function| function.predecessors());
    predecessors.iter_mut().for_each(Vec::dedup);
    let (mut paired, mut pairs) = (FxHashSet::default(), Vec::new());
    // Joining an edge's arguments may make more of these, which the loop then comes to.
    for index in 0.. {
        let Some(packed) = ir.edit(|function| function.value(index)) else { break };
        let Some(halves @ [low, high]) = ir.operands(packed, Op::Pack) else { continue };
        let [Op::Parameter(one), Op::Parameter(other)] = halves.map(|it| ir.node(it).op) else {
            continue;
        };
        let Some(block) = ir.home(low).filter(|&home| ir.home(high) == Some(home)) else {
            continue;
        };
        // A word that all lanes share must not become part of a value that varies.
        if low == high || one != other || halves.iter().any(|half| paired.contains(half)) {
            continue;
        }
        paired.extend(halves);
        pairs.push((
            block,
            halves,
            ir.declare(block, Node::new(Op::Parameter(one), Type::U64, &[])),
        ));
        for &from in &predecessors[block.index()] {
            pass_joined(&ir, from, block, halves);
        }
    }
    let mut function = ir.finish();
    for (block, halves, whole) in pairs {
        for (half, op) in halves.into_iter().zip([Op::Low, Op::High]) {
            function.demote(block, half, &predecessors[block.index()]);
            function.redefine(half, op, &[whole]);
        }
    }
    function
}

/// Adds an argument to each edge from one block to another.
fn pass_joined(ir: &Builder, from: BlockId, to: BlockId, halves: [Value; 2]) {
    for index in 0..ir.edit(|function| function[from].terminator.edges().len()) {
        let passed = ir.edit(|function| {
            let edge = &function[from].terminator.edges()[index];
            let bound = |half| function.bindings(edge).find(|pair| pair.0 == half);
            halves.map(|half| bound(half).filter(|_| edge.target == to).map(|pair| pair.1))
        });
        if let [Some(low), Some(high)] = passed {
            let whole = ir.in_block(from, || ir.pack(low, high));
            ir.edit(|it| it[from].terminator.edges_mut()[index].arguments.push(whole));
        }
    }
}

/// Whether its low word depends on no operand's high word.
fn carries_upward(node: &Node) -> bool {
    node.ty == Type::U64 && matches!(node.op, Op::Add | Op::Sub | Op::Mul)
}

/// For each value, whether anything depends on its high word.
fn read_high_words(function: &Function) -> Vec<bool> {
    let mut is_read = vec![false; function.value_count()];
    for block in function.reverse_postorder().into_iter().rev() {
        function[block].terminator.uses().for_each(|used| is_read[used.index()] = true);
        for &value in function[block].body.iter().rev() {
            let node = &function[value];
            if node.op != Op::Low && (is_read[value.index()] || !carries_upward(node)) {
                node.arguments().iter().for_each(|used| is_read[used.index()] = true);
            }
        }
    }
    is_read
}

/// Compilers multiply and add in 64 bits where that saves an instruction, with rubbish on top.
struct Halving(Vec<bool>);

impl Rewrite for Halving {
    fn node(&self, Copy { ir, .. }: &Copy, old: Value, node: Node) -> Value {
        match (node.op, node.arguments()) {
            _ if self.0[old.index()] => ir.push(node),
            (Op::Pack, &[low, _]) => ir.zero_extend(low),
            (op, &[a, b]) if carries_upward(&node) => {
                ir.zero_extend(ir.op(op, Type::U32, &[ir.low(a), ir.low(b)]))
            }
            _ => ir.push(node),
        }
    }
}
