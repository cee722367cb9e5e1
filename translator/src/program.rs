//! The way from machine code to a shader.

use std::collections::BTreeSet;
use std::fmt;

use crate::analysis::{has_loose_barriers, waves_may_signal};
use crate::interpreter::{self, Dispatch, Interrupted};
use crate::ir::{self, Flow, Footprint, Function};
use crate::passes::{Executor, Observes};
use crate::spirv::{self, Module, Unsuited};
use crate::{Error, Layout, Mapping, Optimization, Profile, Uniforms, lift, passes};

/// Translates machine code, which starts at its first word, for a device.
pub fn translate(words: &[u32], layout: &Layout, profile: &Profile) -> Result<Module, Error> {
    Ok(Program::lift(words, layout)?.to_spirv(profile)?)
}

/// The meaning of some machine code, not yet tied to a device. It displays as the IR.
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
}

impl Program {
    /// Gives every reachable instruction its meaning, or lists those that have none.
    pub fn lift(words: &[u32], layout: &Layout) -> Result<Self, Error> {
        let (function, summary) = lift::lift(words, layout)?;
        let mut function =
            checkpoint("tidied", passes::tidy(&checkpoint("lifted", function), layout));
        let mut footprint = layout.footprint();
        let narrowed = match layout.mapping {
            Mapping::Narrow => passes::narrow(&function, layout),
            Mapping::Exact => Err(Observes::Nothing),
        };
        let observes = narrowed.as_ref().err().copied();
        if let Ok(narrowed) = narrowed {
            (function, footprint.waves) = (checkpoint("narrowed", narrowed), layout.workitems());
        }
        let function = checkpoint("polished", passes::polish(function, layout));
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
        let (lowered, uniforms) = self.lower(Executor::Device(profile));
        let (placed, footprint) = passes::place_memory(lowered, &self.footprint, profile);
        spirv::emit(&checkpoint("placed", placed), &footprint, profile, uniforms)
    }

    /// Runs the program on the host, as a device would run its shader.
    pub fn interpret(&self, dispatch: Dispatch) -> Result<(), Interrupted> {
        let (lowered, uniforms) = self.lower(Executor::Interpreter);
        interpreter::run(&lowered, &self.footprint, uniforms.as_ref(), dispatch)
    }

    fn lower(&self, executor: Executor) -> (Function, Option<Uniforms>) {
        let lower = |layout| {
            checkpoint("lowered", passes::lower(&self.function, layout, &self.footprint, executor))
        };
        let lowered = lower(&self.layout);
        match self
            .layout
            .applies(Optimization::Bounds)
            .then(|| Uniforms::of(&lowered, &self.layout))
        {
            Some(uniforms) if !uniforms.fit() => {
                let optimizations = self.layout.optimizations.without(Optimization::Bounds);
                (lower(&Layout { optimizations, ..self.layout.clone() }), None)
            }
            uniforms => (lowered, uniforms),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.function.fmt(f)
    }
}

fn checkpoint(stage: &str, function: Function) -> Function {
    tracing::trace!("{stage}:\n{function}");
    debug_assert_eq!(ir::validate(&function), Ok(()), "{stage}:\n{function}");
    function
}
