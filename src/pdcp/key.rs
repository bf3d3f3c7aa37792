//! Algorithm keys, and their derivation (TS 33.501 Annex A.8).

use std::fmt;

use fgauth_core::secret::MacKey;
use zeroize::ZeroizeOnDrop;

use super::Algorithm;

/// What an algorithm key is for.
///
/// ```
/// assert_eq!(fgauth::pdcp::Purpose::UpInt as u8, 6); // the algorithm type distinguisher
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Purpose {
    /// K_NASenc, from K_AMF.
    NasEnc = 1,
    /// K_NASint, from K_AMF.
    NasInt = 2,
    /// K_RRCenc, from K_gNB: ciphers signalling radio bearers.
    RrcEnc = 3,
    /// K_RRCint, from K_gNB: authenticates signalling radio bearers.
    RrcInt = 4,
    /// K_UPenc, from K_gNB: ciphers data radio bearers.
    UpEnc = 5,
    /// K_UPint, from K_gNB: authenticates data radio bearers.
    UpInt = 6,
}

/// A 128-bit algorithm key. It is wiped when dropped, and `Debug` does not show it.
///
/// ```
/// use fgauth::pdcp::{Algorithm, Key, Purpose};
///
/// let key = Key::derive(&[7; 32], Purpose::RrcInt, Algorithm::Zuc);
/// assert_eq!(format!("{key:?}"), "Key(..)");
/// ```
#[derive(Clone, ZeroizeOnDrop)]
pub struct Key([u8; 16]);

impl Key {
    /// The key with these bytes.
    pub fn from_bytes(bytes: &[u8; 16]) -> Self {
        Self(*bytes)
    }

    /// The key for one purpose and algorithm under `parent`, which is K_gNB or K_AMF.
    pub fn derive(parent: &[u8; 32], purpose: Purpose, algorithm: Algorithm) -> Self {
        // FC, then each parameter with its length.
        let input = [0x69, purpose as u8, 0, 1, algorithm.id(), 0, 1];
        let output = MacKey::sha256(parent).tag::<32>(&[&input]);
        Self(std::array::from_fn(|i| output[16 + i]))
    }

    pub(crate) fn bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
