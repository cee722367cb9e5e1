//! Gives every loop a way out. Vulkan cannot cancel a dispatch, so waves have to ask.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::Setting;
use super::ledger::{LAPS, Ledger};
use crate::Optimization;
use crate::interface::{FLAG, Parameter, Status, Word};
use crate::ir::{
    Access, BlockId, Builder, Edge, Flow, Function, Input, Sharing, Terminator, Type, Value,
};
use crate::passes::placement::adds_loops;

/// Backward branches between two looks at the abort flag, which may lie across a bus.
const LAPS_PER_POLL: u32 = 4096;

pub(super) struct Fuel<'a> {
    ledger: &'a Ledger,
    has_loops: bool,
    /// The driver ends every loop soon, and that has to be noticed.
    is_capped: bool,
    /// Without laps, a fault that makes a loop endless would pass for a cut loop.
    counts_laps: bool,
    /// The first of the invocations that only fill the last subgroup, if they have to be stopped.
    padding_from: Option<u32>,
    prepaid: RefCell<FxHashSet<BlockId>>,
    /// Blocks that end a wave which has nothing to report.
    silent: RefCell<Vec<BlockId>>,
}

impl<'a> Fuel<'a> {
    pub fn new(function: &Function, flow: &Flow, setting: Setting, ledger: &'a Ledger) -> Self {
        let Setting { profile, footprint, .. } = setting;
        let has_loops = flow.has_loops();
        // Placing memory may add loops of compare-and-swap.
        let may_loop = has_loops || footprint.has_loose_barriers || adds_loops(function);
        let is_capped = profile.cuts_loops && may_loop;
        let is_padded =
            function.lanes() == 1 && !footprint.waves.is_multiple_of(profile.subgroup_size);
        Fuel {
            ledger,
            has_loops,
            is_capped,
            counts_laps: !(profile.is_sure_to_cut_loops && setting.bets.has(Optimization::Bounds)),
            padding_from: (is_padded && is_capped).then_some(footprint.waves),
            prepaid: RefCell::default(),
            silent: RefCell::default(),
        }
    }

    pub fn is_silent(&self, block: BlockId) -> bool {
        self.silent.borrow().contains(&block)
    }

    pub fn start(&self, ir: &Builder) {
        // Once a wave has given up, the rest need not start. A stale answer only costs time.
        let hint = |address| ir.ne(ir.load(Access { sharing: Sharing::Hint, ..FLAG }, address), 0);
        let mut skips =
            if self.has_loops { hint(Word::Status.address(ir)) } else { ir.bool(false) };
        if self.has_loops && !self.counts_laps {
            let is_aborted = hint(Parameter::Abort.address(ir));
            self.ledger.note(ir, Status::STOPPED, is_aborted);
            skips = ir.or(skips, is_aborted);
        }
        // lavapipe runs those too, on zeros for all that they load, and their loops spend its budget.
        if let Some(workitems) = self.padding_from {
            self.silent
                .borrow_mut()
                .push(stop_if(ir, ir.not(ir.lt(ir.input(Input::Wave), workitems))));
        }
        if self.has_loops {
            let stop = stop_if(ir, skips);
            self.silent.borrow_mut().extend(self.counts_laps.then_some(stop));
        }
    }

    /// Gives whether it is time to poll.
    fn count(&self, ir: &Builder, laps: Value) -> Value {
        let laps = ir.add(self.ledger.state.get(ir, LAPS), laps);
        self.ledger.state.set(ir, LAPS, laps);
        ir.gt(laps, LAPS_PER_POLL - 1)
    }

    /// Stops if the host has asked for that, some wave has given up, or this one has failed.
    fn poll(&self, ir: &Builder) {
        let has_failed = self.ledger.has_failed(ir);
        self.ledger.state.set(ir, LAPS, ir.u32(0));
        let [abort, status] =
            [Parameter::Abort.address(ir), Word::Status.address(ir)].map(|it| ir.load(FLAG, it));
        let stop = stop_if(ir, ir.or(ir.ne(ir.or(abort, status), 0), has_failed));
        ir.in_block(stop, || self.ledger.note(ir, Status::STOPPED, ir.bool(true)));
    }

    pub fn spend(&self, ir: &Builder, laps: Value) {
        if self.counts_laps {
            self.ledger.end_block(ir);
            let (poll, onward) = (ir.new_block(), ir.new_block());
            ir.branch(self.count(ir, laps), poll, onward);
            ir.switch_to(poll);
            self.poll(ir);
            ir.jump(onward);
            ir.switch_to(onward);
        }
    }

    pub fn mark_prepaid(&self, ir: &Builder) {
        self.prepaid.borrow_mut().insert(ir.current());
    }

