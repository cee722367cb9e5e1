//! What a vertex or a pixel is given, and what it hands on.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op as Spv, StorageClass, Word};

use super::wave::with_constant;
use super::writer::{Shape, Writer};
use crate::ir::{Component, Function, Given, Input, Neighbour, Op, Output, Space, Type};
use crate::{Interpolation, Number, Stage, Varying};

/// An input or an output, with its components' type and their count. A count of zero is a scalar.
#[derive(Clone, Copy)]
struct Port {
    variable: Word,
    element: Shape,
    count: u32,
}

pub(super) struct Ports {
    /// Those that a fragment shader reads.
    pub varyings: Vec<Varying>,
    inputs: Vec<Port>,
    /// By their first component.
    outputs: FxHashMap<Output, Port>,
    /// The variable that says whether the pixel is dropped.
    discards: Option<Word>,
    pub modes: Vec<ExecutionMode>,
}

/// An output's first component, and its place after that.
fn split(output: Output) -> (Output, u32) {
    let first = |it: Component| Component { index: 0, ..it };
    let (whole, index) = match output {
        Output::Position(index) => (Output::Position(0), index),
        Output::ClipDistance(index) => (Output::ClipDistance(0), index),
        Output::CullDistance(index) => (Output::CullDistance(0), index),
        Output::Varying(it) => (Output::Varying(first(it)), it.index),
        Output::Color(it) => (Output::Color(first(it)), it.index),
        other => (other, 0),
    };
    (whole, index.into())
}

fn element(varying: &Varying) -> Shape {
    (if varying.interpolation == Interpolation::Flat { Type::U32 } else { Type::F32 }).into()
}

impl Ports {
    /// Declares them, and gives each output its value for when no export writes it.
    pub fn new(out: &mut Writer, function: &Function, stage: &Stage) -> Self {
        let (mut read, mut written) = (BTreeMap::new(), Vec::new());
        for (_, node) in function.values() {
            match node.op {
                Op::Input(Input::Given(Given::Parameter(it, way))) => {
                    let count = read.entry((u32::from(it.of), way)).or_default();
                    *count = u32::max(*count, u32::from(it.index) + 1);
                }
                Op::Output(it) => written.push(split(it)),
                _ => {}
            }
        }
        let varyings: Vec<_> = read
            .into_iter()
            .map(|((number, way), count)| Varying::new(number, way, count))
            .collect();
        let inputs = (0..).zip(&varyings).map(|(location, it)| input(out, location, it)).collect();
        if let Stage::Vertex(vertex) = stage {
            let varying = |of| (Output::Varying(Component { of, index: 0 }), 0);
            written.extend(
                (0..vertex.varyings.len() as u8).map(varying).chain([(Output::Position(0), 0)]),
            );
        }
        let mut outputs = FxHashMap::default();
        for &(whole, _) in &written {
            let count =
                || written.iter().filter(|it| it.0 == whole).fold(0, |most, it| it.1.max(most)) + 1;
            outputs.entry(whole).or_insert_with(|| output(out, stage, whole, count()));
        }
        let discards = function.values().any(|(_, node)| node.op == Op::Discard).then(|| {
            let (variable, no) = (out.local(Type::Bool), out.constant(Type::Bool, 0));
            out.effect(Spv::Store, &[variable, no]);
            variable
        });
        let mut this = Ports { varyings, inputs, outputs, discards, modes: Vec::new() };
        this.choose_modes(function, stage);
        this
    }

    fn choose_modes(&mut self, function: &Function, stage: &Stage) {
        let Stage::Fragment(fragment) = stage else { return };
        let writes = function.values().any(|(_, node)| {
            let is_guests = node.op.access().is_some_and(|it| it.space == Space::Global);
            node.op.has_effect() && (is_guests || node.op.action().is_some())
        });
        let [has_depth, has_mask] =
            [Output::Depth, Output::SampleMask].map(|it| self.outputs.contains_key(&it));
        // A driver tests late for a shader that may write, even if only to report a fault.
        let is_plain = !(writes
            || has_depth
            || has_mask
            || self.discards.is_some()
            || fragment.masks_by_alpha());
        self.modes.push(ExecutionMode::OriginUpperLeft);
        self.modes.extend(has_depth.then_some(ExecutionMode::DepthReplacing));
        self.modes.extend(
            (is_plain || fragment.tests_first()).then_some(ExecutionMode::EarlyFragmentTests),
        );
    }

