//! What `run`, `translate` and `census` share: layouts, and errors that name a place in the code.

use clap::{Args, ValueEnum};
use wavelift_objects::{CodeObject, SymbolKind};
use wavelift_runner::{Error, Geometry, Image, Kernel};
use wavelift_translator::interface::FaultKind;
use wavelift_translator::{
    self as translator, Layout, Mapping, Program, Reason, Refusal, Register, Source, WaveSize,
};

use super::context::{after_fault, after_leaving, after_refusal, instruction, listing};
use super::device::failure;
use super::numbers::parse_size;
use crate::input::{demangle, short_name};
use crate::outcome::explained;

/// Scalar registers that bare code gets from the user data: as many as the hardware can preload.
const BARE_USER_SGPRS: u32 = 16;

/// Dynamic LDS for a kernel that takes some, when there is no launch to say how much.
const ASSUMED_LDS_BYTES: u32 = 16 * 1024;

/// Refusals that an error lists in full.
const SHOWN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum MappingChoice {
    /// One invocation for each work-item where the code cannot tell, and else exact
    Auto,
    /// One subgroup for each wave, in lockstep
    Exact,
}

impl From<MappingChoice> for Mapping {
    fn from(choice: MappingChoice) -> Self {
        if choice == MappingChoice::Auto { Mapping::Narrow } else { Mapping::Exact }
    }
}

pub fn mapping_name(program: &Program) -> &'static str {
    if program.mapping() == Mapping::Narrow { "narrow" } else { "exact" }
}

/// The memory that a launch adds to a kernel's own.
#[derive(Args, Clone, Copy, Debug, Default)]
pub struct MemoryFlags {
    /// Bytes of dynamic local memory, as for HIP's `extern __shared__`
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub lds: Option<u32>,
    /// Bytes of stack for each work-item, beyond what the compiler counted [default: 16384 if it could not bound the stack]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub stack: Option<u32>,
}

impl MemoryFlags {
    /// The layout of a kernel that is translated and not run.
    pub fn kernel_layout(
        self,
        kernel: &Kernel,
        descriptor: &wavelift_objects::Descriptor,
        block: Option<[u32; 3]>,
    ) -> Result<Layout, Error> {
        let mut geometry = Geometry::new(&[1], &block.unwrap_or_else(|| kernel.default_block()))?;
        let room = translator::MAX_LDS_BYTES.saturating_sub(descriptor.group_segment_size);
        let assumed = if kernel.takes_lds() { ASSUMED_LDS_BYTES.min(room) } else { 0 };
        (geometry.lds_bytes, geometry.stack_bytes) = (self.lds.unwrap_or(assumed), self.stack);
        kernel.layout(&geometry)
    }

    /// For the first code section of an object with no kernels. Its waves start with the user
    /// data, then the workgroup's position, in scalar registers, and the work-item's from `v0` on.
    pub fn bare_layout(
        self,
        image: &Image,
        lanes: u32,
        block: Option<[u32; 3]>,
    ) -> Result<Layout, Error> {
        let section = image.object().sections().iter().find(|section| section.executable);
        let code = &section.ok_or_else(|| Error::Usage("there is no code".into()))?.addresses;
        if !(code.end - code.start).is_multiple_of(4) {
            return Err(Error::Usage("the code is not a whole number of 32-bit words".into()));
        }
        let mut layout = image.layout(code.clone())?;
        layout.wave = wave_size(lanes);
        layout.workgroup_size = block.unwrap_or([lanes, 1, 1]);
        layout.lds_bytes = self.lds.unwrap_or(translator::MAX_LDS_BYTES);
        layout.scratch_bytes = self.stack.unwrap_or(Geometry::DEFAULT_STACK_BYTES);
        layout.open_ended = true;
        let scalars =
            (0..BARE_USER_SGPRS).map(Source::UserData).chain((0..3).map(Source::WorkgroupId));
        layout.inputs.extend((0..=u8::MAX).map(Register::Scalar).zip(scalars));
        layout.add_workitem_ids(3);
        Ok(layout)
    }
}

/// The words to translate. Bare code ends where its sections of code do.
pub fn words<'a>(image: &'a Image, layout: &Layout) -> &'a [u32] {
    let end = if layout.open_ended { layout.text.end as usize / 4 } else { image.words().len() };
    &image.words()[..end]
}

/// An address as `disasm` shows it, with its function if that has a name.
fn place(object: &CodeObject, address: u32) -> String {
    let address = u64::from(address);
    let earlier = object.symbols().iter().take_while(|symbol| symbol.address <= address);
    let function = earlier.filter(|symbol| symbol.kind == SymbolKind::Function).last();
    match function.filter(|it| it.size == 0 || address - it.address < it.size) {
        Some(it) => format!("{address:#x} ({}+{:#x})", short_name(&it.name), address - it.address),
        None => format!("offset {address:#x}"),
    }
}

/// What a refusal means if it is not in the code at all.
pub fn beyond_code(image: &Image, refusal: &Refusal) -> Option<String> {
    let address = refusal.offset.into();
    let is_code = image.object().section_at(address).is_some_and(|section| section.executable);
    (!is_code).then(|| match image.undefined_at(address).map(demangle) {
        Some(symbol) => format!("it calls `{symbol}`, which the code object does not define"),
        None => Reason::LeavesCode.to_string(),
    })
}

/// As [`failure`], with a signature as its source spells it.
pub fn launch_failure(symbol: &str, error: Error) -> anyhow::Error {
    let readable = demangle(symbol);
    failure(match error {
        Error::Usage(text) if readable != symbol && text.contains(symbol) => Error::Usage(
            text.replace(symbol, &format!("{readable}\n  that is, {}", short_name(symbol))),
        ),
        other => other,
    })
}

/// As [`failure`], naming the instructions of a refusal or a fault and showing the first in context.
pub fn failure_in(image: &Image, layout: &Layout, name: &str, error: Error) -> anyhow::Error {
    match &error {
        Error::Translation(translator::Error::Refused(refused)) => {
            let line = |refusal @ Refusal { offset, text, reason, .. }: &Refusal| {
                let problem = beyond_code(image, refusal).unwrap_or_else(|| {
                    format!("at {}, `{text}`: {reason}", place(image.object(), *offset))
                });
                format!("\n  {problem}")
            };
            let mut lines = Vec::from_iter(refused.refusals.iter().map(line));
            lines.dedup();
            let mut text = lines[..lines.len().min(SHOWN)].concat();
            if let Some(more @ 1..) = lines.len().checked_sub(SHOWN) {
                text += &format!("\n  and {more} more; `wavelift census` ranks them");
            }
            let Some(first) = refused.refusals.first() else { return failure(error) };
            let help = match beyond_code(image, first) {
                Some(_) => after_leaving(layout),
                None => after_refusal(first, layout),
            };
            let listing = listing(image, layout, first.offset);
            explained(format!("cannot translate {name}:{text}"), listing, &help)
        }
        Error::Fault { fault, .. } => {
            let text = instruction(image.words(), layout, fault.offset);
            let room = match fault.kind {
                FaultKind::OutsideScratch => {
                    format!(" (it has {} bytes; --stack adds to them)", layout.scratch_bytes)
                }
                _ => String::new(),
            };
            explained(
                format!("at {}, `{text}`: {error}{room}", place(image.object(), fault.offset)),
                listing(image, layout, fault.offset),
                after_fault(fault, layout),
            )
        }
        _ => failure(error),
    }
}

pub fn wave_size(lanes: u32) -> WaveSize {
    if lanes == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 }
}
