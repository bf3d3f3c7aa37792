//! Which keys each cell has been seen to use, so that an older one can be told as superseded.
//!
//! Only good signatures come here, so no flood of forgeries can push anything out.

use serde::Deserialize;

use super::VerifyOptions;
use crate::Timestamp;
use crate::bounded::Recent;
use crate::nr::CellId;
use crate::sib1::block::KeyName;
use crate::sib1::trust::Authority;

const MAX_CELLS: usize = 1 << 15;
/// A cell that keeps to the advised refresh has two or three unexpired keys.
const MAX_KEYS: usize = 8;
/// The most that a cell takes, with the older one that the map keeps beside it.
const BYTES_EACH: usize = 1 << 10;

#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub seq: u32,
    /// The earliest frame under this key.
    pub since: Timestamp,
    expiry: Timestamp,
}

/// A key that has been on air, as it is kept from one run to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeySeen {
    pub interface: u32,
    pub authority: Authority,
    pub cell: CellId,
    pub seq: u32,
    pub since: Timestamp,
    pub expiry: Timestamp,
}

pub(super) struct Succession {
    /// Each cell's keys, by rising sequence number.
    cells: Recent<(Whose, CellId), Vec<Sighting>>,
    /// Rises with each key that is new.
    pub edition: u64,
}

/// The interface that heard a key, and the PKG that issued it.
type Whose = (u32, Authority);

impl Succession {
    pub fn within(bytes: usize) -> Self {
        Self { cells: Recent::new((bytes / BYTES_EACH).clamp(1, MAX_CELLS)), edition: 0 }
    }

    pub fn clear(&mut self) {
        self.cells.clear();
    }

    pub fn all(&self) -> Vec<KeySeen> {
        let mut all = Vec::new();
        for (&((interface, authority), cell), keys) in self.cells.iter() {
            for &Sighting { seq, since, expiry } in keys {
                all.push(KeySeen { interface, authority, cell, seq, since, expiry });
            }
        }
        all.sort_unstable();
        all
    }

    pub fn recall(
        &mut self,
        &KeySeen { interface, authority, cell, seq, since, expiry }: &KeySeen,
    ) {
        let keys = self.cells.entry(((interface, authority), cell), Vec::new);
        if let Err(at) = keys.binary_search_by_key(&seq, |seen| seen.seq)
            && keys.len() < MAX_KEYS
        {
            keys.insert(at, Sighting { seq, since, expiry });
        }
    }

    /// Gives the newer key that supersedes `key`, if there is one. The frame is noted if it is
    /// `in_order`, which is that it has passed every earlier check.
    pub fn observe(
        &mut self,
        whose: Whose,
        key: &KeyName,
        in_order: bool,
        now: Timestamp,
        options: &VerifyOptions,
    ) -> Option<Sighting> {
        let expired = |seen: &Sighting| now >= seen.expiry + options.skew;
        let superseding = |keys: &[Sighting]| {
            let mut newer = keys.iter().rev().take_while(|seen| seen.seq > key.seq);
            newer.find(|seen| seen.since + options.overlap < now && !expired(seen)).copied()
        };
        if !in_order {
            return superseding(self.cells.get(&(whose, key.cell))?);
        }
        let keys = self.cells.entry((whose, key.cell), || Vec::with_capacity(MAX_KEYS + 1));
        let newer = superseding(keys);

        match keys.binary_search_by_key(&key.seq, |seen| seen.seq) {
            Ok(at) => keys[at].since = keys[at].since.min(now),
            Err(at) => {
                self.edition += 1;
                keys.insert(at, Sighting { seq: key.seq, since: now, expiry: key.expires() })
            }
        }
        if keys.len() > MAX_KEYS {
            // A key adds nothing if a newer one was on air no later and lasts as long. Failing
            // that, one that its successor followed closely adds least: without it, the keys
            // before it are found superseded only that much later.
            let outdone = |&at: &usize| {
                keys[at + 1..]
                    .iter()
                    .any(|newer| newer.since <= keys[at].since && newer.expiry >= keys[at].expiry)
            };
            let gap = |&at: &usize| keys[at + 1].since.since(keys[at - 1].since);
            let least_needed = keys
                .iter()
                .position(expired)
                .or_else(|| (0..MAX_KEYS).find(outdone))
                .or_else(|| (1..MAX_KEYS).min_by_key(gap));
            keys.remove(least_needed.unwrap_or(0));
        }
        newer
    }
}
