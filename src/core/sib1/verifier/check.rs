//! The part of verification that depends on neither time nor order, and so runs in parallel.

use std::ops::Range;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use crate::e2ibs::{self, Claim, Commitment, Engine, Identity, Signature};
use crate::sib1::block::{Block, Content, Header};
use crate::sib1::decoder::{self, Decoded, Decoder};
use crate::sib1::tbs::CutOff;
use crate::sib1::trust::Grant;
use crate::sib1::{Networks, Sib1, Trust};

/// How many verified messages each thread remembers, the longest of them, and what one costs.
const REMEMBERED: usize = 1024;
const MAX_REMEMBERED_BYTES: usize = 512;
const BYTES_EACH: usize = 2 * MAX_REMEMBERED_BYTES + size_of::<Remembered>();

/// The indices of the grants that a signature has yet to be checked under. There is rarely more
/// than one.
struct Candidates(SmallVec<[usize; 2]>);

/// The indices of the grants under which a signature is good. Only a passed check adds one.
#[derive(Clone, Default)]
struct Signers(SmallVec<[usize; 2]>);

struct Item {
    decoded: Decoded,
    content: Content,
    cut_off: Option<CutOff>,
    /// Whether any grant has the block's key id and one of the message's networks.
    known: bool,
    signers: Signers,
}

/// Messages whose signatures have been checked, with the trust that checked them.
pub struct CheckedBatch {
    trust: Arc<Trust>,
    items: Vec<Item>,
}

impl CheckedBatch {
    #[inline]
    pub fn get(&self, index: usize) -> Checked<'_> {
        Checked { trust: &self.trust, item: &self.items[index] }
    }
}

/// One message of a batch.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    pub(super) trust: &'a Trust,
    item: &'a Item,
}

impl<'a> Checked<'a> {
    pub fn decoded(self) -> &'a Decoded {
        &self.item.decoded
    }

    #[inline]
    pub fn networks(self) -> &'a Networks {
        decoder::networks(self.decoded())
    }

    /// The length of the message without block or padding.
    pub fn length(self) -> Option<usize> {
        Some(self.decoded().as_ref().ok()?.stated_length(self.content()))
    }

    pub(super) fn content(self) -> &'a Content {
        &self.item.content
    }

    pub(super) fn cut_off(self) -> Option<CutOff> {
        self.item.cut_off
    }

    pub(super) fn header(self) -> Option<&'a Header> {
        if let Content::Block(block) = self.content() { Some(&block.header) } else { None }
    }

    pub(super) fn is_of_known_pkg(self) -> bool {
        self.item.known
    }

    /// The grants under which the signature is good.
    pub(super) fn signers(self) -> impl Iterator<Item = &'a Grant> {
        self.item.signers.0.iter().map(|&grant| &self.trust.grants[grant])
    }
}

/// A signature that has been found good, with the bytes M that it is good for and its grants.
struct Remembered {
    signature: Signature,
    signed_bytes: Vec<u8>,
    signers: Signers,
}

/// What one thread keeps from batch to batch.
pub struct Memory {
    decoder: Decoder,
    /// Empty, or with `slots` places.
    verified: Vec<Option<Remembered>>,
    slots: usize,
    /// The trust whose grants `verified` has indices into.
    trust: Weak<Trust>,
    /// Room for a batch's signed bytes.
    spare: Vec<u8>,
}

impl Default for Memory {
    fn default() -> Self {
        Self::within(usize::MAX)
    }
}

impl Memory {
    pub(super) fn within(bytes: usize) -> Self {
        Self {
            decoder: Decoder::within(bytes / 2),
            verified: Vec::new(),
            slots: 1 << (bytes / 2 / BYTES_EACH).clamp(1, REMEMBERED).ilog2(),
            trust: Weak::new(),
            spare: Vec::new(),
        }
    }

    fn serve(&mut self, trust: &Arc<Trust>) {
        if self.trust.as_ptr() != Arc::as_ptr(trust) {
            self.trust = Arc::downgrade(trust);
            self.verified.clear();
        }
    }

    fn recall(&self, signature: &Signature, signed_bytes: &[u8]) -> Option<&Signers> {
        let earlier = self.verified.get(slot(signature, self.slots))?.as_ref()?;
        let same = earlier.signature == *signature && earlier.signed_bytes == signed_bytes;
        same.then_some(&earlier.signers)
    }

    fn remember(&mut self, signature: Signature, bytes: &[u8], signers: &Signers) {
        self.verified.resize_with(self.slots, || None);
        let slot = &mut self.verified[slot(&signature, self.slots)];
        // The buffer of the one that it replaces serves again.
        let signed_bytes = slot.take().map(|old| old.signed_bytes).unwrap_or_default();
        let entry = slot.insert(Remembered { signature, signed_bytes, signers: signers.clone() });
        bytes.clone_into(&mut entry.signed_bytes);
    }
}

/// One of `slots`, a power of two, by the first bits of the challenge, which are uniform.
fn slot(signature: &Signature, slots: usize) -> usize {
    usize::from(u16::from_le_bytes([signature[0], signature[1]])) & (slots - 1)
}

