//! The short names that keep the generated tables small.

pub(crate) use wavelift_encoding::table::List::Static as L;
pub(crate) use wavelift_encoding::table::Text::Static as T;
pub(crate) use wavelift_encoding::table::*;

pub(crate) use crate::{Bits, BuiltIn, File, Opcode as O, WaveSize};

pub(crate) const fn at(positions: &'static [u8]) -> Positions {
    Positions::fixed(positions)
}

/// A toggle that the form does not have.
pub(crate) const NEVER: Toggle = Toggle { bits: at(&[]), on: false };

/// Bits that all lie in the first two words.
pub(crate) const fn head(bits: u64) -> Bits {
    Bits([bits as u32, (bits >> 32) as u32, 0, 0, 0, 0])
}

pub(crate) const fn form(mnemonic: &'static str, opcode: u32, layout: u16, bits: Bits) -> Form {
    Form { mnemonic: T(mnemonic), opcode, layout, bits }
}
