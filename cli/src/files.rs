//! Writes files so that a failure or an interruption never leaves half of one.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, ensure};

/// The temporary files that exist. They are made, renamed and removed only under this lock.
static COPIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn copies() -> MutexGuard<'static, Vec<PathBuf>> {
    COPIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end: removes every unfinished file, and lets no write start or
/// finish afterwards. Files that belong together are then all old or all new. It takes a lock, so
/// it must be called from a thread and not inside a signal handler.
pub fn abandon() {
    let mut copies = copies();
    copies.drain(..).for_each(|path| _ = fs::remove_file(path));
    std::mem::forget(copies);
}

/// Replaces `path` with `contents`, or leaves it as it was.
pub fn write(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    write_all([(path, contents)])
}

/// Writes several files. None is replaced until all have reached the disk, so a full disk or a
/// bad path changes nothing.
pub fn write_all<'a>(files: impl IntoIterator<Item = (&'a Path, &'a [u8])>) -> anyhow::Result<()> {
    let failed = |path: &Path| format!("cannot write {}", path.display());
    let (mut staged, mut streams) = (Vec::<(&Path, Copy)>::new(), Vec::new());
    for (path, contents) in files {
        if let Some(stream) = open_stream(path).with_context(|| failed(path))? {
            streams.push((path, stream, contents));
            continue;
        }
        let copy = Copy::new(path, contents).with_context(|| failed(path))?;
        let is_new = staged.iter().all(|(_, other)| other.destination != copy.destination);
        ensure!(is_new, "{}: two outputs would go there", failed(path));
        staged.push((path, copy));
    }
    // Streams cannot be taken back and can still fail, so they go first.
    for (path, mut stream, contents) in streams {
        match stream.write_all(contents).and_then(|()| stream.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            written => written.with_context(|| failed(path))?,
        }
    }
    let mut copies = copies();
    for (path, Copy { temporary, destination }) in &staged {
        fs::rename(temporary, destination).with_context(|| failed(path))?;
        copies.retain(|other| other != temporary);
    }
    Ok(())
}

/// Refuses an output that would replace the file that the code comes from.
pub fn keep_source(source: &Path, output: &Path) -> anyhow::Result<()> {
    let [source, existing] = [source, output].map(|path| path.canonicalize().ok());
    ensure!(
        existing.is_none() || existing != source,
        "cannot write {}: the code is read from it",
        output.display()
    );
    Ok(())
}

/// A pipe, a device, or the file that standard output goes to, must be written and not replaced.
fn open_stream(path: &Path) -> io::Result<Option<Box<dyn Write>>> {
    Ok(match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => {
            Some(Box::new(OpenOptions::new().write(true).open(path)?))
        }
        Ok(existing) if is_standard_output(&existing) => Some(Box::new(io::stdout())),
        _ => None,
    })
}

#[cfg(unix)]
fn is_standard_output(file: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata("/dev/stdout").is_ok_and(|out| (out.dev(), out.ino()) == (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn is_standard_output(_: &fs::Metadata) -> bool {
    false
}

/// A complete file beside its destination. It is removed unless it has been renamed.
struct Copy {
    temporary: PathBuf,
    destination: PathBuf,
}

impl Copy {
    fn new(path: &Path, contents: &[u8]) -> io::Result<Self> {
        let destination = follow_links(path)?;
        // A rename would replace even a file that its owner has protected.
        let existing = match OpenOptions::new().write(true).open(&destination) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            opened => Some(opened?.metadata()?),
        };
        let (mut file, temporary) = create_beside(&destination)?;
        let copy = Copy { temporary, destination };
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        file.write_all(contents)?;
        file.sync_all()?;
        Ok(copy)
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        let mut copies = copies();
        if let Some(index) = copies.iter().position(|path| *path == self.temporary) {
            _ = fs::remove_file(copies.swap_remove(index));
        }
    }
}

fn create_beside(destination: &Path) -> io::Result<(File, PathBuf)> {
    let folder = destination.parent().ok_or(ErrorKind::InvalidInput)?;
    // Created as any new file is, and not with a temporary file's private permissions.
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let mut copies = copies();
    let (file, path) =
        tempfile::Builder::new().prefix(".wavelift-").make_in(folder, create)?.keep()?;
    copies.push(path.clone());
    Ok((file, path))
}

/// Through a symbolic link it is the file that is written, even if it does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match fs::canonicalize(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        found => return found,
    }
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
    match fs::read_link(&path) {
        Ok(target) => follow_links(&folder.join(target)),
        Err(_) => Ok(fs::canonicalize(folder)?.join(name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bad_path_leaves_every_file_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let good = folder.path().join("good");
        write(&good, b"old").unwrap();
        for bad in [folder.path().join("missing/bad"), "/dev/full".into(), folder.path().into()] {
            let error = write_all([(&*good, &b"new"[..]), (&*bad, b"new")]).unwrap_err();
            assert_eq!(error.to_string(), format!("cannot write {}", bad.display()));
            assert_eq!(fs::read(&good).unwrap(), b"old");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        symlink("file", &link).unwrap();
        write(&link, b"old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        write(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);

        let error = write_all([(&*file, &b"one"[..]), (&*link, b"two")]).unwrap_err();
        assert!(error.to_string().ends_with("two outputs would go there"));
        assert_eq!(fs::read(&file).unwrap(), b"new");
    }
}
