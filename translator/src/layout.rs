//! The state that a wave starts in, and the registers that are saved when it ends.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use wavelift_decoder::{Target, WaveSize};

use crate::ir::{Footprint, Root};
use crate::lift::Generation;
use crate::passes::MAX_ARRAY_BYTES;
use crate::{Mode, Optimization, Optimizations, Place, Places, Stage};

/// The most work-items in a guest workgroup.
pub const MAX_WORKGROUP_SIZE: u32 = 1024;

/// The most LDS that a workgroup can have.
pub const MAX_LDS_BYTES: u32 = 64 * 1024;

/// The most scratch memory that the hardware can give a work-item, in waves of 32.
pub const MAX_SCRATCH_BYTES: u32 = 256 * 1024;

/// Far more than all the registers of a workgroup.
const MAX_USER_WORDS: u32 = 1 << 24;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// The system SGPR of that name: the count of waves in the workgroup, and which one this is.
    WorkgroupInfo,
    /// The work-item's position along this many axes, from 1 to 3, with ten bits for each.
    PackedWorkitemId(u32),
    /// The low word of the address of the code at this offset. A call through it is followed.
    CodeLow(u32),
    /// Its high word.
    CodeHigh(u32),
}

/// How work-items become invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mapping {
    /// A subgroup runs a wave, in lockstep. It serves all code.
    Exact,
    /// Each invocation runs one work-item by itself. Asking for it gives it only to code that
    /// provably cannot tell.
    Narrow,
}

/// What a guest's pointer is. The pages that it may touch form a *window*, which
/// [`crate::interface::Parameters`] places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// A buffer device address. [`crate::interface::page_table`] says which are valid.
    Device,
    /// An address of the guest's own, in a window that is one range on the device too. The page table
    /// starts with that range's device address, a multiple of 16, in two words with the low one first.
    /// The rest is as for [`Self::Device`]. The layout's constant blocks and separate buffers are not used.
    Shifted,
    /// An address of the guest's own. The page table has at least one entry, and eight bytes for each
    /// page of the window: the page's device address, a multiple of 16. Any other entry, such as zero,
    /// makes an access a fault.
    ///
    /// Such accesses are always checked, and the layout's constant blocks and separate buffers are not
    /// used. Code that reaches one byte through two pages needs [`Mapping::Exact`].
    Paged {
        /// A page has two to this power bytes, from 12 to 30. Unless the window starts on one, every
        /// access is a fault.
        page_bits: u32,
    },
}

/// Pointers in a block of arguments, no two of which lead into the same buffer or into that block.
/// Nor may the user data or the image lead into their buffers, and an offset that the code adds to
/// one has to stay in its buffer. None of this is checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SeparateBuffers {
    /// The first of the two words of user data that hold the block's address.
    pub user_data: u32,
    /// Where the pointers are in the block, in bytes.
    pub offsets: Vec<u32>,
}

impl SeparateBuffers {
    /// With its fields in order.
    pub fn new(user_data: u32, offsets: Vec<u32>) -> Self {
        SeparateBuffers { user_data, offsets }
    }
}

/// Memory that nothing changes during a dispatch, as a kernel's arguments. All of it must be
/// readable, and its address a multiple of four.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ConstantBlock {
    /// The first of the two words of user data that hold its address.
    pub user_data: u32,
    /// Its size.
    pub bytes: u32,
    /// Bytes that are known now, each as its offset, a mask and the bits under that mask.
    pub known: Vec<(u32, u8, u8)>,
}

impl ConstantBlock {
    /// One of which nothing is known.
    pub fn new(user_data: u32, bytes: u32) -> Self {
        ConstantBlock { user_data, bytes, known: Vec::new() }
    }
}

