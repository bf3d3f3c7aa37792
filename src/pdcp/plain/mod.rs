//! The algorithms as their specifications write them, with no thought for speed or timing.
//!
//! They are the reference that the tuned versions are tested and measured against.

pub(crate) mod aes;
pub(super) mod snow3g;
pub(super) mod zuc;

use super::{Algorithm, Key, MacI, Params};

/// An algorithm with its key.
pub(super) enum Plain {
    Snow3g(Key),
    Aes(aes::Aes),
    Zuc(Key),
}

impl Plain {
    /// `None` for the null algorithm.
    pub fn new(algorithm: Algorithm, key: &Key) -> Option<Self> {
        match algorithm {
            Algorithm::Null => None,
            Algorithm::Snow3g => Some(Self::Snow3g(key.clone())),
            Algorithm::Aes => Some(Self::Aes(aes::Aes::new(key))),
            Algorithm::Zuc => Some(Self::Zuc(key.clone())),
        }
    }

    pub fn cipher(&self, params: Params, data: &mut [u8]) {
        let iv = params.cipher_iv();
        match self {
            Self::Snow3g(key) => {
                let mut generator = snow3g::Snow3g::<snow3g::Formulas>::new(key, &iv);
                xor_words(data, || generator.word());
            }
            Self::Aes(aes) => aes.nea2(params, data),
            Self::Zuc(key) => {
                let mut generator = zuc::Zuc::new(key, &iv);
                xor_words(data, || generator.word());
            }
        }
    }

    pub fn mac(&self, params: Params, message: &[u8], bits: usize) -> MacI {
        match self {
            Self::Snow3g(key) => snow3g::uia2(key, &params.mac_iv(), message, bits),
            Self::Aes(aes) => aes.nia2(params, message, bits),
            Self::Zuc(key) => zuc::nia3(key, &params.mac_iv(), message, bits),
        }
    }
}

fn xor(data: &mut [u8], with: &[u8]) {
    data.iter_mut().zip(with).for_each(|(byte, other)| *byte ^= other);
}

fn xor_words(data: &mut [u8], mut keystream: impl FnMut() -> u32) {
    data.chunks_mut(4).for_each(|word| xor(word, &keystream().to_be_bytes()));
}

/// Bit `i` of a message, where bit 0 is the top bit of its first byte.
fn bit(message: &[u8], i: usize) -> bool {
    message[i / 8] & 0x80 >> (i % 8) != 0
}
