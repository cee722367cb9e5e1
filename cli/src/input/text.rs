//! Reads text files and standard input as editors and shells save them.

use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;

use wavelift_encoding::store;

/// Standard input has no limit, but for one line of it.
const MAX_LINE_BYTES: u64 = 16 << 20;

/// UTF-16 comes from a saved file, so it is read whole.
const MAX_UTF16_BYTES: u64 = 256 << 20;

/// The text without any byte-order mark, and with `\n` for every kind of line ending.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    store::read_text(File::open(path)?, limit)
}

/// The lines of standard input, each as soon as it has come.
pub fn input_lines() -> impl Iterator<Item = io::Result<String>> {
    let mut input = io::stdin().lock();
    std::iter::from_fn(move || next_piece(&mut input).transpose()).flat_map(|piece| match piece {
        Ok(text) => text.lines().map(|line| Ok(line.to_owned())).collect(),
        Err(error) => vec![Err(error)],
    })
}

fn next_piece(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    input.take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line)?;
    match line[..] {
        [] => Ok(None),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            store::read_text(line.chain(input), MAX_UTF16_BYTES).map(Some)
        }
        _ => store::read_text(&line[..], MAX_LINE_BYTES).map(Some).map_err(|error| {
            let is_long = error.kind() == ErrorKind::FileTooLarge;
            if is_long { io::Error::other(format!("a line has no end: {error}")) } else { error }
        }),
    }
}
