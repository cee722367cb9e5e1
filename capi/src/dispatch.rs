//! What a host needs around each dispatch.

use std::ffi::c_void;

use wavelift_translator::interface::{self, Ending, FaultKind, Parameters};
use wavelift_translator::{Error, Layout, Optimizations, Program};

use crate::boundary::{
    Failure, WAVELIFT_UNFINISHED, WaveliftStatus, array, check_size, guard, invalid, one, put,
};
use crate::layout::{self, BETS, WaveliftLayout};
use crate::module::{Owned, WaveliftModule};

/// The size of the control block.
pub const WAVELIFT_CONTROL_BYTES: usize = 512;
/// The size of a page, where guest pointers are device addresses.
pub const WAVELIFT_PAGE_BYTES: u64 = 4096;
/// Flat addresses with this high word are offsets in the workgroup's LDS.
pub const WAVELIFT_SHARED_APERTURE: u32 = 0x1_0000;
/// Flat addresses with this high word are offsets in the work-item's scratch memory.
pub const WAVELIFT_PRIVATE_APERTURE: u32 = 0x2_0000;

// The header can only have numbers that are spelled here.
const _: () = assert!(
    WAVELIFT_CONTROL_BYTES == interface::CONTROL_BYTES
        && WAVELIFT_PAGE_BYTES == interface::PAGE_BYTES
        && WAVELIFT_SHARED_APERTURE == interface::SHARED_APERTURE
        && WAVELIFT_PRIVATE_APERTURE == interface::PRIVATE_APERTURE
        && size_of::<WaveliftParameters>() == 4 * Parameters::WORDS
);

/// Every wave ran to its end. Only then does memory hold the guest's results.
pub const WAVELIFT_ENDING_FINISHED: u32 = 0;
/// An instruction was not carried out.
pub const WAVELIFT_ENDING_FAULTED: u32 = 1;
/// The host set the abort flag.
pub const WAVELIFT_ENDING_ABORTED: u32 = 2;
/// The driver left a loop before its time.
pub const WAVELIFT_ENDING_LOOP_CUT: u32 = 3;
/// Bets were lost. Translate without them, and start again from the memory as it was.
pub const WAVELIFT_ENDING_LOST: u32 = 4;

/// Part of an access is not allowed by the page table.
pub const WAVELIFT_FAULT_OUTSIDE_BUFFERS: u32 = 1;
/// An address is not a multiple of its element's size.
pub const WAVELIFT_FAULT_MISALIGNED: u32 = 2;
/// Bits of MODE were set that are not modelled.
pub const WAVELIFT_FAULT_MODE: u32 = 3;
/// Part of an access lies outside the work-item's scratch memory.
pub const WAVELIFT_FAULT_OUTSIDE_SCRATCH: u32 = 4;
/// A flat access lies outside the LDS.
pub const WAVELIFT_FAULT_OUTSIDE_LDS: u32 = 5;
/// An `s_trap`.
pub const WAVELIFT_FAULT_TRAP: u32 = 6;
/// A computed jump led to code that was not translated for it.
pub const WAVELIFT_FAULT_JUMP: u32 = 7;
/// A descriptor is of a kind that is not modelled.
pub const WAVELIFT_FAULT_DESCRIPTOR: u32 = 8;
/// A pixel that is shaded only for its neighbours wrote memory, which Vulkan would drop.
pub const WAVELIFT_FAULT_HELPER: u32 = 9;
/// A result depends on a register that Vulkan has no value for.
pub const WAVELIFT_FAULT_UNAVAILABLE: u32 = 10;
/// The lanes of a quad gave different gradients to an instruction that takes one for all.
pub const WAVELIFT_FAULT_GRADIENTS: u32 = 11;
/// A sample names a layer by a fraction that cards round in different ways.
pub const WAVELIFT_FAULT_LAYER: u32 = 12;

