//! Builds shaders from assembly and from LLVM's IR, and has the binary draw scenes with them.

use std::fs;
use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use wavelift_probes::compile::{Wave, assemble};
use wavelift_probes::tools::Tool;

use crate::judge::tools::{remembered, run};
use crate::support::{Finished, Folder, devices};

/// Those that have a vertex and a fragment stage, one for each generation that users have.
pub const TARGETS: [&str; 4] = ["gfx700", "gfx900", "gfx1010", "gfx1030"];

/// A `PGM_RSRC1` that keeps all denormals.
const RESOURCES: u32 = 0xf0 << 12 | 1 << 21;

/// `SPI_PS_INPUT_ENA`: the centre's I and J in `v[0:1]`, and the position in `v[2:3]`.
pub const INPUTS: u32 = 0x302;

/// A triangle over the whole target. Parameter 0 goes from 0,0 to 1,1 across it, and parameter 1 has
/// the vertex's number.
pub const SCREEN: &str = "
    v_lshlrev_b32 v1, 1, v0
    v_and_b32 v1, 2, v1
    v_and_b32 v2, 2, v0
    v_cvt_f32_u32 v1, v1
    v_cvt_f32_u32 v2, v2
    v_fma_f32 v3, v1, 2.0, -1.0
    v_fma_f32 v4, v2, 2.0, -1.0
    v_mov_b32 v5, 0.5
    v_mov_b32 v6, 1.0
    exp pos0 v3, v4, v5, v6 done
    exp param0 v1, v2, v5, v6
    exp param1 v0, v0, v0, v0
    s_endpgm";

/// The same in LLVM's IR, with only the first parameter.
pub const SCREEN_IR: &str = "
define amdgpu_vs void @vertex(i32 %id) {
  %twice = shl i32 %id, 1
  %a = and i32 %twice, 2
  %b = and i32 %id, 2
  %u = uitofp i32 %a to float
  %v = uitofp i32 %b to float
  %x = call float @llvm.fma.f32(float %u, float 2.0, float -1.0)
  %y = call float @llvm.fma.f32(float %v, float 2.0, float -1.0)
  call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %x, float %y, float 0.5, float 1.0, i1 true, i1 false)
  call void @llvm.amdgcn.exp.f32(i32 32, i32 15, float %u, float %v, float 0.5, float 1.0, i1 false, i1 false)
  ret void
}";

/// A folder of shaders for one target.
pub struct Studio {
    folder: Folder,
    pub target: &'static str,
}

impl Deref for Studio {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Studio {
    pub fn new(target: &'static str) -> Self {
        Studio { folder: Folder::new(), target }
    }

    fn adopt(&self, built: &Path) -> String {
        let name = format!("{}.o", built.file_name().unwrap().display());
        self.write(&name, fs::read(built).unwrap());
        name
    }

    /// The name of an object, for waves of 64.
    pub fn assemble(&self, text: &str) -> String {
        self.adopt(&remembered((text, self.target), |path| {
            fs::write(
                path,
                assemble(text, Path::new("shader.s"), self.target, Wave::Wave64).unwrap(),
            )
            .unwrap();
        }))
    }

    /// The name of a PAL code object.
    pub fn llc(&self, source: &str, flags: &[&str]) -> String {
        self.adopt(&remembered((source, self.target, flags), |path| {
            let llc =
                fs::canonicalize(Tool::Assembler.find().unwrap()).unwrap().with_file_name("llc");
            fs::write(path.with_extension("ll"), source).unwrap();
            let mut command = Command::new(llc);
            command.args([
                "-mtriple=amdgcn--amdpal",
                "-filetype=obj",
                &format!("-mcpu={}", self.target),
            ]);
            run(command.args(flags).arg(path.with_extension("ll")).arg("-o").arg(path));
        }))
    }

    pub fn vertex(&self, text: &str) -> Value {
        json!({"file": self.assemble(text), "registers": {"SPI_SHADER_PGM_RSRC1_VS": RESOURCES}})
    }

    pub fn fragment(&self, text: &str) -> Value {
        json!({"file": self.assemble(text), "registers": {"SPI_SHADER_PGM_RSRC1_PS": RESOURCES, "SPI_PS_INPUT_ENA": INPUTS}})
    }

    /// One pass of [`SCREEN`] and this fragment shader, into `out`, which has 8 by 8 texels of four words.
    pub fn scene(&self, fragment: &str) -> Value {
        json!({
            "version": 1,
            "target": self.target,
            "textures": {"out": {"format": "rgba32_uint", "size": [8, 8], "clear": [7, 7, 7, 7]}},
            "passes": [{"vertex": self.vertex(SCREEN), "fragment": self.fragment(fragment), "vertices": 3, "targets": [{"texture": "out"}]}],
        })
    }

    pub fn render(&self, scene: &Value, flags: &str) -> Finished {
        self.write("scene.json", scene.to_string());
        self.wavelift(&format!("render scene.json -o picture.npy {flags}"))
    }

    /// The words of some textures or buffers. The default mode has to agree with the plainest.
    #[track_caller]
    pub fn results(&self, scene: &Value, names: &[&str]) -> Vec<Vec<u32>> {
        let saves = String::from_iter(names.iter().map(|it| format!(" --save {it}={it}.bin")));
        let [first, second] = [devices()[1], "--strict --validate --mapping exact --without all"]
            .map(|flags| {
                self.render(scene, &format!("{flags}{saves}")).succeeds();
                Vec::from_iter(names.iter().map(|it| words(&self.read(&format!("{it}.bin")))))
            });
        assert_eq!(first, second, "the modes differ on {}", self.target);
        first
    }

    /// `expected` takes a column and a row of `out`.
    #[track_caller]
    pub fn expect(&self, scene: &Value, expected: impl Fn(u32, u32) -> [u32; 4]) {
        self.check("out", &self.results(scene, &["out"])[0], expected);
    }

    #[track_caller]
    pub fn check(&self, what: &str, got: &[u32], expected: impl Fn(u32, u32) -> [u32; 4]) {
        let side = (got.len() as u32 / 4).isqrt();
        for (at, got) in (0..).zip(got.as_chunks::<4>().0) {
            let (x, y) = (at % side, at / side);
            assert!(
                *got == expected(x, y),
                "{what} on {} at {x},{y}: {got:x?}, and not {:x?}",
                self.target,
                expected(x, y)
            );
        }
    }
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn bits(floats: [f32; 4]) -> [u32; 4] {
    floats.map(f32::to_bits)
}
