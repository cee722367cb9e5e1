//! A machine that lacks LLVM or Vulkan, `doctor`, and completions.

use std::process::Command;

use serde_json::Value;

use crate::support::{COPY, Folder, INPUT, finish};

/// With no program to be found, and with a Vulkan loader that cannot be loaded.
fn bare(folder: &Folder, line: &str) -> Command {
    folder.write("libvulkan.so.1", "");
    let mut command = folder.command(line);
    for variable in ["PATH", "WAVELIFT_LLVM", "LD_LIBRARY_PATH"] {
        command.env(variable, folder.path("."));
    }
    command
}

fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks.find(|check| check["name"] == name).unwrap_or_else(|| panic!("{name} in {report}"))
}

#[test]
fn reading_translating_and_interpreting_need_neither_llvm_nor_vulkan() {
    let folder = Folder::new();
    for (line, said) in [
        ("decode 01050002", "v_add_f32_e32 v0, v1, v2"),
        ("explain s_nop", "opcode"),
        ("disasm code.co", "s_endpgm"),
        ("kernels code.co", "churn"),
        ("census code.co", "2"),
        ("translate code.co --kernel copy --subgroup-size 32 -o copy.spv", "copy.spv"),
        (&format!("{COPY} --device cpu"), "ran on cpu"),
    ] {
        finish(&mut bare(&folder, line)).ends(0, &[said]);
    }
    assert_eq!(folder.read("out.bin"), INPUT);
    folder.write("code.s", "s_endpgm");
    finish(&mut bare(&folder, "disasm code.s")).ends(2, &["llvm-mc was not found", "apt install"]);
    finish(&mut bare(&folder, COPY)).ends(1, &["loader was not found", "wavelift doctor"]);
}

#[test]
fn running_on_a_device_needs_no_llvm() {
    let folder = Folder::new();
    finish(folder.command(COPY).env("WAVELIFT_LLVM", "tmp").env("PATH", "")).ends(0, &[]);
    assert_eq!(folder.read("out.bin"), INPUT);
}

#[test]
fn the_doctor_finds_what_the_tests_need() {
    let folder = Folder::new();
    let report = finish(folder.command("doctor --json").env("WAVELIFT_CACHE", "cache")).json();
    for name in ["llvm-mc", "clang", "ld.lld", "Vulkan loader", "device 0", "spirv-val"] {
        let check = check(&report, name);
        assert_ne!(check["status"], "missing", "{check}");
        assert!(check["detail"].as_str().unwrap().contains(char::is_numeric), "{check}");
    }
    assert_eq!(check(&report, "Z3")["status"] == "ok", cfg!(feature = "solver"));
    assert_eq!(check(&report, "validation layer")["status"], "ok");
    assert_eq!(check(&report, "cache")["status"], "ok");
    assert_eq!(folder.names("cache"), [""; 0]);
}

#[test]
fn the_doctor_says_how_to_get_what_is_missing_and_what_needs_it() {
    let folder = Folder::new();
    let report = finish(bare(&folder, "doctor --json").env("WAVELIFT_CACHE", "in.bin/it")).json();
    for (name, remedy) in [
        ("llvm-mc", "apt install llvm-22"),
        ("clang", "apt install clang-22"),
        ("ld.lld", "apt install lld-22"),
        ("Vulkan loader", "apt install libvulkan1"),
        ("validation layer", "apt install vulkan-validationlayers"),
        ("spirv-val", "apt install spirv-tools"),
        ("cache", "WAVELIFT_CACHE"),
    ] {
        let check = check(&report, name);
        assert_eq!(check["status"], "missing", "{check}");
        assert!(check["remedy"].as_str().unwrap().contains(remedy), "{check}");
    }
    let ran = finish(folder.command("doctor").env("VK_ICD_FILENAMES", "missing.json"));
    ran.ends(0, &["MISSING  Vulkan driver", "needed by: run", "apt install mesa-vulkan-drivers"]);
    ran.ends(0, &["ok       validation layer"]);
}

#[test]
fn the_doctor_tries_the_assembler() {
    let folder = Folder::new();
    let older = "echo 'LLVM version 15.0.6'; echo 's_nop 41 ; encoding: [0x29,0x00,0x80,0xbf]'";
    for (script, status, detail) in [
        (older, "limited", "LLVM 15.0.6"),
        ("echo 'error: unable to get target' >&2; exit 1", "missing", "unable to get target"),
    ] {
        folder.script("llvm-mc", script);
        let report = finish(&mut bare(&folder, "doctor --json")).json();
        let check = check(&report, "llvm-mc");
        assert!(
            check["status"] == status && check["detail"].to_string().contains(detail),
            "{check}"
        );
    }
}

#[test]
fn bash_completes_commands_flags_and_names() {
    let folder = Folder::new();
    folder.write("script", folder.wavelift("completions bash").out);
    let complete = r#"source "$0"; COMP_WORDS=(wavelift "$@") COMP_CWORD=$#
        _wavelift wavelift "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("doc", "doctor"),
        ("run --unch", "--unchecked"),
        ("disasm --target gfx101", "gfx1010 gfx1011 gfx1012 gfx1013"),
        ("adoptions --family mu", "mubuf"),
        ("run --without loo", "loops"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", complete]).arg(folder.path("script")).args(typed.split(' '));
        assert_eq!(finish(&mut bash).out.trim(), offered);
    }
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        folder.wavelift(&format!("completions {shell}")).ends(0, &["unchecked"]);
    }
}

#[cfg(feature = "solver")]
#[test]
fn generate_makes_no_decoder_outside_the_sources() {
    let folder = Folder::new();
    folder.wavelift("generate").ends(2, &["at the top of wavelift's sources", "--tables"]);
}
