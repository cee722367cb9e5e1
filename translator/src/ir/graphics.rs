//! How the IR speaks of vertices, pixels and images.

use super::Atomic;
use crate::Interpolation;

/// Lanes in a block of two by two pixels: first the upper row, from the left.
pub(crate) const QUAD: u32 = 4;

/// A word that each vertex or pixel is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Given {
    VertexIndex,
    InstanceIndex,
    /// Not zero for a pixel that is shaded only for its neighbours' derivatives.
    IsHelper,
    IsFront,
    /// The covered samples.
    Coverage,
    /// One axis of `FragCoord`.
    Position(u8),
    /// A component of a vertex shader's parameter, at this pixel.
    Parameter(Component, Interpolation),
    /// The guest's I or J. It has no value, and serves only as an operand of an interpolation.
    Barycentric(Interpolation, u8),
    /// What a host's stage is not told. Code that needs it is refused.
    Missing(Missing),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Missing {
    PrimitiveId,
    UserRegister,
    PullModel,
    LineStipple,
    Ancillary,
}

/// One of the four components of something numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Component {
    pub of: u8,
    pub index: u8,
}

/// A word that a vertex or a pixel hands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Output {
    Position(u8),
    PointSize,
    ClipDistance(u8),
    CullDistance(u8),
    /// By its place among the stage's [`crate::Varying`]s.
    Varying(Component),
    Color(Component),
    Depth,
    SampleMask,
}

/// Where in its quad each invocation reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Neighbour {
    At(u8),
    /// Its own number, with these bits flipped.
    Across(u8),
}

/// An access to an image. Its operands are `Words`, apart from a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageAccess {
    /// Its place among the function's [`crate::ImageBinding`]s.
    pub image: u16,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    /// Takes the coordinates, the [`Extra`]s, and with gradients those along x and y.
    Sample(Sampling, Lod),
    /// Likewise, for one component of four texels of the first level.
    Gather(Sampling, u8),
    /// Takes the coordinates. Gives the level that would be read, and that before any clamp.
    QueryLod(Sampling),
    /// Takes the coordinates, and the level or the sample. All must be inside the image.
    Fetch,
    /// Takes the coordinates of a texel of a storage image.
    Read,
    /// Takes a condition, the coordinates and the texel.
    Write,
    /// Takes a condition, the coordinates and the operands. Gives the old word, or zero.
    Atomic(Atomic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sampling {
    /// Its place among the function's [`crate::SamplerBinding`]s.
    pub sampler: u16,
    pub compares: bool,
    pub has_offset: bool,
    pub has_least_lod: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lod {
    Implicit,
    Biased,
    Explicit,
    Gradients,
}

/// The words of a sampling's second operand.
#[derive(Clone, Copy)]
pub(crate) enum Extra {
    /// Or the bias.
    Lod,
    Reference,
    LeastLod,
    /// A signed number of texels for each axis, as [`Extra::offset`] places them.
    Offsets,
}

impl Extra {
    /// The first bit and the width of an axis's offset.
    pub fn offset(axis: u32) -> (u32, u32) {
        (8 * axis, 6)
    }
}

impl Action {
    pub fn writes(self) -> bool {
        matches!(self, Action::Write | Action::Atomic(_))
    }

    pub fn is_of_storage(self) -> bool {
        self.writes() || self == Action::Read
    }

    /// Whether it reads the coordinates of the whole quad.
    pub fn has_derivatives(self) -> bool {
        matches!(self, Action::Sample(_, Lod::Implicit | Lod::Biased) | Action::QueryLod(_))
    }

    pub fn sampling(self) -> Option<Sampling> {
        match self {
            Action::Sample(it, _) | Action::Gather(it, _) | Action::QueryLod(it) => Some(it),
            _ => None,
        }
    }
}
