//! Random OpenCL kernels as clang compiles them, against the same source built for the host.
//!
//! `WAVELIFT_KERNELS` is how many to try, from `WAVELIFT_SEED` on, and one in `WAVELIFT_ON_DEVICE`
//! runs on Vulkan too, if its code is small. Those that pass are left in
//! `target/tmp/random/KERNELS`, each with a `.sh` file that replays it on another machine with the
//! binary that `WAVELIFT` names, and passes its own arguments on.
//!
//! Each also runs with no optimisation, and without `WAVELIFT_PASSES` single ones.
//!
//! One that fails is shrunk, unless `WAVELIFT_SHRINK` is 0, and left in `target/tmp/random/failures`
//! in the form that the folder `regressions` takes. The fault may be clang's: read its assembly.

use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::{fmt, fs};

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::Value;
use wavelift_probes::compile::{Error, compile_opencl};
use wavelift_probes::tools::Tool;

use super::source;
use crate::support::{Folder, Machine, bytes, devices, omissions, portable, setting, tests};

const SHORT: u64 = 16;
/// Seeds that clang 22 miscompiles. In 204, a loop's exit loses a term that is always true. In 2063,
/// at `-O0`, a loop's header reads spilled masks from a vector register that it has not reloaded. In
/// 1624, a comparison of floats with SDWA loses its source's sign extension. In the rest, a `case` that
/// another falls into lacks the copies that only that other one makes.
const MISCOMPILED: [u64; 7] = [67, 204, 345, 1624, 2063, 2603, 2936];
const OUTPUTS: [&str; 2] = ["out", "totals"];
#[rustfmt::skip]
const BLOCKS: [[u32; 3]; 16] = [
    [64, 1, 1], [64, 1, 1], [32, 1, 1], [128, 1, 1], [128, 1, 1], [256, 1, 1], [1, 1, 1], [5, 1, 1],
    [33, 1, 1], [63, 1, 1], [65, 1, 1], [100, 1, 1], [191, 1, 1], [8, 8, 1], [7, 3, 5], [10, 2, 4],
];

/// How a kernel is built and launched. It displays as the first line of the kernel's file.
#[derive(Clone, Copy)]
struct Setup {
    machine: Machine,
    level: u32,
    groups: u32,
    block: [u32; 3],
    scalars: [u32; 2],
}

impl fmt::Display for Setup {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Setup { machine, level, groups, block: [x, y, z], scalars: [s, t] } = self;
        write!(out, "// {machine} -O{level} grid {groups} block {x},{y},{z} scalars {s},{t}")
    }
}

impl Setup {
    fn random(rng: &mut Rng) -> Self {
        let block = if rng.u8(..64) == 0 { [1024, 1, 1] } else { rng.choice(BLOCKS).unwrap() };
        Setup {
            machine: rng.choice(Machine::ALL).unwrap(),
            level: rng.choice([0, 1, 2, 2, 3]).unwrap(),
            groups: if block[0] > 128 { 1 } else { rng.u32(1..3) },
            block,
            scalars: [rng.u32(..), rng.u32(..16)],
        }
    }

    fn read(file: &str) -> Self {
        let (name, rest) = file.lines().next().unwrap()[3..].split_once(' ').unwrap();
        let machine = Machine::ALL.into_iter().find(|it| it.to_string() == name).unwrap();
        let numbers = rest.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
        let [level, groups, x, y, z, s, t] = Vec::from_iter(numbers).try_into().unwrap();
        Setup { machine, level, groups, block: [x, y, z], scalars: [s, t] }
    }

    fn items(self) -> u32 {
        self.block.iter().product()
    }

    /// For both builds.
    fn flags(self) -> Vec<String> {
        let sizes = ["WIDTH", "HEIGHT", "DEPTH"].into_iter().zip(self.block);
        let prelude = format!("-include{}", tests().join("running/random/prelude.h").display());
        let others = [prelude, "-fno-strict-aliasing".into(), "-w".into()];
        sizes.map(|(name, size)| format!("-D{name}={size}")).chain(others).collect()
    }

    fn command(self, code: &str) -> String {
        let Setup { groups, block: [x, y, z], scalars: [s, t], .. } = self;
        let size = 32 * groups * self.items();
        format!(
            "run {code} --grid {groups} --block {x},{y},{z} --arg out:out:{size} \
             --arg out:totals:64 --arg in:in --arg u32:{s} --arg u32:{t}"
        )
    }
}

