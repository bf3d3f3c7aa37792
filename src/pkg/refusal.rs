//! Why a PKG says no. Whoever asked puts it into words, or gives it a code.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use fgauth_core::duration::Span;
use fgauth_core::error::{Error, ParseError};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::Fingerprint;

use crate::Timestamp;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The PKG is sound, and a rule forbids what was asked.
    #[error("{0:?}")]
    Refused(Refusal),
    /// An argument, a file or the ledger cannot be used.
    #[error(transparent)]
    Unusable(#[from] Error),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<ParseError> for Failure {
    fn from(error: ParseError) -> Self {
        Self::Unusable(error.into())
    }
}

/// What bounds the life of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Limit {
    Policy,
    PkgKey,
    Warrant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    // Of a key.
    ListedTwice { cell: CellId, first_line: u64 },
    NoRequest(CellId),
    TwoRequests { cell: CellId, first: PathBuf, second: PathBuf },
    RequestOfOtherCell { request: Fingerprint, its_cell: CellId, cell: CellId },
    RequestNotPinned { request: Fingerprint, pinned: Fingerprint },
    RequestRevoked { request: Fingerprint, cell: CellId },
    RequestReplaced { request: Fingerprint, cell: CellId },
    OutsidePolicy(CellId),
    Barred(CellId),
    NeedsWarrant { cell: CellId, warrant: String, is_open: bool },
    UnknownWarrant(String),
    WarrantEnded { warrant: String, at: Timestamp },
    WarrantNotInForce { warrant: String, from: Timestamp, until: Timestamp },
    NotInWarrant { warrant: String, cell: CellId },
    LifeTooLong { lifetime: Span, longest: Span, limit: Limit },
    LifeTooShort { start: Timestamp, expiry: Timestamp },
    NoPkgKey { at: Timestamp, newest: Vec<(u8, &'static str)> },
    SeqUsedUp(CellId),
    SeqOutOfRange { cell: CellId, seq: u32, allowed: RangeInclusive<u32> },
    // Of a station's request.
    UnknownStation,
    NotYourCell(CellId),
    BadRequest(CellId),
    RequestSpent(CellId),
    TooManyKeys(CellId),
    // Of an enrolment.
    TokenUnknown,
    TokenExpired { station: String },
    TokenSpent { station: String },
    KeyInUse,
    // Of any other change.
    CellHasStation { cell: CellId, station: String },
    NoSuchStation(String),
    RemovedAlready(String),
    KeyIdsUsedUp,
    NotBarred(CellId),
    WarrantStillOpen { cell: CellId, warrant: String },
    WarrantExists(String),
    WarrantEndedAlready { warrant: String, at: Timestamp },
    WarrantForCellInService(CellId),
    WarrantForBarredCell(CellId),
    WarrantOverlaps { cell: CellId, other: String },
    NotPartnersPlmn { plmn: Plmn, held: Vec<Plmn> },
    OwnPlmn(Plmn),
    NotEndorsed(Fingerprint),
}

impl Refusal {
    /// What a station is told. It does not learn that a cell is under a warrant.
    pub fn code(&self) -> &'static str {
        match self {
            Self::TokenUnknown => "token-unknown",
            Self::TokenExpired { .. } => "token-expired",
            Self::TokenSpent { .. } => "token-spent",
            Self::KeyInUse => "key-in-use",
            Self::UnknownStation => "unknown-station",
            Self::NotYourCell(_) => "not-your-cell",
            Self::BadRequest(_) => "bad-request",
            Self::RequestSpent(_) | Self::RequestRevoked { .. } => "request-spent",
            Self::TooManyKeys(_) => "too-many-keys",
            Self::Barred(_) => "barred",
            Self::LifeTooLong { .. } | Self::LifeTooShort { .. } => "bad-lifetime",
            Self::NoPkgKey { .. } => "no-pkg-key",
            Self::SeqUsedUp(_) => "numbers-used-up",
            _ => "outside-policy",
        }
    }
}
