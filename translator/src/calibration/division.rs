//! The trials of a device's own division and square root.

use crate::interface::user_data_address;
use crate::ir::{Access, Builder, Input, Op, Scope, Sharing, evaluate};
use crate::numerics::{Format, hard_cases};

/// Each lane tries one hard case of each operation.
const CASES: usize = super::LANES as usize;

/// A numerator, a denominator and a radicand for each lane, in two words each. They become the
/// quotient, the denominator's reciprocal and the root.
pub(super) const WORDS: usize = 6 * CASES;

fn cases(format: Format) -> impl Iterator<Item = [u64; 3]> {
    // Zeros and large numbers win the bet too.
    let ends = [0, format.sign(), format.infinity() - 1];
    let radicands = ends.into_iter().chain(hard_cases::radicands(format));
    let both = hard_cases::quotients(format).zip(radicands);
    // A single's reciprocal and root are the device's for all operands, with no bet.
    let moved = move |x: u64, power| x + format.power(power) - format.power(0);
    let specials = [0, format.sign(), format.infinity(), format.default_nan()];
    let each = both.enumerate().map(move |(lane, ([n, d], x))| match lane {
        _ if format != Format::Single => [n, d, x],
        0..4 => [n, specials[lane], x],
        4..12 => [n, moved(d, 125), moved(x, 126)],
        12..20 => [n, moved(d, -126), moved(x, -126)],
        _ => [n, d, x],
    });
    each.take(CASES)
}

pub(super) fn user_data(format: Format) -> impl Iterator<Item = u32> {
    cases(format).flatten().flat_map(super::words)
}

/// `first` is the word at which the format's data starts.
pub(super) fn probe(ir: &Builder, format: Format, first: usize) {
    let address = user_data_address(ir, ir.add(ir.mul(ir.input(Input::Lane), 6), first as u32));
    let word =
        |index: u16| Access { offset: 4 * index, ..Access::word(Scope::Lane, Sharing::Lane) };
    let [n, d, x] = [0, 2, 4].map(|at| {
        let [low, high] = [at, at + 1].map(|index| ir.load(word(index), address));
        ir.bitcast(ir.resize(ir.pack(low, high), format.ty()))
    });
    let over = |above| ir.op(Op::NativeDivide, ir.type_of(d), &[above, d]);
    // A driver may have a shorter way for a numerator that it knows.
    let one = ir.constant(ir.type_of(d), format.power(0));
    for (at, result) in [(0, over(n)), (2, over(one)), (4, ir.unary(Op::NativeRoot, x))] {
        ir.store(word(at), ir.bool(true), address, &ir.words(ir.bitcast(result)));
    }
}

/// Whether the quotients are right, and whether the roots are.
pub(super) fn judge(format: Format, left: &[u32]) -> [bool; 2] {
    let mut are_right = [true; 3];
    for (lane, [n, d, x]) in cases(format).enumerate() {
        let trials =
            [(Op::NativeDivide, n), (Op::NativeDivide, format.power(0)), (Op::NativeRoot, x)];
        for (index, (op, first)) in trials.into_iter().enumerate() {
            let expected = evaluate(op, format.ty().twin(), [first, d, 0]);
            let got = left.get(6 * lane + 2 * index..).unwrap_or_default();
            are_right[index] &= super::agrees(format, got, expected);
        }
    }
    [are_right[0] && are_right[1], are_right[2]]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(device: impl Fn([f32; 3]) -> [f32; 3]) -> [bool; 2] {
        let single = |bits| f32::from_bits(bits as u32);
        let results = cases(Format::Single).flat_map(|case| device(case.map(single)));
        judge(Format::Single, &Vec::from_iter(results.flat_map(|it| [it.to_bits(), 0])))
    }

    #[test]
    fn what_is_nearly_right_is_caught() {
        assert_eq!(verdict(|[n, d, x]| [n / d, 1.0 / d, x.sqrt()]), [true, true]);
        assert_eq!(verdict(|[n, d, x]| [n * (1.0 / d), 1.0 / d, x.sqrt()]), [false, true]);
        assert_eq!(verdict(|[n, d, x]| [n / d, n / d / n, x.sqrt()]), [false, true]);
        assert_eq!(verdict(|[n, d, x]| [n / d, 1.0 / d, x.abs().sqrt()]), [true, false]);
        let a_little_low = |x: f32| (f64::from(x).sqrt() * (1.0 - 2f64.powi(-44))) as f32;
        assert_eq!(verdict(|[n, d, x]| [n / d, 1.0 / d, a_little_low(x)]), [true, false]);
        let when_tiny = |x: f32| if x < 1e-30 { a_little_low(x) } else { x.sqrt() };
        assert_eq!(verdict(|[n, d, x]| [n / d, 1.0 / d, when_tiny(x)]), [true, false]);
        assert_eq!(verdict(|[n, d, x]| [n / d, (1.0 / d).min(f32::MAX), x.sqrt()]), [false, true]);
    }
}
