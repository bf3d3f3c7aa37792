//! SNOW 3G, three clocks at a time.
//!
//! R2 reaches R1 through S2 and R3 only three clocks later. So one vector pass over S2, which is
//! the dear step when it may not index memory, serves three clocks. Every vector here holds three
//! consecutive values in its low lanes, and its top lane means nothing.

use std::arch::x86_64::*;

use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::vector::{ZERO, from_words, shuffle, to_words, wide_from_bytes, xor};
use crate::pdcp::Key;
use crate::pdcp::plain::snow3g::{div_alpha, load, mul_alpha};
use crate::pdcp::sboxes::{SQ, SQ_FIELD, table};

/// The state before clock `t`.
#[derive(Clone, Copy, zeroize::Zeroize)]
struct State {
    /// The LFSR, after two unused lanes: the last vector holds s13, s14 and s15.
    cells: [__m128i; 6],
    /// R1 at clocks `t - 1`, `t` and `t + 1`.
    r1: __m128i,
    /// R2 at clocks `t`, `t + 1` and `t + 2`.
    r2: __m128i,
}

#[derive(ZeroizeOnDrop)]
pub(crate) struct Snow3g(State);

/// What three clocks yield before the LFSR takes its new cells.
struct Clocks {
    /// The next three cells, were there no feedback from the FSM.
    linear: __m128i,
    /// s0, R1 and R2 at each clock.
    s0: __m128i,
    r1: __m128i,
    r2: __m128i,
}

/// The last two values of `older`, then the first of `newer`.
#[inline]
#[target_feature(enable = "avx2")]
fn last_two(older: __m128i, newer: __m128i) -> __m128i {
    _mm_alignr_epi8::<8>(newer, _mm_slli_si128::<4>(older))
}

/// The last value of `older`, then the first two of `newer`.
#[inline]
#[target_feature(enable = "avx2")]
fn last_one(older: __m128i, newer: __m128i) -> __m128i {
    _mm_alignr_epi8::<12>(newer, _mm_slli_si128::<4>(older))
}

/// S1 is an AES round, once the round's ShiftRows has been undone.
#[inline]
#[target_feature(enable = "avx2,aes")]
fn s1(words: __m128i) -> __m128i {
    const UNSHIFT: [u8; 16] = table!(16, |i| ((i + 12 * (i % 4)) % 16) as u8);
    _mm_aesenc_si128(shuffle(words, UNSHIFT), _mm_setzero_si128())
}

/// S1 of the first lane, in the third. The first two become zero.
#[inline]
#[target_feature(enable = "avx2,aes")]
fn s1_into_third(words: __m128i) -> __m128i {
    const UNSHIFT: [u8; 16] =
        table!(16, |i| if (i + 12 * (i % 4)) % 16 / 4 == 2 { i as u8 % 4 } else { ZERO });
    // The round key cancels what the round makes of a column of zeros.
    _mm_aesenc_si128(shuffle(words, UNSHIFT), from_words([0x6363_6363, 0x6363_6363, 0, 0]))
}

#[inline]
#[target_feature(enable = "avx2")]
fn s2(words: __m128i) -> __m128i {
    // Rows `row` and `row + 8` of SQ share a register. A shuffle gives zero where the index has
    // its top bit set, so with that bit flipped in the upper half, just one half answers.
    let index = _mm256_set_m128i(xor(words, _mm_set1_epi8(i8::MIN)), words);
    macro_rules! row {
        ($row:literal) => {{
            const ROWS: [u8; 32] = table!(32, |i| SQ[16 * $row + i % 16 + i / 16 * 128]);
            _mm256_shuffle_epi8(wide_from_bytes(ROWS), index)
        }};
    }
    let bit4 = _mm256_slli_epi16::<3>(index);
    let bit5 = _mm256_slli_epi16::<2>(index);
    let bit6 = _mm256_add_epi8(index, index);
    let of_four = |a, b, c, d| {
        _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, bit4), _mm256_blendv_epi8(c, d, bit4), bit5)
    };
    let halves = _mm256_blendv_epi8(
        of_four(row!(0), row!(1), row!(2), row!(3)),
        of_four(row!(4), row!(5), row!(6), row!(7)),
        bit6,
    );
    let q = xor(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves));

    const fn rotation(by: usize) -> [u8; 16] {
        table!(16, |i| (i / 4 * 4 + (i + by) % 4) as u8)
    }
    let next = shuffle(q, const { rotation(1) });
    let pairs = xor(q, next);
    let carries = _mm_cmpgt_epi8(_mm_setzero_si128(), pairs);
    let reduction = _mm_and_si128(carries, _mm_set1_epi8(SQ_FIELD as i8));
    let others = xor(next, shuffle(pairs, const { rotation(2) }));
    xor(xor(_mm_add_epi8(pairs, pairs), others), reduction)
}

