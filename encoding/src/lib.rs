//! The schema of solved encoding tables, and one engine that decodes and encodes by any of them.
//!
//! This is the only code that reads an instruction's bits, and it knows no bit position: they all
//! come from the [`table::Tables`] that it is given.

mod bits;
mod decode;
mod encode;
mod instruction;
mod notation;
mod plain_text;
mod read;
mod storage;
pub mod store;
pub mod table;
mod text;
mod validate;
mod value;

pub use bits::{Bits, describe};
pub use decode::{DecodeError, Fault};
pub use encode::EncodeError;
pub use instruction::Instruction;
pub use notation::Structured;
pub use value::{File, Half, Modifier, ModifierValue, Operand, Value, WaveSize};
