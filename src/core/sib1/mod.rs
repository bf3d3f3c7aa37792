//! Signatures in SIB1, the broadcast that names a 5G cell.

pub mod block;
pub mod check;
pub mod decoder;
pub mod keyfile;
pub mod message;
mod monitor;
pub mod pairing;
pub mod sample;
mod schema;
pub mod sign;
mod single;
mod succession;
#[cfg(test)]
mod tests;
pub mod trust;
mod verdict;

pub use message::{DecodeError, Entry, Sib1};
pub use monitor::{Judgement, Monitor, Tolerance};
pub use sign::{CellKey, Issuer, Precomputed, SignError, SignOptions};
pub use single::{Rejection, VerifiedSib1, verify};
pub use trust::{Anchor, Fingerprint, Trust, TrustBuilder};
pub use verdict::{Coverage, Verdict};
