//! Signing a SIB1 with a cell's key.

use std::sync::Arc;
use std::time::Duration;

use super::block::{Draft, GROWTH, Header, KeyName, Unsigned};
use super::message::MAX_BYTES;
use super::{DecodeError, Fingerprint, Sib1};
use crate::Timestamp;
use crate::duration::Span;
use crate::e2ibs::{Nonce, SigningKey};
use crate::error::ParseError;
use crate::nr::{CellId, Mib, Plmn, Radio};

/// Covers the 160 ms for which a cell repeats one SIB1.
pub const DEFAULT_WINDOW: Duration = Duration::from_millis(200);

/// Δt as the block holds it.
pub fn window_millis(window: Duration) -> Result<u16, ParseError> {
    in_millis(window).ok_or_else(|| {
        ParseError::new(format!("a window of {} is not between 1ms and 65535ms", Span(window)))
    })
}

fn in_millis(window: Duration) -> Option<u16> {
    u16::try_from(window.as_nanos().div_ceil(1_000_000)).ok().filter(|&millis| millis > 0)
}

/// The PKG that a key comes from.
#[derive(Debug, PartialEq, Eq)]
pub struct Issuer {
    pub fingerprint: Fingerprint,
    pub plmns: Vec<Plmn>,
}

/// What a signature says beside the SIB1 itself. Whatever is `None` falls back on the key file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SignOptions {
    /// The cell's MIB.
    pub mib: Option<Mib>,
    /// The cell's PCI and frequency.
    pub radio: Option<Radio>,
    /// For how long after signing the signature holds (Δt). The last resort is 200 ms.
    pub window: Option<Duration>,
}

impl SignOptions {
    #[doc(hidden)]
    pub fn new(mib: Option<Mib>, radio: Option<Radio>, window: Option<Duration>) -> Self {
        Self { mib, radio, window }
    }

    /// These options, with `other` filling the gaps.
    #[doc(hidden)]
    pub fn or(self, other: Self) -> Self {
        Self {
            mib: self.mib.or(other.mib),
            radio: self.radio.or(other.radio),
            window: self.window.or(other.window),
        }
    }
}

/// Why a SIB1 was not signed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SignError {
    /// The message does not decode.
    #[error("it does not decode: {0}")]
    Malformed(#[from] DecodeError),
    /// The message names none of the key's networks.
    #[error("it names none of the signer's PLMNs")]
    OtherNetwork,
    /// The message gives one of the key's networks this other cell identity.
    #[error(
        "it also gives the signer's PLMN the cell identity {0}, so it would verify as cell-mismatch"
    )]
    CellMismatch(CellId),
    /// The place of the block is taken.
    #[error("its lateNonCriticalExtension holds something that is not a signature block")]
    ForeignExtension,
    /// The message has this many bytes, which leaves no room for the block.
    #[error("its {0} bytes and the block's {GROWTH} are over SIB1's limit of {MAX_BYTES}")]
    TooLong(usize),
    /// The key expires within the window, or more than 49 days after the signing time.
    #[error("the key, which expires at {0}, cannot sign at that time")]
    OutsideKeyLife(Timestamp),
    /// The window is not between 1 and 65535 ms.
    #[error("{0}")]
    Window(ParseError),
    /// The signer has no key for this cell, or none at all.
    #[error("there is no key {}", .0.map_or("yet".into(), |cell| format!("for cell {cell}")))]
    NoKey(Option<CellId>),
    /// The cell's newest key has expired, or expires within the window.
    #[error("the newest key of cell {cell} expires at {expiry}, and cannot sign at {at}")]
    #[non_exhaustive]
    KeyExpired {
        /// The cell.
        cell: CellId,
        /// When the key expires.
        expiry: Timestamp,
        /// The signing time.
        at: Timestamp,
    },
    /// The cell's newest key expires more than 49 days after the signing time.
    #[error("the newest key of cell {cell} expires at {expiry}, and cannot sign at {at}")]
    #[non_exhaustive]
    KeyTooEarly {
        /// The cell.
        cell: CellId,
        /// When the key expires.
        expiry: Timestamp,
        /// The signing time.
        at: Timestamp,
    },
    /// One signature is to serve for longer than its window.
    #[error(
        "a period of {} is longer than the window of {}, so repeats would be stale",
        Span(*period),
        Span(*window)
    )]
    #[non_exhaustive]
    ShortWindow {
        /// The window.
        window: Duration,
        /// For how long the signature is to be repeated.
        period: Duration,
    },
    /// The signed message has this many bytes, and the caller's buffer fewer.
    #[error("the buffer has no room for its {0} signed bytes")]
    ShortBuffer(usize),
}

impl Sib1 {
    /// The cell that a signer for `plmns` would sign this message as, if it can be signed.
    #[doc(hidden)]
    pub fn signable_cell(&self, plmns: &[Plmn]) -> Result<CellId, SignError> {
        let mut cells = self.cells_in(plmns);
        let cell = cells.next().ok_or(SignError::OtherNetwork)?;
        match cells.find(|other| *other != cell) {
            Some(other) => Err(SignError::CellMismatch(other)),
            None => self.check_room().map(|()| cell),
        }
    }

