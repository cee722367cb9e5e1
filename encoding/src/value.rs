//! What an instruction's operands and modifiers hold.

use serde::{Deserialize, Serialize};

use crate::Structured;

/// How many lanes a wave has. It sets the width of lane masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaveSize {
    /// 32 lanes.
    Wave32,
    /// 64 lanes.
    Wave64,
}

impl WaveSize {
    /// The number of lanes.
    #[inline]
    pub fn lanes(self) -> u32 {
        match self {
            WaveSize::Wave32 => 32,
            WaveSize::Wave64 => 64,
        }
    }
}

/// A file of numbered registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum File {
    /// VGPRs: `v0`.
    Vector,
    /// Accumulation VGPRs: `a0`.
    Accumulator,
    /// SGPRs: `s0`.
    Scalar,
    /// The trap handler's temporaries: `ttmp0`.
    Trap,
}

impl File {
    /// What its registers' names start with.
    #[inline]
    pub fn prefix(self) -> &'static str {
        match self {
            File::Vector => "v",
            File::Accumulator => "a",
            File::Scalar => "s",
            File::Trap => "ttmp",
        }
    }

    /// Whether its registers hold a value for each lane.
    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, File::Vector | File::Accumulator)
    }
}

/// Sixteen bits of a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// `.l`
    Low,
    /// `.h`
    High,
}

/// An operand, with what is written around it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operand<'t> {
    /// Its role, such as `vdst` or `src0`.
    pub name: &'t str,
    /// What it holds.
    pub value: Value<'t>,
    /// `-v0`. It applies after `abs`.
    pub neg: bool,
    /// `|v0|`
    pub abs: bool,
    /// `sext(v0)`
    pub sext: bool,
    /// `v0.l` or `v0.h`
    pub half: Option<Half>,
}

/// What an operand holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'t> {
    /// Consecutive numbered registers.
    Register {
        /// Their file.
        file: File,
        /// The first.
        index: u16,
        /// How many.
        count: u8,
    },
    /// A named register or value, as it is spelled: `vcc`, `exec_lo`, `m0`, `null`, `src_scc`.
    Special {
        /// The spelling.
        name: &'t str,
        /// How many registers the operand spans.
        count: u8,
    },
    /// An inline integer.
    Integer(i32),
    /// An inline float. The operand's type decides its bits.
    Float(f64),
    /// A word that follows the instruction, including the constant of `v_madak_f32` and its like.
    Literal(u32),
    /// A number in a field, sign-extended if the field is signed.
    Immediate(i64),
    /// `off`
    Off,
    /// A keyword, such as an export's target.
    Word(&'t str),
    /// A structured immediate, such as the counters of `s_waitcnt`.
    Structured(Structured<'t>),
}

impl<'t> From<Value<'t>> for Operand<'t> {
    #[inline]
    fn from(value: Value<'t>) -> Self {
        Operand { name: "", value, neg: false, abs: false, sext: false, half: None }
    }
}

/// A modifier that a form has, whether or not the text shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Modifier<'t> {
    /// Its name, such as `clamp`, `omod`, `offset` or `dpp_ctrl`.
    pub name: &'t str,
    /// What it holds.
    pub value: ModifierValue<'t>,
    /// Whether the text leaves it out.
    pub is_default: bool,
}

/// What a modifier holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ModifierValue<'t> {
    /// `clamp`
    Flag(bool),
    /// `offset:16`
    Number(i64),
    /// `op_sel:[1,0,0]`
    List {
        /// The elements, the first in bit 0.
        bits: u32,
        /// How many there are.
        length: u8,
    },
    /// A whole spelling, such as `mul:2` or `dst_sel:WORD_1`. Empty when it is left out.
    Choice(&'t str),
    /// A DPP control, a swizzle or a format.
    Structured(Structured<'t>),
}
