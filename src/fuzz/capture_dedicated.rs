//! A UE's dedicated traffic, through MAC and RLC.

use super::capture_seeds::packets::*;
use crate::capture::{Bearer, Census, Channel, Dedicated, LogicalChannel, Pdu, Rlc, Sought};

const MODES: [Rlc; 4] = [Rlc::Am12, Rlc::Am18, Rlc::Um6, Rlc::Um12];

/// A capture file. Each PDU names its UE, and has bytes unless it only tells of an event.
pub(super) fn check(file: &[u8]) -> bool {
    let (mut census, mut messages) = (Census::of(Sought::Attach), 0);
    let mut judge = |pdu: &Pdu<'_>| {
        let Channel::Dedicated(kind) = pdu.channel else { return };
        assert!(pdu.ue.is_some() && pdu.direction.is_some() != (kind == Dedicated::Released));
        match kind {
            Dedicated::Lost(_) | Dedicated::Released => assert!(pdu.bytes.is_empty()),
            Dedicated::Pdcp(..) => assert!(!pdu.bytes.is_empty()),
            _ => {}
        }
        messages += 1;
    };
    let whole = super::capture::read(file, |record, _| {
        let Some(packet) = &record.packet else { return };
        let mut unconfigured = Vec::new();
        census.pdus(packet, |pdu| {
            judge(&pdu);
            if let (Channel::Dedicated(Dedicated::Unconfigured { lcid }), Some(ue)) =
                (pdu.channel, pdu.ue)
            {
                unconfigured.push((pdu.sender, ue, lcid));
            }
        });
        for (sender, ue, lcid) in unconfigured {
            let mode = Some(MODES[usize::from(lcid) % MODES.len()]);
            let channel =
                LogicalChannel { bearer: Bearer::Drb(lcid), uplink: mode, downlink: mode };
            census.configure(sender, ue, lcid, Some(channel));
            census.reestablish(sender, ue, lcid - 1);
        }
    });
    census.finish(|pdu| judge(&pdu));
    whole && messages > 0 && census.unreadable() == 0
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let sdu = Vec::from_iter(1..=30);
    let block = |block: &[u8]| udp(9999, &mac_nr_ue(0, block));
    let mut mac = vec![block(&[52, 1, 2, 3, 4, 5, 6, 61, 0, 58, 0x46, 0x02, 63])];
    for (lcid, acknowledged, bits) in [(1, true, 12), (5, true, 18), (6, false, 6), (7, false, 12)]
    {
        for part in [0..30, 20..30, 0..10, 5..25] {
            mac.push(block(&sub_pdu(
                lcid,
                &rlc(acknowledged, bits, (part.len() / 30) as u32, &sdu, part),
            )));
        }
    }
    let pdcp = [b"pdcp-nr", &[2, 2, 18, 3, 1, 5, 1, 6, 0, 9, 0x0f, 0x10, 3, 1][..], &sdu].concat();
    let rlc =
        [b"rlc-nr", &[4, 12, 2, 0, 4, 4, 5, 1, 1][..], &rlc(true, 12, 0, &sdu, 0..30)].concat();
    let mut dcch = rls(&sdu);
    dcch[21] = 7;
    let dcch = udp(4997, &dcch);
    let f1ap = [(11, 0), (12, 0), (13, 1), (6, 2)].map(|(code, srb)| f1_transfer(code, srb, &sdu));
    vec![
        pcap(149, &mac),
        pcap(149, &[udp(9999, &pdcp), udp(9999, &rlc)]),
        pcap(154, &f1ap),
        pcap(101, &[sctp(62, &f1ap[2], 2), sctp(62, &f1ap[2], 2)]),
        pcap(101, &[fragment(false, 1, &dcch, 0..24), fragment(false, 1, &dcch, 24..dcch.len())]),
        pcap(101, &[fragment(true, 1, &dcch, 24..dcch.len()), fragment(true, 1, &dcch, 0..24)]),
    ]
}
