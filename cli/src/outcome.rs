//! How a command ends, and the exit status that says so.

use std::fmt::Display;
use std::io::ErrorKind;

use clap::ArgMatches;

use crate::suggest;

/// A command that ran to its end and has printed what there is to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Exit status 0.
    Done,
    /// Exit status 1: a refusal, a fault or a mismatch.
    NotDone,
}

impl Outcome {
    pub fn done_if(holds: bool) -> Self {
        if holds { Outcome::Done } else { Outcome::NotDone }
    }
}

/// An error in a request that was understood, with exit status 1. Any other error is bad usage
/// or unreadable input, with exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct NotDone {
    reason: String,
    /// Lines of code to show after it.
    listing: Option<String>,
    /// What to do next.
    help: Option<String>,
}

/// Wraps the reason why an understood request could not be carried out.
pub fn not_done(reason: impl Display) -> anyhow::Error {
    NotDone { reason: reason.to_string(), listing: None, help: None }.into()
}

/// As [`not_done`], with what is printed below the error if it ends the command.
pub fn explained(reason: impl Display, listing: Option<String>, help: &str) -> anyhow::Error {
    NotDone { reason: reason.to_string(), listing, help: Some(help.into()) }.into()
}

const NO_ROOM: [ErrorKind; 3] =
    [ErrorKind::StorageFull, ErrorKind::QuotaExceeded, ErrorKind::FileTooLarge];

/// Prints the error, if there is one.
pub fn exit_status(result: anyhow::Result<Outcome>, arguments: &ArgMatches) -> u8 {
    match result {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::NotDone) => 1,
        Err(error) if is_io(&error, ErrorKind::BrokenPipe) => 0,
        // Every file's error has its name for a context.
        Err(error) if NO_ROOM.iter().any(|&it| is_io(&error, it)) && error.chain().count() == 1 => {
            eprintln!("error: cannot write to standard output: {error}");
            2
        }
        Err(error) => {
            let (text, not_done) = (format!("{error:#}"), error.downcast_ref::<NotDone>());
            eprintln!("error: {text}");
            if let Some(listing) = not_done.and_then(|it| it.listing.as_ref()) {
                eprintln!("\n{listing}\n");
            }
            let help = not_done.and_then(|it| it.help.clone());
            if let Some(help) = help.or_else(|| suggest::for_failure(arguments, &text)) {
                eprintln!("help: {help}");
            }
            if not_done.is_some() { 1 } else { 2 }
        }
    }
}

fn is_io(error: &anyhow::Error, kind: ErrorKind) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == kind)
}
