//! CityHashCrc256 (version 1.1) of at most 40 bytes.
//!
//! CityHash pads a short input to 240 bytes with zeros, so five of its six chunks add nothing. The
//! chunks need the integer unit's CRC. The final mixing takes four inputs at a time in the vector
//! unit, while the next four go through their chunks.

use std::arch::x86_64::*;
use std::num::Wrapping;

use crate::hors::oneway::{BATCH, Image};

const K0: u64 = 0xc3a5_c85c_97cb_3127;
const MULTIPLIER: u64 = 0x9ddf_ea08_eb38_2d69;
const PADDED: u64 = 240;
/// The first word of the result before the chunks: K0 mixed with the padded length.
const FIRST: u64 = {
    let a = (K0 ^ PADDED).wrapping_mul(MULTIPLIER);
    let b = (PADDED ^ a ^ (a >> 47)).wrapping_mul(MULTIPLIER);
    (b ^ (b >> 47)).wrapping_mul(MULTIPLIER)
};

/// The eleven words that the chunks leave, for each of four inputs.
type States = [[u64; 4]; 11];

/// Hashes `length` bytes of each input, which is zero after them, into `images`.
pub(in crate::hors) fn city256(
    inputs: &[[u8; 64]; BATCH],
    length: usize,
    images: &mut [Image],
) -> bool {
    let able = length <= 40 && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2");
    if able {
        // SAFETY: the features are there.
        unsafe { hash_all(inputs, (!(length as u32)).into(), images) };
    }
    able
}

#[target_feature(enable = "avx2,bmi2")]
fn hash_all(inputs: &[[u8; 64]; BATCH], seed: u64, images: &mut [Image]) {
    let mut states = [[[0; 4]; 11]; 2];
    let [mut ready, mut next] = states.each_mut();
    for (lane, input) in inputs[..4].iter().enumerate() {
        // SAFETY: AVX2 implies SSE4.2.
        unsafe { chunks(input, seed, ready, lane) };
    }
    for (group, images) in images.chunks_mut(4).enumerate() {
        let ahead = inputs.as_chunks::<4>().0.get(group + 1);
        macro_rules! advance {
            ($lane:literal) => {
                if let Some(inputs) = ahead {
                    // SAFETY: AVX2 implies SSE4.2.
                    unsafe { chunks(&inputs[$lane], seed, next, $lane) };
                }
            };
        }
        // SAFETY: both types are 352 bytes of plain integers.
        let [a, b, c, d, e, f, g, h, x, y, z] =
            unsafe { std::mem::transmute::<States, [__m256i; 11]>(*ready) };
        let add = |u, v| _mm256_add_epi64(u, v);
        let first = _mm256_xor_si256(h, _mm256_set1_epi64x(FIRST as i64));
        let second = _mm256_xor_si256(g, _mm256_set1_epi64x(PADDED as i64));
        let (g, x) = (add(g, h), add(x, _mm256_slli_epi64::<32>(y)));
        advance!(0);
        let (a, b, c, d) = (mix(a, add(g, z)), add(b, x), add(mix(c, z), h), mix(d, add(e, first)));
        let (g, h) = (add(g, e), add(h, mix(x, f)));
        advance!(1);
        let (e, z, y) = (add(mix(a, d), g), add(mix(b, c), a), add(mix(g, h), c));
        advance!(2);
        let first = add(add(e, z), add(y, x));
        let a = add(stir(add(a, y)), b);
        let second = add(add(second, a), first);
        advance!(3);
        let a = add(stir(a), c);
        let third = add(a, second);
        let fourth = add(stir(add(a, e)), third);
        let even = [_mm256_unpacklo_epi64(first, second), _mm256_unpacklo_epi64(third, fourth)];
        let odd = [_mm256_unpackhi_epi64(first, second), _mm256_unpackhi_epi64(third, fourth)];
        let rows = [
            _mm256_permute2x128_si256::<0x20>(even[0], even[1]),
            _mm256_permute2x128_si256::<0x20>(odd[0], odd[1]),
            _mm256_permute2x128_si256::<0x31>(even[0], even[1]),
            _mm256_permute2x128_si256::<0x31>(odd[0], odd[1]),
        ];
        for (image, row) in images.iter_mut().zip(rows) {
            // SAFETY: both types are 32 bytes of plain integers.
            *image = unsafe { std::mem::transmute::<__m256i, Image>(row) };
        }
        (ready, next) = (next, ready);
    }
}

/// Takes one input through the six chunks, into `lane` of `states`.
///
/// # Safety
/// The CPU has SSE4.2. That is no `target_feature` here, which would rule `inline(always)` out.
#[inline(always)]
unsafe fn chunks(input: &[u8; 64], seed: u64, states: &mut States, lane: usize) {
    let crc = |state: Wrapping<u64>, word: Wrapping<u64>| {
        // SAFETY: the caller vouches for the feature.
        Wrapping(unsafe { _mm_crc32_u64(state.0, word.0) })
    };
    let plus =
        |start, n: usize| Wrapping(start) + Wrapping(u64::from_le_bytes(input.as_chunks().0[n]));
    let [mut b, mut c, mut d, mut e, mut f] =
        [plus(K0, 0), plus(FIRST, 1), plus(PADDED, 2), plus(seed, 3), plus(0, 4)];
    let [mut a, mut g, mut h] = [Wrapping(K0), Wrapping(0), Wrapping(FIRST) + Wrapping(PADDED)];
    let [mut x, mut y, mut z] = [Wrapping(seed), Wrapping(0), Wrapping(0)];
    macro_rules! chunk {
        ($turn:literal, $p:ident, $q:ident) => {
            (x, z, y) = (y, x, z);
            (a, h) = (a + b, h + f);
            (b, f, g, e) = (b + c, f + d, g + e + x, e + z);
            (z, y, x) = (crc(z, b + g), crc(y, e + h), crc(x, f + a));
            e = Wrapping(e.0.rotate_right($turn));
            c += e;
            ($p, h, $q) = ($q, $p, h);
        };
    }
    chunk!(0, a, c);
    chunk!(33, a, f);
    chunk!(0, b, f);
    chunk!(42, b, d);
    chunk!(0, b, e);
    chunk!(33, a, e);
    let words = [a, b, c, d, e, f, g, h, x, y, z];
    for n in 0..words.len() {
        states[n][lane] = words[n].0;
    }
}

/// Each lane times `factor`, from products of 32-bit halves.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
fn times(u: __m256i, factor: u64) -> __m256i {
    let (low, high) =
        (_mm256_set1_epi64x(factor as i64), _mm256_set1_epi64x((factor >> 32) as i64));
    let cross = _mm256_add_epi64(
        _mm256_mul_epu32(u, high),
        _mm256_mul_epu32(_mm256_srli_epi64::<32>(u), low),
    );
    _mm256_add_epi64(_mm256_mul_epu32(u, low), _mm256_slli_epi64::<32>(cross))
}

#[inline]
#[target_feature(enable = "avx2,bmi2")]
fn fold(u: __m256i) -> __m256i {
    _mm256_xor_si256(u, _mm256_srli_epi64::<47>(u))
}

#[inline]
#[target_feature(enable = "avx2,bmi2")]
fn mix(u: __m256i, v: __m256i) -> __m256i {
    let a = fold(times(_mm256_xor_si256(u, v), MULTIPLIER));
    times(fold(times(_mm256_xor_si256(v, a), MULTIPLIER)), MULTIPLIER)
}

#[inline]
#[target_feature(enable = "avx2,bmi2")]
fn stir(u: __m256i) -> __m256i {
    times(fold(times(u, K0)), K0)
}
