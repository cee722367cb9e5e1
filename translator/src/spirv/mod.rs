//! The SPIR-V back end.
//!
//! Under the narrow mapping a wave has one lane, and is one invocation. Under the exact one, a
//! subgroup runs one wave. Each invocation carries several lanes in *slots*: with subgroups
//! of size S, slot `n` of invocation `i` is lane `n * S + i`. An operation on per-lane values is
//! written out once for each slot. Block parameters, and values that are used out of [`sight`] of
//! their block, live in function variables, which every driver turns back into registers.

mod arithmetic;
mod barriers;
mod control;
mod memory;
mod sharing;
mod sight;
mod wave;
mod writer;

use rspirv::spirv::{Op as Spv, Word};
use rustc_hash::FxHashMap;

use self::barriers::{Rounds, Unordered};
use self::memory::Arrays;
use self::sight::Sight;
use self::wave::Mapping;
use self::writer::Writer;
use crate::ir::{BlockId, Footprint, Function, Op, Scope, Scopes, Type, Value};
use crate::profile::Profile;
use crate::structure::structure;

/// A compute shader with the entry point `main`, for Vulkan 1.3. [`crate::interface`] says what
/// it expects from its host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Module {
    /// The SPIR-V.
    pub words: Vec<u32>,
    /// The pipeline must have full subgroups of exactly this size, unless it is one: then the
    /// shader has the narrow mapping, and does not care.
    pub subgroup_size: u32,
    /// Subgroups in a workgroup: one for each wave, or under the narrow mapping each work-item.
    pub subgroups: u32,
    /// Device memory that each workgroup of a dispatch needs, for LDS or scratch that the device
    /// has no room for. Its contents do not matter.
    pub spill_bytes: u64,
}

impl Module {
    /// The SPIR-V as a file holds it.
    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

/// A profile that a program cannot run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unsuited {
    /// The subgroup size is not one that Vulkan allows.
    #[error("a subgroup size must be a power of two up to 128, not {0}")]
    SubgroupSize(u32),
    /// The device's subgroups are not as wide as it says.
    #[error("the driver reports subgroups of {0}, but runs narrower ones")]
    FalseWidth(u32),
    /// Arithmetic has to be emulated in `f64`, and the device has none.
    #[error("exact arithmetic on this device needs 64-bit floats, which it lacks")]
    NoFloat64,
    /// The code has 64-bit atomics, and the device has none.
    #[error("the code needs 64-bit atomics, which this device lacks")]
    NoAtomics64,
}

/// `function` has been legalized for `profile`.
pub(crate) fn emit(
    function: &Function,
    footprint: &Footprint,
    profile: &Profile,
) -> Result<Module, Unsuited> {
    let subgroup_size = profile.subgroup_size;
    if !subgroup_size.is_power_of_two() || subgroup_size > 128 {
        return Err(Unsuited::SubgroupSize(subgroup_size));
    }
    if !profile.float64 && function.values().any(|(_, node)| node.ty == Type::F64) {
        return Err(Unsuited::NoFloat64);
    }
    let is_wide_atomic = |op, ty| matches!((op, ty), (Op::Atomic(..), Type::U64));
    if !profile.atomics64 && function.values().any(|(_, node)| is_wide_atomic(node.op, node.ty)) {
        return Err(Unsuited::NoAtomics64);
    }
    let subgroup_size = if function.lanes == 1 { 1 } else { subgroup_size };
    let mut out = Writer::new();
    let mapping = Mapping::new(&mut out, function.lanes, subgroup_size);
    let statements = structure(function, footprint.has_loose_barriers);
    let mut emitter = Emitter {
        sight: Sight::of(&statements, function.block_count()),
        homes: function.homes(),
        current: BlockId::ENTRY,
        function,
        waves: footprint.waves,
        has_subgroup_barriers: profile.subgroup_barriers,
        scopes: Scopes::of(function),
        next_block: out.local(Type::U32),
        arrays: Arrays::new(&mut out, footprint, mapping.slots()),
        rounds: footprint.has_loose_barriers.then(|| Rounds::new(&mut out)),
        mapping,
        out,
        variables: FxHashMap::default(),
        defined: FxHashMap::default(),
        loaded: FxHashMap::default(),
        predecessors: function.predecessors(),
        unordered: vec![Unordered::ALL; function.block_count()],
    };
    emitter.prologue();
    match emitter.rounds {
        Some(rounds) => emitter.in_rounds(rounds, &statements),
        None => emitter.statements(&statements),
    }
    let Footprint { waves, spill_bytes, .. } = *footprint;
    let words = emitter.out.finish(waves * subgroup_size, profile);
    Ok(Module { words, subgroup_size, subgroups: waves, spill_bytes })
}

/// One of a value's copies in an invocation. A value of the whole wave has only slot zero.
type Instance = (Value, u32);

struct Emitter<'a> {
    function: &'a Function,
    waves: u32,
    has_subgroup_barriers: bool,
    scopes: Scopes,
    mapping: Mapping,
    arrays: Arrays,
    /// Set if the code is cut at its barriers.
    rounds: Option<Rounds>,
    out: Writer,
    /// The variable that holds the number of the block to run next.
    next_block: Word,
    variables: FxHashMap<Instance, Word>,
    defined: FxHashMap<Instance, Word>,
    /// What the current block has loaded from variables.
    loaded: FxHashMap<Instance, Word>,
    sight: Sight,
    homes: Vec<Option<BlockId>>,
    current: BlockId,
    predecessors: Vec<Vec<BlockId>>,
    /// What each block leaves unordered; the worst case until it has been written.
    unordered: Vec<Unordered>,
}

