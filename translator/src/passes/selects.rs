//! Drops the part of a masked write that keeps the inactive lanes, where nobody reads those.

use crate::analysis::Demand;
use crate::ir::{Flow, Function, Op};

pub(crate) fn drop_selects(mut function: Function) -> Function {
    let flow = Flow::of(&function);
    let demand = Demand::of(&function, &flow);
    let values = flow.order.iter().flat_map(|&block| &function[block].body);
    let changes: Vec<_> = values.filter_map(|&it| Some((it, demand.stand_in(it)?))).collect();
    for (value, other) in changes {
        function.redefine(value, Op::Same, &[other]);
    }
    function
}