/// Numbers of all sizes, so that comparisons go both ways.
fn input() -> Vec<u8> {
    let mut rng = Rng::with_seed(1);
    bytes((0..512).map(|_| rng.u32(..) >> [0, 0, 16, 27][rng.usize(..4)]))
}

fn succeed(command: &mut Command) -> Result<(), String> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    output.status.success().then_some(()).ok_or_else(|| format!("{}: {errors}", output.status))
}

fn host_object() -> &'static [u8] {
    static OBJECT: OnceLock<Vec<u8>> = OnceLock::new();
    OBJECT.get_or_init(|| {
        let (folder, source) = (Folder::new(), tests().join("running/random/host.c"));
        let mut cc = Command::new("cc");
        succeed(cc.args(["-c", "-O1", "-o"]).arg(folder.path("host.o")).arg(source)).unwrap();
        folder.read("host.o")
    })
}

/// A folder with `code.co` and what the host made of the same source.
struct Built {
    folder: Folder,
    setup: Setup,
}

#[derive(Debug)]
enum Unbuilt {
    /// The source is wrong, or it has a race or undefined behaviour that the host can detect.
    Invalid(String),
    /// clang's AMD back end gave up.
    Compiler(String),
}

impl Built {
    fn new(setup: Setup, source: &str) -> Result<Self, Unbuilt> {
        let (folder, mut flags) = (Folder::new(), setup.flags());
        folder.write("test.cl", source);
        folder.write("in", input());
        folder.write("host.o", host_object());
        let in_folder = |program: &Path, arguments: &str, flags: &[String]| {
            let mut command = Command::new(program);
            command.args(arguments.split(' ')).args(flags).current_dir(folder.path(""));
            succeed(&mut command).map_err(Unbuilt::Invalid)
        };
        let checks = "signed-integer-overflow,integer-divide-by-zero,array-bounds,alignment";
        let compile = format!(
            "-c -fPIC -O0 -cl-std=CL2.0 -cl-no-stdinc -fsanitize={checks} -fsanitize-trap=all test.cl"
        );
        in_folder(&Tool::Compiler.find().unwrap(), &compile, &flags)?;
        in_folder(Path::new("cc"), "host.o test.o -lm -o host", &[])?;
        let ([s, t], groups, items) = (setup.scalars, setup.groups, setup.items());
        in_folder(&folder.path("host"), &format!("{groups} {items} {s} {t}"), &[])?;

        let is_wide = setup.machine.lanes == 64;
        flags.push(if is_wide { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" }.into());
        flags.push(format!("-O{}", setup.level));
        let flags: Vec<_> = flags.iter().map(String::as_str).collect();
        match compile_opencl(&folder.path("test.cl"), setup.machine.target.name(), &flags) {
            Ok(code) => folder.write("code.co", code),
            Err(Error::Missing(tool)) => panic!("{tool}"),
            Err(error) => return Err(Unbuilt::Compiler(error.to_string())),
        }
        Ok(Built { folder, setup })
    }

    /// Whether it got the narrow mapping, or else what went wrong.
    fn run(&self, flags: &str) -> Result<bool, Failure> {
        let fail = |how, details| Failure { flags: flags.into(), how, details };
        let run =
            self.folder.wavelift(&format!("{} {flags} --json", self.setup.command("code.co")));
        if run.status != 0 {
            return Err(fail(run.status, run.errors.chars().take(1000).collect()));
        }
        for name in OUTPUTS {
            let [got, wanted] = [name, &format!("{name}.expected")].map(|it| self.folder.read(it));
            if let Some(byte) = got.iter().zip(&wanted).position(|(got, wanted)| got != wanted) {
                return Err(fail(0, format!("word {} of `{name}` is wrong", byte / 4)));
            }
        }
        Ok(serde_json::from_str::<Value>(&run.out).unwrap()["mapping"] == "narrow")
    }

    /// Runs it under both mappings, if it can have both.
    fn run_both(&self, device: &str) -> Result<bool, Failure> {
        let run = |mapping| self.run(&format!("{device} --mapping {mapping}"));
        let is_narrow = run("auto")?;
        if is_narrow {
            assert!(!run("exact")?, "the exact mapping was asked for");
        }
        Ok(is_narrow)
    }

    fn keep(&self, kept: &Path, name: &str) {
        let keep = |from: &str, to: &str| fs::write(kept.join(to), self.folder.read(from)).unwrap();
        let command = self.setup.command(&format!("{name}.co"));
        let mut replay = format!("set -e\n${{WAVELIFT:-wavelift}} {command} \"$@\"\n");
        keep("code.co", &format!("{name}.co"));
        for output in OUTPUTS {
            keep(&format!("{output}.expected"), &format!("{name}.{output}"));
            replay += &format!("cmp {output} {name}.{output}\n");
        }
        fs::write(kept.join(format!("{name}.sh")), replay + &format!("echo {name} matches\n"))
            .unwrap();
    }
}

struct Failure {
    flags: String,
    /// The exit status, so zero for a wrong answer.
    how: i32,
    details: String,
}

/// `None` if clang cannot compile it rightly, or else whether it got the narrow mapping.
fn try_seed(seed: u64, kept: &Path) -> Result<Option<bool>, String> {
    if MISCOMPILED.contains(&seed) {
        return Ok(None);
    }
    let mut rng = Rng::with_seed(seed);
    let period = setting("WAVELIFT_ON_DEVICE", 8);
    let is_on_device = seed.is_multiple_of(period);
    let (setup, size) = (Setup::random(&mut rng), rng.usize(6..40));
    // A device's compiler is the cost, so it gets small kernels.
    let size = if is_on_device { size / 3 + 2 } else { size };
    let tree = source::kernel(&mut rng, size, seed % 3 == 1, seed % 4 == 2);
    let built = match Built::new(setup, &tree.to_string()) {
        Ok(built) => built,
        Err(Unbuilt::Invalid(why)) => return Err(format!("seed {seed} is invalid: {why}\n{tree}")),
        Err(Unbuilt::Compiler(why)) => {
            println!("clang cannot compile seed {seed}: {why}");
            return Ok(None);
        }
    };
    let most_bytes = if setting("WAVELIFT_KERNELS", SHORT) > SHORT { 16_000 } else { 7_000 };
    let is_on_device = is_on_device && built.folder.read("code.co").len() < most_bytes;
    let outcome = built.run_both("--device cpu").and_then(|is_narrow| {
        for flags in omissions(seed) {
            built.run_both(&format!("--device cpu {flags}"))?;
        }
        if is_on_device {
            built.run_both(devices()[1])?;
            let flags = omissions(seed).nth((seed / period % 2) as usize).unwrap_or_default();
            built.run(&format!("{} {flags}", devices()[1]))?;
        }
        Ok(is_narrow)
    });
    let mut failure = match outcome {
        Ok(is_narrow) => {
            built.keep(kept, &seed.to_string());
            return Ok(Some(is_narrow));
        }
        Err(failure) => failure,
    };
    let path = portable("random/failures").join(format!("{seed}.cl"));
    let save = |source: &str| fs::write(&path, format!("{setup}\n{source}")).unwrap();
    println!("seed {seed} {setup} fails with `{}`: {}", failure.flags, failure.details);
    save(&tree.to_string());
    if setting("WAVELIFT_SHRINK", 1) == 1 {
        // A miscompiled loop easily becomes endless.
        let flags = format!("{} --timeout 2", failure.flags);
        tree.shrink(|source| {
            let again = Built::new(setup, source).ok().and_then(|it| it.run(&flags).err());
            let same = again.filter(|again| again.how == failure.how);
            same.map(|again| failure.details = again.details).inspect(|()| save(source)).is_some()
        });
    }
    Err(format!("{} with `{}`: {}", path.display(), failure.flags, failure.details))
}

#[test]
fn give_what_the_host_gives() {
    let (first, count) = (setting("WAVELIFT_SEED", 0), setting("WAVELIFT_KERNELS", SHORT));
    let kept = portable(&format!("random/{count}"));
    fs::write(kept.join("in"), input()).unwrap();
    let outcomes: Vec<_> =
        (first..first + count).into_par_iter().map(|seed| try_seed(seed, &kept)).collect();
    let [narrow, exact, uncompiled] = [Some(true), Some(false), None]
        .map(|outcome| outcomes.iter().filter(|&it| *it == Ok(outcome)).count() as u64);
    println!("{narrow} narrow, {exact} exact, {uncompiled} that clang cannot compile");
    let failures: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(count < SHORT || narrow.min(exact) > 0, "one mapping was never chosen");
    assert!(uncompiled <= count.div_ceil(10), "clang fails too often");
}

#[test]
fn regressions() {
    for file in fs::read_dir(tests().join("running/random/regressions")).unwrap() {
        let path = file.unwrap().path();
        let source = fs::read_to_string(&path).unwrap();
        let built = Built::new(Setup::read(&source), &source).unwrap();
        for device in devices().into_iter().take(2) {
            if let Err(Failure { flags, details, .. }) = built.run_both(device) {
                panic!("{} with `{flags}`: {details}", path.display());
            }
        }
    }
}
