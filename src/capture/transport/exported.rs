//! Wireshark's "exported PDU": tags that say how to dissect it, and then its bytes.

use super::{Carrier, Ends, Found, Udp, after_ether_type, ip, sctp};
use crate::capture::miss::{Miss, Unreadable};
use crate::capture::{be16, be32};

const END: u16 = 0;
const DISSECTOR: u16 = 12;
const HEURISTIC_DISSECTOR: u16 = 13;
const TABLE: u16 = 14;
const SOURCE_V4: u16 = 20;
const DESTINATION_V4: u16 = 21;
const SOURCE_V6: u16 = 22;
const DESTINATION_V6: u16 = 23;
const SOURCE_PORT: u16 = 25;
const DESTINATION_PORT: u16 = 26;
const TABLE_VALUE: u16 = 32;

#[derive(Default)]
pub(super) struct Header<'a> {
    dissector: &'a [u8],
    /// In place of a dissector, a table of them and the number to look up: `udp.port` and 4729.
    table: &'a [u8],
    value: Option<u32>,
    pub ends: Ends<'a>,
    /// Where the PDU starts.
    start: usize,
}

impl<'a> Header<'a> {
    pub fn read(data: &'a [u8]) -> Option<Self> {
        let mut header = Self::default();
        loop {
            let at = header.start;
            let (tag, length) = (be16(data, at)?, usize::from(be16(data, at + 2)?));
            let value = data.get(at + 4..at + 4 + length)?;
            header.start += 4 + length;
            // Some producers pad a name with NULs.
            let name = || value.split(|&byte| byte == 0).next();
            let port = || be32(value, 0).unwrap_or_default() as u16;
            match tag {
                END => return Some(header),
                DISSECTOR | HEURISTIC_DISSECTOR => header.dissector = name()?,
                TABLE => header.table = name()?,
                TABLE_VALUE => header.value = be32(value, 0),
                SOURCE_V4 | SOURCE_V6 => header.ends.addresses[0] = value,
                DESTINATION_V4 | DESTINATION_V6 => header.ends.addresses[1] = value,
                SOURCE_PORT => header.ends.ports[0] = port(),
                DESTINATION_PORT => header.ends.ports[1] = port(),
                _ => {}
            }
        }
    }
}

pub(super) fn dissect(data: &[u8], snapped: bool) -> Found<'_> {
    const UDP: u32 = 17;
    const SCTP: u32 = 132;
    let Header { dissector, table, value, mut ends, start } = Header::read(data)?;
    let unsupported = |what| Some(Err(Unreadable::Unsupported(what).into()));
    match (dissector, table, value) {
        (b"udp", ..) | (b"", b"ip.proto", Some(UDP)) => {
            Some(Udp::at(data, None, start)?.carrier(data))
        }
        (b"sctp", ..) | (b"", b"ip.proto", Some(SCTP)) => {
            Some(Ok(Carrier::Sctp(&data[start..], ends.addresses)))
        }
        (b"ip" | b"ipv6", ..) | (b"", b"ethertype", Some(0x0800 | 0x86dd)) => ip(data, start),
        _ if dissector.starts_with(b"eth") => after_ether_type(data, start + 12, start + 14),
        (b"", b"udp.port", Some(port)) => {
            if !ends.ports.contains(&(port as u16)) {
                ends.ports[1] = port as u16;
            }
            Some(Udp::headless(ends.ports, start..data.len(), snapped).carrier(data))
        }
        (b"", b"sctp.ppi" | b"sctp.port", Some(value)) => {
            let (identifier, port) =
                if table == b"sctp.ppi" { (value, 0) } else { (0, value as u16) };
            match sctp::known(identifier, [port, 0]).or(sctp::known(0, ends.ports)) {
                Some(protocol) => Some(Ok(Carrier::Named(protocol.dissector(), start))),
                None => Some(Ok(Carrier::Unnamed(&data[start..]))),
            }
        }
        (b"", b"tcp.port", _) => Some(Err(Miss::Other("TCP"))),
        (b"", b"", _) => unsupported("an exported PDU that names no protocol"),
        (b"", ..) => unsupported("an exported PDU for another table of dissectors"),
        _ => Some(Ok(Carrier::Named(dissector, start))),
    }
}

/// An exported PDU that holds `message` for the dissector `name`.
pub(crate) fn export(name: &str, message: &[u8]) -> Vec<u8> {
    let padded = name.len().next_multiple_of(4);
    let mut packet = [&[0, DISSECTOR as u8, 0, padded as u8], name.as_bytes()].concat();
    packet.resize(4 + padded + 4, 0);
    packet.extend(message);
    packet
}
