//! What an instruction does with memory, wherever that is.

use super::atomics::Change;
use super::{Part, Shape, local};
use crate::ir::Width::{Byte, Double, Short, Word};
use crate::ir::{Builder, Value};
use crate::lift::access::Request;
use crate::lift::context::{Context, Lifted};

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Load(Transfer),
    Store(Transfer),
    Atomic(Change, Shape),
}

/// How pieces of memory lie in registers.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub shape: Shape,
    is_signed: bool,
    /// A byte or a short has only the half of its register that starts at this bit.
    half: Option<u32>,
}

impl Transfer {
    pub fn parse(name: &str) -> Option<Transfer> {
        let (name, half) = match name.split_once("_d16") {
            Some((name, "")) => (name, Some(0)),
            Some((name, "_hi")) => (name, Some(16)),
            _ => (name, None),
        };
        let (width, pieces) = match name {
            "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => (Byte, 1),
            "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => (Short, 1),
            "dword" | "b32" => (Word, 1),
            "b64" => (Word, 2),
            "b96" => (Word, 3),
            "b128" => (Word, 4),
            _ => (Word, name.strip_prefix("dwordx")?.parse().ok()?),
        };
        let is_signed = matches!(name, "sbyte" | "sshort" | "i8" | "i16");
        Some(Transfer { shape: Shape { width, pieces }, is_signed, half })
    }

    fn extended(self, ir: &Builder, piece: Value) -> Value {
        ir.piece(piece, 0, 8 * self.shape.width.bytes(), self.is_signed)
    }

    /// Into the operand of this name.
    pub fn load(self, cx: &mut Context, parts: &[Part], name: &str) -> Lifted {
        let (ir, mut words) = (cx.ir, gather(cx, self.shape, parts));
        words[0] = self.extended(ir, words[0]);
        if let Some(start) = self.half {
            words[0] = ir.replace_piece(cx.other_halves(name, 1)?[0], start, 16, words[0]);
        }
        cx.set_data(name, &words)
    }

    pub fn store(self, cx: &mut Context, parts: &[Part], name: &str) -> Lifted {
        let mut words = cx.data(name, self.shape.registers())?;
        words[0] = cx.ir.shr(words[0], self.half.unwrap_or(0));
        scatter(cx, parts, &words);
        Ok(())
    }
}

impl Operation {
    /// From a mnemonic without its first word.
    pub fn parse(name: &str) -> Option<Operation> {
        Some(match name.split_once('_')? {
            ("load", rest) => Operation::Load(Transfer::parse(rest)?),
            ("store", rest) => Operation::Store(Transfer::parse(rest)?),
            ("atomic", rest) => {
                let (rest, width) =
                    rest.strip_suffix("_x2").map_or((rest, Word), |it| (it, Double));
                Operation::Atomic(Change::parse(rest)?, Shape { width, pieces: 1 })
            }
            _ => return None,
        })
    }

    pub fn shape(self) -> Shape {
        match self {
            Operation::Load(transfer) | Operation::Store(transfer) => transfer.shape,
            Operation::Atomic(_, shape) => shape,
        }
    }

    /// `source` and `result` name the operands. They are the same in some encodings.
    pub fn run(self, cx: &mut Context, parts: &[Part], [source, result]: [&str; 2]) -> Lifted {
        match self {
            Operation::Load(transfer) if cx.modifiers.flag("lds") => {
                let word = transfer.extended(cx.ir, gather(cx, transfer.shape, parts)[0]);
                cx.wave.store(local::by_lane(cx), &[word]);
                Ok(())
            }
            Operation::Load(transfer) => transfer.load(cx, parts, result),
            Operation::Store(transfer) => transfer.store(cx, parts, source),
            Operation::Atomic(change, shape) => {
                let words = cx.data(source, change.operands() * shape.registers())?;
                let operands: Vec<_> =
                    words.chunks(shape.registers()).map(|it| join(cx.ir, it)).collect();
                let olds = parts.iter().map(|part| change.apply(cx, part.request, &operands));
                let olds: Vec<_> = olds.collect();
                let old = olds.into_iter().reduce(|a, b| cx.ir.or(a, b));
                // Here `glc` asks for the old value.
                let returns = cache_bits(cx).0;
                let Some(old) = old.filter(|_| returns) else { return Ok(()) };
                let kept = if source == result { &words[shape.registers()..] } else { &[] };
                cx.set_data(result, &[&cx.ir.words(old), kept].concat())
            }
        }
    }
}

/// One or two words as a value.
pub(super) fn join(ir: &Builder, words: &[Value]) -> Value {
    words.get(1).map_or(words[0], |&high| ir.pack(words[0], high))
}

/// `glc` and `slc`. Beyond what a load makes of them, they and `dlc` only say how long a cache
/// keeps a line.
fn cache_bits(cx: &mut Context) -> (bool, bool) {
    cx.modifiers.accept("dlc");
    (cx.modifiers.flag("glc"), cx.modifiers.flag("slc"))
}

/// The pieces, zero-extended.
pub(super) fn gather(cx: &mut Context, shape: Shape, parts: &[Part]) -> Vec<Value> {
    let (glc, slc) = cache_bits(cx);
    let is_coherent = glc && !(slc && cx.wave.generation.memory.streams_with_glc);
    let mut pieces = vec![cx.ir.u32(0); shape.pieces as usize];
    for &Part { first, request } in parts {
        let loaded = cx.wave.load(Request { is_coherent, ..request });
        for (piece, loaded) in pieces[first..].iter_mut().zip(loaded) {
            *piece = cx.ir.or(*piece, loaded);
        }
    }
    pieces
}

pub(super) fn scatter(cx: &mut Context, parts: &[Part], pieces: &[Value]) {
    cache_bits(cx);
    for &Part { first, request } in parts {
        cx.wave.store(request, &pieces[first..][..request.pieces as usize]);
    }
}
