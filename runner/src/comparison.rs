//! What it takes to time a translated shader beside one that was written by hand.

use std::time::{Duration, Instant};

use crate::vulkan::{Pipeline, Resident};
use crate::{Buffer, Device, Error, Launch, Memory};

/// A compute shader that did not come from the translator.
pub struct ForeignShader<'a> {
    pipeline: Pipeline<'a>,
    bindings: usize,
    /// How long the driver took to compile it.
    pub compile_time: Duration,
}

impl<'a> ForeignShader<'a> {
    /// Its entry point is `main`, and the first `bindings` of its set 0 are storage buffers. The
    /// driver gets `spirv` unchecked, so it must be valid and use only the features that
    /// translated shaders do.
    pub fn new(device: &'a Device, spirv: &[u32], bindings: usize) -> Result<Self, Error> {
        let start = Instant::now();
        let pipeline = Pipeline::foreign(device.gpu()?, spirv, bindings as u32)?;
        Ok(ForeignShader { pipeline, bindings, compile_time: start.elapsed() })
    }

    /// Puts `memory` on the device as [`crate::Shader::load`] does, with one of its buffers for
    /// each binding, and with these push constants.
    pub fn load<'b>(
        &'b self,
        memory: &'b Memory,
        buffers: &[Buffer],
        constants: &[u32],
        launch: &Launch,
    ) -> Result<Loaded<'b>, Error> {
        if buffers.len() != self.bindings {
            let (bindings, given) = (self.bindings, buffers.len());
            return Err(Error::Usage(format!("the shader binds {bindings} buffers, not {given}")));
        }
        let mut resident = Resident::new(&self.pipeline, memory, launch)?;
        resident.bind(buffers, constants)?;
        Ok(Loaded::new(resident, memory))
    }
}

/// A shader whose memory is on the device.
pub struct Loaded<'a> {
    resident: Resident<'a>,
    memory: &'a Memory,
    /// The last run ended well, so the device has all the buffers.
    has_run: bool,
}

impl<'a> Loaded<'a> {
    pub(crate) fn new(resident: Resident<'a>, memory: &'a Memory) -> Self {
        Loaded { resident, memory, has_run: false }
    }

    /// Runs it once, and gives the time of the dispatch alone. `output` starts as it was loaded,
    /// and the other buffers as the last run left them, which saves copying the inputs again.
    pub fn run(&mut self, output: Buffer) -> Result<Duration, Error> {
        let time = if self.has_run {
            self.resident.run_again(self.memory, output)
        } else {
            self.resident.run(self.memory)
        };
        self.has_run = time.is_ok();
        time
    }

    /// What the last run left in a buffer, if it ended well, and else what was loaded.
    pub fn read(&self, buffer: Buffer) -> Result<Vec<u8>, Error> {
        if self.has_run { self.resident.read(buffer) } else { Ok(self.memory.bytes(buffer).into()) }
    }
}
