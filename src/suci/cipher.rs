//! The symmetric half of every scheme: key derivation, cipher and tag (TS 33.501 §C.3.4).

use aes::{Aes128, Aes256};
use ctr::Ctr32BE;
use ctr::cipher::{KeyIvInit, StreamCipher};
use fgauth_core::secret::{MacKey, sha256};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::Scheme;

pub(super) const TAG_BYTES: usize = 8;
const COUNTER_BYTES: usize = 16;
const MAC_KEY_BYTES: usize = 32;

/// K: the cipher's key, the first counter block and the MAC key.
pub(crate) struct Keys {
    bytes: Zeroizing<[u8; 96]>,
    cipher_key_bytes: usize,
}

impl Keys {
    /// The ANSI X9.63 KDF over the shared secret Z.
    ///
    /// 3GPP's shared info is E. Ours has the scheme's identifier before it, and after it the home
    /// network's X25519 key if there is one.
    pub(super) fn derive(scheme: Scheme, shared: &[u8], ephemeral: &[u8], home: &[u8]) -> Self {
        let id = [scheme.id()];
        let (cipher_key_bytes, id, home) =
            if scheme.is_standard() { (16, &[][..], &[][..]) } else { (32, &id[..], home) };
        let mut bytes = Zeroizing::new([0; 96]);
        let blocks = (cipher_key_bytes + COUNTER_BYTES + MAC_KEY_BYTES).div_ceil(32);
        for (block, counter) in bytes.as_chunks_mut::<32>().0[..blocks].iter_mut().zip(1u32..) {
            *block = sha256(&[shared, &counter.to_be_bytes(), id, ephemeral, home]);
        }
        Self { bytes, cipher_key_bytes }
    }

    pub fn cipher_key(&self) -> &[u8] {
        &self.bytes[..self.cipher_key_bytes]
    }

    pub fn counter(&self) -> &[u8] {
        &self.bytes[self.cipher_key_bytes..][..COUNTER_BYTES]
    }

    pub fn mac_key(&self) -> &[u8] {
        &self.bytes[self.cipher_key_bytes + COUNTER_BYTES..][..MAC_KEY_BYTES]
    }

    fn tag(&self, ciphertext: &[u8]) -> Zeroizing<[u8; TAG_BYTES]> {
        MacKey::sha256(self.mac_key()).tag(&[ciphertext])
    }

    /// Appends the ciphertext and its tag.
    pub(super) fn seal(&self, plaintext: &[u8], output: &mut Vec<u8>) {
        let start = output.len();
        output.extend(plaintext);
        apply_keystream(self.cipher_key(), self.counter(), &mut output[start..]);
        output.extend(*self.tag(&output[start..]));
    }

    /// The plaintext, if the tag matches.
    pub(super) fn open(&self, ciphertext: &[u8], tag: &[u8; TAG_BYTES]) -> Option<Vec<u8>> {
        bool::from(self.tag(ciphertext).ct_eq(tag)).then(|| {
            let mut plaintext = ciphertext.to_vec();
            apply_keystream(self.cipher_key(), self.counter(), &mut plaintext);
            plaintext
        })
    }
}

/// AES in counter mode. Only the last 32 bits of the counter advance, with no carry.
pub(super) fn apply_keystream(key: &[u8], counter: &[u8], data: &mut [u8]) {
    fn apply<C: KeyIvInit + StreamCipher>(key: &[u8], counter: &[u8], data: &mut [u8]) {
        C::new_from_slices(key, counter)
            .expect("the KDF gives these lengths")
            .apply_keystream(data);
    }
    match key.len() {
        16 => apply::<Ctr32BE<Aes128>>(key, counter, data),
        _ => apply::<Ctr32BE<Aes256>>(key, counter, data),
    }
}
