//! CityHashCrc256 (version 1.1) of at most 40 bytes.
//!
//! CityHash pads a short input to 240 bytes with zeros. Knowing that five of its six chunks are
//! zero leaves under half of the work.

use std::arch::x86_64::_mm_crc32_u64;
use std::num::Wrapping;

use crate::hors::oneway::{BATCH, Image};

type Word = Wrapping<u64>;

const K0: Word = Wrapping(0xc3a5_c85c_97cb_3127);
const ZERO: Word = Wrapping(0);

/// Hashes `length` bytes of an input, which is zero after them, into each of `images`.
pub(in crate::hors) fn city256(
    inputs: &[[u8; 64]; BATCH],
    length: usize,
    images: &mut [Image],
) -> bool {
    let able = length <= 40
        && is_x86_feature_detected!("sse4.2")
        && is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi2");
    if able {
        // SAFETY: the features are there.
        unsafe { hash_all(inputs, Wrapping((!(length as u32)).into()), images) };
    }
    able
}

#[inline(always)]
fn fold(word: Word) -> Word {
    word ^ (word >> 47)
}

#[inline(always)]
fn mix(u: Word, v: Word) -> Word {
    const MULTIPLIER: Word = Wrapping(0x9ddf_ea08_eb38_2d69);
    fold((v ^ fold((u ^ v) * MULTIPLIER)) * MULTIPLIER) * MULTIPLIER
}

/// The chunks go one input at a time, as CRC has no vector form. The final mixing is laid out so
/// that the compiler takes four inputs at a time.
#[target_feature(enable = "sse4.2,avx2,bmi2")]
fn hash_all(inputs: &[[u8; 64]; BATCH], seed: Word, images: &mut [Image]) {
    let (first, second) = (mix(K0, Wrapping(240)), Wrapping(240));
    let crc = |state: Word, word: Word| Wrapping(_mm_crc32_u64(state.0, word.0));
    let mut states = [[ZERO; BATCH]; 11];
    for (n, input) in inputs.iter().enumerate() {
        let word = |n: usize| Wrapping(u64::from_le_bytes(input.as_chunks().0[n]));
        let [mut a, mut b, mut c, mut d] = [K0, K0 + word(0), first + word(1), second + word(2)];
        let [mut e, mut f, mut g, mut h] = [seed + word(3), word(4), ZERO, first + second];
        let [mut x, mut y, mut z] = [seed, ZERO, ZERO];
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
        for (row, word) in states.iter_mut().zip([a, b, c, d, e, f, g, h, x, y, z]) {
            row[n] = word;
        }
    }
    let mut hashes = [[ZERO; BATCH]; 4];
    for n in 0..BATCH {
        let [a, b, c, d, e, f, g, h, x, y, z] = std::array::from_fn(|row| states[row][n]);
        let (first, second) = (first ^ h, second ^ g);
        let (g, x) = (g + h, x + (y << 32));
        let (a, b, c, d) = (mix(a, g + z), b + x, mix(c, z) + h, mix(d, e + first));
        let (g, h) = (g + e, h + mix(x, f));
        let (e, z, y) = (mix(a, d) + g, mix(b, c) + a, mix(g, h) + c);
        hashes[0][n] = e + z + y + x;
        let a = fold((a + y) * K0) * K0 + b;
        hashes[1][n] = second + a + hashes[0][n];
        let a = fold(a * K0) * K0 + c;
        hashes[2][n] = a + hashes[1][n];
        hashes[3][n] = fold((a + e) * K0) * K0 + hashes[2][n];
    }
    for (n, image) in images.iter_mut().enumerate().take(BATCH) {
        for (bytes, row) in image.as_chunks_mut().0.iter_mut().zip(&hashes) {
            *bytes = row[n].0.to_le_bytes();
        }
    }
}
