//! Descriptors, and what a host reads of its guest before a draw.

use std::ffi::c_void;

use wavelift_translator::{DescriptorKind, Guest, Layout, Origin, Survey};

use crate::boundary::{
    self, Failure, Result, WAVELIFT_UNFINISHED, WaveliftStatus, array, guard, invalid, make, one,
    put,
};
use crate::layout::{self, WaveliftLayout};
use crate::module::{Owned, WaveliftModule};

/// An image, in eight words.
pub const WAVELIFT_DESCRIPTOR_IMAGE: u32 = 1;
/// A sampler, in four.
pub const WAVELIFT_DESCRIPTOR_SAMPLER: u32 = 2;
/// A buffer that a vector instruction uses, in four.
pub const WAVELIFT_DESCRIPTOR_BUFFER: u32 = 3;

/// A constant of the code.
pub const WAVELIFT_ORIGIN_CODE: u32 = 1;
/// A word of the user data.
pub const WAVELIFT_ORIGIN_USER_DATA: u32 = 2;
/// Something that follows from those and from tables, as an index that is itself loaded does.
pub const WAVELIFT_ORIGIN_COMPUTED: u32 = 3;

/// A descriptor that is the same throughout a draw or a dispatch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftDescriptor {
    /// A `WAVELIFT_DESCRIPTOR_*`.
    pub kind: u32,
    /// Of the first instruction that uses it, in bytes.
    pub offset: u32,
    /// Nonzero if the code writes the image.
    pub is_written: u32,
    /// A `WAVELIFT_ORIGIN_*`: that of its first word, or with tables that of the first one's address.
    pub origin: u32,
    /// Which word of the user data that is.
    pub word: u32,
    /// Zero.
    pub reserved: u32,
    /// The byte in each table that has the next one's address, and in the last the descriptor.
    pub tables: *const u32,
    /// How many.
    pub table_count: usize,
}

/// The descriptors that some code uses, in the order of their first use. Only the library makes one. It
/// may grow at its end.
#[repr(C)]
pub struct WaveliftSurvey {
    /// Each.
    pub descriptors: *const WaveliftDescriptor,
    /// How many.
    pub descriptor_count: usize,
}

#[repr(C)]
struct OwnedSurvey {
    seen: WaveliftSurvey,
    survey: Survey,
    layout: Layout,
    lists: (Vec<WaveliftDescriptor>, Vec<Vec<u32>>),
}

/// Stores the word at an address of the guest's and gives nonzero, or gives zero if the guest has none
/// there. It must not throw.
pub type WaveliftReadGuest =
    Option<unsafe extern "C" fn(context: *mut c_void, address: u64, word: *mut u32) -> u32>;

/// What the host knows of a guest before its shader runs. It never grows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftGuest {
    /// Words beyond these are zero.
    pub user_data: *const u32,
    /// How many.
    pub user_data_count: usize,
    /// As in the `WaveliftParameters`.
    pub image: u64,
    /// Its memory.
    pub read: WaveliftReadGuest,
    /// For `read`.
    pub context: *mut c_void,
}

/// The pointer is null or valid, and so are those in the struct.
unsafe fn with_guest<T>(guest: *const WaveliftGuest, body: impl FnOnce(&Guest) -> T) -> Result<T> {
    // SAFETY: as the caller promises.
    let (given, user_data) = unsafe {
        let given = one("guest", guest)?;
        (given, array("user_data", given.user_data, given.user_data_count)?)
    };
    let callback = given.read.ok_or_else(|| invalid("`read` is NULL"))?;
    let read = |address| {
        let mut word = 0;
        // SAFETY: the header's rules.
        (unsafe { callback(given.context, address, &mut word) } != 0).then_some(word)
    };
    let mut guest = Guest::new(user_data, &read);
    guest.image = given.image;
    Ok(body(&guest))
}

/// A kind of origin and its word, after which `tables` has the way from there.
fn unwind(origin: &Origin, tables: &mut Vec<u32>) -> (u32, u32) {
    match origin {
        Origin::Code => (WAVELIFT_ORIGIN_CODE, 0),
        Origin::UserData(word) => (WAVELIFT_ORIGIN_USER_DATA, *word),
        Origin::Table { pointer, offset, .. } => {
            let first = unwind(pointer, tables);
            tables.push(*offset);
            first
        }
        _ => (WAVELIFT_ORIGIN_COMPUTED, 0),
    }
}

