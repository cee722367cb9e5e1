//! `wavelift render`.

mod picture;
mod report;
mod source;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use serde_json::json;
use wavelift_runner::draw::{Frame, Renderer};
use wavelift_runner::{Error, Image};

use self::picture::Picture;
use self::source::Source;
use super::code::failure_in;
use super::device::{DeviceFlags, failure, parse_seconds};
use super::stages::StageFlags;
use crate::files::{self, keep_source};
use crate::input::InputOptions;
use crate::outcome::{Outcome, explained};
use crate::output::{self, Format};

pub const HELP: &str = "\
Examples:
  wavelift render triangle.o --vertices 3 --size 256x256 -o triangle.png
  wavelift render scene.json -o frame.png --compare reference.png --tolerance 1";

const SCENES: &str =
    "a scene file gives a shader its user data, buffers and textures; see docs/scenes.md";

#[derive(Args)]
pub struct Render {
    /// A PAL code object with a vertex and a fragment shader, or a scene file named *.json
    file: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    /// How many vertices of a code object to draw, as a list of triangles [default: 3]
    #[arg(long, value_name = "N")]
    vertices: Option<u32>,
    /// The size of its target [default: 256x256]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Where to write the picture: a .png, or a .npy of height × width × 4 floats
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also write a scene's texture or buffer. A name that is no .png or .npy gets the bytes as they are
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_saving)]
    save: Vec<(String, PathBuf)>,
    /// Report the pixels that differ from this .png or .npy, and exit 1 if any do
    #[arg(long, value_name = "REFERENCE")]
    compare: Option<PathBuf>,
    /// By how many steps of an 8-bit channel they may differ
    #[arg(long, value_name = "STEPS", default_value = "0", requires = "compare", value_parser = parse_steps)]
    tolerance: f64,
    /// Where to write the picture of the differences [default: OUT with .diff.png for its ending]
    #[arg(long, value_name = "OUT.png", requires = "compare")]
    difference: Option<PathBuf>,
    /// Write each shader's SPIR-V to this folder
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Draw the frame this many times, and report the median time
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Stop a frame after this many seconds
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
    /// Do not check memory accesses
    #[arg(long)]
    unchecked: bool,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    stages: StageFlags,
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let (width, height) = text.split_once(['x', 'X', '×', ',']).unwrap_or_default();
    let both = width.trim().parse().ok().zip(height.trim().parse().ok());
    both.map(<[u32; 2]>::from).ok_or("expected a width and a height, as in 640x480")
}

fn parse_saving(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, path)| (name.into(), path.into())).ok_or("expected NAME=FILE")
}

fn parse_steps(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&steps: &f64| steps >= 0.0)
        .ok_or("expected a number that is not negative")
}

impl Render {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        ensure!(
            picture::is_named(&self.output),
            "cannot write {}: a picture's name ends in .png or .npy",
            self.output.display()
        );
        let reference = self.compare.as_deref().map(Picture::read).transpose()?;
        let difference =
            self.difference.clone().unwrap_or_else(|| self.output.with_extension("diff.png"));
        let source = Source::open(&self.file, &self.input, self.vertices, self.size)?;
        let (mut frame, shown) = source.frame()?;
        let saved = self.save.iter().map(|it| &it.1).chain([&self.output]);
        for path in saved.chain(reference.is_some().then_some(&difference)) {
            source.read().iter().try_for_each(|read| keep_source(read, path))?;
            let is_reference =
                self.compare.as_ref().is_some_and(|it| keep_source(it, path).is_err());
            ensure!(!is_reference, "cannot write {}: it is the reference", path.display());
        }
        for (name, _) in &self.save {
            frame
                .texture(name)
                .map(drop)
                .or_else(|error| frame.buffer(name, 0).map(drop).map_err(|_| error))?;
        }
        for shader in frame.passes.iter_mut().flat_map(|it| &mut it.shaders) {
            shader.layout.checked = !self.unchecked;
            self.device.configure(&mut shader.layout);
        }

