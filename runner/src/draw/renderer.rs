//! Runs a frame's passes. Each is translated when the first run comes to it, from the memory as the
//! earlier ones have left it, and again if a later run finds other descriptors or constants there.

use std::time::{Duration, Instant};

use wavelift_translator::interface::{CONTROL_BYTES, Ending, Parameters};
use wavelift_translator::{
    Addressing, Guest, Layout, Mapping, Module, Number, Optimization, Place, Profile, Program,
    Resource, Stage, Survey, Unsuited, View,
};

use super::{Foreign, ForeignBinding, Frame, Shader, Space, StageKind, Texels, Work, binding};
use crate::halt::{self, is_halted};
use crate::vulkan::{Bound, Canvas, Code, Parcel, SamplerSpec, Step};
use crate::{Device, Error};

/// What became of a guest's shader.
pub struct Translated {
    /// The place of its pass.
    pub pass: usize,
    /// Which it is.
    pub kind: StageKind,
    /// What it was translated under.
    pub layout: Layout,
    /// Its descriptors.
    pub survey: Survey,
    /// Its meaning.
    pub program: Program,
    /// Its SPIR-V.
    pub module: Module,
    control: Parcel,
    /// The descriptors and the constants that it was given.
    contents: Vec<[u32; 8]>,
    constants: Vec<u32>,
}

/// A frame on a device.
pub struct Renderer<'a> {
    frame: Frame,
    profile: &'a Profile,
    // These are dropped in this order.
    steps: Vec<Step<'a>>,
    canvas: Canvas<'a>,
    page_table: Parcel,
    /// The guest's memory as the host last saw it.
    space: Space,
    /// The shaders of the passes that have been prepared.
    pub translated: Vec<Translated>,
    /// How long translating has taken.
    pub translate_time: Duration,
    /// And the driver's compiling.
    pub compile_time: Duration,
}

impl<'a> Renderer<'a> {
    /// Makes room on the device, and translates nothing yet.
    pub fn new(device: &'a Device, frame: Frame) -> Result<Self, Error> {
        let (gpu, profile) = device.vulkan()?;
        let mut canvas = Canvas::new(gpu, &frame)?;
        let page_table = canvas.send(&frame.space.page_table(canvas.address()))?;
        let (steps, translated, translate_time, compile_time) = Default::default();
        let space = frame.space.clone();
        Ok(Renderer {
            frame,
            profile,
            steps,
            canvas,
            page_table,
            space,
            translated,
            translate_time,
            compile_time,
        })
    }

    /// Runs every pass from the frame's first state, and gives the time of the passes alone. If some
    /// code turns out to use unaligned addresses, it is translated for that, and the frame starts again.
    pub fn render(&mut self, timeout: Duration) -> Result<Duration, Error> {
        let outcome = self.run_passes(timeout);
        if let Err(Error::InShader { pass, error, .. }) = &outcome
            && matches!(**error, Error::Fault { fault, .. } if fault.met_misalignment)
            && !self.frame.passes[*pass].shaders[0].layout.unaligned
        {
            tracing::info!("translating again: {error}");
            self.frame.passes[*pass].shaders.iter_mut().for_each(|it| it.layout.unaligned = true);
            (self.steps, self.translated) = Default::default();
            return self.render(timeout);
        }
        outcome
    }

    fn run_passes(&mut self, timeout: Duration) -> Result<Duration, Error> {
        self.canvas.reset()?;
        let mut total = Duration::ZERO;
        for pass in 0..self.frame.passes.len() {
            if pass > 0 {
                self.space.bytes = self.canvas.memory()?;
                if self.translated.iter().any(|it| it.pass == pass && self.is_stale(it)) {
                    self.steps.truncate(pass);
                    self.translated.retain(|it| it.pass < pass);
                }
            } else if self.steps.is_empty() {
                self.space = self.frame.space.clone();
            }
            if pass == self.steps.len() {
                self.prepare(pass)?;
            }
            let work = halt::Work::start().ok_or(Error::Halted)?;
            let time = self.canvas.run(&self.steps[pass], timeout.saturating_sub(total));
            drop(work);
            let time = if is_halted() { Err(Error::Halted) } else { time }?;
            self.translated
                .iter()
                .filter(|it| it.pass == pass)
                .try_for_each(|it| self.check(it))?;
            total += time.ok_or(Error::TimedOut(timeout))?;
        }
        Ok(total)
    }

    /// An earlier pass with a race need not leave the same memory each time.
    fn is_stale(&self, it: &Translated) -> bool {
        let read = |address| self.space.word(address);
        let guest = guest(self.shader(it), &read);
        it.survey.read(&guest).ok().as_ref() != Some(&it.contents)
            || constants(&it.module, &guest).as_ref() != Some(&it.constants)
    }

