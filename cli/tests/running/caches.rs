//! What is kept on disk between runs.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Folder, bytes};

const RUN: &str = "run code.co --grid 1 --block 4 --arg out:out.bin:16 --arg in:in.bin";

fn folder() -> Folder {
    let folder = Folder::with_code("fixtures/copy.cl", &[]);
    folder.write("in.bin", bytes([3, 1, 4, 1]));
    folder
}

/// Checks a run's answer, and gives whether its calibration and its pipeline came from the cache.
fn run(folder: &Folder, flags: &str, environment: &[(&str, &str)]) -> [bool; 2] {
    folder.write("out.bin", "");
    let usual = [("WAVELIFT_CACHE", "cache"), ("RUST_LOG", "wavelift_runner=info")];
    let all = usual.iter().chain(environment).map(|&(name, value)| (name, value.as_ref()));
    let finished = folder.wavelift_with(&format!("{RUN} {flags}"), &Vec::from_iter(all));
    assert_eq!(finished.status, 0, "{}", finished.errors);
    assert_eq!(folder.read("out.bin"), folder.read("in.bin"));
    ["calibration", "pipeline"].map(|it| finished.errors.contains(&format!("{it} is in the cache")))
}

fn entries(folder: &Folder, name: &str) -> Vec<PathBuf> {
    fs::read_dir(folder.path(name)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_second_run_finds_what_still_applies() {
    let folder = folder();
    assert_eq!(run(&folder, "", &[]), [false, false]);
    assert_eq!(run(&folder, "", &[("OLDPWD", "/elsewhere")]), [true, true]);
    assert_eq!(run(&folder, "--unchecked", &[]), [true, false]);
    assert_eq!(run(&folder, "", &[("A_DRIVER_SETTING", "1")]), [false, true]);
    assert_eq!(run(&folder, "--strict --validate", &[]), [false, false]);
    assert_eq!(entries(&folder, "cache").len(), 4);
}

#[test]
fn damaged_and_exchanged_entries_are_replaced() {
    let folder = folder();
    run(&folder, "", &[]);
    let paths = entries(&folder, "cache");
    let [mut first, second] = [0, 1].map(|index| fs::read(&paths[index]).unwrap());
    fs::write(&paths[1], &first).unwrap();
    assert_ne!(first, second);
    *first.last_mut().unwrap() ^= 1;
    fs::write(&paths[0], first).unwrap();
    assert_eq!(run(&folder, "", &[]), [false, false]);
    assert_eq!(run(&folder, "", &[]), [true, true]);
}

#[test]
fn the_cache_can_be_moved_or_off_or_unwritable() {
    let folder = folder();
    let caches = folder.path("caches");
    let xdg = ("XDG_CACHE_HOME", caches.to_str().unwrap());
    for place in ["off", "in.bin/cache"] {
        assert_eq!(run(&folder, "", &[("WAVELIFT_CACHE", place), xdg]), [false, false]);
    }
    assert!(!folder.path("off").exists() && !folder.path("caches/wavelift").exists());
    run(&folder, "", &[("WAVELIFT_CACHE", ""), xdg]);
    assert_eq!(entries(&folder, "caches/wavelift").len(), 2);
}

/// `devices` always measures. Only lavapipe heeds the width.
#[test]
fn a_kept_calibration_gives_the_measured_profile() {
    let folder = Folder::new();
    folder.write("end.s", "s_endpgm");
    let cases = [("", "256"), ("--strict", "256"), ("", "128")].map(|(flags, width)| {
        let settings = [("WAVELIFT_CACHE", "cache"), ("LP_NATIVE_VECTOR_WIDTH", width)];
        let json = move |folder: &Folder, command: &str| -> Value {
            let line = format!("{command} {flags} --json");
            folder.wavelift_with(&line, &settings.map(|(name, it)| (name, it.as_ref()))).json()
        };
        (json(&folder, "devices")[0]["profile"].take(), json)
    });
    for (measured, json) in cases.iter().chain(&cases) {
        assert!(measured["subgroup_size"].is_u64());
        assert_eq!(json(&folder, "translate end.s -o end.spv --device 0")["profile"], *measured);
    }
}

#[test]
fn exec_keeps_only_the_calibration() {
    let folder = Folder::new();
    folder.write(
        "cases.jsonl",
        r#"{"name": "one", "asm": ["s_mov_b32 s0, 1"], "out": {"s0": "0x1"}}"#,
    );
    folder.wavelift_with("exec cases.jsonl", &[("WAVELIFT_CACHE", "cache".as_ref())]).succeeds();
    assert_eq!(entries(&folder, "cache").len(), 1);
}
