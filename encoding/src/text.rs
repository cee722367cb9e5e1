//! An instruction's text, in LLVM's syntax.

use std::fmt::{self, Write};

use crate::table::{Common, DUAL, Fold, Meaning, OperandEntry, Style};
use crate::{File, Half, Instruction, ModifierValue, Operand, Value};

/// [`Style::HexWhenLarge`] is decimal up to here, as LLVM prints inline integers.
const GREATEST_SMALL: i64 = 64;

pub(crate) fn write_number(f: &mut impl Write, number: i64, style: Style) -> fmt::Result {
    if number < 0 {
        f.write_char('-')?;
    }
    match style {
        Style::HexWhenLarge if number <= GREATEST_SMALL => write_decimal(f, number.unsigned_abs()),
        Style::Decimal => write_decimal(f, number.unsigned_abs()),
        Style::Hex | Style::HexWhenLarge => write_hex(f, number.unsigned_abs()),
    }
}

/// Small numbers are most of all text, and this is several times quicker than `write!`.
#[inline(always)]
fn write_decimal(f: &mut impl Write, number: u64) -> fmt::Result {
    let digit = |place: u64| char::from(b'0' + (number / place % 10) as u8);
    match number {
        10_000.. => return write!(f, "{number}"),
        1000.. => [1000, 100, 10].into_iter().try_for_each(|at| f.write_char(digit(at)))?,
        100.. => [100, 10].into_iter().try_for_each(|at| f.write_char(digit(at)))?,
        10.. => f.write_char(digit(10))?,
        _ => {}
    }
    f.write_char(digit(1))
}

fn write_hex(f: &mut impl Write, number: u64) -> fmt::Result {
    f.write_str("0x")?;
    let digit = |place: u32| b"0123456789abcdef"[(number >> (4 * place)) as usize & 15];
    (0..=(number | 1).ilog2() / 4).rev().try_for_each(|place| f.write_char(digit(place).into()))
}

#[inline(always)]
fn write_registers(f: &mut impl Write, file: File, index: u16, count: u8) -> fmt::Result {
    match file.prefix().as_bytes() {
        &[letter] => f.write_char(letter.into())?,
        _ => f.write_str(file.prefix())?,
    }
    if count == 1 {
        return write_decimal(f, index.into());
    }
    f.write_char('[')?;
    write_decimal(f, index.into())?;
    f.write_char(':')?;
    write_decimal(f, u64::from(index) + u64::from(count) - 1)?;
    f.write_char(']')
}

/// Most of the text around an operand is one of these, and a known length is quicker to copy.
#[inline]
fn write_short(f: &mut impl Write, text: &str) -> fmt::Result {
    match text {
        "" => Ok(()),
        " " => f.write_char(' '),
        ", " => f.write_str(", "),
        _ => f.write_str(text),
    }
}

impl Fold {
    /// Every fold.
    pub const ALL: [Fold; 9] = [
        Fold::Natural,
        Fold::Negative16,
        Fold::Negative32,
        Fold::F16,
        Fold::Bf16,
        Fold::F32,
        Fold::F64,
        Fold::NaturalPair,
        Fold::F16Pair,
    ];

    /// The bits of an inline constant under this fold, if it applies to the constant.
    #[inline]
    pub fn bits(self, constant: Value<'_>) -> Option<u32> {
        match (self, constant) {
            (Fold::Natural, Value::Integer(number)) => u32::try_from(number).ok(),
            (Fold::Negative16, Value::Integer(number @ ..0)) => Some((number as u16).into()),
            (Fold::Negative32, Value::Integer(number @ ..0)) => Some(number as u32),
            (Fold::F16, Value::Float(number)) => Some(half::f16::from_f64(number).to_bits().into()),
            // LLVM cuts the one inexact constant off instead of rounding it.
            (Fold::Bf16, Value::Float(number)) => Some((number as f32).to_bits() >> 16),
            (Fold::F32, Value::Float(number)) => Some((number as f32).to_bits()),
            (Fold::F64, Value::Float(number)) => {
                (number.to_bits() as u32 == 0).then_some((number.to_bits() >> 32) as u32)
            }
            (Fold::NaturalPair, _) => Fold::Natural.bits(constant).and_then(in_both_halves),
            (Fold::F16Pair, _) => Fold::F16.bits(constant).and_then(in_both_halves),
            _ => None,
        }
    }
}

