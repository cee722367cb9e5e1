//! `wavelift disasm`, against `llvm-objdump` and the assembler.

mod against_llvm;
mod inputs;
mod listing;
mod long_code;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A file in a folder of its own.
struct File {
    path: PathBuf,
    _folder: TempDir,
}

struct Run {
    status: i32,
    out: String,
    messages: String,
}

impl File {
    fn new(name: &str, contents: impl AsRef<[u8]>) -> File {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        fs::write(&path, contents).unwrap();
        File { path, _folder: folder }
    }

    fn disasm(&self, flags: &[&str]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
        let done = command.arg("disasm").arg(&self.path).args(flags).output().unwrap();
        let [out, messages] =
            [done.stdout, done.stderr].map(|text| String::from_utf8(text).unwrap());
        Run { status: done.status.code().unwrap(), out, messages }
    }

    fn listing(&self, flags: &[&str]) -> String {
        let run = self.disasm(flags);
        assert_eq!(run.status, 0, "{}", run.messages);
        run.out
    }

    /// The listing's lines without their comments.
    fn code(&self, flags: &[&str]) -> Vec<String> {
        let listing = self.listing(flags);
        let lines = listing.lines().map(|line| line.split("//").next().unwrap().trim());
        lines.filter(|line| !line.is_empty()).map(String::from).collect()
    }

    fn rows(&self, flags: &[&str]) -> Vec<Value> {
        let listing = self.listing(&[flags, &["--json"]].concat());
        listing.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The message of a run that must end as unreadable input does.
    fn error(&self, flags: &[&str]) -> String {
        let run = self.disasm(flags);
        assert_eq!((run.status, &*run.out), (2, ""), "{}", run.messages);
        run.messages
    }
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}
