//! A compiled shader, and its dispatch.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use ash::vk;
use wavelift_translator::Module;
use wavelift_translator::interface::{CONTROL_BYTES, PAGE_BYTES, Parameters};

use super::allocation::{Allocation, Mapped};
use super::batches::Batches;
use super::commands::Commands;
use super::{Attempt, Gpu};
use crate::memory::Arena;
use crate::{Error, Launch, Memory};

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// The spill memory that workgroups take turns to use, unless one alone needs more.
const SPILL_BYTES: u64 = 256 << 20;

/// Dispatches in one submission, which bounds the memory that recording them takes.
const DISPATCHES: usize = 1024;

pub(crate) struct Pipeline<'a> {
    gpu: &'a Gpu,
    shader: vk::ShaderModule,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    commands: Commands<'a>,
    spill_bytes: u64,
}

impl<'a> Pipeline<'a> {
    /// `module` was translated for this device's profile.
    pub fn new(gpu: &'a Gpu, module: &Module) -> Result<Self, Error> {
        check_limits(gpu, module)?;
        let (shader, layout, pipeline) = Default::default();
        let (commands, spill_bytes) = (Commands::new(gpu)?, module.spill_bytes);
        let mut this = Pipeline { gpu, shader, layout, pipeline, commands, spill_bytes };
        let constants = [vk::PushConstantRange {
            stage_flags: STAGE,
            offset: 0,
            size: 4 * Parameters::WORDS as u32,
        }];
        let mut pinned = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(module.subgroup_size);
        let mut stage = vk::PipelineShaderStageCreateInfo::default().stage(STAGE).name(c"main");
        if module.subgroup_size > 1 {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
            if gpu.adapter.pinned_subgroups.is_some() {
                stage = stage.push_next(&mut pinned);
            }
        }
        let action = "compile the shader";
        // SAFETY: the translator writes valid SPIR-V that needs only the enabled features.
        unsafe {
            let info = vk::ShaderModuleCreateInfo::default().code(&module.words);
            this.shader = gpu.raw.create_shader_module(&info, None).or_fail(action)?;
            let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants);
            this.layout = gpu.raw.create_pipeline_layout(&info, None).or_fail(action)?;
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(this.shader));
            let made = gpu.raw.create_compute_pipelines(
                Default::default(),
                &[info.layout(this.layout)],
                None,
            );
            this.pipeline = made.map_err(|(_, code)| code).or_fail(action)?[0];
        }
        // lavapipe puts off compiling until a dispatch, even an empty one.
        let nothing = |commands| this.record(commands, Parameters::default(), [0; 3]);
        this.commands.timed(nothing, Duration::MAX, || ())?;
        gpu.instance.check()?;
        Ok(this)
    }

    /// Gives the time of each run.
    pub fn run(&self, memory: &mut Memory, launch: &Launch) -> Result<Vec<Duration>, Error> {
        let (gpu, commands, arena) = (self.gpu, &self.commands, Arena::plan(memory));
        let block = Allocation::on_device(gpu, arena.size() + PAGE_BYTES)?;
        let mut staging = Mapped::new(gpu, arena.size(), vk::MemoryPropertyFlags::HOST_CACHED)?;
        let abort = Mapped::new(gpu, 4, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
        let base = block.address.next_multiple_of(PAGE_BYTES);
        let on_device = (&block, base - block.address);
        let mut parameters = arena.parameters(base);
        parameters.abort = abort.allocation.address;
        let at_once = SPILL_BYTES.checked_div(self.spill_bytes).unwrap_or(u64::MAX);
        let batches =
            Batches::new(launch.grid, gpu.adapter.limits.max_compute_work_group_count, at_once);
        let spill = Allocation::on_device(gpu, batches.largest() * self.spill_bytes + PAGE_BYTES)?;
        parameters.spill = spill.address.next_multiple_of(PAGE_BYTES);
        arena.fill(memory, base, staging.bytes());

        let mut times = Vec::new();
        for _ in 0..launch.repeat.max(1) {
            commands.copy((&staging.allocation, 0), on_device, arena.size())?;
            let time = self.run_grid(&batches, parameters, launch.timeout, &abort)?;
            // After a good run the control block is as it was, so the next starts from the same bytes.
            commands.copy(on_device, (&staging.allocation, 0), CONTROL_BYTES as u64)?;
            arena.check(memory, base, staging.bytes())?;
            times.push(time.ok_or(Error::TimedOut(launch.timeout))?);
        }
        commands.copy(on_device, (&staging.allocation, 0), arena.size())?;
        gpu.instance.check()?;
        arena.read_back(staging.bytes(), memory);
        Ok(times)
    }

    /// Gives `None` if the time ran out.
    fn run_grid(
        &self,
        batches: &Batches,
        mut parameters: Parameters,
        timeout: Duration,
        abort: &Mapped,
    ) -> Result<Option<Duration>, Error> {
        let (start, mut total, mut batches) =
            (Instant::now(), Duration::ZERO, batches.iter().peekable());
        while batches.peek().is_some() {
            let record = |commands| {
                for (index, (first, size)) in batches.by_ref().take(DISPATCHES).enumerate() {
                    if index > 0 && self.spill_bytes > 0 {
                        self.commands.barrier();
                    }
                    parameters.first_workgroup = first;
                    self.record(commands, parameters, size);
                }
            };
            let left = timeout.saturating_sub(start.elapsed());
            match self.commands.timed(record, left, || abort.flag().store(1, Ordering::SeqCst)) {
                Ok(Some(time)) => total += time,
                Err(Error::TimedOut(_)) => return Err(Error::TimedOut(timeout)),
                other => return other,
            }
        }
        Ok(Some(total))
    }

    fn record(&self, commands: vk::CommandBuffer, parameters: Parameters, [x, y, z]: [u32; 3]) {
        let (device, bytes) = (&self.gpu.raw, parameters.words().map(u32::to_ne_bytes));
        // SAFETY: the buffer is recording, the counts are within the device's limits, and the
        // addresses are those of allocations that outlive the submission.
        unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.pipeline);
            device.cmd_push_constants(commands, self.layout, STAGE, 0, bytes.as_flattened());
            device.cmd_dispatch(commands, x, y, z);
        }
    }
}

fn check_limits(gpu: &Gpu, module: &Module) -> Result<(), Error> {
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
            device.destroy_shader_module(self.shader, None);
        });
    }
}
