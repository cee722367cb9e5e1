//! The descriptors of images and samplers, and what a module needs bound for them.

mod format;
mod sampler;
mod view;

pub use self::format::TexelFormat;
pub use self::sampler::{Border, Filter, Sampler, Wrap};
pub(crate) use self::sampler::{FORCES_UNNORMALIZED, MIP_FILTER};
pub(crate) use self::view::{BASE_LEVEL, ImageFields, LAST_LEVEL, SELECTORS, TYPE};
pub use self::view::{Dimension, View};
use crate::Number;
use crate::descriptor::Slot;
use crate::mode::Field;

/// A field of a descriptor, with its name in the manuals.
#[derive(Clone, Copy)]
pub(crate) struct Named {
    pub name: &'static str,
    pub slot: Slot,
}

impl Named {
    pub const fn new(name: &'static str, word: usize, start: u32, width: u32) -> Self {
        Named { name, slot: (word, Field::new(start, width)) }
    }

    pub fn read(self, words: &[u32]) -> u32 {
        self.slot.1.read(words[self.slot.0])
    }

    /// The error says that the value does not fit.
    pub fn write(self, words: &mut [u32], value: u32) -> Result<(), String> {
        let (word, field) = self.slot;
        if value > field.read(u32::MAX) {
            return Err(format!("a descriptor's {} cannot hold {value}", self.name));
        }
        words[word] = words[word] & !field.mask() | value << field.start;
        Ok(())
    }

    fn require_zero(self, words: &[u32]) -> Result<(), String> {
        match self.read(words) {
            0 => Ok(()),
            value => Err(format!("its {} is {value}, which is not modelled", self.name)),
        }
    }
}

/// A `VkImageViewType`, with Vulkan's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are Vulkan's")]
pub enum ViewType {
    D1 = 0,
    D2 = 1,
    D3 = 2,
    Cube = 3,
    D1Array = 4,
    D2Array = 5,
    CubeArray = 6,
}

impl ViewType {
    pub(crate) fn is_array(self) -> bool {
        matches!(self, ViewType::D1Array | ViewType::D2Array | ViewType::CubeArray)
    }

    /// The coordinates of a point, without its layer. A cube's are a direction.
    pub(crate) fn axes(self) -> u32 {
        match self {
            ViewType::D1 | ViewType::D1Array => 1,
            ViewType::D2 | ViewType::D2Array => 2,
            _ => 3,
        }
    }
}

/// A view that a module needs of the image that a descriptor describes. It has that descriptor's
/// size, levels and layers, or the first layers if its type has no room for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageBinding {
    /// Its place in the [`crate::Survey`].
    pub descriptor: usize,
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
    /// It is a `VK_DESCRIPTOR_TYPE_STORAGE_IMAGE`, and otherwise a sampled one.
    pub is_storage: bool,
    /// The view's type.
    pub view_type: ViewType,
    /// The image has several samples.
    pub is_multisampled: bool,
    /// What its texels are read as.
    pub number: Number,
    /// The `VkFormat` that it must have, with no swizzle. Otherwise it has the descriptor's format and
    /// swizzle.
    pub format: Option<u32>,
    /// It has only this level, counted from the descriptor's first.
    pub level: Option<u32>,
    /// It is sampled with a comparison, and so needs a depth format.
    pub is_compared: bool,
}

/// A `VK_DESCRIPTOR_TYPE_SAMPLER` that a module needs for a sampler's descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SamplerBinding {
    /// Its place in the [`crate::Survey`].
    pub descriptor: usize,
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
    /// `compareEnable`.
    pub compares: bool,
    /// `unnormalizedCoordinates`.
    pub is_unnormalized: bool,
    /// It reads integers, so its border has to be of those.
    pub is_integer: bool,
}

/// A field of a descriptor that a translation has read. The module serves all descriptors that
/// agree in these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Dependency {
    /// The descriptor's place in the [`crate::Survey`].
    pub descriptor: usize,
    /// The word of the descriptor that has the field.
    pub word: usize,
    /// The field's bits.
    pub mask: u32,
    /// What the word had under that mask.
    pub bits: u32,
    /// The field's name in the manuals.
    pub name: &'static str,
}
