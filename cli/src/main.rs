//! The `wavelift` command line: parses arguments, sets up logging and maps outcomes to exit codes.

mod atlas;
mod encodings;
mod files;
mod input;
mod outcome;
mod output;
mod reading;
mod running;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::output::Format;

/// Learns AMD GPU instruction encodings from an assembler, and runs AMD GPU binaries on any
/// Vulkan device.
#[derive(Parser)]
#[command(name = "wavelift", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Log to standard error; repeat for more detail. RUST_LOG overrides it
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Encodings(encodings::Command),
    /// Write the solved encodings as a site that works offline
    #[command(after_help = atlas::HELP)]
    Atlas(atlas::Arguments),
    #[command(flatten)]
    Reading(reading::Command),
    #[command(flatten)]
    Running(running::Command),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    start_logging(arguments.verbose);
    let format = if arguments.json { Format::Json } else { Format::Text };
    outcome::exit_code(match arguments.command {
        Command::Encodings(command) => command.run(format),
        Command::Atlas(arguments) => atlas::run(&arguments, format),
        Command::Reading(command) => command.run(format),
        Command::Running(command) => command.run(format),
    })
}

fn start_logging(verbosity: u8) {
    let level = ["warn", "info", "debug", "trace"][usize::from(verbosity.min(3))];
    tracing_subscriber::fmt()
        .with_env_filter(
            EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(level)),
        )
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .init();
}
