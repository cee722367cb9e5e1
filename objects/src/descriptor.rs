//! The 64-byte kernel descriptor, as "Kernel Descriptor" and "Initial Kernel Execution State" in
//! LLVM's guide lay it out.

use std::ops::Range;

use crate::TargetId;
use crate::error::little_endian;

pub(crate) const SIZE: usize = 64;
pub(crate) const ENTRY_OFFSET: Range<usize> = 16..24;

/// The resources that a kernel needs, and the state that its waves start in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// Bytes of LDS for a workgroup, before any that the launch adds.
    pub group_segment_size: u32,
    /// Bytes of scratch memory for a work-item, before any dynamic stack.
    pub private_segment_size: u32,
    /// Bytes of arguments. Zero may mean "not stated": the metadata has the size too.
    pub kernarg_size: u32,
    /// Lanes in a wave: 32 or 64.
    pub wave_size: u32,
    /// Vector registers allocated, accumulators included, rounded up to the target's granule.
    pub vgpr_count: u32,
    /// Scalar registers allocated, rounded up likewise. `None` from gfx10 on, where a wave has all.
    pub sgpr_count: Option<u32>,
    /// On gfx90a and gfx94x, the register of the unified file at which accumulators start.
    pub accumulator_offset: Option<u32>,
    /// What is preloaded from `s0` on, in order and with no gaps.
    pub user_sgprs: Vec<UserSgpr>,
    /// The first register after the user SGPRs, which may be past the last of `user_sgprs`.
    pub user_sgpr_count: u32,
    /// What follows from register `user_sgpr_count` on, one register each. Code for gfx12
    /// reads the workgroup's ID from `ttmp9` and `ttmp7` instead, though it is listed here.
    pub system_sgprs: Vec<SystemSgpr>,
    /// How many axes of the work-item's ID are set up, from 1 to 3.
    pub workitem_id_axes: u32,
    /// Whether the axes share `v0`, ten bits each, instead of taking `v0`, `v1` and `v2`.
    pub packed_workitem_id: bool,
    /// Whether the wave is given scratch memory.
    pub uses_private_segment: bool,
    /// Whether the stack may grow past `private_segment_size`.
    pub uses_dynamic_stack: bool,
    /// The initial MODE register.
    pub float_mode: FloatMode,
    /// The arithmetic exceptions that trap, from bit 0: invalid operation, denormal source,
    /// division by zero, overflow, underflow, inexact, integer division by zero.
    pub trapping_exceptions: u8,
    /// `COMPUTE_PGM_RSRC1` to `COMPUTE_PGM_RSRC3`, for the scheduling hints not named here.
    pub program_resources: [u32; 3],
}

/// A value that the dispatch puts in consecutive scalar registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserSgpr {
    /// A buffer descriptor for scratch memory.
    PrivateSegmentBuffer,
    /// The address of the dispatch packet.
    DispatchPointer,
    /// The address of the queue.
    QueuePointer,
    /// The address of the arguments.
    KernargSegmentPointer,
    /// The packet's 64-bit index in its queue.
    DispatchId,
    /// What the kernel sets up `flat_scratch` from.
    FlatScratchInit,
    /// Bytes of scratch memory for a work-item.
    PrivateSegmentSize,
    /// Words copied from the arguments. Hardware that does this enters the kernel 256 bytes
    /// after its entry point; the code before that loads the same registers itself.
    KernargPreload {
        /// The first word to copy.
        first_word: u32,
        /// How many.
        words: u32,
    },
}

impl UserSgpr {
    /// How many registers it takes.
    pub fn registers(self) -> u32 {
        match self {
            UserSgpr::PrivateSegmentBuffer => 4,
            UserSgpr::PrivateSegmentSize => 1,
            UserSgpr::KernargPreload { words, .. } => words,
            _ => 2,
        }
    }
}

/// A value that the hardware puts in one scalar register, after the user SGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SystemSgpr {
    /// The workgroup's index along x.
    WorkgroupIdX,
    /// The workgroup's index along y.
    WorkgroupIdY,
    /// The workgroup's index along z.
    WorkgroupIdZ,
    /// The workgroup's size in waves, with bit 31 set in its first wave.
    WorkgroupInfo,
    /// The wave's byte offset in the scratch memory.
    PrivateSegmentWaveOffset,
}

/// How floating-point instructions behave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatMode {
    /// Rounding of 32-bit results.
    pub round_32: Rounding,
    /// Rounding of 16- and 64-bit results.
    pub round_16_64: Rounding,
    /// 32-bit denormals.
    pub denormals_32: Denormals,
    /// 16- and 64-bit denormals.
    pub denormals_16_64: Denormals,
    /// Whether clamping turns NaN into zero. `None` from gfx12 on, which has no such switch.
    pub dx10_clamp: Option<bool>,
    /// Whether signalling NaNs are quieted. `None` from gfx12 on, which has no such switch.
    pub ieee: Option<bool>,
    /// Whether a 16-bit overflow gives the largest finite value instead of infinity.
    pub fp16_overflow_clamps: bool,
}

/// A rounding direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To nearest, ties to even.
    NearestEven,
    /// Towards positive infinity.
    Up,
    /// Towards negative infinity.
    Down,
    /// Towards zero.
    TowardZero,
}