/// Applies a map that is linear in the low byte of each lane, two bits at a time.
macro_rules! by_bit_pairs {
    ($map:ident, $words:expr, $($shift:literal => $place:literal),*) => {{
        let mut sum = _mm_setzero_si128();
        $(
            let values = const { from_words(table!(4, |pair| $map((pair as u8) << $place))) };
            let picked = _mm_permutevar_ps(_mm_castsi128_ps(values), _mm_srli_epi32::<$shift>($words));
            sum = xor(sum, _mm_castps_si128(picked));
        )*
        sum
    }};
}

impl State {
    /// Clocks the FSM three times.
    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn clock(&mut self) -> Clocks {
        let [a, b, c, d, e, f] = self.cells;
        let (r1, r2) = (self.r1, self.r2);
        // R1 at `t + 2` and `t + 3`. That at `t + 4` still lacks R2, which is S1 of the first.
        let later_r2 =
            shuffle(r2, const { table!(16, |i| if i < 8 { i as u8 + 4 } else { ZERO }) });
        let partial = _mm_add_epi32(later_r2, xor(s2(r2), last_one(c, d)));
        self.r1 = _mm_add_epi32(partial, s1_into_third(partial));
        self.r2 = s1(self.r1);

        let (s0, s2, s11) = (last_one(a, b), last_two(b, c), last_two(e, f));
        let times_alpha = by_bit_pairs!(mul_alpha, s0, 24 => 0, 26 => 2, 28 => 4, 30 => 6);
        let over_alpha = by_bit_pairs!(div_alpha, s11, 0 => 0, 2 => 2, 4 => 4, 6 => 6);
        let shifted = xor(_mm_slli_epi32::<8>(s0), _mm_srli_epi32::<8>(s11));
        let linear = xor(xor(shifted, s2), xor(times_alpha, over_alpha));
        Clocks { linear, s0, r1: last_two(r1, partial), r2 }
    }

    /// The FSM's three outputs, if the LFSR's next cells are `new`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn outputs(&self, clocks: &Clocks, new: __m128i) -> __m128i {
        xor(_mm_add_epi32(last_one(self.cells[5], new), clocks.r1), clocks.r2)
    }

    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn keystream(&mut self) -> [u32; 3] {
        let clocks = self.clock();
        let [a, b, c, _] = to_words(xor(self.outputs(&clocks, clocks.linear), clocks.s0));
        self.push(clocks.linear);
        [a, b, c]
    }

    #[inline]
    fn push(&mut self, new: __m128i) {
        let [_, b, c, d, e, f] = self.cells;
        self.cells = [b, c, d, e, f, new];
    }
}

impl Snow3g {
    #[target_feature(enable = "avx2,aes")]
    pub(super) fn new(key: &Key, iv: &[u8; 16]) -> Self {
        let s = Zeroizing::new(load(key, iv));
        let three = |i: usize| from_words([s[i], s[i + 1], s[i + 2], 0]);
        let cells =
            [from_words([0, 0, s[0], 0]), three(1), three(4), three(7), three(10), three(13)];
        // The FSM starts at zero, so its first clock leaves s5 in R1.
        let r1 = from_words([0, 0, s[5], 0]);
        let mut state = State { cells, r1, r2: _mm_blend_epi32::<1>(s1(r1), _mm_setzero_si128()) };
        // 32 clocks with feedback, and one without.
        for round in 0..11 {
            let clocks = state.clock();
            // Each new cell feeds into the next, so each pass settles one more lane.
            let mut new = clocks.linear;
            for _ in 0..3 {
                new = xor(clocks.linear, state.outputs(&clocks, new));
            }
            state.push(if round < 10 { new } else { _mm_blend_epi32::<4>(new, clocks.linear) });
        }
        Self(state)
    }

    #[target_feature(enable = "avx2,aes")]
    pub(super) fn generate(&mut self, words: &mut [u32]) {
        let mut state = self.0;
        let (threes, rest) = words.as_chunks_mut();
        for three in threes {
            *three = state.keystream();
        }
        if !rest.is_empty() {
            rest.copy_from_slice(&state.keystream()[..rest.len()]);
        }
        self.0 = state;
    }
}
