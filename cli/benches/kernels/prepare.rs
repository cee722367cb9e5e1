//! Puts into one folder all that measuring needs: code objects, the twins' SPIR-V, and sources.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail, ensure};
use wavelift_objects::Container;
use wavelift_probes::compile::compile_opencl;

use crate::suite::{Kernel, Library};

pub fn code_path(folder: &Path, kernel: &Kernel, target: &str) -> PathBuf {
    folder.join(format!("{}-{target}.co", kernel.name))
}

pub fn twin_path(folder: &Path, kernel: &Kernel) -> PathBuf {
    folder.join(format!("{}.spv", kernel.name))
}

pub fn source_path(folder: &Path, kernel: &Kernel) -> PathBuf {
    folder.join(format!("{}.cl", kernel.name))
}

pub fn prepare(kernel: &Kernel, targets: &[String], folder: &Path) -> anyhow::Result<()> {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/kernels/sources");
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let (source, builtins) = (source_path(&sources, kernel), sources.join("builtins.h"));
    for target in targets {
        let code = match &kernel.library {
            Some(library) => extract(library, target)?,
            None => {
                compile_opencl(&source, target, &["-O3", "-include", &builtins.to_string_lossy()])?
            }
        };
        fs::write(code_path(folder, kernel, target), code)?;
    }
    if kernel.library.is_none() {
        fs::write(source_path(folder, kernel), fs::read(source)?)?;
    }

    let mut glslang = Command::new("glslangValidator");
    glslang.args(["--target-env", "vulkan1.2", "-o"]).arg(twin_path(folder, kernel));
    let compiled = (glslang.arg(sources.join(format!("{}.comp", kernel.name))).output())
        .context("cannot run glslangValidator (on Debian, `apt install glslang-tools`)")?;
    ensure!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stdout));
    Ok(())
}

/// The one code object that has the kernel.
fn extract(Library { variable, symbol }: &Library, target: &str) -> anyhow::Result<Vec<u8>> {
    let path = std::env::var(variable)
        .with_context(|| format!("{variable} must name the library, as `make bench` has it"))?;
    let container = Container::open(&path)?;
    for entry in container.entries().iter().filter(|entry| entry.target().processor == target) {
        let object = entry.load()?;
        if object.kernels().iter().any(|kernel| kernel.name == *symbol) {
            return Ok(object.file().to_vec());
        }
    }
    bail!("{path} has no {symbol} for {target}")
}
