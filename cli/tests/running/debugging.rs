//! What shows the inside of a translation: the IR's stages, debug lines and traces.

use serde_json::Value;

use crate::support::{Folder, bytes, spirv_val};

const RUN: &str =
    "run code.co --grid 3 --block 128 --arg out:totals:1536 --arg in:factors --arg i32:5";

fn folder() -> Folder {
    let folder = Folder::with_code("running/debugging.cl", &[]);
    folder.write("factors", bytes([2f32.to_bits(); 384]));
    folder
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn address_of(folder: &Folder, mnemonic: &str) -> u64 {
    let listing = json_lines(&folder.wavelift("disasm code.co --json").succeeds());
    let is_it =
        |line: &&Value| line["text"].as_str().is_some_and(|text| text.starts_with(mnemonic));
    listing.iter().find(is_it).unwrap()["address"].as_u64().unwrap()
}

fn total(item: i32, laps: usize) -> i32 {
    (0..laps).fold(item, |total, _| total * 3 + (total >> 2))
}

#[test]
fn a_trace_shows_each_lap_of_the_chosen_wave() {
    let folder = folder();
    let lines = json_lines(&folder.wavelift(&format!("{RUN} --trace 2:1 --json")).succeeds());
    let [start, steps @ .., end, report] = &lines[..] else { panic!("{lines:?}") };
    assert!(start["address"].is_null() && report["run_ms"].is_number());
    assert_eq!(
        (&start["written"]["v0"][5], &end["text"]),
        (&"0x00000045".into(), &"s_endpgm".into())
    );
    let mut written = steps.iter().flat_map(|step| step["written"].as_object().unwrap().values());
    for laps in 1..=5 {
        let lanes = Value::from_iter((320..384).map(|item| format!("{:#010x}", total(item, laps))));
        assert!(written.any(|values| *values == lanes), "lap {laps}");
    }
    let product =
        steps.iter().find(|step| step["address"] == address_of(&folder, "v_mul_f32")).unwrap();
    assert!(
        product["written"].to_string().contains(&format!("{:#x}", 3f32.to_bits())),
        "{product}"
    );
    assert_eq!(folder.read("totals"), bytes((0..384).map(|item| total(item, 5) as u32 ^ 3)));

    let text = folder.wavelift(&format!("{RUN} --trace 1 --lane 2 --device cpu")).succeeds();
    assert!(text.contains(" v0=0x42") && text.contains(&format!("={:#x}", total(66, 5))), "{text}");
}

#[test]
fn a_trace_names_a_wave_that_exists_and_leads_up_to_a_fault() {
    let folder = folder();
    for (flags, part) in
        [("3:0", "3,1,1"), ("2", "has 2"), ("0 --lane 64", "has 64"), ("0,0,0,0:0", "3,1,0:2")]
    {
        folder.wavelift(&format!("{RUN} --trace {flags}")).fails(2, &[part]);
    }
    let short = RUN.replace("1536", "100");
    folder
        .wavelift(&format!("{short} --trace 0 --device cpu"))
        .fails(1, &["(start)", "outside every buffer"]);
    folder.wavelift(&format!("{short} --trace 2:0 --device cpu")).fails(1, &["did not start"]);
}

#[test]
fn debug_lines_give_each_operation_its_instruction() {
    let folder = folder();
    for mapping in ["auto", "exact"] {
        let line =
            format!("translate code.co -o out.spv --subgroup-size 32 --fast --mapping {mapping}");
        let lines_of = |flag: &str, opcode: u32| {
            folder.wavelift(&format!("{line} {flag}")).succeeds();
            spirv_val(&folder.path("out.spv"));
            let module = folder.read("out.spv");
            let words =
                Vec::from_iter(module.as_chunks().0.iter().copied().map(u32::from_le_bytes));
            let (mut rest, mut line, mut lines) = (&words[5..], None, Vec::new());
            while let Some(first) = rest.first() {
                match first & 0xffff {
                    8 => line = Some(u64::from(rest[2])), // OpLine
                    248 | 317 => line = None,             // OpLabel, OpNoLine
                    other if other == opcode => lines.push(line),
                    _ => {}
                }
                rest = &rest[*first as usize >> 16..];
            }
            lines.dedup();
            lines
        };
        let (multiply, store) = (133, 62);
        assert_eq!(lines_of("--debug-lines", multiply), [Some(address_of(&folder, "v_mul_f32"))]);
        assert!(
            lines_of("--debug-lines", store).contains(&Some(address_of(&folder, "global_store")))
        );
        assert_eq!(lines_of("", multiply), [None]);
    }
    folder.wavelift(&format!("{RUN} --debug-lines --strict --validate")).succeeds();
    assert_eq!(folder.read("totals"), bytes((0..384).map(|item| total(item, 5) as u32 ^ 3)));
}

#[test]
fn each_stage_is_dumped_and_none_is_left_over() {
    let folder = folder();
    let stage = |name: &str| String::from_utf8(folder.read(&format!("ir/{name}.ir"))).unwrap();
    folder.wavelift(&format!("{RUN} --dump-ir ir")).succeeds();
    let product = format!("{:#x}  ", address_of(&folder, "v_mul_f32"));
    for name in ["1-lifted", "2-tidied", "3-narrowed", "4-polished", "8-lowered", "9-placed"] {
        assert!(stage(name).contains(&product), "{name}");
    }
    assert!(stage("4-polished").contains("Check") && !stage("8-lowered").contains("Check"));
    folder
        .wavelift("translate code.co -o out.spv --subgroup-size 32 --mapping exact --dump-ir ir")
        .succeeds();
    assert!(stage("3-narrowed").contains("no such stage"));
}

#[test]
fn another_process_gives_the_same_module_and_key() {
    let folder = folder();
    let translate = |flags: &str| {
        let line = format!("translate code.co -o out.spv --json --subgroup-size 32 {flags}");
        (folder.wavelift(&line).json()["cache_key"].take(), folder.read("out.spv"))
    };
    let (first, other) = (translate(""), translate("--block 32"));
    assert!(first == translate("") && first.0 != other.0 && first.1 != other.1);
}