    /// Gives a way out to every loop that has not been paid for.
    pub fn meter(&self, ir: &Builder) {
        if !self.has_loops {
            return;
        }
        let flow = ir.edit(|function| Flow::of(function));
        // The rank of the last block so far that a loop leads back to.
        let mut last_header = 0;
        for &block in &flow.order {
            if flow.predecessors[block.index()].iter().any(|&from| flow.leads_back(from, block)) {
                last_header = flow.rank(block);
            }
            for index in 0..ir.edit(|function| function[block].terminator.edges().len()) {
                let terminator = ir.edit(|function| function[block].terminator.clone());
                let (edge, header) = (&terminator.edges()[index], terminator.edges()[index].target);
                // The blocks that are added here have no rank.
                if !flow.has(header)
                    || !flow.leads_back(block, header)
                    || self.prepaid.borrow().contains(&header)
                {
                    continue;
                }
                ir.switch_to(block);
                match (&terminator, &*flow.predecessors[header.index()]) {
                    _ if !self.counts_laps => self.keep_loop(ir, &flow, &terminator, index),
                    (Terminator::Branch(condition, edges), &[entry, _])
                        if flow.rank(header) == last_header
                            && flow.dominates(header, block)
                            && !flow.leads_back(entry, header)
                            && ir.edit(|it| it[entry].successors().any(|to| to == header))
                            && flow.has(edges[1 - index].target)
                            && !flow.leads_back(block, edges[1 - index].target) =>
                    {
                        let repeats = if index == 0 { *condition } else { ir.not(*condition) };
                        self.in_stretches(ir, entry, repeats, [edge, &edges[1 - index]]);
                    }
                    _ => {
                        let lap = self.lap(ir, edge);
                        ir.edit(|function| {
                            function[block].terminator.edges_mut()[index] = lap.into()
                        });
                    }
                }
            }
        }
    }

    /// A driver drops a loop that has no result, and the code after one that cannot end, and either way
    /// an endless loop would pass unnoticed. So the current block's edge back gets a condition that
    /// always holds, which the driver does not know, and the way out notes if it did not.
    fn keep_loop(&self, ir: &Builder, flow: &Flow, terminator: &Terminator, index: usize) {
        let (block, ended) = (ir.current(), ir.new_block());
        let leads_on = |edge: &Edge| flow.has(edge.target) && !flow.leads_back(block, edge.target);
        let repeats = match terminator {
            Terminator::Branch(condition, edges) if leads_on(&edges[1 - index]) => {
                ir.in_block(ended, || ir.jump(edges[1 - index].clone()));
                if index == 0 { *condition } else { ir.not(*condition) }
            }
            _ => {
                ir.in_block(ended, || ir.terminate(Terminator::Stop));
                let lap = ir.new_block();
                ir.edit(|function| function[block].terminator.edges_mut()[index] = lap.into());
                ir.switch_to(lap);
                ir.bool(true)
            }
        };
        let always = ir.eq(ir.input(Input::Zero), 0);
        ir.branch(ir.and(repeats, always), terminator.edges()[index].clone(), ended);
        ir.in_block(ended, || self.ledger.note(ir, Status::lost(Optimization::Bounds), repeats));
    }

    /// A block that stands for an edge which closes a loop.
    fn lap(&self, ir: &Builder, edge: &Edge) -> BlockId {
        let (count, poll) = (ir.new_block(), ir.new_block());
        ir.switch_to(count);
        ir.branch(self.count(ir, ir.u32(1)), poll, edge.clone());
        ir.switch_to(poll);
        self.poll(ir);
        ir.jump(edge.clone());
        count
    }

    /// Ends the current block, an innermost loop's last. The loop also ends when it is time to poll,
    /// and a new one around it starts it again. So its laps have no branch that they did not have.
    fn in_stretches(&self, ir: &Builder, entry: BlockId, repeats: Value, [back, exit]: [&Edge; 2]) {
        let [outer, ended, poll] = [(); 3].map(|()| ir.new_block());
        ir.branch(ir.and(repeats, ir.not(self.count(ir, ir.u32(1)))), back.clone(), ended);
        ir.switch_to(ended);
        ir.branch(repeats, poll, exit.clone());
        ir.switch_to(poll);
        self.poll(ir);
        ir.jump(Edge { target: outer, arguments: back.arguments.clone() });

        let parameters =
            ir.edit(|function| function[back.target].parameters[..back.arguments.len()].to_vec());
        let arguments = parameters.into_iter().map(|it| ir.declare(outer, ir.node(it))).collect();
        ir.switch_to(outer);
        ir.jump(Edge { target: back.target, arguments });
        ir.edit(|function| function.redirect(entry, back.target, outer));
    }

    /// A driver that caps loops gives each invocation one budget, and once that is spent leaves
    /// every loop after one pass. So a last short loop comes out wrong exactly when an earlier one
    /// may have.
    pub fn detect_cut_loops(&self, ir: &Builder) {
        const PASSES: u32 = 8;
        if self.is_capped {
            // The driver must not know the count, or it would unroll the loop.
            let sum = count_passes(ir, ir.add(ir.input(Input::Zero), PASSES));
            // A loop that is cut does not hand on what it has lost, which may be why it ran so long.
            let bits = if self.counts_laps {
                Status::LOOP_CUT
            } else {
                Status::lost(Optimization::Bounds)
            };
            self.ledger.note(ir, bits, ir.ne(sum, PASSES * (PASSES + 1) / 2));
        }
    }
}

/// Gives the block in which the wave stops, and goes on in another.
fn stop_if(ir: &Builder, condition: Value) -> BlockId {
    let (stop, onward) = (ir.new_block(), ir.new_block());
    ir.branch(condition, stop, onward);
    ir.in_block(stop, || ir.terminate(Terminator::Stop));
    ir.switch_to(onward);
    stop
}

/// Builds a loop that sums the numbers from `passes` down to one, and gives the sum.
pub(crate) fn count_passes(ir: &Builder, passes: Value) -> Value {
    let (body, after) = (ir.new_block(), ir.new_block());
    let [left, sum] = [(); 2].map(|()| ir.add_parameter(body, Type::U32));
    ir.jump(Edge { target: body, arguments: vec![passes, ir.u32(0)] });
    ir.switch_to(body);
    let (left, sum) = (ir.sub(left, 1), ir.add(sum, left));
    ir.branch(ir.eq(left, 0), after, Edge { target: body, arguments: vec![left, sum] });
    ir.switch_to(after);
    sum
}
