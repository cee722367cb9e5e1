//! One decoded instruction.

use std::fmt;

use crate::table::{Family, Form, Kind, Layout, Meaning, ModifierEntry, OperandEntry, Tables};
use crate::{Bits, DecodeError, Modifier, Operand, Value, WaveSize};

/// An instruction and the tables that explain it. It displays as LLVM's text.
#[derive(Clone, Copy)]
pub struct Instruction<'t> {
    pub(crate) tables: &'t Tables,
    pub(crate) family: &'t Family,
    pub(crate) form: &'t Form,
    pub(crate) layout: &'t Layout,
    pub(crate) word: Bits,
    pub(crate) wave: WaveSize,
    pub(crate) has_literal: bool,
    place: [u16; 2],
    size: u8,
}

impl<'t> Instruction<'t> {
    /// Checks that every field of `word` can be read as the form at `place`.
    #[inline(always)]
    pub(crate) fn new(
        tables: &'t Tables,
        place: [usize; 2],
        word: Bits,
        available: usize,
        wave: WaveSize,
    ) -> Result<Self, DecodeError> {
        let family = &tables.families[place[0]];
        let form = &family.forms[place[1]];
        let layout = family.layout(form);
        let place = place.map(|at| at as u16);
        let (size, has_literal) = (layout.size, false);
        let mut this = Self { tables, family, form, layout, word, wave, has_literal, place, size };
        let fits = |size: u8| match usize::from(size) {
            needed if needed > available => Err(DecodeError::Truncated { needed }),
            _ => Ok(()),
        };
        // A modifier in the bytes that are there can rule the form out before its length matters.
        let is_whole = usize::from(layout.size) <= available;
        for entry in this.modifier_entries() {
            if is_whole || Bits::first_bytes(available).contains(entry.positions()) {
                this.read_modifier(entry)?;
            }
        }
        fits(this.size)?;
        for entry in this.operand_entries() {
            if let Value::Literal(_) = this.read_operand(entry)?.value {
                this.size = this.size.max(entry.literal_end());
                this.has_literal = true;
            }
        }
        fits(this.size)?;
        Ok(Self { word: word & Bits::first_bytes(this.size()), ..this })
    }

