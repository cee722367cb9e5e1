//! Finds out what a device's arithmetic, loops and barriers do.

use wavelift_translator::{Denormals, Module, Profile, calibration};

use crate::cache::{Key, surroundings};
use crate::vulkan::{Gpu, Pipeline};
use crate::{Cache, DeviceOptions, Error, Launch, Memory};

/// The cache has the words that the probe left, and they are judged anew each time.
pub(crate) fn calibrate(
    gpu: &Gpu,
    options: DeviceOptions,
    cache: Option<&Cache>,
) -> Result<Profile, Error> {
    let candidate = gpu.candidate_profile();
    let probe = calibration::probe(&candidate)?;
    let mut memory = Memory::new(&calibration::user_data());
    let input = memory.bytes(Memory::USER_DATA);
    let entry = cache.and_then(|cache| Some((cache, key(gpu, &probe, input)?)));
    let kept = entry.and_then(|(cache, key)| cache.get(&key));
    let mut profile = if let Some(output) = kept.filter(|output| output.len() == input.len()) {
        tracing::info!("the calibration is in the cache");
        let words = output.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        calibration::judge(&candidate, &Vec::from_iter(words))?
    } else {
        Pipeline::new(gpu, &probe, None)?.run(&mut memory, &Launch::new([1; 3]))?;
        let profile = calibration::judge(&candidate, &memory.words(Memory::USER_DATA))?;
        if let Some((cache, key)) = entry {
            cache.put(&key, memory.bytes(Memory::USER_DATA));
        }
        profile
    };
    if options.strict {
        // Vulkan 1.3 has no way to promise a fused `Fma`, exact division, or denormals without the
        // declaration.
        (profile.fused_mul_add, profile.fused_mul_add64) = (false, false);
        (profile.fuses_normals, profile.keeps_denormals64) = (false, false);
        (profile.exact_division, profile.exact_division64) = (false, false);
        (profile.exact_root, profile.exact_root64) = (false, false);
        if profile.denormals == Denormals::Kept {
            profile.denormals = Denormals::Flushed;
        }
    }
    Ok(profile)
}

fn key(gpu: &Gpu, probe: &Module, input: &[u8]) -> Option<Key> {
    let (identity, surroundings) = (gpu.identity(), surroundings()?);
    Some(Key::new([b"calibration", identity.bytes(), surroundings.bytes(), &probe.bytes(), input]))
}
