//! Machine code to IR.
//!
//! [`graph`] finds the reachable instructions. Each gets its meaning from one of the [`rows`],
//! which are written over the [`shapes`] that own what instructions share. Everything that an
//! instruction carries is read through its [`Context`], which refuses whatever is left unread.

mod census;
mod context;
mod generation;
mod graph;
mod guards;
mod kind;
mod modes;
mod place;
mod route;
mod rows;
mod shapes;
mod wave;

use std::collections::BTreeMap;

use wavelift_decoder::Instruction;

pub use self::census::census;
use self::context::{Context, Effect, Flow, Lifted};
pub(crate) use self::generation::Generation;
use self::graph::{Graph, Offset};
use self::modes::Modes;
use self::wave::{State, Wave};
use crate::ir::{BlockId, Function, Known};
use crate::program::Summary;
use crate::{Error, Layout, Reason, Refusal, Refused};

/// A hundred times the largest kernel that AMD's libraries ship.
const MAX_WORDS: usize = 1 << 22;

pub(crate) fn lift(words: &[u32], layout: &Layout) -> Result<(Function, Summary), Error> {
    let generation = check(layout)?;
    if words.len() > MAX_WORDS {
        return Err(Error::Layout(format!("the code is longer than {MAX_WORDS} words")));
    }
    let (graph, mut modes) = (Graph::explore(words, layout), Modes::default());
    loop {
        let wave = Wave::new(layout, generation);
        let mut lifter = Lifter {
            blocks: graph.leaders.iter().map(|&offset| (offset, wave.ir.new_block())).collect(),
            exit: wave.ir.new_block(),
            summary: Summary { instructions: graph.instructions.len(), ..Summary::default() },
            refusals: Vec::new(),
            graph: &graph,
            modes: &mut modes,
            wave,
        };
        lifter.run();
        let Lifter { wave, summary, mut refusals, .. } = lifter;
        if !refusals.is_empty() {
            refusals.sort_by_key(|refusal| refusal.offset);
            return Err(Refused { refusals, instructions: summary.instructions }.into());
        }
        let function = wave.finish();
        if modes.settle() {
            return Ok((function, summary));
        }
    }
}

fn check(layout: &Layout) -> Result<&'static Generation, Error> {
    let generation = Generation::of(layout.target).ok_or(Error::Target(layout.target))?;
    layout.check().map(|()| generation).map_err(Error::Layout)
}

struct Lifter<'a> {
    graph: &'a Graph<'a>,
    wave: Wave<'a>,
    modes: &'a mut Modes,
    blocks: BTreeMap<Offset, BlockId>,
    exit: BlockId,
    summary: Summary,
    refusals: Vec<Refusal>,
}

impl Lifter<'_> {
    fn run(&mut self) {
        self.modes.arrive(0, Known::exactly(self.wave.layout.mode.bits().into()));
        while let Some((leader, mut mode)) = self.modes.next_block() {
            let Some(&block) = self.blocks.get(&leader) else { continue };
            self.wave.ir.switch_to(block);
            self.wave.assume_mode(mode);
            let mut next = Some(leader);
            while let Some(offset) = next {
                next = self.instruction(offset, &mut mode);
            }
        }
        let ir = &self.wave.ir;
        ir.switch_to(self.exit);
        self.wave.save_outputs();
        self.wave.report_fault();

        let start = ir.new_block();
        ir.switch_to(BlockId::ENTRY);
        let is_stopped = if self.summary.loops { self.wave.is_stopped() } else { ir.bool(false) };
        ir.branch(is_stopped, self.exit, start);
        ir.switch_to(start);
        self.wave.load_inputs();
        match self.block_at(0) {
            Some(first) => ir.jump(first),
            None => self.refuse(0, Reason::LeavesCode),
        }
    }

    /// Lifts one instruction, and gives the offset of the next if it is in the same block.
    fn instruction(&mut self, offset: Offset, mode: &mut Known) -> Option<Offset> {
        let instruction = match &self.graph.instructions[&offset] {
            Ok(instruction) => *instruction,
            Err(error) => {
                self.refuse(offset, Reason::Undecodable(error.to_string()));
                return None;
            }
        };
        let (following, target) = graph::successors(offset, &instruction);
        let is_inside = |next: &Offset| {
            self.graph.instructions.contains_key(next) && !self.blocks.contains_key(next)
        };
        let within_block = following.filter(is_inside);
        let outcome = self.meaning(offset, instruction, *mode).and_then(|effect| {
            *mode = effect.mode;
            let opcode = instruction.opcode().filter(|_| effect.is_approximate);
            self.summary.approximate.extend(opcode.map(|opcode| opcode.name()));
            match effect.flow {
                Flow::Next if within_block.is_some() => Ok(()),
                flow => self.leave_block(offset, flow, following, target),
            }
        });
        if let Err(reason) = outcome {
            self.refuse(offset, reason);
        }
        if within_block.is_none() {
            [following, target].into_iter().flatten().for_each(|to| self.modes.arrive(to, *mode));
        }
        within_block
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
        from: Offset,
        flow: Flow,
        following: Option<Offset>,
        target: Option<Offset>,
    ) -> Result<(), Reason> {
        let mut edge = |to: Option<Offset>| {
            let to = to.ok_or(Reason::LeavesCode)?;
            let block = self.block_at(to).ok_or(Reason::LeavesCode)?;
            // Every cycle has an edge that does not lead forwards.
            self.summary.loops |= to <= from;
            Ok::<_, Reason>(if to <= from { self.wave.with_fuel(block, self.exit) } else { block })
        };
        match flow {
            Flow::End => self.wave.ir.jump(self.exit),
            Flow::Next => edge(following).map(|next| self.wave.ir.jump(next))?,
            Flow::Jump => edge(target).map(|target| self.wave.ir.jump(target))?,
            Flow::Branch(condition) => {
                let (taken, other) = (edge(target)?, edge(following)?);
                self.wave.ir.branch(condition, taken, other);
            }
        }
        Ok(())
    }

    fn block_at(&self, offset: Offset) -> Option<BlockId> {
        let ends = offset == self.graph.end() && self.wave.layout.open_ended;
        if ends { Some(self.exit) } else { self.blocks.get(&offset).copied() }
    }

    fn refuse(&mut self, offset: Offset, reason: Reason) {
        let (mnemonic, text) = match self.graph.instructions.get(&offset) {
            Some(Ok(instruction)) => (Some(instruction.mnemonic().into()), instruction.to_string()),
            Some(Err(_)) => (None, format!(".long {:#010x}", self.graph.word(offset))),
            None => (None, String::new()),
        };
        self.refusals.push(Refusal { offset, mnemonic, text, reason });
    }
}
