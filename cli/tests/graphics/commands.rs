//! `render`, `translate` and `census` on PAL code objects, and mistakes in scene files.

use serde_json::{Value, json};

use crate::studio::{SCREEN_IR, Studio, TARGETS, bits, words};
use crate::support::spirv_val;

/// Gives parameter 0, with its third component from a private array.
const GRADIENT: &str = "
define amdgpu_ps void @pixel(i32 inreg %table, i32 inreg %mask, <2 x float> %sample, <2 x float> %centre) {
  %i = extractelement <2 x float> %centre, i32 0
  %j = extractelement <2 x float> %centre, i32 1
  %u1 = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %mask)
  %u = call float @llvm.amdgcn.interp.p2(float %u1, float %j, i32 0, i32 0, i32 %mask)
  %v1 = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 0, i32 %mask)
  %v = call float @llvm.amdgcn.interp.p2(float %v1, float %j, i32 1, i32 0, i32 %mask)
  %array = alloca [2 x float], addrspace(5)
  %second = getelementptr float, ptr addrspace(5) %array, i32 1
  store volatile float 0.25, ptr addrspace(5) %array
  store volatile float 0.75, ptr addrspace(5) %second
  %is_low = fcmp ogt float %v, 0.5
  %place = select i1 %is_low, ptr addrspace(5) %second, ptr addrspace(5) %array
  %w = load volatile float, ptr addrspace(5) %place
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %u, float %v, float %w, float 1.0, i1 true, i1 true)
  ret void
}";

