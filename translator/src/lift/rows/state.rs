//! MODE and the other hardware registers, and relative register addressing.

use wavelift_decoder::File;
use wavelift_decoder::Opcode::*;

use crate::Reason;
use crate::Register::M0;
use crate::interface::{FaultKind, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::ir::{Input, Value};
use crate::lift::context::{Context, Lifted, Relative};
use crate::lift::kind::{B32, B64, Kind};
use crate::lift::place::{Lanes, Place};
use crate::lift::wave::State;
use crate::mode::{self, Field};

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    let (ir, wave) = (cx.ir, cx.wave);
    let m0 = || Some(wave.get(M0));
    // The `_2` forms have an offset for each side.
    let split = || [0, 16].map(|start| Some(ir.piece(wave.get(M0), start, 10, false)));
    Some(match cx.opcode {
        SGetWaveidInWorkgroup => cx.write(0, B32, ir.input(Input::Wave)),
        SGetregB32 => get_register(cx),
        SSetregB32 => cx.read_scalar(1, B32).and_then(|value| set_register(cx, value)),
        SSetregImm32B32 => cx.immediate(1).and_then(|it| set_register(cx, ir.u32(it as u32))),
        SRoundMode => set_to_immediate(cx, mode::ROUND),
        SDenormMode => set_to_immediate(cx, mode::DENORM),
        SSetvskip => cx
            .sources(0, [B32; 2])
            .and_then(|[bits, number]| set_mode(cx, mode::VSKIP, ir.shr(bits, number))),

        SSetGprIdxOn => set_index(cx)
            .and_then(|()| set_indexed_operands(cx, 1))
            .and_then(|()| set_mode(cx, mode::GPR_IDX_EN, ir.u32(1))),
        SSetGprIdxOff => set_mode(cx, mode::GPR_IDX_EN, ir.u32(0)),
        SSetGprIdxIdx => set_index(cx),
        SSetGprIdxMode => set_indexed_operands(cx, 0),

        SMovrelsB32 => move_relative(cx, File::Scalar, B32, [m0(), None]),
        SMovrelsB64 => move_relative(cx, File::Scalar, B64, [m0(), None]),
        SMovreldB32 => move_relative(cx, File::Scalar, B32, [None, m0()]),
        SMovreldB64 => move_relative(cx, File::Scalar, B64, [None, m0()]),
        SMovrelsd2B32 => move_relative(cx, File::Scalar, B32, split()),
        VMovrelsB32 => move_relative(cx, File::Vector, B32, [m0(), None]),
        VMovreldB32 => move_relative(cx, File::Vector, B32, [None, m0()]),
        VMovrelsdB32 => move_relative(cx, File::Vector, B32, [m0(), m0()]),
        VMovrelsd2B32 => move_relative(cx, File::Vector, B32, split()),
        VSwapB32 => swap(cx, [cx.relative.sources[0], cx.relative.destination]),
        VSwapB16 => swap_halves(cx),
        VSwaprelB32 => swap(cx, split()),
        _ => return None,
    })
}

/// The hardware registers that have a counterpart here.
enum Hardware {
    Mode,
    /// The top 16 bits of the private aperture, and above them those of the shared one.
    Apertures,
    FlatScratch(Place),
}

/// What a `hwreg` operand names. The apertures cannot be written.
fn hardware(cx: &mut Context, index: usize, writes: bool) -> Lifted<(Hardware, Field)> {
    let register = cx.structured(index)?;
    let refusal = || Reason::HardwareRegister(register.to_string());
    let which = match register.word("id") {
        Some("HW_REG_MODE") => Hardware::Mode,
        Some("HW_REG_SH_MEM_BASES") if !writes => Hardware::Apertures,
        Some("HW_REG_FLAT_SCR_LO") => Hardware::FlatScratch(cx.flat_scratch()[0]),
        Some("HW_REG_FLAT_SCR_HI") => Hardware::FlatScratch(cx.flat_scratch()[1]),
        _ => return Err(refusal()),
    };
    let (start, width) = register.part("offset").zip(register.part("size")).ok_or_else(refusal)?;
    Ok((which, Field::new(start as u32, width.min(32 - start) as u32)))
}

