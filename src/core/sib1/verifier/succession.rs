//! Which keys each cell has been seen to use, so that an older one can be told as superseded.
//!
//! Only good signatures come here, so no flood of forgeries can push anything out.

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

/// Each cell's keys, by rising sequence number.
pub(super) struct Succession(Recent<(Whose, CellId), Vec<Sighting>>);

/// The interface that heard a key, and the PKG that issued it.
type Whose = (u32, Authority);

impl Succession {
    pub fn within(bytes: usize) -> Self {
        Self(Recent::new((bytes / BYTES_EACH).clamp(1, MAX_CELLS)))
    }

    pub fn clear(&mut self) {
        self.0.clear();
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
            return superseding(self.0.get(&(whose, key.cell))?);
        }
        let keys = self.0.entry((whose, key.cell), || Vec::with_capacity(MAX_KEYS + 1));
        let newer = superseding(keys);

        match keys.binary_search_by_key(&key.seq, |seen| seen.seq) {
            Ok(at) => keys[at].since = keys[at].since.min(now),
            Err(at) => {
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
