//! Nobody reads standard output or standard error.

use crate::support::{COPY, Folder, INPUT, finish};

fn unheard(folder: &Folder, line: &str) -> Option<i32> {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = folder.command(line);
    command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code()
}

#[test]
fn no_command_fails_for_that() {
    let folder = Folder::new();
    folder.write("good.jsonl", r#"{"name": "nop", "code": "000080bf", "out": {"s0": "0x0"}}"#);
    let lines = [
        "--help",
        "--version",
        "help run",
        "adoptions",
        "atlas -o atlas --target gfx700",
        "census",
        "census code.co",
        "completions bash",
        "decode 01050002",
        "devices",
        "diff gfx900 gfx1030",
        "disasm code.co",
        "disasm in.bin --raw",
        "doctor",
        "exec good.jsonl --device cpu",
        "explain s_nop",
        "kernels code.co",
        "translate code.co --kernel copy --subgroup-size 32 -o copy.spv",
        &format!("{COPY} --device cpu"),
    ];
    for line in lines {
        for flag in ["-vvv", "--json"] {
            assert_eq!(unheard(&folder, &format!("{flag} {line}")), Some(0), "{flag} {line}");
        }
    }
    assert_eq!(folder.read("out.bin"), INPUT);
}

#[test]
fn a_failure_keeps_its_status() {
    let folder = Folder::new();
    folder.write("bad.jsonl", r#"{"name": "nop", "code": "000080bf", "out": {"s0": "0x1"}}"#);
    assert_eq!(unheard(&folder, "exec bad.jsonl --device cpu"), Some(1));
    assert_eq!(unheard(&folder, &COPY.replace("--block 2", "--block 9 --device cpu")), Some(1));
    assert_eq!(unheard(&folder, "disasm missing.co"), Some(2));
    assert_eq!(unheard(&folder, "dissasm"), Some(2));
}

#[test]
fn a_full_disk_is_still_an_error() {
    let folder = Folder::new();
    for line in ["decode 01050002", "disasm code.co", "kernels code.co"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        finish(folder.command(line).stdout(full)).ends(2, &["cannot write to standard output"]);
    }
}

#[cfg(feature = "solver")]
#[test]
fn a_solve_still_writes_every_table_and_a_check_still_fails() {
    let folder = Folder::new();
    for target in ["gfx700", "gfx803"] {
        let path = format!("{target}/forms.json");
        let (_, forms) = wavelift_results::FILES.iter().find(|(name, _)| *name == path).unwrap();
        std::fs::create_dir_all(folder.path("results").join(target)).unwrap();
        folder.write(&format!("results/{path}"), forms);
    }
    assert_eq!(unheard(&folder, "solve --target gfx700 --family sopc --check"), Some(1));
    assert_eq!(unheard(&folder, "solve --target all --family sopc"), Some(0));
    assert_eq!(folder.names("results/gfx803/families"), ["sopc.json"]);
    assert_eq!(unheard(&folder, "verify --target gfx803 --tables results --per-form 1"), Some(0));
    assert_eq!(unheard(&folder, "generate --out generated --check"), Some(1));
}
