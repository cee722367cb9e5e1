//! The way from machine code to a shader.

use std::collections::BTreeSet;
use std::fmt;

use crate::interpreter::{self, Dispatch, Interrupted};
use crate::ir::{self, Function};
use crate::spirv::{self, Module, Unsuited};
use crate::{Error, Layout, Profile, lift, passes};

/// Translates machine code, which starts at its first word, for a device.
pub fn translate(words: &[u32], layout: &Layout, profile: &Profile) -> Result<Module, Error> {
    Ok(Program::lift(words, layout)?.to_spirv(profile)?)
}

/// The meaning of some machine code, not yet tied to a device. It displays as the IR.
#[derive(Clone, Debug)]
pub struct Program {
    function: Function,
    waves: u32,
    summary: Summary,
}

/// What lifting noticed about the code.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub instructions: usize,
    pub loops: bool,
    pub approximate: BTreeSet<&'static str>,
}

impl Program {
    /// Gives every reachable instruction its meaning, or lists those that have none.
    pub fn lift(words: &[u32], layout: &Layout) -> Result<Self, Error> {
        let (function, summary) = lift::lift(words, layout)?;
        let function = checkpoint("simplified", passes::simplify(checkpoint("lifted", function)));
        Ok(Program { function, waves: layout.waves(), summary })
    }

    /// How many guest instructions are reachable.
    pub fn instructions(&self) -> usize {
        self.summary.instructions
    }

    /// The names of the opcodes used that real cards only approximate. Here they give the same
    /// bits on every device, but the last may differ from a card's.
    pub fn approximate_opcodes(&self) -> impl Iterator<Item = &'static str> {
        self.summary.approximate.iter().copied()
    }

    /// Writes the shader for a device.
    pub fn to_spirv(&self, profile: &Profile) -> Result<Module, Unsuited> {
        let legal = passes::legalize(&self.function, profile, self.summary.loops);
        spirv::emit(&checkpoint("legalized", legal), self.waves, profile)
    }

    /// Runs the program on the host, as a device would run its shader.
    pub fn interpret(&self, dispatch: Dispatch) -> Result<(), Interrupted> {
        interpreter::run(&self.function, self.waves, dispatch)
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.function.fmt(f)
    }
}

fn checkpoint(stage: &str, function: Function) -> Function {
    tracing::trace!("{stage}:\n{function}");
    debug_assert_eq!(ir::validate(&function), Ok(()), "{stage}:\n{function}");
    function
}
