//! The code objects of AMD's libraries, as files that `llvm-objdump` can read.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use wavelift_objects::{CodeObject, Container};
use wavelift_probes::tools::Tool;

/// The library that an environment variable names.
pub fn path(variable: &str) -> anyhow::Result<PathBuf> {
    let path = std::env::var_os(variable).filter(|path| !path.is_empty());
    Ok(path
        .with_context(|| format!("set {variable} to the library, as `make bench-tools` does"))?
        .into())
}

pub fn objects(library: &Path, target: &str) -> anyhow::Result<Vec<CodeObject>> {
    let container =
        Container::open(library).with_context(|| format!("cannot read {}", library.display()))?;
    let entries = container.entries_for(&target.parse()?);
    ensure!(!entries.is_empty(), "{} has no code for {target}", library.display());
    Ok(entries.into_iter().map(|entry| entry.load()).collect::<Result<_, _>>()?)
}

pub fn extract(object: &CodeObject, folder: &Path) -> anyhow::Result<PathBuf> {
    let path = folder.join(format!("{}.co", object.place().offset));
    fs::write(&path, object.file())?;
    Ok(path)
}

pub fn objdump(files: &[PathBuf]) -> anyhow::Result<Command> {
    let mut command = Command::new(Tool::Objdump.find()?);
    command.arg("-d").args(files);
    Ok(command)
}
