//! A frame's memory and textures on the device.

use std::time::Duration;

use ash::vk::{
    self, FormatFeatureFlags as Feature, ImageUsageFlags as Usage, MemoryPropertyFlags as Flags,
};
use wavelift_translator::Module;

use super::abort::AbortFlag;
use super::allocation::{Allocation, Mapped};
use super::commands::Commands;
use super::pipeline::check_limits;
use super::texture::{Image, LAYOUT, format_features};
use super::{Gpu, SamplerSpec, Step, ViewSpec};
use crate::Error;
use crate::draw::{Contents, Frame, StageKind};

/// Some words in a buffer of their own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parcel {
    pub(super) buffer: vk::Buffer,
    pub address: u64,
    pub(super) bytes: u64,
}

pub(crate) struct Canvas<'a> {
    pub(super) gpu: &'a Gpu,
    commands: Commands<'a>,
    /// The guest's memory, from its first address on.
    pub(super) block: Allocation<'a>,
    pub(super) base: u64,
    /// That memory as a frame starts with it.
    first: Mapped<'a>,
    bytes: u64,
    /// Each with the texels that it starts with.
    pub(super) images: Vec<(Image<'a>, Option<Mapped<'a>>)>,
    abort: AbortFlag<'a>,
    parcels: Vec<Allocation<'a>>,
}

fn staged<'a>(gpu: &'a Gpu, bytes: &[u8]) -> Result<Mapped<'a>, Error> {
    let mut staging = Mapped::new(gpu, bytes.len() as u64, Flags::empty())?;
    staging.bytes().copy_from_slice(bytes);
    Ok(staging)
}

impl<'a> Canvas<'a> {
    pub fn new(gpu: &'a Gpu, frame: &Frame) -> Result<Self, Error> {
        if let Some(need) = gpu.adapter.graphics.lacks {
            return Err(Error::Limit(format!("{} lacks {need}", gpu.name())));
        }
        let images = frame.textures.iter().map(|it| {
            let texels = if let Contents::Texels(bytes) = &it.start {
                Some(staged(gpu, bytes)?)
            } else {
                None
            };
            Ok((Image::new(gpu, it)?, texels))
        });
        let bytes = frame.space.bytes.len() as u64;
        Ok(Canvas {
            gpu,
            images: images.collect::<Result<_, Error>>()?,
            commands: Commands::new(gpu)?,
            block: Allocation::on_device(gpu, bytes)?,
            base: frame.space.base(),
            first: staged(gpu, &frame.space.bytes)?,
            bytes,
            abort: AbortFlag::new(gpu)?,
            parcels: Vec::new(),
        })
    }

    /// The device address of the guest's first byte.
    pub fn address(&self) -> u64 {
        self.block.address
    }

    pub fn abort_address(&self) -> u64 {
        self.abort.address()
    }

    /// The address of so many bytes, whose contents do not matter.
    pub fn spill(&mut self, bytes: u64) -> Result<u64, Error> {
        self.parcels.push(Allocation::on_device(self.gpu, bytes.max(4))?);
        Ok(self.parcels[self.parcels.len() - 1].address)
    }

    /// They are filled up to a multiple of 16 bytes.
    pub fn send(&mut self, words: &[u32]) -> Result<Parcel, Error> {
        let mut contents = Vec::from_iter(words.iter().flat_map(|it| it.to_ne_bytes()));
        contents.resize(contents.len().next_multiple_of(16), 0);
        let bytes = contents.len() as u64;
        let (staging, own) =
            (staged(self.gpu, &contents)?, Allocation::on_device(self.gpu, bytes)?);
        self.commands.copy((&staging.allocation, 0), (&own, 0), bytes)?;
        let parcel = Parcel { buffer: own.buffer, address: own.address, bytes };
        self.parcels.push(own);
        Ok(parcel)
    }

