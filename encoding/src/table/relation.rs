//! How a processor stands to the solved targets, and how its tables follow from theirs.

use serde::{Deserialize, Serialize};

use super::{Alias, Common, Family, Form, Layout, List, Notation, Source, Tables, Text};
use crate::Bits;

/// What the assembler showed of a processor that is not solved itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relation {
    /// The format's version.
    pub version: u32,
    /// LLVM's name for the processor.
    pub target: String,
    /// The version of the assembler that was asked.
    pub assembler: String,
    /// The solved target of whose forms it has the greatest share.
    pub nearest: String,
    /// Why that target's tables cannot serve it, if they cannot.
    pub unrelated: Option<String>,
    /// What turns those tables into its own.
    #[serde(flatten)]
    pub changes: Changes,
    /// Mnemonics that it was seen to have, in some shape that its tables do not read in full.
    pub unread: Vec<String>,
}

/// The differences between a solved target's tables and a relative's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// The relative's whole source numbering, if it is another.
    pub sources: List<Source>,
    /// The structured immediates that it spells otherwise.
    pub notations: List<Notation>,
    /// The solved target's forms that it lacks, or has in another shape.
    pub drops: List<Selection>,
    /// The forms that it shares with other solved targets.
    pub borrows: List<Selection>,
}

/// Some forms of one family of a solved target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// The target.
    pub target: Text,
    /// The family.
    pub family: Text,
    /// The forms, in the family's order.
    pub forms: List<Pick>,
}

/// A form's index in its family, and its mnemonic, which shows when the index has gone stale.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pick(pub u16, pub Text);

impl Selection {
    /// The family, and for each of its forms whether it is selected.
    fn within<'t>(&self, tables: &'t Tables) -> Result<(&'t Family, Vec<bool>), String> {
        let Selection { target, family: name, forms } = self;
        let family = tables.families.iter().find(|family| family.name == *name);
        let family = family.ok_or_else(|| format!("{target} has no family {name}"))?;
        let mut selected = vec![false; family.forms.len()];
        for Pick(at, mnemonic) in forms {
            let at = usize::from(*at);
            if family.forms.get(at).is_none_or(|form| form.mnemonic != *mnemonic) {
                return Err(format!("form {at} of {target}'s {name} is not {mnemonic}"));
            }
            selected[at] = true;
        }
        Ok((family, selected))
    }
}

impl Changes {
    /// The common part of the relative `name`, from that of its solved target.
    pub fn common(&self, name: &str, solved: &Common) -> Common {
        let mut common = Common { target: name.into(), ..solved.clone() };
        if !self.sources.is_empty() {
            common.sources = self.sources.to_vec().into();
        }
        let own = |it: &Notation| self.notations.iter().find(|own| own.name == it.name);
        common.notations =
            solved.notations.iter().map(|it| own(it).unwrap_or(it).clone()).collect();
        common
    }

    /// The tables of the relative `name`. `lender` finds a solved target's by its name.
    pub fn apply<'t>(
        &self,
        name: &str,
        solved: &Tables,
        lender: impl Fn(&str) -> Option<&'t Tables>,
    ) -> Result<Tables, String> {
        let mut families = solved.families.to_vec();
        for drop in &self.drops {
            let (family, dropped) = drop.within(solved)?;
            families.retain(|it| it.name != family.name);
            families.push(family.filtered(|at| !dropped[at]));
        }
        families.retain(|family| !family.forms.is_empty());
        for loan in &self.borrows {
            let tables = lender(&loan.target).ok_or(format!("{} is not solved", loan.target))?;
            let (family, lent) = loan.within(tables)?;
            let lent = family.filtered(|at| lent[at]);
            match families.iter_mut().find(|own| own.name == lent.name) {
                Some(own) => *own = own.merged(&lent)?,
                None => families.push(lent),
            }
        }
        Ok(Tables::new(self.common(name, &solved.common), families))
    }
}

impl Family {
    /// The same family with only the forms at some indices.
    fn filtered(&self, keep: impl Fn(usize) -> bool) -> Family {
        let kept: Vec<usize> = (0..self.forms.len()).filter(|&at| keep(at)).collect();
        let forms = kept.iter().map(|&at| self.forms[at].clone()).collect();
        Family { forms, aliases: self.aliases_among(&kept), ..self.clone() }
    }

    /// The aliases of a new list of forms, given as their old indices.
    fn aliases_among(&self, order: &[usize]) -> List<Alias> {
        let moved =
            |old: u16| order.iter().position(|&at| at == usize::from(old)).map(|at| at as u16);
        let among = self.aliases.iter().filter_map(|&Alias { forms: [a, b], witness }| {
            Some(Alias { forms: [moved(a)?, moved(b)?], witness })
        });
        among.collect()
    }

    /// This family with the forms of `other` too. Each form is still identified by all of its own
    /// family's prefix, though the prefix that they share may be shorter.
    fn merged(&self, other: &Family) -> Result<Family, String> {
        let lengths = |it: &Family| [it.operands.len(), it.modifiers.len(), it.layouts.len()];
        if lengths(self).into_iter().chain(lengths(other)).any(|it| it > i16::MAX as usize) {
            return Err(format!("{} is too large to merge", self.name));
        }
        let [operands, modifiers, layouts] = lengths(self).map(|it| it as u16);
        let mask = self.mask & other.mask & !(self.bits ^ other.bits);
        let is_wider = Bits::of(&other.opcode_bits).contains(Bits::of(&self.opcode_bits))
            && other.opcode_bits.len() > self.opcode_bits.len();
        let opcode_bits = if is_wider { &other.opcode_bits } else { &self.opcode_bits };
        let own = self.layouts.iter().map(|it| Layout { mask: it.mask | self.mask, ..it.clone() });
        let lent = other.layouts.iter().map(|it| Layout {
            mask: it.mask | other.mask,
            operands: it.operands.iter().map(|at| at + operands).collect(),
            modifiers: it.modifiers.iter().map(|at| at + modifiers).collect(),
            ..it.clone()
        });
        let forms = self.forms.iter().map(|it| (it, 0));
        let forms = forms.chain(other.forms.iter().map(|it| (it, layouts))).map(|(it, shift)| {
            Form { opcode: opcode_bits.gather(&it.bits), layout: it.layout + shift, ..it.clone() }
        });
        let mut forms: Vec<(usize, Form)> = forms.enumerate().collect();
        forms.sort_by_key(|(_, form)| form.opcode);
        let (order, forms): (Vec<usize>, Vec<Form>) = forms.into_iter().unzip();
        Ok(Family {
            mask,
            bits: self.bits & mask,
            opcode_bits: opcode_bits.clone(),
            operands: self.operands.iter().chain(&other.operands).cloned().collect(),
            modifiers: self.modifiers.iter().chain(&other.modifiers).cloned().collect(),
            layouts: own.chain(lent).collect(),
            forms: forms.into(),
            aliases: self.aliases_among(&order),
            ..self.clone()
        })
    }
}
