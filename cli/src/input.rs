//! Turns `FILE`, `--target`, `--raw` and `--kernel` into code objects and kernels, the same way
//! for every command.

mod assembly;
pub mod hex;
mod names;
mod spelling;
mod text;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use clap::{Args, ValueEnum};
use wavelift_decoder::Target;
use wavelift_objects::{CodeObject, Container, Entry, Error, Kernel, TargetId};

pub use names::{demangle, matches, short_name};
pub use spelling::respell;
pub use text::{input_lines, read_text};

/// The target when neither the file nor the user names one.
pub const DEFAULT_TARGET: &str = "gfx900";

/// The flags that say how to read a file. Flatten them into a command's arguments.
#[derive(Args, Clone, Debug, Default)]
pub struct InputOptions {
    /// The processor, such as gfx900 or gfx90a:xnack- [default: what the file says, else gfx900]
    #[arg(long)]
    pub target: Option<TargetId>,
    /// Read the file as bare machine code
    #[arg(long)]
    pub raw: bool,
    /// Lanes in a wave, for code with no kernel descriptor [default: 64, and 32 from gfx10 on]
    #[arg(long)]
    pub wave: Option<Lanes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Lanes {
    #[value(name = "32")]
    Wave32 = 32,
    #[value(name = "64")]
    Wave64 = 64,
}

/// The code that one file has for one target.
pub struct Input {
    path: PathBuf,
    target: TargetId,
    wave: Option<Lanes>,
    objects: Vec<Object>,
}

enum Object {
    Unread(Entry),
    Read(Arc<CodeObject>),
}

/// A kernel, with the code object that holds it.
pub struct FoundKernel {
    pub object: Arc<CodeObject>,
    pub kernel: Kernel,
}

impl InputOptions {
    /// Finds the code in `path`. Code objects are not read until they are asked for.
    pub fn open(&self, path: &Path) -> anyhow::Result<Input> {
        let input = self.read(path).with_context(|| format!("cannot read {}", path.display()))?;
        if input.wave == Some(Lanes::Wave32) && input.target.generation() < Some(10) {
            bail!("{} has only waves of 64 lanes", input.target.processor);
        }
        Ok(input)
    }

    /// `--target`, else the default.
    pub fn target_or_default(&self) -> anyhow::Result<TargetId> {
        Ok(self.target.clone().map_or_else(|| DEFAULT_TARGET.parse(), Ok)?)
    }

    fn read(&self, path: &Path) -> anyhow::Result<Input> {
        let (object, wave) = if self.raw {
            (CodeObject::open_machine_code(path, self.target_or_default()?)?, self.wave)
        } else if assembly::is_assembly(path) {
            assembly::assemble(path, self)?
        } else {
            return self.read_container(path);
        };
        let target = object.target().clone();
        Ok(Input { path: path.into(), target, wave, objects: vec![Object::Read(object.into())] })
    }

    fn read_container(&self, path: &Path) -> anyhow::Result<Input> {
        let container = match Container::open(path) {
            Err(error @ Error::NoCode { .. }) => {
                bail!(
                    "{error} (bare machine code needs --raw, and assembly a name that ends in .s)"
                )
            }
            other => other?,
        };
        let targets = container.targets();
        let listed = targets.iter().map(ToString::to_string).collect::<BTreeSet<_>>();
        let listed = Vec::from_iter(listed).join(", ");
        let mut entries = container.entries_for(&self.target_or_default()?);
        let known = targets.iter().find(|target| target.processor.parse::<Target>().is_ok());
        if let Some(first) = known.or(targets.first())
            && self.target.is_none()
            && entries.is_empty()
        {
            entries = container.entries_for(first);
        }
        let Some(target) = entries.first().map(|entry| entry.target().clone()) else {
            bail!("it has no code for {}, only for {listed}", self.target_or_default()?);
        };
        if self.target.is_none() && entries.len() < container.entries().len() {
            eprintln!("note: reading the code for {target}; --target chooses among {listed}");
        }
        let objects = entries.into_iter().cloned().map(Object::Unread).collect();
        Ok(Input { path: path.into(), target, wave: self.wave, objects })
    }
}

impl Input {
    /// The file's name, for messages.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub fn target(&self) -> &TargetId {
        &self.target
    }

    /// Lanes in a wave, for code that no kernel descriptor describes.
    pub fn lanes(&self) -> u32 {
        let native =
            if self.target.generation() < Some(10) { Lanes::Wave64 } else { Lanes::Wave32 };
        self.wave.unwrap_or(native) as u32
    }

    /// As [`lanes`](Self::lanes), but a function takes the wave size of its object's kernels.
    pub fn lanes_in(&self, object: &CodeObject) -> u32 {
        let kernel = object.kernels().first().filter(|_| self.wave.is_none());
        kernel.map_or(self.lanes(), |kernel| kernel.descriptor.wave_size)
    }

    /// Reads the code objects one at a time, in the file's order. Bare machine code, and assembly
    /// with no `.amdhsa_kernel`, give one object with a `.text` section and no kernels.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = anyhow::Result<Arc<CodeObject>>> {
        (0..self.objects.len()).map(|index| self.object(index))
    }

    /// One of the [`objects`](Self::objects).
    pub fn object(&self, index: usize) -> anyhow::Result<Arc<CodeObject>> {
        match &self.objects[index] {
            Object::Read(object) => Ok(object.clone()),
            Object::Unread(entry) => entry
                .load()
                .map(Arc::new)
                .with_context(|| format!("cannot read {}", self.path.display())),
        }
    }

    /// The kernel that `--kernel` names, by its symbol or by any unambiguous part of that or of
    /// its demangled form. With no name, the file's only kernel. A kernel that is in several
    /// code objects means the first.
    pub fn kernel(&self, name: Option<&str>) -> anyhow::Result<FoundKernel> {
        let mut symbols = Vec::new();
        if let Some(found) = self.find_symbol(name, &mut symbols)? {
            return Ok(found);
        }
        let symbol = names::choose(name, &symbols).with_context(|| self.name())?;
        self.find_symbol(Some(symbol), &mut Vec::new())?
            .context("the file changed while it was read")
    }

    /// Stops at the kernel with exactly this symbol, and lists those that it passes.
    fn find_symbol(
        &self,
        symbol: Option<&str>,
        passed: &mut Vec<String>,
    ) -> anyhow::Result<Option<FoundKernel>> {
        for object in self.objects() {
            let object = object?;
            if let Some(kernel) =
                object.kernels().iter().find(|kernel| Some(&*kernel.name) == symbol)
            {
                return Ok(Some(FoundKernel { kernel: kernel.clone(), object }));
            }
            passed.extend(object.kernels().iter().map(|kernel| kernel.name.clone()));
        }
        Ok(None)
    }
}
