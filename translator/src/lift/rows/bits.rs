//! Integer meanings that scalar and vector instructions share. They take 32 or 64 bits, unless
//! they speak of words.

use arrayvec::ArrayVec;

use crate::ir::{Builder, Op, Type, Value};
use crate::lift::shapes::Flagged;

impl Builder {
    /// `width` bits of a word from bit `start` on, extended.
    pub fn piece(&self, word: Value, start: u32, width: u32, signed: bool) -> Value {
        if signed {
            self.sar(self.shl(word, 32 - start - width), 32 - width)
        } else {
            self.and(self.shr(word, start), u32::MAX >> (32 - width))
        }
    }

    /// `word`, with the low bits of `piece` in place of `width` bits from bit `start` on.
    pub fn replace_piece(&self, word: Value, start: u32, width: u32, piece: Value) -> Value {
        let mask = u32::MAX >> (32 - width) << start;
        self.or(self.and(word, !mask), self.and(self.shl(piece, start), mask))
    }

    /// The low halves of two words, as one.
    pub fn join_halves(&self, low: Value, high: Value) -> Value {
        self.replace_piece(low, 16, 16, high)
    }

    /// The one or two words of a value, low first.
    pub fn words(&self, value: Value) -> ArrayVec<Value, 2> {
        match self.type_of(value) {
            Type::U64 => [self.low(value), self.high(value)].into(),
            _ => ArrayVec::from_iter([value]),
        }
    }

    /// A word in 64 bits.
    pub fn extend(&self, word: Value, signed: bool) -> Value {
        if signed { self.sign_extend(word) } else { self.zero_extend(word) }
    }

    /// The number of a range that is nearest to a signed one.
    pub fn saturate(&self, x: Value, least: i64, most: i64) -> Value {
        let [least, most] = [least, most].map(|end| self.constant(self.type_of(x), end as u64));
        Order::Signed.min(self, Order::Signed.max(self, x, least), most)
    }

    /// The number of the lowest set bit, or -1.
    pub fn lowest_bit(&self, x: Value) -> Value {
        if self.type_of(x) == Type::U32 {
            return self.unary(Op::LowestBit, x);
        }
        let (low, high) = (self.low(x), self.high(x));
        self.select(self.eq(low, 0), self.or(self.lowest_bit(high), 32), self.lowest_bit(low))
    }
}

/// How many zeros precede the highest set bit, or -1.
pub(super) fn leading_zeros(ir: &Builder, x: Value) -> Value {
    if ir.type_of(x) == Type::U32 {
        return ir.select(ir.eq(x, 0), ir.u32(u32::MAX), ir.xor(ir.unary(Op::HighestBit, x), 31));
    }
    let (low, high) = (ir.low(x), ir.high(x));
    ir.select(ir.eq(high, 0), ir.or(leading_zeros(ir, low), 32), leading_zeros(ir, high))
}

/// How many bits precede the highest one that differs from the sign, or -1.
pub(super) fn leading_signs(ir: &Builder, x: Value) -> Value {
    leading_zeros(ir, ir.xor(x, ir.sar(x, ir.type_of(x).bits() - 1)))
}

pub(super) fn count_ones(ir: &Builder, x: Value) -> Value {
    match ir.type_of(x) {
        Type::U32 => ir.unary(Op::CountOnes, x),
        _ => ir.add(count_ones(ir, ir.low(x)), count_ones(ir, ir.high(x))),
    }
}

pub(super) fn reverse(ir: &Builder, x: Value) -> Value {
    match ir.type_of(x) {
        Type::U32 => ir.unary(Op::ReverseBits, x),
        _ => ir.pack(reverse(ir, ir.high(x)), reverse(ir, ir.low(x))),
    }
}

/// `width` bits from bit `start` on, extended. A field that passes the top ends there.
pub(super) fn field(ir: &Builder, x: Value, start: Value, width: Value, signed: bool) -> Value {
    let ty = ir.type_of(x);
    let right = |x, count| if signed { ir.sar(x, count) } else { ir.shr(x, count) };
    let spare = ir.sub(ir.u32(ty.bits()), ir.min(width, ty.bits()));
    ir.select(ir.eq(width, 0), ir.constant(ty, 0), right(ir.shl(right(x, start), spare), spare))
}

/// `width` ones from bit `start` on.
pub(super) fn field_mask(ir: &Builder, ty: Type, width: Value, start: Value) -> Value {
    ir.shl(ir.sub(ir.shl(ir.constant(ty, 1), width), 1), start)
}

pub(super) fn wide_product(ir: &Builder, a: Value, b: Value, signed: bool) -> Value {
    ir.mul(ir.extend(a, signed), ir.extend(b, signed))
}

pub(super) fn add_carry(ir: &Builder, [a, b]: [Value; 2]) -> Flagged {
    let sum = ir.add(a, b);
    (sum, ir.lt(sum, a))
}

pub(super) fn sub_borrow(ir: &Builder, [a, b]: [Value; 2]) -> Flagged {
    (ir.sub(a, b), ir.lt(a, b))
}

/// Applies `step` to two words, and then to the result and an incoming carry.
pub(super) fn chained(
    ir: &Builder,
    step: fn(&Builder, [Value; 2]) -> Flagged,
    [a, b, carry]: [Value; 3],
) -> Flagged {
    let (partial, first) = step(ir, [a, b]);
    let (result, second) = step(ir, [partial, ir.bit(carry)]);
    (result, ir.or(first, second))
}

/// An order on integers, for minimum, maximum and median.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Signed,
    Unsigned,
}

impl Order {
    pub fn less(self, ir: &Builder, a: Value, b: Value) -> Value {
        if self == Order::Signed { ir.lt_signed(a, b) } else { ir.lt(a, b) }
    }

    pub fn min(self, ir: &Builder, a: Value, b: Value) -> Value {
        ir.select(self.less(ir, a, b), a, b)
    }

    pub fn max(self, ir: &Builder, a: Value, b: Value) -> Value {
        ir.select(self.less(ir, b, a), a, b)
    }

    pub fn median(self, ir: &Builder, [a, b, c]: [Value; 3]) -> Value {
        self.max(ir, self.min(ir, a, b), self.min(ir, self.max(ir, a, b), c))
    }
}
