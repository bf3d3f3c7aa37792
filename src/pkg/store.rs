//! The SQLite file: its schema, its version, and how it is opened and made.

use std::path::{Path, PathBuf};
use std::time::Duration;

use fgauth_core::error::Error;
use fgauth_core::sib1::Anchor;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};
use rustix::fs::{Access as Permission, AtFlags, CWD, accessat};
use zeroize::Zeroizing;

use super::{Failure, Result};
use crate::host::files::{self, Access, NewFile};
use crate::host::turn::Stamp;

pub(super) const FILE_NAME: &str = "ledger.sqlite";
/// Version 2 has stations, each cell's latest key, and checkpoints in parts.
const VERSION: u32 = 2;
/// How often a process that waits for the write lock tries it. SQLite's own pauses grow to 100 ms,
/// and would miss the gaps between a busy service's commits.
const POLL: Duration = Duration::from_millis(1);
/// Ten minutes of that: another process may be checking the whole of a long ledger.
const MAX_POLLS: i32 = 600_000;

/// The names in the `blobs` table.
pub(super) const VAULT: &str = "vault";
pub(super) const ANCHOR: &str = "anchor";
pub(super) const CARD_ANCHOR: &str = "card-anchor";
pub(super) const WITNESS: &str = "witness";

pub(super) const RECORDS_SCHEMA: &str = "
    CREATE TABLE records (n INTEGER PRIMARY KEY, time INTEGER NOT NULL, kind TEXT NOT NULL,
        body TEXT NOT NULL, prev BLOB NOT NULL, mac BLOB NOT NULL) STRICT;";

/// That of version 1, which [`Store::upgrade`] adds to. Nearly every record is a key, so the index
/// that finds the others leaves keys out.
pub(super) const LEDGER_SCHEMA: &str = "
    CREATE INDEX events ON records (kind, n) WHERE kind != 'key';
    CREATE TABLE head (id INTEGER PRIMARY KEY, n INTEGER NOT NULL, time INTEGER NOT NULL,
        mac BLOB NOT NULL, tag BLOB NOT NULL) STRICT;
    CREATE TABLE cells (cell INTEGER PRIMARY KEY, last_seq INTEGER NOT NULL,
        barred INTEGER NOT NULL, in_service INTEGER NOT NULL, warrant TEXT,
        tag BLOB NOT NULL) STRICT;
    CREATE TABLE blobs (name TEXT PRIMARY KEY, content BLOB NOT NULL) STRICT;";

/// What a file is for, as its SQLite application id. A backup has its own, so that it cannot be
/// put to work by copying it, which would issue numbers a second time.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Role {
    Ledger = u32::from_be_bytes(files::LEDGER_ID),
    Backup = u32::from_be_bytes(*b"fgaB"),
    Archive = u32::from_be_bytes(files::ARCHIVE_ID),
}

impl Role {
    fn noun(self) -> &'static str {
        match self {
            Self::Ledger => "a PKG's ledger",
            Self::Backup => "a backup from `pkg backup`",
            Self::Archive => "an archive from `pkg archive`",
        }
    }
}

pub(super) const RESTORE: &str = "run `fgauth pkg check`; if the file is damaged, `fgauth pkg \
                                  restore` a backup into a new directory";

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        let hint = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                "the change was not made; check the disk and its free space, then run it again"
            }
            Some(ErrorCode::DatabaseBusy) => {
                "another process has held it for a long time; run it again"
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                "check that you may write to the PKG's directory and files"
            }
            _ => RESTORE,
        };
        Error::input(format!("the PKG's database failed: {error}")).hint(hint).into()
    }
}

pub(super) struct Store {
    pub db: Connection,
    path: PathBuf,
    /// The file as it was opened, if it is read with no lock.
    unlocked: Option<(PathBuf, Stamp)>,
}

impl Store {
    pub fn open_pkg(dir: &Path) -> Result<Self> {
        let path = dir.join(FILE_NAME);
        if let Err(cause) = path.metadata() {
            return Err(match cause.kind() {
                std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory => {
                    Error::input(format!("{} is not a PKG directory", dir.display()))
                        .hint("check --pkg, or make one with `fgauth pkg setup`")
                }
                _ => Error::io("read", &path, &cause),
            }
            .into());
        }
        Self::open(&path, &[Role::Ledger])
    }

