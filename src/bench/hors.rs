//! HORS beside TVPD-HORS, for each set of the paper's Table I and for our default.

use std::rc::Rc;
use std::time::Duration;

use super::measure::{Case, Group};
use crate::Timestamp;
use crate::hors::paper::TABLE_I;
use crate::hors::{Message, OneWay, Params, PrivateKey, PublicKey, Schedule, Signature};

/// How many messages take turns. One key signs them all and stays in the cache.
const MESSAGES: usize = 64;
/// The paper's message length.
const MESSAGE_BYTES: usize = 256;
const START: Timestamp = Timestamp::from_secs(1_767_225_600);
const SLOT: Duration = Duration::from_secs(1);

pub(super) fn groups() -> Vec<Group> {
    let paper = TABLE_I.iter().map(|set| {
        let [t, k, l] = set.tkl;
        Group::new(format!("{t}-{k}-{l}-{}", set.p), move || {
            let (hors, tvpd) = (|part| ("HORS", set.hors(part)), |params| ("TVPD-HORS", params));
            cases([hors('a'), hors('b'), tvpd(set.filter()), tvpd(set.filter_over(OneWay::Sha256))])
        })
    });
    paper.chain([Group::new("default", || cases([("HORS", Params::default())]))]).collect()
}

struct Fixture {
    key: PrivateKey,
    public: PublicKey,
    unmasked: Vec<u8>,
    signed: Vec<([u8; MESSAGE_BYTES], Signature)>,
}

/// The salt is fixed, so that the result can be checked. The counter search is all there.
fn sign(key: &PrivateKey, message: &[u8]) -> Signature {
    key.unrecorded_ticket(0).sign_hashed(Message::salted(&key.header, [7; 16]).with(message))
}

impl Fixture {
    fn new(params: Params) -> Self {
        let key = Schedule::new(START, SLOT)
            .and_then(|schedule| PrivateKey::from_seed(&[1; 32], params, 1, Some(schedule)))
            .expect("the set signs");
        let messages = (0..MESSAGES).map(|n| [n as u8; MESSAGE_BYTES]);
        let signed = messages.map(|message| (message, sign(&key, &message))).collect();
        Self { public: key.public_key(), unmasked: key.unmasked(0), signed, key }
    }

    /// As the paper defines it: t secrets from a seed, and their table or filter.
    fn keygen(&self, _: usize) -> bool {
        std::hint::black_box(&self.key).unmasked(0) == self.unmasked
    }

    fn sign(&self, n: usize) -> bool {
        let (message, signature) = &self.signed[n];
        sign(&self.key, message) == *signature
    }

    /// As the paper defines it: the message hash, the window, and a key that is in the clear.
    fn verify(&self, n: usize) -> bool {
        let (header, (message, signature)) = (&self.key.header, &self.signed[n]);
        let hashed = Message::salted(header, signature.salt).with(message);
        header.verify_unmasked(&self.unmasked, hashed, signature, START).is_ok()
    }

    /// As `hors verify` does it, with the pad checked and the mask taken off.
    fn verify_masked(&self, n: usize) -> bool {
        let (message, signature) = &self.signed[n];
        self.public.verify(message, signature, START, Duration::ZERO).is_ok()
    }
}

type Operation = fn(&Fixture, usize) -> bool;

fn cases<const N: usize>(schemes: [(&str, Params); N]) -> Vec<Case> {
    let fixtures = schemes.map(|(scheme, params)| {
        (format!("{scheme} {}", params.hash), Rc::new(Fixture::new(params)))
    });
    let operations: [(&str, Operation); 4] = [
        ("keygen", Fixture::keygen),
        ("sign", Fixture::sign),
        ("verify", Fixture::verify),
        ("verify masked", Fixture::verify_masked),
    ];
    let mut cases = Vec::new();
    for (name, operation) in operations {
        for (scheme, fixture) in &fixtures {
            let fixture = Rc::clone(fixture);
            cases.push(Case::new(format!("{name}, {scheme}"), move |n| {
                operation(&fixture, n % MESSAGES)
            }));
        }
    }
    cases
}
