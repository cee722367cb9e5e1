//! Loads, stores and atomics of single texels. Outside the image a load gives zeros, and the others
//! do nothing.

use super::super::atomics::Change;
use super::address::Address;
use super::{Image, X, bind, enabled, unsuited, without_image};
use crate::image::TexelFormat;
use crate::ir::{Action, Atomic, ImageAccess, Op, Space, Type, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::place::Lanes;
use crate::numerics::{Floats, Format};
use crate::{ImageBinding, Number, Reason};

/// Where a texel is.
struct Spot {
    /// With the layer, and then the sample. All are zero outside the image.
    coordinates: Value,
    level: Value,
    is_inside: Value,
}

impl Spot {
    /// `further` is added to the sample.
    fn new(cx: &Context, image: &Image, numbers: &[Value], has_level: bool, further: u32) -> Self {
        let (ir, axes) = (cx.ir, image.addressed.axes());
        let last = numbers[numbers.len() - 1];
        let level = if has_level { last } else { ir.u32(0) };
        let mut bounded =
            Vec::from_iter((0..axes).map(|at| (numbers[at], image.extent.size(at, level))));
        bounded.extend(image.has_layers().then(|| (numbers[axes], image.extent.layers())));
        if image.own.is_multisampled() {
            bounded.resize(3, (ir.u32(0), ir.u32(1)));
            bounded.push((ir.add(last, further), image.extent.samples()));
        }
        let has_it = if has_level { ir.lt(level, image.levels()) } else { ir.bool(true) };
        let is_inside = bounded.iter().fold(has_it, |all, &(it, end)| ir.and(all, ir.lt(it, end)));
        let coordinates =
            Vec::from_iter(bounded.iter().map(|&(it, _)| ir.select(is_inside, it, 0)));
        Spot {
            coordinates: ir.vector(&coordinates),
            level: ir.select(is_inside, level, 0),
            is_inside,
        }
    }

    fn numbers(cx: &mut Context, image: &Image, has_level: bool) -> Lifted<Vec<Value>> {
        let (mut address, it) = (Address::read(cx)?, image.addressed);
        cx.modifiers.accept("unorm");
        if has_level && it.is_multisampled() {
            return unsuited("an image with several samples has no levels");
        }
        let count = it.axes()
            + usize::from(it.has_layers())
            + usize::from(has_level || it.is_multisampled());
        address.integers(cx, count, address.has_halves, Lanes::Active)
    }

    fn read(cx: &mut Context, image: &Image, has_level: bool) -> Lifted<Self> {
        Spot::numbers(cx, image, has_level)
            .map(|numbers| Spot::new(cx, image, &numbers, has_level, 0))
    }

    fn fetch(&self, cx: &Context, binding: ImageBinding) -> [Value; 4] {
        let (ir, access) = (cx.ir, ImageAccess { image: bind(cx, binding), action: Action::Fetch });
        ir.components(ir.op(
            Op::Image(access),
            Type::Words,
            &[self.coordinates, ir.vector(&[self.level])],
        ))
    }

    /// A storage view has one level. This gives the view of each, and whether the texel is there.
    fn levels(
        &self,
        cx: &Context,
        image: &Image,
        has_level: bool,
        format: TexelFormat,
    ) -> Lifted<Vec<(u16, Value)>> {
        if format.storage == spirv::ImageFormat::Unknown || image.own.is_multisampled() {
            return unsuited(format!(
                "Vulkan has no storage images like this one, of {}",
                format.name
            ));
        }
        let (is_storage, number, format) = (true, format.number(), Some(format.vulkan));
        let each = (0..if has_level { image.levels() } else { 1 }).map(|level| {
            let binding =
                ImageBinding { is_storage, number, format, level: Some(level), ..image.binding() };
            (bind(cx, binding), cx.ir.and(self.is_inside, cx.ir.eq(self.level, level)))
        });
        Ok(each.collect())
    }
}

fn known_format(cx: &Context, image: &Image) -> Lifted<TexelFormat> {
    image.format(cx).map_or_else(|| unsuited("Vulkan has no format like its image's"), Ok)
}

/// A load or a store.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub has_level: bool,
    /// If it converts nothing, whether it extends signs.
    pub raw: Option<bool>,
}

