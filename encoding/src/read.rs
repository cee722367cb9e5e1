//! Reads operands and modifiers out of an instruction's bits.

use crate::table::{
    Field, Kind, Meaning, ModifierEntry, ModifierShape, OperandEntry, Registers, Toggle,
};
use crate::{
    Bits, DecodeError, Fault, File, Half, Instruction, Modifier, ModifierValue, Operand,
    Structured, Value, WaveSize,
};

/// The role of a number that is a whole word of the instruction, as in `v_madak_f32`.
const LITERAL_ROLE: &str = "literal";

#[cold]
fn malformed(bits: &[u8], fault: Fault) -> DecodeError {
    DecodeError::Malformed { bit: bits.iter().copied().min().unwrap_or(0), fault }
}

impl<'t> Instruction<'t> {
    #[inline(always)]
    pub(crate) fn read_operand(&self, entry: &'t OperandEntry) -> Result<Operand<'t>, DecodeError> {
        let field = &entry.field;
        let mut operand = Operand { name: &entry.name, ..Value::Off.into() };
        if let Some(registers) = &entry.registers {
            self.read_registers(field, registers, &mut operand)?;
            return Ok(operand);
        }
        let number = field.read(&self.word);
        operand.value = match field.kind {
            Kind::Choice => Value::Word(self.read_choice(field)?),
            Kind::Structured => Value::Structured(self.read_structured(field)?),
            _ if operand.name == LITERAL_ROLE => Value::Literal(number as u32),
            _ => Value::Immediate(number),
        };
        Ok(operand)
    }

    #[inline(always)]
    pub(crate) fn read_modifier(
        &self,
        entry: &'t ModifierEntry,
    ) -> Result<Modifier<'t>, DecodeError> {
        let (value, is_default) = match &entry.shape {
            ModifierShape::Flag { toggle } => {
                let on = self.read_toggle(toggle)?;
                (ModifierValue::Flag(on), !on)
            }
            ModifierShape::Flags { toggles } => {
                let (mut bits, mut is_default) = (0, true);
                for toggle in toggles.iter().rev() {
                    let on = self.read_toggle(toggle)?;
                    bits = bits << 1 | u32::from(on);
                    is_default &= on == toggle.on;
                }
                (ModifierValue::List { bits, length: toggles.len() as u8 }, is_default)
            }
            ModifierShape::Valued { field, omitted } => {
                let number = field.read(&self.word);
                let value = match field.kind {
                    Kind::Choice => ModifierValue::Choice(self.read_choice(field)?),
                    Kind::Structured => ModifierValue::Structured(self.read_structured(field)?),
                    _ => ModifierValue::Number(number),
                };
                (value, omitted.map(i64::from) == Some(number))
            }
        };
        Ok(Modifier { name: &entry.name, value, is_default })
    }

    #[inline]
    fn read_toggle(&self, toggle: &Toggle) -> Result<bool, DecodeError> {
        match toggle.bits.all_differ(&self.word, &self.form.bits) {
            Some(is_flipped) => Ok(toggle.on != is_flipped),
            None => Err(malformed(&toggle.bits, Fault::Reserved)),
        }
    }

    #[inline]
    fn read_choice(&self, field: &'t Field) -> Result<&'t str, DecodeError> {
        field.choice(field.read(&self.word)).ok_or_else(|| malformed(&field.bits, Fault::Reserved))
    }

    fn read_structured(&self, field: &Field) -> Result<Structured<'t>, DecodeError> {
        let notation = self.tables.common.notation(&field.notation);
        let value = notation.and_then(|it| Structured::new(it, field.read(&self.word) as u32));
        value.ok_or_else(|| malformed(&field.bits, Fault::Reserved))
    }

    #[inline]
    pub(crate) fn register_count(&self, registers: &Registers) -> Result<u8, DecodeError> {
        match &registers.count_rule {
            Some(rule) => {
                let count = rule.counts.get(self.word.gather(&rule.bits) as usize);
                let count = count.and_then(|&count| u8::try_from(count).ok());
                count.ok_or_else(|| malformed(&rule.bits, Fault::NoSize))
            }
            None if self.wave == WaveSize::Wave64 => {
                Ok(registers.wave64_count.unwrap_or(registers.count))
            }
            None => Ok(registers.count),
        }
    }

