//! The optional steps of a translation. None of them changes a result.

use std::fmt;
use std::str::FromStr;

/// A step that makes shaders faster, and that can be left out to check it. A later release may
/// change what a step does, or do without it.
///
/// The last five are *bets*. A shader that has one leaves out the code for a rare case, and only
/// notices when that case comes. Its host must then run the dispatch again, from the same memory,
/// with a shader that lacks the bet; see [`crate::interface::Ending::Lost`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Optimization {
    /// Algebra on integers and masks, beyond folding constants. It finds 64-bit sums.
    Identities,
    /// Lane masks cross branches and loops as booleans.
    Masks,
    /// User data and [`crate::ConstantBlock`]s are read once, with no checks.
    Arguments,
    /// A masked write does not keep what nobody reads of the inactive lanes.
    Selects,
    /// Pairs of registers cross branches and loops as 64-bit values.
    Pairs,
    /// Accesses are wide where they are aligned, unchecked where they are provably inside, and
    /// unordered where nothing writes their buffer.
    Accesses,
    /// Singles are flushed only where they may be denormals, and by the device if it does that as a
    /// card does.
    Flushes,
    /// A compiler's sequence for a division or a root is one operation. It needs `Normals`, or
    /// [`crate::Profile::fast`].
    Sequences,
    /// A bet that nothing faults, and that each pointer stays in the buffer of the argument that it
    /// came from.
    Bounds,
    /// A bet that counted loops are not endless, so that they are checked once, before they start.
    /// It needs `Bounds`.
    Loops,
    /// A bet that no float is a denormal, and that the operands of divisions, roots and scalings
    /// are far from the ends of their format.
    Normals,
    /// A bet that the factors in sums of products are not tiny. It needs `Normals`.
    Magnitudes,
    /// A bet that the host can read, before a draw, all that its scalar loads will. What follows from
    /// that and the user data is then computed once; see [`crate::Constants`]. It is lost before the
    /// draw or not at all. A compute shader has it only with [`crate::Addressing::Shifted`].
    Constants,
}

impl Optimization {
    /// Each one.
    pub const ALL: &[Optimization] = {
        use Optimization::*;
        &[
            Identities, Masks, Arguments, Selects, Pairs, Accesses, Flushes, Sequences, Bounds,
            Loops, Normals, Magnitudes, Constants,
        ]
    };

    const fn bit(self) -> u32 {
        1 << self as u32
    }
}

impl fmt::Display for Optimization {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A set of [`Optimization`]s. As text it is their names with commas between, where `bets` and
/// `all` stand for several.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Optimizations(u32);

impl Optimizations {
    /// The empty set.
    pub const NONE: Self = Optimizations(0);
    /// Every one, with the bets.
    pub const ALL: Self = Optimizations((1 << Optimization::ALL.len()) - 1);
    /// Those that a host must be ready to lose.
    pub const BETS: Self = Optimizations(Self::ALL.0 & !(Optimization::Bounds.bit() - 1));

    /// Whether it is in the set.
    pub fn has(self, it: Optimization) -> bool {
        self.0 & it.bit() != 0
    }

    /// The union.
    #[must_use]
    pub fn with(self, others: impl Into<Self>) -> Self {
        Optimizations(self.0 | others.into().0)
    }

    /// The difference.
    #[must_use]
    pub fn without(self, others: impl Into<Self>) -> Self {
        Optimizations(self.0 & !others.into().0)
    }

    /// The members.
    pub fn iter(self) -> impl Iterator<Item = Optimization> {
        Optimization::ALL.iter().copied().filter(move |&it| self.has(it))
    }

    pub(crate) fn bits(self) -> u32 {
        self.0
    }

    /// Bits that stand for no bet are dropped.
    pub(crate) fn bets_in(bits: u32) -> Self {
        Optimizations(bits & Self::BETS.0)
    }
}

impl From<Optimization> for Optimizations {
    fn from(it: Optimization) -> Self {
        Optimizations(it.bit())
    }
}

impl fmt::Display for Optimizations {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.iter().map(|it| it.to_string()).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Optimizations {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// Text that names no [`Optimization`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{name}` is not one of all,bets,{all}", name = .0, all = Optimizations::ALL)]
pub struct UnknownOptimization(String);

impl FromStr for Optimizations {
    type Err = UnknownOptimization;

    fn from_str(text: &str) -> Result<Self, UnknownOptimization> {
        let mut names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.try_fold(Self::NONE, |set, name| {
            let more = match &*name.to_lowercase() {
                "all" => Some(Self::ALL),
                "bets" => Some(Self::BETS),
                name => Self::ALL.iter().find(|it| it.to_string() == name).map(Self::from),
            };
            Ok(set.with(more.ok_or_else(|| UnknownOptimization(name.into()))?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_groups_parse() {
        let parse = |text: &str| text.parse::<Optimizations>();
        assert_eq!(parse(&Optimizations::ALL.to_string()), parse("all"));
        assert_eq!(
            parse("Bets, pairs").unwrap().to_string(),
            "pairs,bounds,loops,normals,magnitudes,constants"
        );
        assert!(parse("pair").unwrap_err().to_string().starts_with("`pair` is not one of all,"));
    }
}
