//! Loads from fixed places in constant blocks become inputs, which need no check and no ordering.

use crate::ir::{Builder, Input, Node, Op, Sharing, Space, Type, Value, Width};
use crate::{ConstantBlock, Layout};

/// What replaces a check or a load, if it is such a one.
pub(super) fn resolve(ir: &Builder, layout: &Layout, node: &Node) -> Option<Value> {
    let (&[condition, address], space) = match node.op {
        Op::Check(extent) => (node.arguments().try_into().ok()?, extent.space),
        Op::GuestLoad(access) => (node.arguments().try_into().ok()?, access.space),
        _ => return None,
    };
    let (block, start) = locate(ir, layout, address).filter(|_| space == Space::Global)?;
    let fits = |start: u32, bytes: u32, alignment: u32| {
        start.is_multiple_of(alignment)
            && start.checked_add(bytes).is_some_and(|end| end <= block.bytes)
    };
    match node.op {
        Op::Check(extent) => {
            let alignment = u32::from(extent.alignment);
            (alignment <= 4 && fits(start, extent.bytes.into(), alignment)).then_some(condition)
        }
        Op::GuestLoad(access)
            if access.sharing == Sharing::Wave && access.width != Width::Double =>
        {
            let (start, bytes) = (start.checked_add(access.offset.into())?, access.width.bytes());
            let is_whole = fits(start & !3, 4, 1) && start.is_multiple_of(bytes);
            let piece = || ir.piece(word(ir, block, start / 4), 8 * (start % 4), 8 * bytes, false);
            is_whole.then(|| ir.select(condition, piece(), 0))
        }
        _ => None,
    }
}

fn locate<'a>(
    ir: &Builder,
    layout: &'a Layout,
    address: Value,
) -> Option<(&'a ConstantBlock, u32)> {
    let (base, offset) = match ir.operands(address, Op::Add) {
        Some([base, offset]) => (base, ir.as_constant(offset)?.try_into().ok()?),
        None => (address, 0),
    };
    let halves = ir.operands(base, Op::Pack).filter(|_| ir.type_of(base) == Type::U64)?;
    let is_it = |block: &&ConstantBlock| {
        let words =
            [0, 1].map(|half| Op::Input(Input::UserData(block.user_data.wrapping_add(half))));
        block.user_data <= u8::MAX.into() && halves.map(|half: Value| ir.node(half).op) == words
    };
    Some((layout.constant_blocks().iter().find(is_it)?, offset))
}

fn word(ir: &Builder, block: &ConstantBlock, word: u32) -> Value {
    let (mut mask, mut bits) = ([0; 4], [0; 4]);
    for &(offset, known, value) in block.known.iter().filter(|(offset, ..)| offset / 4 == word) {
        (mask[offset as usize % 4], bits[offset as usize % 4]) = (known, value & known);
    }
    let input = ir.input(Input::Argument { block: block.user_data as u8, word });
    ir.or(ir.and(input, !u32::from_le_bytes(mask)), u32::from_le_bytes(bits))
}
