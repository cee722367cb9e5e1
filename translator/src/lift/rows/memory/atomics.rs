//! What atomics make of the old value. The rules for floats are those of "Float Memory Atomics"
//! in the RDNA manuals, except where the measurements that AMD's emulator records contradict them.

use crate::interface::FaultKind;
use crate::ir::{Atomic, Builder, Space, Type, Value, Width};
use crate::lift::access::Request;
use crate::lift::context::Context;
use crate::lift::rows::bits::Order::{Signed, Unsigned};
use crate::mode;
use crate::numerics::{Floats, Format};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    /// One that devices have.
    Native(Atomic),
    Increment,
    Decrement,
    SubtractFrom,
    SubtractToZero,
    MaskOr,
    Wrap,
    /// Each word of the operand that has its top bit set is written, without that bit.
    SwapMarked,
    FloatAdd,
    FloatMin,
    FloatMax,
    /// Takes the new value, then the value expected.
    FloatCompareSwap,
}

impl Change {
    pub fn parse(name: &str) -> Option<Change> {
        use Change::*;
        Some(match name {
            "swap" | "wrxchg" => Native(Atomic::Swap),
            "cmpswap" | "cmpst" | "cmpstore" => Native(Atomic::CompareSwap),
            "add" => Native(Atomic::Add),
            "sub" => Native(Atomic::Sub),
            "smin" => Native(Atomic::MinSigned),
            "umin" => Native(Atomic::MinUnsigned),
            "smax" => Native(Atomic::MaxSigned),
            "umax" => Native(Atomic::MaxUnsigned),
            "and" => Native(Atomic::And),
            "or" => Native(Atomic::Or),
            "xor" => Native(Atomic::Xor),
            "inc" => Increment,
            "dec" => Decrement,
            "rsub" => SubtractFrom,
            "csub" => SubtractToZero,
            "mskor" => MaskOr,
            "wrap" => Wrap,
            "condxchg32" => SwapMarked,
            "fadd" | "add_f32" => FloatAdd,
            "fmin" => FloatMin,
            "fmax" => FloatMax,
            "fcmpswap" | "fcmpst" | "fcmpstore" => FloatCompareSwap,
            _ => return None,
        })
    }

    pub fn compares(self) -> bool {
        matches!(self, Change::Native(Atomic::CompareSwap) | Change::FloatCompareSwap)
    }

    pub fn operands(self) -> usize {
        if self.compares() || matches!(self, Change::MaskOr | Change::Wrap) { 2 } else { 1 }
    }

    /// Gives the old value, or zero where the request's condition does not hold.
    pub fn apply(self, cx: &mut Context, request: Request, operands: &[Value]) -> Value {
        let (ir, wave) = (cx.ir, cx.wave);
        match (self, request.space, request.width) {
            // LLVM records that the hardware drops these.
            (_, Space::Private, Width::Double) => {
                let site = (cx.offset, FaultKind::Descriptor);
                ir.fault(site, request.condition, ir.zero_extend(request.address));
                ir.u64(0)
            }
            (_, Space::Private, _) => {
                let old = wave.load(request)[0];
                wave.store(request, &[self.next(cx, request.space, old, operands)]);
                old
            }
            (Change::Native(kind), ..) => wave.atomic(request, kind, operands),
            _ => wave.update(request, |old| self.next(cx, request.space, old, operands)),
        }
    }

    pub fn next(self, cx: &mut Context, space: Space, old: Value, operands: &[Value]) -> Value {
        let (ir, a, b) = (cx.ir, operands[0], operands[operands.len() - 1]);
        match self {
            Change::Native(Atomic::Swap) => a,
            Change::Native(Atomic::CompareSwap) => ir.select(ir.eq(old, b), a, old),
            Change::Native(Atomic::Add) => ir.add(old, a),
            Change::Native(Atomic::Sub) => ir.sub(old, a),
            Change::Native(Atomic::MinSigned) => Signed.min(ir, old, a),
            Change::Native(Atomic::MinUnsigned) => Unsigned.min(ir, old, a),
            Change::Native(Atomic::MaxSigned) => Signed.max(ir, old, a),
            Change::Native(Atomic::MaxUnsigned) => Unsigned.max(ir, old, a),
            Change::Native(Atomic::And) => ir.and(old, a),
            Change::Native(Atomic::Or) => ir.or(old, a),
            Change::Native(Atomic::Xor) => ir.xor(old, a),
            Change::Increment => ir.select(ir.lt(old, a), ir.add(old, 1), 0),
            Change::Decrement => ir.min(ir.sub(old, 1), a),
            Change::SubtractFrom => ir.sub(a, old),
            Change::SubtractToZero => ir.select(ir.gt(old, a), ir.sub(old, a), 0),
            Change::MaskOr => ir.or(ir.and(old, ir.not(a)), b),
            Change::Wrap => ir.select(ir.lt(old, a), ir.add(old, b), ir.sub(old, a)),
            Change::SwapMarked => {
                let word = |half: fn(&Builder, Value) -> Value| {
                    let (old, new) = (half(ir, old), half(ir, a));
                    ir.select(ir.lt_signed(new, 0), ir.and(new, u32::MAX >> 1), old)
                };
                ir.pack(word(Builder::low), word(Builder::high))
            }
            _ => self.next_float(cx, space == Space::Local, old, [a, b]),
        }
    }

    /// MODE decides about denormals, but not about rounding or NaNs. The LDS has its own adder
    /// and comparator, which prefer the operand's NaN and flush the winner.
    fn next_float(self, cx: &mut Context, is_local: bool, old: Value, [a, b]: [Value; 2]) -> Value {
        let ir = cx.ir;
        let format = if ir.type_of(old) == Type::U64 { Format::Double } else { Format::Single };
        let (fp, keeps) = (Floats::new(ir, format), cx.mode_flag(mode::keeps_sources(format)));
        let seen = |x| if keeps { x } else { fp.flushed(x) };
        let [first, second] = if is_local { [a, old] } else { [old, a] };
        match self {
            Change::FloatAdd => {
                let flush_results = !cx.mode_flag(mode::keeps_results(format));
                let sum = Floats { flush_results, ..fp }.add(seen(old), seen(a));
                // Devices differ in the NaN that they give.
                let sum = ir.select(fp.is_nan(sum), fp.bits(format.default_nan()), sum);
                fp.unless_nan(first, fp.unless_nan(second, sum))
            }
            Change::FloatCompareSwap => ir.select(fp.equal(seen(old), seen(b)), a, old),
            _ => {
                let (low, high) = if self == Change::FloatMin { (a, old) } else { (old, a) };
                let is_better = ir.or(fp.is_nan(old), fp.precedes(seen(low), seen(high)));
                let chosen = ir.select(ir.and(is_better, ir.not(fp.is_nan(a))), a, old);
                let or_signal = |x, rest| ir.select(fp.is_signalling(x), fp.quieted(x), rest);
                or_signal(first, or_signal(second, if is_local { seen(chosen) } else { chosen }))
            }
        }
    }
}
