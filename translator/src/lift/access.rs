//! The guest's loads, stores and atomics. Each is one `Check` and then its pieces.

use super::context::Context;
use super::graph::Offset;
use super::wave::Wave;
use crate::ir::{
    Access, Atomic, Builder, Extent, Fence, Op, Scope, Sharing, Space, Type, Value, Width,
};

/// An access of one or more consecutive pieces. A load or store has pieces of up to a word, and
/// an atomic one word or one double word.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub instruction: Offset,
    pub space: Space,
    /// Of the space's [`Space::address_type`].
    pub address: Value,
    pub width: Width,
    pub pieces: u32,
    pub by: Scope,
    /// Whether to make it. Elsewhere a load gives zero, and nothing faults.
    pub condition: Value,
    /// A load is to see what other workgroups have written.
    pub is_coherent: bool,
}

impl Request {
    /// By the active lanes.
    pub fn new(cx: &Context, space: Space, address: Value, width: Width, pieces: u32) -> Self {
        let (instruction, condition) = (cx.offset, cx.wave.active());
        let (by, is_coherent) = (Scope::Lane, false);
        Request { instruction, space, address, width, pieces, by, condition, is_coherent }
    }

    pub fn only_if(self, ir: &Builder, condition: Value) -> Self {
        Request { condition: ir.and(self.condition, condition), ..self }
    }

    fn access(self, width: Width, offset: u32) -> Access {
        let sharing = match self.space {
            Space::Private => Sharing::Lane,
            Space::Global if self.is_coherent => Sharing::Device,
            _ => Sharing::Wave,
        };
        Access { space: self.space, width, offset: offset as u16, ..Access::word(self.by, sharing) }
    }
}

impl Wave<'_> {
    pub fn fence(&self, fence: Fence) {
        self.ir.op(Op::Fence(fence), Type::Void, &[]);
    }

    /// Compilers widen a load past the end of what they need: a scalar one to its own size, and a
    /// vector one to whole words.
    fn check(&self, request: Request, alignment: u32, is_load: bool) -> Value {
        let Request { instruction, space, by, width, pieces, .. } = request;
        let granule = match by {
            _ if !is_load || width == Width::Short => 1,
            Scope::Wave => (width.bytes() * pieces.next_power_of_two()) as u8,
            Scope::Lane => width.bytes() as u8,
        };
        if !is_load && space == Space::Global {
            self.forbid_helpers(instruction, request.condition);
        }
        let (bytes, alignment) = ((pieces * width.bytes()) as u8, alignment as u8);
        let extent = Extent { instruction, space, by, bytes, alignment, granule, is_done: false };
        self.ir.op(Op::Check(extent), Type::Bool, &[request.condition, request.address])
    }

    /// How far the address is past a multiple of the width, unless it has to be one.
    fn misalignment(&self, request: Request) -> Option<Value> {
        let excess = self.ir.and(self.ir.words(request.address)[0], request.width.bytes() - 1);
        (self.layout.unaligned && self.ir.as_constant(excess) != Some(0)).then_some(excess)
    }

    fn piece(&self, access: Access, allowed: Value, address: Value) -> Value {
        self.ir.op(Op::GuestLoad(access), access.width.ty(), &[allowed, address])
    }

    /// The pieces, zero-extended.
    pub fn load(&self, request: Request) -> Vec<Value> {
        let (ir, Request { address, width, .. }) = (&self.ir, request);
        let Some(excess) = self.misalignment(request) else {
            return self.aligned_pieces(request, self.check(request, width.bytes(), true));
        };
        let allowed = self.check(request, 1, true);
        let start = ir.sub(address, ir.resize(excess, ir.type_of(address)));
        let mut around = self.aligned_pieces(Request { address: start, ..request }, allowed);
        let beyond = request.access(width, request.pieces * width.bytes());
        around.push(self.piece(beyond, ir.and(allowed, ir.ne(excess, 0)), start));
        let between = |pair: &[Value]| {
            let joined = match width {
                Width::Short => ir.join_halves(pair[0], pair[1]),
                _ => ir.pack(pair[0], pair[1]),
            };
            ir.piece(ir.words(ir.shr(joined, ir.shl(excess, 3)))[0], 0, 8 * width.bytes(), false)
        };
        around.windows(2).map(between).collect()
    }

    fn aligned_pieces(&self, request: Request, allowed: Value) -> Vec<Value> {
        let (ir, Request { address, width, pieces, .. }) = (&self.ir, request);
        if !(request.is_coherent && request.space == Space::Global && pieces == 2) {
            let piece =
                |index| self.piece(request.access(width, index * width.bytes()), allowed, address);
            return (0..pieces).map(piece).collect();
        }
        // Two words at an aligned address may be a 64-bit atomic load, so they come together.
        let is_aligned = ir.eq(ir.and(ir.low(address), 7), 0);
        let whole =
            self.piece(request.access(Width::Double, 0), ir.and(allowed, is_aligned), address);
        let apart = ir.and(allowed, ir.not(is_aligned));
        let word = |at| self.piece(request.access(Width::Word, at), apart, address);
        vec![ir.or(ir.low(whole), word(0)), ir.or(ir.high(whole), word(4))]
    }

    pub fn store(&self, request: Request, pieces: &[Value]) {
        let (ir, Request { address, width, .. }) = (&self.ir, request);
        let Some(excess) = self.misalignment(request) else {
            let allowed = self.check(request, width.bytes(), false);
            return ir.store(request.access(width, 0), allowed, address, pieces);
        };
        let (allowed, is_aligned) = (self.check(request, 1, false), ir.eq(excess, 0));
        ir.store(request.access(width, 0), ir.and(allowed, is_aligned), address, pieces);
        for (index, &piece) in (0..).zip(pieces) {
            let bytes: Vec<_> = (0..width.bytes()).map(|byte| ir.shr(piece, 8 * byte)).collect();
            let access = request.access(Width::Byte, index * width.bytes());
            ir.store(access, ir.and(allowed, ir.not(is_aligned)), address, &bytes);
        }
    }

    /// Gives the old value. Scratch memory has no atomics.
    pub fn atomic(&self, request: Request, kind: Atomic, operands: &[Value]) -> Value {
        let allowed = self.check(request, request.width.bytes(), false);
        self.ir.atomic((kind, request.access(request.width, 0)), allowed, request.address, operands)
    }

    /// As `atomic`, for any function of the old value.
    pub fn update(&self, request: Request, change: impl FnOnce(Value) -> Value) -> Value {
        let (ir, allowed) = (&self.ir, self.check(request, request.width.bytes(), false));
        let guess = ir.constant(request.width.ty(), 0);
        ir.update(request.access(request.width, 0), (allowed, request.address, guess), change)
    }
}
