//! Reads cases: one JSON object a line.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use wavelift_translator::{Layout, Register, Target, WaveSize};

use super::json;
use super::mode::ModeLine;
use crate::running::numbers::{parse_hex, parse_integer};

/// Bytes in a file of cases.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Cases in a file.
const MAX_CASES: usize = 200_000;

pub struct Case {
    pub name: String,
    pub assembly: Option<String>,
    pub code: Option<Vec<u8>>,
    /// With the case's wave size and mode, and no registers yet.
    pub layout: Layout,
    /// One word for a scalar register, and one a lane for a vector register.
    pub inputs: BTreeMap<Register, Vec<u32>>,
    /// Each also with its name as the case spells it.
    pub outputs: Vec<(String, Register, Vec<u32>)>,
    pub buffers: Vec<Buffer>,
    /// Part of the error that the case must end in.
    pub fails: Option<String>,
    /// The line as it was read.
    pub line: String,
}

/// Words whose address starts in a pair of scalar registers.
pub struct Buffer {
    pub first_register: u8,
    pub before: Vec<u32>,
    pub after: Option<Vec<u32>>,
}

#[derive(Deserialize)]
struct Line {
    name: Option<String>,
    asm: Option<Value>,
    code: Option<String>,
    wave: Option<u32>,
    /// In bytes.
    #[serde(default)]
    lds: u32,
    /// In bytes for each lane.
    #[serde(default)]
    scratch: u32,
    #[serde(default)]
    mode: ModeLine,
    #[serde(default, rename = "in")]
    inputs: Map<String, Value>,
    out: Option<Map<String, Value>>,
    #[serde(default)]
    buffers: BTreeMap<String, BufferLine>,
    fails: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BufferLine {
    #[serde(rename = "in")]
    before: Value,
    out: Option<Value>,
}

pub fn parse_all(text: &str, target: Target) -> anyhow::Result<Vec<Case>> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    ensure!(
        lines.clone().nth(MAX_CASES).is_none(),
        "it has more than the limit of {MAX_CASES} cases"
    );
    let cases = lines.map(|(number, line)| {
        parse(line.trim(), number, target).with_context(|| format!("line {number}"))
    });
    let cases = cases.collect::<anyhow::Result<Vec<_>>>()?;
    ensure!(!cases.is_empty(), "it has no cases");
    Ok(cases)
}

fn parse(text: &str, number: usize, target: Target) -> anyhow::Result<Case> {
    let line = Line::deserialize(json::object(text)?)?;
    ensure!(line.asm.is_some() || line.code.is_some(), "it has neither \"asm\" nor \"code\"");
    let checks_buffer = line.buffers.values().any(|buffer| buffer.out.is_some());
    ensure!(line.out.is_some() || line.fails.is_some() || checks_buffer, "it has no \"out\"");
    let lanes = line.wave.unwrap_or(64);
    ensure!(lanes == 32 || lanes == 64, "a wave has 32 or 64 lanes, not {lanes}");

    let mut layout = Layout::new(target);
    layout.wave = if lanes == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
    layout.workgroup_size = [lanes, 1, 1];
    (layout.lds_bytes, layout.scratch_bytes) = (line.lds, line.scratch);
    layout.open_ended = true;
    layout.mode = line.mode.into();

    let mut inputs = BTreeMap::new();
    for (_, register, words) in registers(line.inputs, lanes)? {
        ensure!(inputs.insert(register, words).is_none(), "{register} is given twice");
    }
    let buffers = line.buffers.iter().map(|(name, line)| buffer(name, line).context(name.clone()));
    let buffers = buffers.collect::<anyhow::Result<Vec<_>>>()?;
    let mut given: BTreeSet<_> = inputs.keys().copied().collect();
    for first in buffers.iter().map(|buffer| buffer.first_register) {
        for register in [first, first + 1].map(Register::Scalar) {
            ensure!(
                given.insert(register),
                "{register} is given twice: it holds half of the address of the buffer at s{first}"
            );
        }
    }
    Ok(Case {
        name: line.name.unwrap_or_else(|| format!("line {number}")),
        assembly: line.asm.as_ref().map(assembly).transpose()?,
        code: line.code.as_deref().map(parse_hex).transpose()?,
        layout,
        inputs,
        outputs: registers(line.out.unwrap_or_default(), lanes)?,
        buffers,
        fails: line.fails,
        line: text.into(),
    })
}

/// A list's items, or a single value as a list of one.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn assembly(lines: &Value) -> anyhow::Result<String> {
    let lines: Option<Vec<_>> = items(lines).iter().map(Value::as_str).collect();
    Ok(lines.context("\"asm\" is a list of strings")?.join("\n"))
}

fn registers(
    all: Map<String, Value>,
    lanes: u32,
) -> anyhow::Result<Vec<(String, Register, Vec<u32>)>> {
    let read = |(name, value): (String, Value)| {
        let register: Register = name.parse()?;
        let count = if register.is_vector() { lanes as usize } else { 1 };
        let words = words(&value).context(name.clone())?;
        ensure!(
            (1..=count).contains(&words.len()),
            "{name} has {} values, and room for {count}",
            words.len()
        );
        ensure!(register != Register::Scc || words[0] <= 1, "scc is 0 or 1");
        Ok((name, register, words.into_iter().cycle().take(count).collect()))
    };
    all.into_iter().map(read).collect()
}

fn buffer(name: &str, line: &BufferLine) -> anyhow::Result<Buffer> {
    let Register::Scalar(first_register) = name.parse()? else {
        bail!("a buffer's address goes in scalar registers");
    };
    let second = format!("s{}", first_register + 1).parse::<Register>();
    second.context("a buffer's address takes two registers")?;
    let (before, after) = (words(&line.before)?, line.out.as_ref().map(words).transpose()?);
    ensure!(
        after.as_ref().is_none_or(|after| after.len() == before.len()),
        "\"in\" and \"out\" differ in length"
    );
    Ok(Buffer { first_register, before, after })
}

fn words(value: &Value) -> anyhow::Result<Vec<u32>> {
    let word = |item: &Value| {
        let number = match item {
            Value::String(text) => parse_integer(text)?,
            _ => item
                .as_i64()
                .with_context(|| format!("{item} is not a whole number; give a float's bits"))?
                .into(),
        };
        ensure!(
            (i32::MIN.into()..=u32::MAX.into()).contains(&number),
            "{item} does not fit 32 bits"
        );
        Ok(number as u32)
    };
    items(value).iter().map(word).collect()
}
