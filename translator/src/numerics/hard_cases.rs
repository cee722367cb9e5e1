//! Operands whose quotient or square root lies as near to a tie as any can. Whatever is nearly but
//! not quite correctly rounded gets about half of them wrong.

use super::Format;

/// The bits of a number in [1, 4), from its significand with the leading one, times one or two.
fn encode(format: Format, significand: u128) -> u64 {
    let excess = significand.ilog2() - format.fraction_bits();
    (significand >> excess) as u64 - format.smallest_normal() + format.power(excess as i32)
}

/// Numerators and denominators. A midpoint `m` between two quotients is an odd number of one more
/// bit than they have, so it is near `n / d` if `m * d` is one off a multiple of a power of two.
pub(crate) fn quotients(format: Format) -> impl Iterator<Item = [u64; 2]> {
    let (unit, bits) = (u128::from(format.smallest_normal()), format.fraction_bits() + 2);
    (1u128..).filter_map(move |index| {
        let d = ((index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 8) % unit) | unit | 1;
        let inverse =
            (0..6).fold(d, |it: u128, _| it.wrapping_mul(2u128.wrapping_sub(d.wrapping_mul(it))));
        let midpoint = if index % 2 == 0 { inverse } else { inverse.wrapping_neg() } % (1 << bits);
        let n = (midpoint * d + 1) >> bits;
        (midpoint >= 2 * unit && n >= unit).then(|| [n, d].map(|it| encode(format, it)))
    })
}

/// Likewise where `m * m` is a little off such a multiple, nearest first. Every radicand in [1, 4)
/// that is that near is among them.
pub(crate) fn radicands(format: Format) -> impl Iterator<Item = u64> {
    let (unit, places) = (u128::from(format.smallest_normal()), format.fraction_bits());
    // An odd square is one more than a multiple of eight.
    let offsets =
        (1i128..).map(|index| 1 + 8 * if index % 2 == 0 { index / 2 } else { -(index / 2) });
    offsets.flat_map(move |offset| {
        let offset = offset as u128;
        let lift = |root: u128, bit: u32| {
            root + (((root * root).wrapping_sub(offset) >> bit & 1) << (bit - 1))
        };
        let root = (3..places + 3).fold(1, lift) % (2 * unit);
        [2 * unit + root, 4 * unit - root].into_iter().filter_map(move |midpoint| {
            let x = (midpoint * midpoint).wrapping_sub(offset) >> (places + 2);
            (x < 2 * unit || x % 2 == 0 && x < 4 * unit).then(|| encode(format, x))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_near_a_tie(exact: f64) -> bool {
        let spare = Format::Double.fraction_bits() - Format::Single.fraction_bits();
        (exact.to_bits() % (1 << spare)).abs_diff(1 << (spare - 1)) < 1 << 13
    }

    #[test]
    fn singles_lie_near_ties_in_double_precision() {
        let wide = |bits: u64| f64::from(f32::from_bits(bits as u32));
        assert!(quotients(Format::Single).take(64).all(|[n, d]| is_near_a_tie(wide(n) / wide(d))));
        assert!(radicands(Format::Single).take(64).all(|x| is_near_a_tie(wide(x).sqrt())));
    }
}
