//! Loads, stores and atomics, under the Vulkan memory model.

use rspirv::dr::Operand;
use rspirv::spirv::{
    self, Capability, MemoryAccess, MemorySemantics, Op as Spv, StorageClass, Word,
};

use super::wave::{Mapping, with_constant};
use super::writer::{Shape, Writer, ids};
use crate::ir::{Access, Atomic, Footprint, Scope, Sharing, Space, Type, Width};

/// The variables that hold LDS and scratch, in words. Narrower pieces have been legalized away.
pub(super) struct Arrays {
    lds: Word,
    /// For each slot.
    scratch: Vec<Word>,
}

impl Arrays {
    pub fn new(out: &mut Writer, footprint: &Footprint, slots: u32) -> Self {
        let (lds, scratch) = (footprint.lds_bytes / 4, footprint.scratch_bytes / 4);
        Arrays {
            lds: if lds > 0 { out.shared(Shape::Array(lds)) } else { 0 },
            scratch: (0..slots).filter(|_| scratch > 0).map(|_| out.local_array(scratch)).collect(),
        }
    }

    pub fn memory<'a>(
        &self,
        mapping: &'a Mapping,
        access: Access,
        slot: u32,
        has_barriers: bool,
    ) -> Memory<'a> {
        let array = match access.space {
            Space::Local => Some((StorageClass::Workgroup, self.lds)),
            Space::Private => Some((StorageClass::Function, self.scratch[slot as usize])),
            Space::Host | Space::Global => None,
        };
        Memory { mapping, access, array, has_barriers }
    }
}

/// One slot's part in an access.
pub(super) struct Memory<'a> {
    mapping: &'a Mapping,
    access: Access,
    array: Option<(StorageClass, Word)>,
    /// Without them, what lanes share is volatile. Such a driver also makes a barrier of an access
    /// that passes the caches.
    has_barriers: bool,
}