/// A signature that has yet to be checked.
struct Pending {
    /// The message's place in the batch.
    index: usize,
    candidates: Candidates,
    identity: Identity,
    commitment: Commitment,
    signature: Signature,
    /// The place of M among the batch's signed bytes.
    place: Range<usize>,
}

/// Checks signatures. One value serves all threads.
#[derive(Clone)]
pub struct Checker {
    pub(super) trust: Arc<Trust>,
    pub(super) arithmetic: Arc<e2ibs::Verifier>,
}

impl Checker {
    /// Checks a batch of wrapped messages.
    pub fn check(&self, memory: &mut Memory, messages: &[&[u8]]) -> CheckedBatch {
        memory.serve(&self.trust);
        // The baseline has no cache of any kind.
        let remembers = self.arithmetic.engine() != Engine::Fourqlib;
        let mut items = Vec::with_capacity(messages.len());
        let mut pending = Vec::<Pending>::with_capacity(messages.len());
        let mut pending_by_slot = vec![None::<usize>; (2 * messages.len()).next_power_of_two()];
        let mut repeats = Vec::new();
        let mut signed_bytes = std::mem::take(&mut memory.spare);

        for (index, message) in messages.iter().enumerate() {
            let decoded = memory.decoder.decode(message);
            let content = decoded.as_ref().map_or(Content::Nothing, |sib1| sib1.content(message));
            let (mut known, mut signers) = (false, Signers::default());
            if let (Ok(sib1), Content::Block(Block { header, signature })) = (&decoded, &content) {
                let candidates = self.candidates(sib1, header);
                known = !candidates.0.is_empty();
                let place = header.append_signed_bytes(sib1, message, &mut signed_bytes);
                let ours = &signed_bytes[place.clone()];
                let slot = slot(signature, pending_by_slot.len());
                if let Some(earlier) = memory.recall(signature, ours) {
                    signers = earlier.clone();
                } else if let Some(twin) = pending_by_slot[slot].map(|at| &pending[at])
                    && twin.signature == *signature
                    && signed_bytes[twin.place.clone()] == *ours
                {
                    repeats.push((index, twin.index));
                } else if known {
                    pending_by_slot[slot] = remembers.then_some(pending.len());
                    let (identity, commitment) = (header.key.encode(), header.commitment);
                    let signature = *signature;
                    pending.push(Pending {
                        index,
                        candidates,
                        identity,
                        commitment,
                        signature,
                        place,
                    });
                }
            }
            let cut_off = if decoded.is_err() { CutOff::find(message) } else { None };
            items.push(Item { decoded, content, cut_off, known, signers });
        }

        self.find_signers(&pending, &signed_bytes, &mut items);
        for (index, original) in repeats {
            items[index].signers = items[original].signers.clone();
        }
        for Pending { index, signature, place, .. } in pending {
            let signers = &items[index].signers;
            if remembers && !signers.0.is_empty() && place.len() <= MAX_REMEMBERED_BYTES {
                memory.remember(signature, &signed_bytes[place], signers);
            }
        }
        signed_bytes.clear();
        signed_bytes.shrink_to(memory.slots * MAX_REMEMBERED_BYTES);
        memory.spare = signed_bytes;
        CheckedBatch { trust: Arc::clone(&self.trust), items }
    }

    /// The grants that have the block's key id and one of the message's networks.
    fn candidates(&self, sib1: &Sib1, header: &Header) -> Candidates {
        let mut candidates = SmallVec::new();
        for (index, grant) in self.trust.grants.iter().enumerate() {
            if grant.key.id == header.key.key_id && sib1.cells_in(&grant.plmns).next().is_some() {
                candidates.push(index);
            }
        }
        Candidates(candidates)
    }

    /// Checks each pending signature once under each of its candidates' parameters, and makes
    /// signers of the candidates under which it passes.
    fn find_signers(&self, pending: &[Pending], signed_bytes: &[u8], items: &mut [Item]) {
        let params = |grant: usize| &self.trust.grants[grant].key.params;
        let mut claims = Vec::<Claim<'_>>::with_capacity(pending.len());
        let mut owners = Vec::with_capacity(pending.len());
        for owner in pending {
            let Pending { identity, commitment, signature, .. } = owner;
            let (first, message) = (claims.len(), &signed_bytes[owner.place.clone()]);
            for &grant in &owner.candidates.0 {
                let params = params(grant);
                if !claims[first..].iter().any(|claim| Arc::ptr_eq(claim.params, params)) {
                    claims.push(Claim { params, identity, commitment, message, signature });
                    owners.push(owner);
                }
            }
        }
        for ((claim, owner), good) in claims.iter().zip(owners).zip(self.arithmetic.verify(&claims))
        {
            for &grant in &owner.candidates.0 {
                if good && Arc::ptr_eq(params(grant), claim.params) {
                    items[owner.index].signers.0.push(grant);
                }
            }
        }
    }
}
