//! An image with memory of its own, and its views. It stays in the general layout.

use ash::vk::{self, FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
use wavelift_translator::{Dimension, Number, View, ViewType};

use super::allocation::allocate;
use super::{Attempt, Gpu};
use crate::Error;
use crate::draw::{Contents, Texture};

pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A view that fits its texture.
#[derive(Clone, Debug)]
pub(crate) struct ViewSpec {
    pub texture: usize,
    pub view: View,
    pub view_type: ViewType,
    pub is_storage: bool,
}

pub(super) struct Image<'a> {
    gpu: &'a Gpu,
    pub raw: vk::Image,
    memory: vk::DeviceMemory,
    pub texture: Texture,
    pub format: vk::Format,
    pub usage: Usage,
}

pub(super) fn format_features(gpu: &Gpu, format: vk::Format) -> Feature {
    // SAFETY: the handle is alive.
    unsafe { gpu.instance.raw.get_physical_device_format_properties(gpu.adapter.handle, format) }
        .optimal_tiling_features
}

impl<'a> Image<'a> {
    /// It can be used in every way that its format allows.
    pub fn new(gpu: &'a Gpu, texture: &Texture) -> Result<Self, Error> {
        let View { dimension, size: [width, height, depth], samples, .. } = texture.view;
        let name = &texture.name;
        let format = match (texture.is_depth, texture.view.format.bytes) {
            (true, 2) => vk::Format::D16_UNORM,
            (true, _) => vk::Format::D32_SFLOAT,
            (false, _) => vk::Format::from_raw(texture.view.format.vulkan as i32),
        };
        let uses = [
            (Feature::SAMPLED_IMAGE, Usage::SAMPLED),
            (Feature::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT),
            (Feature::DEPTH_STENCIL_ATTACHMENT, Usage::DEPTH_STENCIL_ATTACHMENT),
            (Feature::STORAGE_IMAGE, Usage::STORAGE),
        ];
        let is_possible = |&(feature, usage): &(Feature, Usage)| {
            let suits = match usage {
                Usage::SAMPLED => true,
                Usage::STORAGE => samples == 1 && !texture.is_depth,
                _ => texture.is_flat(),
            };
            suits && format_features(gpu, format).contains(feature)
        };
        let usage = uses
            .into_iter()
            .filter(is_possible)
            .fold(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, |all, it| all | it.1);
        let mut flags = vk::ImageCreateFlags::empty();
        if !texture.is_depth {
            flags |= vk::ImageCreateFlags::MUTABLE_FORMAT;
        }
        if dimension == Dimension::Cube {
            flags |= vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        let (kind, tiling) =
            (vk::ImageType::from_raw(dimension.axes() as i32 - 1), vk::ImageTiling::OPTIMAL);
        let (samples, levels, layers) = (
            vk::SampleCountFlags::from_raw(samples),
            texture.view.levels.end,
            texture.view.layers.end,
        );
        // SAFETY: the handle is alive.
        let most = unsafe {
            gpu.instance.raw.get_physical_device_image_format_properties(
                gpu.adapter.handle,
                format,
                kind,
                tiling,
                usage,
                flags,
            )
        };
        let fits = |most: vk::ImageFormatProperties| {
            let sizes = [width, height, depth, levels, layers].into_iter();
            let limits = [
                most.max_extent.width,
                most.max_extent.height,
                most.max_extent.depth,
                most.max_mip_levels,
                most.max_array_layers,
            ];
            most.sample_counts.contains(samples)
                && sizes.zip(limits).all(|(size, limit)| size <= limit)
        };
        if !most.is_ok_and(fits) {
            return Err(Error::Limit(format!(
                "{} has no images with the format, the size and the samples of `{name}`",
                gpu.name()
            )));
        }
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(kind)
            .format(format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(levels)
            .array_layers(layers)
            .samples(samples)
            .usage(usage);
        // SAFETY: the device has said that it has such images, and the memory is what it asks for.
        unsafe {
            let raw = gpu.raw.create_image(&info, None).or_fail("create an image")?;
            let mut this = Image {
                gpu,
                raw,
                memory: Default::default(),
                texture: texture.clone(),
                format,
                usage,
            };
            let (needed, preferred) = (Default::default(), vk::MemoryPropertyFlags::DEVICE_LOCAL);
            this.memory =
                allocate(gpu, gpu.raw.get_image_memory_requirements(raw), needed, preferred)?;
            gpu.raw.bind_image_memory(raw, this.memory, 0).or_fail("bind memory")?;
            Ok(this)
        }
    }

    fn range(&self, view: &View) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange {
            aspect_mask: if self.texture.is_depth {
                vk::ImageAspectFlags::DEPTH
            } else {
                vk::ImageAspectFlags::COLOR
            },
            base_mip_level: view.levels.start,
            level_count: view.levels.len() as u32,
            base_array_layer: view.layers.start,
            layer_count: view.layers.len() as u32,
        }
    }

    /// A level, as it lies in a buffer from this offset on.
    pub fn level(&self, mip_level: u32, buffer_offset: u64) -> vk::BufferImageCopy {
        let vk::ImageSubresourceRange { aspect_mask, layer_count, .. } =
            self.range(&self.texture.view);
        let [width, height, depth] = self.texture.size(mip_level);
        vk::BufferImageCopy {
            buffer_offset,
            image_subresource: vk::ImageSubresourceLayers {
                aspect_mask,
                mip_level,
                base_array_layer: 0,
                layer_count,
            },
            image_extent: vk::Extent3D { width, height, depth },
            ..Default::default()
        }
    }

    /// Records giving it its first contents. Its texels, if it has any, are all of `staging`.
    pub fn record_start(&self, commands: vk::CommandBuffer, staging: Option<vk::Buffer>) {
        let (device, view) = (&self.gpu.raw, &self.texture.view);
        let (ranges, all) = ([self.range(view)], vk::PipelineStageFlags::ALL_COMMANDS);
        let barrier = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .new_layout(LAYOUT)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(self.raw)
            .subresource_range(ranges[0]);
        let start = |level| (0..level).map(|it| self.texture.bytes(it)).sum();
        let levels =
            Vec::from_iter(view.levels.clone().map(|level| self.level(level, start(level))));
        let values =
            if let Contents::Clear(values) = self.texture.start { values } else { [0.0; 4] };
        let color = match view.format.number() {
            Number::Unsigned => vk::ClearColorValue { uint32: values.map(|it| it as u32) },
            Number::Signed => vk::ClearColorValue { int32: values.map(|it| it as i32) },
            _ => vk::ClearColorValue { float32: values.map(|it| it as f32) },
        };
        let depth =
            vk::ClearDepthStencilValue { depth: values[0].clamp(0.0, 1.0) as f32, stencil: 0 };
        // SAFETY: the buffer is recording, and the staging buffer has every level.
        unsafe {
            device.cmd_pipeline_barrier(
                commands,
                all,
                all,
                Default::default(),
                &[],
                &[],
                &[barrier],
            );
            match staging {
                Some(buffer) => {
                    device.cmd_copy_buffer_to_image(commands, buffer, self.raw, LAYOUT, &levels)
                }
                None if self.texture.is_depth => device
                    .cmd_clear_depth_stencil_image(commands, self.raw, LAYOUT, &depth, &ranges),
                None => device.cmd_clear_color_image(commands, self.raw, LAYOUT, &color, &ranges),
            }
        }
    }

    pub fn view_format(&self, view: &View) -> vk::Format {
        if self.texture.is_depth {
            self.format
        } else {
            vk::Format::from_raw(view.format.vulkan as i32)
        }
    }

    /// The caller destroys it. Only a sampled view has the selectors.
    pub fn view(
        &self,
        view: &View,
        view_type: ViewType,
        usage: Usage,
    ) -> Result<vk::ImageView, Error> {
        use vk::ComponentSwizzle as Swizzle;
        let [r, g, b, a] = view.selectors.map(|selector| match selector {
            _ if usage != Usage::SAMPLED => Swizzle::IDENTITY,
            0 => Swizzle::ZERO,
            1 => Swizzle::ONE,
            channel => [Swizzle::R, Swizzle::G, Swizzle::B, Swizzle::A][channel as usize % 4],
        });
        let mut only = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(vk::ImageViewType::from_raw(view_type as i32))
            .format(self.view_format(view))
            .components(vk::ComponentMapping { r, g, b, a })
            .subresource_range(self.range(view))
            .push_next(&mut only);
        // SAFETY: the view has been checked against the texture and against the device.
        unsafe { self.gpu.raw.create_image_view(&info, None) }.or_fail("create a view")
    }
}

impl Drop for Image<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, and a null handle is accepted.
        self.gpu.release(|device| unsafe {
            device.destroy_image(self.raw, None);
            device.free_memory(self.memory, None);
        });
    }
}
