//! Targets and opcodes by name.

use std::fmt;
use std::str::FromStr;

use crate::generated::{ALL_TARGETS, OPCODES, RELATIVE_TARGETS, TARGETS, UNRELATED};
use crate::{BuiltIn, Decoder, Instruction, Opcode, Tables, Target, WaveSize};

/// A processor has no built-in tables.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there are no tables for the target \"{0}\"{rest}", rest = why_unknown(.0))]
pub struct UnknownTarget(String);

/// A target ID without its features.
fn processor(text: &str) -> &str {
    text.split(':').next().unwrap_or(text)
}

fn why_unknown(text: &str) -> String {
    match UNRELATED.iter().find(|(name, _)| name.eq_ignore_ascii_case(processor(text))) {
        Some((_, reason)) => format!(", which is no relative of a solved one: {reason}"),
        None => {
            let solved = Vec::from_iter(Target::ALL.iter().map(|target| target.name())).join(", ");
            format!("; there are for {solved} and their relatives")
        }
    }
}

impl Target {
    /// Every solved target, the oldest first.
    pub const ALL: &'static [Target] = ALL_TARGETS;

    /// Every other target. Each has the instructions of a solved one, with a few more or fewer.
    pub const RELATIVES: &'static [Target] = RELATIVE_TARGETS;

    pub(crate) fn built_in(self) -> &'static BuiltIn {
        self.derived().unwrap_or_else(|| TARGETS[self as usize])
    }

    /// The target of [`Target::ALL`] that this one is, or whose tables its own follow from.
    pub fn solved(self) -> Target {
        self.relative().map_or(self, |it| it.solved)
    }

    /// The target's tables.
    pub fn tables(self) -> &'static Tables {
        &self.built_in().tables
    }

    /// LLVM's name for the processor.
    pub fn name(self) -> &'static str {
        self.relative().map_or_else(|| &*self.tables().common.target, |it| it.name)
    }

    /// The wave size that LLVM assumes. A target that defaults to 32 has 64 too.
    pub fn default_wave(self) -> WaveSize {
        self.solved().tables().common.wave
    }

    /// One legal instruction of each form.
    pub fn examples(self) -> impl Iterator<Item = Instruction<'static>> {
        Decoder::new(self).examples()
    }
}

/// Reads `gfx900`, or a target ID such as `gfx900:xnack-`, whose features change no encoding.
impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(text: &str) -> Result<Target, UnknownTarget> {
        let mut targets = Target::ALL.iter().chain(Target::RELATIVES);
        let found = targets.find(|target| target.name().eq_ignore_ascii_case(processor(text)));
        found.copied().ok_or_else(|| UnknownTarget(text.to_owned()))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Opcode {
    /// The mnemonic without the suffix of an encoding, such as `v_add_f32`.
    pub fn name(self) -> &'static str {
        OPCODES[self as usize].0
    }

    /// The opcode with this name.
    pub fn from_name(name: &str) -> Option<Opcode> {
        OPCODES.binary_search_by_key(&name, |row| row.0).ok().map(|at| OPCODES[at].1)
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
