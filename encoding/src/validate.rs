//! Checks a table that came from a file, so that the engine can rely on its shape.

use crate::table::{Common, Family, Field, Kind, Meaning, OperandEntry, Relation};
use crate::{Bits, Value};

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Entries in a list that is searched once for each entry of another.
const MAX_ENTRIES: usize = 256;

fn few(what: &str, count: usize) -> Result<(), String> {
    require(count <= MAX_ENTRIES, || {
        format!("there are {count} {what}, and the limit is {MAX_ENTRIES}")
    })
}

fn positions(owner: &str, bits: &[u8], end: usize) -> Result<(), String> {
    require(bits.len() <= 32 && bits.iter().all(|&bit| usize::from(bit) < end), || {
        format!("{owner} has more than 32 bits, or one at or past position {end}")
    })
}

fn field(owner: &str, field: &Field, common: &Common) -> Result<(), String> {
    positions(owner, &field.bits, 8 * Bits::MAX_BYTES)?;
    require(field.scale != 0, || format!("{owner} has the scale 0"))?;
    require(field.kind != Kind::Structured || common.notation(&field.notation).is_some(), || {
        format!("{owner} has the unknown notation \"{}\"", field.notation)
    })
}

fn operand(entry: &OperandEntry, common: &Common) -> Result<(), String> {
    let owner = format!("the operand {}", entry.name);
    field(&owner, &entry.field, common)?;
    let is_register = matches!(entry.field.kind, Kind::Vector | Kind::Source);
    require(is_register == entry.registers.is_some(), || {
        format!("{owner} needs \"registers\" exactly if its kind is vector or source")
    })?;
    for (_, toggle) in entry.toggles() {
        positions(&owner, &toggle.bits, 8 * Bits::MAX_BYTES)?;
    }
    let Some(registers) = &entry.registers else { return Ok(()) };
    if let Some(rule) = &registers.count_rule {
        require(rule.bits.len() < 16 && rule.counts.len() == 1 << rule.bits.len(), || {
            format!("{owner} needs one count for each value of its rule's bits")
        })?;
    }
    let fits = |word: u8| usize::from(word) < Bits::MAX_BYTES / 4;
    require(registers.literal.as_ref().is_none_or(|it| fits(it.word) && it.width <= 32), || {
        format!("{owner} has a literal outside any instruction")
    })
}

/// The values that the code at `offset` in a run can be read as.
fn meanings(run: &Meaning, offset: u16) -> impl Iterator<Item = Value<'_>> {
    let (value, pair) = match run {
        &Meaning::Registers { file } => (Value::Register { file, index: offset, count: 1 }, None),
        Meaning::Integers { first, step } => {
            (Value::Integer(first.wrapping_add(step * i32::from(offset))), None)
        }
        &Meaning::Float { value, .. } => (Value::Float(value), None),
        Meaning::Special { single, pair } => {
            (Value::Special { name: single, count: 1 }, pair.as_deref())
        }
        Meaning::Literal => (Value::Literal(0), None),
    };
    std::iter::once(value).chain(pair.map(|name| Value::Special { name, count: 2 }))
}

impl Common {
    pub(crate) fn validate(&self) -> Result<(), String> {
        few("runs of source codes", self.sources.len())?;
        few("notations", self.notations.len())?;
        positions("the literal", &self.literal_bits, 32)?;
        let end = |run: &crate::table::Source| u32::from(run.code) + u32::from(run.length);
        let ascending = self.sources.windows(2).all(|runs| end(&runs[0]) <= runs[1].code.into());
        require(ascending, || "the source codes overlap or are out of order".to_owned())?;
        let unit_steps = self.sources.iter().all(|run| match run.meaning {
            Meaning::Integers { step, .. } => step.unsigned_abs() == 1,
            _ => true,
        });
        require(unit_steps, || "inline integers must step by 1 or -1".to_owned())?;
        for run in &self.sources {
            let code = u32::from(run.code);
            let repeated = (0..run.length).find(|&offset| {
                meanings(&run.meaning, offset)
                    .any(|it| self.code_of(it) != Some(code + u32::from(offset)))
            });
            require(repeated.is_none(), || {
                format!("the source codes from {code} on mean the same as others")
            })?;
        }
        for notation in &self.notations {
            for part in notation.spellings.iter().flat_map(|spelling| spelling.parts.iter()) {
                positions(&format!("{} of {}", part.name, notation.name), &part.bits, 32)?;
            }
        }
        Ok(())
    }
}

