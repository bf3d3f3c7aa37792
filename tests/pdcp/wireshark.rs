//! tshark as the judge of `protect --pcap`: it has NEA2 and NIA2 of its own.

use crate::common::{Run, Sandbox, shared};
use crate::{protect, sandbox};

const KEYS: &str = "--cipher nea2 --integrity nia2 --key-file kgnb.txt";
const PCAP_HEADER_BYTES: usize = 24;

/// An IPv4 packet with no payload of note, from 192.0.2.`host`.
fn ip_packet(host: u8) -> String {
    format!("4500001800000000 40fd0000 c00002{host:02x} c0000263 01020304").replace(' ', "")
}

/// What tshark says of each frame of `capture`.
fn dissect(sandbox: &Sandbox, capture: &[u8]) -> Option<Vec<String>> {
    let mut tshark = shared::tool("tshark", &["--version"])?;
    let key =
        |name| sandbox.ok(&format!("pdcp derive {KEYS} --only {name}")).stdout.trim().to_owned();
    let keys = ["rrc-enc", "up-enc", "rrc-int", "up-int"].map(key).join("\",\"");
    tshark.env("WIRESHARK_CONFIG_DIR", sandbox.path("."));
    tshark.args(["-r", "-", "-V", "--enable-heuristic", "pdcp_nr_udp"]);
    for option in [
        &format!("uat:pdcp_nr_ue_keys:\"1\",\"{keys}\""),
        "pdcp-nr.check_sequence_numbers:Only-PDCP-frames",
        "pdcp-nr.decipher_userplane:TRUE",
        "pdcp-nr.default_ciphering_algorithm:NEA2 (AES)",
        "pdcp-nr.default_integrity_algorithm:NIA2 (AES)",
    ] {
        tshark.args(["-o", option]);
    }
    let report = Run::of(&mut tshark, capture).exits(0).stdout;
    Some(format!("\n{report}").split("\nFrame ").skip(1).map(String::from).collect())
}

#[test]
fn tshark_deciphers_and_verifies_our_pdus() {
    let sandbox = sandbox();
    let packets = || (1..=3).map(|host| ip_packet(host) + "\n").collect();
    let from_host_3 = "Source Address: 192.0.2.3";
    let bearers: [(&str, String, &str); 4] = [
        // DLInformationTransfer and ULInformationTransfer, with a NAS message of two bytes.
        ("--srb 2 --direction dl", "28804fc000\n".repeat(3), "dlInformationTransfer"),
        (
            "--srb 1 --direction ul --cipher-from 1",
            "3a013f0000\n".repeat(3),
            "ulInformationTransfer",
        ),
        ("--drb 1 --sn-bits 12 --direction ul --sdap dl", packets(), from_host_3),
        ("--drb 2 --sn-bits 18 --direction dl", packets(), from_host_3),
    ];
    let mut capture = Vec::new();
    for (bearer, sdus, _) in &bearers {
        protect(&sandbox, &format!("{bearer} {KEYS} --pcap one.pcap --force"), sdus);
        let skipped = if capture.is_empty() { 0 } else { PCAP_HEADER_BYTES };
        capture.extend(&sandbox.read("one.pcap")[skipped..]);
    }
    // One more PDU, whose MAC-I is spoilt, shows that tshark does check.
    let last = format!("pdcp protect --drb 9 --sn-bits 12 --direction dl {KEYS} --pcap -");
    capture
        .extend(&sandbox.pipe(&last, ip_packet(1).as_bytes()).exits(0).bytes[PCAP_HEADER_BYTES..]);
    *capture.last_mut().unwrap() ^= 1;

    let Some(mut frames) = dissect(&sandbox, &capture) else { return };
    let spoilt = frames.pop().unwrap();
    assert!(spoilt.contains("MAC-I Digest wrong"), "{spoilt}");
    assert_eq!(frames.len(), 3 * bearers.len());
    for (frames, (bearer, _, plaintext)) in frames.chunks(3).zip(bearers) {
        for frame in frames {
            assert!(frame.contains("Matches calculated result"), "{bearer}\n{frame}");
        }
        assert!(frames[2].contains(plaintext), "{bearer}\n{}", frames[2]);
    }
}

/// Its verdict on the MAC-I is of no use here, since tshark 4.0 computes it without that header.
#[test]
fn tshark_deciphers_what_follows_an_sdap_header() {
    let sandbox = sandbox();
    let options = format!("--drb 3 --sn-bits 18 --direction ul --sdap ul {KEYS} --pcap one.pcap");
    protect(&sandbox, &options, "8181c0ffee0123456789");
    let Some(frames) = dissect(&sandbox, &sandbox.read("one.pcap")) else { return };
    assert!(frames[0].contains("SDAP header: Present"), "{}", frames[0]);
    assert!(frames[0].contains("c0ffee0123456789"), "{}", frames[0]);
}
