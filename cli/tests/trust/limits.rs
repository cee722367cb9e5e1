//! Past a limit, input is refused with that limit's name, within the caps of [`Folder::shell`].

use crate::{COPY, Folder, npy};

#[test]
fn endless_input() {
    let folder = Folder::new();
    folder.shell("mkdir gfx900; ln -s /dev/stdin gfx900/common.json; ln -s /dev/stdin in.s", 0);
    for (line, why) in [
        ("wavelift disasm /dev/zero", "it is a device"),
        ("wavelift disasm in.s < /dev/zero", "it is not text"),
        ("wavelift decode < /dev/zero", "it is not text"),
        ("yes 00 | tr -d '\\n' | wavelift decode", "the limit of 16 MiB"),
        ("yes | wavelift decode --tables . 01050002", "the limit of 16 MiB"),
        ("yes | wavelift exec /dev/stdin", "the limit of 64 MiB"),
        ("yes | head -200001 | wavelift exec /dev/stdin", "the limit of 200000 cases"),
    ] {
        folder.fails(line, 2, why);
    }
}

#[test]
fn deep_nesting() {
    let folder = Folder::new();
    let deep = format!("{{\"version\": 1, \"sources\": [{{\"x\": {}", "[".repeat(100_000));
    folder.write("deep.jsonl", &deep);
    folder.fails("wavelift exec deep.jsonl", 2, "the limit of 127 levels");
    folder.write("gfx900/common.json", format!("{deep}{}}}]}}", "]".repeat(100_000)));
    folder.fails("wavelift decode --tables . 01050002", 2, "recursion limit");
}

#[test]
fn buffers_and_grids() {
    let folder = Folder::new();
    let header = "{'descr': '<f4', 'fortran_order': True, 'shape': (1000000, 1000000)}\n";
    folder.write("lie.npy", npy(header, &[0; 8]));
    folder.write("long.npy", b"\x93NUMPY\x02\0\xff\xff\xff\xff{");
    folder.shell("truncate -s 9G huge; truncate -s 5G large", 0);
    for (argument, why) in [
        ("out:a:99999999999", "the limit for a buffer is 8 GiB"),
        ("out:a:8000000000", "no memory for a buffer"),
        ("out:a:1600000000", "no memory for the buffers' working copy"),
        ("in:huge", "the limit of 8 GiB"),
        ("in:large", "no memory for a buffer"),
        ("in:lie.npy", "do not fit the shape [1000000, 1000000]"),
        ("in:long.npy", "the limit of 65535 bytes"),
    ] {
        folder.fails(&format!("{COPY} --arg {argument} --arg null"), 2, why);
    }
    let run = "wavelift run copy.co --device cpu --block 1 --arg out:a:4 --arg out:b:4 --grid";
    folder.fails(&format!("{run} 65536,65536"), 2, "fewer than 2^32 workgroups");
    folder.fails(&format!("{run} 1,65535,65535 --timeout 0.1"), 1, "time");
}

#[track_caller]
fn is_too_large(source: &str, limit: &str) {
    let folder = Folder::new();
    folder.write("a.s", format!("{source}\ns_endpgm\n"));
    folder.fails("wavelift translate a.s --subgroup-size 32 -o a.spv", 1, limit);
}

fn times(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn long_code() {
    is_too_large(".fill 3000000, 4, 0xbf800000", "524288 reachable instructions");
    is_too_large(".rept 140000\ns_cbranch_scc1 0\n.endr", "131072 blocks");
    let floats = "v_mov_b32 v1, v0\n.rept 140000\nv_mul_f32 v1, v0, v1\n.endr";
    is_too_large(floats, "131072 memory accesses and float operations");
}

#[test]
fn short_code_that_means_much() {
    let relative =
        ".rept 20000\nv_add_u32 v2, v2, v1\ns_add_u32 s2, s2, s3\ns_set_gpr_idx_idx s2\n.endr";
    is_too_large(&format!("s_set_gpr_idx_on s1, 15\n{relative}"), "4194304 operations");
    let heads = times(10_000, |index| format!("L{index}: v_add_u32 v2, v2, v1"));
    let ends =
        times(10_000, |index| format!("s_add_u32 s1, s1, s2\ns_cbranch_scc1 L{}", 9999 - index));
    is_too_large(&(heads + &ends), "steps in following its nested loops");
}

#[test]
fn calls_that_explode() {
    is_too_large(
        &times(300, |it| format!("s_call_b64 s[20:21], f{it}\nf{it}:")),
        "256 levels of calls",
    );
    let calls = ".rept 1000\ns_call_b64 s[20:21], f\n.endr\ns_endpgm\nf:";
    let returns = ".rept 1000\ns_cbranch_scc1 1\ns_setpc_b64 s[20:21]\n.endr";
    is_too_large(&format!("{calls}\n{returns}"), "its calls");
    let blind =
        "s_getpc_b64 s[8:9]\nv_mov_b32 v5, s8\ns_cbranch_scc1 1\ns_swappc_b64 s[20:21], s[2:3]";
    is_too_large(&format!(".rept 300\n{blind}\n.endr"), "its calls");
}

#[test]
fn a_tree_of_a_billion_calls_shares_its_functions() {
    let function = |depth: usize| {
        let call = format!("s_call_b64 s[{}:{}], f{}\n", 22 + 2 * depth, 23 + 2 * depth, depth + 1);
        let calls = call.repeat(if depth < 29 { 2 } else { 0 });
        format!("f{depth}: {calls}s_setpc_b64 s[{}:{}]", 20 + 2 * depth, 21 + 2 * depth)
    };
    let folder = Folder::new();
    folder.write("a.s", format!("s_call_b64 s[20:21], f0\ns_endpgm\n{}", times(30, function)));
    let line = "wavelift translate a.s --subgroup-size 32 -o a.spv";
    let text = folder.shell(line, 0);
    assert!(text.contains("90 instructions became"), "{text}");
}