/// Everything but the code that decides what a shader does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Layout {
    /// The processor that the code is for.
    pub target: Target,
    /// At first, compute. The others load their own vector registers.
    pub stage: Stage,
    /// Lanes in a wave.
    pub wave: WaveSize,
    /// Work-items along each axis of a workgroup, in the compute stage.
    pub workgroup_size: [u32; 3],
    /// The floating-point mode.
    pub mode: Mode,
    /// The chip has SRAM ECC on, so that a load of half a register clears the other half.
    pub sram_ecc: bool,
    /// How many vector registers a wave has. An instruction that names another is refused.
    pub vector_registers: u32,
    /// Likewise, how many numbered scalar registers.
    pub scalar_registers: u32,
    /// Each register at most once. Others start as zero, except that EXEC has a bit for each work-item.
    pub inputs: Vec<(Register, Source)>,
    /// Registers to save in the user data when the wave ends, each with its first word. A vector
    /// register takes a word for each work-item. All workgroups write the same words, as do all waves
    /// for a scalar register.
    pub outputs: Vec<(Register, u32)>,
    /// The offset of the first instruction, in bytes.
    pub entry: u32,
    /// The offsets that hold code, and not data.
    pub text: Range<u32>,
    /// Places among the words that hold the address of some other place, or its low word, once they are
    /// loaded, both as offsets in bytes. Only through these can a computed call find code that no instruction
    /// names.
    pub pointers: Vec<(u32, u32)>,
    /// Bytes of LDS that a workgroup has, with those that the launch adds.
    pub lds_bytes: u32,
    /// Bytes of scratch memory that a work-item has.
    pub scratch_bytes: u32,
    /// The blocks that the user data points to.
    pub constant_blocks: Vec<ConstantBlock>,
    /// Which arguments point to buffers that do not overlap, if that is known. It lets more code
    /// have the narrow mapping, and cheaper checks. Their block must be a constant one.
    pub separate_buffers: Option<SeparateBuffers>,
    /// What the descriptors of a [`crate::Survey`] hold, as [`crate::Survey::specialize`] leaves them.
    /// Code with images needs that, and code with formatted buffers gains much from it.
    pub descriptors: Vec<[u32; 8]>,
    /// Whether the narrow mapping may be used.
    pub mapping: Mapping,
    /// At first, all but the bets.
    pub optimizations: Optimizations,
    /// Loads and stores may have any address, which makes the shader larger and slower. Otherwise
    /// one that is not aligned to its element is [`crate::interface::FaultKind::Misaligned`].
    pub unaligned: bool,
    /// Running off the end of the code ends the wave, instead of being refused.
    pub open_ended: bool,
    /// Every access is checked against the page table. Without that, a stray one can crash the
    /// process or damage other memory.
    pub checked: bool,
    /// What the guest's pointers are.
    pub addressing: Addressing,
    /// Where the shader finds what its host provides.
    pub places: Places,
    /// Each operation gets an `OpLine`, whose line is the offset of its guest instruction.
    pub debug_lines: bool,
    /// The IR reports each instruction's results to the interpreter.
    pub(crate) is_traced: bool,
    /// It is lifted for a [`crate::Profile::fast`].
    pub(crate) is_fast: bool,
}

