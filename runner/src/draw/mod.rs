//! Frames: passes that draw or dispatch, and the textures and buffers that they share. This serves
//! wavelift's own tools, and may change in any release.

mod binding;
mod renderer;
mod space;
mod texels;

use std::ops::Range;
use std::sync::Arc;

use wavelift_objects::CodeObject;
pub use wavelift_translator::StageKind;
use wavelift_translator::{Dimension, Layout, Sampler, Target, TexelFormat, View};

pub use self::renderer::{Renderer, Translated};
pub use self::space::Space;
pub use self::texels::Texels;

/// Everything that a picture is made from.
#[derive(Clone, Debug)]
pub struct Frame {
    /// What the shaders are for.
    pub target: Target,
    /// The guest's memory.
    pub space: Space,
    /// Passes name them by their places.
    pub textures: Vec<Texture>,
    /// They run in turn.
    pub passes: Vec<Pass>,
}

/// An image on the device. It has an address of the guest's, for descriptors, but no bytes there.
#[derive(Clone, Debug)]
pub struct Texture {
    /// For messages.
    pub name: String,
    /// All of it.
    pub view: View,
    /// It holds depths, which a descriptor calls `r32_float` or `r16_unorm`.
    pub is_depth: bool,
    /// What a frame starts with.
    pub start: Contents,
}

/// What a texture starts with.
#[derive(Clone, Debug)]
pub enum Contents {
    /// One value in every texel.
    Clear([f64; 4]),
    /// Each level in turn, with its layers or slices, and their rows.
    Texels(Vec<u8>),
}

impl Texture {
    /// The size of a level.
    pub fn size(&self, level: u32) -> [u32; 3] {
        self.view.size.map(|size| (size >> level).max(1))
    }

    /// The bytes of a level, with all its layers.
    pub fn bytes(&self, level: u32) -> u64 {
        let ([width, height, depth], format) = (self.size(level), self.view.format);
        let [columns, rows] = [width, height].map(|size| size.div_ceil(format.block()));
        [columns, rows, depth, self.view.layers.end, format.bytes].map(u64::from).iter().product()
    }

    pub(crate) fn is_flat(&self) -> bool {
        matches!(self.view.dimension, Dimension::D2 | Dimension::D2Multisampled)
    }
}

/// A draw or a dispatch.
#[derive(Clone, Debug)]
pub struct Pass {
    /// A compute shader, or a vertex shader and then perhaps a fragment shader.
    pub shaders: Vec<Shader>,
    /// What they are started for.
    pub work: Work,
    /// What takes their place, for a comparison.
    pub foreign: Option<Foreign>,
}

/// What a pass does.
#[derive(Clone, Debug)]
pub enum Work {
    /// So many workgroups along each axis.
    Dispatch([u32; 3]),
    /// A draw.
    Draw(Draw),
}

/// The state of a draw. What is a number here is Vulkan's.
#[derive(Clone, Debug)]
pub struct Draw {
    /// Or indices.
    pub vertices: u32,
    /// How often they are drawn.
    pub instances: u32,
    /// The guest's addresses of the indices, and the bytes of each.
    pub indices: Option<(Range<u64>, u32)>,
    /// A `VkPrimitiveTopology`.
    pub topology: u32,
    /// `VkCullModeFlags`.
    pub cull: u32,
    /// Whether a front face is clockwise on the screen.
    pub is_clockwise: bool,
    /// In the order of their exports.
    pub targets: Vec<Attachment>,
    /// The texture, a `VkCompareOp`, and whether it is written.
    pub depth: Option<(usize, u32, bool)>,
}

/// A colour target.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// Its place in the frame.
    pub texture: usize,
    /// The `VkBlendFactor`s of the source and of the destination, which are added.
    pub blend: Option<[u32; 2]>,
    /// The texture that gets the mean of its samples.
    pub resolve: Option<usize>,
}

/// A guest's shader.
#[derive(Clone, Debug)]
pub struct Shader {
    /// Which it is.
    pub kind: StageKind,
    /// Where it is from, for messages.
    pub object: Arc<CodeObject>,
    /// That object as it is loaded, and then any fetch shader.
    pub words: Vec<u32>,
    /// The guest's address of the words.
    pub address: u64,
    /// As the registers give it. It does not yet know the other stage, the targets or the descriptors.
    pub layout: Layout,
    /// What its user SGPRs start with.
    pub user_data: Vec<u32>,
}

/// Shaders that did not come from the translator. The driver gets them unchecked.
#[derive(Clone, Debug)]
pub struct Foreign {
    /// The SPIR-V of each stage.
    pub stages: Vec<(StageKind, Vec<u32>)>,
    /// For the bindings of set 0.
    pub bindings: Vec<ForeignBinding>,
    /// For each location.
    pub attributes: Vec<Attribute>,
}

/// What a foreign shader has at a binding.
#[derive(Clone, Debug)]
pub enum ForeignBinding {
    /// A uniform buffer, at these addresses of the guest's.
    Uniform(Range<u64>),
    /// Likewise a storage buffer.
    Storage(Range<u64>),
    /// With a sampler a combined one, and otherwise a storage image.
    Image(View, Option<Sampler>),
}

/// A foreign vertex shader's input.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The guest's address of the first.
    pub address: u64,
    /// From one to the next, in bytes.
    pub stride: u32,
    /// Of each.
    pub format: TexelFormat,
    /// It advances with the instance, and not with the vertex.
    pub is_per_instance: bool,
}
