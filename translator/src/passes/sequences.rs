//! Recognises the sequences that compilers use for divisions and roots.
//!
//! Most of their instructions serve operands near the ends of the format. For all others each
//! computes one plain thing, so under a bet on the operands it can be that.

use super::emulate::has_usual;
use crate::ir::{Compound, Function, Op, Type, Usual, Value};
use crate::numerics::Format;
use crate::profile::Profile;

/// An operand in a pattern.
#[derive(Clone, Copy)]
enum Term {
    /// An earlier step.
    At(usize),
    Minus(usize),
    Number(f64),
}

use Term::{At, Minus, Number};

/// A pattern lists the steps of a sequence, and the last is its result. A step with no operands
/// stands for any value. The first two operands of a product may come in either order.
type Pattern = [(Op, &'static [Term])];

const ANY: (Op, &[Term]) = (Op::Same, &[]);
const FMA: Op = Op::FusedMulAdd;
const SCALE: Op = Op::Compound(Compound::DivisionScale);
const FLAG: Op = Op::Compound(Compound::DivisionFlag);
const BACK: Op = Op::Compound(Compound::DivisionScaleBack);
const FIX_UP: Op = Op::Compound(Compound::DivisionFixUp);
const LDEXP: Op = Op::Compound(Compound::Ldexp);

/// The first two steps are the numerator and the denominator.
const SINGLE_QUOTIENT: &Pattern = &[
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

const DOUBLE_QUOTIENT: &Pattern = &[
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
const LOOSE_QUOTIENT: &Pattern = &[
    ANY,
    ANY,
    (Op::Compound(Compound::Fraction), &[At(0)]),
    (Op::Compound(Compound::Fraction), &[At(1)]),
    (Op::Compound(Compound::Exponent), &[At(0)]),
    (Op::Compound(Compound::Exponent), &[At(1)]),
    (Op::Reciprocal, &[At(3)]),
    (Op::FloatMul, &[At(2), At(6)]),
    (Op::Sub, &[At(4), At(5)]),
    (LDEXP, &[At(7), At(8)]),
];

/// The same with a numerator of one.
const LOOSE_RECIPROCAL: &Pattern = &[
    ANY,
    (Op::Compound(Compound::Fraction), &[At(0)]),
    (Op::Compound(Compound::Exponent), &[At(0)]),
    (Op::Reciprocal, &[At(1)]),
    (Op::Sub, &[Number(0.0), At(2)]),
    (LDEXP, &[At(3), At(4)]),
];

/// It gives a NaN for zero, which a select then replaces.
const DOUBLE_ROOT: &Pattern = &[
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
const SINGLE_ROOT: &Pattern = &[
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

/// The value of each step that has been found.
type Found = [Option<Value>; 14];

pub(super) fn recognise(function: &mut Function, profile: &Profile) {
    let mut changes = Vec::new();
    for (value, node) in function.values() {
        if matches!(node.op, FIX_UP | LDEXP | Op::Select | Op::FloatMul) && node.ty.bits() > 1 {
            let reader = Reader { function, format: Format::of(node.ty) };
            let found = reader.sequence(value).filter(|_| has_usual(profile, reader.format));
            changes.extend(found.map(|found| (value, found)));
        }
    }
    for (value, (usual, operands)) in changes {
        let count = if matches!(usual, Usual::Quotient | Usual::LooseQuotient) { 2 } else { 1 };
        function.redefine(value, Op::Usual(usual), &operands[..count]);
    }
}

struct Reader<'a> {
    function: &'a Function,
    format: Format,
}

impl Reader<'_> {
    /// What the value is, and its operands.
    fn sequence(&self, value: Value) -> Option<(Usual, [Value; 2])> {
        let is_double = self.format == Format::Double;
        let quotient = if is_double { DOUBLE_QUOTIENT } else { SINGLE_QUOTIENT };
        let (usual, operands) = if let Some(operands) = self.inputs(value, quotient) {
            (Usual::Quotient, operands)
        } else if let Some(x) = self.guarded_root(value) {
            (Usual::SquareRoot, [x; 2])
        } else if is_double {
            return None;
        } else if let Some(operands) = self.inputs(value, LOOSE_QUOTIENT) {
            (Usual::LooseQuotient, operands)
        } else if let Some([x, _]) = self.inputs(value, LOOSE_RECIPROCAL) {
            (Usual::Reciprocal, [x; 2])
        } else {
            self.single_root(value).map(|(usual, x)| (usual, [x; 2]))?
        };
        Some((usual, operands.map(|it| self.bare(it))))
    }

    /// Operands are scaled up only if they are tiny. The bet is that they are not, or else zero,
    /// for which scaling changes nothing.
    fn single_root(&self, value: Value) -> Option<(Usual, Value)> {
        let (root, is_tiny) = self.unscaled(value)?;
        let (usual, operand) = match (self.inputs(root, SINGLE_ROOT), self.node(root)) {
            (Some([x, _]), _) | (_, (Op::SquareRoot, &[x])) => (Usual::SquareRoot, x),
            (_, (Op::ReciprocalRoot, &[x])) => (Usual::ReciprocalRoot, x),
            _ => return None,
        };
        Some((usual, self.scaled_if_tiny(operand, is_tiny)?))
    }

    /// The operand of a root under a select, which gives that itself for zeros and for infinity.
    fn guarded_root(&self, value: Value) -> Option<Value> {
        const ZEROS_AND_INFINITY: u64 = 0x260;
        let [is_special, special, arm] = self.function.operands(value, Op::Select)?;
        let (root, is_tiny) = self.unscaled(arm)?;
        let [operand, _] = self
            .inputs(root, if self.format == Format::Double { DOUBLE_ROOT } else { SINGLE_ROOT })?;
        let [tested, classes] =
            self.function.operands(is_special, Op::Compound(Compound::Class))?;
        let is_guarded = [special, tested].map(|it| self.bare(it)) == [operand; 2]
            && self.function.as_constant(classes) == Some(ZEROS_AND_INFINITY);
        self.scaled_if_tiny(operand, is_tiny).filter(|_| is_guarded)
    }

    fn scaled_if_tiny(&self, value: Value, is_tiny: Value) -> Option<Value> {
        let (x, condition) = self.unscaled(value)?;
        let [tested, limit] = self.function.operands(is_tiny, Op::FloatLess)?;
        let tested = match self.node(tested) {
            (Op::And, &[x, mask])
                if self.function.as_constant(mask) == Some(self.format.sign() - 1) =>
            {
                x
            }
            _ => tested,
        };
        let is_small =
            self.function.as_constant(limit)? <= super::emulate::least_radicand(self.format);
        (condition == is_tiny && self.bare(tested) == self.bare(x) && is_small).then_some(x)
    }

    /// For a value that is multiplied by a power of two if a condition holds, those two.
    fn unscaled(&self, value: Value) -> Option<(Value, Value)> {
        let format = self.format;
        let constant = |it| self.function.as_constant(self.bare(it));
        let is_power = |it| {
            constant(it).is_some_and(|bits| {
                bits & !format.infinity() == 0 && (1..format.infinity()).contains(&bits)
            })
        };
        let chooses = |factor, neutral| match self.node(factor) {
            (Op::Select, &[condition, some, none]) if constant(none) == Some(neutral) => {
                Some((condition, some))
            }
            _ => None,
        };
        let by_factor = |x, factor| {
            chooses(factor, format.power(0)).filter(|it| is_power(it.1)).map(|it| (x, it.0))
        };
        match self.node(value) {
            (LDEXP, &[x, power]) => chooses(power, 0).map(|it| (x, it.0)),
            (Op::FloatMul, &[a, b]) => by_factor(a, b).or_else(|| by_factor(b, a)),
            (Op::Select, &[condition, scaled, x]) => {
                let is_x = |it| self.bare(it) == self.bare(x);
                let is_multiple = match self.node(scaled) {
                    (LDEXP, &[a, _]) => is_x(a),
                    (Op::FloatMul, &[a, b]) => is_x(a) && is_power(b) || is_x(b) && is_power(a),
                    _ => false,
                };
                is_multiple.then_some((x, condition))
            }
            _ => None,
        }
    }

    /// A float and its bits count as one value.
    fn bare(&self, value: Value) -> Value {
        self.function.operands(value, Op::Bitcast).map_or(value, |[inner]| inner)
    }

    fn node(&self, value: Value) -> (Op, &[Value]) {
        let node = &self.function[self.bare(value)];
        (node.op, node.arguments())
    }

    /// The first two steps, if the value is a pattern's result.
    fn inputs(&self, value: Value, pattern: &Pattern) -> Option<[Value; 2]> {
        let found = self.term(value, At(pattern.len() - 1), pattern, Found::default())?;
        Some([found[0]?, found[1]?])
    }

    fn term(&self, value: Value, term: Term, pattern: &Pattern, mut found: Found) -> Option<Found> {
        let (value, (op, operands)) = (self.bare(value), self.node(value));
        let step = match term {
            // A NaN stands for all ones.
            Number(it) if it.is_nan() => {
                return (op == Op::Constant(Type::U32.all_ones())).then_some(found);
            }
            Number(it) => return (op == Op::Constant(self.format.encode(it))).then_some(found),
            Minus(step) => return self.term(self.negated(value)?, At(step), pattern, found),
            At(step) => step,
        };
        let (wanted, terms) = pattern[step];
        if let Some(earlier) = found[step].replace(value) {
            return (earlier == value).then_some(found);
        } else if terms.is_empty() {
            return Some(found);
        } else if op != wanted {
            return None;
        }
        let all = |terms: &[Term]| {
            let mut pairs = operands.iter().zip(terms);
            pairs.try_fold(found, |found, (&operand, &term)| {
                self.term(operand, term, pattern, found)
            })
        };
        let commutes = matches!(op, FMA | BACK | Op::FloatMul | Op::FloatEqual);
        all(terms).or_else(|| {
            let mut swapped = commutes.then(|| terms.to_vec())?;
            swapped.swap(0, 1);
            all(&swapped)
        })
    }

    fn negated(&self, value: Value) -> Option<Value> {
        let [x, sign] = self.function.operands(value, Op::Xor)?;
        (self.function.as_constant(sign) == Some(self.format.sign())).then_some(x)
    }
}
