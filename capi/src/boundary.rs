//! What every call does at the border: checks pointers, stops panics and keeps the error.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use wavelift_translator::{Error, Unsuited, VERSION};

use crate::floats;

/// `WAVELIFT_OK`, or what kind of failure it is.
pub type WaveliftStatus = u32;
/// It is done.
pub const WAVELIFT_OK: WaveliftStatus = 0;
/// An argument is wrong, or contradicts another.
pub const WAVELIFT_INVALID_ARGUMENT: WaveliftStatus = 1;
/// The code, or its processor, is not modelled exactly.
pub const WAVELIFT_REFUSED: WaveliftStatus = 2;
/// The device cannot run the code exactly.
pub const WAVELIFT_UNSUITED_DEVICE: WaveliftStatus = 3;
/// A dispatch has no results: see `WaveliftEnding`.
pub const WAVELIFT_UNFINISHED: WaveliftStatus = 4;
/// A fault of wavelift's own. The library can still be used.
pub const WAVELIFT_INTERNAL_ERROR: WaveliftStatus = 5;

pub(crate) struct Failure(pub WaveliftStatus, pub String);

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) fn invalid(reason: impl Display) -> Failure {
    Failure(WAVELIFT_INVALID_ARGUMENT, reason.to_string())
}

impl From<Unsuited> for Failure {
    fn from(error: Unsuited) -> Self {
        match error {
            Unsuited::SubgroupSize(_) | Unsuited::NotProbed | Unsuited::SharedBinding(..) => {
                invalid(error)
            }
            _ => Failure(WAVELIFT_UNSUITED_DEVICE, error.to_string()),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refused) => {
                let lines = Vec::from_iter(refused.refusals.iter().map(ToString::to_string));
                Failure(WAVELIFT_REFUSED, lines.join("\n"))
            }
            Error::Device(unsuited) => unsuited.into(),
            Error::Layout(_) | Error::Descriptors { .. } => invalid(error),
            _ => Failure(WAVELIFT_REFUSED, error.to_string()),
        }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Runs the body of a function.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> WaveliftStatus {
    let outcome = floats::with_defaults(|| catch_unwind(AssertUnwindSafe(body)));
    let Failure(status, message) = match outcome {
        Ok(Ok(())) => return WAVELIFT_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let text = formatted.or(panic.downcast_ref().copied()).unwrap_or("no message");
            Failure(WAVELIFT_INTERNAL_ERROR, format!("wavelift has a bug: {text}"))
        }
    };
    // A thread that is ending has no place for it.
    _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    status
}

/// The message of this thread's last failure, in UTF-8, or an empty one. It lasts until the thread's
/// next failure. A refusal has a line for each instruction, with its offset and the reason.
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The release, and after a `+` a fingerprint of its sources.
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_version() -> *const c_char {
    static TEXT: LazyLock<CString> = LazyLock::new(|| c_string(VERSION));
    TEXT.as_ptr()
}

fn check<T>(name: &str, pointer: *const T, count: usize) -> Result {
    if pointer.is_null() {
        Err(invalid(format!("`{name}` is NULL")))
    } else if !pointer.is_aligned() {
        Err(invalid(format!("`{name}` is not aligned to {} bytes", align_of::<T>())))
    } else if count > isize::MAX as usize / size_of::<T>() {
        Err(invalid(format!("`{name}` cannot have {count} elements")))
    } else {
        Ok(())
    }
}

/// The pointer is null, or valid for so many elements.
pub(crate) unsafe fn array<'a, T>(name: &str, pointer: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: as the caller promises.
    check(name, pointer, count).map(|()| unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// The pointer is null or valid.
pub(crate) unsafe fn one<'a, T>(name: &str, pointer: *const T) -> Result<&'a T> {
    // SAFETY: as the caller promises.
    unsafe { array(name, pointer, 1) }.map(|all| &all[0])
}

/// As [`one`], for a struct that starts with its size.
pub(crate) unsafe fn sized<'a, T>(name: &str, pointer: *const T) -> Result<&'a T> {
    // SAFETY: every release's struct has that field, and the rest is read only if it is there.
    unsafe { check_size::<T>(name, *one(name, pointer.cast())?).and_then(|()| one(name, pointer)) }
}

pub(crate) fn check_size<T>(name: &str, size: usize) -> Result {
    let known = size_of::<T>();
    (size == known).then_some(()).ok_or_else(|| {
        invalid(format!(
            "`{name}` has the size {size} and not {known}: it was not filled by its `init` function, or its header is newer than this library"
        ))
    })
}

/// The pointer is null, or ends in a zero.
pub(crate) unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str> {
    check(name, pointer, 1)?;
    // SAFETY: as the caller promises.
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_str().map_err(|_| invalid(format!("`{name}` is not UTF-8")))
}

/// The pointer is null, or has room for the values. What is there now is not read.
pub(crate) unsafe fn put<T: Copy>(name: &str, pointer: *mut T, values: &[T]) -> Result {
    check(name, pointer, values.len())?;
    // SAFETY: as the caller promises, and the values are the library's own.
    unsafe { pointer.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    Ok(())
}

/// Gives the caller a new object through `result`, which is null or valid.
pub(crate) unsafe fn make<T, Seen>(
    result: *mut *mut Seen,
    body: impl FnOnce() -> Result<T>,
) -> WaveliftStatus {
    // SAFETY: as the caller promises.
    let give = |object: *mut T| unsafe { put("result", result, &[object.cast()]) };
    guard(|| give(std::ptr::null_mut()).and_then(|()| give(Box::into_raw(Box::new(body()?)))))
}

/// The object is null, or was given by [`make`] and is not used again.
pub(crate) unsafe fn free<T>(object: *mut T) {
    if !object.is_null() {
        // SAFETY: as the caller promises.
        drop(unsafe { Box::from_raw(object) });
    }
}

/// Refuses flags that this release does not know, and tells of the others whether they are set.
pub(crate) fn flags<const N: usize>(name: &str, flags: u32, known: [u32; N]) -> Result<[bool; N]> {
    match known.iter().fold(flags, |rest, flag| rest & !flag) {
        0 => Ok(known.map(|flag| flags & flag != 0)),
        rest => Err(invalid(format!("`{name}` has the unknown bits {rest:#x}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        let literal: fn() -> Result = || panic!("plain");
        let formatted: fn() -> Result = || panic!("with {}", std::hint::black_box("\0"));
        for (body, message) in [(literal, "plain"), (formatted, "with \u{fffd}")] {
            assert_eq!(guard(body), WAVELIFT_INTERNAL_ERROR);
            // SAFETY: the message lasts until the next failure.
            let kept = unsafe { text("", wavelift_last_error()) }.ok();
            assert_eq!(kept, Some(&*format!("wavelift has a bug: {message}")));
        }
    }
}
