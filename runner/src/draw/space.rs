//! The guest's memory in a frame. It lies within four gigabytes, since shaders keep only the low words
//! of their pointers.

use std::ops::Range;

use wavelift_translator::View;
use wavelift_translator::interface::{PAGE_BYTES, page_table};

use crate::Error;

/// Nothing is mapped in this many bytes between two regions.
const GAP: u64 = 64 << 10;

/// Named regions, each on pages of its own.
#[derive(Clone, Debug)]
pub struct Space {
    base: u64,
    regions: Vec<(String, Range<u64>)>,
    /// From the base on.
    pub(crate) bytes: Vec<u8>,
}

impl Space {
    const MAX_BYTES: u64 = 1 << 30;
    /// From here on are the addresses of textures.
    const TEXTURES: u64 = 1 << 31;

    /// With this high word in every address. The error says why no descriptor can have that.
    pub fn new(high: u32) -> Result<Self, Error> {
        if i32::from(high as i16) != high as i32 {
            return Err(Error::Usage(format!(
                "{high:#x} is no high word of an address of 48 bits"
            )));
        }
        Ok(Space { base: u64::from(high) << 32, regions: Vec::new(), bytes: vec![0; GAP as usize] })
    }

    /// The first address.
    pub fn base(&self) -> u64 {
        self.base
    }

    /// Adds so many zeros, and gives their addresses.
    pub fn reserve(&mut self, name: &str, size: u64) -> Result<Range<u64>, Error> {
        let start = self.bytes.len() as u64;
        let end =
            start.saturating_add(size).min(u32::MAX.into()).next_multiple_of(PAGE_BYTES) + GAP;
        if end > Self::MAX_BYTES {
            return Err(Error::Limit(format!(
                "with {name}, the buffers take over {} MiB",
                Self::MAX_BYTES >> 20
            )));
        }
        self.bytes.resize(end as usize, 0);
        let place = self.base + start..self.base + start + size;
        self.regions.push((name.into(), place.clone()));
        Ok(place)
    }

    /// Puts a few bytes at the base, unless others are there, and gives their address.
    pub(crate) fn add_lowest(&mut self, name: &str, bytes: &[u8]) -> Result<u64, Error> {
        let lowest = self.base..self.base + bytes.len() as u64;
        let address = match self.regions.first().filter(|it| it.1.start == self.base) {
            Some((_, there)) if self.contents(there) != bytes => {
                self.reserve(name, bytes.len() as u64)?.start
            }
            Some(_) => self.base,
            None => {
                self.regions.insert(0, (name.into(), lowest));
                self.base
            }
        };
        self.write(address, bytes);
        Ok(address)
    }

    /// Fills what has been reserved.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.bytes[(address - self.base) as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The addresses of a region.
    pub fn find(&self, name: &str) -> Option<Range<u64>> {
        self.regions.iter().find(|it| it.0 == name).map(|it| it.1.clone())
    }

    /// The bytes of a region.
    pub fn contents(&self, place: &Range<u64>) -> &[u8] {
        &self.bytes[(place.start - self.base) as usize..(place.end - self.base) as usize]
    }

    /// The address that stands for the texture at this place, as a descriptor has it.
    pub fn texture_address(&self, place: usize) -> u64 {
        (self.base + Self::TEXTURES + GAP * place as u64) & View::ADDRESS_MASK
    }

    pub(crate) fn pages(&self) -> u32 {
        (self.bytes.len() as u64 / PAGE_BYTES) as u32
    }

    fn is_mapped(&self, address: u64) -> bool {
        let later = self.regions.partition_point(|(_, it)| it.start <= address);
        self.regions[..later].last().is_some_and(|(_, it)| address < it.end)
    }

    /// For a copy of the bytes at this device address.
    pub(crate) fn page_table(&self, copy: u64) -> Vec<u32> {
        let regions = self.regions.iter().map(|(_, it)| it.start - self.base..it.end - self.base);
        [vec![copy as u32, (copy >> 32) as u32], page_table(self.pages(), regions)].concat()
    }

    pub(crate) fn word(&self, address: u64) -> Option<u32> {
        let offset = self.is_mapped(address).then(|| (address - self.base) as usize)?;
        self.bytes[offset..].first_chunk().copied().map(u32::from_le_bytes)
    }

    /// Where an address is, if it is near a region.
    pub(crate) fn describe(&self, address: u64) -> Option<String> {
        let is_near = |it: &Range<u64>| {
            (it.start.saturating_sub(GAP / 2)..it.end + GAP / 2).contains(&address)
        };
        let (name, place) = self.regions.iter().find(|it| is_near(&it.1))?;
        let (byte, size) = (address.wrapping_sub(place.start) as i64, place.end - place.start);
        Some(format!("byte {byte} of {name}, which has {size} bytes"))
    }
}