    pub fn targets(&self) -> u32 {
        self.outputs
            .keys()
            .map(|it| if let Output::Color(color) = it { 1 << color.of } else { 0 })
            .sum()
    }

    pub fn given(&self, out: &mut Writer, it: Given) -> Word {
        let flag = |out: &mut Writer, built_in| {
            let operands = [out.built_in(built_in, Type::Bool), out.u32(1), out.u32(0)];
            out.op(Spv::Select, Type::U32, &operands)
        };
        let (whole, port, index) = match it {
            Given::VertexIndex => return out.built_in(BuiltIn::VertexIndex, Type::U32),
            Given::InstanceIndex => return out.built_in(BuiltIn::InstanceIndex, Type::U32),
            Given::IsHelper => return flag(out, BuiltIn::HelperInvocation),
            Given::IsFront => return flag(out, BuiltIn::FrontFacing),
            Given::Coverage => {
                (out.built_in(BuiltIn::SampleMask, Shape::Array(1)), (Type::U32.into(), 1), 0)
            }
            Given::Position(axis) => {
                (out.built_in(BuiltIn::FragCoord, Shape::Floats(4)), (Type::F32.into(), 4), axis)
            }
            Given::Parameter(Component { of, index }, way) => {
                let is_it =
                    |it: &(&Varying, _)| (it.0.parameter, it.0.interpolation) == (of.into(), way);
                let found = self.varyings.iter().zip(&self.inputs).find(is_it);
                let Some((_, &Port { variable, element, count })) = found else {
                    unreachable!("it was listed")
                };
                (out.op(Spv::Load, element.times(count), &[variable]), (element, count), index)
            }
            Given::Barycentric(..) | Given::Missing(_) => {
                unreachable!("{it:?} has been tagged away")
            }
        };
        let (element, count): (Shape, u32) = port;
        let is_whole = count == 1 && it != Given::Coverage;
        let part = if is_whole {
            whole
        } else {
            out.op(Spv::CompositeExtract, element, &[whole, index.into()])
        };
        out.cast(part, element, Type::U32)
    }

    pub fn write(&self, out: &mut Writer, output: Output, condition: Word, word: Word) {
        let (whole, index) = split(output);
        out.when(condition, |out| store(out, self.outputs[&whole], index, word));
    }

    pub fn note_discard(&self, out: &mut Writer, condition: Word) {
        self.discards.iter().for_each(|&variable| out.effect(Spv::Store, &[variable, condition]));
    }

    /// A pixel is dropped only at the very end, so that it first helps its quad and reports its faults.
    pub fn end(&self, out: &mut Writer) {
        if let Some(variable) = self.discards.filter(|_| out.is_open()) {
            let is_dropped = out.op(Spv::Load, Type::Bool, &[variable]);
            out.when(is_dropped, |out| out.close(Spv::Kill, &[]));
        }
        out.close(Spv::Return, &[]);
    }
}

fn input(out: &mut Writer, location: u32, varying: &Varying) -> Port {
    use Interpolation::*;
    let (element, count) = (element(varying), varying.components);
    let variable =
        out.port(StorageClass::Input, element.times(count), Decoration::Location, location);
    let decorations: &[Decoration] = match varying.interpolation {
        Flat => &[Decoration::Flat],
        PerspectiveCenter => &[],
        PerspectiveCentroid => &[Decoration::Centroid],
        PerspectiveSample => &[Decoration::Sample],
        LinearCenter => &[Decoration::NoPerspective],
        LinearCentroid => &[Decoration::NoPerspective, Decoration::Centroid],
        LinearSample => &[Decoration::NoPerspective, Decoration::Sample],
    };
    decorations.iter().for_each(|&it| out.decorate(variable, it, &[]));
    if decorations.contains(&Decoration::Sample) {
        out.require(Capability::SampleRateShading);
    }
    Port { variable, element, count }
}

