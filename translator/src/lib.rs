//! Translates AMD GPU machine code to SPIR-V, or interprets it. It needs no LLVM and no Vulkan.
//!
//! ```
//! use wavelift_translator::{Layout, Profile, Register, Source, Target, translate};
//!
//! let words = [0x0200_0501, 0xbf81_0000]; // v_add_f32 v0, v1, v2; s_endpgm
//! let mut layout = Layout::new(Target::Gfx900);
//! layout.inputs.push((Register::Vector(1), Source::LaneData(0)));
//! layout.inputs.push((Register::Vector(2), Source::UserData(64)));
//! layout.outputs.push((Register::Vector(0), 65));
//!
//! let module = translate(&words, &layout, &Profile::cautious(32))?;
//! // No lane looks at another, so each of the 64 is an invocation of its own.
//! assert_eq!((module.subgroups, module.subgroup_size), (64, 1));
//! # Ok::<(), wavelift_translator::Error>(())
//! ```
//!
//! Whatever is not modelled exactly is an [`Error`] that names the instruction and the reason.
//! [`interface`] describes what the shader expects from its host.

mod analysis;
pub mod calibration;
mod descriptor;
mod fault;
pub mod interface;
mod interpreter;
mod ir;
mod layout;
mod lift;
mod mode;
mod numerics;
mod optimization;
mod passes;
mod profile;
mod program;
mod refusal;
mod spirv;
mod structure;
mod uniforms;

pub use interpreter::{Dispatch, Interrupted};
pub use layout::{
    ConstantBlock, Layout, MAX_LDS_BYTES, MAX_SCRATCH_BYTES, MAX_WORKGROUP_SIZE, Mapping, Register,
    SeparateBuffers, Source, UnknownRegister,
};
pub use lift::census;
pub use mode::{Mode, Precision};
pub use numerics::Rounding;
pub use optimization::{Optimization, Optimizations, UnknownOptimization};
pub use profile::{Denormals, Profile};
pub use program::{Program, translate};
pub use refusal::{Error, Reason, Refusal, Refused};
pub use spirv::{Module, Unsuited};
pub use uniforms::Uniforms;
pub use wavelift_decoder::{Target, WaveSize};
