//! The rules for files: reads have a limit, and writes are whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;
use zeroize::Zeroizing;

use crate::error::{Error, Result};

/// The limit for files that hold one key, one passphrase or some settings.
pub(crate) const SMALL: u64 = 16 << 20;
/// The limit for files that grow with the network: anchors, lists, bundles and cell tables.
pub(crate) const LARGE: u64 = 512 << 20;

/// Whether `path` is `-`, which stands for stdin or stdout.
pub(crate) fn is_stdio(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Opens a file, or stdin for `-`.
pub(crate) fn open(path: &Path) -> Result<File> {
    let file = if is_stdio(path) { duplicate(io::stdin()) } else { File::open(path) };
    file.map_err(|cause| Error::io("read", path, &cause))
}

fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// A whole file of at most `limit` bytes. It is wiped after use, as it may be a secret.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Zeroizing<Vec<u8>>> {
    let too_large = || {
        Error::input(format!("{} is over the limit of {} MiB", path.display(), limit >> 20))
            .hint("check that it is the right file")
    };
    let file = open(path)?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    if size > limit {
        return Err(too_large());
    }
    let mut bytes = Zeroizing::new(Vec::with_capacity(size as usize + 8192));
    file.take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io("read", path, &cause))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// A whole text file, in any encoding that [`crate::text::decode`] reads.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<Zeroizing<String>> {
    crate::text::decode(&read(path, limit)?).map_err(|error| error.about(path.display()))
}

/// The regular files in a directory, by name, without the hidden ones, among which are our drafts.
pub(crate) fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(dir)
        .and_then(Iterator::collect::<io::Result<Vec<_>>>)
        .map_err(|cause| Error::io("read", dir, &cause))?;
    let visible =
        entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = visible.map(fs::DirEntry::path).filter(|path| path.is_file()).collect();
    paths.sort();
    Ok(paths)
}

/// Fails if two of the paths name one file, which need not exist yet. Devices may be shared.
pub(crate) fn check_distinct<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let resolved = |path: &Path| {
        path.canonicalize()
            .ok()
            .or_else(|| Some(parent(path).canonicalize().ok()?.join(path.file_name()?)))
    };
    let mut seen = std::collections::HashSet::new();
    let twice = paths
        .into_iter()
        .filter(|path| path.is_file() || !path.exists())
        .find(|path| resolved(path).is_some_and(|path| !seen.insert(path)));
    twice.map_or(Ok(()), |path| {
        Err(Error::input(format!("{} is named for two purposes", path.display()))
            .hint("give each its own file"))
    })
}

/// Who may read a new file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Whoever the umask allows.
    Public,
    /// Its owner alone.
    Secret,
}

/// A file being written. It appears under its name at [`NewFile::commit`] and not before.
///
/// Stdout (`-`), pipes and devices cannot be held back like that, and are written directly.
/// Create it before work that cannot be undone, so that a bad path is found while nothing is lost.
pub(crate) struct NewFile {
    path: PathBuf,
    writer: BufWriter<File>,
    draft: Option<Draft>,
    force: bool,
}

impl NewFile {
    pub fn create(path: &Path, access: Access, force: bool) -> Result<Self> {
        let failed = |cause| Error::io("write", path, &cause);
        let mut target = path.to_owned();
        let direct = match fs::metadata(path) {
            _ if is_stdio(path) => Some(duplicate(io::stdout())),
            Ok(found) if !found.is_file() => Some(File::options().write(true).open(path)),
            Ok(_) if is_irreplaceable(path) => {
                let message = format!(
                    "{} holds a PKG's ledger or archive, which nothing replaces",
                    path.display()
                );
                return Err(Error::input(message).hint("choose another name"));
            }
            Ok(_) if !force => return Err(exists(path)),
            Ok(_) => {
                // A symbolic link stays a link.
                target = fs::canonicalize(path).map_err(failed)?;
                None
            }
            Err(_) => None,
        };
        let (file, draft) = match direct {
            Some(file) => (file.map_err(failed)?, None),
            None => {
                let (file, draft) = Draft::beside(&target, access).map_err(failed)?;
                (file, Some(draft))
            }
        };
        // A secret is not buffered, since the buffer would not be wiped.
        let capacity = if access == Access::Secret { 0 } else { 1 << 16 };
        Ok(Self { path: target, writer: BufWriter::with_capacity(capacity, file), draft, force })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).map_err(|cause| Error::io("write", &self.path, &cause))
    }

    /// Hands what was written to whoever reads the other end.
    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().map_err(|cause| Error::io("write", &self.path, &cause))
    }

    /// Where the file lies until it is committed, for a library that insists on a path.
    pub fn draft_path(&self) -> Option<&Path> {
        self.draft.as_ref().map(|draft| draft.name.as_path())
    }

    /// Syncs the file and gives it its name.
    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        let Some(temporary) = self.draft.as_mut().and_then(|draft| draft.file.take()) else {
            return Ok(());
        };
        let failed = |cause| Error::io("write", &self.path, &cause);
        self.writer.get_ref().sync_all().map_err(failed)?;
        let renamed = if self.force {
            temporary.persist(&self.path)
        } else {
            temporary.persist_noclobber(&self.path)
        };
        renamed.map_err(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => exists(&self.path),
            _ => failed(failure.error),
        })?;
        sync_parent(&self.path).map_err(failed)
    }

    /// Writes `bytes` and commits.
    pub fn finish(mut self, bytes: &[u8]) -> Result<()> {
        self.write(bytes)?;
        self.commit()
    }
}

