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
mod images;
mod inputs;
mod memory;
mod sharing;
mod sight;
mod stage;
mod wave;
mod writer;

use rustc_hash::FxHashMap;
use spirv::{MemorySemantics, Op as Spv, Word};

use self::barriers::{Rounds, Unordered};
use self::images::Images;
pub(crate) use self::images::check_offsets;
use self::inputs::Inputs;
use self::memory::Arrays;
use self::sight::Sight;
use self::stage::Ports;
use self::wave::Mapping;
use self::writer::Writer;
use crate::interface::Parameter;
use crate::ir::{
    Access, BlockId, Flow, Footprint, Function, Input, Node, Op, Scope, Scopes, Type, Value,
};
use crate::lift::Resources;
use crate::profile::Profile;
use crate::structure::{Statement, structure};
use crate::{
    Binding, Constants, Dependency, ImageBinding, Places, Resource, SamplerBinding, Stage,
    Uniforms, Varying,
};

/// A shader with the entry point `main`, for Vulkan 1.3. [`crate::interface`] says what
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
    /// What the host has to provide, and where.
    pub bindings: Vec<Binding>,
    /// The Vulkan features that have to be enabled, as the specification spells them.
    pub features: Vec<&'static str>,
    /// How to fill [`Resource::Uniforms`], which only a module with bets has.
    pub uniforms: Option<Uniforms>,
    /// How to fill [`Resource::Constants`], likewise.
    pub constants: Option<Constants>,
    /// The views of images that have to be bound.
    pub images: Vec<ImageBinding>,
    /// The samplers that have to be bound.
    pub samplers: Vec<SamplerBinding>,
    /// The fields of descriptors that it was translated for.
    pub dependencies: Vec<Dependency>,
    /// What a fragment shader reads, by location.
    pub varyings: Vec<Varying>,
    /// A bit for each colour target that it writes. Any other needs a `colorWriteMask` of zero.
    pub targets: u32,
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
    /// The words given to [`crate::calibration::judge`] are not what a probe leaves.
    #[error("these words are not what this version's probe leaves after it has run")]
    NotProbed,
    /// Arithmetic has to be emulated in `f64`, and the device has none.
    #[error("exact arithmetic on this device needs 64-bit floats, which it lacks")]
    NoFloat64,
    /// The probe found the device's comparisons or roundings wrong at special values.
    #[error("this device mishandles NaNs or infinities, so only its fast mode serves")]
    LosesSpecialValues,
    /// The module would pass a limit of SPIR-V itself.
    #[error("the shader would have {count} {what}, and SPIR-V allows {most}")]
    #[allow(missing_docs, reason = "the message explains them")]
    #[non_exhaustive]
    TooLarge { what: &'static str, count: u32, most: u32 },
    /// The code has 64-bit atomics, and the device has none.
    #[error("the code needs 64-bit atomics, which this device lacks")]
    NoAtomics64,
    /// A processor may give helper pixels nothing from memory. Their neighbours then load for them, which
    /// in a branch or a loop takes [`crate::Mapping::Exact`].
    #[error(
        "on this device, a pixel that loads in a branch and then takes derivatives needs the exact mapping"
    )]
    NeedsExactMapping,
    /// An image or a sampler would have the set and the binding of another resource.
    #[error(
        "binding {1} of set {0} is both a buffer's and, by `Places::images`, an image's or a sampler's"
    )]
    SharedBinding(u32, u32),
}

/// How a module meets its host.
#[derive(Default)]
pub(crate) struct Linkage {
    pub stage: Stage,
    pub resources: Resources,
    pub constants: Option<Constants>,
    pub places: Places,
    pub user_words: u32,
    pub uniforms: Option<Uniforms>,
    /// What debug lines call the code, if there are any.
    pub file: Option<&'static str>,
}

impl Linkage {
    fn bindings(&self, function: &Function) -> Vec<Binding> {
        let uniform_words = self.uniforms.as_ref().map_or(0, |it| it.bytes() as u32 / 4);
        let mut bindings = self.places.bindings(self.user_words, uniform_words);
        let table = [Op::TableWord, Op::Input(Input::Parameter(Parameter::PageTable as u32))];
        if self.uniforms.is_none() && !function.values().any(|(_, node)| table.contains(&node.op)) {
            bindings.retain(|binding| binding.resource != Resource::PageTable);
        }
        if let Some(constants) = &self.constants {
            bindings.retain(|binding| binding.resource != Resource::UserData);
            bindings.push(Binding::new(
                Resource::Constants,
                self.places.uniforms,
                constants.bytes() as u32 / 4,
            ));
        }
        bindings
    }

