//! E2IBS, an identity-based signature scheme on the FourQ curve.

mod cache;
mod engine;
mod fork;
mod master;
mod params;
mod public_keys;
mod signing;
mod split;
mod stock;
mod tabled;
#[cfg(test)]
mod tests;

pub use engine::{Claim, Engine, Verifier};
pub use master::MasterKey;
pub use params::{PublicParams, Shape};
pub use signing::{Nonce, SigningKey};
pub use split::{PartialKey, Request, RequestSecret};
pub(crate) use stock::{NonceMaker, NonceStock, nonce_stock};

use crate::secret::sha256;

/// The identity U that a key is bound to.
pub type Identity = [u8; 14];
/// The encoded point C that is published with an identity.
pub type Commitment = [u8; 32];
/// The 16-byte challenge h, then the 32-byte scalar s.
pub type Signature = [u8; 48];

/// Why an operation of the scheme failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The parameters t and k are outside the scheme's bounds, for the reason given.
    #[error("{0}")]
    Shape(String),
    /// The bytes are not a point of the group.
    #[error("it holds a point that is not in FourQ's prime-order group")]
    Point,
    /// The key does not belong to its identity under these parameters.
    #[error("the key does not match the public parameters")]
    KeyMismatch,
    /// The signature does not verify.
    #[error("the signature does not verify")]
    BadSignature,
}

/// The challenge h for the encoded point R, under the parameters with this digest.
fn challenge(r: &[u8; 32], digest: &[u8; 32], message: &[u8]) -> [u8; 16] {
    sha256(&challenged(r, digest, message))
}

/// What is hashed for a challenge.
fn challenged<'a>(r: &'a [u8; 32], digest: &'a [u8; 32], message: &'a [u8]) -> [&'a [u8]; 4] {
    [b"fgauth/1/sig", r, digest, message]
}

/// The h and s of a signature.
fn split_signature(signature: &Signature) -> ([u8; 16], [u8; 32]) {
    let (h, s) = (signature.first_chunk(), signature.last_chunk());
    (*h.expect("it is longer"), *s.expect("it is longer"))
}
