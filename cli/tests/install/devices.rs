//! A driver that fails, or that is unlike the one at hand, and a cache that is damaged.

use std::fs;

use crate::support::{COPY, Folder, INPUT, OLD_OUTPUT, finish};

/// Has the trouble strike at each call in turn, until a run is over before it does.
fn at_every_call(trouble: &str, messages: &[&str]) {
    let folder = Folder::new();
    for call in 1.. {
        let mut command = folder.troubled(COPY, &format!("{trouble} {call}"));
        let ran = finish(&mut command);
        if !ran.errors.contains("loader: struck") {
            ran.ends(0, &[]);
            assert!(call > 5 && folder.read("out.bin") == INPUT);
            return;
        }
        ran.ends(1, messages);
        assert_eq!(folder.read("out.bin"), OLD_OUTPUT);
    }
}

const LOST: [&str; 2] = ["the device was lost", "help: no output was written"];

#[test]
fn a_device_that_is_lost_at_any_submission_changes_no_file() {
    at_every_call("submit", &LOST);
}

#[test]
fn a_device_that_is_lost_in_any_wait_changes_no_file() {
    at_every_call("wait", &LOST);
}

#[test]
fn a_lost_device_that_reports_success_is_not_believed() {
    at_every_call("silent", &LOST);
}

#[test]
fn a_device_that_does_not_stop_is_named_and_not_waited_for() {
    let folder = Folder::new();
    let line = "run code.co --kernel churn --grid 2000 --block 64 --arg out:out.bin:4 --arg u32:1 --timeout 0.05";
    finish(&mut folder.troubled(line, "deaf 0")).ends(1, &["did not stop when told to"]);
    let compared = format!("{line} --compare --json");
    finish(&mut folder.troubled(&compared, "deaf 0")).ends(1, &["\"verdict\"", "did not stop"]);
    assert_eq!(folder.read("out.bin"), OLD_OUTPUT);
}

#[test]
fn running_out_of_memory_at_any_allocation_changes_no_file() {
    at_every_call("allocate", &["the device is out of memory", "help: no output was written"]);
}

#[test]
fn a_portability_device_is_asked_for_and_acknowledged() {
    let folder = Folder::new();
    finish(&mut folder.troubled(COPY, "subset 0")).ends(0, &["the subset is enabled"]);
    assert_eq!(folder.read("out.bin"), INPUT);
}

#[test]
fn the_largest_buffer_counts_as_well_as_the_largest_allocation() {
    let folder = Folder::new();
    let line = COPY.replace("out.bin:8", "out.bin:4000000");
    finish(&mut folder.troubled(&line, "buffer 4000000")).ends(1, &["allows 4000000"]);
}

#[test]
fn a_damaged_cache_is_reported_once_and_mended() {
    let folder = Folder::new();
    let run = || finish(folder.command(COPY).env("WAVELIFT_CACHE", "cache"));
    run().ends(0, &[]);
    for name in folder.names("cache") {
        let path = folder.path("cache").join(name);
        fs::write(&path, &fs::read(&path).unwrap()[..20]).unwrap();
    }
    folder.write("out.bin", OLD_OUTPUT);
    run().ends(0, &[".entry is damaged, and is made again"]);
    assert_eq!(folder.read("out.bin"), INPUT);
    assert!(!run().errors.contains("damaged"));
}
