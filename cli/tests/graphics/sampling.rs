//! Every sample and gather. LLVM places the operands, and the host works out which texel they lead to.

use serde_json::{Value, json};

use crate::studio::{SCREEN_IR, Studio, TARGETS, bits};
use crate::support::bytes;

const SIDE: i32 = 16;
const OFFSETS: [i32; 2] = [1, -2];

/// An intrinsic, by its name's suffixes.
#[derive(Clone)]
struct Variant {
    name: String,
    /// The types of the gradients and of the coordinates.
    types: [&'static str; 2],
}

/// A texel says where it is.
fn texel(level: i32, [x, y]: [i32; 2]) -> f32 {
    let size = SIDE >> level;
    (x.rem_euclid(size) + 16 * y.rem_euclid(size) + 256 * level) as f32 / 2048.0
}

impl Variant {
    fn has(&self, suffix: &str) -> bool {
        self.name.split('.').any(|it| it == suffix)
    }

    fn call(&self) -> String {
        let [gradient, plain] = self.types;
        let has_gradients = self.has("d") || self.has("cd");
        let operands = [
            (self.has("o"), format!("i32 {}", OFFSETS[0] & 63 | (OFFSETS[1] & 63) << 8)),
            (self.has("b"), format!("{plain} 1.0")),
            (self.has("c"), "float %reference".into()),
            (
                has_gradients,
                format!("{gradient} 0.0, {gradient} 0.25, {gradient} 0.0625, {gradient} 0.0"),
            ),
            (true, format!("{plain} %u.{plain}, {plain} %v.{plain}")),
            (self.has("l") || self.has("cl"), format!("{plain} 3.0")),
        ];
        let operands = Vec::from_iter(
            operands.into_iter().filter_map(|(is_there, it)| is_there.then_some(it)),
        );
        let (image, mask) = (
            if self.has("c") { "depths" } else { "colors" },
            if self.has("gather4") { 1 } else { 15 },
        );
        let sampler = if self.has("gather4") { "flat" } else { "deep" };
        let rest = format!("<8 x i32> %{image}, <4 x i32> %{sampler}, i1 false, i32 0, i32 0");
        format!(
            "call <4 x float> @llvm.amdgcn.image.{}.2d(i32 {mask}, {}, {rest})",
            self.name,
            operands.join(", ")
        )
    }

