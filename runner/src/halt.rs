//! Brings the crate's work to an end in a process that has been told to stop.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

static IS_HALTED: AtomicBool = AtomicBool::new(false);

static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

/// How many [`Work`] there are.
static WORKING: AtomicUsize = AtomicUsize::new(0);

/// For a process that is about to end, from any thread. It aborts the dispatches that are running,
/// and waits at most `patience` for them and for writes to the cache. No more are started.
pub fn halt(patience: Duration) {
    IS_HALTED.store(true, SeqCst);
    let start = Instant::now();
    while WORKING.load(SeqCst) > 0 && start.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub(crate) fn is_halted() -> bool {
    IS_HALTED.load(SeqCst)
}

/// Whether some device was lost, or did not stop. The process should then end without its exit
/// handlers, as by `_exit`: a driver's may wait for that device.
pub fn has_given_up() -> bool {
    HAS_GIVEN_UP.load(SeqCst)
}

pub(crate) fn give_up() {
    HAS_GIVEN_UP.store(true, SeqCst);
}

/// Something that [`halt`] waits for.
pub(crate) struct Work(());

impl Work {
    /// Gives `None` after a halt.
    pub fn start() -> Option<Work> {
        WORKING.fetch_add(1, SeqCst);
        Some(Work(())).filter(|_| !is_halted())
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        WORKING.fetch_sub(1, SeqCst);
    }
}
