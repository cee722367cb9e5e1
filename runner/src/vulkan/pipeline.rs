//! A compiled shader.

use std::time::Duration;

use ash::vk;
use wavelift_translator::interface::Parameters;
use wavelift_translator::{Module, Uniforms};

use super::allocation::Allocation;
use super::bindings::Bindings;
use super::commands::Commands;
use super::stored::Stored;
use super::{Attempt, Gpu, Resident};
use crate::{Cache, Error, Launch, Memory};

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// The push constants that every device has room for.
pub(super) const CONSTANT_BYTES: usize = 128;

const _: () = assert!(4 * Parameters::WORDS <= CONSTANT_BYTES);

pub(crate) struct Pipeline<'a> {
    pub(super) gpu: &'a Gpu,
    shader: vk::ShaderModule,
    /// Null for a shader that binds nothing.
    pub(super) set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    pub(super) commands: Commands<'a>,
    pub(super) spill_bytes: u64,
    pub(super) uniforms: Option<Uniforms>,
}

impl<'a> Pipeline<'a> {
    /// `module` was translated for this device's profile.
    pub fn new(gpu: &'a Gpu, module: &Module, cache: Option<&Cache>) -> Result<Self, Error> {
        check_limits(gpu, module)?;
        let stored = cache.map(|cache| Stored::open(gpu, cache, module)).transpose()?;
        let known = stored.as_ref().map_or(vk::PipelineCache::null(), |stored| stored.raw);
        let (bindings, uniforms) = (module.uniforms.is_some().into(), module.uniforms.clone());
        let mut pipeline =
            Pipeline::build(gpu, &module.words, module.subgroup_size, (bindings, uniforms), known)?;
        if let Some(stored) = stored {
            stored.save();
        }
        pipeline.spill_bytes = module.spill_bytes;
        Ok(pipeline)
    }

    /// A shader from elsewhere, whose first `bindings` of set 0 are storage buffers.
    pub fn foreign(gpu: &'a Gpu, words: &[u32], bindings: u32) -> Result<Self, Error> {
        let most = gpu.adapter.limits.max_per_stage_descriptor_storage_buffers;
        if bindings > most {
            let name = gpu.name();
            return Err(Error::Limit(format!(
                "the shader binds {bindings} buffers, and {name} allows {most}"
            )));
        }
        Pipeline::build(gpu, words, 1, (bindings, None), vk::PipelineCache::null())
    }

