//! A place to run programs: a Vulkan device, or the interpreter.

use std::time::{Duration, Instant};

use wavelift_translator::{
    Addressing, Dispatch, Interrupted, Layout, Module, Places, Profile, Program, Stage, Trace,
};

use crate::calibration::calibrate;
use crate::memory::Arena;
use crate::vulkan::{Gpu, Pipeline, Resident};
use crate::{Cache, Error, Loaded, Memory};

/// Where the interpreter's memory lies: high enough that a lost upper word shows.
const INTERPRETER_BASE: u64 = 0x7f00_0000_0000;

/// How to use a Vulkan device. The interpreter is always exact, and ignores these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// Use only core Vulkan 1.3, and rely on no behaviour that the device does not advertise.
    pub strict: bool,
    /// Take the device's arithmetic as it is; see [`Profile::fast`].
    pub fast: bool,
    /// Run under the Khronos validation layer, and fail if it complains.
    pub validate: bool,
}

/// An open device.
pub struct Device {
    /// `None` for the interpreter.
    vulkan: Option<(Gpu, Profile)>,
    pipelines: Option<Cache>,
}

/// How often and how widely to run a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Workgroups along each axis.
    pub grid: [u32; 3],
    /// Runs, each from the same initial memory. Zero counts as one.
    pub repeat: u32,
    /// How long each run may take.
    pub timeout: Duration,
}

impl Launch {
    /// One run of at most a minute.
    pub fn new(grid: [u32; 3]) -> Self {
        Launch { grid, repeat: 1, timeout: Duration::from_secs(60) }
    }
}

impl Device {
    /// The name that chooses the interpreter.
    pub const INTERPRETER: &str = "cpu";

    /// Opens a device by its index, by part of its name, or by [`Self::INTERPRETER`]; with no
    /// choice, the best Vulkan device. A short probe measures its arithmetic.
    pub fn open(choice: Option<&str>, options: DeviceOptions) -> Result<Self, Error> {
        Device::open_cached(choice, options, None)
    }

    /// As [`Self::open`], but what the probe shows and what the driver compiles are kept in `cache`.
    /// With [`DeviceOptions::validate`] they are not, so that the layer sees all the work.
    pub fn open_cached(
        choice: Option<&str>,
        options: DeviceOptions,
        cache: Option<Cache>,
    ) -> Result<Self, Error> {
        if choice.is_some_and(|name| name.eq_ignore_ascii_case(Self::INTERPRETER)) {
            return Ok(Device { vulkan: None, pipelines: None });
        }
        let gpu = Gpu::open(choice, options)?;
        let cache = cache.filter(|_| !options.validate);
        let profile = calibrate(&gpu, options, cache.as_ref())?;
        tracing::info!(device = gpu.name(), ?profile);
        let vulkan = Some((gpu, if options.fast { profile.fast() } else { profile }));
        Ok(Device { vulkan, pipelines: cache.filter(|cache| cache.keeps_pipelines) })
    }

    /// The driver's name for the device.
    pub fn name(&self) -> &str {
        self.vulkan.as_ref().map_or(Self::INTERPRETER, |(gpu, _)| gpu.name())
    }

    /// Whether it is a GPU with memory of its own.
    pub fn is_discrete(&self) -> bool {
        self.vulkan.as_ref().is_some_and(|(gpu, _)| gpu.is_discrete())
    }

    pub(crate) fn gpu(&self) -> Result<&Gpu, Error> {
        self.vulkan().map(|(gpu, _)| gpu)
    }

    pub(crate) fn vulkan(&self) -> Result<(&Gpu, &Profile), Error> {
        self.vulkan.as_ref().map(|(gpu, profile)| (gpu, profile)).ok_or_else(not_vulkan)
    }

    /// What shaders are translated for; `None` for the interpreter.
    pub fn profile(&self) -> Option<&Profile> {
        self.vulkan.as_ref().map(|(_, profile)| profile)
    }

    /// Translates machine code for this device, and has the driver compile it.
    pub fn prepare<'a>(&'a self, words: &'a [u32], layout: &Layout) -> Result<Shader<'a>, Error> {
        if (layout.places, layout.addressing) != (Places::default(), Addressing::Device) {
            return Err(Error::Usage(
                "the runner has only the default places and addressing".into(),
            ));
        }
        if layout.stage != Stage::Compute || !layout.descriptors.is_empty() {
            return Err(Error::Usage("vertices, pixels and images need a frame".into()));
        }
        let (mut translate_time, mut compile_time) = Default::default();
        let program = timed(&mut translate_time, || Program::lift(words, layout))?;
        let mut compiled = None;
        if let Some((gpu, profile)) = &self.vulkan {
            let module = timed(&mut translate_time, || program.to_spirv(profile))?;
            let build = || Pipeline::new(gpu, &module, self.pipelines.as_ref());
            compiled = Some((timed(&mut compile_time, build)?, module));
        }
        let layout = layout.clone();
        Ok(Shader { device: self, words, layout, program, compiled, translate_time, compile_time })
    }
}

fn not_vulkan() -> Error {
    Error::Usage("that needs a Vulkan device, and not the interpreter".into())
}

fn timed<T>(time: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *time += start.elapsed();
    result
}

