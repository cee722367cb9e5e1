//! Reads AMD GPU code objects, and the bundles, programs and libraries that carry them.
//!
//! A [`Container`] lists the code objects in a file without reading them. [`Entry::load`] gives
//! a [`CodeObject`], with its sections, symbols, [`Kernel`]s and metadata. The formats are those
//! of LLVM's "User Guide for AMDGPU Backend" and "Clang Offload Bundler".
//!
//! ```no_run
//! use wavelift_objects::Container;
//!
//! let library = Container::open("librocrand.so")?;
//! for entry in library.entries_for(&"gfx900".parse()?) {
//!     let object = entry.load()?;
//!     for kernel in object.kernels() {
//!         let arguments = object.metadata(kernel)?.explicit_arguments().count();
//!         println!("{} takes {arguments} arguments", kernel.name);
//!     }
//! }
//! # Ok::<(), wavelift_objects::Error>(())
//! ```
//!
//! Any bytes give a value or an [`Error`], within the bounds in [`limits`].

mod bundle;
mod code_object;
mod compressed;
mod container;
mod descriptor;
mod elf;
mod error;
mod image;
mod kernel;
pub mod limits;
mod metadata;
mod pal;
mod target;

pub use code_object::{Abi, CodeObject, Section, Symbol, SymbolKind};
pub use container::{Container, Entry};
pub use descriptor::{Denormals, Descriptor, FloatMode, Rounding, SystemSgpr, UserSgpr};
pub use error::{Error, Place};
pub use image::{MovableImage, Referent, Relocation, RelocationKind};
pub use kernel::Kernel;
pub use metadata::{Argument, ArgumentKind, Hidden, KernelMetadata};
pub use pal::{HardwareStage, Pipeline, Shader};
pub use target::TargetId;
