//! What the one path yields of a UE's dedicated traffic.

use std::collections::HashSet;
use std::io::Cursor;

use super::{
    Bearer, Census, Channel, Dedicated, Direction, LogicalChannel, Pdu, Reader, Rlc, Sought, Tap,
};
use crate::fuzz::capture_seeds::packets::*;
use crate::host::source::{Next, Source};
use crate::shared;

#[derive(Debug)]
struct Found {
    frame: u64,
    connection: (fgauth_core::nr::Sender, u32),
    direction: Option<Direction>,
    kind: Dedicated,
    bytes: Vec<u8>,
}

/// Reads `file` with DRB1 in `mode` on logical channel 4, from each UE's first message on.
fn read(file: Vec<u8>, mode: Option<Rlc>) -> (Vec<Found>, Census) {
    let mut reader = Reader::new(Source::stored(Cursor::new(file))).unwrap();
    let (mut census, mut all) = (Census::of(Sought::Attach), Vec::new());
    let found = |Pdu { frame, sender, direction, ue, channel, bytes, .. }: Pdu<'_>| {
        let Channel::Dedicated(kind) = channel else { return None };
        Some(Found { frame, connection: (sender, ue?), direction, kind, bytes: bytes.into() })
    };
    while let Next::Item(record) = reader.next().unwrap() {
        let Some(packet) = &record.packet else { continue };
        census.pdus(packet, |pdu| all.extend(found(pdu)));
        if let Some(&Found { connection: (sender, ue), .. }) = all.last() {
            let channel = LogicalChannel { bearer: Bearer::Drb(1), uplink: mode, downlink: mode };
            census.configure(sender, ue, 4, mode.and(Some(channel)));
        }
    }
    census.finish(|pdu| all.extend(found(pdu)));
    (all, census)
}

fn real(name: &str, mode: Option<Rlc>) -> Option<Vec<Found>> {
    let (found, census) =
        read(std::fs::read(shared::path(&format!("captures/{name}"))?).unwrap(), mode);
    assert_eq!(census.unreadable(), 0, "{name}");
    Some(found)
}

fn on(found: &[Found], wanted: Bearer) -> Vec<&[u8]> {
    let is_wanted = |it: &&Found| matches!(it.kind, Dedicated::Pdcp(bearer, _) if bearer == wanted);
    found.iter().filter(is_wanted).map(|it| &it.bytes[..]).collect()
}

fn losses(found: &[Found]) -> Vec<u64> {
    found.iter().filter(|it| matches!(it.kind, Dedicated::Lost(_))).map(|it| it.frame).collect()
}

/// An uplink capture that opens with a connection request. Each block is `apart` ms from the last.
fn blocks(apart: i64, blocks: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let all = [vec![52, 1, 2, 3, 4, 5, 6]].into_iter().chain(blocks);
    let frames = (0..).zip(all).map(|(index, it)| (apart * index, udp(9999, &mac_nr_ue(0, &it))));
    pcap_at(149, &Vec::from_iter(frames))
}

#[test]
fn mac_and_f1ap_of_one_run_give_the_same_pdcp() {
    let Some(mac) = real("srsproj-2024-03-gnb_mac.pcap", None) else { return };
    let f1ap = real("srsproj-2024-03-gnb_f1ap.pcap", None).unwrap();
    let srb1 = |found| {
        let mut pdus = on(found, Bearer::Srb(1));
        pdus.sort();
        pdus
    };
    assert!(srb1(&mac).len() > 10 && losses(&mac).is_empty());
    assert_eq!(srb1(&mac), srb1(&f1ap));
    for found in [mac, f1ap] {
        assert_eq!(HashSet::<_>::from_iter(found.iter().map(|it| it.connection)).len(), 1);
        assert_eq!((found[0].kind, found[0].direction), (Dedicated::Ccch, Some(Direction::Uplink)));
    }
}

#[test]
fn real_user_planes_have_as_many_pdus_as_other_tools_count() {
    for (name, count) in
        [("attach/srs4g-mac-nr-userplane.pcap", 44), ("srsproj-2023-11-gnb_mac.pcap", 408)]
    {
        let Some(found) = real(name, Some(Rlc::Am12)) else { return };
        assert_eq!(on(&found, Bearer::Drb(1)).len(), count, "{name}");
        let unread = real(name, None).unwrap();
        assert!(unread.iter().any(|it| it.kind == Dedicated::Unconfigured { lcid: 4 }));
    }
}

#[test]
fn both_directions_of_a_real_link_are_one_connection() {
    for name in ["ueransim-rls-sll.pcap", "oai-du-f1ap-sll.pcap"] {
        let Some(found) = real(name, None) else { return };
        let way = |way| {
            let found = found.iter().filter(|it| it.direction == Some(way));
            HashSet::<_>::from_iter(found.map(|it| it.connection))
        };
        assert!(found.len() > 8, "{name}");
        assert_eq!(way(Direction::Uplink), way(Direction::Downlink), "{name}");
    }
}

