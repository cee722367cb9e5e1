//! Finds the code objects in a file.
//!
//! The host's own format does not matter: the search is for the signatures of code objects and
//! bundles, and it jumps over each one that it finds, so a library's code is never touched.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use bytes::Bytes;

use crate::compressed::{self, Compressed};
use crate::error::{Error, Place};
use crate::{CodeObject, TargetId, bundle, elf, limits};

/// A code object, an offload bundle, or a program, library or archive that embeds some.
#[derive(Debug)]
pub struct Container {
    entries: Vec<Entry>,
}

/// A code object that has been found and not yet read.
#[derive(Clone, Debug)]
pub struct Entry {
    target: TargetId,
    place: Place,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    Plain(Bytes),
    Compressed(Arc<Compressed>, Range<u64>),
}

impl Container {
    /// Maps the file into memory. It must not change while anything from it is in use.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::search(map(path.as_ref())?)
    }

    /// Reads a file that is already in memory.
    pub fn parse(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self, Error> {
        Self::search(Bytes::from_owner(bytes))
    }

    /// Every code object, in the file's order. There is at least one.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The distinct targets, in order of first appearance.
    pub fn targets(&self) -> Vec<&TargetId> {
        let mut seen = BTreeSet::new();
        self.entries.iter().map(Entry::target).filter(|&target| seen.insert(target)).collect()
    }

    /// The code objects that one device would load. Where `target` leaves a feature open and the
    /// file has builds with it on and off, the first in the file decides. A file with no code for
    /// the processor gives that for the generic one that covers it, such as `gfx10-3-generic`.
    pub fn entries_for(&self, target: &TargetId) -> Vec<&Entry> {
        let own = self.entries_of(target);
        target.generic().filter(|_| own.is_empty()).map_or(own, |it| self.entries_of(&it))
    }

    fn entries_of(&self, target: &TargetId) -> Vec<&Entry> {
        let mut device = target.clone();
        let mut chosen = Vec::new();
        for entry in &self.entries {
            if entry.target.agrees_with(&device) {
                device.xnack = device.xnack.or(entry.target.xnack);
                device.sramecc = device.sramecc.or(entry.target.sramecc);
                chosen.push(entry);
            }
        }
        chosen
    }

    fn search(data: Bytes) -> Result<Self, Error> {
        elf::check_host_is_whole(&data)?;
        let signatures =
            LazyCell::new(|| AhoCorasick::new([elf::MAGIC, bundle::MAGIC, compressed::MAGIC]));
        let mut found = Found::default();
        // A file that is one code object needs no search.
        let mut position = found.take(&data, Place::default())?.max(1);
        while position < data.len() {
            let signatures =
                signatures.as_ref().map_err(|error| std::io::Error::other(error.clone()))?;
            let Some(hit) = signatures.find(&data[position..]) else { break };
            position += hit.start();
            let place = Place::default().plus(position as u64);
            position += found.take(&data.slice(position..), place)?.max(hit.len());
            place.limit("code objects", found.entries.len() as u64, limits::CODE_OBJECTS)?;
        }
        if found.entries.is_empty() {
            return Err(Error::NoCode { why: found.why_empty(&data) });
        }
        Ok(Container { entries: found.entries })
    }
}

impl Entry {
    /// What the code was built for.
    pub fn target(&self) -> &TargetId {
        &self.target
    }

    /// Where the code object starts.
    pub fn place(&self) -> Place {
        self.place
    }

    /// Reads the code object, expanding it first if it is compressed.
    pub fn load(&self) -> Result<CodeObject, Error> {
        let data = match &self.source {
            Source::Plain(data) => data.clone(),
            Source::Compressed(bundle, range) => bundle.extract(range.clone())?,
        };
        let object = CodeObject::read(data, self.place)?;
        if !object.target().agrees_with(&self.target) {
            let why = format!("it is listed as {} and built for {}", self.target, object.target());
            return Err(self.place.malformed("the code object", why));
        }
        Ok(object)
    }
}

#[derive(Default)]
struct Found {
    entries: Vec<Entry>,
    /// The name of a bundle entry that is not AMD GPU machine code.
    other_member: Option<String>,
}

