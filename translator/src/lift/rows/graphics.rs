//! Exports, interpolation and whole quads.

use wavelift_decoder::Opcode::*;
use wavelift_decoder::Value as Operand;

use crate::interface::FaultKind;
use crate::ir::{Component, Given, Op, Output, Type, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, B64, F32, Kind};
use crate::lift::place::Lanes;
use crate::lift::wave::State;
use crate::numerics::{Floats, Format};
use crate::stage::{Attribute, ColorFormat};
use crate::{Fragment, Interpolation, Number, Reason, Register, Stage, Vertex};

const NGG: Reason = Reason::NoMeaning(
    "belongs in an NGG shader, which builds its own primitives; only the plain vertex stage is modelled",
);

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    let (is_fragment, lanes) = (cx.wave.layout.stage.is_fragment(), cx.ir.lanes());
    Some(match cx.opcode {
        Exp => export(cx),
        VInterpP1F32 | VInterpP2F32 | VInterpMovF32 => interpolate(cx),
        // As a mask, so that it can stay a boolean.
        SWqmB32 if is_fragment && lanes == 32 => whole_quads(cx, B32),
        SWqmB64 if is_fragment && lanes == 64 => whole_quads(cx, B64),
        SSendmsg => match cx.instruction().to_string() {
            text if text.contains("GS_ALLOC_REQ") => Err(NGG),
            text if text.contains("MSG_GS") => {
                Err(Reason::NoMeaning("belongs in a geometry shader, which is not modelled"))
            }
            _ => return None,
        },
        _ => return None,
    })
}

fn whole_quads(cx: &mut Context, kind: Kind) -> Lifted {
    cx.wave.has_whole_quads.set(true);
    cx.nonzero(kind, [kind], |ir, [mask]| ir.ballot(ir.quad_any(ir.lane_bit(mask))))
}

/// The four words of an export, where they are enabled. A compressed one has each of two twice.
type Words = [Option<Value>; 4];

fn export(cx: &mut Context) -> Lifted {
    let Operand::Word(target) = cx.take(0)? else { return Err(cx.bad_operand(0)) };
    let mut words: Words = [None; 4];
    for (index, word) in (1..).zip(&mut words) {
        if cx.take(index)? != Operand::Off {
            *word = Some(cx.wave.read(cx.vector(index, None)?, Lanes::Active));
        }
    }
    cx.modifiers.accept("done");
    let numbered = |prefix| target.strip_prefix(prefix)?.parse::<u8>().ok();
    let outputs = match &cx.wave.layout.stage {
        _ if target == "prim" => return Err(NGG),
        Stage::Compute => return Err(Reason::NeedsRenderTarget),
        Stage::Vertex(vertex) => {
            // The valid mask means something only to pixels.
            cx.modifiers.accept("vm");
            of_vertex(vertex, [numbered("pos"), numbered("param")], words)?
        }
        Stage::Fragment(fragment) => {
            if cx.modifiers.flag("vm") {
                cx.wave.set(State::Kept, cx.wave.active());
            }
            match (target, numbered("mrt")) {
                ("null", _) => Vec::new(),
                ("mrtz", _) if cx.modifiers.flag("compr") => {
                    let mask = words[2].map(|it| cx.ir.piece(it, 0, 16, false));
                    depth(fragment, [None, words[0], mask, None])?
                }
                ("mrtz", _) => depth(fragment, words)?,
                (_, Some(number)) => color(cx, fragment, number, words)?,
                _ => return Err(Reason::NoMeaning("a fragment shader has no such target")),
            }
        }
    };
    for (output, word) in outputs {
        cx.ir.op(Op::Output(output), Type::Void, &[cx.wave.active(), word]);
    }
    Ok(())
}

