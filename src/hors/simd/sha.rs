//! One-block SHA-256 with the SHA extensions, two blocks at a time.
//!
//! One block's rounds wait on each other and leave the unit idle for half of the time.

use std::arch::x86_64::*;

use crate::hors::oneway::{Image, SHA256_START};

const WAYS: usize = 2;

/// FIPS 180-4 §4.2.2: the first 32 fraction bits of the cube roots of the first 64 primes.
const ROUND_CONSTANTS: [u32; 64] = {
    let (mut constants, mut found, mut n) = ([0; 64], 0, 2u128);
    while found < 64 {
        let mut divisor = 2;
        while n % divisor != 0 {
            divisor += 1;
        }
        if divisor == n {
            let (mut root, mut bit) = (0u128, 1 << 35);
            while bit > 0 {
                if (root | bit).pow(3) <= n << 96 {
                    root |= bit;
                }
                bit >>= 1;
            }
            constants[found] = root as u32;
            found += 1;
        }
        n += 1;
    }
    constants
};

/// Hashes a padded block into each of `images`. There are as many blocks, rounded up to even.
pub(in crate::hors) fn sha256(blocks: &[[u8; 64]], images: &mut [Image]) -> bool {
    let found = is_x86_feature_detected!("sha") && is_x86_feature_detected!("sse4.1");
    if found {
        for (blocks, images) in blocks.as_chunks().0.iter().zip(images.chunks_mut(WAYS)) {
            // SAFETY: both features are there.
            let digests = unsafe { compress(blocks) };
            images.iter_mut().zip(digests).for_each(|(image, digest)| *image = digest);
        }
    }
    found
}

#[target_feature(enable = "sha,sse4.1")]
fn compress(blocks: &[[u8; 64]; WAYS]) -> [Image; WAYS] {
    let words = |[a, b, c, d]: [u32; 4]| _mm_setr_epi32(a as i32, b as i32, c as i32, d as i32);
    let big_endian = _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203);
    let [a, b, c, d, e, f, g, h] = SHA256_START;
    let start = [words([f, e, b, a]), words([h, g, d, c])];
    // SAFETY: both types are 128 bytes of plain integers.
    let mut schedules =
        unsafe { std::mem::transmute::<[[u8; 64]; WAYS], [[__m128i; 4]; WAYS]>(*blocks) };
    let mut states = [start; WAYS];
    // Spelt out, so that every index is a constant and the schedules stay in registers.
    macro_rules! four_rounds {
        ($($step:literal)*) => {$(
            for ([abef, cdgh], w) in states.iter_mut().zip(&mut schedules) {
                let back = |n: usize| w[($step + 4 - n) % 4];
                let next = if $step < 4 {
                    _mm_shuffle_epi8(back(4), big_endian)
                } else {
                    let partial = _mm_sha256msg1_epu32(back(4), back(3));
                    let partial = _mm_add_epi32(partial, _mm_alignr_epi8::<4>(back(1), back(2)));
                    _mm_sha256msg2_epu32(partial, back(1))
                };
                w[$step % 4] = next;
                let input = _mm_add_epi32(next, words(ROUND_CONSTANTS.as_chunks().0[$step]));
                *cdgh = _mm_sha256rnds2_epu32(*cdgh, *abef, input);
                *abef = _mm_sha256rnds2_epu32(*abef, *cdgh, _mm_shuffle_epi32::<0x0e>(input));
            }
        )*};
    }
    four_rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    let reverse = _mm_set_epi64x(0x0001_0203_0405_0607, 0x0809_0a0b_0c0d_0e0f);
    for [abef, cdgh] in &mut states {
        let (low, high) = (_mm_add_epi32(*cdgh, start[1]), _mm_add_epi32(*abef, start[0]));
        *abef = _mm_shuffle_epi8(_mm_unpackhi_epi64(low, high), reverse);
        *cdgh = _mm_shuffle_epi8(_mm_unpacklo_epi64(low, high), reverse);
    }
    // SAFETY: both types are 64 bytes of plain integers.
    unsafe { std::mem::transmute::<[[__m128i; 2]; WAYS], [Image; WAYS]>(states) }
}
