//! `pdcp derive`, and the ways of giving keys.

use std::os::unix::fs::PermissionsExt;

use ring::hmac;

use crate::{DRB, K_GNB, protect, sandbox};

/// TS 33.501 Annex A.8, under `K_GNB`.
fn derived(kind: u8, algorithm: u8) -> String {
    let parent = hmac::Key::new(hmac::HMAC_SHA256, &hex::decode(K_GNB).unwrap());
    hex::encode(&hmac::sign(&parent, &[0x69, kind, 0, 1, algorithm, 0, 1]).as_ref()[16..])
}

#[test]
fn each_key_has_its_own_type_and_algorithm() {
    let sandbox = sandbox();
    let keys = |parent: &str| -> Vec<String> {
        let run =
            sandbox.ok(&format!("pdcp derive {parent} --cipher nea1 --integrity nia3 --json"));
        let line = |key: &serde_json::Value| {
            ["name", "alg", "key"].map(|field| key[field].as_str().unwrap()).join(" ")
        };
        run.records("algorithm-key").iter().map(line).collect()
    };
    let pair = |layer: &str, kind: u8| {
        [
            format!("K_{layer}enc nea1 {}", derived(kind, 1)),
            format!("K_{layer}int nia3 {}", derived(kind + 1, 3)),
        ]
    };
    assert_eq!(keys("--key-file kgnb.txt"), [pair("RRC", 3), pair("UP", 5)].concat());
    assert_eq!(keys(&format!("--kamf {K_GNB}")), pair("NAS", 1));
}

#[test]
fn a_written_file_is_private_and_is_not_replaced() {
    let sandbox = sandbox();
    let derive = "pdcp derive --key-file kgnb.txt --cipher nea2 --integrity nia2 -o ue.keys";
    assert_eq!(sandbox.ok(derive).stdout, "wrote 4 keys to ue.keys\n");
    assert_eq!(sandbox.path("ue.keys").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.run(derive).exits(2).says("--force");
    assert_eq!(
        protect(&sandbox, &DRB.replace("kgnb.txt", "ue.keys"), "abcd"),
        protect(&sandbox, DRB, "abcd")
    );
}

#[test]
fn every_way_of_giving_the_keys_gives_the_same_pdu() {
    let sandbox = sandbox();
    let (expected, enc, int) = (protect(&sandbox, DRB, "abcd"), derived(5, 2), derived(6, 2));
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [
        format!("# lab UE\r\n{}\r\n{}\r\n", &K_GNB[..60], &K_GNB[60..]).into_bytes(),
        format!("KgNB: 0x{}", K_GNB.to_uppercase()).into(),
        format!("k_upint=\"{int}\"\rup-enc\t{enc} # cipher\r").into(),
        format!("\"K_UPenc\";\"{enc}\";;\n;;;\nK_UPint,{int}\n").into(),
        utf16(&format!("\u{feff}K_gNB = {K_GNB}\r\n")),
    ] {
        sandbox.write("other.txt", file);
        assert_eq!(protect(&sandbox, &DRB.replace("kgnb.txt", "other.txt"), "abcd"), expected);
    }
    let keyless = DRB.replace("--key-file kgnb.txt", "");
    for flags in [format!("--kgnb {K_GNB}"), format!("--cipher-key {enc} --integrity-key {int}")] {
        assert_eq!(protect(&sandbox, &format!("{keyless} {flags}"), "abcd"), expected);
    }
    let config = "[pdcp.protect]\ndrb = 1\nsn-bits = 12\ndirection = 'dl'\ncipher = 'nea2'\nintegrity = 'nia2'";
    sandbox.write("lab.toml", format!("{config}\nkgnb = '{K_GNB}'"));
    assert_eq!(protect(&sandbox, "--config lab.toml", "abcd"), expected);
    assert!(
        !sandbox
            .ok("config show --config lab.toml")
            .prints("(hidden)")
            .stdout
            .contains(&K_GNB[..8])
    );
}

#[test]
fn a_bad_key_is_explained_and_never_shown() {
    let sandbox = sandbox();
    let (short, half) = (&K_GNB[..62], &K_GNB[..32]);
    let mac = "pdcp mac --alg nia2 --count 0 --bearer 0 --direction ul ab";
    let (mac_file, protect) =
        (format!("{mac} --key-file k"), format!("pdcp protect {DRB}").replace("kgnb.txt", "k"));
    let derive = "pdcp derive --key-file k --integrity nia2";
    for (file, command, complaint) in [
        (String::new(), &*format!("{mac} --key {K_GNB}"), "its last 32 digits"),
        (String::new(), &format!("{mac} --key {half}zz"), "--key: character 33 is not a hex digit"),
        (String::new(), &format!("{mac} --key-file {half}"), "a key, not the name of a file"),
        (String::new(), &mac_file, "k holds no key"),
        (format!("K_UPenc = {half}\nK_UPint = {half}"), &mac_file, "it holds 2 keys"),
        (short.into(), &protect, "k: K_gNB has 64 hex digits, and this has 62"),
        (format!("\nK_UPxnc = {half}"), &protect, "k, line 2: it starts with no key's name"),
        (format!("K_UPenc = {half}"), &protect, "NIA2 needs K_UPint"),
        (format!("K_UPenc.nea1 = {half}"), &protect, "its K_UPenc is for nea1, not nea2"),
        (format!("K_UPint.NIA3 = {half}"), &mac_file, "its K_UPint is for nia3, not nia2"),
        (format!("K_UPenc = {half}"), &mac_file, "K_UPenc, which is no key for nia"),
        (format!("{half}\n{half}"), &protect, "may hold two keys"),
        (format!("K_UPenc = {half}\n{half}"), &protect, "with names and without"),
        (
            format!("K_UPenc = {half}\nK_UPenc = {}", &K_GNB[32..]),
            &protect,
            "line 2: K_UPenc is given twice",
        ),
        (K_GNB.into(), &format!("{derive} --only nas-int"), "K_AMF is needed"),
        (K_GNB.into(), &format!("{derive} --only up-enc"), "--cipher nea2"),
        (String::new(), &protect.replace("file k", "file -"), "cannot both come from stdin"),
    ] {
        sandbox.write("k", file);
        let run = sandbox.run(&format!("{command} --json")).exits(2).says(complaint);
        assert!(!(run.stdout + &run.stderr).contains(&K_GNB[..8]), "{command}");
    }
}

/// This is what version 1 of `derive` writes, and it has to be read for good.
#[test]
fn a_stored_file_of_derived_keys_opens() {
    let sandbox = sandbox();
    sandbox.write("ue.keys", include_str!("samples/ue.keys"));
    let stored = protect(&sandbox, &DRB.replace("kgnb.txt", "ue.keys"), "abcd");
    assert_eq!(stored, protect(&sandbox, DRB, "abcd"));
}