impl Memory<'_> {
    fn shape(&self) -> Shape {
        Shape::Unsigned(8 * self.access.width.bytes())
    }

    fn is_narrow(&self) -> bool {
        matches!(self.access.width, Width::Byte | Width::Short)
    }

    fn pointer(&self, out: &mut Writer, mut address: Word, piece: u32) -> Word {
        let offset = u32::from(self.access.offset) + piece * self.access.width.bytes();
        if offset != 0 {
            let ty = self.access.space.address_type();
            let offset = out.constant(ty, offset.into());
            address = out.op(Spv::IAdd, ty, &[address, offset]);
        }
        let Some((class, array)) = self.array else {
            let pointer_type = out.pointer_type(StorageClass::PhysicalStorageBuffer, self.shape());
            return out.typed(Spv::ConvertUToPtr, pointer_type, ids(&[address]));
        };
        let index = with_constant(out, Spv::ShiftRightLogical, Type::U32, address, 2);
        let pointer_type = out.pointer_type(class, Type::U32);
        out.typed(Spv::AccessChain, pointer_type, ids(&[array, index]))
    }

    fn scope(&self, out: &mut Writer) -> Word {
        let is_local = self.access.space == Space::Local;
        out.u32(if is_local { spirv::Scope::Workgroup } else { spirv::Scope::Device } as u32)
    }

    /// `crossing` is how an access that other workgroups see passes the caches.
    fn operands(&self, out: &mut Writer, words: &[Word], crossing: MemoryAccess) -> Vec<Operand> {
        let flags = match self.access.sharing {
            Sharing::None | Sharing::Lane => MemoryAccess::NONE,
            Sharing::Wave if !self.has_barriers && !self.mapping.is_narrow() => {
                MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::VOLATILE
            }
            Sharing::Wave => MemoryAccess::NON_PRIVATE_POINTER,
            _ if !self.has_barriers => MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::VOLATILE,
            _ => MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::VOLATILE | crossing,
        };
        let mut operands = ids(words);
        operands.push(Operand::MemoryAccess(flags | MemoryAccess::ALIGNED));
        operands.push(Operand::LiteralBit32(self.access.width.bytes()));
        operands.extend(flags.contains(crossing).then(|| Operand::IdScope(self.scope(out))));
        operands
    }

    /// What the first invocation has, which makes a value uniform whatever the others saw.
    fn agreed(&self, out: &mut Writer, value: Word) -> Word {
        if self.access.by == Scope::Lane || self.mapping.is_narrow() {
            return value;
        }
        let (subgroup, ty) = (out.subgroup(), self.access.width.ty());
        let first = |out: &mut Writer, shape: Shape, value| {
            out.op(Spv::GroupNonUniformBroadcastFirst, shape, &[subgroup, value])
        };
        if ty == Type::U32 {
            return first(out, ty.into(), value);
        }
        // Subgroup operations on 64-bit integers are a feature of their own.
        let words = out.op(Spv::Bitcast, Shape::Vector(2), &[value]);
        let words = first(out, Shape::Vector(2), words);
        out.op(Spv::Bitcast, ty, &[words])
    }

    /// An idle invocation keeps its own arrays as those of the lane that it shadows.
    fn acts(&self, out: &mut Writer, condition: Word) -> Word {
        match self.access.space {
            Space::Private => condition,
            _ => self.mapping.acts(out, self.access.by, condition),
        }
    }

    pub fn load(&self, out: &mut Writer, address: Word) -> Word {
        let pointer = self.pointer(out, address, 0);
        let value = if self.access.sharing == Sharing::Host {
            let operands = [pointer, self.scope(out), out.u32(MemorySemantics::VOLATILE.bits())];
            out.op(Spv::AtomicLoad, Type::U32, &operands)
        } else {
            let operands = self.operands(out, &[pointer], MemoryAccess::MAKE_POINTER_VISIBLE);
            let type_id = out.type_id(self.shape());
            out.typed(Spv::Load, type_id, operands)
        };
        let value =
            if self.is_narrow() { out.op(Spv::UConvert, Type::U32, &[value]) } else { value };
        let may_change = matches!(self.access.sharing, Sharing::Device | Sharing::Host);
        if may_change { self.agreed(out, value) } else { value }
    }

    pub fn store(&self, out: &mut Writer, condition: Word, address: Word, pieces: &[Word]) {
        let condition = self.acts(out, condition);
        out.when(condition, |out| {
            for (index, &piece) in (0..).zip(pieces) {
                let pointer = self.pointer(out, address, index);
                let piece = if self.is_narrow() {
                    out.op(Spv::UConvert, self.shape(), &[piece])
                } else {
                    piece
                };
                if self.access.sharing == Sharing::Host {
                    let operands = [pointer, self.scope(out), relaxed(out), piece];
                    out.effect(Spv::AtomicStore, &operands);
                } else {
                    let crossing = MemoryAccess::MAKE_POINTER_AVAILABLE;
                    let operands = self.operands(out, &[pointer, piece], crossing);
                    out.untyped(Spv::Store, operands);
                }
            }
        });
    }

    pub fn atomic(
        &self,
        out: &mut Writer,
        kind: Atomic,
        condition: Word,
        address: Word,
        operands: &[Word],
    ) -> Word {
        let ty = self.access.width.ty();
        if ty == Type::U64 {
            out.require(Capability::Int64Atomics);
        }
        let (condition, skipped) = (self.acts(out, condition), out.label());
        let (old, taken) = out.when(condition, |out| {
            let mut all = vec![self.pointer(out, address, 0), self.scope(out), relaxed(out)];
            if kind == Atomic::CompareSwap {
                all.push(relaxed(out));
            }
            all.extend(operands);
            (out.op(opcode(kind), ty, &all), out.label())
        });
        let zero = out.constant(ty, 0);
        let result = out.op(Spv::Phi, ty, &[old, taken, zero, skipped]);
        self.agreed(out, result)
    }
}

pub(super) fn relaxed(out: &mut Writer) -> Word {
    out.u32(MemorySemantics::RELAXED.bits())
}

fn opcode(kind: Atomic) -> Spv {
    match kind {
        Atomic::Swap => Spv::AtomicExchange,
        Atomic::CompareSwap => Spv::AtomicCompareExchange,
        Atomic::Add => Spv::AtomicIAdd,
        Atomic::Sub => Spv::AtomicISub,
        Atomic::MinSigned => Spv::AtomicSMin,
        Atomic::MinUnsigned => Spv::AtomicUMin,
        Atomic::MaxSigned => Spv::AtomicSMax,
        Atomic::MaxUnsigned => Spv::AtomicUMax,
        Atomic::And => Spv::AtomicAnd,
        Atomic::Or => Spv::AtomicOr,
        Atomic::Xor => Spv::AtomicXor,
    }
}