    fn build(
        gpu: &'a Gpu,
        words: &[u32],
        subgroup_size: u32,
        (bindings, uniforms): (u32, Option<Uniforms>),
        cache: vk::PipelineCache,
    ) -> Result<Self, Error> {
        let (shader, set_layout, layout, pipeline) = Default::default();
        let commands = Commands::new(gpu)?;
        let mut this = Pipeline {
            gpu,
            shader,
            set_layout,
            layout,
            pipeline,
            commands,
            spill_bytes: 0,
            uniforms,
        };
        this.lay_out(bindings)?;
        let mut pinned = Default::default();
        let stage = compute_stage(gpu, subgroup_size, &mut pinned);
        let action = "compile the shader";
        // SAFETY: the SPIR-V is valid and needs only the enabled features. The translator sees to
        // that, or else whoever gave a foreign shader.
        unsafe {
            let info = vk::ShaderModuleCreateInfo::default().code(words);
            this.shader = gpu.raw.create_shader_module(&info, None).or_fail(action)?;
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(this.shader));
            let made = gpu.raw.create_compute_pipelines(cache, &[info.layout(this.layout)], None);
            this.pipeline = made.map_err(|(_, code)| code).or_fail(action)?[0];
        }
        // lavapipe puts off compiling until a dispatch, even an empty one.
        let spare = (bindings > 0).then(|| Allocation::on_device(gpu, 4)).transpose()?;
        let ranges = vec![0..4; bindings as usize];
        let set = spare.as_ref().map(|it| Bindings::new(&this, it, &ranges)).transpose()?;
        let nothing = |commands| this.record(commands, set.as_ref(), &[0; CONSTANT_BYTES], [0; 3]);
        this.commands.timed(nothing, Duration::MAX, || ())?;
        gpu.instance.check()?;
        Ok(this)
    }

    pub(super) fn descriptor_type(&self) -> vk::DescriptorType {
        match self.uniforms {
            Some(_) => vk::DescriptorType::UNIFORM_BUFFER,
            None => vk::DescriptorType::STORAGE_BUFFER,
        }
    }

    fn lay_out(&mut self, bindings: u32) -> Result<(), Error> {
        let (device, action) = (&self.gpu.raw, "lay out the shader's inputs");
        let constants =
            [vk::PushConstantRange { stage_flags: STAGE, offset: 0, size: CONSTANT_BYTES as u32 }];
        let buffer = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(self.descriptor_type())
            .descriptor_count(1)
            .stage_flags(STAGE);
        let buffers = Vec::from_iter((0..bindings).map(|index| buffer.binding(index)));
        let mut sets = Vec::new();
        // SAFETY: each description is complete, and names only live handles.
        unsafe {
            if bindings > 0 {
                let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&buffers);
                self.set_layout =
                    device.create_descriptor_set_layout(&info, None).or_fail(action)?;
                sets.push(self.set_layout);
            }
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let info = info.push_constant_ranges(&constants);
            self.layout = device.create_pipeline_layout(&info, None).or_fail(action)?;
        }
        Ok(())
    }

    /// Gives the time of each run.
    pub fn run(&self, memory: &mut Memory, launch: &Launch) -> Result<Vec<Duration>, Error> {
        let mut resident = Resident::new(self, memory, launch)?;
        let runs = (0..launch.repeat.max(1)).map(|_| resident.run(memory));
        let times = runs.collect::<Result<_, _>>()?;
        resident.read_back(memory)?;
        Ok(times)
    }

    pub(super) fn record(
        &self,
        commands: vk::CommandBuffer,
        bindings: Option<&Bindings>,
        constants: &[u8],
        [x, y, z]: [u32; 3],
    ) {
        let (device, point) = (&self.gpu.raw, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the buffer is recording, the counts are within the device's limits, and the
        // addresses and bindings are those of allocations that outlive the submission.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.pipeline);
            if let Some(Bindings { set, .. }) = bindings {
                device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[*set], &[]);
            }
            device.cmd_push_constants(commands, self.layout, STAGE, 0, constants);
            device.cmd_dispatch(commands, x, y, z);
        }
    }
}

/// With no module yet. With a `subgroup_size` of one, any subgroups will do.
pub(super) fn compute_stage<'p>(
    gpu: &Gpu,
    subgroup_size: u32,
    pinned: &'p mut vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'static>,
) -> vk::PipelineShaderStageCreateInfo<'p> {
    let mut stage = vk::PipelineShaderStageCreateInfo::default().stage(STAGE).name(c"main");
    if subgroup_size > 1 {
        stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        if gpu.adapter.pinned_subgroups.is_some() {
            pinned.required_subgroup_size = subgroup_size;
            stage = stage.push_next(pinned);
        }
    }
    stage
}

pub(super) fn check_limits(gpu: &Gpu, module: &Module) -> Result<(), Error> {
    let limits = &gpu.adapter.limits;
    let invocations =
        limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
    let pinned = gpu.adapter.pinned_subgroups.filter(|_| module.subgroup_size > 1);
    let most = (invocations / module.subgroup_size).min(pinned.unwrap_or(u32::MAX));
    if module.subgroups > most {
        let (count, name) = (module.subgroups, gpu.name());
        let unit = if module.subgroup_size == 1 { "work-items" } else { "waves" };
        return Err(Error::Limit(format!(
            "a workgroup has {count} {unit}, and {name} can hold {most}"
        )));
    }
    Ok(())
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, and null handles are accepted.
        self.gpu.release(|device| unsafe {
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
            device.destroy_shader_module(self.shader, None);
        });
    }
}
