//! Reads sources: constants and registers, then DPP, SDWA and `op_sel`, then `abs` and `neg`, and
//! last the denormal mode.

use wavelift_decoder::{self as decoder, File, Half};

use super::{Context, Lifted};
use crate::interface::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::ir::{Type, Value};
use crate::lift::kind::{B32, B64, F16, F32, Kind};
use crate::lift::place::Lanes;
use crate::lift::wave::{EXEC, VCC};
use crate::mode::{self, Field};
use crate::numerics::{Floats, Format};
use crate::{Reason, Register};

const OPEN_CONSTANT: Reason =
    Reason::NoMeaning("the sources differ on what an inline constant gives this operand");

/// What an inline constant gives a 16-bit source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lift) enum Inline {
    Plain,
    /// Its low half, in both halves.
    Repeated,
    /// A float is the high half of its `f32`, in both halves.
    Brain,
}

impl Context<'_> {
    /// Refuses an inline float, for a source whose type leaves its bits open.
    pub fn refuse_inline_float(&mut self, index: usize) -> Lifted {
        let is_float = matches!(self.take(index)?, decoder::Value::Float(_));
        if is_float { Err(OPEN_CONSTANT) } else { Ok(()) }
    }

    /// Refuses any inline constant that has a bit set.
    pub fn refuse_inline_but_zero(&mut self, index: usize) -> Lifted {
        match self.take(index)? {
            decoder::Value::Integer(number) if number != 0 => Err(OPEN_CONSTANT),
            _ => self.refuse_inline_float(index),
        }
    }

    /// The next source, as the active lanes see it.
    pub fn read(&mut self, index: usize, kind: Kind) -> Lifted<Value> {
        let number = self.sources_read;
        let half = if self.pass == Some(Half::High) { "op_sel_hi" } else { "op_sel" };
        let is_high =
            kind.bits() == 16 && (self.modifiers.element(half, number) | self.take_half(index));
        self.sources_read += 1;

        let (ir, mut bits) = (self.ir, self.bits(index, kind, Some(number))?);
        if let Some(&selector) = ["src0_sel", "src1_sel"].get(number)
            && let Some(Field { start, width }) = self.selector(selector)?
        {
            let tracked = &mut self.operands[index];
            bits = ir.piece(bits, start, width, tracked.operand.sext);
            tracked.is_sext_applied = true;
        }
        if self.pass.is_some() {
            bits = self.with_packed_sign(number, is_high, bits);
        }
        if kind.bits() < 32 {
            bits = ir.piece(bits, if is_high { 16 } else { 0 }, kind.bits(), kind.is_signed());
        }
        if let Some(format) = kind.format().filter(|_| self.pass.is_none()) {
            let (fp, tracked) = (Floats::new(ir, format), &mut self.operands[index]);
            bits = if tracked.operand.abs { fp.magnitude(bits) } else { bits };
            bits = if tracked.operand.neg { fp.negated(bits) } else { bits };
            tracked.is_sign_applied = true;
        }
        Ok(self.by_denormal_mode(kind, bits))
    }

    /// The manuals speak only of floats, but LLVM also flips the top bit of an integer so.
    fn with_packed_sign(&mut self, number: usize, is_high: bool, word: Value) -> Value {
        let name = if self.pass == Some(Half::Low) { "neg_lo" } else { "neg_hi" };
        let sign = (Format::Half.sign() as u32) << if is_high { 16 } else { 0 };
        if self.modifiers.element(name, number) { self.ir.xor(word, sign) } else { word }
    }

    fn by_denormal_mode(&mut self, kind: Kind, bits: Value) -> Value {
        match kind {
            Kind::Float(format) if !self.mode_flag(mode::keeps_sources(format)) => {
                Floats::new(self.ir, format).flushed(bits)
            }
            _ => bits,
        }
    }

    /// The next source of a mixed-precision instruction, as an `f32`. `op_sel_hi` says whether it
    /// is an `f16`, and `op_sel` then which half. With `flushes`, no `f16` denormal is kept.
    pub fn read_mixed(&mut self, index: usize, flushes: bool) -> Lifted<Value> {
        if self.modifiers.element("op_sel_hi", self.sources_read) {
            let half = self.read(index, F16)?;
            let half =
                if flushes { Floats::new(self.ir, Format::Half).flushed(half) } else { half };
            return Ok(Floats::new(self.ir, Format::Single).convert(Format::Half, half));
        }
        self.modifiers.element("op_sel", self.sources_read);
        self.read(index, F32)
    }

    /// What the destination holds, for an instruction that accumulates into it.
    pub fn read_destination(&mut self, kind: Kind) -> Lifted<Value> {
        let mut bits = self.words(0, kind, self.relative.destination, Lanes::Active)?;
        if kind.bits() == 16 {
            // The assembler shows such a destination's `op_sel` twice, as the addend's too.
            if self.is_half(0) {
                self.modifiers.element("op_sel", 3);
            }
            let start = if self.pass == Some(Half::High) || self.take_half(0) { 16 } else { 0 };
            bits = self.ir.piece(bits, start, 16, kind.is_signed());
        }
        Ok(self.by_denormal_mode(kind, bits))
    }

    /// The next source, which must be the same in every lane.
    pub fn read_scalar(&mut self, index: usize, kind: Kind) -> Lifted<Value> {
        self.require_uniform(index)?;
        self.read(index, kind)
    }

    /// The lane that `v_writelane` is to write. M0 gives it without using the constant bus.
    pub fn read_lane_number(&mut self, index: usize) -> Lifted<Value> {
        match self.take(index)? {
            decoder::Value::Special { name: "m0", .. } => Ok(self.wave.get(Register::M0)),
            _ => self.read_scalar(index, B32),
        }
    }

    pub(super) fn mask_kind(&self) -> Kind {
        if self.ir.mask_type() == Type::U64 { B64 } else { B32 }
    }

    /// Each active lane's bit of a mask in scalar registers. A dual-issue instruction has VCC's, and
    /// does not spell it.
    pub fn read_mask(&mut self, index: usize) -> Lifted<Value> {
        if self.is_dual() {
            self.note_source(decoder::Value::Special { name: "vcc_lo", count: 1 });
            return Ok(self.wave.active_bit(self.wave.mask(VCC)));
        }
        match self.take(index)? {
            decoder::Value::Special { name, .. } if name.starts_with("src_") => {
                Err(self.bad_operand(index))
            }
            decoder::Value::Special { .. }
            | decoder::Value::Register { file: File::Scalar, .. } => {
                Ok(self.wave.active_bit(self.bits(index, self.mask_kind(), None)?))
            }
            _ => Err(self.bad_operand(index)),
        }
    }

    /// All 32 or 64 bits of an operand. `number` says which source it is.
    fn bits(&mut self, index: usize, kind: Kind, number: Option<usize>) -> Lifted<Value> {
        let (ir, wave, ty) = (self.ir, self.wave, kind.ty());
        let flag = |holds| ir.select(holds, ir.constant(ty, 1), 0);
        let source = self.take(index)?;
        self.note_source(source);
        let inline = if kind.bits() == 16 { self.inline } else { Inline::Plain };
        let twice = |half: u64| ir.u32(u32::from(half as u16) * 0x1_0001);
        Ok(match source {
            decoder::Value::Integer(number) if inline == Inline::Repeated => twice(number as u64),
            decoder::Value::Integer(number) => ir.constant(ty, i64::from(number) as u64),
            decoder::Value::Float(_)
                if kind.bits() == 16 && !wave.generation.alu.has_half_constants =>
            {
                return Err(OPEN_CONSTANT);
            }
            decoder::Value::Float(number) => match inline {
                Inline::Plain => ir.constant(ty, inline_float(number, kind)),
                Inline::Repeated => twice(inline_float(number, kind)),
                Inline::Brain => twice(Format::Single.encode(number) >> 16),
            },
            decoder::Value::Literal(word) => {
                let whole = self.instruction.whole_literal(self.first_operand + index);
                let (place, word) = whole.unwrap_or((self.literal, word));
                self.literal |= place;
                ir.constant(ty, literal(word, kind))
            }
            decoder::Value::Special { name: "src_scc", .. } => flag(wave.get(Register::Scc)),
            decoder::Value::Special { name: "src_vccz", .. } => flag(ir.eq(wave.mask(VCC), 0)),
            decoder::Value::Special { name: "src_execz", .. } => flag(ir.eq(wave.mask(EXEC), 0)),
            decoder::Value::Special { name, .. } if name.starts_with("src_") => {
                ir.constant(ty, aperture(name).ok_or_else(|| self.bad_operand(index))?)
            }
            _ => {
                let offset = number.and_then(|number| *self.relative.sources.get(number)?);
                match self.dpp.filter(|_| number == Some(0)) {
                    Some(_) if ty == Type::U64 => return Err(self.bad_operand(index)),
                    Some(dpp) => dpp.fetch(ir, self.words(index, kind, offset, Lanes::All)?),
                    None => self.words(index, kind, offset, Lanes::Active)?,
                }
            }
        })
    }

    fn words(
        &mut self,
        index: usize,
        kind: Kind,
        offset: Option<Value>,
        lanes: Lanes,
    ) -> Lifted<Value> {
        let places = self.places(index, kind.registers(), offset)?.into_iter();
        let words = places.map(|place| self.wave.read(place, lanes));
        words.reduce(|low, high| self.ir.pack(low, high)).ok_or(Reason::Opcode)
    }

    fn note_source(&mut self, source: decoder::Value<'static>) {
        use decoder::Value::{Literal, Register, Special};
        let uses_bus = match source {
            Special { name, .. } => name != "null",
            other => matches!(other, Register { file: File::Scalar, .. } | Literal(_)),
        };
        // There is one literal, however much of it each operand shows.
        let source = if let Literal(_) = source { Literal(0) } else { source };
        if uses_bus && !self.scalar_sources.contains(&source) {
            self.scalar_sources.push(source);
        }
    }

    /// What an SDWA selector chooses, if the form has it.
    pub(super) fn selector(&mut self, name: &'static str) -> Lifted<Option<Field>> {
        let Some(spelling) = self.modifiers.choice(name) else { return Ok(None) };
        let (width, number) = match spelling.rsplit(':').next() {
            Some("BYTE_0") => (8, 0),
            Some("BYTE_1") => (8, 1),
            Some("BYTE_2") => (8, 2),
            Some("BYTE_3") => (8, 3),
            Some("WORD_0") => (16, 0),
            Some("WORD_1") => (16, 1),
            Some("DWORD") => (32, 0),
            _ => return Err(Reason::Modifier(name.into())),
        };
        Ok(Some(Field::new(width * number, width)))
    }
}

