//! The ciphering and the integrity algorithms, each with its key.

use std::fmt;

use subtle::ConstantTimeEq;

use super::engine::Keyed;
use super::tuned::Precomputed;
use super::{Algorithm, Engine, Error, Key, MacI, Params};

/// One of NEA0 to NEA3, with its key.
///
/// ```
/// use fgauth::pdcp::{Algorithm, Cipher, Direction, Key, Params};
///
/// let cipher = Cipher::new(Algorithm::Snow3g, &Key::from_bytes(&[7; 16]));
/// let params = Params::new(0, 3, Direction::Uplink)?;
/// let mut data = *b"payload";
/// cipher.apply(params, &mut data);
/// assert_ne!(&data, b"payload");
/// cipher.apply(params, &mut data);
/// assert_eq!(&data, b"payload");
/// # Ok::<(), fgauth::pdcp::Error>(())
/// ```
pub struct Cipher {
    algorithm: Algorithm,
    pub(super) keyed: Keyed,
}

impl Cipher {
    /// Uses the fastest engine that this processor has.
    pub fn new(algorithm: Algorithm, key: &Key) -> Self {
        Self::with_engine(algorithm, key, Engine::Auto)
    }

    /// Uses the given engine.
    pub fn with_engine(algorithm: Algorithm, key: &Key, engine: Engine) -> Self {
        Self { algorithm, keyed: Keyed::new(algorithm, key, engine) }
    }

    /// Ciphers or deciphers `data` in place.
    pub fn apply(&self, params: Params, data: &mut [u8]) {
        self.keyed.cipher(params, data);
    }

    /// Ciphers or deciphers the first `bits` bits of `data`, and clears the rest of its last byte.
    ///
    /// Fails unless `data` has `bits.div_ceil(8)` bytes.
    pub fn apply_bits(&self, params: Params, data: &mut [u8], bits: usize) -> Result<(), Error> {
        let spare = spare_bits(data, bits)?;
        self.apply(params, data);
        if let Some(last) = data.last_mut() {
            *last &= 0xff << spare;
        }
        Ok(())
    }
}

/// One of NIA0 to NIA3, with its key.
///
/// ```
/// use fgauth::pdcp::{Algorithm, Direction, Integrity, Key, Params};
///
/// // TS 33.401 Annex C.2, test set 2.
/// let key = Key::from_bytes(&0xd3c5d592327fb11c4035c6680af8c6d1_u128.to_be_bytes());
/// let integrity = Integrity::new(Algorithm::Aes, &key);
/// let params = Params::new(0x398a59b4, 0x1a, Direction::Downlink)?;
/// let message = 0x484583d5afe082ae_u64.to_be_bytes();
/// assert_eq!(integrity.mac(params, &message), [0xb9, 0x37, 0x87, 0xe6]);
/// assert!(!integrity.verify(params, &message, &[0; 4]));
/// # Ok::<(), fgauth::pdcp::Error>(())
/// ```
pub struct Integrity {
    pub(super) algorithm: Algorithm,
    pub(super) keyed: Keyed,
}

impl Integrity {
    /// Uses the fastest engine that this processor has.
    pub fn new(algorithm: Algorithm, key: &Key) -> Self {
        Self::with_engine(algorithm, key, Engine::Auto)
    }

    /// Uses the given engine.
    pub fn with_engine(algorithm: Algorithm, key: &Key, engine: Engine) -> Self {
        Self { algorithm, keyed: Keyed::new(algorithm, key, engine) }
    }

    /// The MAC-I of `message`.
    pub fn mac(&self, params: Params, message: &[u8]) -> MacI {
        self.keyed.mac(params, message, 8 * message.len())
    }

    /// The MAC-I of the first `bits` bits of `message`. The rest of its last byte is ignored.
    ///
    /// Fails unless `message` has `bits.div_ceil(8)` bytes.
    pub fn mac_bits(&self, params: Params, message: &[u8], bits: usize) -> Result<MacI, Error> {
        spare_bits(message, bits)?;
        Ok(self.keyed.mac(params, message, bits))
    }

    /// Whether `mac` is the MAC-I of `message`, compared in constant time.
    #[must_use]
    pub fn verify(&self, params: Params, message: &[u8], mac: &MacI) -> bool {
        u32::from_ne_bytes(self.mac(params, message)).ct_eq(&u32::from_ne_bytes(*mac)).into()
    }

    /// Does the part of the work on a message of up to `bytes` bytes that needs no message. Only
    /// the tuned NIA1 and NIA3 have such a part.
    pub(crate) fn precompute(&self, params: Params, bytes: usize) -> Option<Precomputed> {
        self.keyed.mac_keystream(params, bytes)
    }

    /// Does the rest of the work. `None` if the message is longer than was prepared for.
    pub(crate) fn complete(&self, keystream: &Precomputed, message: &[u8]) -> Option<MacI> {
        self.keyed.mac_from(keystream, message)
    }
}

/// How many bits of the last byte lie past the first `bits` bits.
fn spare_bits(data: &[u8], bits: usize) -> Result<usize, Error> {
    if data.len() == bits.div_ceil(8) { Ok(8 * data.len() - bits) } else { Err(Error::BitLength) }
}

impl fmt::Debug for Cipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cipher(NEA{})", self.algorithm.id())
    }
}

impl fmt::Debug for Integrity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Integrity(NIA{})", self.algorithm.id())
    }
}
