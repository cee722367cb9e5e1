//! Target IDs such as `gfx90a:xnack-`, from text and from an ELF header's flags.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A processor, with the features that code for it needs on or off.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct TargetId {
    /// LLVM's name for the processor, such as `gfx900`.
    pub processor: String,
    /// Whether SRAM ECC must be on or off; `None` if either will do.
    pub sramecc: Option<bool>,
    /// Whether XNACK replay must be on or off; `None` if either will do.
    pub xnack: Option<bool>,
}

impl TargetId {
    /// Whether both name one processor and disagree on no feature.
    pub fn agrees_with(&self, other: &TargetId) -> bool {
        let agree = |a: Option<bool>, b: Option<bool>| a.zip(b).is_none_or(|(a, b)| a == b);
        self.processor == other.processor
            && agree(self.sramecc, other.sramecc)
            && agree(self.xnack, other.xnack)
    }

    /// The generic processor whose code this one runs too, from LLVM's AMDGPU guide.
    pub fn generic(&self) -> Option<TargetId> {
        let version = self.processor.strip_prefix("gfx")?;
        let (generic, _) = GENERICS.iter().find(|(_, covered)| covered.contains(&version))?;
        Some(TargetId { processor: format!("gfx{generic}-generic"), ..self.clone() })
    }

    /// The major version: 9 for `gfx90a` and `gfx9-generic`, 10 for `gfx1030`.
    pub fn generation(&self) -> Option<u32> {
        let version = self.processor.strip_prefix("gfx")?;
        let major = match version.split_once('-') {
            Some((major, _)) => major,
            None => version.get(..version.len().checked_sub(2)?)?,
        };
        major.parse().ok()
    }

    /// Reads `e_flags`. Before code object version 4 a feature had one bit, which LLVM also sets
    /// for code that runs either way, so it requires nothing.
    pub(crate) fn from_flags(flags: u32, two_bit_features: bool) -> Self {
        let machine = flags as u8;
        let processor = match PROCESSORS.iter().find(|&&(number, _)| number == machine) {
            Some((_, version)) => format!("gfx{version}"),
            None => format!("unknown-{machine:#04x}"),
        };
        let setting = |shift: u32| {
            (two_bit_features && flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0)
        };
        TargetId { processor, sramecc: setting(10), xnack: setting(8) }
    }
}

/// Takes `gfx900`, `gfx90a:sramecc+:xnack-`, or either behind a triple, in any case.
impl FromStr for TargetId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bad = || Error::BadTarget(text.to_owned());
        let lower = text.trim().to_ascii_lowercase();
        let start = lower.rfind("-gfx").map_or(0, |dash| dash + 1);
        let mut parts = lower[start..].split(':');
        let processor = parts.next().unwrap_or_default().to_owned();
        let mut target = TargetId { processor, sramecc: None, xnack: None };
        let is_name = target.processor.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-');
        if !is_name || target.generation().is_none() {
            return Err(bad());
        }
        for feature in parts {
            let (setting, on) = match feature {
                "xnack+" | "xnack-" => (&mut target.xnack, feature.ends_with('+')),
                "sramecc+" | "sramecc-" => (&mut target.sramecc, feature.ends_with('+')),
                _ => return Err(bad()),
            };
            if setting.replace(on).is_some() {
                return Err(bad());
            }
        }
        Ok(target)
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.processor)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = setting {
                write!(f, ":{name}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

/// The processors that each generic one covers.
const GENERICS: [(&str, &[&str]); 6] = [
    ("9", &["900", "902", "904", "906", "909", "90c"]),
    ("9-4", &["942", "950"]),
    ("10-1", &["1010", "1011", "1012", "1013"]),
    ("10-3", &["1030", "1031", "1032", "1033", "1034", "1035", "1036"]),
    ("11", &["1100", "1101", "1102", "1103", "1150", "1151", "1152", "1153"]),
    ("12", &["1200", "1201"]),
];

/// `EF_AMDGPU_MACH` values. LLVM has retired gfx940 and gfx941, which libraries still ship.
#[rustfmt::skip]
const PROCESSORS: &[(u8, &str)] = &[
    (0x20, "600"), (0x21, "601"), (0x3a, "602"),
    (0x22, "700"), (0x23, "701"), (0x24, "702"), (0x25, "703"), (0x26, "704"), (0x3b, "705"),
    (0x28, "801"), (0x29, "802"), (0x2a, "803"), (0x3c, "805"), (0x2b, "810"),
    (0x2c, "900"), (0x2d, "902"), (0x2e, "904"), (0x2f, "906"), (0x30, "908"), (0x31, "909"),
    (0x3f, "90a"), (0x32, "90c"), (0x40, "940"), (0x4b, "941"), (0x4c, "942"), (0x4f, "950"),
    (0x33, "1010"), (0x34, "1011"), (0x35, "1012"), (0x42, "1013"),
    (0x36, "1030"), (0x37, "1031"), (0x38, "1032"), (0x39, "1033"), (0x3e, "1034"),
    (0x3d, "1035"), (0x45, "1036"),
    (0x41, "1100"), (0x46, "1101"), (0x47, "1102"), (0x44, "1103"),
    (0x43, "1150"), (0x4a, "1151"), (0x55, "1152"), (0x58, "1153"),
    (0x48, "1200"), (0x4e, "1201"), (0x49, "1250"), (0x5a, "1251"),
    (0x51, "9-generic"), (0x5f, "9-4-generic"), (0x52, "10-1-generic"), (0x53, "10-3-generic"),
    (0x54, "11-generic"), (0x59, "12-generic"),
];
