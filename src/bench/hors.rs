//! HORS beside TVPD-HORS, for each set of the paper's Table I and for our default.

use std::rc::Rc;
use std::time::Duration;

use super::measure::{Case, Group};
use crate::Timestamp;
use crate::hors::paper::TABLE_I;
use crate::hors::{Message, OneWay, Params, PrivateKey, PublicKey, Schedule, Signature};

/// How many one-time keys take turns, each with a message of its own.
const KEYS: usize = 16;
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
    unmasked: Vec<Vec<u8>>,
    signatures: Vec<Signature>,
}

fn message(index: usize) -> [u8; MESSAGE_BYTES] {
    [index as u8; MESSAGE_BYTES]
}

/// The salt is fixed, so that the result can be checked. The counter search is all there.
fn sign(key: &PrivateKey, index: usize) -> Signature {
    let hashed = Message::salted(&key.header, [7; 16]).with(&message(index));
    key.unrecorded_ticket(index as u32).sign_hashed(hashed)
}

impl Fixture {
    fn new(params: Params) -> Self {
        let key = Schedule::new(START, SLOT)
            .and_then(|schedule| {
                PrivateKey::from_seed(&[1; 32], params, KEYS as u32, Some(schedule))
            })
            .expect("the set signs");
        Self {
            public: key.public_key(),
            unmasked: (0..KEYS).map(|index| key.unmasked(index as u32)).collect(),
            signatures: (0..KEYS).map(|index| sign(&key, index)).collect(),
            key,
        }
    }

    fn keygen(&self, index: usize) -> bool {
        self.key.unmasked(index as u32) == self.unmasked[index]
    }

    fn sign(&self, index: usize) -> bool {
        sign(&self.key, index) == self.signatures[index]
    }

    /// As the paper defines it: the message hash, the window, and a key that is in the clear.
    fn verify(&self, index: usize) -> bool {
        let (header, signature) = (&self.key.header, &self.signatures[index]);
        let hashed = Message::salted(header, signature.salt).with(&message(index));
        let at = START + SLOT * index as u32;
        header.verify_unmasked(&self.unmasked[index], hashed, signature, at).is_ok()
    }

    /// As `hors verify` does it, with the pad checked and the mask taken off.
    fn verify_masked(&self, index: usize) -> bool {
        let at = START + SLOT * index as u32;
        self.public.verify(&message(index), &self.signatures[index], at, Duration::ZERO).is_ok()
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
                operation(&fixture, n % KEYS)
            }));
        }
    }
    cases
}
