//! The ordered pass that gives each SIB1 its verdict.

use std::borrow::Cow;
use std::time::Duration;

use super::block::{Content, Header};
use super::check::Checked;
use super::decoder::entries;
use super::message::plmns;
use super::pairing::MibLog;
use super::succession::Succession;
use super::trust::Grant;
use super::{Coverage, Sib1, Trust, Verdict};
use crate::Timestamp;
use crate::duration::Span;
use crate::nr::{CellId, Mib, Plmn, Sender};

/// How a verifier judges.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// How far the signer's clock and the verifier's may differ.
    pub skew: Duration,
    /// For how long a cell's older key is accepted after a newer one has been seen.
    pub overlap: Duration,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { skew: Duration::from_millis(50), overlap: Duration::from_secs(60) }
    }
}

pub struct Judgement {
    pub verdict: Verdict,
    /// Why it is not `valid`.
    pub reason: Option<Cow<'static, str>>,
    /// The signed cell if the signature is good, else the first entry's.
    pub cell: Option<CellId>,
    /// The first network that names that cell.
    pub plmn: Option<Plmn>,
    /// The block, if its signature is good.
    pub signed: Option<Header>,
    pub mib: Coverage,
    pub radio: Coverage,
    pub unvouched: Vec<Plmn>,
}

type Failure = (Verdict, String);

/// Judges the frames of one input, in order.
pub struct Monitor<'a> {
    trust: &'a Trust,
    tolerance: Tolerance,
    mibs: MibLog,
    succession: Succession,
}

impl<'a> Monitor<'a> {
    pub fn new(trust: &'a Trust, tolerance: Tolerance) -> Self {
        Self { trust, tolerance, mibs: MibLog::default(), succession: Succession::default() }
    }

    pub fn mib(&mut self, sender: Sender, mib: Mib, now: Timestamp) {
        self.mibs.mib(sender, mib, now);
    }

    pub fn sib1(&mut self, checked: &Checked, sender: Sender, now: Timestamp) -> Judgement {
        let now = now.whole_millis();
        let entries = entries(&checked.decoded);
        let mibs = self.mibs.sib1(sender, entries, now);
        let unproven = |verdict, reason: Cow<'static, str>| Judgement {
            verdict,
            reason: Some(reason),
            cell: entries.first().map(|entry| entry.cell),
            plmn: plmns(entries).next(),
            signed: None,
            mib: Coverage::NotCovered,
            radio: Coverage::NotCovered,
            unvouched: Vec::new(),
        };
        let (sib1, header) = match (&checked.decoded, &checked.content) {
            (Err(error), _) => return unproven(Verdict::Malformed, error.to_string().into()),
            (_, Content::Malformed(flaw)) => return unproven(Verdict::Malformed, (*flaw).into()),
            (_, Content::Nothing) => {
                return unproven(Verdict::Unsigned, "it has no signature block".into());
            }
            (_, Content::Foreign) => {
                return unproven(
                    Verdict::Unsigned,
                    "its lateNonCriticalExtension is not a signature block".into(),
                );
            }
            (Ok(sib1), Content::Block(block)) => (sib1, &block.header),
        };
        let captured = header.mib.and_then(|signed| mibs.against(signed));

