//! Whenever random assembly gets the narrow mapping, it must do what it does under the exact one.
//!
//! `WAVELIFT_PROGRAMS` is how many to try on each machine, from `WAVELIFT_SEED` on. One in
//! twelve times `WAVELIFT_ON_DEVICE` also runs on Vulkan, under whichever mapping it gets.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fastrand::Rng;
use wavelift_probes::compile::{Wave, assemble_snippets};
use wavelift_runner::{Device, DeviceOptions, Error, Launch, Memory, Shader};
use wavelift_translator::{Layout, Mapping, Register, SeparateBuffers, Source, WaveSize};

use super::assembly::program;
use crate::support::{Machine, bytes, setting};

/// Words of user data for each register, and so the most work-items.
const ROOM: u32 = 128;
/// Sets of inputs for each program.
const TRIES: u64 = 4;

struct Trial {
    seed: u64,
    machine: Machine,
    layout: Layout,
    lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Exact,
    Narrow,
    /// A slip has made it endless, or left it no meaning.
    Void,
}

impl Trial {
    fn new(seed: u64, machine: Machine) -> Self {
        let mut rng = Rng::with_seed(seed << 8 | machine.lanes as u64 | machine.is_gfx900() as u64);
        let lanes = machine.lanes as u32;
        let workitems = [1, 2, 3, 7, lanes - 1, lanes, lanes, lanes, lanes + 3, 2 * lanes];
        let workitems = rng.choice(workitems).unwrap();
        let mut layout = Layout::new(machine.target);
        layout.wave = if lanes == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        (layout.workgroup_size, layout.lds_bytes) = ([workitems, 1, 1], 2048);
        layout.open_ended = true;
        layout.constant_blocks.push(wavelift_translator::ConstantBlock::new(0, 16));
        layout.separate_buffers = Some(SeparateBuffers { user_data: 0, offsets: vec![0, 8] });
        layout.inputs.push((Register::Vector(0), Source::WorkitemId(0)));
        for number in [0, 1, 8, 9, 10] {
            layout.inputs.push((Register::Scalar(number), Source::UserData(number.into())));
        }
        for number in 1..5 {
            let (register, word) = (Register::Vector(number), ROOM * u32::from(number));
            layout.inputs.push((register, Source::LaneData(word)));
            if number == 1 || rng.u8(..3) > 0 {
                layout.outputs.push((register, word + 4 * ROOM));
            }
        }
        if workitems <= lanes && rng.u8(..8) == 0 {
            layout.outputs.push((Register::Scalar(8), 16));
        }
        let lines = program(&mut rng, machine, workitems as usize);
        Trial { seed, machine, layout, lines }
    }

    /// All memory afterwards. Inputs with few bits make the lanes agree more often.
    fn run(
        &self,
        shader: &mut Shader,
        round: u64,
        timeout: Duration,
    ) -> Result<[Vec<u32>; 3], Error> {
        let mut rng = Rng::with_seed(self.seed * TRIES + round);
        let bits = [0xffff, 7, 1, 3][round as usize];
        let mut words = |count| Vec::from_iter((0..count).map(|_| rng.u32(..) & bits));
        let mut memory = Memory::new(&words(9 * ROOM));
        let block = memory.add("arguments", vec![0; 16]);
        memory.point(Memory::USER_DATA, 0, block);
        let [first, second] = [0, 8].map(|offset| {
            let buffer = memory.add("buffer", bytes(words(512)));
            memory.point(block, offset, buffer);
            buffer
        });
        let mut launch = Launch::new([1; 3]);
        launch.timeout = timeout;
        shader.run(&mut memory, &launch)?;
        // The first two words are an address, which differs between devices.
        Ok([
            memory.words(Memory::USER_DATA).split_off(2),
            memory.words(first),
            memory.words(second),
        ])
    }

