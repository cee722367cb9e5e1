//! Builds a case from trials. A trial is one instruction under test, with registers of its own.

use std::fmt;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::mode::Mode;
use super::values::ones;
use crate::support::Machine;

/// How many answers a lane may have, where an instruction is approximate or the sources differ.
pub const READINGS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub struct Registers {
    file: char,
    pub first: usize,
    pub count: usize,
}

impl Registers {
    pub fn part(self, offset: usize, count: usize) -> Registers {
        Registers { first: self.first + offset, count, ..self }
    }

    /// Each one's name, with the place of its bits.
    fn each(self) -> impl Iterator<Item = (String, usize)> {
        (0..self.count).map(move |index| (self.part(index, 1).to_string(), 32 * index))
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Registers { file, first, count: 1 } => write!(out, "{file}{first}"),
            Registers { file, first, count } => {
                write!(out, "{file}[{first}:{}]", first + count - 1)
            }
        }
    }
}

pub struct Trial {
    pub asm: Vec<String>,
    pub mode: Mode,
    pub inputs: Vec<(String, Vec<u32>)>,
    /// Each register with the place of its bits in its operand, and what each lane may hold.
    pub outputs: Vec<(String, usize, Vec<[u32; READINGS]>)>,
}

pub struct Case {
    pub machine: Machine,
    pub trials: Vec<Trial>,
    initial_mode: Mode,
    scalars: usize,
    vectors: usize,
}

impl Case {
    pub fn new(machine: Machine, rng: &mut Rng) -> Case {
        Case {
            machine,
            trials: Vec::new(),
            initial_mode: Mode::random(machine, rng),
            scalars: 0,
            vectors: 0,
        }
    }

    pub fn has_room(&self) -> bool {
        // The short encodings reach the halves of only 128 registers.
        self.scalars < 80 && self.vectors < if self.machine.major() == 11 { 110 } else { 230 }
    }

    pub fn mode(&self) -> Mode {
        self.trials.last().map_or(self.initial_mode, |trial| trial.mode)
    }

    pub fn begin(&mut self) {
        let mode = self.mode();
        self.trials.push(Trial { asm: Vec::new(), mode, inputs: Vec::new(), outputs: Vec::new() });
    }

    fn trial(&mut self) -> &mut Trial {
        self.trials.last_mut().unwrap()
    }

    pub fn line(&mut self, text: impl Into<String>) {
        self.trial().asm.push(text.into());
    }

    /// Sets the mode, or sometimes leaves it as the case or an earlier trial had it.
    pub fn change_mode(&mut self, rng: &mut Rng) -> Mode {
        if rng.u8(..4) > 0 {
            let mode = Mode::random(self.machine, rng);
            mode.set(self, rng);
            self.trial().mode = mode;
        }
        self.mode()
    }

    fn fill(&mut self, registers: Registers, lanes: &[u128]) -> Registers {
        for (name, shift) in registers.each() {
            let words = lanes.iter().map(|value| (value >> shift) as u32).collect();
            self.trial().inputs.push((name, words));
        }
        registers
    }

    /// Fresh scalar registers that hold `value`.
    pub fn scalar(&mut self, count: usize, value: u128) -> Registers {
        let first = self.scalars.next_multiple_of(count);
        self.scalars = first + count;
        self.fill(Registers { file: 's', first, count }, &[value])
    }

    /// Fresh vector registers, with a value for each lane.
    pub fn vector(&mut self, count: usize, lanes: &[u128]) -> Registers {
        self.vectors += count;
        self.fill(Registers { file: 'v', first: self.vectors - count, count }, lanes)
    }

    /// A fresh vector register full of noise.
    pub fn noise(&mut self, rng: &mut Rng) -> (Registers, Vec<u128>) {
        let lanes: Vec<_> = (0..self.machine.lanes).map(|_| rng.u32(..).into()).collect();
        (self.vector(1, &lanes), lanes)
    }

    /// Copies between scalar registers.
    pub fn copy(&mut self, count: usize, to: impl fmt::Display, from: impl fmt::Display) {
        self.line(format!("s_mov_b{} {to}, {from}", 32 * count));
    }

    /// Sets EXEC, and gives its value with the registers that it came from.
    pub fn change_exec(&mut self, rng: &mut Rng) -> (u64, Registers) {
        let all = ones(self.machine.lanes as u32) as u64;
        let exec = all
            & match rng.u8(..16) {
                0..5 => u64::MAX,
                5 => rng.u64(..) & rng.u64(..) & rng.u64(..),
                6 => [0, u64::MAX << 32, u64::MAX >> rng.u32(..64)][rng.usize(..3)],
                _ => rng.u64(..) | rng.u64(..),
            };
        let count = self.machine.mask_registers();
        let registers = self.scalar(count, exec.into());
        // A constant lets the translator drop the masking.
        let from = if exec == all && rng.bool() { "-1".into() } else { registers.to_string() };
        self.copy(count, self.machine.exec(), from);
        (exec, registers)
    }

    pub fn allow(&mut self, registers: Registers, lanes: &[[u128; READINGS]]) {
        for (name, shift) in registers.each() {
            let words =
                lanes.iter().map(|lane| lane.map(|value| (value >> shift) as u32)).collect();
            self.trial().outputs.push((name, shift, words));
        }
    }

    pub fn expect(&mut self, registers: Registers, lanes: impl IntoIterator<Item = u128>) {
        let lanes: Vec<_> = lanes.into_iter().map(|value| [value; READINGS]).collect();
        self.allow(registers, &lanes);
    }

    /// With the first reading of each output.
    pub fn as_json(&self, name: &str) -> Value {
        let (mut asm, mut before, mut after) = (Vec::new(), Map::new(), Map::new());
        for trial in &self.trials {
            asm.extend(&trial.asm);
            before.extend(trial.inputs.iter().map(|(name, words)| (name.clone(), json!(words))));
            for (name, _, lanes) in &trial.outputs {
                after.insert(name.clone(), lanes.iter().map(|lane| lane[0]).collect());
            }
        }
        let (wave, mode) = (self.machine.lanes, self.initial_mode.as_json());
        let mut case = json!({"name": name, "wave": wave, "mode": mode, "asm": asm});
        (case["in"], case["out"]) = (before.into(), after.into());
        case
    }
}
