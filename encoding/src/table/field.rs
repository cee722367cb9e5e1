//! Fields, and the operands and modifiers that are made of them.

use serde::{Deserialize, Serialize};

use super::{List, Positions, Text, is_default};
use crate::Bits;

/// A list of bits that holds a value: `(bits ^ inverted) * scale + bias`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// The positions, least significant first. With none, the value is the bias.
    pub bits: Positions,
    /// What the value means.
    pub kind: Kind,
    /// What one step of the bits is worth.
    pub scale: u32,
    /// What to add after scaling.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bias: u32,
    /// The bits of the gathered number that are stored inverted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inverted: u32,
    /// For a number: how it is written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub style: Style,
    /// For a number: below this the assembler picks a shorter form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub least: u32,
    /// For a choice: its legal values.
    #[serde(default, skip_serializing_if = "is_default")]
    pub choices: List<Choice>,
    /// For a structured immediate: the name of its notation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notation: Text,
    /// The positions that no probe reached, and that come from the family.
    #[serde(default, skip_serializing_if = "is_default")]
    pub adopted: List<u8>,
    /// The spellings whose probes decided the bits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub evidence: List<Text>,
}

/// What a field's value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The index of a vector register.
    Vector,
    /// A code in the shared source numbering.
    Source,
    /// A number.
    Unsigned,
    /// A number in two's complement.
    Signed,
    /// One of a list of words.
    Choice,
    /// A structured immediate.
    Structured,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How a number is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// `100`
    #[default]
    Decimal,
    /// `0x64`
    Hex,
    /// Decimal up to the greatest inline integer, and hex above it.
    HexWhenLarge,
}

/// A value and its spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Choice(pub u32, pub Text);

/// Something that is on or off. Flipping all of `bits` in the form's bits changes the state;
/// flipping only some is no legal instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Toggle {
    /// The positions. With none, the state is fixed.
    pub bits: Positions,
    /// The state when they are not flipped.
    #[serde(skip_serializing_if = "is_default")]
    pub on: bool,
}

/// An operand of a layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OperandEntry {
    /// Its role, such as `src0`.
    pub name: Text,
    /// Text before it. After ` :: ` comes the second mnemonic and a space.
    pub before: Text,
    /// Text after it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Text,
    /// Its value.
    pub field: Field,
    /// Whether the number is a signed distance in words from the next instruction.
    #[serde(default, skip_serializing_if = "is_default")]
    pub branch: bool,
    /// For the kinds `vector` and `source`: the rest of the operand.
    #[serde(default, skip_serializing_if = "is_default")]
    pub registers: Option<Registers>,
}

/// What a register or source operand has besides its number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Registers {
    /// How many registers it spans.
    pub count: u8,
    /// How many it spans in wave64 code, where that is another number, as for a lane mask.
    #[serde(skip_serializing_if = "is_default")]
    pub wave64_count: Option<u8>,
    /// Modifiers that set the count instead.
    #[serde(skip_serializing_if = "is_default")]
    pub count_rule: Option<CountRule>,
    /// A vector register's index is a multiple of this. Zero: it takes no vector register.
    pub vector_step: u8,
    /// A vector register's index is below this, if it cannot be every one of the file.
    #[serde(skip_serializing_if = "is_default")]
    pub vector_limit: Option<u16>,
    /// A scalar register's index is a multiple of this, if it is not zero.
    #[serde(skip_serializing_if = "is_default")]
    pub scalar_step: u8,
    /// For an operand that takes no numbered register: the codes of the named ones that it takes.
    #[serde(skip_serializing_if = "is_default")]
    pub only: Option<List<u16>>,
    /// Whether it takes inline integers.
    #[serde(skip_serializing_if = "is_default")]
    pub integers: bool,
    /// Whether it takes inline floats.
    #[serde(skip_serializing_if = "is_default")]
    pub floats: bool,
    /// Whether inline floats have their double-precision spelling.
    #[serde(skip_serializing_if = "is_default")]
    pub double: bool,
    /// How it takes a literal, if it does.
    #[serde(skip_serializing_if = "is_default")]
    pub literal: Option<LiteralRule>,
    /// `-v0`
    #[serde(skip_serializing_if = "is_default")]
    pub neg: Toggle,
    /// `|v0|`
    #[serde(skip_serializing_if = "is_default")]
    pub abs: Toggle,
    /// `sext(v0)`
    #[serde(skip_serializing_if = "is_default")]
    pub sext: Toggle,
    /// `a0` for `v0`; read only for a vector register.
    #[serde(skip_serializing_if = "is_default")]
    pub accumulator: Toggle,
    /// `v0.h` for `v0.l`, if it names halves; read only for a vector register, and flipped back
    /// before the index is read.
    #[serde(skip_serializing_if = "is_default")]
    pub high: Option<Toggle>,
    /// A word that stands in for the field.
    #[serde(skip_serializing_if = "is_default")]
    pub instead: Option<Instead>,
}

