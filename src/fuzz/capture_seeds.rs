//! A packet in each framing, and a file in each container.

use std::io::Write;

#[allow(dead_code, reason = "the tests of the commands use the rest")]
#[path = "../../tests/core/packets.rs"]
mod packets;

use fgauth_core::nr::Radio;

use self::packets::*;
use crate::capture::framing::{BCH_DISSECTOR, DL_SCH_DISSECTOR, gsmtap};
use crate::capture::transport::loopback_datagram;
use crate::suci::{Routing, Suci, Supi};

/// An open type of aligned PER.
fn counted(value: &[u8]) -> Vec<u8> {
    let length = (0x8000 | value.len() as u16).to_be_bytes();
    [&length[usize::from(value.len() < 128)..], value].concat()
}

/// An initiating message of F1AP or NGAP with one element.
fn message(procedure: u8, element: u8, value: &[u8]) -> Vec<u8> {
    let elements = [&[0, 0, 1, 0, element, 0][..], &counted(value)].concat();
    [&[0, procedure, 0][..], &counted(&elements)].concat()
}

fn f1_setup() -> Vec<u8> {
    // One TDD cell: its identity, PCI, PLMN, frequency, bandwidth and SSB timing.
    let cell = "4000 00f110 0000019b00 0001 00 00f110 4100 059f1a 00 0002 000000 05 1010b3e340 00";
    let cell = fgauth_core::hex::parse_hex(&cell.replace(' ', "")).unwrap();
    let item = [cell, counted(&MIB), counted(&bare_sib1())].concat();
    message(1, 44, &[&[0, 0, 0, 43, 0][..], &counted(&item)].concat())
}

fn initial_ue_message() -> Vec<u8> {
    let supi = Supi::parse("imsi-001010123456789", Some(2)).unwrap();
    let suci = Suci::null(&supi, Routing::default()).to_nas().unwrap();
    let registration = [&[0x7e, 0, 0x41, 0x79, 0, suci.len() as u8][..], &suci].concat();
    message(15, 38, &counted(&registration))
}

/// IPv4 and SCTP around `payload`, in `count` DATA chunks.
fn sctp(protocol: u8, payload: &[u8], count: usize) -> Vec<u8> {
    let mut packet = vec![0; 12];
    for (index, piece) in payload.chunks(payload.len().div_ceil(count)).enumerate() {
        packet.extend([0, 2 * u8::from(index == 0) + u8::from(index + 1 == count)]);
        packet.extend((16 + piece.len() as u16).to_be_bytes());
        packet.extend([0, 0, 0, index as u8, 0, 0, 0, 0, 0, 0, 0, protocol].iter().chain(piece));
        packet.resize(packet.len().next_multiple_of(4), 0);
    }
    let mut packet = ipv4(&packet);
    packet[9] = 132;
    packet
}

/// Each with its link type.
fn framed() -> Vec<(u16, Vec<u8>)> {
    let (sib1, radio) = (sib1(), Radio::new(1, 368_410));
    let length = sib1.len() as u8;
    let oai = udp(9999, &mac_nr(4, &sib1));
    let ueransim = [&[3, 3, 2, 6, 6][..], &[9; 8], &[1], &[0; 7], &[1, 0, 0, 0, length], &sib1];
    let qcsuper = [&[9][..], &[0; 16], &[2, 0, 0, 0, 0, length, 0], &sib1];
    let vlan = [&[0; 12][..], &[0x81, 0, 0, 2, 0x86, 0xdd], &ipv6(&oai)];
    // Its IP length is less than its header's.
    let mut misstated = ipv4(&oai);
    misstated[2..4].copy_from_slice(&[0, 8]);
    vec![
        (252, exported(BCH_DISSECTOR, &MIB)),
        (252, exported(DL_SCH_DISSECTOR, &sib1)),
        (1, loopback_datagram(gsmtap::PORT, &gsmtap::frame(gsmtap::DL_SCH, radio, &sib1))),
        (1, vlan.concat()),
        (0, [&[2, 0, 0, 0][..], &ipv4(&udp(9999, &mac_nr(0, &MIB)))].concat()),
        (113, [&[0; 14][..], &[8, 0], &ipv4(&oai)].concat()),
        (276, [&[8, 0][..], &[0; 18], &ipv4(&oai)].concat()),
        (101, ipv4(&udp(4997, &ueransim.concat()))),
        (228, ipv4(&udp(47928, &qcsuper.concat()))),
        (228, misstated),
        (149, oai),
        (154, f1_setup()),
        (101, sctp(62, &f1_setup(), 1)),
        (152, initial_ue_message()),
        (101, sctp(60, &initial_ue_message(), 3)),
    ]
}

pub(super) fn packets() -> Vec<Vec<u8>> {
    framed().iter().map(|(link, data)| [&link.to_be_bytes()[..], data].concat()).collect()
}

pub(super) fn files() -> Vec<Vec<u8>> {
    let mut files = vec![super::sample!("samples/v1/signed.pcap").to_vec()];
    for (big, resolution) in [(false, 9), (true, 0x8a)] {
        let mut file = Pcapng::new(big);
        for (index, (link, data)) in (0..).zip(&framed()[..4]) {
            file.interface((*link).into(), 65535, resolution);
            file.packet(index, 1000 * index, data, "a comment");
        }
        files.push(file.bytes);
    }
    files.extend(framed().into_iter().map(|(link, data)| pcap(link.into(), &[data])));
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(&files[1]).unwrap();
    let lines = format!("# a log\r\n0x{}\n\n{SIB1_HEX}", hex::encode(MIB));
    let wide = [0xfeff].into_iter().chain(lines.encode_utf16()).flat_map(u16::to_le_bytes);
    files.extend([zipped.finish().unwrap(), wide.collect(), lines.into()]);
    files
}
