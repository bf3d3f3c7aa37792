//! The signature schemes that ours are measured against. They are not offered for signing.

mod aris;
mod bls;
mod classic;
mod hibs;
mod post_quantum;
mod schnorrq;

use std::rc::Rc;

use fgauth_core::fourq::Scalar;

pub(super) use self::aris::Aris;
pub(super) use self::bls::{Bls, ScraBgls};
pub(super) use self::classic::{Ecdsa, Ed25519};
pub(super) use self::hibs::Hibs;
pub(super) use self::post_quantum::{Falcon, MlDsa, SphincsFast, SphincsSmall};
pub(super) use self::schnorrq::SchnorrQ;
use super::measure::Case;

/// A signer's key pair.
pub(super) trait Scheme: 'static {
    const NAME: &str;
    /// A public key as a verifier holds it.
    type Public;

    fn generate() -> Self;
    /// The public key as it is sent.
    fn public_bytes(&self) -> Vec<u8>;
    fn parse(public: &[u8]) -> Option<Self::Public>;
    fn sign(&self, message: &[u8]) -> Vec<u8>;
    fn verify(public: &Self::Public, message: &[u8], signature: &[u8]) -> bool;
}

/// A key and its signatures on messages that take turns.
pub(super) struct Signed<S: Scheme> {
    pub key: S,
    pub public: S::Public,
    signed: Vec<(Vec<u8>, Vec<u8>)>,
}

impl<S: Scheme> Signed<S> {
    pub fn new(messages: impl Iterator<Item = Vec<u8>>) -> Rc<Self> {
        let key = S::generate();
        let signed = messages.map(|message| (message.clone(), key.sign(&message))).collect();
        let public = S::parse(&key.public_bytes()).expect("it is our own");
        let this = Self { key, public, signed };
        // This also fills any table that the scheme builds on first use.
        assert!((0..this.signed.len()).all(|n| this.verifies(&this.public, n)), "{}", S::NAME);
        Rc::new(this)
    }

    pub fn signature_bytes(&self) -> usize {
        self.signed.iter().map(|(_, signature)| signature.len()).max().unwrap_or(0)
    }

    fn message(&self, n: usize) -> &[u8] {
        &self.signed[n % self.signed.len()].0
    }

    /// Whether signature `n` verifies under `public`.
    pub fn verifies(&self, public: &S::Public, n: usize) -> bool {
        S::verify(public, self.message(n), &self.signed[n % self.signed.len()].1)
    }

    /// Signing, and verifying under a key that is already decoded.
    pub fn cases(self: &Rc<Self>) -> [Case; 2] {
        let (signer, auditor, verifier) = (Rc::clone(self), Rc::clone(self), Rc::clone(self));
        [
            Case::audited(
                format!("{}, sign", S::NAME),
                move |n| signer.key.sign(signer.message(n)),
                move |n, signature| S::verify(&auditor.public, auditor.message(n), &signature),
            ),
            Case::new(format!("{}, verify", S::NAME), move |n| {
                verifier.verifies(&verifier.public, n)
            }),
        ]
    }
}

fn sha512(parts: &[&[u8]]) -> [u8; 64] {
    fgauth_core::secret::digest(&ring::digest::SHA512, parts)
}

fn hash_to_scalar(parts: &[&[u8]]) -> Scalar {
    Scalar::from_wide(&sha512(parts))
}

fn random_scalar() -> Scalar {
    Scalar::from_wide(&fgauth_core::secret::random())
}

/// Exactly `N` fields of 32 bytes.
fn fields<const N: usize>(bytes: &[u8]) -> Option<&[[u8; 32]; N]> {
    let (fields, []) = bytes.as_chunks() else { return None };
    fields.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts_only_its_own<S: Scheme>() {
        let (key, stranger) = (S::generate(), S::generate());
        let public = |key: &S| S::parse(&key.public_bytes()).unwrap();
        let (ours, signature) = (public(&key), key.sign(b"message"));
        assert!(S::verify(&ours, b"message", &signature), "{}", S::NAME);
        assert!(!S::verify(&ours, b"massage", &signature), "{}", S::NAME);
        assert!(!S::verify(&public(&stranger), b"message", &signature), "{}", S::NAME);
        assert!(!S::verify(&ours, b"message", &signature[1..]), "{}", S::NAME);
        for at in (1..signature.len()).step_by(signature.len() / 5) {
            let mut altered = signature.clone();
            altered[at] ^= 1;
            assert!(!S::verify(&ours, b"message", &altered), "{}, byte {at}", S::NAME);
        }
    }

    #[test]
    fn the_schemes_on_fourq() {
        accepts_only_its_own::<SchnorrQ>();
        accepts_only_its_own::<Hibs>();
        accepts_only_its_own::<Aris>();
    }

    #[test]
    fn the_schemes_with_pairings() {
        accepts_only_its_own::<Bls>();
        accepts_only_its_own::<ScraBgls>();
    }

    #[test]
    fn the_standard_schemes() {
        accepts_only_its_own::<Ecdsa>();
        accepts_only_its_own::<Ed25519>();
        accepts_only_its_own::<MlDsa>();
        accepts_only_its_own::<Falcon>();
        accepts_only_its_own::<SphincsFast>();
    }
}
