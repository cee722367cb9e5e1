//! Translation, and what comes of it.

use std::ffi::{CString, c_char};

use wavelift_translator::{Binding, CacheKey, Layout, Module, Profile, Resource, translate};

use crate::boundary::{self, Result, WaveliftStatus, array, c_string, guard, make, one, put};
use crate::images::{ImageLists, WaveliftDependency, WaveliftImage, WaveliftSampler};
use crate::layout::{self, WaveliftLayout, WaveliftPlace};
use crate::profile::WaveliftProfile;
use crate::stage::WaveliftVarying;

/// The `WaveliftParameters`.
pub const WAVELIFT_RESOURCE_PARAMETERS: u32 = 1;
/// The words that inputs and outputs count.
pub const WAVELIFT_RESOURCE_USER_DATA: u32 = 2;
/// The page table.
pub const WAVELIFT_RESOURCE_PAGE_TABLE: u32 = 3;
/// What `wavelift_uniforms` gives.
pub const WAVELIFT_RESOURCE_UNIFORMS: u32 = 4;
/// What `wavelift_constants` gives.
pub const WAVELIFT_RESOURCE_CONSTANTS: u32 = 5;

/// The size of a cache key.
pub const WAVELIFT_KEY_BYTES: usize = 32;

/// A resource that a module needs.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveliftBinding {
    /// A `WAVELIFT_RESOURCE_*`.
    pub resource: u32,
    /// Where the module looks for it.
    pub place: WaveliftPlace,
    /// The least size that it may have there. A page table has what its window needs.
    pub bytes: u32,
}

/// A shader with the entry point "main", for Vulkan 1.3. Only the library makes one, and it
/// owns all that this points to. It may grow at its end.
#[repr(C)]
pub struct WaveliftModule {
    /// The SPIR-V.
    pub words: *const u32,
    /// Its size in words.
    pub word_count: usize,
    /// The pipeline must have full subgroups of exactly this size, unless it is one.
    pub subgroup_size: u32,
    /// A workgroup has so many times that many invocations.
    pub subgroups: u32,
    /// Device memory that each workgroup of a dispatch needs. Its contents do not matter.
    pub spill_bytes: u64,
    /// What the host has to provide, and where.
    pub bindings: *const WaveliftBinding,
    /// How many.
    pub binding_count: usize,
    /// The Vulkan features that have to be enabled, as the specification spells them.
    pub features: *const *const c_char,
    /// How many.
    pub feature_count: usize,
    /// The views of images that have to be bound.
    pub images: *const WaveliftImage,
    /// How many.
    pub image_count: usize,
    /// The samplers that have to be bound.
    pub samplers: *const WaveliftSampler,
    /// How many.
    pub sampler_count: usize,
    /// The fields of descriptors that it was translated for.
    pub dependencies: *const WaveliftDependency,
    /// How many.
    pub dependency_count: usize,
    /// What a fragment shader reads, by location.
    pub varyings: *const WaveliftVarying,
    /// How many.
    pub varying_count: usize,
    /// A bit for each colour target that it writes. Any other needs a `colorWriteMask` of zero.
    pub targets: u32,
}

/// A module behind what C sees of it.
#[repr(C)]
pub(crate) struct Owned {
    seen: WaveliftModule,
    pub module: Module,
    lists: (Vec<WaveliftBinding>, Vec<CString>, Vec<*const c_char>),
    images: ImageLists,
    varyings: Vec<WaveliftVarying>,
}

fn binding(&Binding { resource, place, bytes, .. }: &Binding) -> WaveliftBinding {
    let resource = match resource {
        Resource::Parameters => WAVELIFT_RESOURCE_PARAMETERS,
        Resource::UserData => WAVELIFT_RESOURCE_USER_DATA,
        Resource::PageTable => WAVELIFT_RESOURCE_PAGE_TABLE,
        Resource::Uniforms => WAVELIFT_RESOURCE_UNIFORMS,
        Resource::Constants => WAVELIFT_RESOURCE_CONSTANTS,
        _ => unreachable!("no layout from C asks for {resource:?}"),
    };
    WaveliftBinding { resource, place: place.into(), bytes }
}

impl Owned {
    pub fn new(module: Module) -> Self {
        let bindings = Vec::from_iter(module.bindings.iter().map(binding));
        let names = Vec::from_iter(module.features.iter().copied().map(c_string));
        let features = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
        let (images, varyings) = (
            ImageLists::of(&module),
            Vec::from_iter(module.varyings.iter().map(WaveliftVarying::from)),
        );
        let seen = WaveliftModule {
            words: module.words.as_ptr(),
            word_count: module.words.len(),
            subgroup_size: module.subgroup_size,
            subgroups: module.subgroups,
            spill_bytes: module.spill_bytes,
            bindings: bindings.as_ptr(),
            binding_count: bindings.len(),
            features: features.as_ptr(),
            feature_count: features.len(),
            images: images.views.as_ptr(),
            image_count: images.views.len(),
            samplers: images.samplers.as_ptr(),
            sampler_count: images.samplers.len(),
            dependencies: images.dependencies.as_ptr(),
            dependency_count: images.dependencies.len(),
            varyings: varyings.as_ptr(),
            varying_count: varyings.len(),
            targets: module.targets,
        };
        Owned { seen, module, lists: (bindings, names, features), images, varyings }
    }
}

/// The pointers are null or valid.
unsafe fn arguments<'a>(
    words: *const u32,
    count: usize,
    layout: *const WaveliftLayout,
    profile: *const WaveliftProfile,
) -> Result<(&'a [u32], Layout, &'a Profile)> {
    // SAFETY: as the caller promises.
    unsafe {
        Ok((array("words", words, count)?, layout::read(layout)?, &one("profile", profile)?.0))
    }
}

/// Translates machine code for a device. The same arguments always give the same module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_translate(
    words: *const u32,
    count: usize,
    layout: *const WaveliftLayout,
    profile: *const WaveliftProfile,
    result: *mut *mut WaveliftModule,
) -> WaveliftStatus {
    // SAFETY: the header's rules.
    unsafe {
        make(result, || {
            let (words, layout, profile) = arguments(words, count, layout, profile)?;
            Ok(Owned::new(translate(words, &layout, profile)?))
        })
    }
}

/// Writes `WAVELIFT_KEY_BYTES`: a hash of those arguments and of `wavelift_version`. Equal keys mean
/// equal results of `wavelift_translate`, in any process on any machine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_cache_key(
    words: *const u32,
    count: usize,
    layout: *const WaveliftLayout,
    profile: *const WaveliftProfile,
    key: *mut u8,
) -> WaveliftStatus {
    // SAFETY: the header's rules.
    guard(|| unsafe {
        let (words, layout, profile) = arguments(words, count, layout, profile)?;
        let bytes: [u8; WAVELIFT_KEY_BYTES] = CacheKey::new(words, &layout, profile).bytes();
        put("key", key, &bytes)
    })
}

/// NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_module_free(module: *mut WaveliftModule) {
    // SAFETY: the header's rules, and every module is the start of an `Owned`.
    unsafe { boundary::free(module.cast::<Owned>()) }
}
