//! The operations of IEEE 754. Which NaN a sum or a product gives is left open.

use super::{Floats, Format, Rounding, product_error, sum_to_odd};
use crate::ir::{Op, Type, Value};

impl Floats<'_> {
    /// Whether the IR has this format's rounded operations.
    fn is_native(&self) -> bool {
        self.format != Format::Half && self.rounding == Rounding::NearestEven
    }

    /// An IR operation on singles or doubles.
    pub(super) fn native<const N: usize>(&self, op: Op, operands: [Value; N]) -> Value {
        let ir = self.ir;
        ir.bitcast(ir.op(op, self.format.ty().twin(), &operands.map(|x| ir.bitcast(x))))
    }

    pub fn add(&self, a: Value, b: Value) -> Value {
        match (self.format, self.rounding) {
            // A tiny sum is exact, so there is no question of when it counts as tiny.
            _ if self.is_native() => self.flushed_result(self.native(Op::FloatAdd, [a, b])),
            // Rounding twice to nearest is harmless with more than twice the precision.
            (Format::Half, Rounding::NearestEven) => {
                self.convert_float(self.ir.normal_add(self.widened(a), self.widened(b)))
            }
            _ => self.fma(a, self.bits(self.format.power(0)), b),
        }
    }

    pub fn sub(&self, a: Value, b: Value) -> Value {
        if self.is_native() {
            return self.flushed_result(self.native(Op::FloatSub, [a, b]));
        }
        self.add(a, self.negated(b))
    }

    pub fn mul(&self, a: Value, b: Value) -> Value {
        match self.format {
            _ if self.is_native() => {
                self.native(if self.flush_results { Op::FlushingMul } else { Op::FloatMul }, [a, b])
            }
            Format::Double => self.fma_by_parts(([a, b], None), self.ir.u32(0), product_error),
            _ => self.convert_float(self.ir.normal_mul(self.widened(a), self.widened(b))),
        }
    }

    pub fn fma(&self, a: Value, b: Value, c: Value) -> Value {
        self.scaled_fma(a, b, c, self.ir.u32(0))
    }

    /// `(a * b + c) * 2^power`, rounded once. `power` is signed and at most 128 in magnitude; for
    /// halves it must be zero.
    pub fn scaled_fma(&self, a: Value, b: Value, c: Value, power: Value) -> Value {
        let ir = self.ir;
        let is_scaled = ir.as_constant(power) != Some(0);
        if self.is_native() && !is_scaled {
            let op = if self.flush_results { Op::FlushingMulAdd } else { Op::FusedMulAdd };
            return self.native(op, [a, b, c]);
        }
        self.with_signed_zero(self.format, [a, b, c], |floats, [a, b, c]| {
            if floats.format == Format::Double {
                return floats.fma_by_parts(([a, b], Some(c)), power, product_error);
            }
            let mut sum = floats.wide_fma([a, b, c]);
            if is_scaled {
                sum = ir.normal_mul(sum, ir.bitcast(self.plain(Format::Double).power(power)));
            }
            floats.convert_float(sum)
        })
    }

    /// The multiply-add of three singles, rounded once to a half.
    pub fn fma_of_singles(&self, a: Value, b: Value, c: Value) -> Value {
        self.with_signed_zero(Format::Single, [a, b, c], |floats, operands| {
            floats.convert_float(self.plain(Format::Single).wide_fma(operands))
        })
    }

    /// A multiply-add as an IR float of the next wider format, rounded to odd.
    fn wide_fma(&self, operands: [Value; 3]) -> Value {
        let [a, b, c] = operands.map(|x| self.widened(x));
        sum_to_odd(self.ir, self.ir.normal_mul(a, b), c)
    }

    /// Terms that cancel give -0 when rounding down, and +0 otherwise. So a multiply-add that
    /// rounds down is done as the mirror image of one that rounds up.
    fn with_signed_zero(
        &self,
        source: Format,
        [a, b, c]: [Value; 3],
        fma: impl FnOnce(&Self, [Value; 3]) -> Value,
    ) -> Value {
        if self.rounding != Rounding::Down {
            return fma(self, [a, b, c]);
        }
        let [a, c] = [a, c].map(|x| self.plain(source).negated(x));
        self.negated(fma(&Floats { rounding: Rounding::Up, ..*self }, [a, b, c]))
    }

    pub fn equal(&self, a: Value, b: Value) -> Value {
        self.compare(Op::FloatEqual, a, b)
    }

    pub fn less(&self, a: Value, b: Value) -> Value {
        self.compare(Op::FloatLess, a, b)
    }

    fn compare(&self, op: Op, a: Value, b: Value) -> Value {
        if self.format == Format::Half {
            return self.compare_bits(op, a, b);
        }
        self.ir.op(op, Type::Bool, &[a, b].map(|x| self.ir.bitcast(x)))
    }

    pub fn floor(&self, x: Value) -> Value {
        self.whole(Op::Floor, x)
    }

    pub fn ceil(&self, x: Value) -> Value {
        self.whole(Op::Ceil, x)
    }

    pub fn truncate(&self, x: Value) -> Value {
        self.whole(Op::Truncate, x)
    }

    pub fn round_even(&self, x: Value) -> Value {
        self.whole(Op::RoundEven, x)
    }

    /// Rounds to a whole number. A NaN is quieted, and keeps its payload.
    fn whole(&self, op: Op, x: Value) -> Value {
        let rounded = match self.format {
            Format::Half => self.convert_float(self.ir.unary(op, self.widened(x))),
            _ => self.native(op, [x]),
        };
        self.unless_nan(x, rounded)
    }
}