fn of_vertex(
    vertex: &Vertex,
    numbers: [Option<u8>; 2],
    words: Words,
) -> Lifted<Vec<(Output, Value)>> {
    let enabled = || (0..).zip(words).filter_map(|(index, word): (u8, _)| Some((index, word?)));
    match numbers {
        [Some(position), _] => {
            let outputs = vertex.position(position.into());
            let outputs = outputs.ok_or(Reason::NoMeaning(
                "PA_CL_VS_OUT_CNTL does not say what this position holds",
            ))?;
            Ok(enabled()
                .filter_map(|(index, word)| Some((outputs[usize::from(index)]?, word)))
                .collect())
        }
        [_, Some(parameter)] => {
            let readers = (0..=u8::MAX)
                .zip(&vertex.varyings)
                .filter(|it| it.1.parameter == u32::from(parameter));
            let each = |(of, varying): (u8, &crate::Varying)| {
                let count = varying.components;
                let passed = enabled().filter(move |&(index, _)| u32::from(index) < count);
                passed.map(move |(index, word)| (Output::Varying(Component { of, index }), word))
            };
            Ok(readers.flat_map(each).collect())
        }
        _ => Err(Reason::NoMeaning("a vertex shader has no such target")),
    }
}

fn depth(
    fragment: &Fragment,
    [depth, stencil, mask, alpha]: Words,
) -> Lifted<Vec<(Output, Value)>> {
    if fragment.depth_control.is_none() && stencil.or(alpha).is_some() {
        return Err(Reason::NoMeaning(
            "exports a stencil value or an alpha for coverage, which are not modelled",
        ));
    }
    let all = [
        (Output::Depth, depth, fragment.takes_depth()),
        (Output::SampleMask, mask, fragment.takes_mask()),
    ];
    Ok(all
        .into_iter()
        .filter_map(|(it, word, counts)| Some((it, word.filter(|_| counts)?)))
        .collect())
}

fn color(
    cx: &mut Context,
    fragment: &Fragment,
    of: u8,
    mut words: Words,
) -> Lifted<Vec<(Output, Value)>> {
    let is_compressed = cx.modifiers.flag("compr");
    let format = fragment.color_format(of, is_compressed);
    let target = fragment
        .target(of)
        .and_then(|(of, mask)| Some((of, mask, *fragment.targets.get(usize::from(of))?)));
    let Some((of, mask, number)) = target else { return Ok(Vec::new()) };
    let components = match format {
        Some(ColorFormat::Words(0)) => [None; 4],
        Some(ColorFormat::Words(mask)) if !is_compressed => {
            (0..4).filter(|bit| mask >> bit & 1 == 0).for_each(|bit| words[bit] = None);
            words
        }
        Some(ColorFormat::RedAndAlpha) if !is_compressed => {
            [words[0], None, None, words[cx.wave.generation.graphics.lone_alpha]]
        }
        None | Some(ColorFormat::Words(_) | ColorFormat::RedAndAlpha) => return Err(MISMATCH),
        Some(_) if !is_compressed => return Err(MISMATCH),
        Some(format)
            if matches!(format, ColorFormat::Shorts { .. }) == (number == Number::Float) =>
        {
            return Err(Reason::NoMeaning(
                "SPI_SHADER_COL_FORMAT and the target disagree on whether this is a float",
            ));
        }
        Some(ColorFormat::Halves) if !cx.ir.is_fast() => {
            // Coverage is made from alpha before it is stored, and any speck may cover a sample.
            let is_coarse = fragment.coarse_targets >> of & 1 != 0 && !fragment.alpha_to_mask;
            [0, 1, 2, 3].map(|at| Some(widened(cx, words[at]?, at % 2, is_coarse, MAX_MASKS)))
        }
        Some(format) => [0, 1, 2, 3].map(|at| Some(unpacked(cx, format, words[at]?, at as u8 % 2))),
    };
    let each = (0..).zip(components).filter(|(index, _)| mask >> index & 1 != 0);
    Ok(each.filter_map(|(index, it)| Some((Output::Color(Component { of, index }), it?))).collect())
}

const MISMATCH: Reason =
    Reason::NoMeaning("SPI_SHADER_COL_FORMAT gives this target words of another size");

