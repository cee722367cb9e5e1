//! `decode`: single instructions, from hex.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, bail};
use clap::Args;
use serde_json::json;
use wavelift_decoder::{Decoder, WaveSize};
use wavelift_encoding::describe;

use super::tables;
use crate::input::hex::{self, Order};
use crate::input::input_lines;
use crate::outcome::Outcome;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// Bytes in memory order, as 01050002 or [0x01,0x05,0x00,0x02]
    hex: Vec<String>,
    /// Read 32-bit words as disassemblers print them and C writes them, as 02000501 or 0x02000501
    #[arg(long)]
    words: bool,
    #[command(flatten)]
    tables: tables::Choice,
    /// The wave size, which sets how wide lane masks are [default: the target's]
    #[arg(long, value_parser = ["32", "64"])]
    wave: Option<String>,
}

impl Arguments {
    /// Bytes that were typed with spaces and no quotes are one line, since none is an instruction.
    fn lines(&self) -> Vec<String> {
        let is_short = |text: &String| hex::bytes(text, Order::Memory).is_ok_and(|it| it.len() < 4);
        let joined = self.hex.join(" ");
        let is_one = !self.words && self.hex.iter().all(is_short) && self.hex.len() > 1;
        if is_one { vec![joined] } else { self.hex.clone() }
    }

    /// Groups of eight digits are what both hex dumps and disassemblers print, in opposite orders.
    fn bytes(&self, line: &str, decoder: Decoder) -> Result<Vec<u8>, String> {
        if self.words {
            return hex::bytes(line, Order::Words);
        }
        let bytes = hex::bytes(line, Order::Memory)?;
        let whole = |bytes: &[u8]| {
            decoder
                .decode(bytes)
                .ok()
                .filter(|it| it.size() == bytes.len() && it.unexplained().is_empty())
        };
        if line.split([' ', '\t', ',']).filter(|group| group.len() == 8).count() > 1
            && whole(&bytes).is_none()
            && let Some(other) = hex::bytes(line, Order::Words).ok().and_then(|it| whole(&it))
        {
            return Err(format!(
                "these look like the words of `{other}`, and not bytes in memory order; \
                 add --words if they are, or else leave out the spaces"
            ));
        }
        Ok(bytes)
    }
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<Outcome> {
    let target = &arguments.tables.target;
    let tables = arguments.tables.place.tables(target)?;
    let wave = match (arguments.wave.as_deref(), tables.common.wave) {
        (Some("32"), WaveSize::Wave64) => bail!("{target} has only waves of 64 lanes"),
        (Some("64"), _) => WaveSize::Wave64,
        (_, default) => default,
    };
    let decoder = Decoder::with_tables(&tables).with_wave(wave);
    let from_input = arguments.hex.is_empty();
    let given = arguments.lines().into_iter().map(Ok);
    let lines = given.chain(from_input.then(input_lines).into_iter().flatten());
    let is_interactive = from_input && io::stdin().is_terminal();
    let mut out = output::stdout();
    let (mut all_decode, mut unreadable) = (true, None);
    for (index, line) in lines.enumerate() {
        let line = line.context("cannot read standard input")?;
        let decoded = match arguments.bytes(&line, decoder) {
            // Programs count on one line of JSON for each line that they wrote.
            Ok(bytes) if bytes.is_empty() && format == Format::Text => continue,
            Ok(bytes) if bytes.is_empty() => Err("no bytes".to_owned()),
            Ok(bytes) => decoder
                .decode(&bytes)
                .inspect_err(|_| all_decode = false)
                .map_err(|it| it.to_string()),
            Err(fault) => {
                unreadable.get_or_insert((index + 1, fault.clone()));
                Err(fault)
            }
        };
        let decoded = decoded.map(|it| (it, it.unexplained().ones().collect::<Vec<u8>>()));
        match (decoded, format) {
            (Ok((it, unexplained)), Format::Json) => {
                output::json_line(
                    &mut out,
                    &json!({"size": it.size(), "text": it.to_string(), "unexplained": unexplained}),
                )?;
            }
            (Err(error), Format::Json) => output::json_line(&mut out, &json!({ "error": error }))?,
            (Ok((it, unexplained)), Format::Text) if unexplained.is_empty() => {
                writeln!(out, "{it}")?
            }
            (Ok((it, unexplained)), Format::Text) => {
                writeln!(out, "{it} ; unexplained bits {}", describe(&unexplained))?
            }
            (Err(error), Format::Text) => writeln!(out, "; {error}")?,
        }
        if is_interactive {
            out.flush()?;
        }
    }
    out.flush()?;
    if let Some((number, fault)) = unreadable {
        bail!("{} {number}: {fault}", if from_input { "line" } else { "argument" });
    }
    Ok(Outcome::done_if(all_decode))
}
