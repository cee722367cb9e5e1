//! Times translated kernels beside their twins in GLSL, and compares their outputs.
//!
//! `make bench-kernels` runs it, and `--help` lists its flags.

mod answer;
mod measure;
#[allow(unsafe_code, reason = "OpenCL's calls are unsafe")]
mod pocl;
mod prepare;
mod report;
mod suite;
mod workload;

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Parser, ValueEnum};
use wavelift_translator::Optimizations;

use crate::measure::Bench;
use crate::suite::SUITE;
use crate::workload::Size;

const TARGETS: [&str; 2] = ["gfx900", "gfx1030"];

/// Times translated kernels beside their twins in GLSL, and compares their outputs.
#[derive(Parser)]
struct Options {
    /// The kernels to take [default: all]
    #[arg(value_parser = PossibleValuesParser::new(SUITE.map(|kernel| kernel.name)))]
    kernels: Vec<String>,
    /// Only compile, into this folder. ROCRAND and ROCSPARSE name the libraries' files
    #[arg(long, value_name = "DIR", conflicts_with = "from")]
    prepare: Option<PathBuf>,
    /// Only measure what `--prepare` left in this folder, which needs no compiler
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// The processors whose code is translated
    #[arg(long, value_delimiter = ',', value_parser = TARGETS, default_values = TARGETS)]
    target: Vec<String>,
    /// How it is translated
    #[arg(long, value_delimiter = ',', default_values = ["default", "fast"])]
    mode: Vec<Mode>,
    /// Optimizations to leave out, as for `wavelift run`
    #[arg(long, value_name = "NAMES")]
    without: Option<Optimizations>,
    /// An index, or part of a name [default: the best Vulkan device]
    #[arg(long)]
    device: Option<String>,
    /// The size of the problems [default: large on a discrete GPU, and else small]
    #[arg(long)]
    size: Option<Size>,
    /// Timed runs of each shader, after one that warms it up [default: 5 if small, 9 if large]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Also time each OpenCL source on the processor, with PoCL
    #[arg(long)]
    pocl: bool,
    /// Run under the Vulkan validation layer
    #[arg(long)]
    validate: bool,
    /// Write each translated module to this folder
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mode {
    /// Exact and checked
    Default,
    /// As `--fast --unchecked`
    Fast,
}

impl Mode {
    fn name(self) -> &'static str {
        if self == Mode::Fast { "fast" } else { "default" }
    }
}

fn main() -> anyhow::Result<()> {
    defeat_driver_caches();
    let options = Options::parse();
    let is_wanted = |name| options.kernels.is_empty() || options.kernels.iter().any(|k| k == name);
    let kernels = Vec::from_iter(SUITE.iter().filter(|kernel| is_wanted(kernel.name)));

    let temporary = tempfile::tempdir()?;
    let folder = options.prepare.as_deref().or(options.from.as_deref()).unwrap_or(temporary.path());
    if options.from.is_none() {
        for kernel in &kernels {
            prepare::prepare(kernel, &options.target, folder)
                .with_context(|| format!("cannot prepare {}", kernel.name))?;
        }
    }
    if options.prepare.is_some() {
        return Ok(());
    }

    let bench = Bench::open(&options, folder)?;
    let (mut rows, mut failures) = (Vec::new(), 0);
    for kernel in kernels {
        for outcome in bench.measure(kernel).unwrap_or_else(|error| vec![Err(error)]) {
            match outcome {
                Ok(row) => rows.push(row),
                Err(error) => {
                    eprintln!("error: {}: {error:#}", kernel.name);
                    failures += 1;
                }
            }
        }
    }
    println!("{}\n", bench.describe());
    report::print(&rows, &options);
    ensure!(failures == 0, "the tables leave out the measurements that failed ({failures})");
    Ok(())
}

#[allow(unsafe_code, reason = "drivers take these settings only from the environment")]
fn defeat_driver_caches() {
    for (name, value) in [("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0")] {
        // SAFETY: the process has no other thread yet.
        unsafe { std::env::set_var(name, value) };
    }
}
