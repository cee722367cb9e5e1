//! The hardware's registers that describe a stage, and the layout that they give.

use std::collections::BTreeMap;

use crate::{Error, Fragment, Layout, Stage, Target, Vertex, WaveSize};

const DISPATCH_INITIATOR: u32 = 0x2e00;
const THREADS: u32 = 0x2e07;
const TARGET_MASK: u32 = 0xa08f;
const INPUT_CONTROL: u32 = 0xa191;
const ATTRIBUTES: u32 = 32;
const INPUT_ENABLE: u32 = 0xa1b3;
const INPUT_ADDRESS: u32 = 0xa1b4;
const PIXEL_CONTROL: u32 = 0xa1b6;
const BARYCENTRIC_CONTROL: u32 = 0xa1b8;
const COLOR_FORMATS: u32 = 0xa1c5;
const DEPTH_CONTROL: u32 = 0xa203;
const OUT_CONTROL: u32 = 0xa207;
const STEP_RATE: u32 = 0xa2a8;
const STAGES: u32 = 0xa2d5;
const ALPHA_TO_MASK: u32 = 0xa2dc;

/// In the last: the stages of a tessellation, those of a geometry shader, and NGG.
const TESSELLATES: u32 = 0x7;
const HAS_GEOMETRY: u32 = 0x38;
const IS_NGG: u32 = 0x2000;

const NAMES: [(&str, u32); 21] = [
    ("SPI_SHADER_PGM_RSRC1_PS", StageKind::Fragment.resources()),
    ("SPI_SHADER_PGM_RSRC2_PS", StageKind::Fragment.resources() + 1),
    ("SPI_SHADER_PGM_RSRC1_VS", StageKind::Vertex.resources()),
    ("SPI_SHADER_PGM_RSRC2_VS", StageKind::Vertex.resources() + 1),
    ("COMPUTE_PGM_RSRC1", StageKind::Compute.resources()),
    ("COMPUTE_PGM_RSRC2", StageKind::Compute.resources() + 1),
    ("COMPUTE_DISPATCH_INITIATOR", DISPATCH_INITIATOR),
    ("COMPUTE_NUM_THREAD_X", THREADS),
    ("COMPUTE_NUM_THREAD_Y", THREADS + 1),
    ("COMPUTE_NUM_THREAD_Z", THREADS + 2),
    ("SPI_PS_INPUT_ENA", INPUT_ENABLE),
    ("SPI_PS_INPUT_ADDR", INPUT_ADDRESS),
    ("SPI_PS_IN_CONTROL", PIXEL_CONTROL),
    ("SPI_BARYC_CNTL", BARYCENTRIC_CONTROL),
    ("SPI_SHADER_COL_FORMAT", COLOR_FORMATS),
    ("CB_SHADER_MASK", TARGET_MASK),
    ("DB_ALPHA_TO_MASK", ALPHA_TO_MASK),
    ("DB_SHADER_CONTROL", DEPTH_CONTROL),
    ("PA_CL_VS_OUT_CNTL", OUT_CONTROL),
    ("VGT_INSTANCE_STEP_RATE_0", STEP_RATE),
    ("VGT_SHADER_STAGES_EN", STAGES),
];

/// The stages that are modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are Vulkan's")]
pub enum StageKind {
    Vertex,
    Fragment,
    Compute,
}

impl StageKind {
    /// For messages.
    pub fn name(self) -> &'static str {
        match self {
            StageKind::Vertex => "vertex",
            StageKind::Fragment => "fragment",
            StageKind::Compute => "compute",
        }
    }

    /// The number of its `PGM_RSRC1`. The other follows.
    const fn resources(self) -> u32 {
        match self {
            StageKind::Vertex => 0x2c4a,
            StageKind::Fragment => 0x2c0a,
            StageKind::Compute => 0x2e12,
        }
    }
}

fn unmodelled(stages: u32) -> Error {
    Error::Unmodelled(String::from(match stages {
        _ if stages & IS_NGG != 0 => {
            "it has an NGG shader, which builds its own primitives; only the plain vertex stage is modelled"
        }
        _ if stages & TESSELLATES != 0 => {
            "it has a tessellation shader, whose patches pass through the LDS and the driver's rings; that is not modelled"
        }
        _ => {
            "it has a geometry shader, whose vertices pass through the driver's rings; that is not modelled"
        }
    }))
}

