//! `pkg check`: is the ledger as it was written, and do the keys match it?

use std::collections::BTreeMap;

use fgauth_core::document::Hex;
use fgauth_core::e2ibs::MasterKey;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::Anchor;
use ring::digest::{Context, SHA256};

use super::answered::{self, Answered};
use super::cells::Cell;
use super::checkpoint::{Checkpoint, Part};
use super::event::Event;
use super::ledger::{Head, Record, all_records};
use super::stations::{Fleet, Roster};
use super::{Failure, Result, State, Unlocked, store};

const MAX_PROBLEMS: usize = 20;

#[derive(Default)]
pub(crate) struct Audit {
    /// The first few things that are wrong.
    pub problems: Vec<String>,
    /// How many records the ledger holds.
    pub records: u64,
    /// The last record's number and MAC. Kept elsewhere, they show a rollback of the whole file.
    pub head: (i64, String),
    pub state: State,
    /// What the records add up to.
    pub(super) cells: BTreeMap<CellId, Cell>,
    pub(super) requests: Answered,
    fleet: Fleet,
}

/// A hash of a run of records, which fixes their number and order.
#[derive(Clone)]
pub(super) struct RunDigest(Context);

impl RunDigest {
    pub fn new() -> Self {
        Self(Context::new(&SHA256))
    }

    pub fn add(&mut self, record: &Record) {
        self.0.update(&record.mac);
    }

    pub fn value(&self) -> Hex<32> {
        Hex(self.0.clone().finish().as_ref().try_into().expect("SHA-256 has 32 bytes"))
    }
}

impl Audit {
    pub(super) fn problem(&mut self, text: String) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(text);
        }
    }

    fn replay(&mut self, record: &Record, event: &Event) {
        if let Event::Key { cell, seq, .. } = event
            && self.cells.get(cell).map_or(0, |cell| cell.last_seq).max(self.state.seq_floor)
                >= *seq
        {
            self.problem(format!(
                "record {} issues sequence number {seq} of cell {cell}, which was spent",
                record.n
            ));
        }
        for id in event.cells() {
            self.cells.entry(*id).or_default().apply(record.time, event);
        }
        self.fleet.replay(record.n, event);
        if let Some((cell, seq, request)) = answered::by(event) {
            answered::replay(&mut self.requests, cell, seq, request);
        }
        self.state.apply(record, event);
    }

    fn take_in(&mut self, Part { cells, requests, .. }: Part) {
        self.cells.extend(cells);
        self.requests
            .extend(requests.into_iter().flatten().map(|(cell, seq, id)| ((cell, seq), id)));
    }
}

impl Unlocked {
    pub fn check(&self) -> Result<Audit> {
        let _snapshot = self.store.read()?;
        let mut audit = self.check_ledger()?;
        if audit.problems.is_empty() {
            self.check_keys(&mut audit)?;
        }
        self.store.check_unchanged()?;
        Ok(audit)
    }

