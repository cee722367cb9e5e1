//! The trials of a device's own division and square root.

use crate::interface::user_data_address;
use crate::ir::{Access, Builder, Input, Op, Scope, Sharing, evaluate};
use crate::numerics::{Format, hard_cases};

/// Each lane tries one hard case of each operation.
const CASES: usize = super::LANES as usize;

/// A numerator, a denominator and a radicand for each lane, in two words each. The first and the
/// last become the results.
pub(super) const WORDS: usize = 6 * CASES;

fn cases(format: Format) -> impl Iterator<Item = [u64; 3]> {
    let both = hard_cases::quotients(format).zip(hard_cases::radicands(format));
    both.map(|([n, d], x)| [n, d, x]).take(CASES)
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
    for (at, result) in
        [(0, ir.op(Op::NativeDivide, ir.type_of(n), &[n, d])), (4, ir.unary(Op::NativeRoot, x))]
    {
        ir.store(word(at), ir.bool(true), address, &ir.words(ir.bitcast(result)));
    }
}

/// Whether the quotients are right, and whether the roots are.
pub(super) fn judge(format: Format, left: &[u32]) -> [bool; 2] {
    [(Op::NativeDivide, 0), (Op::NativeRoot, 2)].map(|(op, first)| {
        cases(format).enumerate().all(|(lane, operands)| {
            let expected = evaluate(op, format.ty().twin(), [operands[first], operands[1], 0])
                .map(super::words);
            left.get(6 * lane + 2 * first..).and_then(<[u32]>::first_chunk).copied() == expected
        })
    })
}
