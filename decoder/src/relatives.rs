//! Processors whose tables follow from those of the solved targets.

use std::sync::OnceLock;

use wavelift_encoding::table::{Changes, DUAL, Family, Form, operation};

use crate::generated::RELATIVES;
use crate::{BuiltIn, Opcode, Tables, Target};

/// What the assembler showed of a processor that is not solved itself.
pub(crate) struct Relative {
    pub name: &'static str,
    pub solved: Target,
    pub changes: &'static Changes,
}

impl Target {
    fn index_among_relatives(self) -> Option<usize> {
        (self as usize).checked_sub(Target::ALL.len())
    }

    pub(crate) fn relative(self) -> Option<&'static Relative> {
        self.index_among_relatives().map(|at| &RELATIVES[at])
    }

    /// A relative's tables, which are put together when they are first used and then kept.
    pub(crate) fn derived(self) -> Option<&'static BuiltIn> {
        static DERIVED: [OnceLock<BuiltIn>; Target::RELATIVES.len()] =
            [const { OnceLock::new() }; Target::RELATIVES.len()];
        self.index_among_relatives().map(|at| DERIVED[at].get_or_init(|| RELATIVES[at].derive()))
    }
}

impl Relative {
    fn derive(&self) -> BuiltIn {
        let Relative { name, solved, changes } = *self;
        let lender =
            |name: &str| Target::ALL.iter().find(|it| it.name() == name).map(|it| it.tables());
        // The generator has applied the same changes. Were it wrong, nothing would decode.
        let tables = changes.apply(name, solved.tables(), lender).unwrap_or_else(|_| {
            Tables::new(changes.common(name, &solved.tables().common), Vec::new())
        });
        let opcode = |form: &Form| Opcode::from_name(operation(form.mnemonic.split(DUAL).next()?));
        let opcodes =
            |family: &Family| &*Vec::from_iter(family.forms.iter().map_while(opcode)).leak();
        BuiltIn { opcodes: Vec::from_iter(tables.families.iter().map(opcodes)).leak(), tables }
    }
}
