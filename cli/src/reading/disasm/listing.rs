//! Divides code into lines, and finds the lines that branches lead to.

use std::num::NonZero;
use std::thread;

use wavelift_decoder::{Bits, DecodeError, Decoder, Instruction};
use wavelift_objects::{CodeObject, Relocation, Symbol};

use super::memo::{Known, Memo};
use super::survey::{self, Addresses, Stretch, Survey, WORD, within};

/// The least code that is worth a thread. Each thread has to learn the common instructions.
const SHARE_BYTES: usize = 1 << 19;

/// Code from one section, ready to be printed.
pub struct Listing<'a> {
    object: &'a CodeObject,
    decoder: Decoder<'a>,
    stretches: Vec<Stretch<'a>>,
    /// Each with the number of stretches that it covers.
    surveys: Vec<(usize, Survey)>,
    /// The starts of lines that some branch leads to.
    labels: Addresses,
}

/// Takes the lines of a listing in order.
pub trait Sink {
    /// Nearly every line is one of these.
    fn plain(&mut self, listing: &Listing, line: Plain) -> anyhow::Result<()>;
    fn line(&mut self, listing: &Listing, line: &Line) -> anyhow::Result<()>;
}

/// An instruction with no symbol and no remark.
#[derive(Clone, Copy)]
pub struct Plain<'a> {
    pub address: u64,
    pub known: &'a Known,
    pub memo: &'a Memo,
    /// It is a label.
    pub branch_target: Option<u64>,
}

pub struct Line<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub content: Content<'a>,
    pub symbols: &'a [Symbol],
    pub relocations: &'a [Relocation],
}

pub enum Content<'a> {
    /// With its unexplained bits.
    Instruction(Instruction<'a>, Bits),
    Undecoded(DecodeError),
    /// Part of a variable that lies among the code.
    Data,
}

impl Line<'_> {
    /// Where a branch leads. One that waits for the linker leads nowhere yet.
    pub fn branch_target(&self) -> Option<u64> {
        match &self.content {
            Content::Instruction(instruction, _) if self.relocations.is_empty() => {
                self.address.checked_add_signed(instruction.branch_offset()?)
            }
            _ => None,
        }
    }
}

impl<'a> Listing<'a> {
    /// `code` is at `start`. `lanes` is the wave size of what belongs to no kernel.
    pub fn new(
        object: &'a CodeObject,
        start: u64,
        code: &'a [u8],
        decoder: Decoder<'a>,
        lanes: u32,
    ) -> Self {
        let stretches = survey::stretches(object, start, code, lanes);
        let threads = match code.len() / SHARE_BYTES {
            0 | 1 => 1,
            most => most.min(thread::available_parallelism().map_or(1, NonZero::get)),
        };
        let share_of = |it: &Stretch| (it.start - start) as usize / code.len().div_ceil(threads);
        let shares = stretches.chunk_by(|one, next| share_of(one) == share_of(next));
        let surveys = at_once(shares, |share| (share.len(), Survey::new(share, decoder)));
        let mut labels = Addresses::new(start..start + code.len() as u64);
        for &target in surveys.iter().flat_map(|(_, survey)| &survey.targets) {
            if surveys.iter().any(|(_, survey)| survey.starts.contains(target)) {
                labels.insert(target);
            }
        }
        Listing { object, decoder, stretches, surveys, labels }
    }

    /// Whether a branch leads to the line at `address`.
    #[inline]
    pub fn is_label(&self, address: u64) -> bool {
        self.labels.contains(address)
    }

    /// The symbols that name `address` in this section.
    pub fn symbols_at(&self, address: u64) -> &'a [Symbol] {
        within(self.object.symbols(), address..address + 1, |symbol| symbol.address)
    }

    pub fn print(&self, sink: &mut impl Sink, doubts: &mut Doubts) -> anyhow::Result<()> {
        let mut stretches = self.stretches.iter();
        for (count, Survey { memo, places, .. }) in &self.surveys {
            let mut known = places.iter().map(|&place| memo.get(place));
            for stretch in stretches.by_ref().take(*count) {
                // Lines that end before this have no symbol and no relocation.
                let (mut address, mut calm_until) = (stretch.start, stretch.start);
                while address < stretch.end() {
                    let known = known.next().flatten();
                    let known = known.filter(|it| address + it.size() as u64 <= calm_until);
                    if let Some(line) = known.and_then(|it| self.plain(stretch, address, it, memo))
                    {
                        sink.plain(self, line)?;
                        address += line.known.size() as u64;
                        continue;
                    }
                    let line = self.line(stretch, address);
                    doubts.count(&line);
                    sink.line(self, &line)?;
                    address += line.bytes.len() as u64;
                    let later = within(stretch.relocations, address..u64::MAX, |row| row.address);
                    calm_until = later.first().map_or(u64::MAX, |row| row.address);
                }
            }
        }
        Ok(())
    }

    /// `None` for a branch that may lead to a symbol, or to no line.
    #[inline]
    fn plain<'m>(
        &self,
        stretch: &Stretch,
        address: u64,
        known: &'m Known,
        memo: &'m Memo,
    ) -> Option<Plain<'m>> {
        let branch_target = known.branch_offset().map(|it| address.wrapping_add_signed(it));
        let is_local = |it| stretch.start < it && it < stretch.end() && self.is_label(it);
        branch_target.is_none_or(is_local).then_some(Plain { address, known, memo, branch_target })
    }

    #[inline(never)]
    fn line(&self, stretch: &Stretch<'a>, address: u64) -> Line<'a> {
        let code = &stretch.bytes[(address - stretch.start) as usize..];
        let (size, content) = match stretch.wave.map(|it| self.decoder.with_wave(it).decode(code)) {
            Some(Ok(it)) => (it.size(), Content::Instruction(it, it.unexplained())),
            Some(Err(error)) => (WORD.min(code.len()), Content::Undecoded(error)),
            None => (WORD.min(code.len()), Content::Data),
        };
        let addresses = address..address + size as u64;
        Line {
            address,
            bytes: &code[..size],
            content,
            symbols: if address == stretch.start { self.symbols_at(address) } else { &[] },
            relocations: within(stretch.relocations, addresses, |row| row.address),
        }
    }
}

/// Does each job on a thread of its own, and the first on this one. A pool for every core would
/// take longer to start than most listings take.
fn at_once<J: Copy + Send, R: Send>(
    mut jobs: impl Iterator<Item = J>,
    work: impl Fn(J) -> R + Sync,
) -> Vec<R> {
    let (first, work) = (jobs.next(), &work);
    thread::scope(|scope| {
        let start = |job| (job, thread::Builder::new().spawn_scoped(scope, move || work(job)));
        let others =
            Vec::from_iter(jobs.map(start)).into_iter().map(|(job, thread)| match thread {
                Ok(thread) => {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }
                Err(_) => work(job),
            });
        first.map(work).into_iter().chain(others).collect()
    })
}

/// How many lines do not tell the whole truth about their bytes.
#[derive(Clone, Copy, Default)]
pub struct Doubts {
    pub undecoded: u64,
    pub unexplained: u64,
}

impl Doubts {
    fn count(&mut self, line: &Line) {
        match &line.content {
            Content::Instruction(_, bits) => self.unexplained += u64::from(!bits.is_empty()),
            Content::Undecoded(_) => self.undecoded += 1,
            Content::Data => {}
        }
    }
}
