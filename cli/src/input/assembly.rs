//! Reads assembly text as a code object, by way of LLVM's assembler.

use std::path::Path;

use anyhow::bail;
use wavelift_objects::{CodeObject, Referent, Relocation, TargetId};
use wavelift_probes::compile::{self, Wave};

use super::spelling::{is_register, respell};
use super::{InputOptions, Lanes, read_text};

/// The assembler takes minutes over this much.
const MAX_BYTES: u64 = 512 << 20;

pub fn is_assembly(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["s", "asm"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The object, and the wave size that the user or the text asked for.
pub fn assemble(
    path: &Path,
    options: &InputOptions,
) -> anyhow::Result<(CodeObject, Option<Lanes>)> {
    let source = read_text(path, MAX_BYTES)?;
    let source = respell(&source);
    let stated = directive(&source, ".amdgcn_target").map(str::parse::<TargetId>).transpose()?;
    let target = match (stated, &options.target) {
        (Some(stated), Some(asked))
            if !asked.generic().iter().chain([asked]).any(|it| it.agrees_with(&stated)) =>
        {
            bail!("it has no code for {asked}, only for {stated}")
        }
        (Some(stated), _) => stated,
        (None, _) => options.target_or_default()?,
    };
    let lanes = options.wave.or(match directive(&source, ".amdhsa_wavefront_size32") {
        Some("0") => Some(Lanes::Wave64),
        _ => None,
    });
    let wave = match lanes {
        None => Wave::Native,
        Some(Lanes::Wave32) => Wave::Wave32,
        Some(Lanes::Wave64) => Wave::Wave64,
    };
    let object = compile::assemble(&source, path, &target.to_string(), wave)?;
    let object = CodeObject::parse(object)?;
    let is_misread =
        |it: &&Relocation| it.referent == Referent::Undefined && is_register(&it.symbol);
    if let Some(Relocation { symbol, .. }) = object.relocations().iter().find(is_misread) {
        bail!(
            "the assembler takes {symbol} for an undefined symbol, and not for a register of {target}"
        );
    }
    Ok((object, lanes))
}

/// The first argument of the first use of a directive.
fn directive<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    source.lines().find_map(|line| {
        let mut words = line.split([' ', '\t', '"', ';']).filter(|word| !word.is_empty());
        (line.trim_start().starts_with(name) && words.next()? == name).then(|| words.next())?
    })
}
