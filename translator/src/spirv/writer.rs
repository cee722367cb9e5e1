//! Assembles a module: types, constants, interface variables and the blocks of its one function.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, GlslStd450Op, MemoryModel, Op as Spv, Scope, SelectionControl, StorageClass,
    Word,
};
use rustc_hash::FxHashMap;

use crate::interface::Parameters;
use crate::ir::Type;
use crate::profile::{Denormals, Profile};

/// The IR's types, and those that only the back end needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Plain(Type),
    /// An unsigned integer of this many bits.
    Unsigned(u32),
    /// This many `U32`.
    Vector(u32),
    /// This many `U32`, in a variable.
    Array(u32),
}

impl From<Type> for Shape {
    fn from(ty: Type) -> Self {
        if ty.is_integer() { Shape::Unsigned(ty.bits()) } else { Shape::Plain(ty) }
    }
}

const ALWAYS_NEEDED: [Capability; 10] = [
    Capability::Shader,
    Capability::Int64,
    Capability::PhysicalStorageBufferAddresses,
    Capability::VulkanMemoryModel,
    Capability::VulkanMemoryModelDeviceScope,
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformShuffle,
    Capability::SignedZeroInfNanPreserve,
    Capability::RoundingModeRTE,
];

pub(super) struct Writer {
    module: dr::Builder,
    glsl: Word,
    /// Those declared on demand.
    capabilities: Vec<Capability>,
    types: FxHashMap<Shape, Word>,
    constants: FxHashMap<(Type, u64), Word>,
    built_ins: FxHashMap<BuiltIn, Word>,
    parameters: Word,
    interface: Vec<Word>,
    locals: Vec<Instruction>,
    finished: Vec<dr::Block>,
    current: dr::Block,
    label: Word,
}

impl Writer {
    pub fn new() -> Self {
        let mut module = dr::Builder::new();
        module.set_version(1, 5);
        module.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::Vulkan);
        ALWAYS_NEEDED.into_iter().for_each(|capability| module.capability(capability));
        let mut out = Writer {
            glsl: module.ext_inst_import("GLSL.std.450"),
            label: module.id(),
            parameters: 0,
            capabilities: Vec::new(),
            module,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            interface: Vec::new(),
            locals: Vec::new(),
            finished: Vec::new(),
            current: dr::Block::new(),
        };
        out.declare_parameters();
        out
    }

    fn declare_parameters(&mut self) {
        let word = self.type_id(Type::U32);
        let block = self.module.type_struct([word; Parameters::WORDS]);
        self.module.decorate(block, Decoration::Block, []);
        for member in 0..Parameters::WORDS as u32 {
            let offset = Operand::LiteralBit32(4 * member);
            self.module.member_decorate(block, member, Decoration::Offset, [offset]);
        }
        self.parameters = self.global(StorageClass::PushConstant, block);
    }

    fn global(&mut self, class: StorageClass, pointee: Word) -> Word {
        let pointer = self.module.type_pointer(None, class, pointee);
        let variable = self.module.variable(pointer, None, class, None);
        self.interface.push(variable);
        variable
    }

    pub fn finish(mut self, invocations: u32, profile: &Profile) -> Vec<u32> {
        self.effect(Spv::Return, &[]);
        self.begin(0);
        self.finished[0].instructions.splice(0..0, std::mem::take(&mut self.locals));
        let (void, main) = (self.type_id(Type::Void), self.module.id());
        let signature = Operand::IdRef(self.module.type_function(void, []));
        let definition = vec![Operand::FunctionControl(FunctionControl::NONE), signature];

        self.module.entry_point(ExecutionModel::GLCompute, main, "main", &self.interface);
        self.module.execution_mode(main, ExecutionMode::LocalSize, [invocations, 1, 1]);
        self.declare_modes(main, profile);
        let mut module = self.module.module();
        module.functions.push(dr::Function {
            def: Some(Instruction::new(Spv::Function, Some(void), Some(main), definition)),
            end: Some(Instruction::new(Spv::FunctionEnd, None, None, Vec::new())),
            parameters: Vec::new(),
            blocks: self.finished,
        });
        module.assemble()
    }

    fn declare_modes(&mut self, main: Word, profile: &Profile) {
        for ty in [Type::F32, Type::F64] {
            if self.types.contains_key(&ty.into()) {
                for mode in
                    [ExecutionMode::SignedZeroInfNanPreserve, ExecutionMode::RoundingModeRTE]
                {
                    self.module.execution_mode(main, mode, [ty.bits()]);
                }
            }
        }
        if profile.denormals == Denormals::KeptWhenDeclared {
            self.module.capability(Capability::DenormPreserve);
            self.module.execution_mode(main, ExecutionMode::DenormPreserve, [32]);
        }
        if profile.maximal_reconvergence {
            self.module.extension("SPV_KHR_maximal_reconvergence");
            self.module.execution_mode(main, ExecutionMode::MaximallyReconvergesKHR, []);
        }
    }
}

