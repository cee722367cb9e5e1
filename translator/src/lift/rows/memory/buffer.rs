//! Addresses through a descriptor, after "Buffer Addressing" in the ISA manuals.

use super::operation::scatter;
use super::{Operation, Part, Shape, WORD, local};
use crate::descriptor::{self, Slot, scratch_descriptor};
use crate::interface::FaultKind;
use crate::ir::{Builder, Input, Space, Type, Value, Width};
use crate::lift::Buffers;
use crate::lift::access::Request;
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

    /// Its 48 bits are extended by their sign.
    pub fn base(self) -> Value {
        let (word, field) = descriptor::BASE_HIGH;
        self.ir.pack(self.words[0], self.ir.piece(self.words[word], field.start, field.width, true))
    }

    /// A fault that shows its last two words, in the active lanes where a condition holds.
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

/// A fault in the lanes that make the request, if a condition holds.
fn reject_misaligned(cx: &Context, request: Request, condition: Value) {
    let (ir, site) = (cx.ir, (cx.offset, FaultKind::Misaligned));
    ir.fault(site, ir.and(request.condition, condition), ir.resize(request.address, Type::U64));
}

pub(super) fn untyped(cx: &mut Context, operation: Operation) -> Lifted {
    let parts = Address::read(cx, false)?.parts(cx, operation.shape());
    operation.run(cx, &parts, ["vdata"; 2])
}

pub(super) fn store_from_lds(cx: &mut Context) -> Lifted {
    cx.modifiers.accept("lds");
    let parts = Address::read(cx, false)?.parts(cx, WORD);
    let word = cx.wave.load(local::by_lane(cx));
    scatter(cx, &parts, &word);
    Ok(())
}

/// What a vector instruction's operands say of its address.
#[derive(Clone, Copy)]
pub(super) struct Address<'a> {
    pub descriptor: Descriptor<'a>,
    is_scratch: Value,
    is_formatted: bool,
    index: Option<Value>,
    offset: Value,
    /// It is added last, and is not swizzled.
    scalar: Value,
}

impl<'a> Address<'a> {
    pub fn read(cx: &mut Context<'a>, is_formatted: bool) -> Lifted<Self> {
        let (ir, descriptor) = (cx.ir, Descriptor::read(cx, "srsrc")?);
        cx.take_absent();
        let [has_index, has_offset] = ["idxen", "offen"].map(|name| cx.modifiers.flag(name));
        let count = usize::from(has_index) + usize::from(has_offset);
        let words = if count == 0 { Vec::new() } else { cx.data("vaddr", count)? };
        let offset = if has_offset { words[count - 1] } else { ir.u32(0) };
        let address = Address {
            descriptor,
            is_scratch: descriptor.is_scratch(cx),
            is_formatted,
            index: has_index.then(|| words[0]),
            offset: ir.add(offset, cx.displacement()),
            scalar: cx.term("soffset")?,
        };
        address.reject_unmodelled(cx);
        Ok(address)
    }

    fn reject_unmodelled(self, cx: &Context) {
        let (ir, it) = (cx.ir, self.descriptor);
        let mut is_unmodelled = it.has(descriptor::TYPE);
        if cx.wave.generation.buffers == Buffers::Gfx10 {
            // The manual has all offsets beyond a stride of zero, and AMD's emulator has not.
            let is_open = ir.eq(ir.or(it.get(descriptor::RANGE_RULE), self.stride(cx)), 0);
            let has_data = ir.and(self.is_bound(cx), it.has(descriptor::RECORDS));
            is_unmodelled = ir.or(is_unmodelled, ir.and(is_open, has_data));
        }
        // These would lead to the scratch memory of other lanes.
        let strays = ir.and(self.scratch_start(), 4 * ir.lanes() - 1);
        let strays = ir.ne(self.index.map_or(strays, |index| ir.or(strays, index)), 0);
        it.reject(cx, ir.or(is_unmodelled, ir.and(self.is_scratch, strays)));
    }

