//! `wavelift census`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use serde_json::{Value, json};
use wavelift_runner::{Error, Image, Kernel};
use wavelift_translator::{self as translator, Layout, Profile, Program, Target};

use super::code::{self, MappingChoice, MemoryFlags};
use super::device::parse_subgroup_size;
use crate::input::InputOptions;
use crate::outcome::{Outcome, not_done};
use crate::output::{self, Format};

/// What stands in for a mnemonic where there is none.
const UNDECODABLE: &str = "(undecodable)";
const WHOLE_KERNEL: &str = "(kernel)";

/// Rows of the ranking that the readable form shows without `--all`.
const SHOWN: usize = 25;

#[derive(Args)]
pub struct Census {
    /// Files of kernels [default: count over the target's instruction set]
    files: Vec<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
    /// The width of the GPU to translate for
    #[arg(long, value_name = "SIZE", default_value_t = 32, value_parser = parse_subgroup_size)]
    subgroup_size: u32,
    /// How work-items become invocations
    #[arg(long, default_value = "auto")]
    mapping: MappingChoice,
    /// List everything that is missing
    #[arg(long)]
    all: bool,
}

#[derive(Default)]
struct Tally {
    instructions: usize,
    kernels: usize,
    complete: usize,
    /// Complete kernels with the exact mapping, by the reason for it.
    exact: BTreeMap<String, usize>,
    missing: BTreeMap<String, Missing>,
    approximate: BTreeSet<&'static str>,
}

struct Missing {
    /// That of the first one refused.
    reason: String,
    instructions: usize,
    kernels: usize,
}

impl Census {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        let tally = if self.files.is_empty() { self.instruction_set()? } else { self.kernels()? };
        let mut out = output::stdout();
        match format {
            Format::Json => output::json_line(&mut out, &tally.as_json())?,
            Format::Text => tally.write(&mut out, if self.all { usize::MAX } else { SHOWN })?,
        }
        out.flush()?;
        Ok(Outcome::Done)
    }

    fn instruction_set(&self) -> anyhow::Result<Tally> {
        let target: Target = self.input.target_or_default()?.processor.parse()?;
        let mut tally = Tally::default();
        for (mnemonic, reason) in translator::census(target).map_err(not_done)? {
            tally.instructions += 1;
            if let Some(reason) = reason {
                tally.missing(&mnemonic, reason).instructions += 1;
            }
        }
        Ok(tally)
    }

    fn kernels(&self) -> anyhow::Result<Tally> {
        let profile = Profile::ideal(self.subgroup_size);
        let mut tally = Tally::default();
        let progress = output::progress("translating", 0);
        for path in &self.files {
            let input = self.input.open(path)?;
            for object in input.objects() {
                let object = object?;
                let image = Image::new(&object);
                let of = |layout: &dyn Fn(&Image) -> Result<Layout, Error>| {
                    let image = match &image {
                        Ok(image) => image,
                        Err(error) => return Ok(Tally::blocked(error)),
                    };
                    match layout(image) {
                        Ok(mut layout) => {
                            layout.mapping = self.mapping.into();
                            Tally::of(image, &layout, &profile)
                        }
                        Err(error) => Ok(Tally::blocked(&error)),
                    }
                };
                let memory = MemoryFlags::default();
                if object.kernels().is_empty() && input.objects().len() == 1 {
                    tally.add(of(&|image| memory.bare_layout(image, input.lanes(), None))?);
                }
                progress.inc_length(object.kernels().len() as u64);
                let each = object.kernels().par_iter().map(|found| {
                    progress.inc(1);
                    of(&|image| {
                        let kernel = Kernel::new(image, found);
                        let mut layout = memory.kernel_layout(&kernel, &found.descriptor, None)?;
                        layout.separate_buffers = kernel.separate_buffers();
                        Ok(layout)
                    })
                });
                each.collect::<Result<Vec<_>, _>>()?.into_iter().for_each(|one| tally.add(one));
            }
        }
        progress.finish_and_clear();
        Ok(tally)
    }
}

impl Tally {
    /// One kernel. It is complete if a whole SPIR-V module comes of it.
    fn of(image: &Image, layout: &Layout, profile: &Profile) -> anyhow::Result<Tally> {
        let mut tally = Tally { kernels: 1, ..Tally::default() };
        match Program::lift(code::words(image, layout), layout) {
            Ok(program) => {
                program.to_spirv(profile)?;
                (tally.complete, tally.instructions) = (1, program.instructions());
                tally.approximate.extend(program.approximate_opcodes());
                tally.exact.extend(program.why_exact().map(|why| (why, 1)));
            }
            Err(translator::Error::Refused(refused)) => {
                tally.instructions = refused.instructions;
                for refusal in refused.refusals {
                    let mnemonic = refusal.mnemonic.as_deref().unwrap_or(UNDECODABLE);
                    match code::undefined_call(image, &refusal) {
                        Some(why) => tally.missing(WHOLE_KERNEL, why).instructions += 1,
                        None => tally.missing(mnemonic, refusal.reason).instructions += 1,
                    }
                }
            }
            Err(error @ translator::Error::Target(_)) => return Err(not_done(error)),
            Err(error) => _ = tally.missing(WHOLE_KERNEL, error),
        }
        tally.missing.values_mut().for_each(|missing| missing.kernels = 1);
        Ok(tally)
    }

