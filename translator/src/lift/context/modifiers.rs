//! An instruction's modifiers, by name, and which of them have been read.

use std::sync::OnceLock;

use wavelift_decoder::{Bits, Instruction, Modifier, ModifierValue, Structured, Target};

/// A modifier that the form does not have reads as its default.
pub(in crate::lift) struct Modifiers(Vec<Tracked>);

struct Tracked {
    modifier: Modifier<'static>,
    /// The elements of a list that have been read, or all ones.
    taken: u32,
}

impl Modifiers {
    pub(super) fn of(instruction: &Instruction<'static>) -> Self {
        Modifiers(instruction.modifiers().map(|modifier| Tracked { modifier, taken: 0 }).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|tracked| tracked.modifier.name == name)
    }

    /// Marks `elements` as read if `read` understands the value.
    fn take<T>(
        &mut self,
        name: &str,
        elements: u32,
        read: impl FnOnce(ModifierValue<'static>) -> Option<T>,
    ) -> Option<T> {
        let tracked = self.0.iter_mut().find(|tracked| tracked.modifier.name == name)?;
        read(tracked.modifier.value).inspect(|_| tracked.taken |= elements)
    }

    /// Takes one that is known to change nothing, or whose meaning shows in the operands.
    pub fn accept(&mut self, name: &str) {
        self.take(name, u32::MAX, Some);
    }

    /// Forgets one that changes nothing, so that it reads as its default.
    pub fn discard(&mut self, name: &str) {
        self.0.retain(|tracked| tracked.modifier.name != name);
    }

    pub fn flag(&mut self, name: &str) -> bool {
        let read =
            |value| if let ModifierValue::Flag(is_set) = value { Some(is_set) } else { None };
        self.take(name, u32::MAX, read).unwrap_or(false)
    }

    pub fn number(&mut self, name: &str) -> i64 {
        let read = |value| if let ModifierValue::Number(it) = value { Some(it) } else { None };
        self.take(name, u32::MAX, read).unwrap_or(0)
    }

    /// The whole spelling, which is empty if the text leaves it out.
    pub fn choice(&mut self, name: &str) -> Option<&'static str> {
        let read = |value| if let ModifierValue::Choice(it) = value { Some(it) } else { None };
        self.take(name, u32::MAX, read)
    }

    pub fn structured(&mut self, name: &str) -> Option<Structured<'static>> {
        let read = |value| if let ModifierValue::Structured(it) = value { Some(it) } else { None };
        self.take(name, u32::MAX, read)
    }

    /// One element of a list such as `op_sel`.
    pub fn element(&mut self, name: &str, index: usize) -> bool {
        let read = |value| match value {
            ModifierValue::List { bits, length } if index < length.into() => {
                Some(bits >> index & 1 != 0)
            }
            _ => None,
        };
        self.take(name, 1 << index, read).unwrap_or(default_elements(name) != 0)
    }

    /// The first that is set, in whole or in part, and has not been read.
    pub(super) fn unread(&self) -> Option<&'static str> {
        let is_unread = |Tracked { modifier, taken }: &&Tracked| match modifier.value {
            ModifierValue::List { bits, length } => {
                (bits ^ default_elements(modifier.name)) & !taken & !(u32::MAX << length) != 0
            }
            _ => !modifier.is_default && *taken == 0,
        };
        self.0.iter().find(is_unread).map(|tracked| tracked.modifier.name)
    }
}

/// The elements that select and change nothing: a high result comes from high halves.
fn default_elements(name: &str) -> u32 {
    if name == "op_sel_hi" { u32::MAX } else { 0 }
}

/// For a packed instruction with two sources, where a third would have its `op_sel_hi`. Assemblers
/// differ in what they write there, and it selects nothing.
pub(super) fn absent_selector(target: Target, instruction: &Instruction) -> Bits {
    static PLACES: [OnceLock<Bits>; Target::ALL.len()] = [const { OnceLock::new() }; _];
    let selectors = |it: &Instruction| match it.modifier("op_sel_hi")?.value {
        ModifierValue::List { bits, length } => Some((bits, length)),
        _ => None,
    };
    let third = |example: Instruction| {
        let (bits, length @ 3) = selectors(&example)? else { return None };
        let flipped = ModifierValue::List { bits: bits ^ 1 << 2, length };
        let other = example.with_modifier("op_sel_hi", flipped).ok()?;
        let [a, b] = [example, other].map(|it| Bits::from_bytes(&it.bytes().collect::<Vec<_>>()));
        Some(a ^ b)
    };
    match selectors(instruction) {
        Some((_, 2)) => *PLACES[target.solved() as usize]
            .get_or_init(|| target.solved().examples().find_map(third).unwrap_or_default()),
        _ => Bits::default(),
    }
}
