//! A row says what one opcode computes. The harnesses own everything that opcodes share.
//!
//! A signature reads `names results = sources`, as in `v_add_co_u32 u32 M = u32 u32`. Names that
//! mean the same are joined by `|`. Beside the [types](Type) there are:
//!
//! | Word | Meaning |
//! |---|---|
//! | `M` | A lane mask that is written |
//! | `K` | A lane mask that is read; `vcc` if it is not spelled |
//! | `D` | The destination's old value, as the last source |
//! | `#` and a type | A constant that is part of the instruction |

use std::rc::Rc;

use rustc_apfloat::ieee::Quad;

use super::mode::Mode;
use super::real::{Float, Format, Rules};
use super::values::Type;
use crate::support::Machine;

/// One lane's sources, after their modifiers.
#[derive(Clone, Copy)]
pub struct In {
    /// Extended as their types say; a float is its bits.
    pub numbers: [i128; 3],
    pub widths: [u32; 3],
    /// That of the result, if it is a float.
    pub format: Format,
    /// The lane's bit of `K`, or SCC.
    pub k: bool,
    /// Each source's bit of `neg_lo`, where that is no sign modifier.
    pub signed: [bool; 3],
    pub lane: usize,
    pub mode: Mode,
    pub machine: Machine,
    /// Which answer to give, where the row allows [several](Quirk::Readings).
    pub reading: usize,
}

impl In {
    pub fn raw(self) -> [Float; 3] {
        [0, 1, 2].map(|index| Format(self.widths[index]).with_bits(self.numbers[index] as u64))
    }

    /// Flushed, if the mode says so.
    pub fn floats(self) -> [Float; 3] {
        self.raw().map(|x| self.mode.source(x))
    }

    pub fn rules(self) -> Rules {
        self.mode.rules(self.format)
    }

    pub fn round(self, x: Quad) -> Float {
        self.format.round(x, self.rules())
    }
}

#[derive(Clone, Copy, Default)]
pub struct Out {
    /// An integer is exact, so that the harness can saturate it.
    pub value: i128,
    /// The bits of a NaN that are left to the device.
    pub open: u128,
    /// The lane's bit of `M`, or the new SCC.
    pub flag: Option<bool>,
}

impl From<i128> for Out {
    fn from(value: i128) -> Out {
        Out { value, ..Out::default() }
    }
}

impl From<Float> for Out {
    fn from(value: Float) -> Out {
        i128::from(value.bits).into()
    }
}

impl From<bool> for Out {
    fn from(flag: bool) -> Out {
        (0, flag).into()
    }
}

impl<T: Into<Out>> From<(T, bool)> for Out {
    fn from((value, flag): (T, bool)) -> Out {
        Out { flag: Some(flag), ..value.into() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quirk {
    /// More than one answer is right.
    Readings,
    /// It flushes in every mode, so `omod` acts though denormals are kept.
    AlwaysScales,
    /// No capture says whether it does, so each reading is tried both ways.
    MayAlwaysScale,
    /// What `clamp` and `omod` would do to it is not documented.
    Unclamped,
    /// It ignores the rounding mode, also where `omod` overflows.
    RoundsToNearest,
    /// Its 16-bit result leaves the other half alone on gfx9, though it has no `op_sel`.
    KeepsHalf,
    /// Its 16-bit result goes to the high half.
    WritesHigh,
    /// `op_sel_hi` makes a source a half.
    Mixed,
    /// The first source must be one of the others.
    Tied,
    /// The destination must not be a source.
    Apart,
    /// What a sign modifier means for it is not documented.
    NoSigns,
    /// Its packed sources take no modifier and no inline constant.
    PlainPairs,
    /// An inline constant fills both halves of a source.
    RepeatsConstants,
    /// What an inline float means for it is not documented.
    NoInlineFloats,
    /// `neg_hi` is `abs` for a source that is not packed.
    ListsAbs,
    /// Its first two sources are signed if `neg_lo` says so.
    ListsSignedness,
    IgnoresClamp,
    /// `omod` does nothing to it, even if it is `Unclamped`.
    IgnoresOmod,
    /// Only one scalar reaches it, even from gfx10 on.
    OneScalar,
    /// The result goes to EXEC. A scalar instruction also reads EXEC, as its second source.
    WritesExec,
    /// The destination gets the old EXEC.
    SavesExec,
}

#[derive(Clone)]
pub struct Row {
    pub names: String,
    pub result: Option<Type>,
    /// Each with whether it is a constant in the instruction.
    pub sources: Vec<(Type, bool)>,
    /// The machines on which its names mean this.
    pub only: fn(Machine) -> bool,
    words: Vec<String>,
    quirks: Vec<Quirk>,
    pub model: Rc<dyn Fn(In) -> Out>,
}

pub fn row<T: Into<Out>>(signature: impl AsRef<str>, model: impl Fn(In) -> T + 'static) -> Row {
    let (names, rest) = signature.as_ref().split_once(' ').unwrap();
    let (results, sources) = rest.split_once('=').unwrap();
    let types = |text: &str| -> Vec<_> {
        let typed = text.split_whitespace().filter(|word| word.ends_with(char::is_numeric));
        typed
            .map(|word| (Type::parse(word.trim_start_matches('#')), word.starts_with('#')))
            .collect()
    };
    Row {
        names: names.into(),
        result: types(results).first().map(|(result, _)| *result),
        sources: types(sources),
        words: rest.split_whitespace().map(String::from).collect(),
        only: |_| true,
        quirks: Vec::new(),
        model: Rc::new(move |lane| model(lane).into()),
    }
}

/// A row whose model needs only its sources, as integers.
pub fn exact<T: Into<Out>>(
    signature: impl AsRef<str>,
    model: impl Fn([i128; 3]) -> T + 'static,
) -> Row {
    row(signature, move |x| model(x.numbers))
}

impl Row {
    pub fn with(mut self, quirk: Quirk) -> Row {
        self.quirks.push(quirk);
        self
    }

    pub fn on(self, only: fn(Machine) -> bool) -> Row {
        Row { only, ..self }
    }

    pub fn is(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    /// Whether the signature has the word.
    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}
