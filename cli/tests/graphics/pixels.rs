//! The fragment stage, in assembly, against values from the manuals' rules.

use half::f16;
use serde_json::json;

use crate::studio::{Studio, TARGETS, bits};
use crate::support::{Finished, bytes};

const CLEAR: [u32; 4] = [7; 4];
const END: &str = "exp mrt0 v4, v5, v6, v7 done vm\ns_endpgm";
/// The column and the row, as integers.
const PLACE: &str = "v_cvt_u32_f32 v8, v2\nv_cvt_u32_f32 v9, v3";

/// A pixel's own number and its negation, as halves in `v4`. `v5` gets them in a way that hides their source.
const PACK: &str = "
    v_lshl_add_u32 v10, v9, 4, v8
    buffer_load_dword v10, v10, s[0:3], 0 idxen
    s_waitcnt vmcnt(0)
    v_cvt_pkrtz_f16_f32 v4, v10, -v10
    v_xor_b32 v5, s4, v4";

/// The upper left half of the target, so that the quads on its diagonal have helpers.
const HALF: &str = "
    v_and_b32 v1, 1, v0
    v_lshrrev_b32 v2, 1, v0
    v_cvt_f32_u32 v1, v1
    v_cvt_f32_u32 v2, v2
    v_mov_b32 v5, 0x3ff00000
    v_fma_f32 v3, v1, v5, -1.0
    v_fma_f32 v4, v2, v5, -1.0
    v_mov_b32 v6, 1.0
    exp pos0 v3, v4, v6, v6 done
    s_endpgm";

fn is_in_half(x: u32, y: u32) -> bool {
    x + y < 7
}

#[test]
fn registers_that_only_have_room_are_passed_over() {
    let studio = Studio::new("gfx900");
    // Room for the sample's and the centre's pairs, X, Y, Z, W, the face, the coverage and the fixed position.
    let mut scene = studio.scene("exp mrt0 v6, v7, v8, v10 done vm\ns_endpgm");
    let registers = &mut scene["passes"][0]["fragment"]["registers"];
    (registers["SPI_PS_INPUT_ADDR"], registers["SPI_PS_INPUT_ENA"]) =
        (json!(0xdf03), json!(0x9c02));
    studio
        .expect(&scene, |x, y| [0.5f32.to_bits(), 1f32.to_bits(), (-1f32).to_bits(), y << 16 | x]);
    scene["passes"][0]["front"] = "clockwise".into();
    scene["passes"][0]["fragment"]["registers"]["SPI_BARYC_CNTL"] = json!(1 << 24);
    studio.expect(&scene, |x, y| [0.5f32.to_bits(), 1f32.to_bits(), 1, y << 16 | x]);
}

#[test]
fn input_controls_choose_parameters_constants_and_flat_shading() {
    let interpolate = |(register, attribute)| {
        format!(
            "v_interp_p1_f32 v{register}, v0, {attribute}\nv_interp_p2_f32 v{register}, v1, {attribute}\n"
        )
    };
    let code = String::from_iter(
        [(4, "attr0.z"), (5, "attr1.y"), (6, "attr2.w"), (7, "attr3.x")].map(interpolate),
    );
    for studio in TARGETS.map(Studio::new) {
        let mut scene = studio.scene(&format!("s_mov_b32 m0, s0\n{code}{END}"));
        scene["textures"]["out"]["format"] = "rgba32_float".into();
        for (number, control) in [0x220, 0, 0x120, 0x400].into_iter().enumerate() {
            scene["passes"][0]["fragment"]["registers"][format!("SPI_PS_INPUT_CNTL_{number}")] =
                control.into();
        }
        studio.expect(&scene, |_, y| bits([1.0, (y as f32 + 0.5) / 8.0, 1.0, 0.0]));
    }
}

#[test]
fn helpers_compute_for_their_quads_only_in_whole_quad_mode() {
    for studio in TARGETS.map(Studio::new) {
        let code = format!(
            "s_mov_b64 s[2:3], exec
             s_wqm_b64 exec, exec
             {PLACE}
             v_mov_b32 v10, 0
             ds_swizzle_b32 v4, v8 offset:swizzle(QUAD_PERM, 1, 0, 3, 2)
             ds_swizzle_b32 v5, v9 offset:swizzle(QUAD_PERM, 3, 3, 3, 3)
             s_mov_b64 exec, s[2:3]
             v_mov_b32 v10, 1
             s_wqm_b64 exec, exec
             ds_swizzle_b32 v6, v10 offset:swizzle(QUAD_PERM, 3, 2, 1, 0)
             s_mov_b64 exec, s[2:3]
             ds_swizzle_b32 v7, v8 offset:swizzle(QUAD_PERM, 3, 3, 3, 3)
             s_waitcnt lgkmcnt(0)
             {END}"
        );
        let mut scene = studio.scene(&code);
        scene["passes"][0]["vertex"] = studio.vertex(HALF);
        // A swizzle reads zero from an inactive lane.
        studio.expect(&scene, |x, y| match is_in_half(x, y) {
            true => [
                x ^ 1,
                y | 1,
                is_in_half(x ^ 1, y ^ 1).into(),
                if is_in_half(x | 1, y | 1) { x | 1 } else { 0 },
            ],
            false => CLEAR,
        });
    }
}

