//! Verification in our own arithmetic, with tables for the keys that have earned them.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use super::cache::{Cache, Key, KeyName, Policy};
use super::{Claim, challenge, split_signature};
use crate::fourq::Point;
use crate::fourq::vartime::{Adder, Base, Combination, Projective, decode_all};

/// The most claims that share an inversion. It bounds the memory of a batch.
const BATCH: usize = 512;

/// The `portable` and `ifma` engines, which differ only in their adder.
pub(super) struct Tabled {
    adder: Adder,
    trial: u64,
    pub cache: Cache,
}

impl Tabled {
    pub fn new(adder: Adder, policy: Policy) -> Self {
        Self { adder, trial: policy.trial, cache: Cache::new(policy) }
    }

    /// Whether each signature verifies.
    pub fn verify(&self, claims: &[Claim<'_>]) -> Vec<bool> {
        let mut verdicts = vec![false; claims.len()];
        for (claims, verdicts) in claims.chunks(BATCH).zip(verdicts.chunks_mut(BATCH)) {
            let waiting = self.verify_batch(claims, self.trial, |i| verdicts[i] = true);
            if !waiting.is_empty() {
                let claims: Vec<_> = waiting.iter().map(|&i| claims[i]).collect();
                self.verify_batch(&claims, u64::MAX, |i| verdicts[waiting[i]] = true);
            }
        }
        verdicts
    }

    /// Calls `accept` with the place of each claim that verifies. Under a key with no table it
    /// checks only the first `trial`, and returns the places of the others.
    fn verify_batch(
        &self,
        claims: &[Claim<'_>],
        trial: u64,
        mut accept: impl FnMut(usize),
    ) -> Vec<usize> {
        let (signers, signer_of) = group_by_key(claims);
        let names: Vec<_> = signers.iter().map(|claim| name(claim)).collect();
        let (generator, mut keys) = self.cache.look_up(&names);
        let new: Vec<_> = (0..keys.len()).filter(|&i| keys[i].is_none()).collect();
        let commitments: Vec<_> = new.iter().map(|&i| *signers[i].commitment).collect();
        for (i, c) in new.into_iter().zip(decode_all(&commitments)) {
            keys[i] = c.and_then(|c| public_key(signers[i], &c)).map(Key::new);
        }

        // A claim with a bad point or a bad s drops out here.
        let (mut tried, mut waiting) = (vec![0; names.len()], Vec::new());
        let combine = |(i, claim): (usize, &Claim<'_>)| {
            let base = keys[signer_of[i]].as_ref()?.base();
            tried[signer_of[i]] += 1;
            if matches!(base, Base::Point(_)) && tried[signer_of[i]] > trial {
                waiting.push(i);
                return None;
            }
            let (h, s) = split_signature(claim.signature);
            Some((i, Combination::new(&s, &h, base)?))
        };
        let mut live = (Vec::with_capacity(claims.len()), Vec::with_capacity(claims.len()));
        live.extend(claims.iter().enumerate().filter_map(combine));
        let (places, combinations) = live;
        let points = self.adder.evaluate(generator.as_deref(), &combinations);
        drop(generator);

        let mut counts = vec![0; names.len()];
        for (i, r) in places.into_iter().zip(&points) {
            let Claim { params, message, signature, .. } = claims[i];
            if signature.starts_with(&challenge(r, params.digest(), message)) {
                accept(i);
                counts[signer_of[i]] += 1;
            }
        }
        let verified = names.iter().zip(keys).zip(counts).filter(|(_, count)| *count > 0);
        self.cache.credit(
            verified.filter_map(|((name, key), count)| Some((name, key?, count))).collect(),
        );
        waiting
    }
}

pub(super) fn name(claim: &Claim<'_>) -> KeyName {
    (*claim.commitment, *claim.identity, *claim.params.digest())
}

/// X = C + Z_(j_1) + ... + Z_(j_k), without the inversion that would make it affine.
fn public_key(claim: &Claim<'_>, c: &Point) -> Option<Projective> {
    let indices: Vec<_> = claim.params.indices(claim.identity, claim.commitment).collect();
    claim.params.decode_together(&indices);
    indices
        .into_iter()
        .try_fold(Projective::new(c), |sum, j| Some(sum.plus(claim.params.point(j)?)))
}

/// The first claim under each key, and for every claim the place of its key among those.
fn group_by_key<'a>(claims: &'a [Claim<'a>]) -> (Vec<&'a Claim<'a>>, Vec<usize>) {
    let (mut signers, mut places) = (Vec::new(), HashMap::default());
    let place = |claim| {
        *places.entry(ByKey(claim)).or_insert_with(|| {
            signers.push(claim);
            signers.len() - 1
        })
    };
    let signer_of = claims.iter().map(place).collect();
    (signers, signer_of)
}

/// A claim that equals any other under the same key.
struct ByKey<'a>(&'a Claim<'a>);

impl PartialEq for ByKey<'_> {
    fn eq(&self, Self(other): &Self) -> bool {
        self.0.identity == other.identity
            && self.0.commitment == other.commitment
            && self.0.params.digest() == other.params.digest()
    }
}

impl Eq for ByKey<'_> {}

impl Hash for ByKey<'_> {
    /// The start of C tells honest keys apart. Forged ones can collide, but only within one batch.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(&self.0.commitment[..7]);
    }
}
