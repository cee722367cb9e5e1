//! Turns a draft's findings into the table's operands and modifiers.

use std::collections::BTreeMap;

use wavelift_encoding::Bits;
use wavelift_encoding::table::{
    Choice, Common, CountRule, Field, Kind, ModifierEntry, ModifierShape, OperandEntry, Style, Text,
};
use wavelift_probes::shape::{Setting, SlotKind};
use wavelift_probes::syntax;
use wavelift_probes::variants::{counted_operands, telling_values};

use super::Journal;
use crate::form::{Draft, Finding, value_of};

/// A form with all of its fields.
pub(super) struct Solved<'d> {
    pub draft: &'d Draft<'d>,
    pub mnemonic: String,
    pub operands: Vec<OperandEntry>,
    pub modifiers: Vec<ModifierEntry>,
    /// The positions that those read.
    pub fields: Bits,
    /// The instruction with zeros in its fields, and no toggle flipped.
    pub bits: Bits,
    /// The positions that identify it.
    pub mask: Bits,
    /// The samples that the table is not meant to give back.
    pub discarded: Vec<usize>,
}

impl Solved<'_> {
    /// The positions that no field reads.
    pub fn constants(&self) -> Bits {
        Bits::first_bytes(self.draft.example().size.into()) & !self.fields
    }
}

pub(super) fn build<'d>(
    drafts: &'d [Draft<'d>],
    journal: &mut Journal,
    common: &Common,
) -> Vec<Solved<'d>> {
    let mut modifier_positions: BTreeMap<&str, Bits> = BTreeMap::new();
    for finding in
        drafts.iter().flat_map(|draft| &draft.findings[draft.trial.shape.operand_count()..])
    {
        *modifier_positions.entry(&finding.name).or_default() |= finding.positions();
    }
    let mut forms = Vec::new();
    for draft in drafts {
        note_oddities(draft, journal);
        match solved(draft, &modifier_positions, common) {
            Ok(form) => forms.push(form),
            Err(reason) => journal.refuse_form(draft.mnemonic(), reason),
        }
    }
    forms
}

fn note_oddities(draft: &Draft<'_>, journal: &mut Journal) {
    for (at, finding) in draft.findings.iter().enumerate() {
        let settings =
            finding.discarded.iter().map(|&sample| draft.trial.samples[sample].settings[at]);
        // A negative number in an unsigned field is only another spelling.
        if let Some(setting) = settings.into_iter().find(|it| !matches!(it, Setting::Number(..0))) {
            let spelling = draft.trial.shape.spell(at, setting);
            let message = format!(
                "{} accepts `{spelling}`, and the bytes do not hold all of it",
                finding.name
            );
            journal.oddity(draft.mnemonic(), message);
        }
    }
}

fn solved<'d>(
    draft: &'d Draft<'d>,
    modifier_positions: &BTreeMap<&str, Bits>,
    common: &Common,
) -> Result<Solved<'d>, String> {
    let shape = &draft.trial.shape;
    let mut discarded: Vec<usize> =
        draft.findings.iter().flat_map(|it| it.discarded.iter().copied()).collect();
    let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
    for (at, (slot, finding)) in shape.slots.iter().zip(&draft.findings).enumerate() {
        let (name, before) = (Text::from(finding.name.as_str()), Text::from(slot.before.as_str()));
        let field = field(draft, at, common)?;
        if at < shape.operand_count() {
            let field = field.unwrap_or_else(Finding::no_field);
            let branch = syntax::is_branch(shape.line.mnemonic) && finding.registers.is_none();
            let registers = finding.registers.clone();
            operands.push(OperandEntry {
                name,
                before,
                after: slot.after.into(),
                field,
                branch,
                registers,
            });
        } else if let Some(shape) = modifier_shape(draft, at, field) {
            let registers = draft.findings.iter().filter_map(|it| it.registers.as_ref());
            let accumulator =
                registers.map(|it| &it.accumulator.bits).find(|bits| !bits.is_empty());
            let lost_with = accumulator.filter(|_| finding.lost_with_accumulators);
            let lost_with = lost_with.into_iter().flatten().copied().collect();
            modifiers.push(ModifierEntry { name, before, lost_with, shape });
        }
    }
    for counted in counted_operands(shape) {
        let positions =
            counted.modifiers.iter().filter_map(|&at| modifier_positions.get(shape.slots[at].name));
        let positions = positions.fold(Bits::NONE, |all, positions| all | *positions);
        if let Some(registers) = operands[counted.slot].registers.as_mut().filter(|it| it.count > 0)
        {
            registers.count_rule =
                Some(count_rule(draft, counted.slot, positions, &mut discarded)?);
        }
    }
    let fields = draft.findings.iter().fold(Bits::NONE, |all, finding| all | finding.positions());
    let flipped = draft.findings.iter().fold(Bits::NONE, |all, finding| all | finding.flipped);
    let values = draft.findings.iter().filter_map(|finding| finding.reading.as_ref());
    let bits =
        values.fold(draft.example().bits ^ flipped, |bits, reading| bits & !reading.positions());
    Ok(Solved {
        draft,
        mnemonic: draft.mnemonic(),
        operands,
        modifiers,
        fields,
        bits,
        mask: Bits::NONE,
        discarded,
    })
}

