//! Every guest access passes through here, and gets an address that cannot harm the host.

use std::cell::{Cell, OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::bounds::{Bounds, Span};
use super::guard;
use super::ledger::Ledger;
use super::runs::Runs;
use crate::Optimization;
use crate::analysis::{Demand, Origin};
use crate::interface::{SINK_BYTES, Word};
use crate::ir::{
    Access, BlockId, Builder, Extent, Flow, Function, Node, Op, Sharing, Space, Type, Value, Width,
};
use crate::passes::coherence::{self, is_coherent};
use crate::passes::rebuild::Copy;

pub(super) struct Accesses<'a> {
    function: &'a Function,
    bounds: &'a Bounds<'a>,
    demand: &'a Demand<'a>,
    ledger: &'a Ledger,
    is_coherent: bool,
    is_tuned: bool,
    /// Compilers leave stores to arrays that they have moved to the LDS and never read.
    reads_lds: bool,
    /// The buffers that the code may write.
    written: Origin,
    /// Each with its confined address, once that has been built.
    spans: Vec<(Span, Cell<Option<Value>>)>,
    /// For a check in a span, that span and its distance from the start.
    places: FxHashMap<Value, (usize, u16)>,
    runs: Runs<'a>,
    /// [`super::Pages::shift`] is read at the start, since a driver leaves a load in its loop.
    shift: OnceCell<Option<Value>>,
    /// The 64-bit pieces that have been loaded, by their check and offset.
    doubles: RefCell<FxHashMap<(Value, u16), Value>>,
}

impl<'a> Accesses<'a> {
    pub fn new(
        function: &'a Function,
        flow: &Flow,
        bounds: &'a Bounds<'a>,
        demand: &'a Demand<'a>,
        ledger: &'a Ledger,
    ) -> Self {
        let setting = bounds.setting;
        let is_tuned = setting.layout.applies(Optimization::Accesses);
        let is_read =
            |op| matches!(op, Op::GuestLoad(it) | Op::Atomic(_, it) if it.space == Space::Local);
        let reads_lds = !is_tuned || function.values().any(|(_, node)| is_read(node.op));
        let (mut spans, mut places) = (Vec::new(), FxHashMap::default());
        if setting.bets.has(Optimization::Bounds) {
            let is_direct = direct_checks(function, flow);
            // With nothing else checked, a wrong word from the LDS could lead anywhere.
            let is_open = |check: &Value| setting.checks && is_direct[check.index()];
            for &block in &flow.order {
                for span in
                    bounds.spans(function[block].body.iter().copied().filter(is_open), SINK_BYTES)
                {
                    let place = |&(check, at): &(Value, i64)| {
                        (check, (spans.len(), (at - span.start) as u16))
                    };
                    places.extend(span.checks.iter().map(place));
                    spans.push((span, Cell::new(None)));
                }
            }
        }
        Accesses {
            function,
            bounds,
            demand,
            ledger,
            is_coherent: is_coherent(function),
            is_tuned,
            reads_lds,
            written: bounds.origins.written(function),
            spans,
            places,
            runs: Runs::of(function, flow, setting),
            shift: OnceCell::new(),
            doubles: RefCell::default(),
        }
    }

    pub fn lower(&self, copy: &Copy, old: Value, node: Node) -> Value {
        let ir = &copy.ir;
        let shifted = |access, address| self.shifted(ir, access, address);
        match (node.op, node.arguments()) {
            (Op::Fence(_), _) if !self.is_coherent => ir.bool(false),
            (Op::Check(extent), &[condition, address]) => {
                self.check(copy, old, extent, [condition, address])
            }
            (Op::GuestLoad(access), &[allowed, address]) => {
                let load = || self.load(ir, old, access, [allowed, address]);
                self.runs.loaded(old).unwrap_or_else(load)
            }
            (Op::Store(access), &[allowed, address, ref pieces @ ..])
                if access.space != Space::Host =>
            {
                let (placed, address) =
                    self.confined(old, access).unwrap_or((access, shifted(access, address)));
                self.store(ir, old, placed, [allowed, address], pieces);
                allowed
            }
            (Op::Atomic(kind, access), &[allowed, address, ref operands @ ..]) => {
                let (access, address) =
                    self.confined(old, access).unwrap_or((access, shifted(access, address)));
                ir.atomic((kind, access), allowed, address, operands)
            }
            _ => ir.push(node),
        }
    }

    fn shifted(&self, ir: &Builder, access: Access, address: Value) -> Value {
        let read = || ir.in_block(BlockId::ENTRY, || self.bounds.setting.pages.shift(ir));
        let shift = (access.space == Space::Global).then(|| *self.shift.get_or_init(read));
        shift.flatten().map_or(address, |shift| ir.add(address, shift))
    }

