//! What an opcode does differently from one generation to the next. Rows ask here, and never
//! name a target.

use wavelift_decoder::{Opcode, Target};

use crate::mode::{GPR_IDX_EN, MODELLED, VSKIP};

pub(crate) struct Generation {
    /// How many different scalar registers and literals a vector instruction may read.
    pub constant_bus: fn(Opcode) -> usize,
    /// Whether a 16-bit result with no `op_sel` keeps the high half of its register, or clears it.
    pub keeps_high_half: fn(Opcode) -> bool,
    /// `ds_permute` and `ds_bpermute` stay within groups of this many lanes.
    pub permute_lanes: u32,
    /// The bits of MODE that code may set.
    pub mode_bits: u32,
    /// A load with both `glc` and `slc` is a non-temporal one, and need not be coherent.
    pub streams_with_glc: bool,
    pub buffers: Buffers,
    /// LDS is allocated in multiples of this many bytes.
    pub lds_granule: u32,
}

/// Whose formats and range rules a buffer's descriptor has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Buffers {
    Gfx9,
    Gfx10,
}

/// Opcodes keep their names across generations, but not always their effects, so a target is
/// listed only once it is tested.
const GENERATIONS: [(Target, Generation); 2] = [
    (
        Target::Gfx900,
        Generation {
            constant_bus: |_| 1,
            keeps_high_half: |opcode| {
                matches!(opcode, Opcode::VMacF16 | Opcode::VMadakF16 | Opcode::VMadmkF16)
            },
            permute_lanes: 64,
            mode_bits: MODELLED | GPR_IDX_EN.mask() | VSKIP.mask(),
            streams_with_glc: true,
            buffers: Buffers::Gfx9,
            lds_granule: 512,
        },
    ),
    (
        Target::Gfx1030,
        Generation {
            constant_bus: |opcode| match opcode {
                Opcode::VLshlrevB64 | Opcode::VLshrrevB64 | Opcode::VAshrrevI64 => 1,
                _ => 2,
            },
            keeps_high_half: |_| true,
            permute_lanes: 32,
            mode_bits: MODELLED,
            streams_with_glc: false,
            buffers: Buffers::Gfx10,
            lds_granule: 1024,
        },
    ),
];

impl Generation {
    pub fn of(target: Target) -> Option<&'static Generation> {
        GENERATIONS.iter().find(|row| row.0 == target).map(|row| &row.1)
    }

    /// The targets that have one, for a message.
    pub fn targets() -> String {
        GENERATIONS.each_ref().map(|row| row.0.name()).join(" and ")
    }
}
