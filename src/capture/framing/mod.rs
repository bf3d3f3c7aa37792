//! Finds the MIB and SIB1 in a packet, whichever tool framed them. Each producer has a file.

mod f1ap;
pub(crate) mod gsmtap;
mod mac_nr;
mod qcsuper;
mod rls;
mod unlabelled;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use fgauth_core::nr::{Mib, Sender};
use fgauth_core::sib1::message::{announces_sib1, unwrap, wrap};

use super::carrier::{
    Carrier, Udp, {self},
};
use super::sctp::{
    Protocol, {self},
};
use super::{Link, Packet};

/// The names of Wireshark's dissectors for the two broadcast channels.
pub(crate) const BCH_DISSECTOR: &str = "nr-rrc.bcch.bch";
pub(crate) const DL_SCH_DISSECTOR: &str = "nr-rrc.bcch.dl.sch";

/// A broadcast in a packet.
pub(crate) enum Broadcast<'a> {
    Mib(Mib),
    /// A BCCH-DL-SCH-Message with its padding, wrapped if it came bare, and where it can be put
    /// back, which in F1AP it cannot.
    Sib1(&'a [u8], Option<Site>),
}

/// Why a packet gave no broadcast.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    /// It holds something else, by name.
    Other(&'static str),
    /// It may hold one, and cannot be read.
    Unreadable(Unreadable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("cut short by the snap length")]
    Cut,
    #[error("in fragments, which are not reassembled")]
    Fragment,
    #[error("in link type {0}, which is not known")]
    LinkType(u16),
    #[error("in QCSuper log version {0}, which is not known")]
    LogVersion(u32),
    #[error("behind mac-nr tag {0:#04x}, which is not known")]
    MacTag(u8),
    #[error("in damaged {0}")]
    Damaged(&'static str),
}

impl From<Unreadable> for Miss {
    fn from(why: Unreadable) -> Self {
        Self::Unreadable(why)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Channel {
    Bch,
    DlSch,
    BareSib1,
}

/// A producer's own count of the message's bytes.
#[derive(Clone, Copy, Debug)]
enum LengthField {
    Big32(usize),
    Little16(usize),
}

/// A message that a producer's parser has found. Offsets are into what that parser was given.
struct Hit {
    channel: Channel,
    message: Range<usize>,
    sender: Option<Sender>,
    length: Option<LengthField>,
}

impl Hit {
    fn new(channel: Channel, message: Range<usize>) -> Self {
        Self { channel, message, sender: None, length: None }
    }
}

/// Where a SIB1 lies in its packet, and what counts its length.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Where the producer's framing starts. The message and its length are relative to this.
    base: usize,
    message: Range<usize>,
    length: Option<LengthField>,
    bare: bool,
    udp: Option<Udp>,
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

type Visit<'v> = &'v mut dyn FnMut(Sender, Broadcast<'_>);

/// Hands each broadcast in `packet` to `visit`, or says why there is none.
#[inline]
pub(crate) fn scan(packet: &Packet<'_>, visit: Visit<'_>) -> Result<(), Miss> {
    let data = packet.data;
    let flow = |udp: Option<&Udp>| {
        let mut hasher = DefaultHasher::new();
        (packet.interface, udp.map(|udp| (udp.addresses(data), udp.ports))).hash(&mut hasher);
        Sender::Flow(hasher.finish())
    };
    // A parser that fails on a packet that was cut has no better reason to give.
    let blame = |miss, cut| {
        if cut && matches!(miss, Miss::Unreadable(_)) { Unreadable::Cut.into() } else { miss }
    };

    let (hit, base, udp) = match (carrier::dissect(packet), packet.link) {
        (Carrier::Udp(udp), _) => {
            (in_udp(&udp, &data[udp.payload.clone()]), udp.payload.start, Some(udp))
        }
        (Carrier::Sctp(range), _) => {
            return in_sctp(&data[range], flow(None), visit)
                .map_err(|miss| blame(miss, packet.snapped));
        }
        (Carrier::Named(b"f1ap", range), _) => {
            return f1ap::scan(&data[range], flow(None), visit)
                .map_err(|miss| blame(miss, packet.snapped));
        }
        (Carrier::Named(name, range), _) => (named(name, &data[range.clone()]), range.start, None),
        (Carrier::Bare, Link::Hex) => (Ok(unlabelled::hex_line(data)), 0, None),
        (Carrier::Bare, Link::Type(link))
            if f1ap::is_shaped_like(data) || link == 154 && packet.snapped =>
        {
            let found = f1ap::scan(data, flow(None), visit);
            return found.map_err(|miss| {
                if link == 154 {
                    blame(miss, packet.snapped)
                } else {
                    Miss::Other(unlabelled::usual_content(link))
                }
            });
        }
        (Carrier::Bare, Link::Type(link)) => (unlabelled::user_link(link, data), 0, None),
        (Carrier::Fragment, _) => return Err(Unreadable::Fragment.into()),
        (Carrier::Other(carrier::UNKNOWN_LINK), Link::Type(link)) => {
            return Err(Unreadable::LinkType(link).into());
        }
        // Cut before the end of any header that would have told.
        (Carrier::Other(carrier::OTHER_TRAFFIC), _) if packet.snapped && data.len() < 68 => {
            return Err(Unreadable::Cut.into());
        }
        (Carrier::Other(name), _) => return Err(Miss::Other(name)),
    };
    let cut = udp.as_ref().map_or(packet.snapped, |udp| udp.cut);
    let hit = hit.map_err(|miss| blame(miss, cut))?;
    let message = &data[base..][hit.message.clone()];
    let sender = hit.sender.unwrap_or_else(|| flow(udp.as_ref()));
    let site = Site {
        base,
        message: hit.message,
        length: hit.length,
        bare: hit.channel == Channel::BareSib1,
        udp,
    };
    match hit.channel {
        Channel::Bch => {
            let bytes = message
                .first_chunk()
                .ok_or(blame(Unreadable::Damaged("MIB framing").into(), cut))?;
            visit(sender, Broadcast::Mib(Mib::new(*bytes).ok_or(Miss::Other("other NR RRC"))?));
        }
        Channel::DlSch if !message.is_empty() && !announces_sib1(message) => {
            return Err(Miss::Other("other system information"));
        }
        _ if cut => return Err(Unreadable::Cut.into()),
        Channel::DlSch => visit(sender, Broadcast::Sib1(message, Some(site))),
        Channel::BareSib1 => visit(sender, Broadcast::Sib1(&wrap(message), Some(site))),
    }
    Ok(())
}

#[inline]
fn in_udp(udp: &Udp, payload: &[u8]) -> Result<Hit, Miss> {
    let port = |port| udp.ports.contains(&port);
    if payload.starts_with(mac_nr::SIGNATURE) {
        mac_nr::parse(payload)
    } else if payload.starts_with(b"mac-lte") {
        Err(Miss::Other(mac_nr::LTE))
    } else if port(gsmtap::PORT) {
        gsmtap::parse(payload)
    } else if port(qcsuper::PORT) {
        qcsuper::parse(payload)
    } else if port(rls::PORT) || rls::is_shaped_like(payload) {
        rls::parse(payload)
    } else if udp.cut && payload.len() < mac_nr::SIGNATURE.len() {
        Err(Unreadable::Cut.into())
    } else {
        Err(Miss::Other(if port(2152) { "GTP-U" } else { "other UDP" }))
    }
}

fn in_sctp(packet: &[u8], flow: Sender, visit: Visit<'_>) -> Result<(), Miss> {
    let mut outcome = Err(Miss::Other("other SCTP"));
    for chunk in sctp::chunks(packet) {
        let this = match chunk.protocol {
            Protocol::F1ap if chunk.whole => f1ap::scan(chunk.data, flow, visit),
            Protocol::F1ap => Err(Unreadable::Fragment.into()),
            Protocol::Ngap => Err(Miss::Other("NGAP")),
            Protocol::S1ap => Err(Miss::Other("LTE S1AP")),
            Protocol::Other => continue,
        };
        if this.is_ok() || matches!(outcome, Err(Miss::Other(_))) {
            outcome = this;
        }
    }
    outcome
}

fn named(name: &[u8], pdu: &[u8]) -> Result<Hit, Miss> {
    let whole = |channel| Ok(Hit::new(channel, 0..pdu.len()));
    match std::str::from_utf8(name).unwrap_or_default() {
        BCH_DISSECTOR => whole(Channel::Bch),
        DL_SCH_DISSECTOR => whole(Channel::DlSch),
        "nr-rrc.sib1" => whole(Channel::BareSib1),
        "mac-nr-framed" | "mac_nr_udp" => mac_nr::parse(pdu),
        "ngap" => Err(Miss::Other("NGAP")),
        name if name.starts_with("nr-rrc") => Err(Miss::Other("other NR RRC")),
        name if name.contains("lte") || name == "s1ap" => Err(Miss::Other("LTE")),
        _ => Err(Miss::Other("other exported PDUs")),
    }
}
