//! A wave's registers as SSA variables, and their first and last values.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::generation::Generation;
use super::resources::{Resources, Tracing};
use crate::interface::{Parameter, user_data_address, workgroup_id};
use crate::ir::{
    Access, Builder, Function, Input, Known, Op, Scope, Sharing, Traits, Type, Value, Variable,
    Variables,
};
use crate::{Layout, Optimization, Place, Register, Source};

pub(super) const EXEC: [Register; 2] = [Register::ExecLo, Register::ExecHi];
pub(super) const VCC: [Register; 2] = [Register::VccLo, Register::VccHi];

/// Everything that a wave remembers from one instruction to the next.
#[derive(Clone, Copy)]
pub(super) enum State {
    Register(Register),
    Mode,
    /// Each lane's bit of EXEC. The registers that it covers are computed from it.
    Active,
    /// One lane of a vector register. Compilers spill scalars there, and this keeps them scalars.
    Lane(u8, u8),
    /// Whether the last export that speaks of it has kept the pixel.
    Kept,
}

impl From<Register> for State {
    fn from(register: Register) -> Self {
        State::Register(register)
    }
}

impl State {
    fn variable(self) -> Variable {
        let (id, ty) = match self {
            State::Register(Register::Vector(index)) => (index.into(), Type::U32),
            State::Register(Register::Scalar(index)) => (256 + u32::from(index), Type::U32),
            State::Register(Register::VccLo) => (512, Type::U32),
            State::Register(Register::VccHi) => (513, Type::U32),
            State::Register(Register::ExecLo) => (514, Type::U32),
            State::Register(Register::ExecHi) => (515, Type::U32),
            State::Register(Register::M0) => (516, Type::U32),
            State::Register(Register::Scc) => (517, Type::Bool),
            State::Mode => (518, Type::U32),
            State::Active => (519, Type::Bool),
            State::Kept => (520, Type::Bool),
            State::Lane(index, lane) => (521 + 64 * u32::from(index) + u32::from(lane), Type::U32),
        };
        let varies =
            matches!(self, State::Register(Register::Vector(_)) | State::Active | State::Kept);
        Variable { id, ty, scope: if varies { Scope::Lane } else { Scope::Wave } }
    }
}

pub(super) struct Wave<'a> {
    pub ir: Builder,
    pub layout: &'a Layout,
    pub generation: &'static Generation,
    /// The vector registers and lanes that have a [`State::Lane`].
    pub named_lanes: BTreeSet<(u8, u8)>,
    pub tracing: Tracing<'a>,
    pub resources: RefCell<Resources>,
    /// That of the function which is being lifted.
    pub copy: Cell<usize>,
    /// For a word that `v_cvt_pkrtz_f16_f32` has made, its two singles.
    pub packed: RefCell<FxHashMap<Value, [Value; 2]>>,
    pub has_whole_quads: Cell<bool>,
    variables: Variables,
    /// Since the last step of a trace.
    written: RefCell<BTreeSet<Register>>,
}

impl<'a> Wave<'a> {
    /// With room for so many values.
    pub fn new(layout: &'a Layout, generation: &'static Generation, room: usize) -> Self {
        let (lanes, has_identities) =
            (layout.wave.lanes(), layout.applies(Optimization::Identities));
        let workitems = layout.workitems().next_multiple_of(lanes);
        let (has_signs, is_fast) = (false, layout.is_fast);
        let ir =
            Builder::with(Traits { lanes, workitems, has_identities, has_signs, is_fast }, room);
        Wave {
            ir,
            layout,
            generation,
            named_lanes: BTreeSet::new(),
            tracing: Tracing::Off,
            resources: RefCell::default(),
            copy: Cell::new(0),
            has_whole_quads: Cell::new(false),
            packed: RefCell::default(),
            variables: Variables::default(),
            written: RefCell::default(),
        }
    }

    /// Tells the current block what holds of MODE on every way into it.
    pub fn assume_mode(&self, known: Known) {
        if let Some(bits) = known.value() {
            return self.set(State::Mode, self.ir.u32(bits as u32));
        }
        let unknown = self.ir.and(self.get(State::Mode), known.unknown() as u32);
        self.set(State::Mode, self.ir.or(unknown, known.ones as u32));
    }

    pub fn finish(self) -> Result<Function, crate::Error> {
        super::limits::connect(&self.variables, &self.ir).map(|()| self.ir.finish())
    }

