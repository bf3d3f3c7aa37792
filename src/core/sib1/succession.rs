//! Which keys each cell has been seen to use, so that an older one can be told as superseded.
//!
//! Only good signatures come here, so no flood of forgeries can push anything out.

use super::Tolerance;
use super::block::KeyName;
use super::trust::Authority;
use crate::Timestamp;
use crate::bounded::Recent;
use crate::nr::CellId;

const MAX_CELLS: usize = 1 << 15;
/// A cell that keeps to the advised refresh has two or three unexpired keys.
const MAX_KEYS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub seq: u32,
    /// The earliest frame under this key.
    pub since: Timestamp,
    expiry: Timestamp,
}

/// Each cell's keys, by rising sequence number.
pub(super) struct Succession(Recent<(Authority, CellId), Vec<Sighting>>);

impl Default for Succession {
    fn default() -> Self {
        Self(Recent::new(MAX_CELLS))
    }
}

impl Succession {
    /// Notes a frame under `key` that has passed every earlier check, and gives the newer key
    /// that supersedes it, if there is one.
    pub fn observe(
        &mut self,
        pkg: Authority,
        key: &KeyName,
        now: Timestamp,
        tolerance: Tolerance,
    ) -> Option<Sighting> {
        let keys = self.0.entry((pkg, key.cell), Vec::new);
        let expired = |seen: &Sighting| now >= seen.expiry + tolerance.skew;
        let newer = keys
            .iter()
            .rev()
            .take_while(|seen| seen.seq > key.seq)
            .find(|seen| seen.since + tolerance.overlap < now && !expired(seen))
            .copied();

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
