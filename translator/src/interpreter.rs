//! Runs the IR on the host, in the host's exact arithmetic. Workgroups run in order, and the waves
//! of each take turns.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use crate::interface::{Parameters, Status, Word};
use crate::ir::{
    Access, BlockId, Edge, Footprint, Function, Input, Op, Scope, Scopes, Sharing, Space,
    Terminator, Value, evaluate,
};
use crate::trace::{Step, Trace};
use crate::uniforms::Host;
use crate::{Optimization, Uniforms};

/// A dispatch for the interpreter.
#[derive(Debug)]
pub struct Dispatch<'a> {
    /// The push constants.
    pub parameters: Parameters,
    /// Workgroups along each axis.
    pub grid: [u32; 3],
    /// All the memory there is.
    pub memory: &'a mut [u8],
    /// The address of the memory's first byte.
    pub base: u64,
    /// When to give up. The interpreter needs no abort flag.
    pub deadline: Option<Instant>,
}

/// Why the interpreter stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Interrupted {
    /// The deadline passed.
    #[error("the deadline passed")]
    Deadline,
    /// An unchecked access left the memory.
    #[error("an unchecked access to {0:#x} is outside all memory")]
    WildAccess(u64),
    /// Whoever followed a wave has heard enough.
    #[error("the trace was ended")]
    Trace,
    /// It has no rasterizer and no images.
    #[error("vertices, pixels and images need a Vulkan device, and not the interpreter")]
    NeedsDevice,
}

/// Blocks that a wave runs before the next has its turn, since it may be waiting for that one.
const TURN: u32 = 1024;

