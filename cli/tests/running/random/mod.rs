//! Seeded random code: OpenCL kernels against the host, and assembly against its plainest translation.

mod assembly;
mod grammar;
mod kernels;
mod source;
mod tree;
mod verdicts;
