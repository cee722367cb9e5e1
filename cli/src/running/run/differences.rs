//! Where two copies of a buffer differ, in the buffer's own type.

use std::fmt;

use npyz::TypeChar::{Bool, Complex, Float, Int, Uint};
use serde::Serialize;

use super::element::Element;

/// Differing elements that are given in full.
const SHOWN: usize = 8;

/// One output argument, as the device and the interpreter left it.
#[derive(Serialize)]
pub struct Differences {
    /// Counted from 1, as in every message.
    argument: usize,
    file: String,
    #[serde(rename = "type")]
    element: String,
    elements: usize,
    pub differing: usize,
    /// The most steps between two floats that differ, where neither is a NaN.
    max_ulps: Option<u64>,
    first: Vec<Difference>,
}

/// Values are text, because JSON has neither NaNs nor exact 64-bit integers.
#[derive(Serialize)]
struct Difference {
    offset: usize,
    index: usize,
    device: String,
    device_bits: String,
    interpreter: String,
    interpreter_bits: String,
}

impl Differences {
    /// With no known type, or one that does not fill the buffer, it compares words or else bytes.
    pub fn between(
        argument: usize,
        file: String,
        known: Option<Element>,
        [device, interpreter]: [&[u8]; 2],
    ) -> Differences {
        let unsigned = |size| Element { kind: Uint, size };
        let fills = |it: &Element| it.size > 0 && device.len().is_multiple_of(it.size);
        let element = known.into_iter().chain([unsigned(4)]).find(fills).unwrap_or(unsigned(1));
        let pairs = device.chunks(element.size).zip(interpreter.chunks(element.size));
        let mut found = Differences {
            argument,
            file,
            element: element.to_string(),
            elements: pairs.len(),
            differing: 0,
            max_ulps: None,
            first: Vec::new(),
        };
        for (index, (device, interpreter)) in pairs.enumerate().filter(|(_, (a, b))| a != b) {
            found.differing += 1;
            found.max_ulps = found.max_ulps.max(ulps(element, device, interpreter));
            if found.first.len() < SHOWN {
                found.first.push(Difference {
                    offset: index * element.size,
                    index,
                    device: value(element, device),
                    device_bits: hex(device),
                    interpreter: value(element, interpreter),
                    interpreter_bits: hex(interpreter),
                });
            }
        }
        found
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().rev().fold("0x".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

/// The low 64 bits.
fn bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn float(bytes: &[u8]) -> Option<f64> {
    match bytes.len() {
        2 => Some(half::f16::from_bits(bits(bytes) as u16).into()),
        4 => Some(f32::from_bits(bits(bytes) as u32).into()),
        8 => Some(f64::from_bits(bits(bytes))),
        _ => None,
    }
}

fn value(element: Element, bytes: &[u8]) -> String {
    match (element.kind, bytes.len(), float(bytes)) {
        (Complex, size @ 2.., _) => {
            let part = Element { kind: Float, size: size / 2 };
            let (real, imaginary) = bytes.split_at(part.size);
            format!("({}, {})", value(part, real), value(part, imaginary))
        }
        (Float, 8, Some(number)) => format!("{number:?}"),
        (Float, _, Some(number)) => format!("{:?}", number as f32),
        (Int, size @ 1..=8, _) => {
            let unused = 64 - 8 * size;
            ((bits(bytes) as i64) << unused >> unused).to_string()
        }
        (Uint | Bool, ..=8, _) => bits(bytes).to_string(),
        _ => hex(bytes),
    }
}

/// How many steps from one float to its neighbour lead from `a` to `b`. The zeros count as one.
fn ulps(element: Element, a: &[u8], b: &[u8]) -> Option<u64> {
    let rank = |bytes: &[u8]| {
        let number = float(bytes).filter(|number| element.kind == Float && !number.is_nan())?;
        let magnitude = (bits(bytes) & u64::MAX >> (65 - 8 * bytes.len())) as i64;
        Some(if number.is_sign_negative() { -magnitude } else { magnitude })
    };
    Some(rank(a)?.abs_diff(rank(b)?))
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Differences { argument, file, element, elements, differing, .. } = self;
        write!(f, "argument {argument} ({file}): ")?;
        if *differing == 0 {
            return writeln!(f, "all {elements} {element} elements are the same");
        }
        let most = self.max_ulps.map_or(String::new(), |ulps| format!(", by at most {ulps} ulp"));
        let verb = if *differing == 1 { "differs" } else { "differ" };
        writeln!(f, "{differing} of {elements} {element} elements {verb}{most}")?;
        let rows = self.first.iter().map(|it| {
            [
                format!("{:#x}", it.offset),
                it.index.to_string(),
                format!("{} ({})", it.device, it.device_bits),
                format!("{} ({})", it.interpreter, it.interpreter_bits),
            ]
        });
        let heading = ["byte", "element", "device", "interpreter"].map(String::from);
        let rows = Vec::from_iter(std::iter::once(heading).chain(rows));
        let [a, b, c] = [0, 1, 2].map(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0));
        for [offset, index, device, interpreter] in &rows {
            writeln!(f, "  {offset:>a$}  {index:>b$}  {device:c$}  {interpreter}")?;
        }
        match differing - self.first.len() {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(name: &str, device: &[u8], interpreter: &[u8]) -> Differences {
        Differences::between(1, "out".into(), Element::of_type(name), [device, interpreter])
    }

    #[test]
    fn values_are_in_the_type_of_the_buffer() {
        for (name, bytes, expected) in [
            ("char", &[0xfe][..], "-2"),
            ("ushort", &[0xfe, 0xff], "65534"),
            ("long", &i64::MIN.to_le_bytes(), "-9223372036854775808"),
            ("half", &[0, 0xbe], "-1.5"),
            ("float", &0.1f32.to_le_bytes(), "0.1"),
            ("double", &(-0.0f64).to_le_bytes(), "-0.0"),
            ("struct", &[0, 1, 0, 0], "256"),
        ] {
            assert_eq!(between(name, bytes, &vec![1; bytes.len()]).first[0].device, expected);
        }
        let complex = [1.5f32, -2.0].map(f32::to_le_bytes).concat();
        assert_eq!(value(Element { kind: Complex, size: 8 }, &complex), "(1.5, -2.0)");
    }

    #[test]
    fn a_type_that_does_not_fill_the_buffer_gives_way_to_bytes() {
        let found = between("double", &[1, 2, 3, 4, 5], &[1, 2, 3, 4, 6]);
        assert_eq!((&*found.element, found.elements, found.first[0].offset), ("uint8", 5, 4));
    }

    #[test]
    fn floats_differ_by_their_bits_and_steps_cross_zero() {
        let distance = |a: f32, b: f32| {
            let found = between("float", &a.to_le_bytes(), &b.to_le_bytes());
            (found.differing, found.max_ulps)
        };
        let least = f32::from_bits(1);
        assert_eq!(distance(1.0, 1f32.next_down()), (1, Some(1)));
        assert_eq!(distance(least, -least), (1, Some(2)));
        assert_eq!(distance(0.0, -0.0), (1, Some(0)));
        assert_eq!(distance(f32::NAN, f32::NAN), (0, None));
        assert_eq!(distance(f32::NAN, -f32::NAN), (1, None));
    }
}
