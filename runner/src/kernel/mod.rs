//! A kernel of a code object, started as ROCm's runtime would start it. The rules are those of
//! "Initial Kernel Execution State" in LLVM's AMDGPU guide.

mod arguments;
mod constants;
mod geometry;
mod runtime;

use wavelift_objects::{
    self as objects, ArgumentKind, Denormals, FloatMode, KernelMetadata, SystemSgpr, UserSgpr,
};
use wavelift_translator::{
    Layout, MAX_LDS_BYTES, MAX_SCRATCH_BYTES, Mode, Precision, Register, Rounding, SeparateBuffers,
    Source, WaveSize, interface,
};

pub use self::arguments::{Argument, Bound};
pub use self::geometry::Geometry;
use crate::{Error, Image};

/// The widest scalar load. Compilers count on being able to read arguments and constants in such
/// pieces.
pub(crate) const WIDEST_LOAD: usize = 64;

/// The user SGPRs that a dispatch can set up.
const MAX_USER_SGPRS: u32 = 16;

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

/// A kernel, and how it is to be started.
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a> {
    image: &'a Image<'a>,
    kernel: &'a objects::Kernel,
}

impl<'a> Kernel<'a> {
    /// One of the kernels of `image`'s object.
    pub fn new(image: &'a Image<'a>, kernel: &'a objects::Kernel) -> Self {
        Kernel { image, kernel }
    }

    fn metadata(&self) -> Result<&'a KernelMetadata, objects::Error> {
        self.image.object.metadata(self.kernel)
    }

    fn slots(&self) -> impl Iterator<Item = &'a objects::Argument> {
        self.metadata().into_iter().flat_map(|metadata| &metadata.arguments)
    }

    /// Whether its metadata says that it uses LDS whose size the launch gives.
    pub fn takes_lds(&self) -> bool {
        self.metadata().is_ok_and(KernelMetadata::takes_lds)
    }

    /// The promise that no two of its pointer arguments lead into the same buffer.
    pub fn separate_buffers(&self) -> Option<SeparateBuffers> {
        let pointers =
            self.slots().filter(|slot| slot.kind == ArgumentKind::GlobalBuffer && slot.size == 8);
        self.separate(pointers.map(|slot| slot.offset).collect())
    }

    fn separate(&self, offsets: Vec<u32>) -> Option<SeparateBuffers> {
        let user_data = self.user_sgpr(UserSgpr::KernargSegmentPointer)?;
        Some(SeparateBuffers::new(user_data, offsets))
    }

    fn user_sgpr(&self, group: UserSgpr) -> Option<u32> {
        self.user_sgprs().find(|(_, it)| *it == group).map(|(first, _)| first)
    }

    /// The workgroup size that it was compiled for, or else as much of one wave as it allows.
    pub fn default_block(&self) -> [u32; 3] {
        let metadata = self.metadata().ok();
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

    /// The state that its waves start in. It assumes nothing of the explicit arguments, and makes
    /// no bets; [`Self::bind`] gives one that does.
    pub fn layout(&self, geometry: &Geometry) -> Result<Layout, Error> {
        let descriptor = &self.kernel.descriptor;
        let mut layout = self.image.layout(self.kernel.code.clone())?;
        layout.wave = if descriptor.wave_size == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        layout.workgroup_size = geometry.block;
        self.check_block(geometry.block)?;
        layout.vector_registers = descriptor.vgpr_count;
        layout.scalar_registers = descriptor.sgpr_count.unwrap_or(layout.scalar_registers);
        if descriptor.trapping_exceptions != 0 {
            return Err(Error::Unmodelled(
                "the kernel descriptor makes arithmetic exceptions trap, which is not modelled"
                    .into(),
            ));
        }
        let count = descriptor.user_sgpr_count;
        if count > MAX_USER_SGPRS {
            return Err(Error::Unmodelled(format!(
                "the kernel descriptor asks for {count} user SGPRs, and {} has {MAX_USER_SGPRS}",
                layout.target
            )));
        }
        layout.mode = mode(&descriptor.float_mode);

        let unbounded = descriptor.uses_dynamic_stack.then_some(Geometry::DEFAULT_STACK_BYTES);
        let room = MAX_SCRATCH_BYTES.saturating_sub(descriptor.private_segment_size);
        let stack = geometry.stack_bytes.unwrap_or(unbounded.unwrap_or(0).min(room));
        layout.scratch_bytes =
            total("scratch memory", [descriptor.private_segment_size, stack], MAX_SCRATCH_BYTES)?;
        layout.lds_bytes =
            total("LDS", [descriptor.group_segment_size, geometry.lds_bytes], MAX_LDS_BYTES)?;

        layout.constant_blocks = self.constant_blocks(&layout);
        let scalars = self.scalar_sources(&layout)?;
        layout.inputs.extend((0..=u8::MAX).map(Register::Scalar).zip(scalars));
        layout.add_workitem_ids(descriptor.workitem_id_axes);
        Ok(layout)
    }

    /// A wave's scratch memory is its own, so every base and offset of it is zero.
    fn scalar_sources(&self, layout: &Layout) -> Result<Vec<Source>, Error> {
        let descriptor = &self.kernel.descriptor;
        let mut scalars: Vec<_> = (0..descriptor.user_sgpr_count).map(Source::UserData).collect();
        for (first, group) in self.user_sgprs() {
            let known: &[u32] = match group {
                UserSgpr::PrivateSegmentBuffer => {
                    &interface::scratch_descriptor(layout.target, layout.wave)
                }
                UserSgpr::FlatScratchInit => &interface::flat_scratch_init(layout),
                UserSgpr::PrivateSegmentSize => &[layout.scratch_bytes.next_multiple_of(4)],
                UserSgpr::KernargPreload { .. } => {
                    return Err(Error::Unmodelled(format!(
                        "the kernel descriptor preloads arguments, which {} cannot do",
                        layout.target
                    )));
                }
                _ => &[],
            };
            for (source, &word) in scalars[first as usize..].iter_mut().zip(known) {
                *source = Source::Constant(word);
            }
        }
        for system in &descriptor.system_sgprs {
            scalars.push(match system {
                SystemSgpr::WorkgroupIdX => Source::WorkgroupId(0),
                SystemSgpr::WorkgroupIdY => Source::WorkgroupId(1),
                SystemSgpr::WorkgroupIdZ => Source::WorkgroupId(2),
                SystemSgpr::WorkgroupInfo => Source::WorkgroupInfo,
                SystemSgpr::PrivateSegmentWaveOffset => Source::Constant(0),
            });
        }
        Ok(scalars)
    }
}

fn total(what: &str, [own, added]: [u32; 2], most: u32) -> Result<u32, Error> {
    own.checked_add(added).filter(|&total| total <= most).ok_or_else(|| {
        Error::Usage(format!(
            "the kernel has {own} bytes of {what} and the launch adds {added}; the most is {most}"
        ))
    })
}
