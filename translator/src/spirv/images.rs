//! Images and samplers.

use rustc_hash::FxHashMap;
use spirv::{
    Capability, Decoration, Dim, ImageFormat, ImageOperands, Op as Spv, Scope, StorageClass, Word,
};

use super::memory::{opcode, relaxed};
use super::wave::with_constant;
use super::writer::{Shape, Writer};
use crate::image::TexelFormat;
use crate::ir::{Action, Atomic, Extra, Function, Lod, Node, Op, Sampling, Type};
use crate::lift::Resources;
use crate::{ImageBinding, Number, Reason, SamplerBinding, ViewType};

/// The offsets that every device can add to a sample's coordinates.
const OFFSETS: std::ops::RangeInclusive<i32> = -8..=7;

/// The offsets of a sampling, if they are constant.
fn constant_offsets(function: &Function, node: &Node) -> Option<[i32; 3]> {
    let extras = function.operands::<4>(node.arguments()[1], Op::Vector)?;
    let word = function.as_constant(extras[Extra::Offsets as usize])? as i32;
    Some(
        [0, 1, 2]
            .map(Extra::offset)
            .map(|(start, width)| word << (32 - start - width) >> (32 - width)),
    )
}

/// Only a gather can have other offsets than small constants. The error is an instruction's offset,
/// and why it is refused.
pub(crate) fn check_offsets(function: &Function) -> Result<(), (u32, Reason)> {
    let is_refused = |(_, node): &(_, &Node)| {
        matches!(node.op.action(), Some(Action::Sample(Sampling { has_offset: true, .. }, _)))
            && constant_offsets(function, node)
                .is_none_or(|all| !all.iter().all(|it| OFFSETS.contains(it)))
    };
    let why = Reason::NoMeaning("Vulkan can offset a sample only by constants from -8 to 7");
    function
        .values()
        .find(is_refused)
        .map_or(Ok(()), |(it, _)| Err((function.source(it).offset().unwrap_or(0), why)))
}

/// A variable, and the type of what it holds.
#[derive(Clone, Copy)]
struct Declared {
    variable: Word,
    ty: Word,
}

/// Those that a function still uses, by their places in its [`Resources`].
#[derive(Default)]
pub(super) struct Images {
    pub images: Vec<ImageBinding>,
    pub samplers: Vec<SamplerBinding>,
    views: FxHashMap<u16, (ImageBinding, Declared)>,
    filters: FxHashMap<u16, Declared>,
}

impl Images {
    pub fn new(
        out: &mut Writer,
        function: &Function,
        all: &Resources,
        (set, first): (u32, u32),
    ) -> Self {
        let (mut this, mut bindings) =
            (Images::default(), (0..).map(|it| first.saturating_add(it)));
        let mut declare = |out: &mut Writer, ty| {
            let binding = bindings.next().unwrap_or(first);
            (binding, Declared { variable: out.opaque(ty, [set, binding]), ty })
        };
        for (_, node) in function.values() {
            let Op::Image(access) = node.op else { continue };
            this.views.entry(access.image).or_insert_with(|| {
                let it = all.images[usize::from(access.image)];
                let ty = image_type(out, &it);
                let (binding, declared) = declare(out, ty);
                if it.is_storage {
                    out.decorate(declared.variable, Decoration::Aliased, &[]);
                    out.has_storage_images = true;
                }
                this.images.push(ImageBinding { set, binding, ..it });
                (it, declared)
            });
            if let Some(Sampling { sampler, .. }) = access.action.sampling() {
                this.filters.entry(sampler).or_insert_with(|| {
                    let ty = out.unique_type(Spv::TypeSampler, &[]);
                    let (binding, declared) = declare(out, ty);
                    this.samplers.push(SamplerBinding {
                        set,
                        binding,
                        ..all.samplers[usize::from(sampler)]
                    });
                    declared
                });
            }
        }
        this
    }

