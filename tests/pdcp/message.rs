//! `pdcp mac` and `pdcp cipher`.

use serde_json::{Value, json};

use crate::common::{Sandbox, shared};

/// TS 33.401 Annex C.2, test set 2, whose message is 484583d5afe082ae and MAC-I b93787e6.
const MAC: &str = "pdcp mac --alg nia2 --key d3c5d592327fb11c4035c6680af8c6d1 \
                   --count 0x398a59b4 --bearer 26 --direction dl";

#[test]
fn the_standards_test_sets() {
    let file: Value =
        serde_json::from_str(include_str!("../../testvectors/published/nea-nia.json")).unwrap();
    let sandbox = Sandbox::new();
    let engines = ["auto", "portable", "plain"].into_iter().cycle();
    for (case, engine) in file["tests"].as_array().unwrap().iter().zip(engines) {
        let [alg, key, count, message, result] = ["algorithm", "key", "count", "message", "result"]
            .map(|name| case[name].as_str().unwrap());
        let verb = if alg.starts_with("NEA") { "cipher" } else { "mac" };
        let run = sandbox.ok(&format!(
            "pdcp {verb} --alg {alg} --key {key} --count 0x{count} --bearer {} --direction {} \
             --bits {} --engine {engine} {message}",
            case["bearer"], case["direction"], case["bits"]
        ));
        assert_eq!((run.stdout.trim_end(), &*run.stderr), (result, ""));
    }
}

#[test]
fn pdus_from_a_real_gnb() {
    let Some(rows) = shared::table("vectors/pdcp-real.tsv") else { return };
    assert_eq!(rows.len(), 10);
    let sandbox = Sandbox::new();
    for row in &rows {
        let [k_gnb, key, alg, bearer, direction, count, pdu] =
            ["KgNB", "KRRCint", "alg", "bearer", "direction", "count", "pdu_hex_with_mac_i"]
                .map(|name| &row[name]);
        assert_eq!(row["mac_i_matches"], "yes");
        let derived =
            sandbox.ok(&format!("pdcp derive --kgnb {k_gnb} --integrity {alg} --only rrc-int"));
        assert_eq!(derived.stdout.trim_end(), key);
        let (message, mac) = pdu.split_at(pdu.len() - 8);
        for engine in ["auto", "portable", "plain"] {
            let common = format!("--direction {direction} --count {count} --engine {engine}");
            sandbox
                .ok(&format!(
                    "pdcp mac --alg {alg} --key {key} --bearer {bearer} {common} {message}"
                ))
                .prints(mac);
            let srb = bearer.parse::<u8>().unwrap() + 1;
            let unprotect = format!(
                "pdcp unprotect --srb {srb} --cipher nea0 --integrity {alg} --kgnb {k_gnb} {common}"
            );
            let run = sandbox.pipe(&unprotect, pdu.as_bytes()).exits(0).says("1 PDU: 1 valid");
            assert_eq!(run.stdout.trim_end(), &message[4..]);
        }
    }
}

#[test]
fn a_message_as_people_paste_it() {
    let sandbox = Sandbox::new();
    for message in ["0x484583D5AFE082AE", "48 45 83 d5 af e0 82 ae", "48:45:83:d5:af:e0:82:ae"] {
        assert_eq!(sandbox.ok(&format!("{MAC} {message}")).stdout, "b93787e6\n");
    }
    let run = sandbox.pipe(&format!("{MAC} -"), b"484583d5\r\nafe082ae\r\n").exits(0);
    assert_eq!(run.says("read 2 lines as one message").stdout, "b93787e6\n");
    sandbox
        .ok(&format!("{MAC} --bits 64 484583d5afe082ae00"))
        .prints("b93787e6")
        .says("has 72 bits");
}

#[test]
fn an_expected_mac() {
    let sandbox = Sandbox::new();
    let run = sandbox.ok(&format!("{MAC} --expect B93787E6 484583d5afe082ae --json"));
    let expected =
        json!({"type": "mac", "alg": "nia2", "bits": 64, "mac": "b93787e6", "matches": true});
    assert_eq!(run.records("mac"), [expected]);
    sandbox
        .run(&format!("{MAC} --expect b93787e7 484583d5afe082ae"))
        .exits(1)
        .says("is b93787e6, not b93787e7");
    sandbox
        .run(&format!("{MAC} --expect b93787e6 484583d5afe082aeb93787e6"))
        .exits(1)
        .says("leave it off");
}

#[test]
fn the_null_algorithms_need_no_key() {
    let (sandbox, inputs) = (Sandbox::new(), "--count 1 --bearer 1 --direction ul");
    assert_eq!(sandbox.ok(&format!("pdcp mac --alg nia0 {inputs} abcd")).stdout, "00000000\n");
    let run = sandbox.ok(&format!("pdcp cipher --alg nea0 {inputs} --bits 12 abcd --json"));
    assert_eq!(
        run.records("cipher"),
        [json!({"type": "cipher", "alg": "nea0", "bits": 12, "output": "abc0"})]
    );
    sandbox.run(&format!("pdcp mac --alg nia1 {inputs} abcd")).exits(2).says("--key-file");
}

#[test]
fn mistakes() {
    let sandbox = Sandbox::new();
    for (command, complaint) in [
        (format!("{MAC} abc"), "odd number of hex digits"),
        (format!("{MAC} 0010: ab cd"), "has offset 0x10, where 0x0 is due"),
        (format!("{MAC} message.bin"), "character 1 is not a hex digit"),
        (format!("{MAC} --bits 17 abcd"), "--bits is 17, but the message has 16"),
        (format!("{MAC} --bits 18446744073709551615 ab"), "but the message has 8"),
        (format!("{MAC} ab").replace("nia2", "nea2"), "nia0, nia1, nia2, nia3"),
        (format!("{MAC} ab").replace("26", "32"), "from 0 to 31"),
        (format!("{MAC} ab").replace("0x", ""), "write 0x398a59b4"),
    ] {
        assert_eq!(sandbox.run(&command).exits(2).says(complaint).stdout, "");
    }
    assert_eq!(sandbox.run(&format!("{MAC} -")).exits(3).says("no message").stdout, "");
    sandbox
        .pipe(&format!("{MAC} -"), b"  0010: ab cd\n")
        .exits(2)
        .says("line 1: row 1 of the hex dump");
    sandbox.pipe(&format!("{MAC} -"), b"ab\nxy\n").exits(2).says("stdin, line 2");
}
