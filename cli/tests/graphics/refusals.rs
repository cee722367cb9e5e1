//! What is not modelled is refused, or is a fault, with its reason.

use serde_json::json;

use crate::studio::{SCREEN_IR, Studio};

const END: &str = "exp mrt0 v4, v5, v6, v7 done vm\ns_endpgm";

#[test]
fn fragment_code_is_refused_with_its_instruction() {
    let rows = [
        ("v_add_f32 v4, v0, v1", "barycentric coordinate"),
        ("v_interp_mov_f32 v4, p10, attr0.x", "difference between two vertices"),
        (
            "v_interp_p1_f32 v4, v2, attr0.x\nv_interp_p2_f32 v4, v3, attr0.x",
            "at a point of its own",
        ),
        ("v_interp_p1ll_f16 v4, v0, attr0.x", "interpolates halves"),
        ("ds_read_b32 v4, v2", "uses the LDS"),
        ("exp pos0 v2, v2, v2, v2", "no such target"),
        ("exp mrtz v2, v2, off, off", "stencil"),
        ("image_load v[4:8], v2, s[0:7] dmask:0xf unorm tfe", "sparse"),
    ];
    let studio = Studio::new("gfx900");
    for (code, reason) in rows {
        let mnemonic = code.split(' ').next().unwrap();
        studio
            .render(&studio.scene(&format!("{code}\n{END}")), "")
            .fails(1, &["the fragment shader", mnemonic, reason]);
    }
}

#[test]
fn a_descriptor_that_differs_between_pixels_is_refused_by_name() {
    let studio = Studio::new("gfx1030");
    let code = "v_cvt_u32_f32 v8, v2
                v_readfirstlane_b32 s4, v8
                s_load_dwordx8 s[8:15], s[0:1], s4
                s_waitcnt lgkmcnt(0)
                image_load v[4:7], v[8:9], s[8:15] dmask:0xf dim:SQ_RSRC_IMG_2D unorm";
    let mut scene = studio.scene(&format!("{code}\n{END}"));
    scene["passes"][0]["fragment"]["user_data"] = json!([0, 0]);
    studio
        .render(&scene, "")
        .fails(1, &["image_load", "the image descriptor in s[8:15] cannot be traced"]);
}

#[test]
fn what_only_shows_when_it_runs_is_a_fault() {
    let rows = [
        // Only some lanes have replaced the coordinate.
        (
            "s_mov_b64 s[4:5], exec\nv_cmpx_lt_f32 vcc, 4.0, v2\nv_mov_b32 v0, 0\ns_mov_b64 exec, s[4:5]\nv_mov_b32 v4, v0",
            "Vulkan has no value for",
        ),
        ("s_mov_b32 m0, s0\nv_interp_mov_f32 v4, p0, attr0.x", "v_interp_mov_f32"),
        (
            "s_mov_b64 exec, 15\nv_mov_b32 v4, 0\nglobal_store_dword v4, v4, s[0:1]",
            "a helper in its quad",
        ),
    ];
    let studio = Studio::new("gfx900");
    for (code, reason) in rows {
        let mut scene = studio.scene(&format!("{code}\n{END}"));
        scene["textures"]["out"]["size"] = json!([7, 7]);
        scene["buffers"] = json!({"word": [0]});
        scene["passes"][0]["fragment"]["user_data"] = json!([{"pointer": "word"}]);
        studio.render(&scene, "").fails(1, &["pixel ", reason]);
    }
}

#[test]
fn the_other_stages_are_refused_each_with_its_reason() {
    let studio = Studio::new("gfx1030");
    for (convention, reason) in
        [("amdgpu_gs", "a geometry shader"), ("amdgpu_hs", "a tessellation shader")]
    {
        let file = studio
            .llc(&format!("{SCREEN_IR}\ndefine {convention} void @other() {{ ret void }}"), &[]);
        studio.wavelift(&format!("render {file} -o out.png")).fails(1, &[reason]);
        studio.wavelift(&format!("translate {file} -o out.spv")).fails(1, &[reason]);
    }
    let mut scene = studio.scene(END);
    scene["passes"][0]["vertex"]["registers"]["VGT_SHADER_STAGES_EN"] = 0x2000.into();
    studio.render(&scene, "").fails(1, &["an NGG shader"]);
    for code in ["s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)", "exp prim v0, off, off, off done"] {
        scene["passes"][0]["vertex"] = studio.vertex(&format!("{code}\ns_endpgm"));
        studio.render(&scene, "").fails(1, &[code, "an NGG shader"]);
    }
}

