//! One direction of one radio bearer, and the layout of its PDUs (TS 38.323 §6.2).

use super::{Direction, Error, Params};

/// The length of a sequence number.
///
/// ```
/// assert_eq!(fgauth::pdcp::SnLength::Bits18 as u32, 18);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SnLength {
    /// In a header of two bytes.
    Bits12 = 12,
    /// In a header of three bytes.
    Bits18 = 18,
}

/// One direction of one radio bearer.
///
/// ```
/// use fgauth::pdcp::{Channel, Direction, SnLength};
///
/// let signalling = Channel::srb(1, Direction::Uplink)?;
/// let data = Channel::drb(4, Direction::Uplink, SnLength::Bits18)?.with_sdap_header(true);
/// # Ok::<(), fgauth::pdcp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub(crate) signalling: bool,
    pub(crate) identity: u8,
    pub(crate) direction: Direction,
    pub(crate) sn_length: SnLength,
    pub(crate) sdap_header: bool,
}

/// The D/C bit of a data radio bearer, which is set in a data PDU and clear in a control PDU.
const DATA: u8 = 0x80;

impl Channel {
    /// The signalling radio bearer with this identity: 1 for SRB1.
    pub fn srb(identity: u8, direction: Direction) -> Result<Self, Error> {
        Ok(Self { signalling: true, ..Self::drb(identity, direction, SnLength::Bits12)? })
    }

    /// The data radio bearer with this identity, from 1 to 32.
    pub fn drb(identity: u8, direction: Direction, sn_length: SnLength) -> Result<Self, Error> {
        if !(1..=32).contains(&identity) {
            return Err(Error::BearerIdentity);
        }
        Ok(Self { signalling: false, identity, direction, sn_length, sdap_header: false })
    }

    /// Says whether each SDU in this direction starts with an SDAP header, which is authenticated
    /// and not ciphered. A signalling radio bearer never has one.
    #[must_use]
    pub fn with_sdap_header(self, present: bool) -> Self {
        Self { sdap_header: present && !self.signalling, ..self }
    }

    pub(crate) fn sn_bits(self) -> u32 {
        self.sn_length as u32
    }

    /// The sequence number in `count`.
    pub(crate) fn sn_of(self, count: u32) -> u32 {
        count & ((1 << self.sn_bits()) - 1)
    }

    pub(super) fn params(self, count: u32) -> Params {
        Params { count, bearer: self.identity - 1, direction: self.direction }
    }

    pub(super) fn header_bytes(self) -> usize {
        self.sn_bits().div_ceil(8) as usize
    }

    /// How much of a data PDU is never ciphered. An SDAP control PDU is one byte, like the header.
    pub(crate) fn clear_bytes(self) -> usize {
        self.header_bytes() + usize::from(self.sdap_header)
    }

    pub(super) fn write_header(self, count: u32, out: &mut Vec<u8>) {
        let mut word = self.sn_of(count).to_be_bytes();
        let header = &mut word[4 - self.header_bytes()..];
        header[0] |= if self.signalling { 0 } else { DATA };
        out.extend_from_slice(header);
    }

    pub(super) fn is_control(self, pdu: &[u8]) -> bool {
        !self.signalling && Self::is_data_bearers_control(pdu)
    }

    /// Whether a PDU of a data radio bearer is a control PDU, which shows in any layout.
    pub(crate) fn is_data_bearers_control(pdu: &[u8]) -> bool {
        pdu.first().is_some_and(|first| first & DATA == 0)
    }

    /// The sequence number of a data PDU, if its header is whole. Reserved bits are ignored.
    pub(crate) fn read_sn(self, pdu: &[u8]) -> Option<u32> {
        let header = pdu.get(..self.header_bytes()).filter(|_| !self.is_control(pdu))?;
        Some(self.sn_of(header.iter().fold(0, |word, &byte| word << 8 | u32::from(byte))))
    }
}
