//! Commands that solve and show instruction encodings.

mod adoptions;
mod decode;
mod diff;
pub mod explain;
pub mod fields;
#[cfg(feature = "solver")]
mod solving;
pub mod tables;

use clap::Subcommand;

use crate::outcome::Outcome;
use crate::output::Format;

#[derive(Subcommand)]
pub enum Command {
    #[cfg(feature = "solver")]
    #[command(flatten)]
    Solving(solving::Command),
    #[cfg(not(feature = "solver"))]
    #[command(hide = true, disable_help_flag = true, aliases = ["discover", "generate", "relate", "verify"])]
    Solve {
        #[arg(allow_hyphen_values = true)]
        ignored: Vec<std::ffi::OsString>,
    },
    /// Draw an instruction's bits, with the probes that decided each field
    #[command(after_help = "Example: wavelift explain v_cndmask_b32_e64 --target gfx900")]
    Explain(explain::Arguments),
    /// Show the widths that forms took from their family, because no probe could reach them
    #[command(after_help = "Example: wavelift adoptions --family vop3")]
    Adoptions(adoptions::Arguments),
    /// List the instructions added, removed and renumbered between two targets, and the fields that moved
    #[command(after_help = "Example: wavelift diff gfx900 gfx1030")]
    Diff(diff::Arguments),
    /// Decode the first instruction of each argument, or of each line of standard input
    #[command(after_help = "Example: wavelift decode 01050002 '[0x01,0x05,0x00,0x02]'")]
    Decode(decode::Arguments),
}

impl Command {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        match self {
            #[cfg(feature = "solver")]
            Command::Solving(command) => command.run(format),
            #[cfg(not(feature = "solver"))]
            Command::Solve { .. } => Err(crate::outcome::explained(
                "this wavelift was built without discover, solve, relate, generate and verify",
                None,
                crate::doctor::GET_SOLVER,
            )),
            Command::Explain(arguments) => explain::run(&arguments, format),
            Command::Adoptions(arguments) => adoptions::run(&arguments, format),
            Command::Diff(arguments) => diff::run(&arguments, format),
            Command::Decode(arguments) => decode::run(&arguments, format),
        }
    }
}
