//! Sums and products that lose nothing, and the multiply-add of doubles that is built on them.
//!
//! The free functions take IR floats whose work stays clear of denormals.

use super::round::Unrounded;
use super::{Floats, Format};
use crate::ir::{Builder, Value};

/// The rounded sum and what it lost, which is a NaN if the sum is not finite (Knuth).
pub(crate) fn two_sum(ir: &Builder, a: Value, b: Value) -> (Value, Value) {
    let sum = ir.normal_add(a, b);
    let from_b = ir.normal_sub(sum, a);
    let from_a = ir.normal_sub(sum, from_b);
    (sum, ir.normal_add(ir.normal_sub(a, from_a), ir.normal_sub(b, from_b)))
}

/// Of the two neighbours of `sum + lost`, the one whose last bit is set. Rounding that again, in
/// any direction and to at least two bits fewer, is as good as rounding once.
pub(crate) fn round_to_odd(ir: &Builder, sum: Value, lost: Value) -> Value {
    let (bits, lost) = (ir.bitcast(sum), ir.bitcast(lost));
    let overshot = ir.shr(ir.xor(bits, lost), ir.type_of(sum).bits() - 1);
    ir.bitcast(ir.or(ir.sub(bits, overshot), 1))
}

/// The sum if it is exact, and else its odd neighbour.
pub(crate) fn sum_to_odd(ir: &Builder, a: Value, b: Value) -> Value {
    let (sum, lost) = two_sum(ir, a, b);
    let is_inexact = Floats::new(ir, Format::of(ir.type_of(a))).is_ordinary(ir.bitcast(lost));
    ir.select(is_inexact, round_to_odd(ir, sum, lost), sum)
}

/// What the rounded `product` of two doubles lost (Dekker). The halves of `a` have 26 bits each,
/// because it is split by rounding, which leaves room for 27 in the lower half of `b`.
pub(crate) fn product_error(ir: &Builder, a: Value, b: Value, product: Value) -> Value {
    const LOWER: u32 = 27;
    let split = |x, push: u32| {
        let upper = ir.bitcast(ir.and(ir.add(ir.bitcast(x), push), ir.u64(u64::MAX << LOWER)));
        (upper, ir.normal_sub(x, upper))
    };
    let ((a_upper, a_lower), (b_upper, b_lower)) = (split(a, 1 << (LOWER - 1)), split(b, 0));
    let first = ir.normal_sub(ir.normal_mul(a_upper, b_upper), product);
    let rest = [(a_upper, b_lower), (a_lower, b_upper), (a_lower, b_lower)];
    rest.into_iter().fold(first, |sum, (a, b)| ir.normal_add(sum, ir.normal_mul(a, b)))
}

/// The exponent of a zero: so low that a product with it never leads a sum.
const ZERO_EXPONENT: i32 = -8192;

/// A term this many binary places below the other counts only for its sign.
const NEGLIGIBLE: i32 = -200;

impl Floats<'_> {
    /// `(a * b + c) * 2^power` for doubles, rounded once, with an exact zero signed as rounding to
    /// nearest signs it. `error` is [`product_error`] or its equal.
    ///
    /// The float unit sees significands only, and adds the three terms as Boldo and Melquiond do.
    pub fn fma_by_parts(
        &self,
        ([a, b], c): ([Value; 2], Option<Value>),
        power: Value,
        error: impl Fn(&Builder, Value, Value, Value) -> Value,
    ) -> Value {
        let ir = self.ir;
        let [(mut a, a_exponent), (b, b_exponent)] = [a, b].map(|x| self.parts(x));
        let mut exponent = ir.add(a_exponent, b_exponent);
        let c = c.map(|c| {
            let ((c, c_exponent), product_exponent) = (self.parts(c), exponent);
            exponent = ir.max_signed(product_exponent, c_exponent);
            let aligned = |x, own| {
                let places = ir.max_signed(ir.sub(own, exponent), NEGLIGIBLE as u32);
                ir.normal_mul(x, ir.bitcast(self.power(places)))
            };
            a = aligned(a, product_exponent);
            aligned(c, c_exponent)
        });
        let product = ir.normal_mul(a, b);
        let product_lost = error(ir, a, b, product);
        let (rough, nearest, lost) = c.map_or((product, product, product_lost), |c| {
            let (rough, sum_lost) = two_sum(ir, product, c);
            let rest = sum_to_odd(ir, sum_lost, product_lost);
            let nearest = ir.normal_add(rough, rest);
            (rough, nearest, ir.normal_sub(rest, ir.normal_sub(nearest, rough)))
        });
        let [rough, nearest, lost] = [rough, nearest, lost].map(|x| ir.bitcast(x));

        // What was lost stands as a quarter of the last place, up or down.
        let quarter = ir.or(ir.sar(ir.xor(nearest, lost), 63), 1);
        let quarter = ir.select(self.is_zero(lost), self.bits(0), quarter);
        let rounded = self.round(Unrounded {
            sign: self.sign(nearest),
            exponent: ir.add(self.exponent(nearest), ir.add(exponent, power)),
            significand: ir.add(ir.shl(self.significand(nearest), 2), quarter),
            top: self.format.fraction_bits() + 2,
        });
        ir.select(self.is_ordinary(nearest), rounded, rough)
    }

    /// An IR float of magnitude in [1, 2), and its signed exponent. A zero, an infinity or a NaN
    /// stays as it is.
    fn parts(&self, x: Value) -> (Value, Value) {
        let (ir, (normal, field)) = (self.ir, self.normalised(x));
        let head = ir.or(self.sign(x), self.bits(self.format.power(0)));
        let is_ordinary = self.is_ordinary(x);
        let significand = ir.select(is_ordinary, ir.or(self.fraction(normal), head), x);
        let exponent = ir.sub(field, self.format.bias());
        (ir.bitcast(significand), ir.select(is_ordinary, exponent, ZERO_EXPONENT as u32))
    }
}
