//! Authentication of 5G base stations, and the library behind the `fgauth` command.
//!
//! - [`e2ibs`] is the identity-based signature scheme, on the FourQ curve.
//! - [`sib1`] puts those signatures into the SIB1 broadcast and judges them.
//! - [`suci`] conceals and deconceals subscriber identities.
//! - [`hors`] is the TVPD-HORS one-time signature, and the security of its parameters.
//! - [`pdcp`] ciphers and protects user-plane packets.
//!
//! These modules do no I/O and read no clock: bytes and time arrive as arguments.

#![cfg_attr(
    not(feature = "bench"),
    allow(dead_code, reason = "some variants serve benchmarks alone")
)]

pub mod hors;
pub mod pdcp;
pub mod suci;

pub mod e2ibs {
    //! E2IBS, an identity-based signature scheme on the FourQ curve.
    //!
    //! A [`MasterKey`] extracts a [`SigningKey`] for an identity. Anyone who holds the
    //! [`PublicParams`] verifies its signatures from the identity and the key's commitment, with no
    //! certificate. `docs/wire-format.md` defines every byte.
    //!
    //! ```
    //! use fgauth::e2ibs::{MasterKey, Shape};
    //!
    //! let master = MasterKey::generate(Shape::default());
    //! let key = master.extract(b"fourteen bytes");
    //! let signature = key.sign(b"message");
    //!
    //! let params = master.params();
    //! assert!(params.verify(key.identity(), key.commitment(), b"message", &signature).is_ok());
    //! assert!(params.verify(key.identity(), key.commitment(), b"massage", &signature).is_err());
    //! ```

    pub use fgauth_core::e2ibs::{
        Commitment, Error, Identity, MasterKey, Nonce, PublicParams, Shape, Signature, SigningKey,
    };
}

pub mod sib1 {
    //! Signatures in SIB1, the broadcast that names a 5G cell.
    //!
    //! A base station reads its [`CellKey`] and signs. A receiver builds a [`Trust`] from its
    //! operator's anchor and calls [`verify`]. Messages are UPER BCCH-DL-SCH-Messages. A running gNB
    //! uses a [`Signer`] instead, and a running phone a [`Verifier`].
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

    pub use fgauth_core::nr::{CellId, Mib, Plmn, Radio};
    pub use fgauth_core::sib1::{
        CellKey, Coverage, DecodeError, Entry, Judgement, Precomputed, Rejection, Sib1, SignError,
        SignOptions, Signed, Signer, Supplier, Trust, TrustBuilder, Verdict, VerifiedSib1,
        Verifier, VerifyOptions, verify,
    };
}

#[cfg(any(test, feature = "_fuzz"))]
#[doc(hidden)]
pub mod fuzz;

mod attach;
#[cfg(feature = "bench")]
mod bench;
mod capture;
mod cli;
mod host;
mod nas;
mod pkg;
mod rrc;
mod service;
mod survey;
mod synth;
mod vectors;

#[doc(hidden)]
pub use cli::main;
pub use fgauth_core::Timestamp;
pub use fgauth_core::error::{Error, ParseError};

#[cfg(test)]
#[path = "../tests/common/processor.rs"]
mod processor;
#[cfg(test)]
#[path = "../tests/common/shared.rs"]
mod shared;
