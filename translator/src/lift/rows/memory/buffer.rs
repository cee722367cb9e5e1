//! Addresses through a descriptor, after "Buffer Addressing" in the ISA manuals.

use super::operation::scatter;
use super::{Operation, Part, Shape, WORD, check_on_chip, local, reject_misaligned};
use crate::descriptor::{self, Slot, scratch_descriptor};
use crate::image::{Named, TexelFormat};
use crate::interface::FaultKind;
use crate::ir::{Builder, Input, Space, Value, Width};
use crate::lift::access::Request;
use crate::lift::context::{Context, Lifted};
use crate::lift::generation::{Buffers, Formats, InRecord, RangeRule, Swizzling};
use crate::lift::kind::B64;
use crate::lift::resources::{Tracing, Use};
use crate::{DescriptorKind, Reason};

/// A descriptor's words. They are often known only when the code runs.
#[derive(Clone, Copy)]
pub(super) struct Descriptor<'a> {
    ir: &'a Builder,
    words: [Value; 4],
    pub rules: &'static Buffers,
}

impl<'a> Descriptor<'a> {
    pub fn read(cx: &mut Context<'a>, name: &str) -> Lifted<Self> {
        let (words, rules) = (cx.data(name, 4)?, &cx.wave.generation.buffers);
        Ok(Descriptor { ir: cx.ir, words: std::array::from_fn(|index| words[index]), rules })
    }

    /// With the arrangement that the layout gives it, if any. It is a fault to have another.
    fn specialized(mut self, cx: &mut Context) -> Lifted<Self> {
        let (ir, layout) = (self.ir, cx.wave.layout);
        let format = TexelFormat::named("rgba32_float").ok_or(Reason::Opcode)?;
        let plain = || descriptor::buffer_descriptor(layout.target, (0, format.bytes, 0), format);
        let mut typical = [0; 8];
        if matches!(cx.wave.tracing, Tracing::Noting) {
            typical[..4].copy_from_slice(&plain().map_err(Reason::Descriptor)?);
        }
        let (kind, words) = (DescriptorKind::Buffer, &self.words);
        let Some(contents) =
            cx.contents(Use { kind, operand: "srsrc", words, writes: false, typical })?
        else {
            return Ok(self);
        };
        let differs = descriptor::ARRANGEMENT.map(|it| ir.ne(self.get(it.slot), contents.get(it)));
        self.reject(cx, ir.or(differs[0], differs[1]));
        for it @ Named { slot: (word, field), .. } in descriptor::ARRANGEMENT {
            let rest = ir.and(self.words[word], !field.mask());
            self.words[word] = ir.or(rest, contents.get(it) << field.start);
        }
        Ok(self)
    }

    pub fn get(self, (word, field): Slot) -> Value {
        self.ir.piece(self.words[word], field.start, field.width, false)
    }

    pub fn has(self, slot: Slot) -> Value {
        self.ir.ne(self.get(slot), 0)
    }

    /// Its format, as a typed instruction would give it.
    pub fn format(self) -> Value {
        match self.rules.formats {
            Formats::Pairs => {
                let number = self.ir.shl(self.get(descriptor::NUMBER_FORMAT), 4);
                self.ir.or(number, self.get(descriptor::DATA_FORMAT))
            }
            Formats::Listed | Formats::Thinned => self.get(descriptor::FORMAT),
            Formats::Renumbered => self.get(descriptor::SHORT_FORMAT),
        }
    }

