//! AES-128 after FIPS 197, with the counter mode of NEA2 and the CMAC (SP 800-38B) of NIA2.

use zeroize::ZeroizeOnDrop;

use super::{bit, xor};
use crate::pdcp::sboxes::{AES_FIELD, SR, mix_column, mul_x};
use crate::pdcp::{Key, MacI, Params};

/// The round keys, as 44 words.
#[derive(ZeroizeOnDrop)]
pub(crate) struct Aes(pub [[u8; 4]; 44]);

fn sub_byte(byte: u8) -> u8 {
    SR[usize::from(byte)]
}

fn double(block: u128) -> u128 {
    if block >> 127 == 0 { block << 1 } else { block << 1 ^ 0x87 }
}

impl Aes {
    pub fn new(key: &Key) -> Self {
        let mut aes = Self([[0; 4]; 44]);
        let w = &mut aes.0;
        w[..4].copy_from_slice(key.bytes().as_chunks().0);
        let mut rcon = 1;
        for i in 4..44 {
            let mut word = w[i - 1];
            if i % 4 == 0 {
                word.rotate_left(1);
                word = word.map(sub_byte);
                word[0] ^= rcon;
                rcon = mul_x(rcon, AES_FIELD);
            }
            xor(&mut word, &w[i - 4]);
            w[i] = word;
        }
        aes
    }

    fn encrypt(&self, block: u128) -> u128 {
        let round_key = |round: usize| self.0[4 * round..][..4].as_flattened();
        let mut state = block.to_be_bytes();
        xor(&mut state, round_key(0));
        for round in 1..=10 {
            // SubBytes and ShiftRows. Byte `i` is in row `i % 4` of column `i / 4`.
            state = std::array::from_fn(|i| sub_byte(state[(i + 4 * (i % 4)) % 16]));
            if round < 10 {
                for column in state.as_chunks_mut().0 {
                    *column = mix_column(*column, AES_FIELD);
                }
            }
            xor(&mut state, round_key(round));
        }
        u128::from_be_bytes(state)
    }

    pub(super) fn nea2(&self, params: Params, data: &mut [u8]) {
        let first = u128::from(u64::from_be_bytes(params.prefix())) << 64;
        for (counter, block) in (first..).zip(data.chunks_mut(16)) {
            xor(block, &self.encrypt(counter).to_be_bytes());
        }
    }

    pub(super) fn nia2(&self, params: Params, message: &[u8], bits: usize) -> MacI {
        let k1 = double(self.encrypt(0));
        let k2 = double(k1);

        let length = 64 + bits;
        let mut m = [&params.prefix(), message].concat();
        m.resize(16 * length.div_ceil(128), 0);
        // A last block that is not whole is filled with a one and then zeros.
        for i in length..8 * m.len() {
            if bit(&m, i) != (i == length) {
                m[i / 8] ^= 0x80 >> (i % 8);
            }
        }
        let last = m.len() - 16;
        xor(&mut m[last..], &if length.is_multiple_of(128) { k1 } else { k2 }.to_be_bytes());

        let blocks = m.as_chunks().0.iter();
        let t = blocks.fold(0, |c, block| self.encrypt(c ^ u128::from_be_bytes(*block)));
        ((t >> 96) as u32).to_be_bytes()
    }
}
