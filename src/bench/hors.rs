//! HORS beside TVPD-HORS, for each set of the paper's Table I and both beside NIST's schemes.

use std::rc::Rc;
use std::time::Duration;

use super::baselines::{Falcon, MlDsa, Scheme, Signed, SphincsFast, SphincsSmall};
use super::measure::{Case, Group};
use crate::Timestamp;
use crate::hors::paper::{Set, TABLE_I};
use crate::hors::{Message, OneWay, Params, PrivateKey, PublicKey, Schedule, Signature};

/// How many messages take turns. One key signs them all and stays in the cache.
const MESSAGES: usize = 64;
/// The paper's message length.
const MESSAGE_BYTES: usize = 256;
const START: Timestamp = Timestamp::from_secs(1_767_225_600);
const SLOT: Duration = Duration::from_secs(1);

/// The name of the group for one set of the table.
pub(super) fn group_name(set: &Set) -> String {
    let [t, k, l] = set.tkl;
    format!("{t}-{k}-{l}-{}", set.p)
}

pub(super) fn groups() -> Vec<Group> {
    let paper = TABLE_I.iter().map(|set| {
        Group::new(group_name(set), || {
            cases([
                ("HORS SHA-256", set.hors('a')),
                ("HORS BLAKE2", set.hors('b')),
                ("TVPD-HORS", set.filter()),
                ("TVPD-HORS SHA-256", set.filter_over(OneWay::Sha256)),
            ])
        })
    });
    paper.chain([Group::new("post-quantum", post_quantum)]).collect()
}

/// Our default set, and the set that the paper compares at 128 bits, beside NIST's schemes.
fn post_quantum() -> Vec<Case> {
    let [.., strongest] = &TABLE_I;
    let mut all = cases([("HORS", Params::default()), ("TVPD-HORS", strongest.filter())]);
    all.extend(baseline::<MlDsa>(MESSAGES));
    all.extend(baseline::<Falcon>(MESSAGES));
    // These sign slowly, and do much the same work for every message.
    all.extend(baseline::<SphincsFast>(4));
    all.extend(baseline::<SphincsSmall>(4));
    all
}

fn baseline<S: Scheme>(messages: usize) -> [Case; 3] {
    let signed = Signed::<S>::new((0..messages).map(|n| vec![n as u8; MESSAGE_BYTES]));
    let old = signed.key.public_bytes();
    let sizes = [
        ("message_bytes", MESSAGE_BYTES),
        ("public_key_bytes", old.len()),
        ("signature_bytes", signed.signature_bytes()),
    ];
    let is_new = move |_, key: S| key.public_bytes() != old;
    let keygen = Case::audited(format!("{}, keygen", S::NAME), |_| S::generate(), is_new);
    let [sign, verify] = signed.cases();
    [keygen, sign, verify].map(|case| case.with(&sizes))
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
    let operations: [(&str, Operation); 4] = [
        ("keygen", Fixture::keygen),
        ("sign", Fixture::sign),
        ("verify", Fixture::verify),
        ("verify masked", Fixture::verify_masked),
    ];
    let of_scheme = |(scheme, params): (&str, Params)| {
        let sizes = [
            ("t", params.t as usize),
            ("k", params.k as usize),
            ("l", params.l as usize),
            ("message_bytes", MESSAGE_BYTES),
            ("public_key_bytes", params.public_key_bytes()),
            ("signature_bytes", params.signature_bytes()),
        ];
        let fixture = Rc::new(Fixture::new(params));
        operations.map(|(name, operation)| {
            let fixture = Rc::clone(&fixture);
            Case::new(format!("{scheme}, {name}"), move |n| operation(&fixture, n % MESSAGES))
                .with(&sizes)
        })
    };
    schemes.into_iter().flat_map(of_scheme).collect()
}
