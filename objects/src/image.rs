//! Relocations, and the loaded image that results from applying them.

use crate::CodeObject;
use crate::error::Error;

/// A place in the image that depends on a symbol's address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    /// The first byte to patch.
    pub address: u64,
    /// How to compute and store the value.
    pub kind: RelocationKind,
    /// The symbol's name; empty if there is none.
    pub symbol: String,
    /// Where the symbol is.
    pub referent: Referent,
    /// Added to the symbol's address.
    pub addend: i64,
}

/// Where a relocation's symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// At this address of the image.
    Image(u64),
    /// At this value, wherever the image is loaded. A weak symbol that is missing is at zero.
    Absolute(u64),
    /// In another object, or in memory that a linker has yet to allocate.
    Undefined,
}

/// The `R_AMDGPU_*` types, under the names that "Relocation Records" in LLVM's guide gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the guide's")]
pub enum RelocationKind {
    Abs32Lo,
    Abs32Hi,
    Abs64,
    Rel32,
    Rel64,
    Abs32,
    GotPcRel,
    GotPcRel32Lo,
    GotPcRel32Hi,
    Rel32Lo,
    Rel32Hi,
    Relative64,
    Rel16,
    Unknown(u32),
}

const KINDS: [(u32, RelocationKind, &str); 13] = [
    (1, RelocationKind::Abs32Lo, "ABS32_LO"),
    (2, RelocationKind::Abs32Hi, "ABS32_HI"),
    (3, RelocationKind::Abs64, "ABS64"),
    (4, RelocationKind::Rel32, "REL32"),
    (5, RelocationKind::Rel64, "REL64"),
    (6, RelocationKind::Abs32, "ABS32"),
    (7, RelocationKind::GotPcRel, "GOTPCREL"),
    (8, RelocationKind::GotPcRel32Lo, "GOTPCREL32_LO"),
    (9, RelocationKind::GotPcRel32Hi, "GOTPCREL32_HI"),
    (10, RelocationKind::Rel32Lo, "REL32_LO"),
    (11, RelocationKind::Rel32Hi, "REL32_HI"),
    (13, RelocationKind::Relative64, "RELATIVE64"),
    (14, RelocationKind::Rel16, "REL16"),
];

impl RelocationKind {
    pub(crate) fn from_number(number: u32) -> Self {
        KINDS.iter().find(|row| row.0 == number).map_or(Self::Unknown(number), |row| row.1)
    }

    fn uses_offset_table(self) -> bool {
        matches!(self, Self::GotPcRel | Self::GotPcRel32Lo | Self::GotPcRel32Hi)
    }

    fn is_relative(self) -> bool {
        matches!(self, Self::Rel16 | Self::Rel32 | Self::Rel32Lo | Self::Rel32Hi | Self::Rel64)
    }
}

impl std::fmt::Display for RelocationKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Self::Unknown(number) = self {
            return write!(f, "relocation type {number}");
        }
        let mut names = KINDS.iter().filter(|row| row.1 == *self);
        names.try_for_each(|row| write!(f, "R_AMDGPU_{}", row.2))
    }
}

/// A loaded image that has no address yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MovableImage<'a> {
    /// The image as it is at address zero.
    pub bytes: Vec<u8>,
    /// Each eight bytes of data that point into the image, with the address that they hold. The
    /// image's own address has to be added to them.
    pub pointers: Vec<(u64, u64)>,
    /// The other relocations whose value depends on the image's address. Compilers emit them only for PAL.
    pub unmovable: Vec<&'a Relocation>,
}

/// Bytes in an entry of the global offset table.
const SLOT: u64 = 8;

impl CodeObject {
    /// Bytes in [`image`](Self::image): the sections, then any global offset table that a linker
    /// would have added.
    pub fn image_size(&self) -> u64 {
        match self.offset_table().len() as u64 {
            0 => self.sections_end(),
            slots => self.sections_end().next_multiple_of(SLOT) + slots * SLOT,
        }
    }

    /// The object as it is in memory once loaded at `base`, indexed by address. Compilers' code
    /// is the same at any base, unless it is for PAL; pointers in data are not. Kernels assume a base aligned to 4 KiB.
    pub fn image(&self, base: u64) -> Result<Vec<u8>, Error> {
        let undefined = |Relocation { symbol, address, .. }: &Relocation| {
            Err(Error::Undefined { symbol: symbol.clone(), address: *address })
        };
        Ok(self.load(base, undefined)?.bytes)
    }

