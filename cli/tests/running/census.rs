//! `census`, over the fixture kernels and over the instruction set.

use std::fs;

use wavelift_probes::compile::compile_opencl;

use crate::support::{Folder, tests};

/// The fixtures that translate. The others need LDS, barriers, scratch or calls.
const COMPLETE: [&str; 12] = [
    "blend",
    "collatz",
    "copy",
    "cubic",
    "grayscale",
    "keep_positive",
    "leaky_relu",
    "mix_bits",
    "normalize_pairs",
    "row_sums",
    "sparse_product",
    "vector_add",
];

#[test]
fn the_fixtures_are_counted_and_what_blocks_them_is_ranked() {
    let folder = Folder::new();
    let (mut names, mut instructions) = (Vec::new(), 0);
    for source in fs::read_dir(tests().join("fixtures")).unwrap().map(|entry| entry.unwrap().path())
    {
        let file = source.file_name().unwrap().to_str().unwrap();
        let Some(name) = file.strip_suffix(".cl") else { continue };
        folder.write(name, compile_opencl(&source, "gfx900", &[]).unwrap());
        let own = folder.wavelift(&format!("census {name} --json")).json();
        assert_eq!(own["kernels"]["complete"] == 1, COMPLETE.contains(&name), "{name}: {own}");
        instructions += own["instructions"]["total"].as_u64().unwrap();
        names.push(name.to_owned());
    }
    assert!(names.len() >= 10);

    let all = folder.wavelift(&format!("census {} --json", names.join(" "))).json();
    assert_eq!(all["kernels"]["total"], names.len());
    assert_eq!(all["kernels"]["complete"], COMPLETE.len());
    assert_eq!(all["instructions"]["total"], instructions);
    let blocking = all["blocking"].as_array().unwrap();
    let sum = |key| blocking.iter().map(|row| row[key].as_u64().unwrap()).sum::<u64>();
    assert_eq!(all["instructions"]["translated"], instructions - sum("instructions"));
    assert!(blocking.is_sorted_by_key(|row| std::cmp::Reverse(row["kernels"].as_u64())));
}

#[test]
fn only_reachable_instructions_count() {
    let folder = Folder::new();
    folder.write(
        "a.s",
        "s_nop 0\nexp mrt0 v0, v0, v0, v0\nexp mrt1 v0, v0, v0, v0\ns_endpgm\ns_sethalt 1",
    );
    folder.write("b.s", "v_mov_b32 v0, 0\ns_endpgm");
    let report = folder.wavelift("census a.s b.s").succeeds();
    let lines: Vec<_> =
        report.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let table = ["kernels uses missing reason", "1 2 exp needs a render target"];
    assert_eq!(
        lines,
        ["4 of 6 instructions translated", "1 of 2 kernels complete", "", table[0], table[1]]
    );
}

#[test]
fn with_no_file_it_covers_the_instruction_set() {
    let census = Folder::new().wavelift("census --json").json();
    let (counts, missing) = (&census["instructions"], &census["instructions"]["missing"]);
    assert_eq!(missing["exp"], "needs a render target");
    assert!(missing.get("v_fma_f32").is_none());
    assert_eq!(counts["total"], wavelift_translator::Target::Gfx900.examples().count());
    assert!(counts["translated"].as_u64().unwrap() > 500);
}