/// While the toggle is on, the operand is this word and its field holds zeros.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instead {
    /// The source code of the word. Without one, the word is `off`.
    pub code: Option<u16>,
    /// What selects it.
    pub toggle: Toggle,
}

/// A register count that depends on modifiers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CountRule {
    /// The positions of those modifiers, least significant first.
    pub bits: List<u8>,
    /// The count for each value of the bits: 0 is spelled `off`, and -1 is no legal instruction.
    pub counts: List<i8>,
}

/// How an operand takes a literal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LiteralRule {
    /// The index of the word that holds it. The instruction grows to include that word.
    pub word: u8,
    /// How many of its low bits the text can hold.
    pub width: u8,
    /// The values that the assembler turns into inline constants unless they are in `lit()`.
    pub folds: List<Fold>,
}

/// A way in which a literal's bits can equal an inline constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fold {
    /// An integer that is not negative.
    Natural,
    /// A negative integer in 16 bits.
    Negative16,
    /// A negative integer in 32 bits.
    Negative32,
    /// A half-precision float.
    F16,
    /// A brain float.
    Bf16,
    /// A single-precision float.
    F32,
    /// The high word of a double-precision float whose low word is zero.
    F64,
    /// An integer that is not negative, in both halves.
    NaturalPair,
    /// A half-precision float in both halves.
    F16Pair,
}

/// A modifier of a layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModifierEntry {
    /// Its name, such as `clamp`.
    pub name: Text,
    /// A flag's whole spelling, or the text before a value.
    pub before: Text,
    /// While these positions are all set, the assembler takes the modifier and does not write it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost_with: List<u8>,
    /// Its value.
    #[serde(flatten)]
    pub shape: ModifierShape,
}

/// What a modifier holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "shape", rename_all = "snake_case")]
pub enum ModifierShape {
    /// Printed while it is on.
    Flag {
        /// Its state.
        toggle: Toggle,
    },
    /// `[0,1,0]`, printed when any toggle is flipped.
    Flags {
        /// One for each element.
        toggles: List<Toggle>,
    },
    /// A number, a word or a structured immediate.
    Valued {
        /// Its value.
        field: Field,
        /// The value at which it is left out, if there is one.
        omitted: Option<u32>,
    },
}

impl Field {
    /// A field of this kind over these bits, with nothing special about it.
    pub fn new(kind: Kind, bits: Positions) -> Field {
        Field {
            bits,
            kind,
            scale: 1,
            bias: 0,
            inverted: 0,
            style: Style::Decimal,
            least: 0,
            choices: List::default(),
            notation: Text::default(),
            adopted: List::default(),
            evidence: List::default(),
        }
    }

    /// The value that `word` holds here.
    #[inline]
    pub fn read(&self, word: &Bits) -> i64 {
        self.value_of(self.bits.gather(word))
    }

