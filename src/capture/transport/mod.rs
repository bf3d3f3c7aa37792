//! The link, network and transport layers, which carry what we look for.

pub(super) mod sctp;
mod udp;

use etherparse::{EtherType, IpNumber, LaxIpSlice};

pub(super) use self::udp::Udp;
use super::miss::{Miss, Unreadable};
use super::{Link, Packet, be16};

pub(crate) const ETHERNET: u16 = 1;
/// Wireshark's "exported PDU": a header that names a dissector, then its bytes.
pub(crate) const EXPORTED_PDU: u16 = 252;
const LINUX_SLL: u16 = 113;
const LINUX_SLL2: u16 = 276;
/// BSD's, whose address family differs from system to system.
const LOOPBACK: [u16; 2] = [0, 108];
const RAW_IP: [u16; 5] = [12, 14, 101, 228, 229];
/// The link types that are left to private use. Their number says nothing of their content.
const USER: std::ops::RangeInclusive<u16> = 147..=162;
/// A shorter packet has no room for both headers and a message.
const SHORTEST: usize = 20;
const MPLS: [EtherType; 2] = [EtherType(0x8847), EtherType(0x8848)];
const PPPOE: EtherType = EtherType(0x8864);
/// VXLAN, as IANA and as Linux number it, and Geneve.
const TUNNEL_PORTS: [u16; 3] = [4789, 8472, 6081];
const TUNNEL: Miss = Miss::Unreadable(Unreadable::Unsupported("a tunnel"));
pub(super) const OTHER_TRAFFIC: Miss = Miss::Other("other traffic");

/// What a packet holds below the layers that every protocol shares.
pub(super) enum Carrier<'a> {
    Udp(Udp),
    /// An SCTP packet, from its common header on.
    Sctp(&'a [u8]),
    /// An exported PDU for the dissector of this name, and where it starts.
    Named(&'a [u8], usize),
    /// The whole packet, in a user link type or a line of hex.
    Bare,
}

/// `None` for headers that are damaged or end too soon.
type Found<'a> = Option<Result<Carrier<'a>, Miss>>;

#[inline]
pub(super) fn dissect<'a>(packet: &Packet<'a>) -> Result<Carrier<'a>, Miss> {
    let data = packet.data;
    let Link::Type(link) = packet.link else { return Ok(Carrier::Bare) };
    let found = match link {
        ETHERNET => after_ether_type(data, 12, 14),
        LINUX_SLL => after_ether_type(data, 14, 16),
        LINUX_SLL2 => after_ether_type(data, 0, 20),
        EXPORTED_PDU => exported_pdu(data),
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
    Some(match payload.ip_number {
        IpNumber::UDP | IpNumber::SCTP if payload.fragmented => Err(Unreadable::Fragment.into()),
        IpNumber::UDP => match Udp::at(&data[..end], Some(start), begin)? {
            udp if udp.ports.contains(&sctp::UDP_PORT) => Ok(Carrier::Sctp(&data[udp.payload])),
            udp if TUNNEL_PORTS.contains(&udp.ports[1]) => Err(TUNNEL),
            udp => Ok(Carrier::Udp(udp)),
        },
        IpNumber::SCTP => Ok(Carrier::Sctp(&data[begin..end])),
        IpNumber::TCP => Err(Miss::Other("TCP")),
        IpNumber::IPV4
        | IpNumber::IPV6
        | IpNumber::GRE
        | IpNumber::ENCAPSULATING_SECURITY_PAYLOAD => Err(TUNNEL),
        _ => Err(OTHER_TRAFFIC),
    })
}

fn exported_pdu(data: &[u8]) -> Found<'_> {
    const END: u16 = 0;
    const DISSECTOR: u16 = 12;
    const HEURISTIC_DISSECTOR: u16 = 13;
    let (mut name, mut at) = (&[][..], 0);
    loop {
        let (tag, length) = (be16(data, at)?, usize::from(be16(data, at + 2)?));
        let value = data.get(at + 4..at + 4 + length)?;
        at += 4 + length;
        match tag {
            END => break,
            // Some producers pad the name with NULs.
            DISSECTOR | HEURISTIC_DISSECTOR => name = value.split(|&byte| byte == 0).next()?,
            _ => {}
        }
    }
    match name {
        b"udp" => Some(Ok(Carrier::Udp(Udp::at(data, None, at)?))),
        b"sctp" => Some(Ok(Carrier::Sctp(&data[at..]))),
        b"ip" | b"ipv6" => ip(data, at),
        _ if name.starts_with(b"eth") => after_ether_type(data, at + 12, at + 14),
        b"" => Some(Err(Unreadable::Unsupported("an exported PDU that names no protocol").into())),
        _ => Some(Ok(Carrier::Named(name, at))),
    }
}

/// An exported PDU that holds `message` for the dissector `name`.
pub(crate) fn export(name: &str, message: &[u8]) -> Vec<u8> {
    let padded = name.len().next_multiple_of(4);
    let mut packet = [&[0, 12, 0, padded as u8], name.as_bytes()].concat();
    packet.resize(4 + padded + 4, 0);
    packet.extend(message);
    packet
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