    /// The size of a swizzled record's pieces, as a power of two.
    fn piece_bits(self) -> Value {
        let ir = self.ir;
        match self.rules.swizzling {
            Swizzling::Sized => ir.add(self.get(descriptor::ELEMENT_SIZE), 1),
            Swizzling::Words => ir.u32(2),
            Swizzling::Indexed => {
                ir.select(ir.eq(self.get(descriptor::SWIZZLE_SIZE), 3), ir.u32(4), 2)
            }
        }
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
    register: Value,
    /// The register's, plus the instruction's.
    offset: Value,
    /// With `addr64`, what each lane adds to the base. Nothing is then out of range.
    pointer: Option<Value>,
    /// It is added last, and is not swizzled.
    scalar: Value,
}

impl<'a> Address<'a> {
    pub fn read(cx: &mut Context<'a>, is_formatted: bool) -> Lifted<Self> {
        let (ir, descriptor) = (cx.ir, Descriptor::read(cx, "srsrc")?.specialized(cx)?);
        cx.take_absent();
        let [has_index, has_offset] = ["idxen", "offen"].map(|name| cx.modifiers.flag(name));
        let count = usize::from(has_index) + usize::from(has_offset);
        let pointer = match cx.modifiers.flag("addr64") {
            true if count == 0 => Some(cx.read(cx.named("vaddr")?, B64)?),
            true => return Err(Reason::NoMeaning("addr64 allows no index or offset register")),
            false => None,
        };
        let words = if count == 0 { Vec::new() } else { cx.data("vaddr", count)? };
        let register = if has_offset { words[count - 1] } else { ir.u32(0) };
        let address = Address {
            descriptor,
            is_scratch: descriptor.is_scratch(cx),
            is_formatted,
            index: has_index.then(|| words[0]),
            register,
            offset: ir.add(register, cx.displacement()),
            pointer,
            scalar: cx.term("soffset")?,
        };
        address.reject_unmodelled(cx);
        Ok(address)
    }

    fn reject_unmodelled(self, cx: &Context) {
        let (ir, it) = (cx.ir, self.descriptor);
        let fields = it.rules.unmodelled.iter().map(|&slot| it.has(slot));
        let mut is_unmodelled = fields.fold(ir.bool(false), |any, has| ir.or(any, has));
        if let RangeRule::Selected(InRecord::StartsNoLater | InRecord::StartsBefore) =
            it.rules.range
        {
            // The manual has all offsets beyond a stride of zero, and AMD's emulator has not.
            let is_open = ir.eq(ir.or(it.get(descriptor::RANGE_RULE), self.stride()), 0);
            let has_data = ir.and(self.is_bound(), it.has(descriptor::RECORDS));
            is_unmodelled = ir.or(is_unmodelled, ir.and(is_open, has_data));
        }
        if self.pointer.is_some() {
            // No manual says whether these apply.
            let is_arranged = ir.or(it.has(descriptor::SWIZZLES), it.has(descriptor::ADDS_LANE));
            is_unmodelled = ir.or(is_unmodelled, is_arranged);
        }
        if it.rules.swizzling == Swizzling::Indexed {
            let is_reserved = ir.eq(it.get(descriptor::SWIZZLE_SIZE), 2);
            is_unmodelled = ir.or(is_unmodelled, is_reserved);
        }
        // These would lead to the scratch memory of other lanes.
        let mut strays = ir.ne(ir.and(self.scratch_start(), 4 * ir.lanes() - 1), 0);
        if let Some(index) = self.index {
            let own = match it.rules.swizzling {
                Swizzling::Indexed => ir.input(Input::Lane),
                _ => ir.u32(0),
            };
            strays = ir.or(strays, ir.ne(index, own));
        }
        it.reject(cx, ir.or(is_unmodelled, ir.and(self.is_scratch, strays)));
    }

    /// Outside scratch memory, each word has its own place and its own range check.
    fn parts(self, cx: &Context, shape: Shape) -> Vec<Part> {
        let (ir, width) = (cx.ir, shape.width);
        let mut parts = vec![check_on_chip(cx, self.in_scratch(cx, shape, 0)).into()];
        for first in (0..shape.pieces).filter(|_| ir.as_constant(self.is_scratch) != Some(1)) {
            let start = first * width.bytes();
            let is_inside = self.is_inside(start, ir.u32(width.bytes()));
            let request = self.in_buffer(cx, width, start).only_if(ir, is_inside);
            if first == 0 || self.descriptor.rules.swizzling != Swizzling::Words {
                reject_misaligned(cx, request, self.is_split(start, ir.u32(width.bytes())));
            }
            parts.push(Part { first: first as usize, request });
        }
        parts
    }

    fn is_swizzled(self) -> Value {
        let (ir, it) = (self.descriptor.ir, self.descriptor);
        if it.rules.swizzling != Swizzling::Indexed {
            return it.has(descriptor::SWIZZLES);
        }
        ir.and(it.has(descriptor::SWIZZLE_SIZE), self.is_indexed())
    }

