//! One instruction while it is lifted, with a record of what has been read from it.
//!
//! Rows see an instruction only through these methods. When a row is done, any operand,
//! decoration, set modifier or unexplained bit that it did not take is a refusal, so nothing can
//! be ignored by oversight.

mod dpp;
mod dual;
mod modifiers;
mod places;
mod results;
mod sources;

use wavelift_decoder::{self as decoder, Bits, Half, Instruction, Opcode, Operand};

use self::dpp::Dpp;
use self::modifiers::{Modifiers, absent_selector};
pub(super) use self::places::Relative;
pub(super) use self::results::scaled;
pub(super) use self::sources::Inline;
use super::graph::Offset;
use super::place::Place;
use super::rows;
use super::wave::Wave;
use crate::Reason;
use crate::ir::{Builder, Known, Value};
use crate::mode::{self, Field};
use crate::numerics::{Floats, Format};

pub(super) type Lifted<T = ()> = Result<T, Reason>;

/// The encodings that change nothing about an opcode beyond what its operands and modifiers say.
#[rustfmt::skip]
const FAMILIES: [&str; 34] = [
    "sop1", "sop2", "sopk", "sopc", "sopp", "smem",
    "global", "flat", "scratch", "ds", "mubuf", "mtbuf", "mimg", "exp", "vintrp",
    "vop1", "vop2", "vopc", "vop3", "vop3p", "vop1_sdwa", "vop2_sdwa", "vopc_sdwa",
    "vop1_dpp", "vop2_dpp", "vop1_dpp8", "vop2_dpp8", "vopc_dpp", "vopc_dpp8",
    "vop3_dpp", "vop3_dpp8", "vop3p_dpp", "vop3p_dpp8", "vopd",
];

/// Where execution goes after an instruction.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    Next,
    Jump,
    Branch(Value),
    /// A call, a return or a jump, with its address if that is computed.
    Transfer(Option<Value>),
    End,
    /// The wave has faulted, and cannot go on.
    Stop,
}

/// What lifting an instruction found, beside the IR that it built.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub flow: Flow,
    /// What is known of MODE.
    pub mode: Known,
    /// The meaning depends on this bit of MODE, which is not known. It was taken as clear.
    pub undecided: Option<u64>,
    /// A card's result may differ in the last bit.
    pub is_approximate: bool,
    /// The same for each half of a dual-issue instruction, once it is lifted. Any other is the first.
    pub approximate_halves: [bool; 2],
}

/// An operand, and what has been done with it.
struct Tracked {
    operand: Operand<'static>,
    is_taken: bool,
    is_sign_applied: bool,
    is_sext_applied: bool,
    is_half_applied: bool,
}

pub(super) struct Context<'a> {
    pub wave: &'a Wave<'a>,
    pub ir: &'a Builder,
    pub offset: Offset,
    /// That of the row: the opcode's name in [`super::generation`]'s terms, and for a packed or
    /// dual-issue instruction that of one half.
    pub opcode: Opcode,
    pub effect: Effect,
    pub modifiers: Modifiers,
    pub relative: Relative,
    pub inline: Inline,
    instruction: Instruction<'static>,
    operands: Vec<Tracked>,
    /// Where those start among the instruction's.
    first_operand: usize,
    /// Results that must wait until the other half has read its sources.
    deferred: Option<Vec<(Place, Value)>>,
    /// How many sources have been read, which says whose selectors the next one takes.
    sources_read: usize,
    /// The different scalar registers and literals that have been read.
    scalar_sources: Vec<decoder::Value<'static>>,
    /// The bits of a literal that has been read, though the text may leave some out.
    literal: Bits,
    /// The half of a packed instruction that is being lifted.
    pass: Option<Half>,
    /// The result of the low pass.
    low_result: Option<Value>,
    dpp: Option<Dpp>,
}

impl<'a> Context<'a> {
    pub fn lift(
        wave: &'a Wave,
        offset: Offset,
        instruction: Instruction<'static>,
        mode: Known,
    ) -> Lifted<Effect> {
        let track = |operand| Tracked {
            operand,
            is_taken: false,
            is_sign_applied: false,
            is_sext_applied: false,
            is_half_applied: false,
        };
        let mut cx = Context {
            wave,
            ir: &wave.ir,
            offset,
            opcode: wave.generation.meaning(instruction.opcode().ok_or(Reason::Opcode)?),
            effect: Effect {
                flow: Flow::Next,
                mode,
                undecided: None,
                is_approximate: false,
                approximate_halves: [false; 2],
            },
            modifiers: Modifiers::of(&instruction),
            relative: Relative::default(),
            inline: Inline::Plain,
            instruction,
            operands: instruction.operands().map(track).collect(),
            first_operand: 0,
            deferred: None,
            sources_read: 0,
            scalar_sources: Vec::new(),
            literal: Bits::default(),
            pass: None,
            low_result: None,
            dpp: None,
        };
        if is_vector(&instruction) && cx.mode_flag(mode::VSKIP) {
            return Ok(cx.effect);
        }
        if cx.is_vector_alu() && cx.mode_flag(mode::GPR_IDX_EN) {
            cx.relative = Relative::by_index_mode(wave);
        }
        cx.dpp = Dpp::read(wave, &mut cx.modifiers)?;
        if let Some(second) = instruction.second_half() {
            return cx.lift_halves(second);
        }
        cx.lift_row(0)?;
        cx.finish()
    }