/// A program that is ready to run on one device.
pub struct Shader<'a> {
    device: &'a Device,
    words: &'a [u32],
    layout: Layout,
    program: Program,
    /// `None` on the interpreter.
    compiled: Option<(Pipeline<'a>, Module)>,
    /// How long it took to translate.
    pub translate_time: Duration,
    /// How long the driver took to compile it.
    pub compile_time: Duration,
}

impl Shader<'_> {
    /// The meaning of the code.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// What it is translated under now. A run may have changed that.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The SPIR-V; `None` on the interpreter.
    pub fn module(&self) -> Option<&Module> {
        self.compiled.as_ref().map(|(_, module)| module)
    }

    /// Puts `memory` on a Vulkan device, for runs that take turns with other shaders'. Unlike
    /// [`Self::run`], they do not recover from a lost bet or an unaligned address.
    pub fn load<'a>(&'a self, memory: &'a Memory, launch: &Launch) -> Result<Loaded<'a>, Error> {
        let (pipeline, _) = self.compiled.as_ref().ok_or_else(not_vulkan)?;
        Ok(Loaded::new(Resident::new(pipeline, memory, launch)?, memory))
    }

    /// Runs it, and gives the median time of the dispatch alone. After an error, `memory` is as
    /// it was.
    ///
    /// If it loses a bet, or the code turns out to use unaligned addresses, the shader is replaced
    /// by one that serves that case, and the run starts again.
    pub fn run(&mut self, memory: &mut Memory, launch: &Launch) -> Result<Duration, Error> {
        let outcome = match &self.compiled {
            None => interpret(&self.program, memory, launch),
            Some((pipeline, _)) => pipeline.run(memory, launch),
        };
        let mut layout = self.layout.clone();
        match &outcome {
            Err(Error::Lost(bets)) => layout.optimizations = layout.optimizations.without(*bets),
            Err(Error::Fault { fault, .. }) => layout.unaligned |= fault.met_misalignment,
            _ => {}
        }
        if let Some(error) = outcome.as_ref().err().filter(|_| layout != self.layout) {
            tracing::info!("translating again: {error}");
            let mut lenient = self.device.prepare(self.words, &layout)?;
            lenient.translate_time += self.translate_time;
            lenient.compile_time += self.compile_time;
            *self = lenient;
            return self.run(memory, launch);
        }
        let mut times = outcome?;
        times.sort();
        Ok((times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2)
    }
}

/// Follows one wave in the interpreter, and stops after its workgroup. A fault only ends the trace.
#[doc(hidden)]
pub fn trace(
    words: &[u32],
    layout: &Layout,
    memory: &Memory,
    launch: &Launch,
    trace: Trace,
) -> Result<(), Error> {
    let program = Program::traced(words, layout)?;
    interpret_once(&program, (memory, &Arena::plan(memory)), launch, Some(trace)).2
}

fn interpret(
    program: &Program,
    memory: &mut Memory,
    launch: &Launch,
) -> Result<Vec<Duration>, Error> {
    let (arena, mut times) = (Arena::plan(memory), Vec::new());
    loop {
        let (image, time, outcome) = interpret_once(program, (memory, &arena), launch, None);
        arena.check(memory, INTERPRETER_BASE, &image).and(outcome)?;
        times.push(time);
        if times.len() >= launch.repeat as usize {
            arena.read_back(&image, memory);
            return Ok(times);
        }
    }
}

/// Gives the arena's bytes afterwards, and the time.
fn interpret_once(
    program: &Program,
    (memory, arena): (&Memory, &Arena),
    launch: &Launch,
    trace: Option<Trace>,
) -> (Vec<u8>, Duration, Result<(), Error>) {
    let (mut image, base) = (vec![0; arena.size() as usize], INTERPRETER_BASE);
    arena.fill(memory, base, &mut image);
    let start = Instant::now();
    let dispatch = Dispatch {
        parameters: arena.parameters(base),
        grid: launch.grid,
        memory: &mut image,
        base,
        deadline: start.checked_add(launch.timeout),
    };
    let outcome = match program.follow(dispatch, trace) {
        Ok(()) | Err(Interrupted::Trace) => Ok(()),
        Err(Interrupted::WildAccess(address)) => Err(Error::WildAccess(address)),
        Err(error @ Interrupted::NeedsDevice) => Err(Error::Usage(error.to_string())),
        Err(_) => Err(Error::TimedOut(launch.timeout)),
    };
    (image, start.elapsed(), outcome)
}

#[cfg(test)]
mod tests {
    use wavelift_translator::{Place, Target};

    use super::*;

    #[test]
    fn a_layout_for_another_host_is_refused() {
        let device = Device::open(Some(Device::INTERPRETER), DeviceOptions::default()).unwrap();
        let changes: [fn(&mut Layout); 2] = [
            |it| it.addressing = Addressing::Paged { page_bits: 12 },
            |it| it.places.parameters = Place::PushConstants { offset: 4 },
        ];
        for change in changes {
            let mut layout = Layout::new(Target::Gfx900);
            change(&mut layout);
            assert!(matches!(device.prepare(&[], &layout), Err(Error::Usage(_))));
        }
    }
}
