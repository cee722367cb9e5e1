//! What a wave could not do.

use std::fmt;

use crate::Reason;
use crate::ir::Site;

/// Why an instruction was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// Part of an access lies outside every buffer.
    OutsideBuffers = 1,
    /// An address is not a multiple of its element's size. [`crate::Layout::unaligned`] allows that
    /// of all but atomics.
    Misaligned,
    /// Bits of MODE were set that are not modelled. They stand in for the address.
    Mode,
    /// Part of an access lies outside the work-item's scratch memory. The address is an offset in it.
    OutsideScratch,
    /// A flat access lies outside the workgroup's LDS. The address is an offset in it.
    OutsideLds,
    /// An `s_trap`, whose number stands in for the address.
    Trap,
    /// A computed jump, call or return led to code that was not translated for it. The address is
    /// an offset from the code's first word.
    Jump,
    /// Registers describe memory in a way that is not modelled. Their value stands in for the address.
    Descriptor,
    /// A pixel that is shaded only for its neighbours wrote memory, which Vulkan would drop.
    Helper,
    /// A result depends on a register that Vulkan has no value for, such as a barycentric coordinate
    /// outside an interpolation.
    Unavailable,
    /// The lanes of a quad gave different gradients to an instruction that takes one for all.
    Gradients,
    /// A sample names a layer by a fraction that cards round in different ways. The layer below stands in
    /// for the address.
    Layer,
}

const KINDS: [FaultKind; 12] = {
    use FaultKind::*;
    [
        OutsideBuffers,
        Misaligned,
        Mode,
        OutsideScratch,
        OutsideLds,
        Trap,
        Jump,
        Descriptor,
        Helper,
        Unavailable,
        Gradients,
        Layer,
    ]
};

impl FaultKind {
    /// The bits of a site's code that hold its kind.
    pub(crate) const MASK: u32 = 15;

    /// An instruction's offset and a kind as one word, which is never zero.
    pub(crate) fn site_code((offset, kind): Site) -> u32 {
        offset / 4 * (Self::MASK + 1) + kind as u32
    }

    pub(crate) fn site(code: u32) -> Option<Site> {
        let kind = KINDS.into_iter().find(|&kind| kind as u32 == code & Self::MASK)?;
        Some((code / (Self::MASK + 1) * 4, kind))
    }
}

/// What has faulted, as the control block numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Culprit {
    Workitem,
    Vertex,
    Pixel,
}

/// An instruction that a shader did not carry out. If there were several, this is one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What was wrong with it.
    pub kind: FaultKind,
    /// The instruction's offset in the code, in bytes.
    pub offset: u32,
    /// The guest address of the access's first byte. What is missing may be the next page.
    pub address: u64,
    /// The work-item's number in its workgroup, with x varying fastest.
    pub workitem: u32,
    /// The workgroup's position in the grid. For a vertex it starts with its index and its instance,
    /// and for a pixel with its column and its row.
    pub workgroup: [u32; 3],
    pub(crate) by: Culprit,
    /// Some lane's first fault was [`FaultKind::Misaligned`], so this one may follow from that.
    pub met_misalignment: bool,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Fault { address, workitem, workgroup: [x, y, z], .. } = self;
        match self.by {
            Culprit::Workitem => write!(f, "work-item {workitem} of workgroup {x},{y},{z} "),
            Culprit::Vertex => write!(f, "vertex {x} of instance {y} "),
            Culprit::Pixel => write!(f, "pixel {x},{y} "),
        }?;
        match self.kind {
            FaultKind::OutsideBuffers => write!(f, "accessed {address:#x}, outside every buffer"),
            FaultKind::Misaligned => write!(f, "accessed {address:#x}, which is misaligned"),
            FaultKind::Mode => write!(f, "failed: {}", Reason::Mode(*address as u32)),
            FaultKind::OutsideScratch => write!(
                f,
                "accessed private address {address:#x}, outside its scratch memory: an index is out of range, or the stack has overflowed"
            ),
            FaultKind::OutsideLds => {
                write!(f, "accessed local address {address:#x}, outside its LDS")
            }
            FaultKind::Trap => {
                write!(f, "raised trap {address}, as a failed assertion or an abort does")
            }
            FaultKind::Jump => {
                write!(
                    f,
                    "jumped to offset {address:#x}, which is no known function or return address"
                )
            }
            FaultKind::Descriptor => {
                write!(f, "described memory as {address:#x}, in a way that is not modelled")
            }
            FaultKind::Helper => f.write_str("has a helper in its quad that wrote memory, which Vulkan would drop"),
            FaultKind::Unavailable => f.write_str("used a register that Vulkan has no value for, such as a barycentric coordinate outside an interpolation"),
            FaultKind::Layer => write!(f, "sampled half a layer or more beyond layer {address}, which cards round in different ways"),
            FaultKind::Gradients => f.write_str("gave other gradients than its quad, and a card takes one for all"),
        }
    }
}
