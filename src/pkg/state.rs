//! What the ledger's records add up to, those of cell keys aside: PKG keys, revocations, warrants,
//! endorsements and counters.

use std::collections::BTreeMap;

use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::secret::{MacKey, sha256};
use fgauth_core::sib1::trust::{RetiredKey, Revoked, RevokedCell, Withdrawal};

use super::cells::Cell;
use super::event::{Endorsed, Event, Generation, Warrant};
use super::ledger::{Record, select, tampered};
use super::stations::{Standing, Station};
use super::store::Store;
use super::{Refusal, Result};
use crate::Timestamp;

/// The kinds of record that make up the state, with the next constant. Any other kind has to be
/// added here, or be passed over by [`State::apply`].
const FEW: &str = "'setup', 'pkg-key', 'retire', 'warrant', 'warrant-end', 'endorse', 'withdraw', \
                   'restore', 'reseal', 'archive'";
const MANY: &str = "'revoke', 'reinstate', 'revocations', 'station-remove'";

#[derive(Default)]
pub(crate) struct State {
    pub plmns: Vec<Plmn>,
    /// By rising key id.
    pub keys: Vec<Generation>,
    /// By key id, since when.
    pub retired: BTreeMap<u8, Timestamp>,
    /// Each with the time at which it was ended.
    pub warrants: Vec<(Warrant, Option<Timestamp>)>,
    pub endorsements: Vec<Endorsed>,
    pub withdrawals: Vec<Withdrawal>,
    /// The number and next-update time of the last revocation list.
    pub last_list: Option<(u64, Timestamp)>,
    /// When the first revocation, retirement or withdrawal after that list was made.
    pub unpublished_since: Option<Timestamp>,
    /// The highest sequence number of a cell that is revoked as of a time.
    revoked: BTreeMap<(CellId, Timestamp), u32>,
    /// The cells that are barred or set aside for a warrant.
    marked: BTreeMap<CellId, Cell>,
    /// The last record that removed or suspended each station.
    shut_out: BTreeMap<String, i64>,
    /// The last record that was taken in, and a hash of them all.
    pub(super) seen: i64,
    pub(super) digest: [u8; 32],
    /// After a restore, the numbers that count as used.
    pub(super) seq_floor: u32,
    pub(super) number_floor: u64,
    pub(super) key_id_floor: u8,
}

impl State {
    /// Unchecked, and without what concerns single cells.
    pub(super) fn glance(store: &Store) -> Result<Self> {
        let mut state = Self::default();
        let few = format!("kind IN ({FEW}) ORDER BY n");
        for clause in [&few, "kind = 'revocations' ORDER BY n DESC LIMIT 1"] {
            let query =
                format!("SELECT * FROM records INDEXED BY events WHERE kind != 'key' AND {clause}");
            select(store, &query, [], |record| {
                record.event().map(|event| state.apply(&record, &event))
            })?;
        }
        Ok(state)
    }

    /// Takes in the records that it has not seen. Each has to be authentic.
    pub(super) fn catch_up(&mut self, store: &Store, key: &MacKey) -> Result<()> {
        let query = format!(
            "SELECT * FROM records WHERE n IN (SELECT n FROM records INDEXED BY events \
             WHERE kind != 'key' AND kind IN ({FEW}, {MANY}) AND n > ?) ORDER BY n"
        );
        select(store, &query, [self.seen], |record| {
            if !record.is_authentic(key) {
                return Err(tampered(format_args!("record {} was edited", record.n)));
            }
            self.apply(&record, &record.event()?);
            Ok(())
        })
    }

    pub(super) fn apply(&mut self, record: &Record, event: &Event) {
        if matches!(
            event,
            Event::Key { .. }
                | Event::Checkpoint { .. }
                | Event::CheckpointPart(_)
                | Event::Station { .. }
                | Event::Enrol { .. }
                | Event::EnrolRefused { .. }
        ) {
            return;
        }
        let time = record.time;
        (self.seen, self.digest) = (record.n, sha256(&[&self.digest, &record.mac]));
        for &id in event.cells() {
            let mut cell = self.marked.remove(&id).unwrap_or_default();
            cell.apply(time, event);
            if cell.barred || cell.warrant.is_some() {
                self.marked.insert(id, cell);
            }
        }
        if matches!(event, Event::Revoke { .. } | Event::Retire { .. } | Event::Withdraw { .. }) {
            self.unpublished_since.get_or_insert(time);
        }
        match *event {
            Event::Revoke { cell, through_seq, since, .. } => {
                let known = self.revoked.entry((cell, since)).or_default();
                *known = through_seq.max(*known);
            }
            Event::Setup { ref plmns } => self.plmns.clone_from(plmns),
            Event::PkgKey(ref key) => self.keys.push(key.clone()),
            Event::Retire { key_id, since } => {
                let known = self.retired.entry(key_id).or_insert(since);
                *known = since.min(*known);
            }
            Event::Warrant(ref warrant) => self.warrants.push((warrant.clone(), None)),
            Event::WarrantEnd { ref warrant } => {
                self.warrants
                    .iter_mut()
                    .filter(|(known, _)| known.id == *warrant)
                    .for_each(|(_, ended)| *ended = Some(time));
            }
            Event::Endorse(ref endorsed) => self.endorsements.push(endorsed.clone()),
            Event::Withdraw { partner, through_serial, since } => {
                self.withdrawals.push(Withdrawal { partner, through_serial, since })
            }
            Event::Revocations { number, next_update, .. } => {
                (self.last_list, self.unpublished_since) = (Some((number, next_update)), None)
            }
            Event::StationRemove { ref station, .. } => {
                self.shut_out.insert(station.clone(), record.n);
            }
            Event::Restore { seq_floor, number_floor, key_id_floor, ref suspended } => {
                self.shut_out.extend(suspended.iter().map(|name| (name.clone(), record.n)));
                (self.seq_floor, self.number_floor, self.key_id_floor) =
                    (seq_floor, number_floor, key_id_floor);
            }
            _ => {}
        }
    }

