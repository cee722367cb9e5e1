//! Checks that need no page table: by proof, or against the buffer that an address should be in.

use rustc_hash::FxHashMap;

use super::Setting;
use crate::Optimization;
use crate::analysis::{Facts, Origins};
use crate::ir::{Builder, Extent, Flow, Function, Input, Op, Root, Space, Type, Value, Window};

/// An access has 16 bits for its offset, and scratch memory can be larger.
const MAX_SPAN_BYTES: u32 = 1 << u16::BITS;

pub(super) struct Bounds<'a> {
    pub function: &'a Function,
    pub setting: Setting<'a>,
    pub facts: Facts,
    pub origins: Origins,
}

/// Checks under one condition, whose addresses differ by constants. All of their accesses are made
/// together, so they are inside if the bytes from the first to the last are.
pub(super) struct Span {
    /// Each check, with its address's distance from `base`.
    pub checks: Vec<(Value, i64)>,
    pub condition: Value,
    pub base: Value,
    /// The distance of the first byte from `base`.
    pub start: i64,
    pub bytes: u32,
    /// That of one of the checks. All have the same space, scope, alignment and granule.
    pub extent: Extent,
    /// For the global space.
    pub root: Option<Root>,
    /// What the first byte's address is known to be a multiple of, up to a root's alignment.
    pub alignment: u32,
}

impl<'a> Bounds<'a> {
    pub fn of(function: &'a Function, flow: &Flow, setting: Setting<'a>) -> Self {
        let bets = setting.bets.has(Optimization::Bounds);
        let aligned: Vec<_> =
            setting.layout.roots().chain([Root::Image]).filter(|_| bets).collect();
        let (facts, origins) =
            (Facts::of(function, flow, &aligned), Origins::of(function, flow, setting.layout));
        Bounds { function, setting, facts, origins }
    }

    /// The bytes of LDS or of scratch memory.
    pub fn size(&self, space: Space) -> Option<u32> {
        match space {
            Space::Local => Some(self.setting.footprint.lds_bytes),
            Space::Private => Some(self.setting.footprint.scratch_bytes),
            Space::Global | Space::Host => None,
        }
    }

    /// Whether so many bytes are inside their space, and aligned, in every lane and every run.
    pub fn is_proven(&self, space: Space, address: Value, bytes: u32, alignment: u32) -> bool {
        let last = self.size(space).and_then(|size| size.checked_sub(bytes));
        self.setting.layout.applies(Optimization::Accesses)
            && last.is_some_and(|last| self.facts.most(address) <= last.into())
            && self.facts.is_multiple(address, alignment)
    }

    /// Groups those of the checks that are neither proven nor in need of the page table. A span
    /// in the global space has at most `longest` bytes.
    pub fn spans(&self, checks: impl Iterator<Item = Value>, longest: u32) -> Vec<Span> {
        let (mut spans, mut open) = (Vec::<Span>::new(), FxHashMap::default());
        for span in checks.filter_map(|check| self.span(check)) {
            let Span { condition, base, start, bytes, extent, root, .. } = span;
            let Extent { space, by, alignment, granule, .. } = extent;
            let key = (
                condition,
                base,
                root,
                space,
                by,
                alignment,
                granule,
                start & i64::from(alignment - 1),
            );
            let earlier = open.get(&key).map(|&index: &usize| &mut spans[index]);
            let room = self.size(space).map_or(longest, |size| size.min(MAX_SPAN_BYTES));
            let joined = earlier.and_then(|it| {
                let (first, end) = (
                    it.start.min(start),
                    (it.start + i64::from(it.bytes)).max(start + i64::from(bytes)),
                );
                (end - first <= room.into()).then_some((it, first, end))
            });
            match joined {
                Some((earlier, first, end)) => {
                    earlier.checks.extend(span.checks);
                    earlier.alignment =
                        if start < earlier.start { span.alignment } else { earlier.alignment };
                    (earlier.start, earlier.bytes) = (first, (end - first) as u32);
                }
                None => {
                    open.insert(key, spans.len());
                    spans.push(span);
                }
            }
        }
        spans
    }

    fn span(&self, check: Value) -> Option<Span> {
        let (Op::Check(extent), &[condition, address]) =
            (self.function[check].op, self.function[check].arguments())
        else {
            return None;
        };
        let (bytes, root) = (u32::from(extent.bytes), self.origins.root(address));
        let is_possible = self
            .size(extent.space)
            .map_or(root.is_some() && self.setting.checks, |size| bytes <= size);
        if extent.is_done
            || !is_possible
            || self.is_proven(extent.space, address, bytes, extent.alignment.into())
        {
            return None;
        }
        let split = self.function.operands(address, Op::Add).and_then(|[base, constant]| {
            let bits = self.function.as_constant(constant)?;
            let distance = if self.function[base].ty == Type::U32 {
                bits as i32
            } else {
                (bits as i64).try_into().ok()?
            };
            Some((base, distance.into()))
        });
        let (base, start) = split.unwrap_or((address, 0));
        let alignment = 1 << self.facts.alignment(address).min(Root::ALIGNMENT.ilog2());
        let root = root.filter(|_| extent.space == Space::Global);
        Some(Span {
            checks: vec![(check, start)],
            condition,
            base,
            start,
            bytes,
            extent,
            root,
            alignment,
        })
    }

