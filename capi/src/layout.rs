//! The state that a wave starts in, and where its shader finds things.

use std::ffi::c_char;
use std::ptr::null;

use wavelift_translator::{
    Addressing, ConstantBlock, Layout, Mapping, Mode, Optimization, Optimizations, Place, Register,
    SeparateBuffers, Source, Target, WaveSize,
};

use crate::boundary::{
    Result, WaveliftStatus, array, check_size, flags, guard, invalid, put, sized, text,
};
use crate::stage::{WAVELIFT_STAGE_COMPUTE, WaveliftRegister, WaveliftStage};

/// The low word of VCC. These numbers are wavelift's, and not an instruction set's.
pub const WAVELIFT_VCC_LO: u32 = 1;
/// Its high word.
pub const WAVELIFT_VCC_HI: u32 = 2;
/// The low word of EXEC.
pub const WAVELIFT_EXEC_LO: u32 = 3;
/// Its high word.
pub const WAVELIFT_EXEC_HI: u32 = 4;
/// M0.
pub const WAVELIFT_M0: u32 = 5;
/// SCC.
pub const WAVELIFT_SCC: u32 = 6;
/// Add n for `sn`.
pub const WAVELIFT_S0: u32 = 0x1000;
/// Add n for `vn`.
pub const WAVELIFT_V0: u32 = 0x2000;

/// `value` itself.
pub const WAVELIFT_SOURCE_CONSTANT: u32 = 1;
/// That word of the user data, read when the shader runs.
pub const WAVELIFT_SOURCE_USER_DATA: u32 = 2;
/// One word of the user data for each work-item of the workgroup, from that word on.
pub const WAVELIFT_SOURCE_LANE_DATA: u32 = 3;
/// The workgroup's position along that axis, from 0 to 2.
pub const WAVELIFT_SOURCE_WORKGROUP_ID: u32 = 4;
/// The work-item's position in its workgroup along that axis.
pub const WAVELIFT_SOURCE_WORKITEM_ID: u32 = 5;
/// The system SGPR with the count of waves in the workgroup, and which one this is. `value` is zero.
pub const WAVELIFT_SOURCE_WORKGROUP_INFO: u32 = 6;
/// The work-item's position along that many axes, with ten bits for each, as gfx11 has it in `v0`.
pub const WAVELIFT_SOURCE_PACKED_WORKITEM_ID: u32 = 7;
/// The low word of the address of the code at that offset. A call through it is followed, which is how
/// a vertex shader finds a fetch shader that has been put after its own words.
pub const WAVELIFT_SOURCE_CODE_LOW: u32 = 8;
/// Its high word.
pub const WAVELIFT_SOURCE_CODE_HIGH: u32 = 9;

/// Memory whose device address is among the `WaveliftParameters`.
pub const WAVELIFT_PLACE_ADDRESS: u32 = 1;
/// Push constants, from `offset` on.
pub const WAVELIFT_PLACE_PUSH_CONSTANTS: u32 = 2;
/// A uniform buffer at `set` and `binding`.
pub const WAVELIFT_PLACE_UNIFORM_BUFFER: u32 = 3;
/// A storage buffer there, which is only read.
pub const WAVELIFT_PLACE_STORAGE_BUFFER: u32 = 4;

/// One subgroup runs each wave, even if the code could not tell otherwise.
pub const WAVELIFT_LAYOUT_EXACT_MAPPING: u32 = 1 << 0;
/// Loads and stores may have any address. Otherwise an unaligned one is a fault.
pub const WAVELIFT_LAYOUT_UNALIGNED: u32 = 1 << 1;
/// Device addresses are not checked, so a stray one can damage anything.
pub const WAVELIFT_LAYOUT_UNCHECKED: u32 = 1 << 2;
/// Running off the end of the code ends the wave, instead of being refused.
pub const WAVELIFT_LAYOUT_OPEN_ENDED: u32 = 1 << 3;
/// Each operation gets an `OpLine`, whose line is the offset of its guest instruction.
pub const WAVELIFT_LAYOUT_DEBUG_LINES: u32 = 1 << 4;
/// The chip has SRAM ECC on, so that a load of half a register clears the other half.
pub const WAVELIFT_LAYOUT_SRAM_ECC: u32 = 1 << 5;
/// A guest pointer is an address of the guest's own, in a window that is one range on the device too.
/// The page table starts with that range's device address, a multiple of 16, as a `uint64_t`. What
/// `wavelift_page_table` gives follows.
pub const WAVELIFT_LAYOUT_SHIFTED: u32 = 1 << 6;

