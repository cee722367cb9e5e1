//! Translates AMD GPU machine code to SPIR-V, or interprets it. It needs no LLVM and no Vulkan.
//!
//! ```
//! use wavelift_translator::{Layout, Place, Profile, Register, Source, Target, translate};
//!
//! let words = [0x0200_0501, 0xbf81_0000]; // v_add_f32 v0, v1, v2; s_endpgm
//! let mut layout = Layout::new(Target::Gfx900);
//! layout.inputs.push((Register::Vector(1), Source::LaneData(0)));
//! layout.inputs.push((Register::Vector(2), Source::UserData(64)));
//! layout.outputs.push((Register::Vector(0), 65));
//! layout.places.parameters = Place::UniformBuffer { set: 1, binding: 0 };
//!
//! let module = translate(&words, &layout, &Profile::cautious(32))?;
//! // No lane looks at another, so each of the 64 is an invocation of its own.
//! assert_eq!((module.subgroups, module.subgroup_size), (64, 1));
//! # Ok::<(), wavelift_translator::Error>(())
//! ```
//!
//! Whatever is not modelled exactly is an [`Error`] that names the instruction and the reason.
//!
//! | To | See |
//! |---|---|
//! | Describe a device | [`Features`], [`Profile`] and [`calibration`] |
//! | Choose sets and bindings | [`Places`] and [`Module::bindings`] |
//! | Keep the guest's own addresses | [`Addressing`] |
//! | Dispatch, and learn how that ended | [`interface`] |
//! | Translate a vertex or a fragment shader | [`StageRegisters`] and [`Stage`] |
//! | Bind images and samplers | [`Survey`] and [`Module::images`] |
//! | Keep modules between runs | [`CacheKey`] |

mod analysis;
pub mod calibration;
mod descriptor;
mod fault;
mod image;
pub mod interface;
mod interpreter;
mod ir;
mod key;
mod layout;
mod lift;
mod mode;
mod numerics;
mod optimization;
mod passes;
mod places;
mod preamble;
mod profile;
mod program;
mod refusal;
mod spirv;
mod stage;
mod structure;
mod survey;
mod trace;
mod uniforms;

pub use image::{Dependency, ImageBinding, SamplerBinding, ViewType};
pub use key::{CacheKey, VERSION};
pub use layout::{
    Addressing, ConstantBlock, Layout, MAX_LDS_BYTES, MAX_SCRATCH_BYTES, MAX_WORKGROUP_SIZE,
    Mapping, Register, SeparateBuffers, Source, UnknownRegister,
};
pub use mode::{Mode, Precision};
pub use numerics::Rounding;
pub use optimization::{Optimization, Optimizations, UnknownOptimization};
pub use places::{Binding, Place, Places, Resource};
pub use preamble::{Constants, Guest, Unreadable};
pub use profile::{Features, Profile};
pub use program::{Program, translate};
pub use refusal::{Error, Reason, Refusal, Refused};
pub use spirv::{Module, Unsuited};
pub use stage::{
    Fragment, Interpolation, Number, Stage, StageKind, StageRegisters, Varying, Vertex,
};
pub use survey::{Descriptor, DescriptorKind, Origin, Survey};
pub use uniforms::Uniforms;
pub use wavelift_decoder::{Target, WaveSize};

// What wavelift's own tools need. It may change in any release.
#[doc(hidden)]
pub use {
    descriptor::buffer_descriptor,
    image::{Border, Dimension, Filter, Sampler, TexelFormat, View, Wrap},
    interpreter::{Dispatch, Interrupted},
    lift::census,
    trace::{Step, Trace},
};
