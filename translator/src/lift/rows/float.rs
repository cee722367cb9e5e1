//! Float arithmetic, in the format that the opcode names. The shapes apply `neg`, `abs`, `omod`,
//! `clamp` and the mode.

use wavelift_decoder::Opcode::*;

use crate::ir::{Compound, Value};
use crate::lift::context::{Context, Lifted, scaled};
use crate::lift::kind::{B32, F32, F64, I16, I32, Kind};
use crate::mode;
use crate::numerics::{Floats, Format, Rounding};

#[rustfmt::skip]
pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    Some(match cx.opcode {
        VAddF16 | VAddF32 | VAddF64 => cx.float(|fp, [a, b]| fp.add(a, b)),
        VSubF16 | VSubF32 => cx.float(|fp, [a, b]| fp.sub(a, b)),
        VSubrevF16 | VSubrevF32 => cx.float(|fp, [a, b]| fp.sub(b, a)),
        VMulF16 | VMulF32 | VMulF64 => cx.float(|fp, [a, b]| fp.mul(a, b)),
        VFmaF16 | VFmaF32 | VFmaF64 | VFmaLegacyF16 => cx.float(fma),
        VFmaakF16 | VFmaakF32 | VFmamkF16 | VFmamkF32 => cx.float(fma),
        VFmacF16 | VFmacF32 => cx.accumulate(fma),
        VMadF16 | VMadF32 | VMadLegacyF16 => cx.float(mad),
        VMadakF16 | VMadakF32 | VMadmkF16 | VMadmkF32 => cx.float(mad),
        VMacF16 | VMacF32 => cx.accumulate(mad),

        // In `f16`, "legacy" is about the destination's high half. Here it is Direct3D 9's zero.
        VMulLegacyF32 => cx.float(legacy_product),
        VMadLegacyF32 => cx.float(legacy_mad),
        VMacLegacyF32 => cx.accumulate(legacy_mad),
        VFmaLegacyF32 | VFmacLegacyF32 => legacy_fma(cx),
        VMullitF32 => cx.float(lighting_product),

        VMinF16 | VMinF32 | VMinF64 => choose(cx, |by, [a, b]| by.min(a, b)),
        VMaxF16 | VMaxF32 | VMaxF64 => choose(cx, |by, [a, b]| by.max(a, b)),
        VMin3F16 | VMin3F32 => choose(cx, |by, [a, b, c]| by.min(by.min(a, b), c)),
        VMax3F16 | VMax3F32 => choose(cx, |by, [a, b, c]| by.max(by.max(a, b), c)),
        VMinmaxF16 | VMinmaxF32 => choose(cx, |by, [a, b, c]| by.max(by.min(a, b), c)),
        VMaxminF16 | VMaxminF32 => choose(cx, |by, [a, b, c]| by.min(by.max(a, b), c)),
        // With a NaN these give the second source as it is.
        VMinLegacyF32 => choose(cx, |by, [a, b]| by.fp.ir.select(by.fp.less(a, b), a, b)),
        VMaxLegacyF32 => choose(cx, |Chooser { fp, .. }, [a, b]| {
            fp.ir.select(fp.ir.or(fp.less(b, a), fp.equal(a, b)), a, b)
        }),
        VMed3F16 | VMed3F32 => choose(cx, |by, sources| by.median(sources)),

        VFloorF16 | VFloorF32 | VFloorF64 => cx.unrounded(|fp, [a]| fp.floor(a)),
        VCeilF16 | VCeilF32 | VCeilF64 => cx.unrounded(|fp, [a]| fp.ceil(a)),
        VTruncF16 | VTruncF32 | VTruncF64 => cx.unrounded(|fp, [a]| fp.truncate(a)),
        VRndneF16 | VRndneF32 | VRndneF64 => cx.unrounded(|fp, [a]| fp.round_even(a)),
        VFractF16 | VFractF32 | VFractF64 => {
            let (fp, kind) = (cx.floats(cx.format()), Kind::Float(cx.format()));
            cx.function(kind, [kind], |sources| fraction(fp, sources))
        }
        VLdexpF16 => ldexp(cx, I16),
        VLdexpF32 | VLdexpF64 => ldexp(cx, I32),
        VFrexpMantF16 | VFrexpMantF32 | VFrexpMantF64 => {
            cx.unrounded(|fp, [a]| fp.compound(Compound::Fraction, &[a]))
        }
        VFrexpExpI16F16 => exponent(cx, I16),
        VFrexpExpI32F32 | VFrexpExpI32F64 => exponent(cx, I32),

        VRcpF16 | VRcpF32 | VRcpIflagF32 | VRcpF64 => approximate(cx, |fp, a| fp.reciprocal(a)),
        VRsqF16 | VRsqF32 | VRsqF64 => approximate(cx, |fp, a| fp.reciprocal_root(a)),
        VSqrtF16 | VSqrtF32 | VSqrtF64 => approximate(cx, |fp, a| fp.square_root(a)),
        VExpF16 | VExpF32 | VExpLegacyF32 => approximate(cx, |fp, a| fp.exp2(a)),
        VLogF16 | VLogF32 | VLogLegacyF32 => approximate(cx, |fp, a| fp.log2(a)),
        VRcpClampF32 | VRcpClampF64 => approximate(cx, |fp, a| clamped(fp, fp.reciprocal(a))),
        VRsqClampF32 | VRsqClampF64 => approximate(cx, |fp, a| clamped(fp, fp.reciprocal_root(a))),
        VRcpLegacyF32 => approximate(cx, |fp, a| zero_for_infinity(fp, fp.reciprocal(a))),
        VRsqLegacyF32 => approximate(cx, |fp, a| zero_for_infinity(fp, fp.reciprocal_root(a))),
        VLogClampF32 => approximate(cx, |fp, a| {
            let power = fp.log2(a);
            fp.ir.select(fp.is_negative(power), clamped(fp, power), power)
        }),
        VSinF16 | VSinF32 => periodic(cx, |fp, a| fp.sin_turns(a)),
        VCosF16 | VCosF32 => periodic(cx, |fp, a| fp.cos_turns(a)),
        VTrigPreopF64 => {
            let fp = cx.floats(Format::Double);
            cx.mixed(F64, [F64, B32], |_, [x, segment]| fp.two_over_pi_segment(x, segment))
        }

        VCubeidF32 => cube(cx, |_, face| face.number),
        VCubescF32 => cube(cx, |_, face| face.s),
        VCubetcF32 => cube(cx, |_, face| face.t),
        VCubemaF32 => cube(cx, |fp, Face { major, .. }| {
            let keeps_sign = fp.ir.bool(fp.rounding == Rounding::Down);
            let is_zero = fp.ir.and(keeps_sign, fp.is_zero_or_denormal(major));
            fp.ir.select(is_zero, fp.sign(major), scaled(fp, major, 1))
        }),
        _ => return None,
    })
}