    /// `ids` are the node's operands. Without `is_coherent`, no access needs to pass the caches.
    pub fn access(
        &self,
        out: &mut Writer,
        function: &Function,
        node: &Node,
        ids: &[Word],
        is_coherent: bool,
    ) -> Option<Word> {
        let Op::Image(access) = node.op else { return None };
        let (binding, image) = self.views[&access.image];
        let (element, count) = (
            Shape::of(binding.number),
            binding.view_type.axes() + u32::from(binding.view_type.is_array()),
        );
        let (texel, place) =
            (element.times(4), |out: &mut Writer, words| part(out, words, count, Shape::Signed));
        let coherence = |out: &mut Writer, crossing: ImageOperands| {
            let flags = ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::VOLATILE_TEXEL;
            if is_coherent {
                vec![(flags | crossing).bits(), out.u32(Scope::Device as u32)]
            } else {
                vec![flags.bits()]
            }
        };
        let load = |out: &mut Writer| out.typed(Spv::Load, image.ty, &[image.variable]);
        let result = match access.action {
            Action::Fetch => {
                let (flag, last) = match binding.is_multisampled {
                    true => (ImageOperands::SAMPLE, out.component(ids[0], 3)),
                    false => (ImageOperands::LOD, out.component(ids[1], 0)),
                };
                let operands = [
                    load(out),
                    place(out, ids[0]),
                    flag.bits(),
                    out.cast(last, Type::U32, Shape::Signed),
                ];
                out.op(Spv::ImageFetch, texel, &operands)
            }
            Action::Read => {
                let operands = [
                    vec![load(out), place(out, ids[0])],
                    coherence(out, ImageOperands::MAKE_TEXEL_VISIBLE),
                ];
                out.op(Spv::ImageRead, texel, &operands.concat())
            }
            Action::Write => {
                out.when(ids[0], |out| {
                    let operands =
                        vec![load(out), place(out, ids[1]), out.cast(ids[2], Type::Words, texel)];
                    let rest = coherence(out, ImageOperands::MAKE_TEXEL_AVAILABLE);
                    out.effect(Spv::ImageWrite, &[operands, rest].concat());
                });
                return None;
            }
            Action::Atomic(kind) => {
                return Some(out.or_zero(Type::U32, ids[0], |out| {
                    let (ty, operands) = (
                        out.pointer_type(StorageClass::Image, Type::U32),
                        [image.variable, place(out, ids[1]), out.u32(0)],
                    );
                    let mut all = vec![
                        out.typed(Spv::ImageTexelPointer, ty, &operands),
                        out.u32(Scope::Device as u32),
                    ];
                    let count = if kind == Atomic::CompareSwap { 2 } else { 1 };
                    all.extend((0..count).map(|_| relaxed(out)));
                    all.extend((0..count).map(|index| out.component(ids[2], index)));
                    out.op(opcode(kind), Type::U32, &all)
                }));
            }
            Action::Sample(it, _) | Action::Gather(it, _) | Action::QueryLod(it) => {
                let sampler = self.filters[&it.sampler];
                let both = [load(out), out.typed(Spv::Load, sampler.ty, &[sampler.variable])];
                let ty = out.unique_type(Spv::TypeSampledImage, &[image.ty]);
                let sampled =
                    Sampled { id: out.typed(Spv::SampledImage, ty, &both), binding, sampling: it };
                return Some(sampled.read(
                    out,
                    access.action,
                    ids,
                    constant_offsets(function, node),
                ));
            }
        };
        Some(out.cast(result, texel, Type::Words))
    }
}

/// The first of four words, as numbers of one kind.
fn part(out: &mut Writer, words: Word, count: u32, element: Shape) -> Word {
    let some = match count {
        1 => out.component(words, 0),
        4 => words,
        _ => out.op(
            Spv::VectorShuffle,
            Shape::Vector(count),
            &[words, words, 0, 1, 2][..2 + count as usize],
        ),
    };
    out.cast(some, Shape::from(Type::U32).times(count), element.times(count))
}

/// An image with its sampler.
struct Sampled {
    id: Word,
    binding: ImageBinding,
    sampling: Sampling,
}

