//! Instructions that go through a sampler.

use super::address::Address;
use super::cube::Face;
use super::{Image, X, bind, enabled, unsuited, without_image};
use crate::image::{self, Dimension};
use crate::interface::FaultKind;
use crate::ir::{Action, Builder, ImageAccess, Lod, Op, QUAD, Sampling, Type, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::place::Lanes;
use crate::lift::resources::{Contents, Use, place_in};
use crate::numerics::{Floats, Format};
use crate::{DescriptorKind, ImageBinding, Number, Reason, SamplerBinding, ViewType};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Sample,
    Gather,
    Query,
}

/// What decides the level.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Quad,
    Biased,
    Given,
    Zero,
    Gradients,
    /// One pair for the quad.
    CoarseGradients,
}

#[derive(Clone, Copy)]
pub(super) struct Sample {
    verb: Verb,
    level: Level,
    compares: bool,
    has_offset: bool,
    has_clamp: bool,
    has_short_gradients: bool,
}

/// What the address registers hold, as singles.
struct Operands {
    offsets: Value,
    /// Or the bias.
    lod: Value,
    reference: Value,
    least_lod: Value,
    /// Along x and along y.
    gradients: Option<[Vec<Value>; 2]>,
    point: Vec<Value>,
    layer: Option<Value>,
}

impl Sample {
    pub const QUERY: Sample = Sample {
        verb: Verb::Query,
        level: Level::Quad,
        compares: false,
        has_offset: false,
        has_clamp: false,
        has_short_gradients: false,
    };

    pub fn parse(verb: &str, suffixes: &str) -> Option<Sample> {
        let verb = if verb == "sample" { Verb::Sample } else { Verb::Gather };
        let mut it = Sample { verb, ..Sample::QUERY };
        for suffix in suffixes.split('_').filter(|it| !it.is_empty()) {
            match suffix {
                "c" => it.compares = true,
                "o" => it.has_offset = true,
                "cl" => it.has_clamp = true,
                "g16" => it.has_short_gradients = true,
                "b" => it.level = Level::Biased,
                "l" => it.level = Level::Given,
                "lz" => it.level = Level::Zero,
                "d" => it.level = Level::Gradients,
                "cd" => it.level = Level::CoarseGradients,
                _ => return None,
            }
        }
        Some(it)
    }

    pub fn run(self, cx: &mut Context) -> Lifted {
        let (ir, image) = (cx.ir, Image::read(cx, false, "r32_float")?);
        let (kind, words) = (DescriptorKind::Sampler, &cx.data("ssamp", 4)?);
        let sampler =
            cx.contents(Use { kind, operand: "ssamp", words, writes: false, typical: [0; 8] })?;
        let (Some(image), Some(sampler)) = (image, sampler) else { return without_image(cx, true) };
        let is_unnormalized =
            cx.modifiers.flag("unorm") || sampler.get(image::FORCES_UNNORMALIZED) != 0;
        let (components, binding) =
            (enabled(cx)?, self.binding(cx, &image, sampler, is_unnormalized)?);

        let mut it = self.operands(cx, &image)?;
        if let (Some(layer), false) =
            (it.layer, image.own == Dimension::Cube || self.verb == Verb::Query)
        {
            require_plain_layer(cx, layer);
        }
        let lod = match self.level {
            _ if is_unnormalized || self.verb == Verb::Gather => None,
            Level::Quad | Level::Biased if !cx.wave.layout.stage.is_fragment() => {
                it.gradients = Some(differences(
                    ir,
                    &it.point,
                    (self.level == Level::Biased).then_some(it.lod),
                ));
                Some(Lod::Gradients)
            }
            Level::Quad => Some(Lod::Implicit),
            Level::Biased => Some(Lod::Biased),
            Level::Given | Level::Zero => Some(Lod::Explicit),
            Level::Gradients | Level::CoarseGradients => Some(Lod::Gradients),
        };
        let sampler = SamplerBinding {
            descriptor: sampler.place,
            set: 0,
            binding: 0,
            compares: self.compares,
            is_unnormalized,
            is_integer: image.number != Number::Float,
        };
        let sampling = Sampling {
            sampler: place_in(&mut cx.wave.resources.borrow_mut().samplers, sampler),
            compares: self.compares,
            has_offset: self.has_offset,
            has_least_lod: self.has_clamp && lod.is_some(),
        };
        let action = match (self.verb, lod, &*components) {
            (Verb::Query, Some(Lod::Implicit), _) => Action::QueryLod(sampling),
            (Verb::Query, ..) => {
                return Err(Reason::NoMeaning(
                    "Vulkan tells a level only to a fragment shader, for normalized coordinates",
                ));
            }
            (Verb::Gather, _, &[component]) => Action::Gather(sampling, component as u8),
            (Verb::Gather, ..) => return Err(Reason::NoMeaning("a gather takes one component")),
            (Verb::Sample, ..) => Action::Sample(sampling, lod.unwrap_or(Lod::Explicit)),
        };
        let zero = ir.u32(0);
        let extras = [lod.map_or(zero, |_| it.lod), it.reference, it.least_lod, it.offsets];
        let (point, gradients) = it.placed(ir, binding.view_type);
        let mut operands = vec![ir.vector(&point), ir.vector(&extras)];
        operands
            .extend(gradients.iter().flatten().filter(|_| lod.is_some()).map(|it| ir.vector(it)));
        let access = ImageAccess { image: bind(cx, binding), action };
        let texel = ir.components(ir.op(Op::Image(access), Type::Words, &operands));
        let results = self.results(cx, &image, &components, texel)?;
        image.deliver(cx, &results)
    }

