//! The LDS.

use super::atomics::Change;
use super::operation::{Transfer, join};
use super::{Shape, WORD};
use crate::Reason;
use crate::Register::M0;
use crate::interface::FaultKind;
use crate::ir::Width::{Double, Word};
use crate::ir::{Atomic, Input, Scope, Space, Value};
use crate::lift::access::Request;
use crate::lift::context::{Context, Lifted};
use crate::lift::rows::bits::count_ones;

const SOURCES: [&str; 2] = ["data0", "data1"];

/// `name` is the mnemonic without its first word.
pub(super) fn row(cx: &mut Context, name: &str) -> Option<Lifted> {
    let (verb, rest) = name.split_once('_').unwrap_or((name, ""));
    let stride = if verb.ends_with("st64") { 64 } else { 1 };
    Some(match (verb.trim_end_matches("st64"), rest) {
        ("append", _) => count(cx, Atomic::Add),
        ("consume", _) => count(cx, Atomic::Sub),
        ("read", "addtid_b32") => {
            let words = cx.wave.load(by_lane(cx));
            cx.set_data("vdst", &words)
        }
        ("write", "addtid_b32") => cx.data("data0", 1).map(|it| cx.wave.store(by_lane(cx), &it)),
        (_, rest) if rest.starts_with("src2_") => {
            let (change, shape) = atomic_of(if verb == "write" { "swap" } else { verb }, rest)?;
            from_memory(cx, change, shape)
        }
        ("read", _) => {
            let it = Transfer::parse(rest)?;
            single(cx, it.shape).and_then(|request| it.load(cx, &[request.into()], "vdst"))
        }
        ("write", _) => {
            let it = Transfer::parse(rest)?;
            single(cx, it.shape).and_then(|request| it.store(cx, &[request.into()], "data0"))
        }
        ("read2", _) => read_pair(cx, Transfer::parse(rest)?.shape, stride),
        ("write2", _) => write_pair(cx, Transfer::parse(rest)?, stride),
        ("wrxchg2", _) => swap_pair(cx, atomic_of("swap", rest)?.1, stride),
        _ => {
            let (change, shape) = atomic_of(verb, rest)?;
            atomic(cx, change, shape, verb == "cmpst")
        }
    })
}

/// `rest` ends in a type, such as `u32` or `f64`.
fn atomic_of(verb: &str, rest: &str) -> Option<(Change, Shape)> {
    let (letter, bits) = rest.rsplit('_').next()?.split_at_checked(1)?;
    let prefix = match (letter, verb) {
        ("f", _) | ("u", "min" | "max") => letter,
        ("i", _) => "s",
        _ => "",
    };
    let width = if bits == "64" { Double } else { Word };
    Some((Change::parse(&format!("{prefix}{verb}"))?, Shape { width, pieces: 1 }))
}

/// An access at an address that the instruction gives.
fn addressed(cx: &Context, shape: Shape, mut address: Value) -> Request {
    let (ir, memory, bytes) = (cx.ir, &cx.wave.generation.memory, shape.bytes());
    if memory.aligns_lds {
        address = ir.and(address, !(bytes.next_power_of_two() - 1));
    }
    let request = shape.at(cx, Space::Local, address);
    if !memory.m0_limits_lds {
        return request;
    }
    // Compiled code sets no limit, and then the first test folds.
    let limit = ir.piece(cx.wave.get(M0), 0, 17, false);
    let is_open = ir.not(ir.lt(limit, cx.wave.layout.footprint().lds_bytes));
    let fits = ir.and(ir.lt(address, limit), ir.gt(ir.sub(limit, address), bytes - 1));
    request.only_if(ir, ir.or(is_open, fits))
}

fn single(cx: &mut Context, shape: Shape) -> Lifted<Request> {
    let address = cx.ir.add(cx.term("addr")?, cx.displacement());
    Ok(addressed(cx, shape, address))
}

/// The two offsets count in elements.
fn pair(cx: &mut Context, shape: Shape, stride: u32) -> Lifted<[Request; 2]> {
    let base = cx.term("addr")?;
    Ok(["offset0", "offset1"].map(|name| {
        let offset = cx.modifiers.number(name) as u32 * stride * shape.bytes();
        addressed(cx, shape, cx.ir.add(base, offset))
    }))
}

