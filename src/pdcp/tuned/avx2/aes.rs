//! AES-128 with AES-NI, and with VAES for long runs of counter blocks.

use std::arch::x86_64::*;

use zeroize::ZeroizeOnDrop;

use super::Avx2;
use super::vector::{
    from_bytes, shuffle, to_bytes, wide_from_bytes, wide_to_bytes, xor, xor_block,
};
use crate::pdcp::Key;
use crate::pdcp::sboxes::{AES_FIELD, mul_x, table};
use crate::pdcp::tuned::aes::{Block, Stitch};

#[derive(ZeroizeOnDrop)]
pub(crate) struct Aes {
    pub(super) keys: [__m128i; 11],
    #[zeroize(skip)]
    pub(super) processor: Avx2,
}

/// Turns a prefix and a little-endian counter into a counter block.
pub(super) const COUNTER_ORDER: [u8; 16] =
    table!(16, |i| if i < 8 { i as u8 } else { i as u8 ^ 7 });

/// A counter block with its counter still little-endian, so that it can be added to.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn counter(prefix: [u8; 8], value: u64) -> __m128i {
    _mm_set_epi64x(value as i64, i64::from_le_bytes(prefix))
}

impl Aes {
    #[target_feature(enable = "avx2,aes")]
    pub(super) fn new(processor: Avx2, key: &Key) -> Self {
        let mut aes = Self { keys: [from_bytes(*key.bytes()); 11], processor };
        let mut rcon = 1;
        for round in 1..11 {
            let mut key = aes.keys[round - 1];
            // With the rotated last word in every column, ShiftRows changes nothing.
            let rotated = shuffle(key, const { table!(16, |i| 12 + (i as u8 + 1) % 4) });
            let word = _mm_aesenclast_si128(rotated, _mm_set1_epi32(i32::from(rcon)));
            key = xor(key, _mm_slli_si128::<4>(key));
            key = xor(key, _mm_slli_si128::<8>(key));
            aes.keys[round] = xor(key, word);
            rcon = mul_x(rcon, AES_FIELD);
        }
        aes
    }

    /// Rounds 1 to 9.
    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn middle_rounds<const N: usize>(&self, mut blocks: [__m128i; N]) -> [__m128i; N] {
        for key in &self.keys[1..10] {
            for block in &mut blocks {
                *block = _mm_aesenc_si128(*block, *key);
            }
        }
        blocks
    }

    /// The keystream of the next `N` counter blocks.
    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn keystream<const N: usize>(&self, counter: &mut __m128i) -> [__m128i; N] {
        let mut blocks = [*counter; N];
        for block in &mut blocks {
            *block = xor(shuffle(*counter, COUNTER_ORDER), self.keys[0]);
            *counter = _mm_add_epi64(*counter, _mm_set_epi64x(1, 0));
        }
        blocks = self.middle_rounds(blocks);
        for block in &mut blocks {
            *block = _mm_aesenclast_si128(*block, self.keys[10]);
        }
        blocks
    }

    #[target_feature(enable = "avx2,aes")]
    pub(super) fn ctr_narrow(&self, prefix: [u8; 8], first: u64, data: &mut [u8]) {
        let mut counter = counter(prefix, first);
        let (runs, rest) = data.as_chunks_mut::<128>();
        for run in runs {
            for (block, keystream) in
                run.chunks_exact_mut(16).zip(self.keystream::<8>(&mut counter))
            {
                xor_block(block, keystream);
            }
        }
        for block in rest.chunks_mut(16) {
            xor_block(block, self.keystream::<1>(&mut counter)[0]);
        }
    }

    /// The keystream of the next `N` pairs of counter blocks.
    #[inline]
    #[target_feature(enable = "avx2,aes,vaes")]
    fn keystream_wide<const N: usize>(&self, counters: &mut __m256i) -> [__m256i; N] {
        let key = |round: usize| _mm256_broadcastsi128_si256(self.keys[round]);
        let order = _mm256_broadcastsi128_si256(from_bytes(COUNTER_ORDER));
        let mut pairs = [*counters; N];
        for pair in &mut pairs {
            *pair = _mm256_xor_si256(_mm256_shuffle_epi8(*counters, order), key(0));
            *counters = _mm256_add_epi64(*counters, _mm256_set_epi64x(2, 0, 2, 0));
        }
        for round in 1..10 {
            for pair in &mut pairs {
                *pair = _mm256_aesenc_epi128(*pair, key(round));
            }
        }
        for pair in &mut pairs {
            *pair = _mm256_aesenclast_epi128(*pair, key(10));
        }
        pairs
    }

    #[target_feature(enable = "avx2,aes,vaes")]
    pub(super) fn ctr_wide(&self, prefix: [u8; 8], first: u64, data: &mut [u8]) {
        let xor_pair = |pair: &mut [u8; 32], keystream| {
            *pair = wide_to_bytes(_mm256_xor_si256(wide_from_bytes(*pair), keystream));
        };
        let mut counters = _mm256_set_m128i(counter(prefix, first + 1), counter(prefix, first));
        let (runs, rest) = data.as_chunks_mut::<256>();
        for run in runs {
            let keystream = self.keystream_wide::<8>(&mut counters);
            for (pair, keystream) in run.as_chunks_mut().0.iter_mut().zip(keystream) {
                xor_pair(pair, keystream);
            }
        }
        let (pairs, rest) = rest.as_chunks_mut();
        for pair in pairs {
            xor_pair(pair, self.keystream_wide::<1>(&mut counters)[0]);
        }
        if !rest.is_empty() {
            let [keystream] = self.keystream_wide(&mut counters);
            let (low, high) = rest.split_at_mut(rest.len().min(16));
            xor_block(low, _mm256_castsi256_si128(keystream));
            xor_block(high, _mm256_extracti128_si256::<1>(keystream));
        }
    }

    /// Ends the encryption of `state` and takes that of the next block up to its last round.
    ///
    /// The block and the first round key ride on the last round key, which leaves nothing but
    /// rounds in the chain from block to block.
    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn link(&self, state: __m128i, block: Block) -> __m128i {
        let key = xor(from_bytes(block), xor(self.keys[10], self.keys[0]));
        self.middle_rounds([_mm_aesenclast_si128(state, key)])[0]
    }

    #[target_feature(enable = "avx2,aes")]
    pub(super) fn chain(&self, input: Block, blocks: &[Block]) -> Block {
        let [mut state] = self.middle_rounds([xor(from_bytes(input), self.keys[0])]);
        for block in blocks {
            state = self.link(state, *block);
        }
        to_bytes(_mm_aesenclast_si128(state, self.keys[10]))
    }

    /// The chain waits on each round, and the counter blocks run while it does.
    #[target_feature(enable = "avx2,aes")]
    pub(super) fn chain_and_count(&self, cipher: &Self, input: Block, stitch: Stitch<'_>) -> Block {
        let Stitch { prefix, data, clear } = stitch;
        let mut counter = counter(prefix, 0);
        let [mut state] = self.middle_rounds([xor(from_bytes(input), self.keys[0])]);
        for at in (0..data.len() - 8).step_by(16) {
            state = self.link(state, *data[at + 8..].first_chunk().expect("blocks are whole"));
            xor_block(&mut data[at + clear..][..16], cipher.keystream::<1>(&mut counter)[0]);
        }
        to_bytes(_mm_aesenclast_si128(state, self.keys[10]))
    }
}
