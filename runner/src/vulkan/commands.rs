//! Records commands, submits them and waits.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::vk;

use super::allocation::{Allocation, Mapped};
use super::gpu::State;
use super::{Attempt, Gpu};
use crate::Error;
use crate::halt::{give_up, is_halted};

/// How long a shader has to notice the abort flag before the device is given up.
const GRACE: Duration = Duration::from_secs(3);

/// How long copies may take. A device that has stopped may never say that it is lost.
const PATIENCE: Duration = Duration::from_secs(120);

/// How long a dispatch may run on before a halt is noticed.
const HALT_LATENCY: Duration = Duration::from_millis(50);

pub(super) struct Commands<'a> {
    gpu: &'a Gpu,
    pool: vk::CommandPool,
    buffer: vk::CommandBuffer,
    fence: vk::Fence,
    timestamps: vk::QueryPool,
    /// A word that is zero until the device has done all else in a submission.
    receipt: Mapped<'a>,
}

impl<'a> Commands<'a> {
    pub fn new(gpu: &'a Gpu) -> Result<Self, Error> {
        let (pool, buffer, fence, timestamps) = Default::default();
        let receipt = Mapped::new(gpu, 4, vk::MemoryPropertyFlags::empty())?;
        let mut commands = Commands { gpu, pool, buffer, fence, timestamps, receipt };
        let (device, action) = (&gpu.raw, "prepare to record commands");
        // SAFETY: each description is complete, and names only live handles.
        unsafe {
            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(gpu.adapter.queue_family);
            commands.pool = device.create_command_pool(&info, None).or_fail(action)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(commands.pool);
            commands.buffer =
                device.allocate_command_buffers(&info.command_buffer_count(1)).or_fail(action)?[0];
            commands.fence = device.create_fence(&Default::default(), None).or_fail(action)?;
            let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
            commands.timestamps =
                device.create_query_pool(&info.query_count(2), None).or_fail(action)?;
        }
        Ok(commands)
    }

