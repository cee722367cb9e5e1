//! The scene that `render` draws: a file's, or the plain one of a code object.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use wavelift_objects::{Abi, CodeObject};
use wavelift_runner::Error;
use wavelift_runner::draw::Frame;
use wavelift_runner::scene::{
    Files, PassEntry, Scene, ShaderEntry, TargetEntry, TextureEntry, VERSION,
};

use wavelift_translator::StageRegisters;

use super::picture;
use crate::input::{InputOptions, Lanes, read_text};
use crate::running::device::failure;
use crate::running::exec::json::check_keys;
use crate::running::run::npy;

const MAX_SCENE_BYTES: u64 = 64 << 20;
const MAX_DATA_BYTES: u64 = 4 << 30;

pub struct Source {
    scene: Scene,
    /// `None` for a code object.
    path: Option<PathBuf>,
    options: InputOptions,
    read: RefCell<Vec<PathBuf>>,
}

impl Source {
    pub fn open(
        path: &Path,
        options: &InputOptions,
        vertices: Option<u32>,
        size: Option<[u32; 2]>,
    ) -> anyhow::Result<Self> {
        let is_scene = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        let mut scene = if is_scene {
            let is_plain =
                vertices.is_none() && size.is_none() && !options.raw && options.wave.is_none();
            ensure!(
                is_plain,
                "--vertices, --size, --raw and --wave are for a code object; a scene says those itself"
            );
            parse(path).with_context(|| format!("cannot read {}", path.display()))?
        } else {
            plain_scene(path, options, vertices.unwrap_or(3), size.unwrap_or([256; 2]))?
        };
        if let Some(asked) = options.target.as_ref().map(|it| &it.processor) {
            let stated = scene.target.get_or_insert_with(|| asked.clone());
            ensure!(
                stated.eq_ignore_ascii_case(asked),
                "{} is for {stated}, and not for {asked}",
                path.display()
            );
        }
        let (options, read) = (options.clone(), vec![path.into()].into());
        Ok(Source { scene, path: is_scene.then(|| path.into()), options, read })
    }

    /// With the place of the texture that is the picture.
    pub fn frame(&self) -> anyhow::Result<(Frame, usize)> {
        let built = self.scene.build(self).and_then(|frame| {
            let name = self.scene.output().ok_or_else(|| {
                Error::Usage("no pass has a target, so `output` has to name a texture".into())
            })?;
            frame.texture(name).map(|shown| (frame, shown))
        });
        built.map_err(|error| match (&self.path, error) {
            (Some(path), error) => failure(error).context(path.display().to_string()),
            // The user wrote no pass.
            (None, Error::Usage(why)) => anyhow!(why.replacen("pass 1: ", "", 1)),
            (None, Error::Unmodelled(why)) => {
                failure(Error::Unmodelled(why.replacen("pass 1: ", "", 1)))
            }
            (None, error) => failure(error),
        })
    }

    /// The files that have been read.
    pub fn read(&self) -> Vec<PathBuf> {
        self.read.borrow().clone()
    }

    /// Names count from the scene's folder.
    fn locate(&self, name: &str) -> PathBuf {
        let path = self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(name);
        self.read.borrow_mut().push(path.clone());
        path
    }
}

fn parse(path: &Path) -> anyhow::Result<Scene> {
    let text = read_text(path, MAX_SCENE_BYTES)?;
    check_keys(&text)?;
    // A later version may have keys that this one lacks.
    let stated = serde_json::from_str::<serde_json::Value>(&text)?["version"].as_u64();
    ensure!(
        stated.is_none_or(|it| it == u64::from(VERSION)),
        "its version is {}, and this release reads {VERSION}",
        stated.unwrap_or(0)
    );
    Ok(serde_json::from_str(&text)?)
}

fn plain_scene(
    path: &Path,
    options: &InputOptions,
    vertices: u32,
    size: [u32; 2],
) -> anyhow::Result<Scene> {
    let object = options.open(path)?.object(0)?;
    ensure!(
        object.abi() == Abi::Pal,
        "{} is no PAL code object; a scene file can give other code its registers",
        path.display()
    );
    let registers = StageRegisters::from_iter(object.pipeline()?.registers);
    let file = path.to_str().context("the file's name is not UTF-8")?.to_owned();
    let shader = ShaderEntry { file, wave: options.wave.map(|it| it as u32), ..Default::default() };
    let format = registers.color_format(0).unwrap_or("rgba32_float").into();
    let pass = PassEntry {
        vertex: Some(shader.clone()),
        fragment: Some(shader),
        vertices: Some(vertices),
        targets: vec![TargetEntry { texture: "target".into(), ..Default::default() }],
        ..Default::default()
    };
    let textures =
        [("target".into(), TextureEntry { format, size: size.into(), ..Default::default() })]
            .into();
    Ok(Scene { version: VERSION, textures, passes: vec![pass], ..Default::default() })
}

impl Files for Source {
    fn data(&self, name: &str) -> Result<Vec<u8>, String> {
        let path = self.locate(name);
        let read = || {
            let found = fs::metadata(&path)?;
            ensure!(
                found.is_file() && found.len() <= MAX_DATA_BYTES,
                "it is no plain file of at most {} GiB",
                MAX_DATA_BYTES >> 30
            );
            match fs::read(&path)? {
                bytes if npy::is_named(&path) => Ok(npy::decode(bytes)?.1),
                bytes if picture::is_named(&path) => Ok(picture::decode_png(&bytes)?.1),
                bytes => Ok(bytes),
            }
        };
        read().map_err(|error: anyhow::Error| format!("cannot read {}: {error:#}", path.display()))
    }

    fn code(
        &self,
        name: &str,
        target: Option<&str>,
        raw: bool,
        lanes: Option<u32>,
    ) -> Result<Arc<CodeObject>, String> {
        let open = || {
            let target = self
                .options
                .target
                .clone()
                .map_or_else(|| target.map(str::parse).transpose(), |it| Ok(Some(it)))?;
            // With no register to say otherwise, a wave has 64 lanes.
            let wave = Some(if lanes == Some(32) { Lanes::Wave32 } else { Lanes::Wave64 });
            InputOptions { target, raw, wave }.open(&self.locate(name))?.object(0)
        };
        open().map_err(|error: anyhow::Error| format!("{error:#}"))
    }
}
