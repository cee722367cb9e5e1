//! `--trace`: what each instruction of one wave does, in the interpreter.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::str::FromStr;

use anyhow::ensure;
use clap::Args;
use serde_json::{Map, Value, json};
use wavelift_runner::{Error, Launch, Memory};
use wavelift_translator::{Layout, Register, Step, Trace};

use super::context::instruction;
use crate::output::{self, Format};

/// Relative addressing may write any register. Past this many, only those that changed are shown.
const MOST_WRITTEN: usize = 16;

const LANES_IN_A_ROW: usize = 8;

#[derive(Args, Clone, Copy)]
pub struct TraceFlags {
    /// First print what each instruction of this wave writes, in the interpreter. The workgroup is 0 unless it is given
    #[arg(long, value_name = "[X[,Y,Z]:]WAVE")]
    trace: Option<Wave>,
    /// Trace only this lane of the vector registers
    #[arg(long, value_name = "N", requires = "trace")]
    lane: Option<u32>,
}

#[derive(Clone, Copy)]
struct Wave {
    workgroup: [u32; 3],
    number: u32,
}

impl FromStr for Wave {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "expected a wave such as 0, or a workgroup and a wave such as 3,1,0:2";
        let parse = |number: &str| number.trim().parse().map_err(|_| EXPECTED);
        let (position, number) = text.split_once(':').unwrap_or(("0", text));
        let mut workgroup = [0; 3];
        for (axis, part) in position.split(',').enumerate() {
            *workgroup.get_mut(axis).ok_or(EXPECTED)? = parse(part)?;
        }
        Ok(Wave { workgroup, number: parse(number)? })
    }
}

impl TraceFlags {
    /// Prints the trace, if one is asked for. A fault only ends it, since the run will report that.
    pub fn print(
        self,
        format: Format,
        (words, layout): (&[u32], &Layout),
        (memory, launch): (&Memory, &Launch),
        explain: impl Fn(Error) -> anyhow::Error,
    ) -> anyhow::Result<()> {
        let Some(Wave { workgroup, number }) = self.trace else { return Ok(()) };
        let ([x, y, z], lanes) = (launch.grid, layout.wave.lanes());
        let waves = layout.workgroup_size.iter().product::<u32>().div_ceil(lanes);
        let is_in_grid = workgroup.iter().zip(launch.grid).all(|(&at, size)| at < size);
        ensure!(is_in_grid, "--trace counts workgroups from 0, and the grid is {x},{y},{z}");
        ensure!(number < waves, "--trace counts waves from 0, and a workgroup has {waves}");
        ensure!(self.lane < Some(lanes), "--lane counts from 0, and a wave has {lanes}");

        let mut printer =
            Printer { format, words, layout, lane: self.lane, exec: None, last: HashMap::new() };
        let (mut out, mut printed) = (output::stdout(), Ok(()));
        let hear = &mut |step: &Step| {
            printed = printer.step(&mut out, step);
            if printed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let trace = Trace { workgroup, wave: number, hear };
        wavelift_runner::trace(words, layout, memory, launch, trace).map_err(explain)?;
        if printer.exec.is_none() {
            eprintln!("note: the wave did not start, because an earlier one faulted");
        }
        // The run still has its outputs to write.
        match printed.and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }
}

struct Printer<'a> {
    format: Format,
    words: &'a [u32],
    layout: &'a Layout,
    lane: Option<u32>,
    /// After the step before.
    exec: Option<u64>,
    last: HashMap<Register, Vec<u32>>,
}

impl Printer<'_> {
    fn step(&mut self, out: &mut impl Write, step: &Step) -> io::Result<()> {
        let shows_all = step.offset.is_none() || step.written.len() <= MOST_WRITTEN;
        let mut shown = Vec::new();
        for (register, values) in &step.written {
            let old = self.last.insert(*register, values.clone());
            if shows_all || old.unwrap_or_else(|| vec![0; values.len()]) != *values {
                let lane = self.lane.filter(|_| register.is_vector()).map(|lane| lane as usize);
                shown.push((*register, lane.map_or(&values[..], |lane| &values[lane..=lane])));
            }
        }
        let before = self.exec.replace(step.exec);
        let text = step.offset.map(|offset| instruction(self.words, self.layout, offset));
        let exec =
            format!("{:#0width$x}", step.exec, width = 2 + self.layout.wave.lanes() as usize / 4);
        if self.format == Format::Json {
            let entry = |&(register, values): &(Register, &[u32])| {
                let hex = Vec::from_iter(values.iter().map(|value| format!("{value:#010x}")));
                (
                    register.to_string(),
                    if register.is_vector() { json!(hex) } else { json!(hex[0]) },
                )
            };
            let written: Map<String, Value> = shown.iter().map(entry).collect();
            let line =
                json!({"address": step.offset, "text": text, "exec": exec, "written": written});
            return output::json_line(out, &line);
        }
        let address = step.offset.map(|offset| format!("{offset:#x}")).unwrap_or_default();
        let mut results =
            Vec::from_iter((before != Some(step.exec)).then(|| format!("exec={exec}")));
        let mut tables = Vec::new();
        for (register, values) in shown {
            match values {
                [first, rest @ ..] if rest.iter().all(|other| other == first) => {
                    results.push(format!("{register}={first:#x}"));
                }
                _ => tables.push((register, values)),
            }
        }
        let text = text.as_deref().unwrap_or("(start)");
        writeln!(out, "{}", format!("{address:>8}  {text:<46}  {}", results.join(" ")).trim_end())?;
        for (register, values) in tables {
            for (row, values) in values.chunks(LANES_IN_A_ROW).enumerate() {
                let name = format!("{register}[{}]", row * LANES_IN_A_ROW);
                let cells = String::from_iter(values.iter().map(|value| format!(" {value:08x}")));
                writeln!(out, "{name:>20}{cells}")?;
            }
        }
        Ok(())
    }
}
