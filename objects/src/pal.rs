//! The shaders of a PAL code object: "AMDPAL Code Object Metadata" in LLVM's guide.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::error::Error;
use crate::{Abi, CodeObject, SymbolKind, limits};

const WHAT: &str = "the PAL metadata";
/// The number of `VGT_SHADER_STAGES_EN`.
const STAGES_ENABLED: u32 = 0xa2d5;

/// A stage of the hardware's pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[non_exhaustive]
pub enum HardwareStage {
    /// Vertices before a tessellation.
    #[serde(rename = ".ls")]
    Ls,
    /// A tessellation's control.
    #[serde(rename = ".hs")]
    Hs,
    /// Vertices before a geometry shader.
    #[serde(rename = ".es")]
    Es,
    /// A geometry shader, or an NGG one.
    #[serde(rename = ".gs")]
    Gs,
    /// Vertices before the rasterizer.
    #[serde(rename = ".vs")]
    Vs,
    /// Pixels.
    #[serde(rename = ".ps")]
    Ps,
    /// Compute.
    #[serde(rename = ".cs")]
    Cs,
}

impl HardwareStage {
    /// Its bit in [`STAGES_ENABLED`], unless it is always there.
    fn enable(self) -> u32 {
        match self {
            HardwareStage::Ls => 0x1,
            HardwareStage::Hs => 0x4,
            HardwareStage::Es => 0x10,
            HardwareStage::Gs => 0x20,
            _ => 0,
        }
    }
}

/// The code of one stage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shader {
    /// Which.
    pub stage: HardwareStage,
    /// Its symbol.
    pub name: String,
    /// Its own instructions, as far as the symbol's size says.
    pub code: Range<u64>,
    /// For each lane.
    pub scratch_bytes: u32,
}

/// What a PAL code object holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pipeline {
    /// In the order of their stages.
    pub shaders: Vec<Shader>,
    /// The values of the hardware's registers, by their numbers. `VGT_SHADER_STAGES_EN` enables each
    /// stage that has a shader, which a compiler by itself does not see to.
    pub registers: BTreeMap<u32, u32>,
}

impl Pipeline {
    /// That of one stage.
    pub fn shader(&self, stage: HardwareStage) -> Option<&Shader> {
        self.shaders.iter().find(|it| it.stage == stage)
    }
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "amdpal.version", default)]
    version: (u32, u32),
    #[serde(rename = "amdpal.pipelines", default)]
    pipelines: Vec<Described>,
}

#[derive(Deserialize)]
struct Described {
    #[serde(rename = ".hardware_stages", default)]
    stages: BTreeMap<HardwareStage, Stage>,
    #[serde(rename = ".registers", default)]
    registers: BTreeMap<u32, u32>,
    #[serde(rename = ".graphics_registers")]
    named_registers: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Stage {
    #[serde(rename = ".entry_point")]
    entry: Option<String>,
    #[serde(rename = ".entry_point_symbol")]
    symbol: Option<String>,
    #[serde(rename = ".scratch_memory_size", default)]
    scratch_bytes: u32,
}

impl CodeObject {
    /// From the start of the first section of code to the end of the last.
    pub fn text(&self) -> Range<u64> {
        let all = self.sections().iter().filter(|it| it.executable).map(|it| it.addresses.clone());
        all.reduce(|first, last| first.start..last.end).unwrap_or_default()
    }

    /// The shaders and the registers of a PAL object. Any other has none.
    pub fn pipeline(&self) -> Result<Pipeline, Error> {
        let mut all = Pipeline::default();
        for (place, note) in self.notes.iter().filter(|_| self.abi() == Abi::Pal) {
            let mut reader = rmp_serde::Deserializer::from_read_ref(&note[..]);
            reader.set_max_depth(limits::METADATA_DEPTH);
            let Document { version: (major, _), pipelines } =
                Document::deserialize(&mut reader).map_err(|error| place.malformed(WHAT, error))?;
            if major > 2 || pipelines.iter().any(|it| it.named_registers.is_some()) {
                return Err(place.unsupported(format_args!(
                    "version 3 of {WHAT}, which names its registers' fields,"
                )));
            }
            // A linker leaves a note from each object.
            for Described { stages, registers, .. } in pipelines {
                for (number, value) in registers {
                    *all.registers.entry(number).or_default() |= value;
                }
                for (stage, it) in stages {
                    let shader =
                        self.shader(stage, it).map_err(|why| place.malformed(WHAT, why))?;
                    all.shaders.extend(shader);
                }
            }
        }
        for shader in all.shaders.iter().filter(|it| it.stage.enable() != 0) {
            *all.registers.entry(STAGES_ENABLED).or_default() |= shader.stage.enable();
        }
        all.shaders.sort_by_key(|it| it.stage);
        match all.shaders.windows(2).find(|pair| pair[0].stage == pair[1].stage) {
            Some(pair) => Err(self
                .place
                .malformed(WHAT, format_args!("it has two shaders for {:?}", pair[0].stage))),
            None => Ok(all),
        }
    }

    /// `None` for a stage that is described and has no code.
    fn shader(&self, stage: HardwareStage, it: Stage) -> Result<Option<Shader>, String> {
        let usual = format!("_amdgpu_{stage:?}_main").to_lowercase();
        let given = it.symbol.or(it.entry);
        let is_it = |symbol: &&crate::Symbol| {
            symbol.kind != SymbolKind::Data && symbol.name == *given.as_ref().unwrap_or(&usual)
        };
        let Some(symbol) = self.symbols().iter().find(is_it) else {
            return given.map_or(Ok(None), |name| Err(format!("there is no function {name:?}")));
        };
        let code = symbol.address..symbol.address.saturating_add(symbol.size);
        Ok(Some(Shader { stage, name: symbol.name.clone(), code, scratch_bytes: it.scratch_bytes }))
    }
}