    /// Opens a file that has one of `roles`.
    pub fn open(path: &Path, roles: &[Role]) -> Result<Self> {
        // Closing the file would drop the locks of this process's other connections to it.
        accessat(CWD, path, Permission::READ_OK, AtFlags::EACCESS)
            .map_err(|cause| Error::io("read", path, &cause.into()))?;
        let wanted = roles[0].noun();
        let wrong = |found: Option<Role>| match found {
            Some(found) => {
                Error::input(format!("{} is {}, not {wanted}", path.display(), found.noun()))
            }
            None => Error::input(format!("{} is not {wanted}", path.display())),
        };
        let store = Self::connect(path).map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => wrong(None).hint("check the path").into(),
            _ => Failure::from(error),
        })?;
        let id = store.number("PRAGMA application_id")?;
        match [Role::Ledger, Role::Backup, Role::Archive]
            .into_iter()
            .find(|role| *role as u64 == id)
        {
            Some(role) if roles.contains(&role) => {}
            found @ Some(Role::Backup) => {
                return Err(wrong(found).hint("`fgauth pkg restore` puts a backup to work").into());
            }
            found => return Err(wrong(found).hint("check the path").into()),
        }
        match store.number("PRAGMA user_version")? {
            version if (1..=VERSION.into()).contains(&version) => Ok(store),
            version => Err(Error::input(format!(
                "{} has format version {version}, and this fgauth reads up to {VERSION}",
                path.display()
            ))
            .hint("use a newer fgauth")
            .into()),
        }
    }

    /// Another connection to the same file.
    pub fn reopen(&self) -> Result<Self> {
        Ok(Self::connect(&self.path)?)
    }

    /// Whether it has the newest format version.
    pub fn is_current(&self) -> Result<bool> {
        Ok(self.number("PRAGMA user_version")? == u64::from(VERSION))
    }

    pub fn mark_current(&self) -> Result<()> {
        Ok(self.db.pragma_update(None, "user_version", VERSION)?)
    }

    /// Adds to the schema of version 1, within the caller's transaction.
    pub fn upgrade(&self) -> Result<()> {
        self.db.execute_batch("ALTER TABLE cells ADD COLUMN latest TEXT")?;
        self.db.execute_batch(super::stations::SCHEMA)?;
        self.mark_current()
    }

    /// Waits long enough for a process that wants the write lock to take it.
    pub fn give_way() {
        std::thread::sleep(3 * POLL);
    }

    fn connect(path: &Path) -> rusqlite::Result<Self> {
        let (mut db, unlocked) = match without_locks(path) {
            Some(uri) => {
                let stamp = Stamp::of(path);
                let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
                let db = Connection::open_with_flags(uri, flags)?;
                // This keeps the index of a write-ahead log in memory, and not in a file.
                db.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
                (db, Some((path.into(), stamp)))
            }
            None => {
                let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
                (Connection::open_with_flags(literal(path), flags)?, None)
            }
        };
        db.busy_handler(Some(wait_for_lock))?;
        db.set_prepared_statement_cache_capacity(64);
        db.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA \
             trusted_schema = OFF; PRAGMA journal_size_limit = 67108864;",
        )?;
        Ok(Self { db, path: path.into(), unlocked })
    }

    /// Opens the draft of `file`, to be filled and then [`Self::finish`]ed.
    pub fn draft(file: &NewFile) -> Result<Self> {
        let store = Self::connect(draft_path(file)?)?;
        // A draft that is not finished is thrown away, so it needs no journal.
        store.db.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;")?;
        Ok(store)
    }

    /// Closes the draft of `file`, and gives it its name.
    pub fn finish(self, role: Role, file: NewFile) -> Result<()> {
        self.close(role)?;
        Ok(file.commit()?)
    }

    /// Marks a draft with its role, and closes it.
    pub fn close(self, role: Role) -> Result<()> {
        self.db.pragma_update(None, "application_id", role as u32)?;
        if role == Role::Ledger {
            // So that a backup or an audit never holds up the issue of keys.
            self.db.pragma_update(None, "journal_mode", "WAL")?;
        }
        Ok(self.db.close().map_err(|(_, error)| error)?)
    }

    /// Copies a consistent snapshot into the draft of `file`, and opens that.
    pub fn copy_to(&self, file: &NewFile) -> Result<Self> {
        let path = literal(draft_path(file)?);
        self.db.execute("VACUUM INTO CAST(? AS TEXT)", [path.as_os_str().as_encoded_bytes()])?;
        self.check_unchanged()?;
        Self::draft(file)
    }

    /// Fails if what was read with no lock may be a mixture of two states.
    pub fn check_unchanged(&self) -> Result<()> {
        match &self.unlocked {
            Some((path, stamp)) if Stamp::of(path) != *stamp => {
                let error = Error::input(format!("{} changed while it was read", path.display()));
                Err(error.hint("run it again, or as a user who may write there").into())
            }
            _ => Ok(()),
        }
    }

    /// Holds one view of the file until it is dropped.
    pub fn read(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Deferred)?)
    }

    /// Takes the write lock. Dropping it undoes the change.
    pub fn write(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?)
    }

    /// Moves the write-ahead log into the main file, and empties it. Says whether it could.
    pub fn checkpoint(&mut self) -> Result<bool> {
        // While it waits for a reader, no key can be issued.
        self.db.busy_timeout(Duration::from_secs(1))?;
        let busy = self.number("PRAGMA wal_checkpoint(TRUNCATE)");
        self.db.busy_handler(Some(wait_for_lock))?;
        Ok(busy? == 0)
    }

    pub fn number(&self, query: &str) -> Result<u64> {
        Ok(self.db.prepare_cached(query)?.query_row([], |row| row.get::<_, i64>(0))? as u64)
    }

    pub fn last_record(&self) -> Result<u64> {
        self.number("SELECT coalesce(max(n), 0) FROM records")
    }

    pub fn blob(&self, name: &str) -> Result<Zeroizing<Vec<u8>>> {
        Ok(Zeroizing::new(self.db.query_row(
            "SELECT content FROM blobs WHERE name = ?",
            [name],
            |row| row.get(0),
        )?))
    }

    pub fn put_blob(&self, name: &str, content: &[u8]) -> Result<()> {
        self.db.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?)", (name, content))?;
        Ok(())
    }

    pub fn anchor(&self, name: &str) -> Result<Anchor> {
        Anchor::parse(&self.blob(name)?)
            .map_err(|error| error.about("the PKG's own anchor").hint(RESTORE).into())
    }
}

