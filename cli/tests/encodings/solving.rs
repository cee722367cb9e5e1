//! `discover`, `solve`, `relate`, `verify` and `generate`, with LLVM and with assemblers that misbehave.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;
use wavelift_probes::tools::Tool;

use crate::{Ran, command, finish};

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    fn run(&self, line: &str) -> Ran {
        finish(command(line).current_dir(&self.0), b"")
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes `./mc`, which does `misdeed` in place of any batch that has a line matching `pattern`.
    fn assembler(&self, pattern: &str, misdeed: &str) {
        let real = Tool::Assembler.find().unwrap();
        let script = format!(
            "#!/bin/sh\ninput=$(cat)\nif echo \"$input\" | grep -qx '{pattern}'; then {misdeed}; fi\n\
             echo \"$input\" | '{}' \"$@\"\n",
            real.display()
        );
        fs::write(self.path("mc"), script).unwrap();
        fs::set_permissions(self.path("mc"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn edit(&self, name: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from), "{from} in {text}");
        fs::write(self.path(name), text.replace(from, to)).unwrap();
    }
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|it| {
            if it.is_dir() { contents(&it) } else { [(it.clone(), fs::read(it).unwrap())].into() }
        })
        .collect()
}

const SOPC: &str = "results/gfx900/families/sopc.json";

#[test]
fn a_processor_with_no_built_in_tables_is_discovered_solved_and_verified() {
    let folder = Folder::new();
    let unlisted = folder.run("solve --target gfx1151");
    assert!(unlisted.status == 2 && unlisted.stderr.contains("wavelift discover --target gfx1151"));
    let found = folder.run("discover --target gfx1151 --json").json();
    assert!(found["families"]["vopd"].as_u64() > Some(200), "{found}");
    let report = folder.run("solve --target gfx1151 --json").json();
    assert_eq!(
        (&report["solved"], &report["refused"], &report["warnings"]),
        (&found["forms"], &json!([]), &json!([]))
    );
    let verified = folder.run("verify --target gfx1151 --tables results --per-form 5 --seed 1");
    assert_eq!(verified.status, 0, "{}", verified.stdout);
    // Scalar floats came with this generation.
    assert_eq!(
        folder.run("decode --target gfx1151 --tables results 010200a0").stdout,
        "s_add_f32 s0, s1, s2\n"
    );
}