        // Several grants can vouch for one signature, such as an endorsement and its renewal.
        let trust = self.trust;
        let judged = checked
            .signers
            .iter()
            .map(|&grant| self.signed(&trust.grants[grant], sib1, header, captured, sender, now));
        judged.max_by_key(|judgement| judgement.verdict).unwrap_or_else(|| {
            let (id, networks) = (header.key.key_id, crate::text::joined(plmns(entries), " or "));
            match checked.known {
                true => unproven(
                    Verdict::BadSignature,
                    format!("the signature fails under PKG key {id}").into(),
                ),
                false => unproven(
                    Verdict::UnknownPkg,
                    format!("no trusted anchor has PKG key {id} for {networks}").into(),
                ),
            }
        })
    }

    /// Judges a message whose signature is good under `grant`.
    fn signed(
        &mut self,
        grant: &Grant,
        sib1: &Sib1,
        header: &Header,
        captured: Option<Mib>,
        sender: Sender,
        now: Timestamp,
    ) -> Judgement {
        let named = plmns(sib1.entries());
        let unvouched: Vec<_> = named
            .clone()
            .filter(|plmn| self.trust.subscriber.is_none() && !grant.plmns.contains(plmn))
            .collect();
        let failure = self
            .key_failure(grant, sib1, header, now)
            .or_else(|| self.time_failure(header, now))
            .or_else(|| {
                let newer =
                    self.succession.observe(grant.authority, &header.key, now, self.tolerance)?;
                Some((
                    Verdict::Superseded,
                    format!(
                        "it is signed with key {}, and key {} has been on air since {}",
                        header.key.seq, newer.seq, newer.since
                    ),
                ))
            });
        let failure = failure
            .or_else(|| {
                differing(header.mib, captured).map(|(signed, seen)| {
                    (
                        Verdict::MibMismatch,
                        format!("the signed MIB is {signed}, and the captured one {seen}"),
                    )
                })
            })
            .or_else(|| {
                differing(header.radio, sender.radio()).map(|(signed, seen)| {
                    (
                        Verdict::RadioMismatch,
                        format!("it was signed for {signed}, and captured as {seen}"),
                    )
                })
            })
            .or_else(|| {
                let others =
                    (!unvouched.is_empty()).then(|| crate::text::joined(&unvouched, ", "))?;
                Some((
                    Verdict::UnvouchedPlmn,
                    format!(
                        "the signer does not speak for {others}; if the cell is shared, judge it \
                         with --plmn"
                    ),
                ))
            });
        Judgement {
            verdict: failure.as_ref().map_or(Verdict::Valid, |(verdict, _)| *verdict),
            reason: failure.map(|(_, reason)| reason.into()),
            cell: Some(header.key.cell),
            plmn: named.into_iter().find(|plmn| grant.plmns.contains(plmn)),
            signed: Some(*header),
            mib: Coverage::of(header.mib, captured),
            radio: Coverage::of(header.radio, sender.radio()),
            unvouched,
        }
    }

    fn key_failure(
        &self,
        grant: &Grant,
        sib1: &Sib1,
        header: &Header,
        now: Timestamp,
    ) -> Option<Failure> {
        let key = &header.key;
        if let Some(other) = sib1.cells_in(&grant.plmns).find(|cell| *cell != key.cell) {
            return Some((
                Verdict::CellMismatch,
                format!("the key is for cell {}, and the message names {other}", key.cell),
            ));
        }
        for (what, end) in [
            ("its PKG key", Some(grant.key.expiry)),
            ("the endorsement", grant.voucher.map(|voucher| voucher.until)),
        ] {
            match end {
                Some(end) if now > end => {
                    return Some((Verdict::PkgExpired, format!("{what} expired at {end}")));
                }
                Some(end) if key.expires() > end => {
                    return Some((
                        Verdict::PkgExpired,
                        format!("the key outlives {what}, which expires at {end}"),
                    ));
                }
                _ => {}
            }
        }
        if now >= key.expires() + self.tolerance.skew {
            return Some((Verdict::KeyExpired, format!("the key expired at {}", key.expires())));
        }
        self.trust
            .revocation(grant, key, now)
            .map(|(cause, since)| (Verdict::Revoked, format!("{cause} as of {since}")))
    }

    fn time_failure(&self, header: &Header, now: Timestamp) -> Option<Failure> {
        let signed = header.signed_at();
        if now + self.tolerance.skew < signed {
            Some((
                Verdict::Future,
                format!("it arrived {} before its signing time", Span::rough(signed.since(now))),
            ))
        } else if now >= signed + header.window() + self.tolerance.skew {
            Some((
                Verdict::Stale,
                format!(
                    "it arrived {} after its signing time, and its window is {}",
                    Span::rough(now.since(signed)),
                    Span(header.window())
                ),
            ))
        } else {
            None
        }
    }
}

/// Both values, if both are there and differ.
fn differing<T: PartialEq>(signed: Option<T>, captured: Option<T>) -> Option<(T, T)> {
    signed.zip(captured).filter(|(signed, captured)| signed != captured)
}
