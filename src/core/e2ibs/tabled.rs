//! Verification in our own arithmetic, with tables for the keys that have earned them.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use super::cache::{Cache, Key, KeyName, Policy};
use super::public_keys::public_keys;
use super::{Claim, challenged, split_signature};
use crate::fourq::vartime::{Base, Combination, Table, Unit};

/// The most claims that share an inversion. It bounds the memory of a batch.
const BATCH: usize = 512;

/// The engines other than the baseline, which differ only in their unit.
pub(super) struct Tabled {
    unit: Unit,
    trial: u64,
    most_points: usize,
    pub cache: Cache,
}

impl Tabled {
    pub fn new(unit: Unit, policy: Policy) -> Self {
        Self {
            unit,
            trial: policy.trial,
            most_points: policy.points,
            cache: Cache::new(unit, policy),
        }
    }

    /// Whether each signature verifies.
    pub fn verify(&self, claims: &[Claim<'_>]) -> Vec<bool> {
        let mut verdicts = vec![false; claims.len()];
        for (claims, verdicts) in claims.chunks(BATCH).zip(verdicts.chunks_mut(BATCH)) {
            let generator = self.cache.generator(claims.len() as u64);
            let generator = generator.as_deref();
            let waiting = self.verify_batch(generator, claims, self.trial, |i| verdicts[i] = true);
            if !waiting.is_empty() {
                let claims: Vec<_> = waiting.iter().map(|&i| claims[i]).collect();
                self.verify_batch(generator, &claims, u64::MAX, |i| verdicts[waiting[i]] = true);
            }
        }
        verdicts
    }

    /// Calls `accept` with the place of each claim that verifies. Under a key with no table it
    /// checks only the first `trial`, and returns the places of the others.
    fn verify_batch(
        &self,
        generator: Option<&Table>,
        claims: &[Claim<'_>],
        trial: u64,
        mut accept: impl FnMut(usize),
    ) -> Vec<usize> {
        let (signers, signer_of) = group_by_key(claims);
        let names: Vec<_> = signers.iter().map(|claim| name(claim)).collect();
        let keys = self.keys(&signers, &names);

        let (mut tried, mut waiting) = (vec![0; names.len()], Vec::new());
        let mut places = Vec::with_capacity(claims.len());
        let mut combinations = Vec::with_capacity(claims.len());
        for (i, (claim, &signer)) in claims.iter().zip(&signer_of).enumerate() {
            // A claim with a bad point or a bad s drops out here.
            let Some(base) = keys[signer].as_ref().map(Key::base) else { continue };
            let (h, s) = split_signature(claim.signature);
            tried[signer] += 1;
            if matches!(base, Base::Point(_)) && tried[signer] > trial {
                waiting.push(i);
            } else if let Some(combination) = Combination::new(&s, &h, base) {
                places.push(i);
                combinations.push(combination);
            }
        }
        let points = self.unit.evaluate(generator, &combinations);
        let parts = |(&i, r): (&usize, _)| {
            let Claim { params, message, .. } = claims[i];
            challenged(r, params.digest(), message)
        };
        let hashes = self.unit.hash(&Vec::from_iter(places.iter().zip(&points).map(parts)));

        let mut counts = vec![0; names.len()];
        for (i, h) in places.into_iter().zip(hashes) {
            if claims[i].signature.first_chunk() == Some(&h) {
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

    /// The key of each signer, from the cache or worked out, unless one of its points is bad.
    fn keys(&self, signers: &[&Claim<'_>], names: &[KeyName]) -> Vec<Option<Key>> {
        let mut keys = self.cache.look_up(names);
        let new: Vec<_> = (0..keys.len()).filter(|&i| keys[i].is_none()).collect();
        let strangers: Vec<_> = new.iter().map(|&i| signers[i]).collect();
        for (i, x) in new.into_iter().zip(public_keys(self.unit, self.most_points, &strangers)) {
            keys[i] = x.map(Key::new);
        }
        keys
    }
}

pub(super) fn name(claim: &Claim<'_>) -> KeyName {
    (*claim.commitment, *claim.identity, *claim.params.digest())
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
    /// All of C and U, so that forgeries cannot be made to collide.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.0.commitment);
        hasher.write(self.0.identity);
    }
}
