//! Checks counted loops before they start, so that their laps need no fuel and their accesses no
//! checks.
//!
//! The number of laps is only guessed. What makes it a bound is that the loop's own test, evaluated
//! for that lap, says to leave. An address that moves by a fixed stride is then inside throughout if
//! it is in the first lap and the last.

use rustc_hash::FxHashSet;

use super::Setting;
use super::bounds::{Bounds, Span};
use crate::Optimization;
use crate::ir::{BlockId, Builder, Edge, Flow, Function, Incoming, Op, Terminator, Type, Value};

/// A wave must look at the abort flag within seconds.
const MAX_LAPS: u32 = 1 << 22;

/// Operations to look through for one address or test.
const MAX_STEPS: u32 = 48;

pub(super) fn check_ahead(function: Function, setting: Setting) -> Function {
    let flow = Flow::of(&function);
    if !flow.has_loops() {
        return function;
    }
    let (incoming, homes) = (Incoming::of(&function, &flow.order), function.homes());
    let loops: Vec<_> = flow
        .order
        .iter()
        .filter_map(|&it| Loop::at(&function, &flow, &incoming, &homes, it))
        .collect();
    if !loops.iter().any(Loop::ends_on_a_comparison) {
        return function;
    }
    let (bounds, ir) = (Bounds::of(&function, &flow, setting), Builder::resume(function.clone()));
    for it in loops {
        it.check(&ir, &bounds, &flow);
    }
    super::sweep(ir.finish())
}

