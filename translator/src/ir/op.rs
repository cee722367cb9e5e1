//! The IR's types and operations.

use super::{
    Access, Action, Atomic, Component, Extent, Fence, Given, ImageAccess, Neighbour, Output,
    Sharing, Site, Window,
};
use crate::{Optimization, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// The result of a store.
    Void,
    Bool,
    U32,
    U64,
    F32,
    F64,
    /// Four words. They only pass to and from an image's access, and have no constants.
    Words,
}

impl Type {
    /// The integer with one bit for each of a wave's lanes.
    pub fn mask(lanes: u32) -> Type {
        if lanes == 64 { Type::U64 } else { Type::U32 }
    }

    pub fn bits(self) -> u32 {
        match self {
            Type::Void | Type::Bool => 1,
            Type::U32 | Type::F32 => 32,
            Type::U64 | Type::F64 | Type::Words => 64,
        }
    }

    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::U32 | Type::U64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The float of an integer's width, or the reverse.
    pub fn twin(self) -> Type {
        match self {
            Type::U32 => Type::F32,
            Type::F32 => Type::U32,
            Type::U64 => Type::F64,
            Type::F64 => Type::U64,
            other => other,
        }
    }
}

/// Whether something exists once for the wave or once for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Wave,
    Lane,
}

/// A word that the host provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// A word of [`crate::interface::Parameters`].
    Parameter(u32),
    /// A word of the user data.
    UserData(u32),
    /// A word of the [`crate::ConstantBlock`] whose address starts at this word of the user data.
    Argument {
        block: u8,
        word: u32,
    },
    /// One of a window's four words.
    Window(Window, u8),
    /// A zero that no compiler can know.
    Zero,
    /// One axis of the workgroup's position in the dispatch.
    Workgroup(u32),
    /// The dispatch's size along an axis, in workgroups.
    Workgroups(u32),
    /// The wave's number in its workgroup.
    Wave,
    /// The lane's number in its wave.
    Lane,
    /// The lane's number in its workgroup.
    Workitem,
    Given(Given),
    /// A word of the [`crate::Constants`].
    Hoisted(u32),
}

impl Input {
    pub fn differs_between_lanes(self) -> bool {
        matches!(self, Input::Lane | Input::Workitem | Input::Given(_))
    }

    /// The word that follows it in memory.
    pub fn next(self) -> Option<Input> {
        Some(match self {
            Input::Parameter(word) => Input::Parameter(word + 1),
            Input::UserData(word) => Input::UserData(word.checked_add(1)?),
            Input::Argument { block, word } => Input::Argument { block, word: word + 1 },
            _ => return None,
        })
    }
}

/// A guest instruction that is kept whole until the sequence that it is part of has had the chance
/// to be recognised. It works on the bits of singles or doubles, in the default mode, and
/// [`crate::numerics::Floats::expand`] says what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Compound {
    DivisionScale,
    /// Whether `DivisionScale` treats the numerator and the denominator differently.
    DivisionFlag,
    DivisionScaleBack,
    DivisionFixUp,
    Class,
    Ldexp,
    /// The two results of `frexp`.
    Fraction,
    Exponent,
}

/// What a compiler's sequence computes from floats that are far from the ends of their format. It
/// bets that they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Usual {
    /// Correctly rounded.
    Quotient,
    /// The numerator times the denominator's reciprocal, each correctly rounded.
    LooseQuotient,
    Reciprocal,
    SquareRoot,
    ReciprocalRoot,
}

/// A function of an `F32` that devices only approximate. The guest's angles are in turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Elementary {
    Exp2,
    Log2,
    Sin,
    Cos,
}

