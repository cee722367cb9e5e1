//! A family of instructions, its forms and the layouts that they share.

use serde::{Deserialize, Serialize};

use super::{Forms, List, ModifierEntry, OperandEntry, Positions, Text, is_default};
use crate::Bits;

/// The forms that share a prefix and an opcode field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Family {
    /// The format's version.
    pub version: u32,
    /// The family's name, such as `vop3`.
    pub name: Text,
    /// The version of the assembler that was probed.
    pub assembler: Text,
    /// The positions of the prefix.
    pub mask: Bits,
    /// The prefix.
    pub bits: Bits,
    /// The positions of the opcode, least significant first.
    pub opcode_bits: Positions,
    /// The operands that layouts refer to.
    pub operands: List<OperandEntry>,
    /// The modifiers that layouts refer to.
    pub modifiers: List<ModifierEntry>,
    /// The layouts that forms refer to.
    pub layouts: List<Layout>,
    /// The forms by ascending opcode, and the most specific first within one opcode.
    pub forms: Forms,
    /// Pairs of forms that spell some of the same bytes.
    pub aliases: List<Alias>,
}

/// One mnemonic with one shape of operands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    /// As LLVM prints it. A dual-issue form has both, with ` :: ` between them.
    pub mnemonic: Text,
    /// The value of the family's opcode bits.
    pub opcode: u32,
    /// An index into the family's layouts.
    pub layout: u16,
    /// What the assembler writes with zeros in every field and no toggle flipped.
    pub bits: Bits,
}

/// Where a form's operands and modifiers lie.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    /// The length in bytes, without a trailing literal.
    pub size: u8,
    /// The positions that identify the form.
    pub mask: Bits,
    /// Indices into the family's operands, in the order of the text.
    pub operands: List<u16>,
    /// Indices into the family's modifiers, in the order of the text.
    pub modifiers: List<u16>,
    /// Positions of sibling forms' operands that this form does not read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spare: Bits,
    /// Flipping these in the form's bits gives a legal instruction.
    pub example: Bits,
}

/// Two forms whose texts can assemble to the same bytes. The decoder prints the earlier form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    /// Indices into the family's forms.
    pub forms: [u16; 2],
    /// An instruction that both match, and that the assembler gave for both texts.
    pub witness: Bits,
}

impl Family {
    /// The layout of one of this family's forms.
    #[inline]
    pub fn layout(&self, form: &Form) -> &Layout {
        &self.layouts[usize::from(form.layout)]
    }

    /// A layout's operands, in the order of the text.
    #[inline]
    pub fn operands_of<'t>(
        &'t self,
        layout: &'t Layout,
    ) -> impl ExactSizeIterator<Item = &'t OperandEntry> + Clone {
        layout.operands.iter().map(|&at| &self.operands[usize::from(at)])
    }

    /// A layout's modifiers, in the order of the text.
    #[inline]
    pub fn modifiers_of<'t>(
        &'t self,
        layout: &'t Layout,
    ) -> impl ExactSizeIterator<Item = &'t ModifierEntry> + Clone {
        layout.modifiers.iter().map(|&at| &self.modifiers[usize::from(at)])
    }

    /// The positions that a layout's operands and modifiers read.
    pub fn field_bits(&self, layout: &Layout) -> Bits {
        let operands = self.operands_of(layout).map(OperandEntry::positions);
        let modifiers = self.modifiers_of(layout).map(ModifierEntry::positions);
        operands.chain(modifiers).fold(Bits::NONE, |all, bits| all | bits)
    }

    /// The positions that neither identify a form nor lie in one of its fields.
    pub fn unexplained_bits(&self, layout: &Layout) -> Bits {
        Bits::first_bytes(layout.size.into()) & !layout.mask & !self.field_bits(layout)
    }
}
