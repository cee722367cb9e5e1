//! What translates of a target's instruction set.

use std::collections::BTreeSet;

use wavelift_decoder::{Instruction, ModifierValue, Target, Value};

use super::context::Context;
use super::wave::Wave;
use crate::ir::Known;
use crate::{Error, Layout, Reason};

/// Each instruction form of a target, and why it is refused if it is. The answer comes from
/// lifting an example. A form is named by its mnemonic, or by that example's text if it shares
/// the mnemonic with a form that translates.
pub fn census(target: Target) -> Result<Vec<(String, Option<Reason>)>, Error> {
    let layout = Layout::new(target);
    let generation = super::check(&layout)?;
    let verdict = |example| {
        let mode = Known::exactly(layout.mode.bits().into());
        (example, Context::lift(&Wave::new(&layout, generation, 0), 0, example, mode).err())
    };
    let verdicts: Vec<_> = target.examples().map(ordinary).map(verdict).collect();
    let translated = verdicts.iter().filter(|(_, reason)| reason.is_none());
    let translated: BTreeSet<_> = translated.map(|(example, _)| example.mnemonic()).collect();
    let named = verdicts.into_iter().map(|(example, reason)| {
        let is_variant = reason.is_some() && translated.contains(example.mnemonic());
        (if is_variant { example.to_string() } else { example.mnemonic().into() }, reason)
    });
    Ok(named.collect())
}

/// An example with operands as code has them. Two offsets differ, and so do the banks that the
/// halves of a dual-issue instruction read.
fn ordinary(example: Instruction<'static>) -> Instruction<'static> {
    let apart = example.with_modifier("offset1", ModifierValue::Number(1));
    let example = apart.unwrap_or_else(|_| on_mode_register(example));
    let next_bank = |example: Instruction<'static>, at| match example.operand(at)?.value {
        Value::Register { file, index, count } => {
            example.with_operand(at, Value::Register { file, index: index | 1, count }).ok()
        }
        _ => None,
    };
    let later = example.second_half().map_or(0..0, |first| first + 1..example.operands().count());
    later.fold(example, |example, at| next_bank(example, at).unwrap_or(example))
}

/// The examples of `s_getreg` and `s_setreg` name a hardware register that does not exist.
fn on_mode_register(example: Instruction<'static>) -> Instruction<'static> {
    let change = |(index, operand): (usize, wavelift_decoder::Operand<'static>)| {
        let Value::Structured(register) = operand.value else { return None };
        register.part("id")?;
        let mut all = (0..=u16::MAX.into()).filter_map(|raw| register.with_raw(raw));
        let mode = all.find(|it| it.word("id") == Some("HW_REG_MODE"))?;
        example.with_operand(index, Value::Structured(mode)).ok()
    };
    example.operands().enumerate().find_map(change).unwrap_or(example)
}
