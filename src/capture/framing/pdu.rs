//! A message that was found in a capture.

use std::ops::Range;

use fgauth_core::nr::{Arrival, Mib, Sender};
use fgauth_core::sib1::message::unwrap;

use crate::Timestamp;
use crate::capture::transport::Udp;

pub(crate) struct Pdu<'a> {
    /// The frame in which it ends, with that frame's time and interface.
    pub frame: u64,
    pub time: Option<Timestamp>,
    pub interface: u32,
    pub sender: Sender,
    /// Whether it goes to a UE or comes from one, if either.
    pub direction: Option<Direction>,
    /// The UE, by the number that its framing gives it: the RAN UE NGAP ID, the gNB-DU UE F1AP
    /// ID, the C-RNTI, or its port in UERANSIM. It is one connection's only along with `sender`.
    pub ue: Option<u32>,
    pub channel: Channel,
    pub bytes: &'a [u8],
}

impl Pdu<'_> {
    /// Where it was heard, with `time` as the time at which it counts.
    pub fn arrival(&self, time: Timestamp) -> Arrival {
        Arrival { interface: self.interface, sender: self.sender, time }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Uplink,
    Downlink,
}

impl Direction {
    /// As Wireshark's contexts number them.
    pub(super) fn numbered(number: u16) -> Option<Self> {
        [Self::Uplink, Self::Downlink].get(usize::from(number)).copied()
    }
}

/// What a PDU's bytes are.
pub(crate) enum Channel {
    Mib(Mib),
    /// A BCCH-DL-SCH-Message with its padding, wrapped if it came bare, and where it can be put
    /// back, which in F1AP or in IP fragments it cannot.
    Sib1(Option<Site>),
    /// Any other BCCH-DL-SCH-Message, which may be cut short.
    OtherSi,
    Ngap,
    Dedicated(Dedicated),
}

/// A UE's own traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dedicated {
    /// An UL- or DL-CCCH-Message.
    Ccch,
    /// An UL-CCCH1-Message.
    Ccch1,
    /// An UL- or DL-DCCH-Message, from a framing that has no PDCP.
    Dcch,
    /// A whole PDCP PDU.
    Pdcp(Bearer, PdcpHints),
    /// No bytes: only some segments of a PDCP PDU came. Its frame is that of the first.
    Lost(Bearer),
    /// An RLC PDU on a logical channel whose configuration is not known.
    Unconfigured { lcid: u8 },
    /// No bytes and no direction: F1AP has released the UE's context.
    Released,
}

/// A signalling or data radio bearer, by its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bearer {
    Srb(u8),
    Drb(u8),
}

impl Bearer {
    pub(super) fn srb(identity: u8) -> Option<Self> {
        (1..=5).contains(&identity).then_some(Self::Srb(identity))
    }

    pub(super) fn drb(identity: u8) -> Option<Self> {
        (1..=32).contains(&identity).then_some(Self::Drb(identity))
    }
}

/// Where in the stack a PDCP PDU was captured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Tap {
    /// Under RLC: in mac-nr or rlc-nr.
    #[default]
    Mac,
    F1ap,
    PdcpNr,
}

/// What a framing states of a bearer's PDCP configuration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PdcpHints {
    pub tap: Tap,
    pub sn_bits: Option<u8>,
    pub has_mac: Option<bool>,
    pub has_sdap_header: Option<bool>,
    pub ciphering_disabled: Option<bool>,
}

/// A producer's own count of the message's bytes.
#[derive(Clone, Copy, Debug)]
pub(super) enum LengthField {
    Big32(usize),
    Little16(usize),
}

/// Where a SIB1 lies in its packet, and what counts its length.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Where the producer's framing starts. The message and its length are relative to this.
    pub(super) base: usize,
    pub(super) message: Range<usize>,
    pub(super) length: Option<LengthField>,
    pub(super) bare: bool,
    pub(super) udp: Option<Udp>,
}

impl Site {
    /// The packet `data` with `message` in place of its SIB1, unless a length field overflows.
    pub fn replace(&self, data: &[u8], message: &[u8]) -> Option<Vec<u8>> {
        let bare = self.bare.then(|| unwrap(message));
        let message = bare.as_deref().unwrap_or(message);
        let mut packet = [
            &data[..self.base + self.message.start],
            message,
            &data[self.base + self.message.end..],
        ]
        .concat();
        let framing = &mut packet[self.base..];
        match self.length {
            Some(LengthField::Big32(at)) => framing[at..at + 4]
                .copy_from_slice(&u32::try_from(message.len()).ok()?.to_be_bytes()),
            Some(LengthField::Little16(at)) => framing[at..at + 2]
                .copy_from_slice(&u16::try_from(message.len()).ok()?.to_le_bytes()),
            None => {}
        }
        if let Some(udp) = &self.udp {
            udp.mend(
                &mut packet,
                (message.len() as isize - self.message.len() as isize).try_into().ok()?,
            )?;
        }
        Some(packet)
    }
}