fn fma(fp: Floats, [a, b, c]: [Value; 3]) -> Value {
    fp.fma(a, b, c)
}

/// Rounds the product and then the sum, and has no denormals in any mode.
pub(super) fn mad(fp: Floats, sources: [Value; 3]) -> Value {
    let (fp, [a, b, c]) = (Floats { flush_results: true, ..fp }, sources.map(|x| fp.flushed(x)));
    fp.add(fp.mul(a, b), c)
}

/// Zero times anything is +0, even times an infinity or a NaN.
fn with_legacy_zero<const N: usize>(fp: Floats, mut sources: [Value; N]) -> [Value; N] {
    let is_zero = fp.ir.or(fp.is_zero(sources[0]), fp.is_zero(sources[1]));
    for factor in &mut sources[..2] {
        *factor = fp.ir.select(is_zero, fp.bits(0), *factor);
    }
    sources
}

fn legacy_mad(fp: Floats, sources: [Value; 3]) -> Value {
    mad(fp, with_legacy_zero(fp, sources.map(|x| fp.flushed(x))))
}

fn legacy_fma(cx: &mut Context) -> Lifted {
    let (mut fp, mut kind) = (cx.floats(Format::Single), F32);
    let flushes = cx.wave.generation.alu.legacy_fma_flushes;
    if flushes {
        (fp.flush_results, kind) = (true, Kind::Unflushed(Format::Single));
    }
    let [a, b] = cx.sources(1, [kind; 2])?;
    let sources = [a, b, cx.read_addend(kind)?].map(|x| if flushes { fp.flushed(x) } else { x });
    cx.write(0, kind, fma(fp, with_legacy_zero(fp, sources)))
}