    /// Whether a span that starts at `first`, a `U64`, is inside.
    pub fn contains(&self, ir: &Builder, span: &Span, first: Value) -> Value {
        match span.root {
            Some(root) => {
                let limit = ir.input(Input::Window(span.window(root, 0), Window::LIMIT));
                ir.lt(offset(ir, root, first), ir.zero_extend(limit))
            }
            None => ir.lt(first, self.last(span) + 1),
        }
    }

    fn last(&self, span: &Span) -> u32 {
        self.size(span.extent.space).map_or(0, |size| size - span.bytes)
    }

    /// An address for a span's first byte that is inside and aligned, and whether that is not the
    /// right one.
    pub fn confine(&self, ir: &Builder, span: &Span, first: Value) -> (Value, Value) {
        let needed = u32::from(span.extent.alignment);
        // The last place is aligned, so it is the offset as given that has to be tested.
        let align = |given, confined| match span.alignment >= needed {
            true => (confined, ir.bool(false)),
            false => (ir.and(confined, !(needed - 1)), ir.ne(ir.and(given, needed - 1), 0)),
        };
        let Some(root) = span.root else {
            let (address, is_misaligned) =
                align(first, ir.min(first, self.last(span) & !(span.alignment.max(needed) - 1)));
            return (address, ir.or(ir.gt(first, self.last(span)), is_misaligned));
        };
        let offset = offset(ir, root, first);
        let (index, shift, is_far) = match scaled_index(ir, offset).filter(|it| 1 << it.1 >= needed)
        {
            Some((index, shift)) => (index, shift, ir.bool(false)),
            None => (ir.low(offset), 0, ir.ne(ir.high(offset), 0)),
        };
        let word = |index| ir.input(Input::Window(span.window(root, shift), index));
        let is_outside = ir.or(is_far, ir.not(ir.lt(index, word(Window::LIMIT))));
        let confined = ir.min(index, word(Window::LAST));
        let (index, is_misaligned) =
            if shift == 0 { align(index, confined) } else { (confined, ir.bool(false)) };
        let address = ir.add(ir.pack(word(0), word(1)), ir.shl(ir.zero_extend(index), shift));
        (address, ir.or(is_outside, is_misaligned))
    }
}

impl Span {
    fn window(&self, root: Root, shift: u32) -> Window {
        let alignment = (self.alignment as u8).max(self.extent.alignment);
        Window {
            root,
            bytes: self.bytes as u16,
            granule: self.extent.granule,
            alignment,
            shift: shift as u8,
        }
    }

    /// The address of its first byte, given the value of `base`.
    pub fn first(&self, ir: &Builder, base: Value) -> Value {
        ir.add(base, ir.constant(ir.type_of(base), self.start as u64))
    }
}

/// How far an address is past a root.
fn offset(ir: &Builder, root: Root, address: Value) -> Value {
    fn without(ir: &Builder, pointer: [Value; 2], sum: Value, depth: u32) -> Option<Value> {
        if ir.operands(sum, Op::Pack) == Some(pointer) {
            return Some(ir.u64(0));
        }
        let [a, b] = ir.operands(sum, Op::Add).filter(|_| depth > 0)?;
        let within = |a, b| Some(ir.add(without(ir, pointer, a, depth - 1)?, b));
        within(a, b).or_else(|| within(b, a))
    }
    let pointer @ [low, high] = root.words().map(|word| ir.input(word));
    without(ir, pointer, address, 4).unwrap_or_else(|| ir.sub(address, ir.pack(low, high)))
}

/// A word that an offset extends and shifts. Limits are below 2^32 bytes, so a negative one is past
/// them whichever way it is extended.
fn scaled_index(ir: &Builder, offset: Value) -> Option<(Value, u32)> {
    let [extended, count] = ir.operands(offset, Op::ShiftLeft)?;
    let shift = ir.as_constant(count).filter(|count| (1..16).contains(count))? as u32;
    let [index, high] = ir.operands(extended, Op::Pack)?;
    let is_extension = ir.as_constant(high) == Some(0)
        || ir.operands(high, Op::ShiftRightSigned) == Some([index, ir.u32(31)]);
    is_extension.then_some((index, shift))
}
