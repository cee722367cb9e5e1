//! `run`, `exec`, `translate`, `census` and `devices`, on the interpreter and on the best Vulkan
//! device. They need LLVM, a Vulkan driver, the validation layer and `spirv-val`.

mod cases;
mod census;
mod commands;
mod flow;
mod kernels;
mod launches;
mod memory;
mod quotients;
mod support;
mod sweep;