fn field(draft: &Draft<'_>, at: usize, common: &Common) -> Result<Option<Field>, String> {
    let (finding, trial) = (&draft.findings[at], &draft.trial);
    let Some(reading) = &finding.reading else { return Ok(None) };
    let hole = |weight| {
        format!("no probe moves bit {weight} of {}, and no sibling shows where it is", finding.name)
    };
    let mut field = reading.field().map_err(hole)?;
    field.adopted = finding.adopted.ones().collect();
    let tried = &trial.tried[at];
    match trial.shape.slots[at].kind {
        SlotKind::Choice(_) => {
            let choices = tried.accepted.iter().filter_map(|&setting| {
                let sample = trial.samples.iter().find(|sample| sample.settings[at] == setting)?;
                Some(Choice(field.read(&sample.bits) as u32, trial.shape.spell(at, setting).into()))
            });
            let mut choices: Vec<Choice> = choices.collect();
            choices.sort_by_key(|choice| choice.0);
            choices.dedup_by_key(|choice| choice.0);
            field.choices = choices.into();
            return Ok(Some(field));
        }
        SlotKind::Structured(notation) => field.notation = notation.name.clone(),
        SlotKind::Number => {
            let hex = |is_large: bool| {
                tried.printed.iter().any(|&(number, hex)| hex && (number > 64) == is_large)
            };
            field.style = match (hex(false), hex(true)) {
                (true, _) => Style::Hex,
                (false, true) => Style::HexWhenLarge,
                (false, false) => Style::Decimal,
            };
            let least = tried.printed.iter().map(|&(number, _)| number).min().unwrap_or(0);
            field.least = if at < trial.shape.operand_count() { least.max(0) as u32 } else { 0 };
        }
        SlotKind::Source | SlotKind::Flag | SlotKind::Flags => {}
    }
    // The first spelling of each value that was probed on its own, since mixtures prove no more.
    let probed = tried.asked.iter().filter(|setting| tried.accepted.contains(setting));
    let mut spellings: Vec<(i64, Setting)> =
        probed.filter_map(|&it| Some((value_of(it, reading.kind, common)?, it))).collect();
    spellings
        .retain(|&(value, setting)| setting != Setting::Absent && field.write(value).is_some());
    spellings.sort_by_key(|&(value, _)| value as u64);
    spellings.dedup_by_key(|&mut (value, _)| value);
    let telling = telling_values(spellings.iter().map(|&(value, _)| value as u32).collect());
    let evidence = spellings.iter().filter(|&&(value, _)| telling.contains(&(value as u32)));
    field.evidence = evidence.map(|&(_, setting)| trial.shape.spell(at, setting).into()).collect();
    Ok(Some(field))
}

/// `None` if the form does not have the modifier.
fn modifier_shape(draft: &Draft<'_>, at: usize, field: Option<Field>) -> Option<ModifierShape> {
    let toggles = &draft.findings[at].toggles;
    let Some(field) = field else {
        return match draft.trial.shape.slots[at].kind {
            SlotKind::Flag => {
                toggles.first().map(|toggle| ModifierShape::Flag { toggle: toggle.clone() })
            }
            _ if toggles.iter().all(|toggle| toggle.bits.is_empty()) => None,
            _ => Some(ModifierShape::Flags { toggles: toggles.clone().into() }),
        };
    };
    let absent = draft.trial.samples.iter().find(|sample| sample.settings[at] == Setting::Absent);
    let omitted = absent.map(|sample| field.read(&sample.bits) as u32);
    let is_ignored = field.bits.is_empty() && omitted.is_some() && field.kind != Kind::Structured;
    (!is_ignored).then_some(ModifierShape::Valued { field, omitted })
}

/// The least count that the assembler takes for each value of the modifiers' bits. Where it takes
/// more too, the bytes are the same, and those samples are discarded.
fn count_rule(
    draft: &Draft<'_>,
    at: usize,
    positions: Bits,
    discarded: &mut Vec<usize>,
) -> Result<CountRule, String> {
    let bits: Vec<u8> = positions.ones().collect();
    if bits.len() > 8 {
        return Err(format!("too many bits set the size of {}", draft.findings[at].name));
    }
    let samples = draft.trial.samples.iter().map(|sample| {
        let count = sample.settings[at].source().map_or(0, |source| source.atom.count());
        (sample.bits.gather(&bits) as usize, count as i8)
    });
    let mut counts = vec![-1; 1 << bits.len()];
    for (row, count) in samples.clone() {
        counts[row] = if counts[row] < 0 { count } else { counts[row].min(count) };
    }
    discarded.extend(
        samples.enumerate().filter(|(_, (row, count))| counts[*row] != *count).map(|(at, _)| at),
    );
    Ok(CountRule { bits: bits.into(), counts: counts.into() })
}
