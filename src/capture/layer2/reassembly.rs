//! Joins RLC segments into SDUs, and passes each SDU on once.

use std::collections::BTreeMap;
use std::time::Duration;

use fgauth_core::bounded::Recent;

use super::{Rlc, Seen};
use crate::capture::Bearer;
use crate::capture::assembly::{Assembly, Part};
use crate::capture::repeats::are_close;

/// How many SDUs wait for segments, and how many are kept to recognise a retransmission.
const MAX_WAITING: usize = 1024;
const REMEMBERED: usize = 4096;
/// How far apart the segments of one SDU may be, with and without retransmission. Later ones may
/// be of another SDU whose number has come round while the capture lost frames.
const AM_PATIENCE: Duration = Duration::from_secs(10);
const UM_PATIENCE: Duration = Duration::from_secs(1);

/// The receiver of one direction of one logical channel.
pub(super) struct Entity {
    pub mode: Rlc,
    /// Never given to another entity.
    id: u64,
    /// The highest sequence number so far, counted on past each wrap.
    highest: Option<u64>,
}

impl Entity {
    fn modulus(&self) -> u64 {
        1 << self.mode.sn_bits()
    }

    /// The count nearest to the highest that ends in `number`.
    fn count(&mut self, number: u32) -> u64 {
        let (modulus, number) = (self.modulus(), u64::from(number));
        let highest = self.highest.unwrap_or(modulus + number);
        let ahead = (number + modulus - highest % modulus) % modulus;
        let count = if ahead <= modulus / 2 { highest + ahead } else { highest + ahead - modulus };
        self.highest = Some(highest.max(count));
        count
    }
}

/// An SDU, by its entity's id and its count.
type Key = (u64, u64);
/// Where an SDU was first seen, and on which bearer.
type Origin = (Seen, Bearer);

pub(super) struct Reassembly {
    entities: u64,
    waiting: BTreeMap<Key, (Origin, Assembly)>,
    delivered: Recent<Key, Vec<u8>>,
    /// The SDUs that were given up, and have yet to be reported.
    pub lost: Vec<Origin>,
}

impl Default for Reassembly {
    fn default() -> Self {
        let delivered = Recent::new(REMEMBERED);
        Self { entities: 0, waiting: BTreeMap::new(), delivered, lost: Vec::new() }
    }
}

impl Reassembly {
    pub fn open(&mut self, mode: Rlc) -> Entity {
        self.entities += 1;
        Entity { mode, id: self.entities, highest: None }
    }

    pub fn close(&mut self, entity: &Entity) {
        self.give_up_before((entity.id, u64::MAX));
    }

    /// The SDU that `part` makes whole, unless it was whole before.
    pub fn add(
        &mut self,
        entity: &mut Entity,
        origin: Origin,
        number: u32,
        part: Part<'_>,
    ) -> Option<&[u8]> {
        let key = (entity.id, entity.count(number));
        self.give_up_before((entity.id, entity.highest? - entity.modulus() / 2 + 1));
        if self.delivered.get(&key).is_some_and(|sdu| part.is_in(sdu)) {
            return None;
        }
        let patience = if entity.mode.is_acknowledged() { AM_PATIENCE } else { UM_PATIENCE };
        let (first, mut assembly) = match self.waiting.remove(&key) {
            Some((first, assembly))
                if are_close(first.0.time, origin.0.time, patience) && assembly.admits(part) =>
            {
                (first, assembly)
            }
            stale => {
                self.lost.extend(stale.map(|(first, _)| first));
                (origin, Assembly::default())
            }
        };
        if assembly.add(part) {
            let sdu = self.delivered.entry(key, Vec::new);
            *sdu = assembly.into_bytes();
            return Some(sdu);
        }
        if self.waiting.len() == MAX_WAITING {
            let oldest = self.waiting.iter().min_by_key(|(_, (first, _))| first.0.frame);
            let (first, _) = self.waiting.remove(&oldest.map(|(&key, _)| key)?)?;
            self.lost.push(first);
        }
        self.waiting.insert(key, (first, assembly));
        None
    }

    fn give_up_before(&mut self, end: Key) {
        while let Some((&key, &(first, _))) = self.waiting.range((end.0, 0)..end).next() {
            self.waiting.remove(&key);
            self.lost.push(first);
        }
    }

    pub fn give_up_all(&mut self) {
        self.lost.extend(std::mem::take(&mut self.waiting).into_values().map(|(first, _)| first));
        self.lost.sort_by_key(|first| first.0.frame);
    }
}
