//! The sums of NIA1 and NIA3, by carry-less multiplication.

use std::arch::x86_64::*;

use super::vector::{affine, from_bytes, from_words, nibbles, shuffle, to_words, xor};
use crate::pdcp::sboxes::table;

/// What x^64 is in NIA1's field.
pub(super) const X64: i64 = 0x1b;
/// The shuffle that reads two blocks as big-endian numbers.
pub(super) const REVERSED: [u8; 16] = table!(16, |i| i as u8 ^ 7);

/// Reduces a 128-bit product into the low half of the result.
#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
fn reduce(product: __m128i) -> __m128i {
    let x64 = _mm_cvtsi64_si128(X64);
    let once = _mm_clmulepi64_si128::<0x01>(product, x64);
    xor(xor(product, once), _mm_clmulepi64_si128::<0x01>(once, x64))
}

/// The product of the low halves in NIA1's field.
#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
pub(super) fn multiply(a: __m128i, b: __m128i) -> __m128i {
    reduce(_mm_clmulepi64_si128::<0x00>(a, b))
}

/// The product of the low halves plus that of the high halves, not reduced.
#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
fn dot(a: __m128i, b: __m128i) -> __m128i {
    xor(_mm_clmulepi64_si128::<0x00>(a, b), _mm_clmulepi64_si128::<0x11>(a, b))
}

/// The powers of `p` from the eighth down to the first, two to a register.
#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
pub(super) fn eight_powers(p: __m128i) -> [__m128i; 4] {
    let p2 = multiply(p, p);
    let (p3, p4) = (multiply(p2, p), multiply(p2, p2));
    [
        _mm_unpacklo_epi64(multiply(p4, p4), multiply(p4, p3)),
        _mm_unpacklo_epi64(multiply(p4, p2), multiply(p4, p)),
        _mm_unpacklo_epi64(p4, p3),
        _mm_unpacklo_epi64(p2, p),
    ]
}

/// What multiplies a sum by the low half of `power`. The sum stays 128 bits wide between groups of
/// blocks, so its high half has a factor of its own.
#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
pub(super) fn stride(power: __m128i) -> __m128i {
    _mm_unpacklo_epi64(power, multiply(power, _mm_cvtsi64_si128(X64)))
}

#[target_feature(enable = "avx2,pclmulqdq")]
pub(super) fn horner(sum: u64, point: u64, blocks: &[[u8; 8]]) -> u64 {
    let (mut sum, p) = (_mm_cvtsi64_si128(sum as i64), _mm_cvtsi64_si128(point as i64));
    let (groups, rest) = blocks.as_chunks::<8>();
    if !groups.is_empty() {
        let powers = eight_powers(p);
        let stride = stride(powers[0]);
        for group in groups {
            let mut terms = _mm_setzero_si128();
            for (pair, powers) in group.as_flattened().as_chunks().0.iter().zip(powers) {
                terms = xor(terms, dot(shuffle(from_bytes(*pair), REVERSED), powers));
            }
            sum = xor(terms, dot(sum, stride));
        }
        sum = reduce(sum);
    }
    for block in rest {
        sum = multiply(xor(sum, _mm_cvtsi64_si128(i64::from_be_bytes(*block))), p);
    }
    _mm_cvtsi128_si64(sum) as u64
}

/// With a word of the message mirrored, its windows add up in bits 32 to 63 of its product with
/// two words of keystream.
#[target_feature(enable = "avx2,pclmulqdq")]
pub(super) fn sum_windows(keystream: &[u32], message: &[[u8; 4]]) -> u32 {
    const MIRROR: [[u8; 16]; 2] =
        [table!(16, |n| (n as u8).reverse_bits()), table!(16, |n| (16 * n as u8).reverse_bits())];
    let zero = _mm_setzero_si128();
    let mut sum = zero;
    let (groups, rest) = message.as_flattened().as_chunks::<16>();
    let words = keystream.as_chunks().0.iter().zip(keystream[1..].as_chunks().0);
    for (group, (these, next)) in groups.iter().zip(words) {
        let picks = affine(MIRROR, nibbles(from_bytes(*group)));
        let (these, next) = (from_words(*these), from_words(*next));
        let low = dot(_mm_unpacklo_epi32(next, these), _mm_unpacklo_epi32(picks, zero));
        let high = dot(_mm_unpackhi_epi32(next, these), _mm_unpackhi_epi32(picks, zero));
        sum = xor(sum, xor(low, high));
    }
    for (word, z) in rest.as_chunks().0.iter().zip(keystream[4 * groups.len()..].windows(2)) {
        let picks = from_words([u32::from_be_bytes(*word).reverse_bits(), 0, 0, 0]);
        sum = xor(sum, _mm_clmulepi64_si128::<0x00>(from_words([z[1], z[0], 0, 0]), picks));
    }
    to_words(sum)[1]
}
