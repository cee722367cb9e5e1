//! Memory instructions. The start of a mnemonic says how addresses are formed, and the rest what
//! is done there, so there is a file for each way to address and one [`Operation`] for all.

mod atomics;
mod buffer;
mod flat;
mod formatted;
mod image;
mod local;
mod operation;
mod scalar;
mod texel;

use wavelift_decoder::Opcode::*;

use self::formatted::Formatted;
use self::operation::Operation;
pub(crate) use self::texel::format_code;
use super::refused;
use crate::interface::FaultKind;
use crate::ir::{Builder, Fence, Space, Type, Value, Width};
use crate::lift::access::Request;
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::B32;
use crate::lift::place::Lanes;

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    if let Some(reason) = refused::modifier(cx) {
        return Some(Err(reason));
    }
    let fence = match cx.opcode {
        BufferWbinvl1 | BufferWbinvl1Vol | BufferGl1Inv | SGl1Inv | SDcacheInv | SDcacheInvVol => {
            Fence::Invalidate
        }
        // The first of these empties a cache that only the waves of one workgroup share.
        BufferGl0Inv | SDcacheWb | SDcacheWbVol => Fence::Wait,
        // A probe only fetches an address's translation ahead of time.
        DsNop | SAtcProbe | SAtcProbeBuffer => {
            cx.take_all();
            cx.modifiers.accept("offset");
            return Some(Ok(()));
        }
        BufferStoreLdsDword => return Some(buffer::store_from_lds(cx)),
        _ => return access(cx),
    };
    cx.wave.fence(fence);
    Some(Ok(()))
}

fn access(cx: &mut Context) -> Option<Lifted> {
    let (prefix, name) = cx.opcode.name().split_once('_')?;
    Some(match prefix {
        "global" => flat::global(cx, Operation::parse(name.trim_end_matches("_addtid"))?),
        "flat" => flat::flat(cx, Operation::parse(name)?),
        "scratch" => flat::scratch(cx, Operation::parse(name)?),
        "buffer" | "tbuffer" if name.contains("_format_") => Formatted::parse(cx, name)?.run(cx),
        "buffer" => buffer::untyped(cx, Operation::parse(name)?),
        "image" => image::row(cx, name)?,
        "ds" => local::row(cx, name)?,
        "s" => scalar::row(cx, name)?,
        _ => return None,
    })
}

/// Consecutive pieces of memory.
#[derive(Clone, Copy)]
struct Shape {
    width: Width,
    pieces: u32,
}

const WORD: Shape = Shape { width: Width::Word, pieces: 1 };

impl Shape {
    fn bytes(self) -> u32 {
        self.pieces * self.width.bytes()
    }

    fn registers(self) -> usize {
        self.bytes().div_ceil(4) as usize
    }

    fn at(self, cx: &Context, space: Space, address: Value) -> Request {
        Request::new(cx, space, address, self.width, self.pieces)
    }
}

/// One place where some of an instruction's pieces may be. No lane has a piece in two parts, and
/// one that it has in none reads as zero.
#[derive(Clone, Copy)]
struct Part {
    /// The number of its first piece.
    first: usize,
    request: Request,
}

impl From<Request> for Part {
    fn from(request: Request) -> Self {
        Part { first: 0, request }
    }
}

/// A fault in the lanes that make the request, if a condition holds.
fn reject_misaligned(cx: &Context, request: Request, condition: Value) {
    let (ir, site) = (cx.ir, (cx.offset, FaultKind::Misaligned));
    ir.fault(site, ir.and(request.condition, condition), ir.resize(request.address, Type::U64));
}

/// Before gfx9, compilers align what may reach the LDS or scratch memory, and no source says what
/// a flat or buffer instruction does there otherwise.
fn check_on_chip(cx: &Context, request: Request) -> Request {
    let (ir, memory) = (cx.ir, &cx.wave.generation.memory);
    let is_free = match request.space {
        Space::Local => !memory.aligns_lds,
        _ => memory.has_unaligned_scratch,
    };
    // Without `unaligned`, every access has this check.
    if !is_free && cx.wave.layout.unaligned {
        let excess = ir.and(request.address, request.width.bytes() - 1);
        reject_misaligned(cx, request, ir.ne(excess, 0));
    }
    request
}

/// The value with this number, or the first if there is none.
fn choose(ir: &Builder, number: Value, values: &[Value]) -> Value {
    let or_it = |rest, (its, &value): (u32, _)| ir.select(ir.eq(number, its), value, rest);
    (1..).zip(&values[1..]).fold(values[0], or_it)
}

/// Operands by name, since their positions differ between the forms of one opcode.
impl Context<'_> {
    /// The words of an operand, as the active lanes see them.
    fn data(&mut self, name: &str, count: usize) -> Lifted<Vec<Value>> {
        let places = self.places(self.named(name)?, count, None)?.into_iter();
        Ok(places.map(|place| self.wave.read(place, Lanes::Active)).collect())
    }

    /// What a load of halves leaves in the rest of an operand.
    fn other_halves(&mut self, name: &str, count: usize) -> Lifted<Vec<Value>> {
        let is_kept = self.wave.generation.buffers.packs_halves && !self.wave.layout.sram_ecc;
        if is_kept { self.data(name, count) } else { Ok(vec![self.ir.u32(0); count]) }
    }

    fn set_data(&mut self, name: &str, words: &[Value]) -> Lifted {
        let places = self.places(self.named(name)?, words.len(), None)?;
        for (place, &word) in places.into_iter().zip(words) {
            self.wave.write(place, Lanes::Active, word);
        }
        Ok(())
    }

    /// A word of an address, or zero if the form has no such operand.
    fn term(&mut self, name: &str) -> Lifted<Value> {
        self.position(name).map_or(Ok(self.ir.u32(0)), |index| self.read(index, B32))
    }

    /// The `offset` modifier, in 32 bits.
    fn displacement(&mut self) -> u32 {
        self.modifiers.number("offset") as u32
    }
}
