//! The transmitting side of a radio bearer (TS 38.323 §5.2.1).

use super::{Channel, Error, MAX_SDU_BYTES, Security};

/// Numbers and protects SDUs. It uses no COUNT twice, and stops after the last.
///
/// ```
/// use fgauth::pdcp::*;
///
/// let security = Security::new(Cipher::new(Algorithm::Zuc, &Key::from_bytes(&[7; 16])), None);
/// let channel = Channel::drb(1, Direction::Uplink, SnLength::Bits12)?;
/// let mut sender = Sender::new(channel, security, u32::MAX);
/// let mut pdu = Vec::new();
/// assert_eq!(sender.protect(b"the last", &mut pdu), Ok(u32::MAX));
/// assert_eq!(pdu[..2], [0x8f, 0xff]);
/// assert_eq!(sender.protect(b"one more", &mut pdu), Err(Error::CountExhausted));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Sender {
    channel: Channel,
    security: Security,
    next: Option<u32>,
}

impl Sender {
    /// A sender whose first PDU has COUNT `count`, which is 0 under new keys.
    pub fn new(channel: Channel, security: Security, count: u32) -> Self {
        Self { channel, security, next: Some(count) }
    }

    /// The COUNT of the next PDU, or `None` once all are used.
    pub fn next_count(&self) -> Option<u32> {
        self.next
    }

    /// Replaces what `pdu` holds with the PDU for `sdu`, and gives its COUNT.
    ///
    /// The SDU starts with its SDAP header, if the channel has one. A failure changes nothing.
    pub fn protect(&mut self, sdu: &[u8], pdu: &mut Vec<u8>) -> Result<u32, Error> {
        let count = self.next.ok_or(Error::CountExhausted)?;
        if sdu.len() > MAX_SDU_BYTES {
            return Err(Error::SduTooLong);
        }
        if sdu.is_empty() && self.channel.sdap_header {
            return Err(Error::NoSdapHeader);
        }
        self.next = count.checked_add(1);
        pdu.clear();
        self.channel.write_header(count, pdu);
        pdu.extend_from_slice(sdu);
        pdu.resize(pdu.len() + self.security.mac_bytes(self.channel), 0);
        self.security.seal(self.channel, count, pdu);
        Ok(count)
    }
}
