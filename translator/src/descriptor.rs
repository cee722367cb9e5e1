//! A buffer's descriptor: four words, laid out as "Buffer Resource" in the ISA manuals says.

use wavelift_decoder::{Target, WaveSize};

use crate::Layout;
use crate::image::{Named, TexelFormat};
use crate::lift::{Formats, Generation, RangeRule};
use crate::mode::Field;

/// A field, and the word that it is in. Word 0 is the low word of the base.
pub(crate) type Slot = (usize, Field);

pub(crate) const BASE_HIGH: Slot = (1, Field::new(0, 16));
pub(crate) const STRIDE: Slot = (1, Field::new(16, 14));
pub(crate) const SWIZZLES: Slot = (1, Field::new(31, 1));
/// On gfx11 it takes the place of the last: 0 is off, 1 words, and 3 pieces of 16 bytes.
pub(crate) const SWIZZLE_SIZE: Slot = (1, Field::new(30, 2));
pub(crate) const RECORDS: Slot = (2, Field::new(0, 32));
/// From gfx10 on. Before, the next two are in its place.
pub(crate) const FORMAT: Slot = (3, Field::new(12, 7));
pub(crate) const NUMBER_FORMAT: Slot = (3, Field::new(12, 3));
pub(crate) const DATA_FORMAT: Slot = (3, Field::new(15, 4));
/// gfx11 has so few formats that they take a bit less.
pub(crate) const SHORT_FORMAT: Slot = (3, Field::new(12, 6));
/// Before gfx9, the size of a swizzled record's pieces: so many doublings of two bytes.
pub(crate) const ELEMENT_SIZE: Slot = (3, Field::new(19, 2));
/// So many doublings of eight.
pub(crate) const INDEX_STRIDE: Slot = (3, Field::new(21, 2));
pub(crate) const ADDS_LANE: Slot = (3, Field::new(23, 1));
pub(crate) const RESOURCE_LEVEL: Slot = (3, Field::new(24, 1));
/// Before gfx9, it changes the range check in a way that no manual gives in full.
pub(crate) const HEAP: Slot = (3, Field::new(26, 1));
pub(crate) const RANGE_RULE: Slot = (3, Field::new(28, 2));
/// Zero for a buffer. The rest are images.
pub(crate) const TYPE: Slot = (3, Field::new(30, 2));

/// All but where the buffer is and how long.
pub(crate) const ARRANGEMENT: [Named; 2] =
    [Named::new("STRIDE", 1, 16, 16), Named::new("WORD3", 3, 0, 32)];

/// What a formatted load gives for a component: 0 and 1 are themselves, and 4 to 7 name one.
pub(crate) const fn selector(component: u32) -> Slot {
    (3, Field::new(3 * component, 3))
}

/// The descriptor through which buffer instructions reach each work-item's scratch memory. It is
/// the private segment buffer of a kernel's user SGPRs, and has the base zero. It means nothing for
/// a target that cannot be translated.
pub fn scratch_descriptor(target: Target, wave: WaveSize) -> [u32; 4] {
    let lanes = (INDEX_STRIDE, (wave.lanes() / 8).ilog2());
    let common = [(RECORDS, u32::MAX), (ADDS_LANE, 1), lanes];
    let selectors = (0..4).map(|component| (selector(component), 4 + component));
    // The format is one unsigned word, and no range is checked.
    let own = Generation::of(target).map_or(&[][..], |generation| generation.buffers.scratch);
    let mut words = [0; 4];
    for ((word, field), value) in selectors.chain(common).chain(own.iter().copied()) {
        words[word] |= value << field.start;
    }
    words
}

/// The two user SGPRs from which a kernel sets FLAT_SCRATCH up. Scratch memory starts at zero, and
/// before gfx9 the second word is a work-item's size.
pub fn flat_scratch_init(layout: &Layout) -> [u32; 2] {
    let has_size = Generation::of(layout.target).is_some_and(|it| it.start.has_scratch_size);
    [0, if has_size { layout.scratch_bytes.next_multiple_of(4) } else { 0 }]
}

/// The descriptor of a buffer in which each of `records` elements of this format takes `stride`
/// bytes. With a stride of zero, `records` counts bytes. The error says what no descriptor can hold.
pub fn buffer_descriptor(
    target: Target,
    (address, stride, records): (u64, u32, u32),
    format: TexelFormat,
) -> Result<[u32; 4], String> {
    let rules = &Generation::known(target)?.buffers;
    let code = format.buffer_code(rules.formats);
    let code = code.ok_or_else(|| format!("{target} has no buffers of {}", format.name))?;
    if stride > STRIDE.1.read(u32::MAX) {
        return Err(format!("no descriptor can hold a stride of {stride}"));
    }
    let mut fields = match rules.formats {
        Formats::Pairs => vec![(DATA_FORMAT, code & 0xf), (NUMBER_FORMAT, code >> 4)],
        Formats::Renumbered => vec![(SHORT_FORMAT, code)],
        _ => vec![(FORMAT, code), (RESOURCE_LEVEL, 1)],
    };
    let mut size = records;
    match rules.range {
        // The second rule checks only the record, and the last only the byte.
        RangeRule::Selected(_) => fields.push((RANGE_RULE, if stride == 0 { 3 } else { 1 })),
        RangeRule::BySwizzling => size = records.saturating_mul(stride.max(1)),
        _ => {}
    }
    fields.extend([(BASE_HIGH, BASE_HIGH.1.read((address >> 32) as u32)), (STRIDE, stride)]);
    fields.extend((0..4).map(selector).zip(format.selectors()));
    let mut words = [address as u32, 0, size, 0];
    for ((word, field), value) in fields {
        words[word] |= value << field.start;
    }
    Ok(words)
}
