//! The guest's buffers, and the one block of device memory that holds them.

use std::ops::Range;

use wavelift_translator::interface::{
    self, CONTROL_BYTES, Ending, Fault, FaultKind, PAGE_BYTES, Parameters,
};

use crate::Error;

/// Bytes that belong to nobody around each buffer, so that running off one does not land in the
/// next.
const GAP: u64 = 64 * 1024;

/// One buffer of a [`Memory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer(usize);

/// Everything that a dispatch can read and write.
#[derive(Clone, Debug)]
pub struct Memory {
    buffers: Vec<(String, Vec<u8>)>,
    /// A buffer and a byte offset in it, and then those of the place whose address goes there.
    pointers: Vec<(Buffer, usize, Buffer, u64)>,
    /// The code object, if there is one.
    image: Option<Buffer>,
    /// Offsets past a buffer's end that stand for something that is missing, and what to say of it.
    absent: Vec<(Buffer, Range<u64>, String)>,
}

impl Memory {
    /// The words that a layout's registers come from and go to.
    pub const USER_DATA: Buffer = Buffer(0);

    /// Starts with the user data and no other buffer.
    pub fn new(user_data: &[u32]) -> Self {
        let bytes = user_data.iter().flat_map(|word| word.to_le_bytes()).collect();
        let buffers = vec![("the user data".into(), bytes)];
        Memory { buffers, pointers: Vec::new(), image: None, absent: Vec::new() }
    }

    /// Adds a buffer. Its name is for messages.
    pub fn add(&mut self, name: impl Into<String>, bytes: Vec<u8>) -> Buffer {
        self.buffers.push((name.into(), bytes));
        Buffer(self.buffers.len() - 1)
    }

    /// Adds a buffer with no bytes. A fault near it is explained by `why`.
    pub(crate) fn add_absent(&mut self, why: &str) -> Buffer {
        let buffer = self.add("", Vec::new());
        self.absent.push((buffer, 0..GAP / 2, why.into()));
        buffer
    }

    /// Adds the code object. `pointers` are offsets in it, each with the offset that it points to.
    pub(crate) fn add_image(
        &mut self,
        bytes: Vec<u8>,
        pointers: &[(u32, u32)],
        absent: Vec<(Range<u64>, String)>,
    ) {
        let image = self.add("the code object", bytes);
        self.pointers
            .extend(pointers.iter().map(|&(at, to)| (image, at as usize, image, to.into())));
        self.absent.extend(absent.into_iter().map(|(place, why)| (image, place, why)));
        self.image = Some(image);
    }

    /// Puts the address of `target`, once it has one, in eight bytes of `holder`.
    ///
    /// # Panics
    /// If those bytes are not all inside `holder`.
    pub fn point(&mut self, holder: Buffer, offset: usize, target: Buffer) {
        assert!(offset + size_of::<u64>() <= self.bytes(holder).len());
        self.pointers.push((holder, offset, target, 0));
    }

    /// A buffer's contents.
    pub fn bytes(&self, buffer: Buffer) -> &[u8] {
        &self.buffers[buffer.0].1
    }

    /// A buffer's whole words.
    pub fn words(&self, buffer: Buffer) -> Vec<u32> {
        self.bytes(buffer).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }
}

/// Where everything lies in the block: the control block, each buffer between gaps, and then the
/// page table. The guest can reach only the buffers, and not the user data among them.
pub(crate) struct Arena {
    places: Vec<Range<u64>>,
    pages: u32,
    image: Option<Buffer>,
}

impl Arena {
    pub fn plan(memory: &Memory) -> Self {
        let mut next = GAP;
        let place = |(index, (_, bytes)): (usize, &(String, Vec<u8>))| {
            let place = next..next + bytes.len() as u64;
            let absent = memory.absent.iter().filter(|(buffer, ..)| buffer.0 == index);
            let end = absent.map(|(_, offsets, _)| next + offsets.end).fold(place.end, u64::max);
            next = end.next_multiple_of(PAGE_BYTES) + GAP;
            place
        };
        let places = memory.buffers.iter().enumerate().map(place).collect();
        Arena { places, pages: (next / PAGE_BYTES) as u32, image: memory.image }
    }