impl Found {
    /// Records what starts `data`, and returns its size: zero for a chance signature. At the
    /// start of the file no signature is chance.
    fn take(&mut self, data: &Bytes, place: Place) -> Result<usize, Error> {
        let first = place.offset == 0;
        if elf::is_code_object(data) {
            let size = elf::extent(data, place)?;
            self.plain(data.slice(..size), place)?;
            Ok(size)
        } else if data.starts_with(bundle::MAGIC) && (first || bundle::is_plausible(data)) {
            self.bundle(data, place)
        } else if data.starts_with(compressed::MAGIC) && (first || compressed::is_plausible(data)) {
            self.compressed(Compressed::parse(data, place)?)
        } else {
            Ok(0)
        }
    }

    fn plain(&mut self, data: Bytes, place: Place) -> Result<(), Error> {
        let target = elf::target(&data, place)?;
        self.entries.push(Entry { target, place, source: Source::Plain(data) });
        Ok(())
    }

    fn bundle(&mut self, data: &Bytes, place: Place) -> Result<usize, Error> {
        let members = bundle::members(&data[..], data.len() as u64, place)?;
        let mut end = bundle::MAGIC.len() + members.len() * bundle::ROW_BYTES;
        for bundle::Member { name, range } in members {
            let bytes = data.slice(range.start as usize..range.end as usize);
            let place = place.plus(range.start);
            end = end.max(range.end as usize);
            if elf::is_code_object(&bytes) {
                self.plain(bytes, place)?;
            } else if name.parse::<TargetId>().is_ok()
                && !bytes.is_empty()
                && !elf::is_bitcode(&bytes)
            {
                let what = format_args!("bundle entry {name}");
                return Err(place.malformed(what, "it is neither a code object nor LLVM bitcode"));
            } else if !bytes.is_empty() {
                self.other_member = Some(name);
            }
        }
        Ok(end)
    }

    fn compressed(&mut self, bundle: Compressed) -> Result<usize, Error> {
        let (bundle, first) = (Arc::new(bundle), self.entries.len());
        for bundle::Member { name, range } in bundle.members()? {
            match name.parse() {
                _ if range.is_empty() => {}
                Ok(target) => self.entries.push(Entry {
                    target,
                    place: bundle.inside().plus(range.start),
                    source: Source::Compressed(bundle.clone(), range),
                }),
                Err(_) => self.other_member = Some(name),
            }
        }
        let own = &self.entries[first..];
        for entry in own {
            let builds = own.iter().filter(|it| it.target.processor == entry.target.processor);
            let what = "builds for one processor in a compressed bundle";
            entry.place.limit(what, builds.count() as u64, limits::COMPRESSED_BUILDS)?;
        }
        Ok(bundle.size())
    }

    fn why_empty(&self, data: &[u8]) -> String {
        match &self.other_member {
            Some(name) => format!("bundle entry {name} is not AMD GPU machine code"),
            None if data.is_empty() => "the file is empty".into(),
            None if elf::is_bitcode(data) => "this is LLVM bitcode, not yet compiled".into(),
            None if data.starts_with(elf::MAGIC) => {
                "this ELF file is for another machine, and embeds none".into()
            }
            None => "the file is not ELF or an offload bundle, and embeds neither".into(),
        }
    }
}

/// A regular file is mapped; anything else, such as a pipe, is read.
#[allow(unsafe_code, reason = "libraries of over a gigabyte must not be read whole")]
pub(crate) fn map(path: &Path) -> Result<Bytes, Error> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        // SAFETY: the mapping is read-only, and the callers document that the file must not
        // change meanwhile. No operating system lets us enforce that.
        if let Ok(mapping) = unsafe { memmap2::Mmap::map(&file) } {
            return Ok(Bytes::from_owner(mapping));
        }
    }
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_char_device(&file.metadata()?.file_type()) {
        return Err(std::io::Error::other("it is a device, and not a file or a pipe").into());
    }
    let mut bytes = Vec::new();
    let size = file.by_ref().take(limits::OBJECT_BYTES).read_to_end(&mut bytes)? as u64;
    // Kept apart, since one byte more would double the buffer.
    let more = if size == limits::OBJECT_BYTES { file.read(&mut [0])? as u64 } else { 0 };
    Place::default().limit("bytes from a pipe", size + more, limits::OBJECT_BYTES)?;
    Ok(bytes.into())
}
