//! Follows the low words of code addresses through scalar registers and their spills.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use wavelift_decoder::Opcode::*;
use wavelift_decoder::{File, Instruction, ModifierValue, Value};

use crate::lift::Generation;
use crate::lift::graph::Offset;
use crate::{Layout, Register, Source};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    Code(Offset),
    /// Where the function was called from.
    Return,
}

/// What holds a scalar in each of its lanes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Register(Register),
    /// A word of the stack, by a scalar register and an offset from it.
    Stack(Option<Register>, i64),
}

/// A holder and a lane, which is zero for a scalar register.
type Slot = (Holder, u8);

#[derive(Clone, Default)]
pub(super) struct Hints(BTreeMap<Slot, Hint>);

fn scalar(register: Register) -> Slot {
    (Holder::Register(register), 0)
}

fn registers(instruction: &Instruction, index: usize) -> Vec<Register> {
    let run = |first: u16, count: u8, register: fn(u8) -> Register| {
        (first..first + u16::from(count)).filter_map(|n| n.try_into().ok().map(register)).collect()
    };
    match instruction.operand(index).map(|operand| operand.value) {
        Some(Value::Register { file: File::Scalar, index, count }) => {
            run(index, count, Register::Scalar)
        }
        Some(Value::Register { file: File::Vector, index, count }) => {
            run(index, count, Register::Vector)
        }
        Some(Value::Special { name: "vcc", .. }) => vec![Register::VccLo, Register::VccHi],
        Some(Value::Special { name, .. }) => Register::named(name).into_iter().collect(),
        _ => Vec::new(),
    }
}

pub(super) fn first_register(instruction: &Instruction, index: usize) -> Option<Register> {
    registers(instruction, index).first().copied()
}

fn constant(instruction: &Instruction, index: usize) -> Option<u32> {
    match instruction.operand(index)?.value {
        Value::Integer(number) => Some(number as u32),
        Value::Literal(word) => Some(word),
        Value::Immediate(number) => Some(number as u32),
        _ => None,
    }
}

fn escape(hint: Hint, escaped: &mut BTreeSet<Offset>) {
    if let Hint::Code(offset) = hint {
        escaped.insert(offset);
    }
}