/// Once before any branch, and once in one that only the odd columns take.
#[test]
fn a_helper_loads_what_its_neighbour_reads() {
    let studio = Studio::new("gfx900");
    for (branch, step) in
        [("", 1), ("v_and_b32 v11, 1, v8\nv_cmpx_eq_u32 vcc, 1, v11\ns_cbranch_execz loaded", 2)]
    {
        let code = format!(
            "s_mov_b64 s[8:9], exec
             s_wqm_b64 exec, exec
             {PLACE}
             v_lshl_add_u32 v10, v9, 3, v8
             {branch}
             buffer_load_dword v10, v10, s[0:3], 0 idxen
             s_waitcnt vmcnt(0)
             loaded:
             s_wqm_b64 exec, s[8:9]
             v_mov_b32_dpp v4, v10 quad_perm:[3,2,1,0]
             s_mov_b64 exec, s[8:9]
             {END}"
        );
        let mut scene = studio.scene(&code);
        scene["passes"][0]["vertex"] = studio.vertex(HALF);
        scene["buffers"] = json!({"numbers": [{"u32": Vec::from_iter(100..164)}]});
        scene["passes"][0]["fragment"]["user_data"] =
            json!([{"buffer": {"name": "numbers", "stride": 4}}]);
        let opposite =
            |x: u32, y: u32| 8 * (y ^ 1) + (x ^ 1) + if x.is_multiple_of(step) { 100 } else { 0 };
        studio.expect(
            &scene,
            |x, y| if is_in_half(x, y) { [opposite(x, y), 0, 0, 0] } else { CLEAR },
        );
    }
}

/// As compilers reduce over a wave: every lane is turned on, and those with no pixel hold zero.
#[test]
fn spare_lanes_take_part_in_a_reduction() {
    let studio = Studio::new("gfx900");
    let steps = [
        "row_shr:1",
        "row_shr:2",
        "row_shr:4",
        "row_shr:8",
        "row_bcast:15 row_mask:0xa",
        "row_bcast:31 row_mask:0xc",
    ];
    let steps = String::from_iter(steps.map(|it| format!("v_add_u32_dpp v10, v10, v10 {it}\n")));
    let code = format!(
        "v_mov_b32 v10, 1
         s_not_b64 exec, exec
         v_mov_b32 v10, 0
         s_not_b64 exec, exec
         s_or_saveexec_b64 s[2:3], -1
         {steps}
         v_readlane_b32 s4, v10, 63
         s_mov_b64 exec, s[2:3]
         s_bcnt1_i32_b64 s5, exec
         v_mov_b32 v4, s4
         v_mov_b32 v5, s5
         {END}"
    );
    let mut scene = studio.scene(&code);
    scene["passes"][0]["vertex"] = studio.vertex(HALF);
    let covered = |x: u32, y: u32| {
        (0..4).filter(|it| is_in_half(x & !1 | it & 1, y & !1 | it >> 1)).count() as u32
    };
    studio.expect(&scene, |x, y| {
        if is_in_half(x, y) { [covered(x, y), covered(x, y), 0, 0] } else { CLEAR }
    });
}

#[test]
fn the_last_valid_mask_decides_which_pixels_stay() {
    for studio in TARGETS.map(Studio::new) {
        let code = format!(
            "{PLACE}
             exp mrt0 v8, v9, v8, v9 vm
             v_cmpx_lt_u32 {} v8, v9
             exp null off, off, off, off done vm
             s_endpgm",
            if studio.target.len() == 6 { "vcc," } else { "" }
        );
        studio.expect(&studio.scene(&code), |x, y| if x < y { [x, y, x, y] } else { CLEAR });
    }
}

