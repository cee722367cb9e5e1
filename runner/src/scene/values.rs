//! The plain values of a scene file.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Visitor};
use wavelift_translator::TexelFormat;

use super::unknown;
use crate::Error;

/// 32 bits: an integer of either sign, or text that is one in hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u32);

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Words)
    }
}

pub(super) struct Words;

impl Visitor<'_> for Words {
    type Value = Word;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"a whole number of 32 bits, or one like "0x3f"; floats go in {"f32": […]}"#)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Word, E> {
        number
            .try_into()
            .map(Word)
            .map_err(|_| E::invalid_value(de::Unexpected::Unsigned(number), &self))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Word, E> {
        match (u64::try_from(number), i32::try_from(number)) {
            (Ok(number), _) => self.visit_u64(number),
            (_, Ok(number)) => Ok(Word(number as u32)),
            _ => Err(E::invalid_value(de::Unexpected::Signed(number), &self)),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Word, E> {
        let digits = text.trim().to_ascii_lowercase();
        let number = digits.strip_prefix("0x").and_then(|it| u32::from_str_radix(it, 16).ok());
        number.map(Word).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

/// The value that a name stands for, in any case.
pub(super) fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T, Error> {
    let found = choices.iter().find(|it| it.0.eq_ignore_ascii_case(name.trim()));
    found.map(|it| it.1).ok_or_else(|| unknown(what, name, choices.iter().map(|it| it.0)))
}

/// Likewise its place among some names, which is Vulkan's number for it.
pub(super) fn numbered(what: &str, name: &str, names: &[&str]) -> Result<u32, Error> {
    choose(what, name, &Vec::from_iter(names.iter().copied().zip(0..)))
}

pub(super) fn comparison(name: &str) -> Result<u32, Error> {
    let names =
        ["never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"];
    numbered("comparison", name, &names)
}

pub(super) fn format(name: &str) -> Result<TexelFormat, Error> {
    choose("format", name, &Vec::from_iter(TexelFormat::ALL.iter().map(|&it| (it.name, it))))
}
