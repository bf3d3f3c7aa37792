//! MACs that fail under keys which have yet to verify any.
//!
//! Such a message was changed, or else the keys are not the ones in use: a damaged SUCI, ABBA or
//! K_gNB gives wrong keys with no other sign. Only the MACs that follow can tell which.

use super::Mac;
use super::row::{Reason, Verdict};

/// What a suspect is counted as, until it is settled.
pub(super) const UNPROVEN: Verdict = Verdict::Unchecked(Reason::UnprovenKey);
const MAX_SUSPECTS: usize = 16;

#[derive(Debug)]
struct Suspect {
    /// Stands for the keys.
    keys: u64,
    mac: Mac,
    /// Whether the other end's MAC failed too, so that both seem to hold other keys.
    is_seconded: bool,
}

/// One UE's: the first failure under each set of keys.
#[derive(Debug, Default)]
pub(super) struct Suspects(Vec<Suspect>);

impl Suspects {
    /// Takes a MAC that failed, and says whether it is held back.
    pub fn hold(&mut self, keys: u64, mac: &Mac) -> bool {
        if let Some(first) = self.0.iter_mut().find(|suspect| suspect.keys == keys) {
            first.is_seconded |= first.mac.direction != mac.direction;
            return false;
        }
        let has_room = self.0.len() < MAX_SUSPECTS;
        if has_room {
            self.0.push(Suspect { keys, mac: mac.clone(), is_seconded: false });
        }
        has_room
    }

    /// Drops the suspect of which `mac` is a copy that has verified.
    pub fn clear(&mut self, mac: &Mac) {
        let place = |mac: &Mac| (mac.layer, mac.direction, mac.count);
        self.0.retain(|suspect| place(&suspect.mac) != place(mac));
    }

    /// A MAC has verified under `keys`. Gives the suspect that is therefore bad.
    pub fn convict(&mut self, keys: u64) -> Option<Mac> {
        let at = self.0.iter().position(|suspect| suspect.keys == keys)?;
        Some(Mac { verdict: Verdict::Bad, ..self.0.remove(at).mac })
    }

    /// No more MACs will come. A failure that stands alone is bad.
    pub fn settle(self) -> impl Iterator<Item = Mac> {
        self.0.into_iter().map(|Suspect { mac, is_seconded, .. }| Mac {
            verdict: if is_seconded { UNPROVEN } else { Verdict::Bad },
            ..mac
        })
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
        self.0.truncate(MAX_SUSPECTS);
    }
}