    /// The old condition and address of a check or an access.
    fn operands(&self, old: Value) -> [Value; 2] {
        [0, 1].map(|index| self.function[old].arguments()[index])
    }

    fn check(
        &self,
        copy: &Copy,
        old: Value,
        mut extent: Extent,
        [condition, address]: [Value; 2],
    ) -> Value {
        let (ir, [_, old_address]) = (&copy.ir, self.operands(old));
        let alignment = extent.alignment.into();
        if extent.space == Space::Local && !self.reads_lds {
            return ir.bool(false);
        }
        if let Some((span, confined)) = self.places.get(&old).map(|&(index, _)| &self.spans[index])
        {
            if confined.get().is_none() {
                let (first, is_wrong) =
                    self.bounds.confine(ir, span, span.first(ir, copy.get(span.base)));
                self.ledger.lose(ir, (Optimization::Bounds, condition), is_wrong);
                confined.set(Some(first));
            }
            return condition;
        }
        if extent.is_done
            || self.bounds.is_proven(extent.space, old_address, extent.bytes.into(), alignment)
        {
            return condition;
        }
        let load = |old, access, operands| self.load(ir, old, access, operands);
        if let Some(allowed) = self.runs.check(copy, self.ledger, old, &load) {
            return allowed;
        }
        if self.is_tuned && self.bounds.facts.is_multiple(old_address, alignment) {
            extent.alignment = 1;
        }
        guard::check(ir, (self.bounds.setting, self.ledger), extent, [condition, address])
    }

    /// An access of a span, as an offset from the span's address.
    fn confined(&self, old: Value, access: Access) -> Option<(Access, Value)> {
        let &(index, distance) = self.places.get(&self.operands(old)[0])?;
        Some((Access { offset: access.offset + distance, ..access }, self.spans[index].1.get()?))
    }

    /// The extent of the check that allows an access, if that is for the same address.
    fn extent(&self, old: Value) -> Option<Extent> {
        let [allowed, address] = self.operands(old);
        let Op::Check(extent) = self.function[allowed].op else { return None };
        (self.operands(allowed)[1] == address).then_some(extent)
    }

    /// What the address of an access to words of global memory is a multiple of, if its pieces may
    /// be joined.
    fn joinable(&self, old: Value, access: Access) -> Option<u32> {
        let [allowed, address] = self.operands(old);
        let own = 1 << self.bounds.facts.alignment(address).min(4);
        // A confined address keeps only the alignment of its span's first byte.
        let kept =
            self.places.get(&allowed).map_or(own, |&(index, _)| self.spans[index].0.alignment);
        Some(own.min(kept)).filter(|&alignment| self.is_plain(access) && alignment >= 8)
    }

    fn is_plain(&self, access: Access) -> bool {
        self.is_tuned
            && (access.space, access.width) == (Space::Global, Width::Word)
            && access.sharing != Sharing::Device
    }

    /// A lane that is not to load reads some harmless place instead, so no branch is needed.
    fn load(
        &self,
        ir: &Builder,
        old: Value,
        mut access: Access,
        [allowed, address]: [Value; 2],
    ) -> Value {
        let ([old_allowed, old_address], bytes) = (self.operands(old), access.width.bytes());
        let address = self.shifted(ir, access, address);
        if ir.as_constant(allowed) == Some(0) {
            return ir.constant(access.width.ty(), 0);
        }
        let is_constant = || self.written.is_apart_from(self.bounds.origins.get(old_address));
        if self.is_tuned
            && (access.space, access.sharing) == (Space::Global, Sharing::Wave)
            && is_constant()
        {
            access.sharing = Sharing::None;
        }
        if access.space == Space::Global && self.bounds.setting.pages.translates() {
            return ir.op(Op::GuestLoad(access), access.width.ty(), &[allowed, address]);
        }
        let is_proven = self.bounds.is_proven(
            access.space,
            old_address,
            u32::from(access.offset) + bytes,
            bytes,
        );
        let (placed, address) = match (self.confined(old, access), self.bounds.size(access.space)) {
            (Some(confined), _) => confined,
            (_, None) => {
                let address = ir.select(allowed, address, Word::Zeros.address(ir));
                return self.piece(ir, old, access, access, address);
            }
            _ if is_proven => (access, address),
            _ if self.extent(old).is_some_and(|it| it.is_done) => {
                (access, ir.select(allowed, address, 0))
            }
            // This does not ask whether the lane is active, so that a constant address stays constant.
            (_, Some(size)) => {
                let address = ir.add(address, u32::from(access.offset));
                let address = ir.and(ir.select(ir.lt(address, size), address, 0), !(bytes - 1));
                (Access { offset: 0, ..access }, address)
            }
        };
        let loaded = self.piece(ir, old, access, placed, address);
        // A check of the LDS can refuse a lane that still needs its zero.
        let asked = self.extent(old).filter(|it| {
            it.is_done
                || is_proven && self.passes(old_allowed)
                || self.places.contains_key(&old_allowed)
        });
        let lanes = asked.map_or(old_allowed, |_| self.operands(old_allowed)[0]);
        if self.is_tuned && self.demand.is_only_under(old, lanes) {
            loaded
        } else {
            ir.select(allowed, loaded, 0)
        }
    }

