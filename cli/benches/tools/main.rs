//! Times the `wavelift` binary as a whole process: `disasm` and `census` beside `llvm-objdump`, and
//! `translate` beside itself on a kernel a tenth as long. Prints Markdown tables.

mod census;
mod disasm;
mod library;
mod process;
mod scaling;
mod shapes;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use tempfile::TempDir;

#[derive(Parser)]
#[command(name = "tools", about = "Times disasm, census and translate as whole processes")]
struct Options {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// The processors to run them for
    #[arg(long = "target", value_delimiter = ',', default_value = "gfx900,gfx1030")]
    targets: Vec<String>,
    /// The best of this many runs counts; a census runs once
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// disasm: write the listings to a file, and not to /dev/null
    #[arg(long)]
    to_file: bool,
    /// census: only this many of the code objects, evenly spread
    #[arg(long, value_name = "N")]
    objects: Option<std::num::NonZero<usize>>,
    /// scaling: only the shapes with this in their name
    #[arg(long, default_value = "")]
    shape: String,
    /// scaling: instructions in the shorter kernel
    #[arg(long, value_name = "N", default_value_t = 4000)]
    instructions: usize,
    /// The binary to time
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_wavelift"))]
    wavelift: PathBuf,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Needs the paths of the libraries in ROCRAND and ROCSPARSE
    Disasm,
    /// Needs ROCSPARSE
    Census,
    Scaling,
}

fn main() -> anyhow::Result<()> {
    if let Some(result) = process::report_peak_memory() {
        return result;
    }
    let options = Options::parse();
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    for part in parts {
        let folder = TempDir::new()?;
        match part {
            Part::Disasm => disasm::run(&options, folder.path())?,
            Part::Census => census::run(&options, folder.path())?,
            Part::Scaling => scaling::run(&options, folder.path())?,
        }
        println!();
    }
    Ok(())
}

fn heading(title: &str, columns: &[&str]) {
    println!("{title}\n\n| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}
