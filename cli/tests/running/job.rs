//! One launch of a kernel and what must come of it, as a shell script that needs only the binary.
//!
//! The tests run these scripts, and leave them under `target/tmp` for other machines. A script
//! runs the binary that `WAVELIFT` names, and passes its own arguments on.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The bytes of numbers, as a kernel has them in memory.
pub trait Bytes {
    fn bytes(&self) -> Vec<u8>;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Bytes for [$number] {
            fn bytes(&self) -> Vec<u8> {
                self.iter().flat_map(|number| number.to_le_bytes()).collect()
            }
        }
    )*};
}
numbers!(u8 u16 u32 i32 u64 f32 f64);

#[derive(Clone)]
pub struct Job {
    kernel: String,
    line: String,
    files: Vec<(String, Vec<u8>)>,
    outputs: Vec<usize>,
    /// Parts of the error, if it must fail.
    complaint: Vec<String>,
    arguments: usize,
}

impl Job {
    pub fn new(kernel: &str, grid: impl ToString, block: impl ToString) -> Self {
        let (grid, block) = (grid.to_string(), block.to_string());
        let line = format!("--kernel '{kernel}' --grid {grid} --block {block}");
        Job {
            kernel: kernel.into(),
            line,
            files: Vec::new(),
            outputs: Vec::new(),
            complaint: Vec::new(),
            arguments: 0,
        }
    }

    #[allow(dead_code, reason = "only the libraries' tests look for their kernels")]
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    pub fn flags(mut self, flags: &str) -> Self {
        write!(self.line, " {flags}").unwrap();
        self
    }

    /// Arguments as `--arg` takes them, with spaces between.
    pub fn values(mut self, values: &str) -> Self {
        self.arguments += values.split(' ').count();
        values.split(' ').fold(self, |job, value| job.flags(&format!("--arg {value}")))
    }

    pub fn structure(self, bytes: &[u8]) -> Self {
        self.values(&bytes.iter().fold("hex:".to_owned(), |text, byte| format!("{text}{byte:02x}")))
    }

    pub fn input<T>(mut self, contents: &[T]) -> Self
    where
        [T]: Bytes,
    {
        let number = self.arguments;
        self.files.push((format!("{number}.in"), contents.bytes()));
        self.values(&format!("in:{number}.in"))
    }

    /// A buffer that starts as zeros.
    pub fn output<T>(mut self, expected: &[T]) -> Self
    where
        [T]: Bytes,
    {
        let number = self.expect(expected.bytes());
        self.values(&format!("\"out:$out/{number}:{}\"", size_of_val(expected)))
    }

    pub fn changes<T>(mut self, before: &[T], expected: &[T]) -> Self
    where
        [T]: Bytes,
    {
        let number = self.expect(expected.bytes());
        self.files.push((format!("{number}.in"), before.bytes()));
        self.values(&format!("\"inout:{number}.in:$out/{number}\""))
    }

    fn expect(&mut self, bytes: Vec<u8>) -> usize {
        self.files.push((format!("{}.expected", self.arguments), bytes));
        self.outputs.push(self.arguments);
        self.arguments
    }

    /// It must exit with 1, and leave its outputs as they were. Each part of the error is an
    /// extended regular expression.
    pub fn fails(self, parts: &[&str]) -> Self {
        Job { complaint: parts.iter().map(|&part| part.into()).collect(), ..self }
    }

    /// `code` is the code object's path from `folder`.
    pub fn write(&self, folder: &Path, code: &str) -> Script {
        assert!(!self.outputs.is_empty(), "the job checks nothing");
        fs::create_dir_all(folder).unwrap();
        let run = format!("\"${{WAVELIFT:-wavelift}}\" run {code} {} \"$@\"", self.line);
        let each = |line: fn(&usize) -> String| String::from_iter(self.outputs.iter().map(line));
        let body = if self.complaint.is_empty() {
            let compare = each(|n| format!("cmp \"$out/{n}\" {n}.expected\n"));
            format!("{run}\n{compare}")
        } else {
            let before = each(|n| format!("echo precious >\"$out/{n}\"\n"));
            let after = each(|n| format!("echo precious | cmp \"$out/{n}\"\n"));
            let parts =
                self.complaint.iter().map(|it| format!("grep -E -- '{it}' \"$out/errors\"\n"));
            format!(
                "{before}status=0\n{run} 2>\"$out/errors\" || status=$?\ncat \"$out/errors\"\n\
                 test $status = 1\n{}{after}",
                String::from_iter(parts)
            )
        };
        let start =
            "set -e\ncd \"$(dirname \"$0\")\"\nout=$(mktemp -d)\ntrap 'rm -r \"$out\"' EXIT\n";
        self.files.iter().for_each(|(name, bytes)| keep(&folder.join(name), bytes));
        keep(&folder.join("run.sh"), format!("{start}{body}").as_bytes());
        Script(folder.join("run.sh"))
    }
}

/// Writes a file that another test may be reading.
pub fn keep(path: &Path, contents: &[u8]) {
    let folder = path.parent().unwrap();
    fs::create_dir_all(folder).unwrap();
    let file = tempfile::NamedTempFile::new_in(folder).unwrap();
    fs::write(&file, contents).unwrap();
    file.persist(path).unwrap();
}

pub struct Script(PathBuf);

impl Script {
    /// Gives what it printed.
    pub fn run(&self, flags: &str) -> String {
        let mut command = Command::new("sh");
        command.arg(&self.0).args(flags.split_whitespace());
        command.env("WAVELIFT_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        let output = command.env("WAVELIFT", env!("CARGO_BIN_EXE_wavelift")).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "sh {} {flags}\n{text:.2000}", self.0.display());
        text
    }
}