/// With room for `count` components at least.
fn output(out: &mut Writer, stage: &Stage, whole: Output, count: u32) -> Port {
    let (float, word) = (Shape::from(Type::F32), Shape::from(Type::U32));
    let built_in = |it: BuiltIn| (Decoration::BuiltIn, it as u32);
    let located = |it: Component| (Decoration::Location, it.of.into());
    let (element, count, shape, (decoration, number)) = match (whole, stage) {
        (Output::Position(_), _) => (float, 4, None, built_in(BuiltIn::Position)),
        (Output::PointSize, _) => (float, 1, None, built_in(BuiltIn::PointSize)),
        (Output::Depth, _) => (float, 1, None, built_in(BuiltIn::FragDepth)),
        (Output::SampleMask, _) => (word, 1, Some(Shape::Array(1)), built_in(BuiltIn::SampleMask)),
        (Output::ClipDistance(_), _) => {
            out.require(Capability::ClipDistance);
            (float, count, Some(Shape::FloatArray(count)), built_in(BuiltIn::ClipDistance))
        }
        (Output::CullDistance(_), _) => {
            out.require(Capability::CullDistance);
            (float, count, Some(Shape::FloatArray(count)), built_in(BuiltIn::CullDistance))
        }
        (Output::Varying(it), Stage::Vertex(vertex)) => {
            let varying = &vertex.varyings[usize::from(it.of)];
            (element(varying), varying.components, None, located(it))
        }
        (Output::Color(it), Stage::Fragment(fragment)) => {
            (Shape::of(fragment.targets[usize::from(it.of)]), 4, None, located(it))
        }
        _ => unreachable!("no such stage has {whole:?}"),
    };
    let variable =
        out.port(StorageClass::Output, shape.unwrap_or(element.times(count)), decoration, number);
    let port =
        Port { variable, element, count: if shape.is_none() && count == 1 { 0 } else { count } };
    for index in 0..count {
        let one = if element == Shape::of(Number::Float) { 1f32.to_bits() } else { 1 };
        let first = match whole {
            Output::Color(_) if index == 3 => one,
            Output::SampleMask => u32::MAX,
            _ => 0,
        };
        let first = out.u32(first);
        store(out, port, index, first);
    }
    port
}

fn store(out: &mut Writer, Port { variable, element, count }: Port, index: u32, word: Word) {
    let (value, index) = (out.cast(word, Type::U32, element), out.u32(index));
    let ty = out.pointer_type(StorageClass::Output, element);
    let pointer =
        if count == 0 { variable } else { out.typed(Spv::AccessChain, ty, &[variable, index]) };
    out.effect(Spv::Store, &[pointer, value]);
}

/// An invocation's place in its quad.
pub(super) fn place_in_quad(out: &mut Writer) -> Word {
    out.require(Capability::GroupNonUniformQuad);
    let invocation = out.built_in(BuiltIn::SubgroupLocalInvocationId, Type::U32);
    with_constant(out, Spv::BitwiseAnd, Type::U32, invocation, 3)
}

/// Of all subgroup operations, only those on quads are sure to reach the helpers.
pub(super) fn neighbour(out: &mut Writer, which: Neighbour, word: Word) -> Word {
    out.require(Capability::GroupNonUniformQuad);
    let (op, number) = match which {
        Neighbour::At(lane) => (Spv::GroupNonUniformQuadBroadcast, lane),
        Neighbour::Across(bits) => (Spv::GroupNonUniformQuadSwap, bits - 1),
    };
    let operands = [out.subgroup(), word, out.u32(number.into())];
    out.op(op, Type::U32, &operands)
}

pub(super) fn any_in_quad(out: &mut Writer, condition: Word) -> Word {
    let operands = [condition, out.u32(1), out.u32(0)];
    let mut bit = out.op(Spv::Select, Type::U32, &operands);
    for bits in [1, 2] {
        let other = neighbour(out, Neighbour::Across(bits), bit);
        bit = out.op(Spv::BitwiseOr, Type::U32, &[bit, other]);
    }
    with_constant(out, Spv::INotEqual, Type::Bool, bit, 0)
}