fn legacy_product(fp: Floats, factors: [Value; 2]) -> Value {
    let [a, b] = with_legacy_zero(fp, factors);
    fp.mul(a, b)
}

fn lighting_product(fp: Floats, [a, b, guard]: [Value; 3]) -> Value {
    let least = fp.constant(f32::MIN.into());
    let is_lit = fp.ir.and(fp.less(least, b), fp.less(fp.bits(0), guard));
    fp.ir.select(is_lit, legacy_product(fp, [a, b]), least)
}

/// Always below one, and +0 for a whole number.
fn fraction(fp: Floats, [x]: [Value; 1]) -> Value {
    let below_one = fp.bits(fp.format.encode(1.0) - 1);
    let rest = fp.ir.min(fp.magnitude(fp.sub(x, fp.floor(x))), below_one);
    fp.ir.select(fp.is_finite(x), rest, fp.unless_nan(x, fp.bits(fp.format.default_nan())))
}

fn ldexp(cx: &mut Context, power: Kind) -> Lifted {
    let (fp, float) = (cx.floats(cx.format()), Kind::Float(cx.format()));
    cx.function(float, [float, power], |sources| fp.compound(Compound::Ldexp, &sources))
}

fn exponent(cx: &mut Context, result: Kind) -> Lifted {
    let fp = Floats::new(cx.ir, cx.format());
    cx.integer_result(result, [Kind::Float(fp.format)], |_, [a]| {
        fp.compound(Compound::Exponent, &[a])
    })
}

/// An infinity becomes the largest number of its sign.
fn clamped(fp: Floats, x: Value) -> Value {
    fp.ir.select(fp.is_infinite(x), fp.ir.sub(x, 1), x)
}

fn zero_for_infinity(fp: Floats, x: Value) -> Value {
    fp.ir.select(fp.is_infinite(x), fp.sign(x), x)
}

/// An operand beyond the generation's range counts as zero.
fn periodic(cx: &mut Context, meaning: fn(Floats, Value) -> Value) -> Lifted {
    let most = cx.wave.generation.alu.most_turns;
    approximate(cx, |fp, x| {
        let within = |most| {
            let is_beyond =
                fp.ir.and(fp.is_finite(x), fp.ir.gt(fp.magnitude(x), fp.constant(most)));
            fp.ir.select(is_beyond, fp.bits(0), x)
        };
        meaning(fp, most.map_or(x, within))
    })
}

fn approximate(cx: &mut Context, meaning: impl FnOnce(Floats, Value) -> Value) -> Lifted {
    cx.effect.is_approximate = true;
    let (fp, kind) = (cx.floats(cx.format()), Kind::Float(cx.format()));
    let always_flushes = fp.format == Format::Single && !matches!(cx.opcode, VSinF32 | VCosF32);
    let result = if always_flushes { Kind::Unflushed(fp.format) } else { kind };
    cx.function(result, [kind], |[a]| meaning(fp, a))
}

fn choose<const N: usize>(cx: &mut Context, meaning: fn(Chooser, [Value; N]) -> Value) -> Lifted {
    let (fp, ieee) = (Floats::new(cx.ir, cx.format()), cx.mode_flag(mode::IEEE));
    let source = if cx.wave.generation.alu.choices_flush { Kind::Float } else { Kind::Unflushed };
    let first_nan = cx.wave.generation.alu.chooses_first_nan;
    cx.mixed(Kind::Float(fp.format), [source(fp.format); N], |_, sources| {
        meaning(Chooser { fp, ieee, first_nan }, sources)
    })
}

/// Minimum and maximum skip a NaN, except that IEEE mode quiets a signalling one and returns it.
#[derive(Clone, Copy)]
struct Chooser<'a> {
    fp: Floats<'a>,
    ieee: bool,
    /// Of two NaNs, the first is chosen.
    first_nan: bool,
}

