//! Starts the binary, and runs a file of cases in every way that must agree.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{fmt, fs};

use serde_json::Value;
use tempfile::TempDir;
use wavelift_probes::compile::compile_opencl;
use wavelift_translator::{Optimization, Optimizations, Target};

/// A target, with a wave size.
#[derive(Clone, Copy)]
pub struct Machine {
    pub target: Target,
    pub lanes: usize,
}

impl Machine {
    pub const GFX900: Machine = Machine { target: Target::Gfx900, lanes: 64 };
    pub const GFX1030_WAVE32: Machine = Machine { target: Target::Gfx1030, lanes: 32 };
    pub const GFX1030_WAVE64: Machine = Machine { target: Target::Gfx1030, lanes: 64 };
    pub const ALL: [Machine; 3] = [Self::GFX900, Self::GFX1030_WAVE32, Self::GFX1030_WAVE64];

    pub const GFX700: Machine = Machine { target: Target::Gfx700, lanes: 64 };
    pub const GFX803: Machine = Machine { target: Target::Gfx803, lanes: 64 };
    pub const GFX906: Machine = Machine { target: Target::Gfx906, lanes: 64 };
    pub const GFX1010_WAVE32: Machine = Machine { target: Target::Gfx1010, lanes: 32 };
    pub const GFX1010_WAVE64: Machine = Machine { target: Target::Gfx1010, lanes: 64 };
    pub const GFX1100_WAVE32: Machine = Machine { target: Target::Gfx1100, lanes: 32 };
    pub const GFX1100_WAVE64: Machine = Machine { target: Target::Gfx1100, lanes: 64 };

    /// [`Self::ALL`] run every test on a device. The others share most meanings with them.
    pub const EVERY: [Machine; 10] = [
        Self::GFX700,
        Self::GFX803,
        Self::GFX900,
        Self::GFX906,
        Self::GFX1010_WAVE32,
        Self::GFX1010_WAVE64,
        Self::GFX1030_WAVE32,
        Self::GFX1030_WAVE64,
        Self::GFX1100_WAVE32,
        Self::GFX1100_WAVE64,
    ];

    pub fn is_gfx900(self) -> bool {
        self.target == Target::Gfx900
    }

    pub fn mask_registers(self) -> usize {
        self.lanes / 32
    }

    pub fn exec(self) -> &'static str {
        if self.lanes == 32 { "exec_lo" } else { "exec" }
    }

    pub fn vcc(self) -> &'static str {
        if self.lanes == 32 { "vcc_lo" } else { "vcc" }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}_wave{}", self.target.name(), self.lanes)
    }
}

pub struct Finished {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

impl Finished {
    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.out, self.errors);
        self.out
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.succeeds()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, status: i32, parts: &[&str]) {
        let text = self.out + &self.errors;
        assert_eq!(self.status, status, "{text}");
        parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
    }
}

/// A temporary folder to run in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    /// With an OpenCL source under `tests` compiled to `code.co`.
    pub fn with_code(source: &str, flags: &[&str]) -> Self {
        let folder = Folder::new();
        folder.write("code.co", compile_opencl(&tests().join(source), "gfx900", flags).unwrap());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `line` is split at white space.
    pub fn wavelift(&self, line: &str) -> Finished {
        self.wavelift_with(line, &[])
    }

    pub fn wavelift_with(&self, line: &str, environment: &[(&str, &OsStr)]) -> Finished {
        let _turn = line.starts_with("render").then(turn_to_draw);
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelift"));
        command.env("WAVELIFT_CACHE", portable("cache"));
        command.args(line.split_whitespace()).envs(environment.iter().copied());
        let output = command.current_dir(self.0.path()).output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { status: output.status.code().unwrap_or_else(|| panic!("{errors}")), out, errors }
    }
}

/// On a GPU, one test draws at a time, so that a draw which does not stop cannot cost the others their
/// devices.
pub fn turn_to_draw() -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    (profile()["cpu"] == false).then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn tests() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

