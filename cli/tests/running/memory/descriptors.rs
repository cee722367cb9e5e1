//! Buffer descriptors of each generation: their words, where they put a byte, and their ranges.

use std::ops::Range;

use wavelift_translator::Target;

use super::addresses::Span;
use super::bench::Bench;

/// What a descriptor says of an element.
#[derive(Clone, Copy)]
pub struct Element {
    /// As a typed instruction would give it.
    pub format: u32,
    pub selectors: [u32; 4],
}

/// So many records are interleaved, so many bytes at a time.
#[derive(Clone, Copy)]
pub struct Swizzle {
    group: usize,
    unit: usize,
}

/// A descriptor, and what the instruction that uses it has a say in.
pub struct Descriptor {
    target: Target,
    generation: u32,
    element: Option<Element>,
    has_index: bool,
    stride: usize,
    records: usize,
    pub swizzle: Option<Swizzle>,
    pub adds_lane: bool,
    rule: u32,
    pub is_null: bool,
}

impl Descriptor {
    pub fn random(
        bench: &mut Bench,
        span: Span,
        element: Option<Element>,
        has_index: bool,
    ) -> Self {
        let unit: usize = bench.choose(match bench.generation {
            ..9 => &[2, 4, 4, 8, 16][..],
            11 => &[4, 16],
            _ => &[4],
        });
        // A short, a word or an atomic has to lie within one unit.
        let may_swizzle = (span.bytes.min(4)..=unit).contains(&span.alignment);
        let group = bench.choose(&[None, None, Some(8), Some(32)]).filter(|_| may_swizzle);
        let (stride, rule) = (bench.choose(&[0, 8, 16, 16, 24]), bench.choose(&[0, 1, 2, 3, 3]));
        let records = [bench.rng.usize(10..50), bench.rng.usize(100..900)][bench.rng.usize(..2)];
        Descriptor {
            target: bench.machine.target,
            generation: bench.generation,
            element,
            has_index,
            stride: usize::next_multiple_of(stride, group.map_or(1, |_| unit)),
            records: records * usize::from(bench.rng.u8(..16) > 0),
            swizzle: group.map(|group| Swizzle { group, unit }),
            adds_lane: bench.rng.u8(..4) == 0,
            // On gfx10 the sources disagree about rule 0 without a stride.
            rule: rule + u32::from(rule == 0 && stride == 0 && bench.generation == 10),
            is_null: bench.rng.u8(..16) == 0,
        }
    }

    /// There the data format is the top of the stride, and does not make a descriptor null.
    fn has_long_stride(&self) -> bool {
        matches!(self.generation, 8 | 9) && self.adds_lane && self.element.is_none()
    }

    /// All but the first. The fields that choose a cache policy are set, and must not matter.
    pub fn words(&self) -> [u32; 3] {
        let format = if self.has_long_stride() { 0x40 } else { 20 };
        let plain = Element { format, selectors: [0, 1, 7, 5] };
        let Element { format, selectors } = self.element.unwrap_or(plain);
        let format = if self.is_null { 0 } else { format };
        let Swizzle { group, unit } = self.swizzle.unwrap_or(Swizzle { group: 16, unit: 16 });
        let (swizzles, size) = (u32::from(self.swizzle.is_some()), unit.ilog2() - 1);
        let pair = (format >> 4) << 12 | (format & 15) << 15;
        let (second, fourth) = match self.generation {
            ..9 => (swizzles << 31 | 1 << 30, pair | size << 19 | 1 << 24 | 3 << 27),
            9 => (swizzles << 31, pair),
            10 => (swizzles << 31, format << 12 | 1 << 24 | self.rule << 28),
            _ => ((swizzles * size) << 30, format << 12 | self.rule << 28),
        };
        let selectors = selectors.iter().rev().fold(0, |above, selector| above << 3 | selector);
        let common = (group.ilog2() - 3) << 21 | u32::from(self.adds_lane) << 23 | selectors;
        [second | (self.stride as u32) << 16, self.records as u32, fourth | common]
    }

    /// On gfx11 an index takes the place of the lane's number.
    pub fn record(&self, index: usize, lane: usize) -> usize {
        let adds_lane = self.adds_lane && !(self.has_index && self.generation == 11);
        index * usize::from(self.has_index) + lane * usize::from(adds_lane)
    }

    /// gfx11 swizzles only where something gives it an index.
    fn swizzle_in_force(&self) -> Option<Swizzle> {
        self.swizzle.filter(|_| self.generation < 11 || self.has_index || self.adds_lane)
    }

    pub fn place(&self, record: usize, offset: usize) -> usize {
        match self.swizzle_in_force() {
            None => record * self.stride + offset,
            Some(Swizzle { group, unit }) => {
                (record / group * self.stride + offset / unit * unit) * group
                    + record % group * unit
                    + offset % unit
            }
        }
    }

    /// Whether these offsets are in range. `index` is the register's, without the lane's number.
    pub fn holds(&self, [index, record]: [usize; 2], bytes: Range<usize>, scalar: usize) -> bool {
        let Descriptor { stride, records, has_index, adds_lane, .. } = *self;
        let is_interleaved = self.swizzle_in_force().is_some() && stride > 0;
        let (fits, has_record) = (scalar + bytes.end <= records, record < records);
        let starts_in_record = has_record && bytes.start < stride;
        let first = scalar + self.place(record, bytes.start);
        match (self.generation, self.rule) {
            _ if self.is_null && !self.has_long_stride() => false,
            (7, _) if stride == 0 => first < records,
            (8, _) if !is_interleaved => first + bytes.len() <= records,
            (7 | 8, _) if !(has_index || adds_lane) => has_record,
            (7 | 8, _) => starts_in_record,
            (9, _) if has_index && stride > 0 => index < records,
            (9, _) => fits || adds_lane && !has_index,
            (11, 0) => has_record && bytes.end <= stride,
            (_, 0) if self.target == Target::Gfx1010 => has_record && bytes.start <= stride,
            (_, 0) => starts_in_record,
            (_, 1) => has_record,
            (_, 2) => records > 0,
            _ if is_interleaved => scalar + record < records && bytes.end <= stride,
            _ => fits,
        }
    }
}
