//! Verification of one SIB1 on its own, as a phone would do it.

use std::borrow::Cow;
use std::sync::Arc;

use super::block::Header;
use super::check::{Checker, Memory};
use super::{Judgement, Monitor, Sib1, Tolerance, Trust, Verdict};
use crate::Timestamp;
use crate::e2ibs::{Engine, Verifier};
use crate::nr::{CellId, Mib, Radio, Sender};

/// A SIB1 whose verdict is `valid`. Only [`verify`] makes one.
#[derive(Clone, Debug)]
pub struct VerifiedSib1 {
    sib1: Arc<Sib1>,
    header: Header,
}

impl VerifiedSib1 {
    /// What the message says.
    pub fn sib1(&self) -> &Sib1 {
        &self.sib1
    }

    /// The cell whose key signed it.
    pub fn cell(&self) -> CellId {
        self.header.key.cell
    }

    /// The sequence number of that key.
    pub fn seq(&self) -> u32 {
        self.header.key.seq
    }

    /// The MIB that was signed, to compare with the one received.
    pub fn mib(&self) -> Option<Mib> {
        self.header.mib
    }

    /// The PCI and frequency that were signed, to compare with those it was received on.
    pub fn radio(&self) -> Option<Radio> {
        self.header.radio
    }
}

/// A SIB1 whose verdict is not `valid`. The message gives the verdict and the reason.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{verdict}: {reason}")]
pub struct Rejection {
    verdict: Verdict,
    reason: Cow<'static, str>,
}

impl Rejection {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }
}

/// Verifies a message that was received at `now`, allowing 50 ms between the clocks.
///
/// It sees no other frame, so it never says `superseded`, `mib-mismatch` or `radio-mismatch`. The
/// result holds what those checks need. For a shared cell, see [`Trust::subscribe_to`].
pub fn verify(message: &[u8], trust: &Trust, now: Timestamp) -> Result<VerifiedSib1, Rejection> {
    let verifier = Verifier::new(Engine::Fourqlib).expect("FourQlib runs on every processor");
    let checked = Checker::new(trust, verifier)
        .check(&mut Memory::default(), [message].into_iter())
        .swap_remove(0);
    match (
        Monitor::new(trust, Tolerance::default()).sib1(&checked, Sender::Flow(0), now),
        checked.decoded,
    ) {
        (Judgement { verdict: Verdict::Valid, signed: Some(header), .. }, Ok(sib1)) => {
            Ok(VerifiedSib1 { sib1, header })
        }
        (Judgement { verdict, reason, .. }, _) => {
            Err(Rejection { verdict, reason: reason.unwrap_or_default() })
        }
    }
}
