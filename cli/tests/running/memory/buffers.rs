//! Random descriptors, and the bytes that an access through one means.

use wavelift_translator::WaveSize::{Wave32, Wave64};
use wavelift_translator::interface::scratch_descriptor;

use super::addresses::{Address, Span, base, scalar_offsets};
use super::bench::{Bench, Cells, Registers, SCRATCH, SIZE};

/// What a descriptor says of an element.
#[derive(Clone, Copy)]
pub struct Element {
    /// As a typed instruction would give it.
    pub format: u32,
    pub selectors: [u32; 4],
}

struct Descriptor {
    stride: usize,
    records: usize,
    /// How many records are interleaved, if it swizzles.
    group: Option<usize>,
    adds_lane: bool,
    rule: u32,
    is_null: bool,
}

/// The first two words get the buffer's address, plus a distance.
fn registers(bench: &mut Bench, distance: i64, [second, third, fourth]: [u32; 3]) -> Registers {
    let (pair, all) =
        (base(bench, distance), bench.registers(vec![vec![0, second, third, fourth]]));
    bench.line(format!("s_mov_b32 s{}, s{}", all.first, pair.first));
    bench.line(format!("s_or_b32 s{0}, s{0}, s{1}", all.first + 1, pair.first + 1));
    all
}

impl Descriptor {
    fn words(&self, is_gfx900: bool, Element { format, selectors }: Element) -> [u32; 3] {
        let second = (self.stride as u32) << 16 | u32::from(self.group.is_some()) << 31;
        let own = match (is_gfx900, if self.is_null { 0 } else { format }) {
            (true, format) => (format >> 4) << 12 | (format & 15) << 15,
            (false, format) => format << 12 | 1 << 24 | self.rule << 28,
        };
        let group = (self.group.unwrap_or(16).ilog2() - 3) << 21;
        let selectors = selectors.iter().rev().fold(0, |above, selector| above << 3 | selector);
        [second, self.records as u32, own | group | u32::from(self.adds_lane) << 23 | selectors]
    }

    fn place(&self, index: usize, offset: usize) -> usize {
        match self.group {
            None => index * self.stride + offset,
            Some(group) => {
                (index / group * self.stride + offset / 4 * 4) * group
                    + index % group * 4
                    + offset % 4
            }
        }
    }
}

