//! A sampler's descriptor: four words, laid out as "Image Sampler" in the ISA manuals says.

use super::Named;
use crate::Target;
use crate::lift::Generation;

const fn wrap(axis: usize) -> Named {
    Named::new(["CLAMP_X", "CLAMP_Y", "CLAMP_Z"][axis], 0, 3 * axis as u32, 3)
}
const ANISOTROPY: Named = Named::new("MAX_ANISO_RATIO", 0, 9, 3);
const COMPARISON: Named = Named::new("DEPTH_COMPARE_FUNC", 0, 12, 3);
pub(crate) const FORCES_UNNORMALIZED: Named = Named::new("FORCE_UNNORMALIZED", 0, 15, 1);
const HAS_SEAMS: Named = Named::new("DISABLE_CUBE_WRAP", 0, 28, 1);
const MIN_LOD: Named = Named::new("MIN_LOD", 1, 0, 12);
const MAX_LOD: Named = Named::new("MAX_LOD", 1, 12, 12);
/// Signed.
const LOD_BIAS: Named = Named::new("LOD_BIAS", 2, 0, 14);
/// In these two, the low bit is for linear and the high one for anisotropic filtering.
const MAG_FILTER: Named = Named::new("XY_MAG_FILTER", 2, 20, 2);
const MIN_FILTER: Named = Named::new("XY_MIN_FILTER", 2, 22, 2);
/// Zero follows the two above. Otherwise it is one more than they would be.
const Z_FILTER: Named = Named::new("Z_FILTER", 2, 24, 2);
pub(crate) const MIP_FILTER: Named = Named::new("MIP_FILTER", 2, 26, 2);
const BORDER: Named = Named::new("BORDER_COLOR_TYPE", 3, 30, 2);
const UNMODELLED: [Named; 3] = [
    Named::new("FORCE_DEGAMMA", 0, 20, 1),
    Named::new("FILTER_MODE", 0, 29, 2),
    Named::new("LOD_BIAS_SEC", 2, 14, 6),
];

/// Levels have eight bits of fraction.
const LEVEL: f32 = 256.0;

/// What lies beyond an image's edge, with the numbers of `CLAMP_X`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Vulkan's")]
pub enum Wrap {
    Repeat = 0,
    MirroredRepeat = 1,
    ClampToEdge = 2,
    MirrorClampToEdge = 3,
    ClampToBorder = 6,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Vulkan's")]
pub enum Filter {
    Nearest,
    Linear,
}

/// With the numbers of `BORDER_COLOR_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Vulkan's")]
pub enum Border {
    TransparentBlack,
    OpaqueBlack,
    OpaqueWhite,
}

/// What a descriptor says of a sampler.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    /// For each axis.
    pub wraps: [Wrap; 3],
    /// When a texel is larger than a pixel.
    pub mag_filter: Filter,
    /// When it is smaller.
    pub min_filter: Filter,
    /// Between levels. Without one, only the first is read.
    pub mip_filter: Option<Filter>,
    /// The least and the greatest level.
    pub lods: [f32; 2],
    /// Added to the level.
    pub bias: f32,
    /// A power of two, up to 16.
    pub anisotropy: u32,
    /// A `VkCompareOp`, whose numbers the descriptor shares.
    pub comparison: u32,
    /// For [`Wrap::ClampToBorder`].
    pub border: Border,
    /// Coordinates count texels, whatever the instruction says.
    pub is_unnormalized: bool,
    /// Filtering stops at the edges of a cube's faces.
    pub has_seams: bool,
    /// Between the slices of a volume, if that differs from the other axes.
    pub depth_filter: Option<Filter>,
}

impl Sampler {
    /// The error says what is wrong with the words.
    pub fn read(target: Target, words: &[u32; 4]) -> Result<Sampler, String> {
        let own = Generation::known(target)?.graphics.images.unmodelled_sampling;
        UNMODELLED.iter().chain(own).try_for_each(|it| it.require_zero(words))?;
        let unknown =
            |it: Named| format!("its {} is {}, which is not modelled", it.name, it.read(words));
        let wrap = |axis| {
            use Wrap::*;
            let mut all =
                [Repeat, MirroredRepeat, ClampToEdge, MirrorClampToEdge, ClampToBorder].into_iter();
            all.find(|&it| it as u32 == wrap(axis).read(words)).ok_or_else(|| unknown(wrap(axis)))
        };
        let filters = [Filter::Nearest, Filter::Linear];
        let optional = |it: Named| match it.read(words).checked_sub(1) {
            Some(code) => filters.get(code as usize).map(|&it| Some(it)).ok_or_else(|| unknown(it)),
            None => Ok(None),
        };
        let borders = [Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite];
        let spare = u32::BITS - LOD_BIAS.slot.1.width;
        let is_anisotropic = MIN_FILTER.read(words) > 1;
        Ok(Sampler {
            wraps: [wrap(0)?, wrap(1)?, wrap(2)?],
            mag_filter: filters[MAG_FILTER.read(words) as usize & 1],
            min_filter: filters[MIN_FILTER.read(words) as usize & 1],
            mip_filter: optional(MIP_FILTER)?,
            lods: [MIN_LOD, MAX_LOD].map(|it| it.read(words) as f32 / LEVEL),
            bias: ((LOD_BIAS.read(words) << spare) as i32 >> spare) as f32 / LEVEL,
            anisotropy: if is_anisotropic { 1 << ANISOTROPY.read(words).min(4) } else { 1 },
            comparison: COMPARISON.read(words),
            border: *borders.get(BORDER.read(words) as usize).ok_or_else(|| unknown(BORDER))?,
            is_unnormalized: FORCES_UNNORMALIZED.read(words) != 0,
            has_seams: HAS_SEAMS.read(words) != 0,
            depth_filter: optional(Z_FILTER)?,
        })
    }

    /// The error says what no descriptor can hold.
    pub fn words(&self) -> Result<[u32; 4], String> {
        if !self.anisotropy.is_power_of_two() || self.anisotropy > 16 {
            return Err(format!("the anisotropy is 1, 2, 4, 8 or 16, not {}", self.anisotropy));
        } else if !(self.bias.abs() <= 16.0 && self.lods.iter().all(|&it| it >= 0.0)) {
            return Err(
                "a sampler's bias is within 16 of zero, and its levels are not negative".into()
            );
        }
        let filter = |it: Filter| it as u32 | u32::from(self.anisotropy > 1) << 1;
        let optional = |it: Option<Filter>| it.map_or(0, |it| it as u32 + 1);
        let [least, most] =
            self.lods.map(|it| ((it * LEVEL) as u32).min(MAX_LOD.slot.1.read(u32::MAX)));
        let values = [
            (ANISOTROPY, self.anisotropy.ilog2()),
            (COMPARISON, self.comparison),
            (FORCES_UNNORMALIZED, self.is_unnormalized.into()),
            (HAS_SEAMS, self.has_seams.into()),
            (MIN_LOD, least),
            (MAX_LOD, most),
            (LOD_BIAS, LOD_BIAS.slot.1.read((self.bias * LEVEL) as i32 as u32)),
            (MAG_FILTER, filter(self.mag_filter)),
            (MIN_FILTER, filter(self.min_filter)),
            (Z_FILTER, optional(self.depth_filter)),
            (MIP_FILTER, optional(self.mip_filter)),
            (BORDER, self.border as u32),
        ];
        let (wraps, mut words) = ((0..3).map(|axis| (wrap(axis), self.wraps[axis] as u32)), [0; 4]);
        wraps.chain(values).try_for_each(|(field, value)| field.write(&mut words, value))?;
        Ok(words)
    }
}
