//! A field as `explain` gives it, with the values that it takes.

use serde::Serialize;
use wavelift_encoding::table::{
    Choice, Common, Family, Form, Kind, Layout, Meaning, Registers, Tables,
};

use crate::encodings::explain;
use crate::encodings::fields::{self, NamedField};

#[derive(Serialize)]
pub struct Field {
    #[serde(flatten)]
    named: NamedField,
    /// The parts of a structured immediate, each with its positions.
    parts: Vec<(String, Vec<u8>)>,
    choices: Vec<Choice>,
    /// For a register operand, the sorts of source that are legal.
    takes: Vec<String>,
    span: Option<String>,
}

pub fn all(tables: &Tables, family: &Family, form: &Form) -> Vec<Field> {
    let layout = family.layout(form);
    let enrich = |named: NamedField| {
        let operand = family.operands_of(layout).find(|it| *it.name == named.name);
        let modifier = family.modifiers_of(layout).find(|it| *it.name == named.name);
        let mut valued =
            operand.map(|it| &it.field).into_iter().chain(modifier.and_then(|it| it.field()));
        let field = valued.find(|field| *field.bits == *named.bits);
        let registers = operand.and_then(|it| it.registers.as_ref()).zip(field);
        Field {
            parts: explain::parts(&named, tables),
            choices: field.map(|field| field.choices.to_vec()).unwrap_or_default(),
            takes: registers
                .map_or(Vec::new(), |(it, field)| takes(it, field.kind, &tables.common)),
            span: registers.and_then(|(it, _)| span(it, family, layout)),
            named,
        }
    };
    fields::of(family, form).into_iter().map(enrich).collect()
}

fn takes(registers: &Registers, kind: Kind, common: &Common) -> Vec<String> {
    let aligned = |file: &str, step: u8| match step {
        0 | 1 => file.to_owned(),
        _ => format!("{file} aligned to {step}"),
    };
    let mut sorts = Vec::new();
    if registers.vector_step != 0 {
        let file = match (registers.accumulator.bits.is_empty(), registers.accumulator.on) {
            (true, false) => "VGPRs",
            (true, true) => "AGPRs",
            (false, _) => "VGPRs or AGPRs",
        };
        let limit = registers.vector_limit.map_or(String::new(), |it| format!(" below {it}"));
        sorts.push(aligned(file, registers.vector_step) + &limit);
    }
    if kind == Kind::Source {
        match &registers.only {
            Some(codes) => sorts.extend(codes.iter().map(|&code| special(common, code, registers))),
            None if registers.wave64_count.is_some() => sorts.push("scalar registers".into()),
            None => sorts.push(aligned("scalar registers", registers.scalar_step)),
        }
        let constants = [
            (registers.integers, "inline integers"),
            (registers.floats, "inline floats"),
            (registers.literal.is_some(), "a literal"),
        ];
        sorts.extend(constants.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()));
    }
    sorts
}

fn special(common: &Common, code: u16, registers: &Registers) -> String {
    match common.source(code.into()).map(|source| &source.meaning) {
        Some(Meaning::Special { pair: Some(pair), .. }) if registers.count == 2 => pair.to_string(),
        Some(Meaning::Special { single, .. }) => single.to_string(),
        _ => format!("code {code}"),
    }
}

/// How many registers it names, unless that is always one, or only the example can say.
fn span(registers: &Registers, family: &Family, layout: &Layout) -> Option<String> {
    let count = registers.count;
    match (&registers.count_rule, registers.wave64_count) {
        (Some(rule), _) => {
            let modifiers = family.modifiers_of(layout);
            let setting = modifiers.filter(|it| rule.bits.iter().any(|&at| it.positions().get(at)));
            let names = Vec::from_iter(setting.map(|it| &*it.name)).join(", ");
            (!names.is_empty()).then(|| format!("the count of registers depends on {names}"))
        }
        (None, Some(wide)) if wide != count => {
            Some(format!("the count of registers is {wide} in wave64, and else {count}"))
        }
        _ => (count > 1).then(|| format!("{count} registers")),
    }
}
