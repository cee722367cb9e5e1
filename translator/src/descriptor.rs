//! A buffer's descriptor: four words, laid out as "Buffer Resource" in the ISA manuals says.

use wavelift_decoder::{Target, WaveSize};

use crate::lift::{Buffers, Generation};
use crate::mode::Field;

/// A field, and the word that it is in. Word 0 is the low word of the base.
pub(crate) type Slot = (usize, Field);

pub(crate) const BASE_HIGH: Slot = (1, Field::new(0, 16));
pub(crate) const STRIDE: Slot = (1, Field::new(16, 14));
pub(crate) const SWIZZLES: Slot = (1, Field::new(31, 1));
pub(crate) const RECORDS: Slot = (2, Field::new(0, 32));
/// From gfx10 on. Before, the next two are in its place.
pub(crate) const FORMAT: Slot = (3, Field::new(12, 7));
pub(crate) const NUMBER_FORMAT: Slot = (3, Field::new(12, 3));
pub(crate) const DATA_FORMAT: Slot = (3, Field::new(15, 4));
/// So many doublings of eight.
pub(crate) const INDEX_STRIDE: Slot = (3, Field::new(21, 2));
pub(crate) const ADDS_LANE: Slot = (3, Field::new(23, 1));
const RESOURCE_LEVEL: Slot = (3, Field::new(24, 1));
pub(crate) const RANGE_RULE: Slot = (3, Field::new(28, 2));
/// Zero for a buffer. The rest are images.
pub(crate) const TYPE: Slot = (3, Field::new(30, 2));

/// What a formatted load gives for a component: 0 and 1 are themselves, and 4 to 7 name one.
pub(crate) const fn selector(component: u32) -> Slot {
    (3, Field::new(3 * component, 3))
}

/// The descriptor through which buffer instructions reach each work-item's scratch memory. It is
/// the private segment buffer of a kernel's user SGPRs, and has the base zero. It means nothing for
/// a target that cannot be translated.
pub fn scratch_descriptor(target: Target, wave: WaveSize) -> [u32; 4] {
    let lanes = (INDEX_STRIDE, (wave.lanes() / 8).ilog2());
    let common = [(SWIZZLES, 1), (RECORDS, u32::MAX), (ADDS_LANE, 1), lanes];
    let selectors = (0..4).map(|component| (selector(component), 4 + component));
    // The format is one unsigned word, and no range is checked.
    let own: &[_] = match Generation::of(target).map(|generation| generation.buffers) {
        Some(Buffers::Gfx10) => &[(FORMAT, 20), (RESOURCE_LEVEL, 1), (RANGE_RULE, 2)],
        _ => &[(NUMBER_FORMAT, 4), (DATA_FORMAT, 4)],
    };
    let mut words = [0; 4];
    for ((word, field), value) in selectors.chain(common).chain(own.iter().copied()) {
        words[word] |= value << field.start;
    }
    words
}
