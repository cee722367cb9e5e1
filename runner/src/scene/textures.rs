//! Textures, and the descriptors of their views and of samplers.

use serde::Deserialize;
use wavelift_translator::{Border, Dimension, Filter, Sampler, View, Wrap};

use super::values::{self, choose};
use super::{Files, wrong};
use crate::Error;
use crate::draw::{Contents, Frame, Texture};

/// What a descriptor can hold.
const MAX_SIZE: u32 = 1 << 14;
const MAX_LAYERS: u32 = 1 << 13;
const MAX_BYTES: u64 = 1 << 32;

fn dimension(name: &str, samples: u32) -> Result<Dimension, Error> {
    use Dimension::*;
    let all = [
        ("1d", D1),
        ("2d", D2),
        ("3d", D3),
        ("cube", Cube),
        ("1d_array", D1Array),
        ("2d_array", D2Array),
    ];
    match (choose("type", name, &all)?, samples) {
        (it, 1) => Ok(it),
        (D2, 2 | 4 | 8 | 16) => Ok(D2Multisampled),
        (D2Array, 2 | 4 | 8 | 16) => Ok(D2MultisampledArray),
        _ => wrong(format!("no texture of the type {name} has {samples} samples")),
    }
}

/// A texture.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub struct TextureEntry {
    pub format: String,
    pub size: Vec<u32>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub levels: Option<u32>,
    pub layers: Option<u32>,
    pub samples: Option<u32>,
    pub file: Option<String>,
    pub clear: Option<Vec<f64>>,
}

impl TextureEntry {
    pub(super) fn build(
        &self,
        name: &str,
        address: u64,
        files: &dyn Files,
    ) -> Result<Texture, Error> {
        let depth = [("d32_float", "r32_float"), ("d16_unorm", "r16_unorm")];
        let depth = depth.into_iter().find(|it| it.0.eq_ignore_ascii_case(&self.format));
        let format = values::format(depth.map_or(&self.format, |it| it.1))?;
        let usual = match (self.size.len(), self.layers) {
            (1, None) => "1d",
            (1, Some(_)) => "1d_array",
            (3, _) => "3d",
            (_, None) => "2d",
            (_, Some(_)) => "2d_array",
        };
        let samples = self.samples.unwrap_or(1);
        let dimension = dimension(self.kind.as_deref().unwrap_or(usual), samples)?;
        let is_cube = dimension == Dimension::Cube;
        let size = [0, 1, 2].map(|axis| self.size.get(axis).copied().unwrap_or(1));
        let (levels, layers) =
            (self.levels.unwrap_or(1), self.layers.unwrap_or(if is_cube { 6 } else { 1 }));
        let most_levels =
            if samples > 1 { 1 } else { size.into_iter().fold(1, u32::max).ilog2() + 1 };
        let most_layers = if dimension.has_layers() { MAX_LAYERS } else { 1 };
        if self.size.len() != dimension.axes() || size.iter().any(|it| !(1..=MAX_SIZE).contains(it))
        {
            return wrong(format!(
                "its size has {} numbers, each from 1 to {MAX_SIZE}",
                dimension.axes()
            ));
        } else if !(1..=most_levels).contains(&levels) || !(1..=most_layers).contains(&layers) {
            return wrong(format!(
                "it can have 1 to {most_levels} levels, and 1 to {most_layers} layers"
            ));
        } else if is_cube && (size[0] != size[1] || layers % 6 != 0) {
            return wrong("a cube is square, and has six layers or a multiple of that");
        }
        let view = View {
            address,
            dimension,
            format,
            size,
            levels: 0..levels,
            layers: 0..layers,
            samples,
            selectors: format.selectors(),
        };
        let mut texture = Texture {
            name: name.into(),
            view,
            is_depth: depth.is_some(),
            start: Contents::Texels(Vec::new()),
        };
        let bytes: u64 = (0..levels).map(|level| texture.bytes(level)).sum();
        if bytes * u64::from(samples) > MAX_BYTES {
            return wrong(format!("it takes more than the limit of {} GiB", MAX_BYTES >> 30));
        }
        texture.start = self.contents(&texture, bytes, files)?;
        Ok(texture)
    }

