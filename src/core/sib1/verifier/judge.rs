//! The ordered half of verification, which gives a checked SIB1 its verdict.

use std::borrow::Cow;

use super::judgement::{Failure, Failures};
use super::succession::Succession;
use super::{Checked, Coverage, Judgement, VerifyOptions};
use crate::Timestamp;
use crate::duration::Span;
use crate::nr::{Mib, Radio};
use crate::sib1::block::{Content, Header};
use crate::sib1::trust::Grant;
use crate::sib1::{Sib1, Verdict};
use crate::text::joined;

/// When and with what a SIB1 was received.
pub(super) struct Reception {
    pub interface: u32,
    pub now: Timestamp,
    pub mib: Option<Mib>,
    pub radio: Option<Radio>,
}

/// What it takes to judge one SIB1.
pub(super) struct Judge<'a> {
    pub options: &'a VerifyOptions,
    pub succession: &'a mut Succession,
    pub checked: Checked<'a>,
    pub reception: Reception,
}

impl Judge<'_> {
    pub fn run(mut self) -> Judgement {
        let (sib1, header) = match (self.checked.decoded(), self.checked.content()) {
            (Err(error), _) => {
                let reason = match self.checked.cut_off() {
                    Some(cut_off) => format!("{error}; {cut_off}"),
                    None => error.to_string(),
                };
                return self.unproven(Verdict::Malformed, reason);
            }
            (_, Content::Malformed(flaw)) => return self.unproven(Verdict::Malformed, *flaw),
            (_, Content::Nothing) => {
                return self.unproven(Verdict::Unsigned, "it has no signature block");
            }
            (_, Content::Foreign) => {
                let reason = "its lateNonCriticalExtension is not a signature block";
                return self.unproven(Verdict::Unsigned, reason);
            }
            (Ok(sib1), Content::Block(block)) => (sib1, &block.header),
        };
        // Several grants can vouch for one signature, such as an endorsement and its renewal.
        let judged = self.checked.signers().map(|grant| self.proven(grant, sib1, header));
        if let Some(best) = judged.max_by_key(Judgement::verdict) {
            return best;
        }
        let id = header.key.key_id;
        if self.checked.is_of_known_pkg() {
            self.unproven(Verdict::BadSignature, format!("the signature fails under PKG key {id}"))
        } else {
            let networks = joined(sib1.networks.plmns(), " or ");
            let reason = format!("no trusted anchor has PKG key {id} for {networks}");
            self.unproven(Verdict::UnknownPkg, reason)
        }
    }

    fn unproven(&self, verdict: Verdict, reason: impl Into<Cow<'static, str>>) -> Judgement {
        Judgement {
            failures: Failures::from_buf([(verdict, reason.into())]),
            name: self.checked.networks().names.first().copied(),
            signed: None,
            mib: Coverage::NotCovered,
            radio: Coverage::NotCovered,
            unvouched: Vec::new(),
        }
    }

    /// Judges a message whose signature is good under `grant`.
    fn proven(&mut self, grant: &Grant, sib1: &Sib1, header: &Header) -> Judgement {
        let Reception { interface, now, mib, radio } = self.reception;
        let mut failures = self.key_failures(grant, sib1, header);
        failures.extend(self.time_failure(header));

        let (key, in_order) = (&header.key, failures.is_empty());
        let mut fail = |verdict, reason: String| failures.push((verdict, reason.into()));
        let whose = (interface, grant.authority);
        if let Some(newer) = self.succession.observe(whose, key, in_order, now, self.options) {
            let reason = format!(
                "it is signed with key {}, and key {} has been on air since {}",
                key.seq, newer.seq, newer.since
            );
            fail(Verdict::Superseded, reason);
        }
        if let Some((signed, seen)) = header.mib.zip(mib)
            && signed != seen
        {
            let reason = format!("the signed MIB is {signed}, and the captured one {seen}");
            fail(Verdict::MibMismatch, reason);
        }
        if let Some((signed, seen)) = header.radio.zip(radio)
            && signed != seen
        {
            let reason = format!("it was signed for {signed}, and captured as {seen}");
            fail(Verdict::RadioMismatch, reason);
        }
        let (mut ours, mut unvouched) = (None, Vec::new());
        for plmn in sib1.networks.plmns() {
            if grant.plmns.contains(&plmn) {
                ours.get_or_insert(plmn);
            } else if self.checked.trust.subscriber.is_none() && !unvouched.contains(&plmn) {
                unvouched.push(plmn);
            }
        }
        if !unvouched.is_empty() {
            let reason = format!(
                "the signer does not speak for {}; if the cell is shared, judge it with --plmn",
                joined(&unvouched, ", ")
            );
            fail(Verdict::UnvouchedPlmn, reason);
        }
        if let Some(most) = self.options.max_window.filter(|most| header.window() > *most) {
            let (window, most) = (Span(header.window()), Span(most));
            fail(Verdict::LongWindow, format!("its window is {window}, and the limit is {most}"));
        }
        Judgement {
            failures,
            name: ours.map(|plmn| (plmn, key.cell)),
            signed: Some(*header),
            mib: Coverage::of(header.mib, mib),
            radio: Coverage::of(header.radio, radio),
            unvouched,
        }
    }

    fn key_failures(&self, grant: &Grant, sib1: &Sib1, header: &Header) -> Failures {
        let (key, now, mut failures) = (&header.key, self.reception.now, Failures::new());
        let mut fail = |verdict, reason: String| failures.push((verdict, reason.into()));
        if let Some(other) = sib1.cells_in(&grant.plmns).find(|cell| *cell != key.cell) {
            let reason = format!("the key is for cell {}, and the message names {other}", key.cell);
            fail(Verdict::CellMismatch, reason);
        }
        let endorsed = grant.voucher.map(|voucher| ("the endorsement", voucher.until));
        for (what, end) in [("its PKG key", grant.key.expiry)].into_iter().chain(endorsed) {
            if now > end {
                fail(Verdict::PkgExpired, format!("{what} expired at {end}"));
            } else if key.expires() > end {
                let reason = format!("the key outlives {what}, which expires at {end}");
                fail(Verdict::PkgExpired, reason);
            }
        }
        if now >= key.expires() + self.options.skew {
            fail(Verdict::KeyExpired, format!("the key expired at {}", key.expires()));
        }
        if let Some(cause) = self.checked.trust.revocation(grant, key, now) {
            fail(Verdict::Revoked, cause);
        }
        failures
    }

    fn time_failure(&self, header: &Header) -> Option<Failure> {
        let (signed, now, skew) = (header.signed_at(), self.reception.now, self.options.skew);
        if now + skew < signed {
            let early = Span::rough(signed.since(now));
            Some((Verdict::Future, format!("it arrived {early} before its signing time").into()))
        } else if now >= signed + header.window() + skew {
            let (late, window) = (Span::rough(now.since(signed)), Span(header.window()));
            let reason =
                format!("it arrived {late} after its signing time, and its window is {window}");
            Some((Verdict::Stale, reason.into()))
        } else {
            None
        }
    }
}