    /// By a register or by the lane's number.
    fn is_indexed(self) -> Value {
        let ir = self.descriptor.ir;
        ir.or(ir.bool(self.index.is_some()), self.descriptor.has(descriptor::ADDS_LANE))
    }

    /// Whether so many bytes from `start` on would run into a piece of another swizzled record.
    fn is_split(self, start: u32, bytes: Value) -> Value {
        let ir = self.descriptor.ir;
        let piece = ir.shl(ir.u32(1), self.descriptor.piece_bits());
        let end = ir.add(ir.and(ir.add(self.offset, start), ir.sub(piece, 1)), bytes);
        ir.and(self.is_swizzled(), ir.gt(end, piece))
    }

    fn check_element(self, cx: &Context, bytes: Value, is_inside: Value) {
        let (ir, piece) = (cx.ir, cx.ir.min(bytes, 4));
        let in_buffer = self.in_buffer(cx, Width::Byte, 0).only_if(ir, is_inside);
        let is_split = |start| ir.and(ir.gt(bytes, start), self.is_split(start, piece));
        let words = if self.descriptor.rules.swizzling == Swizzling::Words { 1 } else { 4 };
        (0..words).for_each(|word| reject_misaligned(cx, in_buffer, is_split(4 * word)));
        if self.descriptor.rules.aligns_elements {
            for request in [self.in_scratch(cx, WORD, 0), in_buffer] {
                let excess = ir.and(ir.words(request.address)[0], ir.sub(piece, 1));
                reject_misaligned(cx, request, ir.ne(excess, 0));
            }
        }
    }