    #[inline(always)]
    fn read_registers(
        &self,
        field: &Field,
        registers: &Registers,
        operand: &mut Operand<'t>,
    ) -> Result<(), DecodeError> {
        let at_field = |fault| malformed(&field.bits, fault);
        let count = self.register_count(registers)?;
        if count == 0 {
            return Ok(());
        }
        if let Some(instead) = &registers.instead
            && self.read_toggle(&instead.toggle)?
        {
            if let Some(code) = instead.code {
                operand.value = self.source(code.into(), registers, count).map_err(at_field)?;
            }
            return Ok(());
        }
        operand.neg = self.read_toggle(&registers.neg)?;
        operand.abs = self.read_toggle(&registers.abs)?;
        operand.sext = self.read_toggle(&registers.sext)?;
        let mut number = field.read(&self.word);
        let first_vector = match field.kind {
            Kind::Vector => Some(0),
            _ => self.tables.common.sources.file(File::Vector).map(|(code, _)| i64::from(code)),
        };
        let Some(first_vector) = first_vector.filter(|&first| number >= first) else {
            operand.value = self.source(number as u32, registers, count).map_err(at_field)?;
            return Ok(());
        };
        if let Some(high) = &registers.high {
            let is_high = self.read_toggle(high)?;
            operand.half = Some(if is_high { Half::High } else { Half::Low });
            if is_high {
                number = field.read(&(self.word ^ Bits::of(&high.bits)));
            }
        }
        let is_accumulator = self.read_toggle(&registers.accumulator)?;
        let file = if is_accumulator { File::Accumulator } else { File::Vector };
        let index = (number - first_vector) as u32;
        if registers.vector_limit.is_some_and(|limit| index >= limit.into()) {
            return Err(at_field(Fault::Reserved));
        }
        operand.value =
            self.register(file, index, count, registers.vector_step).map_err(at_field)?;
        Ok(())
    }

    #[inline]
    fn register(&self, file: File, index: u32, count: u8, step: u8) -> Result<Value<'t>, Fault> {
        let length = self.tables.common.sources.file(file).map_or(0, |(_, length)| length);
        if step == 0 {
            Err(Fault::WrongSort)
        } else if step > 1 && !index.is_multiple_of(step.into()) {
            Err(Fault::Misaligned)
        } else if index.saturating_add(count.into()) > length.into() {
            Err(Fault::PastTheEnd)
        } else {
            Ok(Value::Register { file, index: index as u16, count })
        }
    }

    /// What a code other than a vector register's stands for in this operand.
    #[inline(always)]
    fn source(&self, code: u32, registers: &Registers, count: u8) -> Result<Value<'t>, Fault> {
        let common = &self.tables.common;
        let run = common.source(code).ok_or(Fault::Reserved)?;
        let offset = code - u32::from(run.code);
        let is_excluded =
            || registers.only.as_ref().is_some_and(|only| !only.contains(&(code as u16)));
        match &run.meaning {
            Meaning::Registers { .. } | Meaning::Special { .. } if is_excluded() => {
                Err(Fault::WrongSort)
            }
            Meaning::Registers { file } => {
                let step = if registers.wave64_count.is_some() {
                    count
                } else {
                    registers.scalar_step.max(1)
                };
                self.register(*file, offset, count, step)
            }
            Meaning::Integers { first, step } if registers.integers => {
                Ok(Value::Integer(first.wrapping_add(step.wrapping_mul(offset as i32))))
            }
            Meaning::Float { value, .. } if registers.floats => Ok(Value::Float(*value)),
            Meaning::Special { single, pair } => {
                let name = match (count, pair) {
                    (1, _) => single,
                    (2, Some(pair)) => pair,
                    (_, Some(pair)) if pair == single => pair,
                    _ => return Err(Fault::Misaligned),
                };
                Ok(Value::Special { name, count })
            }
            Meaning::Literal => {
                let rule = registers.literal.as_ref().ok_or(Fault::WrongSort)?;
                let word = self.word.0.get(usize::from(rule.word)).ok_or(Fault::WrongSort)?;
                if usize::from(rule.width) > common.literal_bits.len() {
                    return Err(Fault::WrongSort);
                }
                let beyond = u32::MAX.checked_shl(rule.width.into()).unwrap_or(0);
                Ok(Value::Literal(common.literal_bits.gather(&Bits::from_word(*word)) & !beyond))
            }
            Meaning::Integers { .. } | Meaning::Float { .. } => Err(Fault::WrongSort),
        }
    }
}
