//! Decodes, prints and encodes AMD GPU instructions. It needs no LLVM, Z3 or Vulkan.
//!
//! Decoding does not allocate, and no bytes make it panic.
//!
//! ```
//! use wavelift_decoder::{Decoder, Opcode, Target, Value};
//!
//! let add = Decoder::new(Target::Gfx900).decode(&[0x01, 0x05, 0x00, 0x02])?;
//! assert_eq!(add.to_string(), "v_add_f32_e32 v0, v1, v2");
//! assert_eq!(add.opcode(), Some(Opcode::VAddF32));
//! assert!(add.unexplained().is_empty());
//!
//! let changed = add.with_operand(1, Value::Literal(0x4049_0fdb))?;
//! assert_eq!(changed.to_string(), "v_add_f32_e32 v0, 0x40490fdb, v2");
//! assert_eq!(changed.words(), [0x0200_04ff, 0x4049_0fdb]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[rustfmt::skip]
mod generated;
mod instruction;
mod names;
mod relatives;
mod shorthand;

pub use wavelift_encoding::table::Tables;
pub use wavelift_encoding::{
    Bits, DecodeError, EncodeError, Fault, File, Half, Modifier, ModifierValue, Operand,
    Structured, Value, WaveSize,
};

pub use crate::generated::{Opcode, Target};
pub use crate::instruction::Instruction;
pub use crate::names::UnknownTarget;

/// A target's tables, and the opcode of each form of each family.
struct BuiltIn {
    tables: Tables,
    opcodes: &'static [&'static [Opcode]],
}

/// Decodes the instructions of one processor.
#[derive(Clone, Copy)]
pub struct Decoder<'t> {
    tables: &'t Tables,
    opcodes: &'static [&'static [Opcode]],
    wave: WaveSize,
}

impl Decoder<'static> {
    /// A decoder over the built-in tables, for the target's default wave size. The first for one
    /// of [`Target::RELATIVES`] puts its tables together, which allocates.
    pub fn new(target: Target) -> Self {
        let BuiltIn { tables, opcodes } = target.built_in();
        Decoder { tables, opcodes, wave: tables.common.wave }
    }
}

impl<'t> Decoder<'t> {
    /// A decoder over tables from elsewhere, such as those solved for a newer processor.
    pub fn with_tables(tables: &'t Tables) -> Self {
        Decoder { tables, opcodes: &[], wave: tables.common.wave }
    }

    /// The same decoder for another wave size. It sets how wide lane masks are, on processors
    /// that have both sizes.
    pub fn with_wave(self, wave: WaveSize) -> Self {
        Decoder { wave, ..self }
    }

    /// Decodes the first instruction of `bytes`.
    #[inline]
    pub fn decode(&self, bytes: &[u8]) -> Result<Instruction<'t>, DecodeError> {
        self.tables.decode(bytes, self.wave).map(|decoded| Instruction::new(decoded, self.opcodes))
    }

    /// One legal instruction of each form.
    pub fn examples(&self) -> impl Iterator<Item = Instruction<'t>> + use<'t> {
        let opcodes = self.opcodes;
        self.tables.examples(self.wave).map(move |decoded| Instruction::new(decoded, opcodes))
    }
}

impl std::fmt::Debug for Decoder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Decoder({}, {:?})", self.tables.common.target, self.wave)
    }
}
