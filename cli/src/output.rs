//! Standard output and progress bars, the same for every command.

use std::io::{self, BufWriter, StdoutLock, Write};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// Takes the place of the standard one, which panics when nobody reads standard error.
macro_rules! eprintln {
    ($($arguments:tt)*) => {{
        _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("{}\n", format_args!($($arguments)*)).as_bytes(),
        );
    }};
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// Buffered standard output. Unlike `println!`, it reports a closed pipe instead of panicking.
pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// As [`stdout`], for a command whose files or exit status matter as much as what it prints. It
/// goes on when the pipe is closed.
pub fn report() -> impl Write {
    BufWriter::new(Unheard(io::stdout().lock()))
}

struct Unheard<W>(W);

fn if_heard<T>(result: io::Result<T>, otherwise: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(otherwise),
        other => other,
    }
}

impl<W: Write> Write for Unheard<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if_heard(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if_heard(self.0.flush(), ())
    }
}

/// Writes one value as one line of JSON.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// A bar on standard error, drawn only on a terminal.
pub fn progress(what: impl Into<String>, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {elapsed} {msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(total).with_style(style).with_prefix(what.into())
}

/// A sign of life on standard error for work of unknown length, drawn only on a terminal.
#[cfg(feature = "solver")]
pub fn spinner(what: impl Into<String>) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {spinner} {elapsed} {msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar = ProgressBar::new_spinner().with_style(style).with_prefix(what.into());
    bar.enable_steady_tick(std::time::Duration::from_millis(120));
    bar
}
