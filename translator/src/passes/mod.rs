//! Transformations from IR to IR.

mod coherence;
mod emulate;
mod guard;
mod legalize;
mod masks;
mod narrow;
mod placement;
mod rebuild;
mod simplify;
mod uniformity;

pub(crate) use guard::guard;
pub(crate) use legalize::{count_passes, legalize};
pub(crate) use masks::masks_as_booleans;
pub(crate) use narrow::{Observes, narrow};
pub(crate) use placement::place_memory;
pub(crate) use simplify::simplify;
pub(crate) use uniformity::has_loose_barriers;