/// Traces each descriptor back to the user data. An image or a sampler that cannot be traced is
/// `WAVELIFT_REFUSED`, and a buffer is only left out. One survey serves every draw with this code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_survey(
    words: *const u32,
    count: usize,
    layout: *const WaveliftLayout,
    result: *mut *mut WaveliftSurvey,
) -> WaveliftStatus {
    let survey = || {
        // SAFETY: the header's rules.
        let (words, layout) = unsafe { (array("words", words, count)?, layout::read(layout)?) };
        let survey = Survey::of(words, &layout)?;
        let each = survey.descriptors().iter().map(|it| {
            let mut tables = Vec::new();
            let (origin, word) = unwind(&it.origin, &mut tables);
            let kind = match it.kind {
                DescriptorKind::Image => WAVELIFT_DESCRIPTOR_IMAGE,
                DescriptorKind::Sampler => WAVELIFT_DESCRIPTOR_SAMPLER,
                _ => WAVELIFT_DESCRIPTOR_BUFFER,
            };
            let (offset, is_written, table_count) = (it.offset, it.is_written.into(), tables.len());
            (
                WaveliftDescriptor {
                    kind,
                    offset,
                    is_written,
                    origin,
                    word,
                    reserved: 0,
                    tables: tables.as_ptr(),
                    table_count,
                },
                tables,
            )
        });
        let lists: (Vec<_>, _) = each.unzip();
        let seen =
            WaveliftSurvey { descriptors: lists.0.as_ptr(), descriptor_count: lists.0.len() };
        Ok(OwnedSurvey { seen, survey, layout, lists })
    };
    // SAFETY: the header's rules.
    unsafe { make(result, survey) }
}

/// Writes eight words for each descriptor: what it holds when the code uses it. The shorter ones end in
/// zeros. `WAVELIFT_UNFINISHED` means that the guest lacks a word on the way to one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_survey_read(
    survey: *const WaveliftSurvey,
    guest: *const WaveliftGuest,
    contents: *mut u32,
) -> WaveliftStatus {
    // SAFETY: the header's rules, and every survey is the start of an `OwnedSurvey`.
    guard(|| unsafe {
        let owned = one("survey", survey.cast::<OwnedSurvey>())?;
        let found = with_guest(guest, |guest| owned.survey.read(guest))?;
        let found = found.map_err(|error| Failure(WAVELIFT_UNFINISHED, error.to_string()))?;
        if found.is_empty() { Ok(()) } else { put("contents", contents, found.as_flattened()) }
    })
}

/// Copies those contents without the bits that no translation depends on, for a layout's `descriptors`.
/// Images that differ only in their address or their size then give the same cache key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_survey_reduce(
    survey: *const WaveliftSurvey,
    contents: *const u32,
    reduced: *mut u32,
) -> WaveliftStatus {
    // SAFETY: the header's rules, and every survey is the start of an `OwnedSurvey`.
    guard(|| unsafe {
        let owned = one("survey", survey.cast::<OwnedSurvey>())?;
        let (mut layout, count) = (owned.layout.clone(), owned.seen.descriptor_count);
        owned.survey.specialize(&mut layout, array("contents", contents.cast(), count)?);
        if count == 0 { Ok(()) } else { put("reduced", reduced, layout.descriptors.as_flattened()) }
    })
}

/// NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_survey_free(survey: *mut WaveliftSurvey) {
    // SAFETY: the header's rules, and every survey is the start of an `OwnedSurvey`.
    unsafe { boundary::free(survey.cast::<OwnedSurvey>()) }
}

/// Writes a module's `WAVELIFT_RESOURCE_CONSTANTS` for one draw, with the size that its binding has, from
/// memory as the draw will find it. `WAVELIFT_UNFINISHED` means that `WAVELIFT_BET_CONSTANTS` is lost:
/// the shader may fault, and has to be translated without that bet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_constants(
    module: *const WaveliftModule,
    guest: *const WaveliftGuest,
    words: *mut u32,
) -> WaveliftStatus {
    // SAFETY: the header's rules, and every module is the start of an `Owned`.
    guard(|| unsafe {
        let constants = one("module", module.cast::<Owned>())?.module.constants.as_ref();
        let constants = constants.ok_or_else(|| invalid("the module has no constants"))?;
        let lost = || Failure(WAVELIFT_UNFINISHED, "these bets were lost: constants".into());
        put("words", words, &with_guest(guest, |guest| constants.words(guest))?.ok_or_else(lost)?)
    })
}