    fn page_table(&self) -> u64 {
        u64::from(self.pages) * PAGE_BYTES
    }

    pub fn place(&self, buffer: Buffer) -> Range<u64> {
        self.places[buffer.0].clone()
    }

    pub fn size(&self) -> u64 {
        self.page_table() + 4 * (u64::from(self.pages) + 1)
    }

    /// The abort flag is a word of the first gap until the caller points it elsewhere.
    pub fn parameters(&self, base: u64) -> Parameters {
        let mut parameters = Parameters::default();
        parameters.user_data = base + self.places[Memory::USER_DATA.0].start;
        parameters.control = base;
        parameters.abort = base + CONTROL_BYTES as u64;
        parameters.window = base;
        parameters.page_table = base + self.page_table();
        parameters.pages = self.pages;
        parameters.image = base + self.image.map_or(0, |image| self.places[image.0].start);
        parameters
    }

    /// Writes the block as it is before a dispatch, for the address `base`, over zeros.
    pub fn fill(&self, memory: &Memory, base: u64, image: &mut [u8]) {
        let mut put =
            |at: u64, bytes: &[u8]| image[at as usize..][..bytes.len()].copy_from_slice(bytes);
        for (place, (_, bytes)) in self.places.iter().zip(&memory.buffers) {
            put(place.start, bytes);
        }
        for &(holder, offset, target, inside) in &memory.pointers {
            let address = base + self.places[target.0].start + inside;
            put(self.places[holder.0].start + offset as u64, &address.to_le_bytes());
        }
        let table = interface::page_table(self.pages, self.places[1..].iter().cloned());
        for (at, entry) in (self.page_table()..).step_by(4).zip(table) {
            put(at, &entry.to_le_bytes());
        }
    }

    /// Reads how a dispatch ended. Being aborted is left for whoever asked for it to report.
    pub fn check(&self, memory: &Memory, base: u64, image: &[u8]) -> Result<(), Error> {
        match image.first_chunk().map(Ending::read) {
            Some(Ending::Lost(bets)) => Err(Error::Lost(bets)),
            Some(Ending::LoopCut) => Err(Error::LoopCut),
            Some(Ending::Faulted(fault)) => {
                Err(Error::Fault { fault, near: self.describe(memory, base, &fault) })
            }
            _ => Ok(()),
        }
    }

    fn describe(&self, memory: &Memory, base: u64, fault: &Fault) -> Option<String> {
        let offset = match fault.kind {
            FaultKind::OutsideBuffers | FaultKind::Misaligned => fault.address.wrapping_sub(base),
            FaultKind::Jump => self.places[self.image?.0].start.wrapping_add(fault.address),
            _ => return None,
        };
        let absent = memory.absent.iter().find(|(buffer, offsets, _)| {
            offsets.contains(&offset.wrapping_sub(self.places[buffer.0].start))
        });
        if absent.is_some() || fault.kind == FaultKind::Jump {
            return absent.map(|(.., why)| why.clone());
        }
        let is_near =
            |place: &Range<u64>| (place.start - GAP / 2..place.end + GAP / 2).contains(&offset);
        let mut buffers = self.places.iter().zip(&memory.buffers).skip(1);
        let (place, (name, bytes)) =
            buffers.find(|(place, (name, _))| is_near(place) && !name.is_empty())?;
        let byte = offset as i64 - place.start as i64;
        Some(format!("byte {byte} of {name}, which has {} bytes", bytes.len()))
    }

    pub fn read_back(&self, image: &[u8], memory: &mut Memory) {
        for (place, (_, bytes)) in self.places.iter().zip(&mut memory.buffers) {
            bytes.copy_from_slice(&image[place.start as usize..place.end as usize]);
        }
    }
}
