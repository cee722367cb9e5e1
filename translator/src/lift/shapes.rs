//! The forms that ALU instructions take. A shape reads the sources and writes the results, so
//! that a row says only what lies between.

use super::context::{Context, Lifted};
use super::kind::{B32, Kind};
use super::wave::EXEC;
use crate::ir::{Builder, Value};
use crate::numerics::{Floats, Format};
use crate::{Register, mode};

/// A result, and a carry or the next SCC.
pub(super) type Flagged = (Value, Value);

/// What `clamp` makes of a result and its carry.
pub(super) type Saturation = fn(&Builder, Flagged) -> Value;

pub(super) const TO_MOST: Saturation =
    |ir, (sum, carry)| ir.select(carry, ir.constant(ir.type_of(sum), u64::MAX), sum);
pub(super) const TO_ZERO: Saturation = |ir, (rest, borrow)| ir.select(ir.not(borrow), rest, 0);

impl Context<'_> {
    pub fn sources<const N: usize>(
        &mut self,
        first: usize,
        kinds: [Kind; N],
    ) -> Lifted<[Value; N]> {
        let mut values = [Value::default(); N];
        for (index, kind) in kinds.into_iter().enumerate() {
            values[index] = self.read(first + index, kind)?;
        }
        Ok(values)
    }

    /// A destination, then the sources. SCC is left alone.
    pub fn mixed<const N: usize>(
        &mut self,
        result: Kind,
        sources: [Kind; N],
        meaning: impl FnOnce(&Builder, [Value; N]) -> Value,
    ) -> Lifted {
        let value = meaning(self.ir, self.sources(1, sources)?);
        self.write(0, result, value)
    }

    /// As `mixed`, with operands that are all of one kind.
    pub fn plain<const N: usize>(
        &mut self,
        kind: Kind,
        meaning: impl FnOnce(&Builder, [Value; N]) -> Value,
    ) -> Lifted {
        self.mixed(kind, [kind; N], meaning)
    }

    /// As `plain`, for a result that cannot overflow, so that `clamp` changes nothing.
    pub fn bounded<const N: usize>(
        &mut self,
        kind: Kind,
        meaning: impl FnOnce(&Builder, [Value; N]) -> Value,
    ) -> Lifted {
        self.modifiers.accept("clamp");
        self.plain(kind, meaning)
    }

    /// As `mixed`, for integers that wrap, or with `clamp` saturate. Then `meaning` gets them in 64
    /// bits, where it is exact.
    pub fn saturating<const N: usize>(
        &mut self,
        result: Kind,
        sources: [Kind; N],
        meaning: impl FnOnce(&Builder, [Value; N]) -> Value,
    ) -> Lifted {
        let (exact, values) = (self.exact(), self.sources(1, sources)?);
        let values = std::array::from_fn(|n| exact.widen(values[n], sources[n].is_signed()));
        self.write(0, result, exact.narrow(meaning(self.ir, values), result))
    }

    /// A scalar instruction that also sets SCC.
    pub fn with_scc<const N: usize>(
        &mut self,
        result: Kind,
        sources: [Kind; N],
        meaning: impl FnOnce(&Builder, [Value; N]) -> Flagged,
    ) -> Lifted {
        let (value, scc) = meaning(self.ir, self.sources(1, sources)?);
        self.wave.set(Register::Scc, scc);
        self.write(0, result, value)
    }

    /// A scalar instruction that sets SCC to whether its result is not zero.
    pub fn nonzero<const N: usize>(
        &mut self,
        result: Kind,
        sources: [Kind; N],
        meaning: impl FnOnce(&Builder, [Value; N]) -> Value,
    ) -> Lifted {
        self.with_scc(result, sources, |ir, sources| {
            let value = meaning(ir, sources);
            (value, ir.ne(value, 0))
        })
    }

    /// Combines a source with as much of EXEC into the next EXEC, and saves the old one.
    pub fn save_exec(&mut self, kind: Kind, meaning: fn(&Builder, [Value; 2]) -> Value) -> Lifted {
        self.change_exec(kind, meaning, |old, _| old)
    }

    /// As `save_exec`, but saves the new one.
    pub fn copy_exec(&mut self, kind: Kind, meaning: fn(&Builder, [Value; 2]) -> Value) -> Lifted {
        self.change_exec(kind, meaning, |_, new| new)
    }

    fn change_exec(
        &mut self,
        kind: Kind,
        meaning: fn(&Builder, [Value; 2]) -> Value,
        saved: fn(Value, Value) -> Value,
    ) -> Lifted {
        let (ir, [low, high]) = (self.ir, EXEC.map(|half| self.wave.get(half)));
        let old = if kind == B32 { low } else { ir.pack(low, high) };
        let new = meaning(ir, [self.read(1, kind)?, old]);
        self.write(0, kind, saved(old, new))?;
        self.wave.set_mask(EXEC, new);
        self.wave.set(Register::Scc, ir.ne(new, 0));
        Ok(())
    }

    /// A scalar register and a signed 16-bit constant, with the result in that register.
    pub fn with_constant(&mut self, meaning: impl FnOnce(&Builder, [Value; 2]) -> Value) -> Lifted {
        let constant = self.ir.u32(self.immediate(1)? as i16 as u32);
        let value = meaning(self.ir, [self.read_destination(B32)?, constant]);
        self.write(0, B32, value)
    }

    /// A vector destination, a mask of carries, then the sources.
    pub fn with_carry<const N: usize>(
        &mut self,
        (result, saturation): (Kind, Saturation),
        sources: [Kind; N],
        meaning: impl FnOnce(&Builder, [Value; N]) -> Flagged,
    ) -> Lifted {
        let (mut value, carry) = meaning(self.ir, self.sources(2, sources)?);
        if self.modifiers.flag("clamp") {
            value = saturation(self.ir, (value, carry));
        }
        self.write_flagged(result, (value, carry))
    }

    pub fn write_flagged(&mut self, kind: Kind, (value, flag): Flagged) -> Lifted {
        // The mask may be EXEC, which must not change before the destination is written.
        self.write(0, kind, value)?;
        self.write_mask(1, self.mask_of(flag))
    }

    /// As `with_carry`, for two words and a mask of incoming carries.
    pub fn carry_chain(
        &mut self,
        saturation: Saturation,
        meaning: impl FnOnce(&Builder, [Value; 3]) -> Flagged,
    ) -> Lifted {
        let carry = self.read_mask(4)?;
        self.with_carry((B32, saturation), [B32; 2], |ir, [a, b]| meaning(ir, [a, b, carry]))
    }

    /// The float format that the opcode's name ends in, so that one row serves all three.
    pub fn format(&self) -> Format {
        match self.opcode.name().rsplit('_').next() {
            Some("f16") => Format::Half,
            Some("f64") => Format::Double,
            _ => Format::Single,
        }
    }

    /// Floats of the opcode's format, rounded and flushed as MODE says.
    pub fn float<const N: usize>(
        &mut self,
        meaning: impl FnOnce(Floats, [Value; N]) -> Value,
    ) -> Lifted {
        let fp = self.floats(self.format());
        self.plain(Kind::Float(fp.format), |_, sources| meaning(fp, sources))
    }

    /// As `mixed`, for a function of one float that gives a NaN back, quieted and no narrower.
    pub fn function<const N: usize>(
        &mut self,
        result: Kind,
        sources: [Kind; N],
        meaning: impl FnOnce([Value; N]) -> Value,
    ) -> Lifted {
        let keeps = self.wave.generation.alu.keeps_signalling && !self.mode_flag(mode::IEEE);
        self.mixed(result, sources, |ir, values| {
            let value = meaning(values);
            let Some((from, to)) = sources[0].format().zip(result.format()).filter(|_| keeps)
            else {
                return value;
            };
            let quiet = ir.constant(to.ty(), to.quiet());
            let nan = if from == to { values[0] } else { ir.xor(value, quiet) };
            ir.select(Floats::new(ir, from).is_signalling(values[0]), nan, value)
        })
    }

    /// As `function`, in the opcode's format, for a result that needs no rounding and is no denormal.
    pub fn unrounded(&mut self, meaning: impl FnOnce(Floats, [Value; 1]) -> Value) -> Lifted {
        let (fp, kind) = (Floats::new(self.ir, self.format()), Kind::Float(self.format()));
        self.function(kind, [kind], |sources| meaning(fp, sources))
    }

    /// As `float`, with the destination as a third source.
    pub fn accumulate(&mut self, meaning: impl FnOnce(Floats, [Value; 3]) -> Value) -> Lifted {
        let addend = self.read_destination(Kind::Float(self.format()))?;
        self.float(|fp, [a, b]| meaning(fp, [a, b, addend]))
    }

    /// The third source, or the destination in the forms that have only two.
    pub fn read_addend(&mut self, kind: Kind) -> Lifted<Value> {
        if self.operand_count() > 3 { self.read(3, kind) } else { self.read_destination(kind) }
    }

    /// Floats into an integer. `omod` does not apply to one, and `clamp` only controls an exception.
    pub fn integer_result<const N: usize>(
        &mut self,
        result: Kind,
        sources: [Kind; N],
        meaning: impl FnOnce(&Builder, [Value; N]) -> Value,
    ) -> Lifted {
        ["omod", "clamp"].into_iter().for_each(|name| self.modifiers.accept(name));
        self.mixed(result, sources, meaning)
    }
}

impl<'a> Context<'a> {
    /// Takes `clamp` for an integer result.
    pub fn exact(&mut self) -> Exact<'a> {
        Exact { ir: self.ir, saturates: self.modifiers.flag("clamp") }
    }
}

/// Integer arithmetic that wraps in 32 bits, or works in 64 and then saturates.
#[derive(Clone, Copy)]
pub(super) struct Exact<'a> {
    ir: &'a Builder,
    saturates: bool,
}

impl Exact<'_> {
    pub fn widen(self, word: Value, signed: bool) -> Value {
        if self.saturates { self.ir.extend(word, signed) } else { word }
    }

    pub fn narrow(self, value: Value, kind: Kind) -> Value {
        let (least, most) = kind.range();
        if self.saturates { self.ir.low(self.ir.saturate(value, least, most)) } else { value }
    }
}
