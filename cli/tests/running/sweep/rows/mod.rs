//! What each opcode computes.

pub mod approximate;
pub mod compare;
pub mod convert;
pub mod division;
pub mod dot;
pub mod float;
pub mod integer;
pub mod scalar;
