//! A name for a translation, known before it is made.

use std::fmt;
use std::hash::{Hash, Hasher};

use sha2::{Digest, Sha256};

use crate::{Layout, Profile};

/// The release, and after a `+` a fingerprint of its sources.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("WAVELIFT_SOURCES"));

/// Equal keys mean equal results of [`crate::translate`], in any process on any machine. It
/// displays in hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CacheKey([u8; 32]);

impl CacheKey {
    /// The SHA-256 of [`VERSION`] and of everything that a translation is given.
    pub fn new(words: &[u32], layout: &Layout, profile: &Profile) -> Self {
        CacheKey::under(VERSION, words, layout, profile)
    }

    fn under(version: &str, words: &[u32], layout: &Layout, profile: &Profile) -> Self {
        let mut digest = Portable(Sha256::new());
        (version, layout, profile, words).hash(&mut digest);
        CacheKey(digest.0.finalize().into())
    }

    /// The hash itself.
    pub fn bytes(&self) -> [u8; 32] {
        self.0
    }
}

impl fmt::Display for CacheKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A derived `Hash` cannot forget a field. This keeps the size of a pointer out of it.
struct Portable(Sha256);

impl Hasher for Portable {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    fn write_isize(&mut self, number: isize) {
        self.write_i64(number as i64);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target;

    #[test]
    fn another_version_has_other_keys() {
        let (layout, profile) = (Layout::new(Target::Gfx900), Profile::cautious(32));
        let key = |version| CacheKey::under(version, &[0], &layout, &profile);
        assert_eq!(key(VERSION), CacheKey::new(&[0], &layout, &profile));
        assert_ne!(key("0.1.0+0"), key("0.1.0+1"));
    }
}
