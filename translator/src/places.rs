//! Where a shader finds what its host provides.

use std::ops::Range;

use crate::interface::Parameters;

/// Every device allows a uniform buffer of this size, and none so many push constants.
const MAX_BYTES: u32 = 16 * 1024;

/// Something that a host provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resource {
    /// [`Parameters::words`].
    Parameters,
    /// The words that [`crate::Source::UserData`] counts.
    UserData,
    /// The table that [`crate::Addressing`] describes.
    PageTable,
    /// [`crate::Uniforms::words`].
    Uniforms,
    /// [`crate::Constants::words`].
    Constants,
}

/// A way for a resource to reach a shader. In each, its words lie side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are Vulkan's")]
pub enum Place {
    /// Memory whose device address is among the [`Parameters`].
    Address,
    /// Push constants, from a multiple of four bytes on.
    PushConstants { offset: u32 },
    /// A `VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER`.
    UniformBuffer { set: u32, binding: u32 },
    /// A `VK_DESCRIPTOR_TYPE_STORAGE_BUFFER`, which is only read.
    StorageBuffer { set: u32, binding: u32 },
}

/// The host's choice of a place for each resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Places {
    /// Any but an address. At first, push constants from byte 0.
    pub parameters: Place,
    /// Any; at first an address. Only that serves [`crate::Source::LaneData`] and outputs.
    pub user_data: Place,
    /// A storage buffer, or as at first an address.
    pub page_table: Place,
    /// A uniform or a storage buffer. At first the former, as binding 0 of set 0. The constants go here
    /// too, since no module has both.
    pub uniforms: Place,
    /// The set of the images and samplers, and the first of their bindings, which are consecutive. At
    /// first set 0, from binding 1.
    pub images: (u32, u32),
}

impl Default for Places {
    fn default() -> Self {
        Places {
            parameters: Place::PushConstants { offset: 0 },
            user_data: Place::Address,
            page_table: Place::Address,
            uniforms: Place::UniformBuffer { set: 0, binding: 0 },
            images: (0, 1),
        }
    }
}

/// A resource that a module needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// What it is.
    pub resource: Resource,
    /// Where the module looks for it.
    pub place: Place,
    /// The least size that it may have there. A page table has what its window needs.
    pub bytes: u32,
}

impl Binding {
    pub(crate) fn new(resource: Resource, place: Place, words: u32) -> Self {
        // A uniform buffer is an array of four words each.
        let unit = if matches!(place, Place::UniformBuffer { .. }) { 4 } else { 1 };
        Binding { resource, place, bytes: words.div_ceil(unit).saturating_mul(4 * unit) }
    }

    fn constants(&self) -> Option<Range<u32>> {
        let Place::PushConstants { offset } = self.place else { return None };
        Some(offset..offset.saturating_add(self.bytes))
    }

    pub(crate) fn descriptor(&self) -> Option<(u32, u32)> {
        match self.place {
            Place::UniformBuffer { set, binding } | Place::StorageBuffer { set, binding } => {
                Some((set, binding))
            }
            _ => None,
        }
    }

    fn check(&self) -> Result<(), String> {
        let Binding { resource, place, bytes } = *self;
        let is_suited = match resource {
            Resource::Parameters => place != Place::Address,
            Resource::UserData => true,
            Resource::PageTable => matches!(place, Place::Address | Place::StorageBuffer { .. }),
            Resource::Uniforms | Resource::Constants => self.descriptor().is_some(),
        };
        let end = self.constants().map_or(bytes, |range| range.end);
        let problem = match place {
            _ if !is_suited => "cannot go there".into(),
            Place::PushConstants { offset } if !offset.is_multiple_of(4) => {
                "must start at a multiple of four bytes".into()
            }
            Place::PushConstants { .. } | Place::UniformBuffer { .. } if end > MAX_BYTES => {
                format!("would end at byte {end}, and there is room for {MAX_BYTES} at most")
            }
            _ => return Ok(()),
        };
        Err(format!("the resource {resource:?}, in {place:?}, {problem}"))
    }

    fn overlaps(&self, other: &Binding) -> bool {
        let ranges = self.constants().zip(other.constants());
        ranges.is_some_and(|(one, two)| one.start < two.end && two.start < one.end)
            || self.descriptor().is_some_and(|it| Some(it) == other.descriptor())
    }
}

impl Places {
    /// Those that a module with so many words of user data and of uniforms may have.
    pub(crate) fn bindings(&self, user_words: u32, uniform_words: u32) -> Vec<Binding> {
        let all = [
            (Resource::Parameters, self.parameters, Parameters::WORDS as u32),
            (Resource::UserData, self.user_data, user_words),
            (Resource::PageTable, self.page_table, 1),
            (Resource::Uniforms, self.uniforms, uniform_words),
        ];
        let needed = all.into_iter().filter(|&(.., words)| words > 0);
        needed.map(|(resource, place, words)| Binding::new(resource, place, words)).collect()
    }

    /// The error says what is wrong.
    pub(crate) fn check(&self, user_words: u32, has_uniforms: bool) -> Result<(), String> {
        let bindings = self.bindings(user_words, has_uniforms.into());
        for (index, it) in bindings.iter().enumerate() {
            it.check()?;
            if let Some(other) = bindings[..index].iter().find(|other| other.overlaps(it)) {
                return Err(format!(
                    "the resources {:?}, with {} bytes in {:?}, and {:?}, in {:?}, overlap",
                    other.resource, other.bytes, other.place, it.resource, it.place
                ));
            }
        }
        Ok(())
    }
}