const _: () = assert!(
    WAVELIFT_FAULT_OUTSIDE_BUFFERS == FaultKind::OutsideBuffers as u32
        && WAVELIFT_FAULT_MISALIGNED == FaultKind::Misaligned as u32
        && WAVELIFT_FAULT_MODE == FaultKind::Mode as u32
        && WAVELIFT_FAULT_OUTSIDE_SCRATCH == FaultKind::OutsideScratch as u32
        && WAVELIFT_FAULT_OUTSIDE_LDS == FaultKind::OutsideLds as u32
        && WAVELIFT_FAULT_TRAP == FaultKind::Trap as u32
        && WAVELIFT_FAULT_JUMP == FaultKind::Jump as u32
        && WAVELIFT_FAULT_DESCRIPTOR == FaultKind::Descriptor as u32
        && WAVELIFT_FAULT_HELPER == FaultKind::Helper as u32
        && WAVELIFT_FAULT_UNAVAILABLE == FaultKind::Unavailable as u32
        && WAVELIFT_FAULT_GRADIENTS == FaultKind::Gradients as u32
        && WAVELIFT_FAULT_LAYER == FaultKind::Layer as u32
);

/// What a dispatch is given, laid out as the shader reads it. It never grows. `control` and `abort`
/// are always needed; another field may be zero if its comment does not apply.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct WaveliftParameters {
    /// The device address of the user data, if that is its place: a multiple of four.
    pub user_data: u64,
    /// That of the control block, a multiple of 16. The host zeroes the block beforehand.
    pub control: u64,
    /// That of a word which the host may set at any time, to make loops end. A host that never does
    /// may give the control block's.
    pub abort: u64,
    /// The guest's address of the first page that it may touch, a multiple of a page's size.
    pub window: u64,
    /// The device address of the page table, if that is its place: a multiple of eight.
    pub page_table: u64,
    /// Pages in the window.
    pub pages: u32,
    /// Added to the workgroup's position, so that a grid may take several dispatches.
    pub first_workgroup: [u32; 3],
    /// The address at which the guest finds its code's first word, if the code uses its own address.
    /// Constants among the code are read from there, so the page table has to allow them.
    pub image: u64,
    /// The device address of the module's `spill_bytes` for each workgroup of the dispatch, if it has
    /// any: a multiple of 16, in memory that no other running dispatch uses.
    pub spill: u64,
}

/// Bytes that the guest may touch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftRange {
    /// From the start of the window.
    pub offset: u64,
    /// How many.
    pub bytes: u64,
}

/// How a dispatch ended. If several instructions faulted, it tells of one.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct WaveliftEnding {
    /// A `WAVELIFT_ENDING_*`.
    pub kind: u32,
    /// The `WAVELIFT_BET_*` that were lost.
    pub lost_bets: u32,
    /// A `WAVELIFT_FAULT_*`, or zero.
    pub fault: u32,
    /// The instruction's offset in the code, in bytes.
    pub offset: u32,
    /// The guest address of the access's first byte, or the number that stands in for it. What is
    /// missing may be the next page.
    pub address: u64,
    /// The workgroup's position in the grid. For a vertex it starts with its index and its instance, and
    /// for a pixel with its column and its row.
    pub workgroup: [u32; 3],
    /// The work-item's number in it, with x varying fastest.
    pub workitem: u32,
    /// Nonzero if some lane's first fault was a misaligned address. `WAVELIFT_LAYOUT_UNALIGNED` may
    /// then cure this one.
    pub met_misalignment: u32,
    /// Zero.
    pub reserved: u32,
}

/// Gives the word at a device address as it is before the dispatch, or zero if there is none. It must
/// not throw.
pub type WaveliftReadWord = Option<unsafe extern "C" fn(context: *mut c_void, address: u64) -> u32>;

fn bet_flags(bets: Optimizations) -> u32 {
    BETS.iter().filter(|&&(_, bet)| bets.has(bet)).map(|(flag, _)| flag).sum()
}

fn lost(bets: Optimizations) -> Failure {
    Failure(WAVELIFT_UNFINISHED, format!("these bets were lost: {bets}"))
}

