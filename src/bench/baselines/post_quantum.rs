//! The post-quantum signatures that NIST chose, at their lowest level: ML-DSA from AWS-LC, and the
//! others from PQClean, whose AVX2 code keeps SPHINCS+ quick where there are no SHA instructions.

use aws_lc_rs::signature::{KeyPair, ML_DSA_44, ML_DSA_44_SIGNING, ParsedPublicKey, PqdsaKeyPair};
use pqcrypto_falcon::falcon512;
use pqcrypto_sphincsplus::{sphincssha2128fsimple, sphincssha2128ssimple};
use pqcrypto_traits::sign::{DetachedSignature, PublicKey};

use super::Scheme;

pub(in crate::bench) struct MlDsa(PqdsaKeyPair);

impl Scheme for MlDsa {
    const NAME: &str = "ML-DSA-44";
    type Public = ParsedPublicKey;

    fn generate() -> Self {
        Self(PqdsaKeyPair::generate(&ML_DSA_44_SIGNING).expect("the system has randomness"))
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.0.public_key().as_ref().into()
    }

    fn parse(public: &[u8]) -> Option<Self::Public> {
        ParsedPublicKey::new(&ML_DSA_44, public).ok()
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        let mut signature = vec![0; ML_DSA_44_SIGNING.signature_len()];
        self.0.sign(message, &mut signature).expect("the buffer has the signature's length");
        signature
    }

    fn verify(public: &Self::Public, message: &[u8], signature: &[u8]) -> bool {
        public.verify_sig(message, signature).is_ok()
    }
}

macro_rules! pqclean {
    ($scheme:ident, $name:literal, $module:ident) => {
        pub(in crate::bench) struct $scheme(($module::PublicKey, $module::SecretKey));

        impl Scheme for $scheme {
            const NAME: &str = $name;
            type Public = $module::PublicKey;

            fn generate() -> Self {
                Self($module::keypair())
            }

            fn public_bytes(&self) -> Vec<u8> {
                self.0.0.as_bytes().into()
            }

            fn parse(public: &[u8]) -> Option<Self::Public> {
                PublicKey::from_bytes(public).ok()
            }

            fn sign(&self, message: &[u8]) -> Vec<u8> {
                $module::detached_sign(message, &self.0.1).as_bytes().into()
            }

            fn verify(public: &Self::Public, message: &[u8], signature: &[u8]) -> bool {
                DetachedSignature::from_bytes(signature).is_ok_and(|signature| {
                    $module::verify_detached_signature(&signature, message, public).is_ok()
                })
            }
        }
    };
}

pqclean!(Falcon, "Falcon-512", falcon512);
pqclean!(SphincsFast, "SPHINCS+-SHA2-128f", sphincssha2128fsimple);
pqclean!(SphincsSmall, "SPHINCS+-SHA2-128s", sphincssha2128ssimple);
