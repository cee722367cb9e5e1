//! The bits of one instruction, numbered from 0 across its little-endian words.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const WORDS: usize = 6;

/// An instruction's bits, or a set of positions in them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bits(pub [u32; WORDS]);

impl Bits {
    /// No bit set.
    pub const NONE: Bits = Bits([0; WORDS]);
    /// The longest instruction that fits, in bytes.
    pub const MAX_BYTES: usize = 4 * WORDS;

    /// The first [`Bits::MAX_BYTES`] of `bytes`, padded with zeros.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Bits {
        let padded = bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; Self::MAX_BYTES];
            padded[..bytes.len()].copy_from_slice(bytes);
            padded
        });
        let (words, _) = padded.as_chunks();
        Bits(std::array::from_fn(|at| u32::from_le_bytes(words[at])))
    }

    /// The bits of one word, as the first.
    #[inline]
    pub fn from_word(word: u32) -> Bits {
        Bits([word, 0, 0, 0, 0, 0])
    }

    /// The bits in memory order.
    pub fn to_bytes(self) -> [u8; Self::MAX_BYTES] {
        std::array::from_fn(|at| self.0[at / 4].to_le_bytes()[at % 4])
    }

    /// Every position in the whole words of the first `bytes` bytes.
    #[inline]
    pub fn first_bytes(bytes: usize) -> Bits {
        static EDGE: [u32; 2 * WORDS] = [!0, !0, !0, !0, !0, !0, 0, 0, 0, 0, 0, 0];
        let first = WORDS - (bytes / 4).min(WORDS);
        Bits(std::array::from_fn(|at| EDGE[first + at]))
    }

    /// The set of these positions.
    #[inline]
    pub fn of(positions: &[u8]) -> Bits {
        positions.iter().copied().collect()
    }

    /// Whether the bit at `position` is set.
    #[inline]
    pub fn get(&self, position: u8) -> bool {
        self.0.get(usize::from(position / 32)).is_some_and(|word| word >> (position % 32) & 1 != 0)
    }

    /// Sets the bit at `position`.
    #[inline]
    pub fn set(&mut self, position: u8) {
        if let Some(word) = self.0.get_mut(usize::from(position / 32)) {
            *word |= 1 << (position % 32);
        }
    }

    /// The number that `positions` hold, least significant first.
    #[inline]
    pub fn gather(&self, positions: &[u8]) -> u32 {
        positions.iter().rev().fold(0, |number, &at| number << 1 | u32::from(self.get(at)))
    }

    /// The low bits of `number`, placed at `positions`.
    #[inline]
    pub fn scatter(number: u32, positions: &[u8]) -> Bits {
        let placed = positions.iter().zip(0..u32::BITS);
        placed.filter(|&(_, weight)| number >> weight & 1 != 0).map(|(&at, _)| at).collect()
    }

    /// Whether no bit is set.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    /// Whether every bit of `other` is set here.
    #[inline]
    pub fn contains(&self, other: Bits) -> bool {
        *self & other == other
    }

    /// How many bits are set.
    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The positions of the set bits, ascending.
    pub fn ones(self) -> impl Iterator<Item = u8> {
        self.0.into_iter().zip((0u8..).step_by(32)).flat_map(|(mut word, start)| {
            std::iter::from_fn(move || {
                let lowest = (word != 0).then(|| start + word.trailing_zeros() as u8)?;
                word &= word - 1;
                Some(lowest)
            })
        })
    }

    /// The first two words as one number.
    #[inline]
    pub fn head(&self) -> u64 {
        u64::from(self.0[1]) << 32 | u64::from(self.0[0])
    }

    fn used_words(&self) -> &[u32] {
        &self.0[..self.0.iter().rposition(|&word| word != 0).map_or(1, |last| last + 1)]
    }
}

impl FromIterator<u8> for Bits {
    #[inline]
    fn from_iter<I: IntoIterator<Item = u8>>(positions: I) -> Bits {
        let mut bits = Bits::NONE;
        positions.into_iter().for_each(|at| bits.set(at));
        bits
    }
}

/// A list of positions for people to read: `0-7, 59, 60, 14`.
pub fn describe(positions: &[u8]) -> String {
    let runs = positions.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|run| match run {
        [first, _, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(u8::to_string).collect::<Vec<_>>().join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}

macro_rules! operator {
    ($name:ident $method:ident $assign:ident $assign_method:ident) => {
        impl $name for Bits {
            type Output = Bits;

            #[inline]
            fn $method(self, other: Bits) -> Bits {
                Bits(std::array::from_fn(|at| self.0[at].$method(other.0[at])))
            }
        }

        impl $assign for Bits {
            #[inline]
            fn $assign_method(&mut self, other: Bits) {
                *self = self.$method(other);
            }
        }
    };
}

operator!(BitAnd bitand BitAndAssign bitand_assign);
operator!(BitOr bitor BitOrAssign bitor_assign);
operator!(BitXor bitxor BitXorAssign bitxor_assign);

impl Not for Bits {
    type Output = Bits;

    #[inline]
    fn not(self) -> Bits {
        Bits(self.0.map(|word| !word))
    }
}

/// The words in hex, first word first, without trailing zero words: `d1cb0000 00000100`.
impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, word) in self.used_words().iter().enumerate() {
            write!(f, "{}{word:08x}", if at == 0 { "" } else { " " })?;
        }
        Ok(())
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ones()).finish()
    }
}

impl Serialize for Bits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Bits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bits, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bad = || de::Error::custom(format!("{text:?} is not 1 to {WORDS} words in hex"));
        let mut bits = Bits::NONE;
        for (at, word) in text.split(' ').enumerate() {
            *bits.0.get_mut(at).ok_or_else(bad)? =
                u32::from_str_radix(word, 16).map_err(|_| bad())?;
        }
        Ok(bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bit_32_is_the_lowest_of_the_second_word() {
        let bits = Bits::from_bytes(&[0, 0x40, 0, 0, 1, 0, 0, 0x18]);
        assert_eq!(bits.ones().collect::<Vec<_>>(), [14, 32, 59, 60]);
        assert_eq!(bits.gather(&[59, 58, 14]), 0b101);
        assert_eq!(Bits::scatter(0b101, &[59, 58, 14]), Bits::of(&[14, 59]));
        assert_eq!(serde_json::to_string(&bits).unwrap(), "\"00004000 18000001\"");
        assert_eq!(serde_json::from_str::<Bits>("\"4000 18000001\"").unwrap(), bits);
        assert!(serde_json::from_str::<Bits>("\"0 0 0 0 0 0 0\"").is_err());
    }
}
