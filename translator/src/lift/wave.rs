//! A wave's registers as SSA variables, and their first and last values.

use super::generation::Generation;
use crate::interface::{Parameter, user_data_address};
use crate::ir::{
    Access, Builder, Function, Input, Known, Op, Scope, Sharing, Type, Value, Variable, Variables,
};
use crate::{Layout, Register, Source};

pub(super) const EXEC: [Register; 2] = [Register::ExecLo, Register::ExecHi];
pub(super) const VCC: [Register; 2] = [Register::VccLo, Register::VccHi];

/// Everything that a wave remembers from one instruction to the next.
#[derive(Clone, Copy)]
pub(super) enum State {
    Register(Register),
    Mode,
    /// How many backward branches the wave has taken.
    Laps,
    /// Each lane's first fault, as the control block records it.
    FaultSite,
    FaultAddress,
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
            State::Mode => (521, Type::U32),
            State::Laps => (518, Type::U32),
            State::FaultSite => (519, Type::U32),
            State::FaultAddress => (520, Type::U64),
        };
        Variable { id, ty }
    }
}

pub(super) struct Wave<'a> {
    pub ir: Builder,
    pub layout: &'a Layout,
    pub generation: &'static Generation,
    variables: Variables,
}

impl<'a> Wave<'a> {
    pub fn new(layout: &'a Layout, generation: &'static Generation) -> Self {
        let ir = Builder::new(layout.wave.lanes());
        Wave { ir, layout, generation, variables: Variables::default() }
    }

    /// Tells the current block what holds of MODE on every way into it.
    pub fn assume_mode(&self, known: Known) {
        let unknown = self.ir.and(self.get(State::Mode), known.unknown() as u32);
        self.set(State::Mode, self.ir.or(unknown, known.ones as u32));
    }

    pub fn finish(self) -> Function {
        self.variables.connect(&self.ir);
        self.ir.finish()
    }

    /// All lanes, whatever EXEC is.
    pub fn get(&self, state: impl Into<State>) -> Value {
        self.variables.get(&self.ir, state.into().variable())
    }

    /// All lanes, whatever EXEC is.
    pub fn set(&self, state: impl Into<State>, value: Value) {
        self.variables.set(&self.ir, state.into().variable(), value);
    }

    /// A lane mask: the pair of registers, or in wave32 the first.
    pub fn mask(&self, [low, high]: [Register; 2]) -> Value {
        let low = self.get(low);
        if self.ir.mask_type() == Type::U64 { self.ir.pack(low, self.get(high)) } else { low }
    }

    pub fn set_mask(&self, registers: [Register; 2], mask: Value) {
        for (register, word) in registers.into_iter().zip(self.ir.words(mask)) {
            self.set(register, word);
        }
    }

    /// Each lane's bit of EXEC.
    pub fn active(&self) -> Value {
        self.ir.lane_bit(self.mask(EXEC))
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

    /// Writes a scalar register, or the active lanes of a vector register.
    pub fn set_active(&self, register: Register, value: Value) {
        let masked = || self.ir.select(self.active(), value, self.get(register));
        self.set(register, if register.is_vector() { masked() } else { value });
    }

    pub fn workgroup_id(&self, axis: u32) -> Value {
        let first = Parameter::FirstWorkgroup.word(&self.ir, axis);
        self.ir.add(self.ir.input(Input::Workgroup(axis)), first)
    }

    /// The work-item's number in its workgroup.
    pub fn workitem(&self) -> Value {
        let ir = &self.ir;
        ir.add(ir.mul(ir.input(Input::Wave), ir.lanes()), ir.input(Input::Lane))
    }

    /// False in the lanes that a workgroup's last wave has to spare.
    fn has_workitem(&self) -> Value {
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
            extent => ir.sub(along, ir.mul(ir.div(along, extent), extent)),
        }
    }

    fn lane_data_address(&self, first: u32) -> Value {
        let index = self.ir.select(self.has_workitem(), self.workitem(), 0);
        user_data_address(&self.ir, self.ir.add(index, first))
    }

    pub fn load_inputs(&self) {
        let ir = &self.ir;
        self.set_mask(EXEC, ir.ballot(self.has_workitem()));
        self.set(State::Mode, ir.u32(self.layout.mode.bits()));
        // An output may lie where an input did.
        let sharing = if self.layout.outputs.is_empty() { Sharing::None } else { Sharing::Wave };
        let load = |by, address| ir.load(Access::word(by, sharing), address);
        for &(register, source) in &self.layout.inputs {
            let value = match source {
                Source::Constant(value) => ir.u32(value),
                Source::UserData(word) => load(Scope::Wave, user_data_address(ir, ir.u32(word))),
                Source::LaneData(first) => load(Scope::Lane, self.lane_data_address(first)),
                Source::WorkgroupId(axis) => self.workgroup_id(axis),
                Source::WorkitemId(axis) => self.workitem_id(axis as usize),
            };
            self.set(register, if register == Register::Scc { ir.ne(value, 0) } else { value });
        }
    }

    pub fn save_outputs(&self) {
        let ir = &self.ir;
        for &(register, word) in &self.layout.outputs {
            let value = self.get(register);
            let value = if register == Register::Scc { ir.bit(value) } else { value };
            let (by, condition, address) = if register.is_vector() {
                (Scope::Lane, self.has_workitem(), self.lane_data_address(word))
            } else {
                (Scope::Wave, ir.bool(true), user_data_address(ir, ir.u32(word)))
            };
            ir.store(Access::word(by, Sharing::Wave), condition, address, &[value]);
        }
    }
}
