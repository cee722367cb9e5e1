//! Emulators give their threads the guest's rounding and flushing. The translator folds constants in
//! the host's arithmetic, so each call has the default state, and leaves the caller's as it was.

/// Runs a body that does not unwind.
pub(crate) fn with_defaults<T>(body: impl FnOnce() -> T) -> T {
    /// Keeps the body's arithmetic from moving past either change.
    #[inline(never)]
    fn apart<T>(body: impl FnOnce() -> T) -> T {
        body()
    }
    let callers = control::swap(control::DEFAULT);
    let result = std::hint::black_box(apart(std::hint::black_box(body)));
    control::swap(callers);
    result
}

#[cfg(any(target_arch = "x86_64", all(target_arch = "x86", target_feature = "sse")))]
mod control {
    /// MXCSR with every exception masked.
    pub(super) const DEFAULT: u32 = 0x1f80;

    pub(super) fn swap(new: u32) -> u32 {
        let mut old = 0;
        // SAFETY: both are live words, and the new state is the default or one that was read here.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    /// FPCR.
    pub(super) const DEFAULT: u64 = 0;

    pub(super) fn swap(new: u64) -> u64 {
        let old;
        // SAFETY: the new state is the default or one that was read here.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new) };
        old
    }
}

#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "x86", target_feature = "sse"),
    target_arch = "aarch64"
)))]
mod control {
    pub(super) const DEFAULT: u32 = 0;

    pub(super) fn swap(new: u32) -> u32 {
        new
    }
}
