//! Machine code to IR.
//!
//! [`graph`] finds the reachable instructions. Each gets its meaning from one of the [`rows`],
//! which are written over the [`shapes`] that own what instructions share. Everything that an
//! instruction carries is read through its [`Context`], which refuses whatever is left unread.

mod access;
mod calls;
mod census;
mod context;
mod generation;
mod graph;
mod kind;
pub(crate) mod limits;
mod modes;
mod place;
mod resources;
mod route;
mod rows;
mod shapes;
mod stages;
mod wave;

use rustc_hash::FxHashMap;
use wavelift_decoder::Instruction;

use self::calls::{Point, Targets};
pub use self::census::census;
use self::context::{Context, Effect, Flow, Lifted};
pub(crate) use self::generation::{Formats, Generation, RangeRule};
use self::graph::{Graph, Offset};
use self::modes::Modes;
pub(crate) use self::resources::{Plan, Resources, Site, Tracing};
pub(crate) use self::rows::format_code;
use self::wave::{State, Wave};
use crate::interface::FaultKind;
use crate::ir::{BlockId, Function, Known, Source, Terminator, Value};
use crate::program::Summary;
use crate::{Error, Layout, Reason, Refusal, Refused, Survey};

/// A fault's report has room for offsets up to 1 GiB.
const MAX_WORDS: usize = 1 << 28;

/// With [`Tracing::Off`], it surveys the code first if that needs it.
pub(crate) fn lift(
    words: &[u32],
    layout: &Layout,
    tracing: Tracing,
) -> Result<(Function, Summary), Error> {
    let generation = check(layout)?;
    if words.len() > MAX_WORDS {
        return Err(Error::Layout(format!("the code is longer than {MAX_WORDS} words")));
    }
    let (mut graph, mut modes) = (Graph::new(words, layout), Modes::default());
    let targets = calls::resolve(&mut graph, layout)?;
    let is_needed = || !layout.descriptors.is_empty() || graph.has_images();
    let is_needed = matches!(tracing, Tracing::Off) && is_needed();
    let survey = is_needed.then(|| survey(words, layout)).transpose()?;
    let tracing = survey.as_ref().map_or(tracing, |it| Tracing::Known(&it.plan));
    loop {
        let mut wave = Wave::new(layout, generation, 16 * graph.instructions.len());
        wave.tracing = tracing;
        wave.named_lanes = rows::named_lanes(&graph);
        let mut lifter = Lifter {
            blocks: FxHashMap::default(),
            exit: wave.ir.new_block(),
            summary: Summary { instructions: graph.instructions.len(), ..Summary::default() },
            refusals: Vec::new(),
            graph: &graph,
            targets: &targets,
            modes: &mut modes,
            wave,
        };
        lifter.run();
        lifter.check_size()?;
        let Lifter { wave, mut summary, mut refusals, .. } = lifter;
        summary.resources = wave.resources.take();
        summary.has_whole_quads = wave.has_whole_quads.get();
        limits::BINDINGS
            .check(summary.resources.images.len().max(summary.resources.samplers.len()))?;
        if !refusals.is_empty() {
            refusals.sort_by_key(|refusal| refusal.offset);
            refusals.dedup_by_key(|refusal| refusal.offset);
            return Err(Refused { refusals, instructions: summary.instructions }.into());
        }
        let function = wave.finish()?;
        if modes.settle() {
            limits::check_cost(&function)?;
            return Ok((function, summary));
        }
    }
}

pub(crate) fn has_images(words: &[u32], layout: &Layout) -> bool {
    check(layout).is_ok() && words.len() <= MAX_WORDS && {
        let mut graph = Graph::new(words, layout);
        calls::resolve(&mut graph, layout).is_ok() && graph.has_images()
    }
}

fn survey(words: &[u32], layout: &Layout) -> Result<Survey, Error> {
    let survey = Survey::of(words, layout)?;
    match (survey.descriptors().len(), layout.descriptors.len()) {
        (used, given) if used == given => Ok(survey),
        (used, given) => Err(Error::Descriptors { used, given }),
    }
}

