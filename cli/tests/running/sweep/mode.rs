//! The floating-point fields of the MODE register, and the ways to set them.

use fastrand::Rng;
use rustc_apfloat::Round;
use serde_json::{Value, json};

use super::case::Case;
use super::real::{F16, F32, Float, Format, NEAREST, Rules};
use crate::support::Machine;

/// The register's lowest bits, and `FP16_OVFL`.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode(pub u32);

const MODE_BITS: u32 = 10;
const FP16_OVFL: u32 = 23;

impl Mode {
    /// Half of them round to nearest, and one in three lets `omod` act.
    pub fn random(machine: Machine, rng: &mut Rng) -> Mode {
        let mut bits = rng.u32(..1 << MODE_BITS);
        if rng.bool() {
            bits &= !0xf;
        }
        if rng.u8(..6) == 0 {
            bits &= !0x2a0;
        }
        Mode(bits | u32::from(machine.major() >= 9 && rng.u8(..6) == 0) << FP16_OVFL)
    }

    pub fn as_json(self) -> Value {
        let round = |first: u32| ["nearest", "up", "down", "zero"][self.0 as usize >> first & 3];
        let names = ["flush", "flush_results", "flush_sources", "keep"];
        let denormals = |first: u32| names[self.0 as usize >> first & 3];
        json!({"round32": round(0), "round16_64": round(2),
               "denorm32": denormals(4), "denorm16_64": denormals(6),
               "dx10_clamp": self.clamps_nan(), "ieee": self.is_ieee(),
               "fp16_overflow": self.has(FP16_OVFL)})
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
        Rules {
            round: directions[(self.0 >> group & 3) as usize],
            flush: !self.has(5 + group),
            saturate: format == F16 && self.has(FP16_OVFL),
        }
    }

    /// Adds instructions that write all of it. Bits beyond a field are noise, to be dropped.
    pub fn set(self, case: &mut Case, rng: &mut Rng) {
        let noise = rng.u32(..);
        let field = |first: u32, end: u32| {
            let value = (self.0 & ((1 << end) - 1)) >> first | noise << (end - first);
            (format!("hwreg(HW_REG_MODE, {first}, {})", end - first), value)
        };
        let mut fields = Vec::new();
        fields.extend((case.machine.major() >= 9).then(|| field(FP16_OVFL, FP16_OVFL + 1)));
        match rng.u32(..3 * MODE_BITS) {
            cut @ 1..MODE_BITS => fields.extend([field(cut, MODE_BITS), field(0, cut)]),
            _ if case.machine.major() >= 10 && rng.bool() => {
                case.line(format!("s_round_mode {}", self.0 & 15));
                case.line(format!("s_denorm_mode {}", self.0 >> 4 & 15));
                fields.push(field(8, MODE_BITS));
            }
            _ => fields.push(field(0, MODE_BITS)),
        }
        for (name, value) in fields {
            case.line(format!("s_setreg_imm32_b32 {name}, {value:#x}"));
        }
        // A value that is known only at run time multiplies the code, so the field is narrow.
        if rng.u8(..8) == 0 {
            let first = rng.u32(..MODE_BITS - 1);
            let (name, value) = field(first, first + 2);
            let register = case.scalar(1, value.into());
            case.line(format!("s_setreg_imm32_b32 {name}, {:#x}", rng.u32(..4)));
            case.line(format!("s_setreg_b32 {name}, {register}"));
        }
    }
}
