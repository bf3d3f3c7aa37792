//! Builds captures from the formats' own descriptions, with none of the product's code.

#![allow(
    dead_code,
    reason = "the crate's own tests use one part, and those of the commands another"
)]

use std::ops::Range;

/// The SIB1 of made-up cell 0x19b0 of 001-01.
pub const SIB1_HEX: &str = include_str!("../samples/v1/sib1.hex");
pub const MIB: [u8; 3] = [0x0a, 0x06, 0x06];
/// 2025-01-01T00:00:00Z.
pub const START: u32 = 1_735_689_600;

pub fn sib1() -> Vec<u8> {
    hex::decode(SIB1_HEX.trim()).unwrap()
}

/// The same without its two leading choice bits.
pub fn bare_sib1() -> Vec<u8> {
    bare(&sib1())
}

pub fn bare(wrapped: &[u8]) -> Vec<u8> {
    (0..wrapped.len())
        .map(|i| wrapped[i] << 2 | wrapped.get(i + 1).map_or(0, |next| next >> 6))
        .collect()
}

fn be16(value: usize) -> [u8; 2] {
    u16::try_from(value).unwrap().to_be_bytes()
}

/// A mac-nr datagram on the downlink, as OAI's tracer sends it: with no RNTI tag.
pub fn mac_nr(rnti_type: u8, pdu: &[u8]) -> Vec<u8> {
    [b"mac-nr", &[1, 1, rnti_type, 0x07, 0, 5, 0, 1, 0x06, 0, 0x01][..], pdu].concat()
}

/// With a checksum that is wrong.
pub fn udp(port: u16, payload: &[u8]) -> Vec<u8> {
    [&port.to_be_bytes()[..], &port.to_be_bytes(), &be16(8 + payload.len()), &[0x12, 0x34], payload]
        .concat()
}

/// With a checksum that is wrong, and one option.
pub fn ipv4(datagram: &[u8]) -> Vec<u8> {
    [
        &[0x46, 0][..],
        &be16(24 + datagram.len()),
        &[0, 1, 0, 0, 64, 17, 0x12, 0x34, 127, 0, 0, 1, 127, 0, 0, 2, 1, 1, 1, 0],
        datagram,
    ]
    .concat()
}

/// With a hop-by-hop header.
pub fn ipv6(datagram: &[u8]) -> Vec<u8> {
    let address = |last| [&[0; 15][..], &[last]].concat();
    [
        &[0x60, 0, 0, 0][..],
        &be16(8 + datagram.len()),
        &[0, 64],
        &address(1),
        &address(2),
        &[17, 0, 1, 4, 0, 0, 0, 0],
        datagram,
    ]
    .concat()
}

pub fn exported(name: &str, pdu: &[u8]) -> Vec<u8> {
    [&[0, 12][..], &be16(name.len()), name.as_bytes(), &[0; 4], pdu].concat()
}

/// A UDP payload as Wireshark exports it from "OSI layer 4".
pub fn exported_by_port(port: u16, pdu: &[u8]) -> Vec<u8> {
    let value = [&[0, 32, 0, 4, 0, 0][..], &port.to_be_bytes()].concat();
    [&[0, 14, 0, 8][..], b"udp.port", &value, &[0; 4], pdu].concat()
}

/// GSMTAPv3 with no metadata. Channel 1 is the MIB's, and 2 is SIB1's.
pub fn gsmtap(channel: u8, pdu: &[u8]) -> Vec<u8> {
    [&[3, 0, 0, 2, 5, 3, 0, channel][..], pdu].concat()
}

/// Version 9 of Qualcomm's log, with the same channels.
pub fn qcsuper(channel: u8, pdu: &[u8]) -> Vec<u8> {
    [&[9][..], &[0; 16], &[channel, 0, 0, 0, 0], &(pdu.len() as u16).to_le_bytes(), pdu].concat()
}

