//! The `wavelift` command line: parses arguments, sets up logging and maps outcomes to exit codes.

#![deny(clippy::print_stdout, reason = "it panics on a closed pipe; use `output::stdout`")]

// First, so that every other module has its `eprintln!`.
#[macro_use]
mod output;

mod atlas;
mod completions;
mod doctor;
mod encodings;
mod files;
mod input;
mod interrupt;
mod outcome;
mod reading;
mod running;
mod suggest;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::output::Format;

const HELP: &str = "\
Examples:
  wavelift doctor                  # what is installed, and what is missing
  wavelift decode 01050002
  wavelift disasm librocrand.so --target gfx1030
  wavelift help run                # each command has examples of its own";

/// Learns AMD GPU instruction encodings from an assembler, and runs AMD GPU binaries on any
/// Vulkan device.
#[derive(Parser)]
#[command(name = "wavelift", version, after_help = HELP)]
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
    /// Say what is installed, what is missing, and how to get it
    #[command(after_help = doctor::HELP)]
    Doctor,
    /// Print a script that completes commands, flags and targets in a shell
    #[command(after_help = completions::HELP)]
    Completions(completions::Completions),
}

fn main() -> ExitCode {
    let parsed = Arguments::command()
        .try_get_matches()
        .and_then(|matches| Ok((Arguments::from_arg_matches(&matches)?, matches)));
    let (arguments, matches) = parsed.unwrap_or_else(|error| suggest::amend(error).exit());
    start_logging(arguments.verbose);
    interrupt::watch();
    let format = if arguments.json { Format::Json } else { Format::Text };
    let result = match arguments.command {
        Command::Encodings(command) => command.run(format),
        Command::Atlas(arguments) => atlas::run(&arguments, format),
        Command::Reading(command) => command.run(format),
        Command::Running(command) => command.run(format),
        Command::Doctor => doctor::run(format),
        Command::Completions(command) => command.run(format),
    };
    interrupt::give_way();
    let status = outcome::exit_status(result, &matches);
    #[cfg(unix)]
    if wavelift_runner::has_given_up() {
        _ = std::io::Write::flush(&mut std::io::stdout());
        signal_hook::low_level::exit(status.into());
    }
    ExitCode::from(status)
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
        // It would report a closed pipe to that pipe, and panic.
        .log_internal_errors(false)
        .init();
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind;

    use super::*;

    /// The words that a shell would pass for each line that starts with `wavelift`.
    fn examples(command: &clap::Command) -> Vec<Vec<String>> {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples = help.split_once("Example").unwrap_or_default().1.replace("\\\n", "");
        let lines = examples.lines().filter_map(|line| Some(&line[line.find("wavelift ")?..]));
        let words = lines.map(|line| shlex::split(line).unwrap().into_iter());
        words
            .map(|it| it.take_while(|word| !["<", ">", "|"].contains(&&**word)).collect())
            .collect()
    }

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let all = Arguments::command();
        for command in all.get_subcommands().filter(|it| !it.is_hide_set()).chain([&all]) {
            let (name, examples) = (command.get_name(), examples(command));
            assert!(examples.iter().any(|words| words[..2].contains(&name.into())), "{name}");
            for words in examples {
                let error = Arguments::try_parse_from(&words).err();
                let error = error.filter(|error| error.kind() != ErrorKind::DisplayHelp);
                assert!(error.is_none(), "{words:?}: {}", error.unwrap());
            }
        }
    }
}
