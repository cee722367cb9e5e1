//! Under either mapping and any optimisations, random assembly must do what the interpreter makes of
//! it under the exact mapping with none, and fault where that faults.
//!
//! `WAVELIFT_PROGRAMS` is how many to try on each machine, from `WAVELIFT_SEED` on. One in
//! twelve times `WAVELIFT_ON_DEVICE` also runs on Vulkan, under whichever mapping it gets. Each is
//! tried without `WAVELIFT_PASSES` single optimisations.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fastrand::Rng;
use wavelift_probes::compile::{Wave, assemble_snippets};
use wavelift_runner::{Device, DeviceOptions, Error, Launch, Memory, Shader};
use wavelift_translator::{
    ConstantBlock, Layout, Mapping, Optimizations, Register, SeparateBuffers, Source, WaveSize,
};

use super::assembly::program;
use crate::support::{Machine, bytes, setting, single_passes};

/// Words of user data for each register, and so the most work-items.
const ROOM: u32 = 128;
/// Sets of inputs for each program.
const TRIES: u64 = 4;
/// Ends a line of each program that uses the first two buffers.
const BUFFERS: &str = "s[0:1], 8";
/// More than a page.
const BUFFER_BYTES: usize = 5120;

#[derive(Clone, Copy, Debug)]
struct Inputs {
    round: u64,
    /// Of the first two buffers.
    sizes: [usize; 2],
}