/// Which denormals become zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    /// Sources and results.
    FlushBoth,
    /// Results only.
    FlushResults,
    /// Sources only.
    FlushSources,
    /// None.
    Keep,
}

/// A register's worth of bit fields.
#[derive(Clone, Copy)]
struct Fields(u32);

impl Fields {
    fn get(self, lowest: u32, width: u32) -> u32 {
        self.0 >> lowest & ((1 << width) - 1)
    }

    fn has(self, bit: u32) -> bool {
        self.get(bit, 1) == 1
    }

    /// The items whose bits are set, where the first item's bit is `lowest`.
    fn select<T: Copy>(self, lowest: u32, items: &[T]) -> Vec<T> {
        (lowest..).zip(items).filter(|&(bit, _)| self.has(bit)).map(|(_, &item)| item).collect()
    }
}

impl Descriptor {
    /// The error is the reason why the bytes are no descriptor.
    pub(crate) fn parse(bytes: &[u8; SIZE], target: &TargetId) -> Result<Self, String> {
        let word = |at: usize| little_endian(&bytes[at..at + 4]) as u32;
        let [rsrc3, rsrc1, rsrc2, properties] = [44, 48, 52, 56].map(|at| Fields(word(at)));
        // A processor too new to have a name here is newer than all that have one.
        let generation = target.generation().unwrap_or(u32::MAX);
        let is = |prefixes: &[&str]| prefixes.iter().any(|name| target.processor.starts_with(name));
        let architected_scratch = generation >= 11 || is(&["gfx94", "gfx95", "gfx9-4"]);
        let unified_registers = is(&["gfx90a", "gfx94", "gfx95", "gfx9-4"]);
        let gfx125 = is(&["gfx125"]);

        let wave_size = if generation >= 10 && properties.has(10) { 32 } else { 64 };
        let vgpr_granule = match () {
            () if gfx125 => 16,
            () if unified_registers || wave_size == 32 => 8,
            () => 4,
        };
        // The descriptor counts them in eights, and from gfx8 on the hardware allocates sixteens.
        let sgpr_granule = if generation < 8 { 8 } else { 16 };
        let user_sgprs = user_sgprs(properties);
        let user_sgpr_count = rsrc2.get(1, if gfx125 { 6 } else { 5 });
        let enabled: u32 = user_sgprs.iter().map(|value| value.registers()).sum();
        if enabled > user_sgpr_count {
            return Err(format!(
                "it enables {enabled} user SGPRs and allows for {user_sgpr_count}"
            ));
        }
        let workitem_id_axes = rsrc2.get(11, 2) + 1;
        if workitem_id_axes > 3 {
            return Err("it asks for four axes of the work-item's ID".into());
        }
        use SystemSgpr::*;
        let mut system_sgprs =
            rsrc2.select(7, &[WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ, WorkgroupInfo]);
        if rsrc2.has(0) && !architected_scratch {
            system_sgprs.push(PrivateSegmentWaveOffset);
        }
        Ok(Descriptor {
            group_segment_size: word(0),
            private_segment_size: word(4),
            kernarg_size: word(8),
            wave_size,
            vgpr_count: (rsrc1.get(0, 6) + 1) * vgpr_granule,
            sgpr_count: (generation < 10)
                .then(|| (8 * (rsrc1.get(6, 4) + 1)).next_multiple_of(sgpr_granule)),
            accumulator_offset: unified_registers.then(|| (rsrc3.get(0, 6) + 1) * 4),
            user_sgprs,
            user_sgpr_count,
            system_sgprs,
            workitem_id_axes,
            packed_workitem_id: unified_registers || generation >= 11,
            uses_private_segment: rsrc2.has(0),
            uses_dynamic_stack: properties.has(11),
            float_mode: float_mode(rsrc1, generation),
            trapping_exceptions: rsrc2.get(24, 7) as u8,
            program_resources: [rsrc1.0, rsrc2.0, rsrc3.0],
        })
    }
}

/// `properties` has the kernel code properties in its low half, and the preload in its high half.
fn user_sgprs(properties: Fields) -> Vec<UserSgpr> {
    use UserSgpr::*;
    let mut enabled = properties.select(
        0,
        &[
            PrivateSegmentBuffer,
            DispatchPointer,
            QueuePointer,
            KernargSegmentPointer,
            DispatchId,
            FlatScratchInit,
            PrivateSegmentSize,
        ],
    );
    if let words @ 1.. = properties.get(16, 7) {
        enabled.push(KernargPreload { first_word: properties.get(23, 9), words });
    }
    enabled
}

fn float_mode(rsrc1: Fields, generation: u32) -> FloatMode {
    use {Denormals::*, Rounding::*};
    let rounding = |lowest| [NearestEven, Up, Down, TowardZero][rsrc1.get(lowest, 2) as usize];
    let denormals =
        |lowest| [FlushBoth, FlushResults, FlushSources, Keep][rsrc1.get(lowest, 2) as usize];
    FloatMode {
        round_32: rounding(12),
        round_16_64: rounding(14),
        denormals_32: denormals(16),
        denormals_16_64: denormals(18),
        dx10_clamp: (generation < 12).then(|| rsrc1.has(21)),
        ieee: (generation < 12).then(|| rsrc1.has(23)),
        fp16_overflow_clamps: generation >= 9 && rsrc1.has(26),
    }
}
