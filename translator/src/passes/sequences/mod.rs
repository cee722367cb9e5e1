//! Recognises the sequences that compilers use for divisions and roots.
//!
//! Most of their instructions serve operands near the ends of the format. For all others each
//! computes one plain thing, so under a bet on the operands it can be that.

mod patterns;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use self::patterns::Term::{At, Minus, Number, Size};
use self::patterns::{
    BACK, DOUBLE_QUOTIENT, DOUBLE_ROOT, FIX_UP, FMA, LDEXP, LOOSE_QUOTIENT, LOOSE_RECIPROCAL,
    Pattern, SINGLE_QUOTIENT, SINGLE_ROOT, Term,
};
use super::emulate::{has_usual, least_radicand};
use super::rebuild::{Copy, Rewrite, rebuild};
use crate::ir::{Compound, Function, Node, Op, Type, Usual, Value};
use crate::numerics::Format;
use crate::profile::Profile;

/// The value of each step that has been found.
type Found = [Option<Value>; 14];

pub(super) fn recognise(function: &mut Function, profile: &Profile) {
    let (mut changes, mut words) = (Vec::new(), RootWords::default());
    let doubles = Reader { function, format: Format::Double };
    for (value, node) in function.values() {
        if matches!(node.op, FIX_UP | LDEXP | Op::Select | Op::FloatMul) && node.ty.bits() > 1 {
            let reader = Reader { function, format: Format::of(node.ty) };
            let found = reader.sequence(value).filter(|_| has_usual(profile, reader.format));
            changes.extend(found.map(|found| (value, found)));
            let word = doubles.word_of_a_root(value).filter(|_| has_usual(profile, doubles.format));
            words.0.extend(word.map(|word| (value, word)));
        }
    }
    for (value, (usual, operands)) in changes {
        let count = if matches!(usual, Usual::Quotient | Usual::LooseQuotient) { 2 } else { 1 };
        function.redefine(value, Op::Usual(usual), &operands[..count]);
    }
    if !words.0.is_empty() {
        *function = rebuild(function, &words);
    }
}

/// The last step of a double's root is a select for each word, and they stay apart if the root is
/// only stored. This has which word each is, and of what radicand.
#[derive(Default)]
struct RootWords(FxHashMap<Value, (Op, Value)>);

