//! `run --compare`: the same launch on the interpreter, and what came out differently.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use wavelift_runner::{Buffer, Device, DeviceOptions, Error, Launch, Memory};
use wavelift_translator::{Layout, Mapping, Optimizations};

use super::differences::Differences;
use super::element::Element;

/// A buffer that is written to a file after the run.
pub struct Output<'a> {
    /// Counted from 1.
    pub argument: usize,
    pub path: &'a Path,
    pub buffer: Buffer,
    pub element: Option<Element>,
}

/// How one side ended: with its memory, or with what stopped it.
pub type Ending<'a> = Result<&'a Memory, Stop>;

/// A failure of the running kernel, which the other side may not share.
pub struct Stop {
    message: String,
    is_time_out: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Same,
    Different,
    DeviceFailed,
    InterpreterFailed,
    BothFailed,
}

#[derive(Serialize)]
pub struct Comparison {
    verdict: Verdict,
    device_error: Option<String>,
    interpreter_error: Option<String>,
    /// Empty unless both sides finished.
    outputs: Vec<Differences>,
    hint: Option<&'static str>,
}

/// Runs the reference, which shares as little with the device as it can: the exact mapping, no
/// optimisation, and every access checked.
pub fn interpret(
    words: &[u32],
    layout: &Layout,
    memory: &mut Memory,
    launch: &Launch,
) -> Result<Duration, Error> {
    let mut layout = layout.clone();
    (layout.mapping, layout.optimizations) = (Mapping::Exact, Optimizations::NONE);
    layout.checked = true;
    let mut once = Launch::new(launch.grid);
    once.timeout = launch.timeout;
    let interpreter = Device::open(Some(Device::INTERPRETER), DeviceOptions::default())?;
    interpreter.prepare(words, &layout)?.run(memory, &once)
}

impl Stop {
    /// An error that says nothing about how the kernel behaves stays an error.
    pub fn of(error: Error, explain: impl Fn(Error) -> anyhow::Error) -> anyhow::Result<Stop> {
        let is_time_out = matches!(error, Error::TimedOut(_) | Error::Stuck);
        let is_kernels =
            matches!(error, Error::Fault { .. } | Error::WildAccess(_) | Error::LoopCut);
        if is_time_out || is_kernels {
            Ok(Stop { message: format!("{:#}", explain(error)), is_time_out })
        } else {
            Err(explain(error))
        }
    }
}

const FAST: &str = "--fast takes the device's own rounding, denormals and approximations, so floats \
    may differ; compare again without it";
const UNCHECKED: &str =
    "the interpreter checks every access, and --unchecked keeps the device from doing so";
const SLOW: &str =
    "the interpreter is far slower than a device; raise --timeout, or use a smaller grid";
const WAITS: &str = "a kernel that waits on other workgroups depends on the order in which the \
    device starts them; otherwise raise --timeout";
const RACE_OR_BUG: &str = "the two may differ if the kernel has a race, depends on the order of \
    its atomics, reads memory that it never wrote, or stores an address. If it does none of that, \
    the fault is wavelift's or the driver's: if `--without all` or `--mapping exact` mends it, it \
    is in a pass, and otherwise in the back end or the driver";
const BOTH: &str = "neither side finished, so look at the kernel and its arguments first";

/// The flags of the device's run that can explain a difference.
pub struct Liberties {
    pub fast: bool,
    pub unchecked: bool,
}

impl Comparison {
    pub fn new(
        device: Ending,
        interpreter: Ending,
        outputs: &[Output],
        Liberties { fast, unchecked }: Liberties,
    ) -> Comparison {
        let compare = |sides: [&Memory; 2], it: &Output| {
            let bytes = sides.map(|memory| memory.bytes(it.buffer));
            Differences::between(it.argument, it.path.display().to_string(), it.element, bytes)
        };
        let outputs = match (&device, &interpreter) {
            (Ok(a), Ok(b)) => outputs.iter().map(|it| compare([a, b], it)).collect(),
            _ => Vec::new(),
        };
        let usual = if fast { FAST } else { RACE_OR_BUG };
        let (verdict, hint) = match (&device, &interpreter) {
            (Ok(_), Ok(_)) if outputs.iter().all(|it| it.differing == 0) => (Verdict::Same, None),
            (Ok(_), Ok(_)) => (Verdict::Different, Some(usual)),
            (Err(it), Ok(_)) if it.is_time_out => (Verdict::DeviceFailed, Some(WAITS)),
            (Err(_), Ok(_)) => (Verdict::DeviceFailed, Some(usual)),
            (Ok(_), Err(it)) if it.is_time_out => (Verdict::InterpreterFailed, Some(SLOW)),
            (Ok(_), Err(_)) if unchecked => (Verdict::InterpreterFailed, Some(UNCHECKED)),
            (Ok(_), Err(_)) => (Verdict::InterpreterFailed, Some(usual)),
            (Err(_), Err(_)) => (Verdict::BothFailed, Some(BOTH)),
        };
        let [device_error, interpreter_error] =
            [device, interpreter].map(|ending| ending.err().map(|stop| stop.message));
        Comparison { verdict, device_error, interpreter_error, outputs, hint }
    }

    pub fn agrees(&self) -> bool {
        self.verdict == Verdict::Same
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let summary = match self.verdict {
            Verdict::Same if self.outputs.is_empty() => {
                "the interpreter finished too; there is no out or inout buffer to compare"
            }
            Verdict::Same => "the device and the interpreter agree on every bit",
            Verdict::Different => "the device and the interpreter differ",
            Verdict::DeviceFailed => "only the device failed",
            Verdict::InterpreterFailed => "only the interpreter failed",
            Verdict::BothFailed => "the device and the interpreter both failed",
        };
        writeln!(f, "{summary}{}", if self.agrees() { "" } else { "; no file was written" })?;
        for (side, error) in
            [("device", &self.device_error), ("interpreter", &self.interpreter_error)]
        {
            error.iter().try_for_each(|error| writeln!(f, "on the {side}: {error}"))?;
        }
        self.outputs.iter().try_for_each(|output| write!(f, "{output}"))?;
        self.hint.iter().try_for_each(|hint| writeln!(f, "hint: {hint}"))
    }
}
