//! Finds out what a device's arithmetic, loops and barriers do.

use wavelift_translator::{Module, Profile, calibration};

use crate::cache::{Key, surroundings};
use crate::vulkan::{Gpu, Pipeline};
use crate::{Cache, DeviceOptions, Error, Launch, Memory};

/// The cache has the words that the probe left, and they are judged anew each time.
pub(crate) fn calibrate(
    gpu: &Gpu,
    options: DeviceOptions,
    cache: Option<&Cache>,
) -> Result<Profile, Error> {
    let features = gpu.features();
    let probe = calibration::probe(&features)?;
    let mut memory = Memory::new(&calibration::user_data());
    let input = memory.bytes(Memory::USER_DATA);
    let entry = cache.and_then(|cache| Some((cache, key(gpu, &probe, input)?)));
    let kept = entry.and_then(|(cache, key)| cache.get(&key));
    let profile = if let Some(output) = kept.filter(|output| output.len() == input.len()) {
        tracing::info!("the calibration is in the cache");
        let words = output.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        calibration::judge(&features, &Vec::from_iter(words))?
    } else {
        Pipeline::new(gpu, &probe, None)?.run(&mut memory, &Launch::new([1; 3]))?;
        let profile = calibration::judge(&features, &memory.words(Memory::USER_DATA))?;
        if let Some((cache, key)) = entry {
            cache.put(&key, memory.bytes(Memory::USER_DATA));
        }
        profile
    };
    Ok(if options.strict { profile.strict() } else { profile })
}

fn key(gpu: &Gpu, probe: &Module, input: &[u8]) -> Option<Key> {
    let (identity, surroundings) = (gpu.identity(), surroundings()?);
    Some(Key::new([b"calibration", identity.bytes(), surroundings.bytes(), &probe.bytes(), input]))
}
