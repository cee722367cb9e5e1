//! Loads, stores, atomics and queries in compute shaders, against the host's arithmetic.

use half::f16;
use serde_json::{Value, json};

use crate::judge::assets::noise;
use crate::studio::{Studio, bits, words};

const TARGETS: [&str; 6] = ["gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100"];

/// What an atomic makes of the old value and its operand.
type Change<T> = fn(T, T) -> T;

/// One wave, in which `%x` and `%y` go from 0 to 7. `body` has the descriptors `%image` and `%sampler`,
/// and defines the `<4 x float> %result` that goes to `out`.
fn scene(studio: &Studio, texture: Value, view: Value, body: &str) -> Value {
    let source = format!(
        "define amdgpu_cs void @main(ptr addrspace(4) inreg %table) {{
  %out = load <8 x i32>, ptr addrspace(4) %table
  %second = getelementptr i8, ptr addrspace(4) %table, i32 32
  %image = load <8 x i32>, ptr addrspace(4) %second
  %third = getelementptr i8, ptr addrspace(4) %table, i32 64
  %sampler = load <4 x i32>, ptr addrspace(4) %third
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %x = and i32 %lane, 7
  %y = lshr i32 %lane, 3
  {}
  call void @llvm.amdgcn.image.store.2d(<4 x float> %result, i32 15, i32 %x, i32 %y, <8 x i32> %out, i32 0, i32 0)
  ret void
}}",
        body.replace("$image", "<8 x i32> %image, i32 0, i32 0").replace("@image", "@llvm.amdgcn.image")
    );
    let mut view = view;
    view["texture"] = "image".into();
    let file = studio.llc(&source, &["-mattr=+wavefrontsize64"]);
    json!({
        "version": 1,
        "textures": {"out": {"format": "rgba32_uint", "size": [8, 8]}, "image": texture},
        "buffers": {"table": [{"image": {"texture": "out"}}, {"image": view}, {"sampler": {"mip_filter": "nearest", "wrap": "clamp"}}]},
        "passes": [{"compute": {"file": file, "user_data": [{"pointer": "table"}], "block": [64, 1, 1]}, "grid": [1, 1, 1]}],
        "output": "out",
    })
}

#[test]
fn a_load_takes_its_level_and_layer_and_gives_zeros_outside() {
    let texels = noise(1, 4 * 3 * (12 * 10 + 6 * 5 + 3 * 2));
    for studio in TARGETS.map(Studio::new) {
        studio.write("texels", &texels);
        let texture = json!({"format": "rgba8_uint", "size": [12, 10], "layers": 3, "levels": 3, "file": "texels"});
        let view = json!({"levels": [1, 2], "layers": [1, 2], "swizzle": "abgr"});
        let choose =
            "%layer = urem i32 %lane, 3\n%fifth = udiv i32 %lane, 5\n%level = urem i32 %fifth, 3";
        let mut loads = vec!["%result = call <4 x float> @image.load.mip.2darray(i32 15, i32 %x, i32 %y, i32 %layer, i32 %level, $image)".into()];
        if !["gfx700", "gfx803"].contains(&studio.target) {
            let short = String::from_iter(
                ["x", "y", "layer", "level"]
                    .map(|it| format!("%{it}.short = trunc i32 %{it} to i16\n")),
            );
            loads.push(short + "%result = call <4 x float> @image.load.mip.2darray(i32 15, i16 %x.short, i16 %y.short, i16 %layer.short, i16 %level.short, $image)");
        }
        for load in loads {
            studio.expect(
                &scene(&studio, texture.clone(), view.clone(), &format!("{choose}\n{load}")),
                |x, y| {
                    let (layer, level) = ((8 * y + x) % 3, (8 * y + x) / 5 % 3);
                    let (start, width, height) =
                        [(360, 6, 5), (450, 3, 2), (0, 0, 0)][level as usize];
                    let at = start + ((layer + 1) * height + y) * width + x;
                    let is_inside = x < width && y < height && layer < 2;
                    [3, 2, 1, 0]
                        .map(|it| if is_inside { texels[4 * at as usize + it].into() } else { 0 })
                },
            );
        }
    }
}

