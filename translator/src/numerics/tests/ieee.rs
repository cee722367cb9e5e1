//! The IEEE operations in every mode, against LLVM's soft floats.

use fastrand::Rng;
use rustc_apfloat::ieee::{Double, Half, IeeeFloat, Quad, Semantics, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::{FORMATS, Formula, awkward, awkward_triple, is_nan, is_same};
use crate::ir::{Builder, Type, Value, evaluate};
use crate::numerics::{Floats, Format, Rounding};

const ROUNDS: usize = 3000;

#[derive(Clone, Copy, Debug)]
struct Mode {
    format: Format,
    rounding: Rounding,
    flush_results: bool,
    saturates: bool,
}

fn modes() -> Vec<Mode> {
    let mut modes = Vec::new();
    for format in FORMATS {
        for rounding in [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero]
        {
            for (flush_results, saturates) in [(false, false), (true, false), (false, true)] {
                modes.push(Mode { format, rounding, flush_results, saturates });
            }
        }
    }
    modes.retain(|mode| !mode.saturates || mode.format == Format::Half);
    modes
}

/// A format's precision, with an exponent that has room for anything.
struct Unbounded<const PRECISION: usize>;

impl<const PRECISION: usize> Semantics for Unbounded<PRECISION> {
    const BITS: usize = PRECISION + Self::EXP_BITS;
    const EXP_BITS: usize = 15;
}

pub(super) fn exactly(format: Format, x: u64) -> Quad {
    fn widen<F: FloatConvert<Quad>>(x: u64) -> Quad {
        F::from_bits(x.into()).convert(&mut false).value
    }
    match format {
        Format::Half => widen::<Half>(x),
        Format::Single => widen::<Single>(x),
        Format::Double => widen::<Double>(x),
    }
}

pub(super) fn nearest(format: Format, x: Quad) -> u64 {
    let rounding = Rounding::NearestEven;
    Mode { format, rounding, flush_results: false, saturates: false }.round(x)
}

pub(super) fn product(format: Format, a: u64, b: u64) -> u64 {
    nearest(format, (exactly(format, a) * exactly(format, b)).value)
}

impl Mode {
    fn formula<const N: usize>(
        self,
        types: [Type; N],
        build: impl FnOnce(Floats, [Value; N]) -> Value,
    ) -> Formula<N> {
        let Mode { format, rounding, flush_results, saturates } = self;
        Formula::new(types, |ir: &Builder, operands| {
            build(Floats { ir, format, rounding, flush_results, saturates }, operands)
        })
    }

    fn direction(self) -> Round {
        match self.rounding {
            Rounding::NearestEven => Round::NearestTiesToEven,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::TowardZero => Round::TowardZero,
        }
    }

    /// A sum of quads, with a last bit that records whether anything was lost.
    fn sum(self, a: Quad, b: Quad) -> Quad {
        let StatusAnd { status, value } = a.add_r(b, Round::TowardZero);
        if status.contains(Status::INEXACT) {
            return Quad::from_bits(value.to_bits() | 1);
        }
        a.add_r(b, self.direction()).value
    }

    fn round(self, x: Quad) -> u64 {
        fn to<F: Float, const PRECISION: usize>(mode: Mode, x: Quad) -> u64
        where
            Quad: FloatConvert<F>,
        {
            let unbounded: IeeeFloat<Unbounded<PRECISION>> =
                FloatConvert::<IeeeFloat<_>>::convert_r(x, mode.direction(), &mut false).value;
            let mut result: F = x.convert_r(mode.direction(), &mut false).value;
            if mode.flush_results && x.is_finite_non_zero() && unbounded.ilogb() < F::MIN_EXP {
                result = F::ZERO.copy_sign(result);
            }
            if mode.saturates && x.is_finite() && result.is_infinite() {
                result = F::largest().copy_sign(result);
            }
            result.to_bits() as u64
        }
        match self.format {
            Format::Half => to::<Half, { Half::PRECISION }>(self, x),
            Format::Single => to::<Single, { Single::PRECISION }>(self, x),
            Format::Double => to::<Double, { Double::PRECISION }>(self, x),
        }
    }

    #[track_caller]
    fn check<const N: usize>(self, formula: &Formula<N>, operands: [u64; N], exact: Quad) {
        let (got, expected) = (formula.of(operands), self.round(exact));
        assert!(
            is_same(self.format, got, expected),
            "{self:?} of {operands:x?}: {got:x}, not {expected:x}"
        );
    }
}

#[test]
fn sums_and_products_round_once_in_every_mode() {
    let mut rng = Rng::with_seed(1);
    for mode in modes() {
        let (format, ty) = (mode.format, mode.format.ty());
        let add = mode.formula([ty; 2], |f, [a, b]| f.add(a, b));
        let sub = mode.formula([ty; 2], |f, [a, b]| f.sub(a, b));
        let mul = mode.formula([ty; 2], |f, [a, b]| f.mul(a, b));
        let fma = mode.formula([ty; 3], |f, [a, b, c]| f.fma(a, b, c));
        for _ in 0..ROUNDS {
            let all @ [a, b, c] = awkward_triple(&mut rng, format);
            let [x, y, z] = all.map(|x| exactly(format, x));
            mode.check(&mul, [a, b], (x * y).value);
            mode.check(&fma, all, mode.sum((x * y).value, z));
            let near = product(format, a, b);
            mode.check(&add, [near, c], mode.sum(exactly(format, near), z));
            mode.check(&sub, [near, c], mode.sum(exactly(format, near), -z));
        }
    }
}

#[test]
fn a_scaled_multiply_add_rounds_once() {
    let mut rng = Rng::with_seed(2);
    for mode in modes().into_iter().filter(|mode| mode.format != Format::Half) {
        let ty = mode.format.ty();
        let fma = mode.formula([ty, ty, ty, Type::U32], |f, [a, b, c, n]| f.scaled_fma(a, b, c, n));
        for _ in 0..ROUNDS {
            let all @ [a, b, c] = awkward_triple(&mut rng, mode.format);
            let [x, y, z] = all.map(|x| exactly(mode.format, x));
            let power = [0, -128, 128, rng.i32(-128..=128)][rng.usize(..4)];
            let exact = mode.sum((x * y).value, z).scalbn(power);
            mode.check(&fma, [a, b, c, (power as u32).into()], exact);
        }
    }
}

#[test]
fn a_multiply_add_of_singles_rounds_once_to_a_half() {
    let mut rng = Rng::with_seed(3);
    for mode in modes().into_iter().filter(|mode| mode.format == Format::Half) {
        let fma = mode.formula([Type::U32; 3], |f, [a, b, c]| f.fma_of_singles(a, b, c));
        for _ in 0..ROUNDS {
            let all = awkward_triple(&mut rng, Format::Half).map(|half| match rng.u32(..4) {
                0 => awkward(&mut rng, Format::Single),
                _ => nearest(Format::Single, exactly(Format::Half, half)),
            });
            let [x, y, z] = all.map(|x| exactly(Format::Single, x));
            mode.check(&fma, all, mode.sum((x * y).value, z));
        }
    }
}

#[test]
fn conversions_and_ldexp_round_once_and_keep_payloads() {
    let mut rng = Rng::with_seed(4);
    for mode in modes() {
        for from in FORMATS {
            let convert = mode.formula([from.ty()], |f, [x]| f.convert(from, x));
            for _ in 0..ROUNDS / 3 {
                let neighbour = exactly(mode.format, awkward(&mut rng, mode.format));
                let close = nearest(from, neighbour).wrapping_sub(1 << rng.u32(..from.bits() / 2));
                for x in [awkward(&mut rng, from), close & (from.sign() | (from.sign() - 1))] {
                    assert_eq!(convert.of([x]), mode.round(exactly(from, x)), "{mode:?} {x:x}");
                }
            }
        }
        let format = mode.format;
        let ldexp = mode.formula([format.ty(), Type::U32], |f, [x, n]| f.ldexp(x, n));
        let from = [false, true].map(|s| mode.formula([Type::U32], |f, [x]| f.from_integer(x, s)));
        for _ in 0..ROUNDS {
            let (x, span) = (awkward(&mut rng, format), format.top_exponent() as i32 + 60);
            let powers = [rng.i32(-3..3), rng.i32(-60..60), rng.i32(-span..span), rng.i32(..)];
            let power = powers[rng.usize(..4)];
            let expected = mode.round(exactly(format, x).scalbn(power.clamp(-5000, 5000)));
            let got = ldexp.of([x, (power as u32).into()]);
            assert_eq!(got, expected, "{mode:?} {x:x} {power}");

            let word = (rng.i32(..) >> rng.u32(..32) << rng.u32(..8)) as u32;
            mode.check(&from[0], [word.into()], Quad::from_u128(word.into()).value);
            mode.check(&from[1], [word.into()], Quad::from_i128((word as i32).into()).value);
        }
    }
}

#[test]
fn a_single_is_truncated_to_a_half_in_place() {
    let (mut rng, format) = (Rng::with_seed(9), Format::Single);
    let formula = Formula::new([Type::U32], |ir, [x]| Floats::new(ir, format).truncated_to_half(x));
    let rounding = Rounding::TowardZero;
    let mode = Mode { format: Format::Half, rounding, flush_results: false, saturates: false };
    let halves = (1..0x7c00).map(|it| nearest(format, exactly(Format::Half, it)));
    let others = Vec::from_iter((0..ROUNDS).map(|_| awkward(&mut rng, format)));
    for x in halves.flat_map(|it| [it - 1, it, it + 1]).chain(others) {
        let expected = nearest(format, exactly(Format::Half, mode.round(exactly(format, x))));
        let got = formula.on([x], |op, ty, all| evaluate(op, ty, all).unwrap());
        assert!(is_same(format, got, expected), "{x:x}: {got:x}, not {expected:x}");
    }
}

#[test]
fn the_operations_that_do_not_round_are_exact() {
    let mut rng = Rng::with_seed(5);
    for mode in modes().into_iter().filter(|mode| mode.rounding == Rounding::Up) {
        let (format, ty) = (mode.format, mode.format.ty());
        let equal = mode.formula([ty; 2], |f, [a, b]| f.equal(a, b));
        let less = mode.formula([ty; 2], |f, [a, b]| f.less(a, b));
        let precedes = mode.formula([ty; 2], |f, [a, b]| f.precedes(a, b));
        let signals = mode.formula([ty], |f, [x]| f.is_signalling(x));
        let fraction = mode.formula([ty], |f, [x]| f.frexp(x).0);
        let exponent = mode.formula([ty], |f, [x]| f.frexp(x).1);
        let wholes = [
            (Round::TowardNegative, mode.formula([ty], |f, [x]| f.floor(x))),
            (Round::TowardPositive, mode.formula([ty], |f, [x]| f.ceil(x))),
            (Round::TowardZero, mode.formula([ty], |f, [x]| f.truncate(x))),
            (Round::NearestTiesToEven, mode.formula([ty], |f, [x]| f.round_even(x))),
        ];
        let ranges = [(-1 << 31, (1 << 31) - 1), (0, (1 << 32) - 1), (-32768, 32767), (0, 255)];
        let integers = ranges.map(|(a, b)| mode.formula([ty], |f, [x]| f.to_integer(x, a, b)));
        for _ in 0..ROUNDS {
            let [a, b] = [(); 2].map(|()| awkward(&mut rng, format));
            let [x, y] = [a, b].map(|x| exactly(format, x));
            let [p, q] = [x, y].map(|x| f64::from_bits(nearest(Format::Double, x)));
            assert_eq!([equal.of([a, b]), less.of([a, b])], [p == q, p < q].map(u64::from));
            if !p.is_nan() && !q.is_nan() {
                assert_eq!(precedes.of([a, b]) == 1, p.total_cmp(&q).is_lt());
            }
            assert_eq!(signals.of([a]) == 1, is_nan(format, a) && a & format.quiet() == 0);
            let mut power = 0;
            let expected = match x.is_finite_non_zero() {
                true => (nearest(format, x.frexp(&mut power)), power),
                false => (a, 0),
            };
            assert_eq!((fraction.of([a]), exponent.of([a]) as i32), expected, "{a:x}");
            for (direction, whole) in &wholes {
                let expected = nearest(format, x.round_to_integral(*direction).value);
                assert_eq!(whole.of([a]), expected, "{direction:?} {a:x}");
            }
            for (integer, (least, most)) in integers.iter().zip(ranges) {
                assert_eq!(integer.of([a]) as u32, (p as i64).clamp(least, most) as u32, "{a:x}");
            }
        }
    }
}

#[test]
fn constants_are_rounded_to_nearest() {
    let halves = [0.1, -65519.0, 65520.0, 3e-8].map(|x| Format::Half.encode(x));
    assert_eq!(halves, [0x2e66, 0xfbff, 0x7c00, 1]);
    assert_eq!(FORMATS.map(Format::default_nan), [0xfe00, 0xffc0_0000, 0xfff8 << 48]);
}
