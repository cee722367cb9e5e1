//! Correctly rounded roots and reciprocals of ordinary numbers, in the device's floats.
//!
//! A device that rounds its own correctly uses those. For one that only fuses, the refinements of
//! singles here give the right result for every significand, from any estimate within four units in
//! the last place.

use super::hide;
use super::usual::fuses_normals;
use crate::ir::{Op, Type, Value};
use crate::numerics::{Floats, Format};
use crate::profile::Profile;

/// Its methods take and give IR floats.
#[derive(Clone, Copy)]
pub(super) struct Refiner<'a> {
    pub fp: Floats<'a>,
    pub profile: &'a Profile,
}

impl Refiner<'_> {
    pub fn fma(&self, a: Value, b: Value, c: Value) -> Value {
        self.fp.ir.op(Op::NormalMulAdd, self.fp.ir.type_of(a), &[a, b, c])
    }

    /// `c - a * b`.
    pub fn rest(&self, a: Value, b: Value, c: Value) -> Value {
        self.fma(self.negated(a), b, c)
    }

    fn negated(&self, x: Value) -> Value {
        self.fp.ir.bitcast(self.fp.negated(self.fp.ir.bitcast(x)))
    }

    pub fn number(&self, x: f64) -> Value {
        self.fp.ir.bitcast(self.fp.constant(x))
    }

    /// A driver that knew the divisor might multiply by its reciprocal.
    pub fn divide(&self, a: Value, b: Value) -> Value {
        let ir = self.fp.ir;
        let b = if self.profile.is_fast { b } else { hide(ir, b) };
        ir.op(Op::NativeDivide, ir.type_of(a), &[a, b])
    }

    /// Two steps of Newton's method. They come from below, so a little more takes the one
    /// significand that they leave on a tie past it.
    pub fn reciprocal(&self, x: Value) -> Value {
        let (ir, one) = (self.fp.ir, self.number(1.0));
        if self.profile.divides_exactly(self.fp.format) {
            return self.divide(one, x);
        }
        let estimate = ir.unary(Op::ReciprocalEstimate, x);
        let near = self.fma(estimate, self.rest(x, estimate, one), estimate);
        let error = ir.normal_add(self.rest(x, near, one), self.number(1.125 * 2f64.powi(-48)));
        self.fma(near, error, near)
    }

    /// A step of Goldschmidt's method, and a correction by the remainder. `positive` is the bits of
    /// `x`, or of any number if that is zero. The slope is kept negative, since a negated operand of
    /// `Fma` costs NVIDIA an instruction.
    pub fn square_root(&self, x: Value, positive: Value) -> Value {
        let (ir, half) = (self.fp.ir, self.number(0.5));
        let estimate = ir.unary(Op::ReciprocalRootEstimate, ir.bitcast(positive));
        let [root, slope] = [x, self.number(-0.5)].map(|factor| ir.normal_mul(factor, estimate));
        let error = self.fma(root, slope, half);
        let [root, slope] = [root, slope].map(|it| self.fma(it, error, it));
        self.fma(self.fma(root, root, self.negated(x)), slope, root)
    }

    /// A step of Newton's method, and a second with the error of its product kept. It also gives
    /// whether that can be trusted, as for a single it always can.
    pub fn reciprocal_root(&self, x: Value) -> Option<(Value, Value)> {
        let (Floats { ir, format, .. }, number) = (self.fp, |it| self.number(it));
        if !fuses_normals(self.profile, format) {
            // No root of a single lies so near a tie that rounding twice would matter.
            let wide = (format == Format::Single).then(|| ir.op(Op::Widen, Type::F64, &[x]))?;
            let root = ir.unary(Op::NativeRoot, wide);
            return Some((
                ir.op(Op::Narrow, Type::F32, &[self.divide(ir.f64(1.0), root)]),
                ir.bool(true),
            ));
        }
        let estimate = ir.unary(Op::ReciprocalRootEstimate, x);
        let excess = self.fma(ir.normal_mul(x, estimate), estimate, number(-1.0));
        let near = self.fma(ir.normal_mul(number(-0.5), estimate), excess, estimate);
        let root = ir.normal_mul(x, near);
        let lost = self.fma(x, near, self.negated(root));
        let excess = self.fma(lost, near, self.fma(root, near, number(-1.0)));
        let step = ir.normal_mul(near, excess);
        if format == Format::Single {
            return Some((
                self.fma(self.fma(excess, number(0.375), number(-0.5)), step, near),
                ir.bool(true),
            ));
        }
        // Doubles are too many to try, so a slightly different step has to round alike.
        let [less, more] =
            [-1.0, 1.0].map(|side| self.fma(number(side * 2f64.powi(-46) - 0.5), step, near));
        let size = ir.bitcast(self.fp.magnitude(ir.bitcast(excess)));
        Some((less, ir.and(ir.feq(less, more), ir.flt(size, number(2f64.powi(-50))))))
    }
}
