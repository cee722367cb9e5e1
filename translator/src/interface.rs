//! What passes between a host and a translated shader.
//!
//! The [`Parameters`] hold the device addresses of everything else: the user data, a control block in
//! which the shader reports how it ended, an abort flag, and a page table against which guest
//! accesses are checked. [`crate::Places`] can put some of these elsewhere.

use std::ops::Range;

pub use crate::descriptor::{flat_scratch_init, scratch_descriptor};
use crate::fault::Culprit;
pub use crate::fault::{Fault, FaultKind};
use crate::ir::{Access, Builder, Input, Scope, Sharing, Value};
use crate::{Optimization, Optimizations};

/// That of the [`Parameters`], the control block and the page tables.
pub const VERSION: u32 = 3;

/// Bytes of memory that one entry of a [`page_table`] covers.
pub const PAGE_BYTES: u64 = 4096;

/// The size of the control block. Its address is a multiple of 16, and the host zeroes it before a
/// dispatch.
pub const CONTROL_BYTES: usize = 512;

/// The end of the control block takes the accesses of a lost bet that no buffer has room for.
pub(crate) const SINK_BYTES: u32 = 256;

/// Flat addresses with this high word are offsets in the workgroup's LDS.
pub const SHARED_APERTURE: u32 = 0x1_0000;

/// Flat addresses with this high word are offsets in the work-item's scratch memory.
pub const PRIVATE_APERTURE: u32 = 0x2_0000;

/// What a dispatch is given. By default they are its push constants. Their words never grow, so a host
/// may put its own right after them; what later releases need will be another [`crate::Resource`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameters {
    /// The address of the words that a [`crate::Layout`] names, a multiple of four.
    pub user_data: u64,
    /// The address of the control block.
    pub control: u64,
    /// The address of a word that the host sets, while the shader runs, to make its loops end. A
    /// host that never does may give the control block's.
    pub abort: u64,
    /// The address of the first page that the guest may touch, a multiple of a page's size.
    pub window: u64,
    /// The address of the table that [`crate::Addressing`] describes, a multiple of eight.
    pub page_table: u64,
    /// Pages in the window.
    pub pages: u32,
    /// Added to the workgroup's position, so that a grid may take several dispatches.
    pub first_workgroup: [u32; 3],
    /// The address at which the guest finds its code's first word. Constants among the code are read from
    /// there when the shader runs, so the page table has to allow them.
    pub image: u64,
    /// The address of [`crate::Module::spill_bytes`] for each workgroup of the dispatch: a multiple of
    /// 16, in memory that no other running dispatch uses.
    pub spill: u64,
}

/// The first word of each of the [`Parameters`].
#[derive(Clone, Copy)]
pub(crate) enum Parameter {
    UserData = 0,
    Control = 2,
    Abort = 4,
    Window = 6,
    PageTable = 8,
    Pages = 10,
    FirstWorkgroup = 11,
    Image = 14,
    Spill = 16,
}

impl Parameters {
    /// Their size, in words.
    pub const WORDS: usize = 18;

    /// The fields in order, addresses with their low word first.
    pub fn words(&self) -> [u32; Self::WORDS] {
        let addresses = [self.user_data, self.control, self.abort, self.window, self.page_table];
        let halves = |address: u64| [address as u32, (address >> 32) as u32];
        let mut words = (addresses.into_iter().flat_map(halves))
            .chain([self.pages])
            .chain(self.first_workgroup)
            .chain([self.image, self.spill].into_iter().flat_map(halves));
        std::array::from_fn(|_| words.next().unwrap_or(0))
    }
}

impl Parameter {
    pub fn word(self, ir: &Builder, index: u32) -> Value {
        ir.input(Input::Parameter(self as u32 + index))
    }

    pub fn address(self, ir: &Builder) -> Value {
        ir.pack(self.word(ir, 0), self.word(ir, 1))
    }
}

/// The table for [`crate::Addressing::Device`]: for each page of the window, how many bytes from its
/// start the guest may touch, and then a zero for all other addresses. `buffers` are offsets in the
/// window. One that starts within a page opens that page from its first byte. An access has to lie
/// in one of them, except that a load may read on as far as the next multiple of 64 bytes.
pub fn page_table(pages: u32, buffers: impl IntoIterator<Item = Range<u64>>) -> Vec<u32> {
    let mut table = vec![0; pages as usize];
    for buffer in buffers.into_iter().filter(|buffer| !buffer.is_empty()) {
        let first = buffer.start / PAGE_BYTES;
        let entries = table.iter_mut().skip(first.try_into().unwrap_or(usize::MAX));
        for (entry, page) in
            entries.zip((first * PAGE_BYTES..buffer.end).step_by(PAGE_BYTES as usize))
        {
            // No access is longer than a page, so the count need not reach past the next one.
            *entry = ((buffer.end - page).min(2 * PAGE_BYTES) as u32).max(*entry);
        }
    }
    table.push(0);
    table
}

