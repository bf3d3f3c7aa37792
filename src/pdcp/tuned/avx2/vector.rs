//! Vectors as arrays, and the byte-wise steps that the kernels share.

use std::arch::x86_64::*;
use std::mem::transmute;

/// In a shuffle's indices: a byte that becomes zero.
pub(super) const ZERO: u8 = 0x80;

#[inline]
pub(crate) const fn from_bytes(bytes: [u8; 16]) -> __m128i {
    // SAFETY: both types are 16 bytes, and any bits are valid in either.
    unsafe { transmute(bytes) }
}

#[inline]
pub(super) const fn to_bytes(vector: __m128i) -> [u8; 16] {
    // SAFETY: both types are 16 bytes, and any bits are valid in either.
    unsafe { transmute(vector) }
}

#[inline]
pub(super) const fn from_words(words: [u32; 4]) -> __m128i {
    // SAFETY: both types are 16 bytes, and any bits are valid in either.
    unsafe { transmute(words) }
}

#[inline]
pub(super) const fn to_words(vector: __m128i) -> [u32; 4] {
    // SAFETY: both types are 16 bytes, and any bits are valid in either.
    unsafe { transmute(vector) }
}

#[inline]
pub(super) const fn wide_from_bytes(bytes: [u8; 32]) -> __m256i {
    // SAFETY: both types are 32 bytes, and any bits are valid in either.
    unsafe { transmute(bytes) }
}

#[inline]
pub(super) const fn wide_to_bytes(vector: __m256i) -> [u8; 32] {
    // SAFETY: both types are 32 bytes, and any bits are valid in either.
    unsafe { transmute(vector) }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn xor(a: __m128i, b: __m128i) -> __m128i {
    _mm_xor_si128(a, b)
}

/// Byte `i` of the result is byte `indices[i]` of `vector`.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn shuffle(vector: __m128i, indices: [u8; 16]) -> __m128i {
    _mm_shuffle_epi8(vector, from_bytes(indices))
}

/// Looks up 16 nibbles at once, in a register and so in constant time.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn look_up(table: [u8; 16], nibbles: __m128i) -> __m128i {
    _mm_shuffle_epi8(from_bytes(table), nibbles)
}

/// The low and the high nibble of each byte.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn nibbles(bytes: __m128i) -> [__m128i; 2] {
    let mask = _mm_set1_epi8(15);
    [_mm_and_si128(bytes, mask), _mm_and_si128(_mm_srli_epi16::<4>(bytes), mask)]
}

/// An affine map of each byte, given as a table for each of its nibbles.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn affine(tables: [[u8; 16]; 2], [low, high]: [__m128i; 2]) -> __m128i {
    xor(look_up(tables[0], low), look_up(tables[1], high))
}

/// Adds the start of `keystream` onto `data`, which is at most a block.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn xor_block(mut data: &mut [u8], keystream: __m128i) {
    if let Some(whole) = data.first_chunk_mut() {
        *whole = to_bytes(xor(from_bytes(*whole), keystream));
        return;
    }
    let mut keystream = u128::from_le_bytes(to_bytes(keystream));
    macro_rules! pieces {
        ($($piece:ty),*) => {$(
            if data.len() >= size_of::<$piece>() {
                let (piece, rest) = data.split_first_chunk_mut().expect("it is long enough");
                *piece = (<$piece>::from_le_bytes(*piece) ^ keystream as $piece).to_le_bytes();
                (data, keystream) = (rest, keystream >> <$piece>::BITS);
            }
        )*};
    }
    pieces!(u64, u32, u16);
    if let [last] = data {
        *last ^= keystream as u8;
    }
}
