//! Structured immediates: their parts and their text.

use std::fmt;

use crate::Bits;
use crate::table::{Notation, Part, Spelling};
use crate::text::write_number;

/// The value of a structured immediate. It displays as LLVM spells it.
#[derive(Clone, Copy, PartialEq)]
pub struct Structured<'t> {
    notation: &'t Notation,
    raw: u32,
}

impl<'t> Structured<'t> {
    /// The value `raw` in this notation, if it can be written.
    pub fn new(notation: &'t Notation, raw: u32) -> Option<Self> {
        let value = Structured { notation, raw };
        (notation.number.is_some() || value.spellings().next().is_some()).then_some(value)
    }

    /// The notation's name, such as `waitcnt`, `hwreg` or `dpp_ctrl`.
    pub fn name(&self) -> &'t str {
        &self.notation.name
    }

    /// The whole field as a number.
    pub fn raw(&self) -> u64 {
        self.raw.into()
    }

    /// Another value in the same notation, if it can be written.
    pub fn with_raw(&self, raw: u64) -> Option<Self> {
        Structured::new(self.notation, raw.try_into().ok()?)
    }

    /// The part of this name, such as `vmcnt`, if a spelling of this value has one. It is the
    /// number that the text would hold, or the code of the word that it would hold.
    pub fn part(&self, name: &str) -> Option<i64> {
        let mut parts = self.spellings().flat_map(|spelling| spelling.parts.iter());
        let part = parts.find(|part| *part.name == *name)?;
        Some(i64::from(self.code(part)) + i64::from(part.bias))
    }

    /// Takes the part of this name out, whether or not this value is spelled with it. Gives the
    /// part's code, and the value with that part cleared.
    pub fn split_off(&self, name: &str) -> Option<(u32, Self)> {
        let mut parts = self.notation.spellings.iter().flat_map(|spelling| spelling.parts.iter());
        let part = parts.find(|part| *part.name == *name)?;
        Some((self.code(part), self.with_raw((self.raw & !Bits::of(&part.bits).0[0]).into())?))
    }

    /// The word that the part of this name is spelled with, such as `HW_REG_MODE`.
    pub fn word(&self, name: &str) -> Option<&'t str> {
        let mut parts = self.spellings().flat_map(|spelling| spelling.parts.iter());
        self.part_name(parts.find(|part| *part.name == *name)?)
    }

    fn code(&self, part: &Part) -> u32 {
        Bits::from_word(self.raw).gather(&part.bits)
    }

    fn part_name(&self, part: &'t Part) -> Option<&'t str> {
        let code = self.code(part);
        part.names.iter().find(|name| name.0 == code).map(|name| &*name.1)
    }

    fn part_number(&self, part: &Part) -> Option<u32> {
        let [least, greatest] = part.range?;
        self.code(part).checked_add(part.bias).filter(|number| (least..=greatest).contains(number))
    }

    fn spellings(&self) -> impl Iterator<Item = &'t Spelling> {
        self.notation.spellings.iter().filter(|spelling| {
            let in_parts =
                spelling.parts.iter().fold(0, |all, part| all | Bits::of(&part.bits).0[0]);
            let can_write =
                |part| self.part_number(part).is_some() || self.part_name(part).is_some();
            self.raw & !in_parts == spelling.fixed && spelling.parts.iter().all(can_write)
        })
    }
}

impl fmt::Display for Structured<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(spelling) = self.spellings().next() else {
            return write_number(f, self.raw.into(), self.notation.number.unwrap_or_default());
        };
        let is_omitted = |part: &Part| part.omitted == Some(self.code(part));
        let show_all = spelling.parts.iter().all(is_omitted);
        f.write_str(&spelling.before)?;
        let shown = spelling.parts.iter().filter(|part| show_all || !is_omitted(part));
        for (at, part) in shown.enumerate() {
            f.write_str(if at == 0 { "" } else { &spelling.between })?;
            f.write_str(&part.before)?;
            match self.part_name(part) {
                Some(name) => f.write_str(name)?,
                None => write!(f, "{}", self.part_number(part).unwrap_or_default())?,
            }
            f.write_str(&part.after)?;
        }
        f.write_str(&spelling.after)
    }
}

impl fmt::Debug for Structured<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:#x}: {self}", self.name(), self.raw)
    }
}
