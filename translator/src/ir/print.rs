//! The IR as text. `%` marks a value of the whole wave and `$` one of each lane. The margin has the
//! offset of each operation's guest instruction.

use std::fmt::{self, Display, Formatter};

use super::{Access, BlockId, Edge, Extent, Function, Op, Scope, Scopes, Terminator, Value};

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "block{}", self.0)
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:?} {:?}, shared by {:?}", self.space, self.width, self.sharing)?;
        if self.offset > 0 {
            write!(f, ", +{}", self.offset)?;
        }
        if self.bank > 0 {
            write!(f, ", bank {}", self.bank)?;
        }
        let notes = [(self.starts_line, ", starts a line"), (self.is_alternative, ", alternative")];
        notes.iter().filter(|(holds, _)| *holds).try_for_each(|(_, note)| f.write_str(note))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Op::Load(access) => write!(f, "Load({access})"),
            Op::GuestLoad(access) => write!(f, "GuestLoad({access})"),
            Op::Store(access) => write!(f, "Store({access})"),
            Op::Atomic(kind, access) => write!(f, "Atomic{kind:?}({access})"),
            Op::Check(Extent { space, bytes, alignment, is_done, .. }) => {
                let done = if *is_done { ", done" } else { "" };
                write!(f, "Check({space:?}, {bytes} bytes, aligned to {alignment}{done})")
            }
            other => write!(f, "{other:?}"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let scopes = Scopes::of(self);
        let name = |value: Value| match (self[value].op, scopes[value]) {
            (Op::Constant(bits), _) => format!("{bits:#x}"),
            (Op::Input(input), _) => format!("{input:?}"),
            (_, Scope::Wave) => format!("%{}", value.0),
            (_, Scope::Lane) => format!("${}", value.0),
        };
        let list = |values: &[Value]| {
            values.iter().map(|&value| name(value)).collect::<Vec<_>>().join(", ")
        };
        let edge = |edge: &Edge| format!("{}({})", edge.target, list(&edge.arguments));
        for id in self.reverse_postorder() {
            let block = &self[id];
            writeln!(f, "{id}({}):", list(&block.parameters))?;
            for &value in &block.body {
                let node = &self[value];
                let arguments = list(node.arguments());
                let offset = self.source(value).offset();
                let place = offset.map(|offset| format!("{offset:#x}")).unwrap_or_default();
                let line = format!("{}: {:?} = {} {arguments}", name(value), node.ty, node.op);
                writeln!(f, "{place:>8}  {}", line.trim_end())?;
            }
            match &block.terminator {
                Terminator::Return => writeln!(f, "          return")?,
                Terminator::Stop => writeln!(f, "          stop")?,
                Terminator::Barrier(to) => writeln!(f, "          barrier {}", edge(to))?,
                Terminator::Jump(to) => writeln!(f, "          jump {}", edge(to))?,
                Terminator::Branch(condition, [taken, other]) => {
                    let condition = name(*condition);
                    writeln!(f, "          branch {condition}, {}, {}", edge(taken), edge(other))?;
                }
            }
        }
        Ok(())
    }
}
