//! The first pass over the code: where lines start, what is on them, and where branches lead.

use std::ops::Range;

use wavelift_decoder::{Decoder, WaveSize};
use wavelift_objects::{CodeObject, Relocation, SymbolKind};

use super::memo::{Memo, Place};

pub const WORD: usize = 4;

/// Whole lines with no symbol among them, except at the start.
pub struct Stretch<'a> {
    pub start: u64,
    pub bytes: &'a [u8],
    /// `None` for data.
    pub wave: Option<WaveSize>,
    pub relocations: &'a [Relocation],
}

impl Stretch<'_> {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

/// Decoding starts afresh at each symbol and kernel, and after each variable. `code` is at `start`,
/// and `lanes` is the wave size of what belongs to no kernel.
pub fn stretches<'a>(
    object: &'a CodeObject,
    start: u64,
    code: &'a [u8],
    lanes: u32,
) -> Vec<Stretch<'a>> {
    let range = start..start + code.len() as u64;
    let symbols = within(object.symbols(), range.clone(), |symbol| symbol.address);
    let kernels = within(object.kernels(), range.clone(), |kernel| kernel.code.start);
    let variables: Vec<Range<u64>> =
        (symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Data))
            .map(|symbol| symbol.address..symbol.address.saturating_add(symbol.size).min(range.end))
            .collect();
    let mut cuts = vec![range.start, range.end];
    cuts.extend(symbols.iter().map(|symbol| symbol.address));
    cuts.extend(kernels.iter().map(|kernel| kernel.code.start));
    cuts.extend(variables.iter().map(|variable| variable.end));
    cuts.sort();
    cuts.dedup();
    let stretch = |cuts: &[u64]| {
        let lanes = covering(kernels, cuts[0], |kernel| &kernel.code)
            .map_or(lanes, |kernel| kernel.descriptor.wave_size);
        let wave = if lanes == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let is_code = covering(&variables, cuts[0], |variable| variable).is_none();
        Stretch {
            start: cuts[0],
            bytes: &code[(cuts[0] - start) as usize..(cuts[1] - start) as usize],
            wave: is_code.then_some(wave),
            relocations: within(object.relocations(), cuts[0]..cuts[1], |row| row.address),
        }
    };
    cuts.windows(2).map(stretch).collect()
}

/// The items of a sorted list whose addresses are in `range`.
pub fn within<T>(items: &[T], range: Range<u64>, address: impl Fn(&T) -> u64) -> &[T] {
    let index = |bound| items.partition_point(|item| address(item) < bound);
    &items[index(range.start)..index(range.end)]
}

/// The last item of a sorted list to start at or before `address`, if it reaches that far.
fn covering<T>(items: &[T], address: u64, range: impl Fn(&T) -> &Range<u64>) -> Option<&T> {
    let started = &items[..items.partition_point(|item| range(item).start <= address)];
    started.last().filter(|item| range(item).contains(&address))
}

/// A set of addresses within a range.
pub struct Addresses {
    start: u64,
    bits: Vec<u8>,
}

impl Addresses {
    pub fn new(Range { start, end }: Range<u64>) -> Self {
        Addresses { start, bits: vec![0; (end - start).div_ceil(8) as usize] }
    }

    #[inline]
    pub fn insert(&mut self, address: u64) {
        let offset = address - self.start;
        self.bits[(offset / 8) as usize] |= 1 << (offset % 8);
    }

    #[inline]
    pub fn contains(&self, address: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        let byte = usize::try_from(offset / 8).ok().and_then(|at| self.bits.get(at));
        byte.is_some_and(|byte| byte >> (offset % 8) & 1 != 0)
    }
}

/// What one thread finds in consecutive stretches.
pub struct Survey {
    pub memo: Memo,
    /// One for each line.
    pub places: Vec<Place>,
    pub starts: Addresses,
    pub targets: Vec<u64>,
}

impl Survey {
    pub fn new(stretches: &[Stretch], decoder: Decoder) -> Survey {
        let start = stretches.first().map_or(0, |first| first.start);
        let end = stretches.last().map_or(0, Stretch::end);
        let bytes = (end - start) as usize;
        let mut survey = Survey {
            memo: Memo::new(bytes / WORD),
            places: Vec::with_capacity(bytes / WORD),
            starts: Addresses::new(start..end),
            targets: Vec::new(),
        };
        stretches.iter().for_each(|stretch| survey.walk(stretch, decoder));
        survey.memo.close();
        survey
    }

    fn walk(&mut self, stretch: &Stretch, decoder: Decoder) {
        let mut offset = 0;
        while offset < stretch.bytes.len() {
            let (address, code) = (stretch.start + offset as u64, &stretch.bytes[offset..]);
            let (place, size, distance) = match stretch.wave {
                None => (Place::NOWHERE, WORD, None),
                Some(wave) => match self.memo.recall(code, wave) {
                    Some((place, size)) => {
                        (place, size, self.memo.get(place).and_then(|it| it.branch_offset()))
                    }
                    None => self.learn(code, decoder, wave),
                },
            };
            self.starts.insert(address);
            self.places.push(place);
            // A branch that waits for the linker leads nowhere yet.
            if let Some(target) = distance.and_then(|it| address.checked_add_signed(it))
                && within(stretch.relocations, address..address + size as u64, |row| row.address)
                    .is_empty()
            {
                self.targets.push(target);
            }
            offset += size;
        }
    }

    /// The place, the size and the branch's distance for a line that the memo does not have.
    #[inline(never)]
    fn learn(
        &mut self,
        code: &[u8],
        decoder: Decoder,
        wave: WaveSize,
    ) -> (Place, usize, Option<i64>) {
        let Ok(instruction) = &decoder.with_wave(wave).decode(code) else {
            return (Place::NOWHERE, WORD, None);
        };
        let offset = instruction.branch_offset();
        let place = self.memo.offer(instruction, offset, wave).unwrap_or(Place::NOWHERE);
        (place, instruction.size(), offset)
    }
}
