//! The sources of a vector instruction: their values, where they come from, and their modifiers.

use fastrand::Rng;

use super::case::{Case, Registers};
use super::form::{Crossing, Encoding, Form};
use super::real::{self, NEAREST};
use super::row::{Quirk, Row};
use super::values::{Class, Type, ones, signed};

/// Bits of a register, as SDWA or `op_sel` picks them.
#[derive(Clone, Copy, PartialEq)]
pub struct Piece {
    pub first: u32,
    pub width: u32,
}

impl Piece {
    pub const WHOLE: Piece = Piece { first: 0, width: 128 };

    pub fn half(is_high: bool) -> Piece {
        Piece { first: 16 * u32::from(is_high), width: 16 }
    }

    /// Mostly one that suits the type.
    pub fn random(kind: Type, rng: &mut Rng) -> Piece {
        let suitable = kind.is_float().then_some(kind.width).filter(|_| rng.u8(..4) > 0);
        match suitable.unwrap_or(8 << rng.u8(..3)) {
            32 => Piece::WHOLE,
            width => Piece { first: width * rng.u32(..32 / width), width },
        }
    }

    pub fn suffix(self) -> &'static str {
        if self.first > 0 { ".h" } else { ".l" }
    }

    pub fn name(self) -> String {
        match self.width {
            8 => format!("BYTE_{}", self.first / 8),
            16 => format!("WORD_{}", self.first / 16),
            _ => "DWORD".into(),
        }
    }
}

#[derive(Clone)]
pub struct Source {
    pub kind: Type,
    text: String,
    /// If they are vector registers.
    pub registers: Option<Registers>,
    pub lanes: Vec<u128>,
    /// The second of each is for the high half of a packed source.
    pub pieces: [Piece; 2],
    pub negates: [bool; 2],
    pub abs: bool,
    /// Its bit of `neg_lo`, where that says that it is signed.
    pub is_signed: bool,
    sext: bool,
    /// Its signs are spelled in `neg_lo` and `neg_hi`.
    is_listed: bool,
    /// It is spelled as half of a register.
    is_half: bool,
}

impl Source {
    pub fn new(kind: Type, text: String, lanes: Vec<u128>) -> Source {
        let pieces =
            if kind.is_packed { [false, true].map(Piece::half) } else { [Piece::WHOLE; 2] };
        let negates = [false; 2];
        Source {
            kind,
            text,
            registers: None,
            lanes,
            pieces,
            negates,
            abs: false,
            is_signed: false,
            sext: false,
            is_listed: false,
            is_half: false,
        }
    }

    pub fn spell(&self) -> String {
        let [abs, neg] = [self.abs, self.negates[0]].map(|is_set| is_set && !self.is_listed);
        let wrappers = [(self.sext, "sext"), (abs, "abs"), (neg, "neg")];
        let used = wrappers.into_iter().filter(|(is_used, _)| *is_used);
        let half = if self.is_half { self.pieces[0].suffix() } else { "" };
        used.fold(self.text.clone() + half, |text, (_, name)| format!("{name}({text})"))
    }

    /// One element of the register's bits, after the modifiers.
    pub fn element(&self, bits: u128, half: usize) -> i128 {
        let Piece { first, width } = self.pieces[half];
        let mut bits = bits >> first & ones(width);
        if self.sext {
            bits = signed(bits as i128, width) as u128;
        }
        let sign = 1 << (self.kind.width - 1);
        bits &= if self.abs { !sign } else { u128::MAX };
        self.kind.number(if self.negates[half] { bits ^ sign } else { bits })
    }

    fn modify(&mut self, row: &Row, form: &Form, is_half: bool, rng: &mut Rng) {
        let (kind, encoding) = (self.kind, form.encoding);
        if kind.is_packed && row.is(Quirk::PlainPairs) {
            return;
        }
        (self.is_listed, self.is_half) = (form.has("neg_lo"), is_half && self.registers.is_some());
        self.is_signed = row.is(Quirk::ListsSignedness) && kind.class == Class::Bits && rng.bool();
        let is_encoded = encoding != Encoding::Short || form.crossing == Some(Crossing::Dpp);
        // LLVM has no syntax for a sign modifier on a double's literal.
        let is_spelled = kind.width < 64 || !self.text.starts_with("lit");
        // LLVM folds a float's negation into packed integer instructions too.
        let has_sign = kind.is_float() || kind.is_packed || kind.class == Class::Brain;
        if has_sign && is_encoded && is_spelled && !row.is(Quirk::NoSigns) {
            self.negates = [(); 2].map(|()| rng.u8(..3) == 0);
            // Beside a vector result, the mask's register takes the place of these bits.
            let has_bit = !(row.has("M") && row.result.is_some());
            let has_list = row.is(Quirk::ListsAbs) && !kind.is_packed;
            self.abs = rng.u8(..4) == 0 && if self.is_listed { has_list } else { has_bit };
        }
        if encoding == Encoding::Sdwa {
            self.pieces[0] = Piece::random(kind, rng);
            // LLVM cannot parse `sext` on a constant exponent of `v_ldexp_f16`.
            let is_parsed = self.registers.is_some() || !row.names.contains("ldexp");
            self.sext = !kind.is_float() && is_parsed && rng.bool();
        } else if (form.has("op_sel") || self.is_half) && kind.width == 16 {
            // The manual is unclear on the high half of such a constant.
            let is_open = row.is(Quirk::PlainPairs) && self.registers.is_none();
            self.pieces = [(); 2].map(|()| Piece::half(!is_open && rng.bool()));
        }
    }
}

