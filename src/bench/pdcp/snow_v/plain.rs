//! SNOW-V as its paper writes it, for any processor.

use super::{Block, OVER, SIGMA, TIMES};
use crate::pdcp::sboxes::{AES_FIELD, SR, mix_column};

/// Each half of an LFSR is eight 16-bit cells, and each register four words, little-endian.
struct State {
    a: [u128; 2],
    b: [u128; 2],
    r: [u128; 3],
}

fn add_words(x: u128, y: u128) -> u128 {
    let sum =
        |shift: u32| u128::from(((x >> shift) as u32).wrapping_add((y >> shift) as u32)) << shift;
    [0, 32, 64, 96].map(sum).into_iter().sum()
}

fn aes_round(x: u128) -> u128 {
    let bytes = x.to_le_bytes();
    let mut state: Block = std::array::from_fn(|i| SR[usize::from(bytes[(i + 4 * (i % 4)) % 16])]);
    state.as_chunks_mut().0.iter_mut().for_each(|column| *column = mix_column(*column, AES_FIELD));
    u128::from_le_bytes(state)
}

/// The next eight cells of LFSR `which`, whose middle tap is `tap`.
fn next_cells(which: usize, tap: usize, own: [u128; 2], other: [u128; 2]) -> u128 {
    let cell = |lfsr: [u128; 2], i: usize| (lfsr[i / 8] >> (16 * (i % 8))) as u16;
    let next = |i| {
        let (first, ninth) = (cell(own, i), cell(own, i + 8));
        let times = (first << 1) ^ ((first >> 15) * TIMES[which]);
        let over = (ninth >> 1) ^ ((ninth & 1) * OVER[which]);
        u128::from(times ^ cell(own, i + tap) ^ over ^ cell(other, i)) << (16 * i)
    };
    (0..8).map(next).sum()
}

impl State {
    fn step(&mut self) -> u128 {
        let Self { a, b, r: [r1, r2, r3] } = *self;
        let mixed = add_words(r2, r3 ^ a[0]).to_le_bytes();
        let sigma = u128::from_le_bytes(SIGMA.map(|from| mixed[usize::from(from)]));
        self.r = [sigma, aes_round(r1), aes_round(r2)];
        (self.a, self.b) = ([a[1], next_cells(0, 1, a, b)], [b[1], next_cells(1, 3, b, a)]);
        add_words(r1, b[1]) ^ r2
    }
}

pub(super) fn apply(key: &[u8; 32], iv: &Block, low: &Block, first: &mut [Block], data: &mut [u8]) {
    let key = [0, 1].map(|half| u128::from_le_bytes(key.as_chunks().0[half]));
    let [iv, low] = [*iv, *low].map(u128::from_le_bytes);
    let mut state = State { a: [iv, key[0]], b: [low, key[1]], r: [0; 3] };
    for t in 1..=16 {
        let z = state.step();
        state.a[1] ^= z;
        if t >= 15 {
            state.r[0] ^= key[t - 15];
        }
    }
    for block in first.as_flattened_mut().chunks_mut(16).chain(data.chunks_mut(16)) {
        block.iter_mut().zip(state.step().to_le_bytes()).for_each(|(byte, z)| *byte ^= z);
    }
}