    /// The feature that lets a stage write memory, if it does. A report of a fault counts.
    fn stores(&self, function: &Function) -> Option<&'static str> {
        let is_write = |op: Op| {
            op.has_effect()
                && (op.action().is_some()
                    || op.access().is_some_and(|it| it.space.address_type() == Type::U64))
        };
        let feature = match self.stage {
            Stage::Compute => None,
            Stage::Vertex(_) => Some("vertexPipelineStoresAndAtomics"),
            Stage::Fragment(_) => Some("fragmentStoresAndAtomics"),
        };
        feature.filter(|_| function.values().any(|(_, node)| is_write(node.op)))
    }
}

/// `function` has been lowered for `profile`.
pub(crate) fn emit(
    function: &Function,
    footprint: &Footprint,
    profile: &Profile,
    linkage: Linkage,
) -> Result<Module, Unsuited> {
    let subgroup_size = profile.subgroup_size;
    if !subgroup_size.is_power_of_two() || subgroup_size > 128 {
        return Err(Unsuited::SubgroupSize(subgroup_size));
    }
    if !profile.float64 && function.values().any(|(_, node)| node.ty == Type::F64) {
        return Err(Unsuited::NoFloat64);
    }
    if !profile.keeps_special_values && function.values().any(|(_, node)| node.ty.is_float()) {
        return Err(Unsuited::LosesSpecialValues);
    }
    let is_wide_atomic = |op, ty| matches!((op, ty), (Op::Atomic(..), Type::U64));
    if !profile.atomics64 && function.values().any(|(_, node)| is_wide_atomic(node.op, node.ty)) {
        return Err(Unsuited::NoAtomics64);
    }
    let subgroup_size = if function.lanes() == 1 { 1 } else { subgroup_size };
    let (mut out, bindings) =
        (Writer::new(&linkage.stage, linkage.file), linkage.bindings(function));
    let images = Images::new(&mut out, function, &linkage.resources, linkage.places.images);
    let taken = images.images.iter().map(|it| (it.set, it.binding));
    let mut taken = taken.chain(images.samplers.iter().map(|it| (it.set, it.binding)));
    if let Some((set, binding)) =
        taken.find(|&it| bindings.iter().any(|other| other.descriptor() == Some(it)))
    {
        return Err(Unsuited::SharedBinding(set, binding));
    }
    let mut inputs = Inputs::new(&mut out, &bindings, linkage.uniforms.as_ref());
    inputs.zero = linkage.constants.as_ref().map(Constants::zero);
    let mapping = Mapping::new(&mut out, function.lanes(), subgroup_size);
    let statements = structure(function, footprint.has_loose_barriers);
    let (flow, scopes) = (Flow::of(function), Scopes::of(function));
    let mut starts = vec![0];
    for (value, _) in function.values() {
        starts.push(
            starts[value.index()] + if scopes[value] == Scope::Lane { mapping.slots() } else { 1 },
        );
    }
    let instances = starts[function.value_count()] as usize;
    let mut emitter = Emitter {
        sight: Sight::of(&statements, function.block_count()),
        homes: function.homes(),
        current: BlockId::ENTRY,
        function,
        waves: footprint.waves,
        is_fast: profile.is_fast,
        has_signals: footprint.has_signals,
        has_subgroup_barriers: profile.subgroup_barriers,
        barriers_order: barriers::ordered_at_barriers(function, &flow),
        scopes,
        next_block: out.local(Type::U32),
        has_guards: footprint.has_loose_barriers || statements.iter().any(Statement::has_guard),
        loops: Vec::new(),
        arrays: Arrays::new(&mut out, function, footprint, mapping.slots()),
        rounds: footprint.has_loose_barriers.then(|| Rounds::new(&mut out)),
        inputs,
        images,
        ports: Ports::new(&mut out, function, &linkage.stage),
        stage: &linkage.stage,
        mapping,
        out,
        starts,
        variables: vec![NONE; instances],
        defined: vec![NONE; instances],
        loaded: vec![(BlockId::ENTRY, NONE); instances],
        is_read: vec![false; function.value_count()],
        flow,
        unordered: vec![Unordered::ALL; function.block_count()],
    };
    emitter.prologue();
    match emitter.rounds {
        Some(rounds) => emitter.in_rounds(rounds, &statements),
        None => emitter.statements(&statements),
    }
    emitter.ports.end(&mut emitter.out);
    let Footprint { waves, spill_bytes, .. } = *footprint;
    let maximal_reconvergence = profile.maximal_reconvergence && function.lanes() > 1;
    let full_subgroups = (subgroup_size > 1).then_some("computeFullSubgroups");
    let reconvergence = maximal_reconvergence.then_some("shaderMaximalReconvergence");
    let Emitter { out, images: Images { images, samplers, .. }, ports, .. } = emitter;
    let features = out
        .features()
        .chain(full_subgroups)
        .chain(reconvergence)
        .chain(linkage.stores(function))
        .collect();
    let words = out.finish(
        waves * subgroup_size,
        &ports.modes,
        &Profile { maximal_reconvergence, ..*profile },
    )?;
    Ok(Module {
        words,
        subgroup_size,
        subgroups: waves,
        spill_bytes,
        bindings,
        features,
        uniforms: linkage.uniforms,
        constants: linkage.constants,
        images,
        samplers,
        dependencies: linkage.resources.dependencies.into_iter().collect(),
        targets: ports.targets(),
        varyings: ports.varyings,
    })
}

