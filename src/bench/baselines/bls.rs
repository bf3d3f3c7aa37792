//! BLS on BLS12-381 with 48-byte signatures, and SCRA-BGLS, which signs by adding stored ones.

use std::sync::{LazyLock, OnceLock};

use blst::min_sig::{AggregateSignature, PublicKey, SecretKey, Signature};
use blst::{BLST_ERROR, blst_fp12};
use fgauth_core::secret::{random, sha256};

use super::Scheme;

const SUITE: &[u8] = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";
const SALT_BYTES: usize = 16;

fn secret_key() -> SecretKey {
    SecretKey::key_gen(&*random::<32>(), &[]).expect("32 bytes are enough")
}

pub(in crate::bench) struct Bls(SecretKey);

impl Scheme for Bls {
    const NAME: &str = "BLS";
    type Public = PublicKey;

    fn generate() -> Self {
        Self(secret_key())
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.0.sk_to_pk().compress().into()
    }

    /// With no subgroup check, which is the certifier's job.
    fn parse(public: &[u8]) -> Option<PublicKey> {
        PublicKey::uncompress(public).ok()
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message, SUITE, &[]).compress().into()
    }

    fn verify(public: &PublicKey, message: &[u8], signature: &[u8]) -> bool {
        Signature::uncompress(signature).is_ok_and(|signature| {
            signature.verify(true, message, SUITE, &[], public, false) == BLST_ERROR::BLST_SUCCESS
        })
    }
}

/// One key's signatures on every position and byte value, each made on first use. A benchmark has
/// used all that it needs before the clock starts.
pub(in crate::bench) struct ScraBgls {
    key: Bls,
    table: Vec<OnceLock<Signature>>,
    salt_key: [u8; 32],
}

/// The key 1, whose signatures are the hashed messages and whose public key is the generator.
/// Its table is the same for every signer, so a verifier keeps it.
static UNIT: LazyLock<(ScraBgls, PublicKey)> = LazyLock::new(|| {
    let one = std::array::from_fn::<u8, 32, _>(|i| (i == 31).into());
    let key = SecretKey::from_bytes(&one).expect("1 is a key");
    let generator = key.sk_to_pk();
    (ScraBgls::of(key), generator)
});

impl ScraBgls {
    fn of(key: SecretKey) -> Self {
        Self { key: Bls(key), table: vec![OnceLock::new(); 32 * 256], salt_key: *random() }
    }

    /// The sum of the 32 signatures that spell the salted hash of `message`.
    fn spell(&self, salt: &[u8], message: &[u8]) -> Signature {
        let entry = |(position, byte): (u8, u8)| {
            self.table[usize::from(u16::from_be_bytes([position, byte]))]
                .get_or_init(|| self.key.0.sign(&[position, byte], SUITE, &[]))
        };
        let entries: Vec<_> = (0..32).zip(sha256::<32>(&[salt, message])).map(entry).collect();
        AggregateSignature::aggregate(&entries, false).expect("there are 32").to_signature()
    }
}

impl Scheme for ScraBgls {
    const NAME: &str = "SCRA-BGLS";
    type Public = PublicKey;

    fn generate() -> Self {
        Self::of(secret_key())
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.key.public_bytes()
    }

    fn parse(public: &[u8]) -> Option<PublicKey> {
        Bls::parse(public)
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        let salt: [u8; SALT_BYTES] = sha256(&[&self.salt_key, message]);
        [&salt[..], &self.spell(&salt, message).compress()].concat()
    }

    /// The 32 messages have one key, so their hashes are added first and two pairings do for 33.
    fn verify(public: &PublicKey, message: &[u8], signature: &[u8]) -> bool {
        let Some((salt, sum)) = signature.split_at_checked(SALT_BYTES) else { return false };
        let (unit, generator) = &*UNIT;
        let pair =
            |key: &PublicKey, point: &Signature| blst_fp12::miller_loop(key.into(), point.into());
        Signature::sig_validate(sum, true).is_ok_and(|sum| {
            blst_fp12::finalverify(
                &pair(generator, &sum),
                &pair(public, &unit.spell(salt, message)),
            )
        })
    }
}
