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
        let mut entries = vec![0; function.block_count()];
        order
            .iter()
            .flat_map(|&it| function[it].successors())
            .for_each(|it| entries[it.index()] += 1);
        let original = |(value, node): (Value, &Node)| match node.op {
            Op::Same => node.arguments()[0],
            _ => value,
        };
        let same_as = function.values().map(original).collect();
        let mut pruning =
            Pruning { same_as, live: vec![function.is_swept(); function.value_count()], entries };
        if !function.is_swept() {
            let incoming = Incoming::of(function, &order);
            pruning.merge_parameters(function, &order, &incoming);
            pruning.mark_live(function, &order, &incoming);
        }
        pruning
    }

    pub fn keeps(&self, value: Value) -> bool {
        self.live[value.index()]
    }

    pub fn live_count(&self) -> usize {
        self.live.iter().filter(|&&is_live| is_live).count()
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
        // Going backwards, a value's uses come before it. What a parameter needs is followed at once.
        let mut late = Vec::<Value>::new();
        for block in order.iter().rev().map(|&block| &function[block]) {
            block.terminator.condition().into_iter().for_each(|it| _ = self.mark(it));
            for &value in block.body.iter().rev() {
                let node = &function[value];
                if self.live[value.index()] || node.op.has_effect() {
                    self.live[value.index()] = true;
                    node.arguments().iter().for_each(|&it| _ = self.mark(it));
                }
            }
            late.extend(block.parameters.iter().filter(|it| self.live[it.index()]));
            while let Some(value) = late.pop() {
                match function[value].op {
                    Op::Parameter(_) => {
                        late.extend(incoming.arguments(value).filter_map(|it| self.mark(it)))
                    }
                    _ => late
                        .extend(function[value].arguments().iter().filter_map(|&it| self.mark(it))),
                }
            }
        }
    }

    /// Gives the value that is marked, if that is news.
    fn mark(&mut self, value: Value) -> Option<Value> {
        let value = self.shorten(value);
        (!std::mem::replace(&mut self.live[value.index()], true)).then_some(value)
    }
}

/// Prunes a function where it stands, and folds nothing. Analyses want their input so.
pub(crate) fn sweep(mut function: Function) -> Function {
    if function.is_swept() {
        return function;
    }
    let pruning = Pruning::of(&function);
    function.retain(|value| pruning.keeps(value), |value| pruning.substitute(value));
    function
}
