//! Finds the values that can differ between lanes.

use std::ops::Index;

use super::{Function, Node, Op, Scope, Value};

/// The scope of each value. Branches never diverge, so only data makes a value vary.
pub(crate) struct Scopes(Vec<Scope>);

impl Scopes {
    pub(super) fn with_capacity(room: usize) -> Self {
        Scopes(Vec::with_capacity(room))
    }

    pub fn of(function: &Function) -> Self {
        if function.lanes() == 1 {
            return Scopes(vec![Scope::Wave; function.value_count()]);
        }
        let start = |op| match op {
            Op::Input(input) if input.differs_between_lanes() => Scope::Lane,
            _ => Scope::Wave,
        };
        let mut scopes = Scopes(function.values().map(|(_, node)| start(node.op)).collect());
        let order = function.reverse_postorder();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &order {
                for &value in &function[block].body {
                    scopes.0[value.index()] = scopes.of_node(&function[value]);
                }
                for edge in function[block].terminator.edges() {
                    for (parameter, argument) in function.bindings(edge) {
                        if (scopes[parameter], scopes[argument]) == (Scope::Wave, Scope::Lane) {
                            scopes.0[parameter.index()] = Scope::Lane;
                            changed = true;
                        }
                    }
                }
            }
        }
        scopes
    }

    /// Adds the next value, taking a parameter's scope as it is declared.
    pub(super) fn push(&mut self, node: &Node) {
        self.0.push(self.of_node(node));
    }

    fn of_node(&self, node: &Node) -> Scope {
        match node.op {
            Op::Parameter(scope) => scope,
            Op::Ballot | Op::Any | Op::ReadLane => Scope::Wave,
            Op::LaneBit | Op::Image(_) => Scope::Lane,
            Op::Input(input) if input.differs_between_lanes() => Scope::Lane,
            op => op.access().map_or_else(|| self.widest(node.arguments()), |it| it.by),
        }
    }

    pub fn widest(&self, values: &[Value]) -> Scope {
        let varies = values.iter().any(|&value| self[value] == Scope::Lane);
        if varies { Scope::Lane } else { Scope::Wave }
    }
}

impl Index<Value> for Scopes {
    type Output = Scope;

    fn index(&self, value: Value) -> &Scope {
        &self.0[value.index()]
    }
}