/// A SIB1 as UERANSIM sends it.
pub fn rls(pdu: &[u8]) -> Vec<u8> {
    [&[3, 3, 2, 6, 6][..], &[9; 8], &[1], &[0; 7], &[1, 0, 0], &be16(pdu.len()), pdu].concat()
}

/// An open type of aligned PER.
pub fn counted(value: &[u8]) -> Vec<u8> {
    if let units @ 1.. = (value.len() >> 14).min(4) {
        let (fragment, rest) = value.split_at(units << 14);
        return [&[0xc0 | units as u8], fragment, &counted(rest)].concat();
    }
    [
        &be16(0x8000 * usize::from(value.len() >= 128) + value.len())
            [usize::from(value.len() < 128)..],
        value,
    ]
    .concat()
}

/// An initiating message of F1AP or NGAP with one element.
pub fn initiating(procedure: u8, element: u8, value: &[u8]) -> Vec<u8> {
    let elements = [&[0, 0, 1, 0, element, 0][..], &counted(value)].concat();
    [&[0, procedure, 0][..], &counted(&elements)].concat()
}

/// A MeasurementTimingConfiguration with one SSB, on 368500.
pub const ONE_SSB: &str = "1010b3ee811e00";

/// An F1 Setup Request for one TDD cell with PCI 1.
pub fn f1_setup(mib: &[u8], sib1: &[u8], timing: &str) -> Vec<u8> {
    f1_setup_of(1, mib, sib1, timing)
}

/// The same with that cell `count` times.
pub fn f1_setup_of(count: usize, mib: &[u8], sib1: &[u8], timing: &str) -> Vec<u8> {
    // Its identity, PCI, PLMN, frequency and bandwidth.
    let cell = "4000 00f110 0000019b00 0001 00 00f110 4100 059f1a 00 0002 000000";
    let [cell, timing] = [cell, timing].map(|text| hex::decode(text.replace(' ', "")).unwrap());
    let item = [cell, counted(&timing), vec![0], counted(mib), counted(sib1)].concat();
    let items = [&[0, 43, 0][..], &counted(&item)].concat().repeat(count);
    initiating(1, 44, &[&be16(count - 1)[..], &items].concat())
}

/// IPv4 and SCTP around DATA chunks, each with its flags and its sequence number.
pub fn sctp_chunks(protocol: u8, chunks: &[(u8, u8, &[u8])]) -> Vec<u8> {
    let mut packet = vec![0; 12];
    for &(flags, tsn, data) in chunks {
        packet.extend([[0, flags], be16(16 + data.len())].concat());
        packet.extend([0, 0, 0, tsn, 0, 0, 0, 0, 0, 0, 0, protocol].iter().chain(data));
        packet.resize(packet.len().next_multiple_of(4), 0);
    }
    let mut packet = ipv4(&packet);
    packet[9] = 132;
    packet
}

/// The same around one message, in `count` chunks.
pub fn sctp(protocol: u8, message: &[u8], count: u8) -> Vec<u8> {
    let pieces = (0..).zip(message.chunks(message.len().div_ceil(count.into())));
    let flags = |index| 2 * u8::from(index == 0) + u8::from(index + 1 == count);
    sctp_chunks(protocol, &Vec::from_iter(pieces.map(|(index, data)| (flags(index), index, data))))
}

/// A little-endian pcap file of packets, each at its time in milliseconds from [`START`].
pub fn pcap_at(link: u32, packets: &[(i64, Vec<u8>)]) -> Vec<u8> {
    let mut file: Vec<u8> =
        [0xa1b2_c3d4, 0x0004_0002, 0, 0, 65535, link].map(u32::to_le_bytes).concat();
    for (millis, packet) in packets {
        let (time, length) = (i64::from(START) * 1000 + millis, packet.len() as u32);
        file.extend(
            [(time / 1000) as u32, (time % 1000 * 1000) as u32, length, length]
                .map(u32::to_le_bytes)
                .concat(),
        );
        file.extend(packet);
    }
    file
}

