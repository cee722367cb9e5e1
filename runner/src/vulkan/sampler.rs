//! Samplers.

use ash::vk;
use wavelift_translator::{Border, Filter, Sampler, Wrap};

use super::{Attempt, Gpu};
use crate::Error;

/// A sampler, and how a shader uses it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SamplerSpec {
    pub sampler: Sampler,
    pub compares: bool,
    pub is_integer: bool,
}

impl SamplerSpec {
    /// The error completes a sentence about the descriptor.
    pub(super) fn check(&self, gpu: &Gpu) -> Result<(), String> {
        let (it, graphics, limits) = (self.sampler, &gpu.adapter.graphics, &gpu.adapter.limits);
        if it.lods[0] > it.lods[1] {
            return Err("its MIN_LOD is above its MAX_LOD, which Vulkan does not allow".into());
        }
        let filters = [Some(it.mag_filter), Some(it.min_filter), it.mip_filter];
        let is_clamped =
            it.wraps[..2].iter().all(|it| matches!(it, Wrap::ClampToEdge | Wrap::ClampToBorder));
        let is_plain = is_clamped && it.min_filter == it.mag_filter && it.anisotropy == 1;
        let most = if graphics.core.sampler_anisotropy == vk::TRUE {
            limits.max_sampler_anisotropy
        } else {
            1.0
        };
        let lacks = [
            (self.is_integer && filters.contains(&Some(Filter::Linear)), "filter integers"),
            (
                it.is_unnormalized && !is_plain,
                "wrap coordinates in texels, or filter them in two ways",
            ),
            (it.wraps.contains(&Wrap::MirrorClampToEdge) && !graphics.mirrors_once, "mirror once"),
            (it.anisotropy as f32 > most, "filter with that anisotropy"),
            (it.bias.abs() > limits.max_sampler_lod_bias, "add that bias"),
        ];
        lacks
            .into_iter()
            .find(|it| it.0)
            .map_or(Ok(()), |(_, what)| Err(format!("{} cannot {what}", gpu.name())))
    }

    /// The caller destroys it.
    pub(super) fn create(&self, gpu: &Gpu) -> Result<vk::Sampler, Error> {
        use vk::{BorderColor as Color, SamplerAddressMode as Mode};
        let it = self.sampler;
        let [u, v, w] = it.wraps.map(|wrap| match wrap {
            Wrap::Repeat => Mode::REPEAT,
            Wrap::MirroredRepeat => Mode::MIRRORED_REPEAT,
            Wrap::ClampToEdge => Mode::CLAMP_TO_EDGE,
            Wrap::MirrorClampToEdge => Mode::MIRROR_CLAMP_TO_EDGE,
            Wrap::ClampToBorder => Mode::CLAMP_TO_BORDER,
        });
        let borders = match it.border {
            Border::TransparentBlack => {
                [Color::FLOAT_TRANSPARENT_BLACK, Color::INT_TRANSPARENT_BLACK]
            }
            Border::OpaqueBlack => [Color::FLOAT_OPAQUE_BLACK, Color::INT_OPAQUE_BLACK],
            Border::OpaqueWhite => [Color::FLOAT_OPAQUE_WHITE, Color::INT_OPAQUE_WHITE],
        };
        // A quarter keeps to the first level, and still tells which filter applies.
        let (between, [least, most]) = match it.mip_filter {
            _ if it.is_unnormalized => (Filter::Nearest, [0.0; 2]),
            Some(filter) => (filter, it.lods),
            None => (Filter::Nearest, it.lods.map(|lod| lod.min(0.25))),
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::from_raw(it.mag_filter as i32))
            .min_filter(vk::Filter::from_raw(it.min_filter as i32))
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(between as i32))
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .mip_lod_bias(it.bias)
            .anisotropy_enable(it.anisotropy > 1)
            .max_anisotropy(it.anisotropy as f32)
            .compare_enable(self.compares)
            .compare_op(vk::CompareOp::from_raw(it.comparison as i32))
            .min_lod(least)
            .max_lod(most)
            .border_color(borders[usize::from(self.is_integer)])
            .unnormalized_coordinates(it.is_unnormalized);
        // SAFETY: the description has been checked against the device.
        unsafe { gpu.raw.create_sampler(&info, None) }.or_fail("create a sampler")
    }
}