    /// So many bytes that `record` copies to a buffer.
    fn fetch(
        &self,
        bytes: u64,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer, vk::Buffer),
    ) -> Result<Vec<u8>, Error> {
        let mut copy = Mapped::new(self.gpu, bytes, Flags::HOST_CACHED)?;
        self.commands.run(|device, commands| record(device, commands, copy.allocation.buffer))?;
        self.gpu.instance.check()?;
        Ok(copy.bytes().to_vec())
    }

    pub fn receive(&self, Parcel { buffer, bytes: size, .. }: Parcel) -> Result<Vec<u8>, Error> {
        let all = [vk::BufferCopy { size, ..Default::default() }];
        // SAFETY: the command buffer is recording, and both buffers have this size.
        self.fetch(size, |device, commands, to| unsafe {
            device.cmd_copy_buffer(commands, buffer, to, &all)
        })
    }

    pub fn memory(&self) -> Result<Vec<u8>, Error> {
        self.receive(Parcel {
            buffer: self.block.buffer,
            address: self.block.address,
            bytes: self.bytes,
        })
    }

    pub fn texels(&self, texture: usize) -> Result<Vec<u8>, Error> {
        let (image, _) = &self.images[texture];
        // SAFETY: the command buffer is recording, and the buffer has room for the level.
        self.fetch(image.texture.bytes(0), |device, commands, to| unsafe {
            device.cmd_copy_image_to_buffer(commands, image.raw, LAYOUT, to, &[image.level(0, 0)]);
        })
    }

    /// Gives the memory and the textures what a frame starts with.
    pub fn reset(&self) -> Result<(), Error> {
        self.abort.set(false);
        self.commands.copy((&self.first.allocation, 0), (&self.block, 0), self.bytes)?;
        self.commands.run(|_, commands| {
            for (image, texels) in &self.images {
                image.record_start(commands, texels.as_ref().map(|it| it.allocation.buffer));
            }
        })
    }

    /// Gives its time on the device, or `None` if that ran out.
    pub fn run(&self, step: &Step, timeout: Duration) -> Result<Option<Duration>, Error> {
        let abort = || self.abort.set(true);
        let time = self.commands.timed(|commands| step.record(commands), timeout, abort)?;
        self.gpu.instance.check().map(|()| time)
    }

    /// Whether the device can run a module.
    pub fn check(&self, kind: StageKind, module: &Module) -> Result<(), Error> {
        let (name, limits) = (self.gpu.name(), &self.gpu.adapter.limits);
        if let Some(feature) =
            module.features.iter().find(|it| self.gpu.adapter.graphics.lacks_feature(it))
        {
            return Err(Error::Limit(format!("it needs {feature}, which {name} lacks")));
        }
        let storage = module.images.iter().filter(|it| it.is_storage).count();
        let locations =
            limits.max_fragment_input_components.min(limits.max_vertex_output_components - 4) / 4;
        let counts = [
            (
                "sampled images",
                module.images.len() - storage,
                limits.max_per_stage_descriptor_sampled_images,
            ),
            ("storage images", storage, limits.max_per_stage_descriptor_storage_images),
            ("samplers", module.samplers.len(), limits.max_per_stage_descriptor_samplers),
            ("varyings", module.varyings.len(), locations),
        ];
        match counts.into_iter().find(|&(_, count, most)| count > most as usize) {
            Some((what, count, most)) => {
                Err(Error::Limit(format!("it needs {count} {what}, and {name} allows {most}")))
            }
            None if kind == StageKind::Compute => check_limits(self.gpu, module),
            None => Ok(()),
        }
    }

    /// The error completes a sentence about the descriptor.
    pub fn check_view(&self, it: &ViewSpec) -> Result<(), String> {
        let (image, _) = &self.images[it.texture];
        let (feature, usage, verb) = match it.is_storage {
            true => (Feature::STORAGE_IMAGE, Usage::STORAGE, "store to"),
            false => (Feature::SAMPLED_IMAGE, Usage::SAMPLED, "sample"),
        };
        if image.usage.contains(usage)
            && format_features(self.gpu, image.view_format(&it.view)).contains(feature)
        {
            return Ok(());
        }
        Err(format!(
            "{} cannot {verb} `{}` as {}",
            self.gpu.name(),
            image.texture.name,
            it.view.format.name
        ))
    }

    /// Likewise.
    pub fn check_sampler(&self, it: &SamplerSpec) -> Result<(), String> {
        it.check(self.gpu)
    }
}