/// A refusal for what a later stage has found.
pub(crate) fn refusal(words: &[u32], layout: &Layout, offset: u32, reason: Reason) -> Refusal {
    let entry = Layout { entry: offset, ..layout.clone() };
    Graph::new(words, &entry).refusal(offset, reason)
}

fn check(layout: &Layout) -> Result<&'static Generation, Error> {
    let generation = Generation::of(layout.target).ok_or(Error::Target(layout.target))?;
    layout.check().map(|()| generation).map_err(Error::Layout)
}

struct Lifter<'a> {
    graph: &'a Graph<'a>,
    targets: &'a Targets,
    wave: Wave<'a>,
    modes: &'a mut Modes,
    blocks: FxHashMap<Point, BlockId>,
    exit: BlockId,
    summary: Summary,
    refusals: Vec<Refusal>,
}

impl Lifter<'_> {
    fn run(&mut self) {
        let (layout, entry) = (self.wave.layout, Point { copy: 0, offset: self.wave.layout.entry });
        self.wave.load_inputs();
        self.wave.report_step(None);
        match self.block_at(entry, Known::exactly(layout.mode.bits().into())) {
            Ok(first) => self.wave.ir.jump(first),
            Err(reason) => self.refuse(entry.offset, reason),
        }
        while let Some((leader, mut mode)) = self.modes.next_block() {
            self.wave.ir.switch_to(self.blocks[&leader]);
            self.wave.ir.reserve(64);
            self.wave.assume_mode(mode);
            let mut next = Some(leader.offset);
            while let Some(offset) = next.filter(|_| self.check_size().is_ok()) {
                next = self.instruction(Point { offset, ..leader }, &mut mode);
            }
        }
        self.wave.ir.credit(Source::NONE);
        self.wave.ir.switch_to(self.exit);
        self.wave.save_outputs();
        self.wave.end_stage();
    }

    /// Lifts one instruction, and gives the offset of the next if it is in the same block.
    fn instruction(&mut self, at: Point, mode: &mut Known) -> Option<Offset> {
        let instruction = match &self.graph.instructions[&at.offset] {
            Ok(instruction) => *instruction,
            Err(error) => {
                self.refuse(at.offset, Reason::Undecodable(error.to_string()));
                return None;
            }
        };
        self.wave.ir.credit(Source::at(at.offset));
        self.wave.copy.set(at.copy);
        let effect = self.meaning(at.offset, instruction, *mode);
        self.wave.report_step(Some(at.offset));
        if let Ok(effect) = &effect {
            *mode = effect.mode;
            let opcodes = [Instruction::opcode, Instruction::second_opcode];
            let halves = opcodes.into_iter().zip(effect.approximate_halves).filter(|it| it.1);
            let opcodes = halves.filter_map(|(opcode, _)| opcode(&instruction));
            self.summary.approximate.extend(opcodes.map(|opcode| opcode.name()));
        }
        let (following, target) = graph::successors(at.offset, &instruction);
        let is_inside = |next: &Offset| {
            self.graph.instructions.contains_key(next) && !self.graph.leaders.contains(next)
        };
        let within_block = following.filter(is_inside);
        // What follows a refused instruction is lifted too, to find the other refusals.
        let outcome = match within_block {
            Some(_) => effect.map(drop),
            None => {
                let mut block = |offset| self.block_at(Point { offset: offset?, ..at }, *mode).ok();
                let (following, target) = (block(following), block(target));
                let flow = effect.as_ref().map_or(Flow::Transfer(None), |effect| effect.flow);
                let left = self.leave_block(at, flow, *mode, [following, target]);
                effect.and(left)
            }
        };
        if let Err(reason) = outcome {
            self.refuse(at.offset, reason);
        }
        within_block
    }

    fn check_size(&self) -> Result<(), Error> {
        self.wave.ir.edit(|function| limits::check_size(function))
    }

    /// Where MODE is known only when the code runs, an instruction has a meaning for each value of
    /// the bits that it asks for, and branches choose among them.
    fn meaning(
        &self,
        at: Offset,
        instruction: Instruction<'static>,
        mode: Known,
    ) -> Lifted<Effect> {
        if mode.value().is_some() || !context::is_vector(&instruction) {
            return Context::lift(&self.wave, at, instruction, mode);
        }
        let ir = &self.wave.ir;
        let (before, after) = (ir.current(), ir.new_block());
        let (first, effect) = self.meanings(at, instruction, mode, after)?;
        ir.switch_to(before);
        ir.jump(first);
        ir.switch_to(after);
        self.wave.assume_mode(mode);
        Ok(Effect { mode, ..effect })
    }

    /// Blocks that run the instruction and lead to `after`. An attempt that meets an unknown bit
    /// is left unreachable.
    fn meanings(
        &self,
        at: Offset,
        instruction: Instruction<'static>,
        mode: Known,
        after: BlockId,
    ) -> Lifted<(BlockId, Effect)> {
        let (ir, attempt) = (&self.wave.ir, self.wave.ir.new_block());
        ir.switch_to(attempt);
        let effect = Context::lift(&self.wave, at, instruction, mode)?;
        let Some(bit) = effect.undecided else {
            ir.jump(after);
            return Ok((attempt, effect));
        };
        let given =
            |bits| self.meanings(at, instruction, mode.replace(bit, Known::exactly(bits)), after);
        let ((if_set, _), (if_clear, _), test) = (given(bit)?, given(0)?, ir.new_block());
        ir.switch_to(test);
        ir.branch(ir.ne(ir.and(self.wave.get(State::Mode), bit as u32), 0), if_set, if_clear);
        Ok((test, effect))
    }

    fn leave_block(
        &mut self,
        at: Point,
        flow: Flow,
        mode: Known,
        blocks: [Option<BlockId>; 2],
    ) -> Lifted {
        let (ir, [following, target]) =
            (&self.wave.ir, blocks.map(|it| it.ok_or(Reason::LeavesCode)));
        match flow {
            Flow::End => ir.jump(self.exit),
            Flow::Stop => ir.terminate(Terminator::Stop),
            Flow::Next => ir.jump(following?),
            Flow::Jump => ir.jump(target?),
            Flow::Branch(condition) => ir.branch(condition, target?, following?),
            Flow::Transfer(address) => self.transfer(at, address, mode)?,
        }
        Ok(())
    }

    /// Compares the address with each target but the last, which it has to be.
    fn transfer(&mut self, at: Point, address: Option<Value>, mode: Known) -> Lifted {
        let targets = self.targets.get(&at).and_then(|targets| targets.split_last());
        let (&last, others) = targets.ok_or(Reason::UnknownTarget)?;
        for &target in others {
            let (block, wave) = (self.block_at(target, mode)?, &self.wave);
            let is_it =
                wave.ir.eq(wave.code_address(target.offset), address.ok_or(Reason::UnknownTarget)?);
            let rest = wave.ir.new_block();
            wave.ir.branch(is_it, block, rest);
            wave.ir.switch_to(rest);
        }
        let (block, wave) = (self.block_at(last, mode)?, &self.wave);
        if let Some(address) = address {
            let is_unknown = wave.ir.ne(address, wave.code_address(last.offset));
            wave.ir.fault(
                (at.offset, FaultKind::Jump),
                is_unknown,
                wave.ir.sub(address, wave.code_address(0)),
            );
        }
        wave.ir.jump(block);
        Ok(())
    }

    /// The block for an edge that arrives in this mode.
    fn block_at(&mut self, point: Point, mode: Known) -> Lifted<BlockId> {
        if !self.graph.leaders.contains(&point.offset) {
            let ends = point.offset == self.graph.end() && self.wave.layout.open_ended;
            return if ends { Ok(self.exit) } else { Err(Reason::LeavesCode) };
        }
        self.modes.arrive(point, mode);
        Ok(*self.blocks.entry(point).or_insert_with(|| self.wave.ir.new_block()))
    }

    fn refuse(&mut self, offset: Offset, reason: Reason) {
        self.refusals.push(self.graph.refusal(offset, reason));
    }
}
