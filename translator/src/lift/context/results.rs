//! Writes results: `omod`, then `clamp`, then the place in the register, and last the lanes.

use wavelift_decoder::{Half, Opcode};

use super::{Context, Lifted};
use crate::Reason;
use crate::ir::{Op, Type, Value};
use crate::lift::kind::{B32, Kind};
use crate::lift::place::{Lanes, Place};
use crate::lift::rows;
use crate::mode::{self, Field};
use crate::numerics::{Floats, Format, Rounding};

impl Context<'_> {
    /// Writes a destination: a scalar one, or the active lanes of a vector one.
    pub fn write(&mut self, index: usize, kind: Kind, value: Value) -> Lifted {
        let is_high = kind.bits() == 16
            && self.pass.is_none()
            && (self.modifiers.element("op_sel", self.sources_read) | self.take_half(index));
        self.write_half(index, kind, if is_high { Half::High } else { Half::Low }, value)
    }

    /// As `write`, with the half that a 16-bit result goes to.
    pub fn write_half(&mut self, index: usize, kind: Kind, half: Half, value: Value) -> Lifted {
        let ir = self.ir;
        let mut bits = self.with_output_modifiers(kind, value)?;
        if kind.bits() == 16 {
            bits = ir.piece(bits, 0, 16, false);
        }
        let kind = match (self.pass, self.low_result) {
            (None, _) => kind,
            (Some(_), Some(low)) => {
                bits = ir.join_halves(low, bits);
                B32
            }
            (Some(_), None) => {
                self.low_result = Some(bits);
                return Ok(());
            }
        };
        let places = self.places(index, kind.registers(), self.relative.destination)?;
        let (wave, first) = (self.wave, places[0]);
        let old = || wave.read(first, Lanes::Active);
        if let Some(Field { start, width }) = self.selector("dst_sel")? {
            let padded = |signed| ir.shl(ir.piece(bits, 0, width, signed), start);
            bits = match self.modifiers.choice("dst_unused").and_then(|it| it.rsplit(':').next()) {
                Some("UNUSED_PAD") => padded(false),
                Some("UNUSED_SEXT") => padded(true),
                Some("UNUSED_PRESERVE") => ir.replace_piece(old(), start, width, bits),
                _ => return Err(Reason::Modifier("dst_unused".into())),
            };
        } else if kind.bits() == 16
            && (self.modifiers.has("op_sel") || (wave.generation.alu.keeps_high_half)(self.opcode))
        {
            bits = ir.replace_piece(old(), if half == Half::High { 16 } else { 0 }, 16, bits);
        }
        for (place, word) in places.into_iter().zip(ir.words(bits)) {
            self.write_place(place, word);
        }
        Ok(())
    }

    fn write_place(&mut self, place: Place, word: Value) {
        if let Some(deferred) = &mut self.deferred {
            return deferred.push((place, word));
        }
        let kept = |writes| self.ir.select(writes, word, self.wave.read(place, Lanes::Active));
        self.wave.write(place, Lanes::Active, self.dpp.map_or(word, |dpp| kept(dpp.writes)));
    }

    /// A mask with zero for each lane that is inactive or that DPP leaves out.
    pub fn mask_of(&self, condition: Value) -> Value {
        let condition = self.dpp.map_or(condition, |dpp| self.ir.and(dpp.writes, condition));
        self.ir.ballot(self.ir.and(self.wave.active(), condition))
    }

    pub fn write_mask(&mut self, index: usize, mask: Value) -> Lifted {
        self.require_uniform(index)?;
        let places = self.places(index, self.mask_kind().registers(), None)?;
        for (place, word) in places.into_iter().zip(self.ir.words(mask)) {
            self.wave.write(place, Lanes::All, word);
        }
        Ok(())
    }

    /// Lifts a packed instruction, as the row of `opcode` for each half.
    pub fn packed(&mut self, opcode: Opcode) -> Lifted {
        self.opcode = opcode;
        self.each_half(rows::lift).map(drop)
    }

    /// Calls `pass` for the low halves of the sources, and again for the high ones.
    pub fn each_half<T>(&mut self, pass: impl Fn(&mut Self) -> Lifted<T>) -> Lifted<[T; 2]> {
        let mut run = |half| {
            (self.pass, self.sources_read) = (Some(half), 0);
            pass(self)
        };
        let results = [run(Half::Low)?, run(Half::High)?];
        self.pass = None;
        Ok(results)
    }

    /// `omod` and `clamp`, for a float.
    pub fn with_output_modifiers(&mut self, kind: Kind, mut value: Value) -> Lifted<Value> {
        let Some(format) = kind.format() else { return Ok(value) };
        let power = match self.modifiers.choice("omod") {
            None | Some("") => 0,
            Some("mul:2") => 1,
            Some("mul:4") => 2,
            Some("div:2") => -1,
            Some(_) => return Err(Reason::Modifier("omod".into())),
        };
        if power != 0
            && !self.mode_flag(mode::IEEE)
            && (kind == Kind::Unflushed(format) || !self.mode_flag(mode::keeps_results(format)))
        {
            let mut fp = self.floats(format);
            // The unit that approximates knows no other rounding.
            if self.effect.is_approximate && format != Format::Double {
                fp.rounding = Rounding::NearestEven;
            }
            value = scaled(fp, value, power);
        }
        if self.modifiers.flag("clamp") {
            value = self.clamped(format, value);
        }
        Ok(value)
    }

    /// Into [+0, 1].
    fn clamped(&mut self, format: Format, x: Value) -> Value {
        let (ir, fp) = (self.ir, Floats::new(self.ir, format));
        if fp.is_fast() {
            let above = ir.op(Op::NativeMax, Type::F32, &[ir.bitcast(x), ir.f32(0.0)]);
            return ir.bitcast(ir.op(Op::NativeMin, Type::F32, &[above, ir.f32(1.0)]));
        }
        // As integers, negative numbers and NaNs are above infinity.
        let is_positive = ir.lt(x, fp.bits(format.infinity() + 1));
        let number = ir.select(is_positive, ir.min(x, fp.constant(1.0)), 0);
        if self.mode_flag(mode::DX10_CLAMP) { number } else { ir.select(fp.is_nan(x), x, number) }
    }
}

