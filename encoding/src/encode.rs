//! Writes operands and modifiers into an instruction's bits.

use crate::table::{
    Common, Field, Form, Kind, Meaning, ModifierEntry, ModifierShape, OperandEntry, Registers,
    Toggle,
};
use crate::{Bits, DecodeError, File, Half, Instruction, Modifier, ModifierValue, Operand, Value};

/// Why an instruction cannot be changed in some way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// The form has no such operand or modifier.
    #[error("the instruction has no such operand or modifier")]
    Missing,
    /// The value has no encoding in that place.
    #[error("the value does not fit there")]
    DoesNotFit,
    /// The value shares bits with another operand or modifier, which would change too.
    #[error("the value would change another operand or modifier")]
    Conflict,
    /// The result is no instruction.
    #[error(transparent)]
    Illegal(#[from] DecodeError),
}

/// Bits under construction: fields are set, toggles are flipped afterwards.
#[derive(Default)]
struct Writer {
    set: Bits,
    flipped: Bits,
}

impl Writer {
    #[inline]
    fn field(&mut self, field: &Field, value: i64) -> Option<()> {
        field.write_into(value, &mut self.set).then_some(())
    }

    #[inline]
    fn toggle(&mut self, toggle: &Toggle, on: bool) -> Option<()> {
        if on != toggle.on {
            self.flipped |= toggle.write(on)?;
        }
        Some(())
    }

    #[inline]
    fn copy(&mut self, field: &Field, word: &Bits) {
        field.bits.scatter(field.bits.gather(word), &mut self.set);
    }

    fn finish(self, form: &Form) -> Bits {
        (form.bits | self.set) ^ self.flipped
    }

    fn choice(&mut self, field: &Field, spelling: &str) -> Option<()> {
        self.field(field, field.choices.iter().find(|choice| *choice.1 == *spelling)?.0.into())
    }

    #[inline(always)]
    fn modifier(&mut self, entry: &ModifierEntry, value: ModifierValue<'_>) -> Option<()> {
        match (&entry.shape, value) {
            (ModifierShape::Flag { toggle }, ModifierValue::Flag(on)) => self.toggle(toggle, on),
            (ModifierShape::Flags { toggles }, ModifierValue::List { bits, .. }) => toggles
                .iter()
                .zip(0..u32::BITS)
                .try_for_each(|(t, at)| self.toggle(t, bits >> at & 1 != 0)),
            (ModifierShape::Valued { field, .. }, value) => match value {
                ModifierValue::Number(number) => self.field(field, number),
                ModifierValue::Choice(spelling) => self.choice(field, spelling),
                ModifierValue::Structured(value) => self.field(field, value.raw() as i64),
                ModifierValue::Flag(_) | ModifierValue::List { .. } => None,
            },
            _ => None,
        }
    }

    #[inline(always)]
    fn operand(
        &mut self,
        common: &Common,
        entry: &OperandEntry,
        operand: Operand<'_>,
    ) -> Option<()> {
        let field = &entry.field;
        match (&entry.registers, operand.value) {
            (Some(registers), _) => self.registers(common, field, registers, operand),
            (None, Value::Immediate(number)) => self.field(field, number),
            (None, Value::Literal(number)) => self.field(field, number.into()),
            (None, Value::Word(spelling)) => self.choice(field, spelling),
            (None, Value::Structured(value)) => self.field(field, value.raw() as i64),
            (None, _) => None,
        }
    }

    #[inline(always)]
    fn registers(
        &mut self,
        common: &Common,
        field: &Field,
        registers: &Registers,
        operand: Operand<'_>,
    ) -> Option<()> {
        let code = common.code_of(operand.value);
        if let Some(instead) = &registers.instead {
            let stands_in = instead.code.map(u32::from) == code;
            self.toggle(&instead.toggle, stands_in)?;
            if stands_in {
                return Some(());
            }
        }
        self.toggle(&registers.neg, operand.neg)?;
        self.toggle(&registers.abs, operand.abs)?;
        self.toggle(&registers.sext, operand.sext)?;
        match operand.value {
            Value::Off => return Some(()),
            Value::Register { file, index, .. } if file.is_vector() => {
                self.toggle(&registers.accumulator, file == File::Accumulator)?;
                if let Some(high) = &registers.high {
                    self.toggle(high, operand.half == Some(Half::High))?;
                }
                if field.kind == Kind::Vector {
                    return self.field(field, index.into());
                }
            }
            Value::Literal(number) => {
                let word = self.set.0.get_mut(usize::from(registers.literal.as_ref()?.word))?;
                let mut placed = Bits::NONE;
                common.literal_bits.scatter(number, &mut placed);
                *word |= placed.0[0];
            }
            _ => {}
        }
        self.field(field, code.filter(|_| field.kind == Kind::Source)?.into())
    }
}

impl Common {
    /// The code of a value in the shared source numbering.
    #[inline]
    pub fn code_of(&self, value: Value<'_>) -> Option<u32> {
        let Value::Register { file, index, .. } = value else { return self.search_code(value) };
        let (first, length) = self.sources.file(file)?;
        (index < length).then(|| u32::from(first) + u32::from(index))
    }