/// Reads a copy of the control block after a dispatch. Any ending but the first is
/// `WAVELIFT_UNFINISHED`, with a message. `size` is `sizeof *ending`. `ending` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_ending(
    control: *const c_void,
    ending: *mut WaveliftEnding,
    size: usize,
) -> WaveliftStatus {
    guard(|| {
        let mut it = WaveliftEnding::default();
        let unfinished = |text: &str| Err(Failure(WAVELIFT_UNFINISHED, text.into()));
        let outcome;
        // SAFETY: the header's rules.
        (it.kind, outcome) = match Ending::read(unsafe { one("control", control.cast()) }?) {
            Ending::Finished => (WAVELIFT_ENDING_FINISHED, Ok(())),
            Ending::Faulted(fault) => {
                (it.fault, it.offset, it.address) =
                    (fault.kind as u32, fault.offset, fault.address);
                (it.workgroup, it.workitem) = (fault.workgroup, fault.workitem);
                it.met_misalignment = fault.met_misalignment.into();
                (
                    WAVELIFT_ENDING_FAULTED,
                    unfinished(&format!("at offset {:#x}: {fault}", fault.offset)),
                )
            }
            Ending::Lost(bets) => {
                it.lost_bets = bet_flags(bets);
                (WAVELIFT_ENDING_LOST, Err(lost(bets)))
            }
            Ending::LoopCut => {
                (WAVELIFT_ENDING_LOOP_CUT, unfinished("the driver cut a loop short"))
            }
            _ => (WAVELIFT_ENDING_ABORTED, unfinished("the dispatch was aborted")),
        };
        if !ending.is_null() {
            check_size::<WaveliftEnding>("ending", size)?;
            // SAFETY: the header's rules.
            unsafe { put("ending", ending, &[it]) }?;
        }
        outcome
    })
}

/// Writes the table for guest pointers that are device addresses: `pages + 1` words. A range that
/// starts within a page opens that page from its first byte. An access has to lie in one range, except
/// that a load may read on as far as the next multiple of 64 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_page_table(
    ranges: *const WaveliftRange,
    count: usize,
    pages: u32,
    table: *mut u32,
) -> WaveliftStatus {
    // SAFETY: the header's rules.
    guard(|| unsafe {
        let ranges = array("ranges", ranges, count)?.iter();
        let ranges = ranges.map(|it| it.offset..it.offset.saturating_add(it.bytes));
        put("table", table, &interface::page_table(pages, ranges))
    })
}

/// Writes the four words through which buffer instructions reach each work-item's scratch memory.
/// As constant inputs they replace the guest's own descriptor. The wave's scratch offset is then zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_scratch_descriptor(
    layout: *const WaveliftLayout,
    words: *mut u32,
) -> WaveliftStatus {
    // SAFETY: the header's rules.
    guard(|| unsafe {
        let layout = layout::read(layout)?;
        // No descriptor is known for a processor that cannot be translated.
        if let Err(error @ Error::Target(_)) = Program::lift(&[], &Layout::new(layout.target)) {
            return Err(error.into());
        }
        put("words", words, &interface::scratch_descriptor(layout.target, layout.wave))
    })
}

/// Writes a module's `WAVELIFT_RESOURCE_UNIFORMS` for one dispatch, with the size that its binding
/// has. `read` is asked for the user data, the constant blocks and the page table, which is then at
/// `parameters->page_table` wherever its place is. `WAVELIFT_UNFINISHED` means that these arguments
/// lose `WAVELIFT_BET_BOUNDS` at once: the image and the separate buffers have to start at multiples
/// of 16.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_uniforms(
    module: *const WaveliftModule,
    parameters: *const WaveliftParameters,
    read: WaveliftReadWord,
    context: *mut c_void,
    words: *mut u32,
) -> WaveliftStatus {
    guard(|| {
        // SAFETY: the header's rules, and every module is the start of an `Owned`.
        let (owned, given) =
            unsafe { (one("module", module.cast::<Owned>())?, one("parameters", parameters)?) };
        let uniforms =
            owned.module.uniforms.as_ref().ok_or_else(|| invalid("the module has no uniforms"))?;
        let read = read.ok_or_else(|| invalid("`read` is NULL"))?;
        let mut it = Parameters::default();
        WaveliftParameters {
            user_data: it.user_data,
            control: it.control,
            abort: it.abort,
            window: it.window,
            page_table: it.page_table,
            pages: it.pages,
            first_workgroup: it.first_workgroup,
            image: it.image,
            spill: it.spill,
        } = *given;
        // SAFETY: the header's rules.
        let filled = uniforms.words(&it, |address| Some(unsafe { read(context, address) }));
        // SAFETY: likewise.
        unsafe { put("words", words, &filled.map_err(lost)?) }
    })
}
