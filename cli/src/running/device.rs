//! The flags that choose a device, and the exit status of what goes wrong on one.

use std::time::Duration;

use clap::Args;
use wavelift_decoder::Decoder;
use wavelift_runner::{Device, DeviceOptions, Error};
use wavelift_translator::Layout;

use crate::outcome::not_done;

#[derive(Args, Clone, Debug)]
pub struct DeviceFlags {
    /// An index, part of a name, or `cpu` for the interpreter [default: the best Vulkan device]
    #[arg(long)]
    pub device: Option<String>,
    /// Take the device's arithmetic as it is: fma may round twice, denormals and zeros' signs may be lost, and exp, log, sin and cos are the device's
    #[arg(long, conflicts_with = "strict")]
    pub fast: bool,
    /// Use only core Vulkan, and only behaviour that the device advertises
    #[arg(long)]
    pub strict: bool,
    /// Run under the Vulkan validation layer, and fail if it complains
    #[arg(long)]
    pub validate: bool,
}

impl DeviceFlags {
    pub fn open(&self) -> anyhow::Result<Device> {
        let mut options = DeviceOptions::default();
        (options.fast, options.strict, options.validate) = (self.fast, self.strict, self.validate);
        Device::open(self.device.as_deref(), options).map_err(failure)
    }
}

/// Bad usage and unreadable input exit with 2, and everything else with 1.
pub fn failure(error: Error) -> anyhow::Error {
    match error {
        Error::Usage(_) | Error::Object(_) => error.into(),
        _ => not_done(error),
    }
}

/// As [`failure`], naming the instruction of a fault.
pub fn run_failure(error: Error, words: &[u32], layout: &Layout) -> anyhow::Error {
    let Error::Fault { fault, .. } = &error else { return failure(error) };
    let rest = words.iter().skip(fault.offset as usize / 4);
    let bytes: Vec<u8> = rest.flat_map(|word| word.to_le_bytes()).collect();
    match Decoder::new(layout.target).with_wave(layout.wave).decode(&bytes) {
        Ok(instruction) => {
            not_done(format!("at offset {:#x}, `{instruction}`: {error}", fault.offset))
        }
        Err(_) => failure(error),
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

pub fn parse_subgroup_size(text: &str) -> Result<u32, &'static str> {
    let size = text.parse().ok().filter(|&size: &u32| size.is_power_of_two() && size <= 128);
    size.ok_or("expected a power of two up to 128")
}
