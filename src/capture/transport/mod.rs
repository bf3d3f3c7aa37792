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
/// A packet that was cut at less may have lost the headers that say what it holds.
const HEADER_BYTES: usize = 68;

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

/// `None` for other traffic, and for headers that end too soon.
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
    let cut = packet.snapped && data.len() < HEADER_BYTES;
    found.unwrap_or(Err(if cut { Unreadable::Cut.into() } else { Miss::Other("other traffic") }))
}

#[inline]
fn after_ether_type(data: &[u8], mut field: usize, mut payload: usize) -> Found<'_> {
    loop {
        match EtherType(be16(data, field)?) {
            EtherType::IPV4 | EtherType::IPV6 => return ip(data, payload),
            EtherType::VLAN_TAGGED_FRAME
            | EtherType::PROVIDER_BRIDGING
            | EtherType::VLAN_DOUBLE_TAGGED_FRAME => (field, payload) = (payload + 2, payload + 4),
            _ => return None,
        }
    }
}

#[inline]
fn ip(data: &[u8], start: usize) -> Found<'_> {
    let (slice, _) = LaxIpSlice::from_slice(data.get(start..)?).ok()?;
    let payload = slice.payload();
    let begin = payload.payload.as_ptr().addr() - data.as_ptr().addr();
    let end = begin + payload.payload.len();
    Some(match payload.ip_number {
        IpNumber::UDP | IpNumber::SCTP if payload.fragmented => Err(Unreadable::Fragment.into()),
        IpNumber::UDP => match Udp::at(&data[..end], Some(start), begin)? {
            udp if udp.ports.contains(&sctp::UDP_PORT) => Ok(Carrier::Sctp(&data[udp.payload])),
            udp => Ok(Carrier::Udp(udp)),
        },
        IpNumber::SCTP => Ok(Carrier::Sctp(&data[begin..end])),
        IpNumber::TCP => Err(Miss::Other("TCP")),
        _ => return None,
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