impl Emitter<'_> {
    /// Declares the variables and evaluates constants and inputs.
    fn prologue(&mut self) {
        let function = self.function;
        let mut readers = sharing::Readers::new();
        for block in function.reverse_postorder() {
            let unseen = function.uses(block).filter(|&value| !self.is_in_sight(value, block));
            for value in unseen.chain(function[block].parameters.iter().copied()) {
                readers.entry(value).or_default().push(block);
            }
        }
        let places = self.rounds.map(|_| sharing::share(function, &self.scopes, &readers));
        let mut shared = FxHashMap::default();
        for &value in readers.keys() {
            for slot in self.slots(value) {
                let mut declare = || self.out.local(function[value].ty);
                let variable = match &places {
                    Some(places) => *shared.entry((places[&value], slot)).or_insert_with(declare),
                    None => declare(),
                };
                self.variables.insert((value, slot), variable);
            }
        }
        for (value, node) in function.values() {
            for slot in self.slots(value) {
                let id = match node.op {
                    Op::Constant(bits) => self.out.constant(node.ty, bits),
                    Op::Input(input) => self.mapping.input(&mut self.out, input, slot),
                    _ => break,
                };
                self.defined.insert((value, slot), id);
            }
        }
    }

    fn slots(&self, value: Value) -> std::ops::Range<u32> {
        match self.scopes[value] {
            Scope::Wave => 0..1,
            Scope::Lane => 0..self.mapping.slots(),
        }
    }

    fn is_in_sight(&self, value: Value, block: BlockId) -> bool {
        self.homes[value.index()].is_none_or(|home| self.sight.reaches(home, block))
    }

    fn get(&mut self, value: Value, slot: u32) -> Word {
        let instance = (value, if self.scopes[value] == Scope::Lane { slot } else { 0 });
        if self.is_in_sight(value, self.current) {
            return self.defined[&instance];
        }
        *self.loaded.entry(instance).or_insert_with(|| {
            self.out.op(Spv::Load, self.function[value].ty, &[self.variables[&instance]])
        })
    }

    fn all_slots(&mut self, value: Value) -> Vec<Word> {
        (0..self.mapping.slots()).map(|slot| self.get(value, slot)).collect()
    }

    fn body(&mut self, block: BlockId) {
        (self.current, self.loaded) = (block, FxHashMap::default());
        for &parameter in &self.function[block].parameters {
            for slot in self.slots(parameter) {
                let variable = self.variables[&(parameter, slot)];
                let id = self.out.op(Spv::Load, self.function[parameter].ty, &[variable]);
                self.defined.insert((parameter, slot), id);
            }
        }
        let predecessors = self.predecessors[block.index()].iter();
        let mut unordered = Unordered::after(predecessors.map(|from| self.unordered[from.index()]));
        for &value in &self.function[block].body {
            self.order(&mut unordered, self.function[value].op);
            for slot in self.slots(value) {
                let Some(id) = self.node(value, slot) else { continue };
                self.defined.insert((value, slot), id);
                if let Some(&variable) = self.variables.get(&(value, slot)) {
                    self.out.effect(Spv::Store, &[variable, id]);
                }
            }
        }
        self.unordered[block.index()] = unordered;
    }

    fn node(&mut self, value: Value, slot: u32) -> Option<Word> {
        let node = &self.function[value];
        let first = *node.arguments().first()?;
        if matches!(node.op, Op::Ballot | Op::Any | Op::ReadLane) {
            let lanes = self.all_slots(first);
            return Some(match node.op {
                Op::Ballot => self.mapping.ballot(&mut self.out, &lanes),
                Op::Any => self.mapping.any(&mut self.out, &lanes),
                _ => {
                    let lane = self.get(node.arguments()[1], 0);
                    self.mapping.read_lane(&mut self.out, &lanes, lane)
                }
            });
        }
        if let Op::Shuffle(group) = node.op {
            let (lanes, index) = (self.all_slots(first), self.get(node.arguments()[1], slot));
            return Some(self.mapping.shuffle(&mut self.out, &lanes, (slot, group), index));
        }
        let ids: Vec<Word> = node.arguments().iter().map(|&used| self.get(used, slot)).collect();
        let has_barriers = self.has_subgroup_barriers;
        let Emitter { out, mapping, arrays, function, .. } = self;
        let memory = |access| arrays.memory(mapping, access, slot, has_barriers);
        Some(match node.op {
            Op::LaneBit => mapping.lane_bit(out, ids[0], slot),
            Op::Load(access) => memory(access).load(out, ids[0]),
            Op::Store(access) => {
                memory(access).store(out, ids[0], ids[1], &ids[2..]);
                return None;
            }
            Op::Atomic(kind, access) => memory(access).atomic(out, kind, ids[0], ids[1], &ids[2..]),
            _ => arithmetic::emit(out, function, node, &ids),
        })
    }
}