/// The SQLite application ids of a PKG's ledger and of its archives.
pub(crate) const LEDGER_ID: [u8; 4] = *b"fgaL";
pub(crate) const ARCHIVE_ID: [u8; 4] = *b"fgaA";

/// Whether a file holds keys or records that exist nowhere else, so that `--force` must spare it.
fn is_irreplaceable(path: &Path) -> bool {
    let mut header = [0; 72];
    File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header.starts_with(b"SQLite format 3")
        && [LEDGER_ID, ARCHIVE_ID].iter().any(|id| header.ends_with(id))
}

fn exists(path: &Path) -> Error {
    Error::input(format!("{} already exists", path.display()))
        .hint("choose another name, or pass --force to replace it")
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes the directory entry of `path` durable.
pub(crate) fn sync_parent(path: &Path) -> io::Result<()> {
    match File::open(parent(path)) {
        // A drop box can be written but not opened.
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        directory => directory?.sync_all(),
    }
}

/// Makes a directory and its parents, if they are missing.
pub(crate) fn create_dir(path: &Path, access: Access) -> Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    let mode = if access == Access::Secret { 0o700 } else { 0o777 };
    let mut builder = fs::DirBuilder::new();
    builder
        .recursive(true)
        .mode(mode)
        .create(path)
        .map_err(|cause| Error::io("create", path, &cause))?;
    sync_parent(path).map_err(|cause| Error::io("create", path, &cause))
}

/// A temporary file that is removed on drop, or by [`remove_drafts`] when there will be no drop.
struct Draft {
    name: PathBuf,
    file: Option<TempPath>,
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Draft {
    fn beside(target: &Path, access: Access) -> io::Result<(File, Self)> {
        let mode = if access == Access::Secret { 0o600 } else { 0o666 };
        let mut drafts = drafts();
        let (file, path) = tempfile::Builder::new()
            .prefix(".fgauth-")
            .suffix(".tmp")
            .permissions(fs::Permissions::from_mode(mode))
            .tempfile_in(parent(target))
            // Its own message names the temporary file, which means nothing to the user.
            .map_err(|cause| io::Error::from(cause.kind()))?
            .into_parts();
        drafts.push(path.to_path_buf());
        Ok((file, Self { name: path.to_path_buf(), file: Some(path) }))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        drafts().retain(|name| *name != self.name);
    }
}

/// Removes every uncommitted file and runs `last`, during which no new one can appear.
pub(crate) fn remove_drafts(last: impl FnOnce()) {
    let drafts = drafts();
    for name in drafts.iter() {
        let _ = fs::remove_file(name);
    }
    last();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_appears_whole_or_not_at_all() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("out");
        let mut abandoned = NewFile::create(&path, Access::Secret, false).unwrap();
        abandoned.write(b"half").unwrap();
        drop(abandoned);
        assert_eq!(fs::read_dir(&dir).unwrap().count(), 0);

        let late = NewFile::create(&path, Access::Secret, false).unwrap();
        NewFile::create(&path, Access::Secret, false).unwrap().finish(b"first").unwrap();
        assert!(late.finish(b"second").unwrap_err().message.contains("already exists"));
        assert_eq!(fs::read(&path).unwrap(), b"first");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn an_endless_file_is_refused() {
        assert!(read(Path::new("/dev/zero"), 1 << 20).unwrap_err().message.contains("1 MiB"));
    }
}
