//! The link, network and transport layers, which carry what we look for.

use std::ops::Range;

use etherparse::checksum::Sum16BitWords;
use etherparse::{IpNumber, LaxIpSlice};

use super::{Link, Packet, be16};

pub(crate) const ETHERNET: u16 = 1;
/// Wireshark's "exported PDU": a header that names a dissector, then its bytes.
pub(crate) const EXPORTED_PDU: u16 = 252;
/// The name of what a link type that we do not read holds.
pub(crate) const UNKNOWN_LINK: &str = "an unknown link type";
/// The name of what is neither UDP, SCTP nor TCP, or is too short to tell.
pub(crate) const OTHER_TRAFFIC: &str = "other traffic";
/// The link types that are left to private use. Their number says nothing of their content.
const USER: std::ops::RangeInclusive<u16> = 147..=162;

/// What a packet holds below the layers that every protocol shares. Ranges index the packet's data.
pub(crate) enum Carrier<'a> {
    Udp(Udp),
    /// An SCTP packet, from its common header on.
    Sctp(Range<usize>),
    /// An exported PDU for the dissector of this name.
    Named(&'a [u8], Range<usize>),
    /// The whole packet, in a user link type or a line of hex.
    Bare,
    /// A piece of a UDP or SCTP packet. Fragments are not reassembled.
    Fragment,
    /// Something else, by name.
    Other(&'static str),
}

/// A UDP datagram, with or without an IP header.
#[derive(Clone, Debug)]
pub(crate) struct Udp {
    /// Where the IP header starts.
    ip: Option<usize>,
    /// Where the UDP header starts.
    start: usize,
    pub ports: [u16; 2],
    /// As much of the payload as was captured.
    pub payload: Range<usize>,
    /// Whether the payload is shorter than the header says.
    pub cut: bool,
}

#[inline]
pub(crate) fn dissect<'a>(packet: &Packet<'a>) -> Carrier<'a> {
    let data = packet.data;
    let Link::Type(link) = packet.link else { return Carrier::Bare };
    let found = match link {
        ETHERNET => after_ether_type(data, 12, 14),
        // Linux cooked captures.
        113 => after_ether_type(data, 14, 16),
        276 => after_ether_type(data, 0, 20),
        // BSD loopback, whose address family differs from system to system.
        0 | 108 => ip(data, 4),
        12 | 14 | 101 | 228 | 229 => ip(data, 0),
        EXPORTED_PDU => exported_pdu(data),
        _ if USER.contains(&link) => Some(
            lone_udp(data, 0).filter(|udp| udp.is_srsran(data)).map_or(Carrier::Bare, Carrier::Udp),
        ),
        _ => Some(Carrier::Other(UNKNOWN_LINK)),
    };
    found.unwrap_or(Carrier::Other(OTHER_TRAFFIC))
}

#[inline]
fn after_ether_type(data: &[u8], mut field: usize, mut payload: usize) -> Option<Carrier<'_>> {
    loop {
        match be16(data, field)? {
            0x0800 | 0x86dd => return ip(data, payload),
            // A VLAN tag, of which there may be several.
            0x8100 | 0x88a8 | 0x9100 => (field, payload) = (payload + 2, payload + 4),
            _ => return None,
        }
    }
}

#[inline]
fn ip(data: &[u8], start: usize) -> Option<Carrier<'_>> {
    let (slice, _) = LaxIpSlice::from_slice(data.get(start..)?).ok()?;
    let payload = slice.payload();
    let begin = payload.payload.as_ptr().addr() - data.as_ptr().addr();
    let end = begin + payload.payload.len();
    Some(match payload.ip_number {
        IpNumber::UDP | IpNumber::SCTP if payload.fragmented => Carrier::Fragment,
        IpNumber::UDP => Carrier::Udp(Udp { ip: Some(start), ..lone_udp(&data[..end], begin)? }),
        IpNumber::SCTP => Carrier::Sctp(begin..end),
        IpNumber::TCP => Carrier::Other("TCP"),
        _ => return None,
    })
}

