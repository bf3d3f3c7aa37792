//! All that a signer decides: the key, what the signature covers, and whether the last one serves.

use std::sync::Arc;
use std::time::Duration;

use super::Keyring;
use crate::Timestamp;
use crate::bounded::Recent;
use crate::nr::{CellId, Plmn};
use crate::sib1::block::{Draft, Header, Unsigned};
use crate::sib1::{CellKey, Sib1, SignError, SignOptions};

/// TS 38.331 §5.2.1: a cell repeats one SIB1 for 160 ms, from each frame that is a multiple of 16.
const FRAMES_IN_PERIOD: u16 = 16;
const SIB1_PERIOD: Duration = Duration::from_millis(160);
/// Frame numbers come round after 10.24 s, so a period's number names it for less than that.
const NUMBER_IS_UNIQUE: Duration = Duration::from_secs(10);

/// For which repeats of a SIB1 one signature is kept.
#[derive(Clone, Copy)]
pub enum Period {
    None,
    /// Those within this time of the first.
    Lasting(Duration),
    /// Those in the 160 ms of this system frame number, which a phone may combine.
    OfFrame(u16),
}

/// Where the MIB, radio and window may come from, beside the key file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sources {
    /// What the caller states.
    pub given: SignOptions,
    /// What another capture shows of the cell.
    pub elsewhere: SignOptions,
    /// What came with the SIB1.
    pub captured: SignOptions,
}

impl Sources {
    /// The key file says where the cell should be, and the capture only where it was heard.
    fn for_key(&self, key: &CellKey) -> SignOptions {
        self.given.or(self.elsewhere).or(key.defaults).or(self.captured)
    }
}

/// A SIB1 to sign.
pub struct Request<'a> {
    pub message: &'a [u8],
    /// Its walk.
    pub sib1: &'a Sib1,
    pub at: Timestamp,
    pub sources: Sources,
    pub period: Period,
}

pub struct Planned<T> {
    pub header: Header,
    /// Whether this is the signature of an earlier request.
    pub repeated: bool,
    pub sealed: T,
}

/// A cell's last signature.
struct Kept<T> {
    draft: Draft,
    sources: Sources,
    period: Period,
    sealed: T,
}

impl<T: Clone> Kept<T> {
    fn began_within(&self, span: Duration, at: Timestamp) -> bool {
        let signed_at = self.draft.header.signed_at();
        (signed_at..signed_at + span).contains(&at.whole_millis())
    }

    /// Whether `request` repeats it within one run of frames. It then holds under any new key, but
    /// not past its own window, which a radio that runs slower than the clock brings about.
    fn shares_frames_with(&self, request: &Request<'_>) -> bool {
        let (Period::OfFrame(first), Period::OfFrame(frame)) = (self.period, request.period) else {
            return false;
        };
        // A MIB that merely grows too old to count is no change to the cell.
        let captured = request.sources.captured.or(self.sources.captured);
        first / FRAMES_IN_PERIOD == frame / FRAMES_IN_PERIOD
            && self.began_within(self.draft.header.window().min(NUMBER_IS_UNIQUE), request.at)
            && self.sources == Sources { captured, ..request.sources }
            && self.draft.unsigned == Unsigned::of(request.sib1, request.message)
    }

    /// Whether `draft` differs from it only by less than `period` in its time.
    fn lasts_until(&self, draft: &Draft, period: Duration) -> bool {
        Header { lead_ms: draft.header.lead_ms, ..self.draft.header } == draft.header
            && self.draft.unsigned == draft.unsigned
            && self.began_within(period, draft.header.signed_at())
    }

    fn again(&self) -> Planned<T> {
        Planned { header: self.draft.header, repeated: true, sealed: self.sealed.clone() }
    }
}

/// The half of a signer that takes requests in order. The other half seals a draft into a `T`:
/// signed bytes, or the promise of them from another thread.
pub struct Planner<T> {
    /// By the first name in the message.
    kept: Recent<(Plmn, CellId), Option<Kept<T>>>,
}

impl<T: Clone> Planner<T> {
    /// A planner that keeps the signatures of this many cells.
    pub fn new(cells: usize) -> Self {
        Self { kept: Recent::new(cells) }
    }

    /// The same, which never allocates again.
    pub(super) fn reserved(cells: usize) -> Self {
        Self { kept: Recent::reserved(cells) }
    }

    pub fn plan(
        &mut self,
        keys: &Keyring,
        request: &Request<'_>,
        seal: impl FnOnce(&Draft, &Arc<CellKey>) -> T,
    ) -> Result<Planned<T>, SignError> {
        let &Request { message, sib1, at, sources, period } = request;
        let name = sib1.networks.names[0];
        let last = self.kept.get(&name).and_then(Option::as_ref);
        if let Some(last) = last.filter(|last| last.shares_frames_with(request)) {
            return Ok(last.again());
        }

        let key = keys.choose(sib1, at, &sources.given)?;
        let draft = key.draft(sib1, message, at, &sources.for_key(key))?;
        let header = draft.header;
        let length = match period {
            Period::None => {
                return Ok(Planned { header, repeated: false, sealed: seal(&draft, key) });
            }
            Period::Lasting(length) => length,
            Period::OfFrame(_) => SIB1_PERIOD,
        };
        if length > header.window() {
            return Err(SignError::ShortWindow { window: header.window(), period: length });
        }
        if let (Period::Lasting(_), Some(last)) = (period, last)
            && last.lasts_until(&draft, length)
        {
            return Ok(last.again());
        }
        let sealed = seal(&draft, key);
        *self.kept.entry(name, || None) =
            Some(Kept { draft, sources, period, sealed: sealed.clone() });
        Ok(Planned { header, repeated: false, sealed })
    }
}
