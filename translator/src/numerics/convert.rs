//! Conversions between formats, and to and from integers.

use super::round::Unrounded;
use super::{Floats, Format, Rounding};
use crate::ir::{Op, Type, Value};

impl Floats<'_> {
    /// Converts into this format. A NaN is quieted, and keeps its sign and leading payload.
    pub fn convert(&self, from: Format, x: Value) -> Value {
        let (ir, source) = (self.ir, self.plain(from));
        let number = match (from, self.format) {
            _ if from == self.format => return self.unless_nan(x, self.flushed_result(x)),
            (_, Format::Double) => ir.bitcast(source.as_double(x)),
            (Format::Half, _) => ir.bitcast(source.widened(x)),
            _ if self.narrows_natively() => self.convert_float(ir.bitcast(x)),
            _ => return self.narrowed(from, x),
        };
        ir.select(source.is_nan(x), self.quieted(self.moved_special(from, x)), number)
    }

    /// A single, narrowed towards zero to a half and widened again.
    pub fn truncated_to_half(&self, x: Value) -> Value {
        let (ir, half, single) = (self.ir, Format::Half, Format::Single);
        let least = 1 - half.bias() as i32;
        let [smallest, step] = [least, least - half.fraction_bits() as i32].map(|it| 2f32.powi(it));
        let place = 1 << (single.fraction_bits() - half.fraction_bits());
        let size = ir.and(self.unless_nan(x, x), (single.sign() as u32 - 1) & !(place - 1));
        // Half a step less, and a bit more against a tie, rounds down when the carrier is added. A
        // denormal is lost in this whether it is flushed or not.
        let carrier = ir.f32(1.5 * step / f32::EPSILON);
        let lowered = ir.normal_sub(ir.bitcast(ir.or(size, 1)), ir.f32(step / 2.0));
        let tiny = ir.bitcast(ir.normal_sub(ir.normal_add(lowered, carrier), carrier));
        let beyond = single.power(half.bias() as i32 + 1) as u32;
        let overflows = ir.lt(ir.sub(size, beyond), single.infinity() as u32 - beyond);
        let large = ir.select(overflows, ir.u32(beyond - place), size);
        ir.or(self.sign(x), ir.select(ir.lt(size, smallest.to_bits()), tiny, large))
    }

    /// A single with the bits cleared that a normal half lacks. A NaN stays one.
    pub fn with_precision_of_half(&self, x: Value) -> Value {
        let dropped = Format::Single.fraction_bits() - Format::Half.fraction_bits();
        self.ir.select(self.equal(x, x), self.ir.and(x, u32::MAX << dropped), x)
    }

    fn narrows_natively(&self) -> bool {
        (self.format, self.rounding, self.flush_results)
            == (Format::Single, Rounding::NearestEven, false)
    }

    /// Rounds an IR float of a wider format into this one. Which NaN it gives is open.
    pub(super) fn convert_float(&self, x: Value) -> Value {
        let ir = self.ir;
        if self.narrows_natively() {
            return ir.bitcast(ir.op(Op::Narrow, Type::F32, &[x]));
        }
        self.narrowed(Format::of(ir.type_of(x)), ir.bitcast(x))
    }

    /// The same number as an IR float of the next wider format, in which it is never denormal.
    pub(super) fn widened(&self, x: Value) -> Value {
        let ir = self.ir;
        if self.format == Format::Single {
            return ir.op(Op::Widen, Type::F64, &[ir.bitcast(x)]);
        }
        let (half, single) = (Format::Half, Format::Single);
        let moved = ir.shl(self.magnitude(x), single.fraction_bits() - half.fraction_bits());
        let [rebias, special] = [single.bias() - half.bias(), 2 * (single.bias() - half.bias())]
            .map(|exponent| ir.u32(exponent << single.fraction_bits()));
        let normal = ir.add(moved, ir.select(self.is_finite(x), rebias, special));
        let smallest = ir.u32(single.power(1 - half.bias() as i32) as u32);
        let denormal = ir.normal_sub(ir.bitcast(ir.or(moved, smallest)), ir.bitcast(smallest));
        let magnitude = ir.select(self.is_zero_or_denormal(x), ir.bitcast(denormal), normal);
        ir.bitcast(ir.or(magnitude, ir.shl(self.sign(x), single.bits() - half.bits())))
    }

    /// A half or a single as an `F64`.
    pub(super) fn as_double(&self, x: Value) -> Value {
        let wide = self.widened(x);
        if self.format == Format::Half { self.ir.op(Op::Widen, Type::F64, &[wide]) } else { wide }
    }

    fn narrowed(&self, from: Format, x: Value) -> Value {
        let (ir, source) = (self.ir, self.plain(from));
        let sign = self.moved_sign(from, x);
        let finite = match self.rounding {
            Rounding::NearestEven => ir.or(self.nearest_magnitude(from, x, sign), sign),
            _ => self.round(Unrounded {
                sign,
                exponent: ir.sub(source.exponent(x), from.bias() - self.format.bias()),
                significand: ir.select(source.is_zero(x), source.bits(0), source.significand(x)),
                top: from.fraction_bits(),
            }),
        };
        let special = self.moved_special(from, x);
        let special = ir.select(source.is_nan(x), self.quieted(special), special);
        ir.select(source.is_finite(x), finite, special)
    }

    /// Narrows a finite number in fewer operations than [`Self::round`]. Every half needs this.
    fn nearest_magnitude(&self, from: Format, x: Value, sign: Value) -> Value {
        let (ir, source, format) = (self.ir, self.plain(from), self.format);
        let dropped = from.fraction_bits() - format.fraction_bits();
        let least_exponent = 1 - format.bias() as i32;
        let (magnitude, smallest_normal) = (source.magnitude(x), from.power(least_exponent));
        let push = ((1u64 << (dropped - 1)) - 1).wrapping_sub(from.power(least_exponent - 1));
        let pushed = ir.add(ir.add(magnitude, source.bits(push)), ir.and(ir.shr(x, dropped), 1));
        let overflow = ir.resize(self.overflow_magnitude(sign), from.ty());
        let normal = ir.min(ir.shr(pushed, dropped), overflow);
        let (limit, tiny) = if self.flush_results {
            (smallest_normal - (1 << (dropped - 1)), source.bits(0))
        } else {
            // Its last place is worth one denormal step.
            let carrier = source.bits(from.power(least_exponent + dropped as i32));
            let addend = ir.select(source.is_zero_or_denormal(x), source.bits(0), magnitude);
            let carried = ir.normal_add(ir.bitcast(addend), ir.bitcast(carrier));
            (smallest_normal, ir.sub(ir.bitcast(carried), carrier))
        };
        ir.resize(ir.select(source.is_below(x, limit), tiny, normal), format.ty())
    }

    /// Shifts bits of another format's number so that one place becomes another in this format.
    fn moved(&self, x: Value, from: u32, to: u32) -> Value {
        let ir = self.ir;
        let lowered = ir.resize(ir.shr(x, from.saturating_sub(to)), self.format.ty());
        ir.shl(lowered, to.saturating_sub(from))
    }

    fn moved_sign(&self, from: Format, x: Value) -> Value {
        self.moved(self.plain(from).sign(x), from.bits(), self.format.bits())
    }

    /// An infinity or a NaN with the sign and the leading payload of another format's.
    fn moved_special(&self, from: Format, x: Value) -> Value {
        let (ir, fraction) = (self.ir, self.plain(from).fraction(x));
        let payload = self.moved(fraction, from.fraction_bits(), self.format.fraction_bits());
        ir.or(ir.or(payload, self.bits(self.format.infinity())), self.moved_sign(from, x))
    }

    #[allow(clippy::wrong_self_convention, reason = "`self` is the format to convert into")]
    pub fn from_integer(self, word: Value, signed: bool) -> Value {
        let ir = self.ir;
        let to = |ty| {
            let op = match (ty, signed) {
                (Type::F32, true) => Op::FromSigned,
                (Type::F32, false) => Op::FromUnsigned,
                (_, true) => Op::DoubleFromSigned,
                (_, false) => Op::DoubleFromUnsigned,
            };
            ir.op(op, ty, &[word])
        };
        match (self.format, self.rounding) {
            // What a single cannot hold exactly overflows a half.
            (Format::Half, _) => self.convert_float(to(Type::F32)),
            (Format::Single, Rounding::NearestEven) => ir.bitcast(to(Type::F32)),
            (Format::Single, _) => self.convert_float(to(Type::F64)),
            (Format::Double, _) => ir.bitcast(to(Type::F64)),
        }
    }

    /// Truncates, and saturates to the range of a signed or an unsigned integer in a word. A NaN gives zero.
    pub fn to_integer(self, x: Value, least: i64, most: i64) -> Value {
        let ir = self.ir;
        if self.format == Format::Half {
            return self.plain(Format::Single).to_integer(ir.bitcast(self.widened(x)), least, most);
        }
        // Each limit is a normal number, and the bits before its own are its neighbour towards zero.
        let [below, above] =
            [least.min(-1) as f64, (most + 1) as f64].map(|limit| self.constant(limit));
        let fits = ir.and(self.less(below, x), self.less(x, above));
        let op = if least == 0 { Op::ToUnsigned } else { Op::ToSigned };
        let mut whole = ir.op(op, Type::U32, &[ir.bitcast(ir.select(fits, x, 0))]);
        if least != 0 {
            whole = ir.select(self.less(x, ir.sub(below, 1)), ir.u32(least as u32), whole);
        }
        ir.select(self.less(ir.sub(above, 1), x), ir.u32(most as u32), whole)
    }
}