/// The same with the packets 20 ms apart.
pub fn pcap(link: u32, packets: &[Vec<u8>]) -> Vec<u8> {
    pcap_at(link, &(0..).step_by(20).zip(packets.iter().cloned()).collect::<Vec<_>>())
}

/// Our SIB1 as an exported PDU at each of these times.
pub fn broadcasts(times: impl IntoIterator<Item = i64>) -> Vec<u8> {
    pcap_at(
        252,
        &times
            .into_iter()
            .map(|time| (time, exported("nr-rrc.bcch.dl.sch", &sib1())))
            .collect::<Vec<_>>(),
    )
}

pub fn gzip(file: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, file).unwrap();
    packed.finish().unwrap()
}

/// Each record of a little-endian pcap file, with its header.
pub fn records(file: &[u8]) -> Vec<&[u8]> {
    let (mut rest, mut records) = (&file[24..], Vec::new());
    while !rest.is_empty() {
        records.push(
            rest.split_off(..16 + u32::from_le_bytes(rest[8..12].try_into().unwrap()) as usize)
                .unwrap(),
        );
    }
    records
}

/// A pcapng file in either byte order.
pub struct Pcapng {
    pub bytes: Vec<u8>,
    big: bool,
}

impl Pcapng {
    pub fn new(big: bool) -> Self {
        let mut file = Self { bytes: Vec::new(), big };
        let body = [
            file.field(0x1a2b_3c4d, 4),
            file.field(1, 2),
            vec![0; 2],
            vec![0xff; 8],
            file.option(1, b"caf\xe9"),
        ]
        .concat();
        file.block(0x0a0d_0d0a, &body);
        file
    }

    fn field(&self, value: u64, width: usize) -> Vec<u8> {
        if self.big {
            value.to_be_bytes()[8 - width..].into()
        } else {
            value.to_le_bytes()[..width].into()
        }
    }

    fn padded(bytes: &[u8]) -> Vec<u8> {
        [bytes, &[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()]].concat()
    }

    fn option(&self, code: u64, value: &[u8]) -> Vec<u8> {
        [self.field(code, 2), self.field(value.len() as u64, 2), Self::padded(value)].concat()
    }

    pub fn block(&mut self, kind: u64, body: &[u8]) {
        let length = self.field(12 + body.len() as u64, 4);
        self.bytes.extend([&self.field(kind, 4), &length, body, &length].concat());
    }

    /// An interface whose clock starts at [`START`].
    pub fn interface(&mut self, link: u64, snap_length: u64, resolution: u8) {
        let options = [
            self.option(9, &[resolution]),
            self.option(14, &self.field(START.into(), 8)),
            self.option(0, &[]),
        ]
        .concat();
        self.block(
            1,
            &[self.field(link, 2), vec![0; 2], self.field(snap_length, 4), options].concat(),
        );
    }

    pub fn packet(&mut self, interface: u64, ticks: u64, data: &[u8], comment: &str) {
        let fields =
            [interface, ticks >> 32, ticks & 0xffff_ffff, data.len() as u64, data.len() as u64]
                .map(|value| self.field(value, 4));
        self.block(
            6,
            &[
                fields.concat(),
                Self::padded(data),
                self.option(1, comment.as_bytes()),
                self.option(0, &[]),
            ]
            .concat(),
        );
    }
}

/// A mac-nr datagram for the UE with C-RNTI 0x4601. Direction 0 is the uplink.
pub fn mac_nr_ue(direction: u8, block: &[u8]) -> Vec<u8> {
    [b"mac-nr", &[1, direction, 3, 0x02, 0x46, 0x01, 0x01][..], block].concat()
}

/// A MAC sub-PDU with a length of two bytes.
pub fn sub_pdu(lcid: u8, body: &[u8]) -> Vec<u8> {
    [&[0x40 | lcid][..], &be16(body.len()), body].concat()
}

