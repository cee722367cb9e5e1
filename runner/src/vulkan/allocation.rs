//! A buffer with memory of its own.

use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;

use ash::vk::{self, MemoryPropertyFlags as Flags};

use super::{Attempt, Gpu};
use crate::Error;

pub(super) struct Allocation<'a> {
    gpu: &'a Gpu,
    pub buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pub address: u64,
}

/// An allocation that the host can reach, with no need to flush.
pub(super) struct Mapped<'a> {
    pub allocation: Allocation<'a>,
    bytes: NonNull<[u8]>,
}

impl<'a> Allocation<'a> {
    pub fn on_device(gpu: &'a Gpu, size: u64) -> Result<Self, Error> {
        Allocation::new(gpu, size, Flags::empty(), Flags::DEVICE_LOCAL)
    }

    fn new(gpu: &'a Gpu, size: u64, needed: Flags, preferred: Flags) -> Result<Self, Error> {
        use vk::BufferUsageFlags as Usage;
        let most = gpu.adapter.max_allocation;
        if size > most {
            let name = gpu.name();
            return Err(Error::Limit(format!(
                "the buffers need {size} bytes, and {name} allows {most}"
            )));
        }
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SHADER_DEVICE_ADDRESS;
        let usage = usage | Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        // SAFETY: the size is not zero, and device addresses are enabled.
        let buffer = unsafe { gpu.raw.create_buffer(&info, None) }.or_fail("create a buffer")?;
        let mut allocation =
            Allocation { gpu, buffer, memory: vk::DeviceMemory::null(), address: 0 };

        // SAFETY: both handles are alive.
        let (requirements, memory) = unsafe {
            let memory = gpu.instance.raw.get_physical_device_memory_properties(gpu.adapter.handle);
            (gpu.raw.get_buffer_memory_requirements(buffer), memory)
        };
        let with = |flags: Flags| {
            let mut types = (0..).zip(memory.memory_types_as_slice());
            let is_allowed = |index: u32| requirements.memory_type_bits >> index & 1 != 0;
            types.find(|&(index, kind)| is_allowed(index) && kind.property_flags.contains(flags))
        };
        let (index, _) = (with(needed | preferred).or_else(|| with(needed)))
            .ok_or_else(|| Error::Limit(format!("{} has no {needed:?} memory", gpu.name())))?;
        let mut addressable =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(requirements.size)
            .memory_type_index(index)
            .push_next(&mut addressable);
        // SAFETY: the memory has the size and a type that the buffer asked for.
        unsafe {
            allocation.memory = gpu.raw.allocate_memory(&info, None).or_fail("allocate memory")?;
            gpu.raw.bind_buffer_memory(buffer, allocation.memory, 0).or_fail("bind memory")?;
            let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
            allocation.address = gpu.raw.get_buffer_device_address(&info);
        }
        Ok(allocation)
    }
}

impl Drop for Allocation<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle. Freeing unmaps, and accepts a null handle.
        self.gpu.release(|device| unsafe {
            device.destroy_buffer(self.buffer, None);
            device.free_memory(self.memory, None);
        });
    }
}

impl<'a> Mapped<'a> {
    /// Zeroed memory.
    pub fn new(gpu: &'a Gpu, size: u64, preferred: Flags) -> Result<Self, Error> {
        let allocation =
            Allocation::new(gpu, size, Flags::HOST_VISIBLE | Flags::HOST_COHERENT, preferred)?;
        // SAFETY: the memory is host-visible and not yet mapped.
        let start = unsafe { gpu.raw.map_memory(allocation.memory, 0, size, Default::default()) }
            .and_then(|start| {
                NonNull::new(start.cast::<u8>()).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)
            })
            .or_fail("map memory")?;
        // SAFETY: the mapping has this many bytes.
        unsafe { start.write_bytes(0, size as usize) };
        Ok(Mapped { allocation, bytes: NonNull::slice_from_raw_parts(start, size as usize) })
    }

    /// For use between submissions.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is initialised and lives as long as `self`. Submissions are waited
        // for, and a stuck one ends the run before any memory is read.
        unsafe { self.bytes.as_mut() }
    }

    /// The first word, which a running shader may be reading.
    pub fn flag(&self) -> &AtomicU32 {
        assert!(self.bytes.len() >= size_of::<u32>());
        // SAFETY: mappings are aligned to at least 64 bytes, and `bytes` cannot be called meanwhile.
        unsafe { self.bytes.cast().as_ref() }
    }
}
