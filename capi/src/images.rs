//! What a module needs bound for its descriptors, and what it took from them.

use std::ffi::{CString, c_char};

use wavelift_translator::Module;

use crate::boundary::c_string;
use crate::stage::{NUMBERS, place_among};

/// A view has all the levels of its descriptor.
pub const WAVELIFT_ALL_LEVELS: u32 = 0xffff_ffff;

/// A view of the image that a descriptor describes. It has that descriptor's size, levels and layers, or
/// the first layers if its type has no room for all.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftImage {
    /// Its place in the `WaveliftSurvey`.
    pub descriptor: u32,
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
    /// Nonzero for a `VK_DESCRIPTOR_TYPE_STORAGE_IMAGE`. Otherwise it is a sampled one.
    pub is_storage: u32,
    /// A `VkImageViewType`.
    pub view_type: u32,
    /// Nonzero if the image has several samples.
    pub is_multisampled: u32,
    /// The `WAVELIFT_NUMBER_*` that its texels are read as.
    pub number: u32,
    /// The `VkFormat` that it must have, with no swizzle. With zero it has the descriptor's format and
    /// swizzle.
    pub format: u32,
    /// Its only level, counted from the descriptor's first, or `WAVELIFT_ALL_LEVELS`.
    pub level: u32,
    /// Nonzero if it is sampled with a comparison, and so needs a depth format.
    pub is_compared: u32,
}

/// A `VK_DESCRIPTOR_TYPE_SAMPLER` for a sampler's descriptor.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftSampler {
    /// Its place in the `WaveliftSurvey`.
    pub descriptor: u32,
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
    /// `compareEnable`.
    pub compares: u32,
    /// `unnormalizedCoordinates`.
    pub is_unnormalized: u32,
    /// Nonzero if it reads integers, so that its border has to be of those.
    pub is_integer: u32,
}

/// A field of a descriptor that a translation has read. The module serves all descriptors that agree in
/// these.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftDependency {
    /// Its name in the manuals.
    pub name: *const c_char,
    /// The descriptor's place in the `WaveliftSurvey`.
    pub descriptor: u32,
    /// The word that has the field.
    pub word: u32,
    /// The field's bits.
    pub mask: u32,
    /// What the word had under that mask.
    pub bits: u32,
}

pub(crate) struct ImageLists {
    pub views: Vec<WaveliftImage>,
    pub samplers: Vec<WaveliftSampler>,
    pub dependencies: Vec<WaveliftDependency>,
    _names: Vec<CString>,
}

impl ImageLists {
    pub fn of(module: &Module) -> Self {
        let views = module.images.iter().map(|it| WaveliftImage {
            descriptor: it.descriptor as u32,
            set: it.set,
            binding: it.binding,
            is_storage: it.is_storage.into(),
            view_type: it.view_type as u32,
            is_multisampled: it.is_multisampled.into(),
            number: place_among(&NUMBERS, it.number),
            format: it.format.unwrap_or(0),
            level: it.level.unwrap_or(WAVELIFT_ALL_LEVELS),
            is_compared: it.is_compared.into(),
        });
        let samplers = module.samplers.iter().map(|it| WaveliftSampler {
            descriptor: it.descriptor as u32,
            set: it.set,
            binding: it.binding,
            compares: it.compares.into(),
            is_unnormalized: it.is_unnormalized.into(),
            is_integer: it.is_integer.into(),
        });
        let names = Vec::from_iter(module.dependencies.iter().map(|it| c_string(it.name)));
        let dependencies =
            module.dependencies.iter().zip(&names).map(|(it, name)| WaveliftDependency {
                name: name.as_ptr(),
                descriptor: it.descriptor as u32,
                word: it.word as u32,
                mask: it.mask,
                bits: it.bits,
            });
        ImageLists {
            views: views.collect(),
            samplers: samplers.collect(),
            dependencies: dependencies.collect(),
            _names: names,
        }
    }
}
