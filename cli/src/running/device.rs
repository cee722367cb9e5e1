//! The flags that choose a device, and the exit status of what goes wrong on one.

use std::time::Duration;

use clap::Args;
use wavelift_runner::{Cache, Device, DeviceOptions, Error};
use wavelift_translator::{self as translator, Layout, Mapping, Optimizations};

use super::code::MappingChoice;
use super::context::instruction;
use crate::outcome::{explained, not_done};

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
    /// How work-items become invocations [default: auto, and exact on the interpreter]
    #[arg(long)]
    mapping: Option<MappingChoice>,
    /// Optimizations to leave out, with commas between: all, bets, or any of identities, masks, arguments, selects, pairs, accesses, flushes, sequences, bounds, loops, normals, magnitudes and constants
    #[arg(long, value_name = "NAMES")]
    without: Option<Optimizations>,
    /// Give the SPIR-V debug lines, whose numbers are the addresses of the guest's instructions
    #[arg(long)]
    debug_lines: bool,
}

impl DeviceFlags {
    /// The interpreter is the reference, so by default it has the exact mapping.
    pub fn configure(&self, layout: &mut Layout) {
        let name = self.device.as_deref().unwrap_or_default();
        let is_interpreter = name.eq_ignore_ascii_case(Device::INTERPRETER);
        let default = if is_interpreter { Mapping::Exact } else { Mapping::Narrow };
        layout.mapping = self.mapping.map_or(default, Mapping::from);
        layout.debug_lines = self.debug_lines;
        layout.optimizations = layout.optimizations.without(self.without.unwrap_or_default());
    }

    /// For commands that compile many shaders once each, or that time the driver.
    pub fn open(&self) -> anyhow::Result<Device> {
        self.open_cached(Cache::of_user().map(Cache::without_pipelines))
    }

    pub fn open_cached(&self, cache: Option<Cache>) -> anyhow::Result<Device> {
        let mut options = DeviceOptions::default();
        (options.fast, options.strict, options.validate) = (self.fast, self.strict, self.validate);
        Device::open_cached(self.device.as_deref(), options, cache).map_err(failure)
    }
}

/// Bad usage and unreadable input exit with 2, and everything else with 1.
pub fn failure(error: Error) -> anyhow::Error {
    let help = match error {
        Error::Usage(_) | Error::Object(_) | Error::Translation(translator::Error::Layout(_)) => {
            return error.into();
        }
        Error::DeviceLost => {
            "no output was written; try a smaller --grid, another --device, or `--device cpu`"
        }
        Error::OutOfMemory { .. } => {
            "no output was written; try smaller buffers, another --device, or `--device cpu`"
        }
        Error::Driver { .. } | Error::Missing { .. } => "`wavelift doctor` checks the installation",
        Error::Unsuited(_) | Error::Translation(translator::Error::Device(_)) => {
            "`wavelift devices` lists the others, and `--device cpu` lacks nothing"
        }
        Error::Translation(translator::Error::Descriptors { .. }) => {
            "it uses images, which only a scene file for `wavelift render` can give it"
        }
        Error::TimedOut(_) | Error::Stuck => "--timeout allows more time",
        _ => return not_done(error),
    };
    explained(error, None, help)
}

/// As [`failure`], naming the instruction of a fault.
pub fn run_failure(error: Error, words: &[u32], layout: &Layout) -> anyhow::Error {
    let Error::Fault { fault, .. } = &error else { return failure(error) };
    let text = instruction(words, layout, fault.offset);
    not_done(format!("at offset {:#x}, `{text}`: {error}", fault.offset))
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

pub fn parse_subgroup_size(text: &str) -> Result<u32, &'static str> {
    let size = text.parse().ok().filter(|&size: &u32| size.is_power_of_two() && size <= 128);
    size.ok_or("expected a power of two up to 128")
}
