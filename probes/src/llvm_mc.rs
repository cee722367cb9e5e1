//! `llvm-mc` as an assembler and as a disassembler.

use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use wavelift_encoding::{Bits, WaveSize};

use crate::batch::{self, Output, Partial};
use crate::tools::Tool;
use crate::{Answer, Encoded, Failure, Oracle, OracleError};

/// A line that every processor has.
const TRIVIAL_LINE: &str = "s_nop 41";
/// An assembler that fails on more probes than this is given up on.
const MOST_FAILURES: usize = 500;

/// An `llvm-mc`, or a program that behaves like one, set to one processor.
#[derive(Debug)]
pub struct LlvmMc {
    program: PathBuf,
    target: String,
    version: String,
    patience: Duration,
    marker: Bits,
    failures: Mutex<Vec<(String, Failure)>>,
}

impl LlvmMc {
    /// How long the assembler may stay silent before it counts as hung, unless told otherwise.
    pub const PATIENCE: Duration = Duration::from_secs(5);

    /// Checks that `program`, or else the `llvm-mc` that is installed, works for `target`.
    pub fn new(
        program: Option<&Path>,
        target: &str,
        patience: Duration,
    ) -> Result<Self, OracleError> {
        let mut this = LlvmMc {
            program: program.map_or_else(|| Tool::Assembler.find(), |path| Ok(path.to_owned()))?,
            target: target.to_owned(),
            version: String::new(),
            patience,
            marker: Bits::NONE,
            failures: Mutex::default(),
        };
        // The first start may have to read the whole of LLVM from a cold disk.
        let output = this.run_for(target, 4 * patience, &[], &format!("{TRIVIAL_LINE}\n"), true)?;
        if output.stderr.contains("not a recognized processor") || !target.starts_with("gfx") {
            return Err(OracleError::UnknownTarget { program: this.name(), target: this.target });
        }
        let Some(trivial) = output.stdout.lines().find_map(encoding) else {
            let said = output.stderr.lines().next().unwrap_or("it printed no encoding");
            let reason = if output.hung { "it hung" } else { said };
            return Err(this.broken(format!("asked for `{TRIVIAL_LINE}`, {reason}")));
        };
        this.marker = trivial.bits;
        let banner = this.run(&["--version"], "", false)?.stdout;
        let release =
            banner.split_once("LLVM version ").and_then(|(_, it)| it.split_whitespace().next());
        this.version = release.map_or_else(|| "unknown".to_owned(), |it| format!("LLVM {it}"));
        Ok(this)
    }

    /// The lines on which the assembler has crashed or hung so far, sorted.
    pub fn failures(&self) -> Vec<(String, Failure)> {
        let mut failures = self.failures.lock().map(|list| list.clone()).unwrap_or_default();
        failures.sort_by(|a, b| a.0.cmp(&b.0));
        failures.dedup();
        failures
    }

    /// Every processor that the assembler lists, without second names such as `fiji`.
    pub fn processors(&self) -> Result<Vec<String>, OracleError> {
        let help = self.run_for("help", self.patience, &[], "", true)?.stderr;
        let rows = help.lines().filter(|line| line.ends_with(" processor."));
        let names = rows.filter_map(|row| row.split_whitespace().next());
        let names = Vec::from_iter(names.filter(|it| it.starts_with("gfx")).map(str::to_owned));
        if names.is_empty() {
            return Err(self.broken("asked for its processors, it lists none".to_owned()));
        }
        Ok(names)
    }

    fn name(&self) -> String {
        self.program.display().to_string()
    }

    fn broken(&self, reason: String) -> OracleError {
        OracleError::Broken { program: self.name(), reason }
    }

    fn run(&self, flags: &[&str], input: &str, keep_stderr: bool) -> Result<Output, OracleError> {
        self.run_for(&self.target, self.patience, flags, input, keep_stderr)
    }

