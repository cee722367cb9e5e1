//! Each generation, as what it changed of the one before. Opcodes keep their names across
//! generations, but not always their effects, so a target is listed only once it is tested.

use wavelift_decoder::Opcode::*;
use wavelift_decoder::Target;

use super::{
    Alu, Buffers, Formats, Generation, Graphics, InRecord, Memory, RangeRule, Start, Swizzling,
    renames,
};
use crate::descriptor::{
    DATA_FORMAT, ELEMENT_SIZE, FORMAT, HEAP, NUMBER_FORMAT, RANGE_RULE, RESOURCE_LEVEL,
    SWIZZLE_SIZE, SWIZZLES, TYPE,
};
use crate::image::ImageFields;
use crate::mode::{FP16_OVFL, Field, GPR_IDX_EN, MODELLED, VSKIP};

pub(super) const GENERATIONS: [(Target, &Generation); 7] = [
    (Target::Gfx700, &GFX700),
    (Target::Gfx803, &GFX803),
    (Target::Gfx900, &GFX900),
    (Target::Gfx906, &GFX906),
    (Target::Gfx1010, &GFX1010),
    (Target::Gfx1030, &GFX1030),
    (Target::Gfx1100, &GFX1100),
];

const GFX700: Generation = Generation {
    renames: &[renames::GFX7],
    alu: Alu {
        constant_bus: |_| 1,
        keeps_high_half: |_| false,
        has_half_constants: false,
        choices_flush: false,
        chooses_first_nan: false,
        legacy_fma_flushes: false,
        keeps_signalling: false,
        aligns_dots: false,
        repeats_fmac_constants: false,
        scales_pairs: true,
        most_turns: Some(256.0),
        permute_lanes: 64,
        mode_bits: MODELLED | VSKIP.mask(),
    },
    memory: Memory {
        scalar_offset_unit: 4,
        m0_limits_lds: true,
        aligns_lds: true,
        has_unaligned_scratch: false,
        has_flat_offsets: false,
        streams_with_glc: true,
        has_sram_ecc: false,
    },
    buffers: Buffers {
        formats: Formats::Pairs,
        range: RangeRule::ByStride,
        swizzling: Swizzling::Sized,
        has_long_stride: false,
        aligns_elements: false,
        packs_halves: false,
        has_unsigned_alpha: true,
        checks_scratch: true,
        unmodelled: &[TYPE, HEAP],
        scratch: &[(SWIZZLES, 1), (NUMBER_FORMAT, 4), (DATA_FORMAT, 4), (ELEMENT_SIZE, 1)],
    },
    start: Start {
        lds_granule: 512,
        scratch_granule: 1024,
        has_scratch_size: true,
        packs_ids: false,
        wave_number_at: &[6],
    },
    graphics: Graphics {
        has_stages: true,
        more_user_registers: None,
        has_step_rate: true,
        lone_alpha: 3,
        more_pixel_inputs: 0,
        images: ImageFields::GFX7,
        a16_covers_gradients: true,
        gathers_integers: false,
        loads_four_samples: false,
    },
};

const GFX803: Generation = Generation {
    renames: &[renames::GFX8],
    alu: Alu {
        has_half_constants: true,
        mode_bits: GFX700.alu.mode_bits | GPR_IDX_EN.mask(),
        ..GFX700.alu
    },
    memory: Memory { scalar_offset_unit: 1, ..GFX700.memory },
    buffers: Buffers { range: RangeRule::BySwizzling, has_long_stride: true, ..GFX700.buffers },
    ..GFX700
};

const GFX900: Generation = Generation {
    renames: &[],
    alu: Alu {
        keeps_high_half: |opcode| matches!(opcode, VMacF16 | VMadakF16 | VMadmkF16),
        choices_flush: true,
        most_turns: None,
        mode_bits: GFX803.alu.mode_bits | FP16_OVFL.mask(),
        ..GFX803.alu
    },
    memory: Memory {
        m0_limits_lds: false,
        aligns_lds: false,
        has_unaligned_scratch: true,
        has_flat_offsets: true,
        ..GFX803.memory
    },
    buffers: Buffers {
        range: RangeRule::ByIndex,
        swizzling: Swizzling::Words,
        packs_halves: true,
        has_unsigned_alpha: false,
        checks_scratch: false,
        unmodelled: &[TYPE],
        scratch: &[(SWIZZLES, 1), (NUMBER_FORMAT, 4), (DATA_FORMAT, 4)],
        ..GFX803.buffers
    },
    start: Start { has_scratch_size: false, ..GFX803.start },
    graphics: Graphics {
        more_user_registers: Some(Field::new(28, 1)),
        images: ImageFields::GFX9,
        gathers_integers: true,
        ..GFX803.graphics
    },
};

const GFX906: Generation =
    Generation { memory: Memory { has_sram_ecc: true, ..GFX900.memory }, ..GFX900 };

const GFX1010: Generation = Generation {
    renames: &[renames::GFX10],
    alu: Alu {
        constant_bus: |opcode| match opcode {
            VLshlrevB64 | VLshrrevB64 | VAshrrevI64 => 1,
            _ => 2,
        },
        keeps_high_half: |_| true,
        permute_lanes: 32,
        mode_bits: MODELLED | FP16_OVFL.mask(),
        ..GFX900.alu
    },
    memory: Memory { has_flat_offsets: false, streams_with_glc: false, ..GFX900.memory },
    buffers: Buffers {
        formats: Formats::Listed,
        range: RangeRule::Selected(InRecord::StartsNoLater),
        has_long_stride: false,
        aligns_elements: true,
        scratch: &[(SWIZZLES, 1), (FORMAT, 20), (RESOURCE_LEVEL, 1), (RANGE_RULE, 2)],
        ..GFX900.buffers
    },
    graphics: Graphics {
        more_user_registers: Some(Field::new(27, 1)),
        has_step_rate: false,
        lone_alpha: 1,
        more_pixel_inputs: Field::new(27, 1).mask(),
        images: ImageFields::GFX10,
        a16_covers_gradients: false,
        ..GFX900.graphics
    },
    ..GFX900
};

const GFX1030: Generation = Generation {
    memory: Memory { has_flat_offsets: true, ..GFX1010.memory },
    buffers: Buffers {
        formats: Formats::Thinned,
        range: RangeRule::Selected(InRecord::StartsBefore),
        ..GFX1010.buffers
    },
    start: Start { lds_granule: 1024, wave_number_at: &[6, 20], ..GFX1010.start },
    ..GFX1010
};

const GFX1100: Generation = Generation {
    renames: &[renames::DUAL, renames::GFX11, renames::GFX10],
    alu: Alu {
        chooses_first_nan: true,
        legacy_fma_flushes: true,
        keeps_signalling: true,
        aligns_dots: true,
        repeats_fmac_constants: true,
        scales_pairs: false,
        ..GFX1030.alu
    },
    buffers: Buffers {
        formats: Formats::Renumbered,
        range: RangeRule::Selected(InRecord::EndsNoLater),
        swizzling: Swizzling::Indexed,
        scratch: &[(SWIZZLE_SIZE, 1), (FORMAT, 20), (RANGE_RULE, 2)],
        ..GFX1030.buffers
    },
    start: Start { scratch_granule: 256, packs_ids: true, ..GFX1030.start },
    graphics: Graphics {
        has_stages: false,
        loads_four_samples: true,
        images: ImageFields::GFX11,
        ..GFX1030.graphics
    },
    ..GFX1030
};
