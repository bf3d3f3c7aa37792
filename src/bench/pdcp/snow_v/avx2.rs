//! SNOW-V with AVX2 and AES-NI. One vector holds the same half of both LFSRs.

#![allow(unsafe_code, reason = "instructions that not every x86-64 processor has")]

use std::arch::x86_64::*;

use super::{Apply, Block, OVER, SIGMA, TIMES};
use crate::pdcp::tuned::avx2::Avx2;
use crate::pdcp::tuned::avx2::vector::{from_bytes, shuffle, xor, xor_block};

pub(super) fn detect() -> Option<Apply> {
    Avx2::detect()?;
    // SAFETY: the extensions have just been detected.
    Some(|key, iv, low, first, data| unsafe { apply(key, iv, low, first, data) })
}

struct State {
    low: __m256i,
    high: __m256i,
    r: [__m128i; 3],
}

impl State {
    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn step(&mut self) -> __m128i {
        let Self { low, high, r: [r1, r2, r3] } = *self;
        let zero = _mm_setzero_si128();
        let mixed = _mm_add_epi32(r2, xor(r3, _mm256_castsi256_si128(low)));
        self.r = [shuffle(mixed, SIGMA), _mm_aesenc_si128(r1, zero), _mm_aesenc_si128(r2, zero)];

        // Each LFSR's constant, in the cells that have their top bit set.
        let where_set = |cells, [a, b]: [u16; 2]| {
            let constants = _mm256_set_m128i(_mm_set1_epi16(b as i16), _mm_set1_epi16(a as i16));
            _mm256_and_si256(_mm256_srai_epi16::<15>(cells), constants)
        };
        let times = _mm256_xor_si256(_mm256_add_epi16(low, low), where_set(low, TIMES));
        let taps = _mm256_blend_epi32::<0xf0>(
            _mm256_alignr_epi8::<2>(high, low),
            _mm256_alignr_epi8::<6>(high, low),
        );
        let others = _mm256_permute4x64_epi64::<0x4e>(low);
        let halved = _mm256_xor_si256(_mm256_srli_epi16::<1>(high), taps);
        let rest = _mm256_xor_si256(_mm256_xor_si256(times, others), halved);
        (self.low, self.high) =
            (high, _mm256_xor_si256(rest, where_set(_mm256_slli_epi16::<15>(high), OVER)));
        xor(_mm_add_epi32(r1, _mm256_extracti128_si256::<1>(high)), r2)
    }
}

#[target_feature(enable = "avx2,aes")]
fn apply(key: &[u8; 32], iv: &Block, low: &Block, first: &mut [Block], data: &mut [u8]) {
    let key = [0, 1].map(|half| from_bytes(key.as_chunks().0[half]));
    let mut state = State {
        low: _mm256_set_m128i(from_bytes(*low), from_bytes(*iv)),
        high: _mm256_set_m128i(key[1], key[0]),
        r: [_mm_setzero_si128(); 3],
    };
    for t in 1..=16 {
        let z = state.step();
        state.high = _mm256_xor_si256(state.high, _mm256_zextsi128_si256(z));
        if t >= 15 {
            state.r[0] = xor(state.r[0], key[t - 15]);
        }
    }
    let (blocks, rest) = data.as_chunks_mut();
    for run in [first, blocks] {
        for block in run {
            xor_block(block, state.step());
        }
    }
    xor_block(rest, state.step());
}
