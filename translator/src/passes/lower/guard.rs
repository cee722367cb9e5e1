//! The general check of an access, which serves any address and can describe its fault.

use super::Setting;
use super::ledger::Ledger;
use crate::interface::{FaultKind, PAGE_BYTES, Parameter};
use crate::ir::{Access, Builder, Extent, Scope, Sharing, Space, Type, Value};

/// Gives the lanes that are to make the access. One that faults skips it.
pub(super) fn check(
    ir: &Builder,
    (setting, ledger): (Setting, &Ledger),
    extent: Extent,
    [condition, address]: [Value; 2],
) -> Value {
    // Where a space has no bytes, its accesses have to fold away.
    let fits = |size: u32| match size.checked_sub(extent.bytes.into()) {
        Some(last) => ir.lt(address, last + 1),
        None => ir.bool(false),
    };
    // The hardware ignores what is outside the LDS, and code relies on that.
    let (is_inside, outside) = match extent.space {
        Space::Local => (fits(setting.footprint.lds_bytes), None),
        Space::Private => (fits(setting.footprint.scratch_bytes), Some(FaultKind::OutsideScratch)),
        _ if setting.checks => (is_mapped(ir, extent, address), Some(FaultKind::OutsideBuffers)),
        _ => (ir.bool(true), None),
    };
    let excess = ir.and(ir.resize(address, Type::U32), u32::from(extent.alignment) - 1);
    let is_aligned = ir.eq(excess, 0);
    let allowed = ir.and(condition, ir.and(is_inside, is_aligned));
    let code = |kind| ir.u32(FaultKind::site_code((extent.instruction, kind)));
    let misaligned = code(FaultKind::Misaligned);
    let (happens, site) = match outside {
        Some(kind) if ir.as_constant(is_aligned) == Some(1) => {
            (ir.and(condition, ir.not(is_inside)), code(kind))
        }
        // A scalar access is rounded down, so it may yet be inside.
        Some(kind) if extent.by == Scope::Wave => {
            (ir.xor(condition, allowed), ir.select(is_aligned, code(kind), misaligned))
        }
        Some(kind) => (ir.xor(condition, allowed), ir.select(is_inside, misaligned, code(kind))),
        None => (ir.and(ir.not(is_aligned), ir.and(condition, is_inside)), misaligned),
    };
    ledger.fault(ir, site, happens, ir.resize(address, Type::U64));
    allowed
}

/// Whether the page table allows all of an access.
fn is_mapped(ir: &Builder, extent: Extent, address: Value) -> Value {
    let (bytes, offset) = (u32::from(extent.bytes), ir.sub(address, Parameter::Window.address(ir)));
    let pages = ir.zero_extend(Parameter::Pages.word(ir, 0));
    let page = ir.min(ir.shr(offset, PAGE_BYTES.ilog2()), pages);
    let entry = ir.add(Parameter::PageTable.address(ir), ir.shl(page, 2));
    let (limit, slack) =
        (ir.load(Access::word(extent.by, Sharing::None), entry), extent.granule - 1);
    let limit = ir.and(ir.add(limit, u32::from(slack)), !u32::from(slack));
    let end = ir.add(ir.and(ir.low(offset), PAGE_BYTES as u32 - 1), bytes);
    ir.not(ir.gt(end, limit))
}
