//! The values of `--arg`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, bail, ensure};
use npyz::TypeChar::{self, Float, Int, Uint};
use wavelift_runner::Argument;

use super::element::Element;
use super::npy::{self, Array};
use crate::running::numbers::{parse_hex, parse_integer};

/// Above what any device allows in one allocation, and below what would exhaust a host by a typo.
const MAX_BUFFER_BYTES: u64 = 1 << 33;

/// What has no size is held while it is read, so an endless one must end sooner.
const MAX_STREAM_BYTES: u64 = 1 << 31;

#[derive(Clone, Debug, PartialEq)]
pub enum Spec {
    Plain(Argument),
    Number(TypeChar, Vec<u8>),
    In(PathBuf),
    Out(PathBuf, usize),
    InOut(PathBuf, PathBuf),
}

impl Spec {
    /// The argument, with its array's type and shape if it came from a NumPy file.
    pub fn load(&self) -> anyhow::Result<(Argument, Option<Array>)> {
        match self {
            Spec::Plain(argument) => Ok((argument.clone(), None)),
            Spec::Number(_, bytes) => Ok((Argument::Value(bytes.clone()), None)),
            Spec::Out(_, size) => {
                check_room(*size, "a buffer")?;
                Ok((Argument::Buffer(vec![0; *size]), None))
            }
            Spec::In(path) | Spec::InOut(path, _) => {
                read(path).with_context(|| format!("cannot read {}", path.display()))
            }
        }
    }

    /// A scalar's type.
    pub fn element(&self) -> Option<Element> {
        match self {
            Spec::Number(kind, bytes) => Some(Element { kind: *kind, size: bytes.len() }),
            _ => None,
        }
    }

    pub fn output(&self) -> Option<&Path> {
        match self {
            Spec::Out(path, _) | Spec::InOut(_, path) => Some(path),
            _ => None,
        }
    }
}

/// An allocation that fails would end the process, so a large one is tried first.
fn check_room(size: usize, what: &str) -> anyhow::Result<()> {
    let room = std::hint::black_box(Vec::<u8>::new()).try_reserve_exact(size).ok();
    room.with_context(|| format!("there is no memory for {what} of {size} bytes"))
}

/// Loads them all, and checks that there is room for the copy that a run works on.
pub fn load_all(specs: &[Spec]) -> anyhow::Result<Vec<(Argument, Option<Array>)>> {
    let loaded = specs.iter().map(Spec::load).collect::<Result<Vec<_>, _>>()?;
    let sizes = loaded.iter().map(|(argument, _)| match argument {
        Argument::Buffer(bytes) => bytes.len(),
        _ => 0,
    });
    check_room(sizes.sum(), "the buffers' working copy").map(|()| loaded)
}

fn read(path: &Path) -> anyhow::Result<(Argument, Option<Array>)> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let (size, limit, what) = match file.metadata()? {
        known if known.is_file() => (known.len(), MAX_BUFFER_BYTES, "buffer"),
        _ => (0, MAX_STREAM_BYTES, "pipe or a device"),
    };
    let too_large = || format!("it is longer than the limit of {} GiB for a {what}", limit >> 30);
    ensure!(size <= limit, too_large());
    check_room(size.try_into()?, "a buffer")?;
    bytes.reserve_exact(size as usize);
    file.by_ref().take(limit).read_to_end(&mut bytes)?;
    ensure!((bytes.len() as u64) < limit || file.read(&mut [0])? == 0, too_large());
    if !npy::is_named(path) {
        ensure!(
            !bytes.starts_with(npy::MAGIC),
            "it starts as a NumPy array does, and its header would be taken for data; name it .npy"
        );
        return Ok((Argument::Buffer(bytes), None));
    }
    let (array, bytes) = npy::decode(bytes)?;
    Ok((Argument::Buffer(bytes), Some(array)))
}

