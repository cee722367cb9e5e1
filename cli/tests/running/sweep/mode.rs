//! The floating-point fields of the MODE register, and the ways to set them.

use std::fmt;

use fastrand::Rng;
use rustc_apfloat::Round;
use serde_json::{Value, json};

use super::real::{F32, Float, Format, NEAREST, Rules};

/// The register's lowest bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode(pub u32);

pub const MODE_BITS: u32 = 10;

impl Mode {
    /// Half of them round to nearest, and one in three lets `omod` act.
    pub fn random(rng: &mut Rng) -> Mode {
        let mut bits = rng.u32(..1 << MODE_BITS);
        if rng.bool() {
            bits &= !0xf;
        }
        if rng.u8(..6) == 0 {
            bits &= !0x2a0;
        }
        Mode(bits)
    }

    /// One that a case's `mode` can state.
    pub fn initial(rng: &mut Rng) -> Mode {
        Mode((rng.u32(..2) * 0x30) | (rng.u32(..2) * 0xc0) | rng.u32(..4) << 8)
    }

    pub fn as_json(self) -> Value {
        let denormals = |bit| if self.has(bit) { "keep" } else { "flush" };
        json!({"denorm32": denormals(4), "denorm16_64": denormals(6),
               "ieee": self.is_ieee(), "dx10_clamp": self.clamps_nan()})
    }

    fn has(self, bit: u32) -> bool {
        self.0 >> bit & 1 == 1
    }

    pub fn is_ieee(self) -> bool {
        self.has(9)
    }

    pub fn clamps_nan(self) -> bool {
        self.has(8)
    }

    /// The place of a format's fields, beyond those of `f32`.
    fn group(format: Format) -> u32 {
        if format == F32 { 0 } else { 2 }
    }

    pub fn source(self, x: Float) -> Float {
        if self.has(4 + Mode::group(x.format)) { x } else { x.flushed() }
    }

    pub fn rules(self, format: Format) -> Rules {
        let directions = [NEAREST, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];
        let group = Mode::group(format);
        Rules { round: directions[(self.0 >> group & 3) as usize], flush: !self.has(5 + group) }
    }

    /// Instructions that write all of it. Bits beyond a field are noise, which must be dropped.
    pub fn setters(self, has_short_forms: bool, rng: &mut Rng) -> Vec<String> {
        let noise = rng.u32(..);
        let field = |first: u32, end: u32| {
            let value = (self.0 & ((1 << end) - 1)) >> first | noise << (end - first);
            format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, {first}, {}), {value:#x}", end - first)
        };
        if has_short_forms && rng.bool() {
            let [round, denorm] = [self.0 & 15, self.0 >> 4 & 15];
            let short = [format!("s_round_mode {round}"), format!("s_denorm_mode {denorm}")];
            return [field(8, MODE_BITS)].into_iter().chain(short).collect();
        }
        match rng.u32(..2 * MODE_BITS) {
            cut @ 1..MODE_BITS => vec![field(cut, MODE_BITS), field(0, cut)],
            _ => vec![field(0, MODE_BITS)],
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (name, group) in [("f32", 0), ("f16 and f64", 2)] {
            let round = ["to nearest", "up", "down", "to zero"][(self.0 >> group & 3) as usize];
            let flushed = ["all", "results", "sources", "nothing"];
            let flushed = flushed[(self.0 >> (4 + group) & 3) as usize];
            write!(out, "{name} round {round} and flush {flushed}; ")?;
        }
        write!(out, "ieee {}; dx10_clamp {}", self.is_ieee(), self.clamps_nan())
    }
}
