//! The audit of an attach: NGAP, NAS, and all that follows a UE. And the table of SIM keys.

use super::sample;
use crate::attach::row::Verdict;
use crate::attach::{Audit, Event, Given, Sims};
use crate::capture::{Census, Sought};

/// The key of the UEs in the seeds.
const SIMS: &str =
    "supi;k;opc\r\n;000102030405060708090a0b0c0d0e0f;101112131415161718191a1b1c1d1e1f\r\n";

/// A capture file, read as two inputs. The rows account for each bad MAC that was reported.
pub(super) fn capture(file: &[u8]) -> bool {
    let given = Given {
        sims: Sims::parse(SIMS.as_bytes()).unwrap(),
        deconceal: &|suci| suci.exposed().ok(),
        networks: Vec::new(),
        decipher: true,
    };
    let mut audit = Audit::new(&given);
    let mut censuses = [Census::of(Sought::Attach), Census::of(Sought::Attach)];
    let whole = super::capture::read(file, |record, _| {
        for (input, census) in censuses.iter_mut().enumerate() {
            // The second has lost frames.
            if let Some(packet) =
                record.packet.as_ref().filter(|it| input == 0 || it.number % 7 > 0)
            {
                audit.packet(input, census, packet);
            }
        }
    });
    for (input, census) in censuses.iter_mut().enumerate() {
        audit.end(input, census);
    }
    while audit.retire() {}
    let (mut reported, mut bad, mut valid) = (0, 0, 0);
    for event in audit.events() {
        match event {
            Event::Mac(mac) => reported += u64::from(mac.verdict == Verdict::Bad && !mac.repeat),
            Event::Row(row) => {
                bad += row.nas_macs.bad + row.pdcp_macs.bad;
                valid += row.nas_macs.valid + row.pdcp_macs.valid;
            }
            _ => {}
        }
    }
    assert_eq!(reported, bad);
    whole && valid > 0 && bad == 0
}

pub(super) fn captures() -> Vec<Vec<u8>> {
    let ngap = sample!("attach/inputs/weaker.ngap.pcap");
    let mac = sample!("attach/inputs/weaker.mac.pcap");
    let handover = sample!("attach/inputs/handover.ngap.pcap");
    vec![ngap.into(), mac.into(), [ngap, mac].concat(), handover.into()]
}

/// No error quotes the table.
pub(super) fn sims(file: &[u8]) -> bool {
    let parsed = Sims::parse(file);
    if let Err(error) = &parsed {
        assert!(error.message.split(|c: char| !c.is_ascii_hexdigit()).all(|run| run.len() < 16));
    }
    parsed.is_ok()
}

pub(super) fn tables() -> Vec<Vec<u8>> {
    let key = "0x465B5CE8B199B49FAA5F0A2EE238A6BC";
    let by_op = format!("# lab\nname,IMSI,Ki,OP\n\"a, b\",001010123456789,{key},{key}\n");
    vec![SIMS.into(), by_op.into()]
}
