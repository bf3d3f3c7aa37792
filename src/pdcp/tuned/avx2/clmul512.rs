//! NIA1's polynomial, eight blocks to a register, with VPCLMULQDQ and AVX-512.

use std::arch::x86_64::*;

use super::clmul::{self, REVERSED, X64, multiply};
use super::vector::{from_bytes, xor};

/// How many blocks one step takes in.
const GROUP: usize = 32;
/// With fewer blocks, the powers of the point cost more than they save.
pub(super) const LEAST_BLOCKS: usize = 2 * GROUP;

/// In each pair of lanes, the product of the low ones plus that of the high ones, not reduced.
#[inline]
#[target_feature(enable = "avx512bw,vpclmulqdq")]
fn dot(a: __m512i, b: __m512i) -> __m512i {
    _mm512_xor_si512(_mm512_clmulepi64_epi128::<0x00>(a, b), _mm512_clmulepi64_epi128::<0x11>(a, b))
}

/// Reduces each 128-bit product into its low lane.
#[inline]
#[target_feature(enable = "avx512bw,vpclmulqdq")]
fn reduce(products: __m512i) -> __m512i {
    let x64 = _mm512_set1_epi64(X64);
    let once = _mm512_clmulepi64_epi128::<0x01>(products, x64);
    _mm512_xor_si512(_mm512_xor_si512(products, once), _mm512_clmulepi64_epi128::<0x01>(once, x64))
}

/// Each lane times the low half of `factor`, in NIA1's field.
#[inline]
#[target_feature(enable = "avx512bw,vpclmulqdq")]
fn scale(lanes: __m512i, factor: __m128i) -> __m512i {
    let factor = _mm512_broadcastq_epi64(factor);
    let even = reduce(_mm512_clmulepi64_epi128::<0x00>(lanes, factor));
    let odd = reduce(_mm512_clmulepi64_epi128::<0x11>(lanes, factor));
    _mm512_unpacklo_epi64(even, odd)
}

#[target_feature(enable = "avx512bw,vpclmulqdq")]
pub(super) fn horner(sum: u64, point: u64, blocks: &[[u8; 8]]) -> u64 {
    // The odd blocks go first, so that the processor can work on them beside the powers.
    let (odd_blocks, groups) = blocks.as_rchunks::<GROUP>();
    let sum = clmul::horner(sum, point, odd_blocks);

    let [a, b, c, d] = clmul::eight_powers(_mm_cvtsi64_si128(point as i64));
    let lowest = _mm512_inserti64x4::<1>(
        _mm512_castsi256_si512(_mm256_set_m128i(b, a)),
        _mm256_set_m128i(d, c),
    );
    let (p8, p16) = (a, multiply(a, a));
    let (p24, p32) = (multiply(p16, p8), multiply(p16, p16));
    let powers = [scale(lowest, p24), scale(lowest, p16), scale(lowest, p8), lowest];
    let stride = _mm512_broadcast_i32x4(clmul::stride(p32));

    let reversed = _mm512_broadcast_i32x4(from_bytes(REVERSED));
    let mut sums = _mm512_zextsi128_si512(_mm_cvtsi64_si128(sum as i64));
    for group in groups {
        let mut terms = _mm512_setzero_si512();
        for (eight, powers) in group.as_chunks::<8>().0.iter().zip(powers) {
            // SAFETY: eight blocks are 64 bytes.
            let eight = unsafe { _mm512_loadu_si512(eight.as_ptr().cast()) };
            terms = _mm512_xor_si512(terms, dot(_mm512_shuffle_epi8(eight, reversed), powers));
        }
        sums = _mm512_xor_si512(terms, dot(sums, stride));
    }
    let sums = reduce(sums);
    let halves =
        _mm256_xor_si256(_mm512_castsi512_si256(sums), _mm512_extracti64x4_epi64::<1>(sums));
    let sum = xor(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves));
    _mm_cvtsi128_si64(sum) as u64
}
