//! Assembles a module: types, constants, interface variables and the blocks of its one function.
//!
//! Each section is kept as the words that it will be. A builder with an object for each instruction
//! takes longer than all the rest of the back end.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op,
    MemoryModel, Op as Spv, Scope, StorageClass, Word,
};

use super::Unsuited;
use crate::ir::Type;
use crate::profile::{Denormals, Profile};
use crate::{Number, Stage};

/// The IR's types, and those that only the back end needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Plain(Type),
    /// An unsigned integer of this many bits.
    Unsigned(u32),
    /// This many `U32`.
    Vector(u32),
    /// Two `U64`.
    Line,
    /// This many `U32`, in a variable.
    Array(u32),
    /// A signed integer of 32 bits, which only images and colours need.
    Signed,
    /// This many of those.
    Signeds(u32),
    /// This many `F32`.
    Floats(u32),
    /// Likewise, in a variable.
    FloatArray(u32),
}

impl Shape {
    pub fn of(number: Number) -> Shape {
        match number {
            Number::Float => Type::F32.into(),
            Number::Unsigned => Type::U32.into(),
            Number::Signed => Shape::Signed,
        }
    }

    /// So many of a number of 32 bits.
    pub fn times(self, count: u32) -> Shape {
        match self {
            _ if count == 1 => self,
            Shape::Signed => Shape::Signeds(count),
            Shape::Plain(_) => Shape::Floats(count),
            _ => Shape::Vector(count),
        }
    }
}

impl From<Type> for Shape {
    fn from(ty: Type) -> Self {
        match ty {
            Type::U32 | Type::U64 => Shape::Unsigned(ty.bits()),
            Type::Words => Shape::Vector(4),
            _ => Shape::Plain(ty),
        }
    }
}

const ALWAYS_NEEDED: [Capability; 7] = [
    Capability::Shader,
    Capability::Int64,
    Capability::PhysicalStorageBufferAddresses,
    Capability::VulkanMemoryModel,
    Capability::VulkanMemoryModelDeviceScope,
    Capability::SignedZeroInfNanPreserve,
    Capability::RoundingModeRTE,
];

/// Some devices have none of these in a vertex shader.
const FOR_COMPUTE: [Capability; 3] = [
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformShuffle,
];

