//! Runs the IR on the host, one wave at a time, in the host's exact arithmetic.

use std::ops::Range;
use std::time::Instant;

use crate::interface::Parameters;
use crate::ir::{
    BlockId, Edge, Function, Input, Op, Scope, Scopes, Terminator, Value, Width, evaluate,
};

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
}

/// Blocks to run between two looks at the clock.
const CLOCK_INTERVAL: u32 = 1024;

pub(crate) fn run(function: &Function, waves: u32, dispatch: Dispatch) -> Result<(), Interrupted> {
    let [width, height, depth] = dispatch.grid;
    let mut machine = Machine::new(function, dispatch);
    for z in 0..depth {
        for y in 0..height {
            for x in 0..width {
                for wave in 0..waves {
                    machine.run_wave([x, y, z], wave)?;
                }
            }
        }
    }
    Ok(())
}

struct Machine<'a> {
    function: &'a Function,
    dispatch: Dispatch<'a>,
    /// Where each value lies in `cells`: one cell for the wave, or one for each lane.
    places: Vec<Range<usize>>,
    cells: Vec<u64>,
    inputs: Vec<(Value, Input)>,
    /// An edge's arguments, read before any parameter is written.
    in_transit: Vec<u64>,
    blocks_run: u32,
}

impl<'a> Machine<'a> {
    fn new(function: &'a Function, dispatch: Dispatch<'a>) -> Self {
        let scopes = Scopes::of(function);
        let (mut places, mut cells, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for (value, node) in function.values() {
            let start = cells.len();
            match (node.op, scopes[value]) {
                (Op::Constant(bits), _) => cells.push(bits),
                (_, Scope::Wave) => cells.push(0),
                (_, Scope::Lane) => cells.extend((0..function.lanes).map(|_| 0)),
            }
            if let Op::Input(input) = node.op {
                inputs.push((value, input));
            }
            places.push(start..cells.len());
        }
        Machine { function, dispatch, places, cells, inputs, in_transit: Vec::new(), blocks_run: 0 }
    }

    fn run_wave(&mut self, workgroup: [u32; 3], wave: u32) -> Result<(), Interrupted> {
        let parameters = self.dispatch.parameters.words();
        for &(value, input) in &self.inputs {
            for (lane, cell) in (0..).zip(&mut self.cells[self.places[value.index()].clone()]) {
                *cell = u64::from(match input {
                    Input::Parameter(word) => parameters[word as usize],
                    Input::Workgroup(axis) => workgroup[axis as usize],
                    Input::Wave => wave,
                    Input::Lane => lane,
                });
            }
        }
        let mut block = &self.function[BlockId::ENTRY];
        loop {
            self.check_clock()?;
            for &value in &block.body {
                self.execute(value)?;
            }
            let edge = match &block.terminator {
                Terminator::Return => return Ok(()),
                Terminator::Jump(edge) => edge,
                Terminator::Branch(condition, edges) => {
                    &edges[usize::from(self.get(*condition, 0) == 0)]
                }
            };
            self.follow(edge);
            block = &self.function[edge.target];
        }
    }

    fn check_clock(&mut self) -> Result<(), Interrupted> {
        self.blocks_run = (self.blocks_run + 1) % CLOCK_INTERVAL;
        let is_late = self.blocks_run == 0
            && self.dispatch.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_late { Err(Interrupted::Deadline) } else { Ok(()) }
    }

    fn follow(&mut self, edge: &Edge) {
        self.in_transit.clear();
        for (parameter, argument) in self.function.bindings(edge) {
            for lane in 0..self.places[parameter.index()].len() {
                self.in_transit.push(self.get(argument, lane));
            }
        }
        let parameters = self.function[edge.target].parameters.iter();
        let cells = parameters.flat_map(|parameter| self.places[parameter.index()].clone());
        for (cell, &bits) in cells.zip(&self.in_transit) {
            self.cells[cell] = bits;
        }
    }

    fn get(&self, value: Value, lane: usize) -> u64 {
        let place = &self.places[value.index()];
        self.cells[(place.start + lane).min(place.end - 1)]
    }

    fn execute(&mut self, value: Value) -> Result<(), Interrupted> {
        let node = &self.function[value];
        let arguments = node.arguments();
        let lanes = self.function.lanes as usize;
        let first_type = self.function[arguments[0]].ty;
        for (lane, cell) in self.places[value.index()].clone().enumerate() {
            let argument = |index: usize| arguments.get(index).map_or(0, |&a| self.get(a, lane));
            let [a, b, c] = [argument(0), argument(1), argument(2)];
            let ballot =
                || (0..lanes).map(|lane| self.get(arguments[0], lane) << lane).sum::<u64>();
            self.cells[cell] = match node.op {
                Op::Ballot => ballot(),
                Op::Any => (ballot() != 0).into(),
                Op::LaneBit => a >> lane & 1,
                Op::ReadLane => self.get(arguments[0], b as usize % lanes),
                Op::Shuffle(group) => {
                    let group = group as usize;
                    self.get(arguments[0], lane - lane % group + b as usize % group)
                }
                Op::Load(access) => self.read(a, access.width)?.into(),
                Op::Store(_) | Op::Atomic(..) if a == 0 => 0,
                Op::Store(access) => {
                    for (index, &piece) in (0..).zip(&arguments[2..]) {
                        let address = b.wrapping_add((index * access.width.bytes()).into());
                        self.write(address, access.width, self.get(piece, lane) as u32)?;
                    }
                    0
                }
                Op::Atomic(kind, _) => {
                    let expected = argument(3) as u32;
                    let old = self.read(b, Width::Word)?;
                    self.write(b, Width::Word, kind.apply(old, c as u32, expected))?;
                    old.into()
                }
                op => evaluate(op, first_type, [a, b, c]).unwrap_or_default(),
            };
        }
        Ok(())
    }

    fn bytes(&mut self, address: u64, width: Width) -> Result<&mut [u8], Interrupted> {
        usize::try_from(address.wrapping_sub(self.dispatch.base))
            .ok()
            .and_then(|at| self.dispatch.memory.get_mut(at..)?.get_mut(..width.bytes() as usize))
            .ok_or(Interrupted::WildAccess(address))
    }

    fn read(&mut self, address: u64, width: Width) -> Result<u32, Interrupted> {
        let bytes = self.bytes(address, width)?;
        Ok(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))
    }

    fn write(&mut self, address: u64, width: Width, word: u32) -> Result<(), Interrupted> {
        let bytes = self.bytes(address, width)?;
        bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
        Ok(())
    }
}