#[test]
fn compressed_exports_hold_what_the_format_says() {
    let studio = Studio::new("gfx1030");
    let mut scene = studio.scene("v_mov_b32 v4, 0x8001c0c1\nv_mov_b32 v5, 0x7fff0000\nexp mrt0 v4, v4, v5, v5 done compr vm\ns_endpgm");
    let rows = [
        (5, "rgba32_float", bits([0xc0c1, 0x8001, 0, 0x7fff].map(|it| it as f32 / 65535.0))),
        (6, "rgba32_float", bits([-16191.0 / 32767.0, -1.0, 0.0, 1.0])),
        (7, "rgba32_uint", [0xc0c1, 0x8001, 0, 0x7fff]),
        (8, "rgba32_sint", [0xffff_c0c1, 0xffff_8001, 0, 0x7fff]),
    ];
    for (code, format, expected) in rows {
        scene["textures"]["out"]["format"] = format.into();
        scene["passes"][0]["fragment"]["registers"]["SPI_SHADER_COL_FORMAT"] = code.into();
        studio.expect(&scene, |_, _| expected);
    }
}

/// The first pair goes straight from its conversion to the export, and the second through a move that
/// hides that.
#[test]
fn exported_halves_are_truncated() {
    let (studio, mut random) = (Studio::new("gfx900"), fastrand::Rng::with_seed(1));
    let edges = [
        0,
        1,
        0x337f_ffff,
        0x3380_0000,
        0x387f_ffff,
        0x3880_0000,
        0x477f_e000,
        0x477f_ffff,
        0x4780_0000,
        0x7f7f_ffff,
        0x7f80_0000,
    ];
    let magnitudes = Vec::from_iter(
        edges.into_iter().chain((0..245).map(|_| random.u32(0x3200_0000..0x4900_0000))),
    );
    let code = format!(
        "{PLACE}
         {PACK}
         exp mrt0 v4, v4, v5, v5 done compr vm
         s_endpgm"
    );
    let mut scene = studio.scene(&code);
    studio.write("numbers", bytes(magnitudes.clone()));
    scene["textures"]["out"] = json!({"format": "rgba32_float", "size": [16, 16]});
    scene["buffers"] = json!({"numbers": [{"file": "numbers"}]});
    scene["passes"][0]["fragment"]["user_data"] =
        json!([{"buffer": {"name": "numbers", "stride": 4}}, 0]);
    studio.expect(&scene, |x, y| {
        let single = f32::from_bits(magnitudes[(16 * y + x) as usize]);
        let nearest = f16::from_f32(single);
        let truncated =
            f16::from_bits(nearest.to_bits() - u16::from(nearest.to_f32() > single)).to_f32();
        bits([truncated, -truncated, truncated, -truncated])
    });
}

/// A target of 8 or 10 bits gets a shorter conversion, which must store what a move through a register does.
#[test]
fn coarse_targets_store_the_truncated_half() {
    let (studio, mut random) = (Studio::new("gfx900"), fastrand::Rng::with_seed(2));
    let edges = [0, 1, 0x387f_ffff, 0x477f_ffff, 0x7f80_0000, 0x7f80_0001, 0x7fc0_0000];
    let near_ties = (0..249).map(|it| ((it as f32 + 0.5) / 255.0).to_bits() + random.u32(..0x4000));
    studio.write("numbers", bytes(edges.into_iter().chain(near_ties)));
    let code = format!(
        "{PLACE}
         {PACK}
         exp mrt0 v4, v4, v4, v4 compr
         exp mrt1 v5, v5, v5, v5 done compr vm
         s_endpgm"
    );
    let mut scene = studio.scene(&code);
    scene["buffers"] = json!({"numbers": [{"file": "numbers"}]});
    scene["passes"][0]["targets"] = json!([{"texture": "out"}, {"texture": "moved"}]);
    scene["passes"][0]["fragment"]["user_data"] =
        json!([{"buffer": {"name": "numbers", "stride": 4}}, 0]);
    for format in ["rgba8_unorm", "rgba8_srgb", "rgb10a2_unorm"] {
        let texture = json!({"format": format, "size": [16, 16]});
        scene["textures"] = json!({"out": texture, "moved": texture});
        let results = studio.results(&scene, &["out", "moved"]);
        assert_eq!(results[0], results[1], "{format}");
        assert_ne!(results[0][100], results[0][200]);
    }
}

/// The records end within the third pixel's load, and the buffer with them.
#[test]
fn each_word_through_a_descriptor_has_its_own_range() {
    let studio = Studio::new("gfx900");
    let mut scene = studio.scene(&format!(
        "{PLACE}\nv_lshlrev_b32 v10, 4, v8\nbuffer_load_dwordx4 v[4:7], v10, s[0:3], 0 offen\ns_waitcnt vmcnt(0)\n{END}"
    ));
    scene["buffers"] = json!({"numbers": [{"u32": Vec::from_iter(100..110)}]});
    scene["passes"][0]["fragment"]["user_data"] = json!([{"buffer": {"name": "numbers"}}]);
    studio.expect(&scene, |x, _| {
        [0, 1, 2, 3].map(|at| if 4 * x + at < 10 { 100 + 4 * x + at } else { 0 })
    });
}

