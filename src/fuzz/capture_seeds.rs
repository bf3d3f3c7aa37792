//! A packet in each framing, and a file in each container.

#[path = "../../tests/core/packets.rs"]
pub(crate) mod packets;

use fgauth_core::nr::Radio;

use self::packets::*;
use crate::capture::framing::{BCH_DISSECTOR, DL_SCH_DISSECTOR, gsmtap};
use crate::capture::transport::loopback_datagram;
use crate::suci::{Routing, Suci, Supi};

fn initial_ue_message() -> Vec<u8> {
    let supi = Supi::parse("imsi-001010123456789", Some(2)).unwrap();
    let suci = Suci::null(&supi, Routing::default()).to_nas().unwrap();
    let registration = [&[0x7e, 0, 0x41, 0x79, 0, suci.len() as u8][..], &suci].concat();
    initiating(15, 38, &counted(&registration))
}

/// Each with its link type.
fn framed() -> Vec<(u16, Vec<u8>)> {
    let (sib1, radio) = (sib1(), Radio::new(1, 368_410));
    let oai = udp(9999, &mac_nr(4, &sib1));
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
        (101, ipv4(&udp(4997, &rls(&sib1)))),
        (228, ipv4(&udp(47928, &qcsuper(2, &sib1)))),
        (228, misstated),
        (149, oai),
        (154, f1_setup(&MIB, &bare_sib1(), ONE_SSB)),
        (101, sctp(62, &f1_setup(&MIB, &bare_sib1(), ONE_SSB), 1)),
        (154, f1_setup_of(200, &MIB, &bare_sib1(), ONE_SSB)),
        (252, exported_by_port(4730, &gsmtap(2, &sib1))),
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
    let datagram = udp(9999, &mac_nr(4, &sib1()));
    for v6 in [false, true] {
        let parts = [48..datagram.len(), 0..24, 16..48];
        files.push(pcap(101, &parts.map(|part| fragment(v6, 1, &datagram, part))));
    }
    let lines = format!("# a log\r\n0x{}\n\n{SIB1_HEX}", hex::encode(MIB));
    let wide = [0xfeff].into_iter().chain(lines.encode_utf16()).flat_map(u16::to_le_bytes);
    files.extend([gzip(&files[1]), files[..4].concat(), wide.collect(), lines.into()]);
    files
}