/// The low or the high component of a compressed word.
fn unpacked(cx: &Context, format: ColorFormat, word: Value, half: u8) -> Value {
    let ir = cx.ir;
    let (single, piece) = (Floats::new(ir, Format::Single), |signed| {
        ir.piece(word, 16 * u32::from(half), 16, signed)
    });
    match format {
        ColorFormat::Shorts { is_signed } => piece(is_signed),
        ColorFormat::Normalized { is_signed } => {
            let most = u32::from(u16::MAX) >> u32::from(is_signed);
            // No quotient is so near a tie that the product in doubles could round the other way.
            let wide = if ir.is_fast() { single } else { Floats::new(ir, Format::Double) };
            let steps =
                wide.from_integer(ir.max_signed(piece(is_signed), most.wrapping_neg()), true);
            single.convert(wide.format, wide.mul(steps, wide.constant(f64::from(most).recip())))
        }
        _ => ir.bitcast(ir.op(Op::NativeHalf(half), Type::F32, &[word])),
    }
}

/// How many masked writes an export looks through.
const MAX_MASKS: u32 = 2;

/// A half of a word as a single, if possible from the one that it was packed from. A coarse target
/// cannot tell a number beyond the normal halves from the half that it would become.
fn widened(cx: &Context, word: Value, half: usize, is_coarse: bool, masks: u32) -> Value {
    let (ir, single) = (cx.ir, Floats::new(cx.ir, Format::Single));
    let packed = cx.wave.packed.borrow().get(&word).map(|it| it[half]);
    match (packed, ir.operands(word, Op::Select)) {
        (Some(x), _) if is_coarse => single.with_precision_of_half(x),
        (Some(x), _) => single.truncated_to_half(x),
        (None, Some([lanes, new, old])) if masks > 0 => {
            let [new, old] = [new, old].map(|it| widened(cx, it, half, is_coarse, masks - 1));
            ir.select(lanes, new, old)
        }
        _ => single.convert(Format::Half, ir.piece(word, 16 * half as u32, 16, false)),
    }
}

/// A card computes `P0 + I * P10` and then adds `J * P20`. Vulkan does both at once, and tells nothing
/// of the terms. They are known only where the attribute is the same at all vertices.
fn interpolate(cx: &mut Context) -> Lifted {
    let Stage::Fragment(fragment) = &cx.wave.layout.stage else {
        return Err(Reason::NoMeaning("needs a fragment shader's attributes"));
    };
    let (ir, name) = (cx.ir, cx.structured(2)?);
    let (number, index) =
        name.part("attribute").zip(name.part("channel")).ok_or_else(|| cx.bad_operand(2))?;
    // Any other place in the LDS would hold another primitive's attributes.
    let place = ir.and(cx.wave.get(Register::M0), u32::MAX >> 1);
    ir.fault(
        (cx.offset, FaultKind::Descriptor),
        ir.and(cx.wave.active(), ir.ne(place, 0)),
        ir.zero_extend(place),
    );

    let flat = |it| ir.given(Given::Parameter(it, Interpolation::Flat));
    let (first, smooth) = match fragment.attribute(number as u8) {
        Attribute::Constant(all) => (ir.u32(all[index as usize].to_bits()), None),
        Attribute::Parameter { number, is_flat } => {
            let it = Component { of: number, index: index as u8 };
            (flat(it), (!is_flat).then_some(it))
        }
    };
    let value = match (cx.opcode, smooth) {
        (VInterpMovF32, _) => match (cx.take(1)?, smooth) {
            (Operand::Word("p0"), _) => first,
            (_, None) => ir.u32(0),
            _ => {
                return Err(Reason::NoMeaning(
                    "reads the difference between two vertices, which Vulkan does not give",
                ));
            }
        },
        (VInterpP1F32, Some(it)) => ir.op(Op::Partial(it), Type::U32, &[cx.read(1, B32)?]),
        (VInterpP1F32, None) => cx.take(1).map(|_| first)?,
        (_, Some(it)) => {
            ir.op(Op::Interpolate(it), Type::U32, &[cx.read_destination(B32)?, cx.read(1, B32)?])
        }
        (_, None) => cx.take(1).and_then(|_| cx.read_destination(B32))?,
    };
    cx.write(0, F32, value)
}
