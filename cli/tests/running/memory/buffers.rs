//! Random accesses through a descriptor, and the bytes that they mean.

use super::addresses::{Address, Span, base, pointers, scalar_offsets};
use super::bench::{Bench, Cells, Registers, SCRATCH, SIZE, scratch_words};
use super::descriptors::{Descriptor, Element};

/// The first two words get the buffer's address, plus a distance.
fn registers(bench: &mut Bench, distance: i64, [second, third, fourth]: [u32; 3]) -> Registers {
    let (pair, all) =
        (base(bench, distance), bench.registers(vec![vec![0, second, third, fourth]]));
    bench.line(format!("s_mov_b32 s{}, s{}", all.first, pair.first));
    bench.line(format!("s_or_b32 s{0}, s{0}, s{1}", all.first + 1, pair.first + 1));
    all
}

/// An untyped access has no `element`, and a range check for each word.
pub fn vector(bench: &mut Bench, span: Span, element: Option<Element>) -> Address {
    let may_be_scratch = element.is_none() && span.alignment < 8;
    match bench.rng.u8(..8) {
        0 | 1 if may_be_scratch => return scratch(bench, span),
        2 | 3 if bench.generation == 7 => return by_pointer(bench, span, element),
        _ => {}
    }
    let unit = span.alignment.max(4);
    let [has_index, has_offset] = bench.choose(&[
        [true; 2],
        [true; 2],
        [true, false],
        [false, true],
        [false, true],
        [false; 2],
    ]);
    let mut it = Descriptor::random(bench, span, element, has_index);
    it.adds_lane |= !(has_index || has_offset);
    let words = it.words();

    let [constant, scalar] = [3, 5].map(|most| unit * bench.rng.usize(..most));
    let reach = if has_index || it.adds_lane || it.swizzle.is_some() { 32 } else { SIZE };
    let offsets = span.places(bench, reach);
    let rows: Vec<_> = offsets.iter().map(|&offset| [bench.rng.usize(..50), offset]).collect();
    let checked =
        if element.is_some() || span.alignment == 8 { span.bytes } else { span.bytes.min(4) };
    let lane = |(lane, &[index, offset]): (usize, &[usize; 2])| -> Option<Cells> {
        let (record, offset) =
            (it.record(index, lane), constant + offset * usize::from(has_offset));
        let cell = |byte: usize| {
            let start = offset + byte / checked * checked;
            let is_inside = it.holds([index, record], start..start + checked, scalar);
            let place = scalar + it.place(record, offset + byte);
            if is_inside { (place < SIZE).then_some(Some(place)) } else { Some(None) }
        };
        (0..span.bytes).map(cell).collect()
    };
    let cells = rows.iter().enumerate().map(lane).collect();

    let used = usize::from(!has_index)..1 + usize::from(has_offset);
    let rows = rows.iter().map(|row| row[used.clone()].iter().map(|&it| it as u32).collect());
    let vector =
        if used.is_empty() { "off".into() } else { bench.registers(rows.collect()).to_string() };
    let operand = match bench.rng.u8(..4) {
        0 if scalar == 0 && bench.generation > 9 => "null".into(),
        1 => scalar.to_string(),
        _ => bench.scalar(scalar as u32).to_string(),
    };
    let rest = format!("{vector}, {}, {operand}", registers(bench, 0, words));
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

/// gfx700's `addr64` adds 64 bits to the base. It has no stride and no range. The pointer is in the
/// base or in the registers.
fn by_pointer(bench: &mut Bench, span: Span, element: Option<Element>) -> Address {
    let mut it = Descriptor::random(bench, span, element, false);
    (it.swizzle, it.adds_lane) = (None, false);
    let [constant, scalar] = [(); 2].map(|()| 4 * bench.rng.i64(0..10));
    let (places, is_in_base) = (span.places(bench, SIZE), bench.rng.bool());
    let [second, third, fourth] = it.words();
    let (distance, descriptor) = match is_in_base {
        true => (500, registers(bench, 500, it.words())),
        false => (0, bench.registers(vec![vec![0, second, third, fourth]])),
    };
    let rest = |&place: &usize| (place as i64 - distance - constant - scalar, !is_in_base);
    let pair = pointers(bench, places.iter().map(rest).collect());
    let cells = |place| if it.is_null { Some(vec![None; span.bytes]) } else { span.cells(place) };
    Address {
        operands: [String::new(), format!("{pair}, {descriptor}, {}", bench.scalar(scalar as u32))],
        modifiers: format!("addr64 offset:{constant}"),
        offset: constant,
        is_null: it.is_null,
        cells: places.into_iter().map(cells).collect(),
    }
}

/// The base and the scalar offset count the bytes of all lanes. The descriptor is a constant, as in
/// a kernel, or is not.
fn scratch(bench: &mut Bench, span: Span) -> Address {
    bench.has_scratch = true;
    let (mut words, lanes) = (scratch_words(bench.machine), bench.machine.lanes as u32);
    let places = span.on_chip(bench).places(bench, SCRATCH);
    // Before gfx9 the register cannot be negative, so the lanes that need that are left out.
    let (may_wrap, most) = if bench.generation < 9 { (false, 2) } else { (true, 4) };
    let mut terms = [(); 3].map(|()| 4 * bench.rng.u32(..most));
    if !may_wrap && terms.iter().sum::<u32>() as usize > places[0] {
        terms = [0; 3];
    }
    let ([base, scalar, constant], sum) = (terms, terms.iter().sum::<u32>());
    words[0] += base * lanes;
    let descriptor = if bench.rng.bool() {
        bench.constants(&words)
    } else {
        bench.registers(vec![words.into()])
    };
    let vector = bench.vector(places.iter().map(|&it| (it as u32).wrapping_sub(sum)));
    let cells = |(lane, &place): (usize, &usize)| {
        span.in_scratch(lane, place).filter(|_| may_wrap || place >= sum as usize)
    };
    Address {
        operands: [
            String::new(),
            format!("{vector}, {descriptor}, {}", bench.scalar(scalar * lanes)),
        ],
        modifiers: format!("offen offset:{constant}"),
        offset: constant.into(),
        is_null: false,
        cells: places.iter().enumerate().map(cells).collect(),
    }
}

/// The fourth word is ignored, and the range often ends within the access.
pub fn scalar(bench: &mut Bench, span: Span) -> Address {
    let (text, [register, constant]) = scalar_offsets(bench, 1);
    let (offset, stride) = ((register + constant) / 4 * 4, bench.choose(&[0, 4, 12]));
    let records = (offset + 4 * bench.rng.usize(..=span.bytes / 2)).div_ceil(stride.max(1));
    let start = 64 + offset % 8 + offset % 256;
    let fourth = bench.rng.u32(..);
    let descriptor = registers(
        bench,
        start as i64 - offset as i64 + 1,
        [(stride as u32) << 16, records as u32, fourth],
    );
    let cell = |byte: usize| {
        let last = if span.alignment == 8 { span.bytes - 1 } else { byte };
        (offset + last < records * stride.max(1)).then_some(start + byte)
    };
    let operands = [String::new(), format!("{descriptor}, {text}")];
    Address::scalar(operands, Some((0..span.bytes).map(cell).collect()))
}
