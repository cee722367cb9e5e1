//! `solve`: infers tables, and stores them or compares them with those stored.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::Args;
use serde::Serialize;
use wavelift_encoding::store::{
    COMMON_FILE, FAMILIES_FOLDER, FORMS_FILE, LOGS_FOLDER, Store, to_json,
};
use wavelift_encoding::table::{Common, Refusal};
use wavelift_probes::forms::FormList;
use wavelift_solver::{Options, Solution, SolveError};

use super::{ALL_TARGETS, Assembler, create_folder, remove_file, write_files};
use crate::encodings::adoptions::write_names;
use crate::encodings::tables::{BUILT_IN, processor};
use crate::input::DEFAULT_TARGET;
use crate::outcome::{Outcome, not_done};
use crate::output::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// An LLVM processor name, or "all"
    #[arg(long, default_value = DEFAULT_TARGET, value_parser = processor)]
    target: String,
    /// Only these families, such as vop3, sdwa or sop1,sop2
    #[arg(long, value_delimiter = ',')]
    family: Vec<String>,
    /// Where the forms are listed, if they are not built in, and where to write the tables
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    #[command(flatten)]
    assembler: Assembler,
    /// Give vector sources only vector registers and ask no separating probes, to show what that
    /// leaves ambiguous
    #[arg(long)]
    registers_only: bool,
    /// Write nothing, and exit 1 if the files under DIR differ from what would be written
    #[arg(long)]
    check: bool,
}

#[derive(Default, Serialize)]
struct Report {
    solved: usize,
    probes: usize,
    adoptions: usize,
    refused: Vec<OfTarget<Refusal>>,
    warnings: Vec<OfTarget<Warning>>,
    /// With `--check`, the files that differ.
    drifted: Vec<PathBuf>,
}

#[derive(Serialize)]
struct OfTarget<T> {
    target: String,
    #[serde(flatten)]
    entry: T,
}

