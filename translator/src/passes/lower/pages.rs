//! The host's page table: which guest addresses are valid, and where they lead.

use crate::interface::{PAGE_BYTES, Parameter, Word};
use crate::ir::{Access, Builder, Extent, Node, Op, Scope, Sharing, Space, Type, Value, Width};
use crate::passes::rebuild::{Copy, Rewrite};
use crate::{Addressing, Layout, Place};

/// What the device address of a page is a multiple of, so that aligned accesses stay aligned.
const PAGE_ALIGNMENT: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Pages {
    is_bound: bool,
    is_shifted: bool,
    /// Set if addresses are translated, in pages of two to this power.
    bits: Option<u32>,
}

impl Pages {
    pub fn of(layout: &Layout) -> Self {
        let bits = match layout.addressing {
            Addressing::Device | Addressing::Shifted => None,
            Addressing::Paged { page_bits } => Some(page_bits),
        };
        let is_shifted = layout.addressing == Addressing::Shifted;
        Pages { is_bound: layout.places.page_table != Place::Address, is_shifted, bits }
    }

    pub fn translates(self) -> bool {
        self.bits.is_some()
    }

    /// Whether the table allows all of an access.
    pub fn allow(self, ir: &Builder, extent: Extent, address: Value) -> Value {
        let (bytes, offset) = (u32::from(extent.bytes), window_offset(ir, address));
        let Some(bits) = self.bits else {
            let page = ir.min(ir.shr(offset, PAGE_BYTES.ilog2()), page_count(ir));
            let page = ir.add(page, if self.is_shifted { 2 } else { 0 });
            let (limit, slack) = (self.entry(ir, extent.by, Width::Word, page), extent.granule - 1);
            let limit = ir.and(ir.add(limit, u32::from(slack)), !u32::from(slack));
            let end = ir.add(ir.and(ir.low(offset), PAGE_BYTES as u32 - 1), bytes);
            return ir.not(ir.gt(end, limit));
        };
        // In a window that starts within a page, a page's number and a place in it would disagree.
        let is_sound = ir.eq(within_page(ir, bits, Parameter::Window.address(ir)), 0);
        let pages = ir.select(is_sound, page_count(ir), 0);
        let is_mapped = |page| {
            let start = self.start(ir, extent.by, page);
            let is_aligned = ir.eq(ir.and(ir.low(start), PAGE_ALIGNMENT - 1), 0);
            ir.and(ir.lt(page, pages), ir.and(ir.ne(start, 0), is_aligned))
        };
        let page = ir.shr(offset, bits);
        if bytes <= extent.alignment.into() {
            return is_mapped(page);
        }
        let stays = ir.lt(ir.add(within_page(ir, bits, address), bytes - 1), 1 << bits);
        ir.and(is_mapped(page), ir.or(stays, is_mapped(ir.add(page, 1))))
    }

    /// What takes a guest's address to the device's, if that is one number for all.
    pub fn shift(self, ir: &Builder) -> Option<Value> {
        self.is_shifted.then(|| {
            let start = self.entry(ir, Scope::Wave, Width::Double, ir.u64(0));
            let shift = ir.sub(start, Parameter::Window.address(ir));
            ir.and(shift, ir.u64(!u64::from(PAGE_ALIGNMENT - 1)))
        })
    }

    fn entry(self, ir: &Builder, by: Scope, width: Width, page: Value) -> Value {
        if !self.is_bound {
            let entry = ir.add(Parameter::PageTable.address(ir), ir.mul(page, width.bytes()));
            return ir.load(Access { width, ..Access::word(by, Sharing::None) }, entry);
        }
        let first = ir.mul(ir.low(page), width.bytes() / 4);
        let word = |index: u32| ir.op(Op::TableWord, Type::U32, &[ir.add(first, index)]);
        if width == Width::Double { ir.pack(word(0), word(1)) } else { word(0) }
    }

    /// The device address of a page in the window. Any other page gets the first one's.
    fn start(self, ir: &Builder, by: Scope, page: Value) -> Value {
        self.entry(ir, by, Width::Double, ir.select(ir.lt(page, page_count(ir)), page, 0))
    }

    /// The device address of an aligned piece, which lies in one page. All the pieces of an access
    /// share their two look-ups with each other and with its check.
    fn locate(self, ir: &Builder, bits: u32, access: Access, address: Value) -> Value {
        let page = ir.shr(window_offset(ir, address), bits);
        let (within, mut start) = (within_page(ir, bits, address), self.start(ir, access.by, page));
        let within = ir.add(within, u32::from(access.offset));
        if access.offset > 0 {
            let next = self.start(ir, access.by, ir.add(page, 1));
            start = ir.select(ir.lt(within, 1 << bits), start, next);
        }
        ir.add(start, ir.zero_extend(ir.and(within, (1 << bits) - 1)))
    }
}

fn window_offset(ir: &Builder, address: Value) -> Value {
    ir.sub(address, Parameter::Window.address(ir))
}

fn page_count(ir: &Builder) -> Value {
    ir.zero_extend(Parameter::Pages.word(ir, 0))
}

fn within_page(ir: &Builder, bits: u32, address: Value) -> Value {
    ir.and(ir.low(address), (1 << bits) - 1)
}

/// Gives each piece of a checked global access its device address.
impl Rewrite for Pages {
    fn node(&self, Copy { ir, .. }: &Copy, _: Value, node: Node) -> Value {
        let global = node.op.access().filter(|access| access.space == Space::Global);
        let (Some(bits), Some(access), &[allowed, address, ref rest @ ..]) =
            (self.bits, global, node.arguments())
        else {
            return ir.push(node);
        };
        let placed = Access { offset: 0, ..access };
        let piece = |index: u16| {
            let offset = access.offset + index * access.width.bytes() as u16;
            self.locate(ir, bits, Access { offset, ..access }, address)
        };
        match node.op {
            Op::Atomic(kind, _) => return ir.atomic((kind, placed), allowed, piece(0), rest),
            Op::GuestLoad(_) => {
                return ir.load(placed, ir.select(allowed, piece(0), Word::Zeros.address(ir)));
            }
            _ if access.starts_line && rest.len() == 2 => ir.store(placed, allowed, piece(0), rest),
            _ => (0..).zip(rest).for_each(|(index, &value)| {
                let is_alternative = access.is_alternative || index > 0;
                let single = Access { is_alternative, starts_line: false, ..placed };
                ir.store(single, allowed, piece(index), &[value]);
            }),
        }
        allowed
    }
}
