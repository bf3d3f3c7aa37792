//! A monitor's state directory.
//!
//! | File | Holds |
//! |---|---|
//! | `monitor.toml` | which lists are in force, the retirements, and the keys and cells heard |
//! | `list-HASH.toml` | a list in force, as its PKG signed it |
//! | `lock` | nothing |
//!
//! A list is written before `monitor.toml` names it, and removed once that no longer does. So a
//! crash leaves at most a list too many, and whatever is missing or altered is damage.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use fgauth_core::document::{Format, Hex};
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::secret::sha256;
use fgauth_core::sib1::trust::{Authority, RevocationList};
use fgauth_core::sib1::verifier::KeySeen;
use serde::Deserialize;

use super::roll::{Name, Signed};
use crate::Timestamp;
use crate::host::files::{self, Access, NewFile};
use crate::service::trust::{Enforced, NewList};

const MONITOR: Format = Format { name: "monitor", version: 1, made_by: "sib1 monitor" };
const MONITOR_FILE: &str = "monitor.toml";
const LOCK_FILE: &str = "lock";
const LIST_PREFIX: &str = "list-";
const END: &str = "[end]";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Stored {
    #[serde(default)]
    list: Vec<StoredList>,
    #[serde(default)]
    retired: Vec<StoredRetirement>,
    #[serde(default)]
    key: Vec<KeySeen>,
    #[serde(default)]
    heard: Vec<StoredCell>,
    #[serde(default)]
    signed: Vec<StoredSigner>,
    end: End,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredList {
    authority: Authority,
    number: u64,
    file: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct StoredRetirement {
    authority: Authority,
    key_id: u8,
    /// None for a key that an anchor for a card left out.
    since: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCell {
    plmn: Option<Plmn>,
    cell: CellId,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSigner {
    plmn: Plmn,
    cell: CellId,
    expiry: Timestamp,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct End {
    sha256: Hex<32>,
}

/// What one run leaves to the next.
#[derive(Default)]
pub(super) struct Kept {
    pub enforced: Enforced,
    pub keys: Vec<KeySeen>,
    pub heard: BTreeSet<Name>,
    pub signed: Signed,
}

/// The directory, which is ours alone until this is dropped.
pub(super) struct State {
    dir: PathBuf,
    /// The lists in force that have yet to be written.
    unwritten: Vec<NewList>,
    _lock: File,
}

/// Of the lines before [`END`] that are not empty, whatever they end with.
fn checksum(text: &str) -> Hex<32> {
    let lines = text.lines().take_while(|line| *line != END).filter(|line| !line.is_empty());
    Hex(sha256(&lines.flat_map(|line| [line.as_bytes(), b"\n"]).collect::<Vec<_>>()))
}

fn file_name(list: &RevocationList) -> String {
    format!("{LIST_PREFIX}{}.toml", Hex::<8>(sha256(&[list.signature()])))
}

impl State {
    pub fn open(dir: &Path) -> Result<(Self, Kept)> {
        files::create_dir(dir, Access::Secret)?;
        let path = dir.join(LOCK_FILE);
        let lock = crate::service::lock_file(&path)?;
        lock.try_lock().map_err(|failure| match failure {
            TryLockError::Error(cause) => Error::io("lock", &path, &cause),
            TryLockError::WouldBlock => {
                Error::input(format!("{} is in use by another monitor", dir.display()))
                    .hint("stop that one, or give each monitor its own --state")
            }
        })?;
        let state = Self { dir: dir.into(), unwritten: Vec::new(), _lock: lock };
        let kept = state.load()?;
        crate::service::sweep(dir, |_| true);
        Ok((state, kept))
    }

    /// Whether a file of that name could take the place of one of the state's.
    pub fn is_own(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_here = path.with_file_name(".").canonicalize().ok() == self.dir.canonicalize().ok();
        is_here && ([MONITOR_FILE, LOCK_FILE].contains(&&*name) || name.starts_with(LIST_PREFIX))
    }

    fn list_files(&self) -> Result<Vec<PathBuf>> {
        let is_list = |name: &str| {
            let hash = name.strip_prefix(LIST_PREFIX).and_then(|name| name.strip_suffix(".toml"));
            hash.is_some_and(|hash| hash.len() == 16 && hex::decode(hash).is_ok())
        };
        let mut paths = files::list(&self.dir)?;
        paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_list));
        Ok(paths)
    }

    fn damaged(&self, error: Error, path: &Path) -> Error {
        error.about(format_args!("the state in {} is damaged", path.display())).hint(format!(
            "restore {} from a backup; or remove it, once you are sure that --revocations and \
             --trust name the newest files",
            self.dir.display()
        ))
    }

    fn load(&self) -> Result<Kept> {
        let (path, list_files) = (self.dir.join(MONITOR_FILE), self.list_files()?);
        if !path.try_exists().map_err(|cause| Error::io("read", &path, &cause))? {
            if !list_files.is_empty() {
                return Err(
                    self.damaged(Error::input(format!("it has no {MONITOR_FILE}")), &self.dir)
                );
            }
            self.write(&Kept::default())?;
            return Ok(Kept::default());
        }
        let stored = self.read_stored(&path)?;
        let mut kept = Kept { keys: stored.key, ..Kept::default() };
        let Enforced { lists, retirements } = &mut kept.enforced;
        for path in list_files {
            let list = RevocationList::parse_for_lookup(&files::read(&path, files::LARGE)?);
            lists.push(list.map_err(|error| self.damaged(error, &path))?);
            if !lists.last().is_some_and(|list| path.ends_with(file_name(list))) {
                return Err(self.damaged(Error::input("another list has taken its place"), &path));
            }
        }
        for StoredList { authority, number, file } in stored.list {
            if !lists.iter().any(|list| file_name(list) == file) {
                let pkg = authority.fingerprint();
                let error =
                    Error::input(format!("{file}, which is list {number} of {pkg}, is gone"));
                return Err(self.damaged(error, &self.dir));
            }
        }
        let all = lists.clone();
        lists.retain(|list| !all.iter().any(|other| other.outranks(list)));
        for StoredRetirement { authority, key_id, since } in stored.retired {
            match since {
                Some(since) => retirements.retired.extend([((authority, key_id), since)]),
                None => retirements.left_out.extend([(authority, key_id)]),
            }
        }
        kept.heard = stored.heard.iter().map(|heard| (heard.plmn, heard.cell)).collect();
        kept.signed = stored.signed.iter().map(|it| ((it.plmn, it.cell), it.expiry)).collect();
        Ok(kept)
    }

    fn read_stored(&self, path: &Path) -> Result<Stored> {
        let file = files::read(path, files::LARGE)?;
        let text = MONITOR.decode(&file).map_err(|error| self.damaged(error, path))?;
        // A whole file of a newer version is no damage, and its error says what to do.
        let is_whole = text.contains(&checksum(&text).to_string());
        match MONITOR.parse::<Stored>(&text) {
            Ok(stored) if stored.end.sha256 == checksum(&text) => Ok(stored),
            Ok(_) => Err(self.damaged(Error::input("its checksum is wrong"), path)),
            Err(error) if is_whole => Err(error.about(path.display())),
            Err(error) => Err(self.damaged(error, path)),
        }
    }

    /// Takes lists that have come into force, for the next [`Self::save`].
    pub fn add_lists(&mut self, lists: Vec<NewList>) {
        for new in lists {
            self.unwritten.retain(|earlier| !new.list.outranks(&earlier.list));
            self.unwritten.push(new);
        }
    }

    pub fn save(&mut self, kept: &Kept) -> Result<()> {
        while let Some(NewList { list, text }) = self.unwritten.last() {
            NewFile::create(&self.dir.join(file_name(list)), Access::Public, true)?.finish(text)?;
            self.unwritten.pop();
        }
        self.write(kept)?;
        for path in self.list_files()? {
            if !kept.enforced.lists.iter().any(|list| path.ends_with(file_name(list))) {
                fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?;
            }
        }
        Ok(())
    }

    fn write(&self, Kept { enforced, keys, heard, signed }: &Kept) -> Result<()> {
        let mut writer = MONITOR.writer("What a monitor has enforced and heard. Do not edit it.");
        for list in &enforced.lists {
            writer.entry("list").text("authority", list.authority).bare("number", list.number);
            writer.text("file", file_name(list));
        }
        let retired = enforced.retirements.retired.iter().map(|(key, since)| (key, Some(since)));
        let left_out = enforced.retirements.left_out.iter().map(|key| (key, None));
        for ((authority, key_id), since) in retired.chain(left_out) {
            writer.entry("retired").text("authority", authority).bare("key-id", key_id);
            writer.optional("since", since);
        }
        for key in keys {
            writer.entry("key").bare("interface", key.interface).text("authority", key.authority);
            writer.text("cell", key.cell).bare("seq", key.seq);
            writer.text("since", key.since).text("expiry", key.expiry);
        }
        for (plmn, cell) in heard {
            writer.entry("heard").optional("plmn", *plmn).text("cell", cell);
        }
        for ((plmn, cell), expiry) in signed {
            writer.entry("signed").text("plmn", plmn).text("cell", cell).text("expiry", expiry);
        }
        let text = writer.finish();
        let text = format!("{}\n{END}\nsha256 = \"{}\"\n", *text, checksum(&text));
        NewFile::create(&self.dir.join(MONITOR_FILE), Access::Public, true)?.finish(text.as_bytes())
    }
}
