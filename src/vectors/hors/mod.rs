//! Vectors for HORS and TVPD-HORS.

pub(super) mod sign;
pub(super) mod verify;

use fgauth_core::error::{Error, Result};
use fgauth_core::secret::{MacKey, sha256};
use serde_json::{Value, json};

use super::build::Builder;
use super::primitives::{ciphered, cut};
use super::values::{Values, unusable};
use super::with;
use crate::hors::{Header, Message, OneWay, Params, PrivateKey, Schedule, Signature};

/// The most secrets of a key in a vector, whose whole public key is computed.
const MAX_SECRETS: u64 = 1 << 20;
const MAX_PUBLIC_BYTES: u64 = 64 << 20;
/// Where a signature's secrets start.
const SECRETS_AT: usize = 65;

/// The group of a key with the default set.
fn table(set: &Builder) -> Value {
    let params = json!({"hash": "sha256", "t": 512, "k": 32, "l": 128, "hashBits": 128});
    with(&json!({"seed": set.hex("seed", 32), "keys": 2}), params)
}

/// The group of a time-valid key with the paper's smallest filter.
fn filter(set: &Builder, hash: OneWay) -> Value {
    json!({
        "seed": set.hex("seed", 32),
        "keys": 3,
        "hash": hash.name(),
        "t": 64,
        "k": 16,
        "l": 32,
        "p": 8,
        "filterBits": 7960,
        "from": "2026-01-01T00:00:00Z",
        "slotMs": 1000,
    })
}

/// A private key, with the values that [`PrivateKey`] keeps to itself.
struct Signer {
    key: PrivateKey,
    prf: MacKey,
}

impl Signer {
    fn open(group: Values<'_>) -> Result<Self> {
        let hash = group.parse("hash")?;
        let tkl = [group.number("t")?, group.number("k")?, group.number("l")?];
        let params = match group.optional("p", Values::number)? {
            Some(p) => Params::filter_of(hash, tkl, p, group.number("filterBits")?),
            None => Params::table_of(hash, tkl, group.number("hashBits")?),
        };
        let schedule = group.optional("from", |group, from| {
            Schedule::new(group.parse(from)?, group.millis("slotMs")?).map_err(Error::input)
        })?;
        let (seed, keys) = (group.array("seed")?, group.number("keys")?);
        let key = params.and_then(|params| PrivateKey::from_seed(&seed, params, keys, schedule));
        let key = key.map_err(Error::input)?;
        if u64::from(keys) * u64::from(tkl[0]) > MAX_SECRETS
            || key.header.public_bytes() > MAX_PUBLIC_BYTES
        {
            return Err(unusable("keys")("the public key is too large for a test vector")
                .hint("keep it within 2^20 secrets and 64 MiB"));
        }
        Ok(Self { key, prf: MacKey::sha256(&seed) })
    }

    fn header(&self) -> &Header {
        &self.key.header
    }

    fn sign(&self, index: u32, salt: [u8; 16], message: &[u8]) -> Signature {
        let message = Message::salted(self.header(), salt).with(message);
        self.key.unrecorded_ticket(index).sign_hashed(message)
    }

    fn digest(&self, salt: &[u8], message: &[u8]) -> [u8; 32] {
        sha256(&[b"fgauth/1/hors/msg", &self.header().id, salt, message])
    }

    /// The positions for this counter, whether or not one comes twice.
    fn positions(&self, digest: &[u8], index: u32, counter: u32) -> Vec<u32> {
        let half = |half| {
            sha256::<32>(&[&[2, half], digest, &index.to_be_bytes(), &counter.to_be_bytes()])
        };
        let params = self.key.params();
        cut([0, 1].map(half).as_flattened(), params.t.ilog2(), params.k)
    }

    fn secrets(&self, index: u32, positions: &[u32]) -> Vec<u8> {
        let label: [&[u8]; 3] = [b"fgauth/1/hors/sk", &self.header().id, &index.to_be_bytes()];
        let width = self.key.params().l as usize / 8;
        let zeros = vec![0; self.key.params().t as usize * width];
        let stream =
            ciphered::<ctr::Ctr128BE<aes::Aes256>>(&*self.prf.tag::<32>(&label), &[0; 16], &zeros);
        positions.iter().flat_map(|&at| &stream[at as usize * width..][..width]).copied().collect()
    }
}
