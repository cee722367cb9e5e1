//! Passes, and their state.

use serde::Deserialize;

use super::values::{self, choose, numbered};
use super::{Files, ShaderEntry, within, wrong};
use crate::Error;
use crate::draw::{Attachment, Draw, Frame, Pass, StageKind, Work};

/// In the order of `VkBlendFactor`.
const FACTORS: [&str; 10] = [
    "zero",
    "one",
    "source",
    "one_minus_source",
    "destination",
    "one_minus_destination",
    "source_alpha",
    "one_minus_source_alpha",
    "destination_alpha",
    "one_minus_destination_alpha",
];
/// And of `VkPrimitiveTopology`.
const TOPOLOGIES: [&str; 6] =
    ["points", "lines", "line_strip", "triangles", "triangle_strip", "triangle_fan"];

/// A draw or a dispatch.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub struct PassEntry {
    pub vertex: Option<ShaderEntry>,
    pub fragment: Option<ShaderEntry>,
    pub compute: Option<ShaderEntry>,
    pub grid: Option<[u32; 3]>,
    pub vertices: Option<u32>,
    pub instances: Option<u32>,
    pub indices: Option<IndexEntry>,
    pub topology: Option<String>,
    pub cull: Option<String>,
    pub front: Option<String>,
    #[serde(default)]
    pub targets: Vec<TargetEntry>,
    pub depth: Option<DepthEntry>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IndexEntry {
    buffer: String,
    bits: u32,
}

/// A colour target.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub struct TargetEntry {
    pub texture: String,
    pub blend: Option<[String; 2]>,
    pub resolve: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DepthEntry {
    texture: String,
    compare: Option<String>,
    write: Option<bool>,
}

impl PassEntry {
    pub(super) fn shaders(&self) -> impl Iterator<Item = (StageKind, &ShaderEntry)> {
        let all = [
            (StageKind::Vertex, &self.vertex),
            (StageKind::Fragment, &self.fragment),
            (StageKind::Compute, &self.compute),
        ];
        all.into_iter().filter_map(|(kind, it)| Some((kind, it.as_ref()?)))
    }

    pub(super) fn build(&self, frame: &mut Frame, files: &dyn Files) -> Result<Pass, Error> {
        let states = [&self.topology, &self.cull, &self.front];
        let draws = self.vertex.is_some()
            || self.fragment.is_some()
            || self.vertices.or(self.instances).is_some()
            || self.indices.is_some()
            || self.depth.is_some()
            || !self.targets.is_empty()
            || states.iter().any(|it| it.is_some());
        let work = match (&self.compute, self.grid, &self.vertex) {
            (Some(_), Some(grid), _) if !draws => Work::Dispatch(grid),
            (None, None, Some(_)) => Work::Draw(self.draw(frame)?),
            _ => {
                return wrong(
                    "it has either `compute` and `grid`, or `vertex` and what a draw takes",
                );
            }
        };
        let shaders = self.shaders().map(|(kind, it)| {
            within(
                format_args!("the {} shader", kind.name()),
                it.build((kind, self.grid), frame, files),
            )
        });
        Ok(Pass { shaders: shaders.collect::<Result<_, _>>()?, work, foreign: None })
    }

    fn draw(&self, frame: &Frame) -> Result<Draw, Error> {
        let indices = self.indices.as_ref().map(|it| match it.bits {
            16 | 32 => Ok((frame.buffer(&it.buffer, 0)?, it.bits / 8)),
            other => wrong(format!("an index has 16 or 32 bits, not {other}")),
        });
        let indices = indices.transpose()?;
        let listed =
            indices.as_ref().map(|(place, bytes)| (place.end - place.start) as u32 / bytes);
        let vertices = match (self.vertices, listed) {
            (Some(count), Some(listed)) if count > listed => {
                return wrong(format!("it draws {count} vertices, and has {listed} indices"));
            }
            (Some(count), _) | (None, Some(count)) => count,
            (None, None) => return wrong("it has neither `vertices` nor `indices`"),
        };
        let depth = self.depth.as_ref().map(|it| {
            let comparison = values::comparison(it.compare.as_deref().unwrap_or("less"))?;
            Ok::<_, Error>((frame.texture(&it.texture)?, comparison, it.write.unwrap_or(true)))
        });
        let windings = [("counter_clockwise", false), ("clockwise", true)];
        let draw = Draw {
            vertices,
            instances: self.instances.unwrap_or(1),
            indices,
            topology: numbered(
                "topology",
                self.topology.as_deref().unwrap_or("triangles"),
                &TOPOLOGIES,
            )?,
            cull: numbered(
                "side to cull",
                self.cull.as_deref().unwrap_or("none"),
                &["none", "front", "back"],
            )?,
            is_clockwise: choose(
                "winding",
                self.front.as_deref().unwrap_or(windings[0].0),
                &windings,
            )?,
            targets: self.targets.iter().map(|it| it.build(frame)).collect::<Result<_, _>>()?,
            depth: depth.transpose()?,
        };
        if self.fragment.is_none() && !draw.targets.is_empty() {
            return wrong("it has targets, and no fragment shader to colour them");
        }
        check_attachments(frame, &draw).map(|()| draw)
    }
}

impl TargetEntry {
    fn build(&self, frame: &Frame) -> Result<Attachment, Error> {
        let factor = |name: &String| numbered("blend factor", name, &FACTORS);
        let blend = self
            .blend
            .as_ref()
            .map(|[source, destination]| Ok::<_, Error>([factor(source)?, factor(destination)?]));
        let resolve = self.resolve.as_deref().map(|name| frame.texture(name));
        Ok(Attachment {
            texture: frame.texture(&self.texture)?,
            blend: blend.transpose()?,
            resolve: resolve.transpose()?,
        })
    }
}

fn check_attachments(frame: &Frame, draw: &Draw) -> Result<(), Error> {
    let colors = draw.targets.iter().map(|it| (it.texture, false));
    let all = Vec::from_iter(colors.chain(draw.depth.map(|it| (it.0, true))));
    let Some(first) = all.first().map(|it| &frame.textures[it.0]) else {
        return wrong("a draw needs a target or a depth");
    };
    for (place, &(texture, is_depth)) in all.iter().enumerate() {
        let (it, what) = (&frame.textures[texture], if is_depth { "depths" } else { "colours" });
        if it.is_depth != is_depth || !it.is_flat() {
            return wrong(format!("`{}` is no plain 2D texture of {what}", it.name));
        } else if (it.view.size, it.view.samples) != (first.view.size, first.view.samples) {
            return wrong(format!(
                "`{}` and `{}` differ in their size or their samples",
                first.name, it.name
            ));
        } else if all[..place].iter().any(|other| other.0 == texture) {
            return wrong(format!("`{}` is a target twice", it.name));
        }
    }
    for (place, it) in draw.targets.iter().enumerate() {
        let (from, Some(to)) =
            (&frame.textures[it.texture], it.resolve.map(|it| &frame.textures[it]))
        else {
            continue;
        };
        let is_like = (to.view.size, to.view.format, to.view.samples)
            == (from.view.size, from.view.format, 1);
        let is_taken = draw.targets[..place].iter().any(|other| other.resolve == it.resolve);
        if from.view.samples == 1 || !is_like || !to.is_flat() || to.is_depth || is_taken {
            return wrong(format!(
                "`{}` needs several samples, and `{}` to be its own copy with one",
                from.name, to.name
            ));
        }
    }
    Ok(())
}