        let device = self.device.open()?;
        let mut renderer = Renderer::new(&device, frame).map_err(failure)?;
        let mut times = Vec::new();
        for _ in 0..self.repeat {
            times.push(
                renderer.render(self.timeout).map_err(|error| explain(renderer.frame(), error))?,
            );
        }
        times.sort();
        let picture = Picture::of(&renderer.texels(shown).map_err(failure)?)?;
        let mut outputs = vec![(self.output.clone(), picture.encode(&self.output)?)];
        for (name, path) in &self.save {
            outputs.push((path.clone(), saved_bytes(&renderer, name, path)?));
        }
        let comparison = reference.map(|it| picture.compare(&it, self.tolerance)).transpose()?;
        if let Some(comparison) = &comparison {
            outputs.push((
                difference.clone(),
                comparison.picture.encode(Path::new("difference.png"))?,
            ));
        }
        if let Some(folder) = &self.dump {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
            let path = |it| folder.join(format!("{}.spv", report::name(it)));
            outputs.extend(renderer.translated.iter().map(|it| (path(it), it.module.bytes())));
        }
        for it in &renderer.translated {
            let (stages, words) =
                (self.stages.within(&report::name(it)), &renderer.shader(it).words);
            stages.dump(words, &it.layout, device.profile(), |error| failure(error.into()))?;
        }
        files::write_all(outputs.iter().map(|(path, bytes)| (&**path, &**bytes)))?;

        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let [translate, compile, run] =
            [renderer.translate_time, renderer.compile_time, times[times.len() / 2]]
                .map(milliseconds);
        let (mut out, [width, height]) = (output::report(), picture.size);
        if format == Format::Json {
            let report = json!({
                "device": device.name(), "width": width, "height": height,
                "translate_ms": translate, "compile_ms": compile, "run_ms": run,
                "shaders": Vec::from_iter(renderer.translated.iter().map(report::shader)),
                "comparison": comparison.as_ref().map(|it| it.json(&difference)),
            });
            output::json_line(&mut out, &report)?;
        } else {
            let name = device.name();
            writeln!(
                out,
                "drew {width}x{height} on {name}: {translate:.1} ms to translate, {compile:.1} ms to compile, {run:.3} ms to run"
            )?;
            comparison.iter().try_for_each(|it| it.write(&mut out, &difference))?;
        }
        out.flush()?;
        Ok(Outcome::done_if(comparison.is_none_or(|it| it.differing == 0)))
    }
}

fn saved_bytes(renderer: &Renderer, name: &str, path: &Path) -> anyhow::Result<Vec<u8>> {
    let Ok(texture) = renderer.frame().texture(name) else {
        let (place, memory) =
            (renderer.frame().buffer(name, 0)?, renderer.memory().map_err(failure)?);
        return Ok(super::run::npy::encode(path, memory.contents(&place), None, None).into());
    };
    let texels = renderer.texels(texture).map_err(failure)?;
    if picture::is_named(path) { Picture::of(&texels)?.encode(path) } else { Ok(texels.bytes) }
}

/// As [`failure`], with the instruction in its context.
fn explain(frame: &Frame, error: Error) -> anyhow::Error {
    let Error::InShader { pass, stage, error } = error else { return failure(error) };
    let name = match frame.passes.len() {
        1 => format!("the {stage} shader"),
        _ => format!("the {stage} shader of pass {}", pass + 1),
    };
    let shader = frame.passes[pass].shaders.iter().find(|it| it.kind.name() == stage);
    let image = shader.and_then(|it| Some((it, Image::new(&it.object).ok()?)));
    let is_in_object = |offset: u32| {
        image.as_ref().is_some_and(|(it, _)| u64::from(offset) < it.object.image_size())
    };
    match (*error, &image) {
        (Error::Fault { fault, near }, Some((shader, _))) => {
            let text = super::context::instruction(&shader.words, &shader.layout, fault.offset);
            let reason = format!(
                "in {name}, at offset {:#x}, `{text}`: {}",
                fault.offset,
                Error::Fault { fault, near }
            );
            explained(reason, None, SCENES)
        }
        (error @ Error::Descriptors { .. }, _) => {
            explained(format!("{name}: {error}"), None, SCENES)
        }
        (
            Error::Translation(wavelift_translator::Error::Refused(refused)),
            Some((shader, image)),
        ) if refused.refusals.iter().all(|it| is_in_object(it.offset)) => failure_in(
            image,
            &shader.layout,
            &name,
            wavelift_translator::Error::Refused(refused).into(),
        ),
        (error @ Error::Translation(wavelift_translator::Error::Layout(_)), _) => {
            crate::outcome::not_done(anyhow!("{name}: {error}"))
        }
        (error, _) => failure(error).context(name),
    }
}