    /// The object as it is at address zero, and what would differ at another. `undefined` gives an
    /// address of the image to each symbol that is used and not defined.
    pub fn movable_image(
        &self,
        undefined: impl Fn(&str) -> u64,
    ) -> Result<MovableImage<'_>, Error> {
        self.load(0, |relocation| Ok(undefined(&relocation.symbol)))
    }

    fn load(
        &self,
        base: u64,
        undefined: impl Fn(&Relocation) -> Result<u64, Error>,
    ) -> Result<MovableImage<'_>, Error> {
        let size = self.image_size();
        self.check_image_size(size)?;
        let (mut bytes, mut pointers, mut unmovable) = (vec![0; size as usize], vec![], vec![]);
        let mut store = |address: u64, value: &[u8]| {
            bytes[address as usize..][..value.len()].copy_from_slice(value);
        };
        for section in self.sections() {
            store(section.addresses.start, section.bytes());
        }
        let table = self.offset_table();
        for relocation in self.relocations() {
            let Relocation { address, kind, .. } = *relocation;
            let (mut symbol, moves) = match relocation.referent {
                Referent::Image(address) => (base.wrapping_add(address), true),
                Referent::Absolute(value) => (value, kind == RelocationKind::Relative64),
                Referent::Undefined => (undefined(relocation)?, true),
            };
            if kind.uses_offset_table() {
                let index = table.partition_point(|&key| key < slot_key(relocation));
                let slot = size - (table.len() - index) as u64 * SLOT;
                store(slot, &symbol.to_le_bytes());
                pointers.extend(moves.then_some((slot, symbol)));
                symbol = base.wrapping_add(slot);
            }
            let (value, width) = self.patch(relocation, symbol, base)?;
            store(address, &value.to_le_bytes()[..width]);
            let is_data = self.section_at(address).is_some_and(|section| !section.executable);
            match (kind.uses_offset_table(), moves, kind.is_relative()) {
                (true, ..) | (_, true, true) | (_, false, false) => {}
                (_, true, false) if is_data && width as u64 == SLOT => {
                    pointers.push((address, value))
                }
                _ => unmovable.push(relocation),
            }
        }
        pointers.sort_unstable();
        pointers.dedup();
        Ok(MovableImage { bytes, pointers, unmovable })
    }

    /// Each place that holds an address of the image, or its low word, with that address.
    pub fn pointers(&self) -> impl Iterator<Item = (u64, u64)> {
        use RelocationKind::{Abs32, Abs32Lo, Abs64, Relative64};
        self.relocations().iter().filter_map(|it| match (it.kind, it.referent) {
            (Abs32 | Abs32Lo | Abs64, Referent::Image(to)) => {
                Some((it.address, to.wrapping_add_signed(it.addend)))
            }
            (Relative64, _) => Some((it.address, it.addend as u64)),
            _ => None,
        })
    }

    /// PAL's tables have no addends, and leave each in the place that is patched. Both halves of an
    /// address hold the whole of it.
    pub(crate) fn implicit_addend(&self, kind: RelocationKind, address: u64) -> Result<i64, Error> {
        use RelocationKind::*;
        let what = || format!("{kind} for address {address:#x} of the code object");
        let bytes = |count| self.bytes(address..address.checked_add(count)?);
        let addend = match kind {
            Abs64 | Rel64 | Relative64 => {
                bytes(8).and_then(<[u8]>::first_chunk).map(|&it| i64::from_le_bytes(it))
            }
            Rel16 => return Err(self.place.unsupported(format_args!("{} with no addend", what()))),
            // Loading refuses it.
            Unknown(_) => Some(0),
            _ => bytes(4).and_then(<[u8]>::first_chunk).map(|&it| i32::from_le_bytes(it).into()),
        };
        addend.ok_or_else(|| self.place.malformed(what(), "it is outside every section"))
    }

    /// One sorted key for each symbol that is reached through the global offset table.
    fn offset_table(&self) -> Vec<(bool, u64, &str)> {
        let users = self.relocations().iter().filter(|row| row.kind.uses_offset_table());
        let mut keys: Vec<_> = users.map(slot_key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The value to store and its width in bytes, checked to lie inside a section.
    fn patch(
        &self,
        relocation: &Relocation,
        symbol: u64,
        base: u64,
    ) -> Result<(u64, usize), Error> {
        use RelocationKind::*;
        let Relocation { address, kind, addend, .. } = *relocation;
        let what = || format!("{kind} for address {address:#x} of the code object");
        let absolute = symbol.wrapping_add_signed(addend);
        let relative = absolute.wrapping_sub(base.wrapping_add(address));
        let words = (relative.wrapping_sub(4) as i64) / 4;
        let (value, width, fits) = match kind {
            Abs32Lo => (absolute, 4, true),
            Abs32Hi => (absolute >> 32, 4, true),
            Abs32 => (
                absolute,
                4,
                u32::try_from(absolute).is_ok() || i32::try_from(absolute as i64).is_ok(),
            ),
            Abs64 => (absolute, 8, true),
            Rel32 | GotPcRel => (relative, 4, i32::try_from(relative as i64).is_ok()),
            Rel32Lo | GotPcRel32Lo => (relative, 4, true),
            Rel32Hi | GotPcRel32Hi => (relative >> 32, 4, true),
            Rel64 => (relative, 8, true),
            Relative64 => (base.wrapping_add_signed(addend), 8, true),
            Rel16 => (words as u64, 2, i16::try_from(words).is_ok()),
            Unknown(_) => return Err(self.place.unsupported(what())),
        };
        if self.section_at(address).is_none_or(|section| section.addresses.end - address < width) {
            return Err(self.place.malformed(what(), "it is outside every section"));
        }
        if !fits {
            return Err(self.place.malformed(what(), format_args!("{value:#x} does not fit")));
        }
        Ok((value, width as usize))
    }
}

fn slot_key(relocation: &Relocation) -> (bool, u64, &str) {
    match relocation.referent {
        Referent::Image(address) => (false, address, ""),
        Referent::Absolute(value) => (true, value, ""),
        Referent::Undefined => (false, u64::MAX, &relocation.symbol),
    }
}
