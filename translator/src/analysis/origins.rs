//! Which of the host's pointers each address is computed from.
//!
//! Only low words are followed. An address that is such a pointer plus an offset is taken to stay
//! in that pointer's buffer.

use crate::Layout;
use crate::ir::{Flow, Function, Input, Node, Op, Root, Space, Value};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Origin {
    /// A bit for each of the separate buffers, `IMAGE` and `RUNTIME`.
    buffers: u64,
    /// It is one of them plus an offset, and so no pointer from elsewhere.
    is_pointer: bool,
}

const IMAGE: u32 = u64::BITS - 2;

/// What the user data points to, and the buffers that have no bit left. These may be in the image.
const RUNTIME: u32 = u64::BITS - 1;

impl Origin {
    /// What no address has: it is apart from all pointers.
    const NONE: Origin = Origin { buffers: 0, is_pointer: true };

    fn or(self, other: Origin) -> Origin {
        Origin {
            buffers: self.buffers | other.buffers,
            is_pointer: self.is_pointer && other.is_pointer,
        }
    }

    pub fn is_apart_from(self, other: Origin) -> bool {
        let [one, two] = [self, other].map(|it| it.buffers | (it.buffers >> RUNTIME) << IMAGE);
        self == Origin::NONE || other == Origin::NONE || self.or(other).is_pointer && one & two == 0
    }
}

pub(crate) struct Origins {
    roots: Vec<Root>,
    origins: Vec<Origin>,
}

impl Origins {
    pub fn of(function: &Function, flow: &Flow, layout: &Layout) -> Self {
        let roots: Vec<_> = layout.roots().collect();
        let buffer = |input: Input| match input {
            _ if layout.separate_buffers().is_none() => None,
            _ if input == Root::Image.words()[0] => Some(IMAGE),
            Input::UserData(_) => Some(RUNTIME),
            _ => (0..)
                .zip(&roots)
                .find(|(_, root)| root.words()[0] == input)
                .map(|(number, _)| if number < IMAGE { number } else { RUNTIME }),
        };
        let start = |(_, node): (Value, &Node)| match node.op {
            Op::Input(input) => match buffer(input) {
                Some(buffer) => Origin { buffers: 1 << buffer, is_pointer: true },
                None => Origin { buffers: 0, is_pointer: false },
            },
            // The rest are hoped to be pointers until an operand says otherwise.
            op => Origin { buffers: 0, is_pointer: !op.floats() && op.access().is_none() },
        };
        let origins = function.values().map(start).collect();
        let mut this = Origins { roots, origins };
        while this.spread(function, flow) {}
        this
    }

    pub fn get(&self, address: Value) -> Origin {
        self.origins[address.index()]
    }

    /// The buffers that a function may write.
    pub fn written(&self, function: &Function) -> Origin {
        let writes = function.values().filter(|(_, node)| {
            node.op.has_effect() && node.op.access().is_some_and(|it| it.space == Space::Global)
        });
        writes.fold(Origin::NONE, |all, (_, node)| all.or(self.get(node.arguments()[1])))
    }

    /// The one pointer that an address adds an offset to.
    pub fn root(&self, address: Value) -> Option<Root> {
        let Origin { buffers, is_pointer } = self.get(address);
        match buffers.trailing_zeros() {
            _ if !is_pointer || !buffers.is_power_of_two() => None,
            IMAGE => Some(Root::Image),
            RUNTIME => None,
            number => Some(self.roots[number as usize]),
        }
    }

    /// One pass. Gives whether a loop brought news back.
    fn spread(&mut self, function: &Function, flow: &Flow) -> bool {
        let mut changed = false;
        for &block in &flow.order {
            let body = function[block].body.iter();
            for &value in body.filter(|&&it| function[it].op.access().is_none()) {
                let (node, points) = (&function[value], |it: Value| self.get(it).is_pointer);
                let (operands, is_pointer) = match (node.op, node.arguments()) {
                    (Op::Select, &[_, a, b]) => (&node.arguments()[1..], points(a) && points(b)),
                    (Op::Add, all @ &[a, b]) => (all, points(a) || points(b)),
                    (Op::Sub, all @ &[a, b]) => (all, points(a) && self.get(b).buffers == 0),
                    (Op::Low | Op::Pack, all) => (&all[..1], points(all[0])),
                    (_, all) => (all, false),
                };
                let buffers = operands.iter().fold(0, |all, &it| all | self.get(it).buffers);
                self.origins[value.index()] = self.get(value).or(Origin { buffers, is_pointer });
            }
            for edge in function[block].terminator.edges() {
                for (to, from) in function.bindings(edge) {
                    let merged = self.get(to).or(self.get(from));
                    changed |= merged != self.get(to) && flow.leads_back(block, edge.target);
                    self.origins[to.index()] = merged;
                }
            }
        }
        changed
    }
}
