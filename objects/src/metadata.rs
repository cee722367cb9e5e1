//! The MessagePack note that describes kernels' arguments: "Code Object V3 and Above Metadata"
//! in LLVM's guide.

use std::collections::HashMap;

use bytes::Bytes;
use serde::Deserialize;
use serde::de::{IntoDeserializer, value};

use crate::error::{Error, Place};
use crate::limits;

const WHAT: &str = "the metadata";

/// What the compiler recorded about a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct KernelMetadata {
    #[serde(rename = ".symbol")]
    symbol: String,
    /// Explicit and hidden arguments. Each lies inside `kernarg_size`.
    #[serde(rename = ".args", default)]
    pub arguments: Vec<Argument>,
    /// Bytes of arguments.
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_size: u32,
    /// The alignment that the arguments need, in bytes.
    #[serde(rename = ".kernarg_segment_align")]
    pub kernarg_alignment: u32,
    /// The most work-items that a workgroup may have.
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_workgroup_size: Option<u32>,
    /// The only workgroup shape that the kernel may run with, if it has one.
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Scalar registers used.
    #[serde(rename = ".sgpr_count", default)]
    pub sgpr_count: u32,
    /// Vector registers used.
    #[serde(rename = ".vgpr_count", default)]
    pub vgpr_count: u32,
    /// Such as `OpenCL C`.
    #[serde(rename = ".language")]
    pub language: Option<String>,
    /// `init` or `fini` for a kernel that a loader runs; otherwise `normal` or nothing.
    #[serde(rename = ".kind")]
    pub kind: Option<String>,
}

impl KernelMetadata {
    /// Whether the kernel is known to use LDS whose size the launch gives. HIP records that only
    /// from code object version 5 on.
    pub fn takes_lds(&self) -> bool {
        let kinds =
            [ArgumentKind::DynamicSharedPointer, ArgumentKind::Hidden(Hidden::DynamicLdsSize)];
        self.arguments.iter().any(|argument| kinds.contains(&argument.kind))
    }

    /// The arguments that the caller gives, in order.
    pub fn explicit_arguments(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| !matches!(argument.kind, ArgumentKind::Hidden(_)))
    }
}

/// One value in a kernel's argument segment.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source, if the compiler kept that.
    #[serde(rename = ".name")]
    pub name: Option<String>,
    /// Its type in the source, if the compiler kept that.
    #[serde(rename = ".type_name")]
    pub type_name: Option<String>,
    /// Bytes from the start of the segment.
    #[serde(rename = ".offset")]
    pub offset: u32,
    /// In bytes.
    #[serde(rename = ".size")]
    pub size: u32,
    /// What goes there.
    #[serde(rename = ".value_kind")]
    pub kind: ArgumentKind,
    /// For a pointer: `global`, `constant`, `local`, `private`, `generic` or `region`.
    #[serde(rename = ".address_space")]
    pub address_space: Option<String>,
    /// For dynamic LDS, the alignment that it needs in bytes.
    #[serde(rename = ".pointee_align")]
    pub pointee_alignment: Option<u32>,
    /// Whether the source declares what it points at `const`.
    #[serde(rename = ".is_const", default)]
    pub is_const: bool,
}

/// As a signature has it: its type, or else its kind and size, and then its name.
impl std::fmt::Display for Argument {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.type_name, &self.kind) {
            (Some(name), ArgumentKind::DynamicSharedPointer) => write!(f, "local {name}"),
            (Some(name), _) => write!(f, "{name}"),
            (None, ArgumentKind::DynamicSharedPointer) => write!(f, "local pointer"),
            (None, ArgumentKind::GlobalBuffer) => write!(f, "pointer"),
            (None, _) if self.size == 1 => write!(f, "1 byte"),
            (None, _) => write!(f, "{} bytes", self.size),
        }?;
        self.name.iter().try_for_each(|name| write!(f, " {name}"))
    }
}

/// What an argument holds.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
#[non_exhaustive]
pub enum ArgumentKind {
    /// A scalar or structure, copied in.
    ByValue,
    /// A pointer to global memory.
    GlobalBuffer,
    /// The offset of LDS that the launch allocates.
    DynamicSharedPointer,
    /// One that the runtime fills in.
    Hidden(Hidden),
    /// An `image`, `sampler`, `pipe` or `queue`, or a kind newer than this crate.
    Other(String),
}

