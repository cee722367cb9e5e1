//! The general check of an access, which serves any address and can describe its fault.

use super::Setting;
use super::ledger::Ledger;
use crate::interface::FaultKind;
use crate::ir::{Builder, Extent, Scope, Space, Type, Value};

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
        _ if setting.checks => {
            (setting.pages.allow(ir, extent, address), Some(FaultKind::OutsideBuffers))
        }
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