fn in_both_halves(half: u32) -> Option<u32> {
    (half <= u16::MAX.into()).then_some(half << u16::BITS | half)
}

impl Common {
    /// The inline constant that has these bits under one of `folds`.
    fn folded(&self, literal: u32, folds: &[Fold]) -> Option<Value<'static>> {
        folds.iter().find_map(|&fold| {
            let is_it = |it: &Value| fold.bits(*it) == Some(literal);
            match fold {
                Fold::Natural | Fold::NaturalPair | Fold::Negative16 | Fold::Negative32 => {
                    let integers = [literal as i32, (literal as i16).into()].map(Value::Integer);
                    integers.into_iter().find(is_it).filter(|&it| self.code_of(it).is_some())
                }
                Fold::F16 | Fold::Bf16 if literal > u16::MAX.into() => None,
                Fold::F16 | Fold::F16Pair | Fold::Bf16 | Fold::F32 | Fold::F64 => {
                    let mut floats = self.sources.floats_and_later().iter().filter_map(|run| {
                        match run.meaning {
                            Meaning::Float { value, .. } => Some(Value::Float(value)),
                            _ => None,
                        }
                    });
                    floats.find(is_it)
                }
            }
        })
    }

    fn float_spelling(&self, number: f64, is_double: bool) -> &str {
        let found = self.sources.floats_and_later().iter().find_map(|run| match &run.meaning {
            Meaning::Float { value, single, double } if *value == number => {
                Some(if is_double { double } else { single })
            }
            _ => None,
        });
        found.map_or("", |spelling| spelling)
    }
}

fn folds_of(entry: &OperandEntry) -> &[Fold] {
    let rule = entry.registers.as_ref().and_then(|registers| registers.literal.as_ref());
    rule.map_or(&[], |rule| &rule.folds)
}

impl<'t> Instruction<'t> {
    /// Whether the assembler would turn this literal into an inline constant.
    fn needs_lit(&self, entry: &OperandEntry, literal: u32) -> bool {
        self.tables.common.folded(literal, folds_of(entry)).is_some()
    }

    fn write_value(
        &self,
        f: &mut impl Write,
        entry: &OperandEntry,
        value: Value<'_>,
    ) -> fmt::Result {
        let common = &self.tables.common;
        match (value, &entry.registers) {
            (Value::Register { file, index, count }, _) => write_registers(f, file, index, count),
            (Value::Special { name, .. } | Value::Word(name), _) => f.write_str(name),
            (Value::Integer(number), _) => write_number(f, number.into(), Style::Decimal),
            (Value::Float(number), registers) => {
                // Where the constant fills both halves, the assembler reads `2.0` as the low half
                // alone and writes a literal. Only the pair's bits give the constant back.
                if folds_of(entry).contains(&Fold::F16Pair)
                    && let Some(pair) = Fold::F16Pair.bits(value)
                {
                    return write_hex(f, pair.into());
                }
                let is_double = registers.as_ref().is_some_and(|registers| registers.double);
                f.write_str(common.float_spelling(number, is_double))
            }
            (Value::Literal(bits), _) if self.needs_lit(entry, bits) => write!(f, "lit({bits:#x})"),
            (Value::Literal(bits), Some(_)) => write_hex(f, bits.into()),
            // LLVM prints floats here too, but assembles them wrongly.
            (Value::Literal(bits), None) => match common.folded(bits, &[Fold::Negative32]) {
                Some(constant) if entry.field.style == Style::HexWhenLarge => {
                    self.write_value(f, entry, constant)
                }
                _ => write_number(f, bits.into(), entry.field.style),
            },
            (Value::Immediate(number), _) => write_number(f, number, entry.field.style),
            (Value::Off, _) => f.write_str("off"),
            (Value::Structured(value), _) => write!(f, "{value}"),
        }
    }