/// Nothing faults, and each pointer stays in its argument's buffer. For this and the other bets, see
/// docs/optimization.md.
pub const WAVELIFT_BET_BOUNDS: u32 = 1 << 0;
/// Counted loops are not endless.
pub const WAVELIFT_BET_LOOPS: u32 = 1 << 1;
/// No float is a denormal, or near the ends of its format in a division or a root.
pub const WAVELIFT_BET_NORMALS: u32 = 1 << 2;
/// The factors in sums of products are not tiny.
pub const WAVELIFT_BET_MAGNITUDES: u32 = 1 << 3;
/// The host can read, before a draw, all that its scalar loads will; see `wavelift_constants`.
pub const WAVELIFT_BET_CONSTANTS: u32 = 1 << 4;

pub(crate) const BETS: [(u32, Optimization); 5] = [
    (WAVELIFT_BET_CONSTANTS, Optimization::Constants),
    (WAVELIFT_BET_BOUNDS, Optimization::Bounds),
    (WAVELIFT_BET_LOOPS, Optimization::Loops),
    (WAVELIFT_BET_NORMALS, Optimization::Normals),
    (WAVELIFT_BET_MAGNITUDES, Optimization::Magnitudes),
];

/// A register's first value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftInput {
    /// Such as `WAVELIFT_S0 + 4`.
    pub reg: u32,
    /// A `WAVELIFT_SOURCE_*`.
    pub source: u32,
    /// What that says.
    pub value: u32,
}

/// A register to save in the user data when its wave ends.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftOutput {
    /// Such as `WAVELIFT_V0 + 1`.
    pub reg: u32,
    /// Its first word. A vector register takes one for each work-item. All workgroups write the same
    /// words, as do all waves for a scalar register.
    pub word: u32,
}

/// A place in the code that holds the address of another once it is loaded.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftPointer {
    /// The offset of the place, in bytes.
    pub from: u32,
    /// The offset of the other.
    pub to: u32,
}

/// Memory that nothing changes during a dispatch, as a kernel's arguments. It is read without checks,
/// and its address is a multiple of four.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftConstantBlock {
    /// The first of the two words of user data that hold its address.
    pub user_data: u32,
    /// Its size.
    pub bytes: u32,
    /// The offsets of pointers in it, no two of which lead into one buffer or into the block. Nor may
    /// the user data or the image lead into their buffers, and an offset that the code adds to one has
    /// to stay in its buffer. None of this is checked. Only one block may have them.
    pub separate_buffers: *const u32,
    /// How many.
    pub separate_buffer_count: usize,
}

/// A way for a resource to reach a shader. In each, its words lie side by side.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaveliftPlace {
    /// A `WAVELIFT_PLACE_*`.
    pub kind: u32,
    /// For a buffer.
    pub set: u32,
    /// For a buffer.
    pub binding: u32,
    /// For push constants, in bytes: a multiple of four.
    pub offset: u32,
}