    /// Copies the first `size` bytes from the offset in one allocation to that in another.
    pub fn copy(
        &self,
        from: (&Allocation, u64),
        to: (&Allocation, u64),
        size: u64,
    ) -> Result<(), Error> {
        let region = vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size };
        // SAFETY: the buffer is recording, and callers keep the region inside both allocations.
        self.run(|device, commands| unsafe {
            device.cmd_copy_buffer(commands, from.0.buffer, to.0.buffer, &[region]);
        })
    }

    /// Runs what `record` records, which has no shader and so cannot take long.
    pub fn run(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<(), Error> {
        self.submit(record)?;
        if self.wait(PATIENCE)? {
            return Ok(());
        }
        self.check(Err(vk::Result::ERROR_DEVICE_LOST), "finish a copy")
    }

    /// Runs what `record` records, and gives its time on the device. After `timeout` or a halt
    /// it calls `abort`, and gives `None`.
    pub fn timed(
        &self,
        record: impl FnOnce(vk::CommandBuffer),
        timeout: Duration,
        abort: impl FnOnce(),
    ) -> Result<Option<Duration>, Error> {
        let bits = self.gpu.adapter.timestamp_bits;
        let start = Instant::now();
        // SAFETY: the buffer is recording, and each query is reset before it is written.
        self.submit(|device, commands| unsafe {
            let stamp = |query| {
                let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
                (bits > 0)
                    .then(|| device.cmd_write_timestamp(commands, stage, self.timestamps, query))
            };
            device.cmd_reset_query_pool(commands, self.timestamps, 0, 2);
            stamp(0);
            record(commands);
            stamp(1);
        })?;
        if !self.wait_unless_halted(timeout)? {
            abort();
            if self.wait(GRACE)? {
                return Ok(None);
            }
            give_up();
            return Err(Error::Stuck);
        }
        if bits == 0 {
            return Ok(Some(start.elapsed()));
        }
        let mut stamps = [0u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: both queries were written by work that has finished.
        let read =
            unsafe { self.gpu.raw.get_query_pool_results(self.timestamps, 0, &mut stamps, flags) };
        self.check(read, "read its clock")?;
        let ticks = stamps[1].wrapping_sub(stamps[0]) & u64::MAX >> (64 - bits);
        let nanoseconds = ticks as f64 * f64::from(self.gpu.adapter.limits.timestamp_period);
        Ok(Some(Duration::from_nanos(nanoseconds as u64)))
    }

    /// Each submission ends with a barrier that makes its writes visible to the next and to the host.
    fn submit(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<(), Error> {
        match self.gpu.state.get() {
            State::Idle => self.receipt.flag().store(0, Ordering::SeqCst),
            State::Lost => return Err(Error::DeviceLost),
            State::Busy => {
                let name = self.gpu.name();
                return Err(Error::Limit(format!("{name} is still running an earlier kernel")));
            }
        }
        let (device, buffers, action) = (&self.gpu.raw, [self.buffer], "accept commands");
        // SAFETY: the previous submission has finished, so the pool and the fence are free.
        unsafe {
            device.reset_command_pool(self.pool, Default::default()).or_fail(action)?;
            device.reset_fences(&[self.fence]).or_fail(action)?;
            device.begin_command_buffer(self.buffer, &Default::default()).or_fail(action)?;
            record(device, self.buffer);
            self.barrier();
            device.cmd_fill_buffer(self.buffer, self.receipt.allocation.buffer, 0, 4, 1);
            self.barrier();
            device.end_command_buffer(self.buffer).or_fail(action)?;
            let submission = vk::SubmitInfo::default().command_buffers(&buffers);
            self.check(device.queue_submit(self.gpu.queue, &[submission], self.fence), action)?;
        }
        self.gpu.state.set(State::Busy);
        Ok(())
    }

    /// While recording, makes all later work wait for all earlier work and see its writes.
    pub fn barrier(&self) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let everything = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (from, to) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        let (device, flags) = (&self.gpu.raw, Default::default());
        // SAFETY: the buffer is recording.
        unsafe {
            device.cmd_pipeline_barrier(self.buffer, from, to, flags, &[everything], &[], &[])
        }
    }

    /// Whether the submission finished in time. A lost device may say that it has, so the receipt
    /// has the last word.
    fn wait(&self, timeout: Duration) -> Result<bool, Error> {
        let nanoseconds = timeout.as_nanos().try_into().unwrap_or(u64::MAX);
        // SAFETY: the fence belongs to the last submission.
        match unsafe { self.gpu.raw.wait_for_fences(&[self.fence], true, nanoseconds) } {
            Err(vk::Result::TIMEOUT) => return Ok(false),
            Ok(()) if self.receipt.flag().load(Ordering::SeqCst) == 0 => {
                self.check(Err(vk::Result::ERROR_DEVICE_LOST), "finish the work")?;
            }
            other => self.check(other, "finish the work")?,
        }
        self.gpu.state.set(State::Idle);
        Ok(true)
    }

    /// As [`Self::wait`], but a halt ends the wait too.
    fn wait_unless_halted(&self, timeout: Duration) -> Result<bool, Error> {
        let start = Instant::now();
        while !self.wait(timeout.saturating_sub(start.elapsed()).min(HALT_LATENCY))? {
            if is_halted() || start.elapsed() >= timeout {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn check(&self, outcome: VkResult<()>, action: &'static str) -> Result<(), Error> {
        if outcome == Err(vk::Result::ERROR_DEVICE_LOST) {
            self.gpu.state.set(State::Lost);
            give_up();
        }
        outcome.or_fail(action)
    }
}

impl Drop for Commands<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, and null handles are accepted.
        self.gpu.release(|device| unsafe {
            device.destroy_query_pool(self.timestamps, None);
            device.destroy_fence(self.fence, None);
            device.destroy_command_pool(self.pool, None);
        });
    }
}
