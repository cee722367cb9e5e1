//! Lists of bit positions that are quick to read.

use std::hash::{Hash, Hasher};

use super::List;
use crate::Bits;
use crate::storage::behave_as_list;

/// The positions of a number's bits, least significant first. It is stored as a plain list.
#[derive(Clone)]
pub struct Positions {
    /// Nearly all lists are one run, and are read with a shift instead of bit by bit.
    run: Option<Run>,
    list: List<u8>,
}

/// Consecutive positions within one word.
#[derive(Clone, Copy)]
struct Run {
    /// As many low bits as the run is long.
    ones: u32,
    word: u8,
    shift: u8,
}

impl Run {
    const fn of(list: &[u8]) -> Option<Run> {
        let [first, ..] = *list else { return Some(Run { ones: 0, word: 0, shift: 0 }) };
        let (word, shift) = (first / 32, first % 32);
        if first as usize >= 8 * Bits::MAX_BYTES || shift as usize + list.len() > 32 {
            return None;
        }
        let mut at = 1;
        while at < list.len() {
            if list[at] != first + at as u8 {
                return None;
            }
            at += 1;
        }
        Some(Run { ones: u32::MAX >> (32 - list.len()), word, shift })
    }

    #[inline]
    fn gather(self, word: &Bits) -> u32 {
        word.0[usize::from(self.word)] >> self.shift & self.ones
    }
}

behave_as_list!(Positions, u8);

impl Eq for Positions {}

impl Hash for Positions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.list.hash(state);
    }
}

impl Positions {
    /// A list that is compiled in.
    pub const fn fixed(list: &'static [u8]) -> Positions {
        Positions { run: Run::of(list), list: List::Static(list) }
    }

    fn new(list: List<u8>) -> Positions {
        Positions { run: Run::of(&list), list }
    }

    /// The number that `word` holds here.
    #[inline]
    pub fn gather(&self, word: &Bits) -> u32 {
        match self.run {
            Some(run) => run.gather(word),
            None => self.gather_apart(word),
        }
    }

    #[inline(never)]
    fn gather_apart(&self, word: &Bits) -> u32 {
        word.gather(&self.list)
    }

    /// Sets those of these positions in `word` that are set in the low bits of `number`. Gives
    /// the number that this alone would be read as.
    #[inline]
    pub(crate) fn scatter(&self, number: u32, word: &mut Bits) -> u32 {
        match self.run {
            Some(run) => {
                word.0[usize::from(run.word)] |= (number & run.ones) << run.shift;
                number & run.ones
            }
            None => self.scatter_apart(number, word),
        }
    }

    #[inline(never)]
    fn scatter_apart(&self, number: u32, word: &mut Bits) -> u32 {
        let placed = Bits::scatter(number, &self.list);
        *word |= placed;
        placed.gather(&self.list)
    }

    /// Whether two words differ at all of these positions. `None` if they do at only some, and
    /// `false` if there are no positions.
    #[inline]
    pub(crate) fn all_differ(&self, one: &Bits, other: &Bits) -> Option<bool> {
        match self.run {
            Some(Run { ones: 0, .. }) => Some(false),
            Some(run @ Run { ones: 1, .. }) => Some(run.gather(one) != run.gather(other)),
            _ => self.all_differ_apart(one, other),
        }
    }

    #[inline(never)]
    fn all_differ_apart(&self, one: &Bits, other: &Bits) -> Option<bool> {
        let count = self.iter().filter(|&&at| one.get(at) != other.get(at)).count();
        (count == 0 || count == self.len()).then_some(count != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_and_other_lists_agree_with_reading_bit_by_bit() {
        let word = Bits([0x9e37_79b9, 0x7f4a_7c15, 0xf39c_c060, 0x5ced_c834, 0x1082_276b, !0]);
        let runs = (0..=224).flat_map(|first| (0..32).map(move |length| first..first + length));
        let others = [vec![3, 2], vec![0, 1, 3], vec![5, 5], (32..64).collect(), vec![255]];
        for list in runs.map(Vec::from_iter).chain(others) {
            let (positions, mut placed) = (Positions::from(list.clone()), Bits::NONE);
            assert_eq!(positions.gather(&word), word.gather(&list), "{list:?}");
            let kept = positions.scatter(0xc001_d00d, &mut placed);
            assert_eq!((placed, kept), (Bits::scatter(0xc001_d00d, &list), placed.gather(&list)));
        }
    }
}
