//! Loads for helper pixels. lavapipe 22 gives them zeros from memory, which their quads would then
//! take derivatives of. So on a processor the covered pixels load for all four.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::prune::sweep;
use super::quads::from_quad;
use super::rebuild::{Copy, Rewrite, rebuild};
use crate::ir::{
    Access, BlockId, Builder, Flow, Function, Given, Input, Neighbour, Node, Op, QUAD, Scope,
    Sharing, Space, Terminator, Value,
};

/// The function has been lowered. `None` if it loads where a quad may have parted, which under the exact
/// mapping none does.
pub(crate) fn load_for_helpers(function: Function, is_exact: bool) -> Option<Function> {
    let (flow, mut matters) = (Flow::of(&function), vec![false; function.value_count()]);
    let has_quads =
        |block: &&BlockId| function[**block].body.iter().any(|&it| function[it].op.is_of_quad());
    let mut waiting = Vec::from_iter(flow.order.iter().filter(has_quads).copied());
    if waiting.is_empty() {
        return Some(function);
    }
    let mut leads_to_quads = vec![false; function.block_count()];
    while let Some(block) = waiting.pop() {
        let earlier = flow.predecessors[block.index()].iter();
        waiting
            .extend(earlier.filter(|it| !std::mem::replace(&mut leads_to_quads[it.index()], true)));
    }
    let together = opening(&function, &flow);
    for &block in &flow.order {
        let body = &function[block].body;
        let last = body.iter().rposition(|&it| function[it].op.is_of_quad()).unwrap_or(0);
        let before = if leads_to_quads[block.index()] { body } else { &body[..last] };
        for &load in before.iter().filter(|&&it| is_load(function[it].op)) {
            (is_exact || together.contains(&block)).then_some(())?;
            matters[load.index()] = true;
        }
    }
    Some(sweep(rebuild(
        &function,
        &Sharer { function: &function, matters, inputs: RefCell::default() },
    )))
}

/// A helper loses nothing by not seeing a flag.
fn is_load(op: Op) -> bool {
    matches!(op, Op::Load(it) if matches!(it.space, Space::Global | Space::Host) && !matches!(it.sharing, Sharing::Host | Sharing::Hint))
}

/// The blocks before the first branch that does more than stop.
fn opening(function: &Function, flow: &Flow) -> Vec<BlockId> {
    let mut blocks = vec![BlockId::ENTRY];
    loop {
        let goes_on = |it: &BlockId| !matches!(function[*it].terminator, Terminator::Stop);
        match Vec::from_iter(function[blocks[blocks.len() - 1]].successors().filter(goes_on))[..] {
            [next] if flow.predecessors[next.index()].len() == 1 => blocks.push(next),
            _ => return blocks,
        }
    }
}

struct Sharer<'a> {
    function: &'a Function,
    matters: Vec<bool>,
    /// Those that may be loaded too.
    inputs: RefCell<FxHashMap<Value, Value>>,
}

/// What the covered pixels of the quad agree on.
fn shared(ir: &Builder, value: Value) -> Value {
    let own = ir.select(ir.eq(ir.given(Given::IsHelper), 0), value, 0);
    each_word(ir, own, |word| {
        [1, 2]
            .into_iter()
            .fold(word, |it, bits| ir.or(it, ir.unary(Op::Quad(Neighbour::Across(bits)), it)))
    })
}

fn each_word(ir: &Builder, value: Value, change: impl FnMut(Value) -> Value) -> Value {
    ir.words(value).into_iter().map(change).reduce(|low, high| ir.pack(low, high)).unwrap_or(value)
}

impl Rewrite for Sharer<'_> {
    fn start(&self, ir: &Builder) {
        for (value, node) in self.function.values() {
            if let Op::Input(input @ (Input::UserData(_) | Input::Argument { .. })) = node.op {
                self.inputs.borrow_mut().insert(value, shared(ir, ir.input(input)));
            }
        }
    }

    fn replace(&self, _: &Builder, _: BlockId, value: Value) -> Option<Value> {
        self.inputs.borrow().get(&value).copied()
    }

    fn node(&self, Copy { ir, .. }: &Copy, old: Value, node: Node) -> Value {
        let (Op::Load(access), &[address], true) =
            (node.op, node.arguments(), self.matters[old.index()])
        else {
            return ir.push(node);
        };
        let load = |address| shared(ir, ir.load(Access { starts_line: false, ..access }, address));
        if access.by == Scope::Wave {
            return load(address);
        }
        let of =
            |lane: u32| load(each_word(ir, address, |it| from_quad(ir, it, ir.u32(lane), None)));
        (1..QUAD).fold(of(0), |rest, lane| {
            ir.select(ir.eq(ir.input(Input::Workitem), lane), of(lane), rest)
        })
    }
}
