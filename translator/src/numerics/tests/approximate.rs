//! The approximate instructions, against the host's doubles and the tables of the ISA manuals.

use std::f64::consts::TAU;

use fastrand::Rng;
use num_bigint::{BigInt, BigUint};
use rustc_apfloat::Float;

use super::ieee::{exactly, nearest};
use super::{Formula, awkward, flushed, is_nan};
use crate::ir::{Type, Value};
use crate::numerics::two_over_pi::{TWO_OVER_PI, WORDS};
use crate::numerics::{Floats, Format};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Function {
    Rcp,
    Sqrt,
    Rsq,
    Exp,
    Log,
    Sin,
    Cos,
}

use Function::*;

impl Function {
    fn build(self, floats: Floats, x: Value) -> Value {
        match self {
            Rcp => floats.reciprocal(x),
            Sqrt => floats.square_root(x),
            Rsq => floats.reciprocal_root(x),
            Exp => floats.exp2(x),
            Log => floats.log2(x),
            Sin => floats.sin_turns(x),
            Cos => floats.cos_turns(x),
        }
    }

    fn formula(self, format: Format) -> Formula<1> {
        Formula::new([format.ty()], |ir, [x]| self.build(Floats::new(ir, format), x))
    }

    fn on_host(self, x: f64) -> f64 {
        let quarters = (4.0 * x).round();
        let angle = TAU * (x - quarters / 4.0);
        let quadrant = |ahead: f64| (quarters % 4.0 + ahead).rem_euclid(4.0) as usize;
        let sine = |ahead| [angle.sin(), angle.cos(), -angle.sin(), -angle.cos()][quadrant(ahead)];
        match self {
            Rcp => x.recip(),
            Sqrt => x.sqrt(),
            Rsq => x.sqrt().recip(),
            Exp => x.exp2(),
            Log => x.log2(),
            Sin if x == 0.0 => x,
            Sin => sine(0.0) + 0.0,
            Cos => sine(1.0) + 0.0,
        }
    }

    /// The error in units of the last place, or zero for the correctly rounded result.
    fn error(self, format: Format, formula: &Formula<1>, x: u64) -> f64 {
        let flushes = format == Format::Single && !matches!(self, Sin | Cos);
        let flush = |x| if flushes { flushed(format, x) } else { x };
        let (got, exact) = (formula.of([x]), self.on_host(value(format, flush(x))));
        let rounded = match exact.is_nan() {
            true if is_nan(format, x) => x | format.quiet(),
            true => format.default_nan(),
            false => flush(nearest(format, exactly(Format::Double, exact.to_bits()))),
        };
        if got == rounded {
            return 0.0;
        }
        assert!(got.abs_diff(rounded) == 1, "{self:?} of {x:x}: {got:x}, not {rounded:x}");
        ((value(format, got) - exact) / (value(format, got) - value(format, rounded))).abs()
    }
}

fn value(format: Format, x: u64) -> f64 {
    f64::from_bits(nearest(Format::Double, exactly(format, x)))
}

#[test]
fn every_half_is_correctly_rounded() {
    for function in [Rcp, Sqrt, Rsq, Exp, Log, Sin, Cos] {
        let formula = function.formula(Format::Half);
        for x in 0..=0xffff {
            assert_eq!(function.error(Format::Half, &formula, x), 0.0, "{function:?} of {x:x}");
        }
    }
}

#[test]
fn singles_are_barely_over_half_a_place_off() {
    let (mut rng, format) = (Rng::with_seed(6), Format::Single);
    for function in [Rcp, Sqrt, Rsq, Exp, Log, Sin, Cos] {
        let formula = function.formula(format);
        let bound = if matches!(function, Rcp | Sqrt | Rsq) { 0.0 } else { 0.5003 };
        for _ in 0..10_000 {
            let [small, large] =
                [2.0, 150.0].map(|end| format.encode((2.0 * rng.f64() - 1.0) * end));
            for x in [awkward(&mut rng, format), small, large] {
                let error = function.error(format, &formula, x);
                assert!(error <= bound, "{function:?} of {x:x} is {error} off");
            }
        }
    }
}

#[test]
fn exact_points_are_exact() {
    let format = Format::Single;
    let [exp, log, sin, cos] = [Exp, Log, Sin, Cos].map(|function| function.formula(format));
    for n in -126..128 {
        let (whole, quarters) = (format.encode(n.into()), format.encode(f64::from(n) / 4.0));
        assert_eq!((exp.of([whole]), log.of([format.power(n)])), (format.power(n), whole));
        let sine = |n: i32| format.encode([0.0, 1.0, 0.0, -1.0][n.rem_euclid(4) as usize]);
        assert_eq!((sin.of([quarters]), cos.of([quarters])), (sine(n), sine(n + 1)));
    }
}

