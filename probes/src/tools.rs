//! Finds LLVM's programs under the names that distributions give them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// The LLVM release that the committed tables come from. Others work, and are recorded.
pub const PREFERRED_LLVM: u32 = 22;

/// A program that comes with LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// `llvm-mc`, the assembler and disassembler.
    Assembler,
    /// `llvm-objdump`.
    Objdump,
    /// `clang`.
    Compiler,
    /// `ld.lld`.
    Linker,
}

/// A tool is not installed. The message says how to get it.
#[derive(Debug, thiserror::Error)]
#[error("{} was not found: {}", .0.program(), .0.remedy())]
pub struct MissingTool(pub Tool);

impl Tool {
    fn program(self) -> &'static str {
        match self {
            Tool::Assembler => "llvm-mc",
            Tool::Objdump => "llvm-objdump",
            Tool::Compiler => "clang",
            Tool::Linker => "ld.lld",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Tool::Assembler | Tool::Objdump => "llvm",
            Tool::Compiler => "clang",
            Tool::Linker => "lld",
        }
    }

    /// How to get it.
    pub fn remedy(self) -> String {
        let package = self.package();
        let install = format!("install LLVM (on Debian, `apt install {package}-{PREFERRED_LLVM}`)");
        match env::var_os("WAVELIFT_LLVM") {
            Some(folder) => format!(
                "WAVELIFT_LLVM is {}; set it to LLVM's bin folder, or unset it and {install}",
                folder.display()
            ),
            None => format!("{install} or set WAVELIFT_LLVM to its bin folder"),
        }
    }

    /// The program's path. `WAVELIFT_LLVM` names the only folder to look in; without it, the
    /// preferred release wins, then the unversioned name, then the newest release.
    pub fn find(self) -> Result<PathBuf, MissingTool> {
        let folders: Vec<PathBuf> = match env::var_os("WAVELIFT_LLVM") {
            Some(folder) => vec![folder.into()],
            None => env::split_paths(&env::var_os("PATH").unwrap_or_default())
                .chain(UNLISTED_FOLDERS.iter().map(PathBuf::from))
                .collect(),
        };
        self.find_in(&folders)
    }

    fn find_in(self, folders: &[PathBuf]) -> Result<PathBuf, MissingTool> {
        let program = self.program();
        let versioned = |release| format!("{program}-{release}");
        [versioned(PREFERRED_LLVM), program.to_owned()]
            .into_iter()
            .chain((OLDEST_LLVM..PREFERRED_LLVM + 20).rev().map(versioned))
            .flat_map(|name| {
                let name = name + env::consts::EXE_SUFFIX;
                folders.iter().map(move |folder| folder.join(&name))
            })
            .find(|path| Path::is_file(path))
            .ok_or(MissingTool(self))
    }
}

/// The first line with a number in it that a program prints for `--version`, if it runs.
pub fn version_of(program: &mut Command) -> Option<String> {
    let output = crate::batch::run(program.arg("--version"), "", Duration::from_secs(20), false);
    let stdout = output.ok()?.stdout;
    let line = stdout.lines().find(|line| line.contains(|c: char| c.is_ascii_digit()))?;
    Some(line.split(" (").next()?.trim().to_owned())
}

const OLDEST_LLVM: u32 = 11;

/// Where ROCm and Homebrew put LLVM without adding it to `PATH`.
const UNLISTED_FOLDERS: [&str; 3] =
    ["/opt/rocm/llvm/bin", "/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin"];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_preferred_release_wins_and_another_is_accepted() {
        let folder = tempfile::tempdir().unwrap();
        let folders = [folder.path().to_owned()];
        let missing = Tool::Assembler.find_in(&folders).unwrap_err();
        assert!(missing.to_string().contains("apt install llvm-22"));
        for name in ["llvm-mc-15", "llvm-mc-19", "llvm-mc", "llvm-mc-22"] {
            std::fs::write(folder.path().join(name), "").unwrap();
            assert_eq!(Tool::Assembler.find_in(&folders).unwrap(), folder.path().join(name));
        }
    }
}
