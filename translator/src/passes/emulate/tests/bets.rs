//! Whenever a bet is won the short form has the host's bits, and ordinary operands win.

use std::cell::RefCell;

use fastrand::Rng;

use super::{FUSING, H100, IDEAL, LAVAPIPE_22, PROFILES, on_device};
use crate::ir::{Builder, Compound, Node, Op, Traits, Type, Usual, Value, evaluate};
use crate::numerics::tests::{Formula, awkward, awkward_triple, flushed, is_same, with_exponent};
use crate::numerics::{Floats, Format};
use crate::passes::emulate::{Bettor, exactly, has_usual, tests_operands};
use crate::profile::{Denormals, Profile};

const ROUNDS: usize = 12_000;
const FORMATS: [Format; 2] = [Format::Single, Format::Double];

/// A short form with its tests. It takes and gives bits.
pub(in crate::passes) struct Bet {
    profile: Profile,
    formula: Formula<3>,
    losses: Vec<Value>,
}

impl Bet {
    /// `None` if the device has no short form of the node. A bold bet has `Magnitudes` too.
    fn on(
        profile: Profile,
        format: Format,
        is_bold: bool,
        node: impl FnOnce(&Bettor, [Value; 3]) -> Node,
    ) -> Option<Bet> {
        let traits = Traits { has_signs: !profile.folds_zeros, ..Builder::new(64).finish().traits };
        let (losses, mut exists) = (RefCell::new(Vec::new()), false);
        let formula = Formula::in_builder(Builder::with(traits, 0), [format.ty(); 3], |ir, all| {
            let lose = &|condition| losses.borrow_mut().push(condition);
            let mut bettor = Bettor {
                ir,
                profile: &profile,
                lose,
                is_clean: [false; 3],
                is_bold,
                is_plain: false,
            };
            let node = node(&bettor, all);
            bettor.is_plain = is_bold && node.arguments().len() == 3;
            bettor.attempt(&node).inspect(|_| exists = true).unwrap_or(all[0])
        });
        // A device's own negation may flush, so no test may read the bits of one.
        let function = &formula.function;
        for (value, _) in function.values() {
            let float = function.operands(value, Op::Bitcast).map(|[it]| function[it].op);
            assert!(!matches!(float, Some(Op::Negate | Op::Absolute)), "{function}");
        }
        exists.then(|| Bet { profile, formula, losses: losses.take() })
    }

    /// An operation on as many operands as it takes.
    pub fn of(profile: Profile, format: Format, is_bold: bool, op: Op) -> Option<Bet> {
        Bet::on(profile, format, is_bold, |Bettor { ir, .. }, all| {
            Node::new(op, format.ty().twin(), &all.map(|it| ir.bitcast(it))[..arity(op)])
        })
    }

    /// The result, unless the bet is lost.
    pub fn run(&self, operands: [u64; 3], error: i64) -> Option<u64> {
        let device = |op, ty, operands| on_device(&self.profile, error, op, ty, operands);
        let values = self.formula.all_on(operands, device);
        let is_won = self.losses.iter().all(|it| values[it.index()] == 0);
        is_won.then(|| values[self.formula.result.index()])
    }
}

const ARITHMETIC: [Op; 6] = {
    use Op::*;
    [FloatAdd, FloatSub, FloatMul, FlushingMul, FusedMulAdd, FlushingMulAdd]
};

fn arity(op: Op) -> usize {
    match op {
        Op::FusedMulAdd | Op::FlushingMulAdd => 3,
        Op::Usual(Usual::Quotient | Usual::LooseQuotient) => 2,
        _ => 1 + usize::from(ARITHMETIC.contains(&op)),
    }
}

/// Those of the known devices, and mixtures of them.
fn profiles() -> impl Iterator<Item = Profile> {
    PROFILES.into_iter().chain([
        Profile { folds_zeros: true, ..LAVAPIPE_22 },
        Profile { denormals: Denormals::Flushed, keeps_denormals64: false, ..LAVAPIPE_22 },
        Profile { denormals: Denormals::Kept, keeps_denormals64: true, ..FUSING },
    ])
}

