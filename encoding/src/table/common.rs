//! What all families of a processor share: the source numbering and the structured immediates.

use serde::{Deserialize, Serialize};

use super::{Choice, List, Positions, Sources, Style, Text, is_default};
use crate::{File, WaveSize};

/// The part of a processor's tables that no one family owns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Common {
    /// The format's version.
    pub version: u32,
    /// LLVM's name for the processor.
    pub target: Text,
    /// The version of the assembler that was probed.
    pub assembler: Text,
    /// The wave size that the assembler spells by default.
    pub wave: WaveSize,
    /// The bits of a literal within its word, least significant first.
    pub literal_bits: Positions,
    /// The shared source numbering, by ascending code.
    pub sources: Sources,
    /// The structured immediates.
    pub notations: List<Notation>,
}

/// A run of codes in the shared source numbering.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The first code.
    pub code: u16,
    /// How many codes the run has.
    pub length: u16,
    /// What they stand for.
    #[serde(flatten)]
    pub meaning: Meaning,
}

/// What a run of source codes stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "means", rename_all = "snake_case")]
pub enum Meaning {
    /// A whole register file, from its register 0.
    Registers {
        /// Which one.
        file: File,
    },
    /// Inline integers.
    Integers {
        /// The value of the first code.
        first: i32,
        /// What each further code adds.
        step: i32,
    },
    /// An inline float.
    Float {
        /// Its value in double precision.
        value: f64,
        /// Its spelling in an operand of up to 32 bits.
        single: Text,
        /// Its spelling in a 64-bit operand.
        double: Text,
    },
    /// A named register or value.
    Special {
        /// Its name as one register.
        single: Text,
        /// Its name as a pair, if it has one. A name that both share serves every width.
        pair: Option<Text>,
    },
    /// A literal word follows the instruction.
    Literal,
}

impl Common {
    /// The run that holds `code`.
    #[inline]
    pub fn source(&self, code: u32) -> Option<&Source> {
        self.sources.holding(code)
    }

    /// The run of a register file's codes. Accumulators share the vector registers' codes.
    pub fn registers(&self, file: File) -> Option<&Source> {
        self.source(self.sources.file(file)?.0.into())
    }

    /// The structured immediate of this name.
    pub fn notation(&self, name: &str) -> Option<&Notation> {
        self.notations.iter().find(|notation| *notation.name == *name)
    }
}

/// A structured immediate, such as the counters of `s_waitcnt`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notation {
    /// What fields call it.
    pub name: Text,
    /// How to write a value that no spelling fits, if the assembler takes a bare number.
    pub number: Option<Style>,
    /// The spellings. The first that fits a value is the one to print.
    pub spellings: List<Spelling>,
}

/// One way to write some values of a [`Notation`]. Positions count within the field's value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spelling {
    /// The bits outside the parts, which must be exactly these.
    pub fixed: u32,
    /// Text before the parts.
    #[serde(skip_serializing_if = "is_default")]
    pub before: Text,
    /// Text between two printed parts.
    #[serde(skip_serializing_if = "is_default")]
    pub between: Text,
    /// Text after the parts.
    #[serde(skip_serializing_if = "is_default")]
    pub after: Text,
    /// The parts, in the order of the text.
    pub parts: List<Part>,
}

/// A part of a structured immediate, such as `vmcnt`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    /// Its name.
    pub name: Text,
    /// Its bits, least significant first.
    pub bits: List<u8>,
    /// What to add to the bits to get the number in the text.
    #[serde(skip_serializing_if = "is_default")]
    pub bias: u32,
    /// The least and greatest number that the text may hold. Without it, only names.
    #[serde(skip_serializing_if = "is_default")]
    pub range: Option<[u32; 2]>,
    /// Names for values of the bits; a name wins over a number.
    #[serde(skip_serializing_if = "is_default")]
    pub names: List<Choice>,
    /// The value of the bits at which the part is left out, unless all parts would be.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted: Option<u32>,
    /// Text before the value.
    #[serde(skip_serializing_if = "is_default")]
    pub before: Text,
    /// Text after the value.
    #[serde(skip_serializing_if = "is_default")]
    pub after: Text,
}