pub(crate) fn run(
    function: &Function,
    footprint: &Footprint,
    uniforms: Option<&Uniforms>,
    dispatch: Dispatch,
    trace: Option<Trace>,
) -> Result<(), Interrupted> {
    let [width, height, depth] = dispatch.grid;
    let mut machine = Machine::new(function, footprint, dispatch, trace);
    if uniforms.is_some_and(|it| !it.are_aligned(&machine.host())) {
        let status = machine.status().ok_or(Interrupted::WildAccess(0))?;
        write(status, Status::lost(Optimization::Bounds).into());
        return Ok(());
    }
    machine.read_inputs();
    for z in 0..depth {
        for y in 0..height {
            for x in 0..width {
                machine.run_workgroup([x, y, z])?;
                let was_traced = machine.trace.as_ref().is_some_and(|it| it.workgroup == [x, y, z]);
                if was_traced || machine.has_stopped() {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}

/// A wave that has started.
#[derive(Clone)]
struct Wave {
    block: BlockId,
    cells: Vec<u64>,
    scratch: Vec<u8>,
    /// If it is the traced one, its step so far.
    step: Option<Step>,
}

enum Pause {
    Ended,
    AtBarrier,
    TurnOver,
}

struct Machine<'a, 't> {
    function: &'a Function,
    footprint: &'a Footprint,
    dispatch: Dispatch<'a>,
    trace: Option<Trace<'t>>,
    /// Where each value lies in a wave's cells: one cell for the wave, or one for each lane.
    places: Vec<Range<usize>>,
    inputs: Vec<(Value, Input)>,
    /// A wave with nothing but its constants.
    blank: Wave,
    /// Waves that have ended, for their memory.
    spare: Vec<Wave>,
    lds: Vec<u8>,
    /// An edge's arguments, read before any parameter is written.
    in_transit: Vec<u64>,
}

impl<'a, 't> Machine<'a, 't> {
    fn new(
        function: &'a Function,
        footprint: &'a Footprint,
        dispatch: Dispatch<'a>,
        trace: Option<Trace<'t>>,
    ) -> Self {
        let scopes = Scopes::of(function);
        let (mut places, mut cells, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for (value, node) in function.values() {
            let start = cells.len();
            match (node.op, scopes[value]) {
                (Op::Constant(bits), _) => cells.push(bits),
                (_, Scope::Wave) => cells.push(0),
                (_, Scope::Lane) => cells.extend((0..function.lanes()).map(|_| 0)),
            }
            if let Op::Input(input) = node.op {
                inputs.push((value, input));
            }
            places.push(start..cells.len());
        }
        let scratch = vec![0; (footprint.scratch_bytes * function.lanes()) as usize];
        Machine {
            function,
            footprint,
            dispatch,
            trace,
            places,
            inputs,
            blank: Wave { block: BlockId::ENTRY, cells, scratch, step: None },
            spare: Vec::new(),
            lds: vec![0; footprint.lds_bytes as usize],
            in_transit: Vec::new(),
        }
    }

    fn host(&self) -> Host<'_, impl Fn(u64) -> Option<u32>> {
        let Dispatch { parameters, memory, base, .. } = &self.dispatch;
        let word = move |address: u64| {
            let bytes = memory.get(usize::try_from(address.wrapping_sub(*base)).ok()?..)?;
            bytes.first_chunk().copied().map(u32::from_le_bytes)
        };
        Host::new(parameters, word)
    }

    /// Gives all waves the inputs that are the same for the whole dispatch.
    fn read_inputs(&mut self) {
        let (mut inputs, mut cells) =
            (std::mem::take(&mut self.inputs), std::mem::take(&mut self.blank.cells));
        let host = self.host();
        inputs.retain(|&(value, input)| {
            host.input(input)
                .map(|word| cells[self.places[value.index()].start] = word.into())
                .is_none()
        });
        drop(host);
        (self.inputs, self.blank.cells) = (inputs, cells);
    }

    fn status(&mut self) -> Option<&mut [u8]> {
        let Dispatch { parameters, memory, base, .. } = &mut self.dispatch;
        let at = parameters.control.wrapping_sub(*base).wrapping_add(4 * Word::Status as u64);
        memory.get_mut(usize::try_from(at).ok()?..)?.get_mut(..4)
    }

    /// Whether some wave has given up, which voids the results.
    fn has_stopped(&mut self) -> bool {
        self.status().is_some_and(|status| read(status) != 0)
    }

    fn run_workgroup(&mut self, workgroup: [u32; 3]) -> Result<(), Interrupted> {
        let mut unborn = 0..self.footprint.waves;
        let (mut running, mut waiting) = (VecDeque::new(), VecDeque::new());
        loop {
            let next = unborn.next().map(|number| self.start(workgroup, number));
            let Some(mut wave) = next.or_else(|| running.pop_front()) else {
                if waiting.is_empty() {
                    return Ok(());
                }
                running.append(&mut waiting);
                continue;
            };
            if self.dispatch.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(Interrupted::Deadline);
            }
            match self.take_turn(&mut wave)? {
                Pause::Ended => self.spare.push(wave),
                Pause::AtBarrier => waiting.push_back(wave),
                Pause::TurnOver => running.push_back(wave),
            }
        }
    }

    fn start(&mut self, workgroup: [u32; 3], number: u32) -> Wave {
        let mut wave = self.spare.pop().unwrap_or_else(|| self.blank.clone());
        wave.block = BlockId::ENTRY;
        let traced =
            self.trace.as_ref().filter(|it| (it.workgroup, it.wave) == (workgroup, number));
        wave.step = traced.map(|_| Step::default());
        for &(value, input) in &self.inputs {
            for (lane, cell) in (0..).zip(&mut wave.cells[self.places[value.index()].clone()]) {
                *cell = u64::from(match input {
                    Input::Workgroup(axis) => workgroup[axis as usize],
                    Input::Workgroups(axis) => self.dispatch.grid[axis as usize],
                    Input::Wave => number,
                    Input::Lane => lane,
                    Input::Workitem => number * self.function.lanes() + lane,
                    _ => continue,
                });
            }
        }
        wave
    }

    fn take_turn(&mut self, wave: &mut Wave) -> Result<Pause, Interrupted> {
        for _ in 0..TURN {
            let block = &self.function[wave.block];
            for &value in &block.body {
                self.execute(wave, value)?;
            }
            match &block.terminator {
                Terminator::Return | Terminator::Stop => return Ok(Pause::Ended),
                Terminator::Jump(edge) => self.follow(wave, edge),
                Terminator::Barrier(edge) => {
                    self.follow(wave, edge);
                    return Ok(Pause::AtBarrier);
                }
                Terminator::Branch(condition, edges) => {
                    let is_taken = self.get(wave, *condition, 0) != 0;
                    self.follow(wave, &edges[usize::from(!is_taken)]);
                }
            }
        }
        Ok(Pause::TurnOver)
    }

    fn follow(&mut self, wave: &mut Wave, edge: &Edge) {
        self.in_transit.clear();
        for (parameter, argument) in self.function.bindings(edge) {
            for lane in 0..self.places[parameter.index()].len() {
                self.in_transit.push(self.get(wave, argument, lane));
            }
        }
        let parameters = self.function[edge.target].parameters.iter();
        let cells = parameters.flat_map(|parameter| self.places[parameter.index()].clone());
        for (cell, &bits) in cells.zip(&self.in_transit) {
            wave.cells[cell] = bits;
        }
        wave.block = edge.target;
    }

    fn get(&self, wave: &Wave, value: Value, lane: usize) -> u64 {
        let place = &self.places[value.index()];
        wave.cells[(place.start + lane).min(place.end - 1)]
    }

    fn execute(&mut self, wave: &mut Wave, value: Value) -> Result<(), Interrupted> {
        let node = &self.function[value];
        let arguments = node.arguments();
        let Some(&first) = arguments.first() else { return Ok(()) };
        if matches!(node.op, Op::Written(_) | Op::Step(_)) {
            return self.report(wave, node.op, first);
        }
        let (lanes, first_type) = (self.function.lanes() as usize, self.function[first].ty);
        for (lane, cell) in self.places[value.index()].clone().enumerate() {
            let argument =
                |index: usize| arguments.get(index).map_or(0, |&a| self.get(wave, a, lane));
            let [a, b, c] = [argument(0), argument(1), argument(2)];
            let ballot = || (0..lanes).map(|lane| self.get(wave, first, lane) << lane).sum::<u64>();
            wave.cells[cell] = match node.op {
                Op::Ballot => ballot(),
                Op::Any => (ballot() != 0).into(),
                Op::LaneBit => a >> lane & 1,
                Op::ReadLane => self.get(wave, first, b as usize % lanes),
                Op::Shuffle(group) => {
                    let group = group as usize;
                    self.get(wave, first, lane - lane % group + b as usize % group)
                }
                Op::Load(access) => read(self.bytes(wave, access, a, lane)?),
                Op::TableWord => {
                    let address = self.dispatch.parameters.page_table.wrapping_add(4 * a);
                    read(self.bytes(
                        wave,
                        Access::word(Scope::Wave, Sharing::None),
                        address,
                        lane,
                    )?)
                }
                Op::Store(_) | Op::Atomic(..) if a == 0 => 0,
                Op::Store(access) => {
                    for (index, &piece) in (0..).zip(&arguments[2..]) {
                        let address = b.wrapping_add((index * access.width.bytes()).into());
                        let bits = self.get(wave, piece, lane);
                        write(self.bytes(wave, access, address, lane)?, bits);
                    }
                    0
                }
                Op::Atomic(kind, access) => {
                    let (expected, bytes) = (argument(3), self.bytes(wave, access, b, lane)?);
                    let old = read(bytes);
                    write(bytes, kind.apply(node.ty, old, c, expected));
                    old
                }
                op => evaluate(op, first_type, [a, b, c]).unwrap_or_default(),
            };
        }
        Ok(())
    }

    fn report(&mut self, wave: &mut Wave, op: Op, value: Value) -> Result<(), Interrupted> {
        let Some(mut step) = wave.step.take() else { return Ok(()) };
        if let Op::Written(register) = op {
            let lanes = if register.is_vector() { self.function.lanes() as usize } else { 1 };
            let values = (0..lanes).map(|lane| self.get(wave, value, lane) as u32);
            step.written.push((register, values.collect()));
        } else if let Op::Step(offset) = op {
            (step.offset, step.exec) = (offset, self.get(wave, value, 0));
            if self.trace.as_mut().is_some_and(|trace| (trace.hear)(&step).is_break()) {
                return Err(Interrupted::Trace);
            }
            step.written.clear();
        }
        wave.step = Some(step);
        Ok(())
    }

    fn bytes<'m>(
        &'m mut self,
        wave: &'m mut Wave,
        access: Access,
        address: u64,
        lane: usize,
    ) -> Result<&'m mut [u8], Interrupted> {
        let size = self.footprint.scratch_bytes as usize;
        let (memory, base) = match access.space {
            Space::Local => (&mut self.lds[..], 0),
            Space::Private => (&mut wave.scratch[lane * size..][..size], 0),
            Space::Host | Space::Global => (&mut *self.dispatch.memory, self.dispatch.base),
        };
        usize::try_from(address.wrapping_add(access.offset.into()).wrapping_sub(base))
            .ok()
            .and_then(|at| memory.get_mut(at..)?.get_mut(..access.width.bytes() as usize))
            .ok_or(Interrupted::WildAccess(address))
    }
}

fn read(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn write(bytes: &mut [u8], bits: u64) {
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
}
