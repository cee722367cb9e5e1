//! `discover`: lists a target's forms.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use wavelift_encoding::store::{FORMS_FILE, to_json};

use super::{ALL_TARGETS, Assembler, create_folder, write_files};
use crate::encodings::tables::{BUILT_IN, processor};
use crate::input::DEFAULT_TARGET;
use crate::outcome::Outcome;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// An LLVM processor name, or "all" for those that are built in
    #[arg(long, default_value = DEFAULT_TARGET, value_parser = processor)]
    target: String,
    /// Where to write the list
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    #[command(flatten)]
    assembler: Assembler,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<Outcome> {
    let targets = if arguments.target == ALL_TARGETS {
        BUILT_IN.targets_with(FORMS_FILE)?
    } else {
        vec![arguments.target.clone()]
    };
    let mut out = output::report();
    for target in targets {
        let assembler = arguments.assembler.start(&target)?;
        create_folder(&arguments.out)?;
        let bar = output::spinner(format!("discovering {target}"));
        let list = wavelift_probes::discover(&assembler, &|seen| {
            bar.set_message(format!("{seen} forms seen"))
        })?;
        bar.finish_and_clear();
        let path = arguments.out.join(&target).join(FORMS_FILE);
        write_files(&[(path.clone(), to_json(&list)?)])?;
        let mut families: BTreeMap<&str, usize> = BTreeMap::new();
        list.forms.iter().for_each(|form| *families.entry(&form.family).or_default() += 1);
        if format == Format::Json {
            let report = json!({"target": target, "forms": list.forms.len(), "families": families, "unprobed": list.unprobed});
            output::json_line(&mut out, &report)?;
        } else {
            writeln!(
                out,
                "{target}: {} forms in {} families, listed in {}",
                list.forms.len(),
                families.len(),
                path.display()
            )?;
            families
                .iter()
                .try_for_each(|(family, forms)| writeln!(out, "  {family:10} {forms:4}"))?;
            for form in &list.unprobed {
                writeln!(out, "cannot probe `{}`: {}", form.example, form.reason)?;
            }
        }
        out.flush()?;
    }
    Ok(Outcome::Done)
}
