//! Kernels of AMD's shipped libraries, unmodified, against answers computed on the host.
//!
//! `make long-answers` fetches the libraries and runs these. `ROCRAND` and `ROCSPARSE` name the
//! files. Each launch is left in `target/tmp/libraries` with its code object, for
//! `scripts/replay.sh`.

#[path = "../running/job.rs"]
#[allow(dead_code, reason = "no launch here is meant to fail")]
mod job;
mod primitives;
mod random;
mod sparse;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::job::Job;

/// `job` gets the lanes in a wave, which some kernels are built for.
fn check(library: &str, name: &str, job: impl Fn(usize) -> Job) {
    let file = std::env::var(library).unwrap_or_else(|_| panic!("{library} must name the library"));
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libraries");
    let scripts =
        [("gfx803", 64), ("gfx900", 64), ("gfx906", 64), ("gfx1030", 32)].map(|(target, lanes)| {
            let (job, objects) = (job(lanes), format!("{}-{target}", library.to_lowercase()));
            let (folder, mut list) =
                (tempfile::tempdir().unwrap(), Command::new(env!("CARGO_BIN_EXE_wavelift")));
            list.args(["kernels", &file, job.kernel(), "--target", target, "--json", "--extract"]);
            let listed = list.arg(folder.path()).output().unwrap();
            assert!(listed.status.success(), "{}", String::from_utf8_lossy(&listed.stderr));
            let mut kernels =
                serde_json::Deserializer::from_slice(&listed.stdout).into_iter::<Value>();
            let object = format!("{}.co", kernels.next().unwrap().unwrap()["code_object"]);
            let code = std::fs::read(folder.path().join(&object)).unwrap();
            job::keep(&root.join(&objects).join(&object), &code);

            let launch = root.join(format!("{name}-{target}"));
            (target, job.write(&launch, &format!("../{objects}/{object}")))
        });
    for flags in ["--device cpu", "--device cpu --mapping auto", ""] {
        for (target, script) in &scripts {
            print!("{name} for {target}: {}", script.run(&format!("{flags} --json")));
        }
    }
}

/// Small integers, so that every order of summation is exact.
fn small<T: From<i8>>(seed: u64, count: usize) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| (rng.i8(1..9) * if rng.bool() { 1 } else { -1 }).into()).collect()
}
