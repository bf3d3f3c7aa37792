//! What is kept of a run of signing. Its size has a bound, however long the input is.

use std::collections::BTreeSet;
use std::mem::discriminant;

use fgauth_core::error::Error;
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::SignError;
use fgauth_core::sib1::signer::Planned;
use fgauth_core::sib1::tbs::Tbs;

use crate::pkg::Refusal;

const MAX_REFUSALS: usize = 20;
pub(super) const MAX_OTHER_PLMNS: usize = 20;

/// Why a SIB1 was not signed.
#[derive(Clone)]
pub(super) enum Unsigned {
    Unsignable(SignError),
    /// The PKG refused its cell a key.
    Denied(Refusal),
    /// Nothing more can be signed.
    Failed(Error),
}

impl From<SignError> for Unsigned {
    fn from(why: SignError) -> Self {
        Self::Unsignable(why)
    }
}

impl Unsigned {
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Denied(a), Self::Denied(b)) => discriminant(a) == discriminant(b),
            _ => self.name() == other.name(),
        }
    }

    /// Where the C library has a status for it, the name of that.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unsignable(SignError::Malformed(_)) => "malformed",
            Self::Unsignable(SignError::OtherNetwork) => "other-network",
            Self::Unsignable(SignError::CellMismatch(_)) => "cell-mismatch",
            Self::Unsignable(SignError::ForeignExtension) => "foreign-extension",
            Self::Unsignable(SignError::TooLong(_)) => "too-long",
            Self::Unsignable(SignError::NoKey(_)) => "no-key",
            Self::Unsignable(SignError::KeyExpired { .. } | SignError::OutsideKeyLife(_)) => {
                "key-expired"
            }
            Self::Unsignable(SignError::KeyTooEarly { .. }) => "key-too-early",
            Self::Unsignable(SignError::ShortWindow { .. }) => "short-window",
            Self::Unsignable(_) => "internal",
            Self::Denied(_) => "key-denied",
            Self::Failed(_) => "pkg-failed",
        }
    }

    pub fn in_words(&self) -> Error {
        let why = match self {
            Self::Unsignable(why) => why,
            Self::Denied(refusal) => return refusal.clone().into(),
            Self::Failed(error) => return error.clone(),
        };
        Error::refused(why).hint(match why {
            SignError::Malformed(_) => "check that the capture holds the whole message",
            SignError::CellMismatch(_) => "a cell has one identity in all the networks of one PKG",
            SignError::ForeignExtension => "the block needs that field to itself",
            SignError::TooLong(_) => {
                "shorten the cell's SIB1; `fgauth sib1 inspect` shows the room that is left"
            }
            SignError::NoKey(_) => "issue one with `fgauth key extract`",
            SignError::KeyExpired { .. } => "issue a new one with `fgauth key extract`",
            SignError::KeyTooEarly { .. } => {
                "a key signs only in its last 49 days; for an old capture use --pkg, or --retime now"
            }
            _ => "check --window, and the life of the key",
        })
    }
}

/// SIB1s of one cell that were refused for one kind of reason.
pub(super) struct Refusals {
    cell: Option<CellId>,
    /// That of the first.
    pub why: Unsigned,
    pub first_frame: u64,
    pub count: u64,
    /// Whether no SIB1 of the cell has been signed since the last of these.
    ongoing: bool,
}

#[derive(Default, serde::Serialize)]
pub(super) struct Counts {
    pub signed: u64,
    /// Fewer than `signed` under `--period`.
    pub signatures: u64,
    pub mib_covered: u64,
    pub radio_covered: u64,
    pub other_networks: u64,
    pub in_f1ap: u64,
    pub refused: u64,
}

#[derive(Default)]
pub(super) struct Tally {
    pub counts: Counts,
    pub other_plmns: BTreeSet<Plmn>,
    pub refusals: Vec<Refusals>,
    pub unknown_to_mib_source: Option<CellId>,
    /// What the longest of the signed SIB1s needs.
    pub tbs: Option<Tbs>,
}

impl Tally {
    pub fn signed<T>(&mut self, Planned { header, repeated, .. }: &Planned<T>) {
        self.counts.signed += 1;
        self.counts.signatures += u64::from(!repeated);
        self.counts.mib_covered += u64::from(header.mib.is_some());
        self.counts.radio_covered += u64::from(header.radio.is_some());
        for refusals in &mut self.refusals {
            refusals.ongoing &= refusals.cell != Some(header.key.cell);
        }
    }

    /// Counts a refusal, and says whether it starts a run of them.
    pub fn refused(&mut self, frame: u64, cell: Option<CellId>, why: &Unsigned) -> bool {
        self.counts.refused += 1;
        let alike = self.refusals.iter().position(|it| it.cell == cell && it.why.is_like(why));
        let at = alike.unwrap_or(self.refusals.len().min(MAX_REFUSALS - 1));
        if at == self.refusals.len() {
            let why = why.clone();
            self.refusals.push(Refusals {
                cell,
                why,
                first_frame: frame,
                count: 0,
                ongoing: false,
            });
        }
        self.refusals[at].count += 1;
        !std::mem::replace(&mut self.refusals[at].ongoing, true)
    }
}
