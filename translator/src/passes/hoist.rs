//! Leaves to the host what is the same throughout a draw or a dispatch.
//!
//! A card has scalar loads and a scalar unit for that. A host's invocation would follow pointers and
//! check ranges before its first useful operation.

use std::cell::RefCell;

use super::prune::sweep;
use super::rebuild::{Copy, Rewrite, rebuild};
use crate::analysis::Facts;
use crate::ir::{BlockId, Builder, Extent, Flow, Function, Input, Node, Op, Space, Type, Value};
use crate::preamble::{Constants, Invariants};

/// Every device has room for a uniform buffer of 16 KiB.
const MAX_WORDS: usize = 4095;

/// The function has been swept. `None` if there is too much to hoist.
pub(crate) fn hoist(function: &Function) -> Option<(Function, Constants)> {
    let writes = |(_, node): (Value, &Node)| {
        node.op.has_effect() && node.op.access().is_some_and(|it| it.space == Space::Global)
    };
    let hoister = Hoister {
        function,
        facts: Facts::of(function, &Flow::of(function), &[]),
        invariants: RefCell::new(Invariants::of(function, !function.values().any(writes))),
        words: RefCell::default(),
        denied: RefCell::default(),
        checks: RefCell::default(),
    };
    // Each invariant value becomes an input, and then those that nothing reads are dropped.
    let mut marked = sweep(rebuild(function, &hoister));
    let (mut invariants, all) = (hoister.invariants.into_inner(), hoister.words.into_inner());
    let mut words = Vec::new();
    for (value, node) in marked.clone().values() {
        if let Op::Input(Input::Hoisted(index)) = node.op {
            let (old, bit) = all[index as usize];
            marked.renumber(value, Input::Hoisted(words.len() as u32));
            words.push((invariants.step(old), bit));
        }
    }
    let denied = hoister.denied.into_inner().into_iter().map(|it| invariants.step(it)).collect();
    let steps =
        |(extent, operands): (_, [Value; 2])| (extent, operands.map(|it| invariants.step(it)));
    let checks = hoister.checks.into_inner().into_iter().map(steps).collect();
    (words.len() <= MAX_WORDS)
        .then_some((marked, Constants { preamble: invariants.preamble, words, denied, checks }))
}

struct Hoister<'a> {
    function: &'a Function,
    facts: Facts,
    invariants: RefCell<Invariants<'a>>,
    /// Each as a value and its first bit there.
    words: RefCell<Vec<(Value, u32)>>,
    /// The conditions of faults that the host looks out for.
    denied: RefCell<Vec<Value>>,
    /// The checks that it makes, with their conditions and addresses.
    checks: RefCell<Vec<(Extent, [Value; 2])>>,
}

impl Hoister<'_> {
    fn input(&self, ir: &Builder, old: Value) -> Value {
        let (ty, words) = (self.function[old].ty, &mut *self.words.borrow_mut());
        let mut word = |bit| {
            words.push((old, bit));
            ir.input(Input::Hoisted(words.len() as u32 - 1))
        };
        let bits = match ty {
            Type::Bool => return ir.ne(word(0), 0),
            Type::U64 if self.facts.most(old) <= u32::MAX.into() => ir.zero_extend(word(0)),
            Type::U64 | Type::F64 => ir.pack(word(0), word(32)),
            _ => word(0),
        };
        if ty.is_float() { ir.bitcast(bits) } else { bits }
    }
}

impl Rewrite for Hoister<'_> {
    fn node(&self, Copy { ir, .. }: &Copy, old: Value, node: Node) -> Value {
        let is_invariant = |it: &Value| self.invariants.borrow().has(*it);
        if matches!(node.op, Op::Fault(_)) {
            let happens = self.function[old].arguments()[0];
            let parts = self.function.operands::<2>(happens, Op::And).into_iter().flatten();
            if let Some(cause) = [happens].into_iter().chain(parts).find(is_invariant) {
                self.denied.borrow_mut().push(cause);
                return ir.bool(false);
            }
        }
        if let (Op::Check(extent), &[condition, address]) =
            (node.op, self.function[old].arguments())
            && is_invariant(&old)
        {
            self.checks.borrow_mut().push((extent, [condition, address]));
        }
        // These cost nothing, and folds look for them.
        let is_free = matches!(node.op, Op::Bitcast | Op::Pack | Op::Low | Op::High | Op::Not);
        if is_invariant(&old) && !is_free { self.input(ir, old) } else { ir.push(node) }
    }

    fn replace(&self, ir: &Builder, _: BlockId, value: Value) -> Option<Value> {
        let is_word = matches!(self.function[value].op, Op::Input(Input::UserData(_)));
        let known = || self.words.borrow().iter().position(|&it| it == (value, 0));
        is_word.then(|| {
            known().map_or_else(|| self.input(ir, value), |at| ir.input(Input::Hoisted(at as u32)))
        })
    }
}