#[test]
fn halves_come_packed_or_one_to_a_register() {
    let texels = Vec::from_iter((0..256).map(|it| f16::from_f32(it as f32 / 8.0 - 9.0)));
    for studio in TARGETS[1..].iter().map(|it| Studio::new(it)) {
        studio.write("texels", Vec::from_iter(texels.iter().flat_map(|it| it.to_le_bytes())));
        let body = "%halves = call <3 x half> @image.load.2d(i32 13, i32 %x, i32 %y, $image)
                    %singles = fpext <3 x half> %halves to <3 x float>
                    %result = shufflevector <3 x float> %singles, <3 x float> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 3>";
        let texture = json!({"format": "rgba16_float", "size": [8, 8], "file": "texels"});
        studio.expect(&scene(&studio, texture, json!({}), body), |x, y| {
            let [red, blue, alpha] =
                [0, 2, 3].map(|it| texels[(32 * y + 4 * x + it) as usize].to_f32());
            bits([red, blue, alpha, 0.0])
        });
    }
}

#[test]
fn sizes_count_from_the_views_first_level() {
    for studio in TARGETS.map(Studio::new) {
        let texture = json!({"format": "r8_unorm", "size": [37, 5, 64], "levels": 6});
        let body = "%result = call <4 x float> @image.getresinfo.3d(i32 15, i32 %x, $image)";
        studio.expect(&scene(&studio, texture, json!({"levels": [1, 4]}), body), |level, _| {
            let [x, y, z] =
                [37u32, 5, 64].map(|it| if level < 4 { (it >> (level + 1)).max(1) } else { 0 });
            [x, y, z, 4]
        });
    }
}

#[test]
fn a_store_saturates_and_a_later_load_sees_it() {
    for studio in TARGETS.map(Studio::new) {
        let body = "%large = mul i32 %lane, 5
                    %negative = sub i32 0, %large
                    %first = insertelement <2 x i32> poison, i32 %large, i32 0
                    %both = insertelement <2 x i32> %first, i32 %negative, i32 1
                    %data = bitcast <2 x i32> %both to <2 x float>
                    call void @image.store.mip.2d(<2 x float> %data, i32 3, i32 %x, i32 %y, i32 1, $image)
                    %result = call <4 x float> @image.load.mip.2d(i32 15, i32 %y, i32 %x, i32 1, $image)";
        let texture =
            json!({"format": "rgba8_sint", "size": [12, 16], "levels": 2, "clear": [9, 9, 9, 9]});
        studio.expect(&scene(&studio, texture, json!({}), body), |x, y| {
            let large = if y < 6 { 5 * (8 * x + y) as i32 } else { 0 };
            [large.min(127), (-large).max(-128), 0, 0].map(|it| it as u32)
        });
    }
}