#[test]
fn the_manuals_examples_hold() {
    let examples = [
        (Exp, 0xff80_0000, 0),
        (Exp, 0x7f80_0000, 0x7f80_0000),
        (Log, 0xbf80_0000, 0xffc0_0000),
        (Log, 0x8000_0000, 0xff80_0000),
        (Rcp, 0xff80_0000, 0x8000_0000),
        (Rsq, 0x8000_0000, 0xff80_0000),
        (Sqrt, 0xff80_0000, 0xffc0_0000),
        (Sqrt, 0x8000_0000, 0x8000_0000),
        (Sin, 0xff80_0000, 0xffc0_0000),
        (Sin, 0xff7f_ffff, 0),
        (Sin, 0x8000_0000, 0x8000_0000),
        (Cos, 0xff7f_ffff, 0x3f80_0000),
        (Cos, 0x3e80_0000, 0),
        (Cos, 0x7f80_0000, 0xffc0_0000),
    ];
    for (function, x, result) in examples {
        assert_eq!(function.formula(Format::Single).of([x]), result, "{function:?} of {x:x}");
    }
}

#[test]
fn a_saturating_half_is_infinite_only_if_its_operand_is() {
    let cases =
        [(Rcp, 0x8000, 0xfbff), (Log, 0, 0xfbff), (Exp, 0x5000, 0x7bff), (Exp, 0x7c00, 0x7c00)];
    for (function, x, result) in cases {
        let formula = Formula::new([Type::U32], |ir, [x]| {
            function.build(Floats { saturates: true, ..Floats::new(ir, Format::Half) }, x)
        });
        assert_eq!(formula.of([x]), result, "{function:?}");
    }
}

#[test]
fn the_reciprocal_root_of_a_double_is_correctly_rounded() {
    let (mut rng, format) = (Rng::with_seed(7), Format::Double);
    let formula = Rsq.formula(format);
    // In units of the smallest denormal.
    let whole = |x: u64| -> BigUint {
        let power = exactly(format, x).ilogb() - 52;
        let digits = exactly(format, x).scalbn(-power).to_u128(64).value;
        BigUint::from(digits) << (power + 1074 + 52) >> 52
    };
    for _ in 0..3000 {
        let x = awkward(&mut rng, format);
        if x == 0 || x >= format.infinity() {
            assert_eq!(Rsq.error(format, &formula, x), 0.0);
            continue;
        }
        let root = formula.of([x]);
        let square = |neighbour| (whole(root) + whole(neighbour)).pow(2) * whole(x);
        let four = BigUint::from(4u32) << (3 * 1074);
        assert!(square(root - 1) < four && four < square(root + 1), "{x:x}");
    }
}

/// The first bits of 2/π, by Machin's formula.
fn two_over_pi(bits: usize) -> BigInt {
    let one = BigInt::from(1) << (bits + 64);
    let arctan_of_inverse = |x: i32| -> BigInt {
        (0..400).map(|n| &one / (BigInt::from(-x * x).pow(n) * x * (2 * n + 1))).sum()
    };
    (&one << (bits + 1)) / (16 * arctan_of_inverse(5) - 4 * arctan_of_inverse(239))
}

#[test]
fn the_pieces_of_two_over_pi_are_truncated_at_their_weights() {
    let table = two_over_pi(32 * WORDS);
    assert!(table.iter_u32_digits().rev().eq(TWO_OVER_PI.iter().copied()));

    let (mut rng, format) = (Rng::with_seed(8), Format::Double);
    let formula = Formula::new([Type::U64, Type::U32], |ir, [x, segment]| {
        Floats::new(ir, format).two_over_pi_segment(x, segment)
    });
    assert_eq!(formula.of([0, 0]), 0x3fe4_5f30_6dc9_c882);
    for exponent in 0..2048 {
        for segment in [0, 1, 2, rng.u64(..8), rng.u32(..).into()] {
            let end = 53 * (segment % 32 + 1) + u64::saturating_sub(exponent, 1077);
            let piece = u128::try_from((&table << end >> (32 * WORDS)) % (1u64 << 53)).unwrap();
            let power = if exponent >= 1968 { 128 } else { 0 } - end as i32;
            let expected = rustc_apfloat::ieee::Double::from_u128(piece).value;
            let expected = expected.scalbn_r(power, rustc_apfloat::Round::TowardZero).to_bits();
            let x = exponent << 52 | rng.u64(..) & !format.infinity();
            assert_eq!(formula.of([x, segment]), expected as u64, "{exponent} {segment}");
        }
    }
}