    fn run_for(
        &self,
        target: &str,
        patience: Duration,
        flags: &[&str],
        input: &str,
        keep_stderr: bool,
    ) -> Result<Output, OracleError> {
        let mut command = Command::new(&self.program);
        command.args(["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={target}"), "-show-encoding"]);
        batch::run(command.args(flags), input, patience, keep_stderr)
            .map_err(|cause| OracleError::Start { program: self.name(), cause })
    }

    /// A label after each line says which output is whose, and how far the assembler got.
    fn try_assemble(
        &self,
        lines: &[String],
        flags: &[&str],
    ) -> Result<Partial<Answer>, OracleError> {
        let mut input = String::with_capacity(lines.iter().map(|line| line.len() + 10).sum());
        for (at, line) in lines.iter().enumerate() {
            let _ = write!(input, "{line}\nL{at}:\n");
        }
        let output = self.run(flags, &input, false)?;
        let mut answers = Vec::with_capacity(lines.len());
        let mut pending = None;
        for line in output.stdout.lines() {
            let label = line.strip_prefix('L').and_then(|rest| rest.strip_suffix(':'));
            match label.and_then(|number| number.parse::<usize>().ok()) {
                Some(at) if at == answers.len() && at < lines.len() => {
                    answers.push(pending.take().map_or(Answer::Rejected, Answer::Encoded));
                }
                Some(_) => break,
                None => pending = pending.or_else(|| encoding(line)),
            }
        }
        let failure = output.failure(answers.len(), lines.len());
        Ok((answers, failure))
    }

    /// The assembler's own words on why it rejects a line.
    pub(crate) fn complaint(&self, line: &str) -> Result<String, OracleError> {
        let stderr = self.run(&[], &format!("{line}\n"), true)?.stderr;
        let message = stderr.lines().find_map(|line| Some(line.split_once("error: ")?.1));
        Ok(message.unwrap_or("no reason given").to_owned())
    }

    /// Whether LLVM has a disassembler for this processor.
    pub(crate) fn can_disassemble(&self) -> Result<bool, OracleError> {
        let (answers, _) = self.try_disassemble(&[(self.marker ^ Bits::of(&[0]), 4)], &[])?;
        Ok(answers.iter().any(Option::is_some))
    }

    /// The first instruction of each word, which is given with its length in bytes. Zeros follow
    /// it. An answer's bits are the word's own, cut to the instruction's length.
    pub(crate) fn disassemble(
        &self,
        words: &[(Bits, u8)],
        wave: Option<WaveSize>,
    ) -> Result<Vec<Option<Encoded>>, OracleError> {
        let flags = wave_flags(wave);
        let mut answers = Vec::with_capacity(words.len());
        // LLVM crashes on thousands of the words in a sweep. Finding each by halving takes long.
        while answers.len() < words.len() {
            let rest = &words[answers.len()..];
            let (some, failure) = self.try_disassemble(rest, flags)?;
            let lost = &rest[some.len()..rest.len().min(some.len() + batch::LOST_ANSWERS)];
            answers.extend(some);
            if failure.is_some() {
                let fatal = self.fatal_words(lost, flags)?;
                let safe: Vec<_> =
                    lost.iter().zip(&fatal).filter(|it| !it.1).map(|it| *it.0).collect();
                let attempt = |range: Range<usize>| self.try_disassemble(&safe[range], flags);
                let mut found =
                    batch::answer_all(0..safe.len(), &attempt, &|_, _| Ok(None))?.into_iter();
                answers.extend(
                    fatal.iter().map(|&fatal| if fatal { None } else { found.next().flatten() }),
                );
            }
        }
        Ok(answers)
    }

    /// Which words crash the disassembler. A stray byte after each draws a warning, and warnings
    /// are not buffered, so the last one says how far it got.
    fn fatal_words(&self, words: &[(Bits, u8)], flags: &[&str]) -> Result<Vec<bool>, OracleError> {
        let mut fatal = Vec::new();
        while fatal.len() < words.len() {
            let rest = &words[fatal.len()..];
            let input = disassembler_input(rest, &[0]);
            let stderr = self.run(&[flags, &["--disassemble"]].concat(), &input, true)?.stderr;
            let mut lines = stderr
                .lines()
                .rev()
                .filter_map(|it| it.strip_prefix("<stdin>:")?.split(':').next());
            let passed = lines.find_map(|line| line.parse::<usize>().ok()).unwrap_or(0) / 2;
            fatal.extend((0..rest.len().min(passed + 1)).map(|at| at == passed));
        }
        Ok(fatal)
    }

    /// A marker instruction after each word say which output is whose.
    fn try_disassemble(
        &self,
        words: &[(Bits, u8)],
        flags: &[&str],
    ) -> Result<Partial<Option<Encoded>>, OracleError> {
        let input = disassembler_input(words, &self.marker.to_bytes()[..4]);
        let output = self.run(&[flags, &["--disassemble"]].concat(), &input, false)?;
        let mut answers = Vec::with_capacity(words.len());
        let mut pending: Option<Encoded> = None;
        for line in output.stdout.lines().filter(|line| line.ends_with(']')) {
            if line.trim_start().starts_with(TRIVIAL_LINE) {
                let Some((bits, _)) = words.get(answers.len()) else { break };
                let cut =
                    |it: Encoded| Encoded { bits: *bits & Bits::first_bytes(it.size.into()), ..it };
                answers.push(pending.take().map(cut));
            } else if pending.is_none() {
                pending = encoding(line);
            }
        }
        let failure = output.failure(answers.len(), words.len());
        Ok((answers, failure))
    }

    /// Whether a word holds the marker, which would put the disassembler's output out of step.
    pub(crate) fn holds_marker(&self, bits: &Bits) -> bool {
        bits.0.contains(&self.marker.0[0])
    }

    /// The same program, set to another processor.
    pub(crate) fn for_target(&self, target: &str) -> Result<LlvmMc, OracleError> {
        LlvmMc::new(Some(&self.program), target, self.patience)
    }
}

