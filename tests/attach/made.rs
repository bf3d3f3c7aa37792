//! What no public capture shows, made by `judges/pycrate_attach.py`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::*;

/// A sandbox with a case's three captures, as `ngap`, `mac` and `pdcp`.
pub fn case(name: &str) -> Option<Sandbox> {
    static MADE: OnceLock<Option<PathBuf>> = OnceLock::new();
    let made = MADE.get_or_init(|| {
        let mut python = shared::tool("python3", &["-c", "import pycrate_asn1dir, cryptography"])?;
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("attach");
        std::fs::create_dir_all(&directory).unwrap();
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judges/pycrate_attach.py"));
        Run::of(python.arg(&directory), b"").exits(0);
        Some(directory)
    });
    let (made, sandbox) =
        (shared::require("pycrate and cryptography", made.as_ref())?, Sandbox::new());
    for file in ["ngap", "mac", "pdcp"] {
        sandbox.write(file, std::fs::read(made.join(format!("{name}.{file}.pcap"))).unwrap());
    }
    sandbox.write("sims.csv", MADE_SIMS);
    // The home network's key in TS 33.501 Annex C.4.3.
    sandbox.write("hn.key", "c53c22208b61860b06c62e5406a7b330c2b577aa5558981510d128247d38bd1d");
    Some(sandbox)
}

#[test]
fn the_inputs_that_are_kept_are_the_scripts() {
    let Some((weaker, handover)) = case("weaker").zip(case("handover")) else { return };
    assert_eq!(weaker.read("ngap"), include_bytes!("inputs/weaker.ngap.pcap"));
    assert_eq!(weaker.read("mac"), include_bytes!("inputs/weaker.mac.pcap"));
    assert_eq!(handover.read("ngap"), include_bytes!("inputs/handover.ngap.pcap"));
}

#[test]
fn a_sound_attach_passes_even_under_strict() {
    let Some(sandbox) = case("clean") else { return };
    let named = MADE_SIMS
        .replace("k,opc\n", "supi,k,opc\n274012001002085,")
        .repeat(2)
        .replacen("085", "086", 1);
    let named = named.lines().rev().collect::<Vec<_>>();
    sandbox.write("named.csv", [named[1], named[0], named[2]].join("\n"));
    for files in ["ngap mac pdcp", "mac", "pdcp"] {
        let run =
            audit(&sandbox, &format!("{files} --sims named.csv --plmn 001-01 --strict")).exits(0);
        let ue = only_ue(&run);
        has(
            &ue,
            json!({"supi": "imsi-274012001002086", "scheme_id": 1, "exposed": false, "findings": []}),
        );
        has(
            &ue,
            json!({"nas_macs": macs(7, 0, 0), "pdcp_macs": macs(13, 0, 0), "drb_pdus": 3, "connections": 2}),
        );
        has(&run.records("audit")[0], json!({"result": "verified"}));
    }
}

#[test]
fn a_concealed_suci_needs_the_home_key() {
    let Some(sandbox) = case("clean") else { return };
    let ue = &audit(&sandbox, "ngap --sims sims.csv").exits(3).says("no-supi").records("ue")[0];
    has(ue, json!({"supi": null, "exposed": false, "authentication": "ok", "sim": "fits"}));
    let ue = only_ue(&audit(&sandbox, "ngap --sims sims.csv --key 1=a-private:hn.key").exits(0));
    has(&ue, json!({"supi": "imsi-274012001002086", "nas_macs": macs(7, 0, 0)}));
    sandbox.ok("suci keygen --scheme a -o wrong.pem");
    audit(&sandbox, "ngap --key 1=wrong.pem")
        .exits(0)
        .says("UE 1: the SUCI does not open: wrong key");
}

#[test]
fn each_drb_is_held_against_what_the_core_asked_for() {
    let sandbox = with_lab();
    let drb = |id, need, on, radio: bool| {
        json!({"drb": radio.then_some(id), "session": id, "integrity_requested": need, "cipher_requested": "required",
               "integrity": on, "cipher": true, "pdus": radio.then_some(1)})
    };
    // With no radio, the gNB's securityResult tells.
    for (files, radio) in [("n2.pcap mac.pcap", true), ("n2.pcap", false)] {
        let run = audit(&sandbox, files).exits(0);
        has(
            &only_ue(&run),
            json!({
                "drbs": [drb(1, "required", false, radio), drb(2, "preferred", true, radio)],
                "up_integrity": false,
                "up_integrity_requested": "required",
                "findings": ["null-scheme", "up-integrity-off", "up-weaker-than-required"],
            }),
        );
        assert_eq!(run.records("finding").len(), 3);
    }
}

