//! The part of verification that depends on neither time nor order, and so runs in parallel.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::block::{Block, Content};
use super::decoder::{Decoded, Decoder};
use super::{Sib1, Trust};
use crate::e2ibs::{Claim, Commitment, Engine, Identity, Signature, Verifier};

/// How many verified messages each thread remembers.
const REMEMBERED: usize = 1024;

/// Indices of grants. There is rarely more than one.
type Signers = SmallVec<[usize; 2]>;

/// A message whose signature, if it has one, has been checked.
#[derive(Clone)]
pub struct Checked {
    pub decoded: Decoded,
    pub content: Content,
    /// Whether any grant has the block's key id and one of the message's networks.
    pub known: bool,
    /// The indices of those grants under which the signature is good.
    pub signers: Signers,
}

impl Checked {
    /// The length of the message without block or padding.
    pub fn length(&self) -> Option<usize> {
        self.decoded.as_ref().ok().map(|sib1| sib1.stated_length(&self.content))
    }
}

/// A signature that has been found good, with the bytes M that it is good for and its grants.
struct Remembered {
    signature: Signature,
    signed_bytes: Vec<u8>,
    signers: Signers,
}

/// What one thread keeps from batch to batch. It serves one [`Checker`].
#[derive(Default)]
pub struct Memory {
    decoder: Decoder,
    /// By the first bits of the challenge, which are uniform.
    verified: Vec<Option<Remembered>>,
    /// Room for a batch's signed bytes.
    spare: Vec<u8>,
}

impl Memory {
    fn remember(&mut self, signature: Signature, bytes: &[u8], signers: &Signers) {
        self.verified.resize_with(REMEMBERED, || None);
        let slot = &mut self.verified[slot(&signature)];
        // The buffer of the one that it replaces serves again.
        let signed_bytes = slot.take().map(|old| old.signed_bytes).unwrap_or_default();
        let entry = slot.insert(Remembered { signature, signed_bytes, signers: signers.clone() });
        bytes.clone_into(&mut entry.signed_bytes);
    }
}

fn slot(signature: &Signature) -> usize {
    usize::from(u16::from_le_bytes([signature[0], signature[1]])) % REMEMBERED
}

/// A signature that has yet to be checked.
struct Pending {
    /// The message's place in the batch.
    index: usize,
    identity: Identity,
    commitment: Commitment,
    signature: Signature,
    /// The place of M among the batch's signed bytes.
    place: Range<usize>,
}

pub struct Checker<'a> {
    trust: &'a Trust,
    verifier: Verifier,
}

impl<'a> Checker<'a> {
    pub fn new(trust: &'a Trust, verifier: Verifier) -> Self {
        Self { trust, verifier }
    }

    /// Checks a batch of wrapped messages.
    pub fn check<'m>(
        &self,
        memory: &mut Memory,
        messages: impl Iterator<Item = &'m [u8]>,
    ) -> Vec<Checked> {
        // The baseline has no cache of any kind.
        let remember = self.verifier.engine() != Engine::Fourqlib;
        let size = messages.size_hint().1.unwrap_or(0);
        let (mut checked, mut pending) =
            (Vec::with_capacity(size), Vec::<Pending>::with_capacity(size));
        let (mut repeats, mut pending_by_slot) = (Vec::new(), [None::<usize>; REMEMBERED]);
        let mut signed_bytes = std::mem::take(&mut memory.spare);
        signed_bytes.clear();
        for (index, message) in messages.enumerate() {
            let decoded = memory.decoder.decode(message);
            let content = decoded.as_ref().map_or(Content::Nothing, |sib1| sib1.content(message));
            let mut signers = Signers::new();
            let mut known = false;
            if let (Ok(sib1), Content::Block(block)) = (&decoded, &content) {
                signers = self.candidates(sib1, block);
                known = !signers.is_empty();
                let Block { header, signature } = block;
                let place = header.append_signed_bytes(sib1, message, &mut signed_bytes);
                let same = |other: &Signature, bytes: &[u8]| {
                    other == signature && *bytes == signed_bytes[place.clone()]
                };
                let earlier = memory.verified.get(slot(signature)).and_then(Option::as_ref);
                let waiting = pending_by_slot[slot(signature)].map(|at| &pending[at]);
                if let Some(earlier) =
                    earlier.filter(|earlier| same(&earlier.signature, &earlier.signed_bytes))
                {
                    signers.clone_from(&earlier.signers);
                } else if let Some(waiting) = waiting.filter(|waiting| {
                    same(&waiting.signature, &signed_bytes[waiting.place.clone()])
                }) {
                    repeats.push((index, waiting.index));
                } else if known {
                    pending_by_slot[slot(signature)] = remember.then_some(pending.len());
                    pending.push(Pending {
                        index,
                        identity: header.key.encode(),
                        commitment: header.commitment,
                        signature: *signature,
                        place,
                    });
                }
            }
            checked.push(Checked { decoded, content, known, signers });
        }

        self.strike_failures(&pending, &signed_bytes, &mut checked);
        for (index, original) in repeats {
            checked[index].signers = checked[original].signers.clone();
        }
        for Pending { index, signature, place, .. } in pending {
            if remember && !checked[index].signers.is_empty() && place.len() <= 512 {
                memory.remember(signature, &signed_bytes[place], &checked[index].signers);
            }
        }
        memory.spare = signed_bytes;
        checked
    }

    /// The grants that have the block's key id and one of the message's networks.
    fn candidates(&self, sib1: &Sib1, block: &Block) -> Signers {
        let grants = self.trust.grants.iter().enumerate();
        let apt = grants.filter(|(_, grant)| {
            grant.key.id == block.header.key.key_id && sib1.cells_in(&grant.plmns).next().is_some()
        });
        apt.map(|(index, _)| index).collect()
    }

    /// Checks each pending signature once under each of its candidates' parameters, and strikes
    /// the candidates under which it fails.
    fn strike_failures(&self, pending: &[Pending], signed_bytes: &[u8], checked: &mut [Checked]) {
        let params = |grant: usize| &self.trust.grants[grant].key.params;
        let (mut claims, mut owners) =
            (Vec::<Claim<'_>>::with_capacity(pending.len()), Vec::with_capacity(pending.len()));
        for Pending { index, identity, commitment, signature, place } in pending {
            let first = claims.len();
            for params in checked[*index].signers.iter().map(|&grant| params(grant)) {
                if !claims[first..].iter().any(|claim| Arc::ptr_eq(claim.params, params)) {
                    claims.push(Claim {
                        params,
                        identity,
                        commitment,
                        message: &signed_bytes[place.clone()],
                        signature,
                    });
                    owners.push(*index);
                }
            }
        }
        let judged = claims.iter().zip(owners).zip(self.verifier.verify(&claims));
        for ((claim, index), _) in judged.filter(|(_, good)| !good) {
            checked[index].signers.retain(|grant| !Arc::ptr_eq(params(*grant), claim.params));
        }
    }
}
