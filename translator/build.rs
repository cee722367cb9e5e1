//! Takes a fingerprint of the sources, so that cache keys change with them between releases too.

use std::path::Path;
use std::{fs, io};

/// FNV-1a. The standard library's hash may differ between compilers.
fn absorb(hash: &mut u64, path: &Path) -> io::Result<()> {
    if path.is_dir() {
        let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        return entries.iter().try_for_each(|entry| absorb(hash, &entry.path()));
    }
    if path.extension().is_some_and(|extension| extension == "rs") {
        for byte in fs::read(path)?.into_iter().filter(|&byte| byte != b'\r') {
            *hash = (*hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hash = 0xcbf2_9ce4_8422_2325;
    // A packaged crate has no such neighbours, and depends on exact versions of them instead.
    for folder in ["src", "../decoder/src", "../encoding/src"].map(Path::new) {
        if folder.is_dir() {
            println!("cargo::rerun-if-changed={}", folder.display());
            absorb(&mut hash, folder)?;
        }
    }
    println!("cargo::rustc-env=WAVELIFT_SOURCES={hash:016x}");
    Ok(())
}
