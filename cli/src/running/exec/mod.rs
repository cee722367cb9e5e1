//! `wavelift exec`.

mod case;
pub(super) mod json;
mod mode;
mod trial;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use clap::Args;
use serde_json::{Map, Value, json};
use wavelift_probes::compile::{self, Wave};
use wavelift_translator::{Module, Optimizations, Target, WaveSize};

use self::case::Case;
use self::trial::Observation;
use super::device::{DeviceFlags, parse_seconds};
use crate::files;
use crate::input::{read_text, respell};
use crate::outcome::Outcome;
use crate::output::{self, Format};

pub const HELP: &str = r#"A case is one line:
  {"name": "neg", "asm": ["v_add_f32_e64 v0, v1, -v2"], "in": {"v1": "0x40400000", "v2": "0x3f800000"}, "out": {"v0": "0x40000000"}}

Example:
  wavelift exec cases.jsonl --device cpu"#;

#[derive(Args)]
pub struct Exec {
    /// Files with one case a line
    #[arg(value_name = "CASES.jsonl", required = true)]
    files: Vec<PathBuf>,
    /// The processor
    #[arg(long, default_value = "gfx900")]
    target: Target,
    #[command(flatten)]
    device: DeviceFlags,
    /// Stop a case that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    timeout: Duration,
    /// Write each case's SPIR-V into this folder, named by the case's position
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Do not run the cases; write them with their machine code, for a machine with no LLVM
    #[arg(long, value_name = "OUT.jsonl")]
    assemble: Option<PathBuf>,
}

/// A case's machine code, or the assembler's complaint.
type Assembled = Result<Vec<u8>, String>;

impl Exec {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        let mut cases = Vec::new();
        for path in &self.files {
            cases.extend(
                self.read(path).with_context(|| format!("cannot read {}", path.display()))?,
            );
        }
        for case in &mut cases {
            case.layout.optimizations = Optimizations::ALL;
            self.device.configure(&mut case.layout);
        }
        let codes = self.machine_code(&cases)?;
        if let Some(path) = &self.assemble {
            return write_assembled(path, cases, codes);
        }
        if let Some(folder) = &self.dump {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let device = self.device.open()?;
        let progress = output::progress(device.name(), cases.len() as u64);
        let (mut out, mut passed) = (output::report(), 0);
        for (position, (case, code)) in (1..).zip(cases.iter().zip(codes)) {
            let mut dumped = Ok(());
            let dump = |module: &Module| {
                if let Some(folder) = &self.dump {
                    dumped = files::write(&folder.join(format!("{position}.spv")), &module.bytes());
                }
            };
            let outcome = (code.map_err(|complaint| anyhow!(complaint)))
                .and_then(|code| trial::run(case, &code, &device, self.timeout, dump));
            dumped?;
            let verdict = Verdict::new(case, outcome.map_err(|error| format!("{error:#}")));
            passed += usize::from(verdict.complaints.is_empty());
            progress.suspend(|| verdict.write(&mut out, format))?;
            progress.inc(1);
        }
        progress.finish_and_clear();
        if format == Format::Text {
            writeln!(out, "{passed} of {} cases passed on {}", cases.len(), device.name())?;
        }
        out.flush()?;
        Ok(Outcome::done_if(passed == cases.len()))
    }

    fn read(&self, path: &Path) -> anyhow::Result<Vec<Case>> {
        case::parse_all(&read_text(path, case::MAX_FILE_BYTES)?, self.target)
    }

    /// Assembly wins where there is an assembler, so that stale code cannot hide an edit.
    fn machine_code(&self, cases: &[Case]) -> anyhow::Result<Vec<Assembled>> {
        let mut codes: Vec<_> =
            cases.iter().map(|case| Ok(case.code.clone().unwrap_or_default())).collect();
        for (size, wave) in [(WaveSize::Wave64, Wave::Wave64), (WaveSize::Wave32, Wave::Wave32)] {
            let of_size = cases.iter().enumerate().filter(|(_, case)| case.layout.wave == size);
            let (indices, sources): (Vec<_>, Vec<_>) = of_size
                .filter_map(|(index, case)| Some((index, respell(case.assembly.as_ref()?))))
                .unzip();
            if sources.is_empty() {
                continue;
            }
            let have_code = indices.iter().all(|&index| cases[index].code.is_some());
            let answers = match compile::assemble_snippets(&sources, self.target.name(), wave) {
                Err(compile::Error::Missing(_)) if have_code => continue,
                answers => answers?,
            };
            for (index, answer) in indices.into_iter().zip(answers) {
                codes[index] =
                    answer.map_err(|rejection| format!("cannot assemble it: {rejection}"));
            }
        }
        Ok(codes)
    }
}

fn write_assembled(
    path: &Path,
    cases: Vec<Case>,
    codes: Vec<Assembled>,
) -> anyhow::Result<Outcome> {
    let mut text = Vec::new();
    for (case, code) in cases.into_iter().zip(codes) {
        let code = code.map_err(|complaint| anyhow!("{}: {complaint}", case.name))?;
        let hex: String = code.iter().map(|byte| format!("{byte:02x}")).collect();
        let mut line: Map<String, Value> = serde_json::from_str(&case.line)?;
        line.retain(|key, _| !key.eq_ignore_ascii_case("code"));
        line.insert("code".into(), hex.into());
        output::json_line(&mut text, &line)?;
    }
    files::write(path, &text)?;
    Ok(Outcome::Done)
}

struct Verdict<'a> {
    name: &'a str,
    outcome: Result<Vec<Observation<'a>>, String>,
    /// Empty if the case passed.
    complaints: Vec<String>,
}

impl<'a> Verdict<'a> {
    fn new(case: &'a Case, outcome: Result<Vec<Observation<'a>>, String>) -> Self {
        let complaints = match (&outcome, &case.fails) {
            (Ok(observations), None) => observations.iter().filter_map(difference).collect(),
            (Ok(_), Some(wanted)) => vec![format!("it ran, and should fail with `{wanted}`")],
            (Err(error), Some(wanted)) if error.contains(wanted) => Vec::new(),
            (Err(error), _) => vec![error.clone()],
        };
        Verdict { name: &case.name, outcome, complaints }
    }

    fn write(&self, out: &mut impl Write, format: Format) -> io::Result<()> {
        if format == Format::Text {
            self.complaints
                .iter()
                .try_for_each(|complaint| writeln!(out, "{}: {complaint}", self.name))?;
            return out.flush();
        }
        let mut line = json!({"name": self.name, "ok": self.complaints.is_empty()});
        match &self.outcome {
            Ok(observations) => {
                line["got"] = observations.iter().map(as_json).collect::<Map<_, _>>().into()
            }
            Err(error) => line["error"] = json!(error),
        }
        output::json_line(out, &line)
    }
}

fn as_json(observation: &Observation) -> (String, Value) {
    let words: Vec<_> = observation.got.iter().map(|word| format!("{word:#010x}")).collect();
    (
        observation.name.clone(),
        if observation.unit.is_some() { json!(words) } else { json!(words[0]) },
    )
}

fn difference(Observation { name, unit, got, expected }: &Observation) -> Option<String> {
    let mut wrong =
        got.iter().zip(*expected).enumerate().filter(|(_, (got, expected))| got != expected);
    let (index, (got, expected)) = wrong.next()?;
    let place = unit.map(|unit| format!(" {unit} {index}")).unwrap_or_default();
    let others = match wrong.count() {
        0 => String::new(),
        count => format!(", and {count} more differ"),
    };
    Some(format!("{name}{place} is {got:#010x}, not {expected:#010x}{others}"))
}
