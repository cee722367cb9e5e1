//! Text as editors and shells save it.

use std::io::{self, ErrorKind, Read};

/// Enough to tell a binary file, or an endless one of zeros, without reading the rest.
const HEAD_BYTES: u64 = 1 << 12;

/// Reads UTF-8, or UTF-16 with a byte-order mark, of at most `limit` bytes. Every line of the
/// result ends in `\n` alone, and none starts with a mark, as those of joined files would.
///
/// Other encodings can differ from UTF-8 only in comments and names, so they are not an error.
pub fn read_text(mut source: impl Read, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.by_ref().take(HEAD_BYTES.min(limit)).read_to_end(&mut bytes)?;
    let unit: Option<fn([u8; 2]) -> u16> = match bytes[..] {
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
        _ if bytes.contains(&0) => return Err(not_text()),
        _ => None,
    };
    source.by_ref().take(limit - bytes.len() as u64).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == limit && source.read(&mut [0])? > 0 {
        let why = format!("it is longer than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, why));
    }
    let mut text = match unit {
        Some(unit) => from_utf16(&bytes, unit)?,
        None => String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    if text.contains('\0') {
        return Err(not_text());
    }
    for (from, to) in [("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n"), ("\n\u{feff}", "\n")] {
        if text.contains(from) {
            text = text.replace(from, to);
        }
    }
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

fn not_text() -> io::Error {
    let why = "it is not text in UTF-8, or in UTF-16 with a byte-order mark";
    io::Error::new(ErrorKind::InvalidData, why)
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> io::Result<String> {
    let (units, rest) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(units.iter().copied().map(unit)).collect();
    let invalid = || io::Error::new(ErrorKind::InvalidData, "it is not valid UTF-16");
    text.ok().filter(|_| rest.is_empty()).ok_or_else(invalid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_line_ends_do_not_count() {
        let text = "\u{feff}a\r\n\u{feff}é\rc\r\r\n";
        let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
        for bytes in [Vec::from(text), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(read_text(&bytes[..], bytes.len() as u64).unwrap(), "a\né\nc\n");
        }
    }

    #[test]
    fn what_is_not_text_or_has_no_end_is_refused() {
        let error = |source: &mut dyn Read| read_text(source, 1 << 20).unwrap_err().to_string();
        assert_eq!(error(&mut io::repeat(b'a')), "it is longer than the limit of 1 MiB");
        assert!(error(&mut io::repeat(0)).starts_with("it is not text"));
        assert!(error(&mut &b"\xff\xfe\0\0a\0\0\0"[..]).starts_with("it is not text"));
        assert_eq!(error(&mut &b"\xff\xfea\0b"[..]), "it is not valid UTF-16");
    }
}
