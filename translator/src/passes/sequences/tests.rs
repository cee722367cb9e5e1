//! Each pattern, done step by step as the guest would, computes what it is taken for.

use fastrand::Rng;

use super::*;
use crate::ir::evaluate;
use crate::numerics::tests::{Formula, awkward, with_exponent};
use crate::numerics::{Floats, hard_cases};
use crate::passes::emulate::tests::bets::Bet;

/// Takes and gives bits. Helpers stay whole if `is_whole`.
fn build(fp: Floats, pattern: &Pattern, inputs: &[Value], is_whole: bool) -> Value {
    let (ir, mut steps) = (fp.ir, inputs.to_vec());
    for &(op, terms) in &pattern[inputs.len()..] {
        let operand = |term: &Term| match *term {
            At(step) | Size(step) => steps[step],
            Minus(step) => fp.negated(steps[step]),
            Number(it) if it.is_nan() => ir.u32(u32::MAX),
            Number(it) => fp.constant(it),
        };
        let operands: Vec<_> = terms.iter().map(operand).collect();
        let floats = || Vec::from_iter(operands.iter().map(|&it| ir.bitcast(it)));
        steps.push(match op {
            Op::Compound(it) if is_whole => fp.compound(it, &operands),
            Op::Compound(it) => fp.expand(it, &operands),
            Op::Add | Op::Sub | Op::Or | Op::Select => {
                ir.op(op, ir.type_of(operands[1]), &operands)
            }
            Op::FloatLess | Op::FloatEqual => ir.op(op, Type::Bool, &floats()),
            _ => ir.bitcast(ir.op(op, fp.format.ty().twin(), &floats())),
        });
    }
    steps[steps.len() - 1]
}

fn formula<const N: usize>(format: Format, pattern: &Pattern) -> Formula<N> {
    Formula::new([format.ty(); N], |ir, all| build(Floats::new(ir, format), pattern, &all, false))
}

fn host(format: Format, op: Op, [a, b]: [u64; 2]) -> u64 {
    evaluate(op, format.ty().twin(), [a, b, 0]).unwrap()
}

fn moved(format: Format, x: u64, power: i32) -> u64 {
    x + format.power(power) - format.power(0)
}

/// A device that divides exactly and keeps denormals bets on little, so the sequence has to be
/// right nearly everywhere.
#[test]
fn a_quotient_is_the_sequences_or_loses() {
    let mut rng = Rng::with_seed(1);
    for (format, pattern) in [(Format::Single, SINGLE_QUOTIENT), (Format::Double, DOUBLE_QUOTIENT)]
    {
        let (guest, bias) = (formula(format, pattern), format.bias() as i32);
        let bet = Bet::of(Profile::HOST, format, true, Op::Usual(Usual::Quotient)).unwrap();
        for hard in hard_cases::quotients(format).take(5000) {
            // Often where the scaling changes.
            let anywhere = hard.map(|it| {
                let low = 1 - bias + format.fraction_bits() as i32;
                let powers = [rng.i32(1 - bias..=bias), low + rng.i32(-2..4), bias - rng.i32(0..4)];
                moved(format, it, powers[rng.usize(..3)])
            });
            let any = [(); 2].map(|()| awkward(&mut rng, format));
            // With a denormal result, or one about to overflow.
            let gap = [2 - bias - rng.i32(0..60), bias + rng.i32(-2..3)][rng.usize(..2)];
            let below = rng.i32(0..=2 * bias);
            let extreme = [below + gap, below].map(|it| with_exponent(&mut rng, format, it.into()));
            // Halfway between two denormals.
            let (odd, divisor) = (rng.u64(..2000) | 1, rng.u64(1..2000));
            let tie = [odd * divisor, format.encode(2.0 * divisor as f64)];
            for both @ [n, d] in [hard, anywhere, any, extreme, tie] {
                let (careful, short) = (guest.of(both), bet.run([n, d, 0], 0));
                assert!(short.is_none_or(|it| it == careful), "{both:x?}: {careful:x}, {short:x?}");
                assert!(short.is_some() || both != hard, "{both:x?} lost");
            }
        }
    }
}

/// The sequence for doubles errs by about 2^-53 of a last place before it rounds, so only the first
/// few radicands are near enough to a tie to matter.
#[test]
fn a_square_root_is_correctly_rounded_for_the_hardest_radicands() {
    for (format, pattern) in [(Format::Single, SINGLE_ROOT), (Format::Double, DOUBLE_ROOT)] {
        let (guest, bias) = (formula(format, pattern), format.bias() as i32);
        let least = (least_radicand(format) >> format.fraction_bits()) as i32 - bias;
        for x in hard_cases::radicands(format).take(10_000) {
            for x in [0, least - least % 2, bias - 1].map(|power| moved(format, x, power)) {
                assert_eq!(guest.of([x]), host(format, Op::NativeRoot, [x, 0]), "{x:x}");
            }
        }
    }
}

