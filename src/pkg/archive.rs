//! Moving old records out of the ledger, into a file that can still be checked.

use std::path::Path;

use fgauth_core::error::Error;

use super::audit::{Audit, RunDigest};
use super::event::Event;
use super::ledger::{Record, all_records};
use super::store::{self, Role, Store};
use super::{Result, Unlocked};
use crate::Timestamp;
use crate::host::turn::Contested;

/// Hands `visit` each record of an archive, in order and unchecked.
pub(crate) fn read_archive(path: &Path, visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    all_records(&Store::open(path, &[Role::Archive])?, visit)
}

impl Unlocked {
    /// Moves the records of keys that expired before `before` into `to`, and counts them. If
    /// there are none, no file is written.
    ///
    /// Keys under a warrant stay, so that its audit is always whole.
    pub fn archive(&self, to: Contested, before: Timestamp, now: Timestamp) -> Result<u64> {
        let archive = Store::draft(&to.file)?;
        archive.db.execute_batch(store::RECORDS_SCHEMA)?;
        let filling = archive.write()?;
        let mut ledger = self.begin(now)?;
        // Another run makes its archive under the lock that we now hold.
        if to.was_written() {
            let error = Error::input(format!("{} was written meanwhile", to.path.display()));
            return Err(error.hint("nothing was moved; choose another name").into());
        }
        let Audit { cells, requests, .. } = self.require_intact()?;
        let last_list = ledger.state.last_list.map(|(number, _)| number);

        let (mut moved, mut kept) = (RunDigest::new(), RunDigest::new());
        // Runs of record numbers, which are few since keys come in batches.
        let (mut runs, mut records, mut keys) = (Vec::<(i64, i64)>::new(), 0, 0);
        all_records(&self.store, |record| {
            match record.event()? {
                Event::Key { expiry, warrant: None, .. } if expiry < before.min(now) => keys += 1,
                Event::Revocations { number, next_update, .. }
                    if Some(number) != last_list && next_update < before.min(now) => {}
                Event::Checkpoint { .. } => {}
                _ => {
                    kept.add(&record);
                    return Ok(());
                }
            }
            moved.add(&record);
            records += 1;
            match runs.last_mut() {
                Some((_, last)) if *last + 1 == record.n => *last = record.n,
                _ => runs.push((record.n, record.n)),
            }
            record.insert(&archive)
        })?;
        if keys == 0 {
            return Ok(0);
        }
        for run in runs {
            self.store
                .db
                .prepare_cached("DELETE FROM records WHERE n BETWEEN ? AND ?")?
                .execute(run)?;
        }
        ledger.reload()?;
        // This record stands in both files, and ties them together.
        let closing = ledger.append(&Event::Archive { records, digest: moved.value() })?;
        closing.insert(&archive)?;
        kept.add(&closing);
        ledger.append(&Event::Checkpoint {
            digest: kept.value(),
            cells: cells.into_iter().collect(),
            requests: Some(requests.into_iter().map(|((cell, seq), id)| (cell, seq, id)).collect()),
        })?;

        // The archive is on disk before the ledger lets go of anything.
        filling.commit()?;
        archive.finish(Role::Archive, to.file)?;
        ledger.commit().map(|()| keys)
    }

    /// What is wrong with an archive of this PKG, if anything is.
    pub fn check_archive(&self, path: &Path) -> Result<Option<String>> {
        let (mut moved, mut closing, mut edited) = (RunDigest::new(), None::<Record>, None);
        read_archive(path, |record| {
            edited = edited.or((!record.is_authentic(&self.chain)).then_some(record.n));
            closing.replace(record).inspect(|earlier| moved.add(earlier));
            Ok(())
        })?;
        if let Some(n) = edited {
            return Ok(Some(format!("record {n} was edited or moved, or is another PKG's")));
        }
        let whole = |closing: &Record| matches!(closing.event(), Ok(Event::Archive { digest, .. }) if digest == moved.value());
        let Some(closing) = closing.filter(whole) else {
            return Ok(Some("records were removed or added".into()));
        };
        let known = self
            .store
            .db
            .prepare("SELECT 1 FROM records WHERE n = ? AND mac = ?")?
            .exists((closing.n, closing.mac))?;
        Ok((!known).then(|| {
            "the ledger does not know this archive: its making was cut short, or the ledger is \
             older"
                .into()
        }))
    }
}
