//! Every scene. The shaders are in `glsl/`.

use serde_json::{Value, json};

use super::assets::{VERTEX, floats, knot, noise, tiles, waves};
use super::scene::Agreement::{self, Bits, Mostly, Step};
use super::scene::{Binding, Scene};

const COLOR: &str = "rgba8_unorm";
const WORDS: &str = "rgba32_uint";
const FLOATS: &str = "rgba32_float";

/// The compilers round a vertex's position differently, which can move an edge past a pixel's centre.
const EDGES: Agreement = Mostly(2, "an edge moves");
/// They round a comparison's operands differently too.
const TIES: Agreement = Mostly(5, "a comparison goes the other way");

fn linear() -> Value {
    json!({"filter": "linear", "mip_filter": "linear"})
}

fn random(seed: u64, format: &str, size: [u32; 2]) -> (Value, Vec<u8>) {
    let bytes = super::frames::format(format).bytes * size[0] * size[1];
    (json!({"format": format, "size": size}), noise(seed, bytes as usize))
}

impl Scene {
    fn color(self, agreement: Agreement) -> Self {
        self.result("color", COLOR, agreement)
    }

    /// A pass that draws the knot with a depth test.
    fn knot(mut self, source: &'static str, mut state: Value) -> Self {
        if !self.buffers.contains(&"knot") {
            let [vertices, indices] = knot();
            self = self
                .buffer("knot", vertices)
                .buffer("indices", indices)
                .blank("depth", json!({"format": "d32_float"}));
        }
        state["indices"] = json!({"buffer": "indices", "bits": 16});
        state.as_object_mut().unwrap().entry("depth").or_insert(json!({"texture": "depth"}));
        self.pass(source, state).attributes("knot", &VERTEX, false)
    }
}

fn targets(names: &[&str]) -> Value {
    json!({"targets": Vec::from_iter(names.iter().map(|it| json!({"texture": it})))})
}

/// What fills in a new scene.
type Fill = fn(Scene) -> Scene;

