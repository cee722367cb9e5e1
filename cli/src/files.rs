//! Writes files so that a failure or an interruption never leaves half of one.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;

/// Replaces `path` with `contents`, or leaves it as it was.
pub fn write(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    write_all([(path, contents)])
}

/// Writes several files. None is replaced until all have reached the disk, so a full disk or a
/// bad path changes nothing.
pub fn write_all<'a>(files: impl IntoIterator<Item = (&'a Path, &'a [u8])>) -> anyhow::Result<()> {
    let failed = |path: &Path| format!("cannot write {}", path.display());
    let mut staged = Vec::new();
    for (path, contents) in files {
        staged.push((path, stage(path, contents).with_context(|| failed(path))?));
    }
    staged.into_iter().try_for_each(|(path, file)| file.commit().with_context(|| failed(path)))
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

enum Staged<'a> {
    /// A complete copy beside its destination.
    Copy(NamedTempFile, PathBuf),
    /// A pipe or a device, which must be written to and not replaced.
    Stream(fs::File, &'a [u8]),
}

fn stage<'a>(path: &Path, contents: &'a [u8]) -> io::Result<Staged<'a>> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Ok(Staged::Stream(OpenOptions::new().write(true).open(path)?, contents));
    }
    // Through a symbolic link, it is the file that is replaced and not the link.
    let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = destination.parent().ok_or(io::ErrorKind::InvalidInput)?;
    // Created as any new file is, and not with a temporary file's private permissions.
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let mut copy = tempfile::Builder::new().prefix(".wavelift-").make_in(folder, create)?;
    if let Some(existing) = existing {
        copy.as_file().set_permissions(existing.permissions())?;
    }
    copy.as_file_mut().write_all(contents)?;
    copy.as_file().sync_all()?;
    Ok(Staged::Copy(copy, destination))
}

impl Staged<'_> {
    fn commit(self) -> io::Result<()> {
        match self {
            Staged::Copy(copy, destination) => Ok(copy.persist(destination).map(drop)?),
            Staged::Stream(mut stream, contents) => stream.write_all(contents),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bad_path_leaves_every_file_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let (good, bad) = (folder.path().join("good"), folder.path().join("missing/bad"));
        write(&good, b"old").unwrap();
        let error = write_all([(&*good, &b"new"[..]), (&*bad, b"new")]).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot write {}", bad.display()));
        assert_eq!(fs::read(&good).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        write(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_folder_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        assert!(write(folder.path(), b"new").is_err());
        assert!(folder.path().is_dir());
    }
}
