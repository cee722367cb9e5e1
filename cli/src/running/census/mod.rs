//! `wavelift census`.

mod checks;
mod sample;
mod tally;

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;
use rayon::prelude::*;
use wavelift_decoder::Instruction;
use wavelift_objects::{self as objects, CodeObject};
use wavelift_runner::{Error, Image, Kernel};
use wavelift_translator::{self as translator, Layout, Optimizations, Profile, Program, Target};

use self::checks::{Checks, Subject};
use self::sample::Sample;
use self::tally::Tally;
use super::code::{self, MemoryFlags};
use super::device::parse_subgroup_size;
use super::shaders;
use crate::input::{Input, InputOptions};
use crate::outcome::{Outcome, not_done};
use crate::output::{self, Format};

pub const HELP: &str = "\
Examples:
  wavelift census librocrand.so --target gfx900 --spirv-val
  wavelift census librocsparse.so --sample 100 --largest 5 --compile";

/// Rows of the ranking that the readable form shows without `--all`.
const SHOWN: usize = 25;

#[derive(Args)]
pub struct Census {
    /// Files of kernels [default: count over the target's instruction set]
    files: Vec<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
    /// The width of the GPU to translate for
    #[arg(long, value_name = "SIZE", default_value_t = 32, value_parser = parse_subgroup_size, conflicts_with = "compile")]
    subgroup_size: u32,
    /// List everything that is missing
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    sample: Sample,
    #[command(flatten)]
    checks: Checks,
}

/// A code object, and which of its kernels to translate.
struct Share<'a> {
    input: &'a Input,
    index: usize,
    /// The number of its first kernel among those of all the files.
    first: usize,
    kernels: Vec<usize>,
}

