//! Writes table values as Rust expressions, in the names of the decoder's `shorthand` module.

use std::fmt::Write;

use wavelift_encoding::table::{
    Alias, Changes, Choice, Common, CountRule, Family, Field, Fold, Form, Forms, Instead, Kind,
    Layout, List, LiteralRule, Meaning, ModifierEntry, ModifierShape, Notation, OperandEntry, Part,
    Pick, Positions, Registers, Selection, Source, Sources, Spelling, Style, Text, Toggle,
};
use wavelift_encoding::{Bits, File, WaveSize};

pub(super) trait Literal {
    /// Whether each element of a list of these gets its own line.
    const IS_ROW: bool = false;

    fn write(&self, out: &mut String);
}

macro_rules! as_debug {
    ($($kind:ty => $prefix:literal),*) => {$(
        impl Literal for $kind {
            fn write(&self, out: &mut String) {
                let _ = write!(out, "{}{self:?}", $prefix);
            }
        }
    )*};
}

as_debug!(bool => "", u8 => "", i8 => "", u16 => "", u32 => "", i32 => "", f64 => "", [u16; 2] => "", [u32; 2] => "");
as_debug!(Kind => "Kind::", Style => "Style::", Fold => "Fold::", File => "File::", WaveSize => "WaveSize::");

/// Writes `$name { a: .., b: .. }` from the variables `a` and `b`.
macro_rules! braces {
    ($out:ident, $name:expr, $($field:ident)*) => {{
        $out.push_str(concat!($name, " {"));
        $(
            $out.push_str(concat!(" ", stringify!($field), ": "));
            Literal::write($field, $out);
            $out.push(',');
        )*
        $out.pop();
        $out.push_str(" }");
    }};
}

macro_rules! structs {
    ($($name:ident $is_row:literal { $($field:ident)* })*) => {$(
        impl Literal for $name {
            const IS_ROW: bool = $is_row;

            fn write(&self, out: &mut String) {
                let $name { $($field),* } = self;
                braces!(out, stringify!($name), $($field)*)
            }
        }
    )*};
}

structs! {
    Common false { version target assembler wave literal_bits sources notations }
    Source true { code length meaning }
    Notation true { name number spellings }
    Spelling true { fixed before between after parts }
    Part false { name bits bias range names omitted before after }
    Family false { version name assembler mask bits opcode_bits operands modifiers layouts forms aliases }
    Layout true { size mask operands modifiers spare example }
    Alias true { forms witness }
    OperandEntry true { name before after field branch registers }
    ModifierEntry true { name before lost_with shape }
    Registers false {
        count wave64_count count_rule vector_step vector_limit scalar_step only integers floats double literal neg abs sext
        accumulator high instead
    }
    Changes false { sources notations drops borrows }
    Selection true { target family forms }
    Instead false { code toggle }
    CountRule false { bits counts }
    LiteralRule false { word width folds }
}

impl Literal for Field {
    /// The decoder has no use for how a field was found.
    fn write(&self, out: &mut String) {
        let Field {
            bits,
            kind,
            scale,
            bias,
            inverted,
            style,
            least,
            choices,
            notation,
            adopted,
            evidence: _,
        } = self;
        let evidence = &List::<Text>::default();
        braces!(out, "Field", bits kind scale bias inverted style least choices notation adopted evidence);
    }
}

impl Literal for Form {
    const IS_ROW: bool = true;

    fn write(&self, out: &mut String) {
        let Form { mnemonic, opcode, layout, bits } = self;
        let _ = write!(out, "form({:?}, {opcode}, {layout}, ", &**mnemonic);
        bits.write(out);
        out.push(')');
    }
}

impl Literal for Toggle {
    fn write(&self, out: &mut String) {
        let Toggle { bits, on } = self;
        if *self == Toggle::default() {
            out.push_str("NEVER")
        } else {
            braces!(out, "Toggle", bits on)
        }
    }
}

impl Literal for Meaning {
    fn write(&self, out: &mut String) {
        match self {
            Meaning::Registers { file } => braces!(out, "Meaning::Registers", file),
            Meaning::Integers { first, step } => braces!(out, "Meaning::Integers", first step),
            Meaning::Float { value, single, double } => {
                braces!(out, "Meaning::Float", value single double)
            }
            Meaning::Special { single, pair } => braces!(out, "Meaning::Special", single pair),
            Meaning::Literal => out.push_str("Meaning::Literal"),
        }
    }
}

impl Literal for ModifierShape {
    fn write(&self, out: &mut String) {
        match self {
            ModifierShape::Flag { toggle } => braces!(out, "ModifierShape::Flag", toggle),
            ModifierShape::Flags { toggles } => braces!(out, "ModifierShape::Flags", toggles),
            ModifierShape::Valued { field, omitted } => {
                braces!(out, "ModifierShape::Valued", field omitted)
            }
        }
    }
}

impl Literal for Choice {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "Choice({}, T({:?}))", self.0, &*self.1);
    }
}

impl Literal for Pick {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "Pick({}, T({:?}))", self.0, &*self.1);
    }
}

impl Literal for Text {
    fn write(&self, out: &mut String) {
        let _ = write!(out, "T({:?})", &**self);
    }
}

impl Literal for Bits {
    fn write(&self, out: &mut String) {
        let _ = match self.0 {
            [.., 0, 0, 0, 0] => write!(out, "head({:#x})", self.head()),
            words => write!(out, "Bits({words:?})"),
        };
    }
}

impl<T: Literal> Literal for Option<T> {
    fn write(&self, out: &mut String) {
        let Some(value) = self else { return out.push_str("None") };
        out.push_str("Some(");
        value.write(out);
        out.push(')');
    }
}

impl<T: Literal> Literal for [T] {
    fn write(&self, out: &mut String) {
        out.push_str("&[");
        for (at, value) in self.iter().enumerate() {
            out.push_str(if at == 0 { "" } else { "," });
            out.push_str(if T::IS_ROW { "\n" } else { "" });
            value.write(out);
        }
        out.push(']');
    }
}

macro_rules! lists {
    ($($name:ident $(<$item:ident>)? $before:literal $after:literal)*) => {$(
        impl$(<$item: Literal>)? Literal for $name$(<$item>)? {
            fn write(&self, out: &mut String) {
                out.push_str($before);
                (**self).write(out);
                out.push_str($after);
            }
        }
    )*};
}

lists! {
    List<T> "L(" ")"
    Positions "at(" ")"
    Forms "Forms::fixed(const { " " })"
    Sources "Sources::fixed(const { " " })"
}
