//! HORS keys, signatures and lists of seen keys.

use std::time::Duration;

use super::sample;
use crate::Timestamp;
use crate::hors::{PrivateKey, PublicKey, Seen, Signature};

const SIGNED: [(&[u8], &[u8]); 2] = [
    (sample!("hors/samples/table.pub"), sample!("hors/samples/table.sig")),
    (sample!("hors/samples/filter.pub"), sample!("hors/samples/filter.sig")),
];

fn verifies(key: &[u8], signature: &[u8]) -> Option<bool> {
    let (key, signature) =
        (PublicKey::from_bytes(key).ok()?, Signature::from_bytes(signature).ok()?);
    let at = Timestamp::from_secs(1_767_225_630);
    Some(key.verify(b"open the gate\n", &signature, at, Duration::ZERO).is_ok())
}

/// Any public key can be verified with, and a text file that is accepted reads back the same.
///
/// The samples are too weak to promise that no changed signature passes.
pub(super) fn check(file: &[u8]) -> bool {
    let mut accepted = false;
    for (key, signature) in SIGNED {
        accepted |= verifies(file, signature).is_some() | verifies(key, file).is_some();
    }
    if let Ok(signature) = Signature::from_bytes(file) {
        assert_eq!(signature.to_bytes(), file);
    }
    let rewrite = |file: &[u8]| {
        let seen = || Seen::parse(str::from_utf8(file).ok()?).ok().map(|seen| seen.to_text());
        PrivateKey::decode(file).ok().map(|key| key.to_text()).or_else(seen)
    };
    let Some(text) = rewrite(file) else { return accepted };
    assert_eq!(rewrite(text.as_bytes()), Some(text));
    true
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        sample!("hors/samples/table.key"),
        sample!("hors/samples/filter.key"),
        sample!("hors/samples/seen.toml"),
    ];
    SIGNED.into_iter().flat_map(<[_; 2]>::from).chain(texts).map(Vec::from).collect()
}
