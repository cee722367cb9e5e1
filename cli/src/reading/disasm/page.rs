//! A buffer for output in which a line is put together from blocks of fixed sizes.

use std::io::{self, Write};

/// The bytes that [`Page::room`] gives.
pub const ROOM: usize = 256;

/// Small enough to stay in a core's cache.
const PAGE_BYTES: usize = 1 << 17;

pub struct Page<W> {
    out: W,
    bytes: Box<[u8]>,
    used: usize,
}

impl<W: Write> Page<W> {
    pub fn new(out: W) -> Self {
        Page { out, bytes: vec![0; PAGE_BYTES].into(), used: 0 }
    }

    /// Lets `fill` scribble on the next bytes, and keeps as many as it says.
    #[inline]
    pub fn room(&mut self, fill: impl FnOnce(&mut [u8; ROOM]) -> usize) -> io::Result<()> {
        loop {
            if let Some(room) = self.bytes[self.used..].first_chunk_mut() {
                self.used += fill(room);
                return Ok(());
            }
            self.drain()?;
        }
    }

    fn drain(&mut self) -> io::Result<()> {
        self.out.write_all(&self.bytes[..std::mem::take(&mut self.used)])
    }
}

impl<W: Write> Write for Page<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.used + bytes.len() > self.bytes.len() {
            self.drain()?;
        }
        let count = bytes.len().min(self.bytes.len());
        self.bytes[self.used..][..count].copy_from_slice(&bytes[..count]);
        self.used += count;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.drain()?;
        self.out.flush()
    }
}