    #[inline(always)]
    fn write_operand(
        &self,
        f: &mut impl Write,
        entry: &OperandEntry,
        it: Operand<'_>,
    ) -> fmt::Result {
        match (it.value, it.neg || it.abs || it.sext || it.half.is_some()) {
            (Value::Register { file, index, count }, false) => {
                write_registers(f, file, index, count)
            }
            (value, false) => self.write_value(f, entry, value),
            (_, true) => self.write_wrapped(f, entry, it),
        }
    }

    fn write_wrapped(
        &self,
        f: &mut impl Write,
        entry: &OperandEntry,
        it: Operand<'_>,
    ) -> fmt::Result {
        // A minus sign would become part of a bare number.
        let is_number = matches!(it.value, Value::Integer(_) | Value::Float(_) | Value::Literal(_));
        // LLVM prints `|lit(1)|`, and assembles that as an inline constant.
        let is_forced = matches!(it.value, Value::Literal(bits) if self.needs_lit(entry, bits));
        let wrappers = [
            (it.sext, "sext(", ")"),
            (it.neg && is_number && !it.abs, "neg(", ")"),
            (it.neg && (!is_number || it.abs), "-", ""),
            (it.abs && !is_forced, "|", "|"),
            (it.abs && is_forced, "abs(", ")"),
            (it.half == Some(Half::Low), "", ".l"),
            (it.half == Some(Half::High), "", ".h"),
        ];
        let applied = wrappers.iter().filter(|wrapper| wrapper.0);
        applied.clone().try_for_each(|wrapper| f.write_str(wrapper.1))?;
        self.write_value(f, entry, it.value)?;
        applied.rev().try_for_each(|wrapper| f.write_str(wrapper.2))
    }

    /// Writes the text, with `label` in place of a branch's distance if there is one.
    pub fn write_text(&self, f: &mut impl Write, label: Option<&dyn fmt::Display>) -> fmt::Result {
        let mnemonic = self.mnemonic();
        let space = self.second_half().and_then(|_| mnemonic.bytes().position(|byte| byte == b' '));
        let (first, second) = match space {
            Some(end) => (&mnemonic[..end], mnemonic.get(end + DUAL.len()..).unwrap_or("")),
            None => (mnemonic, ""),
        };
        f.write_str(first)?;
        for entry in self.operand_entries() {
            let operand = self.read_operand(entry).map_err(|_| fmt::Error)?;
            write_short(f, &entry.before)?;
            if *entry.before == *DUAL {
                write!(f, "{second} ")?;
            }
            match label.filter(|_| entry.branch) {
                Some(label) => write!(f, "{label}")?,
                None => self.write_operand(f, entry, operand)?,
            }
            write_short(f, &entry.after)?;
        }
        for entry in self.modifier_entries() {
            let modifier = self.read_modifier(entry).map_err(|_| fmt::Error)?;
            if modifier.is_default {
                continue;
            }
            f.write_char(' ')?;
            f.write_str(&entry.before)?;
            match modifier.value {
                ModifierValue::Flag(_) => {}
                ModifierValue::Number(number) => {
                    write_number(f, number, entry.field().map_or(Style::Decimal, |it| it.style))?;
                }
                ModifierValue::List { bits, length } => {
                    for at in 0..length {
                        f.write_char(if at == 0 { '[' } else { ',' })?;
                        write_decimal(f, (bits >> at & 1).into())?;
                    }
                    f.write_char(']')?;
                }
                ModifierValue::Choice(spelling) => f.write_str(spelling)?,
                ModifierValue::Structured(value) => write!(f, "{value}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_text(f, None)
    }
}
