//! What the ledger's rare records add up to: keys, warrants, endorsements and counters.

use std::collections::BTreeMap;

use fgauth_core::nr::Plmn;
use fgauth_core::secret::MacKey;
use fgauth_core::sib1::trust::Withdrawal;

use super::event::{Endorsed, Event, Generation, Warrant};
use super::ledger::events;
use super::store::Store;
use super::{Refusal, Result};
use crate::Timestamp;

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
    /// After a restore, the numbers that count as used.
    pub(super) seq_floor: u32,
    pub(super) number_floor: u64,
    pub(super) key_id_floor: u8,
}

impl State {
    /// With `key`, each record has to be authentic.
    pub(super) fn load(store: &Store, key: Option<&MacKey>) -> Result<Self> {
        let mut state = Self::default();
        let kinds = "kind IN ('setup', 'pkg-key', 'retire', 'warrant', 'warrant-end', 'endorse', \
                     'withdraw', 'restore') ORDER BY n";
        for clause in [kinds, "kind = 'revocations' ORDER BY n DESC LIMIT 1"] {
            events(store, key, clause, |time, event| state.apply(time, &event))?;
        }
        Ok(state)
    }

    pub(super) fn apply(&mut self, time: Timestamp, event: &Event) {
        match *event {
            Event::Setup { ref plmns } => self.plmns.clone_from(plmns),
            Event::PkgKey(ref key) => self.keys.push(key.clone()),
            Event::Retire { key_id, since } => {
                _ = self
                    .retired
                    .entry(key_id)
                    .and_modify(|known| *known = since.min(*known))
                    .or_insert(since)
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
                self.last_list = Some((number, next_update))
            }
            Event::Restore { seq_floor, number_floor, key_id_floor } => {
                (self.seq_floor, self.number_floor, self.key_id_floor) =
                    (seq_floor, number_floor, key_id_floor);
            }
            _ => {}
        }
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