impl Rewrite for RootWords {
    fn node(&self, copy: &Copy, old: Value, node: Node) -> Value {
        let Some(&(word, x)) = self.0.get(&old) else { return copy.ir.push(node) };
        let root = copy.ir.op(Op::Usual(Usual::SquareRoot), Type::U64, &[copy.get(x)]);
        copy.ir.op(word, Type::U32, &[root])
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
        } else if let Some(x) =
            self.function.operands(value, Op::Select).and_then(|it| self.guarded_root(it))
        {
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

    fn word_of_a_root(&self, value: Value) -> Option<(Op, Value)> {
        let [is_special, special, arm] = self.function.operands(value, Op::Select)?;
        let word = Some(self.function[arm].op).filter(|it| matches!(it, Op::Low | Op::High))?;
        let ([special], [arm]) =
            (self.function.operands(special, word)?, self.function.operands(arm, word)?);
        Some((word, self.guarded_root([is_special, special, arm])?))
    }

    /// The operand of a root under a select, which gives that itself for zeros and for infinity.
    fn guarded_root(&self, [is_special, special, arm]: [Value; 3]) -> Option<Value> {
        let (root, is_tiny) = self.unscaled(arm)?;
        let [operand, _] = self
            .inputs(root, if self.format == Format::Double { DOUBLE_ROOT } else { SINGLE_ROOT })?;
        let is_guarded =
            self.bare(special) == operand && self.tested_for_its_own_root(is_special)? == operand;
        self.scaled_if_tiny(operand, is_tiny).filter(|_| is_guarded)
    }

    /// The value of which a condition says that it is a zero or positive infinity.
    fn tested_for_its_own_root(&self, condition: Value) -> Option<Value> {
        const CLASSES: u64 = 0x260;
        let constant = |it| self.function.as_constant(self.bare(it));
        let equals = |test, bits| {
            let [a, b] = self.function.operands(test, Op::FloatEqual)?;
            let (x, _) = [(a, b), (b, a)].into_iter().find(|it| constant(it.1) == Some(bits))?;
            Some(self.bare(x))
        };
        let both = |a, b| equals(a, 0).filter(|&x| equals(b, self.format.infinity()) == Some(x));
        match self.node(condition) {
            (Op::Compound(Compound::Class), &[x, classes]) => {
                (constant(classes) == Some(CLASSES)).then(|| self.bare(x))
            }
            (Op::Or, &[a, b]) => both(a, b).or_else(|| both(b, a)),
            _ => None,
        }
    }

    /// The operand of a scaling that is off for every radicand that wins the bet, apart from zero.
    fn scaled_if_tiny(&self, value: Value, is_tiny: Value) -> Option<Value> {
        let (x, condition) = self.unscaled(value)?;
        let [left, right] = self.function.operands(is_tiny, Op::FloatLess)?.map(|it| self.bare(it));
        let (bare, sign) = (self.bare(x), self.format.sign());
        let limit = if left == bare || self.masked(left, Op::And, sign - 1) == Some(bare) {
            self.function.as_constant(right)?
        } else if self.negated(bare) == Some(right) {
            self.function.as_constant(left)? ^ sign
        } else {
            return None;
        };
        (condition == is_tiny && limit <= least_radicand(self.format)).then_some(x)
    }

    /// For a value that is multiplied by a power of two if a condition holds, those two.
    fn unscaled(&self, value: Value) -> Option<(Value, Value)> {
        let format = self.format;
        let constant = |it| self.function.as_constant(self.bare(it));
        let is_power =
            |bits: u64| bits & !format.infinity() == 0 && (1..format.infinity()).contains(&bits);
        let by_factor = |x, factor| {
            let (condition, [some, none]) = self.choice(factor)?;
            (is_power(some) && none == format.power(0)).then_some((x, condition))
        };
        match self.node(value) {
            (LDEXP, &[x, power]) => {
                self.choice(power).filter(|it| it.1[1] == 0).map(|it| (x, it.0))
            }
            (Op::FloatMul, &[a, b]) => by_factor(a, b).or_else(|| by_factor(b, a)),
            (Op::Select, &[condition, scaled, x]) => {
                let x = self.bare(x);
                let is_scaling = |it, factor| {
                    let times = |sign: u64| constant(factor).is_some_and(|it| is_power(it ^ sign));
                    self.bare(it) == x && times(0)
                        || self.negated(x) == Some(self.bare(it)) && times(format.sign())
                };
                let is_multiple = match self.node(scaled) {
                    (LDEXP, &[a, _]) => self.bare(a) == x,
                    (Op::FloatMul, &[a, b]) => is_scaling(a, b) || is_scaling(b, a),
                    _ => false,
                };
                is_multiple.then_some((x, condition))
            }
            _ => None,
        }
    }

    /// The condition that chooses between two constants, and those.
    fn choice(&self, value: Value) -> Option<(Value, [u64; 2])> {
        let constant = |it| self.function.as_constant(self.bare(it));
        match self.node(value) {
            (Op::Select, &[condition, a, b]) => Some((condition, [constant(a)?, constant(b)?])),
            // Two doubles that differ only in their high words.
            (Op::Pack, &[low, high]) => {
                let (low, (condition, highs)) = (constant(low)?, self.choice(high)?);
                Some((condition, highs.map(|high| high << 32 | low)))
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
            Size(step) => {
                return (self.unsigned(found[step]?) == self.unsigned(value)).then_some(found);
            }
            At(step) => step,
        };
        let (wanted, terms) = pattern[step];
        if let Some(earlier) = found[step] {
            let is_same = earlier == value || self.is_copy(earlier, value);
            return is_same.then_some(found);
        }
        found[step] = Some(value);
        if terms.is_empty() {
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

    /// `v_div_scale` has no `abs`, so a compiler gives it a copy with the high word changed.
    fn is_copy(&self, copy: Value, of: Value) -> bool {
        let both = || {
            let [low, high] = self.function.operands(copy, Op::Pack)?;
            let high = self.masked(high, Op::And, Format::Single.sign() - 1)?;
            Some(([self.bare(low), high], self.masked(of, Op::And, Format::Double.sign() - 1)?))
        };
        both().is_some_and(|([low, high], whole)| match (self.node(low), self.node(high)) {
            ((Op::Low, &[a]), (Op::High, &[b])) => a == b && self.bare(a) == whole,
            _ => {
                self.function.operands(whole, Op::Pack).map(|it| it.map(|it| self.bare(it)))
                    == Some([low, high])
            }
        })
    }

    /// The other operand of an operation with a constant.
    fn masked(&self, value: Value, op: Op, mask: u64) -> Option<Value> {
        let [x, constant] = self.function.operands(value, op)?;
        (self.function.as_constant(constant) == Some(mask)).then(|| self.bare(x))
    }

    fn negated(&self, value: Value) -> Option<Value> {
        self.masked(value, Op::Xor, self.format.sign())
    }

    /// What is left without the guest's `neg` and `abs`.
    fn unsigned(&self, value: Value) -> Value {
        let value = self.negated(value).unwrap_or(value);
        self.masked(value, Op::And, self.format.sign() - 1).unwrap_or(value)
    }
}