    /// The words of an element of 1, 2, 4, 8, 12 or 16 bytes, which is in range as a whole or not
    /// at all.
    pub fn element(self, cx: &Context, bytes: Value) -> Vec<Part> {
        let (ir, is_inside) = (cx.ir, self.is_inside(0, bytes));
        self.check_element(cx, bytes, is_inside);
        let small = [Width::Byte, Width::Short].map(|it| (0, it, ir.eq(bytes, it.bytes())));
        let words = (0..4).map(|first| (first, Width::Word, ir.gt(bytes, 4 * first + 3)));
        let parts = |(first, width, exists): (u32, Width, Value)| {
            let own = self.in_scratch(cx, Shape { width, pieces: 1 }, 4 * first);
            let other = self.in_buffer(cx, width, 4 * first).only_if(ir, is_inside);
            [check_on_chip(cx, own.only_if(ir, exists)), other.only_if(ir, exists)]
                .map(|request| Part { first: first as usize, request })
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
        let mut address = ir.add(ir.add(frame, self.offset), start);
        if self.descriptor.rules.checks_scratch {
            address = ir.select(ir.lt_signed(self.register, 0), self.register, address);
        }
        shape.at(cx, Space::Private, address).only_if(ir, self.is_scratch)
    }

    fn has_long_stride(self) -> Value {
        let (ir, it) = (self.descriptor.ir, self.descriptor);
        let may = it.rules.has_long_stride && !self.is_formatted;
        ir.and(it.has(descriptor::ADDS_LANE), ir.bool(may))
    }

    fn stride(self) -> Value {
        let (ir, it) = (self.descriptor.ir, self.descriptor);
        let top = ir.shl(it.get(descriptor::DATA_FORMAT), descriptor::STRIDE.1.width);
        ir.or(it.get(descriptor::STRIDE), ir.select(self.has_long_stride(), top, 0))
    }

    /// Without a format, it is a null descriptor, and nothing is in range.
    pub fn is_bound(self) -> Value {
        let (ir, it) = (self.descriptor.ir, self.descriptor);
        let is_pair = it.rules.formats == Formats::Pairs;
        let format = if is_pair { it.get(descriptor::DATA_FORMAT) } else { it.format() };
        ir.or(ir.ne(format, 0), self.has_long_stride())
    }

    fn record(self) -> Value {
        let (ir, it) = (self.descriptor.ir, self.descriptor);
        let lane = ir.select(it.has(descriptor::ADDS_LANE), ir.input(Input::Lane), 0);
        match self.index {
            Some(index) if it.rules.swizzling == Swizzling::Indexed => index,
            Some(index) => ir.add(index, lane),
            None => lane,
        }
    }

    /// Where the access's byte `start` is, counted from the base plus the scalar offset.
    fn place(self, start: u32) -> Value {
        let (ir, it) = (self.descriptor.ir, self.descriptor);
        let [index, stride, offset] =
            [self.record(), self.stride(), self.offset].map(|x| ir.zero_extend(x));
        let offset = ir.add(offset, start);

        // A group of records is stored piece by piece.
        let (shift, piece_bits) = (ir.add(it.get(descriptor::INDEX_STRIDE), 3), it.piece_bits());
        let within = ir.zero_extend(ir.sub(ir.shl(ir.u32(1), piece_bits), 1));
        let (group, byte) = (ir.shr(index, shift), ir.and(offset, within));
        let row = ir.shl(ir.add(ir.mul(group, stride), ir.sub(offset, byte)), shift);
        let column = ir.shl(ir.sub(index, ir.shl(group, shift)), piece_bits);
        let swizzled = ir.add(row, ir.add(column, byte));

        match self.pointer {
            Some(pointer) => ir.add(pointer, offset),
            None => ir.select(self.is_swizzled(), swizzled, ir.add(ir.mul(index, stride), offset)),
        }
    }

    /// The piece that is `start` bytes into the access, whether or not it is in range.
    fn in_buffer(self, cx: &Context, width: Width, start: u32) -> Request {
        let (ir, place) = (cx.ir, self.place(start));
        let address = ir.add(ir.add(self.descriptor.base(), ir.zero_extend(self.scalar)), place);
        let exists = ir.and(ir.not(self.is_scratch), self.is_bound());
        Request::new(cx, Space::Global, address, width, 1).only_if(ir, exists)
    }

    /// gfx9's manual leaves the scalar offset and the size out of a check by bytes. AMD's
    /// measurements on that family's later members have both in it, as gfx10's manual has.
    fn is_inside(self, start: u32, bytes: Value) -> Value {
        let (ir, it, stride) = (self.descriptor.ir, self.descriptor, self.stride());
        if self.pointer.is_some() {
            return ir.bool(true);
        }
        let records = it.get(descriptor::RECORDS);
        let left = ir.sub(records, ir.min(records, self.scalar));
        let first = ir.add(ir.zero_extend(self.offset), start);
        let end = ir.add(first, ir.zero_extend(bytes));
        let reaches = |place, size| ir.not(ir.gt(place, ir.zero_extend(size)));
        let fits = |size| reaches(end, size);
        let (has_stride, has_record) = (ir.ne(stride, 0), ir.lt(self.record(), records));
        let starts_before = || ir.lt(first, ir.zero_extend(stride));
        let by_record = || ir.and(has_record, ir.or(ir.not(self.is_indexed()), starts_before()));
        let is_swizzled = ir.and(self.is_swizzled(), has_stride);
        let by_place = |bytes| reaches(ir.add(self.place(start), ir.zero_extend(bytes)), left);
        match (it.rules.range, self.index) {
            (RangeRule::ByStride, _) => ir.select(has_stride, by_record(), by_place(ir.u32(1))),
            (RangeRule::BySwizzling, _) => ir.select(is_swizzled, by_record(), by_place(bytes)),
            (RangeRule::ByIndex, Some(index)) => {
                ir.select(has_stride, ir.lt(index, records), fits(left))
            }
            (RangeRule::ByIndex, None) => ir.or(it.has(descriptor::ADDS_LANE), fits(left)),
            (RangeRule::Selected(test), _) => {
                let is_in_stride = match test {
                    InRecord::StartsNoLater => reaches(first, stride),
                    InRecord::StartsBefore => starts_before(),
                    InRecord::EndsNoLater => fits(stride),
                };
                let in_record = ir.and(ir.lt(self.record(), left), fits(stride));
                let rules = [
                    ir.and(has_record, is_in_stride),
                    has_record,
                    ir.ne(records, 0),
                    ir.select(is_swizzled, in_record, fits(left)),
                ];
                super::choose(ir, it.get(descriptor::RANGE_RULE), &rules)
            }
        }
    }
}