#[test]
fn a_loose_quotient_is_a_product_with_the_reciprocal() {
    let (mut rng, format) = (Rng::with_seed(2), Format::Single);
    let (quotient, reciprocal) =
        (formula(format, LOOSE_QUOTIENT), formula(format, LOOSE_RECIPROCAL));
    for _ in 0..5000 {
        let [n, d] =
            [rng.i64(70..180), rng.i64(70..180)].map(|it| with_exponent(&mut rng, format, it));
        let inverse = host(format, Op::NativeDivide, [format.power(0), d]);
        assert_eq!(reciprocal.of([d]), inverse, "{d:x}");
        for n in [n, n & format.sign()] {
            assert_eq!(
                quotient.of([n, d]),
                host(format, Op::FloatMul, [n, inverse]),
                "{n:x} {d:x}"
            );
        }
    }
}

fn recognised(format: Format, code: impl FnOnce(Floats, [Value; 3]) -> Value) -> Option<Usual> {
    let Formula { function, result, .. } =
        Formula::new([format.ty(); 3], |ir, all| code(Floats::new(ir, format), all));
    let reader = Reader { function: &function, format };
    reader.sequence(result).map(|(usual, _)| usual)
}

#[test]
fn a_sequence_with_any_other_operand_is_left_alone() {
    for (format, pattern, usual) in [
        (Format::Single, SINGLE_QUOTIENT, Usual::Quotient),
        (Format::Double, DOUBLE_QUOTIENT, Usual::Quotient),
        (Format::Single, LOOSE_QUOTIENT, Usual::LooseQuotient),
    ] {
        let read = |it: &Pattern| recognised(format, |fp, all| build(fp, it, &all[..2], true));
        assert_eq!(read(pattern), Some(usual));
        for (step, &(op, terms)) in pattern.iter().enumerate() {
            // The flag is no float.
            for index in 0..terms.len().min(3) {
                let (mut changed, mut terms) = (pattern.to_vec(), terms.to_vec());
                terms[index] = Number(3.0);
                changed[step] = (op, terms.leak());
                assert_eq!(read(&changed), None, "operand {index} of step {step}");
            }
        }
    }
}

/// The square root of a double as the compiler in ROCm 5 has it, with room for mistakes.
#[derive(Clone, Copy)]
struct Root {
    limit: f64,
    factors: [f64; 2],
    specials: [f64; 2],
    tests_another: bool,
}

impl Root {
    fn is_recognised(self) -> bool {
        let code = |fp: Floats, [x, other, _]: [Value; 3]| {
            let ir = fp.ir;
            let is_tiny =
                fp.less(if self.tests_another { other } else { x }, fp.constant(self.limit));
            let factor = |factors: [f64; 2]| {
                let [some, none] = factors.map(|it| ir.high(fp.constant(it)));
                ir.pack(ir.u32(0), ir.select(is_tiny, some, none))
            };
            let scaled = fp.mul(x, factor(self.factors));
            let root =
                fp.mul(factor([2f64.powi(-128), 1.0]), build(fp, DOUBLE_ROOT, &[scaled], true));
            let [zero, infinite] = self.specials.map(|it| fp.equal(fp.constant(it), scaled));
            ir.select(ir.or(zero, infinite), scaled, root)
        };
        recognised(Format::Double, code).is_some()
    }
}

#[test]
fn a_scaling_is_dropped_only_if_the_bet_shows_that_it_does_nothing() {
    let right = Root {
        limit: 2f64.powi(-767),
        factors: [2f64.powi(256), 1.0],
        specials: [0.0, f64::INFINITY],
        tests_another: false,
    };
    assert!(right.is_recognised());
    let wrong = [
        Root { limit: 2f64.powi(-766), ..right },
        Root { limit: -right.limit, ..right },
        Root { factors: [2f64.powi(256), 4.0], ..right },
        Root { factors: [-2f64.powi(256), 1.0], ..right },
        Root { factors: [f64::INFINITY, 1.0], ..right },
        Root { specials: [0.0, 4.0], ..right },
        Root { specials: [f64::INFINITY; 2], ..right },
        Root { tests_another: true, ..right },
    ];
    assert_eq!(wrong.map(Root::is_recognised), [false; 8]);
}
