//! A device's features, its probe and its profile.

use std::sync::LazyLock;

use wavelift_translator::{Features, Profile, calibration};

use crate::boundary::{self, Result, WaveliftStatus, array, check_size, guard, make, put, sized};
use crate::module::{Owned, WaveliftModule};

/// Its type is `VK_PHYSICAL_DEVICE_TYPE_CPU`. lavapipe runs a GPU's shaders wrongly.
pub const WAVELIFT_FEATURE_CPU: u32 = 1 << 0;
/// `shaderFloat64`, with round to nearest even, signed zeros, infinities and NaNs.
pub const WAVELIFT_FEATURE_FLOAT64: u32 = 1 << 1;
/// `shaderBufferInt64Atomics`.
pub const WAVELIFT_FEATURE_ATOMICS64: u32 = 1 << 2;
/// `shaderDenormPreserveFloat32`, for that width alone. NVIDIA's driver honours it unadvertised, so
/// it may be set there if the profile is then measured.
pub const WAVELIFT_FEATURE_DENORM_PRESERVE: u32 = 1 << 3;
/// `shaderMaximalReconvergence`.
pub const WAVELIFT_FEATURE_MAXIMAL_RECONVERGENCE: u32 = 1 << 4;

/// Takes the device's arithmetic as it is, which can change results.
pub const WAVELIFT_PROFILE_FAST: u32 = 1 << 0;
/// Relies on no arithmetic that was only measured.
pub const WAVELIFT_PROFILE_STRICT: u32 = 1 << 1;

/// What a Vulkan device says of itself, and has enabled.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftFeatures {
    /// Of this struct.
    pub size: usize,
    /// The subgroup size that pipelines will have. It has no default.
    pub subgroup_size: u32,
    /// `maxComputeSharedMemorySize`; at first the least that Vulkan allows.
    pub shared_bytes: u32,
    /// `WAVELIFT_FEATURE_*`; at first none.
    pub flags: u32,
    /// Zero. With it the struct ends in no padding, so that any new field changes its size.
    pub reserved: u32,
}

/// A device's features, and how far its arithmetic can be trusted.
pub struct WaveliftProfile(pub(crate) Profile);

/// The pointer is null or valid.
unsafe fn read(features: *const WaveliftFeatures) -> Result<Features> {
    // SAFETY: as the caller promises.
    let given = unsafe { sized("features", features) }?;
    let known = [
        WAVELIFT_FEATURE_CPU,
        WAVELIFT_FEATURE_FLOAT64,
        WAVELIFT_FEATURE_ATOMICS64,
        WAVELIFT_FEATURE_DENORM_PRESERVE,
        WAVELIFT_FEATURE_MAXIMAL_RECONVERGENCE,
    ];
    boundary::flags("features.reserved", given.reserved, [])?;
    let mut it = Features::new(given.subgroup_size);
    it.shared_bytes = given.shared_bytes;
    [it.is_cpu, it.float64, it.atomics64, it.denorm_preserve, it.maximal_reconvergence] =
        boundary::flags("features.flags", given.flags, known)?;
    Ok(it)
}

/// Fills in the defaults. `size` is `sizeof *features`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_features_init(
    features: *mut WaveliftFeatures,
    size: usize,
) -> WaveliftStatus {
    guard(|| {
        check_size::<WaveliftFeatures>("features", size)?;
        let shared_bytes = Features::new(0).shared_bytes;
        // SAFETY: the header's rules.
        unsafe {
            put(
                "features",
                features,
                &[WaveliftFeatures { size, subgroup_size: 0, shared_bytes, flags: 0, reserved: 0 }],
            )
        }
    })
}

/// A shader that measures the device. Run one workgroup of it, with `WaveliftParameters` as push
/// constants from byte 0, and their `user_data` pointing to a copy of `wavelift_probe_input`. It reads
/// none of the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_probe(
    features: *const WaveliftFeatures,
    result: *mut *mut WaveliftModule,
) -> WaveliftStatus {
    // SAFETY: the header's rules.
    unsafe { make(result, || Ok(Owned::new(calibration::probe(&read(features)?)?))) }
}

/// The words that the probe starts with. They last as long as the library is loaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_probe_input(
    words: *mut *const u32,
    count: *mut usize,
) -> WaveliftStatus {
    static INPUT: LazyLock<Vec<u32>> = LazyLock::new(calibration::user_data);
    // SAFETY: the header's rules.
    guard(|| unsafe {
        put("words", words, &[INPUT.as_ptr()]).and(put("count", count, &[INPUT.len()]))
    })
}

/// `probed` is what the probe left of its input. With a `count` of zero, the profile trusts only what
/// Vulkan promises, which makes arithmetic slower. `flags` are `WAVELIFT_PROFILE_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_profile_new(
    features: *const WaveliftFeatures,
    probed: *const u32,
    count: usize,
    flags: u32,
    result: *mut *mut WaveliftProfile,
) -> WaveliftStatus {
    let body = || {
        // SAFETY: the header's rules.
        let (features, probed) = unsafe { (read(features)?, array("probed", probed, count)?) };
        let profile = match probed {
            [] => Profile::new(&features),
            _ => calibration::judge(&features, probed)?,
        };
        let known = [WAVELIFT_PROFILE_FAST, WAVELIFT_PROFILE_STRICT];
        Ok(WaveliftProfile(match boundary::flags("flags", flags, known)? {
            [true, true] => {
                return Err(boundary::invalid("a profile cannot be both fast and strict"));
            }
            [true, false] => profile.fast(),
            [false, true] => profile.strict(),
            [false, false] => profile,
        }))
    };
    // SAFETY: the header's rules.
    unsafe { make(result, body) }
}

/// NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_profile_free(profile: *mut WaveliftProfile) {
    // SAFETY: the header's rules.
    unsafe { boundary::free(profile) }
}
