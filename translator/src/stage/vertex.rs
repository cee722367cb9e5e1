//! The vertex stage.

use super::{Varying, check_bits};
use crate::ir::Output;
use crate::mode::Field;

/// The parameters that a vertex can export.
const PARAMETERS: u32 = 32;

// The fields of PA_CL_VS_OUT_CNTL.
const CLIP_DISTANCES: Field = Field::new(0, 8);
const CULL_DISTANCES: Field = Field::new(8, 8);
const USES_POINT_SIZE: Field = Field::new(16, 1);
/// Whether the vector with the point size is exported, and each of the two with distances.
const VECTORS: Field = Field::new(21, 3);
/// These choose a way through the chip, or turn variable-rate shading off.
const WITHOUT_EFFECT: u32 = Field::new(24, 1).mask() | Field::new(29, 2).mask();

/// What a vertex shader's surroundings are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Vertex {
    /// What the fragment shader reads, which is its [`crate::Module::varyings`]. Each has the
    /// location of its place here. Other parameters are dropped.
    pub varyings: Vec<Varying>,
    /// `PA_CL_VS_OUT_CNTL`, which says what the positions after the first hold. At first zero.
    pub out_control: u32,
    /// `VGT_INSTANCE_STEP_RATE_0`. Before gfx10, `v1` is the instance divided by it. At first one.
    pub step_rate: u32,
}

impl Vertex {
    /// With no point size and no distances.
    pub fn new(varyings: Vec<Varying>) -> Self {
        Vertex { varyings, out_control: 0, step_rate: 1 }
    }

    /// What the four words of a position export become. `None` if no such export is expected.
    pub(crate) fn position(&self, number: u32) -> Option<[Option<Output>; 4]> {
        let Some(number) = number.checked_sub(1) else {
            return Some([0, 1, 2, 3].map(|axis| Some(Output::Position(axis))));
        };
        let has = |field: Field, bit: u32| field.read(self.out_control) >> bit & 1 != 0;
        let vector = (0..VECTORS.width).filter(|&it| has(VECTORS, it)).nth(number as usize)?;
        Some([0, 1, 2, 3].map(|word| {
            let Some(distance) = (4 * vector + word).checked_sub(4) else {
                return (word == 0 && has(USES_POINT_SIZE, 0)).then_some(Output::PointSize);
            };
            let rank = |field| (0..distance).filter(|&it| has(field, it)).count() as u8;
            // Drivers enable a clip distance for culling too, which then changes nothing.
            let only_culls = |it: &u32| has(CULL_DISTANCES, *it) && !has(CLIP_DISTANCES, *it);
            if has(CLIP_DISTANCES, distance) {
                Some(Output::ClipDistance(rank(CLIP_DISTANCES)))
            } else {
                let rank = (0..distance).filter(only_culls).count() as u8;
                only_culls(&distance).then_some(Output::CullDistance(rank))
            }
        }))
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let fields = [CLIP_DISTANCES, CULL_DISTANCES, USES_POINT_SIZE, VECTORS];
        let modelled = fields.iter().fold(WITHOUT_EFFECT, |all, it| all | it.mask());
        check_bits("PA_CL_VS_OUT_CNTL", self.out_control, modelled)?;
        let is_odd =
            |it: &&Varying| it.parameter >= PARAMETERS || !(1..=4).contains(&it.components);
        if let Some(it) = self.varyings.iter().find(is_odd) {
            return Err(format!("no vertex shader can give {it:?}"));
        } else if self.varyings.len() > u8::MAX.into() {
            return Err(format!("there are {} varyings, and may be 255", self.varyings.len()));
        } else if self.step_rate == 0 {
            return Err("the instances' step rate is zero".into());
        }
        Ok(())
    }
}
