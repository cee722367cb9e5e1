//! Addresses through a descriptor, after "Buffer Addressing" in the ISA manuals.

use super::{Operation, Part, Shape};
use crate::descriptor::{self, Slot, scratch_descriptor};
use crate::interface::FaultKind;
use crate::ir::{Builder, Input, Space, Value};
use crate::lift::Buffers;
use crate::lift::context::{Context, Lifted};

/// A descriptor's words. They are often known only when the code runs.
#[derive(Clone, Copy)]
pub(super) struct Descriptor<'a> {
    ir: &'a Builder,
    words: [Value; 4],
}

impl<'a> Descriptor<'a> {
    pub fn read(cx: &mut Context<'a>, name: &str) -> Lifted<Self> {
        let words = cx.data(name, 4)?;
        Ok(Descriptor { ir: cx.ir, words: std::array::from_fn(|index| words[index]) })
    }

    pub fn get(self, (word, field): Slot) -> Value {
        self.ir.piece(self.words[word], field.start, field.width, false)
    }

    pub fn has(self, slot: Slot) -> Value {
        self.ir.ne(self.get(slot), 0)
    }

    pub fn base(self) -> Value {
        self.ir.pack(self.words[0], self.get(descriptor::BASE_HIGH))
    }

    /// Reports it, by its last two words, in the active lanes where a condition holds.
    pub fn reject(self, cx: &Context, condition: Value) {
        let (ir, site) = (self.ir, (cx.offset, FaultKind::Descriptor));
        ir.fault(site, ir.and(cx.wave.active(), condition), ir.pack(self.words[2], self.words[3]));
    }

    fn is_scratch(self, cx: &Context) -> Value {
        let (ir, layout) = (self.ir, cx.wave.layout);
        let pairs = self.words.into_iter().zip(scratch_descriptor(layout.target, layout.wave));
        pairs.skip(1).fold(ir.bool(true), |all, (word, wanted)| ir.and(all, ir.eq(word, wanted)))
    }
}

/// What a vector instruction's operands say of its address.
#[derive(Clone, Copy)]
pub(super) struct Address<'a> {
    pub descriptor: Descriptor<'a>,
    index: Option<Value>,
    offset: Value,
    /// Added last. It is neither swizzled nor checked.
    scalar: Value,
}

pub(super) fn untyped(cx: &mut Context, operation: Operation) -> Lifted {
    let parts = Address::read(cx)?.parts(cx, operation.shape());
    operation.run(cx, &parts, ["vdata"; 2])
}

impl<'a> Address<'a> {
    pub fn read(cx: &mut Context<'a>) -> Lifted<Self> {
        let ir = cx.ir;
        cx.take_absent();
        let [has_index, has_offset] = ["idxen", "offen"].map(|name| cx.modifiers.flag(name));
        let count = usize::from(has_index) + usize::from(has_offset);
        let words = if count == 0 { Vec::new() } else { cx.data("vaddr", count)? };
        let offset = if has_offset { words[count - 1] } else { ir.u32(0) };
        Ok(Address {
            descriptor: Descriptor::read(cx, "srsrc")?,
            index: has_index.then(|| words[0]),
            offset: ir.add(offset, cx.displacement()),
            scalar: cx.term("soffset")?,
        })
    }

    fn parts(self, cx: &Context, shape: Shape) -> Vec<Part> {
        let (ir, it) = (cx.ir, self.descriptor);
        let is_scratch = it.is_scratch(cx);
        let mut parts = vec![self.in_scratch(cx, shape, is_scratch)];
        if ir.as_constant(is_scratch) == Some(1) {
            return parts;
        }
        it.reject(cx, it.has(descriptor::TYPE));
        // Each word has its own place and its own range check.
        for first in 0..shape.pieces {
            let offset = ir.add(self.offset, first * shape.width.bytes());
            let (address, is_inside) = Address { offset, ..self }.locate(cx);
            let request = Shape { pieces: 1, ..shape }.at(cx, Space::Global, address);
            let request = request.only_if(ir, ir.and(ir.not(is_scratch), is_inside));
            parts.push(Part { first: first as usize, request });
        }
        parts
    }

    /// The lanes' words alternate in scratch memory, and the base and the scalar offset count
    /// them all.
    fn in_scratch(self, cx: &Context, shape: Shape, is_scratch: Value) -> Part {
        let (ir, lanes) = (cx.ir, cx.ir.lanes());
        let start = ir.add(self.descriptor.words[0], self.scalar);
        let address = ir.add(ir.shr(start, lanes.ilog2()), self.offset);
        let request = shape.at(cx, Space::Private, address).only_if(ir, is_scratch);
        let strays = ir.or(ir.and(start, 4 * lanes - 1), self.index.unwrap_or(ir.u32(0)));
        let site = (cx.offset, FaultKind::Descriptor);
        ir.fault(site, ir.and(request.condition, ir.ne(strays, 0)), ir.zero_extend(start));
        request.into()
    }

    /// The global address, and whether it is in range.
    fn locate(self, cx: &Context) -> (Value, Value) {
        let (ir, it, offset) = (cx.ir, self.descriptor, self.offset);
        let (adds_lane, swizzles) = (it.has(descriptor::ADDS_LANE), it.has(descriptor::SWIZZLES));
        let lane = ir.select(adds_lane, ir.input(Input::Lane), 0);
        let index = self.index.map_or(lane, |index| ir.add(index, lane));
        let (stride, records) = (it.get(descriptor::STRIDE), it.get(descriptor::RECORDS));

        let shift = ir.add(it.get(descriptor::INDEX_STRIDE), 3);
        let row = ir.add(ir.mul(ir.shr(index, shift), stride), ir.and(offset, !3));
        let column = ir.and(index, ir.sub(ir.shl(ir.u32(1), shift), 1));
        let swizzled = ir.add(ir.shl(row, shift), ir.or(ir.shl(column, 2), ir.and(offset, 3)));
        let place = ir.select(swizzles, swizzled, ir.add(ir.mul(index, stride), offset));

        let has_record = ir.lt(index, records);
        let is_inside = match cx.wave.generation.buffers {
            Buffers::Gfx9 if self.index.is_some() => {
                ir.select(ir.ne(stride, 0), has_record, ir.lt(place, records))
            }
            Buffers::Gfx9 => ir.or(adds_lane, ir.lt(place, records)),
            Buffers::Gfx10 => {
                let is_rule = |number| ir.eq(it.get(descriptor::RANGE_RULE), number);
                let raw = ir.lt(ir.select(swizzles, place, offset), records);
                let by_size = ir.select(is_rule(2), ir.ne(records, 0), raw);
                let by_index = ir.and(has_record, ir.or(is_rule(1), ir.lt(offset, stride)));
                ir.select(ir.lt(it.get(descriptor::RANGE_RULE), 2), by_index, by_size)
            }
        };
        let start = ir.add(it.base(), ir.zero_extend(self.scalar));
        (ir.add(start, ir.zero_extend(place)), is_inside)
    }
}