#[test]
fn counts_are_followed_across_wraps() {
    let Some(sandbox) = case("wrap") else { return };
    let ue = only_ue(&audit(&sandbox, "ngap mac --sims sims.csv").exits(0));
    has(
        &ue,
        json!({"nas_macs": macs(265, 0, 0), "pdcp_macs": macs(4367, 0, 0), "lost": 9000, "findings": ["null-scheme"]}),
    );
}

#[test]
fn each_finding_is_made() {
    for (name, findings) in [
        ("reuse", json!(["null-scheme", "count-reused"])),
        ("nosy", json!(["null-scheme", "identity-before-security", "capabilities-differ"])),
        ("again", json!(["null-scheme"])),
    ] {
        let Some(sandbox) = case(name) else { return };
        for arguments in ["ngap mac", "ngap mac pdcp --sims sims.csv"] {
            has(&only_ue(&audit(&sandbox, arguments).exits(0)), json!({"findings": findings}));
        }
    }
}

#[test]
fn null_integrity_is_never_valid() {
    let Some(sandbox) = case("null") else { return };
    let ues =
        audit(&sandbox, "ngap mac --sims sims.csv").exits(3).says("null-integrity").records("ue");
    assert_eq!(ues.len(), 2);
    for ue in &ues {
        has(ue, json!({"nas_macs": macs(0, 0, 4), "pdcp_macs": macs(0, 0, 4)}));
        has(ue, json!({"findings": ["null-scheme", "null-ciphering", "null-integrity"]}));
    }
}

#[test]
fn a_second_authentication_is_followed() {
    let Some(sandbox) = case("again") else { return };
    for files in ["ngap", "mac", "ngap mac"] {
        let ue = only_ue(&audit(&sandbox, &format!("{files} --sims sims.csv")).exits(0));
        has(&ue, json!({"nas_macs": macs(14, 0, 0), "lost": 0}));
    }
}

#[test]
fn the_serving_network_comes_from_ngap_or_from_the_user() {
    let Some(sandbox) = case("roaming") else { return };
    audit(&sandbox, "mac --sims sims.csv").exits(3).says("no-serving-network");
    for arguments in ["ngap", "mac --plmn 310-410"] {
        let ue = only_ue(&audit(&sandbox, &format!("{arguments} --sims sims.csv")).exits(0));
        has(&ue, json!({"nas_macs": macs(4, 0, 0)}));
    }
}

#[test]
fn what_is_not_followed_is_never_bad() {
    for (name, reason) in [
        ("eap", "eap"),
        ("handover", "handover"),
        ("reestablished", "reestablishment"),
        ("rekeyed", "other-keys"),
    ] {
        let Some(sandbox) = case(name) else { return };
        for files in ["ngap mac", "ngap pdcp", "mac", "pdcp", "ngap"] {
            let run = audit(&sandbox, &format!("{files} --sims sims.csv"));
            assert!(matches!(run.status, Some(0 | 3)), "{name}, {files}: {}", run.stdout);
            if files == "ngap mac" {
                let ue = &run.records("ue")[0];
                assert!(ue["pdcp_macs"]["valid"].as_u64() >= Some(4), "{ue}");
                assert!(ue.to_string().contains(&format!("\"{reason}\"")), "{ue}");
                has(&run.records("audit")[0], json!({"result": "incomplete"}));
            }
        }
    }
    let Some(sandbox) = case("handover") else { return };
    let ue = only_ue(&audit(&sandbox, "ngap --sims sims.csv"));
    has(&ue, json!({"nas_macs": macs(6, 0, 0), "connections": 2, "not_followed": ["handover"]}));
}

#[test]
fn each_failure_of_authentication_is_told_apart() {
    let Some((resync, failures)) = case("resync").zip(case("failures")) else { return };
    let run = audit(&resync, "ngap mac --sims sims.csv").prints("sent 64, and the SIM is at 4096");
    has(
        &only_ue(&run),
        json!({"authentication": "ok", "failure": "sequence-number", "nas_macs": macs(2, 0, 0)}),
    );
    let ues = audit(&failures, "ngap mac --sims sims.csv").exits(0).records("ue");
    let found = Vec::from_iter(ues.iter().map(|ue| [&ue["authentication"], &ue["failure"]]));
    let expected = [
        ["failed", "network-key"],
        ["failed", "ue-answer"],
        ["failed", "network-answer"],
        ["not-seen", ""],
    ];
    let expected = expected.map(|pair| pair.map(|text| Some(text).filter(|text| !text.is_empty())));
    assert_eq!(json!(found), json!(expected));
}