/// Equal offsets ask for one access, which takes the first data.
fn is_single(cx: &mut Context) -> bool {
    cx.modifiers.number("offset0") == cx.modifiers.number("offset1")
}

fn m0_base(cx: &Context) -> Value {
    cx.ir.piece(cx.wave.get(M0), 0, 16, false)
}

/// A word for each lane in turn, from the low half of M0 plus the offset.
pub(super) fn by_lane(cx: &mut Context) -> Request {
    let ir = cx.ir;
    let first = ir.add(m0_base(cx), cx.displacement());
    WORD.at(cx, Space::Local, ir.add(first, ir.shl(ir.input(Input::Lane), 2)))
}

fn read_pair(cx: &mut Context, shape: Shape, stride: u32) -> Lifted {
    let words = pair(cx, shape, stride)?.map(|request| cx.wave.load(request));
    cx.set_data("vdst", &words.concat())
}

fn write_pair(cx: &mut Context, transfer: Transfer, stride: u32) -> Lifted {
    let mut requests = pair(cx, transfer.shape, stride)?;
    requests[1] = requests[1].only_if(cx.ir, cx.ir.bool(!is_single(cx)));
    let mut both = requests.into_iter().zip(SOURCES);
    both.try_for_each(|(request, name)| transfer.store(cx, &[request.into()], name))
}

fn operands(cx: &mut Context, count: usize, shape: Shape) -> Lifted<Vec<Value>> {
    let read = |name: &&str| Ok(join(cx.ir, &cx.data(name, shape.registers())?));
    SOURCES[..count].iter().map(read).collect()
}

fn swap_pair(cx: &mut Context, shape: Shape, stride: u32) -> Lifted {
    if is_single(cx) {
        return Err(Reason::NoMeaning(
            "has one address, and the manuals do not say what its second result is then",
        ));
    }
    let both = pair(cx, shape, stride)?.into_iter().zip(operands(cx, 2, shape)?);
    let olds = both.map(|(request, new)| cx.wave.atomic(request, Atomic::Swap, &[new]));
    let words: Vec<_> = olds.flat_map(|old| cx.ir.words(old)).collect();
    cx.set_data("vdst", &words)
}

fn atomic(cx: &mut Context, change: Change, shape: Shape, expects_first: bool) -> Lifted {
    let (mut request, mut operands) = (single(cx, shape)?, operands(cx, change.operands(), shape)?);
    if expects_first {
        operands.reverse();
    } else if change == Change::SwapMarked {
        request.address = cx.ir.and(request.address, 0xfff8);
    }
    let old = change.apply(cx, request, &operands);
    cx.position("vdst").map_or(Ok(()), |_| cx.set_data("vdst", &cx.ir.words(old)))
}

/// The `src2` forms take their operand from the LDS, a signed number of words away. The offset's
/// top bit says whether that number is the rest of the offset, or the top of the address.
fn from_memory(cx: &mut Context, change: Change, shape: Shape) -> Lifted {
    let (ir, register, offset) = (cx.ir, cx.term("addr")?, cx.displacement());
    let (address, distance) = match offset >> 15 {
        0 => (register, ir.piece(ir.u32(offset), 0, 15, true)),
        _ => (ir.piece(register, 0, 17, false), ir.piece(register, 17, 15, true)),
    };
    let words = Shape { width: Word, pieces: shape.registers() as u32 };
    let operand = cx.wave.load(addressed(cx, words, ir.add(address, ir.shl(distance, 2))));
    change.apply(cx, addressed(cx, shape, address), &[join(ir, &operand)]);
    Ok(())
}

/// Changes a counter once, by the number of active lanes. Each gets its old value. LLVM adds M0
/// to the address and AMD's latest manuals do not, so it has to be zero.
fn count(cx: &mut Context, kind: Atomic) -> Lifted {
    let (ir, active, address) = (cx.ir, cx.wave.active(), cx.ir.u32(cx.displacement()));
    let (request, base) = (WORD.at(cx, Space::Local, address), m0_base(cx));
    let site = (cx.offset, FaultKind::Descriptor);
    ir.fault(site, ir.and(active, ir.ne(base, 0)), ir.zero_extend(base));
    let request = Request { by: Scope::Wave, condition: ir.any(active), ..request };
    let old = cx.wave.atomic(request, kind, &[count_ones(ir, ir.ballot(active))]);
    cx.set_data("vdst", &[old])
}