/// Two lines for each word: the word with a word of zeros after it, and `separator`.
fn disassembler_input(words: &[(Bits, u8)], separator: &[u8]) -> String {
    let mut input = String::new();
    for (bits, size) in words {
        let bytes = bits.to_bytes();
        for group in [&bytes[..bytes.len().min(usize::from(*size) + 4)], separator] {
            input.push('[');
            group.iter().for_each(|byte| _ = write!(input, "{byte} "));
            input.push_str("]\n");
        }
    }
    input
}

fn wave_flags(wave: Option<WaveSize>) -> &'static [&'static str] {
    match wave {
        None => &[],
        Some(WaveSize::Wave32) => &["-mattr=+wavefrontsize32,-wavefrontsize64"],
        Some(WaveSize::Wave64) => &["-mattr=-wavefrontsize32,+wavefrontsize64"],
    }
}

/// Reads `s_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]`. A byte left to a relocation gives `None`.
fn encoding(line: &str) -> Option<Encoded> {
    let (text, list) = line.strip_suffix(']')?.rsplit_once('[')?;
    let text = text.strip_suffix("; encoding: ")?;
    let (mut bytes, mut size) = ([0; Bits::MAX_BYTES], 0);
    for byte in list.split(',') {
        *bytes.get_mut(size)? = u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok()?;
        size += 1;
    }
    let echo = text.trim().to_owned();
    (size % 4 == 0).then(|| Encoded { bits: Bits::from_bytes(&bytes), size: size as u8, echo })
}

impl Oracle for LlvmMc {
    fn target(&self) -> &str {
        &self.target
    }

    fn version(&self) -> &str {
        &self.version
    }

    fn assemble(
        &self,
        lines: &[String],
        wave: Option<WaveSize>,
    ) -> Result<Vec<Answer>, OracleError> {
        let attempt = |range: Range<usize>| self.try_assemble(&lines[range], wave_flags(wave));
        let blame = |at: usize, failure| {
            let mut failures =
                self.failures.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            failures.push((lines[at].clone(), failure));
            if failures.len() > MOST_FAILURES {
                let reason =
                    format!("it failed on over {MOST_FAILURES} probes, such as `{}`", lines[at]);
                return Err(self.broken(reason));
            }
            Ok(Answer::Failed(failure))
        };
        batch::answer_all(0..lines.len(), &attempt, &blame)
    }
}
