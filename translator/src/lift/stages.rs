//! How the waves of vertices and of pixels start and end.

use super::graph::Offset;
use super::wave::{State, Wave};
use crate::interface::FaultKind;
use crate::ir::{Given, Missing, Op, Type, Value};
use crate::stage::Pixel;
use crate::{Fragment, Register, Stage};

impl Wave<'_> {
    pub fn start_stage(&self) {
        let ir = &self.ir;
        let values = match &self.layout.stage {
            Stage::Compute => return,
            // A register that a card would not load is undefined there, so all can have a value.
            Stage::Vertex(vertex) => {
                let [index, instance] =
                    [Given::VertexIndex, Given::InstanceIndex].map(|it| ir.given(it));
                let missing = |it| ir.given(Given::Missing(it));
                let steps = match self.generation.graphics.has_step_rate {
                    true => ir.div(instance, vertex.step_rate),
                    false => missing(Missing::UserRegister),
                };
                [index, steps, missing(Missing::PrimitiveId), instance].map(Some).into()
            }
            Stage::Fragment(fragment) => {
                self.set(State::Active, self.covered());
                self.set(State::Kept, self.covered());
                let each = fragment.registers().into_iter();
                Vec::from_iter(each.map(|it| Some(self.pixel(fragment, it?))))
            }
        };
        for (index, value) in (0..).zip(values) {
            value.into_iter().for_each(|it| self.set(Register::Vector(index), it));
        }
    }

    fn covered(&self) -> Value {
        self.ir.and(self.has_workitem(), self.ir.eq(self.ir.given(Given::IsHelper), 0))
    }

    fn pixel(&self, fragment: &Fragment, it: Pixel) -> Value {
        let ir = &self.ir;
        let position = |axis| ir.bitcast(ir.given(Given::Position(axis)));
        match it {
            Pixel::Barycentric(way, axis) => ir.given(Given::Barycentric(way, axis)),
            Pixel::Missing(what) => ir.given(Given::Missing(what)),
            Pixel::Coverage => ir.given(Given::Coverage),
            Pixel::Position(axis @ (0 | 1)) if fragment.needs_centre() => {
                let within = ir.f32(if fragment.has_position_at_corner() { 0.0 } else { 0.5 });
                ir.bitcast(ir.normal_add(ir.unary(Op::Floor, position(axis)), within))
            }
            Pixel::Position(axis @ (0 | 1)) if fragment.has_position_at_corner() => {
                ir.bitcast(ir.normal_sub(position(axis), ir.f32(0.5)))
            }
            // Vulkan has the reciprocal of W.
            Pixel::Position(3) => ir.bitcast(ir.unary(Op::Reciprocal, position(3))),
            Pixel::Position(axis) => ir.bitcast(position(axis)),
            Pixel::FixedPosition => {
                let [x, y] = [0, 1].map(|axis| ir.op(Op::ToUnsigned, Type::U32, &[position(axis)]));
                ir.join_halves(x, y)
            }
            Pixel::Face => {
                let [front, back] = match fragment.has_integer_face() {
                    true => [1, 0],
                    false => [1f32, -1f32].map(f32::to_bits),
                };
                ir.select(ir.ne(ir.given(Given::IsFront), 0), ir.u32(front), back)
            }
        }
    }

    pub fn end_stage(&self) {
        if self.layout.stage.is_fragment() {
            let is_dropped = self.ir.and(self.covered(), self.ir.not(self.get(State::Kept)));
            self.ir.op(Op::Discard, Type::Void, &[is_dropped]);
        }
    }

    /// A card lets a helper write memory, and Vulkan does not. Nor can a helper report that.
    pub fn forbid_helpers(&self, offset: Offset, writes: Value) {
        if self.layout.stage.is_fragment() {
            let ir = &self.ir;
            let happens = ir.quad_any(ir.and(writes, ir.not(self.covered())));
            ir.fault((offset, FaultKind::Helper), happens, ir.u64(0));
        }
    }
}