    fn results(
        self,
        cx: &Context,
        image: &Image,
        components: &[usize],
        texel: [Value; 4],
    ) -> Lifted<Vec<Value>> {
        let compared = |component: usize, result| match image.selectors()[component] {
            X => Ok(result),
            other => image.constant(cx, other),
        };
        match (self.verb, self.compares) {
            (Verb::Query, _) if components.iter().any(|&it| it > 1) => {
                Err(Reason::NoMeaning("the manuals give it only two results"))
            }
            (Verb::Gather, false) => Ok(texel.into()),
            (Verb::Gather, true) => {
                texel.into_iter().map(|it| compared(components[0], it)).collect()
            }
            (_, false) => Ok(components.iter().map(|&it| texel[it]).collect()),
            (_, true) => components.iter().map(|&it| compared(it, texel[0])).collect(),
        }
    }

    /// The view to sample, if Vulkan can do that in this way.
    fn binding(
        self,
        cx: &Context,
        image: &Image,
        sampler: Contents,
        is_unnormalized: bool,
    ) -> Lifted<ImageBinding> {
        let mut binding = ImageBinding { is_compared: self.compares, ..image.binding() };
        let (is_cube, gathers) = (image.own == Dimension::Cube, self.verb == Verb::Gather);
        if is_cube {
            let fields = cx.wave.generation.graphics.images;
            let [first, last] =
                [fields.base_array, fields.last_array].map(|it| image.contents.get(it));
            binding.view_type = if last > first + 5 { ViewType::CubeArray } else { ViewType::Cube };
        }
        let is_integer = image.number != Number::Float;
        let has_levels = || image.levels() > 1 && sampler.get(image::MIP_FILTER) != 0;
        let is_plain = matches!(binding.view_type, ViewType::D1 | ViewType::D2)
            && !(gathers || self.compares || self.has_offset);
        let lacks = [
            (image.own.is_multisampled(), "sample an image with several samples"),
            (
                is_cube != (image.addressed == Dimension::Cube),
                "sample a cube as layers, or layers as a cube",
            ),
            (is_cube && self.has_offset, "offset a point on a cube"),
            (
                self.compares && (is_integer || image.own == Dimension::D3),
                "compare with integers or in a volume",
            ),
            (gathers && image.own.axes() != 2, "gather from a line or a volume"),
            (
                gathers && self.level != Level::Zero && has_levels(),
                "gather from any level but the first",
            ),
            (
                is_unnormalized && (!is_plain || self.level != Level::Zero && has_levels()),
                "do that with coordinates in texels",
            ),
        ];
        if let Some((_, what)) = lacks.into_iter().find(|it| it.0) {
            return unsuited(format!("Vulkan cannot {what}"));
        } else if gathers && is_integer && !cx.wave.generation.graphics.gathers_integers {
            return unsuited("this generation gathers other texels from integers than Vulkan does");
        }
        binding.level = is_unnormalized.then_some(0);
        Ok(binding)
    }

