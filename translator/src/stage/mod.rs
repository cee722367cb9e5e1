//! Which stage of a pipeline code is for, and what its registers say of that.

mod fragment;
mod program;
mod registers;
mod vertex;

pub use self::fragment::Fragment;
pub(crate) use self::fragment::{Attribute, ColorFormat, Pixel};
pub use self::registers::{StageKind, StageRegisters};
pub use self::vertex::Vertex;
use crate::ir::QUAD;

/// The hardware stage that runs some code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// A kernel, or a compute shader.
    #[default]
    Compute,
    /// The VS stage, with no geometry or tessellation before it.
    Vertex(Vertex),
    /// The PS stage.
    Fragment(Fragment),
}

impl Stage {
    /// Which it is.
    pub fn kind(&self) -> StageKind {
        match self {
            Stage::Compute => StageKind::Compute,
            Stage::Vertex(_) => StageKind::Vertex,
            Stage::Fragment(_) => StageKind::Fragment,
        }
    }

    /// The lanes that have work in each wave. A card may start a wave with only one vertex or one
    /// quad, so translated code always does.
    pub(crate) fn lanes(&self) -> Option<u32> {
        match self {
            Stage::Compute => None,
            Stage::Vertex(_) => Some(1),
            Stage::Fragment(_) => Some(QUAD),
        }
    }

    pub(crate) fn is_graphics(&self) -> bool {
        *self != Stage::Compute
    }

    pub(crate) fn is_fragment(&self) -> bool {
        matches!(self, Stage::Fragment(_))
    }

    /// The error says what is wrong.
    pub(crate) fn check(&self) -> Result<(), String> {
        match self {
            Stage::Compute => Ok(()),
            Stage::Vertex(it) => it.check(),
            Stage::Fragment(it) => it.check(),
        }
    }
}

/// How a shader sees the components of a texel or of a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Number {
    /// As floats, which normalized formats give too.
    #[default]
    Float,
    /// As unsigned integers.
    Unsigned,
    /// As signed integers.
    Signed,
}

/// How a pixel's value follows from those of its primitive's vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are those of SPI_PS_INPUT_ENA")]
pub enum Interpolation {
    /// The bits of the provoking vertex.
    Flat,
    PerspectiveCenter,
    PerspectiveCentroid,
    PerspectiveSample,
    LinearCenter,
    LinearCentroid,
    LinearSample,
}

/// What passes from a vertex shader to a fragment shader at one location. A parameter that is
/// interpolated in two ways takes two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Varying {
    /// The number of the vertex shader's parameter export.
    pub parameter: u32,
    /// A flat one is a vector of unsigned integers, and any other one of floats.
    pub interpolation: Interpolation,
    /// How many of its components pass, from 1 to 4.
    pub components: u32,
}

impl Varying {
    /// With its fields in order.
    pub fn new(parameter: u32, interpolation: Interpolation, components: u32) -> Self {
        Varying { parameter, interpolation, components }
    }
}

/// Refuses the bits of a register that are not among `modelled`.
fn check_bits(name: &str, value: u32, modelled: u32) -> Result<(), String> {
    match value & !modelled {
        0 => Ok(()),
        others => Err(format!("the bits {others:#x} of {name} are not modelled")),
    }
}
