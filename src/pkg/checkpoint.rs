//! What stands in for the records that were archived.
//!
//! An archive is made from a snapshot, while other processes go on adding records. So a checkpoint
//! speaks of the ledger up to an earlier record. If that state is large, parts of it are recorded
//! ahead of the checkpoint, and the records that were moved are deleted after it, a few at a time.

use fgauth_core::document::Hex;
use fgauth_core::nr::CellId;
use fgauth_core::secret::MacKey;
use fgauth_core::sib1::Fingerprint;
use serde::{Deserialize, Serialize};

use super::Result;
use super::cells::Cell;
use super::event::Event;
use super::ledger::select;
use super::store::Store;
use crate::Timestamp;

/// Some or all of what the records up to `through` add up to.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Part {
    /// In format version 1 there is none, and it is the record before.
    pub through: Option<i64>,
    pub cells: Vec<(CellId, Cell)>,
    /// fgauth 0.1.0 wrote none.
    pub requests: Option<Vec<(CellId, u32, Fingerprint)>>,
}

/// The newest checkpoint.
pub(super) struct Checkpoint {
    pub n: i64,
    pub through: i64,
    /// Of the records up to `through` that were kept.
    pub digest: Hex<32>,
    expired_before: Option<Timestamp>,
    pub last_part: Part,
}

/// Whether an archive of the keys that expired before `before` takes this record. Keys under a
/// warrant stay, so that its audit is always whole.
pub(super) fn is_moved(event: &Event, before: Timestamp) -> bool {
    match event {
        Event::Key { expiry, warrant: None, .. } => *expiry < before,
        _ => matches!(event, Event::Checkpoint { .. } | Event::CheckpointPart(_)),
    }
}

impl Checkpoint {
    pub fn newest_record(store: &Store) -> Result<i64> {
        let query =
            "SELECT coalesce(max(n), 0) FROM records WHERE kind != 'key' AND kind = 'checkpoint'";
        Ok(store.number(query)? as i64)
    }

    /// `None` also if it was edited, which the walk along the chain then finds.
    pub fn newest(store: &Store, key: &MacKey) -> Result<Option<Self>> {
        let (n, mut found) = (Self::newest_record(store)?, None);
        select(store, "SELECT * FROM records WHERE n = ?", [n], |record| {
            if record.is_authentic(key)
                && let Event::Checkpoint { digest, expired_before, part } = record.event()?
            {
                let through = part.through.unwrap_or(n - 1);
                found = Some(Self { n, through, digest, expired_before, last_part: part });
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Hands `visit` the parts that were recorded ahead of it.
    pub fn earlier_parts(
        &self,
        store: &Store,
        key: &MacKey,
        mut visit: impl FnMut(Part),
    ) -> Result<()> {
        let query = "SELECT * FROM records INDEXED BY events \
                     WHERE kind != 'key' AND kind = 'checkpoint-part' AND n > ? AND n < ?";
        select(store, query, [self.through, self.n], |record| {
            if record.is_authentic(key)
                && let Event::CheckpointPart(part) = record.event()?
                && part.through == Some(self.through)
            {
                visit(part);
            }
            Ok(())
        })
    }

    /// Whether record `n` is in the archive, and only waits to be deleted.
    pub fn has_moved(&self, n: i64, event: &Event) -> bool {
        n <= self.through && self.expired_before.is_some_and(|before| is_moved(event, before))
    }
}