/// An innermost loop with one way in, and one way out at its end.
struct Loop<'a> {
    function: &'a Function,
    homes: &'a [Option<BlockId>],
    blocks: FxHashSet<BlockId>,
    header: BlockId,
    entry: (BlockId, &'a Edge),
    latch: (BlockId, &'a Edge),
}

impl<'a> Loop<'a> {
    fn at(
        function: &'a Function,
        flow: &Flow,
        incoming: &Incoming<'a>,
        homes: &'a [Option<BlockId>],
        header: BlockId,
    ) -> Option<Self> {
        let &[entry, latch] = incoming.edges(header) else { return None };
        if flow.leads_back(entry.0, header) || !flow.dominates(header, latch.0) {
            return None;
        }
        let (mut blocks, mut waiting) = (FxHashSet::from_iter([header]), vec![latch.0]);
        while let Some(block) = waiting.pop() {
            if blocks.insert(block) {
                let sources = &flow.predecessors[block.index()];
                waiting.extend(sources);
                if sources.iter().any(|&from| flow.leads_back(from, block)) {
                    return None;
                }
            }
        }
        let stays = |block: &BlockId| function[*block].successors().all(|it| blocks.contains(&it));
        let has_one_exit = blocks.iter().all(|block| stays(block) != (*block == latch.0));
        let follows_barrier = matches!(function[entry.0].terminator, Terminator::Barrier(_));
        (has_one_exit && !follows_barrier).then_some(Loop {
            function,
            homes,
            blocks,
            header,
            entry,
            latch,
        })
    }

    fn check(&self, ir: &Builder, bounds: &Bounds, flow: &Flow) {
        let ahead = ir.new_block();
        ir.switch_to(ahead);
        let Some((laps, ends)) = self.laps(ir) else { return };
        let mut blocks: Vec<_> =
            self.blocks.iter().filter(|&&it| flow.dominates(it, self.latch.0)).collect();
        blocks.sort();
        let checks = blocks.into_iter().flat_map(|&block| &self.function[block].body).copied();
        let mut strays = ir.bool(false);
        for span in bounds.spans(checks, u16::MAX.into()) {
            let Some(is_inside) = self.stays_inside(ir, bounds, &span, laps) else { continue };
            strays = ir.or(strays, ir.and(span.condition, ir.not(is_inside)));
            span.checks
                .iter()
                .for_each(|&(check, _)| ir.edit(|function| function.mark_done(check)));
        }
        let (lost, start) = (ir.new_block(), ir.new_block());
        ir.branch(ir.or(ir.not(ends), ir.any(strays)), lost, start);
        ir.switch_to(lost);
        ir.op(Op::Lose(Optimization::Loops), Type::Void, &[ir.bool(true)]);
        ir.terminate(Terminator::Stop);
        ir.switch_to(start);
        ir.op(Op::Spend, Type::Void, &[laps]);
        ir.jump(self.entry.1.clone());
        ir.switch_to(self.header);
        ir.op(Op::Prepaid, Type::Void, &[]);
        ir.edit(|function| {
            // Lowering may cut the block, and the mark belongs to its first part.
            function[self.header].body.rotate_right(1);
            let edges = function[self.entry.0].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == self.header).for_each(|edge| *edge = ahead.into());
        });
    }

    fn ends_on_a_comparison(&self) -> bool {
        let condition = self.function[self.latch.0].terminator.condition();
        let test =
            condition.map(|it| self.function.operands(it, Op::Not).map_or(it, |[test]| test));
        test.is_some_and(|it| matches!(self.function[it].op, Op::Equal | Op::Less | Op::LessSigned))
    }

    /// How often the loop repeats, and whether that is sure and few enough.
    fn laps(&self, ir: &Builder) -> Option<(Value, Value)> {
        let Terminator::Branch(condition, [taken, _]) = &self.function[self.latch.0].terminator
        else {
            return None;
        };
        let test = self.function.operands(*condition, Op::Not).map_or(*condition, |[test]| test);
        let (Op::Equal | Op::Less | Op::LessSigned, &[a, b]) =
            (self.function[test].op, self.function[test].arguments())
        else {
            return None;
        };
        let (counter, limit) = if self.is_invariant(a) { (b, a) } else { (a, b) };
        let word = |value| ir.resize(value, Type::U32);
        let stride = word(self.stride(ir, counter, &mut None, &mut { MAX_STEPS })?);
        let start = word(self.in_lap(ir, counter, ir.u32(0), &mut { MAX_STEPS })?);
        let limit = word(self.in_lap(ir, limit, ir.u32(0), &mut { MAX_STEPS })?);
        let leaves = |lap| {
            let holds = self.in_lap(ir, *condition, lap, &mut { 2 * MAX_STEPS })?;
            Some(if taken.target == self.header { ir.not(holds) } else { holds })
        };
        let falls = ir.lt_signed(stride, 0);
        let distance = ir.select(falls, ir.sub(start, limit), ir.sub(limit, start));
        let step = ir.select(falls, ir.neg(stride), stride);
        let whole = ir.div(distance, ir.select(ir.eq(step, 0), ir.u32(1), step));
        let laps =
            ir.select(leaves(ir.u32(0))?, ir.u32(0), ir.add(whole, ir.bit(ir.not(leaves(whole)?))));
        Some((laps, ir.and(leaves(laps)?, ir.lt(laps, MAX_LAPS))))
            .filter(|_| ir.lanes() == 1 || ir.is_uniform(laps))
    }

    fn stays_inside(
        &self,
        ir: &Builder,
        bounds: &Bounds,
        span: &Span,
        laps: Value,
    ) -> Option<Value> {
        if !self.is_invariant(span.condition) || span.alignment < span.extent.alignment.into() {
            return None;
        }
        let mut linear = Some(Linear { laps, holds: ir.bool(true) });
        let mut stride = self.stride(ir, span.base, &mut linear, &mut { MAX_STEPS })?;
        let first = span.first(ir, self.in_lap(ir, span.base, ir.u32(0), &mut { MAX_STEPS })?);
        let mut holds = linear?.holds;
        if ir.type_of(stride) == Type::U32 {
            stride = ir.sign_extend(stride);
        } else {
            // Then the whole way is too short to wrap.
            holds = ir.and(holds, ir.lt(ir.add(ir.high(stride), 256), 512));
        }
        let first = ir.resize(first, Type::U64);
        let last = ir.add(first, ir.mul(stride, ir.zero_extend(laps)));
        Some(
            [first, last]
                .into_iter()
                .fold(holds, |all, end| ir.and(all, bounds.contains(ir, span, end))),
        )
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value.index()].is_none_or(|home| !self.blocks.contains(&home))
    }

    /// For a parameter that each lap adds the same to, its first value and that step.
    fn counter(&self, ir: &Builder, value: Value, budget: &mut u32) -> Option<[Value; 2]> {
        let place = self.function[self.header].parameters.iter().position(|&it| it == value)?;
        let next = &self.function[self.latch.1.arguments[place]];
        let step = match (next.op, next.arguments()) {
            (Op::Add, &[a, b]) if a == value => self.fixed(ir, b, budget)?,
            (Op::Add, &[a, b]) if b == value => self.fixed(ir, a, budget)?,
            (Op::Sub, &[a, b]) if a == value => ir.neg(self.fixed(ir, b, budget)?),
            _ => return None,
        };
        Some([self.entry.1.arguments[place], step])
    }

    /// A value that is the same in every lap, computed ahead of the loop.
    fn fixed(&self, ir: &Builder, value: Value, budget: &mut u32) -> Option<Value> {
        self.ahead(ir, value, None, budget)
    }

    fn in_lap(&self, ir: &Builder, value: Value, lap: Value, budget: &mut u32) -> Option<Value> {
        self.ahead(ir, value, Some(lap), budget)
    }

    fn ahead(
        &self,
        ir: &Builder,
        value: Value,
        lap: Option<Value>,
        budget: &mut u32,
    ) -> Option<Value> {
        *budget = budget.checked_sub(1)?;
        let node = &self.function[value];
        match node.op {
            _ if self.is_invariant(value) => Some(value),
            Op::Parameter(_) => {
                let (lap, [first, step]) = (lap?, self.counter(ir, value, budget)?);
                Some(ir.add(first, ir.mul(step, ir.resize(lap, node.ty))))
            }
            op if op.is_integer_arithmetic() => {
                let operands = node.arguments().iter().map(|&it| self.ahead(ir, it, lap, budget));
                Some(ir.op(op, node.ty, &operands.collect::<Option<Vec<_>>>()?))
            }
            _ => None,
        }
    }

    /// What each lap adds to a value. `linear` collects what that depends on.
    fn stride(
        &self,
        ir: &Builder,
        value: Value,
        linear: &mut Option<Linear>,
        budget: &mut u32,
    ) -> Option<Value> {
        *budget = budget.checked_sub(1)?;
        let node = &self.function[value];
        let fixed = |value| self.fixed(ir, value, &mut { MAX_STEPS });
        let mut stride = |value| self.stride(ir, value, linear, budget);
        Some(match (node.op, node.arguments()) {
            _ if fixed(value).is_some() => ir.constant(node.ty, 0),
            (Op::Parameter(_), _) => self.counter(ir, value, budget)?[1],
            (Op::Add | Op::Sub, &[a, b]) => ir.op(node.op, node.ty, &[stride(a)?, stride(b)?]),
            (Op::Mul, &[a, b]) => match fixed(a) {
                Some(factor) => ir.mul(stride(b)?, factor),
                None => ir.mul(stride(a)?, fixed(b)?),
            },
            (Op::ShiftLeft, &[a, count]) => ir.shl(stride(a)?, fixed(count)?),
            (Op::Low, &[a]) => ir.low(stride(a)?),
            (Op::Pack, &[word, high]) => {
                let is_signed =
                    self.function.operands(high, Op::ShiftRightSigned) == Some([word, ir.u32(31)]);
                let step = ir.sign_extend(
                    stride(word).filter(|_| is_signed || ir.as_constant(high) == Some(0))?,
                );
                // An extended word moves evenly only while it does not wrap.
                if let Some(Linear { laps, holds }) = linear {
                    let first =
                        ir.extend(self.in_lap(ir, word, ir.u32(0), &mut { MAX_STEPS })?, is_signed);
                    let last = ir.add(first, ir.mul(step, ir.zero_extend(*laps)));
                    *holds = ir.and(*holds, ir.eq(last, ir.extend(ir.low(last), is_signed)));
                }
                step
            }
            _ => return None,
        })
    }
}

struct Linear {
    laps: Value,
    /// The value moves by its stride in each of those laps.
    holds: Value,
}
