//! Operand types, and values of them that are likely to show a mistake.

use fastrand::Rng;

use super::real::{F16, F32, F64, Float, Format};
use crate::support::Machine;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Float,
    /// The high half of an `f32`. It is passed as bits, and follows no mode.
    Brain,
    Signed,
    Unsigned,
    /// Read as unsigned. A result of this class cannot overflow, so `clamp` leaves it alone.
    Bits,
}

/// Spelled `f32`, `bf16`, `i16`, `u64` or `b32`, with a leading `2` for a packed pair.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub class: Class,
    /// Of one element.
    pub width: u32,
    pub is_packed: bool,
}

pub fn ones(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

/// The low bits of `x`, as a signed number.
pub fn signed(x: i128, width: u32) -> i128 {
    x << (128 - width) >> (128 - width)
}

impl Type {
    pub fn parse(word: &str) -> Type {
        let element = word.trim_start_matches('2');
        let (class, width) = element.split_at(element.find(char::is_numeric).unwrap());
        let class = match class {
            "f" => Class::Float,
            "bf" => Class::Brain,
            "i" => Class::Signed,
            "u" => Class::Unsigned,
            "b" => Class::Bits,
            _ => panic!("`{word}` is not a type"),
        };
        Type { class, width: width.parse().unwrap(), is_packed: word.starts_with('2') }
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn format(self) -> Format {
        Format(self.width)
    }

    pub fn registers(self) -> usize {
        self.width.div_ceil(32) as usize
    }

    /// The number in the low bits.
    pub fn number(self, bits: u128) -> i128 {
        match self.class {
            Class::Signed => signed(bits as i128, self.width),
            _ => (bits & ones(self.width)) as i128,
        }
    }

    pub fn saturate(self, x: i128) -> i128 {
        let most = ones(self.width) as i128;
        match self.class {
            Class::Signed => x.clamp(!(most / 2), most / 2),
            Class::Unsigned => x.clamp(0, most),
            _ => x,
        }
    }

    /// Whole registers, so that a 16-bit value has a neighbour.
    pub fn sample(self, rng: &mut Rng) -> u128 {
        let width = self.width.min(64);
        let places = (0..32 * self.registers() as u32).step_by(width as usize);
        let mut element = || match self.class {
            Class::Float => float(self.format(), rng).bits,
            Class::Brain => float(F32, rng).bits >> 16,
            _ => integer(width, rng),
        };
        places.map(|place| (u128::from(element()) & ones(width)) << place).sum()
    }

    /// A value that ties with `other`, cancels it, or just fails to.
    pub fn near(self, other: u128, rng: &mut Rng) -> u128 {
        let near = match rng.u8(..6) {
            0 | 1 => other,
            2 => other.wrapping_add_signed(rng.i128(-2..=2)),
            3 if !self.is_float() => !other,
            3 | 4 if !self.is_float() => other.wrapping_neg(),
            3 => other ^ u128::from(rng.u8(..)),
            _ => other ^ 1 << (self.width - 1),
        };
        near & ones(32 * self.registers() as u32)
    }

    /// An inline constant's text, and what its registers would hold. As LLVM has it, an integer is
    /// sign-extended, a half has zeros above it, and a 16-bit integer reads a float as an `f32`.
    pub fn constant(self, machine: Machine, repeats: bool, rng: &mut Rng) -> (String, u128) {
        // Nothing says what gfx700 makes of a float for a half.
        let takes_floats = machine.major() > 7 || self.width > 16;
        let (text, bits) = if takes_floats && rng.bool() {
            self.inline_float(machine, rng)
        } else {
            self.inline_integer(rng)
        };
        (text, if repeats { (bits & 0xffff) * 0x1_0001 } else { bits })
    }

    pub fn inline_integer(self, rng: &mut Rng) -> (String, u128) {
        let number = [0, 1, -1, rng.i128(-16..=64), rng.i128(-16..=64)][rng.usize(..5)];
        (number.to_string(), number as u128 & ones(32 * self.registers() as u32))
    }

    fn inline_float(self, machine: Machine, rng: &mut Rng) -> (String, u128) {
        // The 64-bit 1/(2 pi) is one below the nearest double.
        let floats = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_943_091_895_32];
        // LLVM does not take the last for a 16-bit integer or a `bf16`, and gfx700 has none.
        let lacks_last = self.width == 16 && !self.is_float() || machine.major() == 7;
        let number: f64 = floats[rng.usize(..floats.len() - usize::from(lacks_last))];
        let format = match self.width {
            16 if self.is_float() => F16,
            64 => F64,
            _ => F32,
        };
        let bits = u128::from(format.nearest(number).bits);
        (
            format!("{number:?}"),
            if self.class == Class::Brain { (bits >> 16) * 0x1_0001 } else { bits },
        )
    }

    /// A literal's text and value. It is the high word of a double, and the low one of an integer.
    pub fn literal(self, rng: &mut Rng) -> (String, u128) {
        let sample = self.sample(rng);
        let value = match (self.width, self.class) {
            (16, _) if !self.is_packed => sample & 0xffff,
            (64, Class::Float) => return (format!("lit({:#x})", sample >> 32), sample & !ones(32)),
            (64, Class::Signed) => signed(sample as i128, 32) as u128 & ones(64),
            _ => sample & ones(32),
        };
        (format!("lit({:#x})", value as u32), value)
    }
}

fn integer(width: u32, rng: &mut Rng) -> u64 {
    let power = |rng: &mut Rng| [8, 15, 16, 23, 24, 31, 32, width - 1][rng.usize(..8)];
    let bytes = |rng: &mut Rng, from: &[u8]| {
        u64::from_le_bytes([(); 8].map(|()| from[rng.usize(..from.len())]))
    };
    match rng.u8(..12) {
        0 => [0, u64::MAX][rng.usize(..2)],
        1 => rng.i64(-3..=3) as u64,
        2 => rng.i64(-70..=70) as u64,
        3 => rng.i64(-300..=300).wrapping_mul(rng.i64(1..=8)) as u64,
        4 | 5 => (1u64 << power(rng)).wrapping_add_signed(rng.i64(-1..=1)),
        6 => rng.u64(..) >> rng.u32(..64) << rng.u32(..width),
        7 => bytes(rng, &[0, 0, 1, 0x7f, 0x80, 0xff, 0xff]),
        8 => bytes(rng, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 31, 32, 33, 63, 64]),
        _ => rng.u64(..),
    }
}

