//! Cubes. A card is given a face and a point on it, and Vulkan wants the direction that they came from.

use crate::ir::{Builder, Value};
use crate::numerics::{Floats, Format};

/// The last coordinate is the face, plus this times the layer.
const LAYER_STEP: u32 = 8;

pub(super) struct Face<'a> {
    fp: Floats<'a>,
    code: Value,
}

impl<'a> Face<'a> {
    pub fn new(ir: &'a Builder, coordinate: Value) -> Self {
        let fp = Floats::new(ir, Format::Single);
        Face { fp, code: fp.to_integer(coordinate, 0, u32::MAX.into()) }
    }

    pub fn layer(&self) -> Value {
        self.fp.from_integer(self.fp.ir.shr(self.code, LAYER_STEP.ilog2()), false)
    }

    /// A face has coordinates from 1 to 2.
    pub fn direction(&self, point: [Value; 2]) -> [Value; 3] {
        let ir = self.fp.ir;
        let centred = |it| ir.bitcast(ir.normal_sub(ir.bitcast(it), ir.f32(1.5)));
        self.turned(point.map(centred), self.fp.constant(0.5))
    }

    /// How that direction changes with a step on the face.
    pub fn step(&self, step: [Value; 2]) -> [Value; 3] {
        self.turned(step, self.fp.bits(0))
    }

    /// Undoes `v_cubesc_f32` and `v_cubetc_f32`.
    fn turned(&self, [s, t]: [Value; 2], major: Value) -> [Value; 3] {
        let (fp, ir) = (self.fp, self.fp.ir);
        let axis = ir.and(self.code, LAYER_STEP - 2);
        let [is_x, is_y] = [0, 2].map(|first| ir.eq(axis, first));
        let signed = |it| ir.xor(it, ir.shl(self.code, 31));
        [
            ir.select(is_x, signed(major), ir.select(is_y, s, signed(s))),
            ir.select(is_y, signed(major), fp.negated(t)),
            ir.select(is_x, signed(fp.negated(s)), signed(ir.select(is_y, t, major))),
        ]
    }
}
