//! Everything that calls Vulkan.
//!
//! Each wrapper owns its handles and borrows their parent, so handles are destroyed once, and
//! children first. The `SAFETY` comments take that as given.

mod abort;
mod adapter;
mod allocation;
mod batches;
mod bindings;
mod canvas;
mod commands;
mod drawing;
mod gpu;
mod instance;
mod pipeline;
mod resident;
mod sampler;
mod step;
mod stored;
mod texture;

use std::sync::{Mutex, MutexGuard, PoisonError};

use ash::prelude::VkResult;
use ash::vk;

pub use adapter::{Listing, list_devices};
pub(crate) use canvas::{Canvas, Parcel};
pub(crate) use gpu::Gpu;
pub use instance::{has_validation_layer, loader_version};
pub(crate) use pipeline::Pipeline;
pub(crate) use resident::Resident;
pub(crate) use sampler::SamplerSpec;
pub(crate) use step::{Bound, Code, Step};
pub(crate) use texture::ViewSpec;

use crate::Error;

/// Held while instances and devices are made or destroyed. Vulkan lets threads do that at once, but the
/// loader changes its list of devices without its lock, and NVIDIA's driver is reported to race too.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

trait Attempt<T> {
    /// Names what the driver failed to do.
    fn or_fail(self, action: &'static str) -> Result<T, Error>;
}

impl<T> Attempt<T> for VkResult<T> {
    fn or_fail(self, action: &'static str) -> Result<T, Error> {
        self.map_err(|code| match code {
            vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => Error::OutOfMemory { action, of: "device" },
            vk::Result::ERROR_OUT_OF_HOST_MEMORY => Error::OutOfMemory { action, of: "host" },
            _ => Error::Driver { action, code: format!("{code:?}") },
        })
    }
}