/// Integers wrap. Floats follow IEEE 754, round to nearest even and keep denormals; which NaN
/// they give is left open unless an operation says. [`super::evaluate`] is the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Constant(u64),
    Input(Input),
    /// A block's parameter, and the widest scope that its arguments may have.
    Parameter(Scope),
    /// Its operand. This is how a pass replaces a value where it stands.
    Same,

    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// Unsigned, by a divisor that is not zero.
    Divide,
    /// Shifts take a `U32` count, modulo the width.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    Less,
    LessSigned,
    CountOnes,
    ReverseBits,
    /// The number of the highest set bit, or all ones for zero.
    HighestBit,
    /// The number of the lowest set bit, or all ones for zero.
    LowestBit,
    /// A `U64` from its low and high words.
    Pack,
    Low,
    High,
    Bitcast,
    Select,

    FloatAdd,
    FloatSub,
    FloatMul,
    FusedMulAdd,
    /// A result becomes the zero of its sign if it is below the smallest normal number after
    /// rounding to full precision, as though the exponent had no lower bound.
    FlushingMul,
    FlushingMulAdd,
    /// As `FlushingMulAdd` of singles, with denormal operands taken for zeros. Only for a device whose
    /// profile says that its `Fma` is that.
    AbruptMulAdd,
    /// The bits of a single, with the zero of its sign for a denormal.
    Flush,
    /// For operands and results that are never denormal, so that no device needs an emulation.
    NormalAdd,
    NormalSub,
    NormalMul,
    /// Only for a device whose profile says that it fuses.
    NormalMulAdd,
    /// Only as operands of arithmetic and comparisons, where devices have them for nothing. A NaN may
    /// change, and a denormal may be flushed if that operation would flush it.
    Negate,
    Absolute,
    /// Comparisons are false if either side is a NaN.
    FloatEqual,
    FloatLess,
    Floor,
    Ceil,
    Truncate,
    RoundEven,
    /// A `U32` as an `F32`.
    FromSigned,
    FromUnsigned,
    DoubleFromSigned,
    DoubleFromUnsigned,
    /// Truncates an operand that the result can hold.
    ToSigned,
    ToUnsigned,
    Widen,
    Narrow,
    /// Correctly rounded. `F32` denormals count as zero, in and out, and a NaN is quieted.
    Reciprocal,
    /// As `Reciprocal`; a negative operand gives the guest's default NaN.
    SquareRoot,
    ReciprocalRoot,
    /// As loose as Vulkan allows: a few units in the last place.
    ReciprocalEstimate,
    ReciprocalRootEstimate,
    /// The device's own, which only a profile can vouch for.
    NativeDivide,
    NativeRoot,
    /// These skip a NaN, and may take either of two zeros.
    NativeMin,
    NativeMax,
    /// Two singles as halves, rounded as the device likes.
    NativeHalves,
    /// The low or the high half of a word, as a single.
    NativeHalf(u8),
    /// Takes the function's value and its operand, and gives the value. A profile that trades
    /// exactness for speed computes an `Estimate` from the operand instead.
    OrEstimate(Elementary),
    /// The device's own function, with angles in radians.
    Estimate(Elementary),
    Compound(Compound),
    /// Takes and gives floats, or their bits.
    Usual(Usual),

    /// The mask of the lanes in which a condition holds.
    Ballot,
    /// Each lane's own bit of a mask.
    LaneBit,
    /// Whether a condition holds in any lane.
    Any,
    /// A value, and the number of the lane to take it from, modulo the lane count.
    ReadLane,
    /// Lanes form groups of this many, a power of two. Each takes the value from the lane of its
    /// own group that its index names, modulo the group's size.
    Shuffle(u32),
    /// Whether a condition holds anywhere in the lane's quad.
    QuadAny,
    /// A value of another invocation. It stands for a `Shuffle` once a wave is one invocation.
    Quad(Neighbour),

    /// The first step of interpolating a parameter. It takes I, and has no value of its own.
    Partial(Component),
    /// Takes a `Partial` and J. It folds to a [`Given::Parameter`], or else the code is refused.
    Interpolate(Component),
    /// Takes a condition and a word.
    Output(Output),
    /// Takes whether the pixel is dropped when it ends.
    Discard,
    /// `Words`, from four of them.
    Vector,
    Component(u8),
    Image(ImageAccess),
    /// While descriptors are traced, it takes one word of the descriptor at a site.
    Note {
        site: u32,
        word: u8,
    },
    /// Meanwhile, what an image gives. It takes the lane's number.
    Unknown,

    /// Takes an address, and zero-extends.
    Load(Access),
    /// Takes a condition, an address and up to four consecutive pieces.
    Store(Access),
    /// Takes a condition, an address and the operands. Gives the old value, or zero if skipped.
    Atomic(Atomic, Access),
    Fence(Fence),
    /// Takes an index, and gives that word of a page table that is in a storage buffer.
    TableWord,

    /// Takes what an instruction wrote to a register. Only the interpreter has these two.
    Written(Register),
    /// Takes EXEC after the instruction at this offset, or else at the wave's start.
    Step(Option<u32>),

    // The guard pass replaces the rest.
    /// Takes a condition and an address. Gives whether the access is to be made, and faults if
    /// the condition holds and it may not be.
    Check(Extent),
    /// Takes a `Check`'s result and an address. Gives zero where the access is not made.
    GuestLoad(Access),
    /// Takes a condition, and a `U64` that says more. The lane runs on, and its results are void.
    Fault(Site),
    /// Takes the condition under which a bet is lost.
    Lose(Optimization),
    /// Takes the most backward branches that the next loop will take.
    Spend,
    /// Stands at the start of a loop whose laps have been paid for.
    Prepaid,
}

