//! Finds dead code and redundant block parameters.

use crate::ir::{BlockId, Function, Incoming, Node, Op, Value};

pub(super) struct Pruning {
    /// For a copy, or a parameter that only ever receives one value, that value; else the value
    /// itself.
    same_as: Vec<Value>,
    live: Vec<bool>,
    /// For each block, how many edges lead there.
    pub entries: Vec<u32>,
}

impl Pruning {
    pub fn of(function: &Function) -> Self {
        let order = function.reverse_postorder();
        let incoming = Incoming::of(function, &order);
        let original = |(value, node): (Value, &Node)| match node.op {
            Op::Same => node.arguments()[0],
            _ => value,
        };
        let mut pruning = Pruning {
            same_as: function.values().map(original).collect(),
            live: vec![false; function.value_count()],
            entries: function.block_ids().map(|it| incoming.edges(it).len() as u32).collect(),
        };
        pruning.merge_parameters(function, &order, &incoming);
        pruning.mark_live(function, &order, &incoming);
        pruning
    }

    pub fn keeps(&self, value: Value) -> bool {
        self.live[value.index()]
    }

    /// The value that stands for this one.
    pub fn substitute(&self, mut value: Value) -> Value {
        while self.same_as[value.index()] != value {
            value = self.same_as[value.index()];
        }
        value
    }

    fn merge_parameters(&mut self, function: &Function, order: &[BlockId], incoming: &Incoming) {
        let mut left: Vec<_> = order.iter().flat_map(|&it| &function[it].parameters).collect();
        let mut count = 0;
        while std::mem::replace(&mut count, left.len()) != left.len() {
            left.retain(|&&parameter| {
                let only = {
                    let sources = incoming.arguments(parameter).map(|it| self.shorten(it));
                    let mut sources = sources.filter(|&source| source != parameter);
                    sources.next().filter(|&first| sources.all(|source| source == first))
                };
                self.same_as[parameter.index()] = only.unwrap_or(parameter);
                only.is_none()
            });
        }
    }

    /// As `substitute`, and makes the way shorter for the next time.
    fn shorten(&mut self, mut value: Value) -> Value {
        let last = self.substitute(value);
        while value != last {
            value = std::mem::replace(&mut self.same_as[value.index()], last);
        }
        last
    }

    fn mark_live(&mut self, function: &Function, order: &[BlockId], incoming: &Incoming) {
        let mut needed = Vec::new();
        for block in order.iter().map(|&block| &function[block]) {
            needed.extend(block.body.iter().filter(|&&value| function[value].op.has_effect()));
            needed.extend(block.terminator.condition());
        }
        while let Some(value) = needed.pop() {
            let value = self.shorten(value);
            if !std::mem::replace(&mut self.live[value.index()], true) {
                match function[value].op {
                    Op::Parameter(_) => needed.extend(incoming.arguments(value)),
                    _ => needed.extend(function[value].arguments()),
                }
            }
        }
    }
}

/// Prunes a function where it stands, and folds nothing. Analyses want their input so.
pub(crate) fn sweep(mut function: Function) -> Function {
    let pruning = Pruning::of(&function);
    function.retain(|value| pruning.keeps(value), |value| pruning.substitute(value));
    function
}
