//! The host makes a pass's scalar loads beforehand only if that changes nothing.

use serde_json::{Value, json};

use crate::studio::Studio;

/// It has `out` in `s[0:7]`, the address of `word` in `s[8:9]`, and its workgroup's number in `s10`.
fn pass(studio: &Studio, code: &str) -> Value {
    let file = studio.assemble(&format!("{code}\ns_endpgm"));
    let registers = json!({"COMPUTE_PGM_RSRC1": 0xf0000, "COMPUTE_PGM_RSRC2": 10 << 1 | 1 << 7});
    let user_data = json!([{"image": {"texture": "out"}}, {"pointer": "word"}]);
    let shader =
        json!({"file": file, "registers": registers, "user_data": user_data, "block": [1, 1, 1]});
    json!({"compute": shader, "grid": [1, 1, 1]})
}

/// Stores what the loads leave in `s10`.
fn copy(studio: &Studio, loads: &str) -> Value {
    let store = "v_mov_b32 v1, 0\nv_mov_b32 v2, s10\nimage_store v2, v[0:1], s[0:7] dmask:1 unorm";
    pass(studio, &format!("{loads}\ns_waitcnt lgkmcnt(0)\n{store}"))
}

const LOAD: &str = "s_load_dword s10, s[8:9], 0";

fn scene(passes: &[Value]) -> Value {
    json!({
        "version": 1,
        "target": "gfx900",
        "textures": {"out": {"format": "r32_uint", "size": [1, 1]}},
        "buffers": {"word": [5]},
        "passes": passes,
        "output": "out",
    })
}

#[test]
fn a_load_is_made_by_the_host_though_it_is_wider_than_its_buffer() {
    let studio = Studio::new("gfx900");
    for load in
        [LOAD, "s_load_dwordx4 s[12:15], s[8:9], 0\ns_waitcnt lgkmcnt(0)\ns_mov_b32 s10, s12"]
    {
        let scene = scene(&[copy(&studio, load)]);
        assert_eq!(studio.results(&scene, &["out"]), [[5]]);
        studio.render(&scene, "--dump-ir ir").succeeds();
        let ir = String::from_utf8(studio.read("ir/1-compute/7-hoisted.ir")).unwrap();
        assert!(ir.contains("Hoisted") && !ir.contains("GuestLoad"), "{ir}");
    }
}

#[test]
fn a_load_sees_the_passes_before_it() {
    let studio = Studio::new("gfx900");
    let store = pass(&studio, "v_mov_b32 v1, 9\nglobal_store_dword v0, v1, s[8:9]");
    for load in [LOAD, &format!("{LOAD} glc")] {
        assert_eq!(studio.results(&scene(&[store.clone(), copy(&studio, load)]), &["out"]), [[9]]);
    }
}

/// The first pass leaves a word that depends on the order of its workgroups.
#[test]
fn a_load_sees_its_own_run_of_a_repeated_frame() {
    let studio = Studio::new("gfx900");
    let changes = "global_atomic_add v0, v1, s[8:9]\nglobal_atomic_xor v0, v1, s[8:9]";
    let mut race =
        pass(&studio, &format!("s_mul_i32 s10, s10, 0x9e3779b9\nv_mov_b32 v1, s10\n{changes}"));
    race["grid"][0] = 60_000.into();
    let flags = "--repeat 5 --save out=out.bin --save word=word.bin";
    studio.render(&scene(&[race, copy(&studio, LOAD)]), flags).succeeds();
    assert_eq!(studio.read("out.bin"), studio.read("word.bin"));
}

#[test]
fn a_stray_load_faults_whoever_makes_it_and_whether_or_not_it_is_used() {
    let studio = Studio::new("gfx900");
    for (load, byte) in [
        ("s_load_dword s10, s[8:9], 256", 256),
        ("s_load_dword s10, s[8:9], 256 glc", 256),
        ("s_load_dwordx2 s[10:11], s[8:9], 256 glc", 256),
        ("s_load_dword s11, s[8:9], 256", 256),
        ("s_load_dwordx2 s[12:13], s[8:9], 4", 4),
        (
            "s_mov_b64 s[12:13], s[8:9]\ns_mov_b32 s14, -1\ns_mov_b32 s15, 0\ns_buffer_load_dword s10, s[12:15], 256 glc",
            256,
        ),
    ] {
        let finished = studio.render(&scene(&[copy(&studio, load)]), "");
        finished.fails(1, &["_load_dword", &format!("byte {byte} of word")]);
    }
}
