//! A logical device and its one queue.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use ash::khr::{portability_subset, shader_maximal_reconvergence as reconvergence};
use ash::vk;
use wavelift_translator::Features;

use super::adapter::Adapter;
use super::instance::Instance;
use super::{Attempt, turn};
use crate::cache::Key;
use crate::{DeviceOptions, Error};

/// It is not `Sync`, which gives the queue the external synchronisation that it needs.
pub(crate) struct Gpu {
    pub(super) raw: ash::Device,
    pub(super) queue: vk::Queue,
    pub(super) adapter: Adapter,
    pub(super) instance: ManuallyDrop<Instance>,
    pub(super) state: Cell<State>,
}

/// Unless a device is idle, whatever it may be using is leaked, and nothing more is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Idle,
    /// Some work has not been seen to finish.
    Busy,
    Lost,
}

impl Gpu {
    pub fn open(choice: Option<&str>, options: DeviceOptions) -> Result<Self, Error> {
        let _turn = turn();
        let instance = Instance::new(options.validate)?;
        let mut adapter = Adapter::choose(&instance, choice)?;
        if options.strict {
            adapter.features.maximal_reconvergence = false;
            adapter.features.denorm_preserve = adapter.advertises_denormals;
        }
        let raw = create_device(&instance, &adapter)?;
        // SAFETY: the device was created with one queue of this family.
        let queue = unsafe { raw.get_device_queue(adapter.queue_family, 0) };
        Ok(Gpu {
            raw,
            queue,
            adapter,
            instance: ManuallyDrop::new(instance),
            state: Cell::new(State::Idle),
        })
    }

    pub fn name(&self) -> &str {
        &self.adapter.listing.name
    }

    /// The device, its driver, and the features that it was opened with.
    pub fn identity(&self) -> Key {
        Key::new([self.adapter.identity.bytes(), format!("{:?}", self.adapter.features).as_bytes()])
    }

    pub fn is_discrete(&self) -> bool {
        self.adapter.kind == vk::PhysicalDeviceType::DISCRETE_GPU
    }

    /// What it was opened with.
    pub fn features(&self) -> Features {
        self.adapter.features
    }

    /// Runs a wrapper's clean-up, unless the device may still be using its handles.
    pub(super) fn release(&self, destroy: impl FnOnce(&ash::Device)) {
        if self.state.get() == State::Idle {
            destroy(&self.raw);
        }
    }
}

fn create_device(instance: &Instance, adapter: &Adapter) -> Result<ash::Device, Error> {
    let core = (adapter.graphics.core).shader_int64(true).shader_float64(adapter.features.float64);
    let mut v11 = vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(true);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
        .storage_buffer8_bit_access(true)
        .shader_buffer_int64_atomics(adapter.features.atomics64)
        .sampler_mirror_clamp_to_edge(adapter.graphics.mirrors_once)
        .buffer_device_address(true)
        .vulkan_memory_model(true)
        .vulkan_memory_model_device_scope(true);
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default()
        .dynamic_rendering(adapter.graphics.dynamic_rendering)
        .subgroup_size_control(true)
        .compute_full_subgroups(true);
    let mut reconverges = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default()
        .shader_maximal_reconvergence(true);
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(adapter.queue_family)
        .queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_features(&core)
        .push_next(&mut v11)
        .push_next(&mut v12)
        .push_next(&mut v13);
    let mut extensions = Vec::new();
    if adapter.features.maximal_reconvergence {
        extensions.push(reconvergence::NAME.as_ptr());
        info = info.push_next(&mut reconverges);
    }
    if adapter.is_portability_subset {
        extensions.push(portability_subset::NAME.as_ptr());
    }
    let info = info.enabled_extension_names(&extensions);
    // SAFETY: `info` borrows all that it points to, and asks only for what the adapter offers.
    unsafe { instance.raw.create_device(adapter.handle, &info, None) }.or_fail("open the device")
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if self.state.get() == State::Idle {
            let _turn = turn();
            // SAFETY: all work has finished, and the instance is not used again.
            unsafe {
                self.raw.destroy_device(None);
                ManuallyDrop::drop(&mut self.instance);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A clean run under the layer means something only if a complaint would be heard.
    #[test]
    fn the_validation_layer_is_heard() {
        let options = DeviceOptions { validate: true, strict: true, ..DeviceOptions::default() };
        let gpu = Gpu::open(None, options).unwrap();
        gpu.instance.check().unwrap();
        let no_usage = vk::BufferCreateInfo::default().size(4);
        // SAFETY: a buffer with no usage is invalid, but it is never bound or used.
        unsafe { gpu.raw.destroy_buffer(gpu.raw.create_buffer(&no_usage, None).unwrap(), None) };
        assert!(gpu.instance.check().unwrap_err().to_string().contains("usage"));
    }

    #[test]
    fn a_process_may_open_and_close_a_device_many_times() {
        let open = || Gpu::open(None, DeviceOptions::default()).unwrap().identity();
        let first = open();
        assert!((0..80).all(|_| open() == first));
    }

    #[test]
    fn threads_may_open_and_close_devices_at_once() {
        let open = || Gpu::open(None, DeviceOptions::default()).unwrap().identity();
        let (first, listed) = (open(), crate::list_devices().unwrap());
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    for _ in 0..4 {
                        assert!(open() == first && crate::list_devices().unwrap() == listed);
                    }
                });
            }
        });
    }
}
