//! Input as people save it, input past the limits, and outputs that have no room.

#![cfg(target_os = "linux")]

mod limits;
mod outputs;
mod spellings;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;
use wavelift_probes::compile::compile_opencl;

/// Copies two words between the two arguments that follow.
const COPY: &str = "wavelift run copy.co --device cpu --grid 1 --block 2";

const CASE: &str = r#"{"name": "neg", "asm": ["v_add_f32_e64 v0, v1, -v2"], "mode": {"denorm32": "flush"}, "in": {"v1": "0x40400000", "v2": "0x3f800000"}, "out": {"v0": "0x40000000"}}"#;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A temporary folder with `copy.co` and `case.jsonl` in it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        static CODE: LazyLock<Vec<u8>> = LazyLock::new(|| {
            compile_opencl(&project("cli/tests/fixtures/copy.cl"), "gfx900", &[]).unwrap()
        });
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("copy.co", &*CODE);
        folder.write("case.jsonl", CASE);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Every file in it, at any depth.
    fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut waiting) = (BTreeMap::new(), vec![self.0.path().to_owned()]);
        while let Some(path) = waiting.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => _ = files.insert(path.clone(), fs::read(path).unwrap()),
            }
        }
        files
    }

    /// Runs a line of the shell under caps on memory and processor time, which kill what passes them.
    #[track_caller]
    fn shell(&self, line: &str, status: i32) -> String {
        let start = r#"wavelift() { "$WAVELIFT" "$@"; }; ulimit -c 0 -t 60; ulimit -v 3000000"#;
        let output = Command::new("bash")
            .args(["-c", &format!("{start}; {line}")])
            .env("WAVELIFT", env!("CARGO_BIN_EXE_wavelift"))
            .envs([
                ("WAVELIFT_CACHE", "off"),
                ("RAYON_NUM_THREADS", "2"),
                ("MALLOC_ARENA_MAX", "2"),
            ])
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{text}");
        text
    }

    #[track_caller]
    fn fails(&self, line: &str, status: i32, part: &str) {
        let text = self.shell(line, status);
        assert!(text.contains(part), "{line}\nno `{part}` in:\n{text}");
    }
}

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\0", &length[..], header.as_bytes(), data].concat()
}