    /// One kernel that did not get as far as the translator.
    fn blocked(error: &Error) -> Tally {
        let mut tally = Tally { kernels: 1, ..Tally::default() };
        tally.missing(WHOLE_KERNEL, error).kernels = 1;
        tally
    }

    fn narrow(&self) -> usize {
        self.complete - self.exact.values().sum::<usize>()
    }

    fn missing(&mut self, mnemonic: &str, reason: impl ToString) -> &mut Missing {
        let first = || Missing { reason: reason.to_string(), instructions: 0, kernels: 0 };
        self.missing.entry(mnemonic.into()).or_insert_with(first)
    }

    fn add(&mut self, other: Tally) {
        self.instructions += other.instructions;
        self.kernels += other.kernels;
        self.complete += other.complete;
        self.approximate.extend(other.approximate);
        for (why, count) in other.exact {
            *self.exact.entry(why).or_default() += count;
        }
        for (mnemonic, theirs) in other.missing {
            let ours = self.missing(&mnemonic, theirs.reason);
            ours.instructions += theirs.instructions;
            ours.kernels += theirs.kernels;
        }
    }

    fn translated(&self) -> usize {
        let refused = self.missing.values().map(|missing| missing.instructions).sum();
        self.instructions.saturating_sub(refused)
    }

    /// What blocks the most kernels comes first.
    fn ranking(&self) -> Vec<(&String, &Missing)> {
        let mut ranking: Vec<_> = self.missing.iter().collect();
        ranking.sort_by_key(|(_, missing)| Reverse((missing.kernels, missing.instructions)));
        ranking
    }

    fn as_json(&self) -> Value {
        let reasons: BTreeMap<_, _> =
            self.missing.iter().map(|(name, row)| (name, &row.reason)).collect();
        let blocking = self.ranking().into_iter().filter(|(_, row)| row.kernels > 0).map(|(name, row)| {
            json!({"mnemonic": name, "kernels": row.kernels, "instructions": row.instructions})
        });
        json!({
            "instructions": {"total": self.instructions, "translated": self.translated(), "missing": reasons},
            "kernels": {"total": self.kernels, "complete": self.complete},
            "mappings": {"narrow": self.narrow(), "exact": self.complete - self.narrow(), "why_exact": self.exact},
            "blocking": blocking.collect::<Vec<_>>(),
            "approximate": self.approximate,
        })
    }

    fn write(&self, out: &mut impl Write, shown: usize) -> io::Result<()> {
        let unit = if self.kernels == 0 { "instruction forms" } else { "instructions" };
        writeln!(out, "{} of {} {unit} translated", self.translated(), self.instructions)?;
        if self.kernels > 0 {
            writeln!(out, "{} of {} kernels complete", self.complete, self.kernels)?;
        }
        if self.complete > 0 {
            let (narrow, exact) = (self.narrow(), self.complete - self.narrow());
            writeln!(out, "{narrow} with the narrow mapping, and {exact} with the exact one")?;
            let mut reasons = Vec::from_iter(&self.exact);
            reasons.sort_by_key(|&(_, count)| Reverse(count));
            reasons.iter().try_for_each(|(why, count)| writeln!(out, "{count:>7}  {why}"))?;
        }
        if !self.approximate.is_empty() {
            let names = Vec::from_iter(self.approximate.iter().copied()).join(", ");
            writeln!(out, "may differ from a card in the last bit: {names}")?;
        }
        let counts = |kernels: &dyn ToString, uses: &dyn ToString| match self.kernels {
            0 => String::new(),
            _ => format!("{:>7}  {:>6}  ", kernels.to_string(), uses.to_string()),
        };
        if !self.missing.is_empty() {
            writeln!(out, "\n{}{:<32}  reason", counts(&"kernels", &"uses"), "missing")?;
        }
        for (name, Missing { reason, instructions, kernels }) in
            self.ranking().into_iter().take(shown)
        {
            writeln!(out, "{}{name:<32}  {reason}", counts(kernels, instructions))?;
        }
        if self.missing.len() > shown {
            writeln!(out, "and {} more; --all lists them", self.missing.len() - shown)?;
        }
        Ok(())
    }
}