#[test]
fn each_atomic_gives_the_old_word_and_leaves_the_new() {
    let kinds: [(&str, Change<u32>); 13] = [
        ("swap", |_, it| it),
        ("add", u32::wrapping_add),
        ("sub", u32::wrapping_sub),
        ("smin", |old, it| (old as i32).min(it as i32) as u32),
        ("umin", u32::min),
        ("smax", |old, it| (old as i32).max(it as i32) as u32),
        ("umax", u32::max),
        ("and", |old, it| old & it),
        ("or", |old, it| old | it),
        ("xor", |old, it| old ^ it),
        ("inc", |old, it| if old >= it { 0 } else { old + 1 }),
        ("dec", |old, it| if old == 0 || old > it { it } else { old - 1 }),
        ("cmpswap", |old, it| if old == 0 { it } else { old }),
    ];
    let mut texels = noise(2, 4 * 64 * kinds.len());
    texels.chunks_mut(20).for_each(|it| it[..4].fill(0));
    let (before, operand) = (words(&texels), |lane: u32| lane.wrapping_mul(0x9e37_79b9));
    let mut body = String::from("%operand = mul i32 %lane, 2654435769\n%sum0 = add i32 0, 0\n");
    for (row, (name, _)) in kinds.iter().enumerate() {
        let compared = if *name == "cmpswap" { "i32 0," } else { "" };
        body += &format!(
            "%old{row} = call i32 @image.atomic.{name}.2d(i32 %operand, {compared} i32 %lane, i32 {row}, $image)\n"
        );
        body += &format!("%sum{} = add i32 %sum{row}, %old{row}\n", row + 1);
    }
    body += "%words = insertelement <4 x i32> zeroinitializer, i32 %sum13, i32 0\n%result = bitcast <4 x i32> %words to <4 x float>";
    for studio in TARGETS.map(Studio::new) {
        studio.write("texels", &texels);
        let texture = json!({"format": "r32_uint", "size": [64, kinds.len()], "file": "texels"});
        let results = studio.results(&scene(&studio, texture, json!({}), &body), &["out", "image"]);
        let column = |lane: u32| before.iter().skip(lane as usize).step_by(64);
        studio.check("the old words", &results[0], |x, y| {
            [column(8 * y + x).fold(0, |sum, &it| it.wrapping_add(sum)), 0, 0, 0]
        });
        for (at, (&got, &old)) in results[1].iter().zip(&before).enumerate() {
            let (name, change) = kinds[at / 64];
            assert_eq!(
                got,
                change(old, operand(at as u32 % 64)),
                "{name} of {old:#x} on {}",
                studio.target
            );
        }
    }
}

/// Each four lanes are a quad, also in a compute shader.
#[test]
fn a_sample_takes_its_level_from_the_neighbouring_lanes() {
    for studio in TARGETS.map(Studio::new) {
        studio.write(
            "texels",
            Vec::from_iter((0..5).flat_map(|level| vec![level; 256 >> (2 * level)])),
        );
        let body = "%odd = and i32 %lane, 1
                    %level = and i32 %y, 3
                    %texels = shl i32 %odd, %level
                    %step = uitofp i32 %texels to float
                    %u = fmul float %step, 0.0625
                    %result = call <4 x float> @image.sample.2d(i32 15, float %u, float 0.5, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)";
        let texture = json!({"format": "r8_uint", "size": [16, 16], "levels": 5, "file": "texels"});
        studio.expect(&scene(&studio, texture, json!({}), body), |_, y| [y & 3, 0, 0, 1]);
    }
}

#[test]
fn a_layer_that_cards_round_in_different_ways_is_a_fault() {
    let studio = Studio::new("gfx1100");
    studio.write("texels", [10, 11, 12]);
    let scene = |layer| {
        let rest = "<8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0";
        let body = format!(
            "%result = call <4 x float> @image.sample.lz.2darray(i32 15, float 0.5, float 0.5, float {layer}, {rest})"
        );
        scene(
            &studio,
            json!({"format": "r8_uint", "size": [1, 1], "layers": 3, "file": "texels"}),
            json!({}),
            &body,
        )
    };
    studio.expect(&scene("1.25"), |_, _| [11, 0, 0, 1]);
    studio.render(&scene("1.75"), "").fails(1, &["image_sample_lz", "beyond layer 1"]);
}

/// As [`scene`], in assembly for the opcodes that LLVM has no intrinsic for. `code` has the column and
/// the row in `v[1:2]` and the image in `s[8:15]`, and leaves its result in `v[4:7]`.
fn assembled(studio: &Studio, texture: Value, code: &str) -> Value {
    let code = format!(
        "v_and_b32 v1, 7, v0
         v_lshrrev_b32 v2, 3, v0
         {code}
         s_waitcnt vmcnt(0)
         image_store v[4:7], v[1:2], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm
         s_endpgm"
    );
    let user_data = json!([{"image": {"texture": "out"}}, {"image": {"texture": "image"}}]);
    let shader = json!({"file": studio.assemble(&code), "registers": {"COMPUTE_PGM_RSRC1": 0xf0000}, "user_data": user_data});
    json!({
        "version": 1,
        "textures": {"out": {"format": "rgba32_uint", "size": [8, 8]}, "image": texture},
        "passes": [{"compute": shader, "grid": [1, 1, 1]}],
        "output": "out",
    })
}