/// The first or the last flat address of the LDS or of scratch memory. A 32-bit operand gets the
/// low word, as LLVM has it from the hardware.
fn aperture(name: &str) -> Option<u64> {
    let (high, low) = match name {
        "src_shared_base" => (SHARED_APERTURE, 0),
        "src_shared_limit" => (SHARED_APERTURE, u32::MAX),
        "src_private_base" => (PRIVATE_APERTURE, 0),
        "src_private_limit" => (PRIVATE_APERTURE, u32::MAX),
        _ => return None,
    };
    Some(u64::from(high) << 32 | u64::from(low))
}

/// An `f16` operand gets an `f16` below a zero high half, and a narrow integer gets the `f32`.
/// The manuals say otherwise; LLVM has this from the hardware.
fn inline_float(number: f64, kind: Kind) -> u64 {
    let by_width = if kind.bits() == 64 { Format::Double } else { Format::Single };
    kind.format().unwrap_or(by_width).encode(number)
}

/// A literal is the high word of an `f64`, and is extended to a 64-bit integer by its type.
fn literal(word: u32, kind: Kind) -> u64 {
    match kind.format() {
        Some(Format::Double) => u64::from(word) << 32,
        _ if kind.is_signed() => i64::from(word as i32) as u64,
        _ => word.into(),
    }
}
