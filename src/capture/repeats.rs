//! Recognises a message that was sent or captured twice.

use std::hash::{BuildHasher, Hash};
use std::time::Duration;

use fgauth_core::bounded::Recent;

use crate::Timestamp;

const REMEMBERED: usize = 8192;

/// The digests of the latest messages, each with its time.
pub(super) struct Repeats {
    hasher: foldhash::quality::RandomState,
    seen: Recent<u64, Option<Timestamp>>,
}

impl Default for Repeats {
    fn default() -> Self {
        Self { hasher: Default::default(), seen: Recent::new(REMEMBERED) }
    }
}

impl Repeats {
    /// Whether `message` has come before, at most `within` from `time`.
    pub fn has(&mut self, message: impl Hash, time: Option<Timestamp>, within: Duration) -> bool {
        let digest = self.hasher.hash_one(message);
        if self.seen.get(&digest).is_some_and(|&earlier| are_close(earlier, time, within)) {
            return true;
        }
        *self.seen.entry(digest, || time) = time;
        false
    }
}

/// Whether two frames are at most `within` apart, either way. Frames with no time are.
pub(super) fn are_close(a: Option<Timestamp>, b: Option<Timestamp>, within: Duration) -> bool {
    a.zip(b).is_none_or(|(a, b)| a.nanos().abs_diff(b.nanos()) <= within.as_nanos())
}
