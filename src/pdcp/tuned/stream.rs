//! Keystream in chunks, from SNOW 3G or ZUC.

use zeroize::Zeroizing;

/// How much keystream is made at a time. It is a multiple of the three words that SNOW 3G's
/// vector kernel makes in a step, and of the 64 bytes that NIA1's takes.
pub(crate) const CHUNK_WORDS: usize = 96;
pub(super) const CHUNK_BYTES: usize = 4 * CHUNK_WORDS;

pub(crate) trait Keystream {
    /// Writes the next words, a chunk at most. With SNOW 3G, every call but the last has to ask
    /// for a multiple of three.
    fn fill(&mut self, words: &mut [u32]);

    /// Ciphers or deciphers `data`.
    fn apply(&mut self, data: &mut [u8]) {
        let mut words = Zeroizing::new([0; CHUNK_WORDS]);
        for chunk in data.chunks_mut(CHUNK_BYTES) {
            self.fill(&mut words[..chunk.len().div_ceil(4)]);
            xor_words(chunk, &*words);
        }
    }

    /// The next `count` words.
    fn take(&mut self, count: usize) -> Zeroizing<Vec<u32>> {
        let mut words = Zeroizing::new(vec![0; count]);
        words.chunks_mut(CHUNK_WORDS).for_each(|chunk| self.fill(chunk));
        words
    }
}

/// Adds big-endian words onto `data`, which they cover.
#[inline]
pub(super) fn xor_words(data: &mut [u8], words: &[u32]) {
    let (whole, rest) = data.as_chunks_mut::<4>();
    for (bytes, word) in whole.iter_mut().zip(words) {
        *bytes = (u32::from_ne_bytes(*bytes) ^ word.to_be()).to_ne_bytes();
    }
    for (i, byte) in rest.iter_mut().enumerate() {
        *byte ^= words[whole.len()].to_be_bytes()[i];
    }
}
