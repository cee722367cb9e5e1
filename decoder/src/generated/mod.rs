// Written by `wavelift generate` from `results/`. Do not edit: mend the solver instead.

mod gfx700;
mod gfx803;
mod gfx900;
mod gfx906;
mod gfx90a;
mod gfx942;
mod gfx1010;
mod gfx1030;
mod gfx1100;
mod gfx1200;
mod opcode;
mod relatives;

pub use opcode::Opcode;
pub(crate) use opcode::OPCODES;
pub(crate) use relatives::{RELATIVES, UNRELATED};

/// A processor whose tables are built in, or follow from those that are. The solved ones come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// `gfx700`
    Gfx700,
    /// `gfx803`
    Gfx803,
    /// `gfx900`
    Gfx900,
    /// `gfx906`
    Gfx906,
    /// `gfx90a`
    Gfx90a,
    /// `gfx942`
    Gfx942,
    /// `gfx1010`
    Gfx1010,
    /// `gfx1030`
    Gfx1030,
    /// `gfx1100`
    Gfx1100,
    /// `gfx1200`
    Gfx1200,
    /// `gfx600`, a relative of `gfx700`
    Gfx600,
    /// `gfx601`, a relative of `gfx700`
    Gfx601,
    /// `gfx602`, a relative of `gfx700`
    Gfx602,
    /// `gfx701`, a relative of `gfx700`
    Gfx701,
    /// `gfx702`, a relative of `gfx700`
    Gfx702,
    /// `gfx703`, a relative of `gfx700`
    Gfx703,
    /// `gfx704`, a relative of `gfx700`
    Gfx704,
    /// `gfx705`, a relative of `gfx700`
    Gfx705,
    /// `gfx801`, a relative of `gfx803`
    Gfx801,
    /// `gfx802`, a relative of `gfx803`
    Gfx802,
    /// `gfx805`, a relative of `gfx803`
    Gfx805,
    /// `gfx810`, a relative of `gfx803`
    Gfx810,
    /// `gfx902`, a relative of `gfx900`
    Gfx902,
    /// `gfx904`, a relative of `gfx900`
    Gfx904,
    /// `gfx908`, a relative of `gfx906`
    Gfx908,
    /// `gfx909`, a relative of `gfx900`
    Gfx909,
    /// `gfx90c`, a relative of `gfx900`
    Gfx90c,
    /// `gfx950`, a relative of `gfx942`
    Gfx950,
    /// `gfx1011`, a relative of `gfx1010`
    Gfx1011,
    /// `gfx1012`, a relative of `gfx1010`
    Gfx1012,
    /// `gfx1013`, a relative of `gfx1010`
    Gfx1013,
    /// `gfx1031`, a relative of `gfx1030`
    Gfx1031,
    /// `gfx1032`, a relative of `gfx1030`
    Gfx1032,
    /// `gfx1033`, a relative of `gfx1030`
    Gfx1033,
    /// `gfx1034`, a relative of `gfx1030`
    Gfx1034,
    /// `gfx1035`, a relative of `gfx1030`
    Gfx1035,
    /// `gfx1036`, a relative of `gfx1030`
    Gfx1036,
    /// `gfx1101`, a relative of `gfx1100`
    Gfx1101,
    /// `gfx1102`, a relative of `gfx1100`
    Gfx1102,
    /// `gfx1103`, a relative of `gfx1100`
    Gfx1103,
    /// `gfx1150`, a relative of `gfx1100`
    Gfx1150,
    /// `gfx1151`, a relative of `gfx1100`
    Gfx1151,
    /// `gfx1152`, a relative of `gfx1100`
    Gfx1152,
    /// `gfx1153`, a relative of `gfx1100`
    Gfx1153,
    /// `gfx1201`, a relative of `gfx1200`
    Gfx1201,
    /// `gfx9-4-generic`, a relative of `gfx942`
    Gfx9_4Generic,
    /// `gfx9-generic`, a relative of `gfx900`
    Gfx9Generic,
    /// `gfx10-1-generic`, a relative of `gfx1010`
    Gfx10_1Generic,
    /// `gfx10-3-generic`, a relative of `gfx1030`
    Gfx10_3Generic,
    /// `gfx11-generic`, a relative of `gfx1100`
    Gfx11Generic,
    /// `gfx12-generic`, a relative of `gfx1200`
    Gfx12Generic,
}

/// In the order of the first variants.
pub(crate) static TARGETS: [&crate::BuiltIn; 10] = [
    &gfx700::BUILT_IN,
    &gfx803::BUILT_IN,
    &gfx900::BUILT_IN,
    &gfx906::BUILT_IN,
    &gfx90a::BUILT_IN,
    &gfx942::BUILT_IN,
    &gfx1010::BUILT_IN,
    &gfx1030::BUILT_IN,
    &gfx1100::BUILT_IN,
    &gfx1200::BUILT_IN,
];

pub(crate) const ALL_TARGETS: &[Target] = &[
    Target::Gfx700,
    Target::Gfx803,
    Target::Gfx900,
    Target::Gfx906,
    Target::Gfx90a,
    Target::Gfx942,
    Target::Gfx1010,
    Target::Gfx1030,
    Target::Gfx1100,
    Target::Gfx1200,
];

pub(crate) const RELATIVE_TARGETS: &[Target] = &[
    Target::Gfx600,
    Target::Gfx601,
    Target::Gfx602,
    Target::Gfx701,
    Target::Gfx702,
    Target::Gfx703,
    Target::Gfx704,
    Target::Gfx705,
    Target::Gfx801,
    Target::Gfx802,
    Target::Gfx805,
    Target::Gfx810,
    Target::Gfx902,
    Target::Gfx904,
    Target::Gfx908,
    Target::Gfx909,
    Target::Gfx90c,
    Target::Gfx950,
    Target::Gfx1011,
    Target::Gfx1012,
    Target::Gfx1013,
    Target::Gfx1031,
    Target::Gfx1032,
    Target::Gfx1033,
    Target::Gfx1034,
    Target::Gfx1035,
    Target::Gfx1036,
    Target::Gfx1101,
    Target::Gfx1102,
    Target::Gfx1103,
    Target::Gfx1150,
    Target::Gfx1151,
    Target::Gfx1152,
    Target::Gfx1153,
    Target::Gfx1201,
    Target::Gfx9_4Generic,
    Target::Gfx9Generic,
    Target::Gfx10_1Generic,
    Target::Gfx10_3Generic,
    Target::Gfx11Generic,
    Target::Gfx12Generic,
];
