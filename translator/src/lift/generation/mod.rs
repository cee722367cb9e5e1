//! What differs from one generation to the next. Rows ask here, and never name a target.
//!
//! This file says what can differ, [`table`] how each target has it, and [`renames`] which opcodes
//! are others under a new name. [`relatives`] lists the processors that share one.

mod relatives;
mod renames;
mod table;

use wavelift_decoder::{Opcode, Target};

pub(super) use self::relatives::departure;
use self::table::GENERATIONS;
use crate::descriptor::Slot;
use crate::image::ImageFields;
use crate::mode::Field;

pub(crate) struct Generation {
    /// Applied in turn.
    renames: &'static [renames::Renames],
    pub alu: Alu,
    pub memory: Memory,
    pub buffers: Buffers,
    pub start: Start,
    pub graphics: Graphics,
}

pub(crate) struct Alu {
    /// How many different scalar registers and literals a vector instruction may read.
    pub constant_bus: fn(Opcode) -> usize,
    /// Whether a 16-bit result with no `op_sel` keeps the high half of its register, or clears it.
    pub keeps_high_half: fn(Opcode) -> bool,
    /// Whether it is known what an inline float gives an `f16` operand.
    pub has_half_constants: bool,
    /// Minimum, maximum and median flush their sources as MODE says. Otherwise they never do.
    pub choices_flush: bool,
    /// Of two NaNs they give the first. Otherwise they give the second.
    pub chooses_first_nan: bool,
    /// The multiply-add with Direct3D 9's zero has no denormals in any mode.
    pub legacy_fma_flushes: bool,
    /// Outside IEEE mode, a function of one float hands on a signalling NaN as it is.
    pub keeps_signalling: bool,
    /// Float dot products are known to work in fixed point.
    pub aligns_dots: bool,
    /// An inline constant fills both halves of a source of `v_pk_fmac_f16`.
    pub repeats_fmac_constants: bool,
    /// `omod` applies to a result of two `f16`. Otherwise it does nothing there.
    pub scales_pairs: bool,
    /// Sine and cosine give 0 and 1 for a finite operand of more turns than this.
    pub most_turns: Option<f64>,
    /// `ds_permute` and `ds_bpermute` stay within groups of this many lanes.
    pub permute_lanes: u32,
    /// The bits of MODE that code may set.
    pub mode_bits: u32,
}

pub(crate) struct Memory {
    /// The bytes that one of a scalar instruction's constant offset stands for.
    pub scalar_offset_unit: u32,
    /// LDS instructions reach only as far as M0 says.
    pub m0_limits_lds: bool,
    /// LDS instructions ignore the address bits below their size.
    pub aligns_lds: bool,
    /// Scratch memory takes shorts and words at any address.
    pub has_unaligned_scratch: bool,
    /// The offset of a `flat_*` instruction counts in every address space.
    pub has_flat_offsets: bool,
    /// A load with both `glc` and `slc` is a non-temporal one, and need not be coherent.
    pub streams_with_glc: bool,
    /// The chip can protect its registers with ECC, and then writes them only whole.
    pub has_sram_ecc: bool,
}

/// How a buffer's descriptor is read.
pub(crate) struct Buffers {
    pub formats: Formats,
    pub range: RangeRule,
    pub swizzling: Swizzling,
    /// `add_tid` makes the data format the top of the stride, where no format is needed.
    pub has_long_stride: bool,
    /// A formatted element has to be aligned to its size, or to a word if it is larger.
    pub aligns_elements: bool,
    /// The components of a `d16` format share registers in pairs.
    pub packs_halves: bool,
    /// A load reads an alpha channel of two bits as unsigned, whatever the format says.
    pub has_unsigned_alpha: bool,
    /// Scratch memory has a range too, and a negative offset register is outside it.
    pub checks_scratch: bool,
    /// Fields that have to be zero.
    pub unmodelled: &'static [Slot],
    /// What the descriptor of scratch memory has beyond that of other generations.
    pub scratch: &'static [(Slot, u32)],
}

/// How formats are numbered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Formats {
    /// A number format and a data format, each in its own field.
    Pairs,
    /// The pairs that make sense, in order.
    Listed,
    /// The same numbers, with gaps where some packed formats were dropped.
    Thinned,
    /// Those that are left, with no gaps.
    Renumbered,
}

/// What decides whether an access is in range. `docs/memory.md` has each rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RangeRule {
    /// The size counts records if there is a stride. Otherwise an access has to start below it.
    ByStride,
    /// It counts records only if they are swizzled too.
    BySwizzling,
    /// It counts records only if the instruction has an index too.
    ByIndex,
    /// A field chooses among four rules. The first has this test of the offset.
    Selected(InRecord),
}

/// What has to hold of an access and the stride.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InRecord {
    StartsNoLater,
    StartsBefore,
    EndsNoLater,
}

/// The size of the pieces in which swizzled records take turns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Swizzling {
    /// A field has it.
    Sized,
    Words,
    /// The field that turns swizzling on has it. Only an index is swizzled, and the instruction's
    /// takes the place of the lane's number.
    Indexed,
}

/// What a wave is given.
pub(crate) struct Start {
    /// LDS is allocated in multiples of this many bytes.
    pub lds_granule: u32,
    /// Likewise, the scratch memory of a whole wave.
    pub scratch_granule: u32,
    /// FLAT_SCRATCH has a work-item's size in its low word, and an offset in its high one.
    /// Otherwise it is an address.
    pub has_scratch_size: bool,
    /// The work-item's ids share `v0`.
    pub packs_ids: bool,
    /// The bits of the workgroup-info register from which on it has the wave's number.
    pub wave_number_at: &'static [u32],
}

/// The vertex and fragment stages, and images.
pub(crate) struct Graphics {
    /// There is a plain vertex stage, and `v_interp` reads attributes by itself.
    pub has_stages: bool,
    /// The top bit of the count of user SGPRs, in `PGM_RSRC2`.
    pub more_user_registers: Option<Field>,
    /// A vertex's `v1` counts instances in steps. Otherwise it is the driver's.
    pub has_step_rate: bool,
    /// Which of an export's words has the alpha of a target with only red and alpha.
    pub lone_alpha: usize,
    /// The bits of a fragment shader's `PGM_RSRC1` that load further registers.
    pub more_pixel_inputs: u32,
    pub images: ImageFields,
    /// `a16` makes gradients halves too.
    pub a16_covers_gradients: bool,
    /// A gather from integers takes the same texels as one from floats.
    pub gathers_integers: bool,
    /// `image_msaa_load` gives four samples of the component that its `dmask` names.
    pub loads_four_samples: bool,
}

impl Generation {
    pub fn of(target: Target) -> Option<&'static Generation> {
        GENERATIONS.iter().find(|row| row.0 == relatives::model(target)).map(|row| row.1)
    }

    /// As [`Self::of`], with a message.
    pub fn known(target: Target) -> Result<&'static Generation, String> {
        Generation::of(target).ok_or_else(|| crate::Error::Target(target).to_string())
    }

    /// The targets that have one, for a message.
    pub fn targets() -> String {
        GENERATIONS.map(|row| row.0.name()).join(", ")
    }

    /// The opcode whose row gives this one its meaning.
    pub fn meaning(&self, opcode: Opcode) -> Opcode {
        self.renames.iter().fold(opcode, |opcode, list| renames::apply(list, opcode))
    }
}
