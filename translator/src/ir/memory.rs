//! How the IR describes memory accesses, and what can go wrong in a wave.

use super::{Input, Scope, Type};
use crate::interface::{FaultKind, Parameter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// What the translator and the host share, by device address.
    Host,
    /// The guest's buffers, by device address.
    Global,
    /// The workgroup's LDS, by offset.
    Local,
    /// Each lane's own scratch memory, by offset.
    Private,
}

impl Space {
    pub fn address_type(self) -> Type {
        if matches!(self, Space::Host | Space::Global) { Type::U64 } else { Type::U32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Width {
    Byte,
    Short,
    Word,
    Double,
}

impl Width {
    pub fn bytes(self) -> u32 {
        1 << self as u32
    }

    /// The type that holds a piece of this width.
    pub fn ty(self) -> Type {
        if self == Width::Double { Type::U64 } else { Type::U32 }
    }
}

/// Who else touches the memory during a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sharing {
    /// Nobody writes what this reads or reads what this writes, so it needs no ordering.
    None,
    /// Only the lane itself.
    Lane,
    /// Other lanes of the wave, which see accesses in program order, and other waves across a
    /// barrier.
    Wave,
    /// Other workgroups too, so the access passes the caches that they do not share.
    Device,
    /// The host, or any wave at any time: the access is a relaxed atomic one.
    Host,
    /// As `Host`, for a load that may give an old value.
    Hint,
}

/// How a naturally aligned piece of memory is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub space: Space,
    pub width: Width,
    pub by: Scope,
    pub sharing: Sharing,
    /// Bytes to add to the address, so that the pieces of one access share theirs.
    pub offset: u16,
    /// The address, with that offset, is a multiple of 16.
    pub starts_line: bool,
    /// It is another way to make the access before it, for the lanes that did not make that.
    pub is_alternative: bool,
    /// Where an invocation of a vertex or a pixel carries several lanes, whose scratch memory it is.
    pub bank: u8,
}

impl Access {
    /// A word of the translator's own.
    pub const fn word(by: Scope, sharing: Sharing) -> Self {
        Access {
            space: Space::Host,
            width: Width::Word,
            by,
            sharing,
            offset: 0,
            starts_line: false,
            is_alternative: false,
            bank: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atomic {
    Swap,
    /// Takes the new value, then the value expected.
    CompareSwap,
    Add,
    Sub,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
}

impl Atomic {
    /// What replaces `old`. Bits beyond the type's may be set.
    pub fn apply(self, ty: Type, old: u64, operand: u64, expected: u64) -> u64 {
        let signed = |bits: &u64| (bits << (64 - ty.bits())) as i64;
        match self {
            Atomic::CompareSwap if old != expected => old,
            Atomic::Swap | Atomic::CompareSwap => operand,
            Atomic::Add => old.wrapping_add(operand),
            Atomic::Sub => old.wrapping_sub(operand),
            Atomic::MinSigned => std::cmp::min_by_key(old, operand, signed),
            Atomic::MinUnsigned => old.min(operand),
            Atomic::MaxSigned => std::cmp::max_by_key(old, operand, signed),
            Atomic::MaxUnsigned => old.max(operand),
            Atomic::And => old & operand,
            Atomic::Or => old | operand,
            Atomic::Xor => old ^ operand,
        }
    }
}

/// The bytes of one guest access, all pieces together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Extent {
    /// The offset of the instruction.
    pub instruction: u32,
    pub space: Space,
    pub by: Scope,
    pub bytes: u8,
    /// What the address must be a multiple of.
    pub alignment: u8,
    /// It may pass a buffer's end as far as the next multiple of this.
    pub granule: u8,
    /// It cannot fail: it has been tried for every work-item, or checked ahead of its loop.
    pub is_done: bool,
}

/// A pointer that addresses are computed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Root {
    Image,
    /// Its low word, as in [`super::Input::Argument`].
    Argument {
        block: u8,
        word: u16,
    },
}

impl Root {
    /// Under [`crate::Optimization::Bounds`], every root is a multiple of this.
    pub const ALIGNMENT: u32 = 16;

    pub fn words(self) -> [Input; 2] {
        [0, 1].map(|half| match self {
            Root::Image => Input::Parameter(Parameter::Image as u32 + half),
            Root::Argument { block, word } => {
                Input::Argument { block, word: u32::from(word) + half }
            }
        })
    }
}

/// Where accesses of one size may start in a root's buffer. The host works that out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub root: Root,
    pub bytes: u16,
    /// As an [`Extent`]'s.
    pub granule: u8,
    pub alignment: u8,
    /// Offsets count in units of two to this power.
    pub shift: u8,
}

impl Window {
    /// Words 0 and 1 are the root, or the sink if no access fits. All offsets below this word are
    /// allowed.
    pub const LIMIT: u8 = 2;
    /// An offset that is harmless whatever the limit is. It is the last one allowed, rounded down
    /// to `alignment`.
    pub const LAST: u8 = 3;
}

/// The guest's means of ordering its accesses for other workgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fence {
    /// Earlier accesses are complete. Mostly this only protects a register, and means nothing.
    Wait,
    /// Later loads see what other workgroups have written.
    Invalidate,
}

/// The offset of an instruction, and why it may not be carried out.
pub(crate) type Site = (u32, FaultKind);

/// What a workgroup of a function needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    pub waves: u32,
    pub lds_bytes: u32,
    /// For each lane.
    pub scratch_bytes: u32,
    /// Its waves may meet at different barriers, or end while others still have some to pass.
    pub has_loose_barriers: bool,
    /// They may signal each other through memory, with no barrier.
    pub has_signals: bool,
    /// Device memory for the whole workgroup, where LDS or scratch has moved there.
    pub spill_bytes: u64,
}

impl Footprint {
    pub const ONE_WAVE: Footprint = Footprint {
        waves: 1,
        lds_bytes: 0,
        scratch_bytes: 0,
        has_loose_barriers: false,
        has_signals: false,
        spill_bytes: 0,
    };
}
