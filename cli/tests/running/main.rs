//! `run`, `exec`, `translate`, `census` and `devices`, on the interpreter and on the best Vulkan
//! device. They need LLVM, a Vulkan driver, the validation layer and `spirv-val`.

mod bets;
mod builds;
mod caches;
mod calls;
mod cases;
mod census;
mod commands;
mod compare;
mod confinement;
mod debugging;
mod flow;
mod job;
mod kernels;
mod launches;
mod mapping;
mod memory;
mod objects;
mod paging;
mod processors;
mod quotients;
mod random;
mod sequences;
mod spaces;
mod support;
mod sweep;
mod workgroups;
