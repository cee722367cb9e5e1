//! One instruction with its registers and memory, as a case and as the model sees them.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::Machine;

/// Bytes in the buffer, whose address is in `s[0:1]`, and in the LDS.
pub const SIZE: usize = 1024;
/// Bytes of scratch memory for each lane.
pub const SCRATCH: usize = 16;

/// Where each byte of a lane's access is in [`Bench::memory`]. One out of range is `None`.
pub type Cells = Vec<Option<usize>>;

/// Words that often meet as equals, at a limit, or as special floats of either width.
const EDGES: [u32; 20] = [
    0,
    0,
    1,
    2,
    7,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    u32::MAX,
    0x3f80_0000,
    0xbf80_0000,
    0x7f80_0000,
    0xff80_0000,
    0x7fc0_0001,
    0x7f80_0002,
    0x7ff0_0000,
    0xfff0_0000,
    0x007f_ffff,
    0x0080_0000,
    0x8080_0001,
];

pub struct Bench {
    pub machine: Machine,
    /// 7 for gfx700, up to 11 for gfx1100.
    pub generation: u32,
    pub mnemonic: String,
    pub rng: Rng,
    /// The buffer, the LDS, and each lane's scratch memory.
    pub memory: Vec<u8>,
    before: Vec<u8>,
    /// Whether MODE flushes denormal sources, and denormal results.
    pub flushes: [bool; 2],
    exec: u64,
    pub m0: u32,
    likes_edges: bool,
    pub has_lds: bool,
    pub has_scratch: bool,
    asm: Vec<String>,
    inputs: Map<String, Value>,
    outputs: Map<String, Value>,
    /// The next free scalar and vector registers.
    free: [usize; 2],
}

/// Consecutive registers, with a row of words for each lane, or one row if they are scalar.
#[derive(Clone)]
pub struct Registers {
    file: char,
    pub first: usize,
    pub rows: Vec<Vec<u32>>,
}

impl Registers {
    pub fn bytes(&self, lane: usize) -> Vec<u8> {
        crate::support::bytes(self.rows[lane].iter().copied())
    }

    /// Replaces as many bytes as are given, from byte `start` on.
    pub fn set(&mut self, lane: usize, start: usize, bytes: &[u8]) {
        let mut all = self.bytes(lane);
        all[start..][..bytes.len()].copy_from_slice(bytes);
        self.rows[lane] = words(&all);
    }

    fn columns(&self) -> impl Iterator<Item = (String, Value)> {
        (0..self.rows[0].len()).map(|index| {
            let column = self.rows.iter().map(|row| row[index]).collect();
            (format!("{}{}", self.file, self.first + index), column)
        })
    }
}

impl std::fmt::Display for Registers {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}[{}:{}]", self.file, self.first, self.first + self.rows[0].len() - 1)
    }
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The descriptor of scratch memory, as `docs/memory.md` gives it.
pub fn scratch_words(machine: Machine) -> [u32; 4] {
    let (second, fourth) = match &machine.target.name()[3..] {
        "700" | "803" => (1 << 31, 0x008a_4fac),
        "900" | "906" => (1 << 31, 0x0082_4fac),
        "1100" => (1 << 30, 0x2081_4fac),
        _ => (1 << 31, 0x2181_4fac),
    };
    [0, second, u32::MAX, fourth | (machine.lanes as u32 / 8).ilog2() << 21]
}

