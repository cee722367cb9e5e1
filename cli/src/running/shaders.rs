//! The shaders of a PAL code object, and descriptors, for code that is translated and not run.

use clap::ValueEnum;
use serde_json::{Value, json};
use wavelift_objects::{CodeObject, HardwareStage};
use wavelift_runner::Error;
use wavelift_runner::scene::stage_layout;
use wavelift_translator::{
    self as translator, Layout, Module, Register, Source, StageKind, Survey,
};

/// As many as a stage can have.
const USER_SGPRS: u8 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum StageChoice {
    Vertex,
    Fragment,
    Compute,
}

impl From<StageChoice> for StageKind {
    fn from(choice: StageChoice) -> Self {
        match choice {
            StageChoice::Vertex => StageKind::Vertex,
            StageChoice::Fragment => StageKind::Fragment,
            StageChoice::Compute => StageKind::Compute,
        }
    }
}

/// Those that it has shaders for. All that comes before the rasterizer counts as the vertex stage.
pub fn stages(object: &CodeObject) -> Result<Vec<StageKind>, Error> {
    let mut all = Vec::from_iter(object.pipeline()?.shaders.iter().map(|it| match it.stage {
        HardwareStage::Ps => StageKind::Fragment,
        HardwareStage::Cs => StageKind::Compute,
        _ => StageKind::Vertex,
    }));
    all.dedup();
    Ok(all)
}

/// A compiler by itself counts no user SGPRs for a vertex or a pixel, which then gets all there can be.
pub fn layout(object: &CodeObject, kind: StageKind) -> Result<Layout, Error> {
    let mut layout = stage_layout(object, kind, &[])?;
    if layout.inputs.is_empty() && kind != StageKind::Compute {
        layout
            .inputs
            .extend((0..USER_SGPRS).map(|it| (Register::Scalar(it), Source::UserData(it.into()))));
    }
    Ok(layout)
}

/// Gives a layout descriptors that suit its code's instructions.
pub fn assume_descriptors(words: &[u32], layout: &mut Layout) -> Result<(), translator::Error> {
    Survey::of(words, layout).map(|survey| survey.specialize(layout, &survey.typical()))
}

/// Words in hex, with commas between.
pub fn parse_descriptor(text: &str) -> Result<[u32; 8], &'static str> {
    let word = |it: &str| {
        u32::from_str_radix(it.trim().to_ascii_lowercase().trim_start_matches("0x"), 16).ok()
    };
    let words: Option<Vec<_>> = text.split(',').map(word).collect();
    let words = words
        .filter(|all| matches!(all.len(), 4 | 8))
        .ok_or("expected four or eight words in hex, with commas between")?;
    Ok(std::array::from_fn(|at| words.get(at).copied().unwrap_or(0)))
}

/// A line for each, to say what `--descriptor` has to give.
pub fn list(survey: &Survey) -> String {
    let each = survey.descriptors().iter();
    each.map(|it| {
        format!("\n  the {} that offset {:#x} takes from {}", it.kind.name(), it.offset, it.origin)
    })
    .collect()
}

/// Each with where it comes from, the fields that the translation depended on, and its bindings.
pub fn descriptors(survey: &Survey, module: &Module) -> Value {
    let each = survey.descriptors().iter().enumerate().map(|(place, it)| {
        let fields = module.dependencies.iter().filter(|field| field.descriptor == place);
        let fields = fields.map(|it| json!({"name": it.name, "word": it.word, "mask": it.mask, "bits": it.bits}));
        let images = module.images.iter().filter(|it| it.descriptor == place).map(|it| {
            json!({"set": it.set, "binding": it.binding, "storage": it.is_storage, "view_type": it.view_type as u32, "format": it.format, "level": it.level})
        });
        let samplers = module.samplers.iter().filter(|it| it.descriptor == place).map(|it| {
            json!({"set": it.set, "binding": it.binding, "compares": it.compares, "unnormalized": it.is_unnormalized})
        });
        json!({
            "kind": it.kind.name(),
            "origin": it.origin.to_string(),
            "offset": it.offset,
            "depends_on": Vec::from_iter(fields),
            "bindings": Vec::from_iter(images.chain(samplers)),
        })
    });
    each.collect()
}
