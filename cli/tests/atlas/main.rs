//! `wavelift atlas`, and its page in headless Chromium.
#![cfg(unix)]

mod browser;
mod foreign;
mod pages;
mod writing;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use serde_json::Value;

/// Runs in `folder`, with `line` split at spaces.
fn wavelift(folder: &Path, line: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
    command.args(line.split(' ')).current_dir(folder).output().unwrap()
}

#[track_caller]
fn report(folder: &Path, line: &str) -> Value {
    let output = wavelift(folder, &format!("{line} --json"));
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The atlas of the built-in tables.
fn site() -> &'static Path {
    static SITE: OnceLock<PathBuf> = OnceLock::new();
    SITE.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        report(folder, "atlas -o atlas");
        folder.join("atlas")
    })
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}
