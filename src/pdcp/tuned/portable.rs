//! Kernels for any processor. SNOW 3G and ZUC use tables here, which a cache can give away.

use aes::Aes128Enc;
use aes::cipher::consts::U16;
use aes::cipher::{
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, InnerIvInit,
    KeyInit, StreamCipher,
};
use zeroize::Zeroizing;

use super::Kernels;
use super::aes::{AesKernel, Block};
use super::stream::Keystream;
use crate::pdcp::Key;
use crate::pdcp::plain::snow3g::{self, Functions, Snow3g};
use crate::pdcp::plain::zuc::Zuc;
use crate::pdcp::sboxes::{AES_FIELD, SQ, SQ_FIELD, SR, column_tables, table};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

/// SNOW 3G's functions, looked up.
pub(crate) struct Tables;

static MUL_ALPHA: [u32; 256] = table!(256, |c| snow3g::mul_alpha(c as u8));
static DIV_ALPHA: [u32; 256] = table!(256, |c| snow3g::div_alpha(c as u8));
static S1: [[u32; 256]; 4] = column_tables(&SR, AES_FIELD);
static S2: [[u32; 256]; 4] = column_tables(&SQ, SQ_FIELD);

#[inline]
fn look_up(tables: &[[u32; 256]; 4], w: u32) -> u32 {
    let [a, b, c, d] = w.to_le_bytes().map(usize::from);
    tables[0][a] ^ tables[1][b] ^ tables[2][c] ^ tables[3][d]
}

impl Functions for Tables {
    fn mul_alpha(c: u8) -> u32 {
        MUL_ALPHA[usize::from(c)]
    }

    fn div_alpha(c: u8) -> u32 {
        DIV_ALPHA[usize::from(c)]
    }

    fn s1(w: u32) -> u32 {
        look_up(&S1, w)
    }

    fn s2(w: u32) -> u32 {
        look_up(&S2, w)
    }
}

impl Keystream for Snow3g<Tables> {
    fn fill(&mut self, words: &mut [u32]) {
        words.fill_with(|| self.word());
    }
}

impl Keystream for Zuc {
    fn fill(&mut self, words: &mut [u32]) {
        words.fill_with(|| self.word());
    }
}

impl AesKernel for Aes128Enc {
    fn ctr(&self, prefix: [u8; 8], first: u64, data: &mut [u8]) {
        let counter = u128::from(u64::from_be_bytes(prefix)) << 64 | u128::from(first);
        let core = ctr::CtrCore::inner_iv_init(self, &counter.to_be_bytes().into());
        ctr::Ctr64BE::from_core(core).apply_keystream(data);
    }

    fn cbc(&self, input: Block, blocks: &[Block]) -> Block {
        let mut state = input;
        self.encrypt_with_backend(Chain { state: &mut state, blocks });
        state
    }
}

/// A whole CBC chain as one call, so that the crate picks its backend once and not for each block.
struct Chain<'a> {
    state: &'a mut Block,
    blocks: &'a [Block],
}

impl BlockSizeUser for Chain<'_> {
    type BlockSize = U16;
}

impl BlockCipherEncClosure for Chain<'_> {
    #[inline(always)]
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, backend: &B) {
        let mut state = (*self.state).into();
        backend.encrypt_block_inplace(&mut state);
        for block in self.blocks {
            state.iter_mut().zip(block).for_each(|(byte, other)| *byte ^= other);
            backend.encrypt_block_inplace(&mut state);
        }
        *self.state = state.into();
    }
}

/// The low half of a carry-less product. Each factor is split into four with three zeros between
/// their bits, which leaves room for the carries of ordinary products.
fn carryless_low(a: u64, b: u64) -> u64 {
    let part = |value: u64, i: usize| value & 0x1111_1111_1111_1111 << (i % 4);
    let column = |i| (0..4).fold(0, |sum, j| sum ^ part(a, j).wrapping_mul(part(b, i + 4 - j)));
    (0..4).fold(0, |product, i| product | part(column(i), i))
}

impl Kernels for Portable {
    type Snow3g = Snow3g<Tables>;
    type Zuc = Zuc;
    type Aes = Aes128Enc;

    fn snow3g(self, key: &Key, iv: &[u8; 16]) -> Self::Snow3g {
        Snow3g::new(key, iv)
    }

    fn zuc(self, key: &Key, iv: &[u8; 16]) -> Zuc {
        Zuc::new(key, iv)
    }

    fn aes(self, key: &Key) -> Aes128Enc {
        Aes128Enc::new(key.bytes().into())
    }

    fn horner(self, sum: u64, point: u64, blocks: &[[u8; 8]]) -> u64 {
        let mirrored = Zeroizing::new(point.reverse_bits());
        blocks.iter().fold(sum, |sum, block| {
            let factor = sum ^ u64::from_be_bytes(*block);
            // The high half of a product is the mirror image of the low half of its mirror image.
            let high = carryless_low(factor.reverse_bits(), *mirrored).reverse_bits() >> 1;
            // x^64 = x^4 + x^3 + x + 1, applied also to the bits that this pushes over the top.
            let high = high ^ high >> 60 ^ high >> 61;
            carryless_low(factor, point) ^ high ^ high << 1 ^ high << 3 ^ high << 4
        })
    }

    fn sum_windows(self, keystream: &[u32], message: &[[u8; 4]]) -> u32 {
        let products = keystream.windows(2).zip(message).map(|(z, word)| {
            let picks = u32::from_be_bytes(*word).reverse_bits();
            carryless_low(u64::from(z[0]) << 32 | u64::from(z[1]), picks.into())
        });
        (products.fold(0, |sum, product| sum ^ product) >> 32) as u32
    }
}
