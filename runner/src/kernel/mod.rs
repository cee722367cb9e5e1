//! A kernel of a code object, started as ROCm's runtime would start it. The rules are those of
//! "Initial Kernel Execution State" in LLVM's AMDGPU guide.

mod arguments;

use std::ops::Range;

use wavelift_objects::{
    self as objects, CodeObject, Denormals, Descriptor, FloatMode, SystemSgpr, UserSgpr,
};
use wavelift_translator::{
    Layout, MAX_WORKGROUP_SIZE, Mode, Precision, Register, Rounding, Source, Target, WaveSize,
};

pub use self::arguments::Argument;
use crate::Error;

/// The size of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Geometry {
    /// Workgroups along each axis.
    pub grid: [u32; 3],
    /// Work-items along each axis of a workgroup.
    pub block: [u32; 3],
    /// How many axes were given.
    pub dimensions: u32,
}

impl Geometry {
    /// Each takes one to three sizes.
    pub fn new(grid: &[u32], block: &[u32]) -> Result<Self, Error> {
        let usage = |problem: &str| Err(Error::Usage(problem.into()));
        if [grid, block].iter().any(|sizes| !(1..=3).contains(&sizes.len()) || sizes.contains(&0)) {
            return usage("a grid and a block each have one to three sizes, none of them zero");
        }
        let dimensions = grid.len().max(block.len()) as u32;
        let [grid, block] =
            [grid, block].map(|sizes| [0, 1, 2].map(|a| sizes.get(a).map_or(1, |&s| s)));
        if volume(block) > MAX_WORKGROUP_SIZE.into() {
            return usage(&format!("a workgroup has at most {MAX_WORKGROUP_SIZE} work-items"));
        }
        if volume(grid) > u32::MAX.into() || (0..3).any(|a| grid[a].checked_mul(block[a]).is_none())
        {
            return usage(
                "a grid has fewer than 2^32 workgroups, and as few work-items along each axis",
            );
        }
        Ok(Geometry { grid, block, dimensions })
    }
}

fn volume(sizes: [u32; 3]) -> u128 {
    sizes.into_iter().map(u128::from).product()
}

/// Before gfx10 the descriptor counts them in eights, and the hardware allocates sixteen at a time.
fn allocated_sgprs(descriptor: &Descriptor) -> u32 {
    let granulated = descriptor.program_resources[0] >> 6 & 0xf;
    (8 * (granulated + 1)).next_multiple_of(16)
}

fn mode(float_mode: &FloatMode) -> Mode {
    let precision = |rounding, denormals| {
        let mut it = Precision::default();
        it.flush_sources = matches!(denormals, Denormals::FlushBoth | Denormals::FlushSources);
        it.flush_results = matches!(denormals, Denormals::FlushBoth | Denormals::FlushResults);
        it.rounding = match rounding {
            objects::Rounding::NearestEven => Rounding::NearestEven,
            objects::Rounding::Up => Rounding::Up,
            objects::Rounding::Down => Rounding::Down,
            objects::Rounding::TowardZero => Rounding::TowardZero,
        };
        it
    };
    let mut mode = Mode::default();
    mode.single = precision(float_mode.round_32, float_mode.denormals_32);
    mode.half_and_double = precision(float_mode.round_16_64, float_mode.denormals_16_64);
    mode.ieee = float_mode.ieee.unwrap_or(true);
    mode.dx10_clamp = float_mode.dx10_clamp.unwrap_or(true);
    mode.half_saturates = float_mode.fp16_overflow_clamps;
    mode
}

