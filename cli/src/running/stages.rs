//! `--dump-ir`: the IR after each stage of a translation.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use wavelift_translator::{Error, Layout, Profile, Program};

use crate::files;

#[derive(Args)]
pub struct StageFlags {
    /// Write the IR after each stage to this folder, as 1-lifted.ir and so on
    #[arg(long, value_name = "DIR")]
    dump_ir: Option<PathBuf>,
}

/// A stage keeps its number when another is left out.
const STAGES: [&str; 9] = [
    "lifted", "tidied", "narrowed", "polished", "mapped", "spared", "hoisted", "lowered", "placed",
];

impl StageFlags {
    /// For one of several shaders.
    pub fn within(&self, folder: &str) -> Self {
        StageFlags { dump_ir: self.dump_ir.as_ref().map(|it| it.join(folder)) }
    }

    /// With no profile, the stages are those for the interpreter.
    pub fn dump(
        &self,
        words: &[u32],
        layout: &Layout,
        profile: Option<&Profile>,
        explain: impl Fn(Error) -> anyhow::Error,
    ) -> anyhow::Result<()> {
        let Some(folder) = &self.dump_ir else { return Ok(()) };
        let stages = Program::stages(words, layout, profile).map_err(explain)?;
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        // Each file is written, so that none is left over from another translation.
        let each = (1..).zip(STAGES).map(|(number, name)| {
            let found = stages.iter().find(|(stage, _)| *stage == name);
            let text = found.map_or("This translation has no such stage.\n", |(_, text)| text);
            (folder.join(format!("{number}-{name}.ir")), text)
        });
        let each = Vec::from_iter(each);
        files::write_all(each.iter().map(|(path, text)| (&**path, text.as_bytes())))
    }
}