/// `omod` changes the exponent of the rounded result. It makes +0 of a zero or a denormal, but a
/// number that it makes too small keeps its sign.
pub(in crate::lift) fn scaled(fp: Floats, x: Value, power: i32) -> Value {
    let (ir, format) = (fp.ir, fp.format);
    if fp.is_fast() {
        return fp.mul(x, fp.constant(2f64.powi(power)));
    }
    if format == Format::Single && power > 0 && fp.rounding == Rounding::NearestEven {
        // The product of a normal number is exact, or overflows as it should.
        let product = ir.bitcast(ir.normal_mul(ir.bitcast(x), ir.f32(2f32.powi(power))));
        let is_tiny = fp.less(fp.magnitude(x), fp.bits(format.smallest_normal()));
        return ir.select(is_tiny, fp.bits(0), ir.select(fp.equal(x, x), product, x));
    }
    let step = i64::from(power) * format.smallest_normal() as i64;
    let (magnitude, infinity) =
        (ir.add(fp.magnitude(x), fp.bits(step as u64)), fp.bits(format.infinity()));
    let number = ir.or(fp.sign(x), magnitude);
    let number = match power {
        ..0 => fp.flushed(number),
        _ => ir.select(ir.lt(magnitude, infinity), number, fp.overflow(fp.sign(x))),
    };
    let finite = ir.select(fp.is_zero_or_denormal(x), fp.bits(0), number);
    ir.select(ir.lt(fp.magnitude(x), infinity), finite, x)
}