/// The code at `addresses`, unless it is waiting for a linker or a loader to patch it.
pub fn machine_words(object: &CodeObject, addresses: Range<u64>) -> Result<Vec<u32>, Error> {
    let relocations = object.relocations();
    let first = relocations.get(relocations.partition_point(|row| row.address < addresses.start));
    if let Some(patch) = first.filter(|row| addresses.contains(&row.address)) {
        let (offset, symbol) = (patch.address - addresses.start, &patch.symbol);
        return Err(Error::Unmodelled(format!(
            "at offset {offset:#x}, the code needs the address of `{symbol}`; relocations in code are not modelled"
        )));
    }
    match object.bytes(addresses).map(<[u8]>::as_chunks) {
        Some((words, [])) => Ok(words.iter().copied().map(u32::from_le_bytes).collect()),
        _ => Err(Error::Usage("the code is not a whole number of 32-bit words".into())),
    }
}

/// A kernel's code, and how it is to be started.
#[derive(Debug)]
pub struct Kernel<'a> {
    object: &'a CodeObject,
    kernel: &'a objects::Kernel,
    words: Vec<u32>,
}

impl<'a> Kernel<'a> {
    /// Reads one of `object`'s kernels.
    pub fn new(object: &'a CodeObject, kernel: &'a objects::Kernel) -> Result<Self, Error> {
        Ok(Kernel { object, kernel, words: machine_words(object, kernel.code.clone())? })
    }

    /// Its machine code, from the entry point on.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The workgroup size that it was compiled for, or else as much of one wave as it allows.
    pub fn default_block(&self) -> [u32; 3] {
        let metadata = self.object.metadata(self.kernel).ok();
        let required = metadata.and_then(|metadata| metadata.required_workgroup_size);
        let most = metadata.and_then(|metadata| metadata.max_workgroup_size).unwrap_or(u32::MAX);
        required.unwrap_or([self.kernel.descriptor.wave_size.min(most), 1, 1])
    }

    /// Each user SGPR group with its first register, which is also its first word of user data.
    pub fn user_sgprs(&self) -> impl Iterator<Item = (u32, UserSgpr)> {
        self.kernel.descriptor.user_sgprs.iter().scan(0, |next, &group| {
            Some((std::mem::replace(next, *next + group.registers()), group))
        })
    }

    /// The state that its waves start in, for workgroups of this size.
    pub fn layout(&self, block: [u32; 3]) -> Result<Layout, Error> {
        let descriptor = &self.kernel.descriptor;
        let unmodelled = |what: &str| {
            Error::Unmodelled(format!("the kernel descriptor {what}, which is not modelled"))
        };
        let target = self.object.target().processor.parse::<Target>();
        let mut layout = Layout::new(target.map_err(|error| Error::Unmodelled(error.to_string()))?);
        layout.wave = if descriptor.wave_size == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        layout.workgroup_size = block;
        self.check_block(block)?;
        layout.vector_registers = descriptor.vgpr_count;
        if self.object.target().generation() < Some(10) {
            layout.scalar_registers = allocated_sgprs(descriptor);
        }

        if descriptor.trapping_exceptions != 0 {
            return Err(unmodelled("makes arithmetic exceptions trap"));
        }
        layout.mode = mode(&descriptor.float_mode);

        let mut scalars: Vec<_> = (0..descriptor.user_sgpr_count).map(Source::UserData).collect();
        for system in &descriptor.system_sgprs {
            scalars.push(match system {
                SystemSgpr::WorkgroupIdX => Source::WorkgroupId(0),
                SystemSgpr::WorkgroupIdY => Source::WorkgroupId(1),
                SystemSgpr::WorkgroupIdZ => Source::WorkgroupId(2),
                SystemSgpr::WorkgroupInfo => return Err(unmodelled("asks for workgroup info")),
                // Only scratch instructions give it a meaning, and they are refused.
                SystemSgpr::PrivateSegmentWaveOffset => Source::Constant(0),
            });
        }
        let vectors = (0..descriptor.workitem_id_axes).map(Source::WorkitemId);
        layout.inputs.extend((0..=u8::MAX).map(Register::Scalar).zip(scalars));
        layout.inputs.extend((0..=u8::MAX).map(Register::Vector).zip(vectors));
        Ok(layout)
    }
}
