//! Remembers the text of instructions. A library repeats most of its instructions many times
//! over, and looking one up costs far less than decoding, checking and printing it.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use wavelift_decoder::{Instruction, WaveSize};

/// The most words that a remembered instruction has.
const LONGEST: usize = 3;

/// Bounds the memory that code with no repeats can take.
const CAPACITY: usize = 1 << 19;

/// The table has at least this many slots for each instruction.
const SLACK: usize = 3;

/// A table starts no larger than this, to stay in a core's cache.
const FIRST_SLOTS: usize = 1 << 16;

/// How many bytes can be read from the start of any text, so that it can be copied as a block.
pub const TEXT_BLOCK: usize = 64;

/// Where an instruction is in a [`Memo`].
#[derive(Clone, Copy, PartialEq)]
pub struct Place(u32);

impl Place {
    pub const NOWHERE: Place = Place(u32::MAX);
}

/// An instruction's words, padded with zeros, and then their number and the wave size.
#[derive(Clone, Copy, PartialEq)]
struct Key([u32; LONGEST + 1]);

impl Key {
    #[inline]
    fn new(words: [u32; LONGEST], count: usize, wave: WaveSize) -> Key {
        let word = |at: usize| words[at] & u32::from(at < count).wrapping_neg();
        Key([words[0], word(1), word(2), wave.lanes() << u8::BITS | count as u32])
    }
}

/// An instruction that has no unexplained bits.
pub struct Known {
    key: Key,
    start: u32,
    length: u8,
    /// For a branch, the length of the text before its distance, which comes last. Else zero.
    before_distance: u8,
    /// In words.
    distance: i16,
}

impl Known {
    /// The instruction's words, padded with zeros.
    pub fn words(&self) -> [u32; LONGEST] {
        std::array::from_fn(|at| self.key.0[at])
    }

    pub fn size(&self) -> usize {
        4 * usize::from(self.key.0[LONGEST] as u8)
    }

    pub fn branch_offset(&self) -> Option<i64> {
        (self.before_distance != 0).then(|| 4 * i64::from(self.distance))
    }

    /// The length of the text, for a branch without its distance.
    pub fn fixed_length(&self) -> usize {
        if self.before_distance == 0 { self.length } else { self.before_distance }.into()
    }

    fn text(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }
}

pub struct Memo {
    /// A hash table with linear probing.
    slots: Vec<Place>,
    hasher: RandomState,
    known: Vec<Known>,
    texts: String,
    /// For each [`hint_key`], the set of the numbers of words that have come with it.
    hints: [u8; 1 << HINT_BITS],
}

const HINT_BITS: u32 = 9;

/// Any bits would do, but the top of the first word tends to settle an instruction's length.
fn hint_key(word: u32) -> usize {
    (word >> (u32::BITS - HINT_BITS)) as usize
}

impl Memo {
    /// An empty memo for this many words of code.
    pub fn new(words: usize) -> Memo {
        let most = words.min(CAPACITY);
        Memo {
            slots: vec![Place::NOWHERE; (SLACK * words).min(FIRST_SLOTS).next_power_of_two()],
            hasher: RandomState::default(),
            known: Vec::with_capacity(most),
            texts: String::with_capacity(most * TEXT_BLOCK),
            hints: [0; 1 << HINT_BITS],
        }
    }

    /// The instruction that starts `code`, and its size, if it has been seen. No instruction is
    /// the start of a longer one.
    #[inline]
    pub fn recall(&self, code: &[u8], wave: WaveSize) -> Option<(Place, usize)> {
        let (words, _) = code.first_chunk::<{ 4 * LONGEST }>()?.as_chunks();
        let words = std::array::from_fn(|at| u32::from_le_bytes(words[at]));
        let mut counts = self.hints[hint_key(words[0])];
        while counts != 0 {
            let count = counts.trailing_zeros() as usize;
            let place = self.slots[self.slot(Key::new(words, count, wave))];
            if place != Place::NOWHERE {
                return Some((place, 4 * count));
            }
            counts &= counts - 1;
        }
        None
    }

    fn grow(&mut self) {
        self.slots = vec![Place::NOWHERE; 4 * self.slots.len()];
        for (known, place) in self.known.iter().zip(0..) {
            let slot = self.slot(known.key);
            self.slots[slot] = Place(place);
        }
    }

    /// The slot that has `key`, or else the free one where it belongs.
    #[inline]
    fn slot(&self, key: Key) -> usize {
        let number = key.0.iter().fold(0, |number, &word| number << u32::BITS | u128::from(word));
        let mut slot = self.hasher.hash_one(number) as usize;
        loop {
            slot &= self.slots.len() - 1;
            if self.get(self.slots[slot]).is_none_or(|known| known.key == key) {
                return slot;
            }
            slot += 1;
        }
    }

    /// Keeps an instruction if its text is all there is to say of it.
    /// `offset` is its [`branch_offset`](Known::branch_offset).
    pub fn offer(
        &mut self,
        instruction: &Instruction,
        offset: Option<i64>,
        wave: WaveSize,
    ) -> Option<Place> {
        let words = instruction.words();
        if words.len() > LONGEST {
            return None;
        }
        let padded = std::array::from_fn(|at| words.get(at).copied().unwrap_or(0));
        let key = Key::new(padded, words.len(), wave);
        if SLACK * self.known.len() >= self.slots.len() {
            self.grow();
        }
        let slot = self.slot(key);
        if self.slots[slot] == Place::NOWHERE {
            if self.known.len() == CAPACITY || !instruction.unexplained().is_empty() {
                return None;
            }
            let start = self.texts.len();
            let Some(known) = self.describe(instruction, offset, key) else {
                self.texts.truncate(start);
                return None;
            };
            self.slots[slot] = Place(self.known.len() as u32);
            self.known.push(known);
            self.hints[hint_key(padded[0])] |= 1 << words.len();
        }
        Some(self.slots[slot])
    }

    fn describe(
        &mut self,
        instruction: &Instruction,
        offset: Option<i64>,
        key: Key,
    ) -> Option<Known> {
        const MARK: &str = "\0";
        let start = self.texts.len();
        let (mut before_distance, mut distance) = (0, 0);
        if let Some(offset) = offset {
            instruction.write_text(&mut self.texts, Some(&MARK)).ok()?;
            before_distance = self.texts[start..].strip_suffix(MARK)?.len().try_into().ok()?;
            distance = (offset / 4).try_into().ok()?;
            self.texts.truncate(start);
        }
        instruction.write_text(&mut self.texts, None).ok()?;
        let length = (self.texts.len() - start).try_into().ok()?;
        Some(Known { key, start: start.try_into().ok()?, length, before_distance, distance })
    }

    /// Ends the offers, and readies the memo for [`block`](Self::block).
    pub fn close(&mut self) {
        self.slots = Vec::new();
        self.texts.extend([' '; TEXT_BLOCK]);
    }

    #[inline]
    pub fn get(&self, place: Place) -> Option<&Known> {
        self.known.get(place.0 as usize)
    }

    pub fn text(&self, known: &Known) -> &str {
        &self.texts[known.text()]
    }

    /// The text, and whatever follows it.
    #[inline]
    pub fn block(&self, known: &Known) -> &[u8] {
        &self.texts.as_bytes()[known.text().start..][..TEXT_BLOCK]
    }
}
