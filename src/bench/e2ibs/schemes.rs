//! The paper's Table II: E2IBS beside the schemes that could sign SIB1 in its place.

use fgauth_core::e2ibs::{Commitment, Engine, Signature};
use fgauth_core::sib1::block::GROWTH;
use fgauth_core::sib1::message::MAX_BYTES;

use super::signing::Signer;
use super::workload::{CELLS, DISTINCT, MESSAGE_BYTES, WARM_UP, Workload, message, verifier};
use crate::bench::baselines::{
    Aris, Bls, Ecdsa, Ed25519, Hibs, Scheme, SchnorrQ, ScraBgls, Signed,
};
use crate::bench::measure::Case;

const MESSAGES: usize = 64;
/// What the block holds under any scheme: the cell, the times, the MIB, the radio, and its length.
const FRAMING: usize = GROWTH - size_of::<Commitment>() - size_of::<Signature>();

pub(super) fn cases() -> Vec<Case> {
    [
        certified::<Ecdsa>(),
        certified::<Ed25519>(),
        certified::<Bls>(),
        certified::<ScraBgls>(),
        certified::<SchnorrQ>(),
        certified::<Aris>(),
        hibs(),
        e2ibs(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Gives each case its scheme's sizes. `vouching` is what else a verifier needs to trust the key.
fn sized(
    cases: impl IntoIterator<Item = Case>,
    [signature, public_key, vouching]: [usize; 3],
) -> Vec<Case> {
    let on_air = FRAMING + signature + public_key + vouching;
    let sizes = [
        ("message_bytes", MESSAGE_BYTES),
        ("signature_bytes", signature),
        ("public_key_bytes", public_key),
        // X.691 §11.9: the length of 128 bytes or more takes a second byte.
        ("on_air_bytes", on_air + usize::from(on_air > 128)),
        ("sib1_room_bytes", MAX_BYTES - super::sib1::unsigned(0).len()),
    ];
    cases.into_iter().map(|case| case.with(&sizes)).collect()
}

fn signed<S: Scheme>() -> std::rc::Rc<Signed<S>> {
    Signed::new((0..MESSAGES).map(|n| message(n).into()))
}

/// A scheme with the least certificate there can be: one signature of its own kind on the cell's
/// identity, which the block holds anyway, and its key.
fn certified<S: Scheme>() -> Vec<Case> {
    let cell = signed::<S>();
    let key = cell.key.public_bytes();
    let identity = super::workload::identity(0);
    let statement = [&identity[..], &key].concat();
    let authority = Signed::<S>::new([statement].into_iter());
    let sizes = [cell.signature_bytes(), key.len(), authority.signature_bytes()];
    let [sign, verify] = cell.cases();
    let whole = Case::new(format!("{}, verify with certificate", S::NAME), move |n| {
        authority.verifies(&authority.public, 0)
            && S::parse(&key).is_some_and(|public| cell.verifies(&public, n))
    });
    sized([sign, verify, whole], sizes)
}

fn hibs() -> Vec<Case> {
    let cell = signed::<Hibs>();
    let signature = cell.signature_bytes() - Hibs::CHAIN_BYTES;
    sized(cell.cases(), [signature, Hibs::CHAIN_BYTES, Hibs::ISSUER_BYTES])
}

fn e2ibs() -> Vec<Case> {
    let signer = Signer::new();
    let cells = Workload::new(signer.master(), CELLS, DISTINCT);
    let cases = [
        signer.signing("E2IBS, sign"),
        cells.first("E2IBS, verify".into(), Engine::Fourqlib),
        cells.first("E2IBS, verify first".into(), Engine::Auto),
        cells.stream("E2IBS, verify warm".into(), verifier(Engine::Auto), WARM_UP, 1),
    ];
    sized(cases, [size_of::<Signature>(), size_of::<Commitment>(), 0])
}
