//! `verify`: compares tables with the assembler on fresh random instructions.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use clap::Args;
use serde::Serialize;
use wavelift_encoding::store::COMMON_FILE;
use wavelift_solver::Verdict;

use super::{ALL_TARGETS, Assembler};
use crate::encodings::tables;
use crate::outcome::{Outcome, not_done};
use crate::output::{self, Format};

const MOST_SHOWN: usize = 20;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    tables: tables::Choice,
    #[command(flatten)]
    assembler: Assembler,
    /// Repeats an earlier run [default: a fresh one]
    #[arg(long)]
    seed: Option<u32>,
    /// How many instructions to try for each form
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    per_form: u32,
}

#[derive(Serialize)]
struct Report<'a> {
    target: &'a str,
    seed: u32,
    #[serde(flatten)]
    verdict: &'a Verdict,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<Outcome> {
    let tables::Choice { target, place } = &arguments.tables;
    let listed =
        if target == ALL_TARGETS { place.store()?.targets_with(COMMON_FILE)? } else { Vec::new() };
    let targets = if listed.is_empty() { vec![target.clone()] } else { listed };
    let seed = arguments.seed.unwrap_or_else(|| RandomState::new().hash_one(0) as u32);
    let mut out = output::report();
    let mut all_agree = true;
    for target in &targets {
        let tables = place.tables(target)?;
        if tables.forms().next().is_none() {
            return Err(not_done(format!("the tables of {target} have no forms to verify")));
        }
        let assembler = arguments.assembler.start(target)?;
        let bar = output::progress(format!("verifying {target}"), tables.forms().count() as u64);
        let per_form = arguments.per_form as usize;
        let verdict =
            wavelift_solver::verify(&tables, &assembler, seed.into(), per_form, &|done| {
                bar.inc(done as u64)
            })?;
        bar.finish_and_clear();
        all_agree &= verdict.differences.is_empty();
        if format == Format::Json {
            output::json_line(&mut out, &Report { target, seed, verdict: &verdict })?;
        } else {
            let Verdict { forms, agreed, illegal, differences, .. } = &verdict;
            for it in differences.iter().take(MOST_SHOWN) {
                writeln!(
                    out,
                    "{}\n  tables:    {}\n  assembler: {}",
                    it.text, it.tables, it.assembler
                )?;
            }
            let differ = differences.len();
            writeln!(
                out,
                "{target}: {forms} forms, {agreed} instructions agree, {differ} differ, {illegal} were illegal (seed {seed})"
            )?;
        }
        out.flush()?;
    }
    Ok(Outcome::done_if(all_agree))
}
