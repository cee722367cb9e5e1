//! Each text format, saved in each usual way, gives what the clean file gives.

use std::fs;

use crate::{CASE, COPY, Folder, npy, project};

const ASSEMBLY: &str = "top:\n v_add_f32_e64 v0, -v1, s2 clamp\n s_waitcnt vmcnt(0)\n \
    s_mov_b64 vcc, exec\n v_mov_b32 v1, v2 row_shl:1\n s_cbranch_scc1 top\n s_endpgm\n";

fn saved(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    let spaced = format!("\n \t\n{}", text.replace('\n', " \n\n"));
    let plain = [&*windows, &text.replace('\n', "\r"), &spaced, text.trim_end()].map(Vec::from);
    plain.into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]).collect()
}

/// Gives what the line prints for the clean text, once it has printed that for every other.
#[track_caller]
fn same(folder: &Folder, name: &str, text: &str, others: &[String], line: &str) -> String {
    folder.write(name, text);
    let clean = folder.shell(line, 0);
    for bytes in saved(text).into_iter().chain(others.iter().cloned().map(Vec::from)) {
        folder.write(name, &bytes);
        assert_eq!(folder.shell(line, 0), clean, "{}", String::from_utf8_lossy(&bytes));
    }
    clean
}

#[test]
fn hex() {
    let (folder, text) = (Folder::new(), "01050002\n0000cbd101050e04\n");
    let others = [
        "01 05 00 02\n0000CBD1 01050E04 # two words",
        "{0x1, 0x5, 0, 0x2},\n.long 0xd1cb0000, 0x40e0501",
        "0000000000001600 <f>:\nx // 000000001600: 02000501\ny // 000000001604: D1CB0000 040E0501",
    ];
    let clean = same(&folder, "in", text, &others.map(String::from), "wavelift decode < in");
    assert_eq!(clean, "v_add_f32_e32 v0, v1, v2\nv_fma_f32 v0, v1, v2, v3\n");
    let typed = "wavelift decode 01 05 00 02; wavelift decode --words 'D1CB0000 040E0501'";
    assert_eq!(folder.shell(typed, 0), clean);
}

#[test]
fn our_own_listing_decodes_and_assembles_to_itself() {
    let folder = Folder::new();
    folder.write("a.s", ASSEMBLY);
    let listing = folder.shell("wavelift disasm a.s | tee b.s", 0);
    assert_eq!(folder.shell("wavelift disasm b.s", 0), listing);
    let decoded = folder.shell("wavelift decode < b.s", 0);
    assert_eq!(decoded.lines().count(), 6);
    assert!(decoded.starts_with("v_add_f32_e64 v0, -v1, s2 clamp\ns_waitcnt vmcnt(0)\n"));
}

#[test]
fn assembly() {
    let pasted = "\na.o:\tfile format elf64-amdgpu\n\nDisassembly of section .text:\n\n".to_owned()
        + &ASSEMBLY.replace("top:", "0000000000000000 <top>:");
    let others =
        [ASSEMBLY.to_uppercase().replace("TOP", "top"), ASSEMBLY.replace(' ', "\u{a0}"), pasted];
    let clean = same(&Folder::new(), "a.s", ASSEMBLY, &others, "wavelift disasm a.s");
    assert!(clean.contains("s_mov_b64 vcc, exec") && clean.contains("row_shl:1"), "{clean}");
}

#[test]
fn cases() {
    let text = format!("{CASE}\n{CASE}\n");
    let upper = text.to_uppercase().replace("NEG", "neg").replace("{\"V0", "{\"v0");
    let others = [upper, format!("\u{feff}{CASE}\n").repeat(2)];
    let line = "wavelift exec c.jsonl --device cpu --json";
    assert_eq!(same(&Folder::new(), "c.jsonl", &text, &others, line).matches("true").count(), 2);
}

#[test]
fn tables() {
    let (folder, read) = (Folder::new(), |path| fs::read_to_string(project(path)).unwrap());
    folder.write("gfx900/common.json", read("results/gfx900/common.json"));
    let (family, line) =
        (read("results/gfx900/families/vop2.json"), "wavelift decode --tables . 01050002");
    let clean = same(&folder, "gfx900/families/vop2.json", &family, &[], line);
    assert_eq!(clean, "v_add_f32_e32 v0, v1, v2\n");
}

#[test]
fn arrays_of_either_order_and_endianness() {
    let folder = Folder::new();
    for (kind, order, data) in [
        ("<u2", "False", [1, 0, 2, 0, 3, 0, 4, 0]),
        (">u2", "False", [0, 1, 0, 2, 0, 3, 0, 4]),
        ("<u2", "True", [1, 0, 3, 0, 2, 0, 4, 0]),
        (">u2", "True", [0, 1, 0, 3, 0, 2, 0, 4]),
    ] {
        let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': (2, 2)}}\n");
        folder.write("A.NPY", npy(&header, &data));
        folder.shell(&format!("{COPY} --arg OUT:out:0X8 --arg $'in:A.NPY\\r'"), 0);
        assert_eq!(folder.read("out"), [1, 0, 2, 0, 3, 0, 4, 0], "{header}");
    }
    let line = format!("mv A.NPY a.bin; {COPY} --arg out:out:8 --arg in:a.bin");
    folder.fails(&line, 2, "its header would be taken for data");
}

#[test]
fn what_could_mean_two_things_is_refused() {
    let folder = Folder::new();
    folder.fails("wavelift decode 0x02000501", 2, "could be a number or bytes in memory order");
    folder.fails(
        "wavelift decode 'D1CB0000 040E0501'",
        2,
        "the words of `v_fma_f32 v0, v1, v2, v3`",
    );
    folder.write("a.s", ".macro copy from\nv_mov_b32 v0, \\from\n.endm\ncopy V1\n");
    folder.fails("wavelift disasm a.s", 2, "takes V1 for an undefined symbol");
    for (from, to, why) in [
        ("\"v2\"", "\"v1\"", "\"v1\" is given twice"),
        ("\"name\": \"neg\"", "\"IN\": {}", "\"in\" is given twice"),
        ("0x3f800000", "00800000", "could be hex, octal or decimal"),
        ("\"name\": \"neg\"", "\"buffers\": {\"s105\": {\"in\": 0}}", "takes two registers"),
    ] {
        folder.write("c.jsonl", CASE.replace(from, to));
        folder.fails("wavelift exec c.jsonl --device cpu", 2, why);
    }
}
