//! The receiving side of a radio bearer (TS 38.323 §5.2.2).

use std::fmt;

use super::security::Check;
use super::window::Window;
use super::{Channel, MAX_SDU_BYTES, Security};

/// Deciphers and checks PDUs, and follows their COUNT across wraps, losses and reordering.
///
/// SDUs come out in the order of arrival. A PDU that is discarded changes nothing.
///
/// ```
/// use fgauth::pdcp::*;
///
/// let security = Security::new(Cipher::new(Algorithm::Null, &Key::from_bytes(&[0; 16])), None);
/// let channel = Channel::drb(1, Direction::Uplink, SnLength::Bits12)?;
/// let mut receiver = Receiver::new(channel, security, 4095);
///
/// // Sequence number 1 comes after a wrap and two losses.
/// let delivery = receiver.unprotect(&[0x80, 0x01, 0xab])?;
/// assert_eq!((delivery.count, delivery.sdu, delivery.verified), (4097, &[0xab][..], false));
/// assert_eq!(receiver.missing(), 2);
/// assert_eq!(receiver.unprotect(&[0x80]).unwrap_err(), Discard::TooShort);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Receiver {
    channel: Channel,
    security: Security,
    window: Window,
    plaintext: Vec<u8>,
}

/// An SDU that a [`Receiver`] took in. See there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery<'a> {
    /// Its COUNT.
    pub count: u32,
    /// The deciphered SDU, which starts with its SDAP header if the channel has one.
    pub sdu: &'a [u8],
    /// Whether a MAC-I vouches for it. None does under NIA0 or without integrity protection.
    pub verified: bool,
    /// Whether a higher COUNT arrived before it.
    pub late: bool,
}

/// Why a [`Receiver`] gave no SDU for a PDU. See there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Discard {
    /// It is a control PDU, such as a status report. That is no fault.
    #[error("it is a control PDU, which has no SDU and no protection")]
    Control,
    /// It is shorter than its headers and MAC-I.
    #[error("it is too short for its headers and MAC-I")]
    TooShort,
    /// Its SDU is longer than PDCP carries.
    #[error("its SDU is over PDCP's limit of {MAX_SDU_BYTES} bytes")]
    TooLong,
    /// Its sequence number stands for a COUNT before the receiver's first, or after 2^32 - 1.
    #[error("its sequence number stands for a COUNT before the first or after the last")]
    OutOfRange,
    /// Its MAC-I does not verify.
    #[error("its MAC-I does not verify at COUNT {count}")]
    #[non_exhaustive]
    BadMac {
        /// The COUNT that its sequence number stands for.
        count: u32,
    },
    /// A PDU with its COUNT has been taken in already.
    #[error("it repeats COUNT {count}")]
    #[non_exhaustive]
    Replay {
        /// That COUNT.
        count: u32,
    },
}

impl Receiver {
    /// A receiver that expects COUNT `count` next, and takes none below it.
    pub fn new(channel: Channel, security: Security, count: u32) -> Self {
        Self::starting(channel, security, Some(count))
    }

    /// With no `count`, the first PDU may have any sequence number, under hyper frame number 0.
    pub(crate) fn starting(channel: Channel, security: Security, count: Option<u32>) -> Self {
        let window = Window::new(channel.sn_bits(), count);
        Self { channel, security, window, plaintext: Vec::new() }
    }

    /// Takes in one PDU.
    pub fn unprotect(&mut self, pdu: &[u8]) -> Result<Delivery<'_>, Discard> {
        let channel = self.channel;
        if channel.is_control(pdu) {
            return Err(Discard::Control);
        }
        let end = pdu.len().saturating_sub(self.security.mac_bytes(channel));
        let whole = channel.read_sn(pdu).filter(|_| end >= channel.clear_bytes());
        let sn = whole.ok_or(Discard::TooShort)?;
        if end - channel.header_bytes() > MAX_SDU_BYTES {
            return Err(Discard::TooLong);
        }
        let count = self.window.count_of(sn).ok_or(Discard::OutOfRange)?;

        self.plaintext.clear();
        self.plaintext.extend_from_slice(pdu);
        let check = self.security.open(channel, count, &mut self.plaintext);
        if check == Check::Failed {
            return Err(Discard::BadMac { count });
        }
        if self.window.has_seen(count) {
            return Err(Discard::Replay { count });
        }
        let late = self.window.is_behind(count);
        self.window.admit(count);
        let sdu = &self.plaintext[channel.header_bytes()..end];
        Ok(Delivery { count, sdu, verified: check == Check::Passed, late })
    }

    /// How many COUNTs between the first and the highest so far have not been taken in.
    pub fn missing(&self) -> u64 {
        self.window.missing()
    }
}

/// Leaves out the last plaintext.
impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut receiver = f.debug_struct("Receiver");
        receiver.field("channel", &self.channel).field("security", &self.security);
        receiver.finish_non_exhaustive()
    }
}
