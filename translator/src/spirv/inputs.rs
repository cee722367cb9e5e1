//! The words that the host provides: from the uniform buffer if there is one, and else from memory.

use rustc_hash::FxHashMap;
use spirv::{MemoryAccess, Op as Spv, StorageClass, Word};

use super::wave::Mapping;
use super::writer::Writer;
use crate::Uniforms;
use crate::interface::{self, Parameter};
use crate::ir::{Input, Type};

/// Each is read once, in the first block.
#[derive(Default)]
pub(super) struct Inputs {
    read: FxHashMap<Input, Word>,
}

impl Inputs {
    pub fn new(out: &mut Writer, uniforms: Option<&Uniforms>) -> Self {
        let Some(uniforms) = uniforms else { return Inputs::default() };
        let buffer = out.uniform_buffer(uniforms.bytes() as u32);
        let read = |(index, &input): (u32, _)| {
            (input, out.member(StorageClass::Uniform, buffer, &[0, index / 4, index % 4]))
        };
        Inputs { read: (0..).zip(uniforms.inputs()).map(read).collect() }
    }

    pub fn get(&mut self, out: &mut Writer, mapping: &Mapping, input: Input, slot: u32) -> Word {
        if let Some(&id) = self.read.get(&input) {
            return id;
        }
        let parameter = |first: Parameter| [0, 1].map(|half| Input::Parameter(first as u32 + half));
        let (pointer, word) = match input {
            Input::UserData(word) => (parameter(Parameter::UserData), word),
            Input::Argument { block, word } => {
                ([0, 1].map(|half| Input::UserData(u32::from(block) + half)), word)
            }
            Input::Zero => (parameter(Parameter::Control), interface::Word::Zeros as u32),
            Input::Parameter(word) => {
                return *self.read.entry(input).or_insert(out.parameter(word));
            }
            _ => return mapping.input(out, input, slot),
        };
        let [low, high] = pointer.map(|half| self.get(out, mapping, half, slot));
        let terms = [out.pack(low, high), out.constant(Type::U64, 4 * u64::from(word))];
        let (address, ty) = (
            out.op(Spv::IAdd, Type::U64, &terms),
            out.pointer_type(StorageClass::PhysicalStorageBuffer, Type::U32),
        );
        let pointer = out.typed(Spv::ConvertUToPtr, ty, &[address]);
        *self.read.entry(input).or_insert(out.op(
            Spv::Load,
            Type::U32,
            &[pointer, MemoryAccess::ALIGNED.bits(), 4],
        ))
    }
}