/// Everything but the code and the device that decides what a shader does.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftLayout {
    /// Of this struct.
    pub size: usize,
    /// The processor, such as "gfx900".
    pub target: *const c_char,
    /// 32 or 64; at first the target's own.
    pub wave_size: u32,
    /// Work-items along each axis; at first one wave of the target's own size.
    pub workgroup_size: [u32; 3],
    /// The MODE register, whose low byte is a program's `FLOAT_MODE`. At first it rounds to nearest
    /// even, keeps denormals, and has IEEE off and DX10 clamp on.
    pub mode: u32,
    /// How many a wave has; at first all. An instruction that names another is refused.
    pub vector_registers: u32,
    /// Likewise.
    pub scalar_registers: u32,
    /// For a workgroup; at first none.
    pub lds_bytes: u32,
    /// For a work-item; at first none.
    pub scratch_bytes: u32,
    /// The offset of the first instruction, in bytes.
    pub entry: u32,
    /// The offsets from the first of these up to the second hold code, and not data. At first all do.
    pub text: [u32; 2],
    /// Zero, as at first, makes a guest pointer a buffer device address. From 12 to 30, it is an
    /// address of the guest's own, in pages of two to this power bytes. The page table then has a
    /// `uint64_t` for each: its device address, a multiple of 16, or zero. It has at least one, and
    /// unless the window starts on a page, every access is a fault.
    pub page_bits: u32,
    /// `WAVELIFT_LAYOUT_*`.
    pub flags: u32,
    /// `WAVELIFT_BET_*`, for a host that can restore its memory and dispatch again.
    pub bets: u32,
    /// Optimizations to leave out, such as "pairs,selects". NULL is allowed.
    pub without: *const c_char,
    /// Each register at most once, and in place of what the stage's registers give it. Others start as
    /// zero, except that EXEC has a bit for each work-item.
    pub inputs: *const WaveliftInput,
    /// How many.
    pub input_count: usize,
    /// They need the user data at an address.
    pub outputs: *const WaveliftOutput,
    /// How many.
    pub output_count: usize,
    /// Only through these can a computed call find code that no instruction names.
    pub pointers: *const WaveliftPointer,
    /// How many.
    pub pointer_count: usize,
    /// The blocks that the user data points to. They make a shader faster, unless `page_bits` is set.
    pub constant_blocks: *const WaveliftConstantBlock,
    /// How many.
    pub constant_block_count: usize,
    /// Of the `WaveliftParameters`: any but an address. At first, push constants from byte 0.
    pub parameters: WaveliftPlace,
    /// Any; at first an address.
    pub user_data: WaveliftPlace,
    /// A storage buffer, or as at first an address.
    pub page_table: WaveliftPlace,
    /// Of `wavelift_uniforms` or `wavelift_constants`: a buffer. At first a uniform one, as binding 0 of
    /// set 0.
    pub uniforms: WaveliftPlace,
    /// The set of the images and samplers, and the first of their bindings. At first set 0, from binding 1.
    pub images: [u32; 2],
    /// As `wavelift_survey_reduce` gives them, with eight words for each.
    pub descriptors: *const u32,
    /// How many descriptors.
    pub descriptor_count: usize,
    /// At first the compute stage, with no registers.
    pub stage: WaveliftStage,
}

impl From<Place> for WaveliftPlace {
    fn from(place: Place) -> Self {
        let (kind, set, binding, offset) = match place {
            Place::PushConstants { offset } => (WAVELIFT_PLACE_PUSH_CONSTANTS, 0, 0, offset),
            Place::UniformBuffer { set, binding } => {
                (WAVELIFT_PLACE_UNIFORM_BUFFER, set, binding, 0)
            }
            Place::StorageBuffer { set, binding } => {
                (WAVELIFT_PLACE_STORAGE_BUFFER, set, binding, 0)
            }
            _ => (WAVELIFT_PLACE_ADDRESS, 0, 0, 0),
        };
        WaveliftPlace { kind, set, binding, offset }
    }
}

impl WaveliftPlace {
    /// A field that its kind does not read is a mistake.
    fn read(self, name: &str) -> Result<Place> {
        let WaveliftPlace { set, binding, offset, .. } = self;
        let mut all = [
            Place::Address,
            Place::PushConstants { offset },
            Place::UniformBuffer { set, binding },
            Place::StorageBuffer { set, binding },
        ]
        .into_iter();
        all.find(|&place| self == place.into()).ok_or_else(|| {
            invalid(format!(
                "`{name}` is of no known kind, or sets a field that its kind lacks: {self:?}"
            ))
        })
    }
}

fn register(number: u32) -> Result<Register> {
    let index = |first| u8::try_from(number.wrapping_sub(first)).ok();
    let named = match number {
        WAVELIFT_VCC_LO => Some(Register::VccLo),
        WAVELIFT_VCC_HI => Some(Register::VccHi),
        WAVELIFT_EXEC_LO => Some(Register::ExecLo),
        WAVELIFT_EXEC_HI => Some(Register::ExecHi),
        WAVELIFT_M0 => Some(Register::M0),
        WAVELIFT_SCC => Some(Register::Scc),
        _ => None,
    };
    named
        .or(index(WAVELIFT_S0).map(Register::Scalar))
        .or(index(WAVELIFT_V0).map(Register::Vector))
        .ok_or_else(|| {
            invalid(format!("{number:#x} is no register; add to WAVELIFT_S0 or WAVELIFT_V0"))
        })
}