    /// Checks that a block can be put in.
    pub(super) fn check_room(&self) -> Result<(), SignError> {
        if self.field.is_some() && !self.has_block() {
            Err(SignError::ForeignExtension)
        } else if self.unsigned_length() + GROWTH > MAX_BYTES {
            Err(SignError::TooLong(self.unsigned_length()))
        } else {
            Ok(())
        }
    }

    /// The cell identity of each entry that holds one of `plmns`.
    pub(super) fn cells_in(&self, plmns: &[Plmn]) -> impl Iterator<Item = CellId> {
        let ours = self.networks.names.iter().filter(|(plmn, _)| plmns.contains(plmn));
        ours.map(|(_, cell)| *cell)
    }
}

/// One cell's short-lived key, as `fgauth key extract` issues it.
#[derive(Debug)]
pub struct CellKey {
    #[doc(hidden)]
    pub name: KeyName,
    #[doc(hidden)]
    pub issuer: Arc<Issuer>,
    #[doc(hidden)]
    pub defaults: SignOptions,
    #[doc(hidden)]
    pub secret: SigningKey,
}

impl CellKey {
    /// The cell that it signs for.
    pub fn cell(&self) -> CellId {
        self.name.cell
    }

    /// Its sequence number. Of a cell's keys, the one with the highest is to be used.
    pub fn seq(&self) -> u32 {
        self.name.seq
    }

    /// When it expires.
    pub fn expiry(&self) -> Timestamp {
        self.name.expires()
    }

    /// Signs a UPER BCCH-DL-SCH-Message at time `at`, and gives it back with the block in it.
    ///
    /// The message grows by 111 bytes, unless it had a block already, which is replaced.
    /// Padding that would take it past 372 bytes is dropped.
    pub fn sign(
        &self,
        message: &[u8],
        at: Timestamp,
        options: &SignOptions,
    ) -> Result<Vec<u8>, SignError> {
        Ok(self
            .draft(&Sib1::decode(message)?, message, at, options)?
            .seal(|bytes| self.secret.sign(bytes))
            .to_vec())
    }

    /// Does the costly part of one signature ahead of its message. [`Nonce`] states the risks.
    pub fn precompute(&self) -> Precomputed<'_> {
        Precomputed { key: self, nonce: self.secret.precompute() }
    }

    /// The window that it would sign with.
    pub(super) fn window(&self, options: &SignOptions) -> Duration {
        options.or(self.defaults).window.unwrap_or(DEFAULT_WINDOW)
    }

    /// The signing time as the block holds it, if the key can sign at `at`.
    pub(super) fn lead_ms(&self, at: Timestamp, options: &SignOptions) -> Option<u32> {
        let lead = u32::try_from(self.expiry().unix_millis() - at.unix_millis()).ok()?;
        (Duration::from_millis(lead.into()) >= self.window(options)).then_some(lead)
    }

    /// Makes every check, and all of a signature but its arithmetic. `sib1` is `message` decoded.
    #[doc(hidden)]
    pub fn draft(
        &self,
        sib1: &Sib1,
        message: &[u8],
        at: Timestamp,
        options: &SignOptions,
    ) -> Result<Draft, SignError> {
        let cell = sib1.signable_cell(&self.issuer.plmns)?;
        if cell != self.cell() {
            return Err(SignError::CellMismatch(cell));
        }
        let SignOptions { mib, radio, .. } = options.or(self.defaults);
        // Worded with no allocation, for the sake of a `Signer`.
        let bad_window = || ParseError::new("the window is not between 1ms and 65535ms");
        let header = Header {
            key: self.name,
            commitment: *self.secret.commitment(),
            mib,
            radio,
            window_ms: in_millis(self.window(options))
                .ok_or_else(bad_window)
                .map_err(SignError::Window)?,
            lead_ms: self.lead_ms(at, options).ok_or(SignError::OutsideKeyLife(self.expiry()))?,
            length: sib1.unsigned_length() as u16,
        };
        Ok(Draft { header, unsigned: Unsigned::of(sib1, message) })
    }
}

/// A key with a nonce made ahead, good for one signature.
#[derive(Debug)]
pub struct Precomputed<'key> {
    key: &'key CellKey,
    nonce: Nonce<'key>,
}

impl Precomputed<'_> {
    /// As [`CellKey::sign`], with no point multiplication left to do.
    pub fn sign(
        self,
        message: &[u8],
        at: Timestamp,
        options: &SignOptions,
    ) -> Result<Vec<u8>, SignError> {
        Ok(self
            .key
            .draft(&Sib1::decode(message)?, message, at, options)?
            .seal(|bytes| self.nonce.sign(bytes))
            .to_vec())
    }
}
