//! Two commands that replace one file may finish in either order. They take turns, and the one
//! that finds the file written meanwhile looks at it before it replaces it.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use fgauth_core::error::Result;

use super::files::{NewFile, is_stdout};

const PAUSE: Duration = Duration::from_millis(5);
/// Thirty seconds of them. Whoever can read a directory can lock it, and must not be able to keep
/// a revocation list out of it.
const MAX_PAUSES: u32 = 6000;

/// Locks the directory of `path` until the result is dropped. Where that cannot be had, the caller
/// goes on without it, and only the instant between its look and its write is unguarded.
pub(crate) fn take_turn(path: &Path) -> Option<File> {
    /// Since this process last had a turn, so that it waits in vain only once.
    static PAUSES: AtomicU32 = AtomicU32::new(0);
    if is_stdout(path) || path.metadata().is_ok_and(|found| !found.is_file()) {
        return None;
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?;
    let dir = File::open(target.parent()?).ok()?;
    loop {
        match dir.try_lock() {
            Ok(()) => break,
            Err(TryLockError::WouldBlock)
                if PAUSES.fetch_add(1, Ordering::Relaxed) < MAX_PAUSES =>
            {
                std::thread::sleep(PAUSE)
            }
            Err(_) => return None,
        }
    }
    PAUSES.store(0, Ordering::Relaxed);
    Some(dir)
}

/// What changes when a file is written or replaced. The default is that of no file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp(Option<(u64, u64, i64, i64)>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        if is_stdout(path) { Self::default() } else { Self::of_file(path).unwrap_or_default() }
    }

    /// `None` for what is not a regular file, and so cannot be read twice.
    pub(super) fn of_file(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        Some(Self(Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))))
    }
}

/// A file that another command may write before we do.
pub(crate) struct Contested {
    pub file: NewFile,
    pub path: PathBuf,
    /// From before our content was decided. Whatever was there then is older than ours.
    pub seen: Stamp,
    /// Without it, the commit replaces nothing anyway.
    pub force: bool,
}

impl Contested {
    pub fn new(file: NewFile, path: &Path, force: bool) -> Self {
        Self { file, path: path.into(), seen: Stamp::of(path), force }
    }

    pub fn was_written(&self) -> bool {
        self.force && ![self.seen, Stamp::default()].contains(&Stamp::of(&self.path))
    }

    /// Commits, unless the file was written meanwhile and `is_newer`. Says whether it did.
    pub fn commit_unless(mut self, is_newer: impl FnOnce(&Path) -> bool) -> Result<bool> {
        self.file.flush()?;
        let _turn = take_turn(&self.path);
        if self.was_written() && is_newer(&self.path) {
            return Ok(false);
        }
        self.file.commit().map(|()| true)
    }
}
