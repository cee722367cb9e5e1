//! A draw's pipeline, and its commands.

use ash::vk::{self, FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
use wavelift_translator::{Number, View, ViewType};

use super::texture::{LAYOUT, format_features};
use super::{Attempt, Canvas, Code, Step};
use crate::Error;
use crate::draw::{Attribute, Draw};

pub(super) struct Drawing {
    area: vk::Rect2D,
    colors: Vec<vk::RenderingAttachmentInfo<'static>>,
    depth: Option<vk::RenderingAttachmentInfo<'static>>,
    /// The guest's memory, in which these offsets are.
    block: vk::Buffer,
    attributes: Vec<u64>,
    indices: Option<(u64, vk::IndexType)>,
    vertices: u32,
    instances: u32,
}

impl Drawing {
    /// Gives `step` its pipeline, and the views to destroy. The draw has at least one attachment, and
    /// all have one size and one count of samples.
    pub fn new(
        canvas: &Canvas,
        step: &mut Step,
        draw: &Draw,
        stages: &[Code],
        attributes: &[Attribute],
    ) -> Result<Self, Error> {
        let (gpu, mut first) = (canvas.gpu, None);
        let limits = &gpu.adapter.limits;
        let mut view = |texture: usize, usage: Usage, feature: Feature| {
            let (image, _) = &canvas.images[texture];
            let [width, height, _] = image.texture.view.size;
            let fits =
                width <= limits.max_framebuffer_width && height <= limits.max_framebuffer_height;
            if !(fits
                && image.usage.contains(usage)
                && format_features(gpu, image.format).contains(feature))
            {
                return Err(Error::Limit(format!(
                    "{} cannot draw to `{}` in that way",
                    gpu.name(),
                    image.texture.name
                )));
            }
            first.get_or_insert((vk::Extent2D { width, height }, image.texture.view.samples));
            step.views.push(image.view(
                &View { levels: 0..1, ..image.texture.view.clone() },
                ViewType::D2,
                usage,
            )?);
            Ok(step.views[step.views.len() - 1])
        };
        let attachment =
            |view| vk::RenderingAttachmentInfo::default().image_view(view).image_layout(LAYOUT);
        let mut colors = Vec::new();
        for it in &draw.targets {
            let feature =
                if it.blend.is_some() { Feature::COLOR_ATTACHMENT_BLEND } else { Feature::empty() };
            let mut color = attachment(view(it.texture, Usage::COLOR_ATTACHMENT, feature)?);
            if let Some(resolve) = it.resolve {
                let is_float =
                    canvas.images[resolve].0.texture.view.format.number() == Number::Float;
                let mode = if is_float {
                    vk::ResolveModeFlags::AVERAGE
                } else {
                    vk::ResolveModeFlags::SAMPLE_ZERO
                };
                color = color.resolve_mode(mode).resolve_image_layout(LAYOUT);
                color.resolve_image_view =
                    view(resolve, Usage::COLOR_ATTACHMENT, Feature::empty())?;
            }
            colors.push(color);
        }
        let depth = draw
            .depth
            .map(|it| view(it.0, Usage::DEPTH_STENCIL_ATTACHMENT, Feature::empty()))
            .transpose()?;
        let (extent, samples) = first.unwrap_or_default();
        let written = stages.iter().fold(0, |all, it| all | it.targets);
        let is_mixed = draw.targets.iter().any(|it| it.blend != draw.targets[0].blend)
            || colors.len() > (written.trailing_ones() as usize).max(1);
        if colors.len() > limits.max_color_attachments as usize
            || is_mixed && gpu.adapter.graphics.core.independent_blend == vk::FALSE
        {
            return Err(Error::Limit(format!(
                "{} cannot have these {} targets at once",
                gpu.name(),
                colors.len()
            )));
        }
        let index_type =
            |bytes| if bytes == 2 { vk::IndexType::UINT16 } else { vk::IndexType::UINT32 };
        let this = Drawing {
            area: extent.into(),
            colors,
            depth: depth.map(attachment),
            block: canvas.block.buffer,
            attributes: attributes.iter().map(|it| it.address - canvas.base).collect(),
            indices: draw
                .indices
                .as_ref()
                .map(|(place, bytes)| (place.start - canvas.base, index_type(*bytes))),
            vertices: draw.vertices,
            instances: draw.instances,
        };
        step.pipeline = this.pipeline(canvas, step, (draw, samples), stages, attributes)?;
        Ok(this)
    }

    fn pipeline(
        &self,
        canvas: &Canvas,
        step: &Step,
        (draw, samples): (&Draw, u32),
        stages: &[Code],
        attributes: &[Attribute],
    ) -> Result<vk::Pipeline, Error> {
        let is_written = |target: usize| stages.iter().any(|it| it.targets >> target & 1 != 0);
        let stages = Vec::from_iter(stages.iter().zip(&step.modules).map(|(it, &module)| {
            vk::PipelineShaderStageCreateInfo::default()
                .stage(it.flag())
                .module(module)
                .name(c"main")
        }));
        let (buffers, attributes): (Vec<_>, Vec<_>) = (0..)
            .zip(attributes)
            .map(|(binding, it)| {
                let (input_rate, format) = (
                    vk::VertexInputRate::from_raw(it.is_per_instance.into()),
                    vk::Format::from_raw(it.format.vulkan as i32),
                );
                (
                    vk::VertexInputBindingDescription { binding, stride: it.stride, input_rate },
                    vk::VertexInputAttributeDescription {
                        location: binding,
                        binding,
                        format,
                        offset: 0,
                    },
                )
            })
            .unzip();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::from_raw(draw.topology as i32));
        let vk::Extent2D { width, height } = self.area.extent;
        let (viewports, scissors) = (
            [vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0)],
            [self.area],
        );
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(vk::CullModeFlags::from_raw(draw.cull))
            .front_face(vk::FrontFace::from_raw(draw.is_clockwise.into()))
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(samples));
        let depth = draw.depth.map_or_else(Default::default, |(_, comparison, writes)| {
            let state = vk::PipelineDepthStencilStateCreateInfo::default().depth_test_enable(true);
            state
                .depth_write_enable(writes)
                .depth_compare_op(vk::CompareOp::from_raw(comparison as i32))
        });
        let blends = Vec::from_iter(draw.targets.iter().enumerate().map(|(place, it)| {
            let [source, destination] =
                it.blend.unwrap_or_default().map(|it| vk::BlendFactor::from_raw(it as i32));
            vk::PipelineColorBlendAttachmentState::default()
                .blend_enable(it.blend.is_some())
                .src_color_blend_factor(source)
                .src_alpha_blend_factor(source)
                .dst_color_blend_factor(destination)
                .dst_alpha_blend_factor(destination)
                .color_write_mask(if is_written(place) {
                    vk::ColorComponentFlags::RGBA
                } else {
                    Default::default()
                })
        }));
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let format = |texture: usize| canvas.images[texture].0.format;
        let formats = Vec::from_iter(draw.targets.iter().map(|it| format(it.texture)));
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(draw.depth.map_or(vk::Format::UNDEFINED, |it| format(it.0)));
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(step.layout)
            .push_next(&mut rendering);
        // SAFETY: the modules need only enabled features, and the layout has what they bind.
        let made =
            unsafe { canvas.gpu.raw.create_graphics_pipelines(Default::default(), &[info], None) };
        Ok(made.map_err(|(_, code)| code).or_fail("compile the shaders")?[0])
    }

    /// The pipeline and its set are bound.
    pub fn record(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let info = vk::RenderingInfo::default()
            .render_area(self.area)
            .layer_count(1)
            .color_attachments(&self.colors);
        let info = self.depth.as_ref().map_or(info, |it| info.depth_attachment(it));
        // SAFETY: the buffer is recording, and the indices are within the guest's memory.
        unsafe {
            device.cmd_begin_rendering(commands, &info);
            for (binding, &offset) in (0..).zip(&self.attributes) {
                device.cmd_bind_vertex_buffers(commands, binding, &[self.block], &[offset]);
            }
            match self.indices {
                Some((offset, kind)) => {
                    device.cmd_bind_index_buffer(commands, self.block, offset, kind);
                    device.cmd_draw_indexed(commands, self.vertices, self.instances, 0, 0, 0);
                }
                None => device.cmd_draw(commands, self.vertices, self.instances, 0, 0),
            }
            device.cmd_end_rendering(commands);
        }
    }
}