/// What is no id.
const NONE: Word = 0;

struct Emitter<'a> {
    function: &'a Function,
    waves: u32,
    is_fast: bool,
    has_signals: bool,
    has_subgroup_barriers: bool,
    barriers_order: MemorySemantics,
    scopes: Scopes,
    mapping: Mapping,
    arrays: Arrays,
    inputs: Inputs,
    images: Images,
    ports: Ports,
    stage: &'a Stage,
    /// Set if the code is cut at its barriers.
    rounds: Option<Rounds>,
    out: Writer,
    /// The variable that holds the number of the block to run next.
    next_block: Word,
    /// Whether anything reads that.
    has_guards: bool,
    /// For each loop around the current block, the labels of its latch and of its end.
    loops: Vec<[Word; 2]>,
    /// For each value and one more, its first *instance*. It has one for each slot, or only one if it
    /// is the same for the whole wave.
    starts: Vec<u32>,
    /// For each instance.
    variables: Vec<Word>,
    defined: Vec<Word>,
    /// The last block that loaded it from its variable, and what that gave.
    loaded: Vec<(BlockId, Word)>,
    is_read: Vec<bool>,
    sight: Sight,
    homes: Vec<Option<BlockId>>,
    current: BlockId,
    flow: Flow,
    /// What each block leaves unordered; the worst case until it has been written.
    unordered: Vec<Unordered>,
}

