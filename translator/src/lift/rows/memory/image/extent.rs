//! An image's size, from its descriptor as the code has it. So one translation serves every size.

use super::address::Address;
use super::{descriptor_words, enabled};
use crate::image::{BASE_LEVEL, Dimension, ImageFields, LAST_LEVEL, Named, TYPE};
use crate::interface::FaultKind;
use crate::ir::{Builder, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::place::Lanes;

#[derive(Clone, Copy)]
pub(super) struct Extent<'a> {
    ir: &'a Builder,
    words: [Value; 8],
    fields: ImageFields,
}

impl<'a> Extent<'a> {
    pub fn new(cx: &Context<'a>, words: [Value; 8]) -> Self {
        Extent { ir: cx.ir, words, fields: cx.wave.generation.graphics.images }
    }

    fn get(self, Named { slot: (word, field), .. }: Named) -> Value {
        self.ir.piece(self.words[word], field.start, field.width, false)
    }

    fn is_among(self, kinds: &[Dimension]) -> Value {
        let or_it = |any, &it: &Dimension| self.ir.or(any, self.ir.eq(self.get(TYPE), it as u32));
        kinds.iter().fold(self.ir.bool(false), or_it)
    }

    /// Along an axis, at a level that counts from the descriptor's first. A multisampled image has
    /// only its first, which is level zero.
    pub fn size(self, axis: usize, level: Value) -> Value {
        let ir = self.ir;
        let others = [self.fields.height, self.fields.depth];
        let pieces = if axis == 0 { self.fields.width } else { &others[axis - 1..axis] };
        let or_it = |high, &it: &Named| ir.or(ir.shl(high, it.slot.1.width), self.get(it));
        let size = ir.add(pieces.iter().rev().fold(ir.u32(0), or_it), 1);
        let size = ir.shr(size, ir.add(self.get(BASE_LEVEL), level));
        ir.select(ir.ne(size, 0), size, 1)
    }

    pub fn layers(self) -> Value {
        self.ir
            .add(self.ir.sub(self.get(self.fields.last_array), self.get(self.fields.base_array)), 1)
    }

    pub fn samples(self) -> Value {
        self.ir.shl(self.ir.u32(1), self.get(LAST_LEVEL))
    }
}

/// `image_get_resinfo`. It needs no image, and so no descriptor that can be traced. A level that is
/// not there has no size.
pub(super) fn query(cx: &mut Context) -> Lifted {
    use Dimension::*;
    let (ir, it) = (cx.ir, descriptor_words(cx).map(|words| Extent::new(cx, words))?);
    let mut address = Address::read(cx)?;
    let level = address.integers(cx, 1, address.has_halves, Lanes::Active)?[0];
    ["dim", "da", "unorm", "glc", "slc", "dlc"].into_iter().for_each(|it| cx.modifiers.accept(it));

    if let Some(slices) = it.fields.slices.map(|field| it.get(field)) {
        let is_partial = ir.and(it.is_among(&[D3]), ir.ne(slices, 0));
        ir.fault(
            (cx.offset, FaultKind::Descriptor),
            ir.and(cx.wave.active(), is_partial),
            ir.zero_extend(it.words[5]),
        );
    }
    let is_multisampled = it.is_among(&[D2Multisampled, D2MultisampledArray]);
    let further = ir.sub(it.get(LAST_LEVEL), it.get(BASE_LEVEL));
    let levels = ir.select(is_multisampled, ir.u32(1), ir.add(further, 1));
    let levels = ir.select(ir.gt(it.get(TYPE), D1 as u32 - 1), levels, 0);
    let layers = ir.select(it.is_among(&[Cube, D2Array, D2MultisampledArray]), it.layers(), 1);
    let sizes = [
        it.size(0, level),
        ir.select(it.is_among(&[D1Array]), it.layers(), it.size(1, level)),
        ir.select(it.is_among(&[D3]), it.size(2, level), layers),
    ];
    let [x, y, z] = sizes.map(|size| ir.select(ir.lt(level, levels), size, 0));
    let results = Vec::from_iter(enabled(cx)?.into_iter().map(|at| [x, y, z, levels][at]));
    cx.set_data("vdata", &results)
}
