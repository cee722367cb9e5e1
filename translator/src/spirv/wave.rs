//! Lanes as slots of invocations, and the operations that cross them.
//!
//! Guest branches are uniform, and host branches around memory accesses hold no subgroup
//! operation, so every invocation of the subgroup takes part in everything here.

use spirv::{BuiltIn, Op as Spv, Word};

use super::writer::{Shape, Writer};
use crate::ir::{Input, Scope, Type};

pub(super) struct Mapping {
    lanes: u32,
    /// Invocations that carry lanes. A subgroup wider than the wave has idle ones beyond.
    width: u32,
    invocation: Word,
    /// Whether this invocation carries lanes; `None` if all do.
    is_used: Option<Word>,
    /// The lane number of each slot.
    lane_numbers: Vec<Word>,
}

impl Mapping {
    pub fn new(out: &mut Writer, lanes: u32, subgroup_size: u32) -> Self {
        let width = subgroup_size.min(lanes);
        let invocation = match lanes {
            1 => out.u32(0),
            _ => out.built_in(BuiltIn::SubgroupLocalInvocationId, Type::U32),
        };
        let is_used = (subgroup_size > lanes)
            .then(|| with_constant(out, Spv::ULessThan, Type::Bool, invocation, lanes));
        // Idle invocations shadow real lanes, so that what they load is valid too.
        let first = with_constant(out, Spv::BitwiseAnd, Type::U32, invocation, width - 1);
        let lane_numbers = (0..lanes / width)
            .map(|slot| with_constant(out, Spv::IAdd, Type::U32, first, slot * width))
            .collect();
        Mapping { lanes, width, invocation, is_used, lane_numbers }
    }

    pub fn slots(&self) -> u32 {
        self.lanes / self.width
    }

    /// Whether a wave is one invocation.
    pub fn is_narrow(&self) -> bool {
        self.lanes == 1
    }

    fn mask_type(&self) -> Type {
        Type::mask(self.lanes)
    }

    pub fn input(&self, out: &mut Writer, input: Input, slot: u32) -> Word {
        match input {
            Input::Workgroup(axis) => along(out, BuiltIn::WorkgroupId, axis),
            Input::Workgroups(axis) => along(out, BuiltIn::NumWorkgroups, axis),
            Input::Wave | Input::Workitem if self.is_narrow() => {
                out.built_in(BuiltIn::LocalInvocationIndex, Type::U32)
            }
            Input::Wave => out.built_in(BuiltIn::SubgroupId, Type::U32),
            Input::Workitem => {
                let wave = self.input(out, Input::Wave, slot);
                let first = with_constant(out, Spv::IMul, Type::U32, wave, self.lanes);
                out.op(Spv::IAdd, Type::U32, &[first, self.lane_numbers[slot as usize]])
            }
            Input::Lane => self.lane_numbers[slot as usize],
            other => unreachable!("{other:?} comes from the host"),
        }
    }

    /// Narrows a write's condition to the invocations that should make it.
    pub fn acts(&self, out: &mut Writer, by: Scope, condition: Word) -> Word {
        let is_chosen = match by {
            _ if self.is_narrow() => None,
            Scope::Wave => Some(with_constant(out, Spv::IEqual, Type::Bool, self.invocation, 0)),
            Scope::Lane => self.is_used,
        };
        is_chosen.map_or(condition, |id| out.op(Spv::LogicalAnd, Type::Bool, &[condition, id]))
    }

    pub fn ballot(&self, out: &mut Writer, conditions: &[Word]) -> Word {
        let (ty, subgroup) = (self.mask_type(), out.subgroup());
        let mut mask = out.constant(ty, 0);
        for (slot, &condition) in (0..).zip(conditions) {
            let votes =
                out.op(Spv::GroupNonUniformBallot, Shape::Vector(4), &[subgroup, condition]);
            let mut bits = out.component(votes, 0);
            if ty == Type::U64 {
                let high = if self.width > 32 { out.component(votes, 1) } else { out.u32(0) };
                bits = out.pack(bits, high);
            }
            let placed = with_constant(out, Spv::ShiftLeftLogical, ty, bits, slot * self.width);
            mask = out.op(Spv::BitwiseOr, ty, &[mask, placed]);
        }
        mask
    }

