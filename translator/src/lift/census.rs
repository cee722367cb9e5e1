//! What translates of a target's instruction set.

use std::collections::BTreeSet;

use wavelift_decoder::{Instruction, ModifierValue, Target, Value};

use super::context::Context;
use super::wave::Wave;
use super::{Generation, Plan, Tracing};
use crate::image::Dimension;
use crate::ir::Known;
use crate::{Error, Fragment, Layout, Reason, Stage};

/// Each instruction form of a target, and why it is refused if it is. The answer comes from
/// lifting an example, in the stage that suits it and with descriptors that do. A form is named by its
/// mnemonic, or by that example's text if it shares the mnemonic with a form that translates.
pub fn census(target: Target) -> Result<Vec<(String, Option<Reason>)>, Error> {
    let kernel = Layout::new(target);
    let generation = super::check(&kernel)?;
    let fragment = Layout { stage: Stage::Fragment(Fragment::new(0)), ..kernel.clone() };
    let layouts = [Some(&kernel), generation.graphics.has_stages.then_some(&fragment)];
    // The reason is the example's own, in the last stage.
    let verdict = |example| {
        let refusal = |(it, layout)| refusal(layout, generation, it);
        let tries = variants(example)
            .flat_map(|it| layouts.into_iter().flatten().map(move |layout| (it, layout)));
        let reasons: Option<Vec<_>> = tries.map(refusal).collect();
        (example, reasons.map(|mut all| all.swap_remove(usize::from(layouts[1].is_some()))))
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

fn refusal(
    layout: &Layout,
    generation: &'static Generation,
    example: Instruction<'static>,
) -> Option<Reason> {
    let lift = |layout: &Layout, tracing: Tracing| {
        let mut wave = Wave::new(layout, generation, 0);
        wave.tracing = tracing;
        Context::lift(&wave, 0, example, Known::exactly(layout.mode.bits().into()))?;
        Ok(wave.resources.take().sites)
    };
    if example.family() != "mimg" {
        return lift(layout, Tracing::Off).err();
    }
    let sites = match lift(layout, Tracing::Noting) {
        Ok(sites) => sites,
        Err(reason) => return Some(reason),
    };
    let places = sites.iter().enumerate().map(|(place, site)| (site.key, place)).collect();
    let plan = Plan { places, written: sites.iter().map(|site| site.writes).collect() };
    let descriptors = sites.iter().map(|site| site.typical).collect();
    lift(&Layout { descriptors, ..layout.clone() }, Tracing::Known(&plan)).err()
}

/// An example, and then the same form with each other choice that decides whether it can have a meaning.
fn variants(example: Instruction<'static>) -> impl Iterator<Item = Instruction<'static>> {
    let mut all = vec![example];
    if example.family() == "mimg" {
        let with = |it: String| example.with_modifier("dim", ModifierValue::Choice(&it));
        all.extend(Dimension::spellings().flat_map(with));
        all.extend(
            all.clone().iter().flat_map(|it| it.with_modifier("a16", ModifierValue::Flag(true))),
        );
    }
    for (index, word) in [(0, "mrt0"), (1, "p0")] {
        all.extend(example.with_operand(index, Value::Word(word)));
    }
    all.into_iter().filter(move |it| it.operands().count() == example.operands().count())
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