    fn search_code(&self, value: Value<'_>) -> Option<u32> {
        self.sources.iter().find_map(|run| {
            let offset = match (&run.meaning, value) {
                (Meaning::Integers { first, step }, Value::Integer(number)) => {
                    let steps = number.checked_sub(*first)?.checked_div(*step)?;
                    u32::try_from(steps).ok().filter(|&steps| steps < run.length.into())?
                }
                (Meaning::Float { value, .. }, Value::Float(number)) if *value == number => 0,
                (Meaning::Special { single, pair }, Value::Special { name, .. })
                    if **single == *name || pair.as_deref() == Some(name) =>
                {
                    0
                }
                (Meaning::Literal, Value::Literal(_)) => 0,
                _ => return None,
            };
            Some(u32::from(run.code) + offset)
        })
    }
}

impl<'t> Instruction<'t> {
    /// What the assembler writes for this form with these operands and modifiers.
    pub(crate) fn write<'v>(
        &self,
        operands: impl Iterator<Item = Operand<'v>>,
        modifiers: impl Iterator<Item = Modifier<'v>>,
    ) -> Option<Bits> {
        let mut writer = Writer::default();
        for (entry, operand) in self.operand_entries().zip(operands) {
            writer.operand(&self.tables.common, entry, operand)?;
        }
        for (entry, modifier) in self.modifier_entries().zip(modifiers) {
            writer.modifier(entry, modifier.value)?;
        }
        Some(writer.finish(self.form))
    }

    /// What the assembler writes for this instruction's own text.
    pub(crate) fn written(&self) -> Option<Bits> {
        let mut writer = Writer::default();
        for entry in self.operand_entries() {
            if self.is_bare_code(entry) {
                writer.copy(&entry.field, &self.word);
            } else {
                writer.operand(&self.tables.common, entry, self.operand_at(entry)?)?;
            }
        }
        for entry in self.modifier_entries() {
            match entry.field() {
                None if entry.toggles().iter().all(|toggle| self.is_at_rest(toggle)) => {}
                _ => writer.modifier(entry, self.read_modifier(entry).ok()?.value)?,
            }
        }
        Some(writer.finish(self.form))
    }

    /// Whether an operand is no more than the code in its field. Decoding has found the code legal,
    /// and no two codes mean the same, so the assembler would write it again.
    #[inline]
    fn is_bare_code(&self, entry: &OperandEntry) -> bool {
        entry.registers.as_ref().is_some_and(|it| {
            (it.count_rule.is_none() & it.instead.is_none() & it.high.is_none())
                && (it.count != 0) & (it.wave64_count != Some(0))
                && !(self.has_literal & it.literal.is_some())
                && self.is_at_rest(&it.neg)
                && self.is_at_rest(&it.abs)
                && self.is_at_rest(&it.sext)
                && self.is_at_rest(&it.accumulator)
        })
    }

    #[inline(always)]
    fn is_at_rest(&self, toggle: &Toggle) -> bool {
        toggle.bits.all_differ(&self.word, &self.form.bits) == Some(false)
    }

    /// The same instruction with another operand at `index`. The result grows or shrinks with a
    /// literal, and keeps any unexplained bits.
    ///
    /// Only the encoding is checked. Rules between operands, such as the constant bus, are not.
    pub fn with_operand<'v>(
        &self,
        index: usize,
        operand: impl Into<Operand<'v>>,
    ) -> Result<Instruction<'t>, EncodeError> {
        let mut operands: Vec<Operand<'_>> = self.operands().collect();
        let old = operands.get_mut(index).ok_or(EncodeError::Missing)?;
        let was_high = old.half == Some(Half::High);
        *old = Operand { name: old.name, ..operand.into() };
        // A list modifier repeats which half an operand names, and must not hold on to the old one.
        let mut plain = *self;
        if let Some(registers) =
            self.operand_entries().nth(index).and_then(|it| it.registers.as_ref())
            && let Some(high) = registers.high.as_ref().filter(|_| was_high)
        {
            plain.word ^= Bits::of(&high.bits);
        }
        let changed = self.rewritten(self.write(operands.iter().copied(), plain.modifiers()))?;
        if changed.operand(index) != Some(operands[index]) {
            return Err(EncodeError::DoesNotFit);
        }
        if changed.operands().eq(operands) { Ok(changed) } else { Err(EncodeError::Conflict) }
    }

    /// The same instruction with another value for the modifier `name`. An operand whose register
    /// count depends on the modifier follows it.
    pub fn with_modifier(
        &self,
        name: &str,
        value: ModifierValue<'_>,
    ) -> Result<Instruction<'t>, EncodeError> {
        let mut modifiers: Vec<Modifier<'_>> = self.modifiers().collect();
        let modifier = modifiers.iter_mut().find(|modifier| modifier.name == name);
        modifier.ok_or(EncodeError::Missing)?.value = value;
        let word = self.write(self.operands(), modifiers.iter().copied());
        let changed = self.rewritten(word)?;
        let holds =
            changed.modifiers().zip(&modifiers).all(|(got, asked)| got.value == asked.value);
        if holds { Ok(changed) } else { Err(EncodeError::Conflict) }
    }

    fn rewritten(&self, word: Option<Bits>) -> Result<Instruction<'t>, EncodeError> {
        let kept = self.unexplained() & self.family.unexplained_bits(self.layout);
        let word = word.ok_or(EncodeError::DoesNotFit)? ^ kept;
        Ok(self.tables.decode(&word.to_bytes(), self.wave)?)
    }
}
