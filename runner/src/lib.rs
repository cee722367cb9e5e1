//! Runs translated code on a Vulkan device, or on the interpreter.
//!
//! ```no_run
//! use wavelift_objects::CodeObject;
//! use wavelift_runner::{Argument, Device, DeviceOptions, Geometry, Image, Kernel, Launch};
//!
//! let object = CodeObject::parse(std::fs::read("copy.hsaco")?)?;
//! let image = Image::new(&object)?;
//! let kernel = Kernel::new(&image, &object.kernels()[0]);
//! let geometry = Geometry::new(&[1], &[64])?;
//! let arguments = vec![Argument::Buffer(vec![0; 256]), Argument::Buffer(vec![7; 256])];
//! let mut bound = kernel.bind(&geometry, arguments)?;
//!
//! let device = Device::open(None, DeviceOptions::default())?;
//! let mut shader = device.prepare(image.words(), &bound.layout)?;
//! shader.run(&mut bound.memory, &Launch::new(geometry.grid))?;
//! assert_eq!(bound.memory.bytes(bound.buffers[0].unwrap()), [7; 256]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod calibration;
mod comparison;
mod device;
#[doc(hidden)]
pub mod draw;
mod error;
mod halt;
mod image;
mod kernel;
mod memory;
#[doc(hidden)]
pub mod scene;
#[allow(unsafe_code, reason = "every Vulkan call is unsafe")]
mod vulkan;

pub use cache::Cache;
pub use comparison::{ForeignShader, Loaded};
pub use device::{Device, DeviceOptions, Launch, Shader, trace};
pub use error::Error;
pub use halt::{halt, has_given_up};
pub use image::Image;
pub use kernel::{Argument, Bound, Geometry, Kernel};
pub use memory::{Buffer, Memory};
pub use vulkan::{Listing, has_validation_layer, list_devices, loader_version};