#[test]
fn packed_transfers_convert_nothing() {
    let (studio, texels) = (Studio::new("gfx1030"), noise(3, 80));
    studio.write("texels", &texels);
    let texture = json!({"format": "r8_unorm", "size": [8, 8], "levels": 2, "file": "texels"});
    let rest = "s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm";
    let loads = [("pck", "1:2"), ("pck_sgn", "1:2"), ("mip_pck", "1:3"), ("mip_pck_sgn", "1:3")];
    let loads = String::from_iter(
        (4..)
            .zip(loads)
            .map(|(to, (name, place))| format!("image_load_{name} v{to}, v[{place}], {rest}\n")),
    );
    studio.expect(
        &assembled(&studio, texture.clone(), &format!("v_mov_b32 v3, 1\n{loads}")),
        |x, y| {
            let (fine, coarse) = (
                texels[(8 * y + x) as usize],
                if x < 4 && y < 4 { texels[(64 + 4 * y + x) as usize] } else { 0 },
            );
            [fine.into(), fine as i8 as u32, coarse.into(), coarse as i8 as u32]
        },
    );
    for store in ["image_store_pck v8, v[1:2]", "image_store_mip_pck v8, v[1:3]"] {
        let scene = assembled(
            &studio,
            texture.clone(),
            &format!("v_mul_u32_u24 v8, 37, v0\n{store}, {rest}"),
        );
        assert_eq!(
            studio.results(&scene, &["image"])[0],
            words(&Vec::from_iter((0..64u8).map(|it| it.wrapping_mul(37))))
        );
    }
}

#[test]
fn float_atomics_compare_numbers() {
    let (studio, old) = (Studio::new("gfx1010"), |lane: u32| 24.0 - 0.5 * lane as f32);
    studio.write("texels", crate::support::bytes((0..64).map(|lane| old(lane).to_bits())));
    let kinds: [(&str, Change<f32>); 3] = [
        ("fmin v4, v[1:2], s[8:15] dmask:0x1", f32::min),
        ("fmax v4, v[1:2], s[8:15] dmask:0x1", f32::max),
        // The texel has the other zero.
        ("fcmpswap v[4:5], v[1:2], s[8:15] dmask:0x3", |old, it| if old == 0.0 { it } else { old }),
    ];
    for (operation, change) in kinds {
        let code = format!(
            "v_cvt_f32_u32 v4, v0\nv_sub_f32 v4, 4.0, v4\nv_mov_b32 v5, 0x80000000\nimage_atomic_{operation} dim:SQ_RSRC_IMG_2D unorm"
        );
        let scene = assembled(
            &studio,
            json!({"format": "r32_float", "size": [8, 8], "file": "texels"}),
            &code,
        );
        let expected = (0..64).map(|lane| change(old(lane), 4.0 - lane as f32).to_bits());
        assert_eq!(studio.results(&scene, &["image"])[0], Vec::from_iter(expected), "{operation}");
    }
}

#[test]
fn four_samples_of_one_component_come_at_once() {
    let studio = Studio::new("gfx1100");
    let texture =
        json!({"format": "rgba8_uint", "size": [5, 8], "samples": 4, "clear": [1, 2, 3, 4]});
    let code = "image_msaa_load v[4:7], v[1:3], s[8:15] dmask:0x4 dim:SQ_RSRC_IMG_2D_MSAA unorm";
    studio.expect(&assembled(&studio, texture, code), |x, _| [if x < 5 { 3 } else { 0 }; 4]);
}