    /// Outside scratch memory, each word has its own place and its own range check.
    fn parts(self, cx: &Context, shape: Shape) -> Vec<Part> {
        let (ir, width) = (cx.ir, shape.width);
        let mut parts = vec![self.in_scratch(cx, shape, 0).into()];
        for first in (0..shape.pieces).filter(|_| ir.as_constant(self.is_scratch) != Some(1)) {
            let start = first * width.bytes();
            let is_inside = self.is_inside(cx, start, ir.u32(width.bytes()));
            let request = self.in_buffer(cx, width, start).only_if(ir, is_inside);
            if first == 0 {
                reject_misaligned(cx, request, self.is_split(ir.u32(width.bytes())));
            }
            parts.push(Part { first: first as usize, request });
        }
        parts
    }

    /// Whether a piece of this size would run on into a word of another swizzled record.
    fn is_split(self, bytes: Value) -> Value {
        let ir = self.descriptor.ir;
        let end = ir.add(ir.and(self.offset, 3), bytes);
        ir.and(self.descriptor.has(descriptor::SWIZZLES), ir.gt(end, 4))
    }

    /// From gfx10 on, an element has to be aligned to its size, or to a word if it is larger.
    fn check_element(self, cx: &Context, bytes: Value, is_inside: Value) {
        let (ir, piece) = (cx.ir, cx.ir.min(bytes, 4));
        let in_buffer = self.in_buffer(cx, Width::Byte, 0).only_if(ir, is_inside);
        reject_misaligned(cx, in_buffer, self.is_split(piece));
        if cx.wave.generation.buffers == Buffers::Gfx10 {
            for request in [self.in_scratch(cx, WORD, 0), in_buffer] {
                let excess = ir.and(ir.words(request.address)[0], ir.sub(piece, 1));
                reject_misaligned(cx, request, ir.ne(excess, 0));
            }
        }
    }

    /// The words of an element of 1, 2, 4, 8, 12 or 16 bytes, which is in range as a whole or not
    /// at all.
    pub fn element(self, cx: &Context, bytes: Value) -> Vec<Part> {
        let (ir, is_inside) = (cx.ir, self.is_inside(cx, 0, bytes));
        self.check_element(cx, bytes, is_inside);
        let small = [Width::Byte, Width::Short].map(|it| (0, it, ir.eq(bytes, it.bytes())));
        let words = (0..4).map(|first| (first, Width::Word, ir.gt(bytes, 4 * first + 3)));
        let parts = |(first, width, exists): (u32, Width, Value)| {
            let own = self.in_scratch(cx, Shape { width, pieces: 1 }, 4 * first);
            [own, self.in_buffer(cx, width, 4 * first).only_if(ir, is_inside)]
                .map(|it| Part { first: first as usize, request: it.only_if(ir, exists) })
        };
        small.into_iter().chain(words).flat_map(parts).collect()
    }

    /// The lanes' words alternate in scratch memory, and this counts them all.
    fn scratch_start(self) -> Value {
        self.descriptor.ir.add(self.descriptor.words[0], self.scalar)
    }

    fn in_scratch(self, cx: &Context, shape: Shape, start: u32) -> Request {
        let ir = cx.ir;
        let frame = ir.shr(self.scratch_start(), ir.lanes().ilog2());
        let address = ir.add(ir.add(frame, self.offset), start);
        shape.at(cx, Space::Private, address).only_if(ir, self.is_scratch)
    }

    /// On gfx9, `add_tid` makes the data format the top of the stride, where no format is needed.
    fn has_long_stride(self, cx: &Context) -> Value {
        let may = cx.wave.generation.buffers == Buffers::Gfx9 && !self.is_formatted;
        cx.ir.and(self.descriptor.has(descriptor::ADDS_LANE), cx.ir.bool(may))
    }