impl Relation {
    /// Its names become paths and Rust identifiers.
    pub(crate) fn validate(&self, target: &str) -> Result<(), String> {
        require(self.target == target, || format!("it is about {:?}, not {target}", self.target))?;
        let (drops, borrows) = (&self.changes.drops, &self.changes.borrows);
        few("selections of forms", drops.len() + borrows.len())?;
        let selected = drops.iter().chain(borrows).flat_map(|it| [&*it.target, &it.family]);
        for name in selected.chain([target, &self.nearest]) {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
            require(!name.is_empty() && name.bytes().all(is_plain), || {
                format!("{name:?} is no name")
            })?;
        }
        Ok(())
    }
}

impl Family {
    pub(crate) fn validate(&self, common: &Common) -> Result<(), String> {
        positions("the opcode", &self.opcode_bits, 8 * Bits::MAX_BYTES)?;
        self.operands.iter().try_for_each(|entry| operand(entry, common))?;
        for entry in &self.modifiers {
            let owner = format!("the modifier {}", entry.name);
            require(entry.toggles().len() <= 32, || format!("{owner} has over 32 elements"))?;
            entry.field().into_iter().try_for_each(|it| field(&owner, it, common))?;
        }
        for (at, layout) in self.layouts.iter().enumerate() {
            few(
                "operands and modifiers in a layout",
                layout.operands.len() + layout.modifiers.len(),
            )?;
            let size = usize::from(layout.size);
            require((4..=Bits::MAX_BYTES).contains(&size) && size % 4 == 0, || {
                format!("layout {at} has the size {size}")
            })?;
            let within = |list: &[u16], end| list.iter().all(|&index| usize::from(index) < end);
            let known = within(&layout.operands, self.operands.len())
                && within(&layout.modifiers, self.modifiers.len());
            require(known, || format!("layout {at} has an unknown operand or modifier"))?;
            require(Bits::first_bytes(size).contains(self.field_bits(layout)), || {
                format!("layout {at} has a field past its end")
            })?;
        }
        require(self.forms.len() <= u16::MAX.into(), || {
            format!("there are more forms than the limit of {}", u16::MAX)
        })?;
        for form in &self.forms {
            require(usize::from(form.layout) < self.layouts.len(), || {
                format!("{} has the unknown layout {}", form.mnemonic, form.layout)
            })?;
            require(form.bits.gather(&self.opcode_bits) == form.opcode, || {
                format!("the opcode of {} is not the one in its bits", form.mnemonic)
            })?;
        }
        require(self.forms.is_sorted_by_key(|form| form.opcode), || {
            "the forms are not in the order of their opcodes".to_owned()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_second_run_from(first: i32) -> Result<(), String> {
        let run = |code, first| serde_json::json!({"code": code, "length": 4, "means": "integers", "first": first, "step": 1});
        let common = serde_json::json!({
            "version": 1, "target": "", "assembler": "", "wave": "wave64", "literal_bits": [],
            "sources": [run(0, 0), run(4, first)], "notations": [],
        });
        serde_json::from_value::<Common>(common).unwrap().validate()
    }

    #[test]
    fn two_codes_may_not_mean_the_same() {
        assert_eq!(with_second_run_from(4), Ok(()));
        assert_eq!(
            with_second_run_from(3).unwrap_err(),
            "the source codes from 4 on mean the same as others"
        );
    }
}
