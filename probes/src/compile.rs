//! Builds machine code from source: assembly snippets, assembly files and OpenCL C.
//!
//! A target is a processor with any features, as in `gfx900` or `gfx90a:xnack-`.

mod snippets;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use tempfile::TempDir;

use crate::halt::{self, Tracked};
use crate::tools::{MissingTool, Tool};
pub use snippets::{Rejection, assemble_snippets};

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// One line of assembly can ask for more bytes than the disk has.
const OUTPUT_LIMIT: u64 = 512 << 20;

/// The wave size to assemble for. It decides how gfx10 and later spell lane masks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wave {
    /// The target's own: 64 lanes before gfx10, and 32 from then on.
    #[default]
    Native,
    /// 32 lanes.
    Wave32,
    /// 64 lanes.
    Wave64,
}

/// Why nothing was built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tool is not installed.
    #[error(transparent)]
    Missing(#[from] MissingTool),
    /// A tool could not be started, or a temporary file could not be used.
    #[error("cannot run LLVM: {0}")]
    Io(#[from] io::Error),
    /// The installed LLVM does not know the processor.
    #[error("the installed LLVM does not know the target `{0}`")]
    UnknownTarget(String),
    /// The source has errors. These are the tool's own messages, with their places.
    #[error("{0}")]
    Rejected(String),
    /// A tool crashed, wrote too much, or did not finish in two minutes.
    #[error("{program} {how}")]
    Broken {
        /// The tool's path.
        program: String,
        /// What became of it.
        how: String,
    },
}

/// Assembles a whole source file to a relocatable ELF object. `path` names the source in
/// messages, and its folder is searched by `.include`.
pub fn assemble(source: &str, path: &Path, target: &str, wave: Wave) -> Result<Vec<u8>, Error> {
    let folder = path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
    run_assembler(source, Some(folder), target, wave).map_err(|error| match error {
        Error::Rejected(text) => Error::Rejected(text.replace("<stdin>", &path.to_string_lossy())),
        other => other,
    })
}

/// Compiles OpenCL C 2.0 to a relocatable ELF object, with no device library and no standard
/// header. It optimises with `-O2`, and rounds division and square roots correctly; `flags` come
/// last, so they can override that.
pub fn compile_opencl_object(
    source: &Path,
    target: &str,
    flags: &[&str],
) -> Result<Vec<u8>, Error> {
    let mut clang = Command::new(Tool::Compiler.find()?);
    clang
        .args(["-c", "-x", "cl", "-target", TRIPLE, &format!("-mcpu={target}"), "-nogpulib", "-O2"])
        .args(["-cl-std=CL2.0", "-cl-no-stdinc", "-cl-fp32-correctly-rounded-divide-sqrt"])
        .args(flags)
        .arg(std::path::absolute(source)?);
    Workspace::new()?.build(&mut clang, "")
}

/// Compiles OpenCL C as [`compile_opencl_object`] does, and links it into a code object.
pub fn compile_opencl(source: &Path, target: &str, flags: &[&str]) -> Result<Vec<u8>, Error> {
    link(&[&compile_opencl_object(source, target, flags)?])
}

/// Links relocatable objects into a code object.
pub fn link(objects: &[&[u8]]) -> Result<Vec<u8>, Error> {
    let workspace = Workspace::new()?;
    let mut linker = Command::new(Tool::Linker.find()?);
    linker.args(["-shared", "--no-undefined"]);
    for (index, object) in objects.iter().enumerate() {
        let path = workspace.folder.path().join(format!("{index}.o"));
        fs::write(&path, object)?;
        linker.arg(path);
    }
    workspace.build(&mut linker, "")
}

fn run_assembler(
    source: &str,
    includes: Option<&Path>,
    target: &str,
    wave: Wave,
) -> Result<Vec<u8>, Error> {
    let mut parts = target.split(':');
    let processor = parts.next().unwrap_or_default();
    // A target ID writes `xnack-` where the assembler wants `-xnack`.
    let mut features: Vec<String> = parts
        .map(|part| match part.strip_suffix('-') {
            Some(name) => format!("-{name}"),
            None => format!("+{}", part.trim_end_matches('+')),
        })
        .collect();
    features.extend(match wave {
        Wave::Native => None,
        Wave::Wave32 => Some("+wavefrontsize32".into()),
        Wave::Wave64 => Some("+wavefrontsize64".into()),
    });
    let mut assembler = Command::new(Tool::Assembler.find()?);
    assembler.args([format!("-triple={TRIPLE}"), format!("-mcpu={processor}")]);
    assembler.args(["-filetype=obj".into(), format!("-mattr={}", features.join(","))]);
    if let Some(folder) = includes {
        assembler.arg("-I").arg(folder);
    }
    let workspace = Workspace::new()?;
    let built = workspace.build(&mut assembler, source);
    // llvm-mc only warns of this, and then assembles for some other processor or crashes.
    if workspace.messages()?.contains("is not a recognized processor") {
        return Err(Error::UnknownTarget(target.to_owned()));
    }
    built
}

/// A temporary folder for one run of a tool. Files stand in for pipes, so nothing can block.
struct Workspace {
    folder: TempDir,
    _tracked: Tracked,
}

impl Workspace {
    fn new() -> io::Result<Self> {
        halt::folder().map(|(folder, _tracked)| Workspace { folder, _tracked })
    }

    fn messages(&self) -> io::Result<String> {
        let bytes = fs::read(self.folder.path().join("messages"))?;
        Ok(String::from_utf8_lossy(&bytes).trim_end().to_owned())
    }

    /// Runs a tool that takes `-o`, and returns what it wrote there.
    fn build(&self, command: &mut Command, input: &str) -> Result<Vec<u8>, Error> {
        let file = |name| self.folder.path().join(name);
        fs::write(file("input"), input)?;
        command.arg("-o").arg(file("output"));
        command.stdin(File::open(file("input"))?).stdout(Stdio::null());
        command.stderr(File::create(file("messages"))?);
        tracing::debug!(?command, "building");
        let program = command.get_program().to_string_lossy().into_owned();
        let ((mut child, _tracked), start) = (halt::spawn(command)?, Instant::now());
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            let size = |name| fs::metadata(file(name)).map_or(0, |it| it.len());
            let is_large = size("output") + size("messages") > OUTPUT_LIMIT;
            if is_large || start.elapsed() > TIME_LIMIT {
                child.kill()?;
                child.wait()?;
                let how = if is_large {
                    format!("wrote more than the limit of {} MiB", OUTPUT_LIMIT >> 20)
                } else {
                    format!("did not finish in {} seconds", TIME_LIMIT.as_secs())
                };
                return Err(Error::Broken { program, how });
            }
            thread::sleep(Duration::from_millis(2));
        };
        match status.code() {
            Some(0) => Ok(fs::read(file("output"))?),
            Some(1) => Err(Error::Rejected(self.messages()?)),
            _ => Err(Error::Broken { program, how: format!("crashed ({status})") }),
        }
    }
}
