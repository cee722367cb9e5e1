//! The state that a wave starts in, and the registers that are saved when it ends.

use std::fmt;
use std::str::FromStr;

use wavelift_decoder::{Target, WaveSize};

use crate::Mode;

/// The most work-items in a guest workgroup.
pub const MAX_WORKGROUP_SIZE: u32 = 1024;

/// One 32-bit register, or SCC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the manual's")]
pub enum Register {
    Vector(u8),
    Scalar(u8),
    VccLo,
    VccHi,
    ExecLo,
    ExecHi,
    M0,
    Scc,
}

const NAMED: [(Register, &str); 6] = [
    (Register::VccLo, "vcc_lo"),
    (Register::VccHi, "vcc_hi"),
    (Register::ExecLo, "exec_lo"),
    (Register::ExecHi, "exec_hi"),
    (Register::M0, "m0"),
    (Register::Scc, "scc"),
];

/// No generation has more.
const SCALAR_REGISTERS: u8 = 106;

impl Register {
    /// Whether it has a value for each lane.
    pub fn is_vector(self) -> bool {
        matches!(self, Register::Vector(_))
    }

    pub(crate) fn named(name: &str) -> Option<Register> {
        NAMED.iter().find(|(_, known)| *known == name).map(|&(register, _)| register)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Register::Vector(index) => write!(f, "v{index}"),
            Register::Scalar(index) => write!(f, "s{index}"),
            _ => NAMED.iter().filter(|row| row.0 == *self).try_for_each(|row| f.write_str(row.1)),
        }
    }
}

/// Text that names no [`Register`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not one of v0 to v255, s0 to s105, vcc_lo, vcc_hi, exec_lo, exec_hi, m0 and scc")]
pub struct UnknownRegister(String);

impl FromStr for Register {
    type Err = UnknownRegister;

    fn from_str(text: &str) -> Result<Self, UnknownRegister> {
        let name = text.trim().to_ascii_lowercase();
        let index = |prefix| name.strip_prefix(prefix)?.parse::<u8>().ok();
        Register::named(&name)
            .or_else(|| index('v').map(Register::Vector))
            .or_else(|| index('s').filter(|&index| index < SCALAR_REGISTERS).map(Register::Scalar))
            .ok_or_else(|| UnknownRegister(text.to_owned()))
    }
}

/// Where a register's first value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// A number that is known now.
    Constant(u32),
    /// This word of the user data, read when the shader runs.
    UserData(u32),
    /// One word of the user data for each work-item of the workgroup, from this word on.
    LaneData(u32),
    /// The workgroup's position along an axis, from 0 to 2.
    WorkgroupId(u32),
    /// The work-item's position in its workgroup along an axis, from 0 to 2.
    WorkitemId(u32),
}

/// Everything but the code that decides what a shader does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The processor that the code is for.
    pub target: Target,
    /// Lanes in a wave.
    pub wave: WaveSize,
    /// Work-items along each axis of a workgroup.
    pub workgroup_size: [u32; 3],
    /// The floating-point mode.
    pub mode: Mode,
    /// How many vector registers a wave has. An instruction that names another is refused.
    pub vector_registers: u32,
    /// Likewise, how many numbered scalar registers.
    pub scalar_registers: u32,
    /// Registers that are not listed start as zero, except that EXEC has a bit for each work-item.
    pub inputs: Vec<(Register, Source)>,
    /// Registers to save in the user data when the wave ends, each with its first word. A vector
    /// register takes a word for each work-item.
    pub outputs: Vec<(Register, u32)>,
    /// Running off the end of the code ends the wave, instead of being refused.
    pub open_ended: bool,
    /// Every access is checked against the page table. Without that, a stray one can crash the
    /// process or damage other memory.
    pub checked: bool,
}

impl Layout {
    /// One full wave of the target's own size, with checked memory and denormals kept.
    pub fn new(target: Target) -> Self {
        let wave = target.default_wave();
        Layout {
            target,
            wave,
            workgroup_size: [wave.lanes(), 1, 1],
            mode: Mode::default(),
            vector_registers: u32::from(u8::MAX) + 1,
            scalar_registers: SCALAR_REGISTERS.into(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            open_ended: false,
            checked: true,
        }
    }

    pub(crate) fn allocates(&self, register: Register) -> bool {
        match register {
            Register::Vector(index) => u32::from(index) < self.vector_registers,
            Register::Scalar(index) => u32::from(index) < self.scalar_registers,
            _ => true,
        }
    }

    pub(crate) fn workitems(&self) -> u32 {
        self.workgroup_size.iter().fold(1, |count, &size| count.saturating_mul(size))
    }

    pub(crate) fn waves(&self) -> u32 {
        self.workitems().div_ceil(self.wave.lanes())
    }

    /// The error says what is wrong.
    pub(crate) fn check(&self) -> Result<(), String> {
        if !(1..=MAX_WORKGROUP_SIZE).contains(&self.workitems()) {
            let [x, y, z] = self.workgroup_size;
            return Err(format!(
                "a workgroup has 1 to {MAX_WORKGROUP_SIZE} work-items, not {x}×{y}×{z}"
            ));
        }
        if self.wave == WaveSize::Wave32 && self.target.default_wave() == WaveSize::Wave64 {
            return Err(format!("{} has only waves of 64 lanes", self.target));
        }
        self.inputs.iter().try_for_each(|&(register, source)| match source {
            Source::WorkgroupId(axis @ 3..) | Source::WorkitemId(axis @ 3..) => {
                Err(format!("{register} is to hold axis {axis}, and there are only three"))
            }
            Source::LaneData(_) | Source::WorkitemId(_) if !register.is_vector() => {
                Err(format!("{register} cannot hold a value for each lane"))
            }
            _ => Ok(()),
        })
    }
}
