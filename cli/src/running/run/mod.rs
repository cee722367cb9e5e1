//! `wavelift run`.

mod argument;
mod compare;
mod differences;
pub(super) mod element;
pub(super) mod npy;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::json;
use wavelift_objects::KernelMetadata;
use wavelift_runner::{Bound, Buffer, Cache, Geometry, Image, Kernel, Launch, Shader};
use wavelift_translator::Optimizations;

use self::argument::Spec;
use self::compare::{Comparison, Liberties, Output, Stop};
use self::element::Element;
use self::npy::Array;
use super::code::{MemoryFlags, failure_in, launch_failure, mapping_name};
use super::device::{DeviceFlags, failure, parse_seconds};
use super::stages::StageFlags;
use super::trace::TraceFlags;
use crate::files::{self, keep_source};
use crate::input::{InputOptions, demangle};
use crate::outcome::Outcome;
use crate::output::{self, Format};

pub const HELP: &str = "\
Each --arg is one of:
  TYPE:VALUE      a scalar: u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
  hex:BYTES       any value, in memory order
  in:FILE         a buffer; files are raw bytes, or NumPy arrays when named .npy
  out:FILE:SIZE   a buffer of SIZE zero bytes, written to FILE afterwards
  inout:FROM:TO   a buffer read from FROM, and written to TO afterwards
  null            a null pointer
  lds:SIZE        dynamic local memory

Example:
  wavelift run saxpy.hsaco --grid 4 --block 256 \\
      --arg inout:y.npy:y.npy --arg in:x.npy --arg f32:0.5 --arg u32:1000";

#[derive(Args)]
pub struct Run {
    /// A code object, a bundle, a host program or library, or assembly text
    file: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    /// The kernel, by any unambiguous part of its name [default: the only one]
    #[arg(long)]
    kernel: Option<String>,
    /// Workgroups along each axis
    #[arg(long, value_name = "X[,Y,Z]", value_delimiter = ',', required = true)]
    grid: Vec<u32>,
    /// Work-items along each axis of a workgroup
    #[arg(long, value_name = "X[,Y,Z]", value_delimiter = ',', required = true)]
    block: Vec<u32>,
    /// One for each of the kernel's explicit arguments, in order
    #[arg(long = "arg", value_name = "A")]
    arguments: Vec<Spec>,
    #[command(flatten)]
    memory: MemoryFlags,
    /// Run this many times, each from the same buffers, and report the median time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Stop a run that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
    #[command(flatten)]
    device: DeviceFlags,
    /// Do not check memory accesses; a stray one can then crash wavelift or go unnoticed
    #[arg(long)]
    unchecked: bool,
    /// Also run on the interpreter, and show where the outputs differ; if they do, write none and exit 1
    #[arg(long)]
    compare: bool,
    #[command(flatten)]
    trace: TraceFlags,
    #[command(flatten)]
    stages: StageFlags,
}

impl Run {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        let mut geometry = Geometry::new(&self.grid, &self.block)?;
        (geometry.lds_bytes, geometry.stack_bytes) =
            (self.memory.lds.unwrap_or(0), self.memory.stack);
        self.check_outputs()?;
        let found = self.input.open(&self.file)?.kernel(self.kernel.as_deref())?;
        let name = demangle(&found.kernel.name);
        let image = Image::new(&found.object).map_err(failure)?;
        let kernel = Kernel::new(&image, &found.kernel);

        let loaded = argument::load_all(&self.arguments)?;
        let (arguments, arrays): (Vec<_>, Vec<_>) = loaded.into_iter().unzip();
        let Bound { mut layout, mut memory, buffers, .. } = kernel
            .bind(&geometry, arguments)
            .map_err(|error| launch_failure(&found.kernel.name, error))?;
        layout.checked = !self.unchecked;
        self.device.configure(&mut layout);

        let metadata = found.object.metadata(&found.kernel)?;
        self.warn_of_types(metadata, &arrays);
        let adds_no_lds = layout.lds_bytes == found.kernel.descriptor.group_segment_size;
        if kernel.takes_lds() && adds_no_lds && self.memory.lds.is_none() {
            eprintln!(
                "warning: the kernel uses dynamic local memory and has none; --lds gives it some"
            );
        }

        let device = self.device.open_cached(Cache::of_user())?;
        let explain = |error| failure_in(&image, &layout, &name, error);
        let mut launch = Launch::new(geometry.grid);
        (launch.repeat, launch.timeout) = (self.repeat, self.timeout);
        self.stages
            .dump(image.words(), &layout, device.profile(), |error| explain(error.into()))?;
        self.trace.print(format, (image.words(), &layout), (&memory, &launch), explain)?;
        let mut shader = device.prepare(image.words(), &layout).map_err(explain)?;
        let reference = self.compare.then(|| memory.clone());
        let ran = shader.run(&mut memory, &launch);

