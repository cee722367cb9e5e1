//! Commands that translate and run machine code.

mod census;
mod code;
mod context;
mod device;
mod devices;
mod exec;
mod numbers;
mod render;
mod run;
mod shaders;
mod stages;
mod trace;
mod translate;

use clap::Subcommand;

use crate::outcome::Outcome;
use crate::output::Format;

#[derive(Subcommand)]
pub enum Command {
    /// Run a kernel on a Vulkan device
    #[command(after_help = run::HELP)]
    Run(run::Run),
    /// Draw with vertex and fragment shaders, and save the picture
    #[command(after_help = render::HELP)]
    Render(render::Render),
    /// Run short assembly cases on one wave, and compare registers
    #[command(after_help = exec::HELP)]
    Exec(exec::Exec),
    /// Write a kernel as SPIR-V, with what a host needs to know to run it
    #[command(
        after_help = "Example:\n  wavelift translate kernels.hsaco --kernel saxpy --block 256 -o saxpy.spv"
    )]
    Translate(translate::Translate),
    /// Count what translates, and rank what is missing
    #[command(after_help = census::HELP)]
    Census(census::Census),
    /// List the devices, and what each needs emulated
    #[command(after_help = "Example: wavelift devices")]
    Devices(devices::Devices),
}

impl Command {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        match self {
            Command::Run(command) => command.run(format),
            Command::Render(command) => command.run(format),
            Command::Exec(command) => command.run(format),
            Command::Translate(command) => command.run(format),
            Command::Census(command) => command.run(format),
            Command::Devices(command) => command.run(format),
        }
    }
}