    /// Which word of the mask of active lanes a register is, if any.
    fn exec_word(&self, state: State) -> Option<usize> {
        let State::Register(register) = state else { return None };
        EXEC.iter().take(self.ir.lanes() as usize / 32).position(|&half| half == register)
    }

    /// All lanes, whatever EXEC is.
    pub fn get(&self, state: impl Into<State>) -> Value {
        let state = state.into();
        match self.exec_word(state) {
            Some(word) => self.ir.words(self.mask(EXEC))[word],
            None => self.variables.get(&self.ir, state.variable()),
        }
    }

    /// All lanes, whatever EXEC is.
    pub fn set(&self, state: impl Into<State>, value: Value) {
        let (ir, state) = (&self.ir, state.into());
        if let Some(word) = self.exec_word(state) {
            let mut words = ir.words(self.mask(EXEC));
            words[word] = value;
            let mask = words.get(1).map_or(words[0], |&high| ir.pack(words[0], high));
            return self.set(State::Active, ir.lane_bit(mask));
        }
        self.assign(state, value);
        if let State::Register(Register::Vector(index)) = state {
            for &(_, lane) in self.named_lanes.range((index, 0)..=(index, u8::MAX)) {
                self.set(State::Lane(index, lane), ir.read_lane(value, ir.u32(lane.into())));
            }
        }
    }

    fn assign(&self, state: State, value: Value) {
        self.variables.set(&self.ir, state.variable(), value);
        if let (State::Register(register), true) = (state, self.layout.is_traced) {
            self.written.borrow_mut().insert(register);
        }
    }

    /// For a trace, what the instruction at an offset has done.
    pub fn report_step(&self, offset: Option<u32>) {
        if self.layout.is_traced {
            for register in self.written.take() {
                self.ir.op(Op::Written(register), Type::Void, &[self.word(register)]);
            }
            self.ir.op(Op::Step(offset), Type::Void, &[self.mask(EXEC)]);
        }
    }

    /// As `get`, with SCC as a number.
    fn word(&self, register: Register) -> Value {
        let value = self.get(register);
        if register == Register::Scc { self.ir.bit(value) } else { value }
    }

    /// Writes a scalar to one lane of a vector register, and leaves what is known of the others.
    pub fn set_lane(&self, index: u8, lane: u8, value: Value) {
        let (ir, state) = (&self.ir, State::Register(Register::Vector(index)));
        let is_chosen = ir.eq(ir.input(Input::Lane), u32::from(lane));
        self.assign(state, ir.select(is_chosen, value, self.get(state)));
        self.set(State::Lane(index, lane), value);
    }

    /// A lane mask: the pair of registers, or in wave32 the first.
    pub fn mask(&self, registers: [Register; 2]) -> Value {
        if registers == EXEC {
            return self.ir.ballot(self.active());
        }
        let low = self.get(registers[0]);
        if self.ir.mask_type() == Type::U64 {
            self.ir.pack(low, self.get(registers[1]))
        } else {
            low
        }
    }

    /// Whether any bit of a lane mask is set.
    pub fn has_any(&self, registers: [Register; 2]) -> Value {
        self.ir.any(self.ir.lane_bit(self.mask(registers)))
    }

    pub fn set_mask(&self, registers: [Register; 2], mask: Value) {
        if registers == EXEC && self.ir.type_of(mask) == self.ir.mask_type() {
            return self.set(State::Active, self.ir.lane_bit(mask));
        }
        for (register, word) in registers.into_iter().zip(self.ir.words(mask)) {
            self.set(register, word);
        }
    }

    /// Each lane's bit of EXEC.
    pub fn active(&self) -> Value {
        self.get(State::Active)
    }

    /// Where the guest finds the code at this offset.
    pub fn code_address(&self, offset: u32) -> Value {
        self.ir.add(Parameter::Image.address(&self.ir), offset)
    }

    /// A register's value in the active lanes; the others may hold anything. Looking through the
    /// masked write that made it usually leaves that write unused.
    pub fn get_active(&self, register: Register) -> Value {
        let value = self.get(register);
        let node = self.ir.node(value);
        let is_masked =
            register.is_vector() && node.op == Op::Select && node.arguments()[0] == self.active();
        if is_masked { node.arguments()[1] } else { value }
    }

