//! AES-256 in counter mode from zero, read whole or in places. It expands secrets and masks.

use aes::Aes256Enc;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};

/// Clears `bytes` in wide stores, where `Zeroize` would take one for each byte.
#[inline]
pub(super) fn wipe(bytes: &mut [u8]) {
    bytes.fill(0);
    zeroize::optimization_barrier(bytes);
}

/// Secret bytes, wiped on drop.
pub(super) struct Secrets(Vec<u8>);

impl std::ops::Deref for Secrets {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Secrets {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

pub(super) struct Stream(Aes256Enc);

impl Stream {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(Aes256Enc::new(key.into()))
    }

    /// The 16-byte blocks with these numbers.
    pub fn blocks(&self, numbers: impl ExactSizeIterator<Item = usize>) -> Secrets {
        let mut blocks: Vec<_> = numbers.map(|number| (number as u128).to_be_bytes()).collect();
        self.0.encrypt_blocks(Array::cast_slice_from_core_mut(&mut blocks));
        Secrets(blocks.into_flattened())
    }

    /// At least the first `length` bytes.
    pub fn start(&self, length: usize) -> Secrets {
        self.blocks(0..length.div_ceil(16))
    }

    /// Reads the stream as items of `width` bytes, and joins those at `positions`.
    pub fn pick(&self, positions: &[u16], width: usize) -> Secrets {
        let offset = |position: u16| usize::from(position) * width;
        let aligned = width.is_multiple_of(16) || 16usize.is_multiple_of(width);
        let span = width.div_ceil(16) + usize::from(!aligned);
        let mut numbers = Vec::with_capacity(positions.len() * span);
        for &position in positions {
            numbers.extend((0..span).map(|n| offset(position) / 16 + n));
        }
        let blocks = self.blocks(numbers.into_iter());
        let mut picked = Secrets(Vec::with_capacity(positions.len() * width));
        for (&position, blocks) in positions.iter().zip(blocks.chunks_exact(16 * span)) {
            picked.0.extend_from_slice(&blocks[offset(position) % 16..][..width]);
        }
        picked
    }

    /// XORs the stream into `bytes`.
    pub fn mask(&self, bytes: &mut [u8]) {
        let mask = self.start(bytes.len());
        bytes.iter_mut().zip(mask.iter()).for_each(|(byte, mask)| *byte ^= mask);
    }
}
