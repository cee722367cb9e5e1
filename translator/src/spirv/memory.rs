//! Loads, stores and atomics, under the Vulkan memory model.

use spirv::{Capability, MemoryAccess, MemorySemantics, Op as Spv, StorageClass, Word};

use super::wave::{Mapping, with_constant};
use super::writer::{Shape, Writer};
use crate::ir::{Access, Atomic, Footprint, Function, Scope, Sharing, Space, Type, Width};

/// The variables that hold LDS and scratch, in words. Narrower pieces have been legalized away.
pub(super) struct Arrays {
    lds: Word,
    /// For each slot, or each bank. Code with banks has one slot.
    scratch: Vec<Word>,
}

impl Arrays {
    pub fn new(out: &mut Writer, function: &Function, footprint: &Footprint, slots: u32) -> Self {
        let banks = function.values().filter_map(|(_, node)| Some(node.op.access()?.bank));
        let count = slots + u32::from(banks.max().unwrap_or(0));
        let (lds, scratch) = (footprint.lds_bytes / 4, footprint.scratch_bytes / 4);
        Arrays {
            lds: if lds > 0 { out.shared(Shape::Array(lds)) } else { 0 },
            scratch: (0..count).filter(|_| scratch > 0).map(|_| out.local_array(scratch)).collect(),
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
            Space::Private => Some((
                StorageClass::Function,
                self.scratch[slot as usize + usize::from(access.bank)],
            )),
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

    fn pointer(&self, out: &mut Writer, address: Word, piece: u32, shape: Shape) -> Word {
        let offset = u32::from(self.access.offset) + piece * self.access.width.bytes();
        let add = |out: &mut Writer, ty, base, offset: u32| {
            let constant = out.constant(ty, offset.into());
            if offset == 0 { base } else { out.op(Spv::IAdd, ty, &[base, constant]) }
        };
        let Some((class, array)) = self.array else {
            let pointer_type = out.pointer_type(StorageClass::PhysicalStorageBuffer, shape);
            let address = add(out, Type::U64, address, offset);
            return out.typed(Spv::ConvertUToPtr, pointer_type, &[address]);
        };
        let index = with_constant(out, Spv::ShiftRightLogical, Type::U32, address, 2);
        let (index, pointer_type) =
            (add(out, Type::U32, index, offset / 4), out.pointer_type(class, Type::U32));
        out.typed(Spv::AccessChain, pointer_type, &[array, index])
    }

    fn scope(&self, out: &mut Writer) -> Word {
        let is_local = self.access.space == Space::Local || self.access.sharing == Sharing::Hint;
        out.u32(if is_local { ::spirv::Scope::Workgroup } else { ::spirv::Scope::Device } as u32)
    }

    /// `crossing` is how an access that other workgroups see passes the caches.
    fn operands(
        &self,
        out: &mut Writer,
        words: &[Word],
        shape: Shape,
        crossing: MemoryAccess,
    ) -> Vec<Word> {
        let flags = match self.access.sharing {
            Sharing::None | Sharing::Lane | Sharing::Hint => MemoryAccess::NONE,
            Sharing::Wave if !self.has_barriers && !self.mapping.is_narrow() => {
                MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::VOLATILE
            }
            Sharing::Wave => MemoryAccess::NON_PRIVATE_POINTER,
            _ if !self.has_barriers => MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::VOLATILE,
            _ => MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::VOLATILE | crossing,
        };
        let alignment = if shape == Shape::Line { 16 } else { self.access.width.bytes() };
        let scope = flags.contains(crossing).then(|| self.scope(out));
        [words, &[(flags | MemoryAccess::ALIGNED).bits(), alignment], scope.as_slice()].concat()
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

    /// This piece and the next.
    pub fn load_line(&self, out: &mut Writer, address: Word) -> [Word; 2] {
        let line = self.read(out, address, Shape::Line);
        [0, 1].map(|half| out.op(Spv::CompositeExtract, Type::U64, &[line, half]))
    }

    fn read(&self, out: &mut Writer, address: Word, shape: Shape) -> Word {
        let pointer = self.pointer(out, address, 0, shape);
        let operands = self.operands(out, &[pointer], shape, MemoryAccess::MAKE_POINTER_VISIBLE);
        out.op(Spv::Load, shape, &operands)
    }

    pub fn load(&self, out: &mut Writer, address: Word) -> Word {
        // An atomic gives a helper pixel no defined value.
        let is_flag = matches!(self.access.sharing, Sharing::Host | Sharing::Hint);
        let value = if is_flag && out.has_workgroups() {
            let pointer = self.pointer(out, address, 0, self.shape());
            let is_polled = self.access.sharing == Sharing::Host;
            let semantics =
                if is_polled { MemorySemantics::VOLATILE } else { MemorySemantics::RELAXED };
            let operands = [pointer, self.scope(out), out.u32(semantics.bits())];
            out.op(Spv::AtomicLoad, Type::U32, &operands)
        } else {
            self.read(out, address, self.shape())
        };
        let value =
            if self.is_narrow() { out.op(Spv::UConvert, Type::U32, &[value]) } else { value };
        let may_change =
            matches!(self.access.sharing, Sharing::Device | Sharing::Host | Sharing::Hint);
        if may_change { self.agreed(out, value) } else { value }
    }

    pub fn store(&self, out: &mut Writer, condition: Word, address: Word, pieces: &[Word]) {
        let condition = self.acts(out, condition);
        let write = |out: &mut Writer, index, shape, piece| {
            let pointer = self.pointer(out, address, index, shape);
            let operands =
                self.operands(out, &[pointer, piece], shape, MemoryAccess::MAKE_POINTER_AVAILABLE);
            out.effect(Spv::Store, &operands);
        };
        out.when(condition, |out| {
            if self.access.starts_line && pieces.len() == 2 {
                let line = out.op(Spv::CompositeConstruct, Shape::Line, pieces);
                return write(out, 0, Shape::Line, line);
            }
            for (index, &piece) in (0..).zip(pieces) {
                let piece = if self.is_narrow() {
                    out.op(Spv::UConvert, self.shape(), &[piece])
                } else {
                    piece
                };
                write(out, index, self.shape(), piece);
            }
        });
    }

    pub fn atomic(
        &self,
        out: &mut Writer,
        (kind, is_read): (Atomic, bool),
        condition: Word,
        address: Word,
        operands: &[Word],
    ) -> Word {
        let ty = self.access.width.ty();
        if ty == Type::U64 {
            out.require(Capability::Int64Atomics);
        }
        let condition = self.acts(out, condition);
        let change = |out: &mut Writer| {
            let mut all =
                vec![self.pointer(out, address, 0, self.shape()), self.scope(out), relaxed(out)];
            if kind == Atomic::CompareSwap {
                all.push(relaxed(out));
            }
            all.extend(operands);
            out.op(opcode(kind), ty, &all)
        };
        if !is_read {
            return out.when(condition, change);
        }
        let old = out.or_zero(ty, condition, change);
        self.agreed(out, old)
    }
}

pub(super) fn relaxed(out: &mut Writer) -> Word {
    out.u32(MemorySemantics::RELAXED.bits())
}

pub(super) fn opcode(kind: Atomic) -> Spv {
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