impl Emitter<'_> {
    /// Declares the variables and evaluates constants and inputs.
    fn prologue(&mut self) {
        let function = self.function;
        let mut readers = sharing::Readers::new();
        for &block in &self.flow.order {
            function.uses(block).for_each(|value| self.is_read[value.index()] = true);
            let unseen = function.uses(block).filter(|&value| !self.is_in_sight(value, block));
            for value in unseen.chain(function[block].parameters.iter().copied()) {
                readers.entry(value).or_default().push(block);
            }
        }
        let share = |_| sharing::share(function, (&self.flow, &self.homes), &self.scopes, &readers);
        let (places, mut shared) = (self.rounds.map(share), FxHashMap::default());
        for &value in readers.keys() {
            for slot in self.slots(value) {
                let instance = self.instance(value, slot);
                let mut declare = || self.out.local(function[value].ty);
                self.variables[instance] = match &places {
                    Some(places) => *shared.entry((places[&value], slot)).or_insert_with(declare),
                    None => declare(),
                };
            }
        }
        for (value, node) in function.values().filter(|(value, _)| self.is_read[value.index()]) {
            for slot in self.slots(value) {
                let instance = self.instance(value, slot);
                self.defined[instance] = match node.op {
                    Op::Constant(bits) => self.out.constant(node.ty, bits),
                    Op::Input(Input::Given(it)) => self.ports.given(&mut self.out, it),
                    Op::Input(Input::Workitem) if self.stage.is_fragment() => {
                        stage::place_in_quad(&mut self.out)
                    }
                    Op::Input(Input::Workitem | Input::Wave) if self.stage.is_graphics() => {
                        self.out.u32(0)
                    }
                    Op::Input(input) => self.inputs.get(&mut self.out, &self.mapping, input, slot),
                    _ => break,
                };
            }
        }
    }

    fn slots(&self, value: Value) -> std::ops::Range<u32> {
        0..self.starts[value.index() + 1] - self.starts[value.index()]
    }

    fn instance(&self, value: Value, slot: u32) -> usize {
        (self.starts[value.index()] + slot.min(self.slots(value).end - 1)) as usize
    }

    fn is_in_sight(&self, value: Value, block: BlockId) -> bool {
        self.homes[value.index()].is_none_or(|home| self.sight.reaches(home, block))
    }

    fn get(&mut self, value: Value, slot: u32) -> Word {
        let instance = self.instance(value, slot);
        if self.is_in_sight(value, self.current) {
            return self.defined[instance];
        }
        if self.loaded[instance].0 != self.current {
            let id = self.out.op(Spv::Load, self.function[value].ty, &[self.variables[instance]]);
            self.loaded[instance] = (self.current, id);
        }
        self.loaded[instance].1
    }

    fn all_slots(&mut self, value: Value) -> Vec<Word> {
        (0..self.mapping.slots()).map(|slot| self.get(value, slot)).collect()
    }

    fn body(&mut self, block: BlockId) {
        self.current = block;
        for &parameter in &self.function[block].parameters {
            for slot in self.slots(parameter) {
                let (instance, ty) = (self.instance(parameter, slot), self.function[parameter].ty);
                self.defined[instance] = self.out.op(Spv::Load, ty, &[self.variables[instance]]);
            }
        }
        let predecessors = self.flow.predecessors[block.index()].iter();
        let mut unordered = Unordered::after(predecessors.map(|from| self.unordered[from.index()]));
        let mut body = self.function[block].body.iter().copied().peekable();
        while let Some(value) = body.next() {
            self.out.move_to_line(self.function.source(value).offset());
            self.order(&mut unordered, self.function[value].op);
            let second = body.next_if(|&next| self.completes_line(value, next));
            for slot in self.slots(value) {
                if let (Some(second), Op::Load(access)) = (second, self.function[value].op) {
                    let address = self.get(self.function[value].arguments()[0], slot);
                    let memory =
                        self.arrays.memory(&self.mapping, access, slot, self.has_subgroup_barriers);
                    let [low, high] = memory.load_line(&mut self.out, address);
                    self.define(value, slot, low);
                    self.define(second, slot, high);
                } else if let Some(id) = self.node(value, slot) {
                    self.define(value, slot, id);
                }
            }
        }
        self.out.move_to_line(None);
        self.unordered[block.index()] = unordered;
    }

    /// Whether two loads read the halves of 16 aligned bytes.
    fn completes_line(&self, first: Value, second: Value) -> bool {
        let (first, second) = (&self.function[first], &self.function[second]);
        let Op::Load(access @ Access { starts_line: true, offset, .. }) = first.op else {
            return false;
        };
        second.op == Op::Load(Access { starts_line: false, offset: offset + 8, ..access })
            && second.arguments() == first.arguments()
    }

    fn define(&mut self, value: Value, slot: u32, id: Word) {
        let instance = self.instance(value, slot);
        self.defined[instance] = id;
        if self.variables[instance] != NONE {
            self.out.effect(Spv::Store, &[self.variables[instance], id]);
        }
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
        let mut ids = [NONE; Node::MAX_ARGUMENTS];
        ids.iter_mut().zip(node.arguments()).for_each(|(id, &used)| *id = self.get(used, slot));
        let ids = &ids[..node.arguments().len()];
        let (has_barriers, is_read) = (self.has_subgroup_barriers, self.is_read[value.index()]);
        let is_fast = self.is_fast;
        let Emitter { out, mapping, arrays, function, inputs, images, ports, .. } = self;
        let memory = |access| arrays.memory(mapping, access, slot, has_barriers);
        Some(match node.op {
            Op::LaneBit => mapping.lane_bit(out, ids[0], slot),
            Op::Quad(which) => stage::neighbour(out, which, ids[0]),
            Op::QuadAny => stage::any_in_quad(out, ids[0]),
            Op::Output(output) => {
                ports.write(out, output, ids[0], ids[1]);
                return None;
            }
            Op::Discard => {
                ports.note_discard(out, ids[0]);
                return None;
            }
            Op::Image(access) => {
                let mut ids = ids.to_vec();
                if access.action.writes() {
                    ids[0] = mapping.acts(out, Scope::Lane, ids[0]);
                }
                images.access(out, function, node, &ids, has_barriers)?
            }
            Op::TableWord => inputs.table_word(out, ids[0]),
            Op::Load(access) => memory(access).load(out, ids[0]),
            Op::Store(access) => {
                memory(access).store(out, ids[0], ids[1], &ids[2..]);
                return None;
            }
            Op::Atomic(kind, access) => {
                memory(access).atomic(out, (kind, is_read), ids[0], ids[1], &ids[2..])
            }
            _ => arithmetic::emit(out, function, node, ids, is_fast),
        })
    }
}