#[test]
fn a_kernel_cannot_export() {
    let studio = Studio::new("gfx900");
    let file = studio.assemble(END);
    studio
        .wavelift(&format!("translate {file} -o out.spv"))
        .fails(1, &["exp mrt0", "needs a render target"]);
}

#[test]
fn a_register_with_a_bit_that_is_not_modelled_is_named() {
    let studio = Studio::new("gfx900");
    let rows = [
        ("fragment", "SPI_PS_INPUT_CNTL_3", 1 << 17, "0x20000 of SPI_PS_INPUT_CNTL_3"),
        ("fragment", "DB_SHADER_CONTROL", 2, "0x2 of DB_SHADER_CONTROL"),
        ("fragment", "DB_SHADER_CONTROL", 1 << 23, "0x800000 of DB_SHADER_CONTROL"),
        ("fragment", "DB_ALPHA_TO_MASK", 1, "coverage of alpha"),
        ("vertex", "PA_CL_VS_OUT_CNTL", 1 << 18, "0x40000 of PA_CL_VS_OUT_CNTL"),
        ("vertex", "SPI_SHADER_PGM_RSRC2_VS", 1 << 12, "streams its vertices out"),
    ];
    for (stage, register, value, reason) in rows {
        let mut scene = studio.scene(END);
        scene["passes"][0][stage]["registers"][register] = value.into();
        studio.render(&scene, "").fails(1, &[reason]);
    }
}

/// Bit 31 of the first word only chooses a compatible mode before gfx10.
#[test]
fn a_sampler_is_read_by_its_generation() {
    for (studio, dimension) in
        [(Studio::new("gfx900"), ""), (Studio::new("gfx1030"), "dim:SQ_RSRC_IMG_2D")]
    {
        let mut scene = studio.scene(&format!(
            "image_sample_lz v[4:7], v[2:3], s[0:7], s[8:11] dmask:0xf {dimension}\n{END}"
        ));
        scene["textures"]["grey"] = json!({"format": "rgba8_srgb", "size": [1, 1]});
        scene["passes"][0]["fragment"]["user_data"] =
            json!([{"image": {"texture": "grey"}}, "0x80000000", 0, 0, 0]);
        match dimension {
            "" => studio.expect(&scene, |_, _| [0; 4]),
            _ => studio.render(&scene, "").fails(1, &["the sampler", "SKIP_DEGAMMA"]),
        }
    }
}

#[test]
fn a_shader_that_returns_its_colours_is_told_of_the_epilog() {
    let studio = Studio::new("gfx900");
    let part = "define amdgpu_ps <4 x float> @pixel() { ret <4 x float> splat (float 1.0) }";
    let file = studio.llc(&format!("{SCREEN_IR}\n{part}"), &[]);
    studio.wavelift(&format!("render {file} -o out.png")).fails(1, &["leave the code", "epilog"]);
}

#[test]
fn levels_in_the_wrong_order_are_the_samplers_fault() {
    let studio = Studio::new("gfx900");
    let mut scene =
        studio.scene(&format!("image_sample_lz v[4:7], v[2:3], s[0:7], s[8:11] dmask:0xf\n{END}"));
    scene["textures"]["grey"] = json!({"format": "rgba8_unorm", "size": [1, 1]});
    scene["passes"][0]["fragment"]["user_data"] =
        json!([{"image": {"texture": "grey"}}, {"sampler": {"lods": [5, 1]}}]);
    studio.render(&scene, "").fails(1, &["the sampler", "MIN_LOD is above its MAX_LOD"]);
}

#[test]
fn more_targets_than_a_mask_has_bits_are_counted_in_the_error() {
    let studio = Studio::new("gfx900");
    let mut scene = studio.scene(END);
    let names = Vec::from_iter((0..40).map(|it| format!("target{it}")));
    names.iter().for_each(|name| scene["textures"][name] = scene["textures"]["out"].clone());
    scene["passes"][0]["targets"] = names.iter().map(|it| json!({"texture": it})).collect();
    studio.render(&scene, "").fails(1, &["these 40 targets"]);
}