impl Transfer {
    /// The format in which it sees the texels. The manuals do not say how a raw transfer packs several
    /// components into a word, or what selectors do to it.
    fn format(self, cx: &Context, image: &Image, components: &[usize]) -> Lifted<TexelFormat> {
        let (format, Some(is_signed)) = (known_format(cx, image)?, self.raw) else {
            return known_format(cx, image);
        };
        let is_plain =
            |&it: &usize| (it as u32) < format.channels && image.selectors()[it] == X + it as u32;
        let has_words = format.channels == 1 || format.bytes == 4 * format.channels;
        let raw = format.raw(is_signed).filter(|_| has_words && components.iter().all(is_plain));
        raw.map_or_else(
            || {
                unsuited(format!(
                    "the manuals do not say how it packs this image of {}",
                    format.name
                ))
            },
            Ok,
        )
    }

    pub fn load(self, cx: &mut Context) -> Lifted {
        let is_coherent = cx.modifiers.flag("glc");
        let Some(image) = Image::read(cx, false, "rgba32_float")? else {
            return without_image(cx, true);
        };
        let (ir, components, spot) = (cx.ir, enabled(cx)?, Spot::read(cx, &image, self.has_level)?);
        let selectors = image.selectors();
        let texel = if image.contents.is_written(is_coherent) {
            let format = self.format(cx, &image, &components)?;
            let mut texel = [ir.u32(0); 4];
            for (view, is_here) in spot.levels(cx, &image, self.has_level, format)? {
                // A smaller level may not have the coordinates.
                let place = ir.components(spot.coordinates).map(|it| ir.select(is_here, it, 0));
                let access = Op::Image(ImageAccess { image: view, action: Action::Read });
                let read = ir.components(ir.op(access, Type::Words, &[ir.vector(&place)]));
                texel = [0, 1, 2, 3].map(|at| ir.select(is_here, read[at], texel[at]));
            }
            let present = |it: u32| {
                texel[..format.channels as usize].get(it.checked_sub(X)? as usize).copied()
            };
            selectors.map(present)
        } else if self.raw.is_some() {
            let format = self.format(cx, &image, &components)?;
            spot.fetch(
                cx,
                ImageBinding {
                    number: format.number(),
                    format: Some(format.vulkan),
                    ..image.binding()
                },
            )
            .map(Some)
        } else {
            spot.fetch(cx, image.binding()).map(Some)
        };
        let result = |&at: &usize| match texel[at].filter(|_| selectors[at] >= X) {
            Some(it) => Ok(ir.select(spot.is_inside, it, 0)),
            None => image.constant(cx, selectors[at]),
        };
        let results = components.iter().map(result).collect::<Lifted<Vec<_>>>()?;
        if self.raw.is_some() {
            cx.set_data("vdata", &results)
        } else {
            image.deliver(cx, &results)
        }
    }

    /// The whole texel is written, with zero for a component that is not enabled.
    pub fn store(self, cx: &mut Context) -> Lifted {
        let Some(image) = Image::read(cx, true, "rgba32_float")? else {
            return without_image(cx, false);
        };
        let (ir, components, spot) = (cx.ir, enabled(cx)?, Spot::read(cx, &image, self.has_level)?);
        let (format, selectors) = (self.format(cx, &image, &components)?, image.selectors());
        let mut given = [ir.u32(0); 4];
        components
            .iter()
            .zip(self.data(cx, &image, components.len())?)
            .for_each(|(&at, it)| given[at] = it);
        // The selectors might be read in either direction, so they have to mean the same in both.
        let channel = |at: u32| {
            let source = selectors[at as usize]
                .checked_sub(X)
                .filter(|&it| selectors[it as usize] == X + at);
            let word = source.map(|it| given[it as usize]);
            word.map_or_else(
                || unsuited("the manuals do not say how a store applies this DST_SEL"),
                Ok,
            )
        };
        let mut texel = (0..format.channels).map(channel).collect::<Lifted<Vec<_>>>()?;
        (0..).zip(&mut texel).for_each(|(at, it)| *it = self.fitted(cx, format, at, *it));
        cx.wave.forbid_helpers(cx.offset, cx.wave.active());
        for (view, is_here) in spot.levels(cx, &image, self.has_level, format)? {
            let access = Op::Image(ImageAccess { image: view, action: Action::Write });
            ir.op(
                access,
                Type::Void,
                &[ir.and(cx.wave.active(), is_here), spot.coordinates, ir.vector(&texel)],
            );
        }
        Ok(())
    }

