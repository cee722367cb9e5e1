//! The counts of a census, and its report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde_json::{Value, json};
use wavelift_runner::Image;
use wavelift_translator::{Program, Reason, Refused};

use super::checks::Checked;
use crate::running::code::beyond_code;

/// What stands in for a mnemonic where there is none.
const UNDECODABLE: &str = "(undecodable)";
const WHOLE_KERNEL: &str = "(kernel)";

#[derive(Default)]
pub struct Tally {
    pub checked: Checked,
    /// Of an instruction set: all its forms, and those that translate.
    pub forms: Option<[usize; 2]>,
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

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Tally>>(tallies: I) -> Tally {
        let mut total = Tally::default();
        tallies.for_each(|one| total.add(one));
        total
    }
}

impl Tally {
    pub fn of_forms(forms: Vec<(String, Option<Reason>)>) -> Tally {
        let mut tally = Tally { instructions: forms.len(), ..Tally::default() };
        for (mnemonic, reason) in forms {
            if let Some(reason) = reason {
                tally.missing(&mnemonic, reason).instructions += 1;
            }
        }
        tally
    }

    pub fn complete(program: &Program) -> Tally {
        Tally {
            kernels: 1,
            complete: 1,
            instructions: program.instructions(),
            approximate: program.approximate_opcodes().collect(),
            exact: program.why_exact().map(|why| (why, 1)).into_iter().collect(),
            ..Tally::default()
        }
    }

    pub fn refused(image: &Image, refused: Refused) -> Tally {
        let mut tally =
            Tally { kernels: 1, instructions: refused.instructions, ..Tally::default() };
        for refusal in refused.refusals {
            let missing = match beyond_code(image, &refusal) {
                Some(why) => tally.missing(WHOLE_KERNEL, why),
                None => tally
                    .missing(refusal.mnemonic.as_deref().unwrap_or(UNDECODABLE), refusal.reason),
            };
            (missing.kernels, missing.instructions) = (1, missing.instructions + 1);
        }
        tally
    }

    /// Kernels with a problem outside their instructions.
    pub fn blocked(problem: &impl ToString, kernels: usize) -> Tally {
        let mut tally = Tally { kernels, ..Tally::default() };
        tally.missing(WHOLE_KERNEL, problem.to_string()).kernels = kernels;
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
        self.checked.add(other.checked);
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

    pub fn as_json(&self) -> Value {
        let reasons: BTreeMap<_, _> =
            self.missing.iter().map(|(name, row)| (name, &row.reason)).collect();
        let blocking = self.ranking().into_iter().filter(|(_, row)| row.kernels > 0).map(|(name, row)| {
            json!({"mnemonic": name, "kernels": row.kernels, "instructions": row.instructions})
        });
        let mut report = json!({
            "instructions": {"total": self.instructions, "translated": self.translated(), "missing": reasons},
            "kernels": {"total": self.kernels, "complete": self.complete},
            "mappings": {"narrow": self.narrow(), "exact": self.complete - self.narrow(), "why_exact": self.exact},
            "blocking": blocking.collect::<Vec<_>>(),
            "approximate": self.approximate,
        });
        if let Some([total, translated]) = self.forms {
            report["forms"] = json!({"total": total, "translated": translated});
        }
        self.checked.add_to(&mut report);
        report
    }

    pub fn write(&self, out: &mut impl Write, shown: usize) -> io::Result<()> {
        let unit = if self.kernels == 0 { "instruction forms" } else { "instructions" };
        writeln!(out, "{} of {} {unit} translated", self.translated(), self.instructions)?;
        if let Some([total, translated]) = self.forms.filter(|it| it[0] != self.instructions) {
            writeln!(
                out,
                "{translated} of {total} with a form for each length of an image's list of addresses"
            )?;
        }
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
        self.checked.write(out)?;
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
