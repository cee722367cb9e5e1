//! Transformations from IR to IR.

mod arguments;
mod coherence;
mod emulate;
mod flushes;
mod helpers;
mod hoist;
mod lower;
mod masks;
mod narrow;
mod pairs;
mod placement;
mod prune;
mod quads;
mod rebuild;
mod selects;
mod sequences;
mod spread;
mod unavailable;

pub(crate) use self::emulate::estimate;
pub(crate) use self::flushes::spare_flushes;
pub(crate) use self::helpers::load_for_helpers;
pub(crate) use self::hoist::hoist;
pub(crate) use self::lower::{Executor, count_passes, lower};
pub(crate) use self::narrow::{Observes, narrow};
pub(crate) use self::placement::{MAX_ARRAY_BYTES, place_memory};
use self::prune::sweep;
pub(crate) use self::quads::{map_to_groups, without_helpers};
use self::rebuild::{Copy, Rewrite, rebuild, simplify};
pub(crate) use self::unavailable::follow_unavailable;
use crate::ir::{Builder, Function, Node, Value};
use crate::{Layout, Optimization};

/// The first passes over lifted code. Both need to see through its redundant parameters.
pub(crate) fn tidy(function: &Function, layout: &Layout) -> Function {
    simplify(&rebuild(function, &First { layout, masks: masks::Booleans::default() }))
}

struct First<'a> {
    layout: &'a Layout,
    masks: masks::Booleans,
}

impl Rewrite for First<'_> {
    fn node(&self, copy: &Copy, old: Value, node: Node) -> Value {
        match arguments::resolve(&copy.ir, self.layout, &node) {
            Some(argument) => argument,
            None if self.layout.applies(Optimization::Masks) => self.masks.node(copy, old, node),
            None => copy.ir.push(node),
        }
    }

    fn finish(&self, ir: &Builder) {
        self.masks.finish(ir);
    }
}

/// The passes that follow the choice of a mapping.
pub(crate) fn polish(mut function: Function, layout: &Layout) -> Function {
    if layout.applies(Optimization::Selects) {
        function = selects::drop_selects(function);
    }
    if layout.applies(Optimization::Pairs) {
        function = pairs::join_pairs(&sweep(function));
    }
    sweep(rebuild(&function, &()))
}
