//! Image instructions. Vulkan's image stands for the memory that a descriptor describes, and its
//! sampler for the card's.

mod address;
mod cube;
mod extent;
mod sample;
mod texels;

use wavelift_decoder::Value as Operand;

use self::extent::Extent;
use self::sample::Sample;
use self::texels::Transfer;
use super::atomics::Change;
use crate::image::{self, Dimension, TexelFormat, View};
use crate::ir::{Input, Op, Type, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::resources::{Contents, Tracing, Use, place_in};
use crate::numerics::{Floats, Format, Rounding};
use crate::{DescriptorKind, ImageBinding, Number, Reason, ViewType};

/// The selector of the first component.
const X: u32 = 4;

/// `name` is the mnemonic without its first word.
pub(super) fn row(cx: &mut Context, name: &str) -> Option<Lifted> {
    let (verb, rest) = name.split_once('_').unwrap_or((name, ""));
    let has = |word| rest.split('_').any(|it| it == word);
    let transfer = Transfer { has_level: has("mip"), raw: has("pck").then(|| has("sgn")) };
    Some(match (verb, rest) {
        ("get", "resinfo") => extent::query(cx),
        ("get", "lod") => Sample::QUERY.run(cx),
        ("sample" | "gather4", _) => Sample::parse(verb, rest)?.run(cx),
        ("load", _) => transfer.load(cx),
        ("store", _) => transfer.store(cx),
        ("msaa", "load") => texels::load_samples(cx),
        ("atomic", _) => texels::atomic(cx, Change::parse(rest)?),
        _ => return None,
    })
}

fn unsuited<T>(why: impl Into<String>) -> Lifted<T> {
    Err(Reason::Descriptor(why.into()))
}

/// An image as one instruction sees it.
struct Image<'a> {
    contents: Contents<'a>,
    extent: Extent<'a>,
    /// The descriptor's.
    own: Dimension,
    /// What the instruction's coordinates are for.
    addressed: Dimension,
    number: Number,
}

/// The eight words of the `srsrc` operand.
fn descriptor_words(cx: &mut Context) -> Lifted<[Value; 8]> {
    let count = match cx.take(cx.named("srsrc")?)? {
        Operand::Register { count, .. } => count.into(),
        _ => 8,
    };
    let (words, used) = (cx.data("srsrc", count)?, if cx.modifiers.flag("r128") { 4 } else { 8 });
    Ok(std::array::from_fn(|at| {
        words.get(at).copied().filter(|_| at < used).unwrap_or(cx.ir.u32(0))
    }))
}

impl<'a> Image<'a> {
    /// `None` if there is no image: the descriptor is all zeros, or has yet to be traced. `typical`
    /// names a format that would suit the instruction.
    fn read(cx: &mut Context<'a>, writes: bool, typical: &str) -> Lifted<Option<Self>> {
        let (words, is_array) = (descriptor_words(cx)?, cx.modifiers.flag("da"));
        let stated = cx.modifiers.choice("dim").and_then(Dimension::spelled);
        ["glc", "slc", "dlc"].into_iter().for_each(|it| cx.modifiers.accept(it));
        let typical =
            typical_words(cx, stated.unwrap_or(Dimension::D2.with_layers(is_array)), typical)?;
        let it =
            Use { kind: DescriptorKind::Image, operand: "srsrc", words: &words, writes, typical };
        let Some(contents) = cx.contents(it)? else { return Ok(None) };

        let generation = cx.wave.generation;
        let (kind, format) =
            (contents.get(image::TYPE), contents.get(generation.graphics.images.format));
        let own = match Dimension::from_code(kind) {
            None if (kind, format) == (0, 0) => return Ok(None),
            None => {
                return unsuited(format!(
                    "its image's descriptor has the TYPE {kind}, which is no image's"
                ));
            }
            Some(own) => own,
        };
        let Some(number) = TexelFormat::number_of(generation.buffers.formats, format) else {
            return unsuited(format!("its image has the FORMAT {format}, which is not modelled"));
        };
        let addressed = stated.unwrap_or(own.with_layers(is_array));
        let shape = |it: Dimension| (it.axes(), it.is_multisampled());
        if shape(addressed) != shape(own) {
            return unsuited(format!(
                "it has coordinates for {addressed:?}, and its image is {own:?}"
            ));
        }
        Ok(Some(Image { contents, extent: Extent::new(cx, words), own, addressed, number }))
    }

    fn format(&self, cx: &Context) -> Option<TexelFormat> {
        let code = self.contents.get(cx.wave.generation.graphics.images.format);
        TexelFormat::from_code(cx.wave.generation.buffers.formats, code)
    }

    fn selectors(&self) -> [u32; 4] {
        let all = self.contents.get(image::SELECTORS);
        [0, 1, 2, 3].map(|component| all >> (3 * component) & 7)
    }