    /// A step of one pixel is two texels, so a quad takes level 1.
    fn expected(&self, x: u32, y: u32) -> [f32; 4] {
        let level = match () {
            _ if self.has("gather4") || self.has("lz") => 0,
            _ if self.has("l") || self.has("cl") => 3,
            _ if self.has("b") || self.has("d") || self.has("cd") => 2,
            _ => 1,
        };
        let [x0, y0] = [0, 1].map(|axis| {
            ((2 * [x, y][axis] as i32) >> level) + if self.has("o") { OFFSETS[axis] } else { 0 }
        });
        let reference = (x * 128 + y * 8) as f32 / 2048.0 + 1.0 / 4096.0;
        let read = |at| {
            if self.has("c") { f32::from(reference < texel(level, at)) } else { texel(level, at) }
        };
        match self.has("gather4") {
            true => [[x0, y0 + 1], [x0 + 1, y0 + 1], [x0 + 1, y0], [x0, y0]].map(read),
            false => [read([x0, y0]), 0.0, 0.0, 1.0],
        }
    }
}

fn variants(target: &str) -> Vec<Variant> {
    let levels = ["", ".cl", ".b", ".b.cl", ".l", ".lz", ".d", ".d.cl", ".cd", ".cd.cl"];
    let verbs =
        levels.iter().map(|it| ("sample", it)).chain(levels[..6].iter().map(|it| ("gather4", it)));
    let names = verbs.flat_map(|(verb, level)| {
        [("", ""), (".c", ""), ("", ".o"), (".c", ".o")]
            .map(|(c, o)| format!("{verb}{c}{level}{o}"))
    });
    let types: &[_] = match target {
        "gfx700" => &[["float"; 2]],
        "gfx900" => &[["float"; 2], ["half"; 2]],
        _ => &[["float"; 2], ["half"; 2], ["half", "float"], ["float", "half"]],
    };
    let all = names
        .flat_map(|name| types.iter().map(move |&types| Variant { name: name.clone(), types }));
    all.filter(|it| it.types[0] == it.types[1] || it.has("d") || it.has("cd")).collect()
}

/// Each variant has a target of its own.
fn source(variants: &[Variant]) -> String {
    let mut text = format!(
        "{SCREEN_IR}
define amdgpu_ps void @pixel(<8 x i32> inreg %colors, <8 x i32> inreg %depths, <4 x i32> inreg %deep, <4 x i32> inreg %flat,
    <2 x float> %p0, <2 x float> %p1, <2 x float> %p2, <3 x float> %p3, <2 x float> %p4, <2 x float> %p5, <2 x float> %p6,
    float %p7, float %x, float %y) {{
  %u.float = call float @llvm.fma.f32(float %x, float 0.125, float -0.015625)
  %v.float = call float @llvm.fma.f32(float %y, float 0.125, float -0.015625)
  %u.half = fptrunc float %u.float to half
  %v.half = fptrunc float %v.float to half
  %part = call float @llvm.fma.f32(float %x, float 0.0625, float -0.032958984375)
  %reference = call float @llvm.fma.f32(float %y, float 0.00390625, float %part)\n"
    );
    for (at, variant) in variants.iter().enumerate() {
        text += &format!("  %r{at} = {}\n", variant.call());
        (0..4).for_each(|it| {
            text += &format!("  %r{at}.{it} = extractelement <4 x float> %r{at}, i32 {it}\n")
        });
    }
    for at in 0..variants.len() {
        let words = [0, 1, 2, 3].map(|it| format!("float %r{at}.{it}")).join(", ");
        text += &format!(
            "  call void @llvm.amdgcn.exp.f32(i32 {at}, i32 15, {words}, i1 {0}, i1 {0})\n",
            at + 1 == variants.len()
        );
    }
    text + "  ret void\n}\n"
}

/// With the names of its targets.
fn scene(studio: &Studio, variants: &[Variant]) -> (Value, Vec<String>) {
    let levels = (0..5).flat_map(|level| {
        (0..(SIDE >> level).pow(2)).map(move |at| texel(level, [at, at / (SIDE >> level)]))
    });
    studio.write("texels", bytes(levels.map(f32::to_bits)));
    let texture =
        |format| json!({"format": format, "size": [SIDE, SIDE], "levels": 5, "file": "texels"});
    let mut scene = json!({"version": 1, "textures": {"colors": texture("r32_float"), "depths": texture("d32_float")}, "passes": []});
    let names =
        Vec::from_iter(variants.iter().map(|it| format!("{}.{}", it.name, it.types.join("."))));
    names.iter().for_each(|name| {
        scene["textures"][name] = json!({"format": "rgba32_float", "size": [SIDE, SIDE]})
    });
    for (variants, names) in variants.chunks(8).zip(names.chunks(8)) {
        let file = studio.llc(&source(variants), &[]);
        let samplers =
            [json!({"mip_filter": "nearest", "compare": "less"}), json!({"compare": "less"})];
        let user_data = json!([{"image": {"texture": "colors"}}, {"image": {"texture": "depths"}}, {"sampler": samplers[0]}, {"sampler": samplers[1]}]);
        let targets = Vec::from_iter(names.iter().map(|it| json!({"texture": it})));
        let pass = json!({"vertex": {"file": file}, "fragment": {"file": file, "user_data": user_data}, "vertices": 3, "targets": targets});
        scene["passes"].as_array_mut().unwrap().push(pass);
    }
    (scene, names)
}

fn check(studio: &Studio, variants: &[Variant]) {
    let (scene, names) = scene(studio, variants);
    let results = studio.results(&scene, &Vec::from_iter(names.iter().map(String::as_str)));
    for ((variant, name), got) in variants.iter().zip(&names).zip(results) {
        studio.check(name, &got, |x, y| bits(variant.expected(x, y)));
    }
}

#[test]
fn each_variant_reads_the_texel_that_its_operands_name() {
    for studio in TARGETS.map(Studio::new) {
        let (clamped, others): (Vec<_>, Vec<_>) =
            variants(studio.target).into_iter().partition(|it| it.has("cl") && it.has("sample"));
        check(&studio, &others);
        // Only some devices can clamp a level, and the others have to say so.
        match studio.render(&scene(&studio, &clamped).0, "") {
            finished if finished.status == 0 => check(&studio, &clamped),
            finished => finished.fails(1, &["needs shaderResourceMinLod"]),
        }
    }
}
