//! Runs a kernel's translations in turns with its twin.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use wavelift_objects::CodeObject;
use wavelift_runner::{
    self as runner, Argument, Buffer, Device, DeviceOptions, ForeignShader, Geometry, Image,
    Launch, Loaded, Memory,
};
use wavelift_translator::Mapping;

use crate::answer::Reference;
use crate::pocl::Pocl;
use crate::prepare::{code_path, source_path, twin_path};
use crate::report::{Pair, Row};
use crate::suite::Kernel;
use crate::workload::{Size, Workload};
use crate::{Mode, Options};

const WARM_UP: Duration = Duration::from_millis(300);

pub struct Bench<'a> {
    options: &'a Options,
    folder: &'a Path,
    /// The same device, opened for each mode. Twins run on the first.
    devices: Vec<(Mode, Device)>,
    pocl: Option<Pocl>,
    size: Size,
    runs: u32,
}

/// A kernel's twin, and what else its translations are compared with.
struct Peer<'a> {
    kernel: &'a Kernel,
    workload: &'a Workload,
    twin: Loaded<'a>,
    /// The twin's.
    output: Buffer,
    compile_time: Duration,
    reference: Reference,
    pocl: Option<Duration>,
}

impl<'a> Bench<'a> {
    pub fn open(options: &'a Options, folder: &'a Path) -> anyhow::Result<Self> {
        let mut devices = Vec::new();
        for &mode in &options.mode {
            let mut settings = DeviceOptions::default();
            (settings.fast, settings.validate) = (mode == Mode::Fast, options.validate);
            devices.push((mode, Device::open(options.device.as_deref(), settings)?));
        }
        let suited = if devices[0].1.is_discrete() { Size::Large } else { Size::Small };
        let size = options.size.unwrap_or(suited);
        let pocl = options.pocl.then(Pocl::open).transpose()?;
        Ok(Bench {
            options,
            folder,
            devices,
            pocl,
            size,
            runs: options.runs.unwrap_or(size.pick(5, 9)),
        })
    }

    pub fn describe(&self) -> String {
        let (name, size) = (self.devices[0].1.name(), self.size.pick("small", "large"));
        let pocl = self.pocl.as_ref().map(|pocl| format!(" PoCL runs on {}.", pocl.name));
        let pocl = pocl.unwrap_or_default();
        format!(
            "On {name}, with {size} problems; the median ratio of {} turns, with its times in ms.{pocl}",
            self.runs
        )
    }

    /// Gives a row for each target and mode.
    pub fn measure(&self, kernel: &Kernel) -> anyhow::Result<Vec<anyhow::Result<Row>>> {
        let workload = &(kernel.workload)(self.size);
        let (mut memory, mut constants) = (Memory::new(&[]), Vec::new());
        let mut buffers = vec![None; workload.arguments.len()];
        for (argument, buffer) in workload.arguments().into_iter().zip(&mut buffers) {
            match argument {
                Argument::Buffer(bytes) => *buffer = Some(memory.add("a buffer", bytes)),
                Argument::Value(bytes) => constants.extend(words(&bytes)),
                other => anyhow::bail!("a twin cannot take {other:?}"),
            }
        }
        let output = buffers[workload.output].context("the output is not a buffer")?;
        let buffers = Vec::from_iter(buffers.into_iter().flatten());
        let spirv = words(&read(&twin_path(self.folder, kernel))?);
        let shader = ForeignShader::new(&self.devices[0].1, &spirv, buffers.len())?;
        let launch = Launch::new([workload.grid[0], workload.grid[1], 1]);
        let mut twin = shader.load(&memory, &buffers, &constants, &launch)?;
        twin.run(output)?;
        let reference = workload.answer.accept(twin.read(output)?).context("the twin")?;

        let pocl = self.pocl.as_ref().filter(|_| kernel.library.is_none()).map(|pocl| {
            let source = String::from_utf8(read(&source_path(self.folder, kernel))?)?;
            let (times, output) = pocl.run(&source, kernel.name, workload, self.runs)?;
            reference.check(&output).map(|()| median(times))
        });
        let (pocl, compile_time) = (pocl.transpose().context("PoCL")?, shader.compile_time);
        let mut peer = Peer { kernel, workload, twin, output, compile_time, reference, pocl };
        let mut rows = Vec::new();
        for target in &self.options.target {
            for (mode, device) in &self.devices {
                let row = self.compare(&mut peer, target, *mode, device);
                rows.push(row.with_context(|| format!("{target}, {}", mode.name())));
            }
        }
        Ok(rows)
    }

    fn compare(
        &self,
        peer: &mut Peer,
        target: &str,
        mode: Mode,
        device: &Device,
    ) -> anyhow::Result<Row> {
        let (kernel, workload) = (peer.kernel, peer.workload);
        let object = CodeObject::parse(read(&code_path(self.folder, kernel, target))?)?;
        let image = Image::new(&object)?;
        let found = object.kernels().iter().find(|found| found.name == kernel.symbol());
        let guest = runner::Kernel::new(&image, found.context("the object lacks the kernel")?);
        let axes = if workload.block[1] > 1 { 2 } else { 1 };
        let geometry = Geometry::new(&workload.grid[..axes], &workload.block[..axes])?;
        let mut bound = guest.bind(&geometry, workload.arguments())?;
        (bound.layout.checked, bound.layout.mapping) = (mode == Mode::Default, Mapping::Narrow);

        bound.layout.optimizations =
            bound.layout.optimizations.without(self.options.without.unwrap_or_default());

        let shader = device.prepare(image.words(), &bound.layout)?;
        if let Some((folder, module)) = self.options.dump.as_ref().zip(shader.module()) {
            let bytes = Vec::from_iter(module.words.iter().flat_map(|word| word.to_le_bytes()));
            fs::create_dir_all(folder)?;
            fs::write(folder.join(format!("{}-{target}-{}.spv", kernel.name, mode.name())), bytes)?;
        }
        let mut loaded = shader.load(&bound.memory, &Launch::new(geometry.grid))?;
        let output = bound.buffers[workload.output].context("the output is not a buffer")?;
        let mut turn = || anyhow::Ok((loaded.run(output)?, peer.twin.run(peer.output)?));
        // An idle GPU takes a while to raise its clock.
        let start = Instant::now();
        while start.elapsed() < WARM_UP {
            turn()?;
        }
        // A clock that changes between turns then spoils no ratio.
        let mut turns: Vec<_> = (0..self.runs).map(|_| turn()).collect::<Result<_, _>>()?;
        turns.sort_by(|a, b| a.0.div_duration_f64(a.1).total_cmp(&b.0.div_duration_f64(b.1)));
        let (own, twin) = turns[turns.len() / 2];
        peer.reference.check(&loaded.read(output)?)?;

        let row = Row {
            kernel: kernel.name,
            target: target.into(),
            mode,
            is_narrow: shader.program().mapping() == Mapping::Narrow,
            run: Pair { own, twin },
            build: Pair { own: shader.compile_time, twin: peer.compile_time },
            translate: shader.translate_time,
            pocl: peer.pocl,
        };
        eprintln!("{} for {target}, {}: {:.2}×", kernel.name, mode.name(), row.run.ratio());
        Ok(row)
    }
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The last is padded with zeros.
fn words(bytes: &[u8]) -> Vec<u32> {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    bytes.chunks(4).map(word).collect()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
