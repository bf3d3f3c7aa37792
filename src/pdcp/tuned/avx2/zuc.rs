//! ZUC, with its nonlinear function in a vector register and its LFSR in the integer unit.
//!
//! Each clock of F needs the one before, so the length of that chain sets the speed. The LFSR
//! runs in its shadow, and there is room for most of a second generator too.

use std::arch::x86_64::*;
use std::hint::black_box;

use zeroize::ZeroizeOnDrop;

use super::vector::{ZERO, affine, from_words, look_up, nibbles, shuffle, to_words, xor};
use crate::pdcp::Key;
use crate::pdcp::plain::zuc::{P, feedback, load, reorganise};
use crate::pdcp::sboxes::{AES_FIELD, P1, P2, P3, S1, SR, ZUC_FIELD, linear, power, table};
use crate::pdcp::tuned::stream::CHUNK_WORDS;

/// The isomorphism from S1's field to that of AES, which takes x to a root of its polynomial.
const fn to_aes_field(element: u8) -> u8 {
    let mut root = 2;
    loop {
        let powers = table!(8, |i| power(root, i as u8, AES_FIELD));
        if linear(powers, ZUC_FIELD) == power(root, 8, AES_FIELD) {
            return linear(powers, element);
        }
        root += 1;
    }
}

const ISOMORPHISM: [u8; 8] = table!(8, |bit| to_aes_field(1 << bit));

/// S1 and the AES S-box are both an inversion and an affine map. These maps, by nibble, go before
/// and after the one to make the other.
const BEFORE_AES: [[u8; 16]; 2] = [
    table!(16, |n| linear(ISOMORPHISM, n as u8)),
    table!(16, |n| linear(ISOMORPHISM, 16 * n as u8)),
];
const AFTER_AES: [[u8; 16]; 2] = {
    let (mut map, mut x) = ([0; 256], 0);
    while x < 256 {
        map[SR[linear(ISOMORPHISM, x as u8) as usize] as usize] = S1[x];
        x += 1;
    }
    [table!(16, |n| map[n]), table!(16, |n| map[16 * n] ^ map[0])]
};

/// The last round of S0's Feistel network and its rotation, by the two halves that enter it.
const S0_END: [[u8; 16]; 2] = [
    table!(16, |a| (16 * a as u8).rotate_left(5)),
    table!(16, |b| (16 * P3[b] + b as u8).rotate_left(5)),
];

/// From W1 and W2, the inputs of L1 and L2 rotated left by whole bytes. Each fills its half of the
/// vector twice over, so that a shift of the half rotates its low word.
const fn spread(first: usize, second: usize) -> [u8; 16] {
    let inputs = [[10, 11, 0, 1], [2, 3, 8, 9]];
    table!(16, |i| inputs[i / 8][(i + 4 - [first, second][i / 8]) % 4])
}

/// The five rotations that L1 and L2 are made of, as shuffles.
///
/// L1 is `(x ^ x<<<8 ^ x<<<16)<<<2 ^ x ^ x<<<24`, and L2 `(x<<<24 ^ x<<<8 ^ x<<<16)<<<6 ^ x ^ x<<<8`.
type Rotations = [[u8; 16]; 5];

/// Were the compiler to see their values, it would make three instructions of some shuffles.
fn rotations() -> &'static Rotations {
    black_box(&const { [spread(0, 3), spread(1, 1), spread(2, 2), spread(0, 0), spread(3, 1)] })
}

