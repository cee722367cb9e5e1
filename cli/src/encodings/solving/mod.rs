//! Commands that ask the assembler or write tables.

mod discover;
mod generate;
mod relate;
mod solve;
mod verify;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use clap::{Args, Subcommand};
use wavelift_probes::{LlvmMc, OracleError};

use crate::files;
use crate::outcome::Outcome;
use crate::output::Format;

/// As a target, this stands for every one there is.
const ALL_TARGETS: &str = "all";

#[derive(Subcommand)]
pub enum Command {
    /// List a target's instruction forms, by asking LLVM's disassembler and assembler
    #[command(after_help = "Example: wavelift discover --target gfx1151 --out tables")]
    Discover(discover::Arguments),
    /// Infer the layout of each form from the assembler's answers, and write tables and logs
    #[command(after_help = "Example: wavelift solve --target gfx900 --family vop3 --out tables")]
    Solve(solve::Arguments),
    /// Find which solved target's tables serve each other processor, and with what changes
    #[command(
        after_help = "Example, at the top of the project: wavelift relate --target gfx1013 --check"
    )]
    Relate(relate::Arguments),
    /// Regenerate the decoder's tables from the solved ones
    #[command(after_help = "Example, at the top of the project: wavelift generate --check")]
    Generate(generate::Arguments),
    /// Check tables against the assembler on fresh random instructions
    #[command(after_help = "Example: wavelift verify --target gfx1151 --tables tables")]
    Verify(verify::Arguments),
}

impl Command {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        match self {
            Command::Discover(arguments) => discover::run(&arguments, format),
            Command::Solve(arguments) => solve::run(&arguments, format),
            Command::Relate(arguments) => relate::run(&arguments, format),
            Command::Generate(arguments) => generate::run(&arguments, format),
            Command::Verify(arguments) => verify::run(&arguments, format),
        }
    }
}

#[derive(Args)]
struct Assembler {
    /// A program that behaves like llvm-mc [default: the llvm-mc that is installed]
    #[arg(long, value_name = "PATH")]
    assembler: Option<PathBuf>,
    /// How long the assembler may stay silent before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = LlvmMc::PATIENCE.as_secs(),
          value_parser = clap::value_parser!(u64).range(1..=86_400))]
    assembler_timeout: u64,
}

impl Assembler {
    fn start(&self, target: &str) -> Result<LlvmMc, OracleError> {
        LlvmMc::new(self.assembler.as_deref(), target, Duration::from_secs(self.assembler_timeout))
    }
}

/// Writes all of `contents`, in folders that need not exist yet, or leaves every file as it was.
fn write_files(contents: &[(PathBuf, String)]) -> anyhow::Result<()> {
    for folder in contents.iter().filter_map(|(path, _)| path.parent()) {
        create_folder(folder)?;
    }
    files::write_all(contents.iter().map(|(path, text)| (path.as_path(), text.as_bytes())))
}

fn create_folder(folder: &Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

fn remove_file(path: &Path) -> anyhow::Result<()> {
    std::fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
}
