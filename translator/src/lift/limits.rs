//! Bounds on the work that any code can cause. `docs/limits.md` compares them with real kernels.

use crate::Error;
use crate::ir::{Builder, Excess, Function, Op, Variables};

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    what: &'static str,
    pub most: usize,
}

pub(super) const INSTRUCTIONS: Limit = Limit { what: "reachable instructions", most: 1 << 19 };
pub(super) const CALL_DEPTH: Limit = Limit { what: "levels of calls", most: 1 << 8 };
pub(super) const CALL_STEPS: Limit = Limit { what: "steps in following its calls", most: 1 << 21 };
pub(super) const INLINED: Limit =
    Limit { what: "instructions with its calls inlined", most: 1 << 19 };
const BLOCKS: Limit = Limit { what: "blocks with its calls inlined", most: 1 << 17 };
const LOOP_STEPS: Limit = Limit { what: "steps in following its nested loops", most: 1 << 25 };

/// Each value that an edge passes counts as one.
pub(crate) const OPERATIONS: Limit =
    Limit { what: "operations with its calls inlined", most: 1 << 22 };

/// Far more than any device can bind to one stage.
pub(super) const BINDINGS: Limit = Limit { what: "views of images", most: 1 << 12 };

/// Checking or emulating one of these can take over a hundred others.
const COSTLY: Limit = Limit { what: "memory accesses and float operations", most: 1 << 17 };

impl Limit {
    fn passed(self) -> Error {
        Error::TooLarge { what: self.what, limit: self.most }
    }

    pub fn check(self, count: usize) -> Result<(), Error> {
        if count <= self.most { Ok(()) } else { Err(self.passed()) }
    }
}

/// Of a function that is still being built.
pub(super) fn check_size(function: &Function) -> Result<(), Error> {
    BLOCKS.check(function.block_count()).and_then(|()| OPERATIONS.check(function.value_count()))
}

pub(super) fn connect(variables: &Variables, ir: &Builder) -> Result<(), Error> {
    variables.connect_within(ir, LOOP_STEPS.most, OPERATIONS.most).map_err(|excess| match excess {
        Excess::Steps => LOOP_STEPS.passed(),
        Excess::Values => OPERATIONS.passed(),
    })
}

pub(super) fn check_cost(function: &Function) -> Result<(), Error> {
    if function.value_count() <= COSTLY.most {
        return Ok(());
    }
    let costly = function.values().filter(|(_, node)| match node.op {
        Op::Constant(_) | Op::Parameter(_) | Op::Same | Op::Bitcast | Op::Select => false,
        Op::Compound(_) | Op::Check(_) | Op::Shuffle(_) | Op::Image(_) => true,
        op => op.access().is_some() || node.ty.is_float(),
    });
    COSTLY.check(costly.count())
}