#[derive(Serialize)]
struct Warning {
    mnemonic: String,
    message: String,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<Outcome> {
    let store = Store::Folder(arguments.out.clone());
    let mut targets = vec![arguments.target.clone()];
    if arguments.target == ALL_TARGETS {
        let listed = store.targets_with(FORMS_FILE)?;
        targets = if listed.is_empty() { BUILT_IN.targets_with(FORMS_FILE)? } else { listed };
    }
    let mut lists =
        targets.iter().map(|target| forms(&store, target)).collect::<anyhow::Result<Vec<_>>>()?;
    // Among several targets, a family need only be in some.
    let has = |list: &FormList, name: &String| list.select(std::slice::from_ref(name)).is_ok();
    if let Some(name) =
        arguments.family.iter().find(|name| !lists.iter().any(|list| has(list, name)))
    {
        lists[0].select(std::slice::from_ref(name))?;
    }
    lists.retain(|list| {
        arguments.family.is_empty() || arguments.family.iter().any(|name| has(list, name))
    });
    let mut report = Report::default();
    let mut out = output::report();
    for list in &lists {
        let mut options = Options::default();
        options.families =
            arguments.family.iter().filter(|name| has(list, name)).cloned().collect();
        options.registers_only = arguments.registers_only;
        let found = solve(arguments, &store, list, &options)?;
        if format == Format::Text {
            found.write(&mut out, &list.target)?;
            out.flush()?;
        }
        report.add(found);
    }
    if format == Format::Json {
        output::json_line(&mut out, &report)?;
    } else if !arguments.check {
        writeln!(
            out,
            "other commands read these tables with --tables {}",
            arguments.out.display()
        )?;
    }
    out.flush()?;
    Ok(Outcome::done_if(report.refused.is_empty() && report.drifted.is_empty()))
}

pub(super) fn forms(store: &Store, target: &str) -> anyhow::Result<FormList> {
    let path = format!("{target}/{FORMS_FILE}");
    let list = store
        .read::<FormList>(&path)?
        .map_or_else(|| BUILT_IN.read(&path), |list| Ok(Some(list)))?;
    let list = list.with_context(|| format!("no forms are listed for {target}; run `wavelift discover --target {target}` with the same --out first"))?;
    list.check(target).map_err(|fault| anyhow::anyhow!("{path}: {fault}"))?;
    Ok(list)
}

fn solve(
    arguments: &Arguments,
    store: &Store,
    list: &FormList,
    options: &Options,
) -> anyhow::Result<Report> {
    let target = &list.target;
    let assembler = arguments.assembler.start(target)?;
    if !arguments.check {
        create_folder(&arguments.out)?;
    }
    let bar = output::spinner(format!("solving {target}"));
    let progress = |probes| bar.set_message(format!("{probes} probes"));
    let solved = wavelift_solver::solve(list, &assembler, options, &progress);
    bar.finish_and_clear();
    let solution = solved.map_err(|error| match error {
        SolveError::Numbering(_) => not_done(error),
        other => other.into(),
    })?;
    let mut report = Report::of(&solution);
    report.warnings.extend(assembler.failures().into_iter().map(|(line, failure)| {
        let mnemonic = line.split(' ').next().unwrap_or_default().to_owned();
        OfTarget {
            target: target.clone(),
            entry: Warning { mnemonic, message: format!("the assembler {failure} on `{line}`") },
        }
    }));
    report.drifted = keep(arguments, store, &solution, options.families.is_empty())?;
    Ok(report)
}

/// Writes a solution's files, or with `--check` lists those that differ.
fn keep(
    arguments: &Arguments,
    store: &Store,
    solution: &Solution,
    is_whole: bool,
) -> anyhow::Result<Vec<PathBuf>> {
    let target = &*solution.common.target;
    let path = |folder: &str, family: &str| {
        arguments.out.join(target).join(folder).join(format!("{family}.json"))
    };
    let mut contents =
        vec![(arguments.out.join(target).join(COMMON_FILE), to_json(&solution.common)?)];
    for family in &solution.families {
        contents.push((path(FAMILIES_FOLDER, &family.table.name), to_json(&family.table)?));
        contents.push((path(LOGS_FOLDER, &family.table.name), to_json(&family.log)?));
    }
    let mut others = Vec::new();
    for folder in [FAMILIES_FOLDER, LOGS_FOLDER] {
        others.extend(store.families_in(target, folder)?.iter().map(|family| path(folder, family)));
    }
    others.retain(|other| contents.iter().all(|(path, _)| path != other));
    let stale = if is_whole { std::mem::take(&mut others) } else { Vec::new() };
    contents.retain(|(path, text)| std::fs::read_to_string(path).ok().as_ref() != Some(text));
    if arguments.check {
        return Ok(contents.into_iter().map(|(path, _)| path).chain(stale).collect());
    }
    if !others.is_empty()
        && let Some(old) = store.read::<Common>(&format!("{target}/{COMMON_FILE}"))?
        && (Common { assembler: solution.common.assembler.clone(), ..old }) != solution.common
    {
        bail!(
            "the other families in {} were solved with another source numbering or other notations; \
             solve them all, or use another --out",
            arguments.out.join(target).display()
        );
    }
    write_files(&contents)?;
    stale.iter().try_for_each(|path| remove_file(path))?;
    Ok(Vec::new())
}

impl Report {
    fn of(solution: &Solution) -> Report {
        let mut report = Report { probes: solution.probes, ..Report::default() };
        let target = || solution.common.target.to_string();
        for family in &solution.families {
            report.solved += family.table.forms.len();
            report.adoptions +=
                family.log.adoptions.iter().map(|it| it.mnemonics.len()).sum::<usize>();
            report.refused.extend(
                family
                    .log
                    .refused
                    .iter()
                    .map(|it| OfTarget { target: target(), entry: it.clone() }),
            );
            for note in &family.log.warnings {
                let warning = |mnemonic: &String| Warning {
                    mnemonic: mnemonic.clone(),
                    message: note.message.clone(),
                };
                report.warnings.extend(
                    note.mnemonics
                        .iter()
                        .map(|it| OfTarget { target: target(), entry: warning(it) }),
                );
            }
        }
        report
    }

    fn add(&mut self, other: Report) {
        self.solved += other.solved;
        self.probes += other.probes;
        self.adoptions += other.adoptions;
        self.refused.extend(other.refused);
        self.warnings.extend(other.warnings);
        self.drifted.extend(other.drifted);
    }

    fn write(&self, out: &mut impl Write, target: &str) -> io::Result<()> {
        let mut alike: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for OfTarget { entry, .. } in &self.refused {
            alike
                .entry((&entry.field, &entry.reason, &entry.readings))
                .or_default()
                .push(entry.mnemonic.clone());
        }
        for ((field, reason, readings), mnemonics) in alike {
            writeln!(
                out,
                "refused{}{field}: {reason}",
                if field.is_empty() { "" } else { " for " }
            )?;
            (1..)
                .zip(readings)
                .try_for_each(|(number, reading)| writeln!(out, "  reading {number}: {reading}"))?;
            write_names(out, &mnemonics)?;
        }
        for OfTarget { entry, .. } in &self.warnings {
            writeln!(out, "warning: {}: {}", entry.mnemonic, entry.message)?;
        }
        self.drifted.iter().try_for_each(|path| writeln!(out, "{} has drifted", path.display()))?;
        let mut refused: Vec<&String> = self.refused.iter().map(|it| &it.entry.mnemonic).collect();
        refused.dedup();
        let Report { solved, probes, adoptions, .. } = self;
        writeln!(
            out,
            "{target}: {solved} forms solved from {probes} probes, {adoptions} widths adopted, {} refused",
            refused.len()
        )
    }
}
