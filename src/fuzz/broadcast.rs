//! The walk of SIB1, and the block in it.

use std::sync::LazyLock;
use std::time::Duration;

use fgauth_core::sib1::block::{Content, GROWTH};
use fgauth_core::sib1::decoder::Decoder;
use fgauth_core::sib1::message::{unwrap, wrap};
use fgauth_core::sib1::{self, CellKey, Entry, Sib1, SignOptions, Trust};

use super::sample;
use crate::Timestamp;

static KEY: LazyLock<CellKey> =
    LazyLock::new(|| CellKey::parse_file(sample!("samples/v1/cell.key")).unwrap().remove(0));
static TRUST: LazyLock<Trust> = LazyLock::new(|| {
    let anchor = sample!("samples/v1/anchor.bin");
    let mut trust = Trust::builder().trust(anchor).unwrap().build().unwrap();
    trust.subscribe_to("001-01".parse().unwrap());
    trust
});
static SIGNED: LazyLock<Vec<Vec<u8>>> =
    LazyLock::new(|| unsigned().iter().map(|message| sign(message).unwrap()).collect());

fn now() -> Timestamp {
    KEY.expiry() - Duration::from_secs(60)
}

/// Signs with a nonce that depends on the message alone, so that every run has the same seeds.
pub(super) fn sign(message: &[u8]) -> Option<Vec<u8>> {
    let sib1 = Sib1::decode(message).ok()?;
    let draft = KEY.draft(&sib1, message, now(), &SignOptions::default()).ok()?;
    Some(draft.seal(|bytes| KEY.secret.sign_with_aux(bytes, &[0; 32])).to_vec())
}

/// Whatever can be signed then verifies, and is the same as before once the block is cut out.
pub(super) fn walk(message: &[u8]) -> bool {
    assert_eq!(unwrap(&wrap(message)), message);
    let Ok(sib1) = Sib1::decode(message) else { return false };
    assert!(sib1.length <= message.len() && sib1.field_bit <= 8 * sib1.length);
    if let Some(signed) = sign(message) {
        let again = Sib1::decode(&signed).unwrap();
        assert_eq!(again.entries(), sib1.entries());
        assert_eq!(again.without_block(&signed), sib1.without_block(message));
        sib1::verify(&signed, &TRUST, now()).unwrap();
    }
    true
}

/// Nothing verifies but what was signed, with any padding, and a remembered walk changes nothing.
pub(super) fn block(message: &[u8]) -> bool {
    let mut decoder = Decoder::default();
    if let Some(known) = SIGNED.iter().find(|known| known.len() == message.len()) {
        decoder.decode(known).unwrap();
        assert_eq!(
            format!("{:?}", decoder.decode(message)),
            format!("{:?}", Sib1::decode(message))
        );
    }
    if let Ok(sib1) = Sib1::decode(message)
        && let Content::Block(_) = sib1.content(message)
    {
        assert_eq!(sib1.without_block(message).len() + GROWTH, message.len());
    }
    let valid = sib1::verify(message, &TRUST, now()).is_ok();
    assert_eq!(valid, SIGNED.iter().any(|known| message.starts_with(known)));
    valid
}

/// Lists of different lengths put the block at different bits.
pub(super) fn unsigned() -> Vec<Vec<u8>> {
    let entry = |plmn: &str, tac| Entry::new(vec![plmn.parse().unwrap()], tac, KEY.cell());
    let entries = [entry("001-01", Some(7)), entry("310-410", None), entry("999-70", Some(1))];
    (1..=3).map(|count| sib1::sample::sample(&entries[..count], 78)).collect()
}

pub(super) fn signed() -> Vec<Vec<u8>> {
    SIGNED.clone()
}