/// An untyped access has no `element`, and a range check for each word.
pub fn vector(bench: &mut Bench, span: Span, element: Option<Element>) -> Address {
    if element.is_none() && span.alignment < 8 && bench.rng.u8(..4) == 0 {
        return scratch(bench, span);
    }
    let (is_gfx900, unit) = (bench.machine.is_gfx900(), span.alignment.max(4));
    let [has_index, has_offset] = bench.choose(&[
        [true; 2],
        [true; 2],
        [true, false],
        [false, true],
        [false, true],
        [false; 2],
    ]);
    let may_swizzle = span.alignment == span.bytes.min(4);
    let mut it = Descriptor {
        stride: bench.choose(&[0, 8, 16, 16, 24]),
        records: [bench.rng.usize(10..50), bench.rng.usize(100..900)][bench.rng.usize(..2)],
        group: bench.choose(&[None, None, Some(8), Some(32)]).filter(|_| may_swizzle),
        adds_lane: bench.rng.u8(..4) == 0 || !(has_index || has_offset),
        rule: bench.choose(&[0, 1, 2, 3, 3]),
        is_null: bench.rng.u8(..16) == 0,
    };
    it.rule += u32::from(it.rule == 0 && it.stride == 0);
    it.records *= usize::from(bench.rng.u8(..16) > 0);
    // There the data format is the top of the stride, and does not make a descriptor null.
    let is_long = is_gfx900 && it.adds_lane && element.is_none();
    let plain = Element { format: if is_long { 0x40 } else { 20 }, selectors: [0, 1, 7, 5] };
    let words = it.words(is_gfx900, element.unwrap_or(plain));

    let [constant, scalar] = [3, 5].map(|most| unit * bench.rng.usize(..most));
    let reach = if has_index || it.adds_lane || it.group.is_some() { 32 } else { SIZE };
    let offsets = span.places(bench, reach);
    let rows: Vec<_> = offsets.iter().map(|&offset| [bench.rng.usize(..50), offset]).collect();
    let lane = |(lane, &[index, offset]): (usize, &[usize; 2])| -> Option<Cells> {
        let (index, offset) = (index * usize::from(has_index), offset * usize::from(has_offset));
        let record = index + lane * usize::from(it.adds_lane);
        let checked =
            if element.is_some() || span.alignment == 8 { span.bytes } else { span.bytes.min(4) };
        let cell = |byte: usize| {
            let start = constant + offset + byte / checked * checked;
            let fits = scalar + start + checked <= it.records;
            let is_inside = match (is_gfx900, it.rule) {
                _ if it.is_null && !is_long => false,
                (true, _) if has_index && it.stride > 0 => index < it.records,
                (true, _) => fits || it.adds_lane && !has_index,
                (_, 0) => record < it.records && start < it.stride,
                (_, 1) => record < it.records,
                (_, 2) => it.records > 0,
                _ if it.group.is_some() && it.stride > 0 => {
                    scalar + record < it.records && start + checked <= it.stride
                }
                _ => fits,
            };
            let place = scalar + it.place(record, constant + offset + byte);
            if is_inside { (place < SIZE).then_some(Some(place)) } else { Some(None) }
        };
        (0..span.bytes).map(cell).collect()
    };
    let cells = rows.iter().enumerate().map(lane).collect();

    let used = usize::from(!has_index)..1 + usize::from(has_offset);
    let rows = rows.iter().map(|row| row[used.clone()].iter().map(|&it| it as u32).collect());
    let vector =
        if used.is_empty() { "off".into() } else { bench.registers(rows.collect()).to_string() };
    let rest = format!("{vector}, {}, {}", registers(bench, 0, words), bench.scalar(scalar as u32));
    let flags = ["idxen", "offen"][used].join(" ");
    let modifiers = format!("{flags} offset:{constant}");
    Address {
        operands: [String::new(), rest],
        modifiers,
        offset: constant as i64,
        is_null: it.is_null,
        cells,
    }
}

/// The base and the scalar offset count the bytes of all lanes. The descriptor is a constant, as in
/// a kernel, or is not.
fn scratch(bench: &mut Bench, span: Span) -> Address {
    bench.has_scratch = true;
    let (target, lanes) = (bench.machine.target, bench.machine.lanes as u32);
    let mut words = scratch_descriptor(target, if lanes == 32 { Wave32 } else { Wave64 });
    let [base, scalar, constant] = [(); 3].map(|()| 4 * bench.rng.u32(..4));
    words[0] += base * lanes;
    let descriptor = bench.registers(vec![words.into()]);
    if bench.rng.bool() {
        (descriptor.first..)
            .zip(words)
            .for_each(|(n, word)| bench.line(format!("s_mov_b32 s{n}, {word}")));
    }
    let places = span.places(bench, SCRATCH);
    let vector =
        bench.vector(places.iter().map(|&it| (it as u32).wrapping_sub(base + scalar + constant)));
    Address {
        operands: [
            String::new(),
            format!("{vector}, {descriptor}, {}", bench.scalar(scalar * lanes)),
        ],
        modifiers: format!("offen offset:{constant}"),
        offset: constant.into(),
        is_null: false,
        cells: bench.lanes().map(|lane| span.in_scratch(lane, places[lane])).collect(),
    }
}

/// The fourth word is ignored, and the range often ends within the access.
pub fn scalar(bench: &mut Bench, span: Span) -> Address {
    let (text, [register, constant]) = scalar_offsets(bench, 1);
    let (offset, stride) = ((register + constant) / 4 * 4, bench.choose(&[0, 4, 12]));
    let records = (offset + 4 * bench.rng.usize(..=span.bytes / 2)).div_ceil(stride.max(1));
    let start = 64 + offset % 8;
    let fourth = bench.rng.u32(..);
    let descriptor =
        registers(bench, start as i64 + 1, [(stride as u32) << 16, records as u32, fourth]);
    let cell = |byte: usize| {
        let last = if span.alignment == 8 { span.bytes - 1 } else { byte };
        (offset + last < records * stride.max(1)).then_some(start + offset + byte)
    };
    let operands = [String::new(), format!("{descriptor}, {text}")];
    Address::scalar(operands, Some((0..span.bytes).map(cell).collect()))
}
