//! Short forms of float operations that are exact for all but rare operands, each with the test
//! that tells.

use super::hide;
use crate::ir::{Builder, Compound, Node, Op, Type, Usual, Value};
use crate::numerics::{Floats, Format, product_error, sum_to_odd, two_sum};
use crate::profile::{Denormals, Profile};

pub(in crate::passes) struct Bettor<'a> {
    pub ir: &'a Builder,
    pub profile: &'a Profile,
    /// Takes the condition under which the bet is lost.
    pub lose: &'a dyn Fn(Value),
    /// For each operand, whether it is known to be no denormal.
    pub is_clean: [bool; 3],
    /// Whether to bet that no reciprocal is infinite.
    pub is_bold: bool,
    /// Whether to bet that no factor is tiny.
    pub is_plain: bool,
}

pub(super) fn flushes(profile: &Profile, format: Format) -> bool {
    if format == Format::Single {
        profile.denormals == Denormals::Flushed
    } else {
        !profile.keeps_denormals64
    }
}

pub(super) fn fuses_normals(profile: &Profile, format: Format) -> bool {
    if format == Format::Single { profile.fuses_normals } else { profile.fused_mul_add64 }
}

/// Whether an operation is left to the device under a bet that it meets no denormal. Its result is
/// then none either.
pub(in crate::passes) fn tests_operands(profile: &Profile, op: Op, ty: Type) -> bool {
    let format = Format::of(ty);
    let flushes = flushes(profile, format);
    let fuses_all =
        if format == Format::Single { profile.fused_mul_add } else { profile.fused_mul_add64 };
    !profile.is_fast
        && match op {
            Op::FloatAdd | Op::FloatSub | Op::FloatMul | Op::FlushingMul => flushes,
            Op::FusedMulAdd | Op::FlushingMulAdd => {
                fuses_normals(profile, format) && (flushes || !fuses_all)
            }
            _ => false,
        }
}

/// The power of two from which a number is a multiple of the smallest normal one.
fn least_coarse(format: Format) -> i32 {
    1 - format.bias() as i32 + format.fraction_bits() as i32
}

/// The power of two from which that holds of the exact product of two numbers, with one to spare.
pub(super) fn least_product(format: Format) -> i32 {
    least_coarse(format) + format.fraction_bits() as i32 + 2
}

impl<'a> Bettor<'a> {
    /// The node's value, if it has a short form on this device.
    pub fn attempt(&self, node: &Node) -> Option<Value> {
        let ir = self.ir;
        let format = Format::of(ir.type_of(*node.arguments().first()?));
        let fp = Floats::new(ir, format);
        let bits = |x| if ir.type_of(x).is_float() { ir.bitcast(x) } else { x };
        let operand = |index: usize| bits(node.arguments()[index]);
        let typed = |bits| if node.ty.is_float() { ir.bitcast(bits) } else { bits };
        let root = |usual| self.root(fp, usual, operand(0)).map(typed);
        match node.op {
            op if tests_operands(self.profile, op, node.ty) => Some(self.native(fp, node)),
            Op::FusedMulAdd if format == Format::Double && !self.profile.fused_mul_add64 => {
                Some(self.unfused(fp, [0, 1, 2].map(|index| node.arguments()[index])))
            }
            Op::Reciprocal => root(Usual::Reciprocal),
            Op::SquareRoot => root(Usual::SquareRoot),
            Op::ReciprocalRoot => root(Usual::ReciprocalRoot),
            Op::Usual(usual @ (Usual::Quotient | Usual::LooseQuotient)) => {
                Some(typed(self.quotient(fp, usual, operand(0), operand(1))))
            }
            Op::Usual(usual) => root(usual),
            Op::Compound(Compound::Ldexp) => self.ldexp(fp, operand(0), operand(1)),
            Op::Compound(part @ (Compound::Fraction | Compound::Exponent))
                if !self.profile.is_fast =>
            {
                Some(self.frexp(fp, part, operand(0)))
            }
            _ => None,
        }
    }

    /// An operand whose zero must keep its sign, and must not become known to the driver.
    pub(super) fn unknown(&self, x: Value) -> Value {
        if self.profile.folds_zeros { hide(self.ir, x) } else { x }
    }

    /// The bits of a float, with any sign. A device's own negation might flush a denormal.
    fn unsigned(&self, x: Value) -> Value {
        let ir = self.ir;
        let inner = ir.operands(x, Op::Negate).or(ir.operands(x, Op::Absolute));
        let bits = ir.bitcast(inner.map_or(x, |[inner]| inner));
        let is_sign = |&[_, mask]: &[Value; 2]| {
            ir.as_constant(mask) == Some(Format::of(ir.type_of(x)).sign())
        };
        ir.operands(bits, Op::Xor).filter(is_sign).map_or(bits, |[inner, _]| inner)
    }

    /// Orders magnitudes, with zero after all others. Of a double it takes the high word, rounded
    /// up.
    fn rank(&self, fp: Floats, x: Value) -> Value {
        let ir = self.ir;
        let word = if fp.format == Format::Double {
            ir.or(ir.high(x), ir.bit(ir.ne(ir.low(x), 0)))
        } else {
            x
        };
        ir.sub(ir.add(word, word), 1)
    }

    fn ranks_below(&self, fp: Floats, rank: Value, power: i32) -> Value {
        self.ir.lt(rank, self.rank(fp, fp.bits(fp.format.power(power))))
    }

    /// Whether a number is below a power of two, and not zero.
    pub(super) fn is_tiny(&self, fp: Floats, x: Value, power: i32) -> Value {
        self.ranks_below(fp, self.rank(fp, x), power)
    }

