//! The paper's Table III, as far as it needs no radio: making and reading a SIB1, with and without
//! the block.

use std::time::Duration;

use fgauth_core::e2ibs::{MasterKey, Shape};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::trust::{AuthorityKey, PkgKey};
use fgauth_core::sib1::{self, Anchor, CellKey, Entry, Sib1, SignOptions, Trust, sample};

use super::signing::from_stock;
use crate::Timestamp;
use crate::bench::measure::Case;

pub(super) const NOW: Timestamp = Timestamp::from_secs(1_767_225_600);
const PLMN: Plmn = Plmn { mcc: 1, mnc: 1, long_mnc: false };
const CELL: CellId = CellId::from_low_bits(0x19b0);
/// How many messages take turns. They differ in their tracking area.
const MESSAGES: usize = 64;

fn tac(n: usize) -> Option<u32> {
    Some((n % MESSAGES) as u32)
}

/// The SIB1 of an ordinary small cell.
pub(super) fn unsigned(n: usize) -> Vec<u8> {
    sample::sample(&[Entry::new(vec![PLMN], tac(n), CELL)], 3)
}

/// A cell's key, its PKG's anchor, and a phone's trust.
pub(super) fn network() -> (CellKey, Anchor, Trust) {
    let (master, expiry) = (MasterKey::generate(Shape::default()), NOW + Duration::from_secs(600));
    let params = master.params().clone();
    let keys = vec![PkgKey { id: 1, activation: NOW, expiry, retired: None, params }];
    let anchor =
        Anchor::sign(&AuthorityKey::from_seed(fgauth_core::secret::random()), vec![PLMN], keys);
    let trust = Trust::builder().trust(&anchor.to_binary()).and_then(|builder| builder.build());
    let name = KeyName { key_id: 1, cell: CELL, expiry: expiry.secs() as u32, seq: 1 };
    let (issuer, secret) = (anchor.issuer().into(), master.extract(&name.encode()));
    let key = CellKey { name, issuer, defaults: SignOptions::default(), secret };
    (key, anchor, trust.expect("the anchor is our own"))
}

pub(super) fn cases() -> Vec<Case> {
    // They live as long as the process, since a nonce borrows its key.
    let ((key, _, trust), options) = (&*Box::leak(Box::new(network())), SignOptions::default());
    let sign = move |n| key.sign(&unsigned(n), NOW, &options).unwrap_or_default();
    let is_message = |n, sib1: &Sib1| sib1.entries()[0].tac == tac(n);
    let decodes = move |n, bytes: &[u8]| Sib1::decode(bytes).is_ok_and(|it| is_message(n, &it));
    let verifies = move |n, bytes: &[u8]| {
        sib1::verify(bytes, trust, NOW).is_ok_and(|verified| is_message(n, verified.sib1()))
    };
    let (plain, signed): (Vec<_>, Vec<_>) = (0..MESSAGES).map(|n| (unsigned(n), sign(n))).unzip();
    let (without, with) = ([("sib1_bytes", plain[0].len())], [("sib1_bytes", signed[0].len())]);
    vec![
        Case::audited("generate, without the block", unsigned, move |n, it| decodes(n, &it))
            .with(&without),
        Case::audited("generate, with the block", sign, move |n, it| verifies(n, &it)).with(&with),
        from_stock(
            "generate, with the block and a precomputed nonce",
            || key.precompute(),
            move |n, nonce| nonce.sign(&unsigned(n), NOW, &options).unwrap_or_default(),
            move |n, it| verifies(n, &it),
        )
        .with(&with),
        Case::new("process, without the block", move |n| decodes(n, &plain[n % MESSAGES]))
            .with(&without),
        Case::new("process, with the block", move |n| verifies(n, &signed[n % MESSAGES]))
            .with(&with),
    ]
}
