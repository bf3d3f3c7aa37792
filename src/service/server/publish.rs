//! The published anchor and revocation list.

use std::path::{Path, PathBuf};

use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::trust::RevocationList;

use super::{Event, Shared, lock};
use crate::Timestamp;
use crate::host::files::{self, Access, NewFile};
use crate::host::handover::keep_access;
use crate::host::turn::{Contested, Stamp};
use crate::pkg::{Edition, Publication};

pub(super) struct Publisher {
    anchor: PathBuf,
    list: PathBuf,
    /// The last that was signed. If it cannot be written, it is tried again and not signed again.
    signed: Option<Publication>,
    /// The two files as we left them, once they hold `signed`.
    written: Option<[Stamp; 2]>,
    /// The number and next-update of the last list that we wrote.
    pub last: Option<(u64, Timestamp)>,
}

impl Publisher {
    pub fn new(dir: &Path) -> Self {
        let (anchor, list) = (dir.join("anchor.toml"), dir.join("revocations.toml"));
        Self { anchor, list, signed: None, written: None, last: None }
    }

    fn stamps(&self) -> [Stamp; 2] {
        [Stamp::of(&self.anchor), Stamp::of(&self.list)]
    }

    /// Brings the files up to date, if they are not.
    pub fn refresh(&mut self, shared: &Shared) -> Result<()> {
        let (edition, now) = (lock(&shared.directory).edition()?, (shared.clock)());
        if !self.signed.as_ref().is_some_and(|signed| is_current(signed, edition, now)) {
            (self.signed, self.written) = (Some(shared.queue.publication()?), None);
        }
        let Some(Publication { anchor, list, .. }) = &self.signed else { return Ok(()) };
        if self.written == Some(self.stamps()) {
            return Ok(());
        }
        files::create_dir(files::parent(&self.list), Access::Public)?;
        // A failure of the one must not hold back the other.
        let anchor_written = replace(&self.anchor, &anchor.to_text(), |file| {
            Anchor::parse(file).is_ok_and(|theirs| {
                theirs.authority == anchor.authority && progress(&theirs) > progress(anchor)
            })
        });
        replace(&self.list, &list.to_text(), |file| {
            RevocationList::parse(file).is_ok_and(|theirs| {
                theirs.authority == list.authority && theirs.number > list.number
            })
        })?;
        let (number, next_update) = (list.number, list.next_update);
        if self.last.replace((number, next_update)) != self.last {
            shared.tell(Event::Published { number, entries: list.revoked.count(), next_update });
        }
        anchor_written?;
        self.written = Some(self.stamps());
        Ok(())
    }
}

fn is_current(signed: &Publication, edition: Edition, now: Timestamp) -> bool {
    let RevocationList { issued, next_update, .. } = signed.list;
    // A list from the future is one from before the clock was set back.
    let first_half = issued..issued + next_update.since(issued) / 2;
    signed.edition == edition && first_half.contains(&now)
}

/// Anchors have no number, but key ids only rise and retirements only gather.
fn progress(anchor: &Anchor) -> (Option<u8>, usize) {
    let retired = anchor.keys.iter().filter(|key| key.retired.is_some());
    (anchor.keys.iter().map(|key| key.id).max(), retired.count())
}

/// Puts `text` into the file in one step, unless it is there already or the file `is_newer`.
fn replace(path: &Path, text: &str, is_newer: impl FnOnce(&[u8]) -> bool) -> Result<()> {
    if files::read(path, files::LARGE).is_ok_and(|held| *held == text.as_bytes()) {
        return Ok(());
    }
    let mut file = NewFile::create(path, Access::Public, true)?;
    file.write(text.as_bytes())?;
    // A revocation has to go out even if the file cannot keep its owner.
    let _ = keep_access(&file, path);
    let ours = Contested { seen: Stamp::default(), ..Contested::new(file, path, true) };
    if ours
        .commit_unless(|path| files::read(path, files::LARGE).is_ok_and(|held| is_newer(&held)))?
    {
        return Ok(());
    }
    Err(Error::input(format!("{} is newer than what this ledger gives, and stays", path.display()))
        .hint(
            "if the PKG is a copy or was restored, run `fgauth pkg restore` with the newest list",
        ))
}
