//! Finds the form that some bytes are an instance of.

use crate::table::Tables;
use crate::{Bits, Instruction, WaveSize};

/// Why some bytes are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// No form has this prefix and opcode.
    #[error("unknown opcode")]
    Unknown,
    /// The bytes end inside the instruction.
    #[error("truncated: the instruction needs {needed} bytes")]
    Truncated {
        /// How many bytes it needs, at least.
        needed: usize,
    },
    /// The opcode is known, but a field holds what it cannot.
    #[error("malformed: the field at bit {bit} {fault}")]
    Malformed {
        /// The lowest position of the field.
        bit: u8,
        /// What is wrong with it.
        fault: Fault,
    },
}

/// What is wrong with a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The assembler has no spelling for the value.
    #[error("holds a reserved value")]
    Reserved,
    /// The operand does not take this sort of source.
    #[error("holds a sort of source that the operand does not take")]
    WrongSort,
    /// The registers do not start where they must.
    #[error("names misaligned registers")]
    Misaligned,
    /// The registers run past the end of their file.
    #[error("names registers past the end of their file")]
    PastTheEnd,
    /// The modifiers that set an operand's size do not go together.
    #[error("gives an operand no legal size")]
    NoSize,
}

impl Tables {
    /// Decodes the first instruction of `bytes`. It does not allocate.
    pub fn decode(&self, bytes: &[u8], wave: WaveSize) -> Result<Instruction<'_>, DecodeError> {
        if bytes.len() < 4 {
            return Err(DecodeError::Truncated { needed: 4 });
        }
        let word = Bits::from_bytes(bytes);
        let present = Bits::first_bytes(bytes.len());
        let mut error = DecodeError::Unknown;
        for (index, family) in self.families.matching(word.0[0]) {
            if !((word ^ family.bits) & family.mask & present).is_empty() {
                continue;
            }
            for (at, form) in family.forms.with_opcode(family.opcode_bits.gather(&word)) {
                let layout = family.layout(form);
                if !((word ^ form.bits) & layout.mask & present).is_empty() {
                    continue;
                }
                match Instruction::new(self, [index, at], word, bytes.len(), wave) {
                    Ok(instruction) => return Ok(instruction),
                    // With its bytes missing, a more specific form cannot be ruled out.
                    Err(truncated @ DecodeError::Truncated { .. }) => return Err(truncated),
                    Err(fault) if error == DecodeError::Unknown => error = fault,
                    Err(_) => {}
                }
            }
        }
        Err(error)
    }

    /// Reads `word` as one given form, whichever form [`Tables::decode`] would choose.
    /// `place` holds the indices of the family and of the form within it.
    pub fn decode_as(
        &self,
        place: [usize; 2],
        word: Bits,
        wave: WaveSize,
    ) -> Result<Instruction<'_>, DecodeError> {
        let known = self.families.get(place[0]).is_some_and(|family| place[1] < family.forms.len());
        if !known {
            return Err(DecodeError::Unknown);
        }
        Instruction::new(self, place, word, Bits::MAX_BYTES, wave)
    }

    /// A legal instruction of each form.
    pub fn examples(&self, wave: WaveSize) -> impl Iterator<Item = Instruction<'_>> {
        self.families.iter().enumerate().flat_map(move |(index, family)| {
            family.forms.iter().enumerate().filter_map(move |(at, form)| {
                self.decode_as([index, at], form.bits ^ family.layout(form).example, wave).ok()
            })
        })
    }
}