/// The words of the control block.
#[derive(Clone, Copy)]
pub(crate) enum Word {
    /// Sixteen words that stay zero. Lanes that must not load are pointed here.
    Zeros = 0,
    /// Bits of [`Status`]. Any says that some wave has given up, so the rest need not start.
    Status = 16,
    /// A [`FaultKind::site_code`], or zero.
    FaultSite = 18,
    /// The address, low word first, and the work-item.
    FaultDetails = 19,
    /// And after it a [`Culprit`].
    FaultWorkgroup = 22,
    Sink = 64,
}

pub(crate) struct Status;

impl Status {
    pub const STOPPED: u32 = 1;
    pub const LOOP_CUT: u32 = 2;
    /// The first fault of some lane was [`FaultKind::Misaligned`].
    pub const MISALIGNED: u32 = 4;
    const FIRST_BET: u32 = 8;

    pub fn lost(bet: Optimization) -> u32 {
        Optimizations::from(bet).bits() << Self::FIRST_BET
    }
}

impl Word {
    pub fn address(self, ir: &Builder) -> Value {
        ir.add(Parameter::Control.address(ir), 4 * self as u32)
    }
}

/// A flag that waves and the host share while the shader runs.
pub(crate) const FLAG: Access = Access::word(Scope::Wave, Sharing::Host);

/// The workgroup's position in the whole grid.
pub(crate) fn workgroup_id(ir: &Builder, axis: u32) -> Value {
    ir.add(ir.input(Input::Workgroup(axis)), Parameter::FirstWorkgroup.word(ir, axis))
}

pub(crate) fn user_data_address(ir: &Builder, word: Value) -> Value {
    ir.add(Parameter::UserData.address(ir), ir.shl(ir.zero_extend(word), 2))
}

/// How a dispatch ended. Memory holds the guest's results only after `Finished`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Every wave ran to its end.
    Finished,
    /// An instruction was not carried out.
    Faulted(Fault),
    /// The host set the abort flag.
    Aborted,
    /// The driver left a loop before its time.
    LoopCut,
    /// These bets were lost. The dispatch has to start again from the memory as it was before, with
    /// a translation that lacks them.
    Lost(Optimizations),
}

impl Ending {
    /// Reads the control block after a dispatch.
    pub fn read(control: &[u8; CONTROL_BYTES]) -> Self {
        let (words, _) = control.as_chunks();
        let word = |first: Word, index: usize| u32::from_le_bytes(words[first as usize + index]);
        let (site, status) = (word(Word::FaultSite, 0), word(Word::Status, 0));
        let lost = Optimizations::bets_in(status >> Status::FIRST_BET);
        // A wave runs on with nonsense after a lost bet or a cut loop, so the rest may be consequences.
        if lost != Optimizations::NONE {
            Ending::Lost(lost)
        } else if status & Status::LOOP_CUT != 0 {
            Ending::LoopCut
        } else if let Some((offset, kind)) = FaultKind::site(site) {
            let [low, high, workitem] = [0, 1, 2].map(|index| word(Word::FaultDetails, index));
            Ending::Faulted(Fault {
                kind,
                offset,
                met_misalignment: status & Status::MISALIGNED != 0,
                address: u64::from(high) << 32 | u64::from(low),
                workitem,
                workgroup: [0, 1, 2].map(|axis| word(Word::FaultWorkgroup, axis)),
                by: [Culprit::Vertex, Culprit::Pixel]
                    .into_iter()
                    .find(|&it| it as u32 == word(Word::FaultWorkgroup, 3))
                    .unwrap_or(Culprit::Workitem),
            })
        } else if status != 0 {
            Ending::Aborted
        } else {
            Ending::Finished
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_table_ends_each_buffer_at_its_last_byte() {
        let table = page_table(6, [0..10, 8192..8192, 12288..12288 + 8192 + 5]);
        assert_eq!(table, [10, 0, 0, 8192, 4101, 5, 0]);
    }

    #[test]
    fn buffers_may_share_a_page() {
        assert_eq!(page_table(2, [256..4100, 0..16, 1 << 40..1 << 41]), [4100, 4, 0]);
    }
}