fn get_register(cx: &mut Context) -> Lifted {
    let (which, Field { start, width }) = hardware(cx, 1, false)?;
    let word = match which {
        Hardware::Mode => cx.wave.get(State::Mode),
        Hardware::Apertures => cx.ir.u32(SHARED_APERTURE | PRIVATE_APERTURE >> 16),
        Hardware::FlatScratch(place) => cx.wave.read(place, Lanes::All),
    };
    cx.write(0, B32, cx.ir.piece(word, start, width, false))
}

fn set_register(cx: &mut Context, value: Value) -> Lifted {
    match hardware(cx, 0, true)? {
        (Hardware::Mode, field) => set_mode(cx, field, value),
        (Hardware::FlatScratch(place), Field { start, width }) => {
            let word = cx.ir.replace_piece(cx.wave.read(place, Lanes::All), start, width, value);
            cx.wave.write(place, Lanes::All, word);
            Ok(())
        }
        (Hardware::Apertures, _) => Err(cx.bad_operand(0)),
    }
}

fn set_to_immediate(cx: &mut Context, field: Field) -> Lifted {
    cx.immediate(0).and_then(|value| set_mode(cx, field, cx.ir.u32(value as u32)))
}

/// A bit that is not modelled is refused if it is known to be set, and is a fault if it turns
/// out to be.
fn set_mode(cx: &mut Context, Field { start, width }: Field, value: Value) -> Lifted {
    let (ir, wave) = (cx.ir, cx.wave);
    let mode = ir.replace_piece(wave.get(State::Mode), start, width, value);
    let unmodelled = ir.and(mode, !wave.generation.alu.mode_bits);
    if ir.known(unmodelled).ones != 0 {
        return Err(Reason::Mode(ir.known(unmodelled).ones as u32));
    }
    ir.fault((cx.offset, FaultKind::Mode), ir.ne(unmodelled, 0), ir.zero_extend(unmodelled));
    let mode = ir.and(mode, wave.generation.alu.mode_bits);
    wave.set(State::Mode, mode);
    cx.effect.mode = ir.known(mode);
    Ok(())
}

fn set_in_m0(cx: &Context, Field { start, width }: Field, value: Value) {
    cx.wave.set(M0, cx.ir.replace_piece(cx.wave.get(M0), start, width, value));
}

fn set_index(cx: &mut Context) -> Lifted {
    cx.read_scalar(0, B32).map(|index| set_in_m0(cx, Relative::INDEX, index))
}

fn set_indexed_operands(cx: &mut Context, index: usize) -> Lifted {
    let operands = cx.structured(index)?.part("operands").ok_or_else(|| cx.bad_operand(index))?;
    set_in_m0(cx, Relative::INDEXED, cx.ir.u32(operands as u32));
    Ok(())
}

/// The offsets of the source and of the destination.
type Offsets = [Option<Value>; 2];

fn move_relative(cx: &mut Context, file: File, kind: Kind, [from, to]: Offsets) -> Lifted {
    if cx.relative.destination.is_some() {
        return Err(Reason::NoMeaning("the manuals do not say what it does while indexing is on"));
    }
    for (index, offset) in [to, from].into_iter().enumerate() {
        if offset.is_some() {
            cx.require(index, file)?;
        }
    }
    cx.relative = Relative { sources: [from, None, None], destination: to };
    cx.bounded(kind, |_, [a]| a)
}

fn swap(cx: &mut Context, [from, to]: Offsets) -> Lifted {
    let places = [cx.vector(0, to)?, cx.vector(1, from)?];
    let [first, second] = places.map(|place| cx.wave.read(place, Lanes::Active));
    cx.wave.write(places[0], Lanes::Active, second);
    cx.wave.write(places[1], Lanes::Active, first);
    Ok(())
}

/// The two may be halves of one register.
fn swap_halves(cx: &mut Context) -> Lifted {
    let (ir, wave, places) = (cx.ir, cx.wave, [cx.vector(0, None)?, cx.vector(1, None)?]);
    let starts = [0, 1].map(|index| if cx.take_half(index) { 16 } else { 0 });
    let halves = [1, 0].map(|other| ir.shr(wave.read(places[other], Lanes::Active), starts[other]));
    for ((place, start), half) in places.into_iter().zip(starts).zip(halves) {
        let word = ir.replace_piece(wave.read(place, Lanes::Active), start, 16, half);
        wave.write(place, Lanes::Active, word);
    }
    Ok(())
}
