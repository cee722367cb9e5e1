//! A layout from the two registers that describe a program to the hardware.

use super::{Stage, check_bits};
use crate::lift::Generation;
use crate::mode::{self, Field};
use crate::{Error, Layout, Mode, Register, Source, Target};

// The fields of every stage's PGM_RSRC1.
const FLOAT_MODE: Field = Field::new(12, 8);
const DX10_CLAMP: Field = Field::new(21, 1);
const IEEE_MODE: Field = Field::new(23, 1);

// Those of PGM_RSRC2.
const HAS_SCRATCH: Field = Field::new(0, 1);
const USER_REGISTERS: Field = Field::new(1, 5);
/// It only tells the wave that there is a trap handler.
const HAS_HANDLER: Field = Field::new(6, 1);
const EXTRA_LDS: Field = Field::new(8, 8);
const WORKGROUP_IDS: Field = Field::new(7, 3);
const WORKGROUP_INFO: Field = Field::new(10, 1);
const LAST_AXIS: Field = Field::new(11, 2);
const LDS_BLOCKS: Field = Field::new(15, 9);
const LDS_BLOCK_BYTES: u32 = 512;
/// In a vertex shader's.
const TESSELLATES: Field = Field::new(7, 1);
const STREAMS_OUT: Field = Field::new(8, 5);

impl Layout {
    /// The state that a stage's waves start in, from its `PGM_RSRC1` and `PGM_RSRC2`.
    pub(super) fn for_stage(
        target: Target,
        stage: Stage,
        resources: [u32; 2],
    ) -> Result<Self, Error> {
        let generation = Generation::of(target).ok_or(Error::Target(target))?;
        let mut layout = Layout::new(target);
        layout.stage = stage;
        layout.read_resources(generation, resources).map_err(Error::Unmodelled)?;
        Ok(layout)
    }

    fn read_resources(
        &mut self,
        generation: &Generation,
        [first, second]: [u32; 2],
    ) -> Result<(), String> {
        let (saturates, own): (_, &[Field]) = match self.stage {
            Stage::Compute => (26, &[WORKGROUP_IDS, WORKGROUP_INFO, LAST_AXIS, LDS_BLOCKS]),
            Stage::Vertex(_) if TESSELLATES.read(second) != 0 => {
                return Err(
                    "this vertex stage evaluates a tessellation, which is not modelled".into()
                );
            }
            Stage::Vertex(_) if STREAMS_OUT.read(second) != 0 => {
                return Err(
                    "this vertex stage streams its vertices out, which is not modelled".into()
                );
            }
            Stage::Vertex(_) => (31, &[]),
            Stage::Fragment(_) => (29, &[EXTRA_LDS]),
        };
        let top_bit = generation.graphics.more_user_registers.filter(|_| self.stage.is_graphics());
        let common = [HAS_SCRATCH, USER_REGISTERS, HAS_HANDLER].into_iter().chain(top_bit);
        let modelled = common.chain(own.iter().copied()).fold(0, |all, it| all | it.mask());
        check_bits("PGM_RSRC2", second, modelled)?;
        if self.stage.is_fragment() {
            check_bits("PGM_RSRC1", first, !generation.graphics.more_pixel_inputs)?;
        }

        let flags = [
            (DX10_CLAMP, mode::DX10_CLAMP),
            (IEEE_MODE, mode::IEEE),
            (Field::new(saturates, 1), mode::FP16_OVFL),
        ];
        let bits = flags
            .iter()
            .fold(FLOAT_MODE.read(first), |bits, (from, to)| bits | from.read(first) << to.start);
        self.mode =
            Mode::from_bits(bits & generation.alu.mode_bits).map_err(|it| it.to_string())?;

        // The primitive's mask and the wave's scratch offset follow these, and are zero.
        let count = USER_REGISTERS.read(second)
            | top_bit.map_or(0, |it| it.read(second)) << USER_REGISTERS.width;
        let mut scalars = Vec::from_iter((0..count).map(Source::UserData));
        if self.stage == Stage::Compute {
            let axes = (0..3).filter(|axis| WORKGROUP_IDS.read(second) >> axis & 1 != 0);
            scalars.extend(axes.map(Source::WorkgroupId));
            scalars.extend((WORKGROUP_INFO.read(second) != 0).then_some(Source::WorkgroupInfo));
            self.add_workitem_ids((LAST_AXIS.read(second) + 1).min(3));
            self.lds_bytes = LDS_BLOCKS.read(second) * LDS_BLOCK_BYTES;
        }
        self.inputs.extend((0..=u8::MAX).map(Register::Scalar).zip(scalars));
        Ok(())
    }

    /// Points a pair of scalar registers at the function at this offset among the words, in place
    /// of any other input. That is how a vertex shader finds its fetch shader.
    pub fn point_at_code(&mut self, first: u8, offset: u32) {
        let registers = [first, first.saturating_add(1)].map(Register::Scalar);
        self.inputs.retain(|(register, _)| !registers.contains(register));
        self.inputs
            .extend(registers.into_iter().zip([Source::CodeLow(offset), Source::CodeHigh(offset)]));
    }
}