impl Hints {
    pub fn at_start(layout: &Layout) -> Self {
        let hint = |&(register, source): &(Register, Source)| match source {
            Source::CodeLow(offset) => Some((scalar(register), Hint::Code(offset))),
            _ => None,
        };
        Hints(layout.inputs.iter().filter_map(hint).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn of(&self, register: Register) -> Option<Hint> {
        self.0.get(&scalar(register)).copied()
    }

    /// What holds of both, or `None` if that is all of `self`.
    pub fn common(&self, other: &Hints, escaped: &mut BTreeSet<Offset>) -> Option<Hints> {
        for (one, another) in [(self, other), (other, self)] {
            let lost = one.0.iter().filter(|&(slot, hint)| another.0.get(slot) != Some(hint));
            lost.for_each(|(_, &hint)| escape(hint, escaped));
        }
        let mut common = self.clone();
        common.0.retain(|slot, hint| other.0.get(slot) == Some(hint));
        (common.0.len() < self.0.len()).then_some(common)
    }

    pub fn without(&self, register: Option<Register>) -> Hints {
        let mut rest = self.clone();
        rest.0.retain(|&slot, _| Some(slot) != register.map(scalar));
        rest
    }

    pub fn for_callee(&self, link: Option<Register>) -> Hints {
        let is_passed = |&(&(holder, _), &hint): &(&Slot, &Hint)| {
            hint != Hint::Return && matches!(holder, Holder::Register(it) if !it.is_vector())
        };
        let passed = self.0.iter().filter(is_passed).map(|(&slot, &hint)| (slot, hint));
        Hints(passed.chain(link.map(|link| (scalar(link), Hint::Return))).collect())
    }

    fn lanes(&self, holder: Holder) -> impl Iterator<Item = (u8, Hint)> {
        self.0.range((holder, 0)..=(holder, u8::MAX)).map(|(&(_, lane), &hint)| (lane, hint))
    }

    /// Changes them as the instruction at `at` does.
    pub fn follow(
        self: &mut Rc<Self>,
        at: Offset,
        instruction: &Instruction,
        layout: &Layout,
        escaped: &mut BTreeSet<Offset>,
    ) {
        let changes = self.tracked(at, instruction, layout).unwrap_or_else(|| {
            let mut cleared = Vec::new();
            for (index, operand) in instruction.operands().enumerate() {
                for holder in registers(instruction, index).into_iter().map(Holder::Register) {
                    let is_result = index == 0 || operand.name.contains("dst");
                    for (lane, hint) in self.lanes(holder) {
                        cleared.extend(is_result.then_some(((holder, lane), None)));
                        if !operand.name.contains("dst") {
                            escape(hint, escaped);
                        }
                    }
                }
            }
            cleared
        });
        for (slot, hint) in changes {
            match hint {
                _ if self.0.get(&slot) == hint.as_ref() => {}
                Some(hint) => _ = Rc::make_mut(self).0.insert(slot, hint),
                None => _ = Rc::make_mut(self).0.remove(&slot),
            }
        }
    }

    /// What an instruction that compilers use on addresses writes; `None` for any other.
    fn tracked(
        &self,
        at: Offset,
        instruction: &Instruction,
        layout: &Layout,
    ) -> Option<Vec<(Slot, Option<Hint>)>> {
        let register = |index| first_register(instruction, index);
        let code = |index| match self.of(register(index)?)? {
            Hint::Code(offset) => Some(offset),
            Hint::Return => None,
        };
        let lane =
            |index| Some((Holder::Register(register(index)?), constant(instruction, 2)? as u8));
        let offset = || match instruction.modifier("offset").map(|modifier| modifier.value) {
            Some(ModifierValue::Number(bytes)) => bytes,
            _ => 0,
        };
        // The scalar base is the last operand.
        let stack = || Holder::Stack(register(instruction.operands().count() - 1), offset());
        let copy = |from, to| {
            let cleared = self.lanes(to).map(|(lane, _)| ((to, lane), None));
            cleared.chain(self.lanes(from).map(|(lane, hint)| ((to, lane), Some(hint)))).collect()
        };
        let results = |hint: &dyn Fn(u32) -> Option<Hint>| {
            (0..).zip(registers(instruction, 0)).map(|(n, to)| (scalar(to), hint(n))).collect()
        };
        let low = |offset| results(&|n| (n == 0).then_some(Hint::Code(offset)));
        let target = |at| layout.pointers.iter().find(|row| row.0 == at).map(|row| row.1);
        let generation = Generation::of(layout.target)?;
        Some(match generation.meaning(instruction.opcode()?) {
            SGetpcB64 => low(at + instruction.size() as Offset),
            SAddU32 | SAddI32 => {
                let sum = |a, b| Some(code(a)?.wrapping_add(constant(instruction, b)?));
                low(sum(1, 2).or_else(|| sum(2, 1))?)
            }
            SSubU32 | SSubI32 => low(code(1)?.wrapping_sub(constant(instruction, 2)?)),
            // A loader may have put an address in the literal, which is the last word.
            SMovB32 if matches!(instruction.operand(1)?.value, Value::Literal(_)) => {
                results(&|_| target(at + instruction.size() as Offset - 4).map(Hint::Code))
            }
            SMovB32 | SMovB64 => results(&|n| self.of(*registers(instruction, 1).get(n as usize)?)),
            SLoadDword | SLoadDwordx2 | SLoadDwordx4 => {
                // gfx11 spells an offset of zero as `null`.
                let is_null =
                    instruction.operand(2)?.value == Value::Special { name: "null", count: 1 };
                let units = if is_null { 0 } else { constant(instruction, 2)? };
                let start =
                    code(1)?.wrapping_add(units.wrapping_mul(generation.memory.scalar_offset_unit));
                results(&|n| target(start.wrapping_add(4 * n)).map(Hint::Code))
            }
            VWritelaneB32 => vec![(lane(0)?, register(1).and_then(|from| self.of(from)))],
            VReadlaneB32 => vec![(scalar(register(0)?), self.0.get(&lane(1)?).copied())],
            BufferStoreDword => copy(Holder::Register(register(0)?), stack()),
            ScratchStoreDword => copy(Holder::Register(register(1)?), stack()),
            BufferLoadDword | ScratchLoadDword => copy(stack(), Holder::Register(register(0)?)),
            _ => return None,
        })
    }
}
