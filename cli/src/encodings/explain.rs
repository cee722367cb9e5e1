//! `explain`: draws the bits of an instruction.

use std::io::{self, Write};

use anyhow::bail;
use clap::Args;
use serde::Serialize;
use wavelift_decoder::Target;
use wavelift_encoding::table::{Family, Form, Tables, operation};
use wavelift_encoding::{Bits, describe};

use super::fields::{self, NamedField};
use super::tables;
use crate::outcome::{Outcome, not_done};
use crate::output::{self, Format};
use crate::suggest;

#[derive(Args)]
pub struct Arguments {
    /// As LLVM prints it, such as v_add_f32_e64
    mnemonic: String,
    #[command(flatten)]
    tables: tables::Choice,
}

#[derive(Serialize)]
struct Explanation {
    mnemonic: String,
    family: String,
    example: String,
    size: u8,
    opcode: u32,
    opcode_bits: Vec<u8>,
    fields: Vec<NamedField>,
    /// The positions that identify the form, and those of them that are set.
    identity: Vec<u8>,
    ones: Vec<u8>,
    unexplained: Vec<u8>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_shapes: Vec<Explanation>,
}

impl Explanation {
    fn new(tables: &Tables, family: &Family, form: &Form) -> Explanation {
        let layout = family.layout(form);
        let example = tables.decode(&(form.bits ^ layout.example).to_bytes(), tables.common.wave);
        Explanation {
            mnemonic: form.mnemonic.to_string(),
            family: family.name.to_string(),
            example: example
                .map_or_else(|_| form.mnemonic.to_string(), |example| example.to_string()),
            size: layout.size,
            opcode: form.opcode,
            opcode_bits: family.opcode_bits.to_vec(),
            fields: fields::of(family, form),
            identity: layout.mask.ones().collect(),
            ones: (form.bits & layout.mask).ones().collect(),
            unexplained: family.unexplained_bits(layout).ones().collect(),
            other_shapes: Vec::new(),
        }
    }

    fn symbol(&self, position: u8) -> char {
        let owner =
            self.fields.iter().zip(letters()).find(|(field, _)| field.bits.contains(&position));
        match owner {
            Some((field, letter)) if field.adopted.contains(&position) => {
                letter.to_ascii_uppercase()
            }
            Some((_, letter)) => letter,
            None if self.ones.contains(&position) => '1',
            None if self.identity.contains(&position) => '0',
            None => '.',
        }
    }

    fn draw(&self, out: &mut impl Write, tables: &Tables) -> io::Result<()> {
        let Explanation { example, family, size, opcode, .. } = self;
        writeln!(out, "{example}")?;
        write!(out, "{} {family}, {size} bytes", tables.common.target)?;
        if !self.opcode_bits.is_empty() {
            write!(out, ", opcode {opcode} in bits {}", describe(&self.opcode_bits))?;
        }
        writeln!(out)?;
        for start in (0..8 * size).step_by(32) {
            let row = |cell: &dyn Fn(u8) -> String| {
                (start..start + 32).rev().map(cell).collect::<String>()
            };
            // Three digits would run together, so later words label every fourth bit.
            let label = |at: u8| {
                if start + 31 < 100 || at % 4 == 3 || at == start {
                    at.to_string()
                } else {
                    String::new()
                }
            };
            writeln!(out, "\n{}", row(&|at| format!("{:>3}", label(at))))?;
            writeln!(out, "{}", row(&|at| format!("{:>3}", self.symbol(at))))?;
        }
        writeln!(out)?;
        let width = self.fields.iter().map(|field| field.name.len()).max().unwrap_or(0);
        for (field, letter) in self.fields.iter().zip(letters()) {
            writeln!(out, "  {letter}  {:width$}  {}", field.name, summary(field))?;
            let indent = format!("     {:width$}  ", "");
            let more = if field.probes.len() > MOST_PROBES { "  ..." } else { "" };
            writeln!(
                out,
                "{indent}probes: {}{more}",
                field.probes[..field.probes.len().min(MOST_PROBES)].join("  ")
            )?;
            for (name, bits) in parts(field, tables) {
                writeln!(out, "{indent}part {name}: bits {}", describe(&bits))?;
            }
        }
        if !self.unexplained.is_empty() {
            writeln!(out, "  .  unexplained: bits {}", describe(&self.unexplained))?;
        }
        Ok(())
    }
}

