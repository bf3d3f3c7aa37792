//! The link, network and transport layers, which carry what we look for.

mod exported;
mod fragments;
pub(super) mod sctp;
mod udp;

use etherparse::{EtherType, IpNumber, LaxIpSlice};

pub(crate) use self::exported::export;
pub(super) use self::fragments::{Defragmenter, Fragment};
pub(super) use self::udp::Udp;
use super::file::diag::Content;
use super::miss::{Miss, Unreadable};
use super::{Link, Packet, be16};

pub(crate) const ETHERNET: u16 = 1;
/// Wireshark's "exported PDU": a header that names a dissector, then its bytes.
pub(crate) const EXPORTED_PDU: u16 = 252;
const LINUX_SLL: u16 = 113;
const LINUX_SLL2: u16 = 276;
/// BSD's, whose address family differs from system to system.
const LOOPBACK: [u16; 2] = [0, 108];
pub(super) const IP: u16 = 101;
const RAW_IP: [u16; 5] = [12, 14, IP, 228, 229];
/// The link types that are left to private use. Their number says nothing of their content.
const USER: std::ops::RangeInclusive<u16> = 147..=162;
/// A shorter packet has no room for both headers and a message.
const SHORTEST: usize = 20;
const MPLS: [EtherType; 2] = [EtherType(0x8847), EtherType(0x8848)];
const PPPOE: EtherType = EtherType(0x8864);
const TUNNEL: Miss = Miss::Unreadable(Unreadable::Unsupported("a tunnel"));
pub(super) const OTHER_TRAFFIC: Miss = Miss::Other("other traffic");

/// What a packet holds below the layers that every protocol shares.
pub(super) enum Carrier<'a> {
    Udp(Udp),
    /// An SCTP packet, from its common header on, and its source and destination addresses.
    Sctp(&'a [u8], [&'a [u8]; 2]),
    /// An IP packet that is a fragment.
    Fragment(&'a [u8]),
    /// An exported message of SCTP, whose protocol is not known.
    Unnamed(&'a [u8]),
    /// An exported PDU for the dissector of this name, and where it starts.
    Named(&'a [u8], usize),
    /// A frame of a modem's log.
    Diag(Content),
    /// The whole packet, in a user link type or a line of hex.
    Bare,
}

/// The source and the destination, as far as a packet names them.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Ends<'a> {
    pub addresses: [&'a [u8]; 2],
    pub ports: [u16; 2],
}

impl<'a> Ends<'a> {
    pub(super) fn exported(packet: &'a [u8]) -> Self {
        exported::Header::read(packet).unwrap_or_default().ends
    }
}

/// Parts of messages that never became whole: how many, and the frame of the first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Loose(Option<(u64, u64)>);

impl Loose {
    fn one(frame: u64) -> Self {
        Self(Some((1, frame)))
    }

    fn and(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Some(a), Some(b)) => Self(Some((a.0 + b.0, a.1.min(b.1)))),
            (a, b) => Self(a.or(b)),
        }
    }

    pub fn get(self) -> Option<(u64, u64)> {
        self.0
    }
}

/// `None` for headers that are damaged or end too soon.
type Found<'a> = Option<Result<Carrier<'a>, Miss>>;

#[inline]
pub(super) fn dissect<'a>(packet: &Packet<'a>) -> Result<Carrier<'a>, Miss> {
    let data = packet.data;
    let link = match packet.link {
        Link::Type(link) => link,
        Link::Diag(content) => return Ok(Carrier::Diag(content)),
        _ => return Ok(Carrier::Bare),
    };
    let found = match link {
        ETHERNET => after_ether_type(data, 12, 14),
        LINUX_SLL => after_ether_type(data, 14, 16),
        LINUX_SLL2 => after_ether_type(data, 0, 20),
        EXPORTED_PDU => exported::dissect(data, packet.snapped),
        _ if LOOPBACK.contains(&link) => ip(data, 4),
        _ if RAW_IP.contains(&link) => ip(data, 0),
        _ if USER.contains(&link) => match Udp::at(data, None, 0) {
            Some(udp) if udp.is_srsran(data) => return Ok(Carrier::Udp(udp)),
            _ => return Ok(Carrier::Bare),
        },
        _ => return Err(Unreadable::LinkType(link).into()),
    };
    found.unwrap_or(Err(if packet.snapped {
        Unreadable::Cut.into()
    } else if data.len() < SHORTEST {
        OTHER_TRAFFIC
    } else {
        Unreadable::Damaged("headers").into()
    }))
}

#[inline(always)]
fn after_ether_type(data: &[u8], mut field: usize, mut payload: usize) -> Found<'_> {
    loop {
        match EtherType(be16(data, field)?) {
            EtherType::IPV4 | EtherType::IPV6 => return ip(data, payload),
            EtherType::VLAN_TAGGED_FRAME
            | EtherType::PROVIDER_BRIDGING
            | EtherType::VLAN_DOUBLE_TAGGED_FRAME => (field, payload) = (payload + 2, payload + 4),
            kind if kind == PPPOE || kind == EtherType::MACSEC || MPLS.contains(&kind) => {
                return Some(Err(TUNNEL));
            }
            _ => return Some(Err(OTHER_TRAFFIC)),
        }
    }
}

#[inline(always)]
fn ip(data: &[u8], start: usize) -> Found<'_> {
    let (slice, None) = LaxIpSlice::from_slice(data.get(start..)?).ok()? else { return None };
    let payload = slice.payload();
    let begin = payload.payload.as_ptr().addr() - data.as_ptr().addr();
    let end = begin + payload.payload.len();
    let mut protocol = payload.ip_number;
    if payload.fragmented {
        // What follows the header of a later fragment only looks like further headers.
        protocol = Fragment::of(&data[start..end])?.protocol;
        if matches!(protocol, IpNumber::UDP | IpNumber::SCTP)
            || protocol.is_ipv6_ext_header_value()
                && protocol != IpNumber::ENCAPSULATING_SECURITY_PAYLOAD
        {
            return Some(Ok(Carrier::Fragment(&data[start..end])));
        }
    }
    Some(match protocol {
        IpNumber::UDP => Udp::at(&data[..end], Some(start), begin)?.carrier(data),
        IpNumber::SCTP => Ok(Carrier::Sctp(&data[begin..end], addresses(&data[start..]))),
        IpNumber::TCP => Err(Miss::Other("TCP")),
        IpNumber::IPV4
        | IpNumber::IPV6
        | IpNumber::GRE
        | IpNumber::ENCAPSULATING_SECURITY_PAYLOAD => Err(TUNNEL),
        _ => Err(OTHER_TRAFFIC),
    })
}

/// The source and destination in an IP header that has been checked.
fn addresses(ip: &[u8]) -> [&[u8]; 2] {
    if ip[0] >> 4 == 4 { [&ip[12..16], &ip[16..20]] } else { [&ip[8..24], &ip[24..40]] }
}

/// An Ethernet frame that holds `payload` in a datagram from and to this port of the loopback address.
pub(crate) fn loopback_datagram(port: u16, payload: &[u8]) -> Vec<u8> {
    let builder = etherparse::PacketBuilder::ethernet2([0; 6], [0; 6])
        .ipv4([127, 0, 0, 1], [127, 0, 0, 1], 64)
        .udp(port, port);
    let mut frame = Vec::with_capacity(builder.size(payload.len()));
    builder.write(&mut frame, payload).expect("a broadcast fits a datagram");
    frame
}
