//! E2IBS: Extract, Sign, and Verify in each engine.

use std::hint::black_box;
use std::rc::Rc;
use std::sync::Arc;

use super::measure::{Case, Group};
use crate::e2ibs::{
    Claim, Commitment, Engine, Identity, MasterKey, PublicParams, Shape, Signature, SigningKey,
    Verifier,
};

/// The size of M for a typical SIB1: 62 bytes of the block and 100 of the message.
const MESSAGE_BYTES: usize = 162;
/// The keys of a capture that has a few cells.
const CELLS: usize = 20;
/// Enough signatures for that many keys to earn their largest tables.
const WARM_UP: usize = 60_000;
/// Distinct signatures in a workload. Their table entries are far more than a core's caches hold,
/// and with a key each they are more than a verifier remembers.
const DISTINCT: usize = 16_384;
const BATCH: usize = 256;

pub(super) fn groups() -> Vec<Group> {
    vec![Group::new("sign", signing), Group::new("verify", verifying)]
}

fn identity(n: usize) -> Identity {
    std::array::from_fn(|i| (n as u128).to_le_bytes()[i])
}

fn message(n: usize) -> [u8; MESSAGE_BYTES] {
    let mut message = [0x5a; MESSAGE_BYTES];
    message[..8].copy_from_slice(&(n as u64).to_le_bytes());
    message
}

/// A case whose results are too costly to check as it runs. The `verify` group checks their like.
fn unchecked<T>(name: &str, mut operation: impl FnMut(usize) -> T + 'static) -> Case {
    Case::new(name, move |n| {
        black_box(operation(n));
        true
    })
}

fn signing() -> Vec<Case> {
    let master = MasterKey::generate(Shape::default());
    // A nonce borrows its key, and a case outlives this function.
    let key: &'static SigningKey = Box::leak(Box::new(master.extract(&identity(0))));
    let mut stock = Vec::new();
    vec![
        unchecked("extract", move |n| master.extract(&identity(n))),
        unchecked("sign", |n| key.sign(&message(n))),
        unchecked("precompute a nonce", |_| key.precompute()),
        // About one sample in ten refills the stock, which the median leaves out.
        unchecked("sign with a precomputed nonce", move |n| {
            if stock.is_empty() {
                stock.resize_with(2 * DISTINCT, || key.precompute());
            }
            stock.pop().map(|nonce| nonce.sign(&message(n)))
        }),
    ]
}

/// Valid signatures by keys that take turns.
struct Workload {
    params: Arc<PublicParams>,
    signed: Vec<(Identity, Commitment, [u8; MESSAGE_BYTES], Signature)>,
}

impl Workload {
    fn new(master: &MasterKey, keys: usize) -> Rc<Self> {
        let keys: Vec<_> = (0..keys).map(|n| master.extract(&identity(n))).collect();
        let sign = |(n, key): (usize, &SigningKey)| {
            (*key.identity(), *key.commitment(), message(n), key.sign(&message(n)))
        };
        let signed = (0..DISTINCT).zip(keys.iter().cycle()).map(sign).collect();
        Rc::new(Self { params: Arc::clone(master.params()), signed })
    }

    fn claim(&self, n: usize) -> Claim<'_> {
        let (identity, commitment, message, signature) = &self.signed[n % DISTINCT];
        Claim { params: &self.params, identity, commitment, message, signature }
    }

    /// Verifies `count` signatures from the one numbered `first`, `batch` at a time.
    fn verify(&self, verifier: &Verifier, first: usize, count: usize, batch: usize) -> bool {
        let end = first + count;
        (first..end).step_by(batch).all(|start| {
            let claims: Vec<_> = (start..end.min(start + batch)).map(|n| self.claim(n)).collect();
            !verifier.verify(&claims).contains(&false)
        })
    }

    /// A case in which one verifier goes on through the signatures.
    fn stream(
        self: &Rc<Self>,
        name: String,
        verifier: Verifier,
        warm_up: usize,
        batch: usize,
    ) -> Case {
        let (workload, mut next) = (Rc::clone(self), warm_up);
        let warmed = workload.verify(&verifier, 0, warm_up, BATCH);
        Case::batched(name, move |count| {
            next += count as usize;
            warmed && workload.verify(&verifier, next - count as usize, count as usize, batch)
        })
    }
}

fn verifying() -> Vec<Case> {
    let master = MasterKey::generate(Shape::default());
    let (cells, strangers) = (Workload::new(&master, CELLS), Workload::new(&master, DISTINCT));
    let mut cases = Vec::new();
    let engines =
        [(Engine::Fourqlib, "fourqlib"), (Engine::Portable, "portable"), (Engine::Ifma, "ifma")];
    for (engine, name) in engines.into_iter().filter(|(engine, _)| Verifier::new(*engine).is_ok()) {
        let verifier = move || Verifier::new(engine).expect("it started before");
        let workload = Rc::clone(&strangers);
        // As in a new process, the parameters are hashed and none of their points is decoded yet.
        cases.push(Case::new(format!("{name}, parameters and first signature"), move |n| {
            let (k, points) = (workload.params.shape().k(), workload.params.points().to_vec());
            let params = &Arc::new(PublicParams::new(k, points).expect("they came from Setup"));
            verifier().verify(&[Claim { params, ..workload.claim(n) }])[0]
        }));
        let workload = Rc::clone(&strangers);
        cases.push(Case::new(format!("{name}, first under a new key"), move |n| {
            workload.verify(&verifier(), n, 1, 1)
        }));
        if engine == Engine::Fourqlib {
            cases.push(cells.stream(format!("{name}, {CELLS} keys"), verifier(), 0, BATCH));
            continue;
        }
        cases.extend([
            strangers.stream(format!("{name}, every key new"), verifier(), 0, BATCH),
            cells.stream(
                format!("{name}, {CELLS} keys, warm, one at a time"),
                verifier(),
                WARM_UP,
                1,
            ),
            cells.stream(format!("{name}, {CELLS} keys, warm"), verifier(), WARM_UP, BATCH),
        ]);
    }
    let name = format!("portable, {CELLS} keys, warm, without AVX2");
    cases.push(cells.stream(name, Verifier::without_vectors(), WARM_UP, BATCH));
    cases
}
