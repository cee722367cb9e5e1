//! Compiles a source in several ways, and runs a [`Job`] on each result.
//!
//! The interpreter runs every build under both mappings. A driver's compiler is the cost of a
//! test, so the device gets one build, unless `WAVELIFT_SCALE` is above one. All are left in
//! `target/tmp/kernels`, for `scripts/replay.sh`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use wavelift_probes::compile::compile_opencl;

use crate::job::{Job, Script, keep};
use crate::support::{Machine, configurations, portable, salt, setting, tests};

#[derive(Clone, Copy)]
pub struct Build {
    pub machine: Machine,
    /// For the compiler.
    pub flags: &'static [&'static str],
}

pub const GFX900: Build = Build { machine: Machine::GFX900, flags: &[] };
pub const WAVE32: Build = Build { machine: Machine::GFX1030_WAVE32, flags: &[] };
pub const WAVE64: Build = Build { machine: Machine::GFX1030_WAVE64, flags: &[] };
/// A test gets two of these by its name, unless `WAVELIFT_SCALE` is above one. Before gfx9, LLVM 22's
/// functions find the apertures only in version 4, and clang flushes denormals unless it is told not to.
const OTHERS: [Build; 12] = {
    const fn of(machine: Machine, flags: &'static [&'static str]) -> Build {
        Build { machine, flags }
    }
    const PLAIN: [&str; 3] = ["-mcode-object-version=4", "-Xclang", "-fdenormal-fp-math-f32=ieee"];
    const OLD: [&[&str]; 2] = [&PLAIN, &[PLAIN[0], PLAIN[1], PLAIN[2], "-O0"]];
    [
        of(Machine::GFX700, OLD[0]),
        of(Machine::GFX1100_WAVE32, &["-O0"]),
        of(Machine::GFX803, OLD[0]),
        of(Machine::GFX1010_WAVE32, &[]),
        of(Machine::GFX700, OLD[1]),
        of(Machine::GFX1100_WAVE32, &[]),
        of(Machine::GFX906, &[]),
        of(Machine::GFX1010_WAVE64, &["-O0"]),
        of(Machine::GFX803, OLD[1]),
        of(Machine::GFX1100_WAVE64, &[]),
        of(Machine::GFX1010_WAVE64, &[]),
        of(Machine::GFX1100_WAVE64, &["-O0"]),
    ]
};
const ALL: [Build; 5] = [GFX900, WAVE32, WAVE64, GFX900.with(&["-O0"]), WAVE32.with(&["-O0"])];

impl fmt::Display for Build {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}", self.machine, self.flags.concat().replace('=', "-"))
    }
}

impl Build {
    pub const fn with(self, flags: &'static [&'static str]) -> Build {
        Build { flags, ..self }
    }

    /// Compiles a source under `tests`, once, and gives the name that it is kept under.
    fn compile(self, source: &str) -> String {
        static DONE: Mutex<BTreeMap<String, Arc<OnceLock<()>>>> = Mutex::new(BTreeMap::new());
        let path = tests().join(source);
        let name = format!("{}-{self}.co", path.file_stem().unwrap().display());
        let done = DONE.lock().unwrap().entry(name.clone()).or_default().clone();
        done.get_or_init(|| {
            let is_wide = self.machine.lanes == 64;
            let wave = if is_wide { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
            let flags = [&[wave], self.flags].concat();
            let code = compile_opencl(&path, self.machine.target.name(), &flags).unwrap();
            keep(&portable("kernels").join(&name), &code);
        });
        name
    }

    pub fn script(self, source: &str, name: &str, job: &Job) -> Script {
        let folder = portable(&format!("kernels/{name}-{self}"));
        job.write(&folder, &format!("../{}", self.compile(source)))
    }

    /// Runs this build alone, in every configuration.
    pub fn check_only(self, source: &str, name: &str, job: &Job) {
        run(&self.script(source, name, job), Reach::Everywhere);
    }

    /// Runs every build on the interpreter, and this one on the device too. Only waves of 32 also
    /// get the exact mapping there, since those of 64 take several times as long to compile.
    pub fn check(self, source: &str, name: &str, job: &Job) {
        for build in ALL {
            let reach = match (build.to_string() == self.to_string(), self.machine.lanes) {
                (false, _) => Reach::Interpreter,
                (true, 32) => Reach::Everywhere,
                (true, _) => Reach::Device,
            };
            run(&build.script(source, name, job), reach);
        }
        let count = if setting("WAVELIFT_SCALE", 1) > 1 { OTHERS.len() } else { 2 };
        let first = salt(name).wrapping_add(setting("WAVELIFT_SEED", 0)) % OTHERS.len() as u64;
        for build in OTHERS.iter().cycle().skip(first as usize).take(count) {
            run(&build.script(source, name, job), Reach::Interpreter);
        }
    }
}

/// How many of the [`configurations`].
#[derive(Clone, Copy)]
pub enum Reach {
    Interpreter = 2,
    Device = 3,
    Everywhere = 4,
}

pub fn run(script: &Script, reach: Reach) {
    let reach = if setting("WAVELIFT_SCALE", 1) > 1 { Reach::Everywhere } else { reach };
    configurations().into_iter().take(reach as usize).for_each(|flags| _ = script.run(flags));
}

/// For code that was not built by a [`Build`].
pub fn check_code(name: &str, code: &[u8], job: &Job, reach: Reach) {
    let folder = portable(&format!("kernels/{name}"));
    keep(&folder.join("code.co"), code);
    run(&job.write(&folder, "code.co"), reach);
}

pub fn random_words(seed: u64, count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| rng.u32(..)).collect()
}
