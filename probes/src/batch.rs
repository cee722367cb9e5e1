//! Runs a tool over a batch of questions, and isolates the ones that crash or hang it.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// How a tool failed to answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// It ended before its last answer.
    #[error("crashed")]
    Crashed,
    /// It went silent, and was stopped.
    #[error("hung")]
    Hung,
}

/// What one run of a tool wrote.
pub(crate) struct Output {
    pub stdout: String,
    pub stderr: String,
    pub hung: bool,
}

/// Runs `command` on `input`, and stops it once it has written nothing for `patience`.
/// Files stand in for pipes, so that a hung child of a wrapper cannot block the reader.
pub(crate) fn run(
    command: &mut Command,
    input: &str,
    patience: Duration,
    keep_stderr: bool,
) -> io::Result<Output> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let stdout = tempfile::tempfile()?;
    let stderr = keep_stderr.then(tempfile::tempfile).transpose()?;
    command.stdin(stdin).stdout(stdout.try_clone()?);
    command.stderr(
        stderr.as_ref().map(File::try_clone).transpose()?.map_or(Stdio::null(), Stdio::from),
    );
    // A symbolised stack trace costs a second for each crash.
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("LLVM_DISABLE_CRASH_REPORT", "1");
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (mut child, _tracked) = crate::halt::spawn(command)?;
    let hung = wait(&mut child, &stdout, patience)?;
    Ok(Output {
        stdout: contents(stdout)?,
        stderr: stderr.map(contents).transpose()?.unwrap_or_default(),
        hung,
    })
}

/// More output than any batch has a reason to give.
const RUNAWAY_BYTES: u64 = 256 << 20;

fn wait(child: &mut Child, stdout: &File, patience: Duration) -> io::Result<bool> {
    let (mut written, mut since) = (0, Instant::now());
    while child.try_wait()?.is_none() {
        let length = stdout.metadata()?.len();
        if length != written {
            (written, since) = (length, Instant::now());
        }
        if since.elapsed() > patience || written > RUNAWAY_BYTES {
            #[cfg(unix)]
            {
                use rustix::process::{Pid, Signal, kill_process_group};
                let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
            }
            let _ = child.kill();
            child.wait()?;
            return Ok(true);
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    Ok(false)
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(RUNAWAY_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned()))
}

impl Output {
    /// Why the run gave only `answered` of `asked` answers, if it did.
    pub(crate) fn failure(&self, answered: usize, asked: usize) -> Option<Failure> {
        (answered < asked).then_some(if self.hung { Failure::Hung } else { Failure::Crashed })
    }
}

/// The answers to the first questions of a batch, and why there are no more.
pub(crate) type Partial<T> = (Vec<T>, Option<Failure>);

/// A tool loses about this many buffered answers when it dies.
pub(crate) const LOST_ANSWERS: usize = 128;

/// Answers every question in `range`. One that fails even alone gets `blame`'s answer.
pub(crate) fn answer_all<T: Send, E: Send>(
    range: Range<usize>,
    attempt: &(impl Fn(Range<usize>) -> Result<Partial<T>, E> + Sync),
    blame: &(impl Fn(usize, Failure) -> Result<T, E> + Sync),
) -> Result<Vec<T>, E> {
    let mut answers = Vec::new();
    while answers.len() < range.len() {
        let rest = range.start + answers.len()..range.end;
        let (some, failure) = attempt(rest.clone())?;
        let next = rest.start + some.len();
        answers.extend(some);
        let Some(failure) = failure else { break };
        if rest.len() == 1 {
            answers.push(blame(rest.start, failure)?);
            break;
        }
        let end = if next > rest.start { rest.end.min(next + LOST_ANSWERS) } else { rest.end };
        // Each hang costs a whole wait, so it is worth more runs to need fewer levels.
        let ways = if failure == Failure::Hung { 16 } else { 2 };
        let step = (end - next).div_ceil(ways);
        let parts = (next..end).step_by(step).map(|start| start..end.min(start + step));
        if failure == Failure::Hung && end - next <= LOST_ANSWERS {
            let found: Vec<_> = std::thread::scope(|scope| {
                let waits: Vec<_> =
                    parts.map(|it| scope.spawn(|| answer_all(it, attempt, blame))).collect();
                waits
                    .into_iter()
                    .map(|it| it.join().unwrap_or_else(|e| std::panic::resume_unwind(e)))
                    .collect()
            });
            found.into_iter().try_for_each(|part| part.map(|it| answers.extend(it)))?;
        } else {
            for part in parts {
                answers.extend(answer_all(part, attempt, blame)?);
            }
        }
    }
    Ok(answers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_culprits_go_unanswered() {
        for (failure, buffer) in
            [(Failure::Crashed, 40), (Failure::Hung, 40), (Failure::Hung, 5000)]
        {
            let culprits = [0, 700, 701, 2999];
            let attempt = |range: Range<usize>| -> Result<Partial<_>, ()> {
                let Some(fine) = range.clone().position(|at| culprits.contains(&at)) else {
                    return Ok((range.map(Ok).collect(), None));
                };
                Ok((range.take(fine / buffer * buffer).map(Ok).collect(), Some(failure)))
            };
            let answers = answer_all(0..3000, &attempt, &|at, _| Ok(Err(at))).unwrap();
            let expected =
                (0..3000).map(|at| if culprits.contains(&at) { Err(at) } else { Ok(at) });
            assert_eq!(answers, expected.collect::<Vec<_>>());
        }
    }
}