impl Layout {
    /// One full wave of the target's own size, with checked memory and denormals kept.
    pub fn new(target: Target) -> Self {
        let wave = target.default_wave();
        Layout {
            target,
            stage: Stage::Compute,
            wave,
            workgroup_size: [wave.lanes(), 1, 1],
            mode: Mode::default(),
            sram_ecc: false,
            vector_registers: u32::from(u8::MAX) + 1,
            scalar_registers: SCALAR_REGISTERS.into(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            entry: 0,
            text: 0..u32::MAX,
            pointers: Vec::new(),
            lds_bytes: 0,
            scratch_bytes: 0,
            constant_blocks: Vec::new(),
            separate_buffers: None,
            descriptors: Vec::new(),
            optimizations: Optimizations::ALL.without(Optimizations::BETS),
            mapping: Mapping::Narrow,
            unaligned: false,
            open_ended: false,
            checked: true,
            addressing: Addressing::Device,
            places: Places::default(),
            debug_lines: false,
            is_traced: false,
            is_fast: false,
        }
    }

    /// Adds the work-item's position along so many axes to the inputs, where the target's hardware
    /// puts it: in a vector register each, or all in `v0`.
    pub fn add_workitem_ids(&mut self, axes: u32) {
        if Generation::of(self.target).is_some_and(|it| it.start.packs_ids) {
            return self.inputs.push((Register::Vector(0), Source::PackedWorkitemId(axes)));
        }
        let registers = (0..=u8::MAX).map(Register::Vector);
        self.inputs.extend(registers.zip((0..axes).map(Source::WorkitemId)));
    }

    pub(crate) fn allocates(&self, register: Register) -> bool {
        match register {
            Register::Vector(index) => u32::from(index) < self.vector_registers,
            Register::Scalar(index) => u32::from(index) < self.scalar_registers,
            _ => true,
        }
    }

    /// Whether it is asked for, and has what it needs.
    pub(crate) fn applies(&self, it: Optimization) -> bool {
        self.optimizations.has(it)
            && match it {
                // Outputs are written to the user data.
                Optimization::Arguments => self.outputs.is_empty(),
                Optimization::Bounds => {
                    let is_plain = !self.unaligned && !self.stage.is_graphics();
                    is_plain && self.is_direct() && self.places.user_data == Place::Address
                }
                // A draw cannot be undone as a dispatch can.
                Optimization::Normals => !self.stage.is_graphics(),
                Optimization::Constants => self.stage.is_graphics() || self.is_pass_of_a_frame(),
                Optimization::Loops => self.applies(Optimization::Bounds),
                Optimization::Magnitudes => self.applies(Optimization::Normals),
                _ => true,
            }
    }

    /// A compute shader among a guest's draws, which needs nothing of its user data but the words.
    fn is_pass_of_a_frame(&self) -> bool {
        self.addressing == Addressing::Shifted
            && self.outputs.is_empty()
            && self.constant_blocks.is_empty()
            && !self.inputs.iter().any(|it| matches!(it.1, Source::LaneData(_)))
    }

    fn is_direct(&self) -> bool {
        self.addressing == Addressing::Device
    }

    /// Those that can be read through their address as it is.
    pub(crate) fn constant_blocks(&self) -> &[ConstantBlock] {
        if self.is_direct() { &self.constant_blocks } else { &[] }
    }

    pub(crate) fn separate_buffers(&self) -> Option<&SeparateBuffers> {
        self.separate_buffers.as_ref().filter(|_| self.is_direct())
    }

    /// The pointers that are known to lead into buffers of their own.
    pub(crate) fn roots(&self) -> impl Iterator<Item = Root> {
        self.separate_buffers().into_iter().flat_map(|SeparateBuffers { user_data, offsets }| {
            offsets.iter().filter(|offset| offset.is_multiple_of(4)).filter_map(|offset| {
                let (block, word) = ((*user_data).try_into().ok()?, (offset / 4).try_into().ok()?);
                Some(Root::Argument { block, word })
            })
        })
    }

    pub(crate) fn workitems(&self) -> u32 {
        let sizes = self.workgroup_size.iter();
        self.stage
            .lanes()
            .unwrap_or_else(|| sizes.fold(1, |count, &size| count.saturating_mul(size)))
    }

    /// The words of the user data that each input takes, and those that each output does.
    fn user_data(&self) -> [Vec<Range<u32>>; 2] {
        let words = |first: u32, is_vector| {
            first..first.saturating_add(if is_vector { self.workitems() } else { 1 })
        };
        let inputs = self.inputs.iter().filter_map(|&(_, source)| match source {
            Source::UserData(first) => Some(words(first, false)),
            Source::LaneData(first) => Some(words(first, true)),
            _ => None,
        });
        let outputs = self.outputs.iter().map(|&(it, first)| words(first, it.is_vector()));
        [inputs.collect(), outputs.collect()]
    }

    /// The size of the user data.
    pub(crate) fn user_words(&self) -> u32 {
        self.user_data().iter().flatten().map(|words| words.end).max().unwrap_or(0)
    }

    /// Whether a register is saved where one is loaded from, which takes the wave's lockstep.
    pub(crate) fn outputs_overlap_inputs(&self) -> bool {
        let [inputs, outputs] = self.user_data();
        inputs.iter().any(|input| {
            outputs.iter().any(|output| output.start < input.end && input.start < output.end)
        })
    }

    /// The hardware allocates LDS and scratch in granules, and the spare bytes work as the others.
    pub(crate) fn footprint(&self) -> Footprint {
        let start = Generation::of(self.target).map(|it| &it.start);
        let (lds_granule, scratch_granule) =
            start.map_or((4, 4), |it| (it.lds_granule, it.scratch_granule / self.wave.lanes()));
        Footprint {
            waves: self.workitems().div_ceil(self.wave.lanes()),
            lds_bytes: self.lds_bytes.next_multiple_of(lds_granule),
            scratch_bytes: self.scratch_bytes.next_multiple_of(scratch_granule),
            ..Footprint::ONE_WAVE
        }
    }

    fn check_stage(&self) -> Result<(), String> {
        if !self.stage.is_graphics() {
            return Ok(());
        }
        let is_of_workgroup = |(_, source): &&(Register, Source)| {
            !matches!(
                source,
                Source::Constant(_)
                    | Source::UserData(_)
                    | Source::CodeLow(_)
                    | Source::CodeHigh(_)
            )
        };
        if Generation::of(self.target).is_some_and(|it| !it.graphics.has_stages) {
            Err(format!("{} draws only through NGG shaders, which are not modelled", self.target))
        } else if let Some((register, source)) = self.inputs.iter().find(is_of_workgroup) {
            Err(format!("{register} is to hold {source:?}, which only the compute stage has"))
        } else if !self.outputs.is_empty() || self.lds_bytes > 0 {
            Err("only the compute stage can save registers, or have LDS".into())
        } else if self.scratch_bytes > MAX_ARRAY_BYTES {
            Err(format!(
                "a vertex or a pixel has at most {MAX_ARRAY_BYTES} bytes of scratch memory"
            ))
        } else {
            self.stage.check()
        }
    }

    /// The error says what is wrong.
    pub(crate) fn check(&self) -> Result<(), String> {
        if !(1..=MAX_WORKGROUP_SIZE).contains(&self.workitems()) {
            let [x, y, z] = self.workgroup_size;
            return Err(format!(
                "a workgroup has 1 to {MAX_WORKGROUP_SIZE} work-items, not {x}×{y}×{z}"
            ));
        }
        for (what, bytes, most) in [
            ("a workgroup's LDS", self.lds_bytes, MAX_LDS_BYTES),
            ("a work-item's scratch memory", self.scratch_bytes, MAX_SCRATCH_BYTES),
        ] {
            if bytes > most {
                return Err(format!("{what} has at most {most} bytes, not {bytes}"));
            }
        }
        if self.text.start > self.text.end {
            return Err(format!("the code ends before it starts: {:#x?}", self.text));
        }
        if let Some(SeparateBuffers { user_data, offsets }) = &self.separate_buffers {
            let block = self.constant_blocks.iter().find(|block| block.user_data == *user_data);
            let room = block.map_or(0, |block| block.bytes);
            if let Some(offset) = offsets.iter().find(|it| it.saturating_add(8) > room) {
                return Err(format!(
                    "the separate buffer at offset {offset} is in no constant block"
                ));
            }
        }
        if let Addressing::Paged { page_bits } = self.addressing
            && !(12..=30).contains(&page_bits)
        {
            return Err(format!("a page has 2^12 to 2^30 bytes, not 2^{page_bits}"));
        }
        let mut registers =
            self.inputs.iter().map(|it| it.0).chain(self.outputs.iter().map(|it| it.0));
        if let Some(it) = registers.find(|it| matches!(it, Register::Scalar(SCALAR_REGISTERS..))) {
            return Err(UnknownRegister(it.to_string()).to_string());
        }
        if self.user_words() > MAX_USER_WORDS {
            return Err(format!("the user data has at most {MAX_USER_WORDS} words"));
        }
        let has_uniforms =
            self.applies(Optimization::Bounds) || self.applies(Optimization::Constants);
        self.places.check(self.user_words(), has_uniforms)?;
        self.check_stage()?;
        let has_lane_data = self.inputs.iter().any(|it| matches!(it.1, Source::LaneData(_)));
        if self.places.user_data != Place::Address && (has_lane_data || !self.outputs.is_empty()) {
            return Err("user data with outputs or lane data must be given by its address".into());
        }
        if !self.entry.is_multiple_of(4) {
            return Err(format!("no instruction can start at offset {:#x}", self.entry));
        }
        if self.wave == WaveSize::Wave32 && self.target.default_wave() == WaveSize::Wave64 {
            return Err(format!("{} has only waves of 64 lanes", self.target));
        }
        if let Some(it) = Generation::of(self.target) {
            if self.mode.bits() & !it.alu.mode_bits != 0 {
                return Err(format!("{} has no mode in which halves saturate", self.target));
            } else if self.sram_ecc && !it.memory.has_sram_ecc {
                return Err(format!("{} has no SRAM ECC", self.target));
            }
        }
        let mut given = BTreeSet::new();
        self.inputs.iter().try_for_each(|&(register, source)| match source {
            Source::WorkgroupId(axis @ 3..) | Source::WorkitemId(axis @ 3..) => {
                Err(format!("{register} is to hold axis {axis}, and there are only three"))
            }
            Source::PackedWorkitemId(axes @ (0 | 4..)) => {
                Err(format!("{register} is to hold {axes} axes, and there are one to three"))
            }
            Source::LaneData(_) | Source::WorkitemId(_) | Source::PackedWorkitemId(_)
                if !register.is_vector() =>
            {
                Err(format!("{register} cannot hold a value for each lane"))
            }
            _ if !given.insert(register) => Err(format!("{register} is among the inputs twice")),
            _ => Ok(()),
        })
    }
}
