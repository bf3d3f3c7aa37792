//! AES-128 in counter mode, four blocks to a register, with VAES and AVX-512.

use std::arch::x86_64::*;

use super::aes::{Aes, COUNTER_ORDER, counter};
use super::vector::from_bytes;

impl Aes {
    /// The keystream of the next `N` fours of counter blocks.
    #[inline]
    #[target_feature(enable = "avx512bw,vaes")]
    fn keystream_512<const N: usize>(&self, counters: &mut __m512i) -> [__m512i; N] {
        let key = |round: usize| _mm512_broadcast_i32x4(self.keys[round]);
        let order = _mm512_broadcast_i32x4(from_bytes(COUNTER_ORDER));
        let mut fours = [*counters; N];
        for four in &mut fours {
            *four = _mm512_xor_si512(_mm512_shuffle_epi8(*counters, order), key(0));
            *counters = _mm512_add_epi64(*counters, _mm512_set4_epi64(4, 0, 4, 0));
        }
        for round in 1..10 {
            for four in &mut fours {
                *four = _mm512_aesenc_epi128(*four, key(round));
            }
        }
        for four in &mut fours {
            *four = _mm512_aesenclast_epi128(*four, key(10));
        }
        fours
    }

    #[target_feature(enable = "avx512bw,vaes")]
    pub(super) fn ctr_512(&self, prefix: [u8; 8], first: u64, data: &mut [u8]) {
        let start = _mm512_broadcast_i32x4(counter(prefix, first));
        let mut counters = _mm512_add_epi64(start, _mm512_set_epi64(3, 0, 2, 0, 1, 0, 0, 0));
        let (runs, rest) = data.as_chunks_mut::<512>();
        for run in runs {
            for (part, keystream) in
                run.chunks_exact_mut(64).zip(self.keystream_512::<8>(&mut counters))
            {
                xor_part(part, keystream);
            }
        }
        for part in rest.chunks_mut(64) {
            xor_part(part, self.keystream_512::<1>(&mut counters)[0]);
        }
    }
}

/// Adds `keystream` onto the first 64 bytes of `part`, or as many as it has.
#[inline]
#[target_feature(enable = "avx512bw")]
fn xor_part(part: &mut [u8], keystream: __m512i) {
    let mask = u64::MAX.unbounded_shr(64 - part.len().min(64) as u32);
    let at = part.as_mut_ptr().cast();
    // SAFETY: the mask has no more bits than `part` has bytes, and no other byte is touched.
    unsafe {
        let sum = _mm512_xor_si512(_mm512_maskz_loadu_epi8(mask, at), keystream);
        _mm512_mask_storeu_epi8(at, mask, sum);
    }
}