impl Bench {
    pub fn new(machine: Machine, mut rng: Rng, mnemonic: &str) -> Bench {
        let mut bench = Bench {
            machine,
            generation: machine.target.name()[3..].parse::<u32>().unwrap() / 100,
            mnemonic: mnemonic.into(),
            m0: 0,
            flushes: [rng.bool(), rng.bool()],
            exec: rng.u64(..) | rng.u64(..) | rng.u64(..),
            likes_edges: !["load", "store", "read", "write_b"]
                .iter()
                .any(|it| mnemonic.contains(it)),
            rng,
            memory: Vec::new(),
            before: Vec::new(),
            has_lds: false,
            has_scratch: false,
            asm: Vec::new(),
            inputs: Map::new(),
            outputs: Map::new(),
            free: [4, 0],
        };
        let count = (2 * SIZE + SCRATCH * machine.lanes) / 4;
        bench.memory = crate::support::bytes((0..count).map(|_| bench.word()));
        bench.before = bench.memory.clone();
        bench
    }

    fn word(&mut self) -> u32 {
        let is_edge = self.likes_edges && self.rng.u8(..4) > 0;
        if is_edge { self.choose(&EDGES) } else { self.rng.u32(..) }
    }

    pub fn choose<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    pub fn lanes(&self) -> Range<usize> {
        0..self.machine.lanes
    }

    pub fn line(&mut self, text: impl Into<String>) {
        self.asm.push(text.into());
    }

    /// The instruction under test, which has to be the last line. Empty operands are left out.
    pub fn subject(&mut self, operands: &[&str], modifiers: &[&str]) {
        let operands: Vec<_> = operands.iter().copied().filter(|it| !it.is_empty()).collect();
        self.line(format!("{} {} {}", self.mnemonic, operands.join(", "), modifiers.join(" ")));
    }

    /// Registers with words that the translator can see, as it does in a kernel.
    pub fn constants(&mut self, words: &[u32]) -> Registers {
        let registers = self.registers(vec![words.into()]);
        for (number, word) in (registers.first..).zip(words) {
            self.line(format!("s_mov_b32 s{number}, {word}"));
        }
        registers
    }

    /// Fresh registers: scalar ones for one row, and vector ones for a row a lane.
    pub fn registers(&mut self, rows: Vec<Vec<u32>>) -> Registers {
        let is_vector = rows.len() > 1;
        let free = &mut self.free[usize::from(is_vector)];
        let first = if is_vector { *free } else { free.next_multiple_of(4) };
        *free = first + rows[0].len();
        let registers = Registers { file: if is_vector { 'v' } else { 's' }, first, rows };
        self.inputs.extend(registers.columns());
        registers
    }

    pub fn scalar(&mut self, word: u32) -> Registers {
        self.registers(vec![vec![word]])
    }

    pub fn vector(&mut self, words: impl IntoIterator<Item = u32>) -> Registers {
        self.registers(words.into_iter().map(|word| vec![word]).collect())
    }

    pub fn random_rows(&mut self, rows: usize, words: usize) -> Vec<Vec<u32>> {
        (0..rows).map(|_| (0..words).map(|_| self.word()).collect()).collect()
    }

    pub fn random(&mut self, rows: usize, words: usize) -> Registers {
        let rows = self.random_rows(rows, words);
        self.registers(rows)
    }

    pub fn expect(&mut self, registers: &Registers) {
        self.outputs.extend(registers.columns());
    }

    /// Gives M0 a low half, under a high half that must not matter.
    pub fn set_m0(&mut self, low: u32) {
        self.m0 = self.rng.u32(..) << 16 | low;
    }

    pub fn read(&self, cells: &[Option<usize>]) -> Vec<u8> {
        cells.iter().map(|cell| cell.map_or(0, |at| self.memory[at])).collect()
    }

    pub fn write(&mut self, cells: &[Option<usize>], bytes: &[u8]) {
        for (cell, &byte) in cells.iter().zip(bytes) {
            cell.iter().for_each(|&at| self.memory[at] = byte);
        }
    }

