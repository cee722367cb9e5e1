//! Seeded random code: OpenCL kernels against the host, and assembly under both mappings.

mod assembly;
mod grammar;
mod kernels;
mod source;
mod tree;
mod verdicts;
