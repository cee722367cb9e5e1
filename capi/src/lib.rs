//! The C interface of the translator. `include/wavelift.h` is generated from it, and its first
//! lines say what every function asks of its pointers.
//!
//! C has no enum that may hold a stranger's value, so choices are numbers, and each is checked.

#![allow(unsafe_code, reason = "every function takes pointers from C")]
#![allow(clippy::missing_safety_doc, reason = "the header states the rules once")]

mod boundary;
mod dispatch;
mod floats;
mod images;
mod layout;
mod module;
mod pal;
mod profile;
mod stage;
mod survey;

pub use boundary::*;
pub use dispatch::*;
pub use images::*;
pub use layout::*;
pub use module::*;
pub use pal::*;
pub use profile::*;
pub use stage::*;
pub use survey::*;
