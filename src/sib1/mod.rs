//! Signatures in SIB1, the broadcast that names a 5G cell.
//!
//! A base station reads its [`CellKey`] and signs. A receiver builds a [`Trust`] from its
//! operator's anchor and calls [`verify`]. Messages are UPER BCCH-DL-SCH-Messages.
//!
//! ```
//! use fgauth::sib1::{self, CellKey, SignOptions, Trust, Verdict};
//! use std::time::Duration;
//! # let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1/");
//! # let read = |name| std::fs::read(format!("{samples}{name}"));
//! # let (key_file, anchor_file) = (read("cell.key")?, read("anchor.toml")?);
//! # let message = hex::decode(read("sib1.hex")?.trim_ascii())?;
//!
//! let key = CellKey::parse_file(&key_file)?.remove(0);
//! # let now = key.expiry() - Duration::from_secs(60);
//! let signed = key.sign(&message, now, &SignOptions::default())?;
//!
//! let trust = Trust::builder().trust(&anchor_file)?.build()?;
//! assert_eq!(sib1::verify(&signed, &trust, now)?.cell(), key.cell());
//!
//! let replayed = sib1::verify(&signed, &trust, now + Duration::from_secs(1));
//! assert_eq!(replayed.unwrap_err().verdict(), Verdict::Stale);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod block;
pub(crate) mod check;
pub(crate) mod decoder;
mod ids;
pub(crate) mod keyfile;
pub(crate) mod message;
mod monitor;
pub(crate) mod pairing;
mod radio;
pub(crate) mod sample;
pub(crate) mod sign;
mod single;
mod succession;
#[cfg(test)]
mod tests;
pub(crate) mod trust;
pub(crate) mod uper;
mod verdict;

pub use ids::{CellId, Plmn};
pub use message::{DecodeError, Entry, Sib1};
pub(crate) use monitor::{Judgement, Monitor, Tolerance};
pub use radio::{Mib, Radio};
pub(crate) use sign::Issuer;
pub use sign::{CellKey, Precomputed, SignError, SignOptions};
pub use single::{Rejection, VerifiedSib1, verify};
pub(crate) use trust::{Anchor, Fingerprint};
pub use trust::{Trust, TrustBuilder};
pub(crate) use verdict::Coverage;
pub use verdict::Verdict;
