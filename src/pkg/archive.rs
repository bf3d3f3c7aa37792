//! Moving old records out of the ledger, into a file that can still be checked.

use std::path::Path;

use fgauth_core::error::Error;

use super::audit::{Audit, RunDigest};
use super::checkpoint::{Checkpoint, Part, is_moved};
use super::event::Event;
use super::ledger::{Record, all_records};
use super::store::{self, Role, Store};
use super::{Result, Unlocked};
use crate::Timestamp;
use crate::host::turn::Contested;

/// The most rows that one transaction writes or deletes, since no key is issued meanwhile. Unit
/// tests take few, so that a small ledger has many steps.
const ROWS_AT_ONCE: usize = if cfg!(test) { 3 } else { 2000 };
/// The archive is synced this often, as one sync of it all would hold up those of the ledger.
const RECORDS_BETWEEN_SYNCS: u64 = 50_000;

/// Record numbers, as runs of at most [`ROWS_AT_ONCE`].
#[derive(Default)]
struct Runs(Vec<(i64, i64)>);

impl Runs {
    fn add(&mut self, n: i64) {
        match self.0.last_mut() {
            Some((first, last)) if *last + 1 == n && n - *first < ROWS_AT_ONCE as i64 => *last = n,
            _ => self.0.push((n, n)),
        }
    }
}

/// A snapshot of the ledger, sorted into what stays and what an archive's draft now holds.
struct Sorted {
    /// The snapshot's last record, and that of its checkpoint.
    through: i64,
    checkpoint: i64,
    before: Timestamp,
    audit: Audit,
    kept: RunDigest,
    moved: RunDigest,
    records: u64,
    keys: u64,
    /// Old lists are part of the state, so they go all at once.
    lists: Runs,
    others: Runs,
    /// What an earlier run archived, and was stopped before it could delete.
    leftovers: Runs,
}

/// Hands `visit` each record of an archive, in order and unchecked.
pub(crate) fn read_archive(path: &Path, visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    all_records(&Store::open(path, &[Role::Archive])?, visit)
}

fn check_unwritten(to: &Contested) -> Result<()> {
    if to.was_written() {
        let error = Error::input(format!("{} was written meanwhile", to.path.display()));
        return Err(error.hint("nothing was moved; choose another name").into());
    }
    Ok(())
}

impl Unlocked {
    /// Moves the records of keys that expired before `before` into `to`, and counts them. If
    /// there are none, no file is written.
    ///
    /// All that takes long is done without the write lock.
    pub fn archive(&self, to: Contested, before: Timestamp, now: Timestamp) -> Result<u64> {
        let archive = Store::draft(&to.file)?;
        archive.db.execute_batch(store::RECORDS_SCHEMA)?;
        archive.db.execute_batch("PRAGMA synchronous = FULL")?;
        archive.mark_current()?;
        // A ledger of version 1 is upgraded before the snapshot is taken.
        self.begin(now)?.commit()?;
        loop {
            let mut sorted = self.sort(&archive, before.min(now))?;
            self.delete(&sorted.leftovers)?;
            check_unwritten(&to)?;
            if sorted.keys == 0 {
                return Ok(0);
            }
            let part = self.record_parts(&mut sorted, now)?;
            let mut ledger = self.begin(now)?;
            // Another run names its archive under the lock that we now hold.
            check_unwritten(&to)?;
            if Checkpoint::newest_record(&self.store)? != sorted.checkpoint {
                // That run has moved some of the same records.
                ledger.commit()?;
                archive.db.execute_batch("DELETE FROM records")?;
                continue;
            }
            if !sorted.lists.0.is_empty() {
                sorted.lists.0.iter().try_for_each(|run| self.delete_run(*run))?;
                ledger.reload()?;
            }
            // This record stands in both files, and ties them together.
            let (records, digest) = (sorted.records, sorted.moved.value());
            ledger.append(&Event::Archive { records, digest })?.insert(&archive)?;
            let (digest, expired_before) = (sorted.kept.value(), Some(sorted.before));
            ledger.append(&Event::Checkpoint { digest, expired_before, part })?;

            // The archive is on disk before the ledger lets go of anything.
            archive.finish(Role::Archive, to.file)?;
            ledger.commit()?;
            return self.delete(&sorted.others).map(|()| sorted.keys);
        }
    }

