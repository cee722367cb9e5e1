//! What is certain of each word, if it is taken for a single.

use super::MAX_PASSES;
use crate::Interpolation;
use crate::ir::{Flow, Function, Given, Input, Node, Op, Type, Value};
use crate::numerics::Format;

/// It is no denormal.
const FLUSHED: u8 = 1;
/// If it is a NaN, that is a quiet one which the device was free to choose.
const OPEN: u8 = 2;
const BOTH: u8 = FLUSHED | OPEN;

pub(crate) struct Singles(Vec<u8>);

impl Singles {
    pub fn of(function: &Function, flow: &Flow) -> Self {
        let mut this = Singles(vec![BOTH; function.value_count()]);
        for (value, node) in function.values().filter(|(_, node)| node.op.floats()) {
            this.0[value.index()] = this.of_node(function, node);
        }
        // A parameter starts with both, and loses what any argument lacks.
        for pass in 0.. {
            let mut has_settled = true;
            for &block in &flow.order {
                for &value in &function[block].body {
                    this.0[value.index()] = this.of_node(function, &function[value]);
                }
                for edge in function[block].terminator.edges() {
                    let repeats = flow.leads_back(block, edge.target);
                    for (to, from) in function.bindings(edge) {
                        let gives_up = repeats && pass >= MAX_PASSES;
                        let given = if gives_up { 0 } else { this.0[from.index()] };
                        has_settled &= !repeats || this.0[to.index()] & !given == 0;
                        this.0[to.index()] &= given;
                    }
                }
            }
            if has_settled {
                break;
            }
        }
        this
    }

    pub fn is_flushed(&self, value: Value) -> bool {
        self.0[value.index()] & FLUSHED != 0
    }

    /// Whether any quiet NaN could stand for one that the value holds.
    pub fn leaves_nan_open(&self, value: Value) -> bool {
        self.0[value.index()] & OPEN != 0
    }

    /// What a value is but for its NaNs, if it only passes on quietly one that is open anyway.
    pub fn without_quieting(&self, function: &Function, value: Value) -> Option<Value> {
        let x = quieted(function, &function[value]).filter(|&it| self.leaves_nan_open(it))?;
        let other = function[value].arguments()[2];
        let rounds_it = function.operands(other, Op::Bitcast).is_some_and(|[float]| {
            let node = &function[float];
            is_rounding(node.op) && bare(function, node.arguments()[0]) == bare(function, x)
        });
        let is_nan = function.as_constant(other) == Some(Format::Single.default_nan());
        (other == x || rounds_it || is_nan).then_some(other)
    }

    fn of_node(&self, function: &Function, node: &Node) -> u8 {
        let (format, of) = (Format::Single, |it: Value| self.0[it.index()]);
        let is = |it, bits| function.as_constant(it) == Some(bits);
        match (node.op, node.arguments()) {
            _ if !matches!(node.ty, Type::U32 | Type::F32) => 0,
            (Op::Constant(bits), _) => {
                let size = bits & !format.sign();
                let is_denormal = (1..format.smallest_normal()).contains(&size);
                (u8::from(!is_denormal) * FLUSHED) | (u8::from(size <= format.infinity()) * OPEN)
            }
            (Op::Input(Input::Given(given)), _) => match given {
                Given::Position(0 | 1) => BOTH,
                Given::Parameter(_, Interpolation::Flat) => 0,
                Given::Position(_) | Given::Parameter(..) => OPEN,
                _ => 0,
            },
            (Op::Bitcast | Op::Quad(_), &[x]) => of(x),
            (Op::Xor, &[x, sign]) if is(sign, format.sign()) => of(x),
            (Op::And, &[x, rest]) if is(rest, format.sign() - 1) => of(x) & FLUSHED,
            (Op::Select, &[_, a, b]) => {
                quieted(function, node).map_or(of(a), |x| of(x) | FLUSHED) & of(b)
            }
            (Op::Flush, &[x]) => of(x) | FLUSHED,
            (Op::FlushingMul | Op::FlushingMulAdd | Op::AbruptMulAdd, _) => BOTH,
            (Op::FromSigned | Op::FromUnsigned, _) => BOTH,
            (Op::FloatAdd | Op::FloatSub | Op::FloatMul | Op::FusedMulAdd, _) => OPEN,
            (Op::Reciprocal, &[x]) => of(x) | FLUSHED,
            (Op::SquareRoot | Op::ReciprocalRoot, _) => FLUSHED,
            (op, &[x]) if is_rounding(op) => of(x) | FLUSHED,
            _ => 0,
        }
    }
}

fn is_rounding(op: Op) -> bool {
    matches!(op, Op::Floor | Op::Ceil | Op::Truncate | Op::RoundEven)
}

fn bare(function: &Function, value: Value) -> Value {
    function.operands(value, Op::Bitcast).map_or(value, |[inner]| inner)
}

/// The single that a select gives quieted where it is a NaN, as [`crate::numerics::Floats::unless_nan`]
/// builds it.
fn quieted(function: &Function, node: &Node) -> Option<Value> {
    let format = Format::Single;
    let (Op::Select, Type::U32, &[is_nan, then, _]) = (node.op, node.ty, node.arguments()) else {
        return None;
    };
    let ([infinity, size], [x, quiet]) =
        (function.operands(is_nan, Op::Less)?, function.operands(then, Op::Or)?);
    let [tested, rest] = function.operands(size, Op::And)?;
    let constants = [infinity, rest, quiet].map(|it| function.as_constant(it));
    (tested == x && constants == [format.infinity(), format.sign() - 1, format.quiet()].map(Some))
        .then_some(x)
}
