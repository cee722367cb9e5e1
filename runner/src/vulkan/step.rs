//! A pass as the device runs it: a pipeline, and one set with all that it binds.

use std::ops::Range;

use ash::vk::{self, DescriptorType as Kind, ImageUsageFlags as Usage};

use super::drawing::Drawing;
use super::pipeline::compute_stage;
use super::texture::LAYOUT;
use super::{Attempt, Canvas, Gpu, Parcel, SamplerSpec, ViewSpec};
use crate::Error;
use crate::draw::{Attribute, StageKind, Work};

/// What a binding has.
#[derive(Clone, Debug)]
pub(crate) enum Bound {
    /// As a uniform buffer.
    Parcel(Parcel),
    /// Addresses of the guest's, and whether they are a uniform buffer or a storage one.
    Memory(Range<u64>, bool),
    View(ViewSpec, Option<SamplerSpec>),
    Sampler(SamplerSpec),
}

impl Bound {
    fn kind(&self) -> Kind {
        match self {
            Bound::Parcel(_) | Bound::Memory(_, true) => Kind::UNIFORM_BUFFER,
            Bound::Memory(..) => Kind::STORAGE_BUFFER,
            Bound::View(_, Some(_)) => Kind::COMBINED_IMAGE_SAMPLER,
            Bound::View(it, _) if it.is_storage => Kind::STORAGE_IMAGE,
            Bound::View(..) => Kind::SAMPLED_IMAGE,
            Bound::Sampler(_) => Kind::SAMPLER,
        }
    }
}

/// The SPIR-V of a stage.
pub(crate) struct Code {
    pub kind: StageKind,
    pub words: Vec<u32>,
    pub subgroup_size: u32,
    /// The bindings that it uses.
    pub bindings: Range<usize>,
    /// A bit for each colour target that it writes.
    pub targets: u32,
}

impl Code {
    pub(super) fn flag(&self) -> vk::ShaderStageFlags {
        match self.kind {
            StageKind::Vertex => vk::ShaderStageFlags::VERTEX,
            StageKind::Fragment => vk::ShaderStageFlags::FRAGMENT,
            _ => vk::ShaderStageFlags::COMPUTE,
        }
    }
}

pub(crate) struct Step<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) modules: Vec<vk::ShaderModule>,
    pub(super) views: Vec<vk::ImageView>,
    samplers: Vec<vk::Sampler>,
    set_layout: vk::DescriptorSetLayout,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    pub(super) layout: vk::PipelineLayout,
    pub(super) pipeline: vk::Pipeline,
    grid: [u32; 3],
    drawing: Option<Drawing>,
}

impl<'a> Canvas<'a> {
    /// `bound` is set 0, by binding. Only foreign shaders have attributes.
    pub fn step(
        &self,
        work: &Work,
        stages: &[Code],
        bound: &[Bound],
        attributes: &[Attribute],
    ) -> Result<Step<'a>, Error> {
        self.check_hazards(work, bound)?;
        let (modules, views, samplers, set_layout, pool, set, layout, pipeline, grid, drawing) =
            Default::default();
        let mut step = Step {
            gpu: self.gpu,
            modules,
            views,
            samplers,
            set_layout,
            pool,
            set,
            layout,
            pipeline,
            grid,
            drawing,
        };
        step.lay_out(bound, stages)?;
        (0..).zip(bound).try_for_each(|(binding, it)| step.bind(self, binding, it))?;
        for it in stages {
            let info = vk::ShaderModuleCreateInfo::default().code(&it.words);
            // SAFETY: the SPIR-V is valid. The translator sees to that, or else whoever gave it.
            step.modules.push(
                unsafe { self.gpu.raw.create_shader_module(&info, None) }
                    .or_fail("compile the shader")?,
            );
        }
        match work {
            Work::Dispatch(grid) => step.build_for(*grid, stages[0].subgroup_size)?,
            Work::Draw(draw) => {
                step.drawing = Some(Drawing::new(self, &mut step, draw, stages, attributes)?)
            }
        }
        self.gpu.instance.check().map(|()| step)
    }

    /// Vulkan orders accesses to a texture within a pass only if all are to storage images.
    fn check_hazards(&self, work: &Work, bound: &[Bound]) -> Result<(), Error> {
        let views = || {
            bound.iter().filter_map(|it| if let Bound::View(it, _) = it { Some(it) } else { None })
        };
        let mut attached = Vec::new();
        if let Work::Draw(draw) = work {
            attached.extend(
                draw.targets.iter().flat_map(|it| [Some(it.texture), it.resolve]).flatten(),
            );
            attached.extend(draw.depth.filter(|it| it.2).map(|it| it.0));
        }
        let meet = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
        let is_written = |it: &&ViewSpec| {
            let overlaps = |other: &ViewSpec| {
                other.texture == it.texture
                    && meet(&other.view.levels, &it.view.levels)
                    && meet(&other.view.layers, &it.view.layers)
            };
            attached.contains(&it.texture) && it.view.levels.start == 0
                || !it.is_storage && views().any(|other| other.is_storage && overlaps(other))
        };
        views().find(is_written).map_or(Ok(()), |it| {
            let name = &self.images[it.texture].0.texture.name;
            Err(Error::Unmodelled(format!(
                "one pass reads and writes `{name}` in ways that Vulkan does not order"
            )))
        })
    }
}

