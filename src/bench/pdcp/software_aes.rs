//! AES with four tables of 1 KiB: the fastest way without hardware, and not constant-time.

use crate::pdcp::sboxes::{AES_FIELD, SR, column_tables};
use crate::pdcp::tuned::aes::{AesKernel, Block};
use crate::pdcp::{Key, plain};

static TABLES: [[u32; 256]; 4] = column_tables(&SR, AES_FIELD);

/// Four columns, each a little-endian word.
type State = [u32; 4];

/// The round keys. They are a benchmark's, so they are not wiped.
pub(super) struct TableAes([State; 11]);

fn columns(block: Block) -> State {
    std::array::from_fn(|i| u32::from_le_bytes(block.as_chunks().0[i]))
}

fn block(state: State) -> Block {
    std::array::from_fn(|i| state[i / 4].to_le_bytes()[i % 4])
}

fn xor(a: State, b: State) -> State {
    std::array::from_fn(|i| a[i] ^ b[i])
}

impl TableAes {
    pub fn new(key: &Key) -> Self {
        let words = plain::aes::Aes::new(key).0.map(u32::from_le_bytes);
        Self(std::array::from_fn(|round| words.as_chunks().0[round]))
    }

    #[inline(always)]
    fn encrypt(&self, input: State) -> State {
        // The byte that ShiftRows brings to this place.
        let byte = |state: &State, column: usize, row: usize| {
            usize::from((state[(column + row) % 4] >> (8 * row)) as u8)
        };
        let mut state = xor(input, self.0[0]);
        for key in &self.0[1..10] {
            let column = |c: usize| {
                let entry = |row: usize| TABLES[row][byte(&state, c, row)];
                (key[c] ^ entry(0) ^ entry(1)) ^ (entry(2) ^ entry(3))
            };
            state = [column(0), column(1), column(2), column(3)];
        }
        let column = |c| u32::from_le_bytes([0, 1, 2, 3].map(|row| SR[byte(&state, c, row)]));
        xor([column(0), column(1), column(2), column(3)], self.0[10])
    }
}

impl AesKernel for TableAes {
    fn ctr(&self, prefix: [u8; 8], first: u64, data: &mut [u8]) {
        let start = u128::from(u64::from_be_bytes(prefix)) << 64 | u128::from(first);
        let keystream = |i: usize| self.encrypt(columns((start + i as u128).to_be_bytes()));
        let (whole, rest) = data.as_chunks_mut();
        for (i, bytes) in whole.iter_mut().enumerate() {
            *bytes = block(xor(columns(*bytes), keystream(i)));
        }
        if !rest.is_empty() {
            rest.iter_mut().zip(block(keystream(whole.len()))).for_each(|(byte, key)| *byte ^= key);
        }
    }

    fn cbc(&self, input: Block, blocks: &[Block]) -> Block {
        let link = |state, next: &Block| self.encrypt(xor(state, columns(*next)));
        block(blocks.iter().fold(self.encrypt(columns(input)), link))
    }
}