    /// Vulkan leaves open what becomes of an integer that is too large. A card saturates it, or for a
    /// raw store takes its low bits.
    fn fitted(self, cx: &Context, format: TexelFormat, channel: u32, x: Value) -> Value {
        let (ir, most) = (cx.ir, u32::MAX >> (32 - format.width(channel)));
        match format.number() {
            _ if self.raw.is_some() => ir.and(x, most),
            Number::Unsigned => ir.min(x, most),
            Number::Signed => ir.saturate(x, -i64::from(most / 2) - 1, (most / 2).into()),
            _ => x,
        }
    }

    fn data(self, cx: &mut Context, image: &Image, count: usize) -> Lifted<Vec<Value>> {
        if self.raw.is_some() || !cx.modifiers.flag("d16") {
            return cx.data("vdata", count);
        }
        let (ir, step) = (cx.ir, if cx.wave.generation.buffers.packs_halves { 2 } else { 1 });
        let words = cx.data("vdata", count.div_ceil(step))?;
        let widened = |at: usize| {
            let half = ir.piece(
                words[at / step],
                16 * (at % step) as u32,
                16,
                image.number == Number::Signed,
            );
            if image.number == Number::Float {
                Floats::new(ir, Format::Single).convert(Format::Half, half)
            } else {
                half
            }
        };
        Ok((0..count).map(widened).collect())
    }
}

/// `image_msaa_load`: one component of four samples, from the one that it names on.
pub(super) fn load_samples(cx: &mut Context) -> Lifted {
    if !cx.wave.generation.graphics.loads_four_samples {
        return Err(Reason::NoMeaning(
            "before gfx11, no source says which samples its dmask chooses",
        ));
    }
    let Some(image) = Image::read(cx, false, "rgba32_float")? else {
        return without_image(cx, true);
    };
    let (ir, numbers) = (cx.ir, Spot::numbers(cx, &image, false)?);
    let (&[component], true) = (&*enabled(cx)?, image.own.is_multisampled()) else {
        return Err(Reason::NoMeaning("it takes one component of an image with several samples"));
    };
    // The manuals do not say whether the low bits count.
    let first = numbers[numbers.len() - 1];
    let site = (cx.offset, crate::interface::FaultKind::Descriptor);
    ir.fault(site, ir.and(cx.wave.active(), ir.ne(ir.and(first, 3), 0)), ir.zero_extend(first));
    let result = |further| match image.selectors()[component] {
        X.. => {
            let spot = Spot::new(cx, &image, &numbers, false, further);
            Ok(ir.select(spot.is_inside, spot.fetch(cx, image.binding())[component], 0))
        }
        other => image.constant(cx, other),
    };
    let results = (0..4).map(result).collect::<Lifted<Vec<_>>>()?;
    image.deliver(cx, &results)
}

/// With `glc` it gives the old word.
pub(super) fn atomic(cx: &mut Context, change: Change) -> Lifted {
    let (ir, returns) = (cx.ir, cx.modifiers.flag("glc"));
    let Some(image) = Image::read(cx, true, "r32_uint")? else { return without_image(cx, returns) };
    if enabled(cx)? != Vec::from_iter(0..change.operands()) {
        return Err(Reason::NoMeaning("only atomics of 32 bits are modelled for images"));
    }
    let format = known_format(cx, &image)?;
    let Some(format) = format.raw(false).filter(|it| (it.bytes, it.channels) == (4, 1)) else {
        return unsuited(format!("an atomic needs texels of one word, and not of {}", format.name));
    };
    let (spot, mut words) = (Spot::read(cx, &image, false)?, cx.data("vdata", change.operands())?);
    let (view, is_here) = spot.levels(cx, &image, false, format)?[0];
    let access = |kind, condition, operands: &[Value]| {
        let access = Op::Image(ImageAccess { image: view, action: Action::Atomic(kind) });
        ir.op(access, Type::U32, &[condition, spot.coordinates, ir.vector(operands)])
    };
    let condition = ir.and(cx.wave.active(), is_here);
    cx.wave.forbid_helpers(cx.offset, condition);
    words[0] = match change {
        Change::Native(kind) => access(kind, condition, &words),
        _ => ir.retry(condition, ir.u32(0), |waits, old| {
            access(Atomic::CompareSwap, waits, &[change.next(cx, Space::Global, old, &words), old])
        }),
    };
    if returns { cx.set_data("vdata", &words) } else { Ok(()) }
}