#[test]
fn what_is_whole_comes_once_and_the_rest_is_lost_whatever_the_link_does() {
    let mut random = fastrand::Rng::with_seed(1);
    for mode in [Rlc::Am12, Rlc::Am18, Rlc::Um6, Rlc::Um12] {
        let (acknowledged, bits) = match mode {
            Rlc::Am12 => (true, 12),
            Rlc::Am18 => (true, 18),
            Rlc::Um6 => (false, 6),
            Rlc::Um12 => (false, 12),
        };
        let (mut pdus, mut whole, mut partial) = (Vec::new(), Vec::new(), 0);
        for sn in (1 << bits) - 20..(1 << bits) + 300 {
            let sdu = Vec::from_iter((0..12).map(|_| random.u8(..)));
            // Each is sent twice, cut in other places, and a third of the segments are lost.
            let mut heard = [false; 12];
            for cuts in [[0, 4, 8, 12], [0, 3, 10, 12]] {
                for part in cuts.windows(2).map(|cut| cut[0]..cut[1]).filter(|_| random.u8(..3) > 0)
                {
                    heard[part.clone()].fill(true);
                    pdus.push(rlc(acknowledged, bits, sn, &sdu, part));
                }
            }
            if heard == [true; 12] {
                whole.push(sdu);
            } else if heard.contains(&true) {
                partial += 1;
            }
        }
        pdus.chunks_mut(9).for_each(|near| random.shuffle(near));
        let (found, _) = read(blocks(1, pdus.iter().map(|pdu| sub_pdu(4, pdu))), Some(mode));
        let mut got = on(&found, Bearer::Drb(1));
        got.sort();
        whole.sort();
        assert_eq!(got, whole, "{mode:?}");
        assert_eq!(losses(&found).len(), partial, "{mode:?}");
    }
}

#[test]
fn segments_of_two_messages_are_never_joined() {
    let srb1 = |byte, part| sub_pdu(1, &rlc(true, 12, 0, &[byte; 10], part));
    let request = vec![52, 9, 9, 9, 9, 9, 9];
    for (apart, pdus) in [
        (20, vec![srb1(1, 0..6), srb1(2, 5..10)]),
        (20, vec![srb1(1, 0..5), request, srb1(2, 5..10)]),
        (11_000, vec![srb1(1, 0..5), srb1(2, 5..10)]),
    ] {
        let last = 1 + pdus.len() as u64;
        let (found, _) = read(blocks(apart, pdus), None);
        assert!(on(&found, Bearer::Srb(1)).is_empty());
        assert_eq!(losses(&found), [2, last]);
    }
}

#[test]
fn a_number_that_comes_with_other_bytes_is_no_repeat() {
    let srb1 = |byte| sub_pdu(1, &rlc(true, 12, 0, &[byte; 3], 0..3));
    let status = sub_pdu(1, &[0, 1, 0]);
    let (found, _) = read(blocks(20, [srb1(1), status, srb1(1), srb1(2)]), None);
    assert_eq!(on(&found, Bearer::Srb(1)), [[1; 3], [2; 3]]);
}

#[test]
fn a_block_that_does_not_add_up_gives_nothing_and_is_counted() {
    let block = [sub_pdu(1, &rlc(true, 12, 0, &[1; 3], 0..3)), vec![1, 200, 0]].concat();
    let (found, census) = read(blocks(20, [block]), None);
    assert_eq!((found.len(), census.unreadable()), (1, 1));
}

#[test]
fn a_block_under_a_temporary_rnti_is_the_named_ues() {
    let block = [sub_pdu(1, &rlc(true, 12, 0, &[1; 3], 0..3)), vec![58, 0x12, 0x34]].concat();
    assert_eq!(read(blocks(20, [block]), None).0[1].connection.1, 0x1234);
}

#[test]
fn a_flood_of_segments_is_all_reported() {
    let first = |sn| sub_pdu(4, &rlc(true, 18, sn, &[1; 4], 0..2));
    let (found, _) = read(blocks(0, (0..1100).map(first)), Some(Rlc::Am18));
    assert_eq!(losses(&found), Vec::from_iter(2..1102));
}

#[test]
fn pdcp_nr_states_its_bearer() {
    let context = [2, 2, 18, 3, 1, 5, 3, 6, 0, 9, 0x0f, 0x10, 1, 1, 0x80, 0, 0];
    let (found, _) =
        read(pcap(101, &[ipv4(&udp(9999, &[b"pdcp-nr", &context[..]].concat()))]), None);
    let Dedicated::Pdcp(Bearer::Drb(3), hints) = found[0].kind else { panic!("{found:?}") };
    assert_eq!((found[0].connection.1, found[0].direction), (9, Some(Direction::Downlink)));
    assert_eq!((hints.tap, hints.sn_bits), (Tap::PdcpNr, Some(18)));
    assert_eq!(
        (hints.has_mac, hints.has_sdap_header, hints.ciphering_disabled),
        (Some(true), Some(false), None)
    );
}

#[test]
fn an_sctp_retransmission_comes_once() {
    let message = f1_transfer(13, 2, &[1, 2, 3]);
    let packet = |tsn| sctp_chunks(62, &[(3, tsn, &message)]);
    let (found, _) = read(pcap(101, &[packet(1), packet(1), packet(2)]), None);
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.frame)), [1, 3]);
    assert_eq!(on(&found, Bearer::Srb(2))[0], [1, 2, 3]);
}
