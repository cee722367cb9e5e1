//! The word by which the host ends a running shader's loops.

use std::sync::atomic::{Ordering, fence};

use ash::vk::MemoryPropertyFlags as Flags;

use super::Gpu;
use super::allocation::Mapped;
use crate::Error;

pub(super) struct AbortFlag<'a>(Mapped<'a>);

impl<'a> AbortFlag<'a> {
    /// It is in the device's own memory, since a running shader on an H100 misses writes to the host's.
    pub fn new(gpu: &'a Gpu) -> Result<Self, Error> {
        Mapped::new(gpu, 4, Flags::DEVICE_LOCAL).map(AbortFlag)
    }

    pub fn address(&self) -> u64 {
        self.0.allocation.address
    }

    /// An H100's shaders miss an exchange, which is what an ordered store is on x86. They see a plain
    /// store that is fenced and read back.
    pub fn set(&self, is_raised: bool) {
        let word = self.0.flag();
        word.store(is_raised.into(), Ordering::Relaxed);
        fence(Ordering::SeqCst);
        // SAFETY: the word is mapped and aligned, and the device only reads it.
        unsafe { word.as_ptr().read_volatile() };
    }
}
