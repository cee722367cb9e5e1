//! Scene files, which describe a [`Frame`]. `docs/scenes.md` has the format. This serves wavelift's own
//! tools, and may change in any release.

mod items;
mod passes;
mod shaders;
mod textures;
mod values;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use wavelift_objects::CodeObject;
use wavelift_translator::Target;

pub use self::items::{BufferItem, Item};
pub use self::passes::{PassEntry, TargetEntry};
pub use self::shaders::{ShaderEntry, stage_layout};
pub use self::textures::{ImageItem, SamplerItem, TextureEntry};
pub use self::values::Word;
use crate::Error;
use crate::draw::{Frame, Space};

/// The version of the format.
pub const VERSION: u32 = 1;

/// A scene has at most so many textures, buffers and passes of each.
const MAX_ENTRIES: usize = 4096;

/// Where the files that a scene names come from. An error has the file's name.
pub trait Files {
    /// Raw bytes, or the elements of an array or the texels of a picture.
    fn data(&self, name: &str) -> Result<Vec<u8>, String>;

    /// A code object. Assembly and raw code need the target and the lanes of a wave.
    fn code(
        &self,
        name: &str,
        target: Option<&str>,
        is_raw: bool,
        lanes: Option<u32>,
    ) -> Result<Arc<CodeObject>, String>;
}

/// A scene file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub struct Scene {
    pub version: u32,
    pub target: Option<String>,
    pub address_high: Option<Word>,
    #[serde(default)]
    pub textures: BTreeMap<String, TextureEntry>,
    #[serde(default)]
    pub buffers: BTreeMap<String, Vec<Item>>,
    pub passes: Vec<PassEntry>,
    pub output: Option<String>,
}

/// Says where in the scene a problem is.
fn within<T>(place: impl std::fmt::Display, outcome: Result<T, Error>) -> Result<T, Error> {
    outcome.map_err(|error| match error {
        Error::Usage(why) => Error::Usage(format!("{place}: {why}")),
        Error::Unmodelled(why) => Error::Unmodelled(format!("{place}: {why}")),
        other => other,
    })
}

fn wrong<T>(why: impl Into<String>) -> Result<T, Error> {
    Err(Error::Usage(why.into()))
}

/// The message for a name that is none of some.
fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let known = Vec::from_iter(known);
    let rest = if known.is_empty() {
        "there is none".into()
    } else {
        format!("there are {}", known.join(", "))
    };
    Error::Usage(format!("`{name}` is no {what}; {rest}"))
}

impl Scene {
    /// Reads the files, and lays everything out.
    pub fn build(&self, files: &dyn Files) -> Result<Frame, Error> {
        if self.version != VERSION {
            return wrong(format!(
                "its version is {}, and this release reads {VERSION}",
                self.version
            ));
        } else if self.passes.is_empty()
            || [self.passes.len(), self.textures.len(), self.buffers.len()]
                .iter()
                .any(|&it| it > MAX_ENTRIES)
        {
            return wrong(format!(
                "a scene has a pass, and at most {MAX_ENTRIES} of those, of textures and of buffers"
            ));
        }
        let space = Space::new(self.address_high.map_or(1, |it| it.0))?;
        let mut frame =
            Frame { target: self.target(files)?, space, textures: Vec::new(), passes: Vec::new() };
        for (name, entry) in &self.textures {
            let texture =
                entry.build(name, frame.space.texture_address(frame.textures.len()), files);
            frame.textures.push(within(format_args!("texture `{name}`"), texture)?);
        }
        // Buffers may point to each other, so all get their places first.
        let mut all = Vec::new();
        for (name, items) in &self.buffers {
            let laid = within(format_args!("buffer `{name}`"), items::lay_out(items, files))?;
            all.push((name, frame.space.reserve(name, laid.bytes.len() as u64)?, laid));
        }
        for (name, place, laid) in all {
            let bytes = within(format_args!("buffer `{name}`"), laid.finish(&frame))?;
            frame.space.write(place.start, &bytes);
        }
        for (number, entry) in (1..).zip(&self.passes) {
            let pass = within(format_args!("pass {number}"), entry.build(&mut frame, files))?;
            frame.passes.push(pass);
        }
        Ok(frame)
    }

    /// The scene's own, or else that of its first shader's file.
    fn target(&self, files: &dyn Files) -> Result<Target, Error> {
        let first = self.passes.iter().flat_map(PassEntry::shaders).next();
        let name = match (&self.target, first) {
            (Some(name), _) => name.clone(),
            (None, Some((_, it))) => it.object(None, files)?.target().processor.clone(),
            (None, None) => return wrong("there is no shader"),
        };
        name.parse::<Target>().or_else(|error| wrong(error.to_string()))
    }

    /// The name of the texture that is the picture: the scene's choice, or else the first target of the
    /// last pass that has one.
    pub fn output(&self) -> Option<&str> {
        let first = self.passes.iter().rev().find_map(|it| it.targets.first());
        self.output.as_deref().or(first.map(|it| it.resolve.as_deref().unwrap_or(&it.texture)))
    }
}

impl Frame {
    /// The place of a texture.
    pub fn texture(&self, name: &str) -> Result<usize, Error> {
        let place = self.textures.iter().position(|it| it.name == name);
        place.ok_or_else(|| unknown("texture", name, self.textures.iter().map(|it| &*it.name)))
    }

    /// The addresses of a buffer, from an offset on.
    pub fn buffer(&self, name: &str, offset: u32) -> Result<std::ops::Range<u64>, Error> {
        let place =
            self.space.find(name).ok_or_else(|| Error::Usage(format!("`{name}` is no buffer")))?;
        match place.start + u64::from(offset) {
            start if start <= place.end => Ok(start..place.end),
            _ => wrong(format!(
                "`{name}` has only {} bytes, and no offset {offset}",
                place.end - place.start
            )),
        }
    }
}
