//! From a guest's descriptors to the host's views and samplers, as an emulator would go.

use wavelift_translator::{
    Dimension, ImageBinding, Sampler, SamplerBinding, Target, TexelFormat, View, ViewType,
};

use super::Texture;
use crate::vulkan::{SamplerSpec, ViewSpec};

/// The selector of a texel's first component.
const X: u32 = 4;

/// The view that a module needs. The error completes a sentence about the descriptor.
pub(super) fn view(
    target: Target,
    textures: &[Texture],
    it: &ImageBinding,
    words: &[u32; 8],
) -> Result<ViewSpec, String> {
    let mut view = View::read(target, words)?;
    if view.dimension.is_multisampled() && view.levels.start > 0 {
        return Err("it has a first level, and several samples".into());
    }
    if let Some(level) = it.level {
        view.levels = view.levels.start + level..view.levels.end.min(view.levels.start + level + 1);
    }
    if let Some(format) = TexelFormat::ALL.iter().find(|row| Some(row.vulkan) == it.format) {
        (view.format, view.selectors) = (*format, [0, 1, 2, 3].map(|at| X + at));
    } else if view
        .selectors
        .iter()
        .any(|&it| it > 1 && !(X..X + view.format.channels).contains(&it))
    {
        return Err(format!(
            "its DST_SEL names a component that {} does not have",
            view.format.name
        ));
    }
    let spec = of_texture(textures, view, it.view_type, it.is_storage)?;
    if it.is_compared && !textures[spec.texture].is_depth {
        return Err(format!(
            "it is compared with, and `{}` has no depth format",
            textures[spec.texture].name
        ));
    }
    Ok(spec)
}

/// The type of view that shows all of a descriptor's image.
pub(super) fn whole_type(view: &View, is_storage: bool) -> ViewType {
    match (view.dimension, view.dimension.axes(), view.dimension.has_layers()) {
        (Dimension::Cube, ..) if !is_storage && view.layers.len() > 6 => ViewType::CubeArray,
        (Dimension::Cube, ..) if !is_storage => ViewType::Cube,
        (_, 1, false) => ViewType::D1,
        (_, 1, true) => ViewType::D1Array,
        (_, 2, false) => ViewType::D2,
        (_, 2, true) => ViewType::D2Array,
        _ => ViewType::D3,
    }
}

pub(super) fn of_texture(
    textures: &[Texture],
    mut view: View,
    view_type: ViewType,
    is_storage: bool,
) -> Result<ViewSpec, String> {
    let texture = textures.iter().position(|it| it.view.address == view.address);
    let texture =
        texture.ok_or_else(|| format!("its address, {:#x}, is no texture's", view.address))?;
    let (Texture { name, view: whole, is_depth, .. }, first) =
        (&textures[texture], view.layers.start);
    match view_type {
        ViewType::D1Array | ViewType::D2Array => {}
        ViewType::Cube => view.layers.end = first + 6,
        ViewType::CubeArray => view.layers.end -= view.layers.len() as u32 % 6,
        _ => view.layers.end = first + 1,
    }
    let is_cube = matches!(view_type, ViewType::Cube | ViewType::CubeArray);
    let bits = |it: TexelFormat| (it.bytes, it.block(), (it.block() > 1).then(|| &it.name[..3]));
    let misfits = [
        (
            view.dimension.axes() != whole.dimension.axes()
                || is_cube && whole.dimension != Dimension::Cube,
            "type",
        ),
        (view.size != whole.size, "size"),
        (view.samples != whole.samples, "count of samples"),
        (view.levels.is_empty() || view.levels.end > whole.levels.end, "levels"),
        (view.layers.is_empty() || view.layers.end > whole.layers.end, "layers"),
        (
            bits(view.format) != bits(whole.format)
                || *is_depth && (is_storage || view.format != whole.format),
            "format",
        ),
    ];
    match misfits.into_iter().find(|it| it.0) {
        Some((_, what)) => {
            Err(format!("the texture `{name}` does not have the {what} that the descriptor says"))
        }
        None => Ok(ViewSpec { texture, view, view_type, is_storage }),
    }
}

/// The sampler that a module needs, where it samples views of these types.
pub(super) fn sampler(
    target: Target,
    it: &SamplerBinding,
    words: &[u32; 8],
    views: &[ImageBinding],
) -> Result<SamplerSpec, String> {
    let sampler = Sampler::read(target, &[words[0], words[1], words[2], words[3]])?;
    let has =
        |types: &[ViewType]| views.iter().any(|it| !it.is_storage && types.contains(&it.view_type));
    let is_apart = |it| it != sampler.min_filter || it != sampler.mag_filter;
    if sampler.has_seams && has(&[ViewType::Cube, ViewType::CubeArray]) {
        return Err("it has DISABLE_CUBE_WRAP, and Vulkan's cubes have no seams".into());
    } else if sampler.depth_filter.is_some_and(is_apart) && has(&[ViewType::D3]) {
        return Err(
            "its Z_FILTER differs from its other filters, and Vulkan has one for all axes".into()
        );
    }
    let SamplerBinding { compares, is_unnormalized, is_integer, .. } = *it;
    Ok(SamplerSpec { sampler: Sampler { is_unnormalized, ..sampler }, compares, is_integer })
}