    /// For what is not an operand or a modifier.
    pub fn instruction(&self) -> &Instruction<'static> {
        &self.instruction
    }

    fn is_vector_alu(&self) -> bool {
        self.instruction.family().starts_with("vop")
    }

    /// Refuses what the row has left of the operands.
    fn lift_row(&mut self, half: usize) -> Lifted {
        rows::lift(self)?;
        self.effect.approximate_halves[half] = std::mem::take(&mut self.effect.is_approximate);
        if !FAMILIES.contains(&self.instruction.family()) {
            return Err(Reason::Family(self.instruction.family().into()));
        }
        for (index, tracked) in self.operands.iter().enumerate() {
            if !tracked.is_taken {
                return Err(self.bad_operand(index));
            }
            let Operand { name, neg, abs, sext, half, .. } = tracked.operand;
            let left = [
                (neg && !tracked.is_sign_applied, "neg"),
                (abs && !tracked.is_sign_applied, "abs"),
                (sext && !tracked.is_sext_applied, "sext"),
                (half.is_some() && !tracked.is_half_applied, "a half"),
            ];
            if let Some((_, decoration)) = left.into_iter().find(|&(is_left, _)| is_left) {
                return Err(Reason::Decoration { operand: name.into(), decoration });
            }
        }
        Ok(())
    }

    /// Refuses what is left of the rest.
    fn finish(self) -> Lifted<Effect> {
        if let Some(name) = self.modifiers.unread() {
            return Err(Reason::Modifier(name.into()));
        }
        let constant_bus = (self.wave.generation.alu.constant_bus)(self.opcode);
        if self.is_vector_alu() && self.scalar_sources.len() > constant_bus {
            return Err(Reason::ConstantBus);
        }
        let mut unexplained = self.instruction.unexplained_outside_spare() & !self.literal;
        if !unexplained.is_empty() && self.instruction.family().starts_with("vop3p") {
            unexplained &= !absent_selector(self.wave.layout.target, &self.instruction);
        }
        let bits: Vec<_> = unexplained.ones().collect();
        if bits.is_empty() { Ok(self.effect) } else { Err(Reason::UnexplainedBits(bits)) }
    }

    pub fn bad_operand(&self, index: usize) -> Reason {
        let name = self.operands.get(index).map_or("missing", |tracked| tracked.operand.name);
        Reason::Operand(name.into())
    }
}

/// Whether it works on lanes. Only such an instruction depends on MODE.
pub(super) fn is_vector(instruction: &Instruction) -> bool {
    !(instruction.family().starts_with("sop") || instruction.family() == "smem")
}

/// Operands, by their position in the text.
impl Context<'_> {
    pub fn operand_count(&self) -> usize {
        self.operands.len()
    }

    /// The operand as decoded. The caller answers for its meaning.
    pub fn take(&mut self, index: usize) -> Lifted<decoder::Value<'static>> {
        let Some(tracked) = self.operands.get_mut(index) else {
            return Err(self.bad_operand(index));
        };
        tracked.is_taken = true;
        Ok(tracked.operand.value)
    }

    /// Whether the operand is spelled as half of a register.
    pub fn is_half(&self, index: usize) -> bool {
        self.operands.get(index).is_some_and(|tracked| tracked.operand.half.is_some())
    }

    /// Whether it is spelled as the high half. The caller answers for that.
    pub fn take_half(&mut self, index: usize) -> bool {
        self.operands.get_mut(index).is_some_and(|tracked| {
            tracked.is_half_applied = true;
            tracked.operand.half == Some(Half::High)
        })
    }

    /// Takes operands that change nothing here, such as a duration.
    pub fn take_all(&mut self) {
        self.operands.iter_mut().for_each(|tracked| tracked.is_taken = true);
    }

    /// Takes the address registers that are `off`.
    pub fn take_absent(&mut self) {
        for tracked in &mut self.operands {
            tracked.is_taken |= tracked.operand.value == decoder::Value::Off;
        }
    }

    /// Where the operand of this name is, if the form has it and it is not `off`.
    pub fn position(&self, name: &str) -> Option<usize> {
        let mut all = self.operands.iter().map(|tracked| tracked.operand);
        all.position(|operand| operand.name == name && operand.value != decoder::Value::Off)
    }

    pub fn named(&self, name: &str) -> Lifted<usize> {
        self.position(name).ok_or_else(|| Reason::Operand(name.into()))
    }

    pub fn immediate(&mut self, index: usize) -> Lifted<i64> {
        match self.take(index)? {
            decoder::Value::Immediate(number) => Ok(number),
            decoder::Value::Literal(word) => Ok(word.into()),
            _ => Err(self.bad_operand(index)),
        }
    }

    pub fn structured(&mut self, index: usize) -> Lifted<decoder::Structured<'static>> {
        match self.take(index)? {
            decoder::Value::Structured(value) => Ok(value),
            _ => Err(self.bad_operand(index)),
        }
    }
}

/// The MODE register.
impl<'a> Context<'a> {
    fn mode_field(&mut self, field: Field) -> u32 {
        let unknown = self.effect.mode.unknown() & u64::from(field.mask());
        if unknown != 0 {
            self.effect.undecided.get_or_insert(1 << unknown.trailing_zeros());
        }
        (self.effect.mode.ones as u32 & field.mask()) >> field.start
    }

    pub fn mode_flag(&mut self, field: Field) -> bool {
        self.mode_field(field) != 0
    }

    /// Arithmetic that rounds and flushes as MODE says.
    pub fn floats(&mut self, format: Format) -> Floats<'a> {
        let plain = Floats::new(self.ir, format);
        Floats {
            rounding: mode::ROUNDINGS[self.mode_field(mode::rounding(format)) as usize],
            flush_results: !self.mode_flag(mode::keeps_results(format)) && !plain.is_fast(),
            saturates: format == Format::Half && self.mode_flag(mode::FP16_OVFL),
            ..plain
        }
    }
}
