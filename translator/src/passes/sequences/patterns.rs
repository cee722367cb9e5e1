//! The steps of each sequence.

use crate::ir::{Compound, Op};

/// An operand in a pattern.
#[derive(Clone, Copy)]
pub(super) enum Term {
    /// An earlier step.
    At(usize),
    Minus(usize),
    /// A step that has been found by then, with any sign.
    Size(usize),
    Number(f64),
}

use Term::{At, Minus, Number, Size};

/// A pattern lists the steps of a sequence, and the last is its result. A step with no operands
/// stands for any value. The first two operands of a product may come in either order.
pub(super) type Pattern = [(Op, &'static [Term])];

const ANY: (Op, &[Term]) = (Op::Same, &[]);
pub(super) const FMA: Op = Op::FusedMulAdd;
const SCALE: Op = Op::Compound(Compound::DivisionScale);
const FLAG: Op = Op::Compound(Compound::DivisionFlag);
pub(super) const BACK: Op = Op::Compound(Compound::DivisionScaleBack);
pub(super) const FIX_UP: Op = Op::Compound(Compound::DivisionFixUp);
pub(super) const LDEXP: Op = Op::Compound(Compound::Ldexp);

/// The first two steps are the numerator and the denominator.
pub(super) const SINGLE_QUOTIENT: &Pattern = &[
    ANY,
    ANY,
    (SCALE, &[At(0), At(1), At(0)]),
    (SCALE, &[At(1), At(1), At(0)]),
    (FLAG, &[At(1), At(0)]),
    (Op::Reciprocal, &[At(3)]),
    (FMA, &[Minus(3), At(5), Number(1.0)]),
    (FMA, &[At(6), At(5), At(5)]),
    (Op::FloatMul, &[At(2), At(7)]),
    (FMA, &[Minus(3), At(8), At(2)]),
    (FMA, &[At(9), At(7), At(8)]),
    (FMA, &[Minus(3), At(10), At(2)]),
    (BACK, &[At(11), At(7), At(10), At(4)]),
    (FIX_UP, &[At(12), At(1), At(0)]),
];

pub(super) const DOUBLE_QUOTIENT: &Pattern = &[
    ANY,
    ANY,
    (SCALE, &[At(0), At(1), At(0)]),
    (SCALE, &[At(1), At(1), At(0)]),
    (FLAG, &[At(1), At(0)]),
    (Op::Reciprocal, &[At(3)]),
    (FMA, &[Minus(3), At(5), Number(1.0)]),
    (FMA, &[At(6), At(5), At(5)]),
    (FMA, &[Minus(3), At(7), Number(1.0)]),
    (FMA, &[At(8), At(7), At(7)]),
    (Op::FloatMul, &[At(2), At(9)]),
    (FMA, &[Minus(3), At(10), At(2)]),
    (BACK, &[At(11), At(9), At(10), At(4)]),
    (FIX_UP, &[At(12), At(1), At(0)]),
];

/// OpenCL's division, which need not be correctly rounded.
pub(super) const LOOSE_QUOTIENT: &Pattern = &[
    ANY,
    ANY,
    (Op::Compound(Compound::Fraction), &[At(0)]),
    (Op::Compound(Compound::Fraction), &[At(1)]),
    (Op::Compound(Compound::Exponent), &[Size(0)]),
    (Op::Compound(Compound::Exponent), &[Size(1)]),
    (Op::Reciprocal, &[At(3)]),
    (Op::FloatMul, &[At(2), At(6)]),
    (Op::Sub, &[At(4), At(5)]),
    (LDEXP, &[At(7), At(8)]),
];

/// The same with a numerator of one.
pub(super) const LOOSE_RECIPROCAL: &Pattern = &[
    ANY,
    (Op::Compound(Compound::Fraction), &[At(0)]),
    (Op::Compound(Compound::Exponent), &[Size(0)]),
    (Op::Reciprocal, &[At(1)]),
    (Op::Sub, &[Number(0.0), At(2)]),
    (LDEXP, &[At(3), At(4)]),
];

/// It gives a NaN for zero, which a select then replaces.
pub(super) const DOUBLE_ROOT: &Pattern = &[
    ANY,
    (Op::ReciprocalRoot, &[At(0)]),
    (Op::FloatMul, &[At(0), At(1)]),
    (Op::FloatMul, &[At(1), Number(0.5)]),
    (FMA, &[Minus(3), At(2), Number(0.5)]),
    (FMA, &[At(3), At(4), At(3)]),
    (FMA, &[At(2), At(4), At(2)]),
    (FMA, &[Minus(6), At(6), At(0)]),
    (FMA, &[At(7), At(5), At(6)]),
    (FMA, &[Minus(8), At(8), At(0)]),
    (FMA, &[At(9), At(5), At(8)]),
];

/// Tries the two neighbours of a root that is correctly rounded already, and so keeps it.
pub(super) const SINGLE_ROOT: &Pattern = &[
    ANY,
    (Op::SquareRoot, &[At(0)]),
    (Op::Add, &[At(1), Number(f64::NAN)]),
    (Op::Add, &[At(1), Number(f32::from_bits(1) as f64)]),
    (FMA, &[Minus(2), At(1), At(0)]),
    (FMA, &[Minus(3), At(1), At(0)]),
    (Op::FloatLess, &[At(4), Number(0.0)]),
    (Op::FloatEqual, &[Number(0.0), At(4)]),
    (Op::Or, &[At(6), At(7)]),
    (Op::Select, &[At(8), At(2), At(1)]),
    (Op::FloatLess, &[Number(0.0), At(5)]),
    (Op::Select, &[At(10), At(3), At(9)]),
];