impl Op {
    /// Whether it is available everywhere and belongs to no block.
    pub fn floats(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Input(_))
    }

    pub fn is_float_arithmetic(self) -> bool {
        self.may_meet_denormals()
            || matches!(self, Op::NormalAdd | Op::NormalSub | Op::NormalMul | Op::NormalMulAdd)
    }

    /// Whether it is a float sum or product for all operands.
    pub fn may_meet_denormals(self) -> bool {
        matches!(self, Op::FloatAdd | Op::FloatSub | Op::FloatMul | Op::FusedMulAdd)
            || matches!(self, Op::FlushingMul | Op::FlushingMulAdd)
    }

    /// Whether it works on the integers and booleans of one lane, and on nothing else.
    pub fn is_integer_arithmetic(self) -> bool {
        use Op::*;
        matches!(self, Not | And | Or | Xor | Add | Sub | Mul | Divide | Pack | Low | High | Select)
            || matches!(self, ShiftLeft | ShiftRight | ShiftRightSigned | Equal | Less | LessSigned)
    }

    /// Whether it matters even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        matches!(self, Op::Store(_) | Op::Atomic(..) | Op::Fence(_) | Op::Check(_) | Op::Fault(_))
            || matches!(self, Op::Lose(_) | Op::Spend | Op::Prepaid | Op::Written(_) | Op::Step(_))
            || matches!(self, Op::Output(_) | Op::Discard | Op::Note { .. })
            || self.action().is_some_and(Action::writes)
    }

    /// What it does to an image.
    pub fn action(self) -> Option<Action> {
        if let Op::Image(access) = self { Some(access.action) } else { None }
    }

    /// Whether it reads its operands in the other lanes of the quad, and in no others.
    pub fn is_of_quad(self) -> bool {
        matches!(self, Op::QuadAny | Op::Quad(_) | Op::Shuffle(0..=super::QUAD))
            || self.action().is_some_and(Action::has_derivatives)
    }

    /// Whether its first argument is a condition without which it does nothing and gives zero.
    pub fn is_conditional(self) -> bool {
        matches!(
            self,
            Op::Store(_) | Op::Atomic(..) | Op::GuestLoad(_) | Op::Check(_) | Op::Fault(_)
        ) || matches!(self, Op::Output(_))
            || self.action().is_some_and(Action::writes)
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Op::Load(it) | Op::GuestLoad(it) | Op::Store(it) | Op::Atomic(_, it) => Some(it),
            _ => None,
        }
    }

    /// Whether the same arguments always give the same result, with no other effect.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Load(access) | Op::GuestLoad(access) => access.sharing == Sharing::None,
            Op::Image(access) => !access.action.is_of_storage(),
            Op::Unknown => false,
            other => !other.has_effect(),
        }
    }
}
