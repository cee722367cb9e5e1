//! Dot products of floats. All ignore MODE's rounding and denormals.

use super::float::any_nan;
use crate::sweep::real::{F16, F32, Float, NEAREST, Rules, product, sum, wide};
use crate::sweep::row::{In, Out, Quirk, Row, row};

const FLUSHING: Rules = Rules { round: NEAREST, flush: true, saturate: false };

/// Reads the low 16 bits.
type Reader = fn(i128) -> Float;

const HALF: Reader = |bits| F16.with_bits(bits as u64);
const BRAIN: Reader = |bits| F32.with_bits((bits as u64) << 16).flushed();

fn factors(x: In, read: Reader) -> [[Float; 2]; 2] {
    [0, 16].map(|start| [0, 1].map(|source| read(x.numbers[source] >> start)))
}

/// It keeps denormal halves, and flushes singles. No capture gives the order of the sums: the
/// manual's is left to right, LLVM takes it as a chain of `fma`, and later cards round once.
fn unmeasured(x: In) -> Out {
    let [low, high] = factors(x, HALF).map(|[a, b]| product(a, b));
    let (add, step) = (|a, b| sum(a, b, NEAREST), |value| F32.round(value, FLUSHING).wide());
    let c = x.raw()[2].flushed().wide();
    let sums = [add(step(add(low, high)), c), add(low, step(add(high, c))), add(add(low, high), c)];
    any_nan(x, F32.round(sums[x.reading], FLUSHING))
}

/// The rule that rocjitsu infers from a gfx1100, in the addend's format. `None` for a NaN factor.
fn aligned(pairs: [[Float; 2]; 2], c: Float, rules: Rules) -> Option<Float> {
    if pairs.as_flattened().iter().any(|factor| factor.is_nan()) {
        return None;
    }
    // Doubles hold all of this exactly.
    let products = pairs.map(|[a, b]| a.host() * b.host());
    let plain = products[0] + products[1];
    if c.is_nan() && !plain.is_nan() {
        return Some(c.quieted());
    }
    if !(plain + c.host()).is_finite() {
        return Some(c.format.nearest(plain + c.host()));
    }
    let scale = |x: Float| x.exponent().max(1) - x.format.bias();
    let counted = pairs.iter().filter(|[a, b]| !a.is_zero() && !b.is_zero());
    let of_addend = (c.format == F16 || !c.is_zero()).then(|| scale(c) - 26);
    let last_place = counted.map(|&[a, b]| scale(a) + scale(b) - 24).chain(of_addend).max();
    let unit = 2f64.powi(last_place.unwrap_or(-500));
    let cut = |term: f64| {
        let excess = f64::from(term.is_sign_negative() != c.is_negative());
        ((term.abs() / unit).floor() + excess).copysign(term) * unit
    };
    let result = c.format.round(wide(cut(products[0]) + cut(products[1]) + cut(c.host())), rules);
    Some(if result.is_zero() { result.abs() } else { result })
}

fn into_single(signature: &str, read: Reader) -> Row {
    let model = move |x: In| aligned(factors(x, read), x.raw()[2].flushed(), FLUSHING);
    row(signature, move |x| model(x).unwrap_or(F32.with_bits(0xffc0_0a3d)))
        .with(Quirk::IgnoresClamp)
        .with(Quirk::ListsAbs)
        .on(|machine| machine.major() == 11)
}

fn into_half(x: In) -> Float {
    let rules = Rules { round: NEAREST, flush: false, ..x.rules() };
    aligned(factors(x, HALF), x.raw()[2], rules).unwrap_or(F16.with_bits(0xfe3d))
}

fn into_brain(x: In) -> i128 {
    match aligned(factors(x, BRAIN), BRAIN(x.numbers[2]), FLUSHING) {
        None => 0xfffd,
        Some(sum) => half::bf16::from_f32(f32::from_bits(sum.bits as u32)).to_bits().into(),
    }
}

pub fn all() -> Vec<Row> {
    let earlier = |signature| {
        row(signature, unmeasured).with(Quirk::Readings).on(|machine| machine.major() < 11)
    };
    vec![
        earlier("v_dot2_f32_f16 f32 = 2f16 2f16 f32"),
        earlier("v_dot2c_f32_f16 f32 = 2f16 2f16 D").with(Quirk::NoSigns),
        into_single("v_dot2_f32_f16 f32 = 2f16 2f16 f32", HALF),
        into_single("v_dot2_f32_bf16 f32 = 2bf16 2bf16 f32", BRAIN),
        into_single("v_dot2acc_f32_f16 f32 = 2f16 2f16 D", HALF).with(Quirk::NoSigns),
        into_single("v_dot2acc_f32_bf16 f32 = 2bf16 2bf16 D", BRAIN),
        row("v_dot2_f16_f16 f16 = 2f16 2f16 f16", into_half).with(Quirk::PlainPairs),
        row("v_dot2_bf16_bf16 bf16 = 2bf16 2bf16 bf16", into_brain).with(Quirk::PlainPairs),
    ]
}