impl Sampled {
    fn read(
        &self,
        out: &mut Writer,
        action: Action,
        ids: &[Word],
        offsets: Option<[i32; 3]>,
    ) -> Word {
        let (view, float) = (self.binding.view_type, Shape::of(Number::Float));
        let extra = |out: &mut Writer, which: Extra| {
            let word = out.component(ids[1], which as u32);
            out.cast(word, Type::U32, float)
        };
        let layers = u32::from(view.is_array() && !matches!(action, Action::QueryLod(_)));
        let mut operands = vec![self.id, part(out, ids[0], view.axes() + layers, float)];
        operands.extend(self.sampling.compares.then(|| extra(out, Extra::Reference)));
        let (mut flags, mut rest) = (ImageOperands::NONE, Vec::new());
        let (ops, count) = match action {
            Action::Sample(_, lod) => {
                (flags, rest) = match lod {
                    Lod::Implicit => (flags, rest),
                    Lod::Biased => (ImageOperands::BIAS, vec![extra(out, Extra::Lod)]),
                    Lod::Explicit => (ImageOperands::LOD, vec![extra(out, Extra::Lod)]),
                    Lod::Gradients => (
                        ImageOperands::GRAD,
                        ids[2..].iter().map(|&it| part(out, it, view.axes(), float)).collect(),
                    ),
                };
                let ops = match action.has_derivatives() {
                    true => [Spv::ImageSampleImplicitLod, Spv::ImageSampleDrefImplicitLod],
                    false => [Spv::ImageSampleExplicitLod, Spv::ImageSampleDrefExplicitLod],
                };
                (ops, if self.sampling.compares { 1 } else { 4 })
            }
            Action::Gather(_, component) => {
                operands.extend((!self.sampling.compares).then(|| out.u32(component.into())));
                ([Spv::ImageGather, Spv::ImageDrefGather], 4)
            }
            _ => {
                out.require(Capability::ImageQuery);
                ([Spv::ImageQueryLod; 2], 2)
            }
        };
        if self.sampling.has_offset {
            let (flag, id) = self.offsets(out, ids[1], offsets);
            (flags, rest) = (flags | flag, [rest, vec![id]].concat());
        }
        if self.sampling.has_least_lod {
            out.require(Capability::MinLod);
            (flags, rest) = (
                flags | ImageOperands::MIN_LOD,
                [rest, vec![extra(out, Extra::LeastLod)]].concat(),
            );
        }
        operands.extend((!rest.is_empty()).then_some(flags.bits()).into_iter().chain(rest));
        let element = if count == 4 { Shape::of(self.binding.number) } else { float };
        let result =
            out.op(ops[usize::from(self.sampling.compares)], element.times(count), &operands);
        let words = out.cast(result, element.times(count), Shape::from(Type::U32).times(count));
        if count == 4 {
            words
        } else {
            out.op(Spv::CompositeConstruct, Type::Words, &vec![words; 4 / count as usize])
        }
    }

    fn offsets(
        &self,
        out: &mut Writer,
        extras: Word,
        known: Option<[i32; 3]>,
    ) -> (ImageOperands, Word) {
        let axes = self.binding.view_type.axes();
        if let Some(all) = known.filter(|all| all.iter().all(|it| OFFSETS.contains(it))) {
            return (ImageOperands::CONST_OFFSET, out.signed_constant(&all[..axes as usize]));
        }
        out.require(Capability::ImageGatherExtended);
        let word = out.component(extras, Extra::Offsets as u32);
        let each = (0..axes).map(Extra::offset).map(|(start, width)| {
            let top =
                with_constant(out, Spv::ShiftLeftLogical, Type::U32, word, 32 - start - width);
            with_constant(out, Spv::ShiftRightArithmetic, Type::U32, top, 32 - width)
        });
        let each: Vec<_> = each.collect();
        let all = out.op(Spv::CompositeConstruct, Shape::Vector(axes), &each);
        (ImageOperands::OFFSET, out.cast(all, Shape::Vector(axes), Shape::Signed.times(axes)))
    }
}

fn image_type(out: &mut Writer, it: &ImageBinding) -> Word {
    let dim = match it.view_type {
        ViewType::D1 | ViewType::D1Array => {
            out.require(if it.is_storage { Capability::Image1D } else { Capability::Sampled1D });
            Dim::Dim1D
        }
        ViewType::D2 | ViewType::D2Array => Dim::Dim2D,
        ViewType::D3 => Dim::Dim3D,
        ViewType::Cube => Dim::DimCube,
        ViewType::CubeArray => {
            out.require(Capability::SampledCubeArray);
            Dim::DimCube
        }
    };
    let format = TexelFormat::ALL.iter().find(|row| it.is_storage && it.format == Some(row.vulkan));
    // Every device has those of four components, and those of one word.
    let is_basic = |it: &&TexelFormat| {
        let is_plain = it.channels == 4 && it.width(3) > 2 || (it.bytes, it.channels) == (4, 1);
        is_plain && !matches!(it.storage, ImageFormat::Rgba16 | ImageFormat::Rgba16Snorm)
    };
    if format.is_some_and(|it| !is_basic(&it)) {
        out.require(Capability::StorageImageExtendedFormats);
    }
    let flags = [it.is_compared, it.view_type.is_array(), it.is_multisampled].map(u32::from);
    let format = format.map_or(ImageFormat::Unknown, |it| it.storage) as Word;
    let head = [out.type_id(Shape::of(it.number)), dim as Word];
    out.unique_type(
        Spv::TypeImage,
        &[&head[..], &flags, &[1 + u32::from(it.is_storage), format]].concat(),
    )
}
