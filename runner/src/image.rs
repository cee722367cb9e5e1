//! A code object as it lies in the guest's memory.

use std::collections::BTreeMap;
use std::ops::Range;

use wavelift_objects::{CodeObject, Referent, Relocation};
use wavelift_translator::interface::PAGE_BYTES;
use wavelift_translator::{Layout, Target};

use crate::{Error, Memory};

/// A word that starts no instruction on any target.
const NO_INSTRUCTION: u32 = u32::MAX;

/// The addresses that undefined symbols share out, and the most that one of them gets.
const UNDEFINED_BYTES: u64 = 4 << 20;
const SYMBOL_BYTES: u64 = 64 << 10;

/// Offsets in the code have to fit a fault's report.
const MAX_BYTES: u64 = 1 << 29;

/// A code object's code and data, with its relocations applied. Its kernels share it.
///
/// Each symbol that the object uses and does not define gets addresses after the end, where there
/// is neither code nor memory, so that what reaches for one fails by its name.
#[derive(Debug)]
pub struct Image<'a> {
    pub(crate) object: &'a CodeObject,
    words: Vec<u32>,
    pointers: Vec<(u32, u32)>,
    undefined: BTreeMap<&'a str, Range<u64>>,
    /// Those whose value changes with the image's address, and is not a whole pointer in data.
    unmovable: Vec<&'a Relocation>,
}

impl<'a> Image<'a> {
    /// Loads the object.
    pub fn new(object: &'a CodeObject) -> Result<Self, Error> {
        let size = object.image_size();
        if size > MAX_BYTES {
            return Err(Error::Limit(format!(
                "the code and its variables take {size} bytes, and may take {MAX_BYTES}"
            )));
        }
        let undefined = place_undefined(object, size);
        let loaded = object.movable_image(|symbol| undefined[symbol].start)?;
        let end = undefined.values().map(|place| place.end).max().unwrap_or(size);
        let mut bytes = loaded.bytes;
        bytes.resize(end.next_multiple_of(4) as usize, 0);
        let mut words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        for place in undefined.values() {
            words[place.start as usize / 4] = NO_INSTRUCTION;
        }
        let mut unmovable = loaded.unmovable;
        let mut pointers = Vec::new();
        for (slot, target) in loaded.pointers {
            match u32::try_from(target) {
                Ok(target) => pointers.push((slot as u32, target)),
                Err(_) => unmovable.extend(object.relocations().iter().find(|r| r.address == slot)),
            }
        }
        Ok(Image { object, words, pointers, undefined, unmovable })
    }

    /// The object that it was loaded from.
    pub fn object(&self) -> &'a CodeObject {
        self.object
    }

    /// What the translator reads: the image at address zero, so that an offset is an address of
    /// the object.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The undefined symbol that this offset stands for.
    pub fn undefined_at(&self, offset: u64) -> Option<&'a str> {
        self.undefined.iter().find(|(_, place)| place.contains(&offset)).map(|(&name, _)| name)
    }

    /// A layout for the function at `code`, with no inputs.
    pub fn layout(&self, code: Range<u64>) -> Result<Layout, Error> {
        self.check_movable(&code)?;
        // Compilers take the low bits of a variable's address for granted.
        if let Some(it) = self.object.sections().iter().find(|it| it.alignment > PAGE_BYTES) {
            return Err(Error::Unmodelled(format!(
                "section {} needs an alignment of {} bytes, and at most {PAGE_BYTES} is modelled",
                it.name, it.alignment
            )));
        }
        let target = self.object.target().processor.parse::<Target>();
        let mut layout = Layout::new(target.map_err(|error| Error::Unmodelled(error.to_string()))?);
        let text = self.object.sections().iter().filter(|section| section.executable);
        let text = text.map(|it| it.addresses.clone()).reduce(|first, last| first.start..last.end);
        layout.text = text.map_or(0..0, |text| text.start as u32..text.end as u32);
        layout.sram_ecc = self.object.target().sramecc == Some(true);
        layout.entry = code.start as u32;
        layout.pointers.clone_from(&self.pointers);
        Ok(layout)
    }

    /// Code is translated before the image has an address. No function reaches another kernel's
    /// code, so what is patched there does not matter.
    fn check_movable(&self, code: &Range<u64>) -> Result<(), Error> {
        let is_elsewhere = |address: &u64| {
            !code.contains(address)
                && self.object.kernels().iter().any(|kernel| kernel.code.contains(address))
        };
        let Some(patch) = self.unmovable.iter().find(|it| !is_elsewhere(&it.address)) else {
            return Ok(());
        };
        let Relocation { address, kind, symbol, .. } = patch;
        let problem = match patch.referent {
            Referent::Undefined => "which the code object does not define".into(),
            _ => format!("as {kind}; only relative addresses and pointers in data are modelled"),
        };
        Err(Error::Unmodelled(format!("{address:#x} needs the address of `{symbol}`, {problem}")))
    }

    pub(crate) fn load(&self, memory: &mut Memory) {
        let size = self.object.image_size();
        let words = &self.words[..size.div_ceil(4) as usize];
        let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        bytes.resize(bytes.len().next_multiple_of(crate::kernel::WIDEST_LOAD), 0);
        let absent = self.undefined.iter().map(|(name, place)| {
            (place.clone(), format!("that is `{name}`, which the code object does not define"))
        });
        memory.add_image(bytes, &self.pointers, absent.collect());
    }
}

fn place_undefined(object: &CodeObject, size: u64) -> BTreeMap<&str, Range<u64>> {
    let users = object.relocations().iter().filter(|row| row.referent == Referent::Undefined);
    let mut places: BTreeMap<_, _> = users.map(|row| (&*row.symbol, 0..0)).collect();
    let each = (UNDEFINED_BYTES / places.len().max(1) as u64).clamp(8, SYMBOL_BYTES) / 8 * 8;
    let starts = (size.next_multiple_of(SYMBOL_BYTES) + SYMBOL_BYTES..).step_by(each as usize);
    places.values_mut().zip(starts).for_each(|(place, start)| *place = start..start + each);
    places
}
