//! Moves and counts across lanes.

use std::collections::BTreeSet;

use wavelift_decoder::Opcode::*;
use wavelift_decoder::{Instruction, Structured, Value as Operand};

use super::bits::{count_ones, field_mask, leading_zeros, reverse};
use crate::ir::{Builder, Input, Type, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::graph::Graph;
use crate::lift::kind::B32;
use crate::lift::place::{Lanes, Place};
use crate::lift::route::{QUAD, ROW, Route};
use crate::lift::wave::{EXEC, State};
use crate::{Reason, Register};

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    Some(match cx.opcode {
        VMbcntLoU32B32 => count_lower_lanes(cx, Builder::low),
        VMbcntHiU32B32 => count_lower_lanes(cx, Builder::high),
        VReadlaneB32 => cx.read_scalar(2, B32).and_then(|lane| read_lane(cx, lane)),
        VReadfirstlaneB32 => read_first_lane(cx),
        VWritelaneB32 => write_lane(cx),
        VPermlane16B32 => permute_rows(cx, |_, within_row| within_row),
        VPermlanex16B32 => permute_rows(cx, |ir, Route { index, .. }| {
            let other_row = ir.and(ir.not(ir.input(Input::Lane)), ROW);
            Route { group: 2 * ROW, index: ir.or(other_row, ir.and(index, ROW - 1)) }
        }),
        VPermlane64B32 => swap_halves(cx),
        DsSwizzleB32 => swizzle(cx),
        DsBpermuteB32 => addressed_lanes(cx).and_then(|route| gather(cx, 2, route)),
        DsPermuteB32 => scatter(cx),
        _ => return None,
    })
}

/// Adds to the second source the first one's bits for the lower lanes in one half of the wave.
fn count_lower_lanes(cx: &mut Context, half: fn(&Builder, Value) -> Value) -> Lifted {
    cx.plain(B32, |ir, [mask, addend]| {
        let lower = field_mask(ir, Type::U64, ir.input(Input::Lane), ir.u32(0));
        ir.add(count_ones(ir, ir.and(mask, half(ir, lower))), addend)
    })
}

/// A vector source in every lane, active or not.
fn all_lanes(cx: &mut Context, index: usize) -> Lifted<Value> {
    Ok(cx.wave.read(cx.vector(index, cx.relative.sources[0])?, Lanes::All))
}

/// The numbers of a register and of its lane, if both are constant.
fn named_lane(ir: &Builder, place: Place, lane: Value) -> Option<(u8, u8)> {
    let Place::Fixed(Register::Vector(index)) = place else { return None };
    Some((index, (ir.as_constant(lane)? % u64::from(ir.lanes())) as u8))
}

/// The lanes that `v_readlane` names by a constant.
pub(in crate::lift) fn named_lanes(graph: &Graph) -> BTreeSet<(u8, u8)> {
    let named = |instruction: &Instruction| match [
        instruction.operand(1)?.value,
        instruction.operand(2)?.value,
    ] {
        [Operand::Register { index, .. }, Operand::Integer(lane)] => {
            Some((index.try_into().ok()?, lane.try_into().ok()?))
        }
        _ => None,
    };
    graph.decoded().filter(|it| it.opcode() == Some(VReadlaneB32)).filter_map(named).collect()
}

fn read_lane(cx: &mut Context, lane: Value) -> Lifted {
    cx.require_uniform(0)?;
    let value = match named_lane(cx.ir, cx.vector(1, cx.relative.sources[0])?, lane) {
        Some(it) if cx.wave.named_lanes.contains(&it) => cx.wave.get(State::Lane(it.0, it.1)),
        _ => cx.ir.read_lane(all_lanes(cx, 1)?, lane),
    };
    cx.write(0, B32, value)
}

/// With no active lane, it reads lane zero.
fn read_first_lane(cx: &mut Context) -> Lifted {
    let (ir, exec) = (cx.ir, cx.wave.mask(EXEC));
    let lane = ir.select(ir.ne(exec, 0), ir.lowest_bit(exec), 0);
    // Compilers do this to what they have computed from scalars alone.
    let own = cx.wave.read(cx.vector(1, cx.relative.sources[0])?, Lanes::Active);
    if ir.as_constant(exec).is_none() && ir.is_uniform(own) {
        cx.require_uniform(0)?;
        let first = ir.read_lane(all_lanes(cx, 1)?, ir.u32(0));
        return cx.write(0, B32, ir.select(ir.any(cx.wave.active()), own, first));
    }
    read_lane(cx, lane)
}

/// Writes the lane whether or not it is active.
fn write_lane(cx: &mut Context) -> Lifted {
    let (ir, place) = (cx.ir, cx.vector(0, cx.relative.destination)?);
    let (value, lane) = (cx.read_scalar(1, B32)?, cx.read_lane_number(2)?);
    if let Some((index, lane)) = named_lane(ir, place, lane) {
        cx.wave.set_lane(index, lane, value);
        return Ok(());
    }
    let is_chosen = ir.eq(ir.input(Input::Lane), ir.and(lane, ir.lanes() - 1));
    cx.wave.write(place, Lanes::All, ir.select(is_chosen, value, cx.wave.read(place, Lanes::All)));
    Ok(())
}

