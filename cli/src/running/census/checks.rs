//! What a census does with each module: keeps it, validates it, or has a driver compile it.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::{Value, json};
use wavelift_probes::halt;
use wavelift_runner::Device;
use wavelift_translator::{Layout, Module, Profile, Program};

use crate::files;
use crate::input::short_name;
use crate::running::device::DeviceFlags;

thread_local! {
    /// A device takes work from one thread, so each thread opens its own.
    static DEVICE: RefCell<Option<Device>> = const { RefCell::new(None) };
}

#[derive(Args)]
#[command(next_help_heading = "What to do with each module")]
pub struct Checks {
    /// Write it into this folder, as NUMBER-NAME.spv
    #[arg(long, value_name = "DIR", requires = "files")]
    dump: Option<PathBuf>,
    /// Have spirv-val check it
    #[arg(long, requires = "files")]
    spirv_val: bool,
    /// Translate for --device, and have its driver build a pipeline; nothing is run
    #[arg(long, requires = "files")]
    compile: bool,
    #[command(flatten)]
    pub device: DeviceFlags,
}

/// Code that has been lifted.
pub struct Subject<'a> {
    pub name: &'a str,
    /// A kernel's position among those of all the files.
    pub number: Option<usize>,
    pub words: &'a [u32],
    pub layout: &'a Layout,
    pub program: &'a Program,
}

#[derive(Default)]
pub struct Checked {
    valid: usize,
    /// Each pipeline's time to compile, its reachable instructions and its kernel.
    built: Vec<(Duration, usize, String)>,
    /// Kernels, and what went wrong.
    pub failures: Vec<(String, String)>,
}

impl Checks {
    /// Finds what would fail for every kernel alike.
    pub fn start(&self) -> anyhow::Result<()> {
        let DeviceFlags { device, strict, validate, .. } = &self.device;
        let needs_device = device.is_some() || *strict || *validate;
        ensure!(self.compile || !needs_device, "--device, --strict and --validate need --compile");
        if self.compile {
            let is_vulkan = self.device.open()?.profile().is_some();
            ensure!(is_vulkan, "the interpreter compiles nothing; --compile needs a Vulkan device");
        }
        let Some(folder) = &self.dump else { return Ok(()) };
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))
    }

    /// `profile` is what to translate for when there is no device.
    pub fn run(&self, subject: &Subject, profile: &Profile) -> anyhow::Result<Checked> {
        let mut checked = Checked::default();
        let module = if self.compile {
            self.build(subject, &mut checked)?
        } else {
            Some(subject.program.to_spirv(&if self.device.fast {
                profile.fast()
            } else {
                *profile
            })?)
        };
        let Some(module) = module else { return Ok(checked) };
        if let Some(folder) = &self.dump {
            let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
            let name: String = short_name(subject.name).chars().take(100).map(plain).collect();
            let number = subject.number.map(|n| format!("{n}-")).unwrap_or_default();
            files::write(&folder.join(format!("{number}{name}.spv")), &module.bytes())?;
        }
        if self.spirv_val {
            match validate(&module).context("cannot run spirv-val; it comes with spirv-tools")? {
                None => checked.valid += 1,
                Some(complaint) => checked.failures.push((subject.name.into(), complaint)),
            }
        }
        Ok(checked)
    }

    fn build(&self, subject: &Subject, checked: &mut Checked) -> anyhow::Result<Option<Module>> {
        let device = DEVICE.take().map_or_else(|| self.device.open(), Ok)?;
        let (name, mut module) = (subject.name.to_owned(), None);
        match device.prepare(subject.words, subject.layout) {
            Ok(shader) => {
                tracing::info!("{name}: compiled in {:.1?}", shader.compile_time);
                checked.built.push((shader.compile_time, subject.program.instructions(), name));
                module = shader.module().cloned();
            }
            Err(error) => checked.failures.push((name, error.to_string())),
        }
        DEVICE.set(Some(device));
        Ok(module)
    }
}

/// Gives the validator's complaint, if it has one.
fn validate(module: &Module) -> io::Result<Option<String>> {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.3", "-"]).stdout(Stdio::null());
    let (mut child, _tracked) = halt::spawn(command.stdin(Stdio::piped()).stderr(Stdio::piped()))?;
    let written = child.stdin.take().map(|mut input| input.write_all(&module.bytes()));
    let output = child.wait_with_output()?;
    if output.status.success() {
        return written.transpose().map(|_| None);
    }
    let text = String::from_utf8_lossy(&output.stderr);
    Ok(Some(
        text.lines().next().map_or(output.status.to_string(), |line| format!("spirv-val: {line}")),
    ))
}

impl Checked {
    pub fn add(&mut self, other: Checked) {
        self.valid += other.valid;
        self.built.extend(other.built);
        self.failures.extend(other.failures);
    }

    pub fn add_to(&self, report: &mut Value) {
        let pipelines = self.built.iter().map(|(time, instructions, name)| {
            json!({"kernel": name, "instructions": instructions, "compile_ms": time.as_secs_f64() * 1e3})
        });
        let failures =
            self.failures.iter().map(|(name, why)| json!({"kernel": name, "error": why}));
        report["valid"] = self.valid.into();
        report["pipelines"] = pipelines.collect();
        report["failures"] = failures.collect();
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        if self.valid > 0 {
            writeln!(out, "{} passed spirv-val", self.valid)?;
        }
        let mut built = Vec::from_iter(&self.built);
        built.sort();
        if let Some((longest, instructions, name)) = built.last() {
            let (count, median, name) = (built.len(), built[built.len() / 2].0, short_name(name));
            writeln!(
                out,
                "{count} compiled, in a median of {median:.1?}; the slowest took {longest:.1?} ({name}, {instructions} instructions)"
            )?;
        }
        self.failures.iter().try_for_each(|(name, why)| writeln!(out, "failed: {name}: {why}"))
    }
}
