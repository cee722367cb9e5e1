//! What becomes of a vector result: `omod`, `clamp`, and its place in the register.

use fastrand::Rng;
use rustc_apfloat::Float as _;

use super::form::{Encoding, Form};
use super::real::{F64, Float, NEAREST, Rules};
use super::row::{In, Out, Quirk, Row};
use super::source::Piece;
use super::values::{Type, ones, signed};
use crate::support::Machine;

/// What the rest of the register gets, by SDWA's names.
#[derive(Clone, Copy, PartialEq)]
enum Unused {
    Pad,
    Sext,
    Preserve,
}

pub struct Output {
    clamps: bool,
    /// The power of two that `omod` asks for.
    scale: i32,
    pub piece: Piece,
    unused: Unused,
}

impl Output {
    pub const PLAIN: Output =
        Output { clamps: false, scale: 0, piece: Piece::WHOLE, unused: Unused::Pad };

    pub fn random(row: &Row, form: &Form, machine: Machine, rng: &mut Rng) -> Output {
        let has_range = !row.is(Quirk::Unclamped);
        let has_scale = form.has("omod") && (has_range || row.is(Quirk::IgnoresOmod));
        let mut output = Output {
            clamps: form.has("clamp") && has_range && rng.u8(..3) == 0,
            scale: if has_scale && rng.bool() { rng.i32(-1..=2) } else { 0 },
            ..Output::PLAIN
        };
        let Some(kind) = row.result else { return output };
        if form.encoding == Encoding::Sdwa {
            // The assembler lets `v_mac` write only whole registers.
            output.piece = if row.has("D") { Piece::WHOLE } else { Piece::random(kind, rng) };
            output.unused = [Unused::Pad, Unused::Sext, Unused::Preserve][rng.usize(..3)];
        } else if kind.width == 16 && !kind.is_packed {
            let selects = form.has("op_sel") && form.encoding == Encoding::Vop3 || form.halves[0];
            output.piece = Piece::half(selects && rng.bool() || row.is(Quirk::WritesHigh));
            let keeps = machine.major() == 9 && row.is(Quirk::KeepsHalf);
            if keeps || machine.major() >= 10 || form.has("op_sel") {
                output.unused = Unused::Preserve;
            }
        }
        output
    }

    pub fn spell(&self, form: &Form) -> String {
        let clamp = if self.clamps { " clamp" } else { "" };
        let omod = [" div:2", "", " mul:2", " mul:4"][(self.scale + 1) as usize];
        let unused = ["PAD", "SEXT", "PRESERVE"][self.unused as usize];
        match form.has("dst_sel") {
            true => {
                format!("{clamp}{omod} dst_sel:{} dst_unused:UNUSED_{unused}", self.piece.name())
            }
            false => format!("{clamp}{omod}"),
        }
    }

    /// One element after `omod` and `clamp`, and its open bits.
    pub fn modify(&self, row: &Row, kind: Type, lane: In, out: Out) -> [u128; 2] {
        if !kind.is_float() {
            let value = if self.clamps { kind.saturate(out.value) } else { out.value };
            return [value as u128 & ones(kind.width), out.open];
        }
        let x = self.scaled(row, lane, kind.format().with_bits(out.value as u64));
        let [zero, one] = [x.zeroed().abs(), x.format.nearest(1.0)];
        let x = match () {
            () if !self.clamps || row.is(Quirk::IgnoresClamp) => x,
            () if x.is_nan() && !lane.mode.clamps_nan() => x,
            () if x.is_nan() || x.is_negative() => zero,
            () if x.bits > one.bits => one,
            () => x,
        };
        [x.bits.into(), if x.is_nan() { out.open } else { 0 }]
    }

    /// As captured on cards: it scales the rounded result, and makes any zero or denormal +0.
    fn scaled(&self, row: &Row, lane: In, x: Float) -> Float {
        let rules = lane.rules();
        let always =
            row.is(Quirk::AlwaysScales) || row.is(Quirk::MayAlwaysScale) && lane.reading >= 3;
        let acts = !lane.mode.is_ieee() && (rules.flush || always);
        // No capture shows a double's overflow.
        let is_nearest = row.is(Quirk::RoundsToNearest) && (x.format != F64 || lane.reading == 0);
        let round = if is_nearest { NEAREST } else { rules.round };
        match x.exponent() {
            _ if !acts || self.scale == 0 || !x.is_finite() => x,
            0 => x.zeroed().abs(),
            exponent if exponent + self.scale <= 0 => x.zeroed(),
            _ => x.format.round(x.wide().scalbn(self.scale), Rules { round, ..rules }),
        }
    }

    /// The whole register.
    pub fn place(&self, value: u128, old: u128) -> u128 {
        let Piece { first, width } = self.piece;
        let piece = value & ones(width);
        match self.unused {
            _ if self.piece == Piece::WHOLE => value,
            Unused::Pad => piece << first,
            Unused::Sext => (signed(piece as i128, width) as u128) << first & ones(32),
            Unused::Preserve => old & !(ones(width) << first) | piece << first,
        }
    }
}