/// A folder under `target/tmp`, for what another machine can replay.
pub fn portable(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A number from the environment.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// The passes to leave out, one at a time. They take turns, `WAVELIFT_PASSES` of them in each.
pub fn single_passes(turn: u64) -> impl Iterator<Item = Optimizations> {
    let all = Optimization::ALL;
    let count = all.len().min(setting("WAVELIFT_PASSES", 1) as usize);
    all.iter().cycle().skip((turn % all.len() as u64) as usize).take(count).map(|&it| it.into())
}

/// Flags that leave out all passes, and then each of the [`single_passes`].
pub fn omissions(turn: u64) -> impl Iterator<Item = String> {
    let singles = single_passes(turn).map(|pass| format!("--without {pass}"));
    std::iter::once("--without all".into()).chain(singles)
}

/// A number that differs between names.
pub fn salt(name: &str) -> u64 {
    name.bytes().fold(0, |sum: u64, byte| sum.rotate_left(5) ^ u64::from(byte))
}

/// A mnemonic without its encoding.
pub fn opcode(mnemonic: &str) -> &str {
    let suffixes = ["_e32", "_e64", "_e64_dpp", "_sdwa", "_dpp"];
    suffixes.iter().find_map(|suffix| mnemonic.strip_suffix(suffix)).unwrap_or(mnemonic)
}

pub fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The profile of the device that the tests run on.
pub fn profile() -> &'static Value {
    static PROFILE: OnceLock<Value> = OnceLock::new();
    PROFILE.get_or_init(|| {
        let folder = Folder::new();
        folder.write("end", bytes([0xbf81_0000]));
        folder.wavelift("translate --raw end -o end.spv --json").json()["profile"].take()
    })
}

/// The flags for the interpreter, for the device as users get it, and for the device with every
/// emulation on and the exact mapping. The validators may be older than the driver, so they see the
/// second only if it needs no extension and no unadvertised mode.
pub fn devices() -> [&'static str; 3] {
    let is_plain =
        profile()["maximal_reconvergence"] == false && profile()["declares_denormals"] == false;
    [
        "--device cpu",
        if is_plain { "--validate" } else { "" },
        "--strict --validate --mapping exact",
    ]
}

/// The [`devices`], with the interpreter under both mappings.
pub fn configurations() -> [&'static str; 4] {
    let [interpreter, device, strict] = devices();
    [interpreter, "--device cpu --mapping auto", device, strict]
}

pub fn spirv_val(path: &Path) {
    let mut command = Command::new("spirv-val");
    let output = command.args(["--target-env", "vulkan1.3"]).arg(path).output();
    let output = output.expect("spirv-val is missing: install spirv-tools");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Leaves an assembled copy of the cases in `target/tmp/cases`, for machines that have no LLVM.
pub fn keep_assembled(target: Target, name: &str, cases: &str) {
    let (folder, target) = (Folder::new(), target.name());
    folder.write("cases.jsonl", cases);
    folder
        .wavelift(&format!("exec cases.jsonl --target {target} --assemble code.jsonl"))
        .succeeds();
    fs::write(
        portable(&format!("cases/{target}")).join(format!("{name}.jsonl")),
        folder.read("code.jsonl"),
    )
    .unwrap();
}

/// Runs the cases in all [`configurations`] and with [`omissions`], validates their modules, and
/// [keeps](keep_assembled) them.
pub fn check_cases(target: Target, name: &str, cases: &str) {
    keep_assembled(target, name, cases);
    let folder = Folder::new();
    folder.write("cases.jsonl", cases);
    let count = cases.lines().count();
    let running = cases.lines().filter(|line| !line.contains("\"fails\"")).count();
    let turn = salt(name).wrapping_add(setting("WAVELIFT_SEED", 0));
    let omitting = omissions(turn).map(|flags| format!("{} {flags}", configurations()[1]));
    for (index, flags) in configurations().map(String::from).into_iter().chain(omitting).enumerate()
    {
        let line = format!("exec cases.jsonl --target {} {flags} --dump {index}", target.name());
        let report = folder.wavelift(&line).succeeds();
        assert!(report.starts_with(&format!("{count} of {count} cases passed")), "{report}");
        if flags.contains("--validate") {
            let modules = fs::read_dir(folder.path(&index.to_string())).unwrap();
            assert!(modules.map(|module| spirv_val(&module.unwrap().path())).count() >= running);
        }
    }
}
