//! What `llc` makes of ordinary code: spills, constant tables, calls, and its registers.

use serde_json::json;

use crate::studio::{SCREEN, SCREEN_IR, Studio, TARGETS, bits, words};
use crate::support::devices;

/// The inputs before the position.
const PAIRS: &str = "<2 x float> %a, <2 x float> %b, <2 x float> %c, <3 x float> %d, <2 x float> %e, <2 x float> %f, <2 x float> %g, float %h";

/// Exports `%red`, which the body computes from the position.
fn pixel(body: &str) -> String {
    format!(
        "define amdgpu_ps void @pixel({PAIRS}, float %x, float %y, float %z) {{
entry:
  {body}
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %red, float 0.0, float 0.0, float 1.0, i1 true, i1 true)
  ret void
}}"
    )
}

#[track_caller]
fn expect_red(studio: &Studio, source: &str, flags: &[&str], red: impl Fn(u32, u32) -> f32) {
    let file = studio.llc(source, flags);
    studio.wavelift(&format!("render {file} --size 8x8 -o out.npy {}", devices()[1])).succeeds();
    let file = studio.read("out.npy");
    studio.check("the picture", &words(&file[file.len() - 8 * 8 * 16..]), |x, y| {
        bits([red(x, y), 0.0, 0.0, 1.0])
    });
}

/// Without optimization, EXEC waits in the lanes of a register, which is stored with all lanes on.
#[test]
fn each_lane_has_its_own_scratch_memory() {
    let branch = |name: &str, condition: &str, [then, other]: [&str; 2]| {
        format!(
            "%holds = {condition}\nbr i1 %holds, label %then, label %end\nthen:\nbr label %end\nend:
             {name} = phi float [{then}, %then], [{other}, %entry]"
        )
    };
    let vertex = SCREEN_IR.replace("  %twice", "entry:\n  %twice").replace(
        "%v = uitofp i32 %b to float",
        &branch("%v", "icmp eq i32 %id, 2", ["2.0", "0.0"]),
    );
    let source = vertex + &pixel(&branch("%red", "fcmp olt float %x, 3.0", ["2.0", "1.0"]));
    for (target, flags) in
        [("gfx700", &["-O0"][..]), ("gfx1030", &["-O0", "-mattr=+wavefrontsize32"])]
    {
        expect_red(&Studio::new(target), &source, flags, |x, _| if x < 3 { 2.0 } else { 1.0 });
    }
}

#[test]
fn constants_and_functions_are_found_by_their_absolute_addresses() {
    let body = "%index = fptoui float %x to i32
        %place = getelementptr float, ptr addrspace(4) @table, i32 %index
        %entry.value = load float, ptr addrspace(4) %place
        %doubled = call amdgpu_gfx float @double(float %entry.value)
        %red = call amdgpu_gfx float @add(float %doubled, float %y)";
    let source = format!(
        "{SCREEN_IR}
         @table = internal addrspace(4) constant [8 x float] [float 3.0, float 1.0, float 4.0, float 1.0, float 5.0, float 9.0, float 2.0, float 6.0]
         define internal amdgpu_gfx float @double(float %a) noinline {{\n%b = fadd float %a, %a\nret float %b\n}}
         define internal amdgpu_gfx float @add(float %a, float %b) noinline {{\n%c = fadd float %a, %b\nret float %c\n}}
         {}",
        pixel(body)
    );
    for studio in TARGETS.map(Studio::new) {
        expect_red(&studio, &source, &[], |x, y| {
            2.0 * [3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0][x as usize] + y as f32 + 0.5
        });
        let file = studio.llc(&source, &[]);
        studio
            .wavelift(&format!("render {file} --size 8x8 -o out.npy --without constants"))
            .succeeds();
        studio.wavelift(&format!("disasm {file}")).succeeds();
        studio
            .wavelift(&format!("translate {file} --stage fragment -o out.spv"))
            .fails(1, &["ABS32", "render --dump"]);
    }
}

/// `llc` enables the sample's pair where a shader takes no other.
#[test]
fn the_depth_is_refused_only_to_a_shader_of_each_of_several_samples() {
    let studio = Studio::new("gfx900");
    let source = format!("{SCREEN_IR}{}", pixel("%red = fadd float %z, %z"));
    expect_red(&studio, &source, &[], |_, _| 1.0);
    let translate = format!("translate {} --stage fragment -o out.spv", studio.llc(&source, &[]));
    studio.wavelift(&translate).succeeds();

    let mut scene = studio.scene(
        "v_interp_p1_f32 v4, v0, attr0.z\nv_interp_p2_f32 v4, v1, attr0.z
         exp mrt0 v2, v4, v2, v4 done vm\ns_endpgm",
    );
    scene["textures"]["out"]["format"] = "rgba32_float".into();
    scene["passes"][0]["fragment"]["registers"]["SPI_PS_INPUT_ENA"] = 0x401.into();
    studio.expect(&scene, |_, _| bits([0.5; 4]));
    scene["textures"]["samples"] = json!({"format": "rgba32_float", "size": [8, 8], "samples": 4});
    scene["passes"][0]["targets"] = json!([{"texture": "samples", "resolve": "out"}]);
    studio.render(&scene, "").fails(1, &["Z or W at the pixel's centre"]);
}

#[test]
fn ids_that_the_compiler_has_not_enabled_are_asked_for() {
    let studio = Studio::new("gfx900");
    let source = "
        define amdgpu_cs void @main(<8 x i32> inreg %out, <3 x i32> inreg %group, <3 x i32> %item) {
          %x = extractelement <3 x i32> %group, i32 0
          %y = extractelement <3 x i32> %item, i32 1
          call void @llvm.amdgcn.image.store.2d(<4 x float> splat (float 1.0), i32 15, i32 %x, i32 %y, <8 x i32> %out, i32 0, i32 0)
          ret void
        }";
    let shader = json!({"file": studio.llc(source, &[]), "user_data": [{"image": {"texture": "out"}}], "block": [1, 8, 1]});
    let mut scene = studio.scene(SCREEN);
    (scene["passes"], scene["output"]) =
        (json!([{"compute": shader, "grid": [8, 1, 1]}]), "out".into());
    studio.render(&scene, "").fails(2, &["workgroup's id along x", "COMPUTE_PGM_RSRC2", "0x1380"]);
    scene["passes"][0]["compute"]["registers"] = json!({"COMPUTE_PGM_RSRC2": "0x1380"});
    studio.expect(&scene, |_, _| bits([1.0; 4]));
}
