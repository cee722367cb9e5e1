//! `wavelift translate`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use clap::Args;
use serde_json::{Value, json};
use wavelift_objects::{self as objects, CodeObject};
use wavelift_runner::{Geometry, Image, Kernel};
use wavelift_translator::interface::{self, Parameters};
use wavelift_translator::{
    CacheKey, Error, Layout, Module, Profile, Program, Stage, StageKind, Survey, VERSION, translate,
};

use super::code::{self, MemoryFlags, failure_in, mapping_name};
use super::device::{DeviceFlags, failure, parse_subgroup_size};
use super::devices::profile_json;
use super::shaders::{self, StageChoice};
use super::stages::StageFlags;
use crate::files::{self, keep_source};
use crate::input::{Input, InputOptions, demangle};
use crate::outcome::{Outcome, explained, not_done};
use crate::output::{self, Format};

#[derive(Args)]
pub struct Translate {
    /// A code object, a bundle, a host program or library, assembly text, or with --raw machine code
    file: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    /// The kernel, by any unambiguous part of its name [default: the only one]
    #[arg(long)]
    kernel: Option<String>,
    /// The shader of a PAL code object [default: the only one]
    #[arg(long, conflicts_with_all = ["kernel", "block"])]
    stage: Option<StageChoice>,
    /// What a descriptor holds, in hex with commas between its words. Code with images needs one for each that it uses
    #[arg(long, value_name = "WORDS", value_parser = shaders::parse_descriptor)]
    descriptor: Vec<[u32; 8]>,
    /// Where to write the SPIR-V. Beside NAME.spv goes NAME.spv.json, which describes it
    #[arg(short, long, value_name = "OUT.spv")]
    output: PathBuf,
    /// Work-items in a workgroup [default: what the kernel requires, else one wave]
    #[arg(long, value_name = "X[,Y,Z]", value_delimiter = ',')]
    block: Vec<u32>,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    device: DeviceFlags,
    /// Translate for any GPU with subgroups of this size (not lavapipe), without asking Vulkan
    #[arg(long, value_name = "SIZE", conflicts_with = "device", value_parser = parse_subgroup_size)]
    subgroup_size: Option<u32>,
    /// Do not check memory accesses
    #[arg(long)]
    unchecked: bool,
    /// Allow loads and stores at any address; otherwise an unaligned one is a fault
    #[arg(long)]
    unaligned: bool,
    /// Promise that no two pointer arguments lead into one buffer, so that more kernels get the narrow mapping
    #[arg(long)]
    separate_buffers: bool,
    /// Also write the code object's loaded image, which a kernel with constants or variables reads
    #[arg(long, value_name = "OUT")]
    image: Option<PathBuf>,
    /// Print the IR instead of the summary
    #[arg(long)]
    ir: bool,
    #[command(flatten)]
    stages: StageFlags,
}

/// What is to be translated.
struct Subject {
    name: String,
    layout: Layout,
    /// What a kernel expects in its user data and its argument segment.
    expects: Value,
}

impl Translate {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        keep_source(&self.file, &self.output)?;
        self.image.iter().try_for_each(|path| keep_source(&self.file, path))?;
        let input = self.input.open(&self.file)?;
        let (object, kernel) = self.find(&input)?;
        let image = Image::new(&object).map_err(failure)?;
        let mut subject = self.subject(&input, &image, kernel.as_ref())?;
        let layout = &mut subject.layout;
        (layout.checked, layout.unaligned) = (!self.unchecked, self.unaligned);
        self.device.configure(layout);
        let words = code::words(&image, &subject.layout);
        let survey = self.specialize(&image, &subject.name, &mut subject.layout)?;
        let (layout, profile) = (&subject.layout, self.profile());
        let explain = |error: Error| failure_in(&image, layout, &subject.name, error.into());
        // A refusal says more than a missing device does.
        let lifted = profile.as_ref().map_or_else(
            |_| Program::lift(words, layout),
            |it| Program::lift_for(words, layout, it),
        );
        let (program, profile) = (lifted.map_err(explain)?, profile?);
        let module = program.to_spirv(&profile).map_err(not_done)?;
        self.stages.dump(words, layout, Some(&profile), explain)?;