    fn passes(&self, check: Value) -> bool {
        let Op::Check(extent) = self.function[check].op else { return false };
        self.bounds.is_proven(
            extent.space,
            self.operands(check)[1],
            extent.bytes.into(),
            extent.alignment.into(),
        )
    }

    /// Loads a piece, with its neighbours if they can come together. `access` has its offset in the
    /// guest's access, and `placed` that from `address`.
    fn piece(
        &self,
        ir: &Builder,
        old: Value,
        access: Access,
        placed: Access,
        address: Value,
    ) -> Value {
        let (check, pair) = (self.operands(old)[0], access.offset & !7);
        let covers = |end: u16| self.extent(old).is_some_and(|it| end <= it.bytes.into());
        let Some(alignment) = self.joinable(old, access).filter(|_| covers(pair + 8)) else {
            return ir.load(placed, address);
        };
        let mut doubles = self.doubles.borrow_mut();
        if !doubles.contains_key(&(check, pair)) {
            let is_line = alignment == 16 && covers((pair & !15) + 16);
            let first = if is_line { pair & !15 } else { pair };
            for at in (first..).step_by(8).take(1 + usize::from(is_line)) {
                let (offset, starts_line) =
                    (placed.offset - access.offset + at, is_line && at == first);
                let double = Access { width: Width::Double, offset, starts_line, ..placed };
                doubles.insert((check, at), ir.load(double, address));
            }
        }
        let half = if access.offset == pair { Op::Low } else { Op::High };
        ir.op(half, Type::U32, &[doubles[&(check, pair)]])
    }

    fn store(
        &self,
        ir: &Builder,
        old: Value,
        access: Access,
        [allowed, address]: [Value; 2],
        pieces: &[Value],
    ) {
        if self.is_coherent && access.space == Space::Global {
            let address = ir.add(address, u32::from(access.offset));
            return coherence::store(
                ir,
                Access { offset: 0, ..access },
                [allowed, address],
                pieces,
            );
        }
        let is_first = matches!(self.function[old].op, Op::Store(it) if it.offset == 0);
        match (self.joinable(old, access).filter(|_| is_first), pieces.as_chunks()) {
            (Some(alignment), (pairs, [])) => {
                let doubles: Vec<_> = pairs.iter().map(|&[low, high]| ir.pack(low, high)).collect();
                let access =
                    Access { width: Width::Double, starts_line: alignment == 16, ..access };
                ir.store(access, allowed, address, &doubles);
            }
            // Four words are nearly always aligned, and a GPU takes four times as long to store them singly.
            (None, ([first, second], []))
                if is_first
                    && self.is_plain(access)
                    && !self.bounds.setting.profile.is_processor =>
            {
                let is_aligned =
                    ir.eq(ir.and(ir.add(ir.low(address), u32::from(access.offset)), 15), 0);
                let line = Access { width: Width::Double, starts_line: true, ..access };
                let doubles = [first, second].map(|&[low, high]| ir.pack(low, high));
                ir.store(line, ir.and(allowed, is_aligned), address, &doubles);
                let rest = Access { is_alternative: true, ..access };
                ir.store(rest, ir.and(allowed, ir.not(is_aligned)), address, pieces);
            }
            _ => ir.store(access, allowed, address, pieces),
        }
    }
}

/// For each value, whether it is a check whose only uses are as the condition of accesses to its own
/// address. Only then can those get another address.
fn direct_checks(function: &Function, flow: &Flow) -> Vec<bool> {
    let mut is_direct: Vec<_> =
        function.values().map(|(_, it)| matches!(it.op, Op::Check(_))).collect();
    for block in flow.order.iter().map(|&block| &function[block]) {
        for node in block.body.iter().map(|&value| &function[value]) {
            let operands = node.arguments();
            let is_piece = node.op.access().is_some()
                && node.op.is_conditional()
                && function[operands[0]].arguments().get(1) == Some(&operands[1]);
            operands[usize::from(is_piece)..]
                .iter()
                .for_each(|used| is_direct[used.index()] = false);
        }
        block.terminator.uses().for_each(|used| is_direct[used.index()] = false);
    }
    is_direct
}
