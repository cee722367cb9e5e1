//! Bounds on what a file may ask for. Past one, reading stops with
//! [`Error::TooLarge`](crate::Error::TooLarge).

/// Code objects in one file.
pub const CODE_OBJECTS: u64 = 1 << 20;

/// Entries in one offload bundle.
pub const BUNDLE_ENTRIES: u64 = 256;

/// Bytes in the name of a bundle's entry.
pub const ENTRY_NAME_BYTES: u64 = 1024;

/// Bytes that one compressed bundle expands to.
pub const EXPANDED_BYTES: u64 = 16 << 30;

/// Code objects for one processor in a compressed bundle. Reading each expands all of the bundle.
pub const COMPRESSED_BUILDS: u64 = 16;

/// How many times its own size a compressed bundle expands to.
pub const COMPRESSION_RATIO: u64 = 4096;

/// Bytes in one code object taken out of a compressed bundle, in a code object's loaded image,
/// and in an input that cannot be mapped, such as a pipe.
pub const OBJECT_BYTES: u64 = 2 << 30;

/// How many times a code object's own size its names take, added up over every use.
pub const NAME_RATIO: u64 = 16;

/// Levels of nesting in the metadata.
pub const METADATA_DEPTH: usize = 32;