        let outputs = self.outputs(metadata, &buffers, &arrays);
        let run_time = ran.as_ref().ok().copied();
        let failed = || format!("{name} failed on {}", device.name());
        let comparison = match reference {
            None => ran.map(|_| None).map_err(explain).with_context(failed)?,
            Some(mut reference) => {
                let stop = |error| Stop::of(error, explain);
                let on_device = ran.err().map(stop).transpose().with_context(failed)?;
                let ran = compare::interpret(image.words(), &layout, &mut reference, &launch);
                let on_interpreter = (ran.err().map(stop).transpose())
                    .with_context(|| format!("{name} failed on the interpreter"))?;
                Some(Comparison::new(
                    on_device.map_or(Ok(&memory), Err),
                    on_interpreter.map_or(Ok(&reference), Err),
                    &outputs,
                    Liberties { fast: self.device.fast, unchecked: self.unchecked },
                ))
            }
        };
        let is_good = comparison.as_ref().is_none_or(Comparison::agrees);
        if is_good {
            let mut encoded = Vec::new();
            for (((spec, buffer), array), slot) in
                self.arguments.iter().zip(buffers).zip(arrays).zip(metadata.explicit_arguments())
            {
                if let Some((path, buffer)) = spec.output().zip(buffer) {
                    let (bytes, declared) = (memory.bytes(buffer), slot.type_name.as_deref());
                    encoded.push((path, npy::encode(path, bytes, array, declared)));
                }
            }
            files::write_all(encoded.iter().map(|(path, bytes)| (*path, &**bytes)))?;
        }
        let lost = layout.optimizations.without(shader.layout().optimizations);
        report(format, &name, device.name(), (&shader, lost), run_time, comparison)?;
        Ok(Outcome::done_if(is_good))
    }

    /// An output has the type of the array that it came from, or else the one that is declared.
    fn outputs(
        &self,
        metadata: &KernelMetadata,
        buffers: &[Option<Buffer>],
        arrays: &[Option<Array>],
    ) -> Vec<Output<'_>> {
        let given = self.arguments.iter().zip(buffers).zip(arrays);
        let each = (1..).zip(metadata.explicit_arguments()).zip(given);
        each.filter_map(|((argument, slot), ((spec, &buffer), array))| {
            let declared = || Element::of_type(slot.type_name.as_ref()?);
            let element = array.as_ref().map(|array| array.element).or_else(declared);
            Some(Output { argument, path: spec.output()?, buffer: buffer?, element })
        })
        .collect()
    }

    /// Bytes are passed as they are, since a kernel may mean to read them as another type. But
    /// NumPy's default types are wider than most kernels', and that slip should not be silent.
    fn warn_of_types(&self, metadata: &KernelMetadata, arrays: &[Option<Array>]) {
        let given = self.arguments.iter().zip(arrays);
        for ((number, slot), (spec, array)) in (1..).zip(metadata.explicit_arguments()).zip(given) {
            if let Some(name) = &slot.type_name
                && name.ends_with('*') == array.is_some()
                && let Some(given) = array.as_ref().map(|array| array.element).or(spec.element())
                && Element::of_type(name).is_some_and(|declared| given.is_misread_as(declared))
            {
                eprintln!(
                    "warning: argument {number} is declared {name} and given as {given}; its bytes are not converted"
                );
            }
        }
    }

    /// Finds before the run what would lose its results afterwards.
    fn check_outputs(&self) -> anyhow::Result<()> {
        let mut seen = Vec::new();
        for path in self.arguments.iter().filter_map(Spec::output) {
            keep_source(&self.file, path)?;
            ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
            let whole = std::path::absolute(path)?;
            let has_folder = whole.parent().is_some_and(|folder| folder.is_dir());
            ensure!(has_folder, "cannot write {}: its folder does not exist", path.display());
            let is_stream = path.exists() && !path.is_file();
            ensure!(
                is_stream || !seen.contains(&whole),
                "two buffers would be written to {}",
                path.display()
            );
            seen.push(whole);
        }
        Ok(())
    }
}

fn report(
    format: Format,
    kernel: &str,
    device: &str,
    (shader, lost): (&Shader, Optimizations),
    run_time: Option<Duration>,
    comparison: Option<Comparison>,
) -> anyhow::Result<()> {
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    let [translate, compile] = [shader.translate_time, shader.compile_time].map(milliseconds);
    let (program, run) = (shader.program(), run_time.map(milliseconds));
    let mut out = output::stdout();
    match format {
        Format::Json => {
            let mut report = json!({
                "device": device, "translate_ms": translate, "compile_ms": compile, "run_ms": run,
                "mapping": mapping_name(program), "why_exact": program.why_exact(),
                "lost_bets": Vec::from_iter(lost.iter().map(|bet| bet.to_string())),
            });
            if let Some(comparison) = comparison {
                report["compare"] = serde_json::to_value(comparison)?;
            }
            output::json_line(&mut out, &report)?;
        }
        Format::Text => {
            match run {
                Some(run) => writeln!(
                    out,
                    "{kernel} ran on {device} in {run:.3} ms (translated in {translate:.1} ms, compiled in {compile:.1} ms)"
                )?,
                None => writeln!(out, "{kernel} failed on {device}")?,
            }
            comparison.iter().try_for_each(|comparison| write!(out, "{comparison}"))?;
        }
    }
    Ok(out.flush()?)
}