fn wait_for_lock(polls: i32) -> bool {
    std::thread::sleep(POLL);
    polls < MAX_POLLS
}

/// A path that SQLite cannot mistake for a `file:` URI or for `:memory:`.
fn literal(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}

/// The URI to read a file by, if we may not write the two files that SQLite keeps beside it while
/// it is in use, and they are not there to be read.
fn without_locks(path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let may_write = |path| accessat(CWD, path, Permission::WRITE_OK, AtFlags::EACCESS).is_ok();
    if may_write(path.as_path()) && may_write(path.parent()?) {
        return None;
    }
    let beside = |suffix| {
        let mut name = path.clone().into_os_string();
        name.push(suffix);
        Path::new(&name).exists()
    };
    let option = match (beside("-wal"), beside("-shm")) {
        (true, true) => return None,
        // The log holds commits, which `immutable` would ignore.
        (true, false) => "vfs=unix-none",
        (false, _) => "immutable=1",
    };
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    Some(format!("file:{}?{option}", bytes.map(|byte| format!("%{byte:02x}")).collect::<String>()))
}

fn draft_path(file: &NewFile) -> Result<&Path, Error> {
    file.draft_path().ok_or(
        Error::input("a database cannot be written to a pipe or a device").hint("name a file"),
    )
}

/// No flag replaces a PKG, since its keys would be lost.
pub(super) fn check_vacant(dir: &Path) -> Result<()> {
    // A log left behind by a deleted ledger would be replayed into the new one.
    if [FILE_NAME, &format!("{FILE_NAME}-wal")].iter().any(|name| dir.join(name).exists()) {
        return Err(Error::input(format!("{} already holds a PKG", dir.display()))
            .hint("choose another directory; a PKG is never replaced")
            .into());
    }
    Ok(())
}

/// The ledger file of a new PKG in `dir`.
pub(super) fn new_ledger(dir: &Path) -> Result<NewFile> {
    check_vacant(dir)?;
    files::create_dir(dir, Access::Secret)?;
    Ok(NewFile::create(&dir.join(FILE_NAME), Access::Secret, false)?)
}
