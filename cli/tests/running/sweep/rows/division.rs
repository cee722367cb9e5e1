//! The helpers of division and of argument reduction. The first follow captures from cards, which
//! the manuals' pseudocode does not match.

use std::sync::LazyLock;

use num_bigint::BigInt;
use rustc_apfloat::{Float as _, Round};

use crate::sweep::real::{F16, F32, Float, Format, Rules, product, sum, wide};
use crate::sweep::row::{In, Quirk, Row, row};

/// The power of two that an operand is scaled by, and the gap in exponents that calls for it.
fn limits(format: Format) -> (i32, i32) {
    if format == F32 { (64, 96) } else { (128, 768) }
}

/// The flag says that only one of the two operands is scaled, so that the quotient will be too.
fn scale(x: In) -> (Float, bool) {
    let [value, denominator, numerator] = x.floats();
    let (step, gap) = limits(x.format);
    let (below, above) = (denominator.exponent(), numerator.exponent());
    let is_huge = below >= 2 * x.format.bias() - 1;
    let [for_denominator, for_numerator] = match above - below {
        difference if difference >= gap => [step, 0],
        _ if below == 0 => [step, step],
        difference if difference <= -gap && is_huge => [-step, 0],
        difference if difference <= -gap => [0, step],
        _ if is_huge => [-step, -step],
        _ if above <= x.format.fraction() as i32 + 1 => [step, step],
        _ => [0, 0],
    };
    let power = if value == denominator { for_denominator } else { for_numerator };
    let result = match () {
        () if denominator.is_zero() || numerator.is_zero() => x.format.invalid(),
        () if value.is_nan() => value.quieted(),
        () => x.round(value.wide().scalbn(power)),
    };
    (result, for_denominator != for_numerator)
}

/// It never flushes a source. The addend's size says which way to scale, before the one rounding.
fn fmas(x: In) -> Float {
    let [a, b, c] = x.raw();
    let step = limits(x.format).0 * if c.exponent() > x.format.bias() { 1 } else { -1 };
    let total = sum(product(a, b), c.wide(), x.rules().round);
    match () {
        () if a.is_nan() => a.quieted(),
        () if b.is_nan() => b.quieted(),
        () if c.is_nan() && !product(a, b).is_nan() => c.quieted(),
        () => x.round(total.scalbn(if x.k { step } else { 0 })),
    }
}

fn fixup(x: In) -> Float {
    let (quotient, [_, denominator, numerator]) = (x.raw()[0], x.floats());
    let is_negative = denominator.is_negative() != numerator.is_negative();
    let is_special = [denominator, numerator].iter().any(|x| x.is_zero() || x.is_infinite());
    let vanishes = denominator.exponent() - numerator.exponent()
        > x.format.bias() + x.format.fraction() as i32;
    match () {
        () if numerator.is_nan() => numerator.quieted(),
        () if denominator.is_nan() => denominator.quieted(),
        () if is_special => x.format.nearest(numerator.host() / denominator.host()),
        () if vanishes && x.format != F16 => {
            x.round(wide(if is_negative { -1.0 } else { 1.0 }).scalbn(-2000))
        }
        () if !quotient.is_finite() => x.format.overflow(is_negative, x.rules()),
        () => quotient.signed(is_negative),
    }
}

/// The bits of 2/pi that a card holds. The manuals say 1,201.
const TABLE_BITS: i32 = 1184;

/// Those bits as an integer, by Machin's formula.
static TWO_OVER_PI: LazyLock<BigInt> = LazyLock::new(|| {
    let one = BigInt::from(1) << (TABLE_BITS + 64);
    let arctangent_of_inverse = |n: u32| -> BigInt {
        let term = |k: u32| &one / BigInt::from(n).pow(2 * k + 1) / (2 * k + 1);
        (0..300).map(|k| if k % 2 == 0 { term(k) } else { -term(k) }).sum()
    };
    let pi = 16 * arctangent_of_inverse(5) - 4 * arctangent_of_inverse(239);
    (&one << (TABLE_BITS + 1)) / pi
});

fn trig_preop(x: In) -> Float {
    let exponent = x.raw()[0].exponent();
    let end = 53 * ((x.numbers[1] % 32) as i32 + 1) + (exponent - 1077).max(0);
    let bits: BigInt = ((&*TWO_OVER_PI << end) >> TABLE_BITS) % (1u64 << 53);
    let power = if exponent >= 1968 { 128 - end } else { -end };
    let segment = wide(u64::try_from(bits).unwrap() as f64).scalbn(power);
    x.format.round(segment, Rules { round: Round::TowardZero, ..x.rules() })
}

pub fn all() -> Vec<Row> {
    let mut rows = vec![
        row("v_div_fixup_f16|v_div_fixup_legacy_f16 f16 = f16 f16 f16", fixup),
        row("v_trig_preop_f64 f64 = f64 u32", trig_preop),
    ];
    for t in ["f32", "f64"] {
        rows.extend([
            row(format!("v_div_scale_{t} {t} M = {t} {t} {t}"), scale).with(Quirk::Tied),
            row(format!("v_div_fmas_{t} {t} = {t} {t} {t} vcc"), fmas),
            row(format!("v_div_fixup_{t} {t} = {t} {t} {t}"), fixup),
        ]);
    }
    rows
}
