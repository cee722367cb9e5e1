//! `wavelift kernels`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use serde_json::{Value, json};
use wavelift_objects::{Abi, ArgumentKind, CodeObject, Kernel, KernelMetadata};

use crate::files;
use crate::input::{InputOptions, demangle, matches};
use crate::outcome::{Outcome, not_done};
use crate::output::{self, Format};

#[derive(Args)]
pub struct Kernels {
    /// A code object, a bundle, a host program or library, or assembly text
    file: PathBuf,
    /// List only those with this in their symbol or their demangled name
    pattern: Option<String>,
    #[command(flatten)]
    input: InputOptions,
    /// Also write each code object that holds a listed kernel into this folder, as NUMBER.co
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,
}

struct Listed<'a> {
    /// The position of its code object among the target's.
    number: usize,
    object: &'a CodeObject,
    kernel: &'a Kernel,
    metadata: Option<&'a KernelMetadata>,
}

impl Kernels {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        let (input, pattern) = (self.input.open(&self.file)?, self.pattern.as_deref());
        let (mut out, mut is_first) = (output::report(), true);
        for (number, object) in input.objects().enumerate() {
            let object = &*object?;
            let is_wanted =
                |kernel: &&Kernel| pattern.is_none_or(|part| matches(&kernel.name, part));
            let kernels = Vec::from_iter(object.kernels().iter().filter(is_wanted));
            if !kernels.is_empty() {
                self.extract(number, object)?;
            }
            for kernel in kernels {
                let metadata = match object.metadata(kernel) {
                    Err(wavelift_objects::Error::NoMetadata { .. }) => None,
                    other => Some(other.with_context(|| format!("cannot read {}", input.name()))?),
                };
                let listed = Listed { number, object, kernel, metadata };
                if format == Format::Json {
                    output::json_line(&mut out, &listed.as_json())?;
                } else {
                    write!(out, "{}", if is_first { "" } else { "\n" })?;
                    listed.write(&mut out, input.objects().len() > 1)?;
                }
                is_first = false;
            }
        }
        out.flush()?;
        // With nothing listed, choosing one fails too, and says what there is instead.
        match is_first.then(|| input.kernel(pattern)) {
            Some(Err(error)) => Err(not_done(format!("{error:#}"))),
            _ => Ok(Outcome::Done),
        }
    }

    fn extract(&self, number: usize, object: &CodeObject) -> anyhow::Result<()> {
        let Some(folder) = &self.extract else { return Ok(()) };
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let path = folder.join(format!("{number}.co"));
        files::keep_source(&self.file, &path)?;
        files::write(&path, object.file())
    }
}

impl Listed<'_> {
    fn version(&self) -> Option<u32> {
        if let Abi::Hsa { version } = self.object.abi() { Some(version) } else { None }
    }

    fn write(&self, out: &mut impl Write, names_object: bool) -> io::Result<()> {
        let Kernel { name, code, descriptor, .. } = self.kernel;
        let readable = demangle(name);
        writeln!(out, "{readable}")?;
        let mut row = |title: &str, text: &str| writeln!(out, "  {title:<10} {text}");
        if readable != *name {
            row("symbol", name)?;
        }
        let mut registers = format!("{} VGPRs", descriptor.vgpr_count);
        let mut workgroup = "any size".to_owned();
        if let Some(metadata) = self.metadata {
            let arguments = Vec::from_iter(metadata.explicit_arguments().map(ToString::to_string));
            row(
                "arguments",
                &if arguments.is_empty() { "none".into() } else { arguments.join(", ") },
            )?;
            registers = format!("{} VGPRs, {} SGPRs", metadata.vgpr_count, metadata.sgpr_count);
            match (metadata.required_workgroup_size, metadata.max_workgroup_size) {
                (Some([x, y, z]), _) => workgroup = format!("exactly {x},{y},{z}"),
                (_, Some(most)) => workgroup = format!("at most {most}"),
                _ => {}
            }
        } else {
            row("arguments", "unknown: there is no metadata")?;
        }
        row("workgroup", &format!("{workgroup}, in waves of {}", descriptor.wave_size))?;
        let (lds, scratch) = (descriptor.group_segment_size, descriptor.private_segment_size);
        let more_lds = self.metadata.is_some_and(KernelMetadata::takes_lds);
        let [more_lds, stack] = [more_lds, descriptor.uses_dynamic_stack]
            .map(|grows| if grows { " (and dynamic)" } else { "" });
        row(
            "resources",
            &format!("{registers}, {lds} bytes of LDS{more_lds}, {scratch} of scratch{stack}"),
        )?;
        let home =
            if names_object { format!(" of code object {}", self.number) } else { String::new() };
        row("code", &format!("{} bytes at {:#x}{home}", code.end - code.start, code.start))
    }

    fn as_json(&self) -> Value {
        let (Kernel { name, code, descriptor, .. }, metadata) = (self.kernel, self.metadata);
        let arguments = metadata.map(|metadata| {
            Vec::from_iter(metadata.explicit_arguments().map(|slot| {
                let kind = match &slot.kind {
                    ArgumentKind::GlobalBuffer => "pointer",
                    ArgumentKind::DynamicSharedPointer => "lds",
                    ArgumentKind::Other(kind) => kind,
                    _ => "value",
                };
                json!({"name": slot.name, "type": slot.type_name, "kind": kind, "offset": slot.offset, "size": slot.size})
            }))
        });
        json!({
            "name": demangle(name),
            "symbol": name,
            "target": self.object.target().to_string(),
            "code_object": self.number,
            "code_object_version": self.version(),
            "address": code.start,
            "code_bytes": code.end - code.start,
            "arguments": arguments,
            "wave_size": descriptor.wave_size,
            "max_workgroup_size": metadata.and_then(|it| it.max_workgroup_size),
            "required_workgroup_size": metadata.and_then(|it| it.required_workgroup_size),
            "vgprs": metadata.map_or(descriptor.vgpr_count, |it| it.vgpr_count),
            "sgprs": metadata.map(|it| it.sgpr_count),
            "lds_bytes": descriptor.group_segment_size,
            "dynamic_lds": metadata.is_some_and(KernelMetadata::takes_lds),
            "scratch_bytes": descriptor.private_segment_size,
            "dynamic_stack": descriptor.uses_dynamic_stack,
        })
    }
}