    pub fn any(&self, out: &mut Writer, conditions: &[Word]) -> Word {
        let mut here = conditions[0];
        for &condition in &conditions[1..] {
            here = out.op(Spv::LogicalOr, Type::Bool, &[here, condition]);
        }
        let (here, subgroup) = (self.acts(out, Scope::Lane, here), out.subgroup());
        out.op(Spv::GroupNonUniformAny, Type::Bool, &[subgroup, here])
    }

    pub fn lane_bit(&self, out: &mut Writer, mask: Word, slot: u32) -> Word {
        let ty = self.mask_type();
        let mut bits =
            out.op(Spv::ShiftRightLogical, ty, &[mask, self.lane_numbers[slot as usize]]);
        if ty == Type::U64 {
            bits = out.op(Spv::UConvert, Type::U32, &[bits]);
        }
        let bit = with_constant(out, Spv::BitwiseAnd, Type::U32, bits, 1);
        with_constant(out, Spv::INotEqual, Type::Bool, bit, 0)
    }

    pub fn read_lane(&self, out: &mut Writer, values: &[Word], lane: Word) -> Word {
        let slot_start =
            with_constant(out, Spv::BitwiseAnd, Type::U32, lane, self.lanes - self.width);
        let mut chosen = values[0];
        for (slot, &value) in (0..).zip(values).skip(1) {
            let is_here =
                with_constant(out, Spv::IEqual, Type::Bool, slot_start, slot * self.width);
            chosen = out.op(Spv::Select, Type::U32, &[is_here, value, chosen]);
        }
        let owner = with_constant(out, Spv::BitwiseAnd, Type::U32, lane, self.width - 1);
        let subgroup = out.subgroup();
        out.op(Spv::GroupNonUniformShuffle, Type::U32, &[subgroup, chosen, owner])
    }

    /// What the lanes of one slot fetch. Each may want another slot of its source's invocation,
    /// so every slot of the group is fetched and one is chosen.
    pub fn shuffle(
        &self,
        out: &mut Writer,
        values: &[Word],
        (slot, group): (u32, u32),
        index: Word,
    ) -> Word {
        let within = group.min(self.width) - 1;
        let start = with_constant(out, Spv::BitwiseAnd, Type::U32, self.lane_numbers[0], !within);
        let offset = with_constant(out, Spv::BitwiseAnd, Type::U32, index, within);
        let (owner, subgroup) =
            (out.op(Spv::BitwiseOr, Type::U32, &[start, offset]), out.subgroup());
        let slots = group.div_ceil(self.width);
        let wanted =
            with_constant(out, Spv::BitwiseAnd, Type::U32, index, (slots - 1) * self.width);
        let candidates = &values[(slot - slot % slots) as usize..][..slots as usize];
        let fetch = |out: &mut Writer, value| {
            out.op(Spv::GroupNonUniformShuffle, Type::U32, &[subgroup, value, owner])
        };
        let mut chosen = fetch(out, candidates[0]);
        for (number, &value) in (0..).zip(candidates).skip(1) {
            let fetched = fetch(out, value);
            let is_here = with_constant(out, Spv::IEqual, Type::Bool, wanted, number * self.width);
            chosen = out.op(Spv::Select, Type::U32, &[is_here, fetched, chosen]);
        }
        chosen
    }
}

fn along(out: &mut Writer, vector: BuiltIn, axis: u32) -> Word {
    let all = out.built_in(vector, Shape::Vector(3));
    out.component(all, axis)
}

pub(super) fn with_constant(out: &mut Writer, op: Spv, ty: Type, a: Word, b: u32) -> Word {
    let b = out.u32(b);
    out.op(op, ty, &[a, b])
}
