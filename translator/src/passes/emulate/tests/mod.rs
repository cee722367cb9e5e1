//! Runs each emulation on a model of a device with the faults that its profile admits, and
//! compares it with the host's arithmetic.

pub(in crate::passes) mod bets;
mod refinements;

use fastrand::Rng;

use super::{Operand, exactly, single_root};
use crate::ir::{Node, Op, Type, evaluate};
use crate::numerics::Format;
use crate::numerics::tests::{Formula, awkward, awkward_triple, flushed, is_nan, is_same};
use crate::profile::{Denormals, Profile};

const ROUNDS: usize = 20_000;

const IDEAL: Profile = Profile::ideal(32);
const CAUTIOUS: Profile = Profile::cautious(32);
/// Its `Fma` flushes singles, and nothing else does.
const H100: Profile = Profile { fused_mul_add: false, exact_root: false, ..IDEAL };
const LAVAPIPE_22: Profile =
    Profile { fused_mul_add: false, fuses_normals: false, fused_mul_add64: false, ..IDEAL };
const LAVAPIPE_26: Profile =
    Profile { denormals: Denormals::Flushed, keeps_denormals64: false, ..IDEAL };
/// It has nothing exact but sums and products of normal numbers.
const FUSING: Profile =
    Profile { fused_mul_add: true, fuses_normals: true, fused_mul_add64: true, ..CAUTIOUS };
const PROFILES: [Profile; 6] = [IDEAL, H100, LAVAPIPE_22, LAVAPIPE_26, FUSING, CAUTIOUS];

/// An operation as the device does it. Its estimates are `error` units in the last place off. If
/// that is negative, a device that flushes also loses what would round up to a normal number.
fn on_device(profile: &Profile, error: i64, op: Op, ty: Type, operands: [u64; 3]) -> u64 {
    if !ty.is_float() || op == Op::Bitcast {
        return evaluate(op, ty, operands).unwrap();
    }
    let (format, is_fma) = (Format::of(ty), matches!(op, Op::FusedMulAdd | Op::NormalMulAdd));
    let fuses = if ty == Type::F32 { profile.fuses_normals } else { profile.fused_mul_add64 };
    let flushes = |ty| match ty {
        Type::F32 if is_fma && fuses && !profile.fused_mul_add => true,
        Type::F32 => profile.denormals == Denormals::Flushed,
        _ => ty == Type::F64 && !profile.keeps_denormals64,
    };
    let flush = |ty, x| if flushes(ty) { flushed(Format::of(ty), x) } else { x };
    let operands @ [a, b, c] = operands.map(|x| flush(ty, x));
    let exactly = |op| evaluate(op, ty, operands).unwrap();
    let is_estimate = match op {
        Op::NativeDivide => !profile.divides_exactly(format),
        Op::NativeRoot => !profile.takes_roots_exactly(format),
        _ => matches!(op, Op::ReciprocalEstimate | Op::ReciprocalRootEstimate),
    };
    match op {
        Op::FlushingMul | Op::FlushingMulAdd => panic!("no device has {op:?}"),
        Op::Reciprocal | Op::SquareRoot | Op::ReciprocalRoot => panic!("no device has {op:?}"),
        _ if is_estimate => exactly(op).wrapping_add_signed(error) & ty.all_ones(),
        _ if is_fma && !fuses => {
            let product = on_device(profile, error, Op::FloatMul, ty, [a, b, 0]);
            on_device(profile, error, Op::FloatAdd, ty, [product, c, 0])
        }
        _ if is_fma && flushes(ty) && error < 0 => exactly(Op::FlushingMulAdd),
        Op::FloatMul | Op::NormalMul if flushes(ty) && error < 0 => exactly(Op::FlushingMul),
        _ => flush(result_type(op, ty), exactly(op)),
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
        for profile in PROFILES {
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
fn short_roots_of_singles_are_exact_at_every_exponent() {
    let (mut rng, format) = (Rng::with_seed(4), Format::Single);
    let near_powers = (0..512).flat_map(|it| [0, 1, (1 << 23) - 1].map(|low| it << 23 | low));
    let all = Vec::from_iter(near_powers.chain((0..ROUNDS).map(|_| awkward(&mut rng, format))));
    for profile in [IDEAL, H100, LAVAPIPE_22, LAVAPIPE_26] {
        for op in [Op::Reciprocal, Op::SquareRoot, Op::ReciprocalRoot] {
            for is_known in [false, true] {
                let known = Operand { is_flushed: is_known, leaves_nan_open: is_known };
                let formula = Formula::new([Type::F32; 3], |ir, [x, ..]| {
                    single_root(ir, &profile, op, (x, known)).unwrap()
                });
                let is_allowed = |&&x: &&u64| !is_known || flushed(format, x) == x;
                for &x in all.iter().filter(is_allowed) {
                    let error = rng.i64(-4..=4);
                    if is_known && is_nan(format, x) {
                        let device = |op, ty, all| on_device(&profile, 0, op, ty, all);
                        assert!(is_nan(format, formula.on([x, 0, 0], device)), "{op:?}");
                    } else {
                        check(&profile, &formula, (op, Type::F32), error, [x, 0, 0]);
                    }
                }
            }
        }
    }
}

#[test]
fn a_constant_addend_gives_the_same_result() {
    let (mut rng, profile) = (Rng::with_seed(2), LAVAPIPE_22);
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
    for profile in PROFILES {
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
