//! What ROCm's runtime gives a kernel besides its explicit arguments: the dispatch packet, the
//! queue and the hidden arguments.

use wavelift_objects::{Hidden, UserSgpr};
use wavelift_translator::Layout;
use wavelift_translator::interface::{PRIVATE_APERTURE, SHARED_APERTURE};

use super::{Geometry, Kernel};
use crate::{Buffer, Error, Memory};

pub(super) const PACKET_BYTES: u32 = 64;

/// Where the dispatch packet has the workgroup's size, the grid's, and the address of the arguments.
pub(super) const PACKET_BLOCK: u32 = 4;
pub(super) const PACKET_GRID: u32 = 12;
const PACKET_ARGUMENTS: usize = 40;

/// Where `amd_queue_t` has the apertures' high words. Code before version 5 may read them there.
const QUEUE_APERTURES: usize = 64;

/// What a hidden argument holds.
pub(super) enum Filling {
    Number(u64),
    Pointer(Buffer),
}

pub(super) struct Runtime<'a> {
    kernel: Kernel<'a>,
    geometry: &'a Geometry,
    layout: &'a Layout,
    queue: Buffer,
}

impl<'a> Runtime<'a> {
    pub fn new(
        kernel: Kernel<'a>,
        geometry: &'a Geometry,
        layout: &'a Layout,
        memory: &mut Memory,
    ) -> Self {
        let apertures = [SHARED_APERTURE, PRIVATE_APERTURE].map(u32::to_le_bytes);
        let queue = [&[0; QUEUE_APERTURES], apertures.as_flattened()].concat();
        Runtime { kernel, geometry, layout, queue: memory.add("the queue", queue) }
    }

    /// The runtime's services point where there is no memory, so that using one is a fault that
    /// names it. Libraries take a null pointer to mean that the service may be skipped.
    pub fn hidden(&self, hidden: &Hidden, memory: &mut Memory) -> Result<Filling, Error> {
        let number = |number: u32| Filling::Number(number.into());
        let mut service = |what: &str| {
            Filling::Pointer(memory.add_absent(&format!(
                "the kernel {what}, which needs ROCm's runtime and is not modelled"
            )))
        };
        Ok(match hidden {
            Hidden::BlockCount(axis) => number(self.geometry.grid[*axis]),
            Hidden::GroupSize(axis) => number(self.geometry.block[*axis]),
            Hidden::Remainder(_) | Hidden::GlobalOffset(_) | Hidden::None => number(0),
            Hidden::GridDims => number(self.geometry.dimensions),
            Hidden::DynamicLdsSize => {
                number(self.layout.lds_bytes - self.kernel.kernel.descriptor.group_segment_size)
            }
            Hidden::PrivateBase => number(PRIVATE_APERTURE),
            Hidden::SharedBase => number(SHARED_APERTURE),
            Hidden::QueuePtr => Filling::Pointer(self.queue),
            Hidden::PrintfBuffer => service("calls printf"),
            Hidden::HostcallBuffer => service("calls the host, for printf, assert or malloc"),
            Hidden::HeapV1 => service("calls malloc or new"),
            Hidden::DefaultQueue | Hidden::CompletionAction => service("enqueues another kernel"),
            Hidden::MultigridSyncArg => service("synchronises its whole grid"),
            Hidden::Other(name) => {
                return Err(Error::Unmodelled(format!("the argument `{name}` is not modelled")));
            }
            _ => return Err(Error::Unmodelled(format!("the argument {hidden:?} is not modelled"))),
        })
    }

    /// Fills in the user data. This dispatch is the queue's first, so its ID stays zero.
    pub fn finish(&self, arguments: Buffer, memory: &mut Memory) {
        let packet = memory.add("the dispatch packet", self.packet());
        memory.point(packet, PACKET_ARGUMENTS, arguments);
        for (word, group) in self.kernel.user_sgprs() {
            let target = match group {
                UserSgpr::DispatchPointer => packet,
                UserSgpr::QueuePointer => self.queue,
                UserSgpr::KernargSegmentPointer => arguments,
                _ => continue,
            };
            memory.point(Memory::USER_DATA, 4 * word as usize, target);
        }
    }

    /// HSA's `hsa_kernel_dispatch_packet_t`, with no kernel object and no completion signal.
    fn packet(&self) -> Vec<u8> {
        const KERNEL_DISPATCH: u32 = 2;
        let Geometry { grid, block: block @ [x, y, z], dimensions, .. } = *self.geometry;
        let halves =
            [KERNEL_DISPATCH, dimensions, x, y, z, 0].map(|half| (half as u16).to_le_bytes());
        let [width, height, depth] = [0, 1, 2].map(|axis| grid[axis] * block[axis]);
        let Layout { scratch_bytes, lds_bytes, .. } = *self.layout;
        let words = [width, height, depth, scratch_bytes, lds_bytes].map(u32::to_le_bytes);
        [halves.as_flattened(), words.as_flattened(), &[0; 32]].concat()
    }
}
