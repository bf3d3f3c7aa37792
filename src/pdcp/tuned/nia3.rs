//! NIA3: the sum of the windows of keystream that the message's set bits pick.

use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::stream::{CHUNK_BYTES, CHUNK_WORDS, Keystream, xor_words};
use super::{Kernels, leading_bits};
use crate::pdcp::{MAC_BYTES, MacI};

/// The MAC-I of `bits` bits, given all `bits.div_ceil(32) + 2` words of their keystream.
pub(super) fn over(kernels: impl Kernels, keystream: &[u32], message: &[u8], bits: usize) -> MacI {
    let (whole, tail) = message.split_at(bits / 32 * 4);
    // The window at the message's end counts as if a set bit stood there.
    let last = (leading_bits(tail, bits % 32) >> 96) as u32 | 1 << (31 - bits % 32);
    let sum = kernels.sum_windows(&keystream[..=bits / 32], whole.as_chunks().0)
        ^ kernels.sum_windows(&keystream[bits / 32..][..2], &[last.to_be_bytes()]);
    (sum ^ keystream[keystream.len() - 1]).to_be_bytes()
}

/// The MAC of a message that is taken in chunk by chunk, as its keystream is made.
#[derive(ZeroizeOnDrop)]
pub(super) struct Nia3 {
    /// Starts with the word of keystream at which the rest of the message starts.
    keystream: [u32; CHUNK_WORDS + 2],
    sum: u32,
}

impl Nia3 {
    pub fn new(generator: &mut impl Keystream) -> Self {
        let mut mac = Self { keystream: [0; CHUNK_WORDS + 2], sum: 0 };
        generator.fill(&mut mac.keystream[..1]);
        mac
    }

    /// Takes in whole words, once as many new words of keystream follow the first.
    fn absorb(&mut self, kernels: impl Kernels, bytes: &[u8]) {
        let words = bytes.as_chunks().0;
        self.sum ^= kernels.sum_windows(&self.keystream[..=words.len()], words);
        self.keystream[0] = self.keystream[words.len()];
    }

    /// Takes in the last `bits` bits of the message.
    pub fn finish(
        &mut self,
        kernels: impl Kernels,
        generator: &mut impl Keystream,
        rest: &[u8],
        bits: usize,
    ) -> MacI {
        let (chunks, rest) = rest.split_at(bits / (8 * CHUNK_BYTES) * CHUNK_BYTES);
        for chunk in chunks.chunks(CHUNK_BYTES) {
            generator.fill(&mut self.keystream[1..=CHUNK_WORDS]);
            self.absorb(kernels, chunk);
        }
        let bits = bits % (8 * CHUNK_BYTES);
        let keystream = &mut self.keystream[..bits.div_ceil(32) + 2];
        keystream[1..].chunks_mut(CHUNK_WORDS).for_each(|words| generator.fill(words));
        (self.sum ^ u32::from_be_bytes(over(kernels, keystream, rest, bits))).to_be_bytes()
    }
}

/// NEA3 and NIA3 in one pass, from their generators in that order. The MAC stays a word ahead, so
/// that it reads only plaintext.
pub(super) fn seal<K: Kernels>(
    kernels: K,
    [cipher, integrity]: &mut [K::Zuc; 2],
    pdu: &mut [u8],
    clear: usize,
) {
    let end = pdu.len() - MAC_BYTES;
    let mut mac = Nia3::new(integrity);
    let (mut read, mut written) = (if end < 4 { 0 } else { 4 }, clear);
    integrity.fill(&mut mac.keystream[1..=read / 4]);
    mac.absorb(kernels, &pdu[..read]);
    let mut chunk = Zeroizing::new([0; CHUNK_WORDS]);
    while end - read >= 4 {
        let words = CHUNK_WORDS.min((end - read) / 4);
        kernels
            .fill_both([cipher, integrity], [&mut chunk[..words], &mut mac.keystream[1..=words]]);
        mac.absorb(kernels, &pdu[read..][..4 * words]);
        xor_words(&mut pdu[written..][..4 * words], &*chunk);
        (read, written) = (read + 4 * words, written + 4 * words);
    }
    let mac = mac.finish(kernels, integrity, &pdu[read..end], 8 * (end - read));
    pdu[end..].copy_from_slice(&mac);
    cipher.apply(&mut pdu[written..]);
}