    fn is_denormal(&self, fp: Floats, x: Value) -> Value {
        self.is_tiny(fp, x, 1 - fp.format.bias() as i32)
    }

    pub(super) fn is_huge(&self, fp: Floats, x: Value, power: i32) -> Value {
        let (ir, limit) = (self.ir, fp.bits(fp.format.power(power)));
        // This is true of a NaN too.
        ir.not(ir.flt(ir.bitcast(fp.magnitude(x)), ir.bitcast(limit)))
    }

    /// The device's own operation. A sum of multiples of the smallest normal number is no denormal.
    /// Nor is the sum of a product that is such a multiple and any normal number: if that is
    /// smaller than such multiples are, it cannot cancel the product.
    fn native(&self, fp: Floats, node: &Node) -> Value {
        let (ir, format, operands) = (self.ir, fp.format, node.arguments());
        let bits = |index: usize| self.unsigned(operands[index]);
        if matches!(node.op, Op::FloatAdd | Op::FloatSub) {
            (0..2)
                .for_each(|index| (self.lose)(self.is_tiny(fp, bits(index), least_coarse(format))));
            return ir.push(*node);
        }
        let result = ir.op(
            if operands.len() == 3 { Op::NormalMulAdd } else { Op::NormalMul },
            node.ty,
            operands,
        );
        let is_small = |x| self.is_tiny(fp, self.unsigned(x), least_product(format) / 2);
        let are_small = [operands[0], operands[1]].map(is_small);
        let is_plain = self.is_plain && are_small.iter().all(|&it| ir.as_constant(it) != Some(1));
        let first_tested = if is_plain { 2 } else { 0 };
        for index in (first_tested..operands.len()).filter(|&index| !self.is_clean[index]) {
            match ir.operands(operands[index], Op::FloatMul).filter(|_| is_plain) {
                // The first term of a sum, whose factors later terms often share.
                Some([a, b]) => [a, b].into_iter().for_each(|it| (self.lose)(is_small(it))),
                None => (self.lose)(self.is_denormal(fp, bits(index))),
            }
        }
        let addend = operands.get(2).and_then(|&it| ir.as_constant(it));
        if is_plain {
            are_small.into_iter().for_each(self.lose);
        } else if addend
            .is_none_or(|it| it & !format.sign() < format.power(least_product(format) + 2))
        {
            let may_be_flushed = fp.is_below(ir.bitcast(result), 2 * format.smallest_normal());
            // A tiny coefficient leaves it to the other factor, which is often zero.
            let beside_constant = (0..2).find_map(|index| {
                let size = ir.as_constant(bits(index))? & !format.sign();
                let power = (size >> format.fraction_bits()) as i32 - format.bias() as i32;
                (size >= format.smallest_normal() && power < least_product(format) / 2)
                    .then(|| self.is_tiny(fp, bits(1 - index), least_product(format) - power))
            });
            let has_low_bits = beside_constant.unwrap_or_else(|| ir.or(are_small[0], are_small[1]));
            (self.lose)(ir.and(may_be_flushed, has_low_bits));
        }
        result
    }

    /// A multiply-add of doubles as the sum of three, after Boldo and Melquiond.
    fn unfused(&self, fp: Floats, [a, b, c]: [Value; 3]) -> Value {
        let ir = self.ir;
        for (x, limit) in [(a, 400), (b, 400), (c, 900)].map(|(x, limit)| (ir.bitcast(x), limit)) {
            (self.lose)(ir.or(self.is_tiny(fp, x, -limit), self.is_huge(fp, x, limit)));
        }
        let product = ir.normal_mul(a, b);
        let (rough, sum_lost) = two_sum(ir, product, c);
        let rest = sum_to_odd(ir, sum_lost, product_error(ir, a, b, product));
        // Adding a zero could change the sign of one.
        ir.select(ir.feq(rest, ir.f64(0.0)), rough, ir.normal_add(rough, rest))
    }

    /// Two products, of which the first is exact.
    fn ldexp(&self, fp: Floats, x: Value, power: Value) -> Option<Value> {
        let (ir, reach) = (self.ir, fp.format.bias() - 1);
        if flushes(self.profile, fp.format) {
            return None;
        }
        let x = ir.bitcast(self.unknown(ir.bitcast(x)));
        let times = |x, power| ir.bitcast(ir.fmul(ir.bitcast(x), ir.bitcast(fp.power(power))));
        let is_near = |it| ir.as_constant(it).is_some_and(|it| (it as i32).unsigned_abs() <= reach);
        if is_near(power)
            || ir.operands(power, Op::Select).is_some_and(|[_, a, b]| is_near(a) && is_near(b))
        {
            (self.lose)(fp.is_nan(x));
            return Some(times(x, power));
        }
        let power = ir.saturate(power, -2 * i64::from(reach), 2 * i64::from(reach) + 2);
        let half = ir.sar(power, 1);
        let halfway = times(x, half);
        let is_extreme =
            ir.or(self.is_denormal(fp, x), self.is_huge(fp, x, -least_coarse(fp.format) - 2));
        (self.lose)(ir.or(is_extreme, self.is_denormal(fp, halfway)));
        Some(times(halfway, ir.sub(power, half)))
    }

    fn frexp(&self, fp: Floats, part: Compound, x: Value) -> Value {
        let (ir, format) = (self.ir, fp.format);
        (self.lose)(ir.or(self.is_denormal(fp, x), ir.not(fp.is_finite(x))));
        if part == Compound::Exponent {
            return ir.select(fp.is_zero(x), ir.u32(0), ir.sub(fp.exponent(x), format.bias() - 1));
        }
        ir.select(
            fp.is_zero(x),
            x,
            ir.or(ir.and(x, fp.bits(!format.infinity())), fp.bits(format.power(-1))),
        )
    }
}
