//! A folder with some kernels in it, and the binary run there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use wavelift_probes::compile::compile_opencl;

/// Copies `in.bin` over `out.bin`.
pub const COPY: &str =
    "run code.co --kernel copy --grid 1 --block 2 --arg out:out.bin:8 --arg in:in.bin";

pub const INPUT: &str = "wavelift";
pub const OLD_OUTPUT: &str = "old";

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/install").join(name)
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        static CODE: LazyLock<Vec<u8>> =
            LazyLock::new(|| compile_opencl(&source("kernels.cl"), "gfx900", &[]).unwrap());
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("code.co", &*CODE);
        folder.write("in.bin", INPUT);
        folder.write("out.bin", OLD_OUTPUT);
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder within it, sorted.
    pub fn names(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// A stand-in for a tool. The shell writes it, since a file that one of this process's threads
    /// has had open may still be open in another's child, and then cannot be started.
    pub fn script(&self, name: &str, body: &str) {
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
        let mut shell = Command::new("sh");
        assert!(
            shell.args(["-c", write]).arg(self.path(name)).arg(body).status().unwrap().success()
        );
    }

    /// `line` is split at white space.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
        command.args(line.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("WAVELIFT_CACHE", "off").env("TMPDIR", self.path("tmp")).env_remove("RUST_LOG");
        command
    }

    pub fn wavelift(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }

    /// With `loader.c` between the binary and Vulkan, told to do this.
    pub fn troubled(&self, line: &str, trouble: &str) -> Command {
        static LOADERS: LazyLock<(PathBuf, String)> = LazyLock::new(build_loader);
        let mut command = self.command(line);
        command.env("LD_LIBRARY_PATH", &LOADERS.0).env("REAL_LOADER", &LOADERS.1);
        command.env("TROUBLE", trouble);
        command
    }
}

/// Gives its folder, and the real loader.
fn build_loader() -> (PathBuf, String) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("troubled-loader");
    fs::create_dir_all(&folder).unwrap();
    let built = folder.join(std::process::id().to_string());
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wall", "-Werror", "-o"]).arg(&built).arg(source("loader.c"));
    finish(cc.arg("-ldl")).ends(0, &[]);
    fs::rename(built, folder.join("libvulkan.so.1")).unwrap();
    (folder, finish(Command::new("cc").arg("-print-file-name=libvulkan.so.1")).out.trim().into())
}

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    let status = output.status.code().unwrap_or_else(|| panic!("{}: {errors}", output.status));
    Ran { status, out, errors }
}

impl Ran {
    #[track_caller]
    pub fn ends(&self, status: i32, parts: &[&str]) {
        let text = format!("{}{}", self.out, self.errors);
        assert_eq!(self.status, status, "{text}");
        parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.ends(0, &[]);
        serde_json::from_str(&self.out).unwrap()
    }
}