    /// Checks the file, the chain, the head and the tables, within the caller's transaction.
    pub(super) fn check_ledger(&self) -> Result<Audit> {
        let mut audit = Audit::default();
        let verdict: String =
            self.store.db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            audit.problem(format!("the file is damaged: {verdict}"));
            return Ok(audit);
        }
        // Up to the checkpoint, archiving has left gaps, and its digest vouches for what remains.
        let mut checkpoint = Checkpoint::newest(&self.store, &self.chain)?;
        let through = checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.through);
        let (mut last, mut kept) = (Head::EMPTY, RunDigest::new());
        all_records(&self.store, |record| {
            let n = record.n;
            if let Some(checkpoint) = checkpoint.take_if(|_| n > through) {
                self.resume_from(checkpoint, &kept, &mut audit)?;
            }
            if n > through && n != last.n.max(through) + 1 {
                audit.problem(format!("records are missing between {} and {n}", last.n));
            }
            if !record.is_authentic(&self.chain) {
                audit.problem(format!("record {n} was edited, moved or forged"));
                kept.add(&record);
            } else {
                if n == last.n + 1 && record.prev != last.mac {
                    audit.problem(format!("record {n} does not follow from record {}", last.n));
                }
                let event = record.event()?;
                if !checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.has_moved(n, &event)) {
                    audit.replay(&record, &event);
                    kept.add(&record);
                }
            }
            audit.records += 1;
            last = Head::of(&record);
            Ok(())
        })?;
        audit.head = (last.n, hex::encode(last.mac));
        match Head::load(&self.store, &self.chain)? {
            Some(head) if head == last => {}
            Some(head) => audit.problem(format!(
                "the ledger should end with record {}, and ends with another, {}",
                head.n, last.n
            )),
            None => audit.problem("the mark of the last record was edited or removed".into()),
        }
        // A broken chain would only be reported again here, cell by cell.
        if audit.problems.is_empty() {
            self.check_cells(&mut audit)?;
            self.check_stations(&mut audit)?;
        }
        // With no witness, the next change makes the table anew.
        if audit.problems.is_empty()
            && last.is_witnessed(&self.store, &self.chain, &audit.state)?
            && !answered::matches(&self.store, &audit.requests)?
        {
            audit.problem("the answered requests are not those that the records name".into());
        }
        Ok(audit)
    }

    /// Puts what a checkpoint says in place of what the records that were `kept` add up to.
    fn resume_from(
        &self,
        checkpoint: Checkpoint,
        kept: &RunDigest,
        audit: &mut Audit,
    ) -> Result<()> {
        if checkpoint.digest != kept.value() {
            audit.problem(format!(
                "records before {} were removed or added since they were archived",
                checkpoint.n
            ));
        }
        let replayed = std::mem::take(&mut audit.cells);
        if checkpoint.last_part.requests.is_some() {
            audit.requests.clear();
        }
        checkpoint.earlier_parts(&self.store, &self.chain, |part| audit.take_in(part))?;
        audit.take_in(checkpoint.last_part);
        // One of format version 1 lacks each cell's latest key, whose record may have been kept.
        for (id, Cell { latest, .. }) in replayed {
            if let Some(cell) = audit.cells.get_mut(&id).filter(|cell| cell.latest.is_none()) {
                cell.latest = latest.filter(|key| key.seq == cell.last_seq);
            }
        }
        Ok(())
    }

    fn check_stations(&self, audit: &mut Audit) -> Result<()> {
        let roster = Roster { store: &self.store, key: Some(&self.chain) };
        if self.store.is_current()? && !audit.fleet.matches(roster).unwrap_or(false) {
            audit.problem("the state of the stations is not what the records add up to".into());
        }
        Ok(())
    }

    fn check_cells(&self, audit: &mut Audit) -> Result<()> {
        let (mut stored, edited) = Cell::load_all(&self.store, Some(&self.chain))?;
        if !self.store.is_current()? {
            // Its table has no such column.
            for (id, cell) in &mut stored {
                cell.latest = audit.cells.get(id).and_then(|cell| cell.latest.clone());
            }
        }
        let ids: std::collections::BTreeSet<_> =
            stored.keys().chain(audit.cells.keys()).copied().collect();
        for id in ids {
            if stored.get(&id) != audit.cells.get(&id) {
                audit.problem(format!("the state of cell {id} is not what the records add up to"));
            }
        }
        if edited > 0 && audit.problems.is_empty() {
            audit.problem("a cell that no record names was added".into());
        }
        Ok(())
    }

    fn check_keys(&self, audit: &mut Audit) -> Result<()> {
        let loaded = || {
            Ok((
                self.public_keys(&audit.state)?,
                self.store.anchor(store::ANCHOR)?,
                self.store.anchor(store::CARD_ANCHOR)?,
            ))
        };
        let (keys, stored, card) = match loaded() {
            Ok(loaded) => loaded,
            Err(error) => {
                audit.problem(Failure::to_string(&error));
                return Ok(());
            }
        };
        let secrets = self.current_secrets()?;
        for key in &keys {
            // Every Z_i is made again, which also shows that it lies in the right group.
            let made =
                secrets.master(key.id).map(|msk| MasterKey::from_secret(msk, key.params.shape()));
            if !made.is_ok_and(|master| master.params().digest() == key.params.digest()) {
                audit.problem(format!(
                    "the public points of PKG key {} are not those of its secret",
                    key.id
                ));
            }
        }
        // Ed25519 is deterministic, so an anchor that is in order is signed to the same bytes.
        let expected =
            |keys| Anchor::sign(&secrets.authority(), audit.state.plmns.clone(), keys).to_binary();
        let on_card = keys
            .iter()
            .filter(|key| card.keys.iter().any(|held| held.id == key.id))
            .cloned()
            .collect();
        if card.to_binary() != expected(on_card) || stored.to_binary() != expected(keys) {
            audit.problem("the stored anchor is not the one that the records describe".into());
        }
        Ok(())
    }

    /// Fails unless the ledger is intact, before a change that would make its state the new truth.
    pub(super) fn require_intact(&self) -> Result<Audit> {
        let audit = self.check_ledger()?;
        match audit.problems.first() {
            Some(problem) => Err(super::ledger::tampered(problem)),
            None => Ok(audit),
        }
    }
}
