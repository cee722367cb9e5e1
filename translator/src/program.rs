//! The way from machine code to a shader.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use crate::analysis::{has_loose_barriers, waves_may_signal};
use crate::interpreter::{self, Dispatch, Interrupted};
use crate::ir::{self, Flow, Footprint, Function};
use crate::passes::{Executor, Observes};
use crate::spirv::{self, Linkage, Module, Unsuited};
use crate::trace::Trace;
use crate::{
    Error, Layout, Mapping, Optimization, Optimizations, Profile, Refused, Stage, Uniforms, lift,
    passes,
};

/// Translates machine code for a device. The same arguments always give the same module.
pub fn translate(words: &[u32], layout: &Layout, profile: &Profile) -> Result<Module, Error> {
    Ok(Program::lift_for(words, layout, profile)?.to_spirv(profile)?)
}

/// The meaning of some machine code, not yet tied to a device. It displays as the IR, which is for
/// people and may change.
#[derive(Clone, Debug)]
pub struct Program {
    function: Function,
    layout: Layout,
    footprint: Footprint,
    /// `None` under the narrow mapping.
    observes: Option<Observes>,
    summary: Summary,
}

/// What lifting noticed about the code.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub instructions: usize,
    pub approximate: BTreeSet<&'static str>,
    pub resources: lift::Resources,
    /// It has an `s_wqm`.
    pub has_whole_quads: bool,
}

impl Program {
    /// Gives every reachable instruction its meaning, or lists those that have none.
    pub fn lift(words: &[u32], layout: &Layout) -> Result<Self, Error> {
        Program::lift_past(words, layout, &mut Checkpoints(None))
    }

    /// As [`Self::lift`], for one profile. A fast one then gets more out of a vertex or a fragment
    /// shader.
    pub fn lift_for(words: &[u32], layout: &Layout, profile: &Profile) -> Result<Self, Error> {
        let is_fast = profile.is_fast && layout.stage.is_graphics();
        Program::lift(words, &Layout { is_fast, ..layout.clone() })
    }

    fn lift_past(words: &[u32], layout: &Layout, stages: &mut Checkpoints) -> Result<Self, Error> {
        let (function, summary) = lift::lift(words, layout, lift::Tracing::Off)?;
        let function = passes::tidy(&stages.pass("lifted", function), layout);
        let mut function = stages.pass("tidied", function);
        let mut footprint = layout.footprint();
        let narrowed = match layout.mapping {
            Mapping::Narrow if layout.stage.is_fragment() && !summary.has_whole_quads => {
                passes::narrow(&passes::without_helpers(&function), layout)
            }
            Mapping::Narrow => passes::narrow(&function, layout),
            Mapping::Exact => Err(Observes::Nothing),
        };
        let observes = narrowed.as_ref().err().copied();
        if let Ok(narrowed) = narrowed {
            (function, footprint.waves) = (stages.pass("narrowed", narrowed), layout.workitems());
        }
        let mut function = stages.pass("polished", passes::polish(function, layout));
        let refuse = |(offset, reason)| {
            let refusals = vec![lift::refusal(words, layout, offset, reason)];
            Refused { refusals, instructions: summary.instructions }
        };
        if let Some(group) = layout.stage.lanes() {
            if observes.is_some() {
                function = passes::polish(passes::map_to_groups(&function, group)?, layout);
            }
            function = stages.pass("mapped", passes::follow_unavailable(function).map_err(refuse)?);
            footprint.waves = 1;
        }
        if let Stage::Fragment(fragment) = &layout.stage {
            fragment.check_depth(&function).map_err(Error::Unmodelled)?;
        }
        spirv::check_offsets(&function).map_err(refuse)?;
        if footprint.waves > 1 {
            let flow = Flow::of(&function);
            footprint.has_loose_barriers = has_loose_barriers(&function, &flow);
            footprint.has_signals = observes.is_some()
                && (!layout.applies(Optimization::Accesses)
                    || waves_may_signal(&function, &flow, layout));
        }
        Ok(Program { function, layout: layout.clone(), footprint, observes, summary })
    }

    /// The mapping that the code got.
    pub fn mapping(&self) -> Mapping {
        self.observes.map_or(Mapping::Narrow, |_| Mapping::Exact)
    }

    /// Why the code has the exact mapping, if it has. The words are for people, and may change.
    pub fn why_exact(&self) -> Option<String> {
        self.observes.map(|reason| reason.to_string())
    }

    /// How many guest instructions are reachable.
    pub fn instructions(&self) -> usize {
        self.summary.instructions
    }

