//! Messages that come in parts, or by a port that is not their usual one.

use crate::common::Sandbox;
use crate::packets::*;

/// How many SIB1s a capture has, and how many frames that could not be read.
fn counts(sandbox: &Sandbox, capture: &[u8]) -> [u64; 2] {
    let summary = sandbox.pipe("sib1 inspect - --json", capture).summary();
    ["sib1", "unreadable"].map(|field| summary[field].as_u64().unwrap())
}

#[test]
fn any_port_will_do_in_udp_and_in_exported_pdus() {
    let sandbox = Sandbox::with_pkg();
    let payloads = [
        (4729, gsmtap(2, &sib1())),
        (4730, gsmtap(2, &sib1())),
        (47928, gsmtap(2, &sib1())),
        (47928, qcsuper(2, &sib1())),
        (9999, mac_nr(4, &sib1())),
        (4997, rls(&sib1())),
    ];
    let sniffed = payloads.each_ref().map(|(port, it)| ipv4(&udp(*port, it)));
    let exported = payloads.each_ref().map(|(port, it)| exported_by_port(*port, it));
    for capture in [pcap(101, &sniffed), pcap(252, &exported)] {
        sandbox.write("in", capture);
        sandbox.ok("sib1 sign in -o out --pkg pkg --force --strict");
        let verified = sandbox.ok("sib1 verify out --trust anchor.toml --json");
        assert_eq!(verified.verdicts(), ["valid"; 6]);
    }
}

#[test]
fn what_tshark_exports_by_port_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("in", pcap(101, &[4729, 4730].map(|port| ipv4(&udp(port, &gsmtap(2, &sib1()))))));
    if crate::common::shared::tool("tshark", &["--version"]).is_some() {
        let mut tshark = sandbox.program("tshark");
        tshark.args(["-r", "in", "-d", "udp.port==4730,gsmtap", "-U", "OSI layer 4", "-w", "out"]);
        crate::Run::of(&mut tshark, b"").exits(0);
        assert_eq!(counts(&sandbox, &sandbox.read("out")), [2, 0]);
    }
}

#[test]
fn f1ap_of_any_size_is_read() {
    let sandbox = Sandbox::new();
    let setup = |cells| f1_setup_of(cells, &MIB, &bare_sib1(), ONE_SSB);
    let first_long = (1..).find(|&cells| setup(cells)[3] == 0xc1).unwrap();
    // 512 is the most that a DU has, and takes fragments of the largest size.
    for cells in [first_long - 1, first_long, 300, 512] {
        let (message, found) = (setup(cells), [cells as u64, 0]);
        assert_eq!(counts(&sandbox, &pcap(252, &[exported("f1ap", &message)])), found);
        assert_eq!(counts(&sandbox, &pcap(160, std::slice::from_ref(&message))), found);
        let last = message.len().div_ceil(1400) as u8 - 1;
        let pieces = (0..).zip(message.chunks(1400)).map(|(tsn, piece)| {
            sctp_chunks(62, &[(2 * u8::from(tsn == 0) + u8::from(tsn == last), tsn, piece)])
        });
        assert_eq!(counts(&sandbox, &pcap(101, &Vec::from_iter(pieces))), found);
        assert_eq!(counts(&sandbox, &pcap(154, &[message[..message.len() - 1].into()])), [0, 1]);
    }
}

#[test]
fn ngap_with_a_long_radio_capability_is_read_and_other_long_ngap_is_counted() {
    let registration = hex::decode("7e004179000d0100f110f0ff00001032547698").unwrap();
    let scan = |long_element: u8| {
        let long = [&[0, long_element, 0x40][..], &counted(&counted(&[7; 20_000]))].concat();
        let nas = [&[0, 38, 0][..], &counted(&counted(&registration))].concat();
        let body = [&[0, 0, 2][..], &long, &nas].concat();
        let message = [&[0, 15, 0x40][..], &counted(&body)].concat();
        Sandbox::new().pipe("suci scan -", &pcap(152, &[message]))
    };
    scan(117).prints("0123456789");
    scan(116).prints("incomplete: ");
}

#[test]
fn ip_fragments_are_put_together_or_counted() {
    let sandbox = Sandbox::with_pkg();
    let datagram = udp(9999, &mac_nr(4, &sib1()));
    let mut other = datagram.clone();
    other[30] ^= 1;
    for v6 in [false, true] {
        let [head, middle, tail] =
            [0..24, 24..48, 48..datagram.len()].map(|part| fragment(v6, 1, &datagram, part));
        let (overlap, rival) =
            (fragment(v6, 1, &datagram, 16..56), fragment(v6, 1, &other, 24..48));
        let stray = fragment(v6, 2, &datagram, 24..48);
        for (packets, expected) in [
            (vec![&head, &middle, &tail], [1, 0]),
            (vec![&tail, &head, &head, &overlap], [1, 0]),
            (vec![&head, &tail], [0, 2]),
            (vec![&head, &stray, &tail], [0, 3]),
            // Which of two fragments in one place a receiver would keep is not known.
            (vec![&head, &middle, &rival, &tail], [0, 4]),
        ] {
            let capture = pcap(101, &Vec::from_iter(packets.into_iter().cloned()));
            assert_eq!(counts(&sandbox, &capture), expected, "IPv6: {v6}");
        }
        let late = [(0, head.clone()), (1, middle.clone()), (60_000, tail.clone())];
        assert_eq!(counts(&sandbox, &pcap_at(101, &late)), [0, 3]);
        let whole = pcap(101, &[head, middle, tail]);
        sandbox.pipe("sib1 sign - -o out --pkg pkg", &whole).says("checked but not signed");
    }
}

#[test]
fn a_flood_of_fragments_is_all_counted_and_blocks_nothing() {
    let datagram = udp(9999, &mac_nr(4, &sib1()));
    let mut packets = Vec::new();
    for source in 0..8 {
        for id in 0..=255 {
            let mut packet = fragment(false, id, &datagram, 0..24);
            packet[13] = 1 + source;
            packets.push(packet);
        }
    }
    packets.extend([0..24, 24..datagram.len()].map(|part| fragment(false, 1, &datagram, part)));
    assert_eq!(counts(&Sandbox::new(), &pcap(101, &packets)), [1, 2048]);
}