/// All memory afterwards.
type Outcome = Result<Vec<u8>, Error>;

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
        layout.constant_blocks.push(ConstantBlock::new(0, 24));
        layout.separate_buffers = Some(SeparateBuffers::new(0, vec![0, 8, 16]));
        layout.inputs.push((Register::Vector(0), Source::WorkitemId(0)));
        for number in [0, 1, 8, 9, 10] {
            layout.inputs.push((Register::Scalar(number), Source::UserData(number.into())));
        }
        // Only a layout with no outputs has its arguments read ahead, and so its buffers told apart.
        let (has_outputs, mut stored) = (rng.u8(..3) == 0, Vec::new());
        for number in 1..5 {
            let (register, word) = (Register::Vector(number), ROOM * u32::from(number));
            layout.inputs.push((register, Source::LaneData(word)));
            match number == 1 || rng.u8(..3) > 0 {
                true if has_outputs => layout.outputs.push((register, word + 4 * ROOM)),
                true => stored.push(number),
                false => {}
            }
        }
        if has_outputs && workitems <= lanes && rng.u8(..4) == 0 {
            layout.outputs.push((Register::Scalar(8), 16));
        }
        let lines = program(&mut rng, machine, workitems as usize, &stored);
        Trial { seed, machine, layout, lines }
    }

    /// Inputs with few bits make the lanes agree more often.
    fn run(&self, shader: &mut Shader, inputs: Inputs, timeout: Duration) -> Outcome {
        let mut rng = Rng::with_seed(self.seed * TRIES + inputs.round);
        let bits = [u32::MAX, 7, 1, 3][inputs.round as usize];
        let mut words = |count| Vec::from_iter((0..count).map(|_| rng.u32(..) & bits));
        let mut memory = Memory::new(&words(9 * ROOM));
        let block = memory.add("arguments", vec![0; 24]);
        memory.point(Memory::USER_DATA, 0, block);
        let buffers = [0, 1, 2].map(|index| {
            let mut contents = bytes(words(BUFFER_BYTES as u32 / 4));
            contents.truncate(*inputs.sizes.get(index).unwrap_or(&(16 * ROOM as usize)));
            let buffer = memory.add(format!("buffer {index}"), contents);
            memory.point(block, 8 * index, buffer);
            buffer
        });
        let mut launch = Launch::new([1; 3]);
        launch.timeout = timeout;
        shader.run(&mut memory, &launch)?;
        // The first two words are an address, which differs between devices.
        let all = buffers.map(|buffer| memory.bytes(buffer)).concat();
        Ok([&memory.bytes(Memory::USER_DATA)[8..], &all].concat())
    }

    /// Inputs, each with what comes of it; `None` if the program is endless. In the first rounds a
    /// buffer ends with the last byte that is needed, and then just before that.
    fn expectations(&self, reference: &mut Shader) -> Option<Vec<(Inputs, Outcome)>> {
        let mut run = |inputs| match self.run(reference, inputs, Duration::from_millis(50)) {
            Err(Error::TimedOut(_)) => None,
            outcome => Some((inputs, outcome)),
        };
        let mut all = Vec::new();
        for round in 0..TRIES {
            let roomy = Inputs { round, sizes: [BUFFER_BYTES; 2] };
            let mut last = run(roomy)?;
            if round < 2 && last.1.is_ok() && self.lines.iter().any(|it| it.ends_with(BUFFERS)) {
                let sized = |size| {
                    let mut inputs = roomy;
                    inputs.sizes[round as usize] = size;
                    inputs
                };
                let sizes = Vec::from_iter(0..BUFFER_BYTES);
                let least =
                    sizes.partition_point(|&it| run(sized(it)).is_none_or(|it| it.1.is_err()));
                all.push(run(sized(least.saturating_sub(1 + self.seed as usize % 4)))?);
                last = run(sized(least))?;
            }
            all.insert(0, last);
        }
        Some(all)
    }

    fn judge(&self, code: &[u8], device: Option<&Device>) -> Result<Verdict, String> {
        let words: Vec<_> = code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let judged = catch_unwind(AssertUnwindSafe(|| self.compare(&words, device)));
        judged.map_err(|_| "translating panics")?
    }

    fn compare(&self, words: &[u32], device: Option<&Device>) -> Result<Verdict, String> {
        let cpu = Device::open(Some(Device::INTERPRETER), DeviceOptions::default()).unwrap();
        let layout = |mapping, without| {
            let mut layout = self.layout.clone();
            (layout.mapping, layout.optimizations) = (mapping, Optimizations::ALL.without(without));
            layout
        };
        let reference = cpu.prepare(words, &layout(Mapping::Exact, Optimizations::ALL)).ok();
        let Some(expectations) = reference.and_then(|mut it| self.expectations(&mut it)) else {
            return Ok(Verdict::Void);
        };
        let check = |device: &Device, mapping, without| {
            let checked = self.check(device, words, &layout(mapping, without), &expectations);
            checked.map_err(|why| {
                format!("on {}, {mapping:?}, without {without:?}: {why}", device.name())
            })
        };
        let got = check(&cpu, Mapping::Narrow, Optimizations::NONE)?;
        if got == Mapping::Narrow {
            check(&cpu, Mapping::Exact, Optimizations::NONE)?;
            check(&cpu, Mapping::Narrow, Optimizations::ALL)?;
        }
        for pass in single_passes(self.seed) {
            check(&cpu, Mapping::Narrow, pass)?;
        }
        if self.seed % 4 == 1 {
            let mut unchecked = layout(Mapping::Narrow, Optimizations::NONE);
            unchecked.checked = false;
            self.check(&cpu, words, &unchecked, &expectations)
                .map_err(|why| format!("unchecked, {why}"))?;
        }
        device.map(|device| check(device, Mapping::Narrow, Optimizations::NONE)).transpose()?;
        Ok(match got {
            Mapping::Narrow => Verdict::Narrow,
            _ => Verdict::Exact,
        })
    }

    /// Gives the mapping that the layout gets.
    fn check(
        &self,
        device: &Device,
        words: &[u32],
        layout: &Layout,
        expectations: &[(Inputs, Outcome)],
    ) -> Result<Mapping, String> {
        let prepare = || device.prepare(words, layout).map_err(|it| it.to_string());
        let (mut shader, is_interpreted) = (prepare()?, device.profile().is_none());
        let mapping = shader.program().mapping();
        for (inputs, wanted) in expectations.iter().filter(|it| layout.checked || it.1.is_ok()) {
            // A driver's compiler is too slow to make lost bets anew.
            if is_interpreted && shader.layout() != layout {
                shader = prepare()?;
            }
            let got = self.run(&mut shader, *inputs, Duration::from_secs(10));
            // Of several faults, only one wave in lockstep is sure to report the same.
            let is_ordered = is_interpreted
                && shader.program().mapping() == Mapping::Exact
                && layout.workgroup_size[0] <= layout.wave.lanes();
            let difference = match (&got, wanted) {
                (Ok(got), Ok(wanted)) => (got.iter().zip(wanted).enumerate())
                    .find(|(_, (got, wanted))| got != wanted)
                    .map(|(byte, (got, wanted))| format!("byte {byte} is {got}, not {wanted}")),
                (Err(Error::Fault { fault: got, .. }), Err(Error::Fault { fault, .. }))
                    if got == fault || !is_ordered =>
                {
                    None
                }
                _ => Some(format!("{:?}, not {:?}", got.as_ref().err(), wanted.as_ref().err())),
            };
            difference.map_or(Ok(()), |it| Err(format!("with {inputs:?}, {it}")))?;
        }
        Ok(mapping)
    }

    /// Takes out runs of lines for as long as there is still a difference.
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
    let (mut tally, mut narrow_with_buffers, mut failures) = ([0; 3], 0, Vec::new());
    for seeds in Vec::from_iter(first..first + count).chunks(500) {
        let trials: Vec<_> = seeds.iter().map(|&seed| Trial::new(seed, machine)).collect();
        let codes = assemble(machine, trials.iter().map(|trial| &trial.lines));
        for (mut trial, code) in trials.into_iter().zip(codes) {
            // On a device, LDS starts with whatever was there.
            let has_lds = trial.lines.iter().any(|line| line.starts_with("ds_"));
            let device = (trial.seed % period == 0 && !has_lds).then_some(&vulkan);
            match code.map_or(Ok(Verdict::Void), |code| trial.judge(&code, device)) {
                Ok(verdict) => {
                    tally[verdict as usize] += 1;
                    let has_buffers = trial.lines.iter().any(|it| it.ends_with(BUFFERS));
                    narrow_with_buffers += u64::from(has_buffers && verdict == Verdict::Narrow);
                }
                Err(_) if failures.len() >= 5 => failures.push(format!("seed {} too", trial.seed)),
                Err(difference) => failures.push(trial.shrink(difference, device)),
            }
        }
    }
    let [exact, narrow, void] = tally;
    println!(
        "{machine}: {narrow} narrow ({narrow_with_buffers} with buffers), {exact} exact, {void} void"
    );
    assert!(failures.is_empty(), "some differ from the reference:\n\n{}", failures.join("\n\n"));
    assert!(exact.min(narrow) > count / 5, "one verdict is too rare");
    assert!(narrow_with_buffers > count / 25, "narrow programs with buffers are too rare");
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
