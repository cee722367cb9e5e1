//! `wavelift atlas`: the solved encodings as a site that needs no server and no network.

mod data;
mod field;
mod page;
mod verdicts;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::json;
use wavelift_encoding::store::{COMMON_FILE, Store};

use self::data::Atlas;
use crate::encodings::tables;
use crate::files;
use crate::outcome::Outcome;
use crate::output::{self, Format};

pub const HELP: &str = "\
Examples:
  wavelift atlas -o atlas        # then open atlas/index.html in a browser
  wavelift atlas -o atlas --target gfx900,gfx1030
  wavelift atlas -o atlas --tables tables";

/// The whole site is this one file, so it is replaced in one step and leaves nothing stale.
const PAGE: &str = "index.html";

#[derive(Args)]
pub struct Arguments {
    /// The folder to write index.html in; its other files are left alone
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// LLVM processor names, with commas between, or all
    #[arg(long, default_value = "all", value_delimiter = ',', value_parser = tables::processor)]
    target: Vec<String>,
    #[command(flatten)]
    place: tables::Place,
}

impl Arguments {
    /// The chosen targets, the oldest first.
    fn targets(&self, store: &Store) -> anyhow::Result<Vec<String>> {
        let (all, mut targets): (Vec<_>, Vec<_>) =
            self.target.iter().cloned().partition(|name| name == "all");
        if !all.is_empty() {
            targets.extend(store.targets_with(COMMON_FILE)?);
        }
        ensure!(
            !targets.is_empty(),
            "--tables names a folder with no solved target; `wavelift solve --out DIR` writes one"
        );
        targets.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        targets.dedup();
        Ok(targets)
    }
}

/// Whether `path` is free, or holds a page that this command wrote.
fn may_replace(path: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        Err(error) => Err(error),
        Ok(_) if !path.is_file() => Ok(false),
        Ok(_) => {
            let mut head = Vec::new();
            File::open(path)?.take(page::SIGNATURE.len() as u64).read_to_end(&mut head)?;
            Ok(head == page::SIGNATURE.as_bytes())
        }
    }
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<Outcome> {
    let (folder, path) = (&arguments.out, arguments.out.join(PAGE));
    let failed = || format!("cannot write {}", path.display());
    ensure!(folder.is_dir() || !folder.exists(), "{} is not a folder", folder.display());
    ensure!(
        may_replace(&path).with_context(failed)?,
        "{} exists and is not an atlas; move it, or choose another folder",
        path.display()
    );
    let store = arguments.place.store()?;
    let atlas = Atlas::read(&store, &arguments.targets(&store)?)?;
    let page = page::render(&atlas)?;
    fs::create_dir_all(folder).with_context(failed)?;
    files::write(&path, page.as_bytes())?;

    let targets: Vec<_> = atlas.targets().collect();
    let forms = atlas.forms();
    let mut out = output::stdout();
    match format {
        Format::Json => output::json_line(
            &mut out,
            &json!({"page": path.to_string_lossy(), "bytes": page.len(), "targets": targets, "forms": forms}),
        )?,
        Format::Text => writeln!(
            out,
            "wrote {forms} forms of {} to {}; open it in a browser",
            targets.join(", "),
            path.display()
        )?,
    }
    out.flush()?;
    Ok(Outcome::Done)
}
