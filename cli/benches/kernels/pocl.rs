//! Runs an OpenCL source on the processor. OpenCL's loader is opened only if that is asked for.

use std::ptr;
use std::time::Duration;

use anyhow::{Context as _, anyhow, bail};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use wavelift_runner::Argument;

use crate::workload::Workload;

pub struct Pocl {
    pub name: String,
    queue: CommandQueue,
    context: Context,
}

impl Pocl {
    pub fn open() -> anyhow::Result<Self> {
        let platform = (get_platforms().unwrap_or_default().into_iter())
            .find(|it| it.name().is_ok_and(|name| name == "Portable Computing Language"))
            .context("PoCL was not found (on Debian, `apt install pocl-opencl-icd`)")?;
        let devices = platform.get_devices(CL_DEVICE_TYPE_CPU)?;
        let device = Device::new(*devices.first().context("PoCL has no processor")?);
        let context = Context::from_device(&device)?;
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
        let name = format!("{} (version {})", device.name()?, device.driver_version()?);
        Ok(Pocl { name, queue, context })
    }

    /// Gives the kernel's own time in each run after the first, which compiles it, and the output.
    pub fn run(
        &self,
        source: &str,
        name: &str,
        workload: &Workload,
        runs: u32,
    ) -> anyhow::Result<(Vec<Duration>, Vec<u8>)> {
        let program = Program::create_and_build_from_source(&self.context, source, "")
            .map_err(|log| anyhow!(log))?;
        let (kernel, mut buffers) = (Kernel::create(&program, name)?, Vec::new());
        for (index, argument) in (0..).zip(&workload.arguments) {
            match argument {
                // SAFETY: no host memory is lent, and the buffer outlives the runs.
                Argument::Buffer(bytes) => unsafe {
                    let (flags, size) = (CL_MEM_READ_WRITE, bytes.len());
                    let buffer = Buffer::<u8>::create(&self.context, flags, size, ptr::null_mut())?;
                    kernel.set_arg(index, &buffer.get())?;
                    buffers.push((index, buffer, bytes));
                },
                // SAFETY: the size is that of the bytes, which the call copies.
                Argument::Value(bytes) => unsafe {
                    set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                        .map_err(|code| anyhow!("argument {index} was refused, with {code}"))?;
                },
                other => bail!("cannot pass {other:?}"),
            }
        }
        let local = workload.block.map(|size| size as usize);
        let global = [0, 1].map(|axis| workload.grid[axis] as usize * local[axis]);
        let mut times = Vec::new();
        for _ in 0..=runs {
            // SAFETY: the writes block, both sizes have two axes, and the kernel keeps to its buffers.
            let event = unsafe {
                for (_, buffer, bytes) in &mut buffers {
                    self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, bytes, &[])?;
                }
                let (offset, global, local) = (ptr::null(), global.as_ptr(), local.as_ptr());
                self.queue.enqueue_nd_range_kernel(kernel.get(), 2, offset, global, local, &[])?
            };
            event.wait()?;
            let nanoseconds = event.profiling_command_end()? - event.profiling_command_start()?;
            times.push(Duration::from_nanos(nanoseconds));
        }
        let found = buffers.iter().find(|(index, ..)| *index as usize == workload.output);
        let (_, buffer, initial) = found.context("the output is not a buffer")?;
        let mut output = vec![0; initial.len()];
        // SAFETY: the read blocks, and `output` is as long as the buffer.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut output, &[])? };
        Ok((times.split_off(1), output))
    }
}
