//! The post-quantum signatures that NIST chose, at their lowest level, from PQClean.

use pqcrypto_falcon::falcon512;
use pqcrypto_mldsa::mldsa44;
use pqcrypto_sphincsplus::{sphincssha2128fsimple, sphincssha2128ssimple};
use pqcrypto_traits::sign::{DetachedSignature, PublicKey};

use super::Scheme;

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

pqclean!(MlDsa, "ML-DSA-44", mldsa44);
pqclean!(Falcon, "Falcon-512", falcon512);
pqclean!(SphincsFast, "SPHINCS+-SHA2-128f", sphincssha2128fsimple);
pqclean!(SphincsSmall, "SPHINCS+-SHA2-128s", sphincssha2128ssimple);
