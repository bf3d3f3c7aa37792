//! The small steps from which intermediate values and hostile inputs are built.

use ctr::cipher::{KeyIvInit, StreamCipher};

/// The bits of `bytes`, top bit first.
pub(super) fn bits(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().flat_map(|byte| (0..8).rev().map(move |place| byte >> place & 1))
}

/// The first `count` numbers of `width` bits in `hash`.
pub(super) fn cut(hash: &[u8], width: u32, count: u32) -> Vec<u32> {
    let bits: Vec<_> = bits(hash).collect();
    let number = |field: &[u8]| field.iter().fold(0, |high, &bit| high << 1 | u32::from(bit));
    bits.chunks(width as usize).take(count as usize).map(number).collect()
}

pub(super) fn has_repeat(numbers: &[u32]) -> bool {
    (1..numbers.len()).any(|at| numbers[..at].contains(&numbers[at]))
}

/// `bytes` with the lowest bit of one byte changed.
pub(super) fn flipped(bytes: &[u8], at: usize) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    changed[at] ^= 1;
    changed
}

/// `data` under a stream cipher, whose key and IV have the right lengths.
pub(super) fn ciphered<C: KeyIvInit + StreamCipher>(key: &[u8], iv: &[u8], data: &[u8]) -> Vec<u8> {
    let mut output = data.to_vec();
    C::new_from_slices(key, iv).expect("the lengths suit the cipher").apply_keystream(&mut output);
    output
}
