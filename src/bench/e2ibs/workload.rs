//! Valid signatures by keys that take turns, and the ways to verify them.

use std::rc::Rc;
use std::sync::Arc;

use fgauth_core::e2ibs::{
    Claim, Commitment, Engine, Identity, MasterKey, PublicParams, Signature, SigningKey, Verifier,
};

use crate::bench::measure::Case;

/// The size of M for a typical SIB1: 62 bytes of the block and 100 of the message.
pub(super) const MESSAGE_BYTES: usize = 162;
/// The keys of a capture that has a few cells.
pub(super) const CELLS: usize = 20;
/// Enough signatures for that many keys to earn their largest tables.
pub(super) const WARM_UP: usize = 60_000;
/// Distinct signatures in a workload. Their table entries are far more than a core's caches hold,
/// and with a key each they are more than a verifier remembers.
pub(super) const DISTINCT: usize = 16_384;
pub(super) const BATCH: usize = 256;

pub(super) fn identity(n: usize) -> Identity {
    std::array::from_fn(|i| (n as u128).to_le_bytes()[i])
}

pub(super) fn message(n: usize) -> [u8; MESSAGE_BYTES] {
    let mut message = [0x5a; MESSAGE_BYTES];
    message[..8].copy_from_slice(&(n as u64).to_le_bytes());
    message
}

pub(super) fn verifier(engine: Engine) -> Verifier {
    Verifier::new(engine).expect("the processor has this engine")
}

pub(super) struct Workload {
    params: Arc<PublicParams>,
    signed: Vec<(Identity, Commitment, [u8; MESSAGE_BYTES], Signature)>,
}

impl Workload {
    pub fn new(master: &MasterKey, keys: usize, signatures: usize) -> Rc<Self> {
        let keys: Vec<_> = (0..keys).map(|n| master.extract(&identity(n))).collect();
        let sign = |(n, key): (usize, &SigningKey)| {
            (*key.identity(), *key.commitment(), message(n), key.sign(&message(n)))
        };
        let signed = (0..signatures).zip(keys.iter().cycle()).map(sign).collect();
        Rc::new(Self { params: Arc::clone(master.params()), signed })
    }

    fn claim(&self, n: usize) -> Claim<'_> {
        let (identity, commitment, message, signature) = &self.signed[n % self.signed.len()];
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
    pub fn stream(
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

    /// A case in which each signature meets a verifier that knows the parameters and nothing else.
    pub fn first(self: &Rc<Self>, name: String, engine: Engine) -> Case {
        let workload = Rc::clone(self);
        // This decodes the points that the keys pick.
        let warmed = self.verify(&verifier(engine), 0, self.signed.len().min(1024), BATCH);
        Case::new(name, move |n| warmed && workload.verify(&verifier(engine), n, 1, 1))
    }

    /// As in a new process: the parameters are hashed, and none of their points is decoded yet.
    pub fn with_parameters(self: &Rc<Self>, name: String, engine: Engine) -> Case {
        let workload = Rc::clone(self);
        Case::new(name, move |n| {
            let (k, points) = (workload.params.shape().k(), workload.params.points().to_vec());
            let params = &Arc::new(PublicParams::new(k, points).expect("they came from Setup"));
            verifier(engine).verify(&[Claim { params, ..workload.claim(n) }])[0]
        })
    }
}
