//! The driver's compiled form of one shader, on its way from and to the cache on disk.

use ash::vk;
use wavelift_translator::Module;

use super::{Attempt, Gpu};
use crate::cache::Key;
use crate::{Cache, Error};

pub(super) struct Stored<'a> {
    gpu: &'a Gpu,
    cache: &'a Cache,
    key: Key,
    pub raw: vk::PipelineCache,
    found_bytes: Option<usize>,
}

impl<'a> Stored<'a> {
    pub fn open(gpu: &'a Gpu, cache: &'a Cache, module: &Module) -> Result<Self, Error> {
        let width = module.subgroup_size.to_le_bytes();
        let key = Key::new([b"pipeline", gpu.identity().bytes(), &width, &module.bytes()]);
        let create = |data: &[u8]| {
            let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
            // SAFETY: the data is empty, or its hash shows that this driver wrote it for this device.
            unsafe { gpu.raw.create_pipeline_cache(&info, None) }
        };
        let found = cache.get(&key).and_then(|data| Some((create(&data).ok()?, data.len())));
        let (raw, found_bytes) = match found {
            Some((raw, bytes)) => {
                tracing::info!("the pipeline is in the cache");
                (raw, Some(bytes))
            }
            None => (create(&[]).or_fail("create a pipeline cache")?, None),
        };
        Ok(Stored { gpu, cache, key, raw, found_bytes })
    }

    /// Keeps what the driver has compiled. It may add to what it was given, if that did not suit.
    pub fn save(self) {
        // SAFETY: the handle is alive.
        let data = unsafe { self.gpu.raw.get_pipeline_cache_data(self.raw) };
        if let Some(data) = data.ok().filter(|data| Some(data.len()) != self.found_bytes) {
            self.cache.put(&self.key, &data);
        }
    }
}

impl Drop for Stored<'_> {
    fn drop(&mut self) {
        // SAFETY: pipelines do not depend on the cache that they were built with.
        self.gpu.release(|device| unsafe { device.destroy_pipeline_cache(self.raw, None) });
    }
}
