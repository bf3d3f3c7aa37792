//! From a seed to a public key and a signature.

use std::time::Duration;

use fgauth_core::error::Result;
use fgauth_core::secret::sha256;
use serde_json::{Value, json};

use super::{SECRETS_AT, Signer, filter, table};
use crate::Timestamp;
use crate::hors::{OneWay, PublicKey};
use crate::vectors::build::Builder;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U32};
use crate::vectors::values::{Values, unusable};
use crate::vectors::{Kind, ensure};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "hors-sign",
    about: "Key generation and signing in HORS and TVPD-HORS.",
    fields: &[
        Field("seed", Shared, Bytes(32), "The private key's seed."),
        Field("keys", Shared, U32, "The number of one-time keys."),
        Field("hash", Shared, Text, "The one-way function, as `fgauth hors keygen` names it."),
        Field("t", Shared, U32, "The secrets of a one-time key."),
        Field("k", Shared, U32, "The secrets of a signature."),
        Field("l", Shared, U32, "The bits of a secret."),
        Field("hashBits", SharedOption, U32, "The bits of an image in a table."),
        Field("p", SharedOption, U32, "The partitions of a filter. A table has none."),
        Field("filterBits", SharedOption, U32, "The size that the partitions come nearest to."),
        Field("from", SharedOption, Time, "When the first window opens, if there are windows."),
        Field("slotMs", SharedOption, U32, "The length of a window."),
        Field("index", Input, U32, "The one-time key that signs."),
        Field("salt", Input, Bytes(16), "The signer's randomness."),
        Field("message", Input, Hex, "The message."),
        Field("publicKeyHeader", Step, Bytes(59), "The start of the public key, with its id."),
        Field("publicKeySha256", Step, Bytes(32), "The hash of the whole public key."),
        Field("digest", Step, Bytes(32), "The salted hash of the message."),
        Field("counter", Step, U32, "The first counter whose positions all differ."),
        Field("positions", Step, List(&U32), "Those positions."),
        Field("signature", Answer, Hex, "The signature file."),
    ],
    reasons: None,
    open: |group, _| {
        let signer = Signer::open(group)?;
        let public = signer.key.public_key();
        Ok(Box::new(move |case| run(&signer, &public, case)))
    },
    make,
};

fn run(signer: &Signer, public: &PublicKey, case: Values<'_>) -> Result<Value> {
    let (index, salt, message) =
        (case.number("index")?, case.array("salt")?, case.bytes("message")?);
    if index >= signer.header().keys {
        return Err(unusable("index")("it is not below `keys`"));
    }
    let signature = signer.sign(index, salt, &message);
    let (bytes, digest) = (signature.to_bytes(), signer.digest(&salt, &message));
    let positions = signer.positions(&digest, index, signature.counter);
    let shown = bytes[SECRETS_AT..] == signer.secrets(index, &positions);
    ensure(shown, "the signature shows the secrets at its positions")?;
    let window = signer.header().window(index);
    let time = window.map_or(Timestamp::from_secs(0), |window| window.start);
    let verified = public.verify(&message, &signature, time, Duration::ZERO);
    ensure(verified.is_ok(), "the signature verifies")?;
    Ok(json!({
        "publicKeyHeader": hex::encode(signer.header().to_bytes()),
        "publicKeySha256": hex::encode(sha256::<32>(&[public.as_bytes()])),
        "digest": hex::encode(digest),
        "counter": signature.counter,
        "positions": positions,
        "signature": hex::encode(bytes),
        "result": "valid",
    }))
}

fn make(set: &mut Builder) -> Result<()> {
    let add = |set: &mut Builder, comment, index: u32, length| {
        let (salt, message) = (set.hex("salt", 16), set.hex("message", length));
        set.computed(comment, json!({"index": index, "salt": salt, "message": message}))
    };
    set.flag("Table", "HORS with the default set, whose positions need both halves of the draw.");
    set.group("the default set", table(set))?;
    add(set, "the first one-time key", 0, 79)?;
    add(set, "the last one-time key, and the empty message", 1, 0)?;
    set.flag("Filter", "TVPD-HORS with the paper's smallest set, which is insecure.");
    for hash in OneWay::ALL {
        set.group(&format!("a filter over {hash}"), filter(set, hash))?;
        add(set, "the second window", 1, 79)?;
    }
    Ok(())
}
