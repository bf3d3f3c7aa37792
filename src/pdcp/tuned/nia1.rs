//! NIA1: the message as a polynomial over GF(2^64), evaluated at a point from the keystream.

use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::stream::{CHUNK_BYTES, CHUNK_WORDS, Keystream, xor_words};
use super::{Kernels, leading_bits};
use crate::pdcp::{MAC_BYTES, MacI};

#[derive(Clone, ZeroizeOnDrop)]
pub(crate) struct Nia1 {
    p: u64,
    q: u64,
    mask: u32,
    sum: u64,
    /// How many bits are in `sum`.
    length: u64,
}

impl Nia1 {
    pub fn new(generator: &mut impl Keystream) -> Self {
        let mut z = Zeroizing::new([0; 5]);
        generator.fill(&mut *z);
        let pair = |i: usize| u64::from(z[i]) << 32 | u64::from(z[i + 1]);
        Self { p: pair(0), q: pair(2), mask: z[4], sum: 0, length: 0 }
    }

    /// Takes in whole blocks.
    fn absorb(&mut self, kernels: impl Kernels, bytes: &[u8]) {
        self.sum = kernels.horner(self.sum, self.p, bytes.as_chunks().0);
        self.length += 8 * bytes.len() as u64;
    }

    /// Takes in the last `bits` bits of the message.
    pub fn finish(mut self, kernels: impl Kernels, rest: &[u8], bits: usize) -> MacI {
        let (whole, tail) = rest.split_at(bits / 64 * 8);
        let length = self.length + bits as u64;
        self.absorb(kernels, whole);
        if !tail.is_empty() {
            self.absorb(kernels, &leading_bits(tail, bits % 64).to_be_bytes()[..8]);
        }
        let sum = kernels.horner(self.sum, self.q, &[length.to_be_bytes()]);
        ((sum >> 32) as u32 ^ self.mask).to_be_bytes()
    }

    /// NIA1 and NEA1 in one pass. The MAC stays a block ahead, so that it reads only plaintext.
    pub(super) fn seal(
        mut self,
        kernels: impl Kernels,
        cipher: &mut impl Keystream,
        pdu: &mut [u8],
        clear: usize,
    ) {
        let end = pdu.len() - MAC_BYTES;
        let (mut read, mut written) = (if end < 8 { 0 } else { 8 }, clear);
        self.absorb(kernels, &pdu[..read]);
        let mut words = Zeroizing::new([0; CHUNK_WORDS]);
        while read + CHUNK_BYTES <= end {
            self.absorb(kernels, &pdu[read..][..CHUNK_BYTES]);
            cipher.fill(&mut *words);
            xor_words(&mut pdu[written..][..CHUNK_BYTES], &*words);
            (read, written) = (read + CHUNK_BYTES, written + CHUNK_BYTES);
        }
        let mac = self.finish(kernels, &pdu[read..end], 8 * (end - read));
        pdu[end..].copy_from_slice(&mac);
        cipher.apply(&mut pdu[written..]);
    }
}
