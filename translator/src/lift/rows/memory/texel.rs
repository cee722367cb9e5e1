//! The formats of a buffer's elements, and the conversions of their channels. A format may be
//! known only when the code runs, so it is made of values, and a known one folds.

use crate::ir::{Builder, Value};
use crate::lift::generation::Formats;
use crate::lift::rows::bits::field;
use crate::lift::rows::convert::to_normalized;
use crate::numerics::Format::{Double, Half, Single};
use crate::numerics::{Floats, Rounding};

/// The data formats from number 1 on, as the widths of their channels from the lowest bit up.
const WIDTHS: [[u32; 4]; 14] = [
    [8, 0, 0, 0],
    [16, 0, 0, 0],
    [8, 8, 0, 0],
    [32, 0, 0, 0],
    [16, 16, 0, 0],
    [11, 11, 10, 0],
    [10, 11, 11, 0],
    [2, 10, 10, 10],
    [10, 10, 10, 2],
    [8, 8, 8, 8],
    [32, 32, 0, 0],
    [16, 16, 16, 16],
    [32, 32, 32, 0],
    [32, 32, 32, 32],
];

/// The number formats. Each but the last is unsigned, and has its signed twin after it.
const NORMALIZED: u32 = 0;
const SCALED: u32 = 2;
const INTEGER: u32 = 4;
const FLOAT: u32 = 7;

/// The bits that each width, and then the number format, takes in a summary of a format.
const SLOT: u32 = 6;

/// Each format's code in an instruction, and its summary. A pair's code is the number format above
/// the data format.
fn formats(numbering: Formats) -> impl Iterator<Item = (u32, u32)> {
    let mut kept = 0;
    let pairs = (1..).zip(WIDTHS).flat_map(|(data, widths)| {
        let first = if widths[0] == 32 { INTEGER } else { NORMALIZED };
        let float = widths.iter().all(|&width| width != 2 && width != 8).then_some(FLOAT);
        (first..INTEGER + 2).chain(float).map(move |number| (data, widths, number))
    });
    (1..).zip(pairs).filter_map(move |(place, (data, widths, number))| {
        let is_dropped =
            widths.contains(&11) && number != FLOAT || widths[0] == 2 && number & !1 == SCALED;
        let summary = widths.iter().rev().fold(number, |above, width| above << SLOT | width);
        kept += u32::from(!is_dropped);
        match numbering {
            Formats::Pairs => Some((number << 4 | data, summary)),
            Formats::Listed => Some((place, summary)),
            Formats::Thinned => (!is_dropped).then_some((place, summary)),
            Formats::Renumbered => (!is_dropped).then_some((kept, summary)),
        }
    })
}

/// The code of a data format with a number format, if buffers have that.
pub(crate) fn format_code(numbering: Formats, (data, number): (u32, u32)) -> Option<u32> {
    let is_it = |&(code, _): &(u32, u32)| (code & 0xf, code >> 4) == (data, number);
    let (_, summary) = formats(Formats::Pairs).find(is_it)?;
    formats(numbering).find(|row| row.1 == summary).map(|row| row.0)
}

#[derive(Clone, Copy)]
pub(super) struct Texel<'a> {
    ir: &'a Builder,
    /// Zero for a channel that it lacks. A format that is not modelled has none.
    pub widths: [Value; 4],
    number: Value,
}

impl<'a> Texel<'a> {
    pub fn of(ir: &'a Builder, numbering: Formats, code: Value) -> Self {
        let or_it = |rest, (its, summary)| ir.select(ir.eq(code, its), ir.u32(summary), rest);
        let summary = formats(numbering).fold(ir.u32(0), or_it);
        let slot = |index| ir.piece(summary, index * SLOT, SLOT, false);
        Texel { ir, widths: [0, 1, 2, 3].map(slot), number: slot(4) }
    }

    /// The bits before a channel.
    fn start(self, channel: usize) -> Value {
        self.widths[..channel].iter().fold(self.ir.u32(0), |sum, &width| self.ir.add(sum, width))
    }

    pub fn bytes(self) -> Value {
        self.ir.shr(self.start(4), 3)
    }

    fn is(self, twins: u32) -> Value {
        self.ir.eq(self.ir.and(self.number, !1), twins)
    }

    pub fn is_scaled(self) -> Value {
        self.is(SCALED)
    }

    fn is_signed(self) -> Value {
        self.ir.ne(self.ir.and(self.number, 1), 0)
    }

    fn is_float(self) -> Value {
        self.ir.eq(self.number, FLOAT)
    }

    pub fn one(self) -> Value {
        self.ir.select(self.is(INTEGER), self.ir.u32(1), 1f32.to_bits())
    }

