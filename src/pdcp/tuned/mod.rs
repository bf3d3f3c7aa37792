//! The fast algorithms: one set of modes, over kernels that are chosen for the processor.
//!
//! The modes neither branch on nor index by secret data, so an algorithm runs in constant time
//! wherever its kernels do.

pub(crate) mod aes;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
mod nia1;
mod nia3;
mod portable;
mod stream;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Avx2;
pub(crate) use portable::Portable;

use self::aes::{AesKernel, AesModes};
pub(super) use self::nia1::Nia1;
use self::nia3::Nia3;
pub(super) use self::stream::Keystream;
use super::{Algorithm, Key, MacI, Params};

/// The inner loops, as one kind of processor runs them best.
pub(crate) trait Kernels: Copy {
    type Snow3g: Keystream;
    type Zuc: Keystream;
    type Aes: AesKernel;

    fn snow3g(self, key: &Key, iv: &[u8; 16]) -> Self::Snow3g;
    fn zuc(self, key: &Key, iv: &[u8; 16]) -> Self::Zuc;
    fn aes(self, key: &Key) -> Self::Aes;

    /// Starts two generators, which a kernel may do side by side.
    fn zuc_both(self, inputs: [(&Key, &[u8; 16]); 2]) -> [Self::Zuc; 2] {
        inputs.map(|(key, iv)| self.zuc(key, iv))
    }

    /// Fills two chunks of one length from two generators, which a kernel may run side by side.
    fn fill_both(self, generators: [&mut Self::Zuc; 2], chunks: [&mut [u32]; 2]) {
        generators.into_iter().zip(chunks).for_each(|(generator, chunk)| generator.fill(chunk));
    }

    /// NIA1's polynomial: `sum = (sum + block) * point` in GF(2^64), for each block in turn.
    fn horner(self, sum: u64, point: u64, blocks: &[[u8; 8]]) -> u64;

    /// NIA3's sum: for each set bit of `message`, the 32 bits of `keystream` that start there.
    /// The keystream is one word longer than the message.
    fn sum_windows(self, keystream: &[u32], message: &[[u8; 4]]) -> u32;
}

/// An algorithm with its key.
pub(super) enum Tuned<K: Kernels> {
    Snow3g(K, Key),
    Aes(AesModes<K::Aes>),
    Zuc(K, Key),
}

impl<K: Kernels> Tuned<K> {
    /// `None` for the null algorithm.
    pub fn new(kernels: K, algorithm: Algorithm, key: &Key) -> Option<Self> {
        match algorithm {
            Algorithm::Null => None,
            Algorithm::Snow3g => Some(Self::Snow3g(kernels, key.clone())),
            Algorithm::Aes => Some(Self::Aes(AesModes::new(kernels.aes(key)))),
            Algorithm::Zuc => Some(Self::Zuc(kernels, key.clone())),
        }
    }

    pub fn cipher(&self, params: Params, data: &mut [u8]) {
        match self {
            Self::Snow3g(kernels, key) => kernels.snow3g(key, &params.cipher_iv()).apply(data),
            Self::Aes(aes) => aes.nea2(params, data),
            Self::Zuc(kernels, key) => kernels.zuc(key, &params.cipher_iv()).apply(data),
        }
    }

    pub fn mac(&self, params: Params, message: &[u8], bits: usize) -> MacI {
        match self {
            Self::Snow3g(kernels, key) => {
                let mut generator = kernels.snow3g(key, &params.mac_iv());
                Nia1::new(&mut generator).finish(*kernels, message, bits)
            }
            Self::Aes(aes) => aes.nia2(params, message, bits),
            Self::Zuc(kernels, key) => {
                let mut generator = kernels.zuc(key, &params.mac_iv());
                Nia3::new(&mut generator).finish(*kernels, &mut generator, message, bits)
            }
        }
    }

    /// Computes the MAC-I and ciphers in one pass, if both algorithms have the same primitive.
    ///
    /// `pdu` ends with room for the MAC-I. Its first `clear` bytes, four at most, are not ciphered.
    pub fn seal(&self, integrity: &Self, params: Params, pdu: &mut [u8], clear: usize) -> bool {
        let (cipher_iv, mac_iv) = (params.cipher_iv(), params.mac_iv());
        match (self, integrity) {
            (Self::Snow3g(kernels, enc), Self::Snow3g(_, int)) => {
                let mac = Nia1::new(&mut kernels.snow3g(int, &mac_iv));
                mac.seal(*kernels, &mut kernels.snow3g(enc, &cipher_iv), pdu, clear);
            }
            (Self::Aes(enc), Self::Aes(int)) => enc.seal(int, params, pdu, clear),
            (Self::Zuc(kernels, enc), Self::Zuc(_, int)) => {
                let generators = &mut kernels.zuc_both([(enc, &cipher_iv), (int, &mac_iv)]);
                nia3::seal(*kernels, generators, pdu, clear);
            }
            _ => return false,
        }
        true
    }

    /// The keystream that the MAC-I of up to `bytes` bytes takes. NIA2 has none.
    pub fn mac_keystream(&self, params: Params, bytes: usize) -> Option<Precomputed> {
        let iv = params.mac_iv();
        match self {
            Self::Snow3g(kernels, key) => {
                Some(Precomputed::Snow3g(Nia1::new(&mut kernels.snow3g(key, &iv))))
            }
            Self::Aes(_) => None,
            Self::Zuc(kernels, key) => {
                Some(Precomputed::Zuc(kernels.zuc(key, &iv).take(bytes.div_ceil(4) + 2)))
            }
        }
    }

    /// The MAC-I of `message`, or `None` if the keystream is too short or of another algorithm.
    pub fn mac_from(&self, keystream: &Precomputed, message: &[u8]) -> Option<MacI> {
        let bits = 8 * message.len();
        match (self, keystream) {
            (Self::Snow3g(kernels, _), Precomputed::Snow3g(mac)) => {
                Some(mac.clone().finish(*kernels, message, bits))
            }
            (Self::Zuc(kernels, _), Precomputed::Zuc(words)) => {
                Some(nia3::over(*kernels, words.get(..bits.div_ceil(32) + 2)?, message, bits))
            }
            _ => None,
        }
    }
}

/// The part of a MAC-I that can be computed before the message arrives. It serves one message.
pub(crate) enum Precomputed {
    Snow3g(Nia1),
    Zuc(zeroize::Zeroizing<Vec<u32>>),
}

/// The first `bits` bits of `bytes`, fewer than 128, at the top of a word that is otherwise zero.
#[inline]
fn leading_bits(bytes: &[u8], bits: usize) -> u128 {
    let word = match (bytes.first_chunk(), bytes.last_chunk()) {
        // Two loads that overlap take the place of a copy of unknown length.
        (Some(first), Some(last)) => {
            let [first, last] = [first, last].map(|half| u128::from(u64::from_be_bytes(*half)));
            first << 64 | last << (128 - 8 * bytes.len())
        }
        _ => {
            let shifted = |(i, byte): (usize, &u8)| u64::from(*byte) << (56 - 8 * i);
            u128::from(bytes.iter().enumerate().map(shifted).sum::<u64>()) << 64
        }
    };
    word & !(u128::MAX >> bits)
}
