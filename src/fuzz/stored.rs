//! Anchors, endorsements, revocation lists and key files.

use std::sync::LazyLock;

use fgauth_core::sib1::keyfile::{Issued, KEYS, KeyRequest, PendingKey, RESPONSES};
use fgauth_core::sib1::trust::{AuthorityKey, Endorsement, RetiredKey, RevocationList, Withdrawal};
use fgauth_core::sib1::{Anchor, Trust};

use super::sample;

/// A signed file in the form that we write it in.
fn canonical(file: &[u8]) -> Option<String> {
    let endorsement = || Endorsement::parse(&fgauth_core::text::decode(file).ok()?).ok();
    Anchor::parse(file)
        .ok()
        .map(|anchor| anchor.to_text())
        .or_else(|| Some(endorsement()?.to_text()))
}

/// Whatever is accepted says just what a signed seed says.
pub(super) fn anchor(file: &[u8]) -> bool {
    static GENUINE: LazyLock<Vec<String>> =
        LazyLock::new(|| anchors().iter().filter_map(|file| canonical(file)).collect());
    let Some(text) = canonical(file) else { return false };
    assert!(GENUINE.contains(&text), "a forgery was accepted");
    let _ = Trust::builder().trust(file).and_then(|builder| builder.build());
    true
}

/// One anchor has no PKG key, so that it is short and its other fields change more often.
pub(super) fn anchors() -> Vec<Vec<u8>> {
    let authority = AuthorityKey::from_seed([7; 32].into());
    let full = Anchor::parse(sample!("samples/v1/anchor.bin")).unwrap();
    let short = Anchor::sign(&authority, full.plmns.clone(), Vec::new());
    let until = full.keys[0].expiry;
    let endorsement = Endorsement::sign(&authority, 1, full.plmns.clone(), until, short.clone());
    let texts = [full.to_text(), short.to_text(), endorsement.to_text()].map(String::into_bytes);
    [full.to_binary(), short.to_binary()].into_iter().chain(texts).collect()
}

/// The same for revocation lists.
pub(super) fn list(file: &[u8]) -> bool {
    static GENUINE: LazyLock<Vec<Vec<u8>>> = LazyLock::new(lists);
    let Ok(list) = RevocationList::parse(file) else { return false };
    assert!(GENUINE.contains(&list.to_text().into()), "a forgery was accepted");
    true
}

pub(super) fn lists() -> Vec<Vec<u8>> {
    let authority = AuthorityKey::from_seed([7; 32].into());
    let list = RevocationList::parse(sample!("samples/v1/revocations.toml")).unwrap();
    let (mut revoked, since) = (list.revoked.clone(), list.issued);
    revoked.keys.push(RetiredKey { key_id: 9, since });
    revoked.endorsements.push(Withdrawal { partner: list.authority, through_serial: 3, since });
    let longer = RevocationList::sign(&authority, 8, since, list.next_update, revoked);
    vec![list.to_text().into(), longer.to_text().into()]
}

/// Whatever is accepted is written as a file that reads back the same.
pub(super) fn key(file: &[u8]) -> bool {
    let rewrite = |file: &[u8]| {
        let issued = |format| Some(Issued::parse(format, file).ok()?[0].to_file());
        let request = || KeyRequest::parse(file).ok().map(KeyRequest::to_file);
        let secret = || PendingKey::parse(file).ok().map(|pending| pending.to_file());
        issued(KEYS).or_else(|| issued(RESPONSES)).or_else(request).or_else(secret)
    };
    let Some(text) = rewrite(file) else { return false };
    assert_eq!(rewrite(text.as_bytes()), Some(text));
    true
}

pub(super) fn keys() -> Vec<Vec<u8>> {
    vec![
        sample!("samples/v1/cell.key").into(),
        sample!("samples/v1/cell.request").into(),
        sample!("samples/v1/cell.response").into(),
        sample!("samples/v1/cell.secret").into(),
        sample!("samples/split-v2/cell.response").into(),
        sample!("samples/split-v2/cell.secret").into(),
    ]
}
