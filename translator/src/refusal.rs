//! Why code was not translated.

use std::fmt;

use wavelift_decoder::Target;

use crate::Register;
use crate::lift::Generation;
use crate::spirv::Unsuited;

/// Why there is no shader.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Some instructions are not modelled exactly.
    #[error(transparent)]
    Refused(#[from] Refused),
    /// The translator does not know this processor's behaviour.
    #[error("{0} code can be decoded but not translated; the translator knows {known} and most of their relatives", known = Generation::targets())]
    Target(Target),
    /// The [`crate::Layout`] contradicts itself, or the code is too long.
    #[error("{0}")]
    Layout(String),
    /// A stage's registers ask for something that is not modelled.
    #[error("{0}")]
    Unmodelled(String),
    /// The layout does not say what the code's descriptors hold.
    #[error("the code uses {used} descriptors, and the layout has {given}; a survey finds them")]
    #[non_exhaustive]
    Descriptors {
        /// How many its [`crate::Survey`] has.
        used: usize,
        /// How many the layout has.
        given: usize,
    },
    /// Translating the code would take too much time or memory.
    #[error("the code is too large: it has more than the limit of {limit} {what}")]
    #[non_exhaustive]
    TooLarge {
        /// What there is too much of, in words for people.
        what: &'static str,
        /// How much of it there may be.
        limit: usize,
    },
    /// The device cannot run the program exactly.
    #[error(transparent)]
    Device(#[from] Unsuited),
}

/// Every refusal in a piece of code. It displays the first.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Refused {
    /// By offset. There is at least one.
    pub refusals: Vec<Refusal>,
    /// How many instructions are reachable, counting those that could not be decoded.
    pub instructions: usize,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.refusals.iter().take(1).try_for_each(|first| write!(f, "{first}"))?;
        match self.refusals.len() {
            0 | 1 => Ok(()),
            count => write!(f, " (and {} more)", count - 1),
        }
    }
}

/// An instruction that is not modelled exactly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at offset {offset:#x}, `{text}`: {reason}")]
#[non_exhaustive]
pub struct Refusal {
    /// Bytes from the start of the code.
    pub offset: u32,
    /// `None` if the words could not be decoded.
    pub mnemonic: Option<String>,
    /// The instruction in the assembler's syntax, or its first word.
    pub text: String,
    /// What is missing.
    pub reason: Reason,
}

/// What keeps an instruction from being translated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The decoder's own message.
    #[error("cannot be decoded: {0}")]
    Undecodable(String),
    /// No row gives the opcode a meaning.
    #[error("the opcode is not modelled")]
    Opcode,
    /// An export, in a compute kernel.
    #[error("needs a render target")]
    NeedsRenderTarget,
    /// The opcode is modelled, but not in this family.
    #[error("the {0} encoding is not modelled")]
    Family(String),
    /// A modifier is set, and the instruction's row did not read it.
    #[error("the modifier {0} is not modelled")]
    Modifier(String),
    /// An operand, by its name, is of a kind that is not modelled there.
    #[error("this kind of {0} operand is not modelled")]
    Operand(String),
    /// An operand carries `neg`, `abs`, `sext` or a half, and the row did not apply it.
    #[error("{decoration} on the {operand} operand is not modelled")]
    #[non_exhaustive]
    Decoration {
        /// The operand's name.
        operand: String,
        /// What it carries.
        decoration: &'static str,
    },
    /// These bits belong to no field, and are not as the assembler writes them.
    #[error("bits {0:?} are not as the assembler writes them, and have no known meaning")]
    UnexplainedBits(Vec<u8>),
    /// The hardware would read register zero instead, or drop the write.
    #[error("{0} is beyond the registers that the kernel descriptor allocates")]
    Unallocated(Register),
    /// A vector instruction has more scalar registers and literals than the hardware can deliver.
    #[error("it reads more scalar values than the constant bus carries")]
    ConstantBus,
    /// These bits of MODE would be set.
    #[error(
        "it sets the bits {0:#x} of MODE; traps, debugging and the branch stack are not modelled"
    )]
    Mode(u32),
    /// A hardware register other than MODE, as it is spelled.
    #[error("{0} holds state of the hardware, which has no counterpart here")]
    HardwareRegister(String),
    /// What the opcode does that cannot be done here.
    #[error("{0}")]
    NoMeaning(&'static str),
    /// A descriptor may differ between waves or between laps of a loop, so no host can bind it.
    #[error("the {what} descriptor in {registers} cannot be traced to the user data or to a table")]
    #[non_exhaustive]
    Untraced {
        /// `image` or `sampler`.
        what: &'static str,
        /// As the instruction spells them.
        registers: String,
    },
    /// What a descriptor holds does not suit the instruction, or is not modelled with it.
    #[error("{0}")]
    Descriptor(String),
    /// A computed jump or call has no known place to go.
    #[error("its target is not the address of any known function or call")]
    UnknownTarget,
    /// A branch leads outside the code, or the code ends with no `s_endpgm`.
    #[error("execution would leave the code")]
    LeavesCode,
}
