//! `generate`: brings the decoder's tables up to date with the solved ones.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::Args;
use serde_json::json;

use super::{remove_file, write_files};
use crate::outcome::Outcome;
use crate::output::{self, Format};

/// Where the decoder's tables are, from the top of the sources.
const DECODER: &str = "decoder/src/generated";

#[derive(Args)]
pub struct Arguments {
    /// Write nothing, and exit 1 if the decoder's tables differ from what would be written
    #[arg(long)]
    check: bool,
    /// Where the solved tables are
    #[arg(long, value_name = "DIR", default_value = "results")]
    tables: PathBuf,
    /// Where the decoder's tables are
    #[arg(long, value_name = "DIR", default_value = DECODER)]
    out: PathBuf,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<Outcome> {
    ensure!(
        arguments.out != Path::new(DECODER) || arguments.out.parent().is_some_and(Path::is_dir),
        "generate rewrites {DECODER}, so run it at the top of wavelift's sources, or give --out; \
         to use solved tables without building again, give other commands --tables"
    );
    let changes = wavelift_solver::generate::changes(&arguments.tables, &arguments.out)?;
    let paths: Vec<PathBuf> = changes.iter().map(|change| change.path.clone()).collect();
    if !arguments.check {
        let (kept, stale): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|change| change.contents.is_some());
        write_files(
            &kept.into_iter().filter_map(|it| Some((it.path, it.contents?))).collect::<Vec<_>>(),
        )?;
        stale.iter().try_for_each(|change| remove_file(&change.path))?;
    }
    let mut out = output::report();
    let verb = if arguments.check { "drifted" } else { "changed" };
    match format {
        Format::Json => output::json_line(&mut out, &json!({ verb: paths }))?,
        Format::Text if paths.is_empty() => {
            writeln!(out, "the decoder's tables match {}", arguments.tables.display())?
        }
        Format::Text => {
            paths.iter().try_for_each(|path| writeln!(out, "{} has {verb}", path.display()))?
        }
    }
    out.flush()?;
    Ok(Outcome::done_if(!arguments.check || paths.is_empty()))
}