/// An RLC data PDU with this part of `sdu`.
pub fn rlc(acknowledged: bool, sn_bits: u32, sn: u32, sdu: &[u8], part: Range<usize>) -> Vec<u8> {
    let info = 2 * u32::from(part.start > 0) + u32::from(part.end < sdu.len());
    let bytes = sn_bits.div_ceil(8);
    let flags = if acknowledged { 0x80 | info << 4 } else { info << 6 };
    let header = (flags << (8 * bytes - 8) | (sn % (1 << sn_bits))).to_be_bytes();
    let header = if flags == 0 { &[0] } else { &header[4 - bytes as usize..] };
    [header, &be16(part.start)[if part.start > 0 { 0.. } else { 2.. }], &sdu[part]].concat()
}

/// An F1AP message with a gNB-DU UE F1AP ID of 7, an SRB's identity and an RRC container.
pub fn f1_transfer(procedure: u8, srb: u8, container: &[u8]) -> Vec<u8> {
    let head = [0, 0, 3, 0, 41, 0, 2, 0, 7, 0, 64, 0, 1, srb << 5, 0, 50, 0];
    [&[0, procedure, 0x40][..], &counted(&[&head[..], &counted(&counted(container))].concat())]
        .concat()
}

/// This part of `datagram` as a fragment, of IPv4 or IPv6.
pub fn fragment(v6: bool, id: u8, datagram: &[u8], part: Range<usize>) -> Vec<u8> {
    let more = usize::from(part.end < datagram.len());
    if v6 {
        let header = [&[17, 0][..], &be16(part.start | more), &[0, 0, 0, id]].concat();
        let mut packet = ipv6(&[&header, &datagram[part]].concat());
        packet[40] = 44;
        return packet;
    }
    let mut packet = ipv4(&datagram[part.clone()]);
    packet[5] = id;
    packet[6..8].copy_from_slice(&be16(more << 13 | (part.start / 8)));
    packet
}

/// The logs of a Qualcomm modem.
pub mod diag {
    /// A record of the log `code`, at `millis` from [`super::START`] in whole ticks of 1.25 ms.
    pub fn item(code: u16, millis: u64, body: &[u8]) -> Vec<u8> {
        let ticks = (u64::from(super::START) - 315_964_800) * 800 + millis * 4 / 5;
        let length = u16::try_from(12 + body.len()).unwrap();
        [&length.to_le_bytes()[..], &code.to_le_bytes(), &(ticks << 16).to_le_bytes(), body]
            .concat()
    }

    /// A message with its CRC, escaped and closed.
    pub fn frame(message: &[u8]) -> Vec<u8> {
        let mut crc = u16::MAX;
        for &byte in message {
            crc ^= u16::from(byte);
            for _ in 0..8 {
                crc = (crc >> 1) ^ (0x8408 * (crc & 1));
            }
        }
        let mut frame = Vec::new();
        for &byte in message.iter().chain(&(!crc).to_le_bytes()) {
            match byte {
                0x7d | 0x7e => frame.extend([0x7d, byte ^ 0x20]),
                _ => frame.push(byte),
            }
        }
        frame.push(0x7e);
        frame
    }

    /// The message that carries a record.
    pub fn logged(item: &[u8]) -> Vec<u8> {
        [&[0x10, 0], &item[..2], item].concat()
    }

    pub fn qmdl(items: &[Vec<u8>]) -> Vec<u8> {
        items.iter().flat_map(|item| frame(&logged(item))).collect()
    }

    /// As a phone with two SIMs writes it.
    pub fn mi2log(items: &[Vec<u8>]) -> Vec<u8> {
        let wrapped = |item| [vec![0x98, 1, 0, 0, 2, 0, 0, 0], logged(item)].concat();
        items.iter().flat_map(|item| frame(&wrapped(item))).collect()
    }
}