    /// The lanes that run. Those without cells would fault, and those that share a cell would race,
    /// so they are turned off. A scalar instruction has one row, and runs whatever EXEC is.
    pub fn admit(&mut self, all: Vec<Option<Cells>>) -> Vec<(usize, Cells)> {
        if let [only] = &all[..] {
            self.exec = 0;
            return vec![(0, only.clone().unwrap())];
        }
        let (mut taken, mut running) = (BTreeSet::new(), Vec::new());
        for (lane, cells) in all.into_iter().enumerate() {
            let is_free = |cells: &Cells| cells.iter().flatten().all(|at| !taken.contains(at));
            if let Some(cells) = cells.filter(is_free).filter(|_| self.exec >> lane & 1 != 0) {
                taken.extend(cells.iter().flatten().copied());
                running.push((lane, cells));
            }
        }
        self.exec = running.iter().map(|(lane, _)| 1 << lane).sum();
        running
    }

    /// Lines that fill 16 bytes for each lane, from `start` in the model on, and that read them back.
    fn mirror(&mut self, start: usize, [fill, fetch]: [&str; 2], offset: usize) -> [String; 2] {
        let rows =
            |all: &[u8]| all[start..].chunks(16).take(self.machine.lanes).map(words).collect();
        let (before, after) = (rows(&self.before), rows(&self.memory));
        let address = self.vector(self.lanes().map(|lane| (offset / 16 + lane) as u32));
        // An address that is plainly aligned keeps the shader small when another is not.
        self.line(format!("v_lshlrev_b32 {address}, 4, {address}"));
        let data = self.registers(before);
        self.expect(&Registers { rows: after, ..data.clone() });
        [fill, fetch]
            .map(|it| it.replace('A', &address.to_string()).replace('D', &data.to_string()))
    }

    pub fn finish(mut self, name: &str) -> String {
        let (lanes, mut mirrors) = (self.machine.lanes, Vec::new());
        let subject = self.asm.pop().unwrap();
        for offset in (0..SIZE * usize::from(self.has_lds)).step_by(16 * lanes) {
            let lines = ["ds_write_b128 A, D", "ds_read_b128 D, A"];
            mirrors.push(self.mirror(SIZE + offset, lines, offset));
        }
        if self.has_scratch && self.generation < 9 {
            let descriptor = self.constants(&scratch_words(self.machine));
            let lines = ["store", "load"]
                .map(|verb| format!("buffer_{verb}_dwordx4 D, off, {descriptor}, 0"));
            mirrors.push(self.mirror(2 * SIZE, [&lines[0], &lines[1]], 0));
        } else if self.has_scratch {
            let lines = ["scratch_store_dwordx4 off, D, s3", "scratch_load_dwordx4 D, off, s3"];
            mirrors.push(self.mirror(2 * SIZE, lines, 0));
        }
        let exec = self.registers(vec![words(&self.exec.to_le_bytes()[..lanes / 8])]);
        let m0 = self.scalar(self.m0);
        let set = |exec: &str, m0: &str| {
            [
                format!("s_mov_b{lanes} {}, {exec}", self.machine.exec()),
                format!("s_mov_b32 m0, {m0}"),
            ]
        };
        self.asm.extend(set("-1", "-1"));
        self.asm.extend(mirrors.iter().map(|lines| lines[0].clone()));
        self.asm.extend(set(&exec.to_string(), &m0.to_string()));
        self.asm.push(subject);
        self.asm.extend(set("-1", "-1"));
        self.asm.extend(mirrors.iter().map(|lines| lines[1].clone()));

        let [sources, results] = self.flushes.map(usize::from);
        let denormals = ["keep", "flush_sources", "flush_results", "flush"][sources + 2 * results];
        let case = json!({
            "name": name, "wave": lanes, "asm": self.asm, "in": self.inputs, "out": self.outputs,
            "mode": {"denorm32": denormals, "denorm16_64": denormals, "round32": "up"},
            "lds": SIZE * usize::from(self.has_lds),
            "scratch": SCRATCH * usize::from(self.has_scratch),
            "buffers": {"s0": {"in": words(&self.before[..SIZE]), "out": words(&self.memory[..SIZE])}},
        });
        case.to_string()
    }
}