fn bets(format: Format, op: Op) -> impl Iterator<Item = Bet> {
    let is_offered = move |it: &Profile| !matches!(op, Op::Usual(_)) || has_usual(it, format);
    let both = move |profile| [false, true].map(|is_bold| Bet::of(profile, format, is_bold, op));
    profiles().filter(is_offered).flat_map(both).flatten()
}

/// Near a power of two at which some test changes its answer, or where it would have to.
fn borderline(rng: &mut Rng, format: Format) -> u64 {
    let (bias, places) = (i64::from(format.bias()), i64::from(format.fraction_bits()));
    let (least, product) = (1 - bias, 3 - bias + 2 * places);
    let powers = [least, least + 8, least + places, product, product / 2, least / 2, bias - places];
    let others = [0, bias, 400, 767, 900].map(|it| it.min(bias));
    let power = powers.into_iter().chain(others).nth(rng.usize(..12)).unwrap();
    let exponent = bias + if rng.u32(..4) == 0 { -power } else { power } + rng.i64(-3..=2);
    with_exponent(rng, format, exponent)
}

fn triples(format: Format) -> Vec<[u64; 3]> {
    let mut rng = Rng::with_seed(4);
    let triple = |round| {
        if round % 3 == 0 {
            return awkward_triple(&mut rng, format);
        }
        let [a, b, c] = [(); 3].map(|()| borderline(&mut rng, format));
        let near = |x: u64, rng: &mut Rng| x ^ (rng.u64(..2) * format.sign()) ^ rng.u64(..4);
        let product = evaluate(Op::FloatMul, format.ty().twin(), [a, b, 0]).unwrap();
        match rng.u32(..8) {
            0 => [a, near(a, &mut rng), c],
            1 => [a & format.sign(), b, c],
            2 => [a, b, c & format.sign()],
            3..6 => [a, b, near(product, &mut rng)],
            _ => [a, b, c],
        }
    };
    (0..ROUNDS).map(triple).collect()
}

/// A zero, or within a factor of a billion of one.
fn ordinary(rng: &mut Rng, format: Format) -> u64 {
    let exponent = i64::from(format.bias()) + rng.i64(-30..30);
    let x = with_exponent(rng, format, exponent);
    if rng.u32(..8) == 0 { x & format.sign() } else { x }
}

/// What the operation must give, by the host.
pub(super) fn expected(format: Format, op: Op, all @ [n, d, _]: [u64; 3]) -> u64 {
    let host = |op, operands| evaluate(op, format.ty().twin(), operands).unwrap();
    match op {
        Op::Usual(Usual::Quotient) => host(Op::NativeDivide, all),
        Op::Usual(Usual::LooseQuotient) => {
            host(Op::FloatMul, [n, host(Op::NativeDivide, [format.power(0), d, 0]), 0])
        }
        _ => host(op, all),
    }
}

#[test]
fn sums_and_products_are_exact_and_no_denormals() {
    for format in FORMATS {
        let triples = triples(format);
        for (op, bet) in ARITHMETIC.iter().flat_map(|&op| bets(format, op).map(move |it| (op, it)))
        {
            let is_clean = tests_operands(&bet.profile, op, format.ty());
            for (error, &all) in [-1, 0].into_iter().cycle().zip(&triples) {
                let Some(got) = bet.run(all, error) else { continue };
                assert!(
                    is_same(format, got, expected(format, op, all))
                        && (!is_clean || flushed(format, got) == got),
                    "{op:?} of {all:x?} gave {got:x} with {:?}",
                    bet.profile
                );
            }
        }
    }
}

#[test]
fn a_constant_operand_spares_only_tests_that_cannot_fail() {
    for format in FORMATS {
        let (ty, triples) = (format.ty().twin(), triples(format));
        for (index, &all) in triples.iter().enumerate() {
            let profile = [H100, FUSING][usize::from(format == Format::Double)];
            let bet =
                Bet::on(profile, format, index % 2 == 0, |Bettor { ir, .. }, mut operands| {
                    operands[index / 6 % 3] = ir.constant(format.ty(), all[index / 6 % 3]);
                    Node::new(Op::FusedMulAdd, ty, &operands.map(|it| ir.bitcast(it)))
                });
            let Some(got) = bet.unwrap().run(all, 0) else { continue };
            assert!(is_same(format, got, expected(format, Op::FusedMulAdd, all)), "{all:x?}");
        }
    }
}