impl Chooser<'_> {
    fn min(self, a: Value, b: Value) -> Value {
        self.either(a, b, false)
    }

    fn max(self, a: Value, b: Value) -> Value {
        self.either(a, b, true)
    }

    fn either(self, a: Value, b: Value, is_max: bool) -> Value {
        let (ir, fp) = (self.fp.ir, self.fp);
        let ordered = |x, y| if is_max { [y, x] } else { [x, y] };
        // A comparison of floats is false for a NaN, and for the other zero.
        let bounded = |x, limit| {
            let losing_zero = if is_max { fp.format.sign() } else { 0 };
            self.number(limit).filter(|it| u64::from(it.to_bits()) != losing_zero)?;
            let [low, high] = ordered(x, limit);
            Some(ir.select(fp.less(low, high), x, limit))
        };
        let chosen = bounded(a, b).or_else(|| bounded(b, a)).unwrap_or_else(|| {
            let [low, high] = ordered(a, b);
            let (prefers_a, [has_a, has_b]) = match fp.format {
                // As integers, two negative numbers have the opposite order.
                Format::Single => (
                    ir.xor(ir.lt_signed(low, high), fp.is_negative(ir.and(a, b))),
                    [a, b].map(|x| fp.equal(x, x)),
                ),
                _ => (fp.precedes(low, high), [a, b].map(|x| ir.not(fp.is_nan(x)))),
            };
            let takes_a = match self.first_nan {
                true => ir.or(ir.not(has_b), ir.and(has_a, prefers_a)),
                false => ir.and(has_a, ir.or(ir.not(has_b), prefers_a)),
            };
            ir.select(takes_a, a, b)
        });
        let quieting = if self.ieee { &[b, a][..] } else { &[] };
        let quiet = |other, &x| ir.select(fp.is_signalling(x), fp.quieted(x), other);
        quieting.iter().fold(chosen, quiet)
    }

    /// A constant single that is no NaN.
    fn number(self, x: Value) -> Option<f32> {
        let bits = self.fp.ir.as_constant(x).filter(|_| self.fp.format == Format::Single)?;
        Some(f32::from_bits(bits as u32)).filter(|it| !it.is_nan())
    }

    /// With any NaN it is the minimum instead.
    fn median(self, [a, b, c]: [Value; 3]) -> Value {
        let (ir, fp, mut sources) = (self.fp.ir, self.fp, [a, b, c]);
        sources.sort_by_key(|&it| self.number(it).is_some());
        let [x, one, other] = sources;
        if self.number(one).is_some() && !self.ieee {
            return self.min(self.max(x, self.min(one, other)), self.max(one, other));
        }
        let in_order = fp.precedes(a, b);
        let (low, high) = (ir.select(in_order, a, b), ir.select(in_order, b, a));
        let middle = ir.select(fp.precedes(c, low), low, ir.select(fp.precedes(high, c), high, c));
        let any_nan = ir.or(ir.or(fp.is_nan(a), fp.is_nan(b)), fp.is_nan(c));
        ir.select(any_nan, self.min(self.min(a, b), c), middle)
    }
}

/// The face of a cube map that a direction points at, and the direction's parts on it.
struct Face {
    number: Value,
    s: Value,
    t: Value,
    major: Value,
}

/// In every mode, denormals compare as zero and are copied as they are. Z wins a tie, then Y.
fn cube(cx: &mut Context, part: fn(Floats, Face) -> Value) -> Lifted {
    let (fp, quiets) = (cx.floats(Format::Single), cx.mode_flag(mode::IEEE));
    cx.plain(Kind::Unflushed(Format::Single), |ir, all @ [x, y, z]| {
        let [size_x, size_y, size_z] = all.map(|part| fp.magnitude(fp.flushed(part)));
        let reaches = |a, b| ir.and(ir.not(fp.is_nan(a)), ir.not(ir.lt(a, b)));
        let is_z = ir.and(reaches(size_z, size_x), reaches(size_z, size_y));
        let by_axis = |of_x, of_y, of_z| {
            ir.select(is_z, of_z, ir.select(reaches(size_y, size_x), of_y, of_x))
        };
        let major = by_axis(x, y, z);
        let is_negative = fp.less(fp.flushed(major), fp.bits(0));
        let turned = |part| ir.select(is_negative, fp.negated(part), part);
        let number =
            |first: f64| ir.select(is_negative, fp.constant(first + 1.0), fp.constant(first));
        let face = Face {
            number: by_axis(number(0.0), number(2.0), number(4.0)),
            s: by_axis(turned(fp.negated(z)), x, turned(x)),
            t: by_axis(fp.negated(y), turned(z), fp.negated(y)),
            major,
        };
        let result = part(fp, face);
        if quiets { fp.unless_nan(result, result) } else { result }
    })
}
