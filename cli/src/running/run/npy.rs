//! NumPy files as buffers. A kernel sees the elements little-endian, in row-major order.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::element::Element;

/// The type and shape of an array that has been read.
pub struct Array {
    pub element: Element,
    pub shape: Vec<u64>,
}

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit is lower still.
const MAX_HEADER_BYTES: usize = u16::MAX as usize;

pub fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

pub fn decode(mut file: Vec<u8>) -> anyhow::Result<(Array, Vec<u8>)> {
    check_header_size(&file)?;
    let mut data = &file[..];
    let header = NpyHeader::from_reader(&mut data).context("it is not a NumPy array")?;
    let DType::Plain(element) = header.dtype() else {
        bail!("its elements are records, not numbers")
    };
    let size = element.size_field() as usize;
    let kind = element.type_char();
    let number_size = match kind {
        TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float => size,
        TypeChar::Complex => size / 2,
        _ => bail!("its elements, {element}, are not numbers"),
    };
    let shape = header.shape().to_vec();
    let expected = shape.iter().try_fold(size as u64, |bytes, &extent| bytes.checked_mul(extent));
    ensure!(
        expected == Some(data.len() as u64),
        "its {} bytes of data do not fit the shape {shape:?}",
        data.len()
    );

    let mut bytes = match header.order() {
        Order::C => {
            file.drain(..file.len() - data.len());
            file
        }
        Order::Fortran => to_row_major(data, size, &shape),
    };
    if element.endianness() == Endianness::Big {
        bytes.chunks_mut(number_size).for_each(<[u8]>::reverse);
    }
    Ok((Array { element: Element { kind, size }, shape }, bytes))
}

/// The parser believes the stated length, recurses on brackets, and multiplies extents unchecked.
fn check_header_size(file: &[u8]) -> anyhow::Result<()> {
    let length = match file.strip_prefix(MAGIC) {
        Some(&[1, _, low, high, ..]) => u16::from_le_bytes([low, high]).into(),
        Some(&[_, _, a, b, c, d, ..]) => u32::from_le_bytes([a, b, c, d]) as usize,
        _ => bail!("it is not a NumPy array"),
    };
    let start = if file[MAGIC.len()] == 1 { 10 } else { 12 };
    let header = String::from_utf8_lossy(&file[start..][..length.min(file.len() - start)]);
    let brackets = header.matches(['(', '[', '{']).count();
    ensure!(
        length <= MAX_HEADER_BYTES,
        "its header is longer than the limit of {MAX_HEADER_BYTES} bytes"
    );
    ensure!(brackets <= 8, "its header is not that of an array of numbers");
    let words = header.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut numbers = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    // One more than each, so that neither a zero nor a sum can hide a large product.
    let bound = numbers.try_fold(1u64, |product, number| {
        product.checked_mul(number.parse::<u64>().ok()?.checked_add(1)?)
    });
    ensure!(bound.is_some(), "its shape is not that of an array that could exist");
    Ok(())
}

fn to_row_major(data: &[u8], size: usize, shape: &[u64]) -> Vec<u8> {
    let elements = (0..data.len() / size).map(|mut row_major| {
        let column_major = shape.iter().rev().fold(0, |index, &extent| {
            let position = row_major % extent as usize;
            row_major /= extent as usize;
            index * extent as usize + position
        });
        &data[column_major * size..][..size]
    });
    elements.flatten().copied().collect()
}

/// A buffer as the file `path` should hold it. An array keeps the type and shape that it came
/// with; otherwise it is flat, of the type that the kernel's argument points to, or of bytes.
pub fn encode<'a>(
    path: &Path,
    bytes: &'a [u8],
    array: Option<Array>,
    pointer_type: Option<&str>,
) -> Cow<'a, [u8]> {
    if !is_named(path) {
        return bytes.into();
    }
    let Array { element, shape } = array.unwrap_or_else(|| {
        let known = pointer_type.and_then(Element::of_type);
        let fitting = known.filter(|element| bytes.len().is_multiple_of(element.size));
        let element = fitting.unwrap_or(Element { kind: TypeChar::Uint, size: 1 });
        Array { element, shape: vec![(bytes.len() / element.size) as u64] }
    });
    let shape: String = shape.iter().map(|extent| format!("{extent},")).collect();
    let Element { kind, size } = element;
    let text =
        format!("{{'descr': '<{kind}{size}', 'fortran_order': False, 'shape': ({shape}), }}");
    // The format pads the header so that the data starts at a multiple of 64.
    let before = MAGIC.len() + 4;
    let length = (before + text.len() + 1).next_multiple_of(64) - before;
    let text = format!("{text:<0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes(), bytes].concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(header: &str, data: &[u8]) -> Vec<u8> {
        [MAGIC, &[1, 0, header.len() as u8, 0], header.as_bytes(), data].concat()
    }

    #[test]
    fn big_endian_columns_become_little_endian_rows() {
        let header = "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3), }\n";
        let (array, bytes) = decode(file(header, &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6])).unwrap();
        assert_eq!(bytes, [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);

        let written = encode(Path::new("a.npy"), &bytes, Some(array), Some("float*"));
        let read = npyz::NpyFile::new(&*written).unwrap();
        assert_eq!(read.shape(), [2, 3]);
        assert_eq!(read.into_vec::<u16>().unwrap(), [1, 2, 3, 4, 5, 6]);
    }

    #[test]
    fn a_new_array_takes_the_type_that_the_kernel_points_to() {
        let bytes = [1.5f32, -2.0].map(f32::to_le_bytes).concat();
        let written = encode(Path::new("a.npy"), &bytes, None, Some("float2*"));
        assert_eq!(npyz::NpyFile::new(&*written).unwrap().into_vec::<f32>().unwrap(), [1.5, -2.0]);
    }

    #[test]
    fn damaged_arrays_are_errors() {
        let plain =
            |shape| format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n");
        assert!(decode(file(&plain("(1,)"), &[0; 4])).is_ok());
        let too_large = ["(4294967296, 4294967296, 4294967296)", "(0, 0x100000000, 0x100000000)"];
        for shape in ["(2,)", "(0,)", "(((((((((((((((1"].into_iter().chain(too_large) {
            assert!(decode(file(&plain(shape), &[0; 4])).is_err(), "{shape}");
        }
        assert!(decode(b"1.0, 2.0".into()).is_err());
    }
}
