//! The words that the host provides, from the places that it chose.

use rustc_hash::FxHashMap;
use spirv::{MemoryAccess, Op as Spv, StorageClass, Word};

use super::wave::Mapping;
use super::writer::Writer;
use crate::interface::{self, Parameter};
use crate::ir::{Input, Type};
use crate::{Binding, Place, Resource, Uniforms};

/// A resource in a variable. Among the push constants it starts at a later member.
#[derive(Clone, Copy)]
struct Block {
    class: StorageClass,
    variable: Word,
    first: u32,
}

impl Block {
    fn word(self, out: &mut Writer, index: u32) -> Word {
        let path: &[u32] = match self.class {
            StorageClass::PushConstant => &[self.first + index],
            StorageClass::Uniform => &[0, index / 4, index % 4],
            _ => &[0, index],
        };
        let path = Vec::from_iter(path.iter().map(|&step| out.u32(step)));
        out.member(self.class, self.variable, &path)
    }
}

/// Each input is read once, in the first block.
pub(super) struct Inputs {
    blocks: FxHashMap<Resource, Block>,
    read: FxHashMap<Input, Word>,
    /// The place of a zero among the constants, if there are any.
    pub zero: Option<u32>,
}

impl Inputs {
    pub fn new(out: &mut Writer, bindings: &[Binding], uniforms: Option<&Uniforms>) -> Self {
        let (mut blocks, mut constants) = (FxHashMap::default(), Vec::new());
        for &Binding { resource, place, bytes } in bindings {
            let (class, variable) = match place {
                Place::Address => continue,
                Place::PushConstants { offset } => {
                    constants.push((offset, bytes, resource));
                    continue;
                }
                Place::UniformBuffer { set, binding } => {
                    (StorageClass::Uniform, out.uniform_buffer([set, binding], bytes))
                }
                Place::StorageBuffer { set, binding } => {
                    (StorageClass::StorageBuffer, out.storage_buffer([set, binding]))
                }
            };
            blocks.insert(resource, Block { class, variable, first: 0 });
        }
        // A shader has one block of push constants at most.
        if !constants.is_empty() {
            constants.sort_by_key(|&(offset, ..)| offset);
            let words = constants.iter().flat_map(|&(at, bytes, _)| (at..at + bytes).step_by(4));
            let (variable, mut first) = (out.push_constants(&Vec::from_iter(words)), 0);
            for (_, bytes, resource) in constants {
                blocks
                    .insert(resource, Block { class: StorageClass::PushConstant, variable, first });
                first += bytes / 4;
            }
        }
        let uniform =
            |(index, &input): (u32, _)| (input, blocks[&Resource::Uniforms].word(out, index));
        let read = (0..).zip(uniforms.map_or(&[][..], Uniforms::inputs)).map(uniform).collect();
        Inputs { blocks, read, zero: None }
    }

    /// A word of a page table that is in a storage buffer.
    pub fn table_word(&self, out: &mut Writer, index: Word) -> Word {
        let (Block { class, variable, .. }, array) =
            (self.blocks[&Resource::PageTable], out.u32(0));
        out.member(class, variable, &[array, index])
    }

    pub fn get(&mut self, out: &mut Writer, mapping: &Mapping, input: Input, slot: u32) -> Word {
        if let Some(&id) = self.read.get(&input) {
            return id;
        }
        let parameter = |first: Parameter| [0, 1].map(|half| Input::Parameter(first as u32 + half));
        let id = match (input, self.blocks.get(&Resource::UserData)) {
            (Input::Parameter(word), _) => self.blocks[&Resource::Parameters].word(out, word),
            (Input::UserData(word), Some(block)) => block.word(out, word),
            (Input::UserData(word), None) => {
                self.load(out, mapping, parameter(Parameter::UserData), word)
            }
            (Input::Argument { block, word }, _) => {
                let pointer = [0, 1].map(|half| Input::UserData(u32::from(block) + half));
                self.load(out, mapping, pointer, word)
            }
            (Input::Hoisted(word), _) => self.blocks[&Resource::Constants].word(out, word),
            (Input::Zero, _) if self.zero.is_some() => {
                self.get(out, mapping, Input::Hoisted(self.zero.unwrap_or(0)), slot)
            }
            (Input::Zero, _) => self.load(
                out,
                mapping,
                parameter(Parameter::Control),
                interface::Word::Zeros as u32,
            ),
            _ => return mapping.input(out, input, slot),
        };
        *self.read.entry(input).or_insert(id)
    }

    fn load(
        &mut self,
        out: &mut Writer,
        mapping: &Mapping,
        pointer: [Input; 2],
        word: u32,
    ) -> Word {
        let [low, high] = pointer.map(|half| self.get(out, mapping, half, 0));
        let terms = [out.pack(low, high), out.constant(Type::U64, 4 * u64::from(word))];
        let (address, ty) = (
            out.op(Spv::IAdd, Type::U64, &terms),
            out.pointer_type(StorageClass::PhysicalStorageBuffer, Type::U32),
        );
        let pointer = out.typed(Spv::ConvertUToPtr, ty, &[address]);
        out.op(Spv::Load, Type::U32, &[pointer, MemoryAccess::ALIGNED.bits(), 4])
    }
}