impl Census {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        let tally = if self.files.is_empty() { self.instruction_set()? } else { self.kernels()? };
        let mut out = output::report();
        match format {
            Format::Json => output::json_line(&mut out, &tally.as_json())?,
            Format::Text => tally.write(&mut out, if self.all { usize::MAX } else { SHOWN })?,
        }
        out.flush()?;
        Ok(Outcome::done_if(tally.checked.failures.is_empty()))
    }

    fn instruction_set(&self) -> anyhow::Result<Tally> {
        let target: Target = self.input.target_or_default()?.processor.parse()?;
        let all = translator::census(target).map_err(not_done)?;
        let forms = [all.len(), all.iter().filter(|it| it.1.is_none()).count()];
        // An image instruction has a further form for each length of a list of its address registers.
        let lists_addresses =
            |it: &Instruction| it.operands().filter(|it| it.name.starts_with("vaddr")).count() > 1;
        let counted = all.into_iter().zip(target.examples()).filter(|it| !lists_addresses(&it.1));
        let mut tally = Tally::of_forms(counted.map(|it| it.0).collect());
        tally.forms = Some(forms);
        Ok(tally)
    }

    fn kernels(&self) -> anyhow::Result<Tally> {
        let inputs: Vec<_> =
            self.files.iter().map(|path| self.input.open(path)).collect::<Result<_, _>>()?;
        let shares = self.shares(&inputs)?;
        self.checks.start()?;
        let total = shares.iter().map(|share| share.kernels.len() as u64).sum();
        let progress = output::progress("translating", total);
        let each = shares.par_iter().with_max_len(1).map(|share| self.object(share, &progress));
        let tallies = each.collect::<Result<Vec<_>, _>>();
        progress.finish_and_clear();
        Ok(tallies?.into_iter().sum())
    }

    fn shares<'a>(&self, inputs: &'a [Input]) -> anyhow::Result<Vec<Share<'a>>> {
        let (mut shares, mut sizes, mut is_named) = (Vec::new(), Vec::new(), false);
        for input in inputs {
            for (index, object) in input.objects().enumerate() {
                let (object, first) = (object?, sizes.len());
                sizes.extend(object.kernels().iter().map(|kernel| self.sample.size(kernel)));
                is_named = is_named || object.kernels().iter().any(|it| self.sample.names(it));
                shares.push(Share {
                    input,
                    index,
                    first,
                    kernels: (0..sizes.len() - first).collect(),
                });
            }
        }
        // If nothing has the name, choosing it fails, and says what there is instead.
        if let Some(name) = self.sample.kernel.as_deref().filter(|_| !is_named) {
            inputs[0].kernel(Some(name)).map_err(|error| not_done(format!("{error:#}")))?;
        }
        let chosen = self.sample.choose(&sizes);
        shares.retain_mut(|Share { input, first, kernels, .. }| {
            let is_bare = kernels.is_empty() && input.objects().len() == 1;
            kernels.retain(|index| chosen[*first + index]);
            is_bare || !kernels.is_empty()
        });
        Ok(shares)
    }

    fn object(&self, share: &Share, progress: &ProgressBar) -> anyhow::Result<Tally> {
        let object = share.input.object(share.index)?;
        let image = match Image::new(&object) {
            Ok(image) => image,
            Err(error) => return Ok(Tally::blocked(&error, share.kernels.len().max(1))),
        };
        let stages = match shaders::stages(&object) {
            Ok(stages) => stages,
            Err(error) => return Ok(Tally::blocked(&error, 1)),
        };
        if !stages.is_empty() {
            let each = stages.into_iter().map(|kind| {
                let name = format!("the {} shader of {}", kind.name(), share.input.name());
                self.code(&image, shaders::layout(&object, kind), &name, None)
            });
            return each.sum();
        } else if share.kernels.is_empty() {
            let layout = MemoryFlags::default().bare_layout(&image, share.input.lanes(), None);
            return self.code(&image, layout, &share.input.name(), None);
        }
        let each = share.kernels.par_iter().with_max_len(1).map(|&index| {
            let kernel = &object.kernels()[index];
            let layout = layout(&object, &image, kernel);
            let tally = self.code(&image, layout, &kernel.name, Some(share.first + index));
            progress.inc(1);
            tally
        });
        Ok(each.collect::<Result<Vec<_>, _>>()?.into_iter().sum())
    }

    /// It is complete if a whole SPIR-V module comes of it.
    fn code(
        &self,
        image: &Image,
        layout: Result<Layout, Error>,
        name: &str,
        number: Option<usize>,
    ) -> anyhow::Result<Tally> {
        let mut layout = match layout {
            Ok(layout) => layout,
            Err(error) => return Ok(Tally::blocked(&error, 1)),
        };
        layout.optimizations = Optimizations::ALL;
        self.checks.device.configure(&mut layout);
        let words = code::words(image, &layout);
        let lifted = Program::lift(words, &layout).or_else(|error| match error {
            translator::Error::Descriptors { .. } => {
                shaders::assume_descriptors(words, &mut layout)
                    .and_then(|()| Program::lift(words, &layout))
            }
            other => Err(other),
        });
        let program = match lifted {
            Ok(program) => program,
            Err(error @ translator::Error::Target(_)) => return Err(not_done(error)),
            Err(error) => {
                tracing::info!("{name}: {error}");
                return Ok(match error {
                    translator::Error::Refused(refused) => Tally::refused(image, refused),
                    _ => Tally::blocked(&error, 1),
                });
            }
        };
        let why = program.why_exact();
        tracing::info!("{name}: {}", why.map_or("narrow".into(), |why| format!("exact: {why}")));
        let subject = Subject { name, number, words, layout: &layout, program: &program };
        let mut tally = Tally::complete(&program);
        tally.checked = self.checks.run(&subject, &Profile::ideal(self.subgroup_size))?;
        Ok(tally)
    }
}

/// As `run` would start it, with the largest workgroup that it allows: one wave needs no barriers.
fn layout(object: &CodeObject, image: &Image, found: &objects::Kernel) -> Result<Layout, Error> {
    let kernel = Kernel::new(image, found);
    let metadata = object.metadata(found).ok().filter(|it| it.required_workgroup_size.is_none());
    let most = metadata.and_then(|metadata| metadata.max_workgroup_size);
    let block = most.map(|most| [most.clamp(1, translator::MAX_WORKGROUP_SIZE), 1, 1]);
    let mut layout = MemoryFlags::default().kernel_layout(&kernel, &found.descriptor, block)?;
    layout.separate_buffers = kernel.separate_buffers();
    Ok(layout)
}