const TEXTURED: &str = "
define amdgpu_ps void @pixel(ptr addrspace(4) inreg %table, <4 x i32> inreg %sampler) {
  %place = getelementptr i8, ptr addrspace(4) %table, i32 64
  %image = load <8 x i32>, ptr addrspace(4) %place
  %red = call float @llvm.amdgcn.image.sample.lz.2d(i32 1, float 0.5, float 0.5, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %red, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}";

fn gradient(studio: &Studio) -> String {
    studio.llc(&format!("{SCREEN_IR}{GRADIENT}"), &[])
}

#[test]
fn a_code_object_is_drawn_with_y_downwards() {
    for studio in TARGETS.map(Studio::new) {
        studio
            .wavelift(&format!("render {} --vertices 3 --size 16x16 -o out.npy", gradient(&studio)))
            .succeeds();
        let file = studio.read("out.npy");
        let (header, data) = file.split_at(file.len() - 16 * 16 * 16);
        assert!(String::from_utf8_lossy(header).contains("(16,16,4,)"));
        let centre = |it: u32| (it as f32 + 0.5) / 16.0;
        studio.check("the picture", &words(data), |x, y| {
            bits([centre(x), centre(y), if y < 8 { 0.25 } else { 0.75 }, 1.0])
        });
    }
}

#[test]
fn the_manuals_examples_draw() {
    let studio = Studio::new("gfx900");
    let triangle = studio.llc(include_str!("../../../docs/triangle.ll"), &[]);
    let shaders = studio.llc(include_str!("../../../capi/examples/shaders.ll"), &[]);
    let (_, rest) = include_str!("../../../docs/scenes.md").split_once("```json").unwrap();
    studio.write("scene.json", rest.split_once("```").unwrap().0.replace("shaders.o", &shaders));
    studio.wavelift(&format!("render {triangle} -o triangle.png")).succeeds();
    studio.wavelift("render scene.json -o frame.png --save color=frame.bin").succeeds();
    // The centre is half red, a quarter green and a quarter blue, under the tint.
    let frame = studio.read("frame.bin");
    let centre = &frame[4 * (240 * 640 + 320)..][..4];
    assert!(centre.iter().zip([127, 51, 51, 255]).all(|(a, b)| a.abs_diff(b) <= 1), "{centre:?}");
    studio
        .wavelift(&format!("render {shaders} -o bare.png"))
        .fails(1, &["descriptors cannot be read", "a scene file gives"]);
}

#[test]
fn a_comparison_counts_pixels_and_marks_them() {
    let studio = Studio::new("gfx900");
    let render =
        |flags: &str| studio.wavelift(&format!("render {} --size 8x4 {flags}", gradient(&studio)));
    render("-o first.png").succeeds();
    render("-o first.npy --compare first.png").succeeds();
    let mut file = studio.read("first.npy");
    let green = file.len() - 16 * 8 * 4 + 16 * (2 * 8 + 5) + 4;
    file[green..][..4].copy_from_slice(&(0.625f32 + 3.0 / 255.0).to_le_bytes());
    studio.write("changed.npy", file);
    render("-o out.png --compare changed.npy --tolerance 3").succeeds();
    render("-o out.png --compare changed.npy --tolerance 2")
        .fails(1, &["1 of 32 pixels differ", "5,2:", "out.diff.png"]);
    let mut marks =
        png::Decoder::new(std::io::Cursor::new(studio.read("out.diff.png"))).read_info().unwrap();
    let mut pixels = [0; 4 * 32];
    marks.next_frame(&mut pixels).unwrap();
    assert_eq!(
        Vec::from_iter((0..32).filter(|at| pixels[4 * at..][..3] == [255, 0, 0])),
        [2 * 8 + 5]
    );
    render("-o first.png --compare first.png").fails(2, &["it is the reference"]);
    render("-o out.png --device cpu").fails(2, &["Vulkan"]);
}

#[test]
fn translate_takes_a_stage_and_reports_its_descriptors() {
    let studio = Studio::new("gfx900");
    let translate = |file: &str, flags: &str| {
        studio.wavelift(&format!("translate {file} -o out.spv --json {flags}"))
    };
    translate(&gradient(&studio), "").fails(2, &["--stage"]);
    for stage in ["vertex", "fragment"] {
        let report = translate(&gradient(&studio), &format!("--stage {stage}")).json();
        assert_eq!(
            report["varyings"],
            json!([{"parameter": 0, "interpolation": "PerspectiveCenter", "components": 2}])
        );
        spirv_val(&studio.path("out.spv"));
    }
    let (file, origin) = (
        studio.llc(TEXTURED, &[]),
        "byte 64 of the table whose address is from word 0 of the user data",
    );
    translate(&file, "").fails(2, &["needs 2 of --descriptor", origin, "word 2 of the user data"]);
    // Two dimensions of 8_8_8_8 UNORM, with XYZW.
    let report =
        translate(&file, "--descriptor 100,a00000,ffff,90000fac,0,0,0,0 --descriptor 0,0,0,0")
            .json();
    let (image, names) = (&report["descriptors"][0], |it: &Value| {
        Vec::from_iter(it["depends_on"].as_array().unwrap().iter().map(|it| it["name"].clone()))
    });
    assert_eq!(
        (&image["origin"], names(image)),
        (&json!(origin), vec![json!("FORMAT"), json!("TYPE")])
    );
    assert_eq!(names(&report["descriptors"][1]), ["FORCE_UNNORMALIZED"]);
    spirv_val(&studio.path("out.spv"));
}

#[test]
fn census_counts_each_shader() {
    let studio = Studio::new("gfx1010");
    let report = studio
        .wavelift(&format!(
            "census {} {} --spirv-val --json",
            gradient(&studio),
            studio.llc(TEXTURED, &[])
        ))
        .json();
    assert_eq!([&report["kernels"]["total"], &report["kernels"]["complete"]], [3, 3]);
}

#[test]
fn a_mistake_in_a_scene_is_named_with_its_place() {
    let studio = Studio::new("gfx900");
    let rows = [
        ("/version", json!(2), "its version is 2"),
        ("/textures/out/format", json!("rgba8"), "texture `out`: `rgba8` is no format"),
        ("/textures/out/size", json!([0, 8]), "each from 1 to"),
        ("/textures/out/size", json!([16384, 16384, 16384]), "more than the limit"),
        ("/passes/0/targets/0/texture", json!("oot"), "pass 1: `oot` is no texture; there are out"),
        ("/passes/0/targets/0", json!({"textures": "out"}), "unknown field `textures`"),
        ("/passes/0/fragment/file", json!("missing.o"), "the fragment shader: cannot read"),
        ("/passes/0/fragment/registers", json!({"SPI_PS_INPUT": 2}), "is no register that is read"),
        ("/passes/0/vertex/registers", json!({}), "PGM_RSRC1"),
        ("/passes/0/vertices", json!(-1), "line 1 column"),
    ];
    for (place, value, reason) in rows {
        let mut scene = studio.scene("s_endpgm");
        *scene.pointer_mut(place).unwrap() = value;
        studio.render(&scene, "").fails(2, &["scene.json", reason]);
    }
}

#[test]
fn a_scene_reads_the_same_as_windows_saves_it() {
    let studio = Studio::new("gfx900");
    let scene = studio.scene("exp mrt0 v2, v3, v2, v3 done vm\ns_endpgm");
    studio.render(&scene, "").succeeds();
    studio.write(
        "saved.JSON",
        format!("\u{feff}{scene:#}\n\n")
            .replace('\n', "\r\n")
            .replace("rgba32_uint", "RGBA32_UINT"),
    );
    studio.wavelift("render saved.JSON -o again.npy --compare picture.npy").succeeds();
}