    /// Whether a cell's row has the bar and the warrant that the records give it.
    pub(super) fn agrees_with(&self, id: CellId, row: &Cell) -> bool {
        let unmarked = Cell::default();
        let cell = self.marked.get(&id).unwrap_or(&unmarked);
        cell.barred == row.barred && cell.warrant == row.warrant
    }

    /// Whether a station's row is from before it was removed or suspended.
    pub(super) fn has_outdated(&self, row: &Station) -> bool {
        matches!(row.standing, Standing::Waiting | Standing::Enrolled)
            && self.shut_out.get(&row.name).is_some_and(|&n| n > row.record)
    }

    /// The highest sequence number of a cell that is revoked, or 0.
    pub(super) fn revoked_through(&self, cell: CellId) -> u32 {
        self.highest_revoked(cell).unwrap_or(0)
    }

    pub(super) fn highest_revoked(&self, cell: CellId) -> Option<u32> {
        let entries = self.revoked.range((cell, Timestamp::from_nanos(i128::MIN))..);
        let own = entries.take_while(|((other, _), _)| *other == cell);
        own.map(|(_, through)| *through).max()
    }

    /// All that was ever revoked. Nothing drops off, so that an old capture is judged the same by
    /// every later list.
    pub(super) fn revoked(&self) -> Revoked {
        let mut cells = Vec::<RevokedCell>::with_capacity(self.revoked.len());
        for (&(cell, since), &through_seq) in &self.revoked {
            // An entry adds nothing to one that starts earlier and reaches as far.
            if cells.last().is_none_or(|last| last.cell != cell || last.through_seq < through_seq) {
                let barred = self.marked.get(&cell).is_some_and(|cell| cell.barred);
                cells.push(RevokedCell { cell, through_seq, since, barred });
            }
        }
        let keys = self.retired.iter().map(|(&key_id, &since)| RetiredKey { key_id, since });
        Revoked { cells, keys: keys.collect(), endorsements: self.withdrawals.clone() }
    }

    fn is_usable(&self, key: &Generation, at: Timestamp) -> bool {
        !self.retired.contains_key(&key.key_id)
            && (!key.scheduled || key.activation <= at)
            && at < key.expiry
    }

    /// The PKG key that cell keys come from at this time: the newest that can be used.
    pub fn issuing_key(&self, at: Timestamp) -> Result<&Generation, Refusal> {
        self.keys.iter().rfind(|key| self.is_usable(key, at)).ok_or_else(|| {
            let newest = self.keys.iter().rev().take(3);
            let newest = newest.map(|key| (key.key_id, self.status(key, at))).collect();
            Refusal::NoPkgKey { at, newest }
        })
    }

    /// Until when, from `now` on and with no gap, there is a PKG key to issue from.
    pub fn covered_until(&self, now: Timestamp) -> Option<Timestamp> {
        let next = |at: &Timestamp| self.issuing_key(*at).ok().map(|key| key.expiry);
        std::iter::successors(next(&now), next).last()
    }

    /// The start and end of each time to come with no PKG key to issue from, before one that waits.
    pub fn gaps(&self, now: Timestamp) -> Vec<(Timestamp, Timestamp)> {
        let (mut gaps, mut at) = (Vec::new(), now);
        loop {
            let from = self.covered_until(at).unwrap_or(at);
            let usable = self.keys.iter().filter(|key| self.is_usable(key, key.activation));
            let starts = usable.filter(|key| key.scheduled).map(|key| key.activation);
            let Some(until) = starts.filter(|start| *start > from).min() else { return gaps };
            gaps.push((from, until));
            at = until;
        }
    }

    pub fn status(&self, key: &Generation, now: Timestamp) -> &'static str {
        if self.retired.contains_key(&key.key_id) {
            "retired"
        } else if now >= key.expiry {
            "expired"
        } else if !self.is_usable(key, now) {
            "pending"
        } else if self
            .keys
            .iter()
            .any(|newer| newer.key_id > key.key_id && self.is_usable(newer, now))
        {
            "replaced"
        } else {
            "issuing"
        }
    }

    pub fn is_withdrawn(&self, endorsed: &Endorsed) -> bool {
        self.withdrawals.iter().any(|withdrawal| {
            withdrawal.partner == endorsed.partner && endorsed.serial <= withdrawal.through_serial
        })
    }

    /// The highest serial number that an endorsement may have been given.
    pub(super) fn last_serial(&self) -> u64 {
        self.endorsements.last().map_or(0, |last| last.serial).max(self.number_floor)
    }

    /// The highest number that a revocation list may have been given.
    pub(super) fn last_list_number(&self) -> u64 {
        self.last_list.map_or(0, |(number, _)| number).max(self.number_floor)
    }

    /// The highest id that a PKG key may have been given.
    pub(super) fn last_key_id(&self) -> u8 {
        self.keys.last().map_or(0, |key| key.key_id).max(self.key_id_floor)
    }
}