/// The values of the hardware's registers, by the numbers that PAL's metadata has: a register's byte
/// address over four. A later value replaces an earlier one. `docs/graphics.md` lists those that are
/// read; the rest are the state of a draw, which is the host's to apply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StageRegisters(BTreeMap<u32, u32>);

impl FromIterator<(u32, u32)> for StageRegisters {
    fn from_iter<T: IntoIterator<Item = (u32, u32)>>(pairs: T) -> Self {
        StageRegisters(pairs.into_iter().collect())
    }
}

impl StageRegisters {
    /// The number of one that is read, such as `SPI_PS_INPUT_ENA`.
    pub fn number(name: &str) -> Option<u32> {
        Self::names().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1)
    }

    /// The names of those that are read.
    #[doc(hidden)]
    pub fn names() -> impl Iterator<Item = (String, u32)> {
        let attributes =
            (0..ATTRIBUTES).map(|it| (format!("SPI_PS_INPUT_CNTL_{it}"), INPUT_CONTROL + it));
        NAMES.into_iter().map(|(name, number)| (name.to_owned(), number)).chain(attributes)
    }

    fn find(&self, number: u32) -> Option<u32> {
        self.0.get(&number).copied()
    }

    fn get(&self, number: u32) -> u32 {
        self.find(number).unwrap_or(0)
    }

    /// Whether they describe this stage's program at all.
    #[doc(hidden)]
    pub fn describe(&self, kind: StageKind) -> bool {
        self.find(kind.resources()).is_some()
    }

    /// The name of a format that holds all of a colour export, if the export is not dropped.
    #[doc(hidden)]
    pub fn color_format(&self, target: u32) -> Option<&'static str> {
        let Some(formats) = self.find(COLOR_FORMATS) else { return Some("rgba32_float") };
        match formats >> (4 * target) & 0xf {
            0 => None,
            4 => Some("rgba16_float"),
            5 => Some("rgba16_unorm"),
            6 => Some("rgba16_snorm"),
            7 => Some("rgba16_uint"),
            8 => Some("rgba16_sint"),
            _ => Some("rgba32_float"),
        }
    }

    /// The state that a stage's waves start in. Each user SGPR gets the word of the user data that has
    /// its number. No register gives the scratch memory's size, a fragment shader's targets or a vertex
    /// shader's varyings.
    pub fn layout(&self, target: Target, kind: StageKind) -> Result<Layout, Error> {
        let others = self.get(STAGES) & (TESSELLATES | HAS_GEOMETRY | IS_NGG);
        let (stage, (register, bit)) = match kind {
            StageKind::Vertex if others != 0 => return Err(unmodelled(others)),
            StageKind::Vertex => (Stage::Vertex(self.vertex()), (STAGES, 23)),
            StageKind::Fragment => (Stage::Fragment(self.fragment()), (PIXEL_CONTROL, 15)),
            StageKind::Compute => (Stage::Compute, (DISPATCH_INITIATOR, 15)),
        };
        let mut layout =
            Layout::for_stage(target, stage, [0, 1].map(|it| self.get(kind.resources() + it)))?;
        layout.wave =
            if self.get(register) >> bit & 1 != 0 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let threads = [0, 1, 2].map(|axis| self.find(THREADS + axis).map_or(1, |it| it & 0xffff));
        layout.workgroup_size = self.find(THREADS).map_or([layout.wave.lanes(), 1, 1], |_| threads);
        Ok(layout)
    }

    fn vertex(&self) -> Vertex {
        let mut vertex = Vertex::new(Vec::new());
        (vertex.out_control, vertex.step_rate) =
            (self.get(OUT_CONTROL), self.find(STEP_RATE).unwrap_or(1));
        vertex
    }

    fn fragment(&self) -> Fragment {
        let mut it = Fragment::new(self.get(INPUT_ENABLE));
        it.input_address = self.find(INPUT_ADDRESS).unwrap_or(it.input_enable);
        it.attributes =
            (0..ATTRIBUTES).map(|at| self.find(INPUT_CONTROL + at).unwrap_or(at)).collect();
        it.barycentric_control = self.get(BARYCENTRIC_CONTROL);
        (it.target_mask, it.alpha_to_mask) =
            (self.find(TARGET_MASK), self.get(ALPHA_TO_MASK) & 1 != 0);
        (it.color_formats, it.depth_control) = (self.find(COLOR_FORMATS), self.find(DEPTH_CONTROL));
        it
    }
}
