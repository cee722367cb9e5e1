//! `run --compare`, on kernels whose results really do depend on where they run.

use serde_json::{Value, json};

use crate::support::{Finished, Folder, bytes};

const NEAR_ONE: f32 = 1.0 + 1.0 / 4096.0;

/// A device's own fma rounds the first twice, or flushes the second's result, and gives zero.
/// Every device gets the third right.
const TRIPLES: [[f32; 3]; 3] =
    [[NEAR_ONE, NEAR_ONE, -(1.0 + 1.0 / 2048.0)], [f32::MIN_POSITIVE, 0.5, 0.0], [2.0, 3.0, 4.0]];

const FUSED: &str = "run code.co --kernel fused --grid 1 --block 48 --compare \
    --arg out:sums:192 --arg in:triples --arg out:copy:192";

fn exact(index: usize) -> f32 {
    let [a, b, c] = TRIPLES[index % 3];
    a.mul_add(b, c)
}

fn folder() -> Folder {
    let folder = Folder::with_code("running/compare.cl", &["-O2"]);
    folder.write("triples", bytes(TRIPLES.repeat(16).concat().into_iter().map(f32::to_bits)));
    folder.write("sums", bytes([0, 1].map(|index| exact(index).to_bits())));
    folder
}

#[track_caller]
fn mismatch(finished: Finished) -> Value {
    assert_eq!(finished.status, 1, "{}{}", finished.out, finished.errors);
    serde_json::from_str(&finished.out).unwrap()
}

#[test]
fn exact_arithmetic_agrees_and_is_written() {
    let folder = folder();
    let report = folder.wavelift(&format!("{FUSED} --repeat 2 --json")).json();
    assert_eq!(report["compare"]["verdict"], "same");
    assert_eq!(report["compare"]["outputs"][1]["argument"], 3);
    assert_eq!(folder.read("sums"), bytes((0..48).map(|index| exact(index).to_bits())));

    let plain = folder.wavelift(&FUSED.replace("--compare", "--json")).json();
    let keys = |report: &Value| Vec::from_iter(report.as_object().unwrap().keys().cloned());
    let mut kept = keys(&report);
    kept.retain(|key| key != "compare");
    assert_eq!(kept, keys(&plain));
}

#[test]
fn fast_arithmetic_differs_and_no_file_is_written() {
    let folder = folder();
    let before = folder.read("sums");
    let report = mismatch(folder.wavelift(&format!("{FUSED} --fast --json")));
    let [sums, copy] = [0, 1].map(|at| &report["compare"]["outputs"][at]);
    assert_eq!(report["compare"]["verdict"], "different");
    assert_eq!((&copy["type"], &copy["differing"]), (&json!("int32"), &json!(0)));

    // What the device gives is the file of a run that compares nothing.
    let alone = FUSED.replace("--compare", "--fast").replace(":sums", ":own");
    folder.wavelift(&alone.replace(":copy", ":other")).succeeds();
    let own = folder.read("own");
    let own = own.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word));
    let wrong = Vec::from_iter(own.enumerate().filter(|&(index, value)| value != exact(index)));
    let first = wrong[..8].iter().map(|&(index, value)| {
        json!({
            "offset": 4 * index, "index": index,
            "device": format!("{value:?}"), "device_bits": format!("{:#010x}", value.to_bits()),
            "interpreter": format!("{:?}", exact(index)),
            "interpreter_bits": format!("{:#010x}", exact(index).to_bits()),
        })
    });
    assert_eq!(sums["first"], Value::from_iter(first));
    assert_eq!(sums["differing"], wrong.len());

    let count = format!("argument 1 (sums): {} of 48 float32 elements differ", wrong.len());
    let more = format!("and {} more", wrong.len() - 8);
    let parts = [&count, &more, "0.0 (0x00000000)", "no file was written", "hint: --fast"];
    folder.wavelift(&format!("{FUSED} --fast")).fails(1, &parts);
    assert_eq!(folder.read("sums"), before);
    assert!(!folder.path("copy").exists());
}

#[test]
fn without_fast_the_hint_names_the_other_causes() {
    let line = "run code.co --kernel where --grid 1 --block 2 --arg out:at:24 --compare";
    let parts = ["2 of 3 uint64 elements differ", "a race", "stores an address", "the driver"];
    folder().wavelift(line).fails(1, &parts);
}

#[test]
fn a_fault_or_a_time_out_is_put_down_to_its_side() {
    let folder = folder();
    let before = folder.read("sums");
    let exactness = "--block 1 --arg inout:sums:sums --arg in:triples --fast";
    let past_the_end = "count --block 3 --arg inout:sums:sums";
    for (line, verdict, sides, message, hint) in [
        (format!("stray {exactness}"), "device_failed", [true, false], "byte 400", "--fast"),
        (
            format!("spin {exactness} --timeout 3"),
            "interpreter_failed",
            [false, true],
            "did not finish",
            "--timeout",
        ),
        (
            format!("{past_the_end} --unchecked"),
            "interpreter_failed",
            [false, true],
            "byte 8 of argument 1",
            "--unchecked",
        ),
        (past_the_end.into(), "both_failed", [true, true], "byte 8 of argument 1", "arguments"),
    ] {
        let line = format!("run code.co --grid 1 --compare --json --kernel {line}");
        let report = mismatch(folder.wavelift(&line));
        let compare = &report["compare"];
        let errors = ["device_error", "interpreter_error"].map(|key| compare[key].as_str());
        assert_eq!(compare["verdict"], verdict, "{line}");
        assert_eq!(errors.map(|it| it.is_some_and(|it| it.contains(message))), sides, "{report}");
        assert!(compare["hint"].as_str().unwrap().contains(hint), "{report}");
        assert_eq!(report["run_ms"].is_null(), sides[0]);
        assert_eq!(folder.read("sums"), before);
    }
}
