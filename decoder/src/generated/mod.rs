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

pub use opcode::Opcode;
pub(crate) use opcode::OPCODES;

/// A processor whose tables are built in.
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
}

/// In the order of the variants.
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
