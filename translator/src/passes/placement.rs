//! Gives LDS and scratch memory a home on the device: arrays of words where they fit, and else
//! the workgroup's part of the host's spill memory.

use super::rebuild::{Copy, Rewrite, rebuild};
use crate::interface::Parameter;
use crate::ir::{Access, Builder, Footprint, Function, Input, Node, Op, Space, Type, Value, Width};
use crate::profile::Profile;

/// Drivers keep an invocation's arrays in registers or on a stack, and neither has room for more.
pub(crate) const MAX_ARRAY_BYTES: u32 = 2048;

/// The footprint that it gives has only what is left in arrays.
pub(crate) fn place_memory(
    function: Function,
    footprint: &Footprint,
    profile: &Profile,
) -> (Function, Footprint) {
    let accesses = |space| {
        let all = function.values().filter_map(|(_, node)| node.op.access());
        all.filter(move |access| access.space == space)
    };
    // With no bytes no access is ever made, but one that is written out still needs a home.
    let used = |space, bytes| match (accesses(space).next(), bytes) {
        (None, _) => 0,
        (_, 0) => Width::Double.bytes(),
        _ => bytes,
    };
    let lds_bytes = used(Space::Local, footprint.lds_bytes);
    let scratch_bytes = used(Space::Private, footprint.scratch_bytes);
    // Loose barriers take a word. An array of words has no 64-bit atomics.
    let spills_lds = lds_bytes + 4 * u32::from(footprint.has_loose_barriers) > profile.shared_bytes
        || accesses(Space::Local).any(|access| access.width == Width::Double);
    let spills_scratch = scratch_bytes > MAX_ARRAY_BYTES;

    let lanes = footprint.waves * function.lanes();
    let scratch_start = if spills_lds { lds_bytes } else { 0 };
    let spilled_scratch = if spills_scratch { scratch_bytes } else { 0 };
    let spill_bytes = u64::from(scratch_start) + u64::from(spilled_scratch) * u64::from(lanes);
    let placed = Footprint {
        lds_bytes: lds_bytes - scratch_start,
        scratch_bytes: scratch_bytes - spilled_scratch,
        spill_bytes,
        ..*footprint
    };
    let has_pieces =
        accesses(Space::Local).chain(accesses(Space::Private)).any(|it| it.width != Width::Word);
    if !spills_lds && !spills_scratch && !has_pieces {
        return (function, placed);
    }
    let placement = Placement { spills_lds, spills_scratch, scratch_start, lanes, spill_bytes };
    (rebuild(&function, &placement), placed)
}

/// Whether a piece of a word may be stored in the LDS, which takes compare-and-swap.
pub(super) fn adds_loops(function: &Function) -> bool {
    let is_piece = |it: Access| it.space == Space::Local && it.width.bytes() < 4;
    function.values().any(|(_, node)| matches!(node.op, Op::Store(it) if is_piece(it)))
}

struct Placement {
    spills_lds: bool,
    spills_scratch: bool,
    /// Where scratch starts in a workgroup's spill memory.
    scratch_start: u32,
    /// In a workgroup.
    lanes: u32,
    spill_bytes: u64,
}

impl Rewrite for Placement {
    fn node(&self, Copy { ir, .. }: &Copy, _: Value, node: Node) -> Value {
        let Some(access) = node.op.access().filter(|it| it.space.address_type() == Type::U32)
        else {
            return ir.push(node);
        };
        let place = |address, index: u32| {
            let offset = u32::from(access.offset) + index * access.width.bytes();
            self.place(ir, Access { offset: 0, ..access }, ir.add(address, offset))
        };
        match (node.op, node.arguments()) {
            (Op::Atomic(kind, _), &[condition, address, ref operands @ ..]) => {
                let (access, address) = place(address, 0);
                ir.atomic((kind, access), condition, address, operands)
            }
            (Op::Store(_), &[condition, address, ref pieces @ ..]) => {
                if access.width == Width::Word && !self.spills(access.space) {
                    return ir.push(node);
                }
                for (index, &piece) in (0..).zip(pieces) {
                    store(ir, place(address, index), condition, piece);
                }
                condition
            }
            (_, arguments) => load(ir, place(arguments[0], 0)),
        }
    }
}

impl Placement {
    fn spills(&self, space: Space) -> bool {
        if space == Space::Local { self.spills_lds } else { self.spills_scratch }
    }

    /// In spill memory the lanes' scratch words alternate, as on a card, so neighbours share lines.
    fn place(&self, ir: &Builder, access: Access, address: Value) -> (Access, Value) {
        if !self.spills(access.space) {
            return (access, address);
        }
        let mut offset = address;
        if access.space == Space::Private {
            let row = ir.add(ir.mul(ir.and(address, !3), self.lanes), self.scratch_start);
            offset = ir.add(row, ir.or(ir.shl(ir.input(Input::Workitem), 2), ir.and(address, 3)));
        }
        let workgroup = (0..3).rev().fold(ir.u32(0), |index, axis| {
            let earlier = ir.mul(index, ir.input(Input::Workgroups(axis)));
            ir.add(earlier, ir.input(Input::Workgroup(axis)))
        });
        let start = ir.mul(ir.zero_extend(workgroup), ir.u64(self.spill_bytes));
        let address = ir.add(ir.add(Parameter::Spill.address(ir), start), ir.zero_extend(offset));
        (Access { space: Space::Global, ..access }, address)
    }
}

/// For a piece that is only part of an array's word: that word, its address, and the piece's place.
fn within_word(ir: &Builder, access: Access, address: Value) -> Option<(Access, Value, Value)> {
    (access.space != Space::Global && access.width != Width::Word).then(|| {
        (
            Access { width: Width::Word, ..access },
            ir.and(address, !3),
            ir.shl(ir.and(address, 3), 3),
        )
    })
}

fn load(ir: &Builder, (access, address): (Access, Value)) -> Value {
    match within_word(ir, access, address) {
        Some((word, address, start)) => {
            ir.piece(ir.shr(ir.load(word, address), start), 0, 8 * access.width.bytes(), false)
        }
        None => ir.load(access, address),
    }
}

fn store(ir: &Builder, (access, address): (Access, Value), condition: Value, piece: Value) {
    let Some((word, address, start)) = within_word(ir, access, address) else {
        return ir.store(access, condition, address, &[piece]);
    };
    let mask = ir.shl(ir.u32((1 << (8 * access.width.bytes())) - 1), start);
    let merged = |old| ir.xor(old, ir.and(mask, ir.xor(old, ir.shl(piece, start))));
    let old = ir.load(word, ir.select(condition, address, 0));
    match access.space {
        // Other lanes may be writing the rest of the word.
        Space::Local => _ = ir.update(word, (condition, address, old), merged),
        _ => ir.store(word, condition, address, &[merged(old)]),
    }
}
