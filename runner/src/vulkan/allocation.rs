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
        let usage = usage
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::INDEX_BUFFER;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        // SAFETY: the size is not zero, and device addresses are enabled.
        let buffer = unsafe { gpu.raw.create_buffer(&info, None) }.or_fail("create a buffer")?;
        let mut allocation =
            Allocation { gpu, buffer, memory: vk::DeviceMemory::null(), address: 0 };

        // SAFETY: the buffer is alive.
        let requirements = unsafe { gpu.raw.get_buffer_memory_requirements(buffer) };
        allocation.memory = allocate(gpu, requirements, needed, preferred)?;
        // SAFETY: the memory has the size and a type that the buffer asked for.
        unsafe {
            gpu.raw.bind_buffer_memory(buffer, allocation.memory, 0).or_fail("bind memory")?;
            let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
            allocation.address = gpu.raw.get_buffer_device_address(&info);
        }
        Ok(allocation)
    }
}

/// Memory that can have a device address. The caller frees it.
pub(super) fn allocate(
    gpu: &Gpu,
    requirements: vk::MemoryRequirements,
    needed: Flags,
    preferred: Flags,
) -> Result<vk::DeviceMemory, Error> {
    // SAFETY: the handle is alive.
    let memory =
        unsafe { gpu.instance.raw.get_physical_device_memory_properties(gpu.adapter.handle) };
    let mut addressable =
        vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    let info = vk::MemoryAllocateInfo::default().allocation_size(requirements.size);
    let info = info.push_next(&mut addressable);
    // A heap can be full while another has room.
    let mut outcome = Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    for index in memory_types(&memory, requirements, needed, preferred) {
        if outcome == Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY) {
            // SAFETY: the requirements allow the type, whose heap is large enough.
            outcome = unsafe { gpu.raw.allocate_memory(&info.memory_type_index(index), None) };
        }
    }
    outcome.or_fail("allocate memory")
}

/// The indices of the types that can hold a buffer, the best first.
fn memory_types(
    memory: &vk::PhysicalDeviceMemoryProperties,
    requirements: vk::MemoryRequirements,
    needed: Flags,
    preferred: Flags,
) -> Vec<u32> {
    // Any other property needs a feature that is not enabled.
    let usable =
        Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    let mut types = Vec::from_iter((0..).zip(memory.memory_types_as_slice()));
    types.retain(|&(index, kind)| {
        requirements.memory_type_bits >> index & 1 != 0
            && kind.property_flags.contains(needed)
            && usable.contains(kind.property_flags)
            && requirements.size <= memory.memory_heaps[kind.heap_index as usize].size
    });
    types.sort_by_key(|(_, kind)| !kind.property_flags.contains(preferred));
    types.into_iter().map(|(index, _)| index).collect()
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

    /// The first word, which the device may be using.
    pub fn flag(&self) -> &AtomicU32 {
        assert!(self.bytes.len() >= size_of::<u32>());
        // SAFETY: mappings are aligned to at least 64 bytes, and `bytes` cannot be called meanwhile.
        unsafe { self.bytes.cast().as_ref() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_usable_only_with_room_in_its_heap_and_with_no_feature_needed() {
        let shared = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let types = [
            (Flags::DEVICE_LOCAL, 0),
            (shared, 0),
            (shared | Flags::DEVICE_LOCAL | Flags::DEVICE_COHERENT_AMD, 0),
            (shared | Flags::DEVICE_LOCAL, 1),
        ];
        let types =
            types.map(|(property_flags, heap_index)| vk::MemoryType { property_flags, heap_index });
        let heaps = [1000, 100].map(|size| vk::MemoryHeap::default().size(size));
        let memory = vk::PhysicalDeviceMemoryProperties::default();
        let memory = memory.memory_types(&types).memory_heaps(&heaps);
        let choose = |size, memory_type_bits| {
            let requirements = vk::MemoryRequirements { size, alignment: 4, memory_type_bits };
            memory_types(&memory, requirements, shared, Flags::DEVICE_LOCAL)
        };
        assert_eq!(choose(100, 0b1111), [3, 1]);
        assert_eq!(choose(101, 0b1111), [1]);
        assert_eq!(choose(100, 0b1101), [3]);
    }
}
