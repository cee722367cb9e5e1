//! Removes redundant block parameters and dead code, and folds what that exposes.

use super::rebuild::{Rewrite, rebuild};
use crate::ir::{BlockId, Function, Value};

/// The first round exposes values across blocks, the second drops what folding them left unused,
/// and the third is for the branches that then turned out constant.
const ROUNDS: usize = 3;

pub(crate) fn simplify(mut function: Function) -> Function {
    for _ in 0..ROUNDS {
        function = rebuild(&function, &Pruning::of(&function));
    }
    function
}

struct Pruning {
    /// For a parameter that only ever receives one value, that value; else the value itself.
    same_as: Vec<Value>,
    live: Vec<bool>,
}

impl Pruning {
    fn of(function: &Function) -> Self {
        let order = function.reverse_postorder();
        let mut incoming = vec![Vec::new(); function.value_count()];
        for edge in order.iter().flat_map(|&block| function[block].terminator.edges()) {
            for (parameter, argument) in function.bindings(edge) {
                incoming[parameter.index()].push(argument);
            }
        }
        let mut pruning = Pruning {
            same_as: function.values().map(|(value, _)| value).collect(),
            live: vec![false; function.value_count()],
        };
        pruning.merge_parameters(function, &order, &incoming);
        pruning.mark_live(function, &order, &incoming);
        pruning
    }

    fn merge_parameters(
        &mut self,
        function: &Function,
        order: &[BlockId],
        incoming: &[Vec<Value>],
    ) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &parameter in order.iter().flat_map(|&block| &function[block].parameters) {
                let mut sources = incoming[parameter.index()]
                    .iter()
                    .map(|&source| self.substitute(source))
                    .filter(|&source| source != parameter);
                if self.same_as[parameter.index()] == parameter
                    && let Some(first) = sources.next()
                    && sources.all(|source| source == first)
                {
                    self.same_as[parameter.index()] = first;
                    changed = true;
                }
            }
        }
    }

    fn mark_live(&mut self, function: &Function, order: &[BlockId], incoming: &[Vec<Value>]) {
        let mut needed = Vec::new();
        for block in order.iter().map(|&block| &function[block]) {
            needed.extend(block.body.iter().filter(|&&value| function[value].op.has_effect()));
            needed.extend(block.terminator.condition());
        }
        while let Some(value) = needed.pop() {
            let value = self.substitute(value);
            if !std::mem::replace(&mut self.live[value.index()], true) {
                needed.extend(function[value].arguments());
                needed.extend(&incoming[value.index()]);
            }
        }
    }
}

impl Rewrite for Pruning {
    fn keeps(&self, value: Value) -> bool {
        self.live[value.index()]
    }

    fn substitute(&self, mut value: Value) -> Value {
        while self.same_as[value.index()] != value {
            value = self.same_as[value.index()];
        }
        value
    }
}
