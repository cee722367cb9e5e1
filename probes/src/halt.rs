//! Keeps track of running tools and their temporary folders, for a process that is told to stop.

use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use tempfile::TempDir;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Leftover {
    Process(u32),
    Folder(PathBuf),
}

/// Each is made under this lock, so that [`halt`] misses none.
static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());

fn leftovers() -> MutexGuard<'static, Vec<Leftover>> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end, from any thread. It kills the tools that are running and
/// removes their files. Threads that use a tool never return afterwards.
pub fn halt() {
    let leftovers = leftovers();
    // A tool comes after its folder, and has to be dead before that can be removed.
    for leftover in leftovers.iter().rev() {
        match leftover {
            Leftover::Process(id) => kill(*id),
            Leftover::Folder(path) => _ = fs::remove_dir_all(path),
        }
    }
    std::mem::forget(leftovers);
}

#[cfg(unix)]
fn kill(id: u32) {
    use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, waitpid};
    if let Some(pid) = Pid::from_raw(id.cast_signed()) {
        _ = kill_process_group(pid, Signal::KILL).or_else(|_| kill_process(pid, Signal::KILL));
        _ = waitpid(Some(pid), WaitOptions::empty());
    }
}

/// A console's Ctrl-C reaches the tools themselves.
#[cfg(not(unix))]
fn kill(_: u32) {}

/// Until this is dropped, [`halt`] deals with what it came with.
#[derive(Debug)]
pub struct Tracked(Leftover);

impl Drop for Tracked {
    fn drop(&mut self) {
        leftovers().retain(|other| *other != self.0);
    }
}

fn track<T>(
    make: impl FnOnce() -> io::Result<T>,
    leftover: impl FnOnce(&T) -> Leftover,
) -> io::Result<(T, Tracked)> {
    let mut leftovers = leftovers();
    let made = make()?;
    let tracked = Tracked(leftover(&made));
    leftovers.push(tracked.0.clone());
    Ok((made, tracked))
}

/// Starts a tool that [`halt`] kills, with the process group that it leads if there is one.
pub fn spawn(command: &mut Command) -> io::Result<(Child, Tracked)> {
    track(|| command.spawn(), |child| Leftover::Process(child.id()))
}

pub(crate) fn folder() -> io::Result<(TempDir, Tracked)> {
    track(tempfile::tempdir, |folder| Leftover::Folder(folder.path().into()))
}
