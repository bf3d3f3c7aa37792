//! ECDSA on P-256 and Ed25519, from ring. It takes a public key only as bytes, and uncompressed.

use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use super::Scheme;

pub(in crate::bench) struct Ecdsa(EcdsaKeyPair);

impl Scheme for Ecdsa {
    const NAME: &str = "ECDSA P-256";
    type Public = UnparsedPublicKey<Vec<u8>>;

    fn generate() -> Self {
        let (algorithm, random) =
            (&signature::ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
        let stored = EcdsaKeyPair::generate_pkcs8(algorithm, &random).expect("ring makes keys");
        Self(EcdsaKeyPair::from_pkcs8(algorithm, stored.as_ref(), &random).expect("ring made it"))
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.0.public_key().as_ref().into()
    }

    fn parse(public: &[u8]) -> Option<Self::Public> {
        Some(UnparsedPublicKey::new(&signature::ECDSA_P256_SHA256_FIXED, public.into()))
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(&SystemRandom::new(), message).map_or(Vec::new(), |made| made.as_ref().into())
    }

    fn verify(public: &Self::Public, message: &[u8], signature: &[u8]) -> bool {
        public.verify(message, signature).is_ok()
    }
}

pub(in crate::bench) struct Ed25519(Ed25519KeyPair);

impl Scheme for Ed25519 {
    const NAME: &str = "Ed25519";
    type Public = UnparsedPublicKey<Vec<u8>>;

    fn generate() -> Self {
        let seed = fgauth_core::secret::random::<32>();
        Self(Ed25519KeyPair::from_seed_unchecked(&*seed).expect("a seed has 32 bytes"))
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.0.public_key().as_ref().into()
    }

    fn parse(public: &[u8]) -> Option<Self::Public> {
        Some(UnparsedPublicKey::new(&signature::ED25519, public.into()))
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message).as_ref().into()
    }

    fn verify(public: &Self::Public, message: &[u8], signature: &[u8]) -> bool {
        public.verify(message, signature).is_ok()
    }
}