impl WaveliftInput {
    fn read(&self) -> Result<(Register, Source)> {
        let source = match self.source {
            WAVELIFT_SOURCE_CONSTANT => Source::Constant(self.value),
            WAVELIFT_SOURCE_USER_DATA => Source::UserData(self.value),
            WAVELIFT_SOURCE_LANE_DATA => Source::LaneData(self.value),
            WAVELIFT_SOURCE_WORKGROUP_ID => Source::WorkgroupId(self.value),
            WAVELIFT_SOURCE_WORKITEM_ID => Source::WorkitemId(self.value),
            WAVELIFT_SOURCE_PACKED_WORKITEM_ID => Source::PackedWorkitemId(self.value),
            WAVELIFT_SOURCE_CODE_LOW => Source::CodeLow(self.value),
            WAVELIFT_SOURCE_CODE_HIGH => Source::CodeHigh(self.value),
            WAVELIFT_SOURCE_WORKGROUP_INFO if self.value == 0 => Source::WorkgroupInfo,
            WAVELIFT_SOURCE_WORKGROUP_INFO => {
                return Err(invalid("WAVELIFT_SOURCE_WORKGROUP_INFO takes no `value`"));
            }
            other => return Err(invalid(format!("an input has the unknown source {other}"))),
        };
        Ok((register(self.reg)?, source))
    }
}

/// The pointer is null or valid.
unsafe fn target(name: *const c_char) -> Result<Target> {
    // SAFETY: as the caller promises.
    unsafe { text("target", name) }?.parse().map_err(invalid)
}

/// The pointer is null or valid, and so are those in the struct.
pub(crate) unsafe fn read(layout: *const WaveliftLayout) -> Result<Layout> {
    // SAFETY: as the caller promises.
    let (given, mut it) = unsafe {
        let given = sized("layout", layout)?;
        (given, given.stage.read(target(given.target)?)?)
    };
    // SAFETY: likewise.
    let (inputs, outputs, pointers, blocks, without) = unsafe {
        (
            array("inputs", given.inputs, given.input_count)?,
            array("outputs", given.outputs, given.output_count)?,
            array("pointers", given.pointers, given.pointer_count)?,
            array("constant_blocks", given.constant_blocks, given.constant_block_count)?,
            if given.without.is_null() { "" } else { text("without", given.without)? },
        )
    };
    it.wave = match given.wave_size {
        32 => WaveSize::Wave32,
        64 => WaveSize::Wave64,
        other => return Err(invalid(format!("a wave has 32 or 64 lanes, not {other}"))),
    };
    it.mode = Mode::from_bits(given.mode).map_err(|reason| invalid(format!("`mode`: {reason}")))?;
    (it.workgroup_size, it.entry) = (given.workgroup_size, given.entry);
    (it.vector_registers, it.scalar_registers) = (given.vector_registers, given.scalar_registers);
    (it.lds_bytes, it.scratch_bytes) = (given.lds_bytes, given.scratch_bytes);
    it.text = given.text[0]..given.text[1];

    let known = [
        WAVELIFT_LAYOUT_EXACT_MAPPING,
        WAVELIFT_LAYOUT_UNCHECKED,
        WAVELIFT_LAYOUT_UNALIGNED,
        WAVELIFT_LAYOUT_OPEN_ENDED,
        WAVELIFT_LAYOUT_DEBUG_LINES,
        WAVELIFT_LAYOUT_SRAM_ECC,
        WAVELIFT_LAYOUT_SHIFTED,
    ];
    let (is_exact, is_unchecked, is_shifted);
    [
        is_exact,
        is_unchecked,
        it.unaligned,
        it.open_ended,
        it.debug_lines,
        it.sram_ecc,
        is_shifted,
    ] = flags("flags", given.flags, known)?;
    it.addressing = match (given.page_bits, is_shifted) {
        (0, false) => Addressing::Device,
        (0, true) => Addressing::Shifted,
        (page_bits, false) => Addressing::Paged { page_bits },
        _ => return Err(invalid("WAVELIFT_LAYOUT_SHIFTED takes no `page_bits`")),
    };
    (it.mapping, it.checked) =
        (if is_exact { Mapping::Exact } else { Mapping::Narrow }, !is_unchecked);
    let bets = flags("bets", given.bets, BETS.map(|(flag, _)| flag))?.into_iter().zip(BETS);
    let made = bets.filter_map(|(is_made, (_, bet))| is_made.then_some(bet));
    let omitted: Optimizations = without.parse().map_err(invalid)?;
    it.optimizations = made.fold(it.optimizations, Optimizations::with).without(omitted);

    let inputs: Vec<_> = inputs.iter().map(WaveliftInput::read).collect::<Result<_>>()?;
    it.inputs.retain(|(register, _)| inputs.iter().all(|it| it.0 != *register));
    it.inputs.extend(inputs);
    // SAFETY: likewise.
    it.descriptors =
        unsafe { array("descriptors", given.descriptors.cast(), given.descriptor_count) }?.into();
    it.outputs =
        outputs.iter().map(|it| Ok((register(it.reg)?, it.word))).collect::<Result<_>>()?;
    it.pointers = pointers.iter().map(|pointer| (pointer.from, pointer.to)).collect();
    for block in blocks {
        it.constant_blocks.push(ConstantBlock::new(block.user_data, block.bytes));
        // SAFETY: likewise.
        let offsets = unsafe {
            array("separate_buffers", block.separate_buffers, block.separate_buffer_count)
        }?;
        let promise = SeparateBuffers::new(block.user_data, offsets.into());
        if !offsets.is_empty() && it.separate_buffers.replace(promise).is_some() {
            return Err(invalid("only one constant block may have separate buffers"));
        }
    }
    it.places.parameters = given.parameters.read("parameters")?;
    it.places.user_data = given.user_data.read("user_data")?;
    it.places.page_table = given.page_table.read("page_table")?;
    it.places.uniforms = given.uniforms.read("uniforms")?;
    it.places.images = given.images.into();
    Ok(it)
}