    fn contents(
        &self,
        texture: &Texture,
        bytes: u64,
        files: &dyn Files,
    ) -> Result<Contents, Error> {
        match (&self.file, self.clear.as_deref()) {
            (Some(_), Some(_)) => wrong("it has both a file and a colour to clear it to"),
            (Some(_), _) if texture.view.samples > 1 => {
                wrong("with several samples it can only be cleared")
            }
            (Some(file), _) => match files.data(file).or_else(wrong)? {
                texels if texels.len() as u64 == bytes => Ok(Contents::Texels(texels)),
                texels => {
                    wrong(format!("its levels take {bytes} bytes, and {file} has {}", texels.len()))
                }
            },
            (None, _) if texture.view.format.block() > 1 => wrong("a compressed one needs a file"),
            (None, Some(values)) if values.len() > 4 => wrong("`clear` has at most four numbers"),
            (None, values) => {
                let values = values.unwrap_or(if texture.is_depth { &[1.0] } else { &[] });
                Ok(Contents::Clear([0, 1, 2, 3].map(|at| values.get(at).copied().unwrap_or(0.0))))
            }
        }
    }
}

/// An image's descriptor.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub struct ImageItem {
    pub texture: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub format: Option<String>,
    pub levels: Option<[u32; 2]>,
    pub layers: Option<[u32; 2]>,
    pub swizzle: Option<String>,
}

impl ImageItem {
    /// What it shows of its texture.
    pub fn view(&self, frame: &Frame) -> Result<View, Error> {
        let mut view = frame.textures[frame.texture(&self.texture)?].view.clone();
        if let Some(name) = &self.kind {
            view.dimension = dimension(name, view.samples)?;
        }
        if let Some(name) = &self.format {
            view.format = values::format(name)?;
        }
        for (given, range, what) in
            [(self.levels, &mut view.levels, "levels"), (self.layers, &mut view.layers, "layers")]
        {
            match given {
                Some([first, last]) if first <= last && last < range.end => {
                    *range = first..last + 1
                }
                Some(_) => {
                    return wrong(format!(
                        "`{}` has the {what} from 0 to {}",
                        self.texture,
                        range.end - 1
                    ));
                }
                None => {}
            }
        }
        let selector =
            |letter: char| Some([0, 1, 4, 5, 6, 7]["01rgba".find(letter.to_ascii_lowercase())?]);
        view.selectors = match &self.swizzle {
            None => view.format.selectors(),
            Some(text) => {
                match text.chars().map(selector).collect::<Option<Vec<_>>>().map(TryInto::try_into)
                {
                    Some(Ok(all)) => all,
                    _ => {
                        return wrong(format!(
                            "a swizzle is four of r, g, b, a, 0 and 1, and not `{text}`"
                        ));
                    }
                }
            }
        };
        Ok(view)
    }
}

/// A sampler's descriptor.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub struct SamplerItem {
    pub filter: Option<String>,
    pub min_filter: Option<String>,
    pub mip_filter: Option<String>,
    pub wrap: Option<String>,
    pub wrap_v: Option<String>,
    pub wrap_w: Option<String>,
    pub lods: Option<[f32; 2]>,
    #[serde(default)]
    pub bias: f32,
    pub anisotropy: Option<u32>,
    pub compare: Option<String>,
    pub border: Option<String>,
    #[serde(default)]
    pub unnormalized: bool,
}

impl SamplerItem {
    /// With the defaults filled in.
    pub fn sampler(&self) -> Result<Sampler, Error> {
        let filters = [("nearest", Filter::Nearest), ("linear", Filter::Linear)];
        let filter = |name: &Option<String>| {
            name.as_deref().map(|it| choose("filter", it, &filters)).transpose()
        };
        let wraps = [
            ("repeat", Wrap::Repeat),
            ("mirror", Wrap::MirroredRepeat),
            ("clamp", Wrap::ClampToEdge),
            ("mirror_once", Wrap::MirrorClampToEdge),
            ("border", Wrap::ClampToBorder),
        ];
        let wrap = |name: &Option<String>| {
            choose("wrap", name.as_deref().or(self.wrap.as_deref()).unwrap_or("repeat"), &wraps)
        };
        let borders = [
            ("transparent", Border::TransparentBlack),
            ("black", Border::OpaqueBlack),
            ("white", Border::OpaqueWhite),
        ];
        let mag_filter = filter(&self.filter)?.unwrap_or(Filter::Nearest);
        Ok(Sampler {
            wraps: [wrap(&self.wrap)?, wrap(&self.wrap_v)?, wrap(&self.wrap_w)?],
            mag_filter,
            min_filter: filter(&self.min_filter)?.unwrap_or(mag_filter),
            mip_filter: filter(&self.mip_filter)?,
            lods: self.lods.unwrap_or([0.0, 15.0]),
            bias: self.bias,
            anisotropy: self.anisotropy.unwrap_or(1),
            comparison: values::comparison(self.compare.as_deref().unwrap_or("never"))?,
            border: choose("border", self.border.as_deref().unwrap_or("transparent"), &borders)?,
            is_unnormalized: self.unnormalized,
            has_seams: false,
            depth_filter: None,
        })
    }
}
