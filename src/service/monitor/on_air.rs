//! The last SIB1 that passed of each signing cell, so that a revocation need not wait for the next.
//! UERANSIM sends one only every ten seconds, and a phone's log has fewer.

use std::time::Duration;

use fgauth_core::bounded::Recent;
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::message::MAX_BYTES;
use fgauth_core::sib1::{Verdict, Verifier};

use super::roll::MAX_SIGNED;
use crate::Timestamp;

struct Last {
    message: Vec<u8>,
    /// When it came, by its frame and by the time elapsed.
    time: Timestamp,
    elapsed: Duration,
}

pub(super) struct Revoked {
    pub plmn: Plmn,
    pub cell: CellId,
    pub time: Timestamp,
    pub reason: String,
}

pub(super) struct OnAir {
    /// For how long one SIB1 shows that its cell is on air.
    lasts: Duration,
    cells: Recent<(Plmn, CellId), Option<Last>>,
}

impl OnAir {
    pub fn new(lasts: Duration) -> Self {
        Self { lasts, cells: Recent::new(MAX_SIGNED) }
    }

    pub fn note(&mut self, name: (Plmn, CellId), message: &[u8], time: Timestamp, now: Duration) {
        // Only padding can lie past that.
        let message = message[..message.len().min(MAX_BYTES)].into();
        *self.cells.entry(name, || None) = Some(Last { message, time, elapsed: now });
    }

    /// Gives, once, each cell on air whose key the verifier now holds to be revoked.
    pub fn take_revoked(&mut self, verifier: &mut Verifier, now: Duration) -> Vec<Revoked> {
        let mut revoked = Vec::new();
        for (&(plmn, cell), last) in self.cells.iter() {
            let Some(last) = last.as_ref().filter(|last| now - last.elapsed < self.lasts) else {
                continue;
            };
            // By the probe's clock, as its next frame would be judged.
            let time = last.time + (now - last.elapsed);
            let judgement = verifier.verify(&last.message, None, None, time);
            if judgement.verdict() == Verdict::Revoked {
                let reason = judgement.reason().unwrap_or_default().into();
                revoked.push(Revoked { plmn, cell, time, reason });
            }
        }
        revoked.sort_by_key(|it| (it.plmn, it.cell));
        for &Revoked { plmn, cell, .. } in &revoked {
            *self.cells.entry((plmn, cell), || None) = None;
        }
        revoked
    }
}
