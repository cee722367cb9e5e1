//! Any text gives a frame or an error.

#![no_main]

use std::sync::Arc;

use serde_json::json;
use wavelift_objects::CodeObject;
use wavelift_runner::scene::{Files, Scene};

/// Larger buffers are legal, and only slow the fuzzer down.
const MAX_DIGITS: usize = 7;

fn seeds() -> Vec<Vec<u8>> {
    let image = json!({"texture": "cube", "type": "2d_array", "format": "r32_uint", "levels": [1, 2], "layers": [2, 5], "swizzle": "r01a"});
    let sampler = json!({
        "filter": "linear", "min_filter": "nearest", "mip_filter": "linear", "wrap": "border", "wrap_v": "clamp", "wrap_w": "mirror",
        "lods": [0, 4], "bias": -1.5, "anisotropy": 4, "compare": "less", "border": "white", "unnormalized": false,
    });
    let buffer =
        json!({"name": "data", "offset": 4, "stride": 8, "format": "rg16_float", "records": 3});
    let shader = |register: &str| {
        let user_data =
            json!([{"pointer": "table"}, {"pointer32": "data"}, "0x10", -1, {"scratch": 64}]);
        json!({"file": "code", "raw": true, "wave": 64, "registers": {register: "0xc0000"}, "user_data": user_data, "scratch": 16})
    };
    let [mut vertex, fragment, mut compute] =
        ["SPI_SHADER_PGM_RSRC1_VS", "SPI_SHADER_PGM_RSRC1_PS", "COMPUTE_PGM_RSRC1"].map(shader);
    (vertex["fetch"], compute["block"]) =
        (json!({"file": "code", "raw": true, "register": 2}), json!([8, 8, 1]));
    let scene = json!({
        "version": 1, "target": "gfx1010", "address_high": "0xffff8000", "output": "color",
        "textures": {
            "color": {"format": "rgba8_unorm", "size": [4, 4], "file": "64"},
            "samples": {"format": "rgba8_unorm", "size": [4, 4], "samples": 4, "clear": [0, 1]},
            "depth": {"format": "d32_float", "size": [4, 4], "samples": 4},
            "cube": {"format": "rgba8_srgb", "type": "cube", "size": [8, 8], "levels": 3, "layers": 12},
        },
        "buffers": {
            "data": [{"u8": [1]}, {"u16": [2]}, {"at": 8}, {"u32": [3]}, {"f16": [4]}, {"f32": [5]}, {"zeros": 6}, {"file": "7"}],
            "table": [{"image": image}, {"sampler": sampler}, {"buffer": buffer}],
        },
        "passes": [{"compute": compute, "grid": [1, 2, 3]}, {
            "vertex": vertex, "fragment": fragment, "vertices": 3, "instances": 2, "indices": {"buffer": "data", "bits": 16},
            "topology": "triangle_strip", "cull": "back", "front": "clockwise",
            "targets": [{"texture": "samples", "blend": ["one", "zero"], "resolve": "color"}],
            "depth": {"texture": "depth", "compare": "less", "write": false},
        }],
    });
    vec![scene.to_string().into()]
}

/// A file of data has as many bytes as its name says.
struct Imagined;

impl Files for Imagined {
    fn data(&self, name: &str) -> Result<Vec<u8>, String> {
        name.parse::<u16>().map(|size| vec![1; size.into()]).map_err(|error| error.to_string())
    }

    fn code(
        &self,
        name: &str,
        target: Option<&str>,
        _: bool,
        _: Option<u32>,
    ) -> Result<Arc<CodeObject>, String> {
        let target = target.unwrap_or("gfx700").parse().map_err(|_| "no such target")?;
        Ok(CodeObject::from_machine_code(name.as_bytes().to_vec(), target).into())
    }
}

libfuzzer_sys::fuzz_target!(init: wavelift_fuzz::sow(seeds), |input: &[u8]| {
    let is_huge = |digits: &[u8]| digits.len() > MAX_DIGITS && digits.len() < 10;
    if !input.split(|it| !it.is_ascii_digit()).any(is_huge)
        && let Ok(scene) = serde_json::from_slice::<Scene>(input)
        && let Err(error) = scene.build(&Imagined)
    {
        assert!(!error.to_string().is_empty());
    }
});
