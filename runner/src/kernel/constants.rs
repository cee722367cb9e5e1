//! What a kernel's arguments and dispatch packet hold in every launch with one size of workgroup.

use wavelift_objects::{ArgumentKind, Hidden, UserSgpr};
use wavelift_translator::{ConstantBlock, Layout};

use super::runtime::{PACKET_BLOCK, PACKET_BYTES, PACKET_GRID};
use super::{Kernel, WIDEST_LOAD};

impl Kernel<'_> {
    pub(super) fn constant_blocks(&self, layout: &Layout) -> Vec<ConstantBlock> {
        let sizes = layout.workgroup_size;
        let packet = self.user_sgpr(UserSgpr::DispatchPointer).map(|user_data| {
            let mut block = ConstantBlock::new(user_data, PACKET_BYTES);
            for (axis, size) in (0..).zip(sizes) {
                know(&mut block, PACKET_BLOCK + 2 * axis, u16::MAX.into(), size.into());
                // The grid is made of whole workgroups.
                know(
                    &mut block,
                    PACKET_GRID + 4 * axis,
                    (1 << size.trailing_zeros().min(31)) - 1,
                    0,
                );
            }
            block
        });
        let found = self.user_sgpr(UserSgpr::KernargSegmentPointer).zip(self.metadata().ok());
        let arguments = found.map(|(user_data, metadata)| {
            let bytes = metadata.kernarg_size.checked_next_multiple_of(WIDEST_LOAD as u32);
            let mut block = ConstantBlock::new(user_data, bytes.unwrap_or(metadata.kernarg_size));
            for slot in metadata.arguments.iter().filter(|slot| (1..=8).contains(&slot.size)) {
                let number = match slot.kind {
                    ArgumentKind::Hidden(Hidden::GroupSize(axis)) => sizes[axis],
                    ArgumentKind::Hidden(Hidden::Remainder(_) | Hidden::GlobalOffset(_)) => 0,
                    _ => continue,
                };
                know(&mut block, slot.offset, u64::MAX >> (64 - 8 * slot.size), number.into());
            }
            block
        });
        packet.into_iter().chain(arguments).collect()
    }
}

fn know(block: &mut ConstantBlock, offset: u32, mask: u64, bits: u64) {
    let bytes = (offset..).zip(mask.to_le_bytes().into_iter().zip(bits.to_le_bytes()));
    block.known.extend(
        bytes.filter(|(_, (mask, _))| *mask != 0).map(|(at, (mask, bits))| (at, mask, bits)),
    );
}