/// A sine's reduction of zero has this.
#[test]
fn zero_times_a_tiny_coefficient_wins() {
    let bet = Bet::on(H100, Format::Single, true, |Bettor { ir, .. }, [a, _, c]| {
        Node::new(Op::FusedMulAdd, Type::F32, &[ir.bitcast(a), ir.f32(5e-15), ir.bitcast(c)])
    });
    assert_eq!(bet.unwrap().run([0; 3], 0), Some(0));
}

/// Only this device leaves the product as it is, and then tests its factors instead.
#[test]
fn an_addend_that_is_a_product_is_not_flushed() {
    let (format, ty) = (Format::Single, Type::F32);
    let bet = Bet::on(H100, format, true, |Bettor { ir, profile, .. }, [a, b, c]| {
        let fp = Floats::new(ir, format);
        let factors = [fp.magnitude(a), fp.negated(b)].map(|it| ir.bitcast(it));
        let product = exactly(ir, profile, Node::new(Op::FloatMul, ty, &factors));
        Node::new(Op::FusedMulAdd, ty, &[ir.bitcast(c), ir.bitcast(c), product])
    });
    let bet = bet.unwrap();
    for all in triples(format) {
        let [a, b, c] = all.map(|bits| f32::from_bits(bits as u32));
        let wanted = c.mul_add(c, a.abs() * -b).to_bits().into();
        assert!(bet.run(all, 0).is_none_or(|got| is_same(format, got, wanted)), "{all:x?}");
    }
}

fn quotients_and_roots(format: Format) -> impl Iterator<Item = Op> {
    let all = [Op::Reciprocal, Op::SquareRoot, Op::ReciprocalRoot, Op::Usual(Usual::Quotient)];
    all.into_iter().chain((format == Format::Single).then_some(Op::Usual(Usual::LooseQuotient)))
}

#[test]
fn quotients_and_roots_are_exact() {
    let mut rng = Rng::with_seed(5);
    for format in FORMATS {
        let triples = triples(format);
        for op in quotients_and_roots(format) {
            for bet in bets(format, op) {
                for &all in &triples {
                    let Some(got) = bet.run(all, rng.i64(-4..=4)) else { continue };
                    // A NaN would have to be the guest's, so it must lose.
                    let is_number = got & !format.sign() <= format.infinity();
                    assert!(
                        got == expected(format, op, all) && is_number,
                        "{op:?} of {all:x?} gave {got:x} with {:?}",
                        bet.profile
                    );
                }
            }
        }
    }
}

#[test]
fn ordinary_operands_win() {
    let mut rng = Rng::with_seed(6);
    for format in FORMATS {
        for op in quotients_and_roots(format).chain(ARITHMETIC) {
            for bet in bets(format, op) {
                for _ in 0..300 {
                    let mut all = [(); 3].map(|()| ordinary(&mut rng, format));
                    let is_zero = |x| x & !format.sign() == 0;
                    if matches!(op, Op::SquareRoot | Op::ReciprocalRoot) && !is_zero(all[0]) {
                        all[0] &= !format.sign();
                    }
                    let divides = !ARITHMETIC.contains(&op) && op != Op::SquareRoot;
                    // The reciprocal roots of a few doubles with short significands are too near a
                    // tie.
                    if op == Op::ReciprocalRoot && format == Format::Double && !is_zero(all[0]) {
                        all[0] ^= rng.u64(..format.smallest_normal());
                    }
                    assert!(
                        bet.run(all, rng.i64(-4..=4)).is_some()
                            || divides && is_zero(all[arity(op) - 1]),
                        "{op:?} of {all:x?} lost with {:?}",
                        bet.profile
                    );
                }
            }
        }
    }
}

#[test]
fn the_reciprocal_of_zero_loses_only_the_bold_bet() {
    for op in [Op::Reciprocal, Op::ReciprocalRoot] {
        let of_zero = |is_bold| Bet::of(H100, Format::Single, is_bold, op)?.run([1 << 31, 0, 0], 0);
        assert_eq!([false, true].map(of_zero), [Some(f32::NEG_INFINITY.to_bits().into()), None]);
    }
}