/// Declarations.
impl Writer {
    pub fn id(&mut self) -> Word {
        self.module.id()
    }

    pub fn type_id(&mut self, shape: impl Into<Shape>) -> Word {
        let shape = shape.into();
        if let Some(&id) = self.types.get(&shape) {
            return id;
        }
        match shape {
            Shape::Plain(Type::F64) => self.module.capability(Capability::Float64),
            Shape::Unsigned(8) => self.module.capability(Capability::StorageBuffer8BitAccess),
            Shape::Unsigned(16) => self.module.capability(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let id = match shape {
            Shape::Plain(Type::Void) => self.module.type_void(),
            Shape::Plain(Type::Bool) => self.module.type_bool(),
            Shape::Plain(float) => self.module.type_float(float.bits(), None),
            Shape::Unsigned(bits) => self.module.type_int(bits, 0),
            Shape::Vector(count) => {
                let word = self.type_id(Type::U32);
                self.module.type_vector(word, count)
            }
            Shape::Array(count) => {
                let (word, count) = (self.type_id(Type::U32), self.u32(count));
                self.module.type_array(word, count)
            }
        };
        self.types.insert(shape, id);
        id
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: impl Into<Shape>) -> Word {
        let pointee = self.type_id(pointee);
        self.module.type_pointer(None, class, pointee)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let type_id = self.type_id(ty);
        *self.constants.entry((ty, bits)).or_insert_with(|| match (ty.bits(), bits) {
            (1, 0) => self.module.constant_false(type_id),
            (1, _) => self.module.constant_true(type_id),
            (32, _) => self.module.constant_bit32(type_id, bits as u32),
            _ => self.module.constant_bit64(type_id, bits),
        })
    }

    pub fn u32(&mut self, value: u32) -> Word {
        self.constant(Type::U32, value.into())
    }

    pub fn subgroup(&mut self) -> Word {
        self.u32(Scope::Subgroup as u32)
    }

    pub fn local(&mut self, ty: Type) -> Word {
        self.variable(ty.into(), None)
    }

    /// An invocation's own words, which start as zero.
    pub fn local_array(&mut self, words: u32) -> Word {
        let array = self.type_id(Shape::Array(words));
        let zeros = self.module.constant_null(array);
        self.variable(Shape::Array(words), Some(zeros))
    }

    fn variable(&mut self, shape: Shape, initial: Option<Word>) -> Word {
        let (pointer, id) = (self.pointer_type(StorageClass::Function, shape), self.id());
        let mut operands = vec![Operand::StorageClass(StorageClass::Function)];
        operands.extend(initial.map(Operand::IdRef));
        self.locals.push(Instruction::new(Spv::Variable, Some(pointer), Some(id), operands));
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
            self.module.capability(capability);
        }
    }

    pub fn built_in(&mut self, built_in: BuiltIn, shape: impl Into<Shape> + Copy) -> Word {
        if !self.built_ins.contains_key(&built_in) {
            let type_id = self.type_id(shape);
            let variable = self.global(StorageClass::Input, type_id);
            self.module.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
            self.built_ins.insert(built_in, variable);
        }
        self.op(Spv::Load, shape, &[self.built_ins[&built_in]])
    }

    pub fn parameter(&mut self, word: u32) -> Word {
        let pointer = self.pointer_type(StorageClass::PushConstant, Type::U32);
        let path = [self.parameters, self.u32(word)];
        let member = self.typed(Spv::AccessChain, pointer, ids(&path));
        self.op(Spv::Load, Type::U32, &[member])
    }
}

pub(super) fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}