    /// In the order of "VGPR Usage" in the manuals.
    fn operands(self, cx: &mut Context, image: &Image) -> Lifted<Operands> {
        let (mut address, axes, zero) = (Address::read(cx)?, image.addressed.axes(), cx.ir.u32(0));
        let (cx, halves) = (&*cx, address.has_halves);
        let offsets = if self.has_offset { address.word(cx, Lanes::Active)? } else { zero };
        let mut one = |is_there, is_half| {
            Ok(*address
                .floats(cx, usize::from(is_there), is_half, Lanes::Active)?
                .first()
                .unwrap_or(&zero))
        };
        let (bias, reference) =
            (one(self.level == Level::Biased, halves)?, one(self.compares, false)?);

        let mut gradients = None;
        if matches!(self.level, Level::Gradients | Level::CoarseGradients) {
            let are_short = self.has_short_gradients
                || halves && cx.wave.generation.graphics.a16_covers_gradients;

            let both = [
                address.floats(cx, axes, are_short, Lanes::Active)?,
                address.floats(cx, axes, are_short, Lanes::Active)?,
            ];
            if self.level == Level::CoarseGradients {
                require_one_for_the_quad(cx, &both.concat());
            }
            gradients = Some(both);
        }
        let lanes = if matches!(self.level, Level::Quad | Level::Biased) {
            Lanes::All
        } else {
            Lanes::Active
        };
        let (layers, has_last) = (
            usize::from(image.addressed.has_layers()),
            self.has_clamp || self.level == Level::Given,
        );
        let mut point = address.floats(cx, axes + layers + usize::from(has_last), halves, lanes)?;
        let last = if has_last { point[axes + layers] } else { zero };
        let layer = point.get(axes).copied().filter(|_| image.has_layers());
        point.truncate(axes);
        let (lod, least_lod) = if self.level == Level::Given { (last, zero) } else { (bias, last) };
        Ok(Operands { offsets, lod, reference, least_lod, gradients, point, layer })
    }
}

impl Operands {
    /// The coordinates and the gradients as Vulkan takes them.
    fn placed(self, ir: &Builder, view: ViewType) -> (Vec<Value>, Option<[Vec<Value>; 2]>) {
        let (ViewType::Cube | ViewType::CubeArray, Some(last)) = (view, self.layer) else {
            return (self.point.into_iter().chain(self.layer).collect(), self.gradients);
        };
        let face = Face::new(ir, last);
        let direction = face.direction([self.point[0], self.point[1]]).into_iter();
        let gradients = self.gradients.map(|both| both.map(|it| face.step([it[0], it[1]]).into()));
        (direction.chain(view.is_array().then(|| face.layer())).collect(), gradients)
    }
}

/// Outside a fragment shader, a card still takes gradients from each four lanes.
fn differences(ir: &Builder, point: &[Value], bias: Option<Value>) -> [Vec<Value>; 2] {
    let fp = Floats::new(ir, Format::Single);
    let (at, scale) = (|it, lane| ir.shuffle(it, QUAD, ir.u32(lane)), bias.map(|it| fp.exp2(it)));
    let along = |it, lane| fp.sub(at(it, lane), at(it, 0));
    [1, 2].map(|lane| {
        point
            .iter()
            .map(|&it| scale.iter().fold(along(it, lane), |step, &by| fp.mul(step, by)))
            .collect()
    })
}

/// Vulkan rounds a layer to the nearest. A card does that or rounds it down, by settings that no
/// descriptor shows, so compilers round it first.
fn require_plain_layer(cx: &Context, layer: Value) {
    let (ir, fp) = (cx.ir, Floats::new(cx.ir, Format::Single));
    if !fp.is_fast() {
        let halves = fp.to_integer(fp.add(layer, layer), 0, u32::MAX.into());
        let is_open = ir.and(ir.ne(ir.and(halves, 1), 0), ir.ne(halves, u32::MAX));
        ir.fault(
            (cx.offset, FaultKind::Layer),
            ir.and(cx.wave.active(), is_open),
            ir.zero_extend(ir.shr(halves, 1)),
        );
    }
}

/// The manuals do not say whose gradients a quad takes, so its active lanes have to agree.
fn require_one_for_the_quad(cx: &Context, gradients: &[Value]) {
    let (ir, active) = (cx.ir, cx.wave.active());
    let differs_from = |lane| {
        let of = |it| ir.shuffle(it, QUAD, ir.u32(lane));
        let differs =
            gradients.iter().fold(ir.bool(false), |any, &it| ir.or(any, ir.ne(it, of(it))));
        ir.and(ir.ne(of(ir.bit(active)), 0), differs)
    };
    let differs = (0..QUAD).map(differs_from).fold(ir.bool(false), |any, it| ir.or(any, it));
    ir.fault((cx.offset, FaultKind::Gradients), ir.and(active, differs), ir.u64(0));
}
