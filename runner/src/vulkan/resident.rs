//! A launch whose memory is on the device, and its dispatches.
//!
//! All that a shader reads often lies in one block of the device's own memory, which is copied
//! from and to the host's. Only the abort flag is within the reach of both.

use std::ops::Range;
use std::time::{Duration, Instant};

use ash::vk::MemoryPropertyFlags as Flags;
use wavelift_translator::interface::{CONTROL_BYTES, PAGE_BYTES, Parameters};

use super::Pipeline;
use super::abort::AbortFlag;
use super::allocation::{Allocation, Mapped};
use super::batches::Batches;
use super::bindings::Bindings;
use super::pipeline::CONSTANT_BYTES;
use crate::halt::{Work, is_halted};
use crate::memory::Arena;
use crate::{Buffer, Error, Launch, Memory};

/// The spill memory that workgroups take turns to use, unless one alone needs more.
const SPILL_BYTES: u64 = 256 << 20;

/// Dispatches in one submission, which bounds the memory that recording them takes.
const DISPATCHES: usize = 1024;

pub(crate) struct Resident<'a> {
    pipeline: &'a Pipeline<'a>,
    arena: Arena,
    block: Allocation<'a>,
    /// The arena's address: that of the block's first whole page.
    base: u64,
    /// The arena as it is before a run.
    staging: Mapped<'a>,
    /// The control block as the last run left it.
    control: Mapped<'a>,
    abort: AbortFlag<'a>,
    _spill: Allocation<'a>,
    parameters: Parameters,
    uniforms: Option<(Bindings<'a>, Allocation<'a>)>,
    /// What a foreign shader gets in place of the parameters.
    foreign: Option<(Option<Bindings<'a>>, [u8; CONSTANT_BYTES])>,
    batches: Batches,
    timeout: Duration,
}

impl<'a> Resident<'a> {
    pub fn new(pipeline: &'a Pipeline, memory: &Memory, launch: &Launch) -> Result<Self, Error> {
        let (gpu, arena, timeout) = (pipeline.gpu, Arena::plan(memory), launch.timeout);
        let block = Allocation::on_device(gpu, arena.size() + PAGE_BYTES)?;
        let mut staging = Mapped::new(gpu, arena.size(), Flags::HOST_CACHED)?;
        let control = Mapped::new(gpu, CONTROL_BYTES as u64, Flags::HOST_CACHED)?;
        let abort = AbortFlag::new(gpu)?;
        let base = block.address.next_multiple_of(PAGE_BYTES);
        let mut parameters = arena.parameters(base);
        parameters.abort = abort.address();
        let at_once = SPILL_BYTES.checked_div(pipeline.spill_bytes).unwrap_or(u64::MAX);
        let batches =
            Batches::new(launch.grid, gpu.adapter.limits.max_compute_work_group_count, at_once);
        let spill =
            Allocation::on_device(gpu, batches.largest() * pipeline.spill_bytes + PAGE_BYTES)?;
        parameters.spill = spill.address.next_multiple_of(PAGE_BYTES);
        arena.fill(memory, base, staging.bytes());
        let uniforms = bind_uniforms(pipeline, &parameters, staging.bytes())?;
        Ok(Resident {
            uniforms,
            pipeline,
            arena,
            block,
            base,
            staging,
            control,
            abort,
            _spill: spill,
            parameters,
            foreign: None,
            batches,
            timeout,
        })
    }

    /// Gives a foreign shader its inputs.
    pub fn bind(&mut self, buffers: &[Buffer], constants: &[u32]) -> Result<(), Error> {
        let name = self.pipeline.gpu.name();
        if self.batches.iter().nth(1).is_some() {
            return Err(Error::Limit(format!("the grid is too large for one dispatch on {name}")));
        }
        if size_of_val(constants) > CONSTANT_BYTES {
            return Err(Error::Limit(format!("the constants take over {CONSTANT_BYTES} bytes")));
        }
        let mut bytes = [0; CONSTANT_BYTES];
        (bytes.as_chunks_mut().0.iter_mut().zip(constants))
            .for_each(|(to, word)| *to = word.to_ne_bytes());
        let places = buffers.iter().map(|&buffer| self.arena.place(buffer));
        let ranges = Vec::from_iter(places.map(|it| self.at(it.start).1..self.at(it.end).1));
        let set = (!ranges.is_empty()).then(|| Bindings::new(self.pipeline, &self.block, &ranges));
        self.foreign = Some((set.transpose()?, bytes));
        Ok(())
    }

    /// Where an offset in the arena is on the device.
    fn at(&self, offset: u64) -> (&Allocation<'a>, u64) {
        (&self.block, self.base - self.block.address + offset)
    }

