//! Ctrl-C, and the other signals that ask a process to end.
//!
//! A thread waits for one, stops what would outlive the process, and then lets the signal end it.
//! So no other code has to poll, and a driver's compiler or Z3 stops as soon as anything else.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;

/// Set by the signal's handler itself, before the thread wakes.
static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Never returns after an interruption: whatever the command would report comes of that.
pub fn give_way() {
    while IS_INTERRUPTED.load(Ordering::SeqCst) {
        thread::park();
    }
}

#[cfg(not(unix))]
pub fn watch() {}

#[cfg(unix)]
pub use unix::watch;

#[cfg(unix)]
mod unix {
    use std::io::{self, IsTerminal};
    use std::sync::mpsc;
    use std::time::Duration;
    use std::{fs, thread};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    /// How long a dispatch has to notice the abort flag.
    const PATIENCE: Duration = Duration::from_secs(1);

    /// After this long the process ends even if a disk or a full pipe holds up the tidying.
    const DEADLINE: Duration = Duration::from_secs(3);

    /// If this fails, signals end the process at once, as they do any other.
    pub fn watch() {
        if let Err(error) = start() {
            tracing::debug!("cannot watch for signals: {error}");
        }
    }

    fn start() -> io::Result<()> {
        // Once this one is caught, a write past the limit on file sizes is an error like any other.
        signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())?;
        let mut signals = Signals::new([0; 0])?;
        let handle = signals.handle();
        thread::Builder::new().name("signals".into()).stack_size(128 << 10).spawn(move || {
            if let Some(signal) = signals.forever().next() {
                let (done, waiting) = mpsc::channel();
                _ = thread::Builder::new().spawn(move || {
                    tidy();
                    _ = done.send(());
                });
                _ = waiting.recv_timeout(DEADLINE);
                // A shell ends its own loop only if the command died of the signal.
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })?;
        let ignored = ignored().unwrap_or(0);
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            if ignored >> (signal - 1) & 1 == 0 {
                handle.add_signal(signal)?;
                signal_hook::flag::register(signal, super::IS_INTERRUPTED.clone())?;
            }
        }
        Ok(())
    }

    /// A bit for each signal that is to stay ignored, as under `nohup`. Only Linux tells.
    fn ignored() -> Option<u64> {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(mask.trim(), 16).ok()
    }

    fn tidy() {
        crate::files::abandon();
        wavelift_probes::halt::halt();
        wavelift_runner::halt(PATIENCE);
        // A terminal has echoed `^C`, perhaps after a progress bar.
        let start = if io::stderr().is_terminal() { "\n" } else { "" };
        eprintln!("{start}interrupted; files that were not finished are left as they were");
    }
}
