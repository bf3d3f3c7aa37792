//! The part of verification that depends on neither time nor order, and so runs in parallel.

use std::sync::Arc;

use super::block::{Block, Content};
use super::decoder::{Decoded, Decoder};
use super::{Sib1, Trust};
use crate::e2ibs::{Claim, Engine, Identity, Verifier};

/// How many verified messages each thread remembers.
const REMEMBERED: usize = 1024;

/// A message whose signature, if it has one, has been checked.
#[derive(Clone)]
pub(crate) struct Checked {
    pub decoded: Decoded,
    pub content: Content,
    /// Whether any grant has the block's key id and one of the message's networks.
    pub known: bool,
    /// The indices of those grants under which the signature is good.
    pub signers: Vec<usize>,
}

impl Checked {
    /// The length of the message without block or padding.
    pub fn length(&self) -> Option<usize> {
        self.decoded.as_ref().ok().map(|sib1| sib1.stated_length(&self.content))
    }
}

/// A signature that has been found good, with the bytes M that it is good for and its grants.
struct Remembered {
    block: Block,
    signed_bytes: Vec<u8>,
    signers: Vec<usize>,
}

/// What one thread keeps from batch to batch. It serves one [`Checker`].
#[derive(Default)]
pub(crate) struct Memory {
    decoder: Decoder,
    /// By the first bits of the challenge, which are uniform.
    verified: Vec<Option<Remembered>>,
}

fn slot(block: &Block) -> usize {
    usize::from(u16::from_le_bytes([block.signature[0], block.signature[1]])) % REMEMBERED
}

/// A signature that has yet to be checked.
struct Pending {
    /// The message's place in the batch.
    index: usize,
    block: Block,
    identity: Identity,
    signed_bytes: Vec<u8>,
}

pub(crate) struct Checker<'a> {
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
        for (index, message) in messages.enumerate() {
            let decoded = memory.decoder.decode(message);
            let content = decoded.as_ref().map_or(Content::Nothing, |sib1| sib1.content(message));
            let mut signers = Vec::new();
            let mut known = false;
            if let (Ok(sib1), Content::Block(block)) = (&decoded, content) {
                signers = self.candidates(sib1, &block);
                known = !signers.is_empty();
                let signed_bytes = block.header.signed_bytes(&sib1.without_block(message));
                let same = |other: &Block, bytes: &[u8]| {
                    other.signature == block.signature && bytes == signed_bytes
                };
                let earlier = memory.verified.get(slot(&block)).and_then(Option::as_ref);
                let waiting = pending_by_slot[slot(&block)].map(|at| &pending[at]);
                if let Some(earlier) =
                    earlier.filter(|earlier| same(&earlier.block, &earlier.signed_bytes))
                {
                    signers.clone_from(&earlier.signers);
                } else if let Some(waiting) =
                    waiting.filter(|waiting| same(&waiting.block, &waiting.signed_bytes))
                {
                    repeats.push((index, waiting.index));
                } else if known {
                    pending_by_slot[slot(&block)] = remember.then_some(pending.len());
                    pending.push(Pending {
                        index,
                        block,
                        identity: block.header.key.encode(),
                        signed_bytes,
                    });
                }
            }
            checked.push(Checked { decoded, content, known, signers });
        }

        self.strike_failures(&pending, &mut checked);
        for (index, original) in repeats {
            checked[index].signers = checked[original].signers.clone();
        }
        for Pending { index, block, signed_bytes, .. } in pending {
            if remember && !checked[index].signers.is_empty() && signed_bytes.len() <= 512 {
                memory.verified.resize_with(REMEMBERED, || None);
                memory.verified[slot(&block)] = Some(Remembered {
                    block,
                    signed_bytes,
                    signers: checked[index].signers.clone(),
                });
            }
        }
        checked
    }

    /// The grants that have the block's key id and one of the message's networks.
    fn candidates(&self, sib1: &Sib1, block: &Block) -> Vec<usize> {
        let grants = self.trust.grants.iter().enumerate();
        let apt = grants.filter(|(_, grant)| {
            grant.key.id == block.header.key.key_id && sib1.cells_in(&grant.plmns).next().is_some()
        });
        apt.map(|(index, _)| index).collect()
    }

    /// Checks each pending signature once under each of its candidates' parameters, and strikes
    /// the candidates under which it fails.
    fn strike_failures(&self, pending: &[Pending], checked: &mut [Checked]) {
        let params = |grant: usize| &self.trust.grants[grant].key.params;
        let (mut claims, mut owners) =
            (Vec::<Claim<'_>>::with_capacity(pending.len()), Vec::with_capacity(pending.len()));
        for Pending { index, block, identity, signed_bytes } in pending {
            let first = claims.len();
            for params in checked[*index].signers.iter().map(|&grant| params(grant)) {
                if !claims[first..].iter().any(|claim| Arc::ptr_eq(claim.params, params)) {
                    claims.push(Claim {
                        params,
                        identity,
                        commitment: &block.header.commitment,
                        message: signed_bytes,
                        signature: &block.signature,
                    });
                    owners.push(*index);
                }
            }
        }
        for ((claim, index), good) in claims.iter().zip(owners).zip(self.verifier.verify(&claims)) {
            checked[index]
                .signers
                .retain(|&grant| good || !Arc::ptr_eq(params(grant), claim.params));
        }
    }
}
