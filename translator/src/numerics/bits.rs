//! The parts of a float, and what can be told from them with no float unit.

use super::{Floats, Format, Rounding};
use crate::ir::{Op, Value};

impl Floats<'_> {
    pub fn bits(&self, bits: u64) -> Value {
        self.ir.constant(self.format.ty(), bits)
    }

    pub fn constant(&self, x: f64) -> Value {
        self.bits(self.format.encode(x))
    }

    /// The sign bit, in its place.
    pub fn sign(&self, x: Value) -> Value {
        self.ir.and(x, self.bits(self.format.sign()))
    }

    pub fn magnitude(&self, x: Value) -> Value {
        self.ir.and(x, self.bits(self.format.sign() - 1))
    }

    pub fn negated(&self, x: Value) -> Value {
        self.ir.xor(x, self.bits(self.format.sign()))
    }

    /// The biased field, as a `U32`.
    pub fn exponent(&self, x: Value) -> Value {
        let word = if self.format == Format::Double { self.ir.high(x) } else { x };
        self.ir.and(self.ir.shr(word, self.format.fraction_bits() % 32), self.format.top_exponent())
    }

    pub fn fraction(&self, x: Value) -> Value {
        self.ir.and(x, self.bits(self.format.smallest_normal() - 1))
    }

    /// Moves a `U32` to the place of the exponent field.
    pub fn as_exponent(&self, field: Value) -> Value {
        let word = self.ir.shl(field, self.format.fraction_bits() % 32);
        if self.format == Format::Double { self.ir.pack(self.ir.u32(0), word) } else { word }
    }

    /// Two to a signed power, which must be a normal number.
    pub fn power(&self, exponent: Value) -> Value {
        self.as_exponent(self.ir.add(exponent, self.format.bias()))
    }

    /// Whether the sign bit is set.
    pub fn is_negative(&self, x: Value) -> Value {
        self.ir.gt(x, self.bits(self.format.sign() - 1))
    }

    /// Whether the magnitude is less than the float with these bits. A NaN's never is.
    pub fn is_below(&self, x: Value, limit: u64) -> Value {
        self.ir.lt(self.magnitude(x), self.bits(limit))
    }

    pub fn is_finite(&self, x: Value) -> Value {
        self.is_below(x, self.format.infinity())
    }

    pub fn is_nan(&self, x: Value) -> Value {
        self.ir.gt(self.magnitude(x), self.bits(self.format.infinity()))
    }

    pub fn is_signalling(&self, x: Value) -> Value {
        self.ir.and(self.is_nan(x), self.is_below(x, self.format.infinity() | self.format.quiet()))
    }

    pub fn is_infinite(&self, x: Value) -> Value {
        self.ir.eq(self.magnitude(x), self.bits(self.format.infinity()))
    }

    pub fn is_zero(&self, x: Value) -> Value {
        self.ir.eq(self.magnitude(x), 0)
    }

    pub fn is_zero_or_denormal(&self, x: Value) -> Value {
        self.is_below(x, self.format.smallest_normal())
    }

    /// Whether it is neither a zero, an infinity nor a NaN.
    pub fn is_ordinary(&self, x: Value) -> Value {
        self.ir.lt(self.ir.sub(self.magnitude(x), 1), self.bits(self.format.infinity() - 1))
    }

    /// Sets the quiet bit, whatever the number is.
    pub fn quieted(&self, x: Value) -> Value {
        self.ir.or(x, self.bits(self.format.quiet()))
    }

    /// `result`, or `x` quieted if that is a NaN.
    pub fn unless_nan(&self, x: Value, result: Value) -> Value {
        self.ir.select(self.is_nan(x), self.quieted(x), result)
    }

    /// Turns a denormal into the zero of its sign.
    pub fn flushed(&self, x: Value) -> Value {
        match self.format {
            _ if self.is_fast() || self.has_been_flushed(x) => x,
            Format::Single => self.ir.unary(Op::Flush, x),
            _ => self.ir.select(self.is_zero_or_denormal(x), self.sign(x), x),
        }
    }

    fn has_been_flushed(&self, x: Value) -> bool {
        let ir = self.ir;
        let is_from = |value, op, [a, b]: [Value; 2]| ir.operands(value, op) == Some([a, b]);
        ir.operands(x, Op::Select).is_some_and(|[is_tiny, zero, whole]| {
            is_from(zero, Op::And, [whole, self.bits(self.format.sign())])
                && is_tiny == self.is_zero_or_denormal(whole)
        })
    }

    /// Flushes a result that is already rounded, if the mode says so.
    pub(super) fn flushed_result(&self, x: Value) -> Value {
        if self.flush_results { self.flushed(x) } else { x }
    }

    /// The total order of numbers, with -0 just below +0.
    pub fn precedes(&self, a: Value, b: Value) -> Value {
        let ir = self.ir;
        let width = self.format.ty().bits();
        let rank = |x| {
            let x = ir.shl(x, width - self.format.bits());
            ir.xor(x, ir.shr(ir.sar(x, width - 1), 1))
        };
        ir.lt_signed(rank(a), rank(b))
    }

    /// [`Op::FloatEqual`] or [`Op::FloatLess`], in integers.
    pub fn compare_bits(&self, op: Op, a: Value, b: Value) -> Value {
        let ir = self.ir;
        let both_zero = ir.eq(ir.or(self.magnitude(a), self.magnitude(b)), 0);
        if op == Op::FloatEqual {
            return ir.or(both_zero, ir.and(ir.eq(a, b), ir.not(self.is_nan(a))));
        }
        let never = ir.or(both_zero, ir.or(self.is_nan(a), self.is_nan(b)));
        ir.and(ir.not(never), self.precedes(a, b))
    }

    /// Whether a directed rounding increases the magnitude of a number with this sign bit.
    pub(super) fn rounds_away(&self, sign: Value) -> Value {
        match self.rounding {
            Rounding::Up => self.ir.eq(sign, 0),
            Rounding::Down => self.ir.ne(sign, 0),
            Rounding::NearestEven | Rounding::TowardZero => self.ir.bool(false),
        }
    }

    /// What an overflow gives. `sign` is the sign bit, in its place.
    pub fn overflow(&self, sign: Value) -> Value {
        self.ir.or(sign, self.overflow_magnitude(sign))
    }

    pub(super) fn overflow_magnitude(&self, sign: Value) -> Value {
        let [infinity, largest] = [0, 1].map(|less| self.bits(self.format.infinity() - less));
        match self.rounding {
            _ if self.saturates && self.format == Format::Half => largest,
            Rounding::NearestEven => infinity,
            _ => self.ir.select(self.rounds_away(sign), infinity, largest),
        }
    }
}
