//! `relate`: asks the assembler how each of its processors stands to the solved targets.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clap::Args;
use rayon::prelude::*;
use serde_json::json;
use wavelift_encoding::store::{COMMON_FILE, Store, age, relation_file, to_json};
use wavelift_encoding::table::{Relation, Selection};
use wavelift_solver::relate::{Solved, relate};

use super::{ALL_TARGETS, Assembler, remove_file, solve, write_files};
use crate::encodings::tables::processor;
use crate::outcome::Outcome;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// LLVM processor names, with commas between, or all that the assembler lists and that are not solved
    #[arg(long, default_value = ALL_TARGETS, value_delimiter = ',', value_parser = processor)]
    target: Vec<String>,
    /// Where the solved tables are, and where to write the relations
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    #[command(flatten)]
    assembler: Assembler,
    /// Leave the relations as they are, and exit 1 if they differ from what would be written
    #[arg(long)]
    check: bool,
}

impl Arguments {
    fn solved(&self, store: &Store) -> anyhow::Result<Vec<Solved>> {
        let targets = store.targets_with(COMMON_FILE)?;
        ensure!(
            !targets.is_empty(),
            "there are no solved tables in {}; `wavelift solve --target all` writes them",
            self.out.display()
        );
        let solved = targets.par_iter().map(|target| {
            let oracle = Box::new(self.assembler.start(target)?);
            Ok(Solved { tables: store.tables(target)?, list: solve::forms(store, target)?, oracle })
        });
        solved.collect()
    }
}

fn summary(relation: &Relation) -> String {
    let Relation { target, nearest, unrelated, changes, unread, .. } = relation;
    if let Some(reason) = unrelated {
        return format!("{target}: no relative of a solved target: {reason}");
    }
    let forms = |all: &[Selection]| all.iter().map(|it| it.forms.len()).sum::<usize>();
    let counts = [
        (forms(&changes.drops), "forms dropped"),
        (forms(&changes.borrows), "forms borrowed"),
        (unread.len(), "mnemonics unread"),
        (changes.notations.len(), "notations changed"),
    ];
    let counts =
        counts.iter().filter(|it| it.0 > 0).map(|(count, what)| format!("; {what}: {count}"));
    let sources = if changes.sources.is_empty() { "" } else { "; other sources" };
    format!("{target}: as {nearest}{}{sources}", counts.collect::<String>())
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<Outcome> {
    let store = Store::Folder(arguments.out.clone());
    let solved = arguments.solved(&store)?;
    let is_solved = |name: &String| solved.iter().any(|it| it.list.target == *name);
    let is_all = arguments.target.iter().any(|name| name == ALL_TARGETS);
    let mut targets = arguments.target.clone();
    if is_all {
        targets = arguments.assembler.start(&solved[0].list.target)?.processors()?;
        targets.retain(|name| !is_solved(name));
    } else if let Some(name) = targets.iter().find(|name| is_solved(name)) {
        bail!("{name} is solved, and so it needs no relative");
    }
    targets.sort_by_cached_key(|name| age(name));
    targets.dedup();
    let bar = output::progress("relating".to_owned(), targets.len() as u64);
    let relations = targets.par_iter().with_max_len(1).map(|target| {
        let relation = relate(&arguments.assembler.start(target)?, &solved);
        bar.inc(1);
        relation.with_context(|| format!("cannot relate {target} to a solved target"))
    });
    let relations = relations.collect::<anyhow::Result<Vec<_>>>()?;
    bar.finish_and_clear();

    let path = |target: &str| arguments.out.join(relation_file(target));
    let contents = relations.iter().map(|it| Ok((path(&it.target), to_json(it)?)));
    let mut contents = contents.collect::<anyhow::Result<Vec<_>>>()?;
    contents.retain(|(path, text)| std::fs::read_to_string(path).ok().as_ref() != Some(text));
    let stale = store.related()?.into_iter().filter(|name| is_all && !targets.contains(name));
    let stale: Vec<PathBuf> = stale.map(|name| path(&name)).collect();
    if !arguments.check {
        write_files(&contents)?;
        stale.iter().try_for_each(|path| remove_file(path))?;
    }
    let changed: Vec<&PathBuf> = contents.iter().map(|(path, _)| path).chain(&stale).collect();
    let verb = if arguments.check { "drifted" } else { "changed" };
    let mut out = output::report();
    match format {
        Format::Json => {
            output::json_line(&mut out, &json!({"processors": relations, verb: changed}))?
        }
        Format::Text => {
            relations.iter().try_for_each(|it| writeln!(out, "{}", summary(it)))?;
            changed.iter().try_for_each(|path| writeln!(out, "{} has {verb}", path.display()))?;
        }
    }
    out.flush()?;
    Ok(Outcome::done_if(!arguments.check || changed.is_empty()))
}
