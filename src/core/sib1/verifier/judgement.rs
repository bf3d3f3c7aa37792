//! What a verifier makes of one SIB1.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::nr::{CellId, Plmn};
use crate::sib1::Verdict;
use crate::sib1::block::Header;

/// A verdict that is not `valid`, and why it applies.
pub(super) type Failure = (Verdict, Cow<'static, str>);
pub(super) type Failures = SmallVec<[Failure; 1]>;

/// The verdict on a SIB1, with its reason and its cell.
#[derive(Clone, Debug)]
#[must_use]
pub struct Judgement {
    /// In the order of the verdicts.
    pub(super) failures: Failures,
    pub(super) name: Option<(Plmn, CellId)>,
    pub(super) signed: Option<Header>,
    pub(super) mib: Coverage,
    pub(super) radio: Coverage,
    pub(super) unvouched: Vec<Plmn>,
}

impl Judgement {
    /// The first verdict that applies.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        self.failures.first().map_or(Verdict::Valid, |(verdict, _)| *verdict)
    }

    /// Why it is not `valid`, for people.
    #[inline]
    pub fn reason(&self) -> Option<&str> {
        self.failures.first().map(|(_, reason)| &**reason)
    }

    /// The cell whose key signed it, if the signature is good. Otherwise it is the first cell that
    /// the message names, which anyone can claim.
    pub fn cell(&self) -> Option<CellId> {
        self.name.map(|(_, cell)| cell)
    }

    /// The first network of the signer's that the message names, or else the first of all.
    pub fn plmn(&self) -> Option<Plmn> {
        self.name.map(|(plmn, _)| plmn)
    }

    /// The sequence number of the key, if the signature is good.
    pub fn seq(&self) -> Option<u32> {
        self.signed.map(|header| header.key.seq)
    }

    /// Whether the MIB was checked. A SIB1 can be `valid` though it was not.
    pub fn mib(&self) -> Coverage {
        self.mib
    }

    /// Whether the PCI and frequency were checked. A SIB1 can be `valid` though they were not.
    pub fn radio(&self) -> Coverage {
        self.radio
    }

    /// The block, if its signature is good.
    #[doc(hidden)]
    pub fn signed(&self) -> Option<&Header> {
        self.signed.as_ref()
    }

    /// The networks that it names and the signer does not speak for.
    #[doc(hidden)]
    pub fn unvouched(&self) -> &[Plmn] {
        &self.unvouched
    }
}

/// How the signed MIB or radio compares with the one received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coverage {
    /// It was signed and received, and the two are the same.
    Matched,
    /// It was signed and received, and the two differ.
    Mismatch,
    /// It was signed, and the verifier was not given the one received.
    NotCaptured,
    /// No good signature speaks of it.
    NotCovered,
}

impl Coverage {
    pub(super) fn of<T: PartialEq>(signed: Option<T>, captured: Option<T>) -> Self {
        match (signed, captured) {
            (None, _) => Self::NotCovered,
            (_, None) => Self::NotCaptured,
            (signed, captured) if signed == captured => Self::Matched,
            _ => Self::Mismatch,
        }
    }

    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Matched => "matched",
            Self::Mismatch => "mismatch",
            Self::NotCaptured => "not-captured",
            Self::NotCovered => "not-covered",
        }
    }
}