/// Two scalars hold an index for each lane of a row. `op_sel` holds DPP's `fi` and `bound_ctrl`.
fn permute_rows(cx: &mut Context, reroute: fn(&Builder, Route) -> Route) -> Lifted {
    let (ir, value) = (cx.ir, all_lanes(cx, 1)?);
    let table = ir.pack(cx.read_scalar(2, B32)?, cx.read_scalar(3, B32)?);
    let route = reroute(ir, Route::by_table(ir, ROW, table));
    let [fetches_inactive, writes_zero] = [0, 1].map(|n| cx.modifiers.element("op_sel", n));
    let receives = if fetches_inactive { ir.bool(true) } else { route.is_from_active(cx.wave) };
    let otherwise = if writes_zero { ir.u32(0) } else { cx.read_destination(B32)? };
    cx.write(0, B32, ir.select(receives, route.fetch(ir, value), otherwise))
}

/// A wave of 32 has no other half, and does nothing.
fn swap_halves(cx: &mut Context) -> Lifted {
    let (ir, value) = (cx.ir, all_lanes(cx, 1)?);
    if ir.lanes() == 32 {
        return cx.vector(0, None).map(drop);
    }
    let route = Route { group: 64, index: ir.xor(ir.input(Input::Lane), 32) };
    cx.write(0, B32, route.fetch(ir, value))
}

/// An inactive lane gives zero.
fn gather(cx: &mut Context, source: usize, route: Route) -> Lifted {
    let value = route.fetch(cx.ir, all_lanes(cx, source)?);
    cx.write(0, B32, cx.ir.select(route.is_from_active(cx.wave), value, 0))
}

/// The lane that each lane's byte address names.
fn addressed_lanes(cx: &mut Context) -> Lifted<Route> {
    let address = cx.ir.add(cx.read(1, B32)?, cx.modifiers.number("offset") as u32);
    let group = cx.wave.generation.alu.permute_lanes.min(cx.ir.lanes());
    Ok(Route { group, index: cx.ir.shr(address, 2) })
}

/// Each lane finds its senders, as those whose address agrees with its own number in every bit.
/// The highest one wins, and with none the result is zero.
fn scatter(cx: &mut Context) -> Lifted {
    let (ir, Route { group, index }) = (cx.ir, addressed_lanes(cx)?);
    let lane = ir.input(Input::Lane);
    let target = ir.or(ir.and(lane, !(group - 1)), ir.and(index, group - 1));
    let senders = (0..ir.lanes().ilog2()).fold(cx.wave.mask(EXEC), |senders, bit| {
        let [theirs, own] = [target, lane].map(|number| ir.ne(ir.and(number, 1 << bit), 0));
        let having = ir.ballot(theirs);
        ir.and(senders, ir.select(own, having, ir.not(having)))
    });
    let highest = Route { group, index: ir.not(leading_zeros(ir, senders)) };
    let value = highest.fetch(ir, all_lanes(cx, 2)?);
    cx.write(0, B32, ir.select(ir.ne(senders, 0), value, 0))
}

fn swizzle(cx: &mut Context) -> Lifted {
    let route = cx.modifiers.structured("offset").and_then(|pattern| swizzle_route(cx.ir, pattern));
    gather(cx, 1, route.ok_or(Reason::Modifier("offset".into()))?)
}

/// The assembler spells only some patterns of each mode. Without its parameters a pattern is
/// always one of those, which tells the mode.
fn swizzle_route(ir: &Builder, pattern: Structured) -> Option<Route> {
    const GROUP: u32 = 32;
    let lane = ir.and(ir.input(Input::Lane), GROUP - 1);
    let route = |index| Some(Route { group: GROUP, index });
    if let Some(quads) = Route::by_parts(ir, QUAD, pattern) {
        return Some(quads);
    }
    // Before gfx9 there is no such mode.
    let (kept, rest) = pattern.split_off("fft").unwrap_or((0, pattern));
    if rest.part("fft").is_some() {
        let reversed = ir.shr(reverse(ir, lane), u32::BITS - GROUP.ilog2());
        return route(ir.or(ir.shr(reversed, kept.count_ones()), ir.and(lane, kept)));
    }
    if let Some((by, direction)) = rest.part("rotate").zip(rest.part("direction")) {
        let rotated = ir.add(lane, if direction == 0 { by } else { -by } as u32);
        return route(ir.or(ir.and(lane, kept), ir.and(rotated, !kept)));
    }
    // Each bit of the lane's number has a bit to `and` it with, one to `or` and one to `xor`.
    let (mut masks, mut rest) = ([0; 3], pattern);
    for bit in 0..GROUP.ilog2() {
        let code;
        (code, rest) = rest.split_off(&format!("bit{bit}"))?;
        (0..).zip(&mut masks).for_each(|(n, mask)| *mask |= (code >> n & 1) << bit);
    }
    rest.part("bit0").and(route(ir.xor(ir.or(ir.and(lane, masks[0]), masks[1]), masks[2])))
}