const MOST_PROBES: usize = 16;

fn letters() -> impl Iterator<Item = char> {
    ('a'..='z').cycle()
}

fn summary(field: &NamedField) -> String {
    let remarks = [
        (field.scale != 1, format!("scale {}", field.scale)),
        (field.bias != 0, format!("bias {}", field.bias)),
        (!field.inverted.is_empty(), format!("inverted {}", describe(&field.inverted))),
        (!field.adopted.is_empty(), format!("adopted {} (in capitals)", describe(&field.adopted))),
    ];
    let remarks: String =
        remarks.iter().filter(|it| it.0).map(|it| format!("; {}", it.1)).collect();
    let noun = if field.bits.len() == 1 { "bit" } else { "bits" };
    format!("{}, {noun} {}{remarks}", field.kind, describe(&field.bits))
}

/// The parts of a structured immediate, at their positions in the instruction.
pub fn parts(field: &NamedField, tables: &Tables) -> Vec<(String, Vec<u8>)> {
    let spellings =
        tables.common.notation(&field.notation).into_iter().flat_map(|it| it.spellings.iter());
    let mut parts: Vec<(String, Vec<u8>)> = Vec::new();
    for part in spellings.flat_map(|spelling| spelling.parts.iter()) {
        let bits: Vec<u8> = part
            .bits
            .iter()
            .filter_map(|&weight| field.bits.get(usize::from(weight)).copied())
            .collect();
        if !bits.is_empty()
            && Bits::of(&bits) != Bits::of(&field.bits)
            && parts.iter().all(|it| it.0 != *part.name)
        {
            parts.push((part.name.to_string(), bits));
        }
    }
    parts
}

/// Why there is no form of this name, with what the user may have meant.
fn missing(arguments: &Arguments, mnemonic: &str, tables: &Tables) -> anyhow::Result<Outcome> {
    let target = &arguments.tables.target;
    let logs = arguments.tables.place.store()?.logs(target)?;
    if let Some(refusal) =
        logs.iter().flat_map(|(_, log)| &log.refused).find(|it| it.mnemonic == mnemonic)
    {
        return Err(not_done(format!("the solver refused {mnemonic}: {}", refusal.reason)));
    }
    let names = || tables.forms().map(|(_, form)| &*form.mnemonic);
    let nearest = suggest::nearest(operation(mnemonic), names().map(operation));
    let mut meant = Vec::from_iter(names().filter(|name| Some(operation(name)) == nearest));
    meant.sort_unstable();
    meant.dedup();
    let hint =
        if meant.is_empty() { String::new() } else { format!("; try {}", meant.join(" or ")) };
    let has = |other: &&Target| !fields::shapes(other.tables(), mnemonic).is_empty();
    let others = Target::ALL.iter().filter(has).map(|it| it.name());
    let others = Vec::from_iter(others.filter(|other| other != target)).join(", ");
    let others = if others.is_empty() { others } else { format!(" (it is in {others})") };
    bail!("the tables of {target} have no {mnemonic}{others}{hint}")
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<Outcome> {
    let tables = arguments.tables.place.store()?.tables(&arguments.tables.target)?;
    let mnemonic = arguments.mnemonic.trim().to_ascii_lowercase();
    let shapes = fields::shapes(&tables, &mnemonic);
    let mut shapes =
        shapes.into_iter().map(|(family, form)| Explanation::new(&tables, family, form));
    let Some(first) = shapes.next() else { return missing(arguments, &mnemonic, &tables) };
    let explanation = Explanation { other_shapes: shapes.collect(), ..first };
    let mut out = output::stdout();
    match format {
        Format::Json => output::json_line(&mut out, &explanation)?,
        Format::Text => {
            explanation.draw(&mut out, &tables)?;
            for shape in &explanation.other_shapes {
                writeln!(out, "\nAnother shape:\n")?;
                shape.draw(&mut out, &tables)?;
            }
        }
    }
    out.flush()?;
    Ok(Outcome::Done)
}