/// Clocks F. R1 and R2 are lanes 0 and 2, as are X1 and X2.
#[inline]
#[target_feature(enable = "avx2,aes")]
fn f(r: __m128i, x1: u32, x2: u32, rotations: &Rotations) -> __m128i {
    let w = _mm_add_epi32(xor(r, from_words([0, 0, x2, 0])), from_words([x1, 0, 0, 0]));
    let rotated = |which: usize| shuffle(w, rotations[which]);
    let inner = xor(xor(rotated(0), rotated(1)), rotated(2));
    let outer = xor(rotated(3), rotated(4));
    let [low, high] = nibbles(xor(outer, _mm_srlv_epi64(inner, _mm_set_epi64x(32 - 6, 32 - 2))));

    let a = xor(high, look_up(P1, low));
    let b = xor(low, look_up(P2, a));
    let s0 = _mm_and_si128(affine(S0_END, [a, b]), _mm_set1_epi16(0xff00_u16 as i16));

    let inverted = _mm_aesenclast_si128(affine(BEFORE_AES, [low, high]), _mm_setzero_si128());
    // Keeps the bytes that go through S1, and puts back the two that ShiftRows swapped.
    const KEPT: [u8; 16] = table!(16, |i| match i {
        0 | 8 => i as u8,
        2 | 10 => i as u8 ^ 8,
        _ => ZERO,
    });
    xor(s0, shuffle(affine(AFTER_AES, nibbles(inverted)), KEPT))
}

#[derive(ZeroizeOnDrop)]
pub(crate) struct Zuc {
    /// The LFSR is the first 16, and slides along the rest during a chunk.
    cells: [u32; 16 + CHUNK_WORDS],
    r: __m128i,
}

/// Clocks the generator whose LFSR starts at `cells[at]`, and gives its word of keystream.
#[inline]
#[target_feature(enable = "avx2,aes")]
fn clock<const STARTING: bool>(
    cells: &mut [u32; 16 + CHUNK_WORDS],
    at: usize,
    r: &mut __m128i,
    rotations: &Rotations,
) -> u32 {
    let (s, next) = cells[at..at + 17].split_first_chunk_mut::<16>().expect("17 cells");
    let [x0, x1, x2, x3] = reorganise(s);
    let [r1, _, r2, _] = to_words(*r);
    let w = (x0 ^ r1).wrapping_add(r2);
    *r = f(*r, x1, x2, rotations);
    // The sum is never zero, so folding it twice gives 1 to P, as the specification asks.
    let fold = |sum: u64| (sum & P) + (sum >> 31);
    next[0] = fold(fold(feedback(s, if STARTING { w >> 1 } else { 0 }))) as u32;
    w ^ x3
}

impl Zuc {
    /// Keeps the state that `clocks` clocks have led to.
    #[inline]
    fn settle(&mut self, clocks: usize, r: __m128i) {
        self.cells.copy_within(clocks..clocks + 16, 0);
        self.r = r;
    }
}

/// Starts `N` generators side by side.
#[target_feature(enable = "avx2,aes")]
pub(super) fn start<const N: usize>(inputs: [(&Key, &[u8; 16]); N]) -> [Zuc; N] {
    let (mut r, rotations) = ([_mm_setzero_si128(); N], rotations());
    let mut generators = r.map(|r| Zuc { cells: [0; 16 + CHUNK_WORDS], r });
    for (zuc, (key, iv)) in generators.iter_mut().zip(inputs) {
        zuc.cells[..16].copy_from_slice(&load(key, iv));
    }
    for at in 0..32 {
        for (zuc, r) in generators.iter_mut().zip(&mut r) {
            clock::<true>(&mut zuc.cells, at, r, rotations);
        }
    }
    for (zuc, r) in generators.iter_mut().zip(&mut r) {
        clock::<false>(&mut zuc.cells, 32, r, rotations);
        zuc.settle(33, *r);
    }
    generators
}

/// Fills `N` chunks of one length from as many generators, side by side.
#[target_feature(enable = "avx2,aes")]
pub(super) fn generate<const N: usize>(mut generators: [&mut Zuc; N], mut chunks: [&mut [u32]; N]) {
    let (length, rotations) = (chunks[0].len(), rotations());
    assert!(length <= CHUNK_WORDS && chunks.iter().all(|chunk| chunk.len() == length));
    let mut r = generators.each_ref().map(|zuc| zuc.r);
    for at in 0..length {
        for ((zuc, r), chunk) in generators.iter_mut().zip(&mut r).zip(&mut chunks) {
            chunk[at] = clock::<false>(&mut zuc.cells, at, r, rotations);
        }
    }
    generators.into_iter().zip(r).for_each(|(zuc, r)| zuc.settle(length, r));
}