    /// The names of the opcodes used that real cards only approximate. Here they give the same
    /// bits on every device, but the last may differ from a card's.
    pub fn approximate_opcodes(&self) -> impl Iterator<Item = &'static str> {
        self.summary.approximate.iter().copied()
    }

    /// Writes the shader for a device.
    pub fn to_spirv(&self, profile: &Profile) -> Result<Module, Unsuited> {
        self.emit(profile, &mut Checkpoints(None))
    }

    fn emit(&self, profile: &Profile, stages: &mut Checkpoints) -> Result<Module, Unsuited> {
        let (layout, file) = (&self.layout, self.layout.target.name());
        let spared = self.with_flushes_for(profile, stages);
        let hoisted = layout.applies(Optimization::Constants).then(|| passes::hoist(&spared));
        let (hoisted, constants) = hoisted.flatten().unzip();
        let function = hoisted.map(|it| stages.pass("hoisted", it));
        let function = function.as_ref().unwrap_or(&spared);
        let (mut lowered, uniforms) = self.lower(function, Executor::Device(profile), stages);
        if profile.is_processor && layout.stage.is_fragment() {
            lowered = passes::load_for_helpers(lowered, self.observes.is_some())
                .ok_or(Unsuited::NeedsExactMapping)?;
        }
        let (placed, footprint) = passes::place_memory(lowered, &self.footprint, profile);
        let linkage = Linkage {
            stage: layout.stage.clone(),
            resources: self.summary.resources.clone(),
            constants,
            places: layout.places,
            user_words: layout.user_words(),
            uniforms,
            file: layout.debug_lines.then_some(file),
        };
        spirv::emit(&stages.pass("placed", placed), &footprint, profile, linkage)
    }

    fn with_flushes_for(&self, profile: &Profile, stages: &mut Checkpoints) -> Cow<'_, Function> {
        let applies = self.layout.applies(Optimization::Flushes);
        match applies.then(|| passes::spare_flushes(&self.function, profile)).flatten() {
            Some(spared) => Cow::Owned(stages.pass("spared", spared)),
            None => Cow::Borrowed(&self.function),
        }
    }

    fn for_interpreter(&self, stages: &mut Checkpoints) -> (Function, Option<Uniforms>) {
        let spared = self.with_flushes_for(&Profile::HOST, stages);
        self.lower(&spared, Executor::Interpreter, stages)
    }

    fn lower(
        &self,
        function: &Function,
        executor: Executor,
        stages: &mut Checkpoints,
    ) -> (Function, Option<Uniforms>) {
        let lower = |layout| passes::lower(function, layout, &self.footprint, executor);
        let lowered = lower(&self.layout);
        let (lowered, uniforms) = match self
            .layout
            .applies(Optimization::Bounds)
            .then(|| Uniforms::of(&lowered, &self.layout))
        {
            Some(uniforms) if !uniforms.fit() => {
                let optimizations = self.layout.optimizations.without(Optimization::Bounds);
                (lower(&Layout { optimizations, ..self.layout.clone() }), None)
            }
            uniforms => (lowered, uniforms),
        };
        (stages.pass("lowered", lowered), uniforms)
    }
}

/// What wavelift's own tools need. It may change in any release.
#[doc(hidden)]
impl Program {
    /// Runs the program on the host, as a device would run its shader.
    pub fn interpret(&self, dispatch: Dispatch) -> Result<(), Interrupted> {
        self.follow(dispatch, None)
    }

    /// Likewise, for a program that is [`Program::traced`].
    pub fn follow(&self, dispatch: Dispatch, trace: Option<Trace>) -> Result<(), Interrupted> {
        if self.layout.stage.is_graphics() || !self.summary.resources.images.is_empty() {
            return Err(Interrupted::NeedsDevice);
        }
        let (lowered, uniforms) = self.for_interpreter(&mut Checkpoints(None));
        interpreter::run(&lowered, &self.footprint, uniforms.as_ref(), dispatch, trace)
    }

    /// The program for a [`Trace`]. It has whole waves, and no need of a second run.
    pub fn traced(words: &[u32], layout: &Layout) -> Result<Self, Error> {
        let (mapping, optimizations) = (Mapping::Exact, Optimizations::NONE);
        let plain = Layout { mapping, optimizations, unaligned: true, ..layout.clone() };
        Program::lift(words, &Layout { is_traced: true, ..plain })
    }

    /// The name of each stage and the IR after it, for a device or else for the interpreter.
    pub fn stages(
        words: &[u32],
        layout: &Layout,
        profile: Option<&Profile>,
    ) -> Result<Vec<(&'static str, String)>, Error> {
        let mut stages = Checkpoints(Some(Vec::new()));
        let is_fast = profile.is_some_and(|it| it.is_fast) && layout.stage.is_graphics();
        let program =
            Program::lift_past(words, &Layout { is_fast, ..layout.clone() }, &mut stages)?;
        match profile {
            Some(profile) => _ = program.emit(profile, &mut stages)?,
            None => _ = program.for_interpreter(&mut stages),
        }
        Ok(stages.0.unwrap_or_default())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.function.fmt(f)
    }
}

/// The ends of the stages, and the IR at each if that is kept.
struct Checkpoints(Option<Vec<(&'static str, String)>>);

impl Checkpoints {
    fn pass(&mut self, stage: &'static str, function: Function) -> Function {
        if let Some(kept) = &mut self.0 {
            kept.push((stage, function.to_string()));
        }
        debug_assert_eq!(ir::validate(&function), Ok(()), "{stage}:\n{function}");
        function
    }
}
