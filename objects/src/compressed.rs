//! Compressed offload bundles (`CCOB`, versions 1 to 3), expanded as a stream.

use std::io::{self, Read};
use std::ops::Range;

use bytes::Bytes;
use md5::{Digest, Md5};

use crate::bundle::{self, Member};
use crate::error::{Error, Place, little_endian, slice};
use crate::limits;

pub(crate) const MAGIC: &[u8] = b"CCOB";
const WHAT: &str = "the compressed bundle";

#[derive(Clone, Copy, Debug)]
enum Method {
    Zlib,
    Zstd,
}

#[derive(Clone, Debug)]
pub(crate) struct Compressed {
    place: Place,
    method: Method,
    header_size: usize,
    payload: Bytes,
    expanded_size: u64,
    /// The first half of the expanded bundle's MD5 digest.
    hash: u64,
}

/// Tells a compressed bundle from four letters that happen to spell its magic: a small version,
/// a method, and that method's signature where some version's header ends.
pub(crate) fn is_plausible(data: &[u8]) -> bool {
    let payload = |at: usize| data.get(at..).unwrap_or_default();
    let starts_stream = |at: usize| match data.get(4..8) {
        Some([1..16, 0, 0, 0]) => payload(at).starts_with(&[0x78]),
        Some([1..16, 0, 1, 0]) => payload(at).starts_with(&[0x28, 0xb5, 0x2f, 0xfd]),
        _ => false,
    };
    [20, 24, 32].into_iter().any(starts_stream)
}

impl Compressed {
    /// Reads the header of the bundle at the start of `data`.
    pub(crate) fn parse(data: &Bytes, place: Place) -> Result<Self, Error> {
        let number = |at, size| slice(data, place, at, size, WHAT).map(little_endian);
        let (total_width, expanded_width) = match number(4, 2)? {
            1 => (0, 4),
            2 => (4, 4),
            3 => (8, 8),
            other => return Err(place.unsupported(format_args!("version {other} of {WHAT}"))),
        };
        let method = match number(6, 2)? {
            0 => Method::Zlib,
            1 => Method::Zstd,
            other => return Err(place.unsupported(format_args!("compression method {other}"))),
        };
        let total = if total_width == 0 { data.len() as u64 } else { number(8, total_width)? };
        let expanded_size = number(8 + total_width, expanded_width)?;
        let hash = number(8 + total_width + expanded_width, 8)?;
        let header_size = (16 + total_width + expanded_width) as usize;
        let payload = slice(data, place, 0, total, WHAT)?
            .get(header_size..)
            .ok_or_else(|| place.malformed(WHAT, "it is smaller than its own header"))?;
        let payload = data.slice_ref(payload);
        let mut bundle = Compressed { place, method, header_size, payload, expanded_size, hash };
        bundle.check_size()?;
        if total_width == 0 {
            // Version 1 does not say where it ends; only the stream does.
            let consumed = bundle.expand_into(0..0, &mut Vec::new())?;
            bundle.payload.truncate(consumed);
            bundle.check_size()?;
        }
        Ok(bundle)
    }

    fn check_size(&self) -> Result<(), Error> {
        let limit = limits::EXPANDED_BYTES.min(self.size() as u64 * limits::COMPRESSION_RATIO);
        self.place.limit("expanded bytes in a compressed bundle", self.expanded_size, limit)
    }

    /// Bytes that the bundle takes in the file.
    pub(crate) fn size(&self) -> usize {
        self.header_size + self.payload.len()
    }

    /// The start of the expanded bundle.
    pub(crate) fn inside(&self) -> Place {
        Place { offset: 0, compressed_bundle: Some(self.place.offset) }
    }

    /// Expands no more than the table.
    pub(crate) fn members(&self) -> Result<Vec<Member>, Error> {
        bundle::members(self.stream(&mut &self.payload[..])?, self.expanded_size, self.inside())
    }

    /// One member's bytes. The rest is expanded only to check the hash, and is not kept.
    pub(crate) fn extract(&self, range: Range<u64>) -> Result<Bytes, Error> {
        let place = self.inside().plus(range.start);
        place.limit("bytes in a code object", range.end - range.start, limits::OBJECT_BYTES)?;
        let mut kept = Vec::new();
        self.expand_into(range, &mut kept)?;
        Ok(kept.into())
    }

    /// Returns how much of the payload the stream took.
    fn expand_into(&self, keep: Range<u64>, kept: &mut Vec<u8>) -> Result<usize, Error> {
        let mut rest = &self.payload[..];
        let mut stream = self.stream(&mut rest)?.take(self.expanded_size + 1);
        let (mut digest, mut position, mut buffer) = (Md5::new(), 0, vec![0; 1 << 16]);
        loop {
            let count = stream.read(&mut buffer).map_err(|error| self.damaged(error))?;
            if count == 0 {
                break;
            }
            digest.update(&buffer[..count]);
            let within = |at: u64| at.saturating_sub(position).min(count as u64) as usize;
            let part = &buffer[within(keep.start)..within(keep.end)];
            kept.try_reserve(part.len()).map_err(io::Error::from)?;
            kept.extend_from_slice(part);
            position += count as u64;
        }
        drop(stream);
        if position != self.expanded_size {
            let why = format!("it does not expand to its stated {} bytes", self.expanded_size);
            return Err(self.place.malformed(WHAT, why));
        }
        if little_endian(&digest.finalize()[..8]) != self.hash {
            return Err(self.place.malformed(WHAT, "its contents do not match its hash"));
        }
        Ok(self.payload.len() - rest.len())
    }

    fn stream<'a>(&self, payload: &'a mut &[u8]) -> Result<Box<dyn Read + 'a>, Error> {
        Ok(match self.method {
            Method::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(payload)),
            Method::Zstd => Box::new(zstd::Decoder::with_buffer(payload)?.single_frame()),
        })
    }

    fn damaged(&self, error: io::Error) -> Error {
        self.place.malformed(WHAT, error)
    }
}
