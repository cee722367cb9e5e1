//! The MODE register, after "Mode register" in the ISA manuals.

use crate::Reason;
use crate::numerics::{Format, Rounding};

/// The state of the MODE register when a wave starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mode {
    /// For `f32`.
    pub single: Precision,
    /// For `f16` and `f64`.
    pub half_and_double: Precision,
    /// Minimum and maximum quiet a signalling NaN instead of skipping it, and `omod` is ignored.
    pub ieee: bool,
    /// `clamp` turns a NaN into zero.
    pub dx10_clamp: bool,
    /// An `f16` overflow gives the largest finite number instead of an infinity.
    pub half_saturates: bool,
}

/// How floats of some width are rounded, and what becomes of their denormals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Precision {
    /// The direction in which results are rounded.
    pub rounding: Rounding,
    /// Denormal operands count as zero.
    pub flush_sources: bool,
    /// Denormal results become zero.
    pub flush_results: bool,
}

/// Rounds to nearest even, keeps denormals, and has IEEE off and DX10 clamp on.
impl Default for Mode {
    fn default() -> Self {
        Mode {
            single: Precision::default(),
            half_and_double: Precision::default(),
            ieee: false,
            dx10_clamp: true,
            half_saturates: false,
        }
    }
}

/// Consecutive bits of a register.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub start: u32,
    pub width: u32,
}

impl Field {
    pub const fn new(start: u32, width: u32) -> Self {
        Field { start, width }
    }

    pub const fn read(self, word: u32) -> u32 {
        (word & self.mask()) >> self.start
    }

    pub const fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.start
    }
}

pub(crate) const ROUND: Field = Field::new(0, 4);
pub(crate) const DENORM: Field = Field::new(4, 4);
pub(crate) const DX10_CLAMP: Field = Field::new(8, 1);
pub(crate) const IEEE: Field = Field::new(9, 1);
const LOD_CLAMPED: Field = Field::new(10, 1);
pub(crate) const FP16_OVFL: Field = Field::new(23, 1);
pub(crate) const GPR_IDX_EN: Field = Field::new(27, 1);
pub(crate) const VSKIP: Field = Field::new(28, 1);

/// The bits that may be set on every generation. The others make exceptions trap, or belong to
/// the debugger, to ordered pixel shading or to the branch stack.
pub(crate) const MODELLED: u32 =
    ROUND.mask() | DENORM.mask() | DX10_CLAMP.mask() | IEEE.mask() | LOD_CLAMPED.mask();

/// In the order of their codes.
pub(crate) const ROUNDINGS: [Rounding; 4] =
    [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];

/// The two bits of [`ROUND`] or [`DENORM`] that govern a format.
fn share(field: Field, format: Format) -> u32 {
    field.start + if format == Format::Single { 0 } else { 2 }
}

pub(crate) fn rounding(format: Format) -> Field {
    Field::new(share(ROUND, format), 2)
}

pub(crate) fn keeps_sources(format: Format) -> Field {
    Field::new(share(DENORM, format), 1)
}

pub(crate) fn keeps_results(format: Format) -> Field {
    Field::new(share(DENORM, format) + 1, 1)
}

impl Mode {
    /// From a value of the MODE register, whose low byte is a program's `FLOAT_MODE`. Bits for traps
    /// and debugging are refused.
    pub fn from_bits(bits: u32) -> Result<Self, Reason> {
        let read = |field: Field| field.read(bits);
        let precision = |format| Precision {
            rounding: ROUNDINGS[read(rounding(format)) as usize],
            flush_sources: read(keeps_sources(format)) == 0,
            flush_results: read(keeps_results(format)) == 0,
        };
        let mode = Mode {
            single: precision(Format::Single),
            half_and_double: precision(Format::Double),
            ieee: read(IEEE) != 0,
            dx10_clamp: read(DX10_CLAMP) != 0,
            half_saturates: read(FP16_OVFL) != 0,
        };
        match bits & !mode.bits() {
            0 => Ok(mode),
            others => Err(Reason::Mode(others)),
        }
    }

    /// The value of the MODE register.
    pub fn bits(&self) -> u32 {
        let flag = |field: Field, is_set: bool| u32::from(is_set) << field.start;
        let precision = |format, it: Precision| {
            let code = ROUNDINGS.iter().take_while(|&&other| other != it.rounding).count();
            (code as u32) << rounding(format).start
                | flag(keeps_sources(format), !it.flush_sources)
                | flag(keeps_results(format), !it.flush_results)
        };
        precision(Format::Single, self.single)
            | precision(Format::Double, self.half_and_double)
            | flag(DX10_CLAMP, self.dx10_clamp)
            | flag(IEEE, self.ieee)
            | flag(FP16_OVFL, self.half_saturates)
    }
}
