//! Keeps on disk what is slow to make again: a device's calibration, and compiled pipelines.
//!
//! An entry is one file, named by the hash of all that its contents depend on. It holds
//! [`SIGNATURE`], a hash of the key and the contents together, and the contents. Whatever goes
//! wrong, the entry is merely missing.

mod surroundings;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

pub(crate) use surroundings::surroundings;

use crate::halt::Work;

/// It ends with the format's version.
const SIGNATURE: &[u8] = b"wavelift cache 1";

const HASH_BYTES: usize = 32;

const EXTENSION: &str = ".entry";

/// How the name of a file that is still being written starts.
const UNFINISHED: &str = ".wavelift-unfinished-";

/// By this age, whoever was writing such a file has died.
const ABANDONED: Duration = Duration::from_secs(3600);

/// A folder for [`crate::Device::open_cached`]. It keeps the 4,096 entries last used, up to
/// 256 MiB, and touches no other file there. Processes may share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    folder: PathBuf,
    most_bytes: u64,
    most_entries: usize,
    pub(crate) keeps_pipelines: bool,
}

/// All that an entry depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key([u8; HASH_BYTES]);

impl Key {
    pub fn new(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut hash = Sha256::new_with_prefix(SIGNATURE);
        for part in parts {
            hash.update((part.as_ref().len() as u64).to_le_bytes());
            hash.update(part);
        }
        Key(hash.finalize().into())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// What stands before an entry's contents.
    fn header(&self, contents: &[u8]) -> Vec<u8> {
        [SIGNATURE, Key::new([self.bytes(), contents]).bytes()].concat()
    }
}

impl Cache {
    /// The folder is created when there is something to keep.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Cache { folder, most_bytes: 256 << 20, most_entries: 4096, keeps_pipelines: true }
    }

    /// The folder that `WAVELIFT_CACHE` names, or none if it is `off`. Without it, `wavelift` in
    /// `XDG_CACHE_HOME` or else in `~/.cache`.
    pub fn of_user() -> Option<Self> {
        user_folder(|name| std::env::var_os(name)).map(Cache::new)
    }

    /// Keeps only calibrations, so that the driver is given every shader to compile.
    #[must_use]
    pub fn without_pipelines(self) -> Self {
        Cache { keeps_pipelines: false, ..self }
    }

    /// Where the entries are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Tries whether an entry could be written, which creates the folder.
    pub fn check(&self) -> io::Result<()> {
        let _work = Work::start().ok_or(io::ErrorKind::Interrupted)?;
        self.new_file()?.write_all(SIGNATURE)
    }

    fn path(&self, key: &Key) -> PathBuf {
        let digits = String::from_iter(key.0.map(|byte| format!("{byte:02x}")));
        self.folder.join(digits + EXTENSION)
    }

    pub(crate) fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.path(key);
        let found = self.read(&path, key);
        let report = |error: &io::Error| match error.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
                tracing::warn!("{} is damaged, and is made again", path.display());
            }
            _ => tracing::debug!("cannot use {}: {error}", path.display()),
        };
        found.inspect_err(report).ok()
    }

    fn read(&self, path: &Path, key: &Key) -> io::Result<Vec<u8>> {
        let damaged = || io::Error::from(io::ErrorKind::InvalidData);
        // Opening a pipe could block.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() || metadata.len() > self.most_bytes {
            return Err(damaged());
        }
        let mut file = File::open(path)?;
        let (mut header, mut contents) = ([0; SIGNATURE.len() + HASH_BYTES], Vec::new());
        file.read_exact(&mut header)?;
        file.read_to_end(&mut contents)?;
        if key.header(&contents) != header {
            return Err(damaged());
        }
        // An entry that cannot be marked as used is still good.
        _ = file.set_modified(SystemTime::now());
        Ok(contents)
    }

    pub(crate) fn put(&self, key: &Key, contents: &[u8]) {
        if let Err(error) = self.write(key, contents) {
            tracing::info!("cannot write to the cache in {}: {error}", self.folder.display());
        }
    }

    fn write(&self, key: &Key, contents: &[u8]) -> io::Result<()> {
        let header = key.header(contents);
        let room = self.most_bytes.checked_sub((header.len() + contents.len()) as u64);
        let room = room.ok_or(io::ErrorKind::FileTooLarge)?;
        let _work = Work::start().ok_or(io::ErrorKind::Interrupted)?;
        let mut file = self.new_file()?;
        self.trim(room, self.most_entries - 1)?;
        file.write_all(&header)?;
        file.write_all(contents)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn new_file(&self) -> io::Result<NamedTempFile> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(&self.folder)
    }

    /// Removes the entries that were used longest ago. Another process may be doing the same.
    fn trim(&self, most_bytes: u64, most_entries: usize) -> io::Result<()> {
        let mut entries = Vec::new();
        for file in fs::read_dir(&self.folder)?.flatten() {
            let (Ok(name), Ok(metadata)) = (file.file_name().into_string(), file.metadata()) else {
                continue;
            };
            let used = metadata.modified()?;
            if metadata.is_file() && is_entry(&name) {
                entries.push((used, metadata.len(), file.path()));
            } else if name.starts_with(UNFINISHED) && used.elapsed().is_ok_and(|t| t > ABANDONED) {
                _ = fs::remove_file(file.path());
            }
        }
        entries.sort();
        let mut bytes = 0;
        for (newer, (_, size, path)) in entries.into_iter().rev().enumerate() {
            bytes += size;
            if bytes > most_bytes || newer >= most_entries {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn is_entry(name: &str) -> bool {
    name.strip_suffix(EXTENSION).is_some_and(|digits| {
        digits.len() == 2 * HASH_BYTES && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

fn user_folder(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    if let Some(chosen) = variable("WAVELIFT_CACHE").filter(|chosen| !chosen.is_empty()) {
        return (chosen != "off").then(|| chosen.into());
    }
    // The XDG specification has relative paths ignored.
    let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    Some(caches?.join("wavelift"))
}