/// An argument that the runtime fills in. Axes are 0, 1 and 2 for x, y and z.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hidden {
    /// The number of whole workgroups along an axis.
    #[serde(skip)]
    BlockCount(usize),
    /// A whole workgroup's size along an axis.
    #[serde(skip)]
    GroupSize(usize),
    /// The size of the last, partial workgroup along an axis, or zero.
    #[serde(skip)]
    Remainder(usize),
    /// OpenCL's global offset along an axis.
    #[serde(skip)]
    GlobalOffset(usize),
    /// How many axes the launch has.
    GridDims,
    /// Bytes of LDS that the launch adds.
    DynamicLdsSize,
    /// The high half of the flat address at which scratch memory appears.
    PrivateBase,
    /// The high half of the flat address at which LDS appears.
    SharedBase,
    /// The address of the queue.
    QueuePtr,
    /// OpenCL's `printf` buffer.
    PrintfBuffer,
    /// The buffer for calls to the host.
    HostcallBuffer,
    /// The heap of device-side `malloc`.
    HeapV1,
    /// The default queue of device-side enqueue.
    DefaultQueue,
    /// The parent's record in device-side enqueue.
    CompletionAction,
    /// The state for synchronising several grids.
    MultigridSyncArg,
    /// Padding that nothing reads.
    None,
    /// A kind newer than this crate, by its whole name.
    #[serde(skip)]
    Other(String),
}

impl From<String> for ArgumentKind {
    fn from(name: String) -> Self {
        match (name.as_str(), name.strip_prefix("hidden_")) {
            (_, Some(rest)) => ArgumentKind::Hidden(hidden(rest).unwrap_or(Hidden::Other(name))),
            ("by_value", _) => ArgumentKind::ByValue,
            ("global_buffer", _) => ArgumentKind::GlobalBuffer,
            ("dynamic_shared_pointer", _) => ArgumentKind::DynamicSharedPointer,
            _ => ArgumentKind::Other(name),
        }
    }
}

fn hidden(name: &str) -> Option<Hidden> {
    let Some(axis) = ["_x", "_y", "_z"].iter().position(|axis| name.ends_with(axis)) else {
        let name: value::StrDeserializer<value::Error> = name.into_deserializer();
        return Hidden::deserialize(name).ok();
    };
    match &name[..name.len() - 2] {
        "block_count" => Some(Hidden::BlockCount(axis)),
        "group_size" => Some(Hidden::GroupSize(axis)),
        "remainder" => Some(Hidden::Remainder(axis)),
        "global_offset" => Some(Hidden::GlobalOffset(axis)),
        _ => None,
    }
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "amdhsa.version")]
    version: (u32, u32),
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelMetadata>,
}

/// Every kernel's metadata, under its descriptor's symbol. Linking several objects leaves a note
/// from each.
pub(crate) fn by_symbol(
    notes: &[(Place, Bytes)],
) -> Result<HashMap<String, KernelMetadata>, Error> {
    let mut all = HashMap::new();
    for (place, note) in notes {
        let mut reader = rmp_serde::Deserializer::from_read_ref(&note[..]);
        reader.set_max_depth(limits::METADATA_DEPTH);
        let Document { version: (major, minor), kernels } =
            Document::deserialize(&mut reader).map_err(|error| place.malformed(WHAT, error))?;
        if major != 1 {
            return Err(place.unsupported(format_args!("version {major}.{minor} of {WHAT}")));
        }
        for mut kernel in kernels {
            check_arguments(&kernel).map_err(|why| place.malformed(WHAT, why))?;
            // The guide's default, which old compilers write out.
            kernel.required_workgroup_size.take_if(|size| *size == [0; 3]);
            all.entry(kernel.symbol.clone()).or_insert(kernel);
        }
    }
    Ok(all)
}

fn check_arguments(kernel: &KernelMetadata) -> Result<(), String> {
    let end = |argument: &Argument| u64::from(argument.offset) + u64::from(argument.size);
    match kernel.arguments.iter().position(|argument| end(argument) > kernel.kernarg_size.into()) {
        None => Ok(()),
        Some(index) => Err(format!(
            "argument {index} of {:?} ends past the {} bytes of its segment",
            kernel.symbol, kernel.kernarg_size
        )),
    }
}