    /// Runs once from the initial memory, which `memory` still is.
    pub fn run(&mut self, memory: &Memory) -> Result<Duration, Error> {
        self.restore(0..self.arena.size())?;
        self.dispatch(memory)
    }

    /// As [`Self::run`], after a good run that changed only this buffer.
    pub fn run_again(&mut self, memory: &Memory, changed: Buffer) -> Result<Duration, Error> {
        self.restore(self.arena.place(changed))?;
        self.dispatch(memory)
    }

    fn restore(&self, place: Range<u64>) -> Result<(), Error> {
        if place.is_empty() {
            return Ok(());
        }
        let from = (&self.staging.allocation, place.start);
        self.pipeline.commands.copy(from, self.at(place.start), place.end - place.start)
    }

    fn dispatch(&mut self, memory: &Memory) -> Result<Duration, Error> {
        let commands = &self.pipeline.commands;
        self.abort.set(false);
        let work = Work::start().ok_or(Error::Halted)?;
        let time = self.run_grid();
        drop(work);
        let time = if is_halted() { Err(Error::Halted) } else { time }?;
        commands.copy(self.at(0), (&self.control.allocation, 0), CONTROL_BYTES as u64)?;
        self.arena.check(memory, self.base, self.control.bytes())?;
        let time = time.ok_or(Error::TimedOut(self.timeout))?;
        self.pipeline.gpu.instance.check()?;
        Ok(time)
    }

    /// Gives `None` if the time ran out.
    fn run_grid(&self) -> Result<Option<Duration>, Error> {
        let (pipeline, mut parameters) = (self.pipeline, self.parameters);
        let (start, mut total, mut batches) =
            (Instant::now(), Duration::ZERO, self.batches.iter().peekable());
        let uniforms = self.uniforms.as_ref().map(|(set, _)| set);
        while batches.peek().is_some() && !is_halted() {
            let record = |commands| {
                for (index, (first, size)) in batches.by_ref().take(DISPATCHES).enumerate() {
                    if index > 0 && pipeline.spill_bytes > 0 {
                        pipeline.commands.barrier();
                    }
                    parameters.first_workgroup = first;
                    let own = parameters.words().map(u32::to_ne_bytes);
                    match &self.foreign {
                        None => pipeline.record(commands, uniforms, own.as_flattened(), size),
                        Some((set, given)) => pipeline.record(commands, set.as_ref(), given, size),
                    }
                }
            };
            let left = self.timeout.saturating_sub(start.elapsed());
            let abort = || self.abort.set(true);
            let Some(time) = pipeline.commands.timed(record, left, abort)? else { return Ok(None) };
            total += time;
        }
        Ok(Some(total))
    }

    /// One buffer, as the last run left it.
    pub fn read(&self, buffer: Buffer) -> Result<Vec<u8>, Error> {
        let place = self.arena.place(buffer);
        if place.is_empty() {
            return Ok(Vec::new());
        }
        let size = place.end - place.start;
        let mut copy = Mapped::new(self.pipeline.gpu, size, Flags::HOST_CACHED)?;
        self.pipeline.commands.copy(self.at(place.start), (&copy.allocation, 0), size)?;
        Ok(copy.bytes().to_vec())
    }

    /// Gives `memory` every buffer as the last run left it.
    pub fn read_back(mut self, memory: &mut Memory) -> Result<(), Error> {
        let staging = (&self.staging.allocation, 0);
        self.pipeline.commands.copy(self.at(0), staging, self.arena.size())?;
        self.pipeline.gpu.instance.check()?;
        self.arena.read_back(self.staging.bytes(), memory);
        Ok(())
    }
}

/// Fills a buffer in the device's own memory. `arena` is the window's contents.
fn bind_uniforms<'a>(
    pipeline: &Pipeline<'a>,
    parameters: &Parameters,
    arena: &[u8],
) -> Result<Option<(Bindings<'a>, Allocation<'a>)>, Error> {
    let Some(uniforms) = &pipeline.uniforms else { return Ok(None) };
    let read = |address: u64| {
        let offset = usize::try_from(address.wrapping_sub(parameters.window)).ok()?;
        arena.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
    };
    let (words, size) =
        (uniforms.words(parameters, read).map_err(Error::Lost)?, uniforms.bytes() as u64);
    let mut staging = Mapped::new(pipeline.gpu, size, Flags::empty())?;
    (staging.bytes().as_chunks_mut().0.iter_mut().zip(words))
        .for_each(|(to, word)| *to = word.to_ne_bytes());
    let buffer = Allocation::on_device(pipeline.gpu, size)?;
    pipeline.commands.copy((&staging.allocation, 0), (&buffer, 0), size)?;
    Ok(Some((Bindings::new(pipeline, &buffer, std::slice::from_ref(&(0..size)))?, buffer)))
}
