//! `wavelift completions`.

use std::io::Write;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;
use wavelift_decoder::Target;

use crate::outcome::Outcome;
use crate::output::{self, Format};
use crate::suggest::Kind;

pub const HELP: &str = "\
Examples:
  wavelift completions bash > ~/.local/share/bash-completion/completions/wavelift
  wavelift completions zsh > ~/.zfunc/_wavelift
  wavelift completions fish > ~/.config/fish/completions/wavelift.fish";

#[derive(Args)]
pub struct Completions {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        let mut command = crate::Arguments::command().mut_subcommands(|it| it.mut_args(with_names));
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "wavelift", &mut script);
        let mut out = output::stdout();
        match format {
            Format::Text => out.write_all(&script)?,
            Format::Json => {
                let (shell, script) = (self.shell.to_string(), String::from_utf8_lossy(&script));
                output::json_line(&mut out, &json!({"shell": shell, "script": script}))?;
            }
        }
        out.flush()?;
        Ok(Outcome::Done)
    }
}

/// Offers the usual values of an argument, which takes others too. Devices come and go.
fn with_names(argument: Arg) -> Arg {
    let names = match Kind::of(argument.get_id().as_str()) {
        None => return argument,
        Some(Kind::Device) => vec![wavelift_runner::Device::INTERPRETER.into()],
        Some(kind) => kind.names(Target::ALL),
    };
    argument.value_parser(PossibleValuesParser::new(names.into_iter().map(|name| &*name.leak())))
}