        let mut description = describe(&subject, &object, &program, &profile, &module);
        description["cache_key"] = CacheKey::new(words, layout, &profile).to_string().into();
        description["descriptors"] =
            survey.map_or(json!([]), |it| shaders::descriptors(&it, &module));
        let (spirv, notes) = (module.bytes(), format!("{description:#}\n"));
        let is_named_spv = self.output.extension().is_some_and(|extension| extension == "spv");
        let notes_path = is_named_spv.then(|| self.output.with_extension("spv.json"));
        let notes_file = notes_path.as_deref().map(|path| (path, notes.as_bytes()));
        let loaded = self.image.as_deref().map(|path| {
            let bytes = image.words().iter().flat_map(|word| word.to_le_bytes());
            (path, Vec::from_iter(bytes.take(object.image_size() as usize)))
        });
        let image_file = loaded.as_ref().map(|(path, bytes)| (*path, &**bytes));
        files::write_all(
            [(&*self.output, &*spirv)].into_iter().chain(notes_file).chain(image_file),
        )?;

        let mut out = output::stdout();
        if self.ir {
            write!(out, "{program}")?;
        } else if format == Format::Json {
            output::json_line(&mut out, &description)?;
        } else {
            let (count, size) = (program.instructions(), spirv.len());
            let [x, y, z] = subject.layout.workgroup_size;
            writeln!(out, "{}: {count} instructions became {size} bytes of SPIR-V", subject.name)?;
            let is_compute = layout.stage == Stage::Compute;
            if is_compute {
                write!(out, "workgroups of {x},{y},{z} with {} bytes of LDS, ", layout.lds_bytes)?;
            }
            match program.why_exact() {
                None => writeln!(out, "under the narrow mapping")?,
                Some(why) if !is_compute => writeln!(out, "the mapping is exact: {why}")?,
                Some(why) => writeln!(
                    out,
                    "on full subgroups of {}\nthe mapping is exact: {why}",
                    module.subgroup_size
                )?,
            }
            for opcode in program.approximate_opcodes() {
                writeln!(
                    out,
                    "{opcode} is correctly rounded, and may differ from a card's in the last bit"
                )?;
            }
            if let Some(path) = notes_path {
                writeln!(out, "{} says how to run it", path.display())?;
            }
        }
        out.flush()?;
        Ok(Outcome::Done)
    }

    /// Gives the layout its descriptors, if the code needs them or there are any.
    fn specialize(
        &self,
        image: &Image,
        name: &str,
        layout: &mut Layout,
    ) -> anyhow::Result<Option<Survey>> {
        let words = code::words(image, layout);
        if self.descriptor.is_empty() && !Survey::is_needed(words, layout) {
            return Ok(None);
        }
        let survey = Survey::of(words, layout)
            .map_err(|error| failure_in(image, layout, name, error.into()))?;
        let (used, given) = (survey.descriptors().len(), self.descriptor.len());
        ensure!(
            used == given,
            "{name} needs {used} of --descriptor, and has {given}:{}",
            shaders::list(&survey)
        );
        survey.specialize(layout, &self.descriptor);
        Ok(Some(survey))
    }

    /// A vertex shader exports what the fragment shader beside it reads.
    fn shader(&self, image: &Image, stages: &[StageKind]) -> anyhow::Result<Subject> {
        let kind = match (self.stage, stages) {
            (Some(choice), _) => choice.into(),
            (None, &[only]) => only,
            _ => bail!("{} has several shaders; --stage chooses one", self.file.display()),
        };
        // Only a frame gives the code an address, which its literals may need.
        image.layout(image.object().text()).map_err(|error| {
            explained(
                error,
                None,
                "`wavelift render --dump` translates shaders where they are loaded",
            )
        })?;
        let mut layout = shaders::layout(image.object(), kind).map_err(failure)?;
        if let (Stage::Vertex(vertex), true) =
            (&mut layout.stage, stages.contains(&StageKind::Fragment))
        {
            let mut other =
                shaders::layout(image.object(), StageKind::Fragment).map_err(failure)?;
            self.device.configure(&mut other);
            let (words, profile) = (image.words(), self.profile()?);
            let module = shaders::assume_descriptors(words, &mut other)
                .and_then(|()| translate(words, &other, &profile));
            vertex.varyings = module
                .map_err(|error| failure_in(image, &other, "the fragment shader", error.into()))?
                .varyings;
        } else if let Stage::Vertex(_) = layout.stage {
            tracing::warn!("the file has no fragment shader, so the parameters are dropped");
        }
        Ok(Subject { name: format!("the {} shader", kind.name()), layout, expects: Value::Null })
    }

    /// An object that is alone and has no kernels is bare code.
    fn find(&self, input: &Input) -> anyhow::Result<(Arc<CodeObject>, Option<objects::Kernel>)> {
        if let (None, 1, Some(object)) =
            (&self.kernel, input.objects().len(), input.objects().next())
        {
            let object = object?;
            if object.kernels().is_empty() {
                return Ok((object, None));
            }
        }
        let found = input.kernel(self.kernel.as_deref())?;
        Ok((found.object, Some(found.kernel)))
    }

    fn subject(
        &self,
        input: &Input,
        image: &Image,
        found: Option<&objects::Kernel>,
    ) -> anyhow::Result<Subject> {
        let stages = shaders::stages(image.object()).map_err(failure)?;
        if !stages.is_empty() {
            ensure!(
                self.block.is_empty(),
                "a PAL code object's registers give its workgroups, and --block cannot"
            );
            return self.shader(image, &stages);
        }
        ensure!(
            self.stage.is_none(),
            "--stage is for a PAL code object; `wavelift render --dump` translates a scene's shaders"
        );
        let block =
            (!self.block.is_empty()).then(|| Geometry::new(&[1], &self.block)).transpose()?;
        let block = block.map(|geometry| geometry.block);
        let Some(found) = found else {
            let layout = self.memory.bare_layout(image, input.lanes(), block).map_err(failure)?;
            return Ok(Subject {
                name: self.file.display().to_string(),
                layout,
                expects: Value::Null,
            });
        };
        let kernel = Kernel::new(image, found);
        let mut layout = self
            .memory
            .kernel_layout(&kernel, &found.descriptor, block)
            .map_err(|error| code::launch_failure(&found.name, error))?;
        layout.separate_buffers = kernel.separate_buffers().filter(|_| self.separate_buffers);
        let user_data: Vec<_> = (kernel.user_sgprs())
            .map(|(word, group)| json!({"word": word, "words": group.registers(), "holds": format!("{group:?}")}))
            .collect();
        let arguments = image.object().metadata(found).ok().map(|metadata| {
            let each = metadata.arguments.iter().map(|slot| {
                let kind = format!("{:?}", slot.kind);
                json!({"name": slot.name, "type": slot.type_name, "offset": slot.offset, "size": slot.size, "kind": kind})
            });
            each.collect::<Vec<_>>()
        });
        Ok(Subject {
            name: demangle(&found.name),
            layout,
            expects: json!({"user_data": user_data, "arguments": arguments}),
        })
    }

    fn profile(&self) -> anyhow::Result<Profile> {
        const INSTEAD: &str = "there is no device to translate for, and no --subgroup-size";
        match self.subgroup_size.map(Profile::cautious) {
            Some(profile) if self.device.fast => Ok(profile.fast()),
            Some(profile) => Ok(profile),
            None => self.device.open().context(INSTEAD)?.profile().copied().context(INSTEAD),
        }
    }
}