/// For one lane. Later sources are sometimes close to earlier ones, or to their product.
fn samples(kinds: &[Type], rng: &mut Rng) -> Vec<u128> {
    let mut values: Vec<u128> = Vec::new();
    for (index, &kind) in kinds.iter().enumerate() {
        let other = rng.usize(..index.max(1));
        let value = match rng.u8(..8) {
            0 if index > 0 && kinds[other].width == kind.width => kind.near(values[other], rng),
            1 if index == 2 && kinds.iter().all(|kind| kind.is_float()) => {
                let [a, b] = [0, 1].map(|n| kinds[n].format().with_bits(values[n] as u64));
                kind.near(kind.format().narrow(real::product(a, b), NEAREST).bits.into(), rng)
            }
            _ => kind.sample(rng),
        };
        values.push(value);
    }
    values
}

/// Every source that the instruction spells, within the limits of the constant bus.
pub fn random(row: &Row, form: &Form, case: &mut Case, rng: &mut Rng) -> Vec<Source> {
    let (machine, encoding) = (case.machine, form.encoding);
    let kind_of = |&(kind, _): &(Type, bool)| match row.is(Quirk::Mixed) && rng.bool() {
        true => Type::parse("f16"),
        false => kind,
    };
    let kinds: Vec<_> = row.sources.iter().map(kind_of).collect();
    let values: Vec<_> = (0..machine.lanes).map(|_| samples(&kinds, rng)).collect();

    let has_constant = row.sources.iter().any(|(_, is_constant)| *is_constant);
    let mut bus = if machine.major() < 10 || row.is(Quirk::OneScalar) { 1 } else { 2 };
    bus -= u8::from(has_constant) + u8::from(row.has("K") || row.has("vcc"));
    let is_long = matches!(encoding, Encoding::Vop3 | Encoding::Vop3p);
    let takes_literal = encoding == Encoding::Short || is_long && machine.major() >= 10;
    let mut takes_literal =
        takes_literal && !has_constant && !row.is(Quirk::Mixed) && form.crossing.is_none();
    let halves = &form.halves[form.halves.len() - kinds.len() - usize::from(row.has("K"))..];

    let mut sources: Vec<Source> = Vec::new();
    for (index, &kind) in kinds.iter().enumerate() {
        let lanes: Vec<_> = values.iter().map(|lane| lane[index]).collect();
        let uniform = |(text, value)| Source::new(kind, text, vec![value; machine.lanes]);
        let is_free = match encoding {
            _ if form.crossing.is_some() => index == 2,
            Encoding::Sdwa => machine.major() >= 9,
            _ => is_long || index == 0,
        };
        let is_free = is_free && kind.width <= 64;
        // For a half on gfx700, LLVM folds a constant's sign modifier into a literal.
        let takes_inline = is_free && !(is_long && machine.major() == 7 && kind.width == 16);
        let twin = sources.iter().find(|other| other.kind == kind && other.registers.is_some());
        let mut source = match rng.u8(..14) {
            _ if row.sources[index].1 => {
                let value = lanes[0] & ones(kind.width);
                uniform((format!("{value:#x}"), value))
            }
            0 | 1 if is_free && row.is(Quirk::NoInlineFloats) => uniform(kind.inline_integer(rng)),
            0 | 1 if is_free && row.is(Quirk::RepeatsConstants) => {
                // Only by its bits does the assembler take it for an inline constant, so the
                // tables have no floats here.
                let bits = rng.u128(..=64) * 0x1_0001;
                uniform((format!("{bits:#x}"), bits))
            }
            0 | 1 if takes_inline && !(kind.is_packed && row.is(Quirk::PlainPairs)) => {
                uniform(kind.constant(machine, false, rng))
            }
            2 if is_free && bus > 0 => {
                bus -= 1;
                uniform((case.scalar(kind.registers(), lanes[0]).to_string(), lanes[0]))
            }
            3 if is_free && bus > 0 && takes_literal => {
                (bus, takes_literal) = (bus - 1, false);
                let (text, bits) = kind.literal(rng);
                // LLVM does not parse `lit` in the short forms that take pairs.
                uniform((
                    if row.names.contains("dot2") || row.is(Quirk::NoSigns) {
                        format!("{bits:#x}")
                    } else {
                        text
                    },
                    bits,
                ))
            }
            4 if twin.is_some() => twin.unwrap().clone(),
            _ => {
                let registers = case.vector(kind.registers(), &lanes);
                Source {
                    registers: Some(registers),
                    ..Source::new(kind, registers.to_string(), lanes)
                }
            }
        };
        source.modify(row, form, halves[index], rng);
        sources.push(source);
    }
    if row.is(Quirk::Tied) {
        sources[0] = sources[rng.usize(1..3)].clone();
    }
    sources
}
