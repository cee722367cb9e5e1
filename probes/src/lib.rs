//! Everything that starts an LLVM tool: discovery, probes and test builds.

mod batch;
pub mod compile;
mod discovery;
pub mod forms;
pub mod halt;
mod llvm_mc;
mod oracle;
pub mod shape;
pub mod syntax;
pub mod tools;
pub mod trial;
pub mod variants;

pub use batch::Failure;
pub use discovery::discover;
pub use llvm_mc::LlvmMc;
pub use oracle::{Answer, Encoded, Oracle, OracleError};