/// A sequence that has become one operation cannot be taken back.
#[test]
fn whatever_a_profile_lets_be_recognised_has_a_short_form() {
    use Usual::*;
    for traits in 0..1 << 7 {
        let has = |bit: u32| traits >> bit & 1 != 0;
        let exact = Profile {
            fuses_normals: has(0),
            fused_mul_add64: has(1),
            exact_division: has(2),
            exact_division64: has(3),
            exact_root: has(4),
            exact_root64: has(5),
            ..IDEAL
        };
        let profile = if has(6) { exact.fast() } else { exact };
        let all = [Quotient, SquareRoot, LooseQuotient, Reciprocal, ReciprocalRoot];
        for (format, usuals) in [(Format::Single, &all[..]), (Format::Double, &all[..2])] {
            for &usual in usuals.iter().filter(|_| has_usual(&profile, format)) {
                let bet = Bet::of(profile, format, false, Op::Usual(usual));
                assert!(bet.is_some(), "{usual:?} of a {format:?} with {profile:?}");
            }
        }
    }
}

/// The careful forms are checked against LLVM's soft floats elsewhere.
#[test]
fn scalings_and_parts_equal_the_careful_forms() {
    let mut rng = Rng::with_seed(7);
    for format in FORMATS {
        let (bias, places) = (format.bias() as i32, format.fraction_bits() as i32);
        let node = |ir: &Builder, it, [x, power, _]: [Value; 3], constant: Option<i32>| {
            let power = constant.map_or(ir.resize(power, Type::U32), |it| ir.u32(it as u32));
            let count = 1 + usize::from(it == Compound::Ldexp);
            Node::new(Op::Compound(it), format.ty(), &[x, power][..count])
        };
        let constants = [-bias, 1 - bias, -1, 0, bias - 1, bias, bias + 1];
        let scalings = constants.map(|power| (Compound::Ldexp, Some(power)));
        let others = [Compound::Ldexp, Compound::Fraction, Compound::Exponent].map(|it| (it, None));
        for (it, constant) in others.into_iter().chain(scalings) {
            let careful = Formula::new([format.ty(); 3], |ir, all| {
                Floats::new(ir, format).expand(it, node(ir, it, all, constant).arguments())
            });
            let bet = Bet::on(H100, format, true, |bettor, all| node(bettor.ir, it, all, constant));
            let bet = bet.unwrap();
            for _ in 0..if constant.is_some() { ROUNDS / 8 } else { 4 * ROUNDS } {
                let x = [awkward, borderline][rng.usize(..2)](&mut rng, format);
                let field = ((x & format.infinity()) >> places) as i32;
                // To an end of the format, or halfway there, or to where the power is cut off.
                let ends = [-field, -field - places, 2 * bias - field, -2 * field, -2 * bias];
                let powers = [ends[rng.usize(..5)], ends[rng.usize(..5)], 2 * bias, rng.i32(..)];
                let power = powers[rng.usize(..4)].wrapping_add(rng.i32(-3..=3));
                let all = [x, u64::from(power as u32), 0];
                let is_right = bet.run(all, 0).is_none_or(|got| got == careful.of(all));
                assert!(is_right, "{it:?} of {x:x} and {}", constant.unwrap_or(power));
            }
            for _ in 0..300 {
                let all = [ordinary(&mut rng, format), u64::from(rng.i32(-60..60) as u32), 0];
                assert!(bet.run(all, 0).is_some() || constant.is_some(), "{it:?} of {all:x?} lost");
            }
        }
    }
}

#[test]
fn a_driver_that_folds_zeros_is_shown_none() {
    let profile = Profile { denormals: Denormals::Kept, ..FUSING };
    for op in [Op::Compound(Compound::Ldexp), Op::Usual(Usual::Quotient), Op::SquareRoot] {
        let bet = Bet::on(profile, Format::Single, false, |Bettor { ir, .. }, [_, other, _]| {
            let count = 1 + usize::from(op != Op::SquareRoot);
            Node::new(op, Type::U32, &[ir.u32(1 << 31), other][..count])
        });
        let Formula { function, result, .. } = bet.unwrap().formula;
        let arithmetic = function.values().filter(|(_, node)| node.op.is_float_arithmetic());
        let mut seen = arithmetic.flat_map(|(_, node)| node.arguments()).chain([&result]);
        assert!(seen.all(|&it| function.as_constant(it) != Some(1 << 31)), "{op:?}:\n{function}");
    }
}
