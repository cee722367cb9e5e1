//! Runs a program and says what it cost.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, ensure};

pub const NOWHERE: &str = "/dev/null";

const PEAK_MEMORY_FLAG: &str = "--peak-memory-of";

/// Seconds and bytes.
#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    /// The peak of resident memory, with mapped files. It is too high for a small program, unless it
    /// comes from [`peak_memory`].
    pub memory: f64,
}

impl Cost {
    /// The better of each figure.
    pub fn least(self, other: Cost) -> Cost {
        Cost {
            wall: self.wall.min(other.wall),
            cpu: self.cpu.min(other.cpu),
            memory: self.memory.min(other.memory),
        }
    }
}

/// Runs `command` with its standard output going to `output`.
pub fn run(command: &mut Command, output: &Path) -> anyhow::Result<Cost> {
    run_beside(command, output, |_| ()).map(|(cost, ())| cost)
}

/// As [`run`], and also gives the peak of the resident memory that is no mapped file. The kernel
/// keeps no such peak, so this looks every few milliseconds.
pub fn run_watched(command: &mut Command, output: &Path) -> anyhow::Result<(Cost, f64)> {
    let anonymous = |id: u32| {
        let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
        thread::sleep(Duration::from_millis(5));
        Some(line.trim_end_matches("kB").trim().parse::<f64>().ok()? * 1024.0)
    };
    let watch = |id| std::iter::from_fn(|| anonymous(id)).reduce(f64::max);
    let (cost, peak) = run_beside(command, output, watch)?;
    Ok((cost, peak.context("/proc does not tell a process's memory")?))
}

/// Linux starts a child's peak of memory at its parent's, so a fresh copy of this program is the
/// parent: see [`report_peak_memory`].
pub fn peak_memory(command: &Command) -> anyhow::Result<f64> {
    let (mut parent, report) =
        (Command::new(std::env::current_exe()?), tempfile::NamedTempFile::new()?);
    parent.arg(PEAK_MEMORY_FLAG).arg(command.get_program()).args(command.get_args());
    run(&mut parent, report.path())?;
    Ok(fs::read_to_string(report.path())?.trim().parse()?)
}

/// Does the job of [`peak_memory`]'s copy, if that is what this process is.
pub fn report_peak_memory() -> Option<anyhow::Result<()>> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == PEAK_MEMORY_FLAG)?;
    let cost = run(Command::new(arguments.next()?).args(arguments), NOWHERE.as_ref());
    Some(cost.map(|cost| println!("{}", cost.memory)))
}

/// The best of `runs` runs of each command. They take turns, so that noise hits all alike.
pub fn race<const N: usize>(
    mut commands: [&mut Command; N],
    output: &Path,
    runs: u32,
) -> anyhow::Result<[Cost; N]> {
    let mut best = [Cost { wall: f64::MAX, cpu: f64::MAX, memory: f64::MAX }; N];
    for _ in 0..runs {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            *best = best.least(run(command, output)?);
        }
    }
    Ok(best)
}

/// `meanwhile` gets the process's number.
fn run_beside<T>(
    command: &mut Command,
    output: &Path,
    meanwhile: impl FnOnce(u32) -> T,
) -> anyhow::Result<(Cost, T)> {
    let errors = tempfile::NamedTempFile::new()?;
    command.stdin(Stdio::null()).stdout(File::create(output)?).stderr(errors.reopen()?);
    let start = Instant::now();
    let id = command.spawn().with_context(|| format!("cannot start {command:?}"))?.id();
    let seen = meanwhile(id);
    let (status, usage) = wait(id)?;
    let wall = start.elapsed().as_secs_f64();
    ensure!(status.success(), "{command:?}: {status}\n{}", fs::read_to_string(errors.path())?);
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let cpu = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    Ok((Cost { wall, cpu, memory: usage.ru_maxrss as f64 * 1024.0 }, seen))
}

#[allow(unsafe_code, reason = "the standard library does not give a child's resource usage")]
fn wait(id: u32) -> io::Result<(ExitStatus, libc::rusage)> {
    // SAFETY: `rusage` is plain numbers, for which zeros are valid.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed() });
    // SAFETY: both pointers are to live values, and nothing else waits for this child.
    if unsafe { libc::wait4(id as libc::pid_t, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage))
}