    /// The interpreter under the exact mapping is the reference.
    fn judge(&self, code: &[u8], device: Option<&Device>) -> Result<Verdict, String> {
        let words: Vec<_> = code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let cpu = Device::open(Some(Device::INTERPRETER), DeviceOptions::default()).unwrap();
        let lifted = catch_unwind(AssertUnwindSafe(|| cpu.prepare(&words, &self.layout)));
        let Ok(chosen) = lifted.map_err(|_| "lifting panics")? else { return Ok(Verdict::Void) };
        let is_narrow = chosen.program().mapping() == Mapping::Narrow;
        let mut shader = match device {
            Some(device) => device.prepare(&words, &self.layout).map_err(|it| it.to_string())?,
            None if is_narrow => chosen,
            None => return Ok(Verdict::Exact),
        };
        let mut layout = self.layout.clone();
        layout.mapping = Mapping::Exact;
        let mut exact = cpu.prepare(&words, &layout).unwrap();
        for round in 0..TRIES {
            let Ok(wanted) = self.run(&mut exact, round, Duration::from_millis(20)) else {
                return Ok(Verdict::Void);
            };
            let got = self.run(&mut shader, round, Duration::from_secs(10));
            let got = got.map_err(|error| format!("in round {round}, {error}"))?;
            let mut pairs = got.iter().flatten().zip(wanted.iter().flatten()).enumerate();
            if let Some((word, (got, wanted))) = pairs.find(|(_, (got, wanted))| got != wanted) {
                return Err(format!("in round {round}, word {word} is {got}, not {wanted}"));
            }
        }
        Ok(if is_narrow { Verdict::Narrow } else { Verdict::Exact })
    }

    /// Takes out runs of lines for as long as the mappings still differ.
    fn shrink(&mut self, mut difference: String, device: Option<&Device>) -> String {
        loop {
            let count = self.lines.len();
            let runs = [8, 4, 3, 2, 1].into_iter().filter(|&length| length < count);
            let runs = runs.flat_map(|length| (0..=count - length).map(move |at| at..at + length));
            let shorter: Vec<_> = runs
                .map(|run| [&self.lines[..run.start], &self.lines[run.end..]].concat())
                .collect();
            let codes = assemble(self.machine, shorter.iter());
            let mut tried = shorter.into_iter().zip(codes);
            match tried.find_map(|(lines, code)| Some((lines, self.judge(&code?, device).err()?))) {
                Some(smaller) => (self.lines, difference) = smaller,
                None => break,
            }
        }
        let Trial { seed, machine, layout, lines } = self;
        let (workitems, outputs, text) =
            (layout.workgroup_size[0], &layout.outputs, lines.join("\n"));
        format!("seed {seed}, {machine}, {workitems} work-items, {outputs:?}: {difference}\n{text}")
    }
}

fn assemble<'a>(
    machine: Machine,
    programs: impl Iterator<Item = &'a Vec<String>>,
) -> Vec<Option<Vec<u8>>> {
    let texts: Vec<_> = programs.map(|lines| lines.join("\n")).collect();
    let wave = if machine.lanes == 32 { Wave::Wave32 } else { Wave::Wave64 };
    let codes = assemble_snippets(&texts, machine.target.name(), wave).unwrap();
    codes.into_iter().map(Result::ok).collect()
}

fn check(machine: Machine) {
    let (first, count) = (setting("WAVELIFT_SEED", 0), setting("WAVELIFT_PROGRAMS", 400));
    let period = 12 * setting("WAVELIFT_ON_DEVICE", 8);
    let vulkan = Device::open(None, DeviceOptions::default()).unwrap();
    let (mut tally, mut failures) = ([0; 3], Vec::new());
    for seeds in Vec::from_iter(first..first + count).chunks(500) {
        let trials: Vec<_> = seeds.iter().map(|&seed| Trial::new(seed, machine)).collect();
        let codes = assemble(machine, trials.iter().map(|trial| &trial.lines));
        for (mut trial, code) in trials.into_iter().zip(codes) {
            // On a device, LDS starts with whatever was there.
            let has_lds = trial.lines.iter().any(|line| line.starts_with("ds_"));
            let device = (trial.seed % period == 0 && !has_lds).then_some(&vulkan);
            match code.map_or(Ok(Verdict::Void), |code| trial.judge(&code, device)) {
                Ok(verdict) => tally[verdict as usize] += 1,
                Err(_) if failures.len() >= 5 => failures.push(format!("seed {} too", trial.seed)),
                Err(difference) => failures.push(trial.shrink(difference, device)),
            }
        }
    }
    let [exact, narrow, void] = tally;
    println!("{machine}: {narrow} narrow, {exact} exact, {void} void");
    assert!(failures.is_empty(), "the mappings differ:\n\n{}", failures.join("\n\n"));
    assert!(exact.min(narrow) > count / 5, "one verdict is too rare");
}

#[test]
fn gfx900() {
    check(Machine::GFX900);
}

#[test]
fn gfx1030_wave32() {
    check(Machine::GFX1030_WAVE32);
}

#[test]
fn gfx1030_wave64() {
    check(Machine::GFX1030_WAVE64);
}
