//! Randomness, and keyed hashing that wipes its key.

use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};
use zeroize::Zeroizing;

/// Fresh bytes from the operating system.
///
/// # Panics
/// If the system has no random source, which no input can bring about and nothing can work around.
pub fn random<const N: usize>() -> Zeroizing<[u8; N]> {
    let mut bytes = Zeroizing::new([0; N]);
    SystemRandom::new().fill(&mut *bytes).expect("the system's random source works");
    bytes
}

/// An HMAC key with its padded blocks already hashed.
pub struct MacKey(hmac::Key);

impl MacKey {
    pub fn sha256(key: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, key))
    }

    pub fn sha512(key: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA512, key))
    }

    /// The first `N` bytes of the MAC of `parts` joined. `N` is at most the hash's length.
    pub fn tag<const N: usize>(&self, parts: &[&[u8]]) -> Zeroizing<[u8; N]> {
        let mut context = hmac::Context::with_key(&self.0);
        for part in parts {
            context.update(part);
        }
        let mut tag = Zeroizing::new([0; N]);
        tag.copy_from_slice(&context.sign().as_ref()[..N]);
        tag
    }
}

impl Drop for MacKey {
    fn drop(&mut self) {
        // ring does not wipe. Its key is plain data, so putting another in its place does.
        self.0 = hmac::Key::new(self.0.algorithm(), &[]);
        std::hint::black_box(&self.0);
    }
}

/// The hash of `parts` joined, cut to `N` bytes.
pub fn digest<const N: usize>(
    algorithm: &'static ring::digest::Algorithm,
    parts: &[&[u8]],
) -> [u8; N] {
    let mut context = ring::digest::Context::new(algorithm);
    for part in parts {
        context.update(part);
    }
    let mut out = [0; N];
    out.copy_from_slice(&context.finish().as_ref()[..N]);
    out
}

/// SHA-256 of `parts` joined, cut to `N` bytes.
pub fn sha256<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    digest(&ring::digest::SHA256, parts)
}
