//! The vertex stage, in assembly. Each instance is a point on its own pixel.

use serde_json::{Value, json};

use crate::studio::{Studio, TARGETS, bits};

/// Exports `v[4:7]` from the point whose column is the vertex and whose row is the instance.
const POINT: &str = "
    v_cvt_f32_u32 v8, v0
    v_cvt_f32_u32 v9, v3
    v_mul_f32 v8, 0x3e800000, v8
    v_mul_f32 v9, 0x3e800000, v9
    v_add_f32 v8, 0xbf600000, v8
    v_add_f32 v9, 0xbf600000, v9
    v_mov_b32 v10, 1.0
    exp pos0 v8, v9, v10, v10
    exp pos1 v10, off, off, off done
    exp param5 v4, v5, v6, v7
    s_endpgm";

fn points(studio: &Studio, code: &str) -> Value {
    let reads = String::from_iter(
        (4..)
            .zip("xyzw".chars())
            .map(|(to, it)| format!("v_interp_mov_f32 v{to}, p0, attr5.{it}\n")),
    );
    let mut scene = studio.scene(&format!("{reads}exp mrt0 v4, v5, v6, v7 done vm\ns_endpgm"));
    let pass = &mut scene["passes"][0];
    (pass["vertices"], pass["instances"], pass["topology"]) = (8.into(), 8.into(), "points".into());
    pass["vertex"] = studio.vertex(&format!("{code}\n{POINT}"));
    pass["vertex"]["registers"]["PA_CL_VS_OUT_CNTL"] = json!(1 << 21 | 1 << 16);
    scene
}

#[test]
fn instances_count_in_steps_before_gfx10() {
    for studio in ["gfx700", "gfx900"].map(Studio::new) {
        let mut scene = points(&studio, "v_mov_b32 v4, v0\nv_mov_b32 v5, v1\nv_mov_b32 v6, v3");
        scene["passes"][0]["vertex"]["registers"]["VGT_INSTANCE_STEP_RATE_0"] = 3.into();
        studio.expect(&scene, |vertex, instance| [vertex, instance / 3, instance, 0]);
    }
}

/// As on a PS4: `s[0:1]` points to the fetch shader, and `s[2:3]` to its table of descriptors.
#[test]
fn a_fetch_shader_reads_formatted_attributes() {
    for studio in TARGETS.map(Studio::new) {
        let second = if studio.target == "gfx700" { 4 } else { 16 };
        let fetch = format!(
            "s_load_dwordx4 s[8:11], s[2:3], 0
             s_load_dwordx4 s[12:15], s[2:3], {second}
             s_waitcnt lgkmcnt(0)
             buffer_load_format_xyz v[4:6], v0, s[8:11], 0 idxen
             buffer_load_format_x v7, v3, s[12:15], 0 idxen
             s_waitcnt vmcnt(0)
             s_setpc_b64 s[0:1]"
        );
        let mut scene = points(&studio, "s_swappc_b64 s[0:1], s[0:1]");
        scene["buffers"] = json!({
            "pairs": [{"u8": Vec::from_iter((0..28).map(|it| 9 * it))}],
            "halves": [{"f16": [1, -2.5, 3, 0.25, 5, 6, 7, 8]}],
            "table": [
                {"buffer": {"name": "pairs", "stride": 4, "format": "rg8_unorm"}},
                {"buffer": {"name": "halves", "stride": 2, "format": "r16_float"}},
            ],
        });
        let vertex = &mut scene["passes"][0]["vertex"];
        (vertex["fetch"], vertex["user_data"]) =
            (json!({"file": studio.assemble(&fetch)}), json!([0, 0, {"pointer": "table"}]));
        // The last vertex is beyond the records.
        studio.expect(&scene, |vertex, instance| {
            let [red, green] = [0, 1]
                .map(|it| if vertex < 7 { (9 * (4 * vertex + it)) as f32 / 255.0 } else { 0.0 });
            bits([red, green, 0.0, [1.0, -2.5, 3.0, 0.25, 5.0, 6.0, 7.0, 8.0][instance as usize]])
        });
    }
}

#[test]
fn a_stray_load_names_its_vertex() {
    let studio = Studio::new("gfx900");
    let mut scene = points(
        &studio,
        "v_lshlrev_b32 v4, 2, v0\nglobal_load_dword v4, v4, s[0:1]\ns_waitcnt vmcnt(0)",
    );
    scene["buffers"] = json!({"short": [{"zeros": 28}]});
    scene["passes"][0]["vertex"]["user_data"] = json!([{"pointer": "short"}]);
    studio
        .render(&scene, "")
        .fails(1, &["global_load_dword", "vertex 7 of instance", "byte 28 of short"]);
    assert!(!studio.path("picture.npy").exists());
}

#[test]
fn a_stray_scalar_load_is_a_fault_though_the_host_would_have_made_it() {
    let studio = Studio::new("gfx1030");
    let mut scene =
        points(&studio, "s_load_dword s4, s[0:1], 0x100\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v4, s4");
    scene["buffers"] = json!({"short": [{"zeros": 28}]});
    scene["passes"][0]["vertex"]["user_data"] = json!([{"pointer": "short"}]);
    studio.render(&scene, "").fails(1, &["s_load_dword", "byte 256 of short"]);
}
