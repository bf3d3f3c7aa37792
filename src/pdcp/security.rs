//! Ciphering and integrity protection of one data PDU (TS 38.323 §5.8 and §5.9).

use super::{Algorithm, Channel, Cipher, Integrity, MAC_BYTES};

/// The algorithms and keys of a radio bearer.
///
/// ```
/// use fgauth::pdcp::{Algorithm, Cipher, Integrity, Key, Security};
///
/// let (enc, int) = (Key::from_bytes(&[1; 16]), Key::from_bytes(&[2; 16]));
/// let integrity = Integrity::new(Algorithm::Aes, &int);
/// let mut security = Security::new(Cipher::new(Algorithm::Aes, &enc), Some(integrity));
/// // SecurityModeCommand has COUNT 3. It is the first with a MAC-I, and the last in the clear.
/// (security.integrity_from, security.cipher_from) = (3, 4);
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Security {
    cipher: Cipher,
    integrity: Option<Integrity>,
    /// The first COUNT that is ciphered. It is 0 unless set.
    pub cipher_from: u32,
    /// The first COUNT with a real MAC-I. Before it, the field is zeros and is not checked. It is
    /// 0 unless set.
    pub integrity_from: u32,
}

/// What became of the check of a MAC-I.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    Passed,
    Failed,
    NotMade,
}

impl Security {
    /// Without `integrity`, the PDUs of a data radio bearer have no MAC-I, and those of a
    /// signalling radio bearer have one of zeros.
    pub fn new(cipher: Cipher, integrity: Option<Integrity>) -> Self {
        Self { cipher, integrity, cipher_from: 0, integrity_from: 0 }
    }

    /// The length of the MAC-I field on `channel`.
    pub(crate) fn mac_bytes(&self, channel: Channel) -> usize {
        if channel.signalling || self.integrity.is_some() { MAC_BYTES } else { 0 }
    }

    /// The algorithms that are in force at `count`. NIA0 is as good as none.
    fn active(&self, count: u32) -> (Option<&Cipher>, Option<&Integrity>) {
        let real = |integrity: &&Integrity| integrity.algorithm != Algorithm::Null;
        (
            Some(&self.cipher).filter(|_| count >= self.cipher_from),
            self.integrity.as_ref().filter(real).filter(|_| count >= self.integrity_from),
        )
    }

    /// Protects a whole PDU, whose MAC-I field is zeros.
    pub(crate) fn seal(&self, channel: Channel, count: u32, pdu: &mut [u8]) {
        let (params, clear) = (channel.params(count), channel.clear_bytes());
        let (cipher, integrity) = self.active(count);
        if let Some(integrity) = integrity {
            if cipher.is_some_and(|cipher| cipher.keyed.seal(&integrity.keyed, params, pdu, clear))
            {
                return;
            }
            let (message, mac) = pdu.split_at_mut(pdu.len() - MAC_BYTES);
            mac.copy_from_slice(&integrity.mac(params, message));
        }
        if let Some(cipher) = cipher {
            cipher.apply(params, &mut pdu[clear..]);
        }
    }

    /// Deciphers a PDU, then checks its MAC-I. One too short for its fields fails.
    pub(crate) fn open(&self, channel: Channel, count: u32, pdu: &mut [u8]) -> Check {
        let (params, clear) = (channel.params(count), channel.clear_bytes());
        if pdu.len() < clear + self.mac_bytes(channel) {
            return Check::Failed;
        }
        let (cipher, integrity) = self.active(count);
        if let Some(cipher) = cipher {
            cipher.apply(params, &mut pdu[clear..]);
        }
        match integrity.zip(pdu.split_last_chunk()) {
            None => Check::NotMade,
            Some((integrity, (message, mac))) if integrity.verify(params, message, mac) => {
                Check::Passed
            }
            Some(_) => Check::Failed,
        }
    }
}