fn float(format: Format, rng: &mut Rng) -> Float {
    let (bias, bits) = (format.bias(), format.fraction());
    let all = (1u64 << bits) - 1;
    let fraction = match rng.u8(..8) {
        0 | 1 => 0,
        2 => all - rng.u64(..2),
        3 => 1 << rng.u32(..bits),
        // Short, so that sums and products tie.
        4 | 5 => rng.u64(..) << rng.u32(..bits) & all,
        _ => rng.u64(..) & all,
    };
    // Where integers, or narrower floats, end.
    let limits = [7, 8, 10, 15, 16, 23, 24, 31, 32, 52, 127, -14, -24, -25, -126, -149, -150];
    let exponent = match rng.u8(..16) {
        0 | 1 => 0,
        2 => 2 * bias + 1,
        3 => rng.i32(1..=3),
        4 => 2 * bias - rng.i32(0..=2),
        5 => rng.i32(1..bits as i32 + 4),
        // Products of these underflow and overflow.
        6 => [bias / 2, bias + bias / 2][rng.usize(..2)] + rng.i32(0..=2),
        7 | 8 => bias + limits[rng.usize(..limits.len())] - rng.i32(0..=1),
        9 | 10 => rng.i32(1..=2 * bias),
        11 | 12 => bias + rng.i32(-12..=12),
        _ => bias + rng.i32(-2..=1),
    };
    let exponent = exponent.clamp(0, 2 * bias + 1) as u64;
    format.with_bits(exponent << bits | fraction).signed(rng.bool())
}
