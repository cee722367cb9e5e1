//! Runs each emulation on a model of a device with the faults that its profile admits, and
//! compares it with the host's arithmetic.

use fastrand::Rng;

use super::exactly;
use crate::ir::{Node, Op, Type, evaluate};
use crate::numerics::Format;
use crate::numerics::tests::{Formula, awkward, awkward_triple, flushed, is_same};
use crate::profile::{Denormals, Profile};

const ROUNDS: usize = 20_000;

fn profiles() -> [Profile; 4] {
    let (ideal, cautious) = (Profile::ideal(32), Profile::cautious(32));
    let unfused = Profile { fused_mul_add: false, fused_mul_add64: false, ..ideal };
    [ideal, unfused, Profile { fused_mul_add: true, fused_mul_add64: true, ..cautious }, cautious]
}

/// An operation as the device does it. Its estimates are `error` units in the last place off.
fn on_device(profile: &Profile, error: i64, op: Op, ty: Type, operands: [u64; 3]) -> u64 {
    let flush = |ty, x| match ty {
        Type::F32 if profile.denormals == Denormals::Flushed => flushed(Format::Single, x),
        Type::F64 if !profile.keeps_denormals64 => flushed(Format::Double, x),
        _ => x,
    };
    if !ty.is_float() || op == Op::Bitcast {
        return evaluate(op, ty, operands).unwrap();
    }
    let operands @ [a, b, c] = operands.map(|x| flush(ty, x));
    let result = evaluate(op, ty, operands).unwrap();
    let fuses = if ty == Type::F32 { profile.fused_mul_add } else { profile.fused_mul_add64 };
    match op {
        Op::FlushingMul | Op::FlushingMulAdd => panic!("no device has {op:?}"),
        Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot => panic!("no device has {op:?}"),
        Op::ReciprocalEstimate | Op::ReciprocalRootEstimate => result.wrapping_add_signed(error),
        Op::FusedMulAdd if !fuses => {
            let product = on_device(profile, error, Op::FloatMul, ty, [a, b, 0]);
            on_device(profile, error, Op::FloatAdd, ty, [product, c, 0])
        }
        _ => flush(result_type(op, ty), result),
    }
}

fn result_type(op: Op, ty: Type) -> Type {
    match op {
        Op::FloatEqual | Op::FloatLess => Type::Bool,
        Op::ToSigned | Op::ToUnsigned => Type::U32,
        Op::Widen => Type::F64,
        Op::Narrow => Type::F32,
        _ => ty,
    }
}

/// `constant` replaces the last operand.
fn emulation(
    profile: &Profile,
    op: Op,
    ty: Type,
    count: usize,
    constant: Option<u64>,
) -> Formula<3> {
    Formula::new([ty; 3], |ir, mut operands| {
        operands[count - 1] = constant.map_or(operands[count - 1], |bits| ir.constant(ty, bits));
        exactly(ir, profile, Node::new(op, result_type(op, ty), &operands[..count]))
    })
}

#[track_caller]
fn check(profile: &Profile, formula: &Formula<3>, (op, ty): (Op, Type), error: i64, all: [u64; 3]) {
    let got = formula.on(all, |op, ty, operands| on_device(profile, error, op, ty, operands));
    let expected = evaluate(op, ty, all).unwrap();
    let leaves_nan_open = !matches!(op, Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot);
    assert!(
        got == expected
            || leaves_nan_open && is_same(Format::of(result_type(op, ty)), got, expected),
        "{op:?} of {all:x?}: {got:x}, not {expected:x}, with {profile:?}"
    );
}

#[test]
fn every_operation_is_exact_on_every_kind_of_device() {
    use Op::*;
    let mut rng = Rng::with_seed(1);
    for (ty, conversion) in [(Type::F32, Widen), (Type::F64, Narrow)] {
        let operations: [&[Op]; 3] = [
            &[conversion, Floor, Ceil, Truncate, RoundEven, Reciprocal, SquareRoot, ReciprocalRoot],
            &[FloatAdd, FloatSub, FloatMul, FlushingMul, FloatEqual, FloatLess],
            &[FusedMulAdd, FlushingMulAdd],
        ];
        let triples: Vec<_> =
            (0..ROUNDS).map(|_| awkward_triple(&mut rng, Format::of(ty))).collect();
        for profile in profiles() {
            for (count, ops) in (1..).zip(operations) {
                for &op in ops {
                    let formula = emulation(&profile, op, ty, count, None);
                    for &all in &triples {
                        check(&profile, &formula, (op, ty), rng.i64(-4..=4), all);
                    }
                }
            }
        }
    }
}

#[test]
fn a_constant_addend_gives_the_same_result() {
    let (mut rng, profile) = (Rng::with_seed(2), profiles()[1]);
    for _ in 0..ROUNDS {
        let all = awkward_triple(&mut rng, Format::Double);
        let formula = emulation(&profile, Op::FusedMulAdd, Type::F64, 3, Some(all[2]));
        check(&profile, &formula, (Op::FusedMulAdd, Type::F64), 0, all);
    }
}

#[test]
fn a_tiny_term_breaks_a_tie_that_double_rounding_would_keep() {
    let (mut rng, two) = (Rng::with_seed(3), |n| 2f64.powi(n));
    // The product is 1 + 2^-78, here scaled to lie just past half of the smallest denormal.
    let (a, b) = ((1.0 + two(-26)) * two(-500), (1.0 - two(-26) + two(-52)) * two(-575));
    let tie = (1.0 + two(-26), 1.0 + two(-27));
    let doubles = [[a, b, 0.0], [a, b, f64::from_bits(1)], [tie.0, tie.1, f64::from_bits(1)]];
    let single = [0x3f80_0800, 0x3f80_0800, Format::Single.power(-80)];
    for profile in profiles() {
        let formula = emulation(&profile, Op::FusedMulAdd, Type::F32, 3, None);
        assert_eq!(formula.on(single, |op, ty, x| on_device(&profile, 0, op, ty, x)), 0x3f80_1001);
        let formula = emulation(&profile, Op::FusedMulAdd, Type::F64, 3, None);
        for operands in doubles.repeat(20) {
            let signed =
                operands.map(|x| x.to_bits() | awkward(&mut rng, Format::Double) & 1 << 63);
            check(&profile, &formula, (Op::FusedMulAdd, Type::F64), 0, signed);
        }
    }
}
