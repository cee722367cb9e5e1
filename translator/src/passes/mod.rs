//! Transformations from IR to IR.

mod emulate;
mod legalize;
mod rebuild;
mod simplify;

pub(crate) use legalize::{count_passes, legalize};
pub(crate) use simplify::simplify;
