//! Signatures in SIB1, the broadcast that names a 5G cell.

pub mod block;
pub mod decoder;
pub mod fields;
pub mod keyfile;
pub mod message;
mod networks;
pub mod pairing;
pub mod sample;
pub mod schema;
pub mod sign;
pub mod signer;
pub mod tbs;
#[cfg(test)]
mod tests;
pub mod trust;
mod verdict;
pub mod verifier;

pub use message::{DecodeError, Sib1};
pub use networks::{Entry, Networks, Npn, NpnId};
pub use sign::{CellKey, Issuer, Precomputed, SignError, SignOptions};
pub use signer::{Signed, Signer, Supplier};
pub use trust::{Anchor, Fingerprint, Trust, TrustBuilder};
pub use verdict::Verdict;
pub use verifier::{Coverage, Judgement, Rejection, VerifiedSib1, Verifier, VerifyOptions, verify};