#[test]
fn the_depth_control_says_whether_an_exported_depth_counts() {
    let studio = Studio::new("gfx700");
    let mut scene =
        studio.scene("v_mul_f32 v4, 0x3e000000, v2\nexp mrtz v4, off, off, off done vm\ns_endpgm");
    scene["textures"]["depth"] = json!({"format": "d32_float", "size": [8, 8], "clear": [0.75]});
    scene["passes"][0]["depth"] = json!({"texture": "depth"});
    let depths = |scene: &_| {
        Vec::from_iter(studio.results(scene, &["depth"])[0].iter().map(|&it| f32::from_bits(it)))
    };
    assert_eq!(
        depths(&scene),
        Vec::from_iter((0..64).map(|at| (((at % 8) as f32 + 0.5) / 8.0).min(0.75)))
    );
    scene["passes"][0]["fragment"]["registers"]["DB_SHADER_CONTROL"] = 0x10.into();
    assert_eq!(depths(&scene), [0.5; 64]);
}

/// The first loop takes a GPU some seconds. One that cannot be stopped fails there, and is not left
/// with the second.
#[test]
fn an_endless_pixel_ends_with_an_error() {
    let studio = Studio::new("gfx900");
    for test in ["s_add_u32 s0, s0, 1\ns_cmp_lt_u32 s0, 0x20000000", "s_cmp_eq_u32 s0, 0"] {
        let lap = "v_mul_lo_u32 v4, v4, v4\nv_add_u32 v4, 1, v4";
        let code = format!("v_mov_b32 v4, v2\nagain:\n{lap}\n{test}\ns_cbranch_scc1 again\n{END}");
        let Finished { status, errors, .. } = studio.render(&studio.scene(&code), "--timeout 0.1");
        let is_stopped =
            ["did not finish in 0.1 s", "cut a loop"].iter().any(|it| errors.contains(it));
        assert!(status == 1 && is_stopped, "{errors}");
    }
}

#[test]
fn exports_skip_the_targets_that_the_shader_mask_leaves_out() {
    let studio = Studio::new("gfx1010");
    let mut scene = studio.scene(&format!(
        "{PLACE}\nexp mrt0 v8, v8, v8, v8\nexp mrt1 v9, v9, v9, v9 done vm\ns_endpgm"
    ));
    for name in ["first", "second"] {
        scene["textures"][name] = scene["textures"]["out"].clone();
    }
    scene["passes"][0]["targets"] =
        json!([{"texture": "first"}, {"texture": "second"}, {"texture": "out"}]);
    scene["passes"][0]["fragment"]["registers"]["CB_SHADER_MASK"] = 0x30f.into();
    let results = studio.results(&scene, &["first", "second", "out"]);
    studio.check("first", &results[0], |x, _| [x; 4]);
    studio.check("second", &results[1], |_, _| CLEAR);
    studio.check("out", &results[2], |_, y| [y, y, 0, 1]);
}

/// With a varying at the sample, Vulkan's position is there too.
#[test]
fn the_position_stays_at_the_centre_unless_the_sample_is_asked_for() {
    let studio = Studio::new("gfx900");
    let code = "v_interp_p1_f32 v4, v0, attr0.z\nv_interp_p2_f32 v4, v1, attr0.z\nv_fract_f32 v5, v2\nv_mul_f32 v6, v5, v5";
    let mut scene = studio.scene(&format!("{code}\n{END}"));
    scene["textures"]["out"]["format"] = "rgba32_float".into();
    scene["textures"]["samples"] = json!({"format": "rgba32_float", "size": [8, 8], "samples": 4});
    scene["passes"][0]["targets"] = json!([{"texture": "samples", "resolve": "out"}]);
    // The standard samples lie at 1, 3, 5 and 7 eighths.
    for (control, mean_square) in [(0, 0.25), (2 << 16, 84.0 / 256.0)] {
        let registers = &mut scene["passes"][0]["fragment"]["registers"];
        (registers["SPI_PS_INPUT_ENA"], registers["SPI_BARYC_CNTL"]) =
            (0x101.into(), control.into());
        studio.expect(&scene, |_, _| bits([0.5, 0.5, mean_square, 0.0]));
    }
}