    #[inline]
    fn value_of(&self, gathered: u32) -> i64 {
        let number = i64::from(gathered ^ self.inverted);
        let number = if self.kind == Kind::Signed { self.sign_extend(number) } else { number };
        number.wrapping_mul(self.scale.into()).wrapping_add(self.bias.into())
    }

    /// The bits that hold `value` here, if it fits.
    #[inline]
    pub fn write(&self, value: i64) -> Option<Bits> {
        let mut bits = Bits::NONE;
        self.write_into(value, &mut bits).then_some(bits)
    }

    /// Adds the bits that hold `value` to `word`, which is of no use afterwards unless it fits.
    #[inline]
    pub(crate) fn write_into(&self, value: i64, word: &mut Bits) -> bool {
        let number = value.checked_sub(self.bias.into()).and_then(|it| match self.scale {
            1 => Some(it),
            scale => it.checked_div(scale.into()),
        });
        number.is_some_and(|number| {
            self.value_of(self.bits.scatter(number as u32 ^ self.inverted, word)) == value
        })
    }

    #[inline]
    pub(crate) fn sign_extend(&self, number: i64) -> i64 {
        let unused = 64 - self.bits.len().clamp(1, 32);
        number << unused >> unused
    }

    /// The spelling of a choice's value.
    #[inline]
    pub fn choice(&self, value: i64) -> Option<&str> {
        self.choices.iter().find(|choice| i64::from(choice.0) == value).map(|choice| &*choice.1)
    }
}

impl Toggle {
    /// The state, given the bits that differ from the form's. `None` if only some are flipped.
    #[inline]
    pub fn read(&self, flipped: &Bits) -> Option<bool> {
        Some(self.on != self.bits.all_differ(flipped, &Bits::NONE)?)
    }

    /// The bits to flip for this state, unless the state is fixed at the other.
    #[inline]
    pub fn write(&self, on: bool) -> Option<Bits> {
        if on == self.on {
            Some(Bits::NONE)
        } else {
            (!self.bits.is_empty()).then(|| Bits::of(&self.bits))
        }
    }
}

impl Registers {
    /// The toggles that have bits, each with its name.
    pub fn toggles(&self) -> impl Iterator<Item = (&'static str, &Toggle)> {
        let all = [
            ("neg", Some(&self.neg)),
            ("abs", Some(&self.abs)),
            ("sext", Some(&self.sext)),
            ("acc", Some(&self.accumulator)),
            ("high", self.high.as_ref()),
            ("instead", self.instead.as_ref().map(|instead| &instead.toggle)),
        ];
        all.into_iter().filter_map(|(name, it)| Some((name, it.filter(|it| !it.bits.is_empty())?)))
    }
}

impl OperandEntry {
    /// The operand's toggles that have bits, each with its name.
    pub fn toggles(&self) -> impl Iterator<Item = (&'static str, &Toggle)> {
        self.registers.iter().flat_map(Registers::toggles)
    }

    /// Every position that the operand reads.
    pub fn positions(&self) -> Bits {
        self.toggles().fold(Bits::of(&self.field.bits), |all, (_, t)| all | Bits::of(&t.bits))
    }
}

impl ModifierEntry {
    /// The modifier's toggles.
    #[inline]
    pub fn toggles(&self) -> &[Toggle] {
        match &self.shape {
            ModifierShape::Flag { toggle } => std::slice::from_ref(toggle),
            ModifierShape::Flags { toggles } => toggles,
            ModifierShape::Valued { .. } => &[],
        }
    }

    /// The modifier's field, unless it is made of toggles.
    #[inline]
    pub fn field(&self) -> Option<&Field> {
        match &self.shape {
            ModifierShape::Valued { field, .. } => Some(field),
            ModifierShape::Flag { .. } | ModifierShape::Flags { .. } => None,
        }
    }

    /// Every position that the modifier reads.
    pub fn positions(&self) -> Bits {
        let toggled = self.toggles().iter().flat_map(|toggle| toggle.bits.iter());
        toggled
            .chain(self.field().into_iter().flat_map(|field| field.bits.iter()))
            .copied()
            .collect()
    }
}
