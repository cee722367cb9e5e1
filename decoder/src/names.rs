//! Targets and opcodes by name.

use std::fmt;
use std::str::FromStr;

use crate::generated::{ALL_TARGETS, OPCODES, TARGETS};
use crate::{BuiltIn, Decoder, Instruction, Opcode, Tables, Target, WaveSize};

/// A processor has no built-in tables.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there are no tables for the target \"{0}\"; there are for {known}", known = known_targets())]
pub struct UnknownTarget(String);

fn known_targets() -> String {
    Target::ALL.iter().map(|target| target.name()).collect::<Vec<_>>().join(", ")
}

impl Target {
    /// Every target, the oldest first.
    pub const ALL: &'static [Target] = ALL_TARGETS;

    pub(crate) fn built_in(self) -> &'static BuiltIn {
        TARGETS[self as usize]
    }

    /// The target of [`Target::ALL`] whose tables serve this one.
    pub fn solved(self) -> Target {
        self
    }

    /// The target's tables.
    pub fn tables(self) -> &'static Tables {
        &self.built_in().tables
    }

    /// LLVM's name for the processor.
    pub fn name(self) -> &'static str {
        &self.tables().common.target
    }

    /// The wave size that LLVM assumes. A target that defaults to 32 has 64 too.
    pub fn default_wave(self) -> WaveSize {
        self.tables().common.wave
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
        let name = text.split(':').next().unwrap_or(text);
        let found = Target::ALL.iter().find(|target| target.name().eq_ignore_ascii_case(name));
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
