//! One code object: its sections, symbols, relocations and kernels in one address space.

mod reader;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use bytes::Bytes;

use crate::error::{Error, Place};
use crate::{Kernel, KernelMetadata, Relocation, TargetId, container, limits, metadata};

/// An ELF file of AMD GPU code.
///
/// Addresses count from the start of the loaded image. A linked object gives them itself; a
/// relocatable one is laid out here, code first.
#[derive(Debug)]
pub struct CodeObject {
    pub(crate) place: Place,
    file: Bytes,
    target: TargetId,
    abi: Abi,
    linked: bool,
    sections: Vec<Section>,
    symbols: Vec<Symbol>,
    relocations: Vec<Relocation>,
    kernels: Vec<Kernel>,
    pub(crate) notes: Vec<(Place, Bytes)>,
    metadata: OnceLock<HashMap<String, KernelMetadata>>,
}

/// The runtime that a code object was built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Abi {
    /// ROCm, for HIP and OpenCL. Only these objects have [`Kernel`]s.
    Hsa {
        /// The code object version, from 3 to 6.
        version: u32,
    },
    /// AMD's Vulkan and Direct3D drivers.
    Pal,
    /// Mesa.
    Mesa,
    /// None: just machine code.
    Bare,
}

/// A part of the loaded image.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Section {
    /// Such as `.text`.
    pub name: String,
    /// Where it is loaded.
    pub addresses: Range<u64>,
    /// What its address has to be a multiple of, wherever the image is loaded.
    pub alignment: u64,
    /// Whether it holds instructions.
    pub executable: bool,
    /// Whether kernels may write to it.
    pub writable: bool,
    pub(crate) place: Place,
    contents: Bytes,
}

impl Section {
    /// The contents as they are in the file, before relocation. Empty for zero-filled data.
    pub fn bytes(&self) -> &[u8] {
        &self.contents
    }
}

/// A name for an address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// As in the file, so mangled if it comes from C++.
    pub name: String,
    /// What it names.
    pub address: u64,
    /// In bytes; zero if unknown.
    pub size: u64,
    /// What is there.
    pub kind: SymbolKind,
    /// The index of its section in [`CodeObject::sections`].
    pub section: usize,
}

/// What a [`Symbol`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A kernel's code, or a function.
    Function,
    /// A variable or a kernel descriptor.
    Data,
    /// A plain label.
    Label,
}

impl CodeObject {
    /// Reads an ELF file that is itself a code object.
    pub fn parse(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self, Error> {
        Self::read(Bytes::from_owner(bytes), Place::default())
    }

    /// Wraps bare machine code as a `.text` section at address 0, with no symbols or kernels.
    pub fn from_machine_code(code: impl AsRef<[u8]> + Send + 'static, target: TargetId) -> Self {
        let text = Section {
            name: ".text".into(),
            addresses: 0..code.as_ref().len() as u64,
            alignment: 4,
            executable: true,
            writable: false,
            place: Place::default(),
            contents: Bytes::from_owner(code),
        };
        CodeObject {
            sections: vec![text],
            ..Self::empty(Place::default(), target, Abi::Bare, true)
        }
    }

    /// Maps a file of bare machine code. It must not change while the object is in use.
    pub fn open_machine_code(path: impl AsRef<Path>, target: TargetId) -> Result<Self, Error> {
        Ok(Self::from_machine_code(container::map(path.as_ref())?, target))
    }

    fn empty(place: Place, target: TargetId, abi: Abi, linked: bool) -> Self {
        CodeObject {
            place,
            file: Bytes::new(),
            target,
            abi,
            linked,
            sections: Vec::new(),
            symbols: Vec::new(),
            relocations: Vec::new(),
            kernels: Vec::new(),
            notes: Vec::new(),
            metadata: OnceLock::new(),
        }
    }

    /// What the code was built for.
    pub fn target(&self) -> &TargetId {
        &self.target
    }

    /// Where the object starts in its file.
    pub fn place(&self) -> Place {
        self.place
    }

    /// The ELF file itself, taken out of any bundle. It is empty for bare machine code.
    pub fn file(&self) -> &[u8] {
        &self.file
    }

    /// The runtime that it was built for.
    pub fn abi(&self) -> Abi {
        self.abi
    }

    /// Whether the code in [`Section::bytes`] has been through a linker.
    pub fn is_linked(&self) -> bool {
        self.linked
    }

    /// The loaded sections that are not empty, by address. They do not overlap.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The section that holds `address`.
    pub fn section_at(&self, address: u64) -> Option<&Section> {
        let index = self.sections.partition_point(|section| section.addresses.end <= address);
        self.sections.get(index).filter(|section| section.addresses.contains(&address))
    }

    /// The bytes at `addresses` before relocation, if one section has them all in the file.
    pub fn bytes(&self, addresses: Range<u64>) -> Option<&[u8]> {
        let section = self.section_at(addresses.start)?;
        let index =
            |address: u64| usize::try_from(address.checked_sub(section.addresses.start)?).ok();
        section.bytes().get(index(addresses.start)?..index(addresses.end)?)
    }

    /// The symbols defined in loaded sections, by address, with functions before labels.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// What [`image`](Self::image) patches, by address.
    pub fn relocations(&self) -> &[Relocation] {
        &self.relocations
    }

    /// The kernels, by the address of their code.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// A kernel's arguments and resources. The first call reads those of every kernel.
    pub fn metadata(&self, kernel: &Kernel) -> Result<&KernelMetadata, Error> {
        let all = match self.metadata.get() {
            Some(all) => all,
            None => {
                let all = metadata::by_symbol(&self.notes)?;
                self.metadata.get_or_init(|| all)
            }
        };
        all.get(&format!("{}.kd", kernel.name))
            .ok_or_else(|| Error::NoMetadata { kernel: kernel.name.clone() })
    }

    /// The MessagePack documents of the `NT_AMDGPU_METADATA` notes, whatever the ABI.
    pub fn metadata_notes(&self) -> impl Iterator<Item = &[u8]> {
        self.notes.iter().map(|(_, note)| &note[..])
    }

    /// The end of the last section.
    pub(crate) fn sections_end(&self) -> u64 {
        self.sections.last().map_or(0, |section| section.addresses.end)
    }

    pub(crate) fn check_image_size(&self, size: u64) -> Result<(), Error> {
        self.place.limit("bytes in a loaded image", size, limits::OBJECT_BYTES)
    }
}
