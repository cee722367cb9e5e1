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
        Ok(Loaded { resident, memory })
    }
}

/// A shader whose memory is on the device.
pub struct Loaded<'a> {
    pub(crate) resident: Resident<'a>,
    pub(crate) memory: &'a Memory,
}

impl Loaded<'_> {
    /// Runs it once from the initial memory, and gives the time of the dispatch alone.
    pub fn run(&mut self) -> Result<Duration, Error> {
        self.resident.run(self.memory)
    }

    /// What the last run left in a buffer.
    pub fn read(&self, buffer: Buffer) -> Result<Vec<u8>, Error> {
        self.resident.read(buffer)
    }
}
