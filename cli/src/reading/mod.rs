//! Commands that read machine code.

mod disasm;
mod kernels;

use clap::Subcommand;

use crate::outcome::Outcome;
use crate::output::Format;

#[derive(Subcommand)]
pub enum Command {
    /// Disassemble a file's AMD GPU code, in LLVM's syntax
    #[command(after_help = "Example: wavelift disasm librocrand.so --target gfx900")]
    Disasm(disasm::Disasm),
    /// List a file's kernels, with their arguments and resources
    #[command(after_help = "Example: wavelift kernels librocsparse.so csrmvn_general")]
    Kernels(kernels::Kernels),
}

impl Command {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        match self {
            Command::Disasm(command) => command.run(format),
            Command::Kernels(command) => command.run(format),
        }
    }
}