const FEATURES: [(Capability, &str); 15] = [
    (Capability::ClipDistance, "shaderClipDistance"),
    (Capability::CullDistance, "shaderCullDistance"),
    (Capability::SampleRateShading, "sampleRateShading"),
    (Capability::SampledCubeArray, "imageCubeArray"),
    (Capability::ImageGatherExtended, "shaderImageGatherExtended"),
    (Capability::MinLod, "shaderResourceMinLod"),
    (Capability::StorageImageExtendedFormats, "shaderStorageImageExtendedFormats"),
    (Capability::Int64, "shaderInt64"),
    (Capability::PhysicalStorageBufferAddresses, "bufferDeviceAddress"),
    (Capability::VulkanMemoryModel, "vulkanMemoryModel"),
    (Capability::VulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"),
    (Capability::Float64, "shaderFloat64"),
    (Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess"),
    (Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"),
    (Capability::Int64Atomics, "shaderBufferInt64Atomics"),
];

const VERSION_1_5: Word = 0x0001_0500;

/// From the specification's "Universal Limits".
const MAX_ID_BOUND: u32 = 4_194_303;
const MAX_VARIABLES: u32 = 524_287;

/// The ids that every module has.
const GLSL: Word = 1;
const MAIN: Word = 2;
const FIRST_LABEL: Word = 3;

#[derive(Default)]
struct Section(Vec<Word>);

impl Section {
    fn put(&mut self, op: Spv, head: &[Word], rest: &[Word]) {
        self.0.push(((1 + head.len() + rest.len()) as Word) << 16 | op as Word);
        self.0.extend_from_slice(head);
        self.0.extend_from_slice(rest);
    }
}

fn text(text: &str) -> Vec<Word> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().copied().map(Word::from_le_bytes).collect()
}

#[derive(Default)]
pub(super) struct Writer {
    /// `None` for a compute shader.
    model: Option<ExecutionModel>,
    /// Barriers have to order them too.
    pub has_storage_images: bool,
    /// Images and samplers, by what declares them.
    opaque_types: FxHashMap<(Spv, Vec<Word>), Word>,
    last_id: Word,
    capabilities: Vec<Capability>,
    types: Vec<(Shape, Word)>,
    pointers: FxHashMap<(StorageClass, Word), Word>,
    constants: FxHashMap<(Type, u64), Word>,
    built_ins: FxHashMap<BuiltIn, Word>,
    interface: Vec<Word>,
    /// The name of the file that debug lines refer to, and its id.
    file: Option<(&'static str, Word)>,
    /// The line that operations now belong to.
    line: Option<u32>,
    decorations: Section,
    declarations: Section,
    locals: Section,
    /// How many `locals` has.
    variables: u32,
    code: Section,
    label: Word,
    /// The current block has its terminator, or nothing leads there.
    is_closed: bool,
    /// The labels that something leads to.
    reached: FxHashSet<Word>,
}

impl Writer {
    /// With a `file`, it keeps debug lines.
    pub fn new(stage: &Stage, file: Option<&'static str>) -> Self {
        let (model, own) = match stage {
            Stage::Compute => (None, &FOR_COMPUTE[..]),
            Stage::Vertex(_) => (Some(ExecutionModel::Vertex), &[][..]),
            Stage::Fragment(_) => (Some(ExecutionModel::Fragment), &[][..]),
        };
        let (capabilities, last_id, label) =
            ([&ALWAYS_NEEDED, own].concat(), FIRST_LABEL, FIRST_LABEL);
        let mut out = Writer { model, last_id, label, capabilities, ..Writer::default() };
        out.file = file.map(|name| (name, out.id()));
        out
    }

    /// A variable with members of one type, at these offsets.
    fn block(&mut self, class: StorageClass, member: Word, offsets: &[u32]) -> Word {
        let block = self.declare(Spv::TypeStruct, None, &vec![member; offsets.len()]);
        self.decorate(block, Decoration::Block, &[]);
        for (member, &offset) in (0..).zip(offsets) {
            let offset = [Decoration::Offset as Word, offset];
            self.decorations.put(Spv::MemberDecorate, &[block, member], &offset);
        }
        self.global(class, block)
    }

    /// With a word at each offset.
    pub fn push_constants(&mut self, offsets: &[u32]) -> Word {
        let word = self.type_id(Type::U32);
        self.block(StorageClass::PushConstant, word, offsets)
    }

    /// An array of four words each.
    pub fn uniform_buffer(&mut self, descriptor: [u32; 2], bytes: u32) -> Word {
        let parts = [self.type_id(Shape::Vector(4)), self.u32(bytes / 16)];
        let array = self.declare(Spv::TypeArray, None, &parts);
        self.buffer(StorageClass::Uniform, descriptor, array, 16)
    }

    /// An array of words, which are only read.
    pub fn storage_buffer(&mut self, descriptor: [u32; 2]) -> Word {
        let word = self.type_id(Type::U32);
        let array = self.declare(Spv::TypeRuntimeArray, None, &[word]);
        let variable = self.buffer(StorageClass::StorageBuffer, descriptor, array, 4);
        self.decorate(variable, Decoration::NonWritable, &[]);
        variable
    }

    fn buffer(
        &mut self,
        class: StorageClass,
        descriptor: [u32; 2],
        array: Word,
        stride: u32,
    ) -> Word {
        self.decorate(array, Decoration::ArrayStride, &[stride]);
        let variable = self.block(class, array, &[0]);
        self.bind(variable, descriptor)
    }

    /// An image or a sampler.
    pub fn opaque(&mut self, type_id: Word, descriptor: [u32; 2]) -> Word {
        let variable = self.global(StorageClass::UniformConstant, type_id);
        self.bind(variable, descriptor)
    }

    fn bind(&mut self, variable: Word, [set, binding]: [u32; 2]) -> Word {
        self.decorate(variable, Decoration::DescriptorSet, &[set]);
        self.decorate(variable, Decoration::Binding, &[binding]);
        variable
    }

    /// An input or an output, with its location or its built-in meaning.
    pub fn port(
        &mut self,
        class: StorageClass,
        shape: Shape,
        kind: Decoration,
        number: u32,
    ) -> Word {
        let type_id = self.type_id(shape);
        let variable = self.global(class, type_id);
        self.decorate(variable, kind, &[number]);
        variable
    }

    pub fn has_workgroups(&self) -> bool {
        self.model.is_none()
    }

    /// The Vulkan features that its capabilities need.
    pub fn features(&self) -> impl Iterator<Item = &'static str> {
        FEATURES.into_iter().filter(|(it, _)| self.capabilities.contains(it)).map(|(_, name)| name)
    }

    fn global(&mut self, class: StorageClass, pointee: Word) -> Word {
        let pointer = self.pointer_to(class, pointee);
        let variable = self.declare(Spv::Variable, Some(pointer), &[class as Word]);
        self.interface.push(variable);
        variable
    }

    /// `own` are the modes of a stage that has no workgroups.
    pub fn finish(
        mut self,
        invocations: u32,
        own: &[ExecutionMode],
        profile: &Profile,
    ) -> Result<Vec<u32>, Unsuited> {
        let void = self.type_id(Type::Void);
        let signature = self.declare(Spv::TypeFunction, None, &[void]);
        let modes = self.modes(invocations, own, profile);
        for (what, count, most) in
            [("ids", self.last_id + 1, MAX_ID_BOUND), ("variables", self.variables, MAX_VARIABLES)]
        {
            if count > most {
                return Err(Unsuited::TooLarge { what, count, most });
            }
        }

        let mut all = Section(vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, self.last_id + 1, 0]);
        self.capabilities.iter().for_each(|&it| all.put(Spv::Capability, &[it as Word], &[]));
        if profile.maximal_reconvergence {
            all.put(Spv::Extension, &[], &text("SPV_KHR_maximal_reconvergence"));
        }
        all.put(Spv::ExtInstImport, &[GLSL], &text("GLSL.std.450"));
        let model = [AddressingModel::PhysicalStorageBuffer64 as Word, MemoryModel::Vulkan as Word];
        all.put(Spv::MemoryModel, &model, &[]);
        let named = [text("main"), self.interface].concat();
        all.put(
            Spv::EntryPoint,
            &[self.model.unwrap_or(ExecutionModel::GLCompute) as Word, MAIN],
            &named,
        );
        all.0.extend(modes.0);
        if let Some((name, id)) = self.file {
            all.put(Spv::String, &[id], &text(name));
        }
        [self.decorations, self.declarations].into_iter().for_each(|it| all.0.extend(it.0));
        all.put(Spv::Function, &[void, MAIN, 0, signature], &[]);
        all.put(Spv::Label, &[FIRST_LABEL], &[]);
        self.code.put(Spv::FunctionEnd, &[], &[]);
        Ok([all.0, self.locals.0, self.code.0].concat())
    }

    fn modes(&mut self, invocations: u32, own: &[ExecutionMode], profile: &Profile) -> Section {
        let mut modes = Section::default();
        let mut declare = |mode: ExecutionMode, values: &[Word]| {
            modes.put(Spv::ExecutionMode, &[MAIN, mode as Word], values);
        };
        if self.model.is_none() {
            declare(ExecutionMode::LocalSize, &[invocations, 1, 1]);
        }
        own.iter().for_each(|&it| declare(it, &[]));
        for ty in [Type::F32, Type::F64].into_iter().filter(|&ty| self.has_type(ty)) {
            declare(ExecutionMode::SignedZeroInfNanPreserve, &[ty.bits()]);
            // Some devices take one mode for all widths or none.
            if !profile.is_fast || self.has_type(Type::F64) {
                declare(ExecutionMode::RoundingModeRTE, &[ty.bits()]);
            }
        }
        if profile.denormals == Denormals::KeptWhenDeclared {
            self.require(Capability::DenormPreserve);
            declare(ExecutionMode::DenormPreserve, &[32]);
        }
        if profile.maximal_reconvergence {
            declare(ExecutionMode::MaximallyReconvergesKHR, &[]);
        }
        modes
    }
}

/// Declarations.
impl Writer {
    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    fn declare(&mut self, op: Spv, type_id: Option<Word>, operands: &[Word]) -> Word {
        let id = self.id();
        let head = [type_id.unwrap_or(0), id];
        self.declarations.put(op, &head[usize::from(type_id.is_none())..], operands);
        id
    }

    pub fn unique_type(&mut self, op: Spv, operands: &[Word]) -> Word {
        let key = (op, operands.to_vec());
        self.opaque_types.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare(op, None, operands);
            *self.opaque_types.entry(key).or_insert(id)
        })
    }

    /// One number, or a vector of them.
    pub fn signed_constant(&mut self, numbers: &[i32]) -> Word {
        let [one, all] = [1, numbers.len() as u32].map(|it| self.type_id(Shape::Signed.times(it)));
        let each = Vec::from_iter(
            numbers.iter().map(|&it| self.declare(Spv::Constant, Some(one), &[it as Word])),
        );
        if let [only] = *each {
            only
        } else {
            self.declare(Spv::ConstantComposite, Some(all), &each)
        }
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, values: &[Word]) {
        self.decorations.put(Spv::Decorate, &[id, decoration as Word], values);
    }

    pub fn type_id(&mut self, shape: impl Into<Shape>) -> Word {
        let shape = shape.into();
        match self.types.iter().find(|(known, _)| *known == shape) {
            Some(&(_, id)) => id,
            None => self.declare_type(shape),
        }
    }

    fn has_type(&self, ty: Type) -> bool {
        self.types.iter().any(|&(shape, _)| shape == ty.into())
    }

    #[cold]
    fn declare_type(&mut self, shape: Shape) -> Word {
        match shape {
            Shape::Plain(Type::F64) => self.require(Capability::Float64),
            Shape::Unsigned(8) => self.require(Capability::StorageBuffer8BitAccess),
            Shape::Unsigned(16) => self.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let (op, operands) = match shape {
            Shape::Plain(Type::Void) => (Spv::TypeVoid, vec![]),
            Shape::Plain(Type::Bool) => (Spv::TypeBool, vec![]),
            Shape::Plain(float) => (Spv::TypeFloat, vec![float.bits()]),
            Shape::Unsigned(bits) => (Spv::TypeInt, vec![bits, 0]),
            Shape::Vector(count) => (Spv::TypeVector, vec![self.type_id(Type::U32), count]),
            Shape::Signed => (Spv::TypeInt, vec![32, 1]),
            Shape::Signeds(count) => (Spv::TypeVector, vec![self.type_id(Shape::Signed), count]),
            Shape::Floats(count) => (Spv::TypeVector, vec![self.type_id(Type::F32), count]),
            Shape::FloatArray(count) => {
                (Spv::TypeArray, vec![self.type_id(Type::F32), self.u32(count)])
            }
            Shape::Line => (Spv::TypeVector, vec![self.type_id(Type::U64), 2]),
            Shape::Array(count) => (Spv::TypeArray, vec![self.type_id(Type::U32), self.u32(count)]),
        };
        let id = self.declare(op, None, &operands);
        self.types.push((shape, id));
        id
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: impl Into<Shape>) -> Word {
        let pointee = self.type_id(pointee);
        self.pointer_to(class, pointee)
    }

    fn pointer_to(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.pointers.get(&(class, pointee)).copied().unwrap_or_else(|| {
            let id = self.declare(Spv::TypePointer, None, &[class as Word, pointee]);
            *self.pointers.entry((class, pointee)).or_insert(id)
        })
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        self.constants.get(&(ty, bits)).copied().unwrap_or_else(|| {
            let (type_id, words) = (self.type_id(ty), [bits as Word, (bits >> 32) as Word]);
            let op = match (ty.bits(), bits) {
                (1, 0) => Spv::ConstantFalse,
                (1, _) => Spv::ConstantTrue,
                _ => Spv::Constant,
            };
            let id = self.declare(op, Some(type_id), &words[..ty.bits() as usize / 32]);
            *self.constants.entry((ty, bits)).or_insert(id)
        })
    }

    pub fn u32(&mut self, value: u32) -> Word {
        self.constant(Type::U32, value.into())
    }

    pub fn subgroup(&mut self) -> Word {
        self.u32(Scope::Subgroup as u32)
    }

    pub fn local(&mut self, ty: Type) -> Word {
        self.variable(ty.into(), &[])
    }

    /// An invocation's own words, which start as zero.
    pub fn local_array(&mut self, words: u32) -> Word {
        let array = self.type_id(Shape::Array(words));
        let zeros = self.declare(Spv::ConstantNull, Some(array), &[]);
        self.variable(Shape::Array(words), &[zeros])
    }

    fn variable(&mut self, shape: Shape, initial: &[Word]) -> Word {
        let (pointer, id) = (self.pointer_type(StorageClass::Function, shape), self.id());
        self.variables += 1;
        self.locals.put(Spv::Variable, &[pointer, id, StorageClass::Function as Word], initial);
        id
    }

    /// A variable of the whole workgroup.
    pub fn shared(&mut self, shape: impl Into<Shape>) -> Word {
        let type_id = self.type_id(shape);
        self.global(StorageClass::Workgroup, type_id)
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn built_in(&mut self, built_in: BuiltIn, shape: impl Into<Shape> + Copy) -> Word {
        if !self.built_ins.contains_key(&built_in) {
            let variable =
                self.port(StorageClass::Input, shape.into(), Decoration::BuiltIn, built_in as Word);
            if self.model == Some(ExecutionModel::Fragment) && shape.into() == Type::U32.into() {
                self.decorate(variable, Decoration::Flat, &[]);
            }
            self.built_ins.insert(built_in, variable);
        }
        self.op(Spv::Load, shape, &[self.built_ins[&built_in]])
    }

    /// Loads a word of a block, by the ids of its indices.
    pub fn member(&mut self, class: StorageClass, variable: Word, path: &[Word]) -> Word {
        let (pointer, path) = (self.pointer_type(class, Type::U32), [&[variable], path].concat());
        let member = self.typed(Spv::AccessChain, pointer, &path);
        self.op(Spv::Load, Type::U32, &[member])
    }
}

/// Instructions. An operand is an id, or a literal word.
impl Writer {
    pub fn typed(&mut self, op: Spv, type_id: Word, operands: &[Word]) -> Word {
        let id = self.id();
        self.code.put(op, &[type_id, id], operands);
        id
    }

    pub fn op(&mut self, op: Spv, result: impl Into<Shape>, operands: &[Word]) -> Word {
        let type_id = self.type_id(result);
        self.typed(op, type_id, operands)
    }

    pub fn effect(&mut self, op: Spv, operands: &[Word]) {
        self.code.put(op, &[], operands);
    }

    pub fn extended(&mut self, op: GlslStd450Op, ty: impl Into<Shape>, operands: &[Word]) -> Word {
        let (type_id, id) = (self.type_id(ty), self.id());
        self.code.put(Spv::ExtInst, &[type_id, id, GLSL, op as Word], operands);
        id
    }

    /// The same bits, as another type.
    pub fn cast(&mut self, id: Word, from: impl Into<Shape>, to: impl Into<Shape> + Copy) -> Word {
        if from.into() == to.into() { id } else { self.op(Spv::Bitcast, to, &[id]) }
    }

    pub fn component(&mut self, vector: Word, index: u32) -> Word {
        self.op(Spv::CompositeExtract, Type::U32, &[vector, index])
    }

    pub fn pack(&mut self, low: Word, high: Word) -> Word {
        let pair = self.op(Spv::CompositeConstruct, Shape::Vector(2), &[low, high]);
        self.op(Spv::Bitcast, Type::U64, &[pair])
    }

    /// Gives the next operations a debug line, or none.
    pub fn move_to_line(&mut self, line: Option<u32>) {
        if self.file.is_some() && std::mem::replace(&mut self.line, line) != line && self.is_open()
        {
            self.state_line();
        }
    }

    fn state_line(&mut self) {
        match self.file.zip(self.line) {
            Some(((_, file), line)) => self.effect(Spv::Line, &[file, line, 0]),
            None => self.effect(Spv::NoLine, &[]),
        }
    }

    /// Forbids the driver to fuse or reassociate a result.
    pub fn keep_exact(&mut self, id: Word) {
        self.decorate(id, Decoration::NoContraction, &[]);
    }
}

/// Blocks.
impl Writer {
    pub fn is_open(&self) -> bool {
        !self.is_closed
    }

    /// Gives the current block a terminator, unless it has one.
    pub fn close(&mut self, op: Spv, operands: &[Word]) {
        if !std::mem::replace(&mut self.is_closed, true) {
            self.effect(op, operands);
            self.reached.extend(operands);
        }
    }

    /// Starts a block that ends as its loop says, even if nothing leads there.
    pub fn begin_latch(&mut self, label: Word) {
        (self.label, self.is_closed) = (label, false);
        self.effect(Spv::Label, &[label]);
        // A line ends with its block.
        if self.line.is_some() {
            self.state_line();
        }
    }

    fn begin(&mut self, label: Word) {
        self.begin_latch(label);
        if !self.reached.remove(&label) {
            self.close(Spv::Unreachable, &[]);
        }
    }

    /// Ends the current block with a branch to `target`, and starts the block `label`.
    pub fn branch_and_begin(&mut self, target: Word, label: Word) {
        self.close(Spv::Branch, &[target]);
        self.begin(label);
    }

    /// Starts the first arm of a selection. `other` may be `merge`.
    pub fn begin_selection(&mut self, condition: Word, other: Word, merge: Word) {
        let taken = self.id();
        self.effect(Spv::SelectionMerge, &[merge, 0]);
        self.close(Spv::BranchConditional, &[condition, taken, other]);
        self.begin(taken);
    }

    pub fn is_true(&self, condition: Word) -> bool {
        self.constants.get(&(Type::Bool, 1)) == Some(&condition)
    }

    pub fn when<T>(&mut self, condition: Word, body: impl FnOnce(&mut Self) -> T) -> T {
        if self.is_true(condition) {
            return body(self);
        }
        let merge = self.id();
        self.begin_selection(condition, merge, merge);
        let result = body(self);
        self.branch_and_begin(merge, merge);
        result
    }

    /// What `body` gives where a condition holds, and elsewhere zero.
    pub fn or_zero(
        &mut self,
        ty: Type,
        condition: Word,
        body: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        let (skipped, zero) = (self.label, self.constant(ty, 0));
        let (value, taken) = self.when(condition, |out| (body(out), out.label));
        if taken == skipped { value } else { self.op(Spv::Phi, ty, &[value, taken, zero, skipped]) }
    }
}