    /// Each active lane's bit of a mask; the others may get anything.
    pub fn active_bit(&self, mask: Value) -> Value {
        let bit = self.ir.lane_bit(mask);
        match self.ir.operands(bit, Op::And) {
            Some([lanes, condition]) if lanes == self.active() => condition,
            _ => bit,
        }
    }

    /// Writes a scalar register, or the active lanes of a vector register.
    pub fn set_active(&self, register: Register, value: Value) {
        let masked = || self.ir.select(self.active(), value, self.get(register));
        self.set(register, if register.is_vector() { masked() } else { value });
    }

    fn workitem(&self) -> Value {
        self.ir.input(Input::Workitem)
    }

    /// False in the lanes that a workgroup's last wave has to spare.
    pub fn has_workitem(&self) -> Value {
        let count = self.layout.workitems();
        let is_full = count.is_multiple_of(self.ir.lanes());
        if is_full { self.ir.bool(true) } else { self.ir.lt(self.workitem(), count) }
    }

    fn workitem_id(&self, axis: usize) -> Value {
        let (ir, size) = (&self.ir, self.layout.workgroup_size);
        let along = ir.div(self.workitem(), size[..axis].iter().product::<u32>());
        match size[axis] {
            1 => ir.u32(0),
            _ if size[axis + 1..].iter().all(|&later| later == 1) => along,
            extent if extent.is_power_of_two() => ir.and(along, extent - 1),
            extent => ir.sub(along, ir.mul(ir.div(along, extent), extent)),
        }
    }

    /// LLVM's guide gives the count of waves, the ordered-append term from bit 6 and the first
    /// wave's flag. With ordered append off, the term is the wave's number.
    fn workgroup_info(&self) -> Value {
        let (ir, wave) = (&self.ir, self.ir.input(Input::Wave));
        let copies: u32 = self.generation.start.wave_number_at.iter().map(|bit| 1 << bit).sum();
        let rest = ir.select(ir.eq(wave, 0), ir.u32(1 << 31), ir.mul(wave, copies));
        ir.or(rest, self.layout.footprint().waves)
    }

    fn lane_data_address(&self, first: u32) -> Value {
        let index = self.ir.select(self.has_workitem(), self.workitem(), 0);
        user_data_address(&self.ir, self.ir.add(index, first))
    }

    pub fn load_inputs(&self) {
        let ir = &self.ir;
        self.set(State::Active, self.has_workitem());
        self.set(State::Mode, ir.u32(self.layout.mode.bits()));
        self.start_stage();
        // An output may lie where an input did.
        let sharing = if self.layout.outputs.is_empty() { Sharing::None } else { Sharing::Wave };
        let load = |by, address| ir.load(Access::word(by, sharing), address);
        let is_input = self.layout.applies(Optimization::Arguments)
            || self.layout.places.user_data != Place::Address;
        for &(register, source) in &self.layout.inputs {
            let value = match source {
                Source::Constant(value) => ir.u32(value),
                Source::UserData(word) if is_input => ir.input(Input::UserData(word)),
                Source::UserData(word) => load(Scope::Wave, user_data_address(ir, ir.u32(word))),
                Source::LaneData(first) => load(Scope::Lane, self.lane_data_address(first)),
                Source::WorkgroupId(axis) => workgroup_id(ir, axis),
                Source::WorkitemId(axis) => self.workitem_id(axis as usize),
                Source::PackedWorkitemId(axes) => (0..axes).fold(ir.u32(0), |word, axis| {
                    ir.or(word, ir.shl(self.workitem_id(axis as usize), 10 * axis))
                }),
                Source::WorkgroupInfo => self.workgroup_info(),
                Source::CodeLow(offset) => ir.low(self.code_address(offset)),
                Source::CodeHigh(offset) => ir.high(self.code_address(offset)),
            };
            self.set(register, if register == Register::Scc { ir.ne(value, 0) } else { value });
        }
    }

    pub fn save_outputs(&self) {
        let ir = &self.ir;
        for &(register, word) in &self.layout.outputs {
            let value = self.word(register);
            let (by, condition, address) = if register.is_vector() {
                (Scope::Lane, self.has_workitem(), self.lane_data_address(word))
            } else {
                (Scope::Wave, ir.bool(true), user_data_address(ir, ir.u32(word)))
            };
            ir.store(Access::word(by, Sharing::Wave), condition, address, &[value]);
        }
    }
}
