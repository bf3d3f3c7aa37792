//! Lost frames, late starts, damage and wrong keys.

use super::*;

fn has_no_bad_mac(sandbox: &Sandbox, file: &[u8], what: &str) {
    sandbox.write("lossy", file);
    let run = audit(sandbox, "lossy --sims sims.csv");
    assert!(matches!(run.status, Some(0 | 3)), "{what}: {}{}", run.stdout, run.stderr);
}

#[test]
fn no_loss_of_frames_makes_a_mac_bad() {
    let Some(sandbox) = made::case("again") else { return };
    for name in ["ngap", "mac"] {
        let file = sandbox.read(name);
        for first in 1..=frames(&file).len() {
            for length in [1, 2, 4] {
                let lossy = keeping(&file, |frame| !(first..first + length).contains(&frame));
                has_no_bad_mac(&sandbox, &lossy, &format!("{name} without {length} from {first}"));
            }
            has_no_bad_mac(&sandbox, &keeping(&file, |frame| frame >= first), "a late start");
        }
    }
}

#[test]
fn a_partial_row_says_what_is_missing() {
    let sandbox = with_lab();
    let file = sandbox.read("n2.pcap");
    let without = |lost: &[usize]| {
        sandbox.write("lossy", keeping(&file, |frame| !lost.contains(&frame)));
        audit(&sandbox, "lossy --sims sims.csv")
    };
    has(
        &only_ue(&without(&[1, 2, 3]).exits(3)),
        json!({
            "supi": null,
            "authentication": "not-seen",
            "nas_cipher": "nea2",
            "missing": ["start", "suci", "challenge", "radio"],
            "unchecked": [{"layer": "nas", "reason": "no-challenge", "count": 6}],
        }),
    );
    let run = without(&[7]).exits(0).says("lost or damaged 1 message");
    has(&only_ue(&run), json!({"nas_macs": macs(5, 0, 0), "lost": 1}));
    has(&run.records("audit")[0], json!({"result": "incomplete"}));
}

#[test]
fn one_capture_makes_up_for_what_another_lost() {
    let sandbox = with_lab();
    let file = sandbox.read("n2.pcap");
    for lost in 1..=8 {
        sandbox.write("lossy", keeping(&file, |frame| frame != lost));
        let ue = only_ue(&audit(&sandbox, "lossy mac.pcap --sims sims.csv").exits(0));
        has(&ue, json!({"nas_macs": macs(6, 0, 0), "pdcp_macs": macs(9, 0, 0)}));
    }
}

#[test]
fn a_connection_goes_on_in_the_next_file() {
    let sandbox = with_lab();
    for (name, split) in [("n2.pcap", 7), ("mac.pcap", 14)] {
        let file = sandbox.read(name);
        sandbox.write("first", keeping(&file, |frame| frame <= split));
        sandbox.write("second", keeping(&file, |frame| frame > split));
        let whole = only_ue(&audit(&sandbox, &format!("{name} --sims sims.csv")));
        let ue = only_ue(&audit(&sandbox, "second first --sims sims.csv").exits(0));
        has(
            &ue,
            json!({"nas_macs": whole["nas_macs"], "pdcp_macs": whole["pdcp_macs"], "drbs": whole["drbs"]}),
        );
    }
}

#[test]
fn a_changed_message_is_bad_and_no_other_is() {
    let sandbox = with_lab();
    for (name, layer, protected) in
        [("n2.pcap", "nas", &[4, 5, 7, 8][..]), ("mac.pcap", "pdcp", &[7, 8, 9, 10, 11, 12, 16])]
    {
        let file = sandbox.read(name);
        for &frame in protected {
            let mut changed = file.clone();
            changed[frames(&file)[frame - 1].end - 1] ^= 1;
            sandbox.write("changed", changed);
            let bad = audit(&sandbox, "changed --sims sims.csv").exits(1).records("bad-mac");
            assert_eq!(bad.len(), 1, "{bad:?}");
            has(&bad[0], json!({"file": "changed", "frame": frame, "layer": layer}));
            // A good copy of the message does not excuse it.
            let both = audit(&sandbox, &format!("{name} changed --sims sims.csv")).exits(1);
            assert_eq!(both.records("bad-mac"), bad);
        }
    }
    sandbox
        .run("attach audit changed n2.pcap")
        .exits(1)
        .prints("bad-mac  frame 16 of changed: downlink DRB 2, COUNT 0")
        .prints("FAILED");
}

#[test]
fn a_wrong_key_checks_nothing() {
    let sandbox = with_lab();
    sandbox.write("sims.csv", SRS_SIMS);
    let ue = only_ue(&audit(&sandbox, "n2.pcap --sims sims.csv").exits(3).says("6 wrong-key"));
    has(&ue, json!({"authentication": "ok", "sim": "differs", "nas_macs": macs(0, 0, 6)}));
}

#[test]
fn damage_and_emptiness_are_said() {
    let sandbox = with_lab();
    let file = sandbox.read("n2.pcap");
    let mut damaged = file.clone();
    // The length of the last message's content.
    damaged[frames(&file).last().unwrap().start + 16 + 3] = 0x7f;
    sandbox.write("damaged", damaged);
    sandbox
        .ok("attach audit damaged --sims sims.csv")
        .says("could not read 1")
        .prints("INCOMPLETE");
    sandbox.write("cut", &file[..file.len() - 5]);
    sandbox.ok("attach audit cut --sims sims.csv").says("breaks off").prints("INCOMPLETE");
    sandbox.write("empty", &file[..24]);
    sandbox.run("attach audit empty").exits(3).says("no UE attaches");
    sandbox
        .run("attach audit absent n2.pcap --sims sims.csv --deciphered out")
        .exits(2)
        .prints("INCOMPLETE");
    assert!(!sandbox.path("out").exists());
    sandbox.run("attach audit sims.csv").exits(2);
    sandbox.run("attach audit - --sims -").exits(2).says("stdin is named twice");
    sandbox.pipe("attach audit - --sims sims.csv", &file).exits(0).prints("VERIFIED");
}

#[test]
fn the_loss_of_the_first_message_under_new_keys_or_on_a_new_bearer_shows() {
    let Some(sandbox) = made::case("wrap") else { return };
    for (name, lost, last) in [("ngap", 5, 8), ("mac", 273, 275)] {
        sandbox
            .write("lossy", keeping(&sandbox.read(name), |frame| frame != lost && frame <= last));
        let run = audit(&sandbox, "lossy --sims sims.csv").exits(0);
        has(&only_ue(&run), json!({"lost": 1}));
        has(&run.records("audit")[0], json!({"result": "incomplete"}));
    }
}

#[test]
fn every_frame_twice_changes_nothing() {
    let sandbox = with_lab();
    let whole = only_ue(&audit(&sandbox, "n2.pcap mac.pcap --sims sims.csv"));
    for name in ["n2.pcap", "mac.pcap"] {
        let file = sandbox.read(name);
        let mut doubled = file[..24].to_vec();
        for place in frames(&file) {
            doubled.extend(file[place].repeat(2));
        }
        sandbox.write(name, doubled);
    }
    let ue = only_ue(&audit(&sandbox, "n2.pcap mac.pcap --sims sims.csv").exits(0));
    for field in ["nas_macs", "pdcp_macs", "drbs", "findings", "connections"] {
        assert_eq!(ue[field], whole[field], "{field}");
    }
}
