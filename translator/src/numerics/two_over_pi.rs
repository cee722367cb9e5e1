//! `v_trig_preop_f64`: pieces of 2/π, for reducing the arguments of trigonometric functions.

use std::sync::LazyLock;

use super::{Floats, Format, Rounding};
use crate::ir::{Op, Type, Value};

/// The manuals speak of 1,201 bits, but the cards that AMD captured give zeros after these.
pub(super) const WORDS: usize = 37;

/// The bits after the binary point.
pub(super) static TWO_OVER_PI: LazyLock<Vec<u32>> = LazyLock::new(|| {
    // Ramanujan: 2/π is the sum of (42n + 5) / 8 * C(2n, n)³ / 4096ⁿ, at six bits a term. The
    // numbers are in fixed point, with a word before the point and two spare ones at the end.
    let mut sum = [0u64; WORDS + 3];
    let mut term = [0u64; WORDS + 3];
    term[1] = 1 << 29;
    for n in 0..32 * sum.len() as u64 / 6 {
        sum.iter_mut().zip(term).for_each(|(sum, word)| *sum += (42 * n + 5) * word);
        term.iter_mut().for_each(|word| *word *= (2 * n + 1).pow(3));
        carry(&mut term);
        let (divisor, mut rest) = (u128::from(512 * (n + 1).pow(3)), 0);
        for word in &mut term {
            let dividend = rest << 32 | u128::from(*word);
            (*word, rest) = ((dividend / divisor) as u64, dividend % divisor);
        }
    }
    carry(&mut sum);
    sum[1..=WORDS].iter().map(|&word| word as u32).collect()
});

/// Leaves 32 bits in each word but the first.
fn carry(words: &mut [u64]) {
    for index in (1..words.len()).rev() {
        words[index - 1] += words[index] >> 32;
        words[index] &= u64::from(u32::MAX);
    }
}

/// From this exponent field on, the leading bits of 2/π give only whole turns, and are skipped.
const SKIPS_FROM: u32 = 1077;

/// From this exponent field on, the piece is scaled up by 2^128 to keep it from underflowing.
const SCALED_FROM: u32 = 1968;

impl Floats<'_> {
    /// The 53 bits of 2/π that the low five bits of `segment` choose, at their true weight.
    pub fn two_over_pi_segment(&self, x: Value, segment: Value) -> Value {
        const PRECISION: u32 = Format::Double.fraction_bits() + 1;
        let (ir, exponent) = (self.ir, self.exponent(x));
        let skipped = ir.max_signed(ir.sub(exponent, SKIPS_FROM), 0);
        let start = ir.add(ir.mul(ir.and(segment, 31), PRECISION), skipped);

        let word = |index: usize| u64::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
        let pair = |index: usize| ir.u64(word(2 * index) << 32 | word(2 * index + 1));
        let [first, second] = [0, 1].map(|next| {
            (0..WORDS.div_ceil(2)).fold(ir.u64(0), |other, index| {
                ir.select(ir.eq(ir.shr(start, 6), index as u32), pair(index + next), other)
            })
        });
        // Shifts count modulo 64, so `!start` is what is left of the first pair, less one.
        let window = ir.or(ir.shl(first, start), ir.shr(ir.shr(second, 1), ir.not(start)));
        let piece = ir.shr(window, 64 - PRECISION);
        let [low, high] = [ir.low(piece), ir.high(piece)]
            .map(|word| ir.op(Op::DoubleFromUnsigned, Type::F64, &[word]));
        let whole = ir.normal_add(ir.normal_mul(high, ir.f64((1u64 << 32) as f64)), low);

        let scale = ir.select(ir.lt(exponent, SCALED_FROM), ir.u32(0), 128);
        let truncating = Floats { rounding: Rounding::TowardZero, ..*self };
        truncating.ldexp(ir.bitcast(whole), ir.sub(scale, ir.add(start, PRECISION)))
    }
}