    fn check(&self, it: &Translated) -> Result<(), Error> {
        let error = match self.canvas.receive(it.control)?.first_chunk().map(Ending::read) {
            Some(Ending::LoopCut) => Error::LoopCut,
            Some(Ending::Faulted(fault)) => {
                Error::Fault { fault, near: self.space.describe(fault.address) }
            }
            Some(Ending::Lost(bets)) => Error::Lost(bets),
            _ => return Ok(()),
        };
        Err(in_shader(it.pass, it.kind, error))
    }

    fn prepare(&mut self, number: usize) -> Result<(), Error> {
        let (pass, mut bound, mut stages) =
            (self.frame.passes[number].clone(), Vec::new(), Vec::new());
        let start = Instant::now();
        if let Some(foreign) = &pass.foreign {
            bound = self.bind_foreign(foreign).map_err(Error::Usage)?;
            stages.extend(foreign.stages.iter().map(|(kind, words)| Code {
                kind: *kind,
                words: words.clone(),
                subgroup_size: 1,
                bindings: 0..bound.len(),
                targets: u32::MAX,
            }));
        }
        let mut varyings = Vec::new();
        // A vertex shader exports what its fragment shader reads.
        for shader in pass.shaders.iter().rev().filter(|_| pass.foreign.is_none()) {
            let (mut layout, first) = (shader.layout.clone(), bound.len());
            match (&mut layout.stage, &pass.work) {
                (Stage::Vertex(vertex), _) => vertex.varyings.clone_from(&varyings),
                (Stage::Fragment(fragment), _) if fragment.alpha_to_mask => {
                    let why = Error::Unmodelled("a frame does not make coverage of alpha".into());
                    return Err(in_shader(number, shader.kind, why));
                }
                (Stage::Fragment(fragment), Work::Draw(draw)) => {
                    let formats =
                        draw.targets.iter().map(|it| self.frame.textures[it.texture].view.format);
                    fragment.targets = formats.clone().map(|it| it.number()).collect();
                    fragment.coarse_targets = (0..u32::BITS)
                        .zip(formats.zip(&draw.targets))
                        .map(|(at, (format, it))| {
                            u32::from(format.is_coarse() && it.blend.is_none()) << at
                        })
                        .sum();
                    let mut all =
                        (draw.targets.iter().map(|it| it.texture)).chain(draw.depth.map(|it| it.0));
                    fragment.has_one_sample =
                        all.all(|it| self.frame.textures[it].view.samples == 1);
                }
                _ => {}
            }
            let it = self
                .translate(number, shader, layout, &mut bound)
                .map_err(|error| in_shader(number, shader.kind, error))?;
            varyings.clone_from(&it.module.varyings);
            stages.push(Code {
                kind: it.kind,
                words: it.module.words.clone(),
                subgroup_size: it.module.subgroup_size,
                bindings: first..bound.len(),
                targets: it.module.targets,
            });
            self.translated.push(it);
        }
        self.translate_time += start.elapsed();
        let (start, attributes) =
            (Instant::now(), pass.foreign.as_ref().map_or(&[][..], |it| &it.attributes));
        self.steps.push(self.canvas.step(&pass.work, &stages, &bound, attributes)?);
        self.compile_time += start.elapsed();
        Ok(())
    }

    /// Adds what the shader needs to `bound`, which has set 0 by binding.
    fn translate(
        &mut self,
        pass: usize,
        shader: &Shader,
        mut layout: Layout,
        bound: &mut Vec<Bound>,
    ) -> Result<Translated, Error> {
        let (first, space) = (bound.len() as u32, &self.space);
        let [parameters, uniforms] =
            [first, first + 1].map(|binding| Place::UniformBuffer { set: 0, binding });
        (layout.places.parameters, layout.places.uniforms, layout.places.images) =
            (parameters, uniforms, (0, first + 2));
        layout.addressing = Addressing::Shifted;
        let read = |address| space.word(address);
        let guest = guest(shader, &read);
        let image = guest.image;

        let survey = Survey::of(&shader.words, &layout)?;
        let contents = survey
            .read(&guest)
            .map_err(|word| Error::Descriptors { word, near: space.describe(word.address) })?;
        survey.specialize(&mut layout, &contents);
        let (program, module, constants) = loop {
            let program = Program::lift_for(&shader.words, &layout, self.profile)?;
            let module = match program.to_spirv(self.profile) {
                Err(Unsuited::NeedsExactMapping) => {
                    layout.mapping = Mapping::Exact;
                    continue;
                }
                other => other?,
            };
            match constants(&module, &guest) {
                Some(constants) => break (program, module, constants),
                None => {
                    layout.optimizations = layout.optimizations.without(Optimization::Constants)
                }
            }
        };
        self.canvas.check(shader.kind, &module)?;

        let mut user_data = shader.user_data.clone();
        let given = module.bindings.iter().find(|it| it.resource == Resource::UserData);
        user_data.resize(user_data.len().max(given.map_or(1, |it| it.bytes as usize / 4)), 0);
        let (control, user_data) =
            (self.canvas.send(&[0; CONTROL_BYTES / 4])?, self.canvas.send(&user_data)?);
        let mut parameters = Parameters::default();
        (parameters.control, parameters.user_data) = (control.address, user_data.address);
        (parameters.abort, parameters.image) = (self.canvas.abort_address(), image);
        (parameters.window, parameters.pages) = (self.space.base(), self.space.pages());
        parameters.page_table = self.page_table.address;
        if let Work::Dispatch(grid) = self.frame.passes[pass].work {
            parameters.spill = self.canvas.spill(
                grid.iter().fold(module.spill_bytes, |all, &it| all.saturating_mul(it.into())),
            )?;
        }
        bound.extend(
            [self.canvas.send(&parameters.words())?, self.canvas.send(&constants)?]
                .map(Bound::Parcel),
        );
        bound.extend(self.bind_images(&survey, &contents, &module)?);
        let kind = shader.kind;
        Ok(Translated { pass, kind, layout, survey, program, module, control, contents, constants })
    }