/// Instructions.
impl Writer {
    pub fn typed(&mut self, op: Spv, type_id: Word, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.current.instructions.push(Instruction::new(op, Some(type_id), Some(id), operands));
        id
    }

    pub fn untyped(&mut self, op: Spv, operands: Vec<Operand>) {
        self.current.instructions.push(Instruction::new(op, None, None, operands));
    }

    pub fn op(&mut self, op: Spv, result: impl Into<Shape>, operands: &[Word]) -> Word {
        let type_id = self.type_id(result);
        self.typed(op, type_id, ids(operands))
    }

    pub fn effect(&mut self, op: Spv, operands: &[Word]) {
        self.untyped(op, ids(operands));
    }

    pub fn extended(&mut self, op: GlslStd450Op, ty: Type, operands: &[Word]) -> Word {
        let head = vec![Operand::IdRef(self.glsl), Operand::LiteralExtInstInteger(op as u32)];
        let type_id = self.type_id(ty);
        self.typed(Spv::ExtInst, type_id, [head, ids(operands)].concat())
    }

    pub fn component(&mut self, vector: Word, index: u32) -> Word {
        let word = self.type_id(Type::U32);
        let operands = vec![Operand::IdRef(vector), Operand::LiteralBit32(index)];
        self.typed(Spv::CompositeExtract, word, operands)
    }

    pub fn pack(&mut self, low: Word, high: Word) -> Word {
        let pair = self.op(Spv::CompositeConstruct, Shape::Vector(2), &[low, high]);
        self.op(Spv::Bitcast, Type::U64, &[pair])
    }

    /// Forbids the driver to fuse or reassociate a result.
    pub fn keep_exact(&mut self, id: Word) {
        self.module.decorate(id, Decoration::NoContraction, []);
    }
}

/// Blocks.
impl Writer {
    pub fn label(&self) -> Word {
        self.label
    }

    /// Starts a block; the current one has its terminator.
    pub fn begin(&mut self, label: Word) {
        let finished = std::mem::replace(&mut self.label, label);
        self.current.label = Some(Instruction::new(Spv::Label, None, Some(finished), Vec::new()));
        self.finished.push(std::mem::take(&mut self.current));
    }

    /// Ends the current block with a branch to `target`, and starts the block `label`.
    pub fn branch_and_begin(&mut self, target: Word, label: Word) {
        self.effect(Spv::Branch, &[target]);
        self.begin(label);
    }

    /// Starts the first arm of a selection. `other` may be `merge`.
    pub fn begin_selection(&mut self, condition: Word, other: Word, merge: Word) {
        let taken = self.id();
        let control = Operand::SelectionControl(SelectionControl::NONE);
        self.untyped(Spv::SelectionMerge, vec![Operand::IdRef(merge), control]);
        self.effect(Spv::BranchConditional, &[condition, taken, other]);
        self.begin(taken);
    }

    pub fn when<T>(&mut self, condition: Word, body: impl FnOnce(&mut Self) -> T) -> T {
        let merge = self.id();
        self.begin_selection(condition, merge, merge);
        let result = body(self);
        self.branch_and_begin(merge, merge);
        result
    }
}