impl FromStr for Spec {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        // A script saved on Windows leaves these in its arguments.
        let text = text.trim_start_matches('\u{feff}').trim_start().trim_end_matches(['\r', '\n']);
        let (kind, rest) = text.split_once(':').unwrap_or((text, ""));
        let value = |kind, bytes: &[u8]| Spec::Number(kind, bytes.into());
        Ok(match &*kind.trim_end().to_ascii_lowercase() {
            "null" if rest.is_empty() => Spec::Plain(Argument::Null),
            "u8" => value(Uint, &integer::<u8>(rest)?.to_le_bytes()),
            "i8" => value(Int, &integer::<i8>(rest)?.to_le_bytes()),
            "u16" => value(Uint, &integer::<u16>(rest)?.to_le_bytes()),
            "i16" => value(Int, &integer::<i16>(rest)?.to_le_bytes()),
            "u32" => value(Uint, &integer::<u32>(rest)?.to_le_bytes()),
            "i32" => value(Int, &integer::<i32>(rest)?.to_le_bytes()),
            "u64" => value(Uint, &integer::<u64>(rest)?.to_le_bytes()),
            "i64" => value(Int, &integer::<i64>(rest)?.to_le_bytes()),
            "f16" => value(Float, &float(rest, |x| half(x).to_f64()).map(half)?.to_le_bytes()),
            "f32" => value(Float, &float::<f32>(rest, f64::from)?.to_le_bytes()),
            "f64" => value(Float, &float::<f64>(rest, f64::from)?.to_le_bytes()),
            "hex" => Spec::Plain(Argument::Value(parse_hex(rest)?)),
            "lds" => Spec::Plain(Argument::Local(integer(rest)?)),
            "in" => Spec::In(path(rest)?),
            "out" => {
                let (file, size) = rest.rsplit_once(':').context("expected out:FILE:SIZE")?;
                let size: u64 = integer(size)?;
                ensure!(
                    size <= MAX_BUFFER_BYTES,
                    "the limit for a buffer is {} GiB",
                    MAX_BUFFER_BYTES >> 30
                );
                Spec::Out(path(file)?, size.try_into()?)
            }
            "inout" => match *rest.split(':').collect::<Vec<_>>() {
                [from, to] => Spec::InOut(path(from)?, path(to)?),
                _ => bail!("expected inout:FROM:TO, with no colon in either name"),
            },
            _ => {
                bail!("expected TYPE:VALUE (such as u32:7), hex:, in:, out:, inout:, null or lds:")
            }
        })
    }
}

fn path(text: &str) -> anyhow::Result<PathBuf> {
    ensure!(!text.is_empty(), "a file name is missing");
    Ok(text.into())
}

fn integer<T: TryFrom<i128>>(text: &str) -> anyhow::Result<T> {
    let fitted = T::try_from(parse_integer(text)?).ok();
    fitted.with_context(|| format!("{text} does not fit {}", std::any::type_name::<T>()))
}

/// `stored` gives the number as the kernel will see it, which must not have overflowed.
fn float<T: FromStr + Copy>(text: &str, stored: impl Fn(T) -> f64) -> anyhow::Result<T> {
    ensure!(
        !text.to_ascii_lowercase().contains("0x"),
        "`{text}` could be a value or its bits; write the value in decimal, or the bytes with hex:"
    );
    ensure!(
        !text.contains(','),
        "`{text}` has a comma; write a point, and nothing between thousands"
    );
    let number = text.trim().parse().ok().with_context(|| format!("`{text}` is not a number"))?;
    let is_meant = text.to_ascii_lowercase().contains("inf");
    ensure!(is_meant || !stored(number).is_infinite(), "{text} is too large for its type");
    Ok(number)
}

/// Rounds once, where converting by way of `f32` would round twice.
fn half(x: f64) -> half::f16 {
    let exponent = ((x.abs().to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32 - 1023).clamp(-14, 16);
    let step = 2f64.powi(exponent - 10);
    half::f16::from_f64((x / step).round_ties_even() * step)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(text: &str) -> Vec<u8> {
        match text.parse::<Spec>().unwrap().load().unwrap().0 {
            Argument::Value(bytes) => bytes,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn scalars_become_their_bytes() {
        assert_eq!(bytes("u16:0x1234"), [0x34, 0x12]);
        assert_eq!(bytes("i8:-2"), [0xfe]);
        assert_eq!(bytes("U64:18446744073709551615"), [0xff; 8]);
        assert_eq!(bytes("f32:-1.5"), [0, 0, 0xc0, 0xbf]);
        assert_eq!(bytes("f16:-inf"), [0, 0xfc]);
        assert_eq!(bytes("f16:1.00048828125001"), [1, 0x3c]);
        assert_eq!(bytes("f16:6e-8"), [1, 0]);
        for text in ["hex:01ff", "\u{feff}HEX: 01 FF\r", "hex:0x1,0xff", "U16: +0XFF01\r\n"] {
            assert_eq!(bytes(text), [1, 0xff], "{text}");
        }
    }

    #[test]
    fn values_that_do_not_fit_are_errors() {
        let all = "u8:256 u32:-1 i16:32768 f32:1e39 f16:65520 f32:1,5 hex:123 u32: in: out:x inout:a:b:c 7";
        for text in all.split(' ').chain([
            "out:x:99999999999999",
            "null:0",
            "u32:010",
            "hex:0x01ff",
            "f32:0x10",
        ]) {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
    }
}
