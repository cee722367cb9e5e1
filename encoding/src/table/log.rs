//! What the solver had to say about a family, beside its table.

use serde::{Deserialize, Serialize};

/// The solver's log for one family.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    /// The format's version.
    pub version: u32,
    /// Widths that come from the family, not from probes.
    pub adoptions: Vec<Adoption>,
    /// Readings that no legal instruction tells apart, and what was done about them.
    pub equivalences: Vec<Note>,
    /// What the assembler takes and then leaves out of the bytes.
    pub oddities: Vec<Note>,
    /// Disagreements with the family.
    pub warnings: Vec<Note>,
    /// Forms that are not in the table.
    pub refused: Vec<Refusal>,
}

/// Bits that some forms took from their family.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adoption {
    /// The field's name.
    pub field: String,
    /// The positions that probes moved.
    pub seen: Vec<u8>,
    /// The positions that were added.
    pub adopted: Vec<u8>,
    /// Some of the forms in which probes moved them all.
    pub donors: Vec<String>,
    /// How many such forms there are.
    pub donor_count: usize,
    /// Why no probe could move them.
    pub reason: String,
    /// The forms that adopted them.
    pub mnemonics: Vec<String>,
}

/// A remark that holds for some forms.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// The remark.
    pub message: String,
    /// The forms.
    pub mnemonics: Vec<String>,
}

/// A form that has no single reading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The form.
    pub mnemonic: String,
    /// The field in doubt. Empty when the form as a whole is.
    pub field: String,
    /// Why it was refused.
    pub reason: String,
    /// The readings that explain every sample, if there are several.
    pub readings: Vec<String>,
}

impl Log {
    /// Keeps only what it says of some solved forms.
    pub(crate) fn narrow(&mut self, keep: impl Fn(&str) -> bool) {
        let narrow = |mnemonics: &mut Vec<String>| {
            mnemonics.retain(|it| keep(it));
            !mnemonics.is_empty()
        };
        self.adoptions.retain_mut(|it| narrow(&mut it.mnemonics));
        for notes in [&mut self.equivalences, &mut self.oddities, &mut self.warnings] {
            notes.retain_mut(|it| narrow(&mut it.mnemonics));
        }
    }
}
