//! Decides whether a SIB1 admits its cell, under trust files that may change.

use std::mem::discriminant;
use std::time::Duration;

use fgauth_core::nr::{CellId, Mib};
use fgauth_core::sib1::decoder::{Decoder, networks};
use fgauth_core::sib1::verifier::Policy;
use fgauth_core::sib1::{Verdict, Verifier, VerifyOptions};

use crate::Timestamp;
use crate::service::relay::Event;
use crate::service::trust::{Notice, TrustFiles};

pub(crate) struct Rules {
    pub options: VerifyOptions,
    pub policy: Policy,
    /// For how long one SIB1 admits its cell.
    pub silence: Duration,
    /// Whether a file that cannot be used, or an overdue list, shuts out every cell. Otherwise the
    /// last good files stay in force.
    pub strict_trust: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// `seq` is that of the key, if the signature is good.
    Admitted {
        verdict: Verdict,
        seq: Option<u32>,
    },
    Refused(Refusal),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The verdict is `valid` if only a requirement was not met.
    Failed {
        verdict: Verdict,
        reason: String,
    },
    /// The policy asks for another network or cell.
    NotSelected,
    Silent,
    TrustInDoubt,
}

impl Standing {
    /// Whether the two differ at most in the words of their reasons, which hold times.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        use Refusal::Failed;
        match (self, other) {
            (
                Self::Refused(Failed { verdict: a, .. }),
                Self::Refused(Failed { verdict: b, .. }),
            ) => a == b,
            (Self::Refused(a), Self::Refused(b)) => discriminant(a) == discriminant(b),
            _ => self == other,
        }
    }
}

pub(super) struct Examiner {
    files: TrustFiles,
    verifier: Verifier,
    decoder: Decoder,
    policy: Policy,
    /// The same, for a SIB1 that passed a while ago and has only aged since.
    for_review: Policy,
    strict_trust: bool,
    /// The warnings of overdue lists that hold now.
    overdue: Vec<String>,
}

impl Examiner {
    pub fn new(files: TrustFiles, Rules { options, policy, strict_trust, .. }: Rules) -> Self {
        let of_age = [Verdict::Stale, Verdict::KeyExpired];
        Self {
            verifier: Verifier::new(files.trust().clone(), &options),
            files,
            decoder: Decoder::default(),
            for_review: Policy {
                allow: [&policy.allow[..], &of_age].concat(),
                ..Policy::default()
            },
            policy,
            strict_trust,
            overdue: Vec::new(),
        }
    }

    /// Takes up the files that have changed, and says whether that calls for a review.
    pub fn refresh(&mut self, now: Timestamp, events: &mut Vec<Event>) -> bool {
        let mut notices = self.files.refresh(&mut self.verifier);
        let overdue: Vec<String> = self.verifier.trust().overdue(now).collect();
        for warning in overdue.iter().filter(|warning| !self.overdue.contains(warning)) {
            notices.push(Notice::Warning(warning.clone()));
        }
        self.overdue = overdue;
        let has_changed = !notices.is_empty();
        events.extend(notices.into_iter().map(Event::Trust));
        has_changed
    }

    fn is_in_doubt(&self) -> bool {
        let is_sound = self.files.refused() == 0 && self.files.rollbacks().is_empty();
        self.strict_trust && !(is_sound && self.overdue.is_empty())
    }

    pub fn judge(
        &mut self,
        message: &[u8],
        mib: Option<Mib>,
        now: Timestamp,
    ) -> (Option<CellId>, Standing) {
        self.examine(message, mib, now, |this| &this.policy)
    }

    /// Whether the SIB1 that admitted a cell fails under today's trust.
    pub fn review(&mut self, message: &[u8], mib: Option<Mib>, now: Timestamp) -> Option<Refusal> {
        match self.examine(message, mib, now, |this| &this.for_review).1 {
            Standing::Admitted { .. } => None,
            Standing::Refused(refusal) => Some(refusal),
        }
    }

    fn examine(
        &mut self,
        message: &[u8],
        mib: Option<Mib>,
        now: Timestamp,
        policy: fn(&Self) -> &Policy,
    ) -> (Option<CellId>, Standing) {
        let judgement = self.verifier.verify(message, mib, None, now);
        let (cell, decoded) = (judgement.cell(), self.decoder.decode(message));
        let Some(outcome) = policy(self).apply(networks(&decoded), judgement) else {
            return (cell, Standing::Refused(Refusal::NotSelected));
        };
        let verdict = outcome.judgement.verdict();
        let standing = if !outcome.passed {
            let reason = outcome.reason().unwrap_or_default().into();
            Standing::Refused(Refusal::Failed { verdict, reason })
        } else if self.is_in_doubt() {
            Standing::Refused(Refusal::TrustInDoubt)
        } else {
            Standing::Admitted { verdict, seq: outcome.judgement.seq() }
        };
        (cell, standing)
    }
}
