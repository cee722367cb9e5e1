//! One row of meaning for each opcode, whatever its encoding and generation. They follow AMD's
//! published pseudocode, and results captured on cards where the two differ.

mod bits;
mod compare;
mod control;
mod convert;
mod division;
mod dots;
mod fast;
mod float;
mod graphics;
mod lanes;
mod memory;
mod packed;
mod refused;
mod scalar;
mod state;
mod sums;
mod vector;

pub(super) use self::lanes::named_lanes;
pub(crate) use self::memory::format_code;
use super::context::{Context, Lifted};
use super::generation::departure;
use crate::Reason;

/// Each gives `None` for an opcode that is not its own.
const GROUPS: [fn(&mut Context) -> Option<Lifted>; 15] = [
    fast::row,
    vector::row,
    graphics::row,
    scalar::row,
    float::row,
    control::row,
    memory::row,
    convert::row,
    lanes::row,
    division::row,
    packed::row,
    sums::row,
    dots::row,
    state::row,
    compare::row,
];

pub(super) fn lift(cx: &mut Context) -> Lifted {
    if let Some(why) = departure(cx.wave.layout.target, cx.instruction()) {
        return Err(Reason::NoMeaning(why));
    }
    GROUPS.iter().find_map(|row| row(cx)).unwrap_or_else(|| Err(refused::reason(cx.opcode)))
}
