//! Nonces that one thread makes ahead and another spends, each once, under any key.

use rtrb::{Consumer, Producer, RingBuffer};
use zeroize::Zeroizing;

use super::fork::ForkWatch;
use super::signing::Ephemeral;
use super::{Signature, SigningKey};
use crate::fourq::Scalar;
use crate::secret::{OPERATION, random, wiping_stack};

/// A nonce, with the generation of the process that made it.
type Stocked = (u64, Ephemeral);

pub(crate) struct NonceMaker {
    ring: Producer<Stocked>,
    /// If forks cannot be seen, nothing is made ahead.
    watch: Option<ForkWatch>,
}

pub(crate) struct NonceStock {
    ring: Consumer<Stocked>,
    watch: Option<ForkWatch>,
    /// Stands in for fresh randomness, which takes a system call. It counts up.
    aux: Zeroizing<[u8; 32]>,
}

/// The two ends of an empty stock with room for `capacity` nonces.
pub(crate) fn nonce_stock(capacity: usize) -> (NonceMaker, NonceStock) {
    let ((producer, consumer), watch) = (RingBuffer::new(capacity), ForkWatch::new());
    (NonceMaker { ring: producer, watch }, NonceStock { ring: consumer, watch, aux: random() })
}

impl NonceMaker {
    /// Fills the room that there is now, and says how many that took.
    pub fn refill(&mut self) -> usize {
        let Some(watch) = self.watch else { return 0 };
        let room = self.ring.slots();
        wiping_stack::<OPERATION, _>(|| {
            for _ in 0..room {
                let stocked = (watch.generation(), Ephemeral::new(Scalar::from_wide(&random())));
                assert!(self.ring.push(stocked).is_ok(), "only this end takes up room");
            }
        });
        room
    }
}

impl NonceStock {
    /// Signs with no allocation, lock or system call, and says whether a nonce was ready.
    ///
    /// With none, the nonce is drawn from the key and the message, so that two copies of a process
    /// can share one only by making the very same signature.
    pub fn sign(&mut self, key: &SigningKey, message: &[u8]) -> (Signature, bool) {
        let generation = self.watch.map(ForkWatch::generation);
        while let Ok(next) = self.ring.read_chunk(1) {
            let (made_in, nonce) = &next.as_slices().0[0];
            let signature = (Some(*made_in) == generation).then(|| key.spend(nonce, message));
            // This drops the nonce where it lies, which wipes it.
            next.commit_all();
            if let Some(signature) = signature {
                return (signature, true);
            }
        }
        let count = self.aux.first_chunk_mut().expect("it has eight bytes");
        *count = u64::from_le_bytes(*count).wrapping_add(1).to_le_bytes();
        (key.sign_with_aux(message, &self.aux), false)
    }
}