impl Step<'_> {
    /// A stage sees only its own bindings. lavapipe 22 crashes on a stage's fourth uniform buffer.
    fn lay_out(&mut self, bound: &[Bound], stages: &[Code]) -> Result<(), Error> {
        let (device, action) = (&self.gpu.raw, "lay out the shaders' inputs");
        let bindings = Vec::from_iter(bound.iter().enumerate().map(|(at, it)| {
            let users = stages.iter().filter(|stage| stage.bindings.contains(&at)).map(Code::flag);
            let binding =
                vk::DescriptorSetLayoutBinding::default().binding(at as u32).descriptor_count(1);
            binding
                .descriptor_type(it.kind())
                .stage_flags(users.fold(Default::default(), |all, it| all | it))
        }));
        // A pool cannot be empty.
        let kinds = bound.iter().map(Bound::kind).chain([Kind::SAMPLER]);
        let sizes =
            Vec::from_iter(kinds.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 }));
        // SAFETY: each description is complete, and names only live handles.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            self.set_layout = device.create_descriptor_set_layout(&info, None).or_fail(action)?;
            let layouts = [self.set_layout];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
            self.layout = device.create_pipeline_layout(&info, None).or_fail(action)?;
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            self.pool = device.create_descriptor_pool(&info, None).or_fail(action)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.pool);
            self.set =
                device.allocate_descriptor_sets(&info.set_layouts(&layouts)).or_fail(action)?[0];
        }
        Ok(())
    }

    fn bind(&mut self, canvas: &Canvas, binding: u32, it: &Bound) -> Result<(), Error> {
        let (mut buffer, mut image) =
            (None, vk::DescriptorImageInfo::default().image_layout(LAYOUT));
        match it {
            Bound::Parcel(it) => buffer = Some((it.buffer, 0..it.bytes)),
            Bound::Memory(place, _) => {
                buffer =
                    Some((canvas.block.buffer, place.start - canvas.base..place.end - canvas.base))
            }
            Bound::View(it, _) => {
                let usage = if it.is_storage { Usage::STORAGE } else { Usage::SAMPLED };
                image.image_view =
                    canvas.images[it.texture].0.view(&it.view, it.view_type, usage)?;
                self.views.push(image.image_view);
            }
            Bound::Sampler(_) => {}
        }
        if let Bound::View(_, Some(sampler)) | Bound::Sampler(sampler) = it {
            image.sampler = sampler.create(self.gpu)?;
            self.samplers.push(image.sampler);
        }
        let buffer = buffer.map(|(buffer, Range { start, end })| {
            [vk::DescriptorBufferInfo { buffer, offset: start, range: end - start }]
        });
        let (images, write) =
            ([image], vk::WriteDescriptorSet::default().dst_set(self.set).dst_binding(binding));
        let write = buffer.as_ref().map_or(write.image_info(&images), |it| write.buffer_info(it));
        // SAFETY: the layout has this binding, of this type.
        unsafe { self.gpu.raw.update_descriptor_sets(&[write.descriptor_type(it.kind())], &[]) };
        Ok(())
    }

    fn build_for(&mut self, grid: [u32; 3], subgroup_size: u32) -> Result<(), Error> {
        let (gpu, mut pinned) = (self.gpu, Default::default());
        if grid
            .into_iter()
            .zip(gpu.adapter.limits.max_compute_work_group_count)
            .any(|(count, most)| count > most)
        {
            return Err(Error::Limit(format!(
                "the grid is too large for one dispatch on {}",
                gpu.name()
            )));
        }
        let stage = compute_stage(gpu, subgroup_size, &mut pinned).module(self.modules[0]);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: the module needs only enabled features, and the layout has what it binds.
        let made = unsafe { gpu.raw.create_compute_pipelines(Default::default(), &[info], None) };
        (self.pipeline, self.grid) =
            (made.map_err(|(_, code)| code).or_fail("compile the shader")?[0], grid);
        Ok(())
    }

    pub(super) fn record(&self, commands: vk::CommandBuffer) {
        let (device, [x, y, z]) = (&self.gpu.raw, self.grid);
        let point = if self.drawing.is_some() {
            vk::PipelineBindPoint::GRAPHICS
        } else {
            vk::PipelineBindPoint::COMPUTE
        };
        // SAFETY: the buffer is recording, and all that is bound outlives the submission.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.pipeline);
            device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[self.set], &[]);
            match &self.drawing {
                Some(drawing) => drawing.record(device, commands),
                None => device.cmd_dispatch(commands, x, y, z),
            }
        }
    }
}

impl Drop for Step<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, and null handles are accepted.
        self.gpu.release(|device| unsafe {
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_pool(self.pool, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
            self.samplers.iter().for_each(|&it| device.destroy_sampler(it, None));
            self.views.iter().for_each(|&it| device.destroy_image_view(it, None));
            self.modules.iter().for_each(|&it| device.destroy_shader_module(it, None));
        });
    }
}