    fn bind_images(
        &self,
        survey: &Survey,
        contents: &[[u32; 8]],
        module: &Module,
    ) -> Result<Vec<Bound>, Error> {
        let wrong = |what: &str, place: usize, why: String| {
            let it = &survey.descriptors()[place];
            Error::Unmodelled(format!(
                "the {what} that offset {:#x} takes from {}: {why}",
                it.offset, it.origin
            ))
        };
        let mut all = Vec::new();
        for it in &module.images {
            let view = binding::view(
                self.frame.target,
                &self.frame.textures,
                it,
                &contents[it.descriptor],
            );
            let view = view.and_then(|view| self.canvas.check_view(&view).map(|()| view));
            all.push((
                it.binding,
                Bound::View(view.map_err(|why| wrong("image", it.descriptor, why))?, None),
            ));
        }
        for it in &module.samplers {
            let sampler =
                binding::sampler(self.frame.target, it, &contents[it.descriptor], &module.images);
            let sampler =
                sampler.and_then(|sampler| self.canvas.check_sampler(&sampler).map(|()| sampler));
            all.push((
                it.binding,
                Bound::Sampler(sampler.map_err(|why| wrong("sampler", it.descriptor, why))?),
            ));
        }
        all.sort_by_key(|it| it.0);
        Ok(all.into_iter().map(|it| it.1).collect())
    }

    fn bind_foreign(&self, foreign: &Foreign) -> Result<Vec<Bound>, String> {
        let each = foreign.bindings.iter().map(|it| match it.clone() {
            ForeignBinding::Uniform(place) => Ok(Bound::Memory(place, true)),
            ForeignBinding::Storage(place) => Ok(Bound::Memory(place, false)),
            ForeignBinding::Image(view, sampler) => {
                let (is_storage, is_integer) =
                    (sampler.is_none(), view.format.number() != Number::Float);
                let (view_type, textures) =
                    (binding::whole_type(&view, is_storage), &self.frame.textures);
                let sampler = sampler.map(|sampler| SamplerSpec {
                    sampler,
                    compares: sampler.comparison != 0,
                    is_integer,
                });
                Ok(Bound::View(
                    binding::of_texture(textures, view, view_type, is_storage)?,
                    sampler,
                ))
            }
        });
        each.collect()
    }

    /// The first level of a texture, as the last run left it.
    pub fn texels(&self, texture: usize) -> Result<Texels, Error> {
        let it = &self.frame.textures[texture];
        if it.view.samples > 1 {
            return Err(Error::Usage(format!(
                "`{}` has several samples; a target's `resolve` gives their mean",
                it.name
            )));
        }
        let [width, height, depth] = it.view.size;
        let size = [width, height * depth * it.view.layers.end];
        Ok(Texels { format: it.view.format, size, bytes: self.canvas.texels(texture)? })
    }

    /// The guest's memory, likewise.
    pub fn memory(&self) -> Result<Space, Error> {
        let mut space = self.space.clone();
        space.bytes = self.canvas.memory()?;
        Ok(space)
    }

    /// What one of [`Self::translated`] came from.
    pub fn shader(&self, it: &Translated) -> &Shader {
        let shaders = &self.frame.passes[it.pass].shaders;
        &shaders[usize::from(shaders[0].kind != it.kind)]
    }

    /// What it renders.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }
}

fn guest<'a>(shader: &'a Shader, read: &'a dyn Fn(u64) -> Option<u32>) -> Guest<'a> {
    let mut guest = Guest::new(&shader.user_data, read);
    // The program counter has 48 bits. ACO's code makes a descriptor of it, with no mask.
    guest.image = shader.address & View::ADDRESS_MASK;
    guest
}

/// `None` if the module has lost its bet on them.
fn constants(module: &Module, guest: &Guest) -> Option<Vec<u32>> {
    module.constants.as_ref().map_or(Some(vec![0; 4]), |it| it.words(guest))
}

fn in_shader(pass: usize, kind: StageKind, error: Error) -> Error {
    Error::InShader { pass, stage: kind.name(), error: error.into() }
}
