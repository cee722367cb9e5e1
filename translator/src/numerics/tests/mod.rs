//! Builds an operation once, and then evaluates it on many awkward operands.

mod approximate;
mod ieee;

use fastrand::Rng;

use super::Format;
use crate::ir::{BlockId, Builder, Function, Input, Op, Type, Value, evaluate, validate};

pub(crate) const FORMATS: [Format; 3] = [Format::Half, Format::Single, Format::Double];

/// A function of integers, with one result.
pub(crate) struct Formula<const N: usize> {
    pub function: Function,
    operands: [Value; N],
    pub result: Value,
}

impl<const N: usize> Formula<N> {
    pub fn new(types: [Type; N], build: impl FnOnce(&Builder, [Value; N]) -> Value) -> Self {
        Formula::in_builder(Builder::new(64), types, build)
    }

    pub fn in_builder(
        ir: Builder,
        types: [Type; N],
        build: impl FnOnce(&Builder, [Value; N]) -> Value,
    ) -> Self {
        let operands = types.map(|ty| ir.add_parameter(BlockId::ENTRY, ty));
        let result = build(&ir, operands);
        let function = ir.finish();
        validate(&function).unwrap();
        Formula { function, operands, result }
    }

    /// Also checks that the operations which must meet no denormal meet none.
    pub fn of(&self, operands: [u64; N]) -> u64 {
        self.on(operands, |op, ty, arguments| {
            let result = evaluate(op, ty, arguments).unwrap();
            if matches!(op, Op::NormalAdd | Op::NormalSub | Op::NormalMul) {
                let is_denormal = |x| flushed(Format::of(ty), x) != x;
                assert!(!arguments.into_iter().chain([result]).any(is_denormal), "{operands:x?}");
            }
            result
        })
    }

    /// Evaluates it with a device's operations.
    pub fn on(&self, operands: [u64; N], device: impl FnMut(Op, Type, [u64; 3]) -> u64) -> u64 {
        self.all_on(operands, device)[self.result.index()]
    }

    /// Likewise, and gives every value.
    pub fn all_on(
        &self,
        operands: [u64; N],
        mut device: impl FnMut(Op, Type, [u64; 3]) -> u64,
    ) -> Vec<u64> {
        let mut values = vec![0; self.function.value_count()];
        for (operand, bits) in self.operands.iter().zip(operands) {
            values[operand.index()] = bits;
        }
        for (value, node) in self.function.values() {
            let argument =
                |index| node.arguments().get(index).map_or(0, |a: &Value| values[a.index()]);
            values[value.index()] = match node.op {
                Op::Parameter(_) => continue,
                Op::Constant(bits) => bits,
                Op::Input(Input::Zero) => 0,
                op => device(op, self.function[node.arguments()[0]].ty, [0, 1, 2].map(argument)),
            };
        }
        values
    }
}

pub(crate) fn flushed(format: Format, x: u64) -> u64 {
    if x & format.infinity() == 0 { x & format.sign() } else { x }
}

pub(crate) fn is_nan(format: Format, x: u64) -> bool {
    x & !format.sign() > format.infinity()
}

/// Equal bits, or two NaNs.
pub(crate) fn is_same(format: Format, a: u64, b: u64) -> bool {
    a == b || is_nan(format, a) && is_nan(format, b)
}

/// `exponent` is the biased field.
pub(crate) fn with_exponent(rng: &mut Rng, format: Format, exponent: i64) -> u64 {
    let places = format.fraction_bits();
    let sparse = (0..rng.u32(..4)).fold(0u64, |bits, _| bits | 1 << rng.u32(..places));
    let short = rng.u64(..) << rng.u32(..places);
    let fraction = [0, rng.u64(..4), !rng.u64(..4), sparse, !sparse, short, rng.u64(..)];
    let exponent = exponent.clamp(0, format.top_exponent().into()) as u64;
    let sign = rng.u64(..2) * format.sign();
    sign | exponent << places | (fraction[rng.usize(..7)] % format.smallest_normal())
}

/// Few fraction bits and telling exponents, so that ties, overflow and denormals are common.
pub(crate) fn awkward(rng: &mut Rng, format: Format) -> u64 {
    let (bias, top) = (i64::from(format.bias()), i64::from(format.top_exponent()));
    let near = [0, bias, top, rng.i64(..top), rng.i64(0..top), bias + rng.i64(-160..160)];
    let spread = [0, 2, format.fraction_bits().into()][rng.usize(..3)];
    let exponent = near[rng.usize(..6)].max(0) + rng.i64(-spread..=spread);
    with_exponent(rng, format, exponent)
}

/// Operands of a multiply-add. Often the product is at an end of the range, or the addend
/// overlaps or cancels it.
pub(crate) fn awkward_triple(rng: &mut Rng, format: Format) -> [u64; 3] {
    let [a, mut b, mut c] = [(); 3].map(|()| awkward(rng, format));
    let exponent = |x: u64| ((x & format.infinity()) >> format.fraction_bits()) as i64;
    let (bias, places) = (i64::from(format.bias()), i64::from(format.fraction_bits()));
    if rng.bool() {
        let end = [0, 0, -rng.i64(0..=places + 2), 2 * bias, 128][rng.usize(..5)] + rng.i64(-1..=1);
        b = with_exponent(rng, format, end + bias - exponent(a));
    }
    let product = exponent(a) + exponent(b) - bias;
    match rng.u32(..6) {
        0 | 1 => {
            let offset = rng.i64(-2 * places - 4..=places + 4);
            c = with_exponent(rng, format, product + offset);
        }
        2 => c = ieee::product(format, a, b) ^ format.sign() ^ rng.u64(..2),
        _ => {}
    }
    [a, b, c]
}