    /// With no sign, if its last channel has two bits.
    pub fn with_unsigned_alpha(self) -> Self {
        let (ir, number) = (self.ir, self.number);
        Texel { number: ir.select(ir.eq(self.widths[3], 2), ir.and(number, !1), number), ..self }
    }

    /// The bits of a channel's largest integer, and that integer.
    fn most(self, width: Value) -> (Value, Value) {
        let bits = self.ir.sub(width, self.ir.and(self.number, 1));
        (bits, field(self.ir, self.ir.u32(u32::MAX), self.ir.u32(0), bits, false))
    }

    /// A float of 10 or 11 bits is a half without its sign and this many low bits.
    fn missing_bits(self, width: Value) -> Value {
        self.ir.sub(self.ir.u32(15), self.ir.min(width, 15))
    }

    /// A channel of an element's words, as an integer or an `f32`. One that it lacks is zero.
    pub fn unpack(self, words: &[Value], channel: usize) -> Value {
        let (ir, start, width) = (self.ir, self.start(channel), self.widths[channel]);
        let word = super::choose(ir, ir.shr(start, 5), &words[..=channel]);
        let [raw, signed] = [false, true].map(|signed| field(ir, word, start, width, signed));
        let integer = ir.select(self.is_signed(), signed, raw);

        // No quotient is so near a tie that the product in doubles could round the other way.
        let (bits, most) = self.most(width);
        let or_it = |rest, its: u32| {
            ir.select(ir.eq(bits, its), ir.f64(f64::from((1u32 << its) - 1).recip()), rest)
        };
        let step = (2..=16).fold(ir.f64(1.0), or_it);
        let steps =
            Floats::new(ir, Double).from_integer(ir.max_signed(integer, ir.neg(most)), true);
        let single = Floats::new(ir, Single);
        let quotient = single.convert(Double, ir.bitcast(ir.normal_mul(ir.bitcast(steps), step)));

        let float = single.convert(Half, ir.shl(raw, self.missing_bits(width)));
        let number = ir.select(self.is_scaled(), single.from_integer(integer, true), quotient);
        let value = self.by_kind(width, integer, ir.select(self.is_float(), float, number));
        ir.select(ir.ne(width, 0), value, 0)
    }

    /// Integers and whole words need no conversion.
    fn by_kind(self, width: Value, integer: Value, other: Value) -> Value {
        self.ir.select(self.ir.or(self.is(INTEGER), self.ir.eq(width, 32)), integer, other)
    }

    /// An element's words. Integers saturate, and floats round toward zero.
    pub fn pack(self, channels: [Value; 4]) -> [Value; 4] {
        let (ir, single) = (self.ir, Floats::new(self.ir, Single));
        let mut words = [ir.u32(0); 4];
        for (channel, (x, width)) in channels.into_iter().zip(self.widths).enumerate() {
            let (start, (_, most)) = (self.start(channel), self.most(width));
            let signed = ir.min_signed(ir.max_signed(x, ir.not(most)), most);
            let integer = ir.select(self.is_signed(), signed, ir.min(x, most));
            let steps = to_normalized(ir, x, self.is_signed(), single.from_integer(most, false));

            let is_below_zero = ir.and(single.is_negative(x), ir.not(single.is_nan(x)));
            let float = ir.shr(self.truncated(x), self.missing_bits(width));
            let float = ir.select(ir.and(ir.lt(width, 16), is_below_zero), ir.u32(0), float);

            let value = self.by_kind(width, integer, ir.select(self.is_float(), float, steps));
            let placed = ir.shl(field(ir, value, ir.u32(0), width, false), start);
            for (index, word) in (0..).zip(&mut words[..=channel]) {
                *word = ir.or(*word, ir.select(ir.eq(ir.shr(start, 5), index), placed, 0));
            }
        }
        words
    }

    fn truncated(self, x: Value) -> Value {
        Floats { rounding: Rounding::TowardZero, ..Floats::new(self.ir, Half) }.convert(Single, x)
    }

    /// What a `d16` load makes of a channel's value. Only an `f32` in memory is truncated.
    pub fn narrowed(self, x: Value) -> Value {
        let (ir, nearest) = (self.ir, Floats::new(self.ir, Half).convert(Single, x));
        ir.select(self.is(INTEGER), x, ir.select(self.is_float(), self.truncated(x), nearest))
    }

    /// What a `d16` store makes of the half of a word that starts at this bit.
    pub fn widened(self, word: Value, start: u32) -> Value {
        let (ir, [raw, signed]) =
            (self.ir, [false, true].map(|it| self.ir.piece(word, start, 16, it)));
        let float = Floats::new(ir, Single).convert(Half, raw);
        ir.select(self.is(INTEGER), ir.select(self.is_signed(), signed, raw), float)
    }
}
