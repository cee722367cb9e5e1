//! What can be told of a function without changing it. Each wants one that has been swept.

mod demand;
mod facts;
mod nesting;
mod origins;
mod signals;
mod singles;
mod uniformity;

pub(crate) use demand::Demand;
pub(crate) use facts::Facts;
pub(crate) use origins::{Origin, Origins};
pub(crate) use signals::waves_may_signal;
pub(crate) use singles::Singles;
pub(crate) use uniformity::{Uniformity, has_loose_barriers};

/// Passes over a function that an analysis may take to settle, before it assumes the worst. This
/// keeps its time linear.
const MAX_PASSES: usize = 8;
