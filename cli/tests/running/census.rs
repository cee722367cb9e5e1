//! `census`, over the fixture kernels and over the instruction set.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};
use wavelift_probes::compile::compile_opencl;

use crate::support::{Folder, opcode, spirv_val, tests};

#[test]
fn every_fixture_is_complete_and_valid_at_every_width() {
    let (folder, mut names) = (Folder::new(), Vec::new());
    for source in fs::read_dir(tests().join("fixtures")).unwrap().map(|entry| entry.unwrap().path())
    {
        let file = source.file_name().unwrap().to_str().unwrap();
        let Some(name) = file.strip_suffix(".cl") else { continue };
        folder.write(name, compile_opencl(&source, "gfx900", &[]).unwrap());
        names.push(name.to_owned());
    }
    let count = names.len();
    assert!(count >= 10);
    let census = |flags| {
        folder.wavelift(&format!("census {} --json --spirv-val {flags}", names.join(" "))).json()
    };
    let all = census(String::new());
    assert_eq!(all["kernels"], json!({"total": count, "complete": count}));
    assert_eq!(all["instructions"]["total"], all["instructions"]["translated"]);
    assert!(all["valid"] == count && all["mappings"]["narrow"].as_u64() >= Some(8), "{all}");
    for size in [4, 32, 64, 128] {
        let exact = census(format!("--mapping exact --subgroup-size {size}"));
        assert!(exact["valid"] == count && exact["mappings"]["exact"] == count, "{exact}");
    }
}

#[test]
fn a_sample_can_be_kept_and_compiled() {
    let folder = Folder::with_code("running/launches.cl", &[]);
    let listing = folder.wavelift("kernels code.co --json").succeeds();
    let kernels: Vec<Value> = listing.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let size = |kernel: &&Value| kernel["code_bytes"].as_u64().unwrap();
    let built = |flags: &str| {
        let census = folder.wavelift(&format!("census code.co --json --compile {flags}")).json();
        Vec::from_iter(
            census["pipelines"].as_array().unwrap().iter().map(|it| it["kernel"].clone()),
        )
    };
    let [largest, least] =
        [kernels.iter().max_by_key(size), kernels.iter().min_by_key(size)].map(Option::unwrap);
    assert_eq!(built("--largest 1"), [largest["symbol"].clone()]);
    assert_eq!(built(&format!("--max-code {}", size(&least))), [least["symbol"].clone()]);
    assert_eq!(built("--sample 2 --strict --dump kept"), ["positions", "halve"]);
    spirv_val(&folder.path("kept/4-halve.spv"));
    assert_eq!(built("--kernel quot --sample 5"), ["quotients"]);
    folder.wavelift("census code.co --compile --device cpu").fails(2, &["needs a Vulkan device"]);
    folder.wavelift("census code.co --device 0").fails(2, &["need --compile"]);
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
        [
            "4 of 6 instructions translated",
            "1 of 2 kernels complete",
            "1 with the narrow mapping, and 0 with the exact one",
            "",
            table[0],
            table[1]
        ]
    );
}

#[test]
fn with_no_file_it_covers_the_instruction_set() {
    let census = Folder::new().wavelift("census --json").json();
    let (counts, missing) = (&census["instructions"], &census["instructions"]["missing"]);
    assert!(missing["s_rfe_b64"].as_str().unwrap().contains("trap handler"));
    assert!(missing.get("v_fma_f32").is_none());
    assert_eq!(counts["total"], wavelift_translator::Target::Gfx900.examples().count());
    assert!(counts["translated"].as_u64().unwrap() > 500);
}

/// With `WAVELIFT_REGENERATE` set, the page is written anew.
#[test]
fn the_manuals_table_is_the_census() {
    let targets = ["gfx700", "gfx803", "gfx900", "gfx906", "gfx1010", "gfx1030", "gfx1100"];
    let all =
        targets.map(|it| Folder::new().wavelift(&format!("census --json --target {it}")).json());
    let (forms, all) =
        (all.each_ref().map(|it| &it["forms"]), all.each_ref().map(|it| &it["instructions"]));
    let mut reasons = BTreeMap::<_, (BTreeSet<_>, [u64; 7])>::new();
    for (column, census) in all.iter().enumerate() {
        for (form, reason) in census["missing"].as_object().unwrap() {
            let (names, counts) = reasons.entry(reason.as_str().unwrap()).or_default();
            names.insert(opcode(form.split(' ').next().unwrap()));
            counts[column] += 1;
        }
    }
    let share = |it: &Value| it["translated"].as_f64().unwrap() / it["total"].as_f64().unwrap();
    assert!(
        all.iter().all(|it| share(it) >= 0.98)
            && !reasons.contains_key("the opcode is not modelled")
    );
    let row = |title: &str, cells: [String; 7], last: &str| {
        format!("| {title} | {} | {last} |\n", cells.join(" | "))
    };
    let mut page = String::from(
        "# What translates\n\n\
         `make census-page` writes this from `wavelift census --target T --json`. Each encoding of an opcode is an\n\
         instruction. One counts if it translates in some stage, with ordinary operands; [fidelity.md](fidelity.md) and\n\
         [graphics.md](graphics.md) say which operands are refused. From gfx10 on, an image instruction has a further\n\
         form for each length of a list of its address registers. Only the third row counts those, and many of\n\
         them exist only for what no image allows, such as sampling one that has several samples.\n\n",
    );
    page += &(row("", targets.map(String::from), "Because it")
        + &row("---", targets.map(|_| "--:".into()), "---"));
    page += &row("Instructions", all.each_ref().map(|it| it["total"].to_string()), "");
    page += &row(
        "**Translated**",
        all.each_ref().map(|it| format!("**{:.1}%**", 100.0 * share(it))),
        "",
    );
    page += &row("Of all forms", forms.map(|it| format!("{:.1}%", 100.0 * share(it))), "");
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by(|a, b| a.1.0.cmp(&b.1.0));
    for (reason, (names, counts)) in reasons {
        let names = Vec::from_iter(names.iter().map(|it| format!("`{it}`"))).join(", ");
        page += &row(
            &names,
            counts.map(|it| if it == 0 { String::new() } else { it.to_string() }),
            reason,
        );
    }
    let path = tests().join("../../docs/census.md");
    if std::env::var_os("WAVELIFT_REGENERATE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run `make census-page`");
}
