//! What a phone's modem has logged: the frames of a diag log, and the phone's own RRC in those
//! and in the captures that SCAT and QCSuper make of them.

use fgauth_core::nr::Sender;

use super::{Form, Search, Sought, blame, gsmtap, qcsuper};
use crate::capture::file::diag::{Content, Item};
use crate::capture::miss::{Miss, Unreadable};
use crate::capture::transport::{self, Ends, Udp};
use crate::capture::{Channel, Dedicated, Direction};

pub(super) const OTHER_RRC: Miss = Miss::Other("other NR RRC");
/// The names of all that is not NR.
pub(in crate::capture) const OTHER: &str = "other modem records";
pub(in crate::capture) const LTE: &str = "LTE records";
pub(in crate::capture) const OLDER: &str = "2G or 3G records";

/// The channels, as GSMTAP and the later versions of Qualcomm's log number them.
const DL_CCCH: u16 = 3;
const DL_DCCH: u16 = 4;
pub(super) const MCCH: u16 = 5;
const UL_CCCH: u16 = 7;
const UL_CCCH1: u16 = 8;
pub(super) const UL_DCCH: u16 = 9;

/// The longest record that is copied into a datagram.
const MAX_EXPORTED: usize = 65_000;

/// An RRC message between the phone and its cell, which the modem logs deciphered.
pub(super) struct Uu<'a> {
    direction: Direction,
    kind: Dedicated,
    dissector: &'static str,
    message: &'a [u8],
}

impl<'a> Uu<'a> {
    /// Asks for the `message` only if `channel` is one of the phone's own.
    pub fn on(
        channel: u16,
        message: impl FnOnce() -> Result<&'a [u8], Unreadable>,
    ) -> Result<Self, Miss> {
        let (direction, kind, dissector) = match channel {
            DL_CCCH => (Direction::Downlink, Dedicated::Ccch, "nr-rrc.dl.ccch"),
            DL_DCCH => (Direction::Downlink, Dedicated::Dcch, "nr-rrc.dl.dcch"),
            UL_CCCH => (Direction::Uplink, Dedicated::Ccch, "nr-rrc.ul.ccch"),
            UL_CCCH1 => (Direction::Uplink, Dedicated::Ccch1, "nr-rrc.ul.ccch1"),
            UL_DCCH => (Direction::Uplink, Dedicated::Dcch, "nr-rrc.ul.dcch"),
            _ => return Err(OTHER_RRC),
        };
        Ok(Self { direction, kind, dissector, message: message()? })
    }
}

/// The SIM's number and the body, if a frame of a diag log is an item of NR RRC.
#[inline]
fn nr_rrc(content: Content, data: &[u8]) -> Result<(u8, &[u8]), Miss> {
    let name = match (content, Item::at(data)) {
        (Content::Item { sim }, Some(item)) => match item.code() {
            Item::NR_RRC => return Ok((sim, item.body)),
            _ if item.is_nr() => "other NR records",
            _ if item.is_lte() => LTE,
            0x4000..0x6000 | 0x7000..0x8000 => OLDER,
            _ => OTHER,
        },
        (Content::Other, _) => OTHER,
        (Content::BadCrc, _) => return Err(Unreadable::Crc.into()),
        (Content::Encrypted, _) => return Err(Unreadable::Encrypted.into()),
        _ => return Err(Unreadable::Damaged("Qualcomm log records").into()),
    };
    Err(Miss::Other(name))
}

impl Search<'_> {
    #[inline]
    pub(super) fn in_diag(&mut self, content: Content) -> Result<(), Miss> {
        let (sim, log) = nr_rrc(content, self.packet.data)?;
        match self.sought {
            Sought::Ngap => Err(OTHER_RRC),
            Sought::Attach => {
                let sender = self.association(Ends::default());
                self.own_rrc(sender, sim, qcsuper::dedicated(log)?)
            }
            _ => self.found(qcsuper::parse(log), Item::HEADER_BYTES, None),
        }
    }

    /// Reads the phone's own RRC, if the datagram is SCAT's or QCSuper's.
    pub(super) fn phone_in_udp(&mut self, udp: &Udp) -> Option<Result<(), Miss>> {
        let payload = &self.packet.data[udp.payload.clone()];
        let found = if gsmtap::is_shaped_like(payload) {
            gsmtap::dedicated(payload)
        } else if udp.ports.contains(&qcsuper::PORT) {
            qcsuper::dedicated(payload)
        } else {
            return None;
        };
        Some(match found {
            Ok(_) if udp.cut => Err(Unreadable::Cut.into()),
            // SCAT tells SIMs apart by address.
            Ok(uu) => self.own_rrc(self.association(udp.ends(self.packet.data)), 1, uu),
            Err(miss) => Err(blame(miss, udp.cut)),
        })
    }

    fn own_rrc(&mut self, sender: Sender, sim: u8, uu: Uu<'_>) -> Result<(), Miss> {
        let way = (Some(uu.direction), Some(sim.into()));
        self.emit(sender, way, Channel::Dedicated(uu.kind), uu.message);
        Ok(())
    }
}

/// A frame of a diag log as an exported PDU, which Wireshark can show and which reads back alike.
pub(in crate::capture) fn export(content: Content, data: &[u8]) -> Vec<u8> {
    let in_udp = |port, payload: &[u8]| {
        transport::export("eth_withoutfcs", &transport::loopback_datagram(port, payload))
    };
    let log = match nr_rrc(content, data) {
        Ok((_, log)) if log.len() <= MAX_EXPORTED => log,
        Err(Miss::Other(_)) => return transport::export("data", data),
        // With no protocol named, it is still a frame that could not be read.
        _ => return transport::export("", data),
    };
    if let Ok(hit) = qcsuper::parse(log) {
        let channel = if hit.form == Form::Bch { gsmtap::BCH } else { gsmtap::DL_SCH };
        let radio = if let Some(Sender::Radio(radio)) = hit.sender { Some(radio) } else { None };
        in_udp(gsmtap::PORT, &gsmtap::frame(channel, radio, &log[hit.message]))
    } else if let Ok(uu) = qcsuper::dedicated(log) {
        transport::export(uu.dissector, uu.message)
    } else if matches!(log, [_, 0, 0, 0, ..]) {
        in_udp(qcsuper::PORT, log)
    } else {
        // Such a version could be taken for the signature of another framing.
        transport::export("", data)
    }
}