#[test]
fn a_relative_is_found_from_the_solved_tables_and_then_served_by_them() {
    let folder = Folder::new();
    assert!(folder.run("relate").stderr.contains("no solved tables"));
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../results");
    for (path, text) in ["gfx900", "gfx906"].iter().flat_map(|it| contents(&committed.join(it))) {
        let path = folder.path("results").join(path.strip_prefix(&committed).unwrap());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let ran = folder.run("relate --target gfx904,gfx1102");
    assert!(
        ran.stdout.contains("gfx904: as gfx900; forms dropped: 3; forms borrowed: 3\n"),
        "{}",
        ran.stdout
    );
    assert!(ran.stdout.contains("gfx1102: no relative of a solved target"), "{}", ran.stdout);
    let decode =
        |target| folder.run(&format!("decode --target {target} --tables results 0000a0d301050e04"));
    assert_eq!(decode("gfx904").stdout, "v_fma_mix_f32 v0, v1, v2, v3\n");
    assert!(decode("gfx1102").stderr.contains("gfx1102 is not solved, nor a relative"));
    assert!(folder.run("relate --target gfx900").stderr.contains("gfx900 is solved"));

    folder.edit("results/processors/gfx904.json", "v_fma_mix_f32", "v_fma_mix_f64");
    let stale = decode("gfx904");
    assert!(stale.status == 2 && stale.stderr.contains("gfx904.json"), "{}", stale.stderr);
    assert!(stale.stderr.contains("is not v_fma_mix_f64"), "{}", stale.stderr);
}

#[test]
fn relatives_agree_with_their_own_assemblers() {
    for target in ["gfx600", "gfx810", "gfx908", "gfx9-4-generic", "gfx1012", "gfx1150"] {
        let ran = Folder::new().run(&format!("verify --target {target} --per-form 1 --seed 1"));
        assert!(ran.status == 0 && ran.stdout.starts_with(target), "{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn refusals_give_status_1_and_the_rest_is_still_written() {
    let folder = Folder::new();
    let ran = folder.run("solve --family vop2,sopc --registers-only");
    assert!(ran.status == 1 && ran.stdout.contains("reading 2: 9-bit code"), "{}", ran.stdout);
    assert_eq!(folder.run("explain s_cmp_lg_i32 --tables results --json").json()["opcode"], 1);
    let refused = folder.run("explain v_add_f32_e32 --tables results");
    assert!(refused.status == 1 && refused.stderr.contains("refused"), "{}", refused.stderr);
}

#[test]
fn a_crash_or_a_hang_costs_one_probe_and_is_reported() {
    for (misdeed, verb) in [("kill -SEGV $$", "crashed"), ("sleep 600", "hung")] {
        let folder = Folder::new();
        folder.assembler("s_cmp_eq_i32 s0, s2", misdeed);
        let ran = folder.run("solve --family sopc --assembler ./mc --assembler-timeout 3 --json");
        let message = format!("the assembler {verb} on `s_cmp_eq_i32 s0, s2`");
        let warnings =
            json!([{"target": "gfx900", "mnemonic": "s_cmp_eq_i32", "message": message}]);
        assert_eq!(
            (ran.status, &ran.json()["solved"], &ran.json()["warnings"]),
            (0, &json!(20), &warnings)
        );
        assert_eq!(folder.run("verify --tables results").status, 0);
    }
}

#[test]
fn a_missing_or_broken_assembler_gets_one_line_and_nothing_is_written() {
    let folder = Folder::new();
    folder.assembler(".*", "exit 3");
    let missing =
        finish(command("solve").current_dir(&folder.0).env("WAVELIFT_LLVM", "nowhere"), b"");
    for (ran, cause) in [
        (missing, "apt install llvm-22"),
        (folder.run("solve --assembler ./absent"), "cannot run the assembler ./absent"),
        (folder.run("solve --assembler ./mc"), "./mc does not work"),
        (folder.run("discover --target gfx9999"), "does not know the processor gfx9999"),
    ] {
        let lines = ran.stderr.lines().filter(|line| !line.starts_with("help: ")).count();
        assert!(ran.status == 2 && ran.stderr.contains(cause) && lines == 1, "{}", ran.stderr);
    }
    assert!(!folder.path("results").exists());
}

#[test]
fn an_interrupted_solve_leaves_the_old_tables_whole() {
    let folder = Folder::new();
    assert_eq!(folder.run("solve --family sopc").status, 0);
    let before = contents(&folder.path("results"));
    folder.assembler("s_add_u32 s0, s0, 1.0", "kill -KILL $PPID");
    let status = command("solve --family sopc,sop2 --assembler ./mc")
        .current_dir(&folder.0)
        .output()
        .unwrap()
        .status;
    assert_eq!(status.code(), None);
    assert_eq!(contents(&folder.path("results")), before);
}

#[test]
fn verify_and_check_notice_a_table_that_was_tampered_with() {
    let folder = Folder::new();
    folder.run("solve --family sopc");
    assert_eq!(folder.run("solve --family sopc --check").status, 0);
    assert_eq!(folder.run("generate --out generated").status, 0);
    assert_eq!(folder.run("generate --out generated --check").status, 0);
    folder.edit(SOPC, "[8,9,10,11,12,13,14,15]", "[8,9,11,10,12,13,14,15]");
    let before = contents(folder.0.path());
    let verified = folder.run("verify --tables results --json");
    assert!(verified.status == 1 && verified.json()["differences"][0]["assembler"].is_string());
    let checked = folder.run("solve --family sopc --check --json");
    assert_eq!((checked.status, &checked.json()["drifted"]), (1, &json!([SOPC])));
    let generated = folder.run("generate --out generated --check");
    assert_eq!((generated.status, &*generated.stdout), (1, "generated/gfx900.rs has drifted\n"));
    assert_eq!(contents(folder.0.path()), before);
}

#[test]
fn a_damaged_table_is_named_with_its_fault() {
    let folder = Folder::new();
    folder.run("solve --family sopc");
    let whole = fs::read_to_string(folder.path(SOPC)).unwrap();
    for (from, to, fault) in [
        ("\"version\":1", "\"version\":2", "format version is 2"),
        ("\"layout\":0", "\"layout\":999", "unknown layout 999"),
        ("[8,9,10,", "[8,9,250,", "past position"),
        ("\"scale\":1", "\"scale\":0", "scale 0"),
        ("\"size\":4", "\"size\":40", "size 40"),
        ("\"forms\":[", "\"forms\":", "line"),
    ] {
        fs::write(folder.path(SOPC), &whole).unwrap();
        folder.edit(SOPC, from, to);
        let ran = folder.run("decode --tables results 000100bf");
        assert!(
            ran.status == 2 && ran.stderr.contains("sopc.json") && ran.stderr.contains(fault),
            "{}",
            ran.stderr
        );
    }
    fs::write(folder.path(SOPC), format!("\u{feff}{}", whole.replace('\n', "\r\n"))).unwrap();
    assert_eq!(folder.run("decode --tables results 000100bf").stdout, "s_cmp_eq_i32 s0, s1\n");
}