    /// The mnemonic as LLVM prints it, such as `v_add_f32_e64`. A dual-issue instruction has both
    /// of its own, with ` :: ` between them.
    #[inline]
    pub fn mnemonic(&self) -> &'t str {
        &self.form.mnemonic
    }

    /// The name of its family, such as `vop3`.
    #[inline]
    pub fn family(&self) -> &'t str {
        &self.family.name
    }

    /// The indices of its family in the tables, and of its form in the family.
    #[inline]
    pub fn place(&self) -> [usize; 2] {
        self.place.map(usize::from)
    }

    /// Its length in bytes, with any literal.
    #[inline]
    pub fn size(&self) -> usize {
        self.size.into()
    }

    /// Its raw words, with any literal.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.word.0[..self.size() / 4]
    }

    /// Its bytes in memory order.
    pub fn bytes(&self) -> impl Iterator<Item = u8> + use<> {
        self.word.to_bytes().into_iter().take(self.size())
    }

    /// The operands in the order of the text, including those that are only spelled, like `vcc`.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = Operand<'t>> + use<'t> {
        let this = *self;
        self.operand_entries().filter_map(move |entry| this.operand_at(entry))
    }

    /// The operand at `index` in the text.
    pub fn operand(&self, index: usize) -> Option<Operand<'t>> {
        self.operand_at(self.operand_entries().nth(index)?)
    }

    /// For a dual-issue instruction, the index of the second half's first operand.
    #[inline]
    pub fn second_half(&self) -> Option<usize> {
        self.operand_entries().position(|entry| *entry.before == *crate::table::DUAL)
    }

    /// Every modifier that the form has, at its default or not.
    #[inline]
    pub fn modifiers(&self) -> impl Iterator<Item = Modifier<'t>> + use<'t> {
        let this = *self;
        self.modifier_entries().filter_map(move |entry| this.modifier_at(entry))
    }

    /// The modifier of this name, if the form has it.
    pub fn modifier(&self, name: &str) -> Option<Modifier<'t>> {
        self.modifier_at(self.modifier_entries().find(|entry| *entry.name == *name)?)
    }

    /// For a branch or call, the distance in bytes from this instruction's start to its target.
    #[inline]
    pub fn branch_offset(&self) -> Option<i64> {
        let field = &self.operand_entries().find(|entry| entry.branch)?.field;
        Some(i64::from(self.size) + 4 * field.sign_extend(field.read(&self.word)))
    }

    /// For an operand that is a literal, the bits of its whole word and their value. The operand
    /// itself has only as many as the assembler can write, but `op_sel` reaches the others.
    pub fn whole_literal(&self, index: usize) -> Option<(Bits, u32)> {
        let entry = self.operand_entries().nth(index)?;
        let Value::Literal(_) = self.operand_at(entry)?.value else { return None };
        let end = usize::from(entry.literal_end());
        let place = Bits::first_bytes(end) & !Bits::first_bytes(end.checked_sub(4)?);
        let word = Bits::from_word(*self.words().get(end / 4 - 1)?);
        Some((place, self.tables.common.literal_bits.gather(&word)))
    }

    /// The bits that assembling the text would not give back.
    pub fn unexplained(&self) -> Bits {
        let differing =
            self.written().map_or(Bits::first_bytes(self.size()), |word| word ^ self.word);
        let shortened = self
            .operand_entries()
            .map(|entry| &entry.field)
            .filter(|field| field.least != 0 && field.read(&self.word) < field.least.into());
        let differing = shortened.fold(differing, |all, field| all | Bits::of(&field.bits));
        let lost = self.modifier_entries().filter(|entry| {
            !entry.lost_with.is_empty() && self.word.contains(Bits::of(&entry.lost_with))
        });
        lost.fold(differing, |all, entry| all | (entry.positions() & (self.word ^ self.form.bits)))
    }

    /// The unexplained bits, less those in operands that this instruction does not read. Compilers
    /// leave values there; any other unexplained bit may change what the instruction does.
    pub fn unexplained_outside_spare(&self) -> Bits {
        let unexplained = self.unexplained();
        if unexplained.is_empty() {
            return unexplained;
        }
        let unexplained = unexplained & !self.harmless_spare();
        let is_off = |entry: &&OperandEntry| {
            self.operand_at(entry).is_some_and(|operand| operand.value == Value::Off)
        };
        let off = self.operand_entries().filter(is_off);
        off.fold(unexplained, |rest, entry| rest & !Bits::of(&entry.field.bits))
    }

    /// A source that nothing reads can still say that another word follows, by the code of a
    /// literal or by one of the codes outside the numbering, such as DPP's.
    fn harmless_spare(&self) -> Bits {
        let may_lengthen = |entry: &&OperandEntry| {
            let run = self.tables.common.source(entry.field.read(&self.word) as u32);
            entry.field.kind == Kind::Source
                && entry.registers.as_ref().is_some_and(|registers| registers.integers)
                && self.layout.spare.contains(Bits::of(&entry.field.bits))
                && run.is_none_or(|run| run.meaning == Meaning::Literal)
        };
        let lengthening = self.family.operands.iter().filter(may_lengthen);
        lengthening.fold(self.layout.spare, |rest, entry| rest & !Bits::of(&entry.field.bits))
    }

    /// Reading is inlined where it runs for every instruction; the rest share this copy.
    pub(crate) fn operand_at(&self, entry: &'t OperandEntry) -> Option<Operand<'t>> {
        self.read_operand(entry).ok()
    }

    fn modifier_at(&self, entry: &'t ModifierEntry) -> Option<Modifier<'t>> {
        self.read_modifier(entry).ok()
    }

    #[inline]
    pub(crate) fn operand_entries(
        &self,
    ) -> impl ExactSizeIterator<Item = &'t OperandEntry> + use<'t> {
        self.family.operands_of(self.layout)
    }

    #[inline]
    pub(crate) fn modifier_entries(&self) -> impl Iterator<Item = &'t ModifierEntry> + use<'t> {
        self.family.modifiers_of(self.layout)
    }
}

impl OperandEntry {
    /// The length that an instruction has at least when this operand is a literal.
    fn literal_end(&self) -> u8 {
        let rule = self.registers.as_ref().and_then(|registers| registers.literal.as_ref());
        rule.map_or(0, |rule| 4 * (rule.word + 1))
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ; {:08x?}", self.words())
    }
}
