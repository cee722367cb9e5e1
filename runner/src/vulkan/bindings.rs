//! A descriptor set: a foreign shader's storage buffers, or a translated one's uniform buffer.

use std::ops::Range;

use ash::vk;

use super::allocation::Allocation;
use super::{Attempt, Gpu, Pipeline};
use crate::Error;

pub(super) struct Bindings<'a> {
    gpu: &'a Gpu,
    pool: vk::DescriptorPool,
    pub set: vk::DescriptorSet,
}

impl<'a> Bindings<'a> {
    /// Each of the pipeline's bindings gets a range of `block`, which starts on a page.
    pub fn new(
        pipeline: &Pipeline<'a>,
        block: &Allocation,
        ranges: &[Range<u64>],
    ) -> Result<Self, Error> {
        let (gpu, action) = (pipeline.gpu, "bind the buffers");
        let most = gpu.adapter.limits.max_storage_buffer_range.into();
        let mut sizes = ranges.iter().map(|range| range.end - range.start);
        if let Some(size) = sizes.find(|size| !(1..=most).contains(size)) {
            let name = gpu.name();
            return Err(Error::Limit(format!(
                "a storage buffer has {size} bytes, and {name} allows 1 to {most}"
            )));
        }
        let (ty, layouts) = (pipeline.descriptor_type(), [pipeline.set_layout]);
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: ranges.len() as u32 }];
        let buffers = Vec::from_iter(ranges.iter().map(|&Range { start, end }| {
            [vk::DescriptorBufferInfo { buffer: block.buffer, offset: start, range: end - start }]
        }));
        let mut this = Bindings { gpu, pool: Default::default(), set: Default::default() };
        // SAFETY: each description is complete, and the layout has a binding for each range.
        unsafe {
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            this.pool = gpu.raw.create_descriptor_pool(&info, None).or_fail(action)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(this.pool);
            this.set =
                gpu.raw.allocate_descriptor_sets(&info.set_layouts(&layouts)).or_fail(action)?[0];
            let write = vk::WriteDescriptorSet::default().dst_set(this.set).descriptor_type(ty);
            let writes = (0..).zip(&buffers).map(|(n, it)| write.dst_binding(n).buffer_info(it));
            gpu.raw.update_descriptor_sets(&Vec::from_iter(writes), &[]);
        }
        Ok(this)
    }
}

impl Drop for Bindings<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, and a null handle is accepted.
        self.gpu.release(|device| unsafe { device.destroy_descriptor_pool(self.pool, None) });
    }
}