#[inline]
fn lone_udp(data: &[u8], start: usize) -> Option<Udp> {
    let (header, _) = data.get(start..)?.split_first_chunk::<8>()?;
    let end = start + usize::from(be16(header, 4)?).max(8);
    let ports = [be16(header, 0)?, be16(header, 2)?];
    Some(Udp {
        ip: None,
        start,
        ports,
        payload: start + 8..end.min(data.len()),
        cut: end > data.len(),
    })
}

fn exported_pdu(data: &[u8]) -> Option<Carrier<'_>> {
    let (mut name, mut at) = (&[][..], 0);
    loop {
        let (tag, length) = (be16(data, at)?, usize::from(be16(data, at + 2)?));
        let value = data.get(at + 4..at + 4 + length)?;
        at += 4 + length;
        match tag {
            0 => break,
            // The name of a dissector, or of a heuristic one. Some producers pad it with NULs.
            12 | 13 => name = value.split(|&byte| byte == 0).next()?,
            _ => {}
        }
    }
    match name {
        b"udp" => lone_udp(data, at).map(Carrier::Udp),
        b"ip" | b"ipv6" => ip(data, at),
        _ => Some(Carrier::Named(name, at..data.len())),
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

impl Udp {
    /// Whether this is the lone UDP header that srsRAN writes, with its made-up ports.
    fn is_srsran(&self, data: &[u8]) -> bool {
        self.ports == [0xbeef, 0xdead] || data[self.payload.clone()].starts_with(b"mac-")
    }

    /// The source and destination addresses, if there is an IP header.
    pub fn addresses<'a>(&self, data: &'a [u8]) -> &'a [u8] {
        match self.ip {
            Some(ip) if data[ip] >> 4 == 4 => &data[ip + 12..ip + 20],
            Some(ip) => &data[ip + 8..ip + 40],
            None => &[],
        }
    }

    /// Mends lengths and checksums in `data`, whose payload has grown by `growth` bytes.
    ///
    /// A checksum that its producer writes as a constant, 0000 or ffff, is left as it is.
    /// Gives `None` if the datagram no longer fits its length fields.
    pub fn mend(&self, data: &mut [u8], growth: i16) -> Option<()> {
        let grow = |data: &mut [u8], at: usize| {
            let length = be16(data, at)?.checked_add_signed(growth)?;
            data[at..at + 2].copy_from_slice(&length.to_be_bytes());
            Some(length)
        };
        let length = grow(data, self.start + 4)?;
        let Some(ip) = self.ip else { return Some(()) };
        let v4 = data[ip] >> 4 == 4;
        let header = ip..ip + 4 * usize::from(data[ip] & 15);
        let header_sum =
            |data: &[u8]| Sum16BitWords::new().add_slice(&data[header.clone()]).ones_complement();
        // One true checksum in 65536 has such a value too, so it counts only if it is wrong.
        let constant = v4 && matches!(be16(data, ip + 10)?, 0 | 0xffff) && header_sum(data) != 0;

        let length_field = ip + if v4 { 2 } else { 4 };
        // Segmentation offload leaves this length zero. Any that ends within the header was not
        // believed, and would be once it had grown.
        if usize::from(be16(data, length_field)?) > if v4 { header.len() } else { 0 } {
            grow(data, length_field)?;
        }
        if v4 && !constant {
            data[ip + 10..ip + 12].fill(0);
            let sum = header_sum(data);
            data[ip + 10..ip + 12].copy_from_slice(&sum.to_ne_bytes());
        }
        let checksum = self.start + 6;
        if !matches!((be16(data, checksum)?, constant), (0, _) | (0xffff, true)) {
            data[checksum..checksum + 2].fill(0);
            let sum = Sum16BitWords::new()
                .add_slice(self.addresses(data))
                .add_2bytes([0, IpNumber::UDP.0])
                .add_2bytes(length.to_be_bytes())
                .add_slice(data.get(self.start..self.start + usize::from(length))?)
                .to_ones_complement_with_no_zero();
            data[checksum..checksum + 2].copy_from_slice(&sum.to_ne_bytes());
        }
        Some(())
    }
}