pub const SCENES: &[(&str, Fill)] = &[
    ("triangle", |it| it.color(Step).pass("triangle", json!({}))),
    ("hashes", |it| it.result("color", WORDS, Bits).pass("hashes", json!({}))),
    ("flat", |it| {
        it.result("color", WORDS, Bits).pass("flat", json!({"vertices": 18, "instances": 5}))
    }),
    ("mesh", |it| {
        it.color(EDGES)
            .texture("tiles", tiles())
            .knot("mesh", json!({"cull": "back"}))
            .sample("tiles", linear())
    }),
    ("mipmaps", |it| {
        let it = it.color(Step).texture("levels", waves("2d", &[128, 64], [1, 8]));
        it.pass("mipmaps", json!({"vertices": 4, "topology": "triangle_strip"}))
            .sample("levels", linear())
    }),
    ("cube", |it| {
        let it = it.color(EDGES).texture("sky", waves("cube", &[32, 32], [6, 1]));
        it.knot("cube", json!({})).sample("sky", json!({"filter": "linear", "wrap": "clamp"}))
    }),
    ("shadow", |it| {
        let it = it
            .color(TIES)
            .texture("tiles", tiles())
            .blank("shadow", json!({"format": "d32_float", "size": [256, 256]}));
        let it = it.knot("occluders", json!({"targets": [], "depth": {"texture": "shadow"}}));
        let comparing = json!({"filter": "linear", "wrap": "clamp", "compare": "less_equal"});
        it.knot("shadow", json!({})).sample("tiles", linear()).sample("shadow", comparing)
    }),
    ("alpha_test", |it| {
        let it = it.color(TIES).texture("leaves", waves("2d", &[32, 32], [1, 1]));
        it.knot("alpha_test", json!({})).sample("leaves", linear())
    }),
    ("targets", |it| {
        let it = it.color(Step).result("halves", "rgba16_float", Bits).result(
            "single",
            "r32_float",
            Bits,
        );
        let it = it
            .result("pair", "rg32_float", Bits)
            .result("shorts", "rgba16_uint", Bits)
            .result("signed", "rgba16_sint", Bits);
        let it = it.result("units", "rgba16_unorm", Step).result("words", "rgba32_sint", Bits);
        it.pass(
            "targets",
            targets(&["color", "halves", "single", "pair", "shorts", "signed", "units", "words"]),
        )
    }),
    ("march", |it| it.color(Mostly(10, "a ray takes one more step")).pass("march", json!({}))),
    ("mandelbrot", |it| it.result("color", WORDS, Bits).pass("mandelbrot", json!({}))),
    ("instances", |it| {
        let it = it
            .color(EDGES)
            .buffer("corners", floats([0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0]))
            .buffer("sprites", noise(1, 16 * 40));
        let it = it.pass(
            "instances",
            json!({"vertices": 4, "instances": 40, "topology": "triangle_strip"}),
        );
        let formats = ["rg16_snorm", "rgba8_unorm", "rgb10a2_unorm", "rg16_uint"];
        it.attributes("corners", &["rg32_float"], false).attributes("sprites", &formats, true)
    }),
    ("derivatives", |it| it.result("color", FLOATS, Bits).pass("derivatives", json!({}))),
    ("interpolation", |it| it.color(Step).pass("interpolation", json!({}))),
    ("centroid", |it| {
        let it = it.color(Step).blank("samples", json!({"format": COLOR, "samples": 4}));
        it.pass(
            "centroid",
            json!({"vertices": 48, "targets": [{"texture": "samples", "resolve": "color"}]}),
        )
    }),
    ("samples", |it| {
        let it = it
            .result("color", FLOATS, Bits)
            .blank("samples", json!({"format": FLOATS, "samples": 4}));
        let it = it.pass("coverage", json!({"vertices": 48, "targets": [{"texture": "samples"}]}));
        it.pass("samples", json!({})).sample("samples", json!({}))
    }),
    ("depth_export", |it| {
        let it = it.color(Bits).blank("depth", json!({"format": "d32_float"}));
        let mut it =
            it.pass("depth_export", json!({"instances": 3, "depth": {"texture": "depth"}}));
        it.results.push(("depth", Bits));
        it
    }),
    ("gather", |it| {
        let it = it.result("color", FLOATS, Bits).texture("noise", random(2, COLOR, [16, 32]));
        let depths = floats((0..256).map(|at| (at * 37 % 64) as f32 / 64.0));
        let it = it
            .texture("depths", (json!({"format": "d32_float", "size": [16, 16]}), depths))
            .result("compared", FLOATS, Bits);
        let it = it
            .result("offset", FLOATS, Bits)
            .pass("gather", targets(&["color", "compared", "offset"]));
        it.sample("noise", json!({"wrap": "mirror"}))
            .sample("depths", json!({"compare": "greater"}))
    }),
    ("volume", |it| {
        let it = it
            .color(Step)
            .texture("cloud", waves("3d", &[16, 8, 32], [1, 3]))
            .texture("ramp", waves("1d", &[64], [1, 1]));
        it.pass("volume", json!({})).sample("cloud", linear()).sample("ramp", linear())
    }),
    ("arrays", |it| {
        let it = it
            .color(Step)
            .texture("sheets", waves("2d_array", &[32, 16], [5, 2]))
            .texture("skies", waves("cube", &[16, 16], [18, 1]));
        let it = it.result("sky", COLOR, Step).pass("arrays", targets(&["color", "sky"]));
        let sheets = json!({"texture": "sheets", "layers": [1, 4], "swizzle": "bgr1"});
        it.bind(Binding::Sampled(sheets, linear()))
            .sample("skies", json!({"filter": "linear", "wrap": "clamp"}))
    }),
    ("gradients", |it| {
        let it = it
            .color(Step)
            .result("lods", FLOATS, Step)
            .texture("levels", waves("2d", &[64, 64], [1, 7]));
        it.pass("gradients", targets(&["color", "lods"])).sample("levels", linear())
    }),
    ("fetch", |it| {
        let it = it
            .result("color", WORDS, Bits)
            .result("sizes", "rgba32_sint", Bits)
            .texture("numbers", random(3, "rgba16_uint", [24, 10]));
        let it = it
            .texture("levels", waves("2d_array", &[40, 12], [3, 4]))
            .texture("cloud", waves("3d", &[8, 4, 16], [1, 2]));
        let levels = json!({"texture": "levels", "levels": [1, 3]});
        let it = it.pass("fetch", targets(&["color", "sizes"])).sample("numbers", json!({}));
        it.bind(Binding::Sampled(levels, json!({}))).sample("cloud", json!({}))
    }),
    ("blend", |it| {
        let target =
            json!({"texture": "color", "blend": ["source_alpha", "one_minus_source_alpha"]});
        it.result("color", FLOATS, Step).pass("blend", json!({"vertices": 48, "targets": [target]}))
    }),
    ("faces", |it| it.color(TIES).knot("faces", json!({})).out_control(1 << 22 | 0x101)),
    ("points", |it| {
        it.color(Step)
            .pass("points", json!({"vertices": 200, "topology": "points"}))
            .out_control(1 << 21 | 1 << 16)
    }),
    ("terrain", |it| {
        let it = it
            .color(EDGES)
            .texture("heights", random(4, COLOR, [16, 16]))
            .blank("depth", json!({"format": "d32_float"}));
        it.pass("terrain", json!({"vertices": 6 * 15 * 15, "depth": {"texture": "depth"}}))
            .sample("heights", json!({}))
    }),
    ("deferred", |it| {
        let it = it
            .color(EDGES)
            .blank("places", json!({"format": FLOATS}))
            .blank("normals", json!({"format": FLOATS}));
        let lights = floats(noise(5, 8 * 12).into_iter().map(|it| f32::from(it) / 255.0));
        let it = it.buffer("lights", lights).knot("surfaces", targets(&["places", "normals"]));
        it.pass("deferred", json!({}))
            .sample("places", json!({}))
            .sample("normals", json!({}))
            .bind(Binding::Storage("lights"))
    }),
    ("branches", |it| {
        let it = it.color(Step).texture("levels", waves("2d", &[64, 64], [1, 7]));
        it.pass("branches", json!({})).sample("levels", linear())
    }),
    ("blur", |it| {
        let it = it
            .result("color", "rgba8_uint", Bits)
            .texture("noise", random(6, "rgba8_uint", [64, 64]));
        it.dispatch("blur").image("noise").image("color")
    }),
    ("resample", |it| {
        let it = it.color(Step).texture("levels", waves("2d", &[64, 64], [1, 7]));
        it.dispatch("resample").sample("levels", linear()).image("color")
    }),
    ("histogram", |it| it.result("color", "r32_uint", Bits).dispatch("histogram").image("color")),
    ("overdraw", |it| {
        let it = it.result("counts", "r32_uint", Bits).color(Step);
        it.pass("overdraw", json!({"vertices": 48})).image("counts")
    }),
];
