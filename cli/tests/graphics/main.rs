//! Vertex and fragment shaders, and images.

mod arithmetic;
mod commands;
mod compiled;
mod constants;
mod images;
mod judge;
mod pixels;
mod refusals;
mod sampling;
mod scenes;
mod studio;
#[path = "../running/support.rs"]
#[allow(dead_code, reason = "the tests of kernels use the rest")]
mod support;
mod vertices;
