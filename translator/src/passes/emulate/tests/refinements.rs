//! The short quotients and roots are correctly rounded where that is hardest.
//!
//! With `WAVELIFT_STRIDE=1`, they are tried on every significand of a single.

use std::ops::RangeInclusive;

use super::bets::{Bet, expected};
use super::{FUSING, H100, LAVAPIPE_22, LAVAPIPE_26};
use crate::ir::{Op, Usual};
use crate::numerics::{Format, hard_cases};
use crate::profile::Profile;

const SINGLE: Format = Format::Single;
const ERRORS: RangeInclusive<i64> = -4..=4;

/// Singles in [1, 2) or [1, 4): a sample, and all that are near a power of two.
fn significands(binades: i32) -> impl Iterator<Item = u64> {
    let stride = std::env::var("WAVELIFT_STRIDE").map_or(1021, |it| it.parse().unwrap());
    let near_powers = (0..=binades).flat_map(|it| SINGLE.power(it) - 256..SINGLE.power(it) + 256);
    (SINGLE.power(0)..SINGLE.power(binades)).step_by(stride).chain(near_powers)
}

fn check(
    profile: Profile,
    op: Op,
    errors: RangeInclusive<i64>,
    operands: impl Iterator<Item = [u64; 2]>,
) {
    let bet = Bet::of(profile, SINGLE, true, op).unwrap();
    for all in operands.map(|[a, b]| [a, b, 0]) {
        let wanted = Some(expected(SINGLE, op, all));
        for error in errors.clone() {
            assert_eq!(bet.run(all, error), wanted, "{op:?} of {all:x?}, from {error} places off");
        }
    }
}

#[test]
fn reciprocals() {
    check(FUSING, Op::Reciprocal, ERRORS, significands(1).map(|x| [x, 0]));
}

#[test]
fn square_roots() {
    let radicands = significands(2).chain(hard_cases::radicands(SINGLE).take(2000));
    check(H100, Op::SquareRoot, ERRORS, radicands.map(|x| [x, 0]));
}

#[test]
fn reciprocal_roots() {
    check(H100, Op::ReciprocalRoot, ERRORS, significands(2).map(|x| [x, 0]));
    check(LAVAPIPE_22, Op::ReciprocalRoot, 0..=0, significands(2).map(|x| [x, 0]));
}

/// They are moved to where their remainders are about to be denormals, too.
#[test]
fn quotients() {
    let moved = |x: u64, power| x + SINGLE.power(power) - SINGLE.power(0);
    for [above, below] in [[0, 0], [-78, 37], [-78, -125], [123, 123], [0, -122]] {
        let cases = hard_cases::quotients(SINGLE).take(2000);
        let cases = cases.map(|[n, d]| [moved(n, above), moved(d, below)]);
        check(FUSING, Op::Usual(Usual::Quotient), ERRORS, cases);
    }
}

/// Just below a power of four, the reciprocal root of every other double is almost a tie.
#[test]
fn a_double_reciprocal_root_is_right_or_loses() {
    let format = Format::Double;
    let bet = Bet::of(LAVAPIPE_26, format, true, Op::ReciprocalRoot).unwrap();
    let mut lost = 0;
    for all in (format.power(0) - 500..format.power(0) + 500).map(|x| [x, 0, 0]) {
        // Vulkan lets the estimate of a double be as coarse as that of a single.
        for error in [-4, 0, 4, -1 << 24, 1 << 26, -1 << 28, 1 << 31] {
            match bet.run(all, error) {
                Some(got) => assert_eq!(got, expected(format, Op::ReciprocalRoot, all), "{all:x?}"),
                None => lost += usize::from(error == 0),
            }
        }
    }
    assert!((1..50).contains(&lost), "{lost}");
}