fn describe(
    subject: &Subject,
    object: &CodeObject,
    program: &Program,
    profile: &Profile,
    module: &Module,
) -> Value {
    let layout = &subject.layout;
    let registers = layout.inputs.iter().map(|(register, source)| {
        json!({"register": register.to_string(), "source": format!("{source:?}")})
    });
    let varyings =
        if let Stage::Vertex(vertex) = &layout.stage { &vertex.varyings } else { &module.varyings };
    let varyings = varyings.iter().map(|it| {
        json!({"parameter": it.parameter, "interpolation": format!("{:?}", it.interpolation), "components": it.components})
    });
    json!({
        "version": interface::VERSION,
        "translator": VERSION,
        "name": subject.name,
        "target": layout.target.name(),
        "entry_point": "main",
        "stage": layout.stage.kind().name(),
        "varyings": Vec::from_iter(varyings),
        "targets": Vec::from_iter((0..u32::BITS).filter(|it| module.targets >> it & 1 != 0)),
        "workgroup_size": layout.workgroup_size,
        "wave_size": layout.wave.lanes(),
        "subgroups": module.subgroups,
        "subgroup_size": module.subgroup_size,
        "features": module.features,
        "mapping": mapping_name(program),
        "why_exact": program.why_exact(),
        "lds_bytes": layout.lds_bytes,
        "scratch_bytes": layout.scratch_bytes,
        "spill_bytes": module.spill_bytes,
        "image": {"bytes": object.image_size(), "entry": layout.entry, "pointers": layout.pointers},
        "separate_buffers": layout.separate_buffers.as_ref().map(|promise| &promise.offsets),
        "unaligned": layout.unaligned,
        "shared_aperture": interface::SHARED_APERTURE,
        "private_aperture": interface::PRIVATE_APERTURE,
        "profile": profile_json(profile),
        "checked": layout.checked,
        "push_constant_bytes": 4 * Parameters::WORDS,
        "control_bytes": interface::CONTROL_BYTES,
        "page_bytes": interface::PAGE_BYTES,
        "registers": registers.collect::<Vec<_>>(),
        "kernel": subject.expects,
        "approximate": program.approximate_opcodes().collect::<Vec<_>>(),
    })
}