    /// Checks a snapshot, and copies the records that are to be moved into `archive`.
    fn sort(&self, archive: &Store, before: Timestamp) -> Result<Sorted> {
        let _snapshot = self.store.read()?;
        let audit = self.require_intact()?;
        let earlier = Checkpoint::newest(&self.store, &self.chain)?;
        let last_list = audit.state.last_list.map(|(number, _)| number);
        let mut sorted = Sorted {
            through: audit.head.0,
            checkpoint: earlier.as_ref().map_or(0, |earlier| earlier.n),
            before,
            audit,
            kept: RunDigest::new(),
            moved: RunDigest::new(),
            records: 0,
            keys: 0,
            lists: Runs::default(),
            others: Runs::default(),
            leftovers: Runs::default(),
        };
        let filling = archive.write()?;
        all_records(&self.store, |record| {
            match record.event()? {
                event if earlier.as_ref().is_some_and(|it| it.has_moved(record.n, &event)) => {
                    sorted.leftovers.add(record.n);
                    return Ok(());
                }
                event if is_moved(&event, before) => {
                    sorted.keys += u64::from(matches!(event, Event::Key { .. }));
                    sorted.others.add(record.n);
                }
                Event::Revocations { number, next_update, .. }
                    if Some(number) != last_list && next_update < before =>
                {
                    sorted.lists.add(record.n)
                }
                _ => {
                    sorted.kept.add(&record);
                    return Ok(());
                }
            }
            sorted.moved.add(&record);
            sorted.records += 1;
            if sorted.records.is_multiple_of(RECORDS_BETWEEN_SYNCS) {
                archive.db.execute_batch("COMMIT; BEGIN")?;
            }
            record.insert(archive)
        })?;
        filling.commit()?;
        Ok(sorted)
    }

    /// Records what the snapshot adds up to, but for the last part, which it gives.
    fn record_parts(&self, sorted: &mut Sorted, now: Timestamp) -> Result<Part> {
        let Audit { cells, requests, .. } = &mut sorted.audit;
        loop {
            let some_requests = std::iter::from_fn(|| requests.pop_first()).take(ROWS_AT_ONCE);
            let part = Part {
                through: Some(sorted.through),
                cells: std::iter::from_fn(|| cells.pop_first()).take(ROWS_AT_ONCE).collect(),
                requests: Some(some_requests.map(|((cell, seq), id)| (cell, seq, id)).collect()),
            };
            if cells.is_empty() && requests.is_empty() {
                return Ok(part);
            }
            let mut ledger = self.begin(now)?;
            ledger.append(&Event::CheckpointPart(part))?;
            ledger.commit()?;
            Store::give_way();
        }
    }

    /// Deletes records that the checkpoint stands in for, and lets others write in between.
    fn delete(&self, runs: &Runs) -> Result<()> {
        let mut runs = runs.0.iter().peekable();
        while runs.peek().is_some() {
            let (change, mut rows) = (self.store.write()?, 0);
            while let Some(&(first, last)) = runs.next_if(|_| rows < ROWS_AT_ONCE) {
                self.delete_run((first, last))?;
                rows += (first..=last).count();
            }
            change.commit()?;
            Store::give_way();
        }
        Ok(())
    }

    fn delete_run(&self, run: (i64, i64)) -> Result<()> {
        let delete = "DELETE FROM records WHERE n BETWEEN ? AND ?";
        self.store.db.prepare_cached(delete)?.execute(run)?;
        Ok(())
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