    fn levels(&self) -> u32 {
        let [first, last] = [image::BASE_LEVEL, image::LAST_LEVEL].map(|it| self.contents.get(it));
        if self.own.is_multisampled() { 1 } else { last.saturating_sub(first) + 1 }
    }

    /// Whether there is a layer to choose, and a coordinate that chooses it.
    fn has_layers(&self) -> bool {
        self.own.has_layers() && self.addressed.has_layers()
    }

    /// A sampled view with the descriptor's own format, in which a cube is six layers.
    fn binding(&self) -> ImageBinding {
        let view_type = match (self.own.axes(), self.has_layers()) {
            (1, false) => ViewType::D1,
            (1, true) => ViewType::D1Array,
            (2, false) => ViewType::D2,
            (2, true) => ViewType::D2Array,
            _ => ViewType::D3,
        };
        ImageBinding {
            descriptor: self.contents.place,
            set: 0,
            binding: 0,
            is_storage: false,
            view_type,
            is_multisampled: self.own.is_multisampled(),
            number: self.number,
            format: None,
            level: None,
            is_compared: false,
        }
    }

    /// What a selector gives that names no component.
    fn constant(&self, cx: &Context, selector: u32) -> Lifted<Value> {
        Ok(cx.ir.u32(match (selector, self.number) {
            (0, _) => 0,
            (1, Number::Float) => 1f32.to_bits(),
            (1, _) => 1,
            _ => return unsuited("its image's DST_SEL names a component that it does not have"),
        }))
    }

    /// What `d16` makes of a result. Only a word in memory is truncated, and integers saturate.
    fn narrowed(&self, cx: &Context, x: Value) -> Value {
        let (ir, is_whole) = (
            cx.ir,
            self.format(cx).is_some_and(|it| it.block() == 1 && it.bytes == 4 * it.channels),
        );
        let rounding = if is_whole { Rounding::TowardZero } else { Rounding::NearestEven };
        match self.number {
            Number::Float => {
                Floats { rounding, ..Floats::new(ir, Format::Half) }.convert(Format::Single, x)
            }
            Number::Unsigned => ir.min(x, u32::from(u16::MAX)),
            Number::Signed => ir.saturate(x, i16::MIN.into(), i16::MAX.into()),
        }
    }

    /// Writes results to the data registers.
    fn deliver(&self, cx: &mut Context, results: &[Value]) -> Lifted {
        if !cx.modifiers.flag("d16") {
            return cx.set_data("vdata", results);
        }
        let step = if cx.wave.generation.buffers.packs_halves { 2 } else { 1 };
        let mut words = cx.other_halves("vdata", results.len().div_ceil(step))?;
        for (index, &result) in results.iter().enumerate() {
            let (word, start) = (&mut words[index / step], 16 * (index % step) as u32);
            *word = cx.ir.replace_piece(*word, start, 16, self.narrowed(cx, result));
        }
        cx.set_data("vdata", &words)
    }
}

fn bind(cx: &Context, binding: ImageBinding) -> u16 {
    place_in(&mut cx.wave.resources.borrow_mut().images, binding)
}

fn typical_words(cx: &Context, dimension: Dimension, format: &str) -> Lifted<[u32; 8]> {
    if !matches!(cx.wave.tracing, Tracing::Noting) {
        return Ok([0; 8]);
    }
    let format = TexelFormat::named(format).ok_or(Reason::Opcode)?;
    let view = View {
        address: 0,
        dimension,
        format,
        size: [1; 3],
        levels: 0..1,
        layers: 0..if dimension == Dimension::Cube { 6 } else { 1 },
        samples: if dimension.is_multisampled() { 4 } else { 1 },
        selectors: format.selectors(),
    };
    view.words(cx.wave.layout.target).map_err(Reason::Descriptor)
}

/// The components that `dmask` enables.
fn enabled(cx: &mut Context) -> Lifted<Vec<usize>> {
    match cx.modifiers.number("dmask") {
        0 => Err(Reason::NoMeaning("it enables no component")),
        mask => Ok((0..4).filter(|bit| mask >> bit & 1 != 0).collect()),
    }
}

/// What an instruction does that has no image. Its results are zeros, or unknown while descriptors
/// are traced.
fn without_image(cx: &mut Context, has_results: bool) -> Lifted {
    cx.take_all();
    ["dmask", "unorm", "a16", "d16"].into_iter().for_each(|it| cx.modifiers.accept(it));
    let Operand::Register { count, .. } = cx.take(cx.named("vdata")?)? else {
        return Err(Reason::Operand("vdata".into()));
    };
    let result = |_| match cx.wave.tracing {
        Tracing::Noting => cx.ir.op(Op::Unknown, Type::U32, &[cx.ir.input(Input::Lane)]),
        _ => cx.ir.u32(0),
    };
    let results = Vec::from_iter((0..count).map(result));
    if has_results { cx.set_data("vdata", &results) } else { Ok(()) }
}