    fn stride(self, cx: &Context) -> Value {
        let (ir, it) = (cx.ir, self.descriptor);
        let top = ir.shl(it.get(descriptor::DATA_FORMAT), descriptor::STRIDE.1.width);
        ir.or(it.get(descriptor::STRIDE), ir.select(self.has_long_stride(cx), top, 0))
    }

    /// Without a format, it is a null descriptor, and nothing is in range.
    pub fn is_bound(self, cx: &Context) -> Value {
        let has_format = self.descriptor.has(match cx.wave.generation.buffers {
            Buffers::Gfx9 => descriptor::DATA_FORMAT,
            Buffers::Gfx10 => descriptor::FORMAT,
        });
        cx.ir.or(has_format, self.has_long_stride(cx))
    }

    fn record(self) -> Value {
        let (ir, it) = (self.descriptor.ir, self.descriptor);
        let lane = ir.select(it.has(descriptor::ADDS_LANE), ir.input(Input::Lane), 0);
        self.index.map_or(lane, |index| ir.add(index, lane))
    }

    /// The piece that is `start` bytes into the access, whether or not it is in range.
    fn in_buffer(self, cx: &Context, width: Width, start: u32) -> Request {
        let (ir, it) = (cx.ir, self.descriptor);
        let [index, stride, offset, scalar] =
            [self.record(), self.stride(cx), self.offset, self.scalar].map(|x| ir.zero_extend(x));
        let offset = ir.add(offset, start);

        // A group of records is stored word by word.
        let shift = ir.add(it.get(descriptor::INDEX_STRIDE), 3);
        let (group, byte) = (ir.shr(index, shift), ir.and(offset, 3));
        let row = ir.shl(ir.add(ir.mul(group, stride), ir.sub(offset, byte)), shift);
        let column = ir.shl(ir.sub(index, ir.shl(group, shift)), 2);
        let swizzled = ir.add(row, ir.add(column, byte));

        let linear = ir.add(ir.mul(index, stride), offset);
        let place = ir.select(it.has(descriptor::SWIZZLES), swizzled, linear);
        let address = ir.add(ir.add(it.base(), scalar), place);
        let exists = ir.and(ir.not(self.is_scratch), self.is_bound(cx));
        Request::new(cx, Space::Global, address, width, 1).only_if(ir, exists)
    }

    /// gfx9's manual leaves the scalar offset and the size out of a check by bytes. AMD's
    /// measurements on that family's later members have both in it, as gfx10's manual has.
    fn is_inside(self, cx: &Context, start: u32, bytes: Value) -> Value {
        let (ir, it, stride) = (cx.ir, self.descriptor, self.stride(cx));
        let records = it.get(descriptor::RECORDS);
        let left = ir.sub(records, ir.min(records, self.scalar));
        let first = ir.add(ir.zero_extend(self.offset), start);
        let end = ir.add(first, ir.zero_extend(bytes));
        let fits = |size| ir.not(ir.gt(end, ir.zero_extend(size)));
        let (has_stride, has_record) = (ir.ne(stride, 0), ir.lt(self.record(), records));
        match (cx.wave.generation.buffers, self.index) {
            (Buffers::Gfx9, Some(index)) => {
                ir.select(has_stride, ir.lt(index, records), fits(left))
            }
            (Buffers::Gfx9, None) => ir.or(it.has(descriptor::ADDS_LANE), fits(left)),
            (Buffers::Gfx10, _) => {
                let in_record = ir.and(ir.lt(self.record(), left), fits(stride));
                let is_swizzled = ir.and(it.has(descriptor::SWIZZLES), has_stride);
                let rules = [
                    ir.and(has_record, ir.lt(first, ir.zero_extend(stride))),
                    has_record,
                    ir.ne(records, 0),
                    ir.select(is_swizzled, in_record, fits(left)),
                ];
                super::choose(ir, it.get(descriptor::RANGE_RULE), &rules)
            }
        }
    }
}
