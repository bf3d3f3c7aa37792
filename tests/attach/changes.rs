//! Changes that mislead the audit about keys or algorithms. Only a changed message may be bad.

use super::*;

/// Writes `changed`: the file `name`, with `mask` flipped `offset` bytes into the first `pattern`.
fn change(sandbox: &Sandbox, name: &str, pattern: &str, offset: usize, mask: u8) {
    let (mut file, pattern) = (sandbox.read(name), hex::decode(pattern).unwrap());
    let at = file.windows(pattern.len()).position(|bytes| bytes == pattern).unwrap();
    file[at + offset] ^= mask;
    sandbox.write("changed", file);
}

fn bad_frames(run: &Run) -> Vec<u64> {
    run.records("bad-mac").iter().map(|bad| bad["frame"].as_u64().unwrap()).collect()
}

#[test]
fn a_damaged_suci_or_abba_gives_a_wrong_key_and_no_bad_mac() {
    let sandbox = with_lab();
    for (pattern, offset) in [("00f110f0ff0000", 7), ("7e005601020000", 6)] {
        change(&sandbox, "n2.pcap", pattern, offset, 1);
        let run = audit(&sandbox, "changed --sims sims.csv --show-keys").exits(3);
        let unchecked = json!([{"layer": "nas", "reason": "unproven-key", "count": 6}]);
        has(&only_ue(&run), json!({"unchecked": unchecked, "k_amf": null}));
    }
}

#[test]
fn a_damaged_k_gnb_makes_no_mac_bad() {
    let sandbox = with_lab();
    change(&sandbox, "n2.pcap", "005e0020", 4, 1);
    let run = audit(&sandbox, "changed mac.pcap --annotate notes").exits(0).says("unproven-key");
    has(&only_ue(&run)["pdcp_macs"], json!({"valid": 0, "bad": 0}));
    let ue = only_ue(&audit(&sandbox, "changed mac.pcap --sims sims.csv").exits(0));
    has(&ue, json!({"pdcp_macs": macs(9, 0, 0)}));
    let filter = "frame.comment contains \"unchecked: downlink SRB 1, COUNT 2\"";
    let Some(found) = tshark(&sandbox, "notes", filter, "frame.number") else { return };
    assert_eq!(found.len(), 1);
}

#[test]
fn a_command_whose_algorithms_were_changed_is_the_one_bad_message() {
    let sandbox = with_lab();
    // To NIA3, to NEA3 and to NEA0.
    for mask in [0x01, 0x10, 0x20] {
        change(&sandbox, "n2.pcap", "7e005d22", 3, mask);
        let run = audit(&sandbox, "changed --sims sims.csv").exits(1);
        assert_eq!(bad_frames(&run), [4]);
        has(&only_ue(&run), json!({"nas_macs": macs(5, 1, 0)}));
    }
    for (offset, mask) in [(4, 0x08), (4, 0x80), (3, 0x01)] {
        change(&sandbox, "mac.pcap", "0002200910", offset, mask);
        assert_eq!(bad_frames(&audit(&sandbox, "changed n2.pcap").exits(1)), [7]);
    }
}

#[test]
fn a_changed_command_that_nothing_follows_is_bad() {
    let sandbox = with_lab();
    change(&sandbox, "n2.pcap", "7e005d22", 6, 1);
    sandbox.write("short", keeping(&sandbox.read("changed"), |frame| frame <= 4));
    let run = audit(&sandbox, "short --sims sims.csv").exits(1);
    assert_eq!(bad_frames(&run), [4]);
    has(&only_ue(&run), json!({"nas_macs": macs(0, 1, 0), "unchecked": []}));
}

#[test]
fn a_message_that_lacks_its_mac_is_not_passed_over() {
    let Some(sandbox) = made::case("stripped") else { return };
    for files in ["ngap", "ngap mac"] {
        let run = audit(&sandbox, &format!("{files} --sims sims.csv")).exits(0);
        let unchecked = json!([{"layer": "nas", "reason": "unprotected", "count": 1}]);
        has(&only_ue(&run), json!({"nas_macs": macs(4, 0, 1), "unchecked": unchecked}));
        has(&run.records("audit")[0], json!({"result": "incomplete"}));
    }
}

#[test]
fn a_ciphered_message_that_says_it_is_not_is_counted_as_unread() {
    let sandbox = with_lab();
    change(&sandbox, "n2.pcap", "0a7e02", 2, 3);
    let run = audit(&sandbox, "changed --sims sims.csv --deciphered clear").exits(0);
    has(&only_ue(&run.says("1 message could not be deciphered")), json!({"damaged": 1}));
}

#[test]
fn a_nas_transport_whose_message_cannot_be_found_is_damaged() {
    let sandbox = with_lab();
    change(&sandbox, "n2.pcap", "0026000b0a7e02", 0, 1);
    let run = audit(&sandbox, "changed --sims sims.csv").exits(0);
    has(&only_ue(&run), json!({"damaged": 1, "nas_macs": macs(5, 0, 0)}));
}
