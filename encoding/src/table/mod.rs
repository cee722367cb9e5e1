//! The schema of solved tables. `docs/tables.md` describes the same for readers of the JSON.

mod common;
mod family;
mod field;
mod indexed;
mod log;
mod positions;
mod relation;

pub use common::{Common, Meaning, Notation, Part, Source, Spelling};
pub use family::{Alias, Family, Form, Layout};
pub use field::{
    Choice, CountRule, Field, Fold, Instead, Kind, LiteralRule, ModifierEntry, ModifierShape,
    OperandEntry, Registers, Style, Toggle,
};
pub use indexed::{Families, Forms, Sources};
pub use log::{Adoption, Log, Note, Refusal};
pub use positions::Positions;
pub use relation::{Changes, Pick, Relation, Selection};

pub use crate::storage::{List, Text};

/// The version that every stored table carries.
pub const FORMAT_VERSION: u32 = 1;

/// What stands between the two halves of a dual-issue instruction, in text and in mnemonics.
pub const DUAL: &str = " :: ";

/// Everything solved for one processor.
#[derive(Clone, Debug, PartialEq)]
pub struct Tables {
    /// What all families share.
    pub common: Common,
    /// The families, those with the longest prefix first.
    pub families: Families,
}

impl Tables {
    /// Puts the families in the order in which the decoder must try them.
    pub fn new(common: Common, mut families: Vec<Family>) -> Tables {
        families.sort_by(|a, b| b.mask.count().cmp(&a.mask.count()).then(a.name.cmp(&b.name)));
        Tables { common, families: families.into() }
    }

    /// Every form, with its family.
    pub fn forms(&self) -> impl Iterator<Item = (&Family, &Form)> {
        self.families.iter().flat_map(|family| family.forms.iter().map(move |form| (family, form)))
    }
}

/// The mnemonic without the suffix that names its encoding: `v_add_f32` for `v_add_f32_e64_dpp`.
pub fn operation(mnemonic: &str) -> &str {
    ["_dpp", "_sdwa", "_e32", "_e64"]
        .iter()
        .fold(mnemonic, |name, suffix| name.strip_suffix(suffix).unwrap_or(name))
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