/// Fills in the defaults for a processor. `size` is `sizeof *layout`. The layout points to the name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_layout_init(
    layout: *mut WaveliftLayout,
    size: usize,
    target: *const c_char,
) -> WaveliftStatus {
    // SAFETY: the header's rules.
    unsafe { wavelift_layout_init_stage(layout, size, target, WAVELIFT_STAGE_COMPUTE, null(), 0) }
}

/// Likewise for a `WAVELIFT_STAGE_*`, with the wave's size, the workgroup's, the mode and the LDS that
/// its registers give. The layout points to those too. They also give each user SGPR the word of the
/// user data that has its number, and the other registers what the hardware would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_layout_init_stage(
    layout: *mut WaveliftLayout,
    size: usize,
    target: *const c_char,
    kind: u32,
    registers: *const WaveliftRegister,
    register_count: usize,
) -> WaveliftStatus {
    guard(|| {
        check_size::<WaveliftLayout>("layout", size)?;
        let stage = WaveliftStage::new(kind, registers, register_count);
        // SAFETY: the header's rules.
        let it = unsafe { stage.read(self::target(target)?) }?;
        let defaults = WaveliftLayout {
            size,
            target,
            wave_size: it.wave.lanes(),
            workgroup_size: it.workgroup_size,
            mode: it.mode.bits(),
            vector_registers: it.vector_registers,
            scalar_registers: it.scalar_registers,
            lds_bytes: it.lds_bytes,
            scratch_bytes: it.scratch_bytes,
            entry: it.entry,
            text: [it.text.start, it.text.end],
            page_bits: 0,
            flags: 0,
            bets: 0,
            without: null(),
            inputs: null(),
            input_count: 0,
            outputs: null(),
            output_count: 0,
            pointers: null(),
            pointer_count: 0,
            constant_blocks: null(),
            constant_block_count: 0,
            parameters: it.places.parameters.into(),
            user_data: it.places.user_data.into(),
            page_table: it.places.page_table.into(),
            uniforms: it.places.uniforms.into(),
            images: it.places.images.into(),
            descriptors: null(),
            descriptor_count: 0,
            stage,
        };
        // SAFETY: the header's rules.
        unsafe { put("layout", layout, &[defaults]) }
    })
}
